"""All students are synthetic."""

import re
import zipfile

import pytest
from synthetic_records import answer, held_result, records, result, stored, student

from autograder._errors import UserError
from autograder._export.feedback import write_feedback_zip
from autograder._export.outgoing import Options
from autograder._gradebook.grade import Gradebook
from autograder._model.assignment import Assignment, Question
from autograder._services.export import export_sheet

FIT = Question("fit", 10)


def grade(id, score, name="", **aliases):
    """A student and their result. With no score, it needs review."""
    graded = held_result(["fit"]) if score is None else result({"fit": answer(score)})
    return student(id, name=name, aliases=aliases), graded


def class_of(*grades, questions=(FIT,)):
    assignment = Assignment("hw1", "Linear regression", questions)
    results = {person["id"]: graded for person, graded in grades}
    return records(assignment, [person for person, _ in grades], results)


@pytest.fixture
def export(tmp_path):
    def run(lms, text, *grades, column=None, questions=(FIT,), **options):
        sheet, out = tmp_path / "sheet.csv", tmp_path / "out.csv"
        sheet.write_bytes(text.encode())
        graded = stored(tmp_path / "graded", class_of(*grades, questions=questions))
        lines = export_sheet(lms, graded, sheet, out, column, Options(**options), "Ana").lines()
        return out.read_bytes().decode(), "\n".join(lines)

    return run


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW10 (8810),HW1 (8801),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,10.00,(read only)
"Sample, Ida",1,S0042,isample,Lab A,3.00,{},85.00
"Sample, Bo",2,1,bsample,Lab A,,EX,
"Sample, Cy",3,,csample,Lab A,,4.00,
"Sample, Di",4,,dsample,Lab A,,{},
"Student, Test",9999,,,Lab A,,,
"""
UPLOAD = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW1 (8801)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Sample, Ida",1,S0042,isample,Lab A,8.50
"Sample, Di",4,,dsample,Lab A,0.00
"""
IDA = grade("1", 8.5, canvas="1")


@pytest.mark.parametrize(
    "dialect",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: re.sub(",(?! [A-Z])", ";", text).replace('"', "").replace(".", ","),
    ],
)
def test_canvas_gets_only_the_new_scores(export, dialect):
    grades = [IDA, grade("2", 5, canvas="2"), grade("3", None, canvas="3")]
    grades += [grade("dsample", 0), grade("zed", 7)]
    text, said = export("canvas", dialect(CANVAS.format("1.00", "")), *grades)
    assert text == dialect(UPLOAD)
    assert "for 2 of 5 students" in said
    assert "Excused; left as they were (1): 2" in said
    assert "Need review; left as they were (1): 3" in said
    assert "replaced (1): 1" in said
    assert "not exported (1): zed" in said
    assert "no submission; left as they were (1): 9999" in said


def small(*titles, maximum=10):
    maxima, blanks = f",{maximum}" * len(titles), "," * len(titles)
    return f"LastName,FirstName,ID,{','.join(titles)}\nPoints Possible,,{maxima}\nS,I,1{blanks}\n"


@pytest.mark.parametrize(
    ("title", "column"),
    [
        ("Homework 01: lines (7)", None),
        ("Linear Regression (7)", None),
        ("Week 3 (7)", "week 3"),
        ("Week 3 (7)", "7"),
    ],
)
def test_the_column_is_found(export, title, column):
    text, _ = export("canvas", small("HW10 (5)", "HW1.5 (6)", title), IDA, column=column)
    assert text.endswith("S,I,1,8.50\n")


@pytest.mark.parametrize(
    ("lms", "text", "words"),
    [
        ("canvas", small("HW10 (5)"), "no column.*--column.*HW10"),
        ("canvas", small("HW1 quiz (5)", "HW1 code (6)"), "several columns"),
        ("canvas", small("HW1 (5)").replace("I,1", "I,2"), "No student"),
        ("canvas", small("HW1 (5)").replace("I,1,", "I,1,EX"), "nobody gets a score"),
        ("moodle", small("HW1 (5)"), "not Moodle's"),
    ],
)
def test_refusals_write_nothing(export, tmp_path, lms, text, words):
    with pytest.raises(UserError, match=words):
        export(lms, text, IDA)
    assert not (tmp_path / "out.csv").exists()


