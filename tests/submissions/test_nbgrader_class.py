"""nbgrader's `submitted` folder and its gradebook. All students are synthetic."""

import csv
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import DOUBLE, DOUBLE_CHECKS, edit, make_course, notebook, run, write_files

from autograder._errors import UserError
from autograder._lms.downloads import collect

RIGHT, WRONG = notebook(DOUBLE), notebook("def double(x):\n    return None")
ON_TIME, LATE = "2031-02-03 21:05:00.123456 UTC", "2031-02-05 09:00:00.000001 UTC"
SUBMITTED = {
    "ida/hw/hw.ipynb": RIGHT,
    "ida/hw/data/table.csv": "1",
    "ida/hw/timestamp.txt": ON_TIME,
    "ida/hw/submission_secret.txt": "synthetic",
    "ida/other/hw.ipynb": WRONG,
    "ida/other/timestamp.txt": LATE,
    "bo/hw/hw.ipynb": RIGHT,
    "bo/hw/timestamp.txt": LATE,
    "cy/hw/hw.ipynb": RIGHT,
    "cy/hw/timestamp.txt": LATE,
    "di/other/hw.ipynb": RIGHT,
    "di/other/timestamp.txt": ON_TIME,
}
# The columns that nbgrader's first schema has too, with values as it writes them.
GRADEBOOK = """
CREATE TABLE student (id, first_name, last_name, email);
CREATE TABLE assignment (id, name, duedate);
CREATE TABLE submitted_assignment (id, assignment_id, student_id, timestamp, extension);
INSERT INTO student VALUES ('ida', 'Ida', 'Synthetic', 'ida@example.edu'), ('bo', NULL, NULL, NULL),
    ('cy', 'Cy', NULL, 'cy@example.edu'), ('ed', 'Ed', 'Synthetic', NULL);
INSERT INTO assignment VALUES ('a1', 'hw', '2031-02-03 23:00:00.000000'), ('a2', 'other', NULL);
INSERT INTO submitted_assignment VALUES ('s1', 'a1', 'cy', NULL, '1970-01-03 00:00:00.000000'),
    ('s2', 'a2', 'bo', NULL, '1970-01-09 00:00:00.000000');
"""


