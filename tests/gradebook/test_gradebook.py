"""Marks, late work and grades.csv, from stored results. All students are synthetic."""

import csv

import pytest
from autograder._gradebook.build import build_gradebook
from autograder._gradebook.mark_memory import remember_answers, store_marks
from autograder._gradebook.table import write_grades

from autograder._errors import UserError
from autograder._gradebook.late import create_extensions
from autograder._store.database import ResultsFolder

LATE = {"due": "2031-03-29 23:59", "zone": "Europe/Berlin", "grace_minutes": 15, "cap_percent": 25}
MARKS = "student,question,points,comment\n"


class Course(ResultsFolder):
    """Two autograded questions of 10 points, and a written one of 5."""

    def enrol(self, students, late=LATE):
        plain = {"name": "", "aliases": {}, "handed_in": True, "submitted_at": None}
        plain |= {"late_flag": False, "notes": []}
        questions = [("f", 10, False), ("penalty", 10, False), ("why", 5, True)]
        record = {"format": 1, "assignment": "hw", "title": "", "late": late, "notes": []}
        record["questions"] = [{"id": i, "points": p, "by_staff": s} for i, p, s in questions]
        record["students"] = [plain | {"id": id} | more for id, more in students.items()]
        self.write_class(record)
        for student in record["students"]:
            if student["handed_in"]:
                self.store(student["id"])

    def store(self, id, status="graded", answer="first", code="first", html="<p>Text.</p>"):
        questions = {"f": {"score": 10, "code": code}, "penalty": {"score": 6, "code": ""}}
        common = {"max_score": 10, "answered": True, "outputs": None}
        questions = {name: each | common for name, each in questions.items()}
        result = {"format": 1, "student": id, "status": status, "score": 16, "notes": []}
        result |= {
            "questions": questions,
            "written": {"why": {"digest": answer, "text": "", "html": html, "figures": []}},
        }
        self.write_result(result, {})

    def grades(self, **sheets):
        for name, text in sheets.items():
            (self.path / f"{name}.csv").write_bytes(text.encode())
        return {grade.student["id"]: grade for grade in self.updated().grades}

    def updated(self):
        gradebook = build_gradebook(self)
        store_marks(gradebook, self)
        create_extensions(self)
        return gradebook

    def table(self, name="grades"):
        write_grades(self.updated(), self)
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
    assert (grade.raw_score, grade.marks["why"].comment) == (18.5, "Gut; schön")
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
    course.store("bo", status="needs_review")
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
    (course.path / "results/bo.json").unlink()
    grade = course.grades()["bo"]
    assert (grade.status, grade.final_score) == ("needs_review", None)


def changed(grade):
    return [id for id, mark in grade.marks.items() if mark.answer_changed]


def test_a_changed_answer_is_flagged_until_its_mark_is_edited(course):
    course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,4,\nbo,f,1,copied\n42,why,3,\n")
    remember_answers(course)
    course.store("bo", answer="second", code="second")
    remember_answers(course)  # The run was killed, and this is the next one.
    assert [changed(grade) for grade in course.grades().values()] == [[], ["f", "why"], []]
    remember_answers(course)
    grade = course.grades(marks=f"{MARKS}bo,why,4.0,read again\nbo,f,1.0,copied\n")["bo"]
    assert (changed(grade), grade.raw_score) == (["f"], 11)
    assert not grade.marks["why"].outdated

    # The answer's place is empty, and the digest is that of text which no question claims.
    for id in ("bo", "0042"):
        course.store(id, answer="unclaimed", html="")
    course.grades(marks=f"{MARKS}bo,why,0,\n42,total,16,no essay\n")
    for html, must_confirm in [("", False), ("<p>At last.</p>", True)]:
        remember_answers(course)
        for id in ("bo", "0042"):
            course.store(id, answer="third", html=html)
        marks = [mark for grade in course.grades().values() for mark in grade.marks.values()]
        assert ["no answer to why" in mark.outdated for mark in marks] == [must_confirm] * 2


def test_a_fault_in_the_marks_does_not_hide_a_changed_answer(course):
    course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,four,\n")
    remember_answers(course)
    course.store("bo", answer="second")
    with pytest.raises(UserError):
        course.grades()
    (course.path / "marks.csv").write_text(f"{MARKS}bo,why,4,\n")
    remember_answers(course)
    assert changed(course.grades()["bo"]) == ["why"]


def test_a_group_shares_a_mark_unless_members_differ(course):
    course.enrol({id: {"aliases": {"group": "g"}} for id in "abc"} | {"d": {}})
    for typed, points in [
        ("a,why,4,", [4, 4, 4, None]),
        ("a,why,4,\nb,why,2,", [4, 2, None, None]),
    ]:
        assert [g.points["why"] for g in course.grades(marks=MARKS + typed).values()] == points


def test_awkward_ids_round_trip_and_start_no_formula(course):
    ids = ["=1+1", "'=1+1", "-x", "@a", "a;=b", "042", "42", "1234567890123456", "3-4"]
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
    assert (grade.raw_score, grade.days_late, grade.final_score) == (16, days, final)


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


@pytest.mark.parametrize("sheets", [{}, {"marks.csv": MARKS + "bo,why,4,\n"}])
def test_reading_the_gradebook_changes_no_file(course, sheets):
    def contents():
        return {path: path.read_bytes() for path in course.path.rglob("*") if path.is_file()}

    for name, text in sheets.items():
        (course.path / name).write_text(text)
    before = contents()
    assert build_gradebook(course).grades[1].points["why"] == (4 if sheets else None)
    assert contents() == before
