"""Nothing out of date leaves the results folder. All students are synthetic."""

import os
import re
import shutil
import zipfile

import pytest
from support import edit, write_files
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

from autograder._store.store import Store

ANY = "--allow-unmarked"
FIRST = {"101": (1, work(RIGHT)), "102": (2, work(HALF_RIGHT))}
TRIPLE = "hw.question(solutions.triple, points=3).matches([(1.0,)])"


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.canvas("d.zip", FIRST)
    desk.grade()
    return desk


def download_in_store(desk, name):
    """None until a run has named it, and then no keys until it is taken in."""
    store = Store(desk.path / "out/marking.sqlite")
    store.read()
    return store.records.facts["downloads"].get(str(desk.path / name))


@pytest.mark.parametrize(
    "is_reached", [lambda keys: keys is not None, bool], ids=["named", "taken in"]
)
def test_a_killed_run_exports_no_earlier_attempt(desk, is_reached):
    desk.canvas("e.zip", FIRST | {"102": (3, work("import time\ntime.sleep(1)", RIGHT))})
    desk.kill_grade("e.zip", lambda: is_reached(download_in_store(desk, "e.zip")))
    assert "102" in desk.export(ANY, ok=False)[0]
    desk.grade("e.zip")
    assert desk.scores() == {"101": 10, "102": 10}


@pytest.mark.parametrize("student", ["102", "103"])
def test_a_total_hides_no_work_that_a_killed_run_left_ungraded(desk, student):
    desk.grade("d.zip --roster sheet.csv")
    desk.mark(f"{student},(total),0,Nothing of use came.")
    desk.grade()
    desk.canvas("e.zip", FIRST | {student: (3, work("import time\ntime.sleep(1)", RIGHT))})
    desk.kill_grade("e.zip", lambda: download_in_store(desk, "e.zip"))
    assert "1 result out of date" in desk.export(ANY, ok=False)[0]
    assert "1 mark to confirm" in desk.grade("e.zip")


def test_a_straggler_after_a_change_regrades_everyone_from_the_kept_files(desk):
    (desk.path / "d.zip").unlink()
    desk.edit(points=4, more=TRIPLE)
    write_files(desk.path, {"103.ipynb": work(RIGHT, "def triple(x):\n    return 3 * x")})
    assert "Graded 3 of 3" in desk.grade("103.ipynb")
    assert desk.scores() == {"101": 4, "102": 2, "103": 7}
    (kept,) = (desk.path / "out/submissions").glob("102-*.zip")
    assert zipfile.ZipFile(kept).read("hw.ipynb") == work(HALF_RIGHT)


@pytest.mark.parametrize("change", [{"points": 4}, {"more": TRIPLE}, {"second": 1.0}])
def test_without_their_files_the_others_stop_the_export(desk, change):
    shutil.rmtree(desk.path / "out/submissions")
    desk.edit(**change)
    write_files(desk.path, {"103.ipynb": work(RIGHT)})
    said = desk.grade("103.ipynb")
    assert "2 results out of date" in said
    assert "unchanged" not in said
    assert "2 results out of date" in desk.text("out/report.html")
    assert "2 results out of date" in desk.export(f"{ANY} --as-graded", ok=False)[0]
    assert [row["final_score"] for row in desk.rows("out/grades.csv")][:2] == ["", ""]
    desk.grade()
    assert len(desk.scores()) == 3


def test_a_total_settles_a_result_whose_files_are_lost(desk):
    shutil.rmtree(desk.path / "out/submissions")
    (desk.path / "d.zip").unlink()
    desk.edit(second=1.0)
    write_files(desk.path, {"101.ipynb": work(RIGHT)})
    desk.grade("101.ipynb")
    desk.mark("102,(total),7,Marked from the feedback page.")
    assert desk.scores() == {"101": 10, "102": 7}


def test_a_renamed_question_is_regraded(desk):
    for name in (
        "assignments/hw/assignment.py",
        "reference/solutions.py",
        "student_template/hw.ipynb",
    ):
        (desk.path / name).write_text(desk.text(name).replace("double", "twice"))
    write_files(desk.path, {"103.ipynb": work(RIGHT.replace("double", "twice"))})
    assert "2 submissions to review" in desk.grade("103.ipynb")
    assert desk.scores() == {"103": 10}


def test_a_change_that_was_never_graded_stops_the_export(desk):
    desk.edit(points=4)
    desk.canvas("d.zip", FIRST | {"102": (3, work(RIGHT))})
    said, _ = desk.export(ANY, ok=False)
    assert "assignments/hw/assignment.py" in said
    assert "d.zip holds work that is not graded yet: 102" in said
    assert desk.export(f"{ANY} --as-graded")[1] == {"101": 10, "102": 5}


