"""Who gets in, and what a hostile notebook can do in a marker's browser."""

import json
from urllib.parse import urljoin

import psutil
from marking_app import App
from marking_class import graded_desk, grades
from playwright.sync_api import expect
from support import run
from ta_desk import Desk, work

HOSTILE = (
    "\"'></pre></div></article><script>alert(1)</script><img src=//a.test/x onerror=alert(2)>"
    "<style>body{display:none}</style><form id=mark action=//a.test><input name=item data-key=n>"
    "</form><meta http-equiv=refresh content='0;//a.test'><iframe src=//a.test></iframe>"
    "<a id=status data-key=1 href='javascript:alert(3)'>x</a><a href='../undo'>y</a>{{7*7}}"
)
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="alert(4)">'
    '<script>alert(5)</script><image href="//a.test/y"/></svg>'
)


def test_a_request_needs_the_secret_and_the_apps_own_host_and_origin(app):
    form = app.page("next/why").select_one("#mark")
    fields = {it["name"]: it["value"] for it in form.select("[type=hidden]")} | {"item": "full"}
    fields["seen"] = form["data-seen"]
    for path in ("/", "/students", "/figures/x.png", "/" + "0" * 32 + "/", "/%ff/"):
        assert app.request(path)[0] == 403
    own = f"127.0.0.1:{app.port}"
    for headers in (
        {"Host": f"a.test:{app.port}"},
        {"Host": f"a.test@{own}"},
        {"Origin": "http://a.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{app.port + 1}"},
    ):
        # From version 3.1, waitress itself refuses a Host that is malformed.
        assert app.request("", headers=headers)[0] in (400, 403)
        assert app.request(form["action"], fields, headers)[0] in (400, 403)
    assert grades(app, "why")["101"] is None
    assert app.request(form["action"], fields, {"Origin": f"http://{own}"})[0] == 200
    assert app.request("figures/..%2Fmarking.sqlite")[0] == 404


def test_it_listens_on_loopback_only(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}


def test_another_address_is_served_on_request(desk):
    with App(desk.path / "out", "--host", "127.0.0.2") as app:
        assert app.link.startswith("http://127.0.0.2:") and "no encryption" in app.said
        assert app.request()[0] == 200
        assert app.request(headers={"Host": "a.test"})[0] == 403


def test_a_start_that_cannot_work_says_why(app, tmp_path):
    assert "holds no results" in run("mark", tmp_path / "typo", ok=False).output
    assert not (tmp_path / "typo").exists()
    assert app.link in run("mark", app.folder, ok=False).output
    other = graded_desk(tmp_path / "other").path / "out"
    assert "Give another --port" in run("mark", other, "--port", app.port, ok=False).output


def test_a_hostile_notebook_is_inert_on_every_page(tmp_path, open_tab):
    notebook = json.loads(
        work(f"def double(x):\n    return x * x  # {HOSTILE}", answer=HOSTILE + SVG)
    )
    shown = {"text/html": HOSTILE, "application/javascript": "alert(6)", "text/plain": HOSTILE}
    notebook["cells"][0]["outputs"] = [
        {"output_type": "display_data", "metadata": {}, "data": data}
        for data in (shown, {"image/svg+xml": SVG}, {"text/markdown": HOSTILE})
    ]
    desk, files = Desk(tmp_path), {}
    for id in ("101", "102"):
        files[f"s_{id}_9001_hw.ipynb"] = json.dumps(notebook)
        files[f"s_{id}_9002_<img src=x onerror=alert(7)>.html"] = HOSTILE
        files[f"s_{id}_9003_plot.svg"] = SVG
    desk.download("d.zip", files)
    desk.grade()
    with App(tmp_path / "out") as app:
        own = app.page("students").select_one("tbody a")["href"]
        cause = app.page("code").select_one(".cause p.small a:last-child")["href"]
        page = open_tab(app.link)
        paths = ["", "next/why", "answers/why", "code", cause, "similar", own]
        for path in paths + [f"{own}?file={index}" for index in range(3)]:
            page.goto(urljoin(app.link, path))
            expect(page.locator("main")).to_be_visible()
            assert page.locator("script").count() == page.locator("style").count() == 1
            assert (
                page.locator(".prose :is(form, input, iframe, meta, [id], [data-key])").count() == 0
            )
            assert page.locator(".prose a[href^=j], .prose a[href$=undo]").count() == 0
            assert page.locator("#status").count() == 1
        page.goto(urljoin(app.link, own))
        for link in page.locator("#work a[download]").all():
            headers = app.request(link.get_attribute("href"))[2]
            assert headers["Content-Disposition"].startswith("attachment")
            assert headers["Content-Type"] == "application/octet-stream"
        with page.expect_download() as download:
            page.locator("#work li a[download]").last.click()
        assert download.value.path().read_text() == SVG
        page.click("text=As the student will see it")
        expect(page.frame_locator("iframe").locator("#q-why")).to_contain_text("{{7*7}}")
        figure = app.page("next/why").select_one("#answer img")["src"].removeprefix("../")
        assert "sandbox" in app.request(figure)[2]["Content-Security-Policy"]
