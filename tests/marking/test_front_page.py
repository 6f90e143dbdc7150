"""Each open matter is settled where it is listed."""

import shutil
import time
from datetime import timedelta

import pytest
from lms.canvas_stand_in import Canvas
from lms.course import course_in
from lms.stand_in import DUE
from marking_app import App, words
from marking_class import ANSWERS, feedback, graded_desk, grades, hand_in, mark, matters
from support import REPOSITORY, run
from ta_desk import RIGHT, Desk, work


def settle(app, ok=True, **typed):
    return app.submit(app.page().select_one("#matters form"), ok, **typed)


def test_a_missing_students_zero_reaches_them_until_they_hand_in(tmp_path):
    desk = graded_desk(tmp_path, {"101": ANSWERS["101"]})
    desk.grade("d.zip --roster sheet.csv")
    with App(tmp_path / "out") as app:
        assert "2 students handed in nothing" in matters(app)
        assert "whether this is group work" in settle(app, ok=False)
        settle(app, reason="Nothing came by the last day.", group_work="no")
        assert grades(app) == {"101": 10, "102": 0, "103": 0}
        assert "Nothing came by the last day." in feedback(app, "102")
        assert "102.html" in str(app.request("export/feedback.zip")[1])
        hand_in(desk, {"102": ANSWERS["102"]}, "late.zip")
        assert "1 mark to confirm" in desk.export("--allow-unmarked", ok=False)[0]
        assert "has now handed in" in matters(app)
        assert "Tick at least one" in settle(app, ok=False)
        settle(app, mark=app.page().select_one("[name=mark]")["value"], withdraw="")
        assert grades(app)["102"] == 5 and "Nothing came" not in feedback(app, "102")


def test_late_work_with_no_time_gets_a_number_of_days(tmp_path):
    desk = Desk(tmp_path)
    desk.download("d.zip", {"s_LATE_101_9001_hw.ipynb": work(RIGHT)})
    desk.grade()
    with App(tmp_path / "out") as app:
        assert "whole days" in settle(app, ok=False, days="1.5")
        settle(app, days="2")
        assert "flagged late" not in matters(app)
        mark(app, "101", "f")
        assert grades(app) == {"101": 16}
        assert "2 days late: 20% off." in feedback(app, "101")
        for typed, score in (({"days": "1"}, 18), ({"until": "2031-02-06"}, 20)):
            app.submit(app.student("101").select_one("#extension"), **typed)
            assert grades(app) == {"101": score}


def test_an_extension_from_the_app_or_the_sheet(tmp_path):
    desk = Desk(tmp_path)
    desk.download("d.zip", {"HW_s101_attempt_2031-02-06-10-00-00_hw.ipynb": work(RIGHT)})
    desk.grade()
    with App(tmp_path / "out") as app:

        def extend(ok=True, **typed):
            return app.submit(app.student("s101").select_one("#extension"), ok, **typed)

        assert grades(app) == {"s101": 7}
        assert "could start with the day or with the month" in extend(False, until="02/05/2031")
        extend(until="5 Feb 2031")
        assert grades(app) == {"s101": 9}
        (tmp_path / "out/extensions.csv").write_text("student,days\ns101,3\n")
        assert grades(app) == {"s101": 10}
        extend(withdraw="")
        assert grades(app) == {"s101": 7}


def test_an_override_stands_above_the_score_that_it_replaces(tmp_path):
    desk = Desk(tmp_path)
    course = tmp_path / "assignments/hw/assignment.py"
    course.write_text(course.read_text().replace('"Test"', '"Test", slip_cost=0.25'))
    hand_in(desk, {"101": work("def double(x):\n    return -2 * x")})
    with App(tmp_path / "out") as app:
        typed = {"points:double": "10", "reason:double": "The handout allows it."}
        app.submit(app.student("101").select_one("#overrides"), **typed)
        assert "the checks gave 7.5. The handout allows it. What the" in feedback(app, "101")


