"""`points=0`, through the real commands and the real app. All students are synthetic."""

import json

import pytest
from bs4 import BeautifulSoup
from marking_app import App, words
from runner_support import gradescope, otter_run, scored
from support import write_files
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

TRIPLE = "def triple(x):\n    return double(x) + x"
LACKS_A_MODULE = "def double(x):\n    import not_installed\n    return 2 * x"
WITH_TRIPLE = """
triple = hw.question(solutions.triple, points=5)
triple.matches([(1.0,), (-2.0,)])
"""
PRICED = """
double.matches([(3.0,), (-4.0,)], name="given points", points=4)
@double.mistake("It forgets the sign.", cost=0.25)
def unsigned(x):
    return 2 * abs(x)
"""
RUBRIC = ', rubric={"Vague": -3}'


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def feedback(desk, student, question):
    page = BeautifulSoup(desk.text(f"out/feedback/{student}.html"), "html.parser")
    return words(page.select_one(f"#q-{question}"))


def answer_page(app, student):
    row = app.student(student).select_one("#points")
    return app.page(row.select_one("a[href*=written]")["href"])


def grades(desk, column):
    return [row[column] for row in desk.rows("out/grades.csv")]


def test_all_that_staff_stored_waits_and_counts_again(desk):
    desk.edit(more=WITH_TRIPLE, marking=RUBRIC)
    codes = {"101": HALF_RIGHT, "102": HALF_RIGHT, "103": LACKS_A_MODULE}
    desk.canvas("d.zip", {id: (1, work(c, TRIPLE, answer=f"Is {id}.")) for id, c in codes.items()})
    assert "1 submission to review" in desk.grade()
    desk.mark("101,why,8.5,Say why.", "101,double,9,Regrade request.")
    with App(desk.path / "out") as app:
        app.submit(app.page("code").select_one("form[id^=price]"), cost="1", comment="The sign.")
        app.submit(
            app.follow(app.page("code"), "exception").select_one("form[id^=except]"),
            **{"except": "1"},
        )
        form = answer_page(app, "102").select_one("#mark")
        app.submit(form, item=form.select_one("[name=item]")["value"], comment="Be precise.")
        app.submit(app.page("code").select_one("#rule-why"), ruling="give", reason="Unclear.")
        app.submit(app.page("code").select_one("#rule-why"), ruling="")
        old_form = answer_page(app, "102").select_one("#add-item")
        assert desk.scores() == {"101": 22.5, "102": 21}
        before = {name: desk.text(f"out/{name}") for name in ("grades.csv", "marks.csv")}
        pages = [desk.text(f"out/feedback/{id}.html") for id in codes]

        desk.edit(points=0, written=0)
        assert "These questions do not count: double, why." in desk.grade()
        assert "2 grades changed" in desk.export(ok=False)[0]
        assert "101: It was 22.5, and is now 5" in desk.accept()
        said, scores = desk.export()
        assert scores == dict.fromkeys(codes, 5) and "Still to do" not in said
        assert grades(desk, "max_final_score") == grades(desk, "score") == ["5"] * 3
        assert desk.text("out/marks.csv") == before["marks.csv"]
        wrong = feedback(desk, "102", "double")
        assert "This question does not count." in wrong and "Failed 1 of 2 checks" in wrong
        assert "Follow-through" in feedback(desk, "102", "triple")
        assert "Be precise." in feedback(desk, "102", "why")

        front = app.page()
        assert "Nothing is left to do" in words(front.select_one("#matters"))
        assert "double and why do not count" in words(front)
        answers = app.follow(front.select_one("#progress"), "why")
        for page in (app.page("code"), app.student("101"), answers, app.follow(answers, "Read")):
            assert "This question does not count" in words(page)
        assert "why does not count" in app.submit(old_form, ok=False, text="Late", points="1")

        desk.edit(points=10, written=10)
        assert "to confirm" not in desk.grade()
        assert "101: It was 5, and is now 22.5" in desk.accept()
    assert {name: desk.text(f"out/{name}") for name in before} == before
    assert [desk.text(f"out/feedback/{id}.html") for id in codes] == pages


