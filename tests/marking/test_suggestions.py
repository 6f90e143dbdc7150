"""Suggested scores wait for a marker, who sees what no student may."""

import zipfile
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from lms.course import BOTH, graded_in
from marking_app import App, words
from marking_class import feedback, graded_desk, grades, hand_in, matters
from playwright.sync_api import expect
from synthetic_records import amend, span, suggestion
from ta_desk import RIGHT, work

from autograder._checks.findings import Finding
from autograder._services.opening import open_class
from autograder._store.database import ResultsFolder

SQUARES = "def double(x):\n    y = x * x\n    return y + 7"
CUBES = "def double(x):\n    y = x**3  # <script>alert(1)</script>\n    return y + 7"
HALVES = "def double(x):\n    y = x / 2\n    return y"
CODE = {"101": SQUARES, "102": SQUARES, "103": CUBES, "104": HALVES, "105": RIGHT}
FOR_STAFF = {
    "doubtful": span("cell 1", 2, 8, 13, "DOUBT"),
    "repair": "--- yours\n+++ repaired\n@@ -2 +2 @@\n-    y = x / 2\n+    y = REPAIRED<b>\n",
}
SUGGESTED = {"101": 4.0, "102": 4.0, "103": 2.0, "104": 3.0}
PROVISIONAL = "This score is provisional."


def suggest(desk, scores, **fields):
    changes = {id: suggestion(score, **FOR_STAFF | fields) for id, score in scores.items()}
    amend(desk.path / "out", "double", changes)


@pytest.fixture
def desk(tmp_path):
    """Its written question does not count, so that only suggestions wait."""
    desk = graded_desk(tmp_path, {id: work(code) for id, code in CODE.items()}, written=0)
    suggest(desk, SUGGESTED)
    return desk


def form_of(page):
    return page.select_one("form[data-goes-on]")


def first_page(app):
    return app.follow(app.page(), "Mark double")


def waiting(app):
    return {id for id, count in grades(app, "unmarked").items() if count}


def test_a_suggestion_counts_and_stops_an_export(desk):
    said = desk.grade()
    assert "Graded 0 of 5" in said
    assert "4 answers with a suggested score" in said and "  double: 4\n" in said
    row = desk.rows("out/grades.csv")[0]
    assert (row["status"], row["double"], row["raw_score"], row["unmarked"]) == (
        "graded", "4", "4", "1",
    )  # fmt: skip
    assert "Not final: the score for double is a suggestion" in row["notes"]
    assert PROVISIONAL in desk.text("out/feedback/101.html")
    report = desk.text("out/report.html")
    assert "4 answers with a suggested score" in report and "written/double" not in report

    assert "Suggested scores wait for a marker (101: double: 4 of 10" in desk.export(ok=False)[0]
    said, scores = desk.export("--allow-unmarked")
    assert scores == {"101": 4, "102": 4, "103": 2}
    assert "With suggested scores" in said and "add nothing" not in said

    desk.accept()  # Without the flag, it leaves them waiting.
    desk.export(ok=False)
    assert "103: double: 2 of 10" in desk.run("accept out --suggestions --yes")
    assert desk.export()[1] == scores
    page = desk.text("out/feedback/101.html")
    assert "Staff accepted this score." in page
    assert not [word for word in ("provisional", "so far", "yet to mark") if word in page]
    assert "No suggested score is waiting." in desk.run("accept out --suggestions --yes")


def test_equal_code_shares_one_mark_beside_the_reference(app):
    page = first_page(app)
    assert "2 students with this same code" in words(page.select_one("#answer"))
    assert [mark.text for mark in page.select("#answer mark")] == ["x * x"]
    assert "return 2 * x" in page.select_one("#reference").text
    assert "Failed 2 of 2 checks" in page.select_one("#failures").text
    assert "from 0 to 10" in app.submit(form_of(page), ok=False, points="11")
    assert "2 students" in app.submit(form_of(page), points="6,5", comment="Nearly *there*.")
    assert grades(app, "double") == {"101": 6.5, "102": 6.5, "103": 2, "104": 3, "105": 10}
    assert waiting(app) == {"103", "104"}
    said = feedback(app, "102")
    assert "Staff set this score to 6.5" in said and "Nearly there." in said
    assert "provisional" not in said
    assert "changed this meanwhile" in app.submit(form_of(page), ok=False, accept="")


def test_two_markers_get_different_answers(app):
    other = app.add_marker("Second")
    assert "x * x" in first_page(app).select_one("#answer").text
    assert "x**3" in app.follow(app.page(other), "Mark double").select_one("#answer").text


def test_all_are_accepted_in_one_action_on_the_list_that_was_shown(desk, app):
    form = app.page().select_one("#accept-suggestions")
    assert "(103): double 2 of 10" in words(form)
    page = first_page(app)
    suggest(desk, {"101": 5.0})
    assert "The list has changed" in app.submit(form, ok=False)
    assert "graded anew" in app.submit(form_of(page), ok=False, accept="")
    assert "4 suggested scores" in app.submit(app.page().select_one("#accept-suggestions"))
    assert "Nothing is left to do" in matters(app) and "Worth a look" not in matters(app)
    assert grades(app, "double") == SUGGESTED | {"101": 5, "105": 10}
    app.submit(app.page().select_one("#undo"))
    assert waiting(app) == set(SUGGESTED)


