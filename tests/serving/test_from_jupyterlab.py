"""From a real JupyterLab to an answered request for a regrade, behind nginx with TLS.

Everybody works in Chromium, and is synthetic.
"""

import hashlib
import re
import zipfile

import pytest
from nginx import free_port, nginx
from playwright.sync_api import expect
from serving_desk import STUB, Server
from student.lab import Lab, lab_server
from support import REPOSITORY
from ta_desk import RIGHT, WRONG

SUBMIT = "grader.submit()"


@pytest.fixture
def server(desk, monkeypatch):
    """With the manual's own configuration of nginx."""
    manual, port = (REPOSITORY / "docs/server.md").read_text(), free_port()
    location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    url = f"https://localhost:{port}/ml/"
    desk.open(flags=f"--url {url}")
    with (
        Server(desk.path / "fall", "--url", url, "--jobs", "1") as server,
        nginx(location.replace("8642", str(server.port)), port) as proxy,
    ):
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.certificate))  # For the student's kernel.
        yield server


@pytest.fixture
def lab(server, browser, tmp_path_factory, monkeypatch):
    root, private = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("jupyter")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(root / ".config"))
    with lab_server(root, private) as address:
        lab = Lab(browser.new_page(), address, root / "hw1")
        yield lab
        lab.close()


def run_all(lab, typed):
    """Answers the one prompt that comes. Returns the type of its field, and what is then shown."""
    lab.select(SUBMIT)
    lab.script("window.done = jupyterapp.commands.execute('notebook:run-all-cells')")
    field = lab.page.locator(".jp-Stdin-input")
    kind = field.evaluate("field => field.type")
    field.fill(typed)
    field.press("Enter")
    lab.script("await done")
    return kind, lab.shown(SUBMIT)


def test_from_the_handout_to_an_answered_request_for_a_regrade(server, lab, open_tab):
    expect.set_options(timeout=60_000)
    link = server.student_link("101")
    student = open_tab(link, ignore_https_errors=True)
    student.get_by_role("link", name="hw1: Doubling").click()
    with student.expect_download() as download:
        student.get_by_role("link", name="Fetch the handout").click()
    zipfile.ZipFile(download.value.path()).extractall(lab.folder)

    # Nothing is ever saved by hand.
    lab.open("hw1.ipynb")
    lab.edit(STUB, WRONG, run=False)
    lab.edit("(why):**", "(why):** Adding a number to itself doubles it.", run=False)
    kind, shown = run_all(lab, link)
    assert kind == "password"
    assert shown.startswith("Handed in: hw1, attempt 1.") and "✗ double" in shown

    lab.edit(WRONG, RIGHT, run=False)
    kind, shown = run_all(lab, "")
    assert kind == "text" and shown.startswith("NOT handed in.")
    _, shown = run_all(lab, "yes")
    assert shown.startswith("Handed in: hw1, attempt 2.\n") and "✓ double" in shown
    digest = hashlib.sha256((lab.folder / "hw1-submission.zip").read_bytes()).hexdigest()
    receipt = lab.page.locator(".jp-OutputArea-output", has_text="Handed in")
    expect(receipt).to_contain_text(digest)
    expect(receipt).to_contain_text("Adding a number to itself doubles it.")

    lab.command("docmanager:save-all")
    assert digest in (lab.folder / "hw1.ipynb").read_text()
    files = [it.read_bytes() for it in lab.folder.rglob("*") if it.is_file()]
    assert not any(link[-32:].encode() in it for it in [*files, *lab.zipped().values()])
    (stored,) = (lab.folder.parent / ".config/hwcheck").iterdir()
    assert stored.read_text() == link

    student.reload()
    student.get_by_role("link", name="Attempt 2").click()
    expect(student.locator("#receipt")).to_contain_text(digest)

    server.wait_for_the_queue()
    instructor = open_tab(server.link, refusals=(409,), ignore_https_errors=True)
    instructor.get_by_role("link", name="Team").click()
    instructor.fill("#marker-name", "Synthetic Marker")
    instructor.get_by_role("button", name="Make their link").click()
    expect(instructor.locator("td code")).to_have_count(2)
    marker = open_tab(instructor.locator("td code").last.inner_text(), ignore_https_errors=True)
    marker.get_by_role("link", name="hw1").click()
    marker.get_by_role("link", name="Mark why (1)").click()
    expect(marker.locator("#answer")).to_contain_text("Adding a number to itself doubles it.")
    assert "submit" not in marker.locator("#answer").inner_text()
    marker.keyboard.type("1n")
    expect(marker.locator("main")).to_contain_text("Every answer is marked")

    student.goto(link)
    expect(student.locator("main")).not_to_contain_text("/ 20")
    instructor.get_by_role("link", name="Overview").click()
    instructor.get_by_role("link", name="hw1").click()
    instructor.get_by_role("button", name="Publish the grades").click()
    instructor.get_by_role("button", name="Publish anyway").click()  # It is not due yet.
    expect(instructor.locator("#published-counts")).to_contain_text("1 current grade published")

    student.reload()
    student.get_by_role("link", name="Read your feedback on hw1").click()
    expect(student.locator("#total")).to_contain_text("18 / 20")
    expect(student.locator("body")).to_contain_text("Vague")
    student.goto(f"{link}/work/hw1")
    student.get_by_label("Question").select_option("why")
    student.get_by_label("What do you think").fill("I gave the reason.")
    student.get_by_role("button", name="Send the request").click()
    expect(student.locator("#regrades")).to_contain_text("Staff have it")

    marker.reload()
    marker.get_by_role("link", name="Regrades").click()
    expect(marker.locator("main")).to_contain_text("I gave the reason.")
    marker.get_by_label("Reply, which the student reads").fill("So you did.")
    marker.get_by_label("New points").fill("9.5")
    marker.get_by_role("button", name="Send the reply").click()
    expect(marker.locator("#counts")).to_contain_text("1 answered")

    student.goto(link)
    student.get_by_role("link", name="Staff have replied").click()
    expect(student.locator("#regrades")).to_contain_text("So you did.")
    expect(student.locator("#grade")).to_contain_text("19.5 / 20")

    lab.run(SUBMIT)
    assert lab.shown(SUBMIT).startswith("NOT handed in.\n  Your grade is published")
