"""Drafts and `push` in the app, and the page that a student then opens."""

import base64
import io
import json

import pytest
from lms.course import BOTH, EARLY, course_in, graded_in
from lms.moodle_stand_in import Moodle
from marking_app import App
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
