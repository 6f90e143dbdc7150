"""The app behind a real nginx with TLS, under a path, with the manual's own configuration."""

import re

from marking_app import App
from nginx import free_port, nginx
from playwright.sync_api import expect
from records.staff import canvas_sheet
from support import REPOSITORY, run
from term_desk import WRITTEN, TermDesk


def test_from_an_instructors_link_through_a_marker_to_the_export(tmp_path, open_tab):
    desk, port = TermDesk(tmp_path, WRITTEN), free_port()
    desk.hand_in("hw1", {"101": 0, "102": 0})
    desk.run(["grade", "hw1", "hw1.zip", "--term", "fall", "--name", "Übung 1"])
    canvas_sheet(desk, ["101", "102"])
    block = re.search(r"```nginx\n(.*?)```", (REPOSITORY / "docs/term.md").read_text(), re.DOTALL)[
        1
    ]
    url = f"https://localhost:{port}/marking/"
    with (
        App(tmp_path / "fall", "--url", url) as app,
        nginx(block.replace("8642", str(app.port)), port) as proxy,
    ):
        instructor = open_tab(app.link, ignore_https_errors=True)
        instructor.get_by_role("link", name="Team").click()
        instructor.fill("#marker-name", "Synthetic Marker")
        instructor.get_by_role("button", name="Make their link").click()
        expect(instructor.locator("td code")).to_have_count(2)
        link = instructor.locator("td code").last.inner_text()

        marker = open_tab(link, ignore_https_errors=True)
        marker.get_by_role("link", name="Übung 1").click()
        marker.get_by_role("link", name="Mark why (2)").click()
        expect(marker.locator("#answer")).to_contain_text("Words of 101.")
        marker.keyboard.type("1n")
        expect(marker.locator("#answer")).to_contain_text("Words of 102.")
        marker.keyboard.type("u")
        expect(marker.locator("#answer")).to_contain_text("Words of 101.")
        marker.keyboard.type("fn1n")
        expect(marker.locator("main")).to_contain_text("Every answer is marked")

        instructor.get_by_role("link", name="Overview").click()
        instructor.get_by_role("link", name="Übung 1").click()
        instructor.set_input_files("[name=sheet]", tmp_path / "sheet.csv")
        instructor.click("#export-options summary")
        instructor.fill("[name=column]", "7")
        with instructor.expect_download() as download:
            instructor.get_by_role("button", name="Fill in the sheet").click()
        assert [row["HW (7)"] for row in desk.rows(download.value.path())[1:]] == ["20.00", "18.00"]

        (cookie,) = marker.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/marking")
        logs = proxy.access_log.read_text() + proxy.error_log.read_text()
        secrets = [each.partition("#")[2] for each in (app.link, link)]
        assert "POST /marking/in/%C3%9Cbung%201/written/why" in logs
        assert all(len(secret) == 32 and secret not in logs + marker.url for secret in secrets)

        # What a browser would not do, sent straight to the app.
        own, signed_in = (
            f"http://127.0.0.1:{app.port}",
            {"Cookie": f"{cookie['name']}={cookie['value']}"},
        )
        origin = {"Origin": url.removesuffix("/marking/")}
        for path in ("/marking/team", "/team"):  # A proxy may take the prefix off.
            assert app.request(own + path, headers=signed_in)[0] == 200
            assert app.request(own + path)[0] == 403
        assert app.request(f"{own}/marking/{secrets[0]}/")[0] == 403
        assert app.request(f"{own}/marking/sign-in", {"secret": "0" * 32}, origin)[0] == 403
        assert app.request(f"{own}/marking/team", headers=signed_in | {"Host": "a.test"})[0] == 403
        for sender, status in (({}, 403), ({"Origin": "https://a.test"}, 403), (origin, 200)):
            assert (
                app.request(f"{own}/marking/names", {"hide": ""}, signed_in | sender)[0] == status
            )


def test_an_address_that_is_not_https_is_refused(tmp_path):
    for url in ("http://cs.example.edu/", "cs.example.edu/marking", "https://cs.example.edu/?a"):
        assert "HTTPS address" in run("mark", tmp_path, "--url", url, ok=False).output
