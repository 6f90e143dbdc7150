"""One price for a whole group, and rulings on a whole question."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from marking_app import App, words
from marking_class import (
    ANSWERS,
    answer_page,
    feedback,
    graded_desk,
    grades,
    hand_in,
    mark,
    matters,
)
from ta_desk import RIGHT, work

from autograder._marking.state import handle

ODD = "def double(x):\n    return x * x + 7"
DECLARED = '@double.mistake("The sign is lost.", cost=0.3)\ndef unsigned(x):\n    return 2 * abs(x)'


def price_form(app):
    return app.page("code").select_one(".cause form")


@pytest.mark.parametrize("more", ["", DECLARED])
def test_a_price_holds_for_stragglers_and_through_regrades(tmp_path, more):
    desk = graded_desk(tmp_path, more=more)
    with App(tmp_path / "out") as app:
        assert "2 students" in app.submit(price_form(app), cost="1", comment="Try *negative* x.")
        assert grades(app, "double") == {"101": 10, "102": 9, "103": 9}
        assert "Try negative x." in feedback(app, "103")
        page = app.follow(app.page("code"), "All their code")
        app.submit(page.select("form[id^=except]")[1], **{"except": ""})
    own = 7 if more else 5
    hand_in(desk, {"104": ANSWERS["102"], "105": work(ODD)}, "late.zip")
    desk.edit(second=-4.0, points=20)
    desk.grade()
    scores = {row["student"]: float(row["double"]) for row in desk.rows("out/grades.csv")}
    assert scores == {"101": 20, "102": 18, "103": 2 * own, "104": 18, "105": 0}
    assert "negative" not in desk.text("out/feedback/103.html").replace("non-negative", "")


def test_undiagnosed_answers_are_grouped_by_their_outputs(tmp_path):
    wavy = "import math\ndef double(x):\n    return math.cos(x) + 7"
    renamed = "import math\ndef double(y):\n    return 7 + math.cos(-y)"
    graded_desk(tmp_path, {"101": work(wavy), "102": work(renamed), "103": work(wavy + "1")})
    with App(tmp_path / "out") as app:
        assert "3 answers lost points for a mistake that is not fully" in matters(app)
        assert [row.b.text for row in app.page("code").select(".cause")] == ["2", "1"]
        assert "from 0 to 10" in app.submit(price_form(app), ok=False, cost="11")
        app.submit(price_form(app), cost="2,5")
        assert grades(app, "double") == {"101": 7.5, "102": 7.5, "103": 0}
        assert "1 answer lost points for a mistake that is not fully" in matters(app)
        app.submit(price_form(app), cost="")
        assert grades(app, "double") == {"101": 0, "102": 0, "103": 0}


@pytest.mark.parametrize(
    "slip, other",
    [
        ("return 2 * float(f'{x} ,')", "raise ValueError('I did not get to this')"),
        ("result = 2 * x", "print('To do', x)"),
    ],
    ids=["an exception", "no result"],
)
def test_a_price_reaches_other_work_only_once_staff_have_seen_it(tmp_path, slip, other):
    slip, other = (work(f"def double(x):\n    {body}") for body in (slip, other))
    desk, told = graded_desk(tmp_path, {"101": slip}), "1 answer with a mistake that has a cost"
    with App(tmp_path / "out") as app:
        assert "1 answer lost points for a mistake that is not fully" in matters(app)
        row = words(app.page("code").select_one(".cause"))
        assert "worth a look" in row and "different mistakes" not in row
        app.submit(price_form(app), cost="1")
    said = hand_in(desk, {"102": slip, "103": other}, "late.zip")
    assert told in said and "103: double: It " in said
    assert "The cost that staff set would take off 1 in place of 10." in said
    assert told in desk.export("--allow-unmarked", ok=False)[0]
    with App(tmp_path / "out") as app:
        assert grades(app, "double") == {"101": 9, "102": 9, "103": 0}
        assert told in matters(app) and "different mistakes" in words(app.page("code").body)
        for fields, is_told in [({"except": ""}, False), ({}, True)]:
            page = app.follow(app.page("code"), "All their code")
            app.submit(page.select_one(f"#except-{handle('103')}"), **fields)
            assert (told in matters(app)) == is_told
        override = {"points:double": "0", "reason:double": "Not done."}
        app.submit(app.student("103").select_one("#overrides"), **override)
        assert "that has a cost" not in matters(app)
        assert desk.scores() == {"101": 9, "102": 9, "103": 0}


def test_a_price_for_a_fully_explained_slip_reaches_new_code_without_a_notice(tmp_path):
    desk = graded_desk(tmp_path, more=DECLARED)
    with App(tmp_path / "out") as app:
        app.submit(price_form(app), cost="1")
    said = hand_in(desk, {"104": work("def double(y):\n    return abs(y + y)")}, "late.zip")
    assert "that has a cost" not in said
    assert [row["double"] for row in desk.rows("out/grades.csv")] == ["10", "9", "9", "9"]


def test_a_price_over_another_markers_is_shown(app):
    other = app.page(app.add_marker("Second") + "code").select_one(".cause form")
    app.submit(price_form(app), cost="1")
    assert "set a cost of 1" in app.submit(other, ok=False, cost="2")
    app.submit(other, cost="2", overwrite="")
    assert grades(app, "double")["102"] == 8


def test_a_question_is_dropped_or_given(app, desk):
    def rule(name, ruling, ok=True, reason="It was unclear."):
        form = app.page("code").select_one(f"#rule-{name}")
        return app.submit(form, ok, ruling=ruling, reason=reason)

    assert "Give a reason" in rule("double", "give", ok=False, reason="")
    rule("double", "give")
    rule("why", "drop")
    assert "cannot be dropped" in rule("double", "drop", ok=False)
    assert desk.export()[1] == {"101": 10, "102": 10, "103": 10}
    assert "10 / 10" in feedback(app, "102") and "It was unclear." in feedback(app, "102")
    rule("double", "")
    assert grades(app) == {"101": 10, "102": 5, "103": 5}


def test_an_override_outranks_a_price_and_a_total_must_be_confirmed(app, desk):
    def override(student, ok=True, **typed):
        fields = {
            name.replace("_", ":").replace("total", "(total)"): v for name, v in typed.items()
        }
        return app.submit(app.student(student).select_one("#overrides"), ok, **fields)

    assert "Give a reason for double" in override("102", ok=False, points_double="6")
    override("102", points_double="6", reason_double="Nearly.")
    for student in ANSWERS:
        mark(app, student, "f")
    override("103", points_total="12", reason_total="Agreed.")
    app.submit(price_form(app), cost="1")
    assert "1 mark to confirm" in desk.export(ok=False)[0]
    confirm = app.page().select_one("#matters form")
    assert "Tick at least one" in app.submit(confirm, ok=False)
    app.submit(confirm, mark=confirm.select_one("[name=mark]")["value"])
    assert desk.export()[1] == {"101": 20, "102": 16, "103": 12}
    override("102", points_double="", reason_double="")
    assert grades(app)["102"] == 19
    assert "set to 6. Nearly." in words(app.student("102").select_one("#history"))


def test_a_total_must_be_confirmed_after_anything_beneath_it_is_taken_back(app):
    def override(**fields):
        app.submit(app.student("103").select_one("#overrides"), **fields)

    def rule(ruling):
        app.submit(app.page("code").select_one("#rule-why"), ruling=ruling, reason="Unclear.")

    def confirm():
        assert "1 mark to confirm" in matters(app)
        form = app.page().select_one("[name=mark]").find_parent("form")
        app.submit(form, mark=form.select_one("[name=mark]")["value"])
        assert "to confirm" not in matters(app)

    app.submit(price_form(app), cost="1")
    mark(app, "103", "1", "2")
    rule("give")
    override(**{"points:double": "6", "reason:double": "Nearly."})
    override(**{"points:(total)": "12", "reason:(total)": "Agreed."})
    assert "to confirm" not in matters(app)
    override(**{"points:double": "", "reason:double": ""})
    confirm()
    rule("")
    confirm()
    page = app.follow(app.page("code"), "All their code")
    app.submit(page.select("form[id^=except]")[1], **{"except": ""})
    confirm()
    app.submit(price_form(app), cost="")  # It no longer reached this student.
    assert "to confirm" not in matters(app)
    app.submit(answer_page(app, "103").select_one("#editing form"), remove="")
    confirm()
    app.submit(answer_page(app, "103").select_one("#editing form[action$=rules]"), start="zero")
    confirm()
    assert grades(app)["103"] == 12


def test_grade_can_run_while_staff_mark(app, desk):
    answers = {str(id): work(f"{RIGHT} + 0 * {id}") for id in range(200, 230)}
    desk.canvas("more.zip", {id: (1, content) for id, content in answers.items()})
    with ThreadPoolExecutor() as pool:
        running, count = pool.submit(desk.grade, "more.zip"), 0
        while not running.done():
            mark(app, "101", "1", comment=f"Note {(count := count + 1)}.")
        running.result()
    assert len(grades(app)) == 33 and grades(app)["101"] == 18
    assert f"Note {count}." in feedback(app, "101")
