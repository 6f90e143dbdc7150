"""No grade moves unseen, and `autograder accept` is how staff see it."""

import pytest
from lms.course import BOTH, graded_in
from marking_app import App, words
from records.staff import Marker, gradescope_export, otter_work, otter_zip
from ta_desk import HALF_RIGHT, RIGHT, WRONG, work


def refusal(desk):
    return desk.export("--allow-unmarked", ok=False)[0]


def resubmit(desk, id, code, answer=None):
    desk.canvas("later.zip", {id: (5, work(code, answer=answer or f"Words of {id}."))})
    desk.grade("later.zip")


@pytest.mark.parametrize("is_exported_first", [True, False])
def test_a_mark_on_a_changed_answer_waits(desk, is_exported_first):
    desk.mark("101,why,0,No answer")
    if is_exported_first:
        assert desk.scores()["101"] == 10
    resubmit(desk, "101", RIGHT, "A real answer.")
    assert "The answer has changed since" in refusal(desk)
    desk.run("accept out --yes")
    assert "1 mark to confirm" in refusal(desk)
    desk.mark("101,why,9,Good")
    assert desk.scores()["101"] == 19


def test_an_older_copy_of_the_marks_withdraws_nothing_unseen(desk):
    older = ["103,why,2,", "101,why,2,"]
    desk.mark(*older, "103,double,3,Agreed at the desk")
    assert desk.scores()["103"] == 5
    desk.mark(*older)
    assert "103: double: The mark of 3. Agreed at the desk" in refusal(desk)
    assert desk.rows("out/grades.csv")[2]["final_score"] == "5"
    desk.mark(*older, "103,double,3,Agreed at the desk")
    assert desk.scores()["103"] == 5


def test_an_older_copy_of_a_row_is_listed_as_a_move(desk):
    for points in (2, 7):
        desk.mark(f"101,why,{points},")
        assert desk.scores()["101"] == 10 + points
    desk.mark("101,why,2,")
    assert "101: It was 17, and is now 12 (why 7 -> 2)." in refusal(desk)


def test_a_row_that_was_withdrawn_counts_when_it_is_typed_again(desk):
    desk.mark("103,double,3,Agreed")
    assert desk.scores()["103"] == 3
    desk.mark()
    assert "Accepting withdraws these" in desk.run("accept out --yes")
    assert desk.scores()["103"] == 0
    desk.mark("103,double,3,Agreed")
    assert "103: It was 0, and is now 3" in desk.run("accept out --yes")
    assert desk.scores()["103"] == 3


def test_the_app_keeps_what_a_lost_row_gave(desk, marker):
    desk.mark("103,double,3,Agreed")
    marker.import_sheets()
    (desk.path / "out/marks.csv").unlink()
    marker.import_sheets()
    marker.app.submit(marker.matter("gone from the sheets").form)
    assert desk.scores()["103"] == 3


def test_accept_shows_the_list_and_accepts_only_with_a_yes(desk):
    assert "No grade has changed" in desk.run("accept out")
    desk.scores()
    resubmit(desk, "103", RIGHT)
    move = "103: It was 0, and is now 10 (double 0 -> 10)."
    assert move in refusal(desk)
    assert desk.rows("out/grades.csv")[2]["notes"].startswith("Not final")

    said = desk.run("accept out", ok=False)
    assert move in said and "Nothing was accepted" in said
    assert move in refusal(desk)
    assert move in desk.run("accept out --yes")
    assert "Not final" not in desk.text("out/grades.csv")
    assert desk.scores() == {"101": 10, "102": 5, "103": 10}
    with App(desk.path / "out") as app:
        assert "Accepted a changed grade. It was 0" in words(
            app.student("103").select_one("#history")
        )


def test_the_app_accepts_only_the_list_that_it_showed(desk, marker):
    desk.scores()
    marker.price("102", 1)
    shown = marker.matter("changed after").form
    marker.rule("why", "give")
    assert "The list has changed" in marker.app.submit(shown, ok=False)
    assert "3 grades changed" in refusal(desk)
    marker.app.submit(marker.matter("changed after").form)
    assert desk.scores() == {"101": 20, "102": 19, "103": 10}


