"""A TA's week through the real command. All students are synthetic."""

import csv
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from fork_server import run_command

REPOSITORY = Path(__file__).parents[2]
SIGMOID = "def sigmoid(z):\n    return np.exp(-np.logaddexp(0, -np.asarray(z)))"
ERROR_RATE = "def error_rate(y, y_pred):\n    return np.mean(y != y_pred)"
# Right on vectors and matrices, and so it fails only the 2-point check that has more axes.
FLAT_SIGMOID = SIGMOID.replace("np.asarray(z)", "(np.ravel(z) if np.ndim(z) > 2 else z)")
POLICY = "LatePolicy(due='2031-02-03 23:59', zone='America/New_York', grace_minutes=5)"


def notebook(*code, answer="Because."):
    cells = [
        {"cell_type": "code", "source": source, "outputs": [], "execution_count": None}
        for source in ("import numpy as np", *code)
    ]
    cells.append(
        {"cell_type": "markdown", "source": f"**Your answer (written_loss):**\n\n{answer}"}
    )
    cells = [cell | {"metadata": {}} for cell in cells]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


class Desk:
    def __init__(self, path):
        self.path = path
        for name in ("reference", "assignments/hw2", "student_template"):
            shutil.copytree(REPOSITORY / name, path / name)
        self.edit("hw = Assignment(", "from autograder import LatePolicy\nhw = Assignment(")
        self.edit('"Logistic regression"', f'"Logistic regression", late={POLICY}')
        self.edit(", slip_cost=0.25", "")  # So each score is that of the checks.

    def edit(self, old, new):
        path = self.path / "assignments/hw2/assignment.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def run(self, command, code=0):
        arguments = [sys.executable, "-m", "autograder", *command.split()]
        done = run_command(arguments, cwd=self.path)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def download(self, name, files):
        with zipfile.ZipFile(self.path / name, "w") as archive:
            for entry, text in files.items():
                archive.writestr(entry, text)

    def rows(self, name):
        with (self.path / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def append(self, name, text):
        with (self.path / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def grades(self, *columns):
        return {
            row["student"]: tuple(row[column] for column in columns)
            for row in self.rows("graded/grades.csv")
        }


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_the_week(desk):
    ids = [str(4200 + n) for n in range(40)]
    # In turn: two right answers, one right answer, and one right answer beside a flawed one.
    work = [(SIGMOID, ERROR_RATE), (SIGMOID,), (FLAT_SIGMOID, ERROR_RATE)]
    scores = {id: [11, 6, 9][n % 3] for n, id in enumerate(ids[:39])}
    files = {
        f"synthetic{'_LATE' * (n == 1)}_{id}_{990000 + n}_hw2.ipynb": notebook(*work[n % 3])
        for n, id in enumerate(ids)
    }
    files["synthetic_4239_990039_hw2.ipynb"] = '{"cells": ['
    desk.download("submissions.zip", files)

    rows = [f'"Synthetic, {id}",{id},Lab,7.00,\n' for id in [*ids, "4240"]]
    head = "Student,ID,Section,HW20 (1),HW2 (2)\n    Points Possible,,,10.00,100.00\n"
    desk.append("gradebook.csv", head + "".join(rows))
    grade = "grade hw2 submissions.zip --out graded"
    export = "export canvas graded --sheet gradebook.csv --out upload.csv"

    desk.run(f"{grade} --roster gradebook.csv")
    assert desk.grades("status", "score", "written_loss") == {
        **{id: ("graded", str(score), "unmarked") for id, score in scores.items()},
        "4239": ("needs_review", "", "unmarked"),
        "4240": ("missing", "", ""),
    }
    assert "--allow-unmarked" in desk.run(export, code=1)

    # Marks come back from a German Excel, and 4201 gets an extension.
    marks = {id: n / 4 for n, id in enumerate(ids[:39])}
    rows = desk.rows("graded/marks.csv")
    for row in rows:
        row["points"] = str(marks.get(row["student"], "")).replace(".", ",")
    with (desk.path / "graded/marks.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    desk.append("graded/marks.csv", "4204;;error_rate;;3;Right idea in a comment\r\n")
    desk.append("graded/extensions.csv", "4201,2,,ill\r\n")
    typed = (desk.path / "graded/marks.csv").read_bytes()
    assert "Graded 0 of 40" in desk.run(grade)

    def finals():
        return {id: scores[id] + marks[id] + 3 * (id == "4204") for id in scores}

    def expected():
        numbers = {id: (str(scores[id]), f"{x:g}", "0", f"{x:g}") for id, x in finals().items()}
        return numbers | dict.fromkeys(["4239", "4240"], ("",) * 4)

    columns = ("score", "raw_score", "penalty", "final_score")
    assert desk.grades(*columns) == expected()
    assert [id for id, (late,) in desk.grades("late").items() if late] == ["4201"]
    assert "Extension until 2031-02-05 23:59" in desk.grades("notes")["4201"][0]

    # The check of many axes is withdrawn, and 4200 hands in another written answer.
    desk.edit("sigmoid.matches(cases.grids,", "sigmoid.matches(cases.vectors,")
    files["synthetic_4200_990000_hw2.ipynb"] = notebook(*work[0], answer="On second thoughts.")
    desk.download("submissions.zip", files)
    said = desk.run(grade)
    assert [id for id in ids if f"{id}: 9 -> 11" in said] == ids[2:39:3]
    scores |= dict.fromkeys(ids[2:39:3], 11)
    assert desk.grades(*columns) == expected()
    assert [id for id, (n,) in desk.grades("notes").items() if "must be confirmed" in n] == ["4200"]
    assert (desk.path / "graded/marks.csv").read_bytes() == typed

    assert "4200: written_loss: The mark is 0. The answer has changed" in desk.run(export, code=1)
    row = b"4200;Synthetic, 4200;written_loss;10;0,0;"
    assert row in typed
    (desk.path / "graded/marks.csv").write_bytes(typed.replace(row, row + b"Read again."))
    said = desk.run(export)
    assert (desk.path / "upload.csv").read_text().splitlines() == [
        "Student,ID,Section,HW2 (2)",
        "    Points Possible,,,100.00",
        *(f'"Synthetic, {id}",{id},Lab,{final:.2f}' for id, final in finals().items()),
    ]
    assert "Need review; left as they were (1): 4239" in said
    assert "Handed in nothing; left as they were (1): 4240" in said
    with zipfile.ZipFile(desk.path / "graded/feedback.zip") as archive:
        assert archive.namelist() == [f"{id}.html" for id in ids]


def test_an_extension_lifts_a_penalty(desk):
    times = {"1": "Feb 4, 2031 1204 AM", "2": "Feb 5, 2031 905 AM", "3": "Feb 5, 2031 905 AM"}
    work = notebook(SIGMOID, ERROR_RATE)
    desk.download(
        "d.zip", {f"{id}-8 - Synthetic - {at}/hw2.ipynb": work for id, at in times.items()}
    )
    columns = ("raw_score", "days_late", "penalty", "final_score")
    desk.run("grade hw2 d.zip --out graded")
    on_time, two_days = ("11", "0", "0", "11"), ("11", "2", "2.2", "8.8")
    assert desk.grades(*columns) == {"1": on_time, "2": two_days, "3": two_days}
    desk.append("graded/extensions.csv", "2,1,,ill\n3,,2031-02-05 09:00,travel\n")
    assert "Graded 0 of 3" in desk.run("grade hw2 d.zip --out graded")
    assert desk.grades(*columns) == {"1": on_time, "2": ("11", "1", "1.1", "9.9"), "3": on_time}


ONE, TWO = notebook(SIGMOID), notebook(SIGMOID, ERROR_RATE)
DOWNLOADS = {
    "canvas": (
        {
            "o_núñez_2_LATE_4217_990311_hw 2 (1)-1.ipynb": notebook(
                "import helpers", "def sigmoid(z):\n    return helpers.sigmoid(z)"
            ),
            "o_núñez_2_LATE_4217_990312_helpers-1.py": f"import numpy as np\n{SIGMOID}",
            "o_núñez_2_4218_990313_hw 2 (1)-1.ipynb": TWO,
        },
        {"4217": "6", "4218": "11"},
    ),
    "moodle": (
        {
            "=Zoë O'Test_71_assignsubmission_file/hw2.ipynb": ONE,
            "=Zoë O'Test_72_assignsubmission_file_作业_2.ipynb": TWO,
        },
        {"71": "6", "72": "11"},
    ),
    "gradescope": (
        {
            "assignment_1_export/submission_metadata.yml": (
                "submission_1:\n  :submitters:\n  - :name: <b>Zoë\n    :sid: 0042\n"
                "  - :name: <b>Zoë\n    :sid: 42\n"
                "submission_2:\n  :submitters:\n  - :email: a+b@example.edu\n"
            ),
            "assignment_1_export/submission_1/hw2.ipynb": ONE,
            "assignment_1_export/submission_2/hw2.ipynb": TWO,
        },
        {"0042": "6", "42": "6", "a+b@example.edu": "11"},
    ),
    "blackboard": (
        {
            "HW_2_z_o.e_attempt_2031-02-03-21-05-00.txt": "Name: Zoë Test (z_o.e)\n",
            "HW_2_z_o.e_attempt_2031-02-03-21-05-00_my_attempt_2.ipynb": ONE,
            "HW_2_z_007_attempt_2031-02-03-21-05-00_hw2.ipynb": ONE,
            "HW_2_z_007_attempt_2031-02-03-22-05-00_hw2.ipynb": TWO,
        },
        {"z_o.e": "6", "z_007": "11"},
    ),
    "brightspace": (
        {
            "index.html": "",
            "61-88 - Zoë - Test - Feb 3, 2031 905 PM/hw2.ipynb": ONE,
            "62-88 - Zoë - Test - Feb 3, 2031 1005 AM/hw2.ipynb": ONE,
            "62-88 - Zoë - Test - Feb 3, 2031 905 PM/hw2.ipynb": TWO,
        },
        {"61": "6", "62": "11"},
    ),
    "plain": (
        {"class/007.ipynb": ONE, "class/Zoë #1, 100%/work/hw2.ipynb": TWO},
        {"007": "6", "Zoë #1, 100%": "11"},
    ),
}


@pytest.mark.parametrize("kind", DOWNLOADS)
def test_each_download_with_awkward_names(desk, kind):
    files, scores = DOWNLOADS[kind]
    desk.download("d.zip", files)
    desk.run("grade hw2 d.zip --out graded")
    assert desk.grades("status", "score") == {id: ("graded", n) for id, n in scores.items()}
    assert {page.stem for page in (desk.path / "graded/feedback").iterdir()} == set(scores)
