"""Sheets as Excel saves them. All students are synthetic."""

import pytest

from autograder._errors import UserError
from autograder._lms.roster import read_roster
from autograder._sheets import read_sheet

NAMES = [
    *["José Müller", "Zoë O’Brien", "María García", "Seán", "François", "Søren Ångström"],
    *["João Gonçalves", "Núñez", "Muñoz", "Weiß", "Renée", "Hélène", "Jürgen", "Inês"],
    *["Ramón", "López", "André", "Loïc", "Good – but don’t “guess”", "O’Brien"],
]
SAVED = {
    "windows": lambda text: text.encode("cp1252"),
    "mac": lambda text: text.encode("mac_roman"),
    "old-mac": lambda text: text.replace("\r\n", "\r").encode("mac_roman"),
    "unicode-text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "sep": lambda text: f"sep=;\r\n{text.replace(',', ';')}".encode("cp1252"),
}


def sheet_of(path, data):
    path.write_bytes(data)
    return read_sheet(path, {"id", "name"}.issubset, "id and name")


def body(sheet):
    return [sheet.rows[row] for row in sheet.body]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", NAMES)
def test_a_roster_of_one_name(tmp_path, saved, name):
    (path := tmp_path / "roster.csv").write_bytes(SAVED[saved](f"id,name\r\n1,{name}\r\n"))
    assert [it["name"] for it in read_roster(path).students] == [name]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("end", ["", "\r\n"])
def test_added_rows_and_an_upload_keep_every_name(tmp_path, saved, end):
    path, rows = tmp_path / "marks.csv", [["1", "José"], ["2", "李明"]]
    sheet = sheet_of(path, SAVED[saved](f"id,name\r\n1,José{end}"))
    assert body(sheet_of(path, sheet.with_more(rows[1:]))) == rows
    upload = sheet.rewritten([sheet.header, *rows]).decode("utf-8-sig").replace(";", ",")
    assert upload.splitlines() == ["id,name", "1,José", "2,李明"]


@pytest.mark.parametrize(
    "name",
    [
        "Luís".encode("mac_roman"),
        "Miloš".encode("cp1252"),
        "Иван Петров".encode("cp1251"),
        "Łukasz Michał".encode("cp1250"),
        "Ayşe Yılmaz".encode("cp1254"),
        "Doğan".encode("cp1254"),
        "Gergő".encode("cp1250"),
        "Petrović".encode("cp1250"),
        "Zieliński".encode("cp1250"),
        ("Novák " * 20 + "Ľubo").encode("cp1250"),
        "山田太郎".encode("shift_jis"),
        "José ".encode() + "Müller".encode("cp1252"),
    ],
)
def test_an_encoding_that_cannot_be_told_is_named_as_the_cause(tmp_path, name):
    with pytest.raises(UserError, match=r'line 2: this is not UTF-8.*"CSV UTF-8"'):
        sheet_of(tmp_path / "roster.csv", b"id,name\r\n1," + name)


def test_utf_16_without_its_mark_is_refused(tmp_path):
    with pytest.raises(UserError, match="unknown encoding"):
        sheet_of(tmp_path / "roster.csv", "id,name\r\n1,Ida".encode("utf-16-le"))
