from datetime import timedelta

import pytest
from lms.canvas_stand_in import Canvas
from lms.course import BOTH, LATE, course_in, graded_in
from lms.moodle_stand_in import Moodle
from lms.stand_in import Person
from ta_desk import RIGHT, work

SCORES = {1: 50, 2: 25, 3: 0}


@pytest.mark.parametrize("kind", BOTH)
def test_it_shows_what_will_change_and_asks(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        assert "Answers are unmarked" in course.run("push out --yes", ok=False)
        said = course.run("push out --allow-unmarked", ok=False, typed="n\n")
        assert "2 (Synthetic 2): no grade -> 25 of 100" in said
        assert "Students will see this at once." in said and "Nothing was sent" in said
        assert "add --yes" in course.run("push out --allow-unmarked", ok=False)
        course.push("--dry-run")
        assert course.lms.count("save") == course.lms.count("upload") == 0
        course.run("push out --allow-unmarked", typed="y\n")
        assert course.in_the_lms() == SCORES


@pytest.mark.parametrize("kind", BOTH)
def test_a_new_mark_replaces_our_grade_and_page_and_nothing_else(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        lms, text = course.lms, "See me.\n<b>Soon</b>"
        lms.add_comment(1, text, {"notes.pdf": b"%PDF"})
        course.push()
        course.mark("1,why,4,Half of it.", "2,why,,Only a comment.")
        said = course.push()
        assert "50 -> 70" in said and "stays at 25, with a new page" in said
        assert course.in_the_lms() == SCORES | {1: 70}
        assert "Half of it." in course.page_of(1) and "Only a comment." in course.page_of(2)
        assert ("notes.pdf", b"%PDF") in lms.pages_of(1) and text in lms.comments_of(1)


@pytest.mark.parametrize("kind", BOTH)
def test_somebodys_grade_stays_unless_told(kind, tmp_path):
    with graded_in(kind, tmp_path, count=4) as course:
        course.hand_in(4)
        course.pull_and_grade()
        course.lms.set_grade(1, 77)
        assert "1 (Synthetic 1), 77 there and 50 here" in course.push()
        assert course.lms.pages_of(1) == []
        course.lms.set_grade(2, 30)
        course.lms.set_grade(3, None)
        course.mark("2,why,2,", "3,why,2,")
        course.push()
        assert course.in_the_lms() == {1: 77, 2: 30, 3: None, 4: 50}
        assert "77 -> 50 of 100, in place of somebody else's" in course.push("--overwrite")
        assert course.in_the_lms() == {1: 50, 2: 35, 3: 10, 4: 50}


@pytest.mark.parametrize("kind", BOTH)
def test_a_grade_given_while_it_asks_stays_too(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        process = course.start("push out --allow-unmarked")
        next(line for line in process.stdout if "will see this" in line)
        course.lms.set_grade(2, 99)
        said = process.communicate("y\n")[0]
        assert process.returncode == 1 and "a grade of 99" in said
        assert course.in_the_lms() == SCORES | {2: 99}
        assert "99 there and 25 here" in course.push()


@pytest.mark.parametrize("kind", BOTH)
def test_what_changed_in_the_lms_since_the_pull_is_held_back(kind, tmp_path):
    with course_in(kind, tmp_path, count=4) as course:
        course.hand_in(1)
        course.hand_in(2, at=LATE)
        course.hand_in(3)
        course.pull_and_grade()
        course.mark("4,(total),0,Nothing came.")
        course.hand_in(1, 5, LATE)
        course.lms.people[1].extension = LATE + timedelta(days=1)
        course.hand_in(4, at=LATE)
        assert "not what was graded; left as they were (3)" in course.push()
        assert course.in_the_lms() == {1: None, 2: None, 3: 50, 4: None}
        course.mark()
        course.pull_and_grade()
        assert "1 row gone from the sheets" in course.push(ok=False)
        course.accept()
        course.push()
        assert course.in_the_lms() == {1: 20, 2: 50, 3: 50, 4: 40}


@pytest.mark.parametrize(("kind", "final"), [(Canvas, 40), (Moodle, 50)])
def test_lateness_is_charged_once(kind, final, tmp_path):
    """The stand-in of Moodle says that it has a penalty, but takes none off."""
    with course_in(kind, tmp_path, count=2) as course:
        course.hand_in(1, at=LATE)
        course.hand_in(2)
        course.pull_and_grade()
        assert course.grades()[1]["penalty"] == "2"
        course.lms.late_percent = 5
        assert "charges for lateness too" in course.push("--as-graded")
        assert course.lms.grade_of(1) is None
        assert "takes off its own late penalty" in course.pull_and_grade()
        course.push()
        assert course.lms.grade_of(1) == final and course.grades()[1]["penalty"] == "0"
        assert "takes its own penalty" in course.page_of(1)
        assert "nothing to send" in course.push()


@pytest.mark.parametrize("kind", BOTH)
def test_review_and_missing_work_wait_for_staff(kind, tmp_path):
    with course_in(kind, tmp_path, count=2) as course:
        course.lms.hand_in(1, {"hw.ipynb": b"{damaged"}, LATE)
        course.pull_and_grade()
        said = course.push(ok=False)
        assert all(it in said for it in ("nobody gets a score", "Need review", "Handed in nothing"))
        course.mark("2,(total),0,Nothing came.")
        course.push()
        assert course.in_the_lms() == {1: None, 2: 0}
        assert "Nothing came." in course.page_of(2)
        course.edit(second=-2.0)
        assert "has changed" in course.push(ok=False)


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("setting", ["is_hidden", "is_anonymous"])
def test_it_says_when_grades_stay_hidden(kind, setting, tmp_path):
    with graded_in(kind, tmp_path, **{setting: True}) as course:
        said = course.push()
        is_blind = kind is Moodle and setting == "is_anonymous"
        assert ("do not wait for that" if is_blind else "Students will not see this yet") in said
        assert ("Synthetic" in said) == (setting == "is_hidden")
        course.mark("1,why,2,")
        if kind is Moodle and setting == "is_hidden":  # Staff may have added a file meanwhile.
            assert "To replace its files, add --overwrite" in course.push()
            assert course.in_the_lms() == SCORES
            course.push("--overwrite")
        else:
            assert "Already up to date: 2" in course.push()
        assert course.in_the_lms() == SCORES | {1: 60}
        if kind is Canvas:
            course.lms.post_grades()
        assert "WORK-OF-1-" in course.page_of(1)


def test_a_canvas_group_gets_one_grade_or_none(tmp_path):
    people = [Person(id, f"Synthetic {id}", "Red" if id < 3 else "Blue") for id in range(1, 6)]
    with course_in(Canvas, tmp_path, people=people, is_team=True, upload_style="s3") as course:
        course.hand_in(1)
        course.hand_in(3, 5)
        course.lms.excuse(3)
        course.pull_and_grade()
        course.mark("1,why,2,", "2,why,4,")
        assert "would not all get one grade; left as they were (2)" in course.push()
        assert course.in_the_lms() == {1: None, 2: None, 3: None, 4: 25, 5: 25}
        course.lms.grades_individually = True
        course.push()
        assert course.in_the_lms() == {1: 60, 2: 70, 3: None, 4: 25, 5: 25}


def test_moodles_workflow_and_unseen_feedback_are_kept(tmp_path):
    with graded_in(Moodle, tmp_path, is_hidden=True) as course:
        lms = course.lms
        lms.add_comment(1, "", {"notes.pdf": b"%PDF"})
        lms.set_state(2, "released")
        lms.set_state(3, "inreview")
        said = course.push()
        assert "hides until it is released; left as they were (1)" in said
        assert "1 of these students will see this at once" in said
        assert lms.pages_of(1) == [("notes.pdf", b"%PDF")]
        assert [lms.state_of(id) for id in (2, 3)] == ["released", "inreview"]

        lms.add_comment(3, "", {"later.pdf": b"%PDF"})
        course.mark("3,why,2,")
        assert "To replace its files, add --overwrite" in course.push("--dry-run")
        assert "of these students will be lost" in course.push("--dry-run --overwrite")
        lms.add_comment(1, "Typed in Moodle.")
        assert "unreleased comment" in course.push("--overwrite", ok=False)
        assert lms.comments_of(1) == ["Typed in Moodle."] and lms.grade_of(3) == 10
        assert "released; left as they were (1)" in course.push()


def test_moodle_without_feedback_files_locked_or_above_the_maximum(tmp_path):
    with graded_in(Moodle, tmp_path, takes_feedback_files=False) as course:
        course.edit(written=0, marking=", extra_credit=True")
        course.grade("download")
        course.mark("1,why,3,")
        course.lms.lock_grade(2)
        said = course.push()
        assert all(it in said for it in ('"Feedback files"', "Locked", "Cut to the maximum"))
        assert course.in_the_lms() == {1: 100, 2: None, 3: 0}


def test_a_moodle_that_reopens_on_each_save_is_saved_to_once(tmp_path):
    with graded_in(Moodle, tmp_path, reopen_method="automatic") as course:
        course.lms.fail("save", lambda: ("", 502), is_after=True)
        assert "open a new attempt" in course.push()
        assert "nothing to send" in course.push()
        assert course.in_the_lms() == SCORES and course.lms.count("save") == 3


@pytest.mark.parametrize("kind", BOTH)
def test_a_save_that_does_not_hold_is_an_error(kind, tmp_path):
    with graded_in(kind, tmp_path) as course:
        course.lms.fail("save", lambda: {}, times=100)
        said = course.push(ok=False)
        assert "reached 0 of 3 students" in said and "reads back no grade and 0 pages" in said


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(Canvas, {"grading_type": "pass_fail"}), (Canvas, {"is_moderated": True}), (Moodle, {"points": -2})],
)  # fmt: skip
def test_an_assignment_that_takes_no_points_is_refused(kind, settings, tmp_path):
    with graded_in(kind, tmp_path, **settings) as course:
        assert "Nothing can be pushed" in course.push(ok=False)
        assert course.lms.count("save") == 0


def test_a_canvas_download_can_be_pulled_into_later(tmp_path):
    with course_in(Canvas, tmp_path, count=1) as course:
        course.canvas("d.zip", {1: (1, notebook := work(RIGHT))})
        course.grade()
        course.mark("1,why,10,")
        assert "did not come from `autograder pull`" in course.push(ok=False)
        course.lms.hand_in(1, {"hw.ipynb": notebook}, LATE)
        assert "Graded 0 of 1" in course.pull_and_grade()
        course.push()
        assert course.in_the_lms() == {1: 80}