@pytest.mark.parametrize("kind", BOTH)
def test_push_sends_a_move_only_to_somebody_who_reads_the_list(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        course.push()
        course.edit(second=3.0)
        course.grade("download")
        move = "2: It was 5, and is now 10 (double 5 -> 10)."
        assert move in course.push("--dry-run")
        assert move in course.run("push out --allow-unmarked", ok=False, typed="n\n")
        assert move in course.push(ok=False)
        assert course.in_the_lms() == {1: 50, 2: 25, 3: 0}
        assert move in course.run("push out --allow-unmarked", typed="y\n")
        assert course.in_the_lms() == {1: 50, 2: 50, 3: 0}
        assert "There is nothing to send" in course.push()


LATER_DECISIONS = {
    "a mark": lambda desk, marker: marker.mark("101", "Full marks"),
    "a row": lambda desk, marker: desk.mark("101,why,8,"),
    "an extension": lambda desk, marker: marker.extend("101", 1),
    "a comment": lambda desk, marker: marker.override("101", "double", "", "See me."),
    "a comment in a row": lambda desk, marker: desk.mark("101,double,,See me."),
    "a comment on the whole": lambda desk, marker: marker.override("101", "(total)", "", "See me."),
}


@pytest.mark.parametrize("decision", LATER_DECISIONS)
def test_a_decision_that_names_a_student_hides_no_earlier_move(desk, marker, decision):
    desk.scores()
    resubmit(desk, "101", WRONG)
    LATER_DECISIONS[decision](desk, marker)
    assert "double 10 -> 0" in refusal(desk)


def test_a_mark_beneath_a_ruling_does_not_hide_the_rulings_move(desk, marker):
    desk.scores()
    marker.rule("why", "give")
    desk.mark("101,why,0,")
    assert "101: It was 10, and is now 20" in refusal(desk)


def test_an_override_settles_the_move_of_its_own_question(desk, marker):
    desk.scores()
    resubmit(desk, "101", WRONG)
    marker.override("101", "double", 6)
    assert desk.scores()["101"] == 6


@pytest.mark.parametrize("question", ["double", "(total)"])
def test_to_undo_an_override_brings_back_the_move_that_it_settled(desk, marker, question):
    desk.scores()
    resubmit(desk, "101", WRONG)
    marker.override("101", question, 6)
    assert not marker.matter("changed after")
    assert "s (101): " in marker.take_back()[1]
    assert "101: It is now 0 (double 10 -> 0)." in refusal(desk)


@pytest.mark.parametrize("route", ["app", "command"])
def test_withdrawing_a_row_brings_back_the_mark_that_it_replaced(desk, marker, route):
    marker.override("103", "double", 7)
    desk.mark("103,double,1,For another student.")
    marker.import_sheets()
    desk.mark()
    assert "gave in the app counts again" in refusal(desk)
    if route == "app":
        marker.app.submit(marker.matter("gone from the sheets").form, withdraw="")
    else:
        desk.run("accept out --yes")
    assert desk.scores()["103"] == 7


def test_a_row_that_is_typed_again_replaces_what_was_decided_meanwhile(desk, marker):
    desk.mark("103,double,9,Regrade")
    marker.import_sheets()
    desk.mark()
    desk.run("accept out --yes")
    marker.override("103", "double", 6)
    desk.mark("103,double,9,Regrade")
    assert "103: double 6 -> 9." in refusal(desk)


def test_a_sheet_that_was_away_for_a_while_replaces_nothing(desk, marker):
    desk.mark("103,double,9,Regrade")
    marker.import_sheets()
    marker.override("103", "double", 6)
    desk.mark()
    marker.import_sheets()
    desk.mark("103,double,9,Regrade")
    assert desk.scores()["103"] == 6


def test_the_overview_tells_of_a_changed_course_at_once(desk, marker):
    marker.grades()
    desk.edit(second=3.0)
    assert marker.matter("since grading")


def test_the_overview_calls_no_grades_ready_beside_a_changed_download(desk, marker):
    for id in ("101", "102", "103"):
        marker.mark(id, "Full")
    marker.grades()
    assert "ready to send" in words(marker.page())
    desk.canvas("d.zip", {"101": (2, work(WRONG))})
    assert "not graded yet: 101" in words(marker.matter("since grading"))


def test_a_comment_in_a_row_hides_no_change_of_the_rubric(desk, marker):
    desk.edit(marking=', rubric={"Vague": -2}')
    desk.grade()
    marker.mark("101", "Vague")
    desk.edit(marking=', rubric={"Vague": -6}')
    desk.grade()
    desk.mark("101,why,,See me.")
    assert "101: why 8 -> 4." in refusal(desk)


def test_an_extension_hides_no_change_of_the_late_policy(new_desk):
    desk = new_desk
    gradescope_export(desk, "d.zip", {("101",): work(RIGHT)}, late=[("101",)])
    desk.grade()
    assert desk.scores() == {"101": 8}
    path = desk.path / "assignments/hw/assignment.py"
    path.write_text(path.read_text().replace('zone="UTC"', 'zone="UTC", percent_per_day=40'))
    desk.grade()
    (desk.path / "out/extensions.csv").write_text("student,days\n101,1\n")
    assert "It was 8, and is now 6" in refusal(desk)


def test_a_question_that_leaves_the_course_is_a_move(desk):
    desk.edit(more='hw.written("bonus", points=0, model_answer="More.", extra_credit=True)')
    handout = desk.path / "student_template/hw.ipynb"
    handout.write_text(
        handout.read_text().replace("(why):**", "(why):**\\n\\n**Your answer (bonus):**")
    )
    desk.grade()
    desk.mark("101,bonus,3,")
    assert desk.scores()["101"] == 13
    desk.mark()
    desk.edit(more="")
    desk.grade()
    assert "101: It was 13, and is now 10 (bonus 3 -> none)." in refusal(desk)


def test_a_drop_that_rescales_the_other_questions_is_a_move(new_desk):
    desk = new_desk
    tests = {"double": (5, "double(2) == 4"), "other": (5, "double(-1) == -2")}
    otter_zip(desk, tests, points_possible=20)
    desk.canvas("d.zip", {"101": (1, otter_work(HALF_RIGHT))})
    desk.run("grade hw.zip d.zip --out out")
    assert desk.scores() == {"101": 10}
    with App(desk.path / "out") as app:
        Marker(app).rule("other", "drop")
    assert "101: It was 10, and is now 20" in refusal(desk)