def test_an_anonymous_download_is_not_matched_with_users(export):
    with pytest.raises(UserError, match="was anonymous"):
        export(
            "canvas",
            small("HW1 (5)").replace("I,1", "I,42175"),
            grade("42175", 5, anonymous="42175"),
        )


def test_another_maximum_scales_the_scores(export):
    text, said = export("canvas", small("HW1 (5)", maximum=100), IDA)
    assert text.endswith(",85.00\n")
    assert "scaled" in said


def test_unmarked_work_stops_the_export(export):
    waiting, questions = grade("1", 6, canvas="1"), (FIT, Question("why", 5, by_staff=True))
    with pytest.raises(UserError, match=r"1: why.*--allow-unmarked"):
        export("canvas", small("HW1 (5)", maximum=15), waiting, questions=questions)
    text, said = export(
        "canvas", small("HW1 (5)", maximum=15), waiting, questions=questions, allow_unmarked=True
    )
    assert text.endswith(",6.00\n")
    assert "unmarked answers" in said


@pytest.mark.parametrize(
    ("text", "score"),
    [
        (
            "Identifier,Full name,Email address,Grade,Maximum grade,Grade can be changed\n"
            "Participant 5,Ida Sample,ida@example.edu,{},10.00,Yes\n"
            "Participant 6,Bo Sample,bo@example.edu,,10.00,No\n",
            "8.50",
        ),
        (
            "ID,Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Änderbar\n"
            'Teilnehmer/in5,Ida Sample,ida@example.edu,Abgegeben,{},"10,00",Ja\n',
            '"8,50"',
        ),
    ],
)
@pytest.mark.parametrize("aliases", [{"moodle": "5"}, {"email": "IDA@example.edu"}])
def test_moodle(export, text, score, aliases):
    grades = grade("ida", 8.5, **aliases), grade("6", 1, moodle="6")
    assert export("moodle", text.format(""), *grades)[0] == text.format(score)


def test_feedback_zip_is_named_for_handing_back(tmp_path):
    everyone = class_of(
        grade("5", 1, name="Zoë_O/Test", moodle="5"), grade("a", 1), grade("b", None)
    )
    (tmp_path / "feedback").mkdir()
    for id in ("5", "a", "gone"):
        (tmp_path / f"feedback/{id}.html").write_text(id)
    write_feedback_zip(Gradebook(everyone), tmp_path, None)
    with zipfile.ZipFile(tmp_path / "feedback.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "Zoë O Test_5_assignsubmission_file_feedback.html": b"5",
            "a.html": b"a",
        }
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


def test_moodle_gets_no_page_of_work_that_needs_review(tmp_path):
    (tmp_path / "feedback").mkdir()
    (tmp_path / "feedback/5.html").write_text("Not final")
    write_feedback_zip(Gradebook(class_of(grade("5", None, moodle="5"))), tmp_path, None)
    with zipfile.ZipFile(tmp_path / "feedback.zip") as archive:
        assert archive.namelist() == ["5.html"]  # Moodle ignores such a name.


def test_partial_credit_waits_until_canvas_is_known_to_take_points(export, tmp_path):
    sheet = "Student,ID,Section,HW1 (7)\nPoints Possible,,,100\nSynthetic,1,,\n"
    half = student("1", aliases={"canvas": "1"}), result({"fit": answer(1)})
    asked = []
    with pytest.raises(UserError, match="Change that setting"):
        export("canvas", sheet, half, is_confirmed=asked.append)
    assert "Complete/Incomplete" in asked[0] and not (tmp_path / "out.csv").exists()