def test_a_total_from_before_the_drop_is_confirmed_unless_the_work_is_missing(desk):
    desk.canvas("d.zip", {"101": (1, work(RIGHT)), "102": (1, work(RIGHT))})
    desk.grade("d.zip --roster sheet.csv")
    desk.mark("101,(total),18,From the PDF.", "101,why,8,", "103,(total),0,Nothing came.")
    assert desk.export("--allow-unmarked --no-group-work")[1] == {"101": 18, "102": 10, "103": 0}
    desk.edit(written=0)
    assert "1 mark to confirm" in desk.grade()
    assert "the maximum is now 10" in desk.export(ok=False)[0]
    desk.mark("101,(total),17,From the PDF.", "101,why,8,", "103,(total),0,Nothing came.")
    assert "to the maximum of 10, not 17" in desk.export(ok=False)[0]
    desk.mark("101,(total),9,From the PDF.", "101,why,8,", "103,(total),0,Nothing came.")
    assert "the maximum 20 -> 10" in desk.export(ok=False)[0]
    desk.accept()
    assert desk.export()[1] == {"101": 9, "102": 10, "103": 0}


def test_the_marks_of_a_bonus_count(desk):
    desk.edit(written=0, marking=", extra_credit=True")
    desk.canvas("d.zip", {id: (1, work(RIGHT, answer=f"Is {id}.")) for id in ("101", "102")})
    assert "2 answers to mark" in desk.grade()
    desk.mark("101,why,-2,")
    assert "why takes from 0 upwards" in desk.export(ok=False)[0]
    desk.mark("101,why,2,")
    with App(desk.path / "out") as app:
        app.submit(answer_page(app, "102").select_one("#add-item"), text="Neat", points="+3")
        form = answer_page(app, "102").select_one("#mark")
        app.submit(form, item=form.select_one("[name=item]")["value"], adjustment="0.5")
    assert desk.export()[1] == {"101": 12, "102": 13.5}
    assert grades(desk, "max_final_score") == ["10", "10"]
    assert feedback(desk, "102", "why").startswith("why 3.5 bonus")


def test_only_what_counts_holds_a_submission(desk):
    desk.edit(points=0)
    files = {"101/hw.ipynb": work(RIGHT, answer=""), "101/other.ipynb": work(answer="Here.")}
    desk.download("d.zip", files | {"102/hw.ipynb": b"damaged"})
    desk.grade()
    assert grades(desk, "status") == ["needs_review"] * 2
    desk.edit(written=0)
    assert "to review" not in desk.grade()
    assert json.loads(desk.text("out/results/101.json"))["status"] == "graded"
    assert desk.export()[1] == {"101": 0, "102": 0}


def test_the_audit_passes_and_every_runner_gives_one_score(desk):
    desk.edit(points=0, written=0, more=PRICED + WITH_TRIPLE)
    assert "passes its audit" in desk.run("release hw --out release")
    write_files(desk.path, {"in/101.ipynb": (notebook := work(WRONG, TRIPLE))})
    desk.grade("in")
    ours = json.loads(desk.text("out/results/101.json"))["questions"]
    assert not ours["double"]["deductions"]
    assert "check failed" in ours["double"]["message"]
    release = desk.path / "release"
    there = gradescope(release, desk.path / "gradescope", {"hw.ipynb": notebook})()
    otter = otter_run(release, desk.path / "in/101.ipynb")
    scores = {name: answer["score"] for name, answer in ours.items()}
    assert scores == scored(there) == scored(otter) == {"double": 0, "triple": 5}
    assert sum(test.get("max_score", 0) for test in otter["tests"]) == 5
    (shown,) = (test for test in there["tests"] if test["name"] == "double")
    assert shown["status"] == "failed" and "does not count" in shown["output"]