def test_a_mistyped_path_or_a_moved_folder_stops_nothing(desk, tmp_path_factory):
    desk.canvas("other.zip", {"103": (1, work(RIGHT))})
    desk.run("grade absent other.zip --out out", ok=False)
    assert desk.scores() == {"101": 10, "102": 5}
    shutil.rmtree(desk.path / "assignments")
    (desk.path / "d.zip").unlink()
    assert desk.scores() == {"101": 10, "102": 5}


def test_a_straggler_in_the_classs_folder_may_be_graded_alone(desk):
    write_files(desk.path, {"late/102.ipynb": work(RIGHT)})
    desk.grade("late")
    write_files(desk.path, {"late/103.ipynb": work(RIGHT)})
    desk.grade("late/103.ipynb")
    assert desk.scores() == {"101": 10, "102": 10, "103": 10}


NAMES = {
    "canvas": "s_101_900{n}_hw.ipynb",
    "moodle": "Synthetic_101_assignsubmission_file/hw.ipynb",
    "blackboard": "HW_101_attempt_2031-02-0{n}-21-05-00_hw.ipynb",
    "plain": "101/hw.ipynb",
}


@pytest.mark.parametrize("kind", NAMES)
def test_the_first_download_again_leaves_the_newer_attempt(tmp_path, kind):
    desk = Desk(tmp_path)
    for n, code in ((1, WRONG), (2, RIGHT)):
        other = NAMES[kind].format(n=1).replace("101", "102")
        desk.download(f"{n}.zip", {NAMES[kind].format(n=n): work(code), other: work(WRONG)})
        desk.grade(f"{n}.zip")
    shutil.copy(tmp_path / "1.zip", tmp_path / "copy.zip")
    for name in ("1.zip", "copy.zip"):
        assert "taken to be later still counts for: 101." in desk.grade(name)
        assert [row["final_score"] for row in desk.rows("out/grades.csv")] == ["10", "0"]


@pytest.mark.parametrize("kind", ["canvas", "moodle", "blackboard"])
def test_an_older_download_that_was_never_graded_replaces_nothing(tmp_path, kind):
    desk = Desk(tmp_path)
    for n, code in ((2, RIGHT), (1, WRONG)):
        entry = zipfile.ZipInfo(NAMES[kind].format(n=n), (2031, 2, n, 21, 5, 0))
        desk.download(f"{n}.zip", {entry: work(code)})
        os.utime(tmp_path / f"{n}.zip", (1e9 - n, 1e9 - n))
        desk.grade(f"{n}.zip")
    assert [row["final_score"] for row in desk.rows("out/grades.csv")] == ["10"]


def test_a_file_that_changes_back_counts_and_a_stand_in_stays(desk):
    assert desk.scores()["102"] == 5
    for code, score in ((WRONG, 0), (RIGHT, 10), (WRONG, 0)):
        write_files(desk.path, {"102.ipynb": work(code)})
        said = desk.grade("d.zip 102.ipynb")
        assert f"and is now {score} " in desk.export(ANY, ok=False)[0]
        desk.accept()
        assert desk.scores()["102"] == score
    assert "102 is back to an earlier attempt" in said
    desk.grade()
    assert desk.scores()["102"] == 0
    desk.canvas("d.zip", FIRST | {"102": (3, work(RIGHT, answer="Again."))})
    assert "has a new attempt of 102" in desk.grade("d.zip 102.ipynb")
    assert "not graded yet: 102" in desk.export(ANY, ok=False)[0]
    desk.grade()
    assert "102: It was 0, and is now 10" in desk.accept()
    assert desk.scores()["102"] == 10


@pytest.mark.parametrize("is_marked_first", [True, False])
def test_a_mark_on_another_scale_must_be_confirmed(desk, is_marked_first):
    def mark():
        edit(desk.path / "out/marks.csv", "101,s,why,10,,", "101,s,why,10,10,")

    if is_marked_first:
        mark()
    desk.edit(written=20)
    desk.grade()
    if not is_marked_first:
        mark()
    words = "It was given out of 10, and the maximum is now 20."
    assert words in desk.grade()
    assert words in desk.export(ANY, ok=False)[0]
    assert words in desk.text("out/report.html")
    edit(
        desk.path / "out/marks.csv", "why,10,10,", "why,10,20," if is_marked_first else "why,20,10,"
    )
    assert desk.scores()["101"] == (30 if is_marked_first else 20)
    assert "to confirm" not in desk.text("out/report.html")