def change(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


@pytest.fixture
def course(tmp_path):
    make_course(tmp_path / "ours", DOUBLE, DOUBLE_CHECKS, settings="late=None")
    write_files(tmp_path / "course/submitted", SUBMITTED)
    change(tmp_path / "course/gradebook.db", GRADEBOOK)
    return tmp_path / "course"


def add_policy(course):
    path = course.parent / "ours/assignments/hw/assignment.py"
    edit(path, "import Assignment", "import LatePolicy, Assignment")
    edit(path, "late=None", "late=LatePolicy(due='2031-02-04 00:00', zone='Europe/Berlin')")


def grade(course, *arguments, ok=True):
    """What the command said, on one line, and each student's row of grades.csv."""
    out, ours = course.parent / "out", course.parent / "ours"
    done = run("grade", "hw", *arguments, "--course", ours, "--out", out, ok=ok)
    lines = (out / "grades.csv").read_text(encoding="utf-8-sig").splitlines() if ok else []
    return " ".join(done.output.split()), {row["student"]: row for row in csv.DictReader(lines)}


def column(rows, name):
    return {student: row[name] for student, row in rows.items()}


def read(*paths):
    """Each student's files and time, and the notes."""
    attempts, notes = collect(paths, "hw", skip=paths[0] / "out")
    files = {a.authors[0].id: [f.name for f in a.files if f.name[-1:] not in "/"] for a in attempts}
    times = {a.authors[0].id: a.time and a.time.isoformat() for a in attempts}
    return files, times, " ".join(notes)


def test_without_a_policy_late_work_is_listed_and_loses_nothing(course):
    before = (course / "gradebook.db").read_bytes()
    said, rows = grade(course, course / "submitted")
    assert column(rows, "final_score") == {"bo": "2", "cy": "2", "di": "", "ed": "", "ida": "2"}
    assert rows["di"]["status"] == rows["ed"]["status"] == "missing"
    assert (rows["ida"]["name"], rows["cy"]["name"]) == ("Ida Synthetic", "Cy")
    assert "Late (1): bo" in said
    assert "(1 day 10 hours); nothing is deducted" in rows["bo"]["notes"]
    assert (course / "gradebook.db").read_bytes() == before


def test_a_policy_goes_by_each_students_due_time(course):
    add_policy(course)
    change(course / "gradebook.db", "DELETE FROM student WHERE id = 'bo'")
    said, rows = grade(course, course)
    assert [rows[id]["final_score"] for id in ("ida", "bo", "cy")] == ["2", "1.6", "2"]
    assert "not found in gradebook.db: bo" in said and "in doubt" not in said

    # The due date holds for somebody whom the gradebook does not list, too.
    change(course / "gradebook.db", "UPDATE assignment SET duedate = '2031-02-04 23:00:00.000000'")
    assert grade(course, course)[1]["bo"]["final_score"] == "1.8"
    change(course / "gradebook.db", "DELETE FROM submitted_assignment")
    assert grade(course, course)[1]["cy"]["final_score"] == "1.8"


def test_moodles_worksheet_neither_drops_an_extension_nor_holds_a_grade(course):
    add_policy(course)
    sheet = course / "worksheet.csv"
    sheet.write_text(
        "Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,"
        "Last modified (submission),Due date\n"
        'Participant 5,Cy Synthetic,cy@example.edu,No submission,,2.00,Yes,-,"3 February 2031"\n'
    )
    _, rows = grade(course, course, "--roster", sheet)
    assert (rows["cy"]["name"], rows["cy"]["final_score"]) == ("Cy Synthetic", "2")
    upload = course / "upload.csv"
    done = run("export", "moodle", course.parent / "out", "--sheet", sheet, "--out", upload)
    assert "for 1 of 1 students" in done.output


def test_a_zip_with_the_gradebook_as_its_roster(course):
    archive = shutil.make_archive(course.parent / "work", "zip", course, "submitted")
    said, rows = grade(course, archive)
    assert "Late" not in said and rows["di"]["status"] == "missing" and "ed" not in rows
    assert "Read as the work that nbgrader collected from bo, cy, ida." in said
    said, rows = grade(course, archive, "--roster", course / "gradebook.db")
    assert "Late (1): bo" in said and rows["ed"]["status"] == "missing"


def test_which_attempt_counts(course):
    add_policy(course)
    old = shutil.copytree(course / "submitted", course.parent / "copy")
    grade(course, course)
    write_files(course / "submitted/ida/hw", {"hw.ipynb": WRONG, "timestamp.txt": LATE})
    assert grade(course, course)[1]["ida"]["final_score"] == "0"
    said, rows = grade(course, old)
    assert rows["ida"]["final_score"] == "0" and "still counts for: ida" in said

    # Staff correct a time in the course's own folder.
    write_files(course / "submitted/bo/hw", {"timestamp.txt": ON_TIME})
    assert grade(course, course)[1]["bo"]["final_score"] == "2"


def test_one_students_folder_makes_nobody_with_work_missing(course):
    said, rows = grade(course, course / "submitted/bo/hw")
    assert column(rows, "final_score") == {"bo": "2", "ed": ""}
    assert "Late (1): bo" in said


def test_a_damaged_timestamp_loses_nothing(course):
    add_policy(course)
    (course / "submitted/bo/hw/timestamp.txt").write_text("")
    said, rows = grade(course, course)
    assert rows["bo"]["final_score"] == "2" and "could not be read" in rows["bo"]["notes"]
    assert "bo/hw/timestamp.txt: it is empty." in said


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("empty", "is empty, or is not nbgrader's gradebook"),
        ("damaged", "is damaged, or cannot be read"),
        ("locked", "is locked by another program"),
        ("date", "the due date 'soon' is not readable"),
    ],
)
def test_an_unfit_gradebook(course, fault, words):
    path = course / "gradebook.db"
    with closing(sqlite3.connect(path)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        elif fault == "date":
            change(path, "UPDATE assignment SET duedate = 'soon'")
        else:
            path.write_bytes(b"" if fault == "empty" else path.read_bytes()[:5000])
        assert words in grade(course, course, "--roster", path, ok=False)[0]
        said, rows = grade(course, course)
    assert words in said and "took no names" in said and rows["bo"]["final_score"] == "2"


def test_a_gradebook_that_knows_nothing_yet(course):
    change(course / "gradebook.db", "DELETE FROM student; DELETE FROM assignment WHERE id = 'a1'")
    said, _ = grade(course, course)
    assert "has no assignment hw, so it gives no due time. It has other." in said
    assert "not found in" not in said


IDA = {"ida": ["data/table.csv", "hw.ipynb"]}
CLASS = IDA | {"bo": ["hw.ipynb"], "cy": ["hw.ipynb"]}


@pytest.fixture(params=["whole", "no timestamps", "no gradebook", "neither"])
def sparse_course(course, request):
    if request.param in ("no timestamps", "neither"):
        for path in list(course.rglob("timestamp.txt")):
            path.unlink()
    if request.param in ("no gradebook", "neither"):
        (course / "gradebook.db").unlink()
    return write_files(course, {"autograded/ida/hw/hw.ipynb": WRONG})


def test_each_way_to_give_the_work(sparse_course, tmp_path):
    course, submitted = sparse_course, sparse_course / "submitted"
    assert read(course)[0] == read(submitted)[0] == CLASS
    assert read(submitted / "ida")[0] == read(submitted / "ida/hw")[0] == IDA
    assert read(*submitted.glob("*/hw"))[0] == CLASS
    for root, inside in [(submitted, "."), (course, "submitted"), (tmp_path, "course")]:
        shutil.make_archive(tmp_path / "submitted", "zip", root, inside)
        assert read(tmp_path / "submitted.zip")[0] == CLASS


def test_every_students_folder_as_a_path(course):
    files, _, notes = read(*(course / "submitted").iterdir())
    assert files == CLASS and "di: No student here has a folder hw, only other." in notes


def test_timestamps_show_the_layout_under_any_name(course):
    work = (course / "submitted").rename(course / "collected")
    assert read(work)[0] == CLASS
    assert read(work / "ida")[0] == read(work / "ida/hw")[0] == IDA


@pytest.mark.parametrize("inside", ["", "submitted", "submitted/ida", "submitted/ida/other"])
def test_nobody_has_the_assignment(course, inside):
    for folder in list(course.glob("submitted/*/hw")):
        shutil.rmtree(folder)
    said, _ = grade(course, course / inside, ok=False)
    assert "No student here has a folder hw, only other." in said


@pytest.mark.parametrize("name", ["submitted", "hw", "class"])
def test_a_plain_folder_stays_plain(tmp_path, name):
    files = ["ida/hw/hw.ipynb", "ida/hw/timestamp.txt", "bo/hw.ipynb", "cy/mine/hw.ipynb"]
    assert read(write_files(tmp_path / name, dict.fromkeys(files, ON_TIME)))[0] == {
        "ida": ["hw/hw.ipynb", "hw/timestamp.txt"],
        "bo": ["hw.ipynb"],
        "cy": ["mine/hw.ipynb"],
    }


def test_work_outside_an_assignments_folder_is_named(course):
    write_files(course / "submitted", {"ida/stray.ipynb": RIGHT, "di/hw.ipynb": RIGHT})
    files, _, notes = read(course)
    assert files == CLASS
    assert "Not graded, as in no assignment's folder: di/hw.ipynb, ida/stray.ipynb." in notes


def test_work_without_a_timestamp_is_named(course):
    (course / "submitted/bo/hw/timestamp.txt").unlink()
    assert "No timestamp.txt, so not counted as late: bo." in read(course)[2]


def test_an_empty_submitted_folder(course):
    shutil.rmtree(course / "submitted")
    (course / "submitted").mkdir()
    with pytest.raises(UserError, match="Found no submission"):
        read(course)


@pytest.mark.parametrize(
    "text",
    [
        "2031-02-03 21:05:00.000000 UTC",
        "2031-02-03 21:05:00",
        "\ufeff2031-02-03 21:05:00 utc\r\n",
        "2031-02-03T21:05:00Z",
        "2031-02-03 13:05:00.000000 America/Los_Angeles\n",
        "2031-02-03 13:05:00.000000 PST",
        "2031-02-03 22:05:00.000000 CET",
        "2031-02-04 00:05:00.000000 +03",
        "2031-02-03 16:05:00 -0500",
        "2031-02-03 09:05 PM",
        "2031-02-03 04:05 PM EST",
    ],
)
def test_spellings_of_a_timestamp(tmp_path, text):
    _, times, notes = read(write_files(tmp_path, {"ida/hw/timestamp.txt": text.encode()}))
    assert (times, notes) == ({"ida": "2031-02-03T21:05:00+00:00"}, "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"2031-02-03", "has no time of day"),
        (b"21:05:00 UTC", "is not a whole date"),
        (b"03/02/2031 21:05:00 UTC", "could start with the day or with the month"),
        (b"2031-02-31 21:05:00 UTC", "is not readable"),
        (b"2031-02-03 21:05:00 +9900", "is not readable"),
        (b"2031-02-03 21:05:00 CST", "the zone CST is unknown, or is the name of several"),
        (b"2031-02-03 21:05:00 America", "the zone America is unknown"),
        (ON_TIME.encode("utf-16"), "is not text in UTF-8"),
    ],
)
def test_causes_of_an_unread_timestamp(tmp_path, content, cause):
    _, times, notes = read(write_files(tmp_path, {"ida/hw/timestamp.txt": content}))
    assert times == {"ida": None} and cause in notes
