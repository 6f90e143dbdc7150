"""Overrides and their reasons, the numbers on a student's page, and the class report."""

import pytest
from marking_app import App, words
from marking_class import feedback, hand_in
from synthetic_records import add_hold
from ta_desk import RIGHT, Desk, work

from autograder._checks.findings import quoted

NEGATED = "def double(x):\n    return -2 * x"
TRIPLE = 'hw.question(solutions.triple, points=4).matches([(1.0,), (2.5,), (-3.0,)], name="all")'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Each test has a student of its own. All have 7.5 of 10 for `double`."""
    desk = Desk(tmp_path_factory.mktemp("desk"))
    desk.edit(more=TRIPLE)
    course = desk.path / "assignments/hw/assignment.py"
    course.write_text(course.read_text().replace('"Test"', '"Test", slip_cost=0.25'))
    triple = "def triple(x):\n    return {}3 * x"
    answers = {id: work(NEGATED, triple.format("-")) for id in ("101", "102", "103", "104")}
    hand_in(desk, answers | {"105": work(RIGHT, triple.format("-"))})
    hold = quoted("doubt", "In doubt.").but(effect="hold", questions=("double",))
    add_hold(desk.path / "out", ["104"], hold)
    with App(desk.path / "out") as app:
        yield app


def override(app, id, question, **typed):
    fields = {f"{part}:{question}": text for part, text in typed.items()}
    return app.submit(app.student(id).select_one("#overrides"), **fields)


def why(app, id, label):
    """What stands under a row of the student's points."""
    row = next(it for it in app.student(id).select("#points tbody th") if it.text == label).parent
    return words(row.find_next_sibling("tr"))


@pytest.mark.parametrize("question", ["double", "(total)"])
def test_a_reason_goes_with_its_override(app, question):
    override(app, "101", question, points="9", reason="Regraded, as x**2 is fine.")
    assert "Regraded, as x**2 is fine." in feedback(app, "101")
    assert "still the one for the earlier points" in override(app, "101", question, points="8")
    assert "withdrawn, with its reason" in override(app, "101", question, points="")
    assert "Regraded" not in feedback(app, "101")

    override(app, "101", question, points="9", reason="Regraded.")
    assert "only a comment" in override(app, "101", question, points="", reason="See me.")
    assert "Staff comment: See me." in feedback(app, "101")
    override(app, "101", question, reason="")
    assert "(total)" not in app.student("101").main.text


def test_staff_are_told_which_number_counts(app):
    assert why(app, "102", "double").startswith("\N{MINUS SIGN}2.5 ")
    override(app, "102", "double", points="9", reason="Fair.")
    said = why(app, "102", "double")
    assert "The checks gave 7.5. The override counts instead." in said and "2.5" not in said

    override(app, "102", "(total)", points="20", reason="Agreed.")
    app.submit(app.student("102").select_one("form[id^=late]"), days="1")
    assert why(app, "102", "Total") == (
        "The override takes the place of the sum above, 12. "
        "The late penalty of 2 comes off this, which leaves 18."
    )

    app.submit(app.page("code").select_one("#rule-double"), ruling="give", reason="Unclear.")
    assert "The override of 9 does not count." in why(app, "102", "double")
    assert "2.5" not in why(app, "103", "double")
    app.submit(app.page().select_one("#undo"))

    app.submit(app.page("code").select_one("#question-double form[id^=price]"), cost="1")
    assert "gave 7.5. A cost from the Code page counts instead." in why(app, "103", "double")
    app.submit(app.page().select_one("#undo"))


def test_accepting_a_held_answer_keeps_an_earlier_comment(app):
    assert "7.5 of 10, which does not count while the answer is held" in why(app, "104", "double")
    assert "7.5" not in feedback(app, "104")
    override(app, "104", "double", reason="See me.")
    app.submit(app.student("104").select_one("#accept"), reason="Read.")
    assert "Staff set this score to 7.5. See me. Read." in feedback(app, "104")


def test_only_an_instructor_drops_a_question(app):
    assert app.page("code").select("#rule-double")
    link = app.add_marker("Synthetic marker")
    page = app.page(link + "code")
    assert page.select("form[id^=price]") and not page.select("form[id^=rule]")
    assert app.request(link + "ruling/double", {"ruling": "drop", "reason": "No."})[0] == 403
    assert "dropped" not in feedback(app, "105")


def test_the_report_links_to_students_and_hides_their_names(app):
    report = app.follow(app.page().header, "Report")
    (mistake,) = report.select("#mistakes .group")
    assert words(mistake.summary) == "5 double, triple The result has the wrong sign."
    assert "105" in app.follow(mistake, "105").h1.text
    for link in report.select("main a"):
        assert app.request(link["href"])[0] == 200
    app.submit(report.select_one("#names"), hide="")
    hidden = app.follow(app.page().header, "Report")
    app.submit(hidden.select_one("#names"))
    names = [it.text for it in hidden.select(".who bdi")]
    assert names and all(name.startswith("Student ") for name in names)
