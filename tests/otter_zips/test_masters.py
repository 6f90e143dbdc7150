"""A master is graded as the zip that `otter assign` would make of it."""

import csv
import shutil

import pytest
from nbformat import v4
from otter_courses import INIT, alone, book, code, edited, question, stock, text
from support import grade, read_results, run, scores, write_files


def copy_master(made, folder):
    shutil.copytree(made.master.parent, folder, ignore=shutil.ignore_patterns("dist"))
    return folder / "hw.ipynb"


def shown(source, output):
    cell = code(source)
    cell.outputs = [v4.new_output("execute_result", {"text/plain": output})]
    return cell


def small(config="", solution="x = 1 # SOLUTION", test=None, **metadata):
    asked = question("name: q1", "Set x.", code(solution), [test or shown("x", "1")])
    return book(v4.new_raw_cell(f"# ASSIGNMENT CONFIG\n{config}"), *asked, **metadata)


@pytest.mark.parametrize("ok_format", [True, False], ids=["ok", "exceptions"])
def test_scores_are_those_of_otter_assign_and_otter_run(tmp_path, assigned, ok_format):
    made = assigned(ok_format)
    master = copy_master(made, tmp_path / "course")
    before = sorted(master.parent.rglob("*"))
    damaged = edited(made.solved, ("heights.sum()", "heights[1:].sum()"), ("= 42", "= 7"))
    results = grade(tmp_path, master, {"damaged": damaged, "blank": made.blank})
    expected = stock(made.zip, damaged, tmp_path / "stock")[0]
    assert scores(results["damaged"]) == expected == {"q1": 1, "q2": 2, "q5": 1}
    assert scores(results["blank"]) == {"q1": 0, "q2": 0, "q5": 0}
    assert sorted(master.parent.rglob("*")) == before


def test_settings_and_files_apply(tmp_path):
    config = """
config_file: ../course.yml
files: [data, helper.py]
autograder_files: [keys/key.txt]
student_files: [mine.py]
requirements: [numpy<1]
"""
    solution = "import helper, mine, random\nx = random.random() # SOLUTION"
    test = shown(
        "round(x, 3), open('data/a/b').read(), open('keys/key.txt').read(), helper.h, mine.m",
        "(0.623, 'b', 'k', 1, 2)",
    )
    files = {"data/a/b": "b", "keys/key.txt": "k", "helper.py": "h = 1", "mine.py": "m = 2"}
    write_files(tmp_path, {"course.yml": "generate: {seed: 5, points_possible: 10}"})
    write_files(tmp_path / "hw", files | {"hw.ipynb": small(config, solution, test)})
    work = {"ida/hw.ipynb": book(solution), "ida/mine.py": "m = 2", "ben/hw.ipynb": book(solution)}
    write_files(tmp_path / "in", work)
    said = run("grade", "hw/hw.ipynb", "in", "--out", "out", cwd=tmp_path).output
    assert "numpy<1" in said
    results = read_results(tmp_path / "out")
    assert (results["ida"]["score"], results["ben"]["score"]) == (10, 0)


def test_a_folder_carries_on_from_the_zip_to_its_master(tmp_path, assigned):
    made = assigned()
    master, out = copy_master(made, tmp_path / "course"), tmp_path / "out"
    grade(tmp_path, alone(made.zip, tmp_path / "zip"), {"ida": made.solved})
    write_files(out, {"marks.csv": "student,question,points,comment\nida,q3,1,\nida,q4,1,\n"})

    def again():
        return run("grade", master, tmp_path / "in", "--out", out).output

    again()
    (row,) = csv.DictReader((out / "grades.csv").open(encoding="utf-8-sig"))
    # The marked questions keep the names that the zip gave them, and get the master's points.
    assert (row["raw_score"], row["max_final_score"]) == ("8", "12")

    # Running the master again changes no test and no solution.
    master.write_text(master.read_text().replace('"execution_count": null', '"execution_count": 1'))
    assert "Graded 0 of 1" in again()

    write_files(master.parent, {"data/heights.csv": "171\n180\n168\n"})
    write_files(tmp_path, {"sheet.csv": "Student,ID,HW (7)\nPoints Possible,,\nIda,ida,\n"})
    sheets = "--sheet", tmp_path / "sheet.csv", "--out", tmp_path / "upload.csv"
    said = " ".join(run("export", "canvas", out, *sheets, ok=False).output.split())
    assert "has changed: data/heights.csv" in said
    assert "Graded 1 of 1" in again()


OLD = text("**Question 1.**\n\n```\nBEGIN QUESTION\nname: q1\n```")
IN_R = {"name": "ir", "display_name": "R", "language": "R"}
REFUSED = {
    "plain": (book("x = 1"), "is not a master"),
    "students": (book(INIT, "x = 1"), "or a student's"),
    "damaged": (small()[:200], "truncated or damaged"),
    "old": (book(OLD, "x = 1 # SOLUTION"), "before otter 4"),
    "r": (small(kernelspec=IN_R), "a kernel for R"),
    "not_raw": (book(text("# BEGIN QUESTION\nname: q1")), "must start a raw cell"),
    "open_block": (edited(small(), ("# END SOLUTION", None)), "solution block (question q1, cell"),
    "open_question": (edited(small(), ("# END QUESTION", None)), "q1 of hw.ipynb has no `# END"),
    "open_lines": (
        small(solution="# BEGIN SOLUTION\nx = 1"),
        "without END SOLUTION, in the cell that begins: # BEGIN SOLUTION x = 1",
    ),
    "no_seed": (small(solution="x = 1 # SEED"), "but no seed"),
    "no_file": (small("files: [data.csv]"), "lists data.csv, but data.csv does not exist"),
    "outside": (small("files: [../data.csv]"), "only files within its folder"),
    "no_package": (small(solution="import cv2\nx = 1"), "`pip install opencv-python`"),
    "unlisted": (small(solution="import helper\nx = 1"), "Add helper.py to its `files`"),
    "wrong": (small(solution="x = 2 # SOLUTION"), "Expected: 1 Got: 2", "--grade-anyway"),
    "wrong_in_secret": (small(test=shown("# HIDDEN\nx + 1", "3")), "Expected: 3 Got: 2"),
    "no_outputs": (small(test=code("x")), "run all its cells and save it"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_graded_is_refused_with_the_cause(tmp_path, name):
    content, *wanted = REFUSED[name]
    write_files(tmp_path, {"hw.ipynb": content, "helper.py": "", "in/ida.ipynb": book("x = 1")})
    said = run("grade", "hw.ipynb", "in", "--out", "out", ok=False, cwd=tmp_path).output
    assert all(each in " ".join(said.split()) for each in wanted), said
    assert not list(tmp_path.glob("out/results/*"))


def test_a_solution_for_a_zip_must_pass(tmp_path, assigned):
    made = assigned()
    archive = alone(made.zip, tmp_path / "zip")
    wrong = edited(made.solved, ("x * x", "x + x"))
    write_files(tmp_path, {"wrong.ipynb": wrong, "right/hw.ipynb": made.solved})
    write_files(tmp_path / "in", {"ida.ipynb": wrong})
    arguments = ("grade", archive, "in", "--out", "out", "--solution")
    said = run(*arguments, "wrong.ipynb", ok=False, cwd=tmp_path).output
    assert "The solution fails its own tests here, in q2" in said
    assert "Graded 1 of 1" in run(*arguments, "right", cwd=tmp_path).output
