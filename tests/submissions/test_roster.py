"""All students are synthetic."""

import pytest

from autograder._errors import UserError
from autograder._lms.roster import merge_class, read_people, read_roster
from autograder._lms.systems import SHEETS
from autograder._model.assignment import Assignment


def student(id, **aliases):
    fixed = {"handed_in": True, "submitted_at": None, "late_flag": False, "notes": []}
    return {"id": id, "name": "", "aliases": aliases, **fixed}


@pytest.fixture
def merge(tmp_path):
    def run(collected, text, known=()):
        path = tmp_path / "roster.csv"
        path.write_text(text, encoding="utf-8")
        first, _ = merge_class(list(known), collected, [read_roster(path)])
        assert merge_class(first, collected, [read_roster(path)])[0] == first
        assert merge_class(first, collected, [])[0] == first
        return first

    return run


def summary(students):
    return [(s["id"], s["name"], s["handed_in"]) for s in students]


@pytest.mark.parametrize(
    "text",
    [
        "student,name\n0042,Ida Sample\n0043,Bo Test\n",
        "\ufeffML 101;\r\n\r\nNAME;Student_ID\r\nIda Sample;42\r\n;\r\nBo Test;0043\r\n",
        "First name\tLast name\tSID\nIda\tSample\t0042\nBo\tTest\t0043\nBo\tTest\t0043",
    ],
)
def test_own_roster(merge, text):
    students = merge([student("0042")], text)
    assert summary(students) == [("0042", "Ida Sample", True), ("0043", "Bo Test", False)]


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW1 (8801)
    Points Possible,,,,,10.00
"Sample, Ida",4217,4218,isample,Lab A,
"Test, Bo",4218,S7,btest,Lab A,
"Student, Test",9999,,,Lab A,
"""


def test_canvas_sheet_joins_on_the_user_id(merge):
    students = merge([student("4218", canvas="4218")], CANVAS)
    assert summary(students) == [("4217", "Sample, Ida", False), ("4218", "Test, Bo", True)]


def test_a_straggler_replaces_their_missing_entry(merge):
    known = merge([student("4218", canvas="4218")], CANVAS)
    students, _ = merge_class(known, [student("isample")], [])
    assert summary(students) == [("4218", "Test, Bo", True), ("isample", "Sample, Ida", True)]
    assert students[1]["aliases"]["canvas"] == "4217"


def test_translated_moodle_worksheet(merge):
    text = (
        "ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar\n"
        "Teilnehmer/in5;Ida Sample;ida@example.edu;Abgegeben;;10,00;Ja\n"
        "Teilnehmer/in6;Bo Test;bo@example.edu;Keine Abgabe;;10,00;Ja\n"
    )
    students = merge([student("5", moodle="5")], text)
    assert summary(students) == [("5", "Ida Sample", True), ("6", "Bo Test", False)]


def test_lost_zeros_are_not_guessed_between_two_students(merge):
    students = merge([student("042"), student("0042")], "id,name\n42,Ida\n")
    assert summary(students) == [("0042", "", True), ("042", "", True), ("42", "Ida", False)]


def test_a_bare_file_keeps_the_time_of_the_download():
    earlier = student("5", brightspace="5") | {"submitted_at": "2031-02-03T21:05:00"}
    assert merge_class([earlier], [student("5")], [])[0] == [earlier]


def test_numbers_from_two_systems_are_two_people():
    with pytest.raises(UserError, match="may not be"):
        merge_class([student("5", canvas="5")], [student("5", moodle="5")], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name\nIda\n", "no header row"),
        ("id,name\n1,Ida\n1,Bo\n", "row 3"),
        ("id,name\n,Ida\n", "row 2: it has no id"),
        ("id,name\n1,Sample, Ida\n", "row 2: it has more cells"),
        ('id,name\n1,"Ida\n2,Bo\n', "row 2: a quotation mark"),
    ],
)
def test_bad_roster(merge, text, words):
    with pytest.raises(UserError, match=words):
        merge([student("1")], text)


def test_moodles_maximum_is_read_from_any_row(tmp_path):
    (path := tmp_path / "worksheet.csv").write_text(
        "Identifier,Full name,Grade,Maximum grade\nParticipant 5,Ida,,\nParticipant 6,Bo,,100.00\n"
    )
    sheet, kind, _ = read_people(path)
    assert SHEETS[kind].grade_column(sheet, Assignment("hw", "Test", ()), None) == (2, 100)