def test_an_override_under_which_the_score_moves_must_be_confirmed(desk):
    desk.mark("102,double,6,Nearly.", "101,double,9,Copied a line.")
    desk.edit(second=1.0)
    assert "1 mark to confirm" in desk.grade()
    assert "The checks gave 5 then, and give 10 now." in desk.export(ANY, ok=False)[0]
    desk.mark("101,double,9,Copied a line.")
    assert "1 row gone from the sheets" in desk.export(ANY, ok=False)[0]
    desk.accept()
    assert desk.scores() == {"101": 9, "102": 10}


def test_an_override_does_not_pass_to_other_code(desk):
    desk.mark("102,double,10,The handout allows it.")
    desk.canvas("d.zip", FIRST | {"102": (3, work("def double(x):\n    return -2"))})
    desk.grade()
    assert "The code has changed since." in desk.export(ANY, ok=False)[0]


def test_a_total_hides_no_unmarked_answer_and_no_later_mark(desk):
    rows = ["101,why,10,", "102,(total),4,One day late."]
    desk.mark(*rows)
    assert "102: why" in desk.export(ok=False)[0]
    desk.mark(*rows, "102,why,10,")
    assert "leaves out the later marking of why" in desk.export(ANY, ok=False)[0]
    desk.mark(rows[0], "102,(total),13.5,One day late.", "102,why,10,")
    assert desk.export()[1] == {"101": 20, "102": 13.5}


def test_a_zero_for_missing_work_does_not_outlive_its_arrival(desk):
    desk.grade("d.zip --roster sheet.csv")
    desk.mark("103,(total),0,Nothing came.")
    assert "Is this group work?" in desk.export(ANY, ok=False)[0]
    assert desk.export(f"{ANY} --no-group-work")[1]["103"] == 0
    write_files(desk.path, {"103.ipynb": work(RIGHT)})
    desk.grade("103.ipynb")
    assert "103: Total" in desk.export(ANY, ok=False)[0]


def test_a_settled_matter_leaves_the_terminal_the_report_and_the_export(tmp_path):
    desk = Desk(tmp_path)
    needs = work("import absent_package", "def double(x):\n    return absent_package.twice(x)")
    desk.download("d.zip", {"s_LATE_101_9001_hw.ipynb": work(RIGHT), "s_102_9002_hw.ipynb": needs})
    titles = ["flagged late", "to review", "handed in nothing", "answers to mark"]

    def shown():
        texts = (
            desk.grade("d.zip --roster sheet.csv"),
            desk.export(f"{ANY} --no-group-work")[0],
            desk.text("out/report.html"),
        )
        return [[title for title in titles if title in text] for text in texts]

    assert shown() == [titles] * 3
    assert desk.scores() == {"101": 10}
    desk.mark("101,why,1,", "102,why,2,", "102,double,10,Right.", "103,(total),0,Nothing came.")
    write_files(tmp_path, {"out/extensions.csv": "student,days\n101,1\n"})
    assert shown() == [[]] * 3
    assert desk.export()[1] == {"101": 11, "102": 12, "103": 0}


@pytest.mark.parametrize("printed", ["0.6667", "0.67", "0.666667"])
def test_a_printed_maximum_is_a_mark(desk, printed):
    desk.edit(written="2 / 3")
    (desk.path / "out/marks.csv").unlink()
    desk.grade()
    edit(desk.path / "out/marks.csv", "why,0.6667,,", f"why,0.6667,{printed},")
    assert desk.scores()["101"] == 10.67
    edit(desk.path / "out/marks.csv", f"why,0.6667,{printed},", "why,0.6667,0.68,")
    assert "maximum" in desk.export(ANY, ok=False)[0]


def test_every_error_in_the_sheets_is_reported_at_once(desk):
    desk.mark("999,why,x,", "101,why,11,", "101,how,1,", "102,why,1,5,good", "102,double,1,")
    write_files(desk.path, {"out/extensions.csv": "student,days\n998,1\n101,two\n"})
    places = re.findall(r"(\w+)\.csv, row (\d)", desk.grade(ok=False))
    assert places == [*(("marks", row) for row in "223456"), *(("extensions", row) for row in "23")]
    write_files(desk.path, {"roster.csv": "id,name\n,A\n1,B\n1,C\n2,D,E\n"})
    assert re.findall(r"row (\d)", desk.grade("d.zip --roster roster.csv", ok=False)) == list("245")
