"""Marks, late work and grades.csv, from stored results. All students are synthetic."""

import csv

import pytest
from synthetic_records import answer, held_result, records, result, stored, student, written

from autograder._errors import UserError
from autograder._gradebook.matters import gone_rows
from autograder._model.assignment import Assignment, Question
from autograder._model.records import Records, Roll
from autograder._services.accept import accept
from autograder._services.imports import shown_before_regrade
from autograder._services.opening import open_class
from autograder._services.publish import import_and_publish
from autograder._settings import LatePolicy

LATE = LatePolicy(due="2031-03-29 23:59", zone="Europe/Berlin", grace_minutes=15, cap_percent=25)
QUESTIONS = Question("f", 10), Question("penalty", 10), Question("why", 5, by_staff=True)
ASSIGNMENT = Assignment("hw", "", QUESTIONS, late=LATE)
MARKS = "student,question,points,comment\n"


def work(text="first", code="first"):
    return result({"f": answer(10, code=code), "penalty": answer(6)}, why=written(text))


class Course:
    """Two autograded questions of 10 points, and a written one of 5."""

    def __init__(self, path):
        self.path, self.uploads = path, 0

    def enrol(self, students):
        students = [student(id, **more) for id, more in students.items()]
        results = {it["id"]: work() for it in students if it["handed_in"]}
        self.graded = stored(self.path, records(ASSIGNMENT, students, results))

    def hand_in(self, id, graded):
        """A new attempt, stored as `grade` stores it. With None, the run stops before its result."""
        self.uploads += 1
        attempt = {"digest": str(self.uploads), "earlier": [], "lms": "", "order": [], "saved": 0}
        before = self.graded.records.roll
        now = Records(ASSIGNMENT, Roll(before.students, before.attempts | {id: attempt}))
        self.graded.set_facts({"shown": shown_before_regrade(self.graded, ASSIGNMENT, now.roll)})
        if graded:
            now.results[id] = graded | {"graded_from": now.graded_from(id)}
        self.graded = stored(self.path, now)

    def grades(self, **sheets):
        for name, text in sheets.items():
            (self.path / f"{name}.csv").write_bytes(text.encode())
        import_and_publish(self.graded)
        return self.graded.book.grades

    def accept(self):
        accept(self.graded, "Synthetic marker", lambda lines: True)
        return self.grades()

    def table(self, name="grades"):
        self.grades()
        with (self.path / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    course.enrol({"0042": {}, "bo": {}, "cy": {"handed_in": False}})
    return course


def test_unmarked_and_missing_are_not_zero(course):
    columns = ["status", "f", "penalty (question)", "why", "score", "final_score"]
    assert [[row[column] for column in columns] for row in course.table()[1:]] == [
        ["graded", "10", "6", "unmarked", "16", "16"],
        ["missing", "", "", "", "", ""],
    ]
    assert [row["student"] for row in course.table("marks")] == ["0042", "bo"]


def test_marks_after_excel_are_read_and_only_appended_to(course):
    typed = '\ufeffComment;POINTS;Question;Student;TA\r\n;;;;\r\n"Gut; schön";2,5;WHY;42;me'
    grade = course.grades(marks=typed)["0042"]
    assert (grade.raw_score, grade.marks["why"].given.comment) == (18.5, "Gut; schön")
    course.grades()
    assert (course.path / "marks.csv").read_bytes() == f"{typed}\r\n;;why;bo;\r\n".encode()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("zed,why,1,", "no student 'zed'"),
        ("bo,how,1,", "no question 'how'"),
        ("bo,why,5.5,", "maximum of 5"),
        ("bo,why,-1,", "from 0"),
        ("bo,why,nan,", "not a number"),
        ("bo,why,2,5,good", "more cells"),
        ("bo,f,3,", "needs a reason"),
        ("42,why,2,", "row 2 marks why"),
    ],
)
def test_a_bad_mark_names_its_row(course, rows, words):
    with pytest.raises(UserError, match=f"marks.csv, row 4: .*{words}"):
        course.grades(marks=f"{MARKS}0042,why,1,\n\n{rows}\n")


def test_needs_review_has_no_score_until_staff_give_all_of_it(course):
    course.hand_in("bo", held_result(["f", "penalty"], why=written("")))
    course.grades()
    typed = f"{MARKS}bo,why,4,\nbo,f,7,read by eye\n"
    assert course.grades(marks=typed)["bo"].final_score is None
    grade = course.grades(marks=f"{typed}bo,penalty,0,absent\n")["bo"]
    assert (grade.status, grade.final_score) == ("graded", 11)
    grades = course.grades(marks=f"{MARKS}bo,total,20,oral exam\ncy,(total),0,nothing came\n")
    assert [(grades[id].final_score, grades[id].unmarked) for id in ("bo", "cy")] == [
        (20, []),
        (0, []),
    ]


def test_an_interrupted_run_is_not_a_zero(course):
    course.hand_in("bo", None)
    grade = course.grades()["bo"]
    assert (grade.status, grade.final_score) == ("needs_review", None)


def changed(grade):
    return [id for id, mark in grade.marks.items() if mark.outdated]


def test_a_changed_answer_is_flagged_until_its_mark_is_edited(course):
    course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,4,\nbo,f,1,copied\n42,why,3,\n")
    course.hand_in("bo", work("second", "second"))
    course.hand_in("bo", work("second", "second"))  # The run was killed, and this is the next one.
    assert [changed(grade) for grade in course.grades().values()] == [[], ["f", "why"], []]
    grade = course.grades(marks=f"{MARKS}bo,why,4.0,read again\nbo,f,1.0,copied\n")["bo"]
    assert (changed(grade), grade.raw_score) == (["f"], 11)


