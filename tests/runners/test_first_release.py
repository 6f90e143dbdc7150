"""What version 1.0 (commit 9f3c956) made must work unchanged. Never edit tests/data/release1.

It holds that version's hw3 zip, whose `course/` is its course folder, two synthetic submissions,
and the results folder in which staff marked them.
"""

import csv
import shutil
import zipfile

import pytest
from runner_support import gradescope, otter_run, scored
from support import REPOSITORY, read_results, run, scores, write_files

STORED = REPOSITORY / "tests/data/release1"
EXPECTED = {name: scores(result) for name, result in read_results(STORED / "graded").items()}


def grades(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def desk(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    zipfile.ZipFile(STORED / "autograder.zip").extractall(tmp_path / "unzipped")
    return tmp_path


def test_its_course_is_released_again_for_stock_otter(desk):
    printed = run("release", "hw3", "--course", "unzipped/course", "--out", "new", cwd=desk).output
    assert "hw3 passes its audit." in printed
    config = zipfile.ZipFile(desk / "new/autograder.zip").read("otter_config.json")
    assert b'"autograder.otter_plugin.Plugin"' in config
    submission = desk / "submissions/synthetic1.ipynb"
    assert scored(otter_run(desk / "new", submission)) == EXPECTED["synthetic1"]


def test_its_results_are_exported_as_they_are(desk):
    (desk / "graded/grades.csv").unlink()
    write_files(
        desk,
        {
            "sheet.csv": "Student,ID,SIS Login ID,HW3 (7)\n    Points Possible,,,100\nTwo,2,synthetic2,\n"
        },
    )
    run(*["export", "canvas", "graded", "--sheet", "sheet.csv", "--out", "upload.csv"], cwd=desk)
    assert "synthetic2,70" in (desk / "upload.csv").read_text()
    assert grades(desk / "graded") == grades(STORED / "graded")
    assert read_results(desk / "graded/format1") == read_results(STORED / "graded")
    assert {name: scores(it) for name, it in read_results(desk / "graded").items()} == EXPECTED
    # The two students raise it on different lines.
    assert (desk / "graded/report.html").read_text().count("It raises IndexError.") == 1


def test_a_regrade_keeps_its_scores_and_marks(desk):
    command = ["grade", "hw3", "submissions", "--course", "unzipped/course", "--out", "graded"]
    assert "Graded 2 of 2" in run(*command, cwd=desk).output
    assert grades(desk / "graded") == grades(STORED / "graded")


def test_its_zip_is_not_taken_for_one_of_otters(desk):
    said = run("grade", "autograder.zip", "submissions", "--out", "new", cwd=desk, ok=False).output
    assert "came from `autograder release`. Give the assignment's name and --course" in said


def test_its_zip_runs_on_gradescope(desk, monkeypatch):
    submission = desk / "submissions/synthetic1.ipynb"
    # On Gradescope no other version is installed, so the zip's own must come first here too.
    monkeypatch.setenv("PYTHONPATH", str(desk / "unzipped/package"))
    start = gradescope(desk, desk / "root", {"hw3.ipynb": submission.read_bytes()})
    assert scored(start()) == EXPECTED["synthetic1"]
