"""What a release stored must open, whole, in every later one. Never edit the stored folders."""

import csv
import shutil
import sqlite3
from contextlib import closing

from records.in_process import AppInProcess
from records.staff import Marker
from support import REPOSITORY, edit, run, write_files

SHEET = "Student,ID,SIS Login ID,HW2 (7)\n    Points Possible,,,100\nOne,1,synthetic1,\n"


def export(folder, **options):
    write_files(folder, {"sheet.csv": SHEET})
    command = "export canvas graded --sheet sheet.csv --out upload.csv --allow-unmarked"
    return run(*command.split(), cwd=folder, **options).output


def test_format_1(tmp_path):
    graded = shutil.copytree(REPOSITORY / "tests/data/format1", tmp_path / "graded")
    export(tmp_path)
    with (graded / "grades.csv").open(encoding="utf-8-sig") as file:
        columns = ("status", "score", "raw_score", "days_late", "final_score")
        rows = {row["student"]: [row[c] for c in columns] for row in csv.DictReader(file)}
    # 17 autograded, 5 by override and 8 by mark; two days late after a day's extension.
    assert rows == {
        "synthetic1": ["graded", "17", "30", "2", "24"],
        "synthetic2": ["needs_review", "", "", "0", ""],
        "synthetic3": ["missing", "", "", "0", ""],
    }
    assert "synthetic1,24" in (tmp_path / "upload.csv").read_text()
    page = (graded / "feedback/synthetic1.html").read_text()
    kept = ["Synthetic One", "This is sigmoid(-z)", "Only the sign.", "Say why."]
    assert [text for text in kept if text not in page] == []
    (figure,) = (graded / "figures").iterdir()
    assert figure.name in (graded / "written/written_loss.html").read_text()
    assert "must be confirmed" not in (graded / "grades.csv").read_text()


def test_decisions_from_the_app(tmp_path):
    graded = shutil.copytree(REPOSITORY / "tests/data/format1", tmp_path / "graded")
    with closing(sqlite3.connect(graded / "marking.sqlite")) as database:
        database.executescript((REPOSITORY / "tests/data/marking1.sql").read_text())
    export(tmp_path)
    # 4 at a price, 11 by the checks, 12 given and 7.5 by the rubric, with 6 dropped. A day late.
    page = (graded / "feedback/synthetic1.html").read_text()
    kept = ["<b>31.05</b> / 94", "Mind the sign.", "Vague", "<strong>more</strong>"]
    assert [text for text in kept if text not in page] == []
    assert "Nothing was handed in." in (graded / "feedback/synthetic3.html").read_text()
    with closing(sqlite3.connect(graded / "marking.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer autograder" in export(tmp_path, ok=False)


def test_a_later_format_is_refused(tmp_path):
    graded = shutil.copytree(REPOSITORY / "tests/data/format1", tmp_path / "graded")
    edit(graded / "class.json", '"format": 1', '"format": 99')
    assert "newer autograder" in export(tmp_path, ok=False)


def test_a_database_of_format_2(tmp_path):
    (graded := tmp_path / "graded").mkdir()
    with closing(sqlite3.connect(graded / "marking.sqlite")) as database:
        database.executescript((REPOSITORY / "tests/data/marking2.sql").read_text())
    app = AppInProcess(graded)
    assert app.link.endswith(f"/{'1' * 32}/")
    rows = Marker(app).grades()
    assert {id: (it["name"], it["final_score"]) for id, it in rows.items()} == {
        "101": ("Synthetic 101", "18"),
        "102": ("Synthetic 102", "13.5"),
    }
    marker = Marker(app, f"http://localhost/{'2' * 32}/")
    assert app.request(marker.link + "export/grades.csv")[0] == 403
    assert "Say more." in marker.student("101").select_one("#history").text
    assert marker.take_back("redo")[0] == 200
    assert Marker(app).grades()["102"]["final_score"] == "17.1"