def test_a_price_a_total_or_a_ruling_settles_it_and_a_comment_does_not(app):
    def price(**typed):
        app.submit(app.page("code").select_one(".cause form"), **typed)

    price(comment="Look again.")
    app.submit(app.student("103").select_one("#overrides"), **{"reason:double": "Hm."})
    assert waiting(app) == set(SUGGESTED)
    price(cost="1")
    assert waiting(app) == {"103", "104"}
    assert "steps that agree" not in feedback(app, "101")
    total = {"points:(total)": "5", "reason:(total)": "Fair."}
    app.submit(app.student("104").select_one("#overrides"), **total)
    assert waiting(app) == {"103"}
    app.submit(app.page("code").select_one("#rule-double"), ruling="give", reason="Unclear.")
    assert waiting(app) == set()
    assert not [id for id in SUGGESTED if "provisional" in feedback(app, id)]


def test_suggestions_with_other_causes_are_priced_apart(desk, app):
    suggest(desk, {"101": 4.0, "102": 4.0}, cause=Finding("raises", "It raises."))
    suggest(desk, {"103": 2.0}, cause=Finding("halted", "It hangs."))
    assert [row.b.text for row in app.page("code").select(".cause")] == ["2", "1", "1"]


def test_a_held_question_is_only_held(desk, app):
    hand_in(desk, {"101": work("import not_installed", SQUARES + " * not_installed.two")}, upload=2)
    suggest(desk, {"101": 4.0})
    assert waiting(app) == {"102", "103", "104"}
    assert grades(app)["101"] is None
    assert "provisional" not in feedback(app, "101")


def test_new_code_with_the_same_suggestion_is_not_accepted_unseen(desk):
    desk.run("accept out --suggestions --yes")
    hand_in(desk, {"101": work(CUBES)}, upload=2)
    suggest(desk, {"101": 4.0})
    assert "The code has changed since." in desk.export(ok=False)[0]


def test_staff_see_the_repair_as_text(app):
    code = app.page("code")
    for page in (code, app.follow(code, "All their code"), app.student("104")):
        assert page.select_one(".diff .added").text == "+    y = REPAIRED<b>\n"


@pytest.mark.parametrize("kind", BOTH)
def test_no_student_gets_the_repair_the_doubt_or_the_reference(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        suggest(course, {"3": 4.0}, doubtful=span("cell 1", 2, 11, 12, "DOUBT"))
        course.mark("1,why,0,", "2,why,0,", "3,why,0,")
        assert "Suggested scores wait" in course.run("push out --yes", ok=False)
        course.push()
        assert course.in_the_lms() == {1: 50, 2: 25, 3: 20}
        pages = [course.page_of(3), course.text("out/feedback/3.html")]
    with zipfile.ZipFile(tmp_path / "out/feedback.zip") as archive:
        zipped = [archive.read(name).decode() for name in archive.namelist()]
    (own,) = [page for page in zipped if "WORK-OF-3" in page]
    with App(tmp_path / "out") as app:
        pages += [own, str(app.page(app.student("3").select_one("iframe")["src"]))]
    for page in pages:
        text = BeautifulSoup(page, "html.parser").text
        assert PROVISIONAL in text and "<mark" not in page
        assert not [word for word in ("REPAIRED", "DOUBT", "2 * x") if word in page + text]


def test_the_reference_is_stored_without_a_regrade(desk):
    graded = open_class(ResultsFolder(desk.path / "out"))
    assignment = graded.records.assignment
    earlier = tuple(replace(it, reference="") for it in assignment.questions)
    with graded.changing() as change:
        change.writer.put_class(replace(assignment, questions=earlier), graded.records.roll)
    with App(desk.path / "out") as app:
        assert "not in this folder" in first_page(app).select_one("#reference").text
        before = matters(app)
        assert "Graded 0 of 5" in desk.grade()
        assert "return 2 * x" in first_page(app).select_one("#reference").text
        assert matters(app) == before


def test_one_key_accepts_and_another_changes(app, open_tab):
    page = open_tab(app.link)
    page.get_by_role("link", name="Mark double").click()
    expect(page.locator("#score")).to_have_text("4 / 10", timeout=30_000)
    page.wait_for_load_state()  # The score can show before the script that takes keys has run.
    page.keyboard.type("yp7.5\ny")  # Faster than the pages come.
    expect(page.locator("main")).to_contain_text("Nothing is left to do", timeout=30_000)
    assert grades(app, "double") == {"101": 4, "102": 4, "103": 7.5, "104": 3, "105": 10}

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#answer")).to_contain_text("x / 2", timeout=30_000)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#score")).to_have_text("7.5 / 10", timeout=30_000)
    page.keyboard.type("p8")
    page.keyboard.press("Escape")
    page.keyboard.type("cWhy cube it?")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text("x / 2", timeout=30_000)
    assert "Staff set this score to 8; the checks gave 2. Why cube it?" in feedback(app, "103")

    for scheme, width in [("light", 1400), ("dark", 700)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        found = Axe().run(page).response["violations"]
        assert [it for it in found if it["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