@pytest.mark.parametrize("ruling", ["drop", "give"])
def test_so_does_a_ruling(tmp_path, ruling):
    desk = Desk(tmp_path)
    course = tmp_path / "assignments/hw/assignment.py"
    course.write_text(course.read_text().replace('"Test"', '"Test", slip_cost=0.25'))
    hand_in(desk, {"101": work("def double(x):\n    return -2 * x")})
    with App(tmp_path / "out") as app:
        form = app.page("code").select_one("form[action$='ruling/double']")
        app.submit(form, ruling=ruling, reason="It was unclear.")
        page = feedback(app, "101")
    assert "What the checks found:" in page and "7.5" not in page
    assert ("left out of your score and of the maximum" in page) == (ruling == "drop")


def test_a_students_times_are_shown_in_the_policys_zone(tmp_path):
    with course_in(Canvas, tmp_path, count=1) as course:
        source = tmp_path / "assignments/hw/assignment.py"
        source.write_text(source.read_text().replace("UTC", "America/New_York"))
        course.hand_in(1, at=DUE + timedelta(hours=1))
        course.pull_and_grade()
    with App(tmp_path / "out") as app:
        assert words(app.student("1").select_one("#lateness p")) == (
            "Handed in 2031-02-03 19:59:00. Due 2031-02-03 23:59. "
            "In the LMS, their due time is 2031-02-03 18:59:00. Times are in America/New_York."
        )


def test_a_review_is_settled_on_the_students_page(tmp_path):
    graded_desk(tmp_path, {"101": work("import not_installed", RIGHT + " + not_installed.zero")})
    with App(tmp_path / "out") as app:
        assert "settled" not in feedback(app, "101")
        page = app.follow(app.page().select_one("#matters"), "Review")
        link = page.select_one(".callout a")
        assert "import not_installed" in words(page.select_one(link["href"]))
        typed = {"points:double": "9", "reason:double": "Right, but for the import."}
        app.submit(page.select_one("#overrides"), **typed)
        assert "to review" not in matters(app)
        assert grades(app) == {"101": 9}
        assert "Staff have since settled this." in feedback(app, "101")
        app.submit(app.page().select_one("#undo"))
        app.submit(app.student("101").select_one("#accept"))
        assert grades(app) == {"101": 0}


def test_a_changed_course_is_shown_with_the_command_that_grades_it(desk):
    desk.edit(points=12)
    with App(desk.path / "out") as app:
        grades(app)
        assert "1 change since grading" in matters(app)
        run(*app.page().select_one("pre.command").text.split()[1:])
        assert grades(app)["101"] == 12
        assert "since grading" not in matters(app)


def test_a_notice_can_be_put_away(tmp_path):
    desk = graded_desk(tmp_path, {str(id): ANSWERS["102"] for id in range(101, 112)})
    with App(tmp_path / "out") as app:
        assert "nearly everyone fails" in matters(app)
        settle(app)
        assert "nearly everyone fails" not in matters(app) + desk.grade()


def test_the_files_follow_without_being_asked_for(app, desk):
    mark(app, "101", "1")
    for _ in range(600):
        if desk.rows("out/grades.csv")[0]["why"] == "8":
            break
        time.sleep(0.1)
    assert desk.rows("out/grades.csv")[0]["why"] == "8"
    mark(app, "102", "2")
    app.stop()
    assert desk.rows("out/grades.csv")[1]["why"] == "5"


@pytest.mark.parametrize(
    ("stored", "question"),
    [("format1", "written_loss"), ("release1/graded", "plot_boundaries")],
)
def test_a_folder_from_the_first_release_opens_whole(tmp_path, stored, question):
    folder = shutil.copytree(REPOSITORY / "tests/data" / stored, tmp_path / "out")
    with App(folder) as app:
        before = grades(app)
        for path in ("", "code", "similar", "students", f"answers/{question}"):
            assert app.page(path).h1
        page = app.student("synthetic1")
        assert "grade the same download into this folder again" in words(page)
        assert "marks.csv" in words(page.select_one("#history"))
        mark(app, "synthetic2", "f")
        after = grades(app)
        assert after["synthetic1"] == before["synthetic1"]
        assert grades(app, question)["synthetic2"] == 10