def test_a_mark_for_no_answer_must_be_confirmed_once_there_is_one(course):
    for id in ("bo", "0042"):
        course.hand_in(id, work(""))
    course.grades()
    course.grades(marks=f"{MARKS}bo,why,0,\n42,total,16,no essay\n")
    for text, to_confirm in [("", [[], [], []]), ("At last.", [["(total)"], ["why"], []])]:
        for id in ("bo", "0042"):
            course.hand_in(id, work(text))
        assert [changed(grade) for grade in course.grades().values()] == to_confirm


def test_a_fault_in_the_marks_does_not_hide_a_changed_answer(course):
    course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,four,\n")
    course.hand_in("bo", work("second"))
    with pytest.raises(UserError):
        course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,4,\n")
    assert changed(course.grades()["bo"]) == ["why"]


@pytest.mark.parametrize(
    ("sheets", "points"),
    [
        (["a,why,4,"], [4, 4, 4, None]),
        (["a,why,4,\nb,why,2,"], [4, 2, None, None]),
        # Whom a row covers is settled when it is imported.
        (["a,why,4,", "a,why,4,\nb,why,2,"], [4, 2, 4, None]),
    ],
)
def test_a_group_shares_a_mark_unless_members_differ(course, sheets, points):
    course.enrol({id: {"aliases": {"group": "g"}} for id in "abc"} | {"d": {}})
    for typed in sheets:
        grades = course.grades(marks=MARKS + typed)
    assert [grade.points["why"] for grade in grades.values()] == points


def test_a_row_that_was_withdrawn_counts_again_when_it_is_put_back(course):
    course.enrol({"a": {"submitted_at": "2031-03-31T12:00:00"}})
    sheets = {"marks": f"{MARKS}a,why,4,\n", "extensions": "student,days\na,2\n"}
    assert course.grades(**sheets)["a"].final_score == 20
    assert course.grades(marks=MARKS, extensions="student,days\n")["a"].final_score == 20
    assert len(gone_rows(course.graded.records)) == 2
    assert course.accept()["a"].final_score == 12.8
    assert course.grades(**sheets)["a"].final_score == 20


def test_awkward_ids_round_trip_and_start_no_formula(course):
    ids = sorted(["=1+1", "'=1+1", "-x", "@a", "a;=b", "042", "42", "1234567890123456", "3-4"])
    course.enrol({id: {"name": "=cmd|x", "notes": ["+1", "x;@y"]} for id in ids})
    rows = course.table("marks")
    for row in rows + course.table():
        pieces = [piece for cell in row.values() for piece in cell.split(";")]
        assert not any(piece.startswith(tuple("=+-@")) for piece in pieces)
    typed = "".join(f"{row['student']},why,{n / 2},\n" for n, row in enumerate(rows))
    grades = course.grades(marks=MARKS + typed)
    assert [grades[id].points["why"] for id in ids] == [n / 2 for n in range(len(ids))]
    with pytest.raises(UserError, match="could be '042 or 42"):
        course.grades(marks=f"{MARKS}0042,why,1,")


@pytest.mark.parametrize(
    ("time", "extension", "days", "final"),
    [
        ("2031-03-30T00:14:00", "", 0, 16),
        ("2031-03-29T23:14:01+00:00", "", 1, 14.4),
        # The clocks went forward that night.
        ("2031-03-30T21:59:00+00:00", "", 1, 14.4),
        ("2031-03-30T22:00:00+00:00", "", 2, 12.8),
        ("2031-04-09T12:00:00", "", 11, 12),
        ("2031-03-31T12:00:00", "a,2,", 0, 16),
        ("2031-03-31T12:00:00", 'a,"0,5",', 2, 12.8),
        ("2031-03-31T12:00:00", "a,,2031-03-31", 0, 16),
        ("2031-03-31T12:00:00", "a,,3/31/2031 11:00 AM", 1, 14.4),
        ("2031-03-31T12:00:00", "a,,2031-03-31T10:00Z", 0, 16),
        ("2031-04-03T12:00:00", "a,,01.04.2031 23:59", 2, 12.8),
    ],
)
def test_late_penalty(course, time, extension, days, final):
    course.enrol({"a": {"submitted_at": time}})
    grade = course.grades(extensions=f"student,days,until\n{extension}")["a"]
    assert (grade.raw_score, grade.late.days, grade.final_score) == (16, days, final)


def test_a_late_flag_is_shown_and_costs_nothing(course):
    course.enrol({"a": {"late_flag": True}})
    [row] = course.table()
    assert (row["late"], row["penalty"], row["final_score"]) == ("yes", "0", "16")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("zed,1,", "no student"),
        ("bo,,", "either days or until"),
        ("bo,two,", "not a number"),
        ("bo,,4/5/2031", "day or with the month"),
        ("bo,,April 5", "not a whole date"),
        ("bo,,2031-04-05 10:00 CST", "not readable"),
        ("bo,,2030-04-05", "before the due time"),
    ],
)
def test_a_bad_extension_names_its_row(course, row, words):
    with pytest.raises(UserError, match=f"extensions.csv, row 2: .*{words}"):
        course.grades(extensions=f"student,days,until\n{row}\n")


def test_reading_the_gradebook_changes_no_file_and_imports_no_row(course):
    def contents():
        return {path: path.read_bytes() for path in course.path.rglob("*") if path.is_file()}

    course.grades(marks=f"{MARKS}bo,why,4,\n")
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,1,\n")
    before = contents()
    assert open_class(course.graded.folder).book.grades["bo"].points["why"] == 4
    assert contents() == before
