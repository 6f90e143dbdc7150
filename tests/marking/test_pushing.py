"""Drafts and `push` in the app, and the page that a student then opens."""

import base64
import io
import json
import re
import threading

import pytest
from bs4 import BeautifulSoup
from lms.canvas_stand_in import Canvas
from lms.course import BOTH, EARLY, course_in, graded_in
from lms.moodle_stand_in import Moodle
from lms.stand_in import Person
from marking_app import App, words
from matplotlib.figure import Figure
from playwright.sync_api import expect
from support import write_files
from ta_desk import RIGHT, work


@pytest.mark.parametrize("kind", BOTH)
def test_the_app_sends_only_the_plan_that_it_showed(kind, tmp_path, open_tab):
    with graded_in(kind, tmp_path) as course, App(tmp_path / "out") as app:
        tab = open_tab(app.link)
        form, status = tab.locator("#push"), tab.locator("#status")
        send = form.get_by_role("button", name="Send this")
        expect(send).to_be_hidden()
        form.get_by_label("Your token").fill(course.lms.token)
        form.get_by_text("Options").click()
        form.get_by_label("unmarked answers").check()
        form.get_by_role("button", name="Show what").click()
        expect(form.locator("tbody tr").nth(1)).to_have_text(
            "Synthetic 2 (2) no grade 25 With unmarked answers, which add nothing.", timeout=60_000
        )

        course.mark("2,why,4,")
        tab.wait_for_timeout(700)  # Sooner, it would count as a double click.
        send.click()
        expect(status).to_contain_text("Something changed", timeout=60_000)
        assert course.lms.count("save") == 0
        tab.wait_for_timeout(700)
        send.click()
        expect(status).to_contain_text("read each back", timeout=60_000)
        expect(send).to_be_hidden()
        assert course.in_the_lms() == {1: 50, 2: 45, 3: 0}
        assert course.lms.token not in tab.content()
    stored = (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(course.lms.token.encode() in content for content in stored)
    assert course.lms.token not in app.said


def test_the_overview_follows_what_the_lms_has(tmp_path):
    with graded_in(Canvas, tmp_path, count=4, title="HW") as course, App(tmp_path / "out") as app:
        lms = course.lms

        def shown(part="#sent"):
            return words(app.page().select_one(part))

        lms.expire_token()
        course.push("--dry-run", ok=False)
        assert not app.page().select("#push-failure")
        course.push(ok=False)
        assert "failed" in shown() and "does not accept the token" in shown("#push-failure")
        assert shown("#sent-counts") == "No grades have been sent."
        lms.renew_token()

        started = threading.Event()
        lms.fail("save", lambda: started.wait() and process.kill(), is_after=True)
        process = course.start("push out --yes --allow-unmarked")
        started.set()
        process.communicate()
        assert "has not finished" in shown("#push-failure")
        assert shown("#sent-counts") == "Canvas has 0 current grades; 3 not confirmed."

        lms.set_grade(3, 77)
        lms.fail("upload", lambda: ("", 400), times=100)
        course.push(ok=False)
        assert "reached 0 of 2 students" in shown("#push-failure")
        assert "Synthetic 2 (2) Canvas did not take the page" in shown("#sent-unconfirmed")

        lms.forget_faults()
        course.push()
        assert not app.page().select("#push-failure") and "last pushed at" in shown()
        course.mark("1,why,4,", "4,(total),0,Nothing came.")
        app.import_sheets()
        calls = len(lms.calls)
        assert shown("#sent-counts") == (
            "Canvas has 1 current grade; 1 changed since; 1 graded there by somebody else; "
            "1 never sent."
        )
        assert "Synthetic 1 (1) was 10 of 20, and is now 14 of 20" in shown("#sent-changed")
        assert "Synthetic 4" in shown("#sent-never") and len(lms.calls) == calls

        (tmp_path / "sheet.csv").write_text(lms.export_gradebook())
        course.run("export canvas out --sheet sheet.csv --out up.csv --allow-unmarked --as-graded")
        assert shown("#sent-counts") == (
            "Canvas has 1 current grade; 3 current grades filled into a sheet for Canvas."
        )
        assert "Whether a sheet was uploaded is not known" in shown()

        course.edit(points=30)
        course.grade("download")
        preview = json.loads(app.request("push", {"token": lms.token, "allow_unmarked": ""})[1])
        assert "Sending accepts this change: It was 5, and is now 15" in preview["report"]


def test_the_preview_names_checkboxes_hides_names_and_is_for_instructors(tmp_path, open_tab):
    people = [Person(id, f"Synthetic <i>{id}</i>") for id in range(1, 5)]
    with (
        graded_in(Canvas, tmp_path, people=people, title="HW <i>2</i>") as course,
        App(tmp_path / "out") as app,
    ):
        course.lms.set_grade(2, 77)
        course.lms.set_grade(4, 0)
        token = {"token": course.lms.token}
        refusal = app.request("push", token)[1].decode()
        assert "tick “Go on with unmarked answers”" in refusal
        assert not re.search("--|autograder mark", refusal)
        assert not app.page().select("#push-failure")

        tab = open_tab(app.link)
        tab.get_by_label("Your token").fill(course.lms.token)
        tab.locator("#push").get_by_text("Options").click()
        tab.locator("#push").get_by_label("unmarked answers").check()
        tab.get_by_role("button", name="Show what").click()
        report = tab.locator("#push .report")
        expect(report).to_contain_text("2 to send · 2 left alone", timeout=60_000)
        rows = BeautifulSoup(report.inner_html(), "html.parser").select("tbody tr")
        cells = {words(row.th): [words(it) for it in row.select("td")] for row in rows}
        assert cells["Synthetic <i>4</i> (4)"] == ["0", "left alone", "Handed in nothing."]
        assert cells["Synthetic <i>2</i> (2)"][:2] == ["77", "left alone"]
        assert cells["Synthetic <i>1</i> (1)"][:2] == ["no grade", "50"]
        expect(report).to_contain_text("tick “Replace grades that somebody changed there”")
        expect(report.locator("i")).to_have_count(0)

        tab.get_by_role("button", name="Hide names").click()
        expect(report.locator("table")).to_be_hidden()
        expect(tab.get_by_role("button", name="Send this")).to_be_hidden()
        tab.get_by_role("button", name="Show what").click()
        expect(report.locator("table")).to_be_visible(timeout=60_000)
        assert "Synthetic" not in report.inner_html()
        assert not re.search(r"\b\d: why", app.request("push", token)[1].decode())

        link = app.add_marker("Synthetic Marker")
        page = app.page(link)
        assert page.select("#sent-counts") and not page.select("#push, #exports")
        for path, fields in [("push", token), ("export", {}), ("export/filled", None)]:
            assert app.request(link + path, fields)[0] == 403
        names = ("grades.csv", "feedback.zip", "similar.csv")
        assert [app.request(f"{link}export/{it}")[0] for it in names] == [403, 403, 200]


def test_a_draft_counts_or_gets_a_zero(tmp_path):
    with course_in(Moodle, tmp_path, count=2) as course:
        for id in (1, 2):
            course.hand_in(id, is_draft=True)
        course.pull_and_grade()
        with App(tmp_path / "out") as app:
            form = app.page().select_one("form[action$=drafts]")
            first, second = (box["value"] for box in form.select("[name=student]"))
            app.submit(form, student=first)
            app.submit(form, student=second, zero="")
            assert not app.page().select("form[action$=drafts]")
        course.push()
        assert course.in_the_lms() == {1: 50, 2: 0}
        assert "never submitted" in course.page_of(2)


def test_the_page_from_the_lms_is_whole_on_its_own(tmp_path, browser):
    picture = io.BytesIO()
    Figure(figsize=(2, 1), dpi=100).savefig(picture)
    link = f"![my plot](data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()})"
    with course_in(Moodle, tmp_path, count=1) as course:
        handout = json.loads(course.text("student_template/hw.ipynb"))
        for at, text in [(2, "Why is $y = 2x$ linear?"), (0, "Write `double`.")]:
            handout["cells"].insert(at, {"cell_type": "markdown", "metadata": {}, "source": text})
        write_files(tmp_path, {"student_template/hw.ipynb": json.dumps(handout)})
        course.edit(marking=r", rubric={'Leaves out $\\alpha$': -2}")
        course.lms.hand_in(1, {"hw.ipynb": work(RIGHT, answer=f"As $x^2$ shows: {link}")}, EARLY)
        course.pull_and_grade()
        with App(tmp_path / "out") as app:
            form = app.follow(app.page(), "Mark why").select_one("#mark")
            item = form.select_one("[name=item]:not([data-alone])")["value"]
            app.submit(form, item=item, comment=r"See $\frac{1}{n}$.")
        course.run("push out --yes")
        write_files(tmp_path, {"elsewhere/page.html": course.page_of(1).encode()})
    tab, asked = browser.new_page(), []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto((tmp_path / "elsewhere/page.html").as_uri())
    assert len([url for url in asked if not url.startswith("data:")]) == 1
    assert tab.locator("img").evaluate("image => image.naturalWidth") == 200
    assert tab.locator("#q-why math").count() == 4
    assert "Write double." in tab.locator("#q-double").text_content()
    tab.close()


def test_a_downloaded_grade_that_moves_is_listed(tmp_path):
    with graded_in(Canvas, tmp_path) as course, App(tmp_path / "out") as app:
        assert b"final_score" in app.request("export/grades.csv")[1]
        course.edit(points=30)
        course.grade("download")
        assert b"staff have not seen that" in app.request("export/grades.csv")[1]
        assert "1: It was 10, and is now 30" in course.run("accept out --yes")
