"""A TA's folder with a tiny course, for tests of whole sequences. All students are synthetic."""

import csv
import json
import signal
import subprocess
import time
import zipfile

from fork_server import run_command
from support import COMMAND, notebook, write_files

RIGHT = "def double(x):\n    return 2 * x"
HALF_RIGHT = "def double(x):\n    return 2 * abs(x)"
WRONG = "def double(x):\n    return x"
STUDENTS = ("101", "102", "103")
ASSIGNMENT = """
from autograder import Assignment, LatePolicy
from reference import solutions
hw = Assignment("Test", late=LatePolicy(due="2031-02-03 23:59", zone="UTC"))
double = hw.question(solutions.double, points={points})
double.matches([(1.0,), (2.5,)], name="positive")
double.matches([({second},)], name="other")
hw.written("why", points={written}, model_answer="Because."{marking})
{more}
"""


def work(*code, answer="Because."):
    document = json.loads(notebook(*code))
    cell = {"cell_type": "markdown", "metadata": {}, "source": f"**Your answer (why):** {answer}"}
    document["cells"].append(cell)
    return json.dumps(document).encode()


class Desk:
    def __init__(self, path):
        self.path = path
        self.settings = {"points": 10, "second": -1.0, "written": 10, "marking": "", "more": ""}
        stubs = (f"def {name}(x):\n    raise NotImplementedError" for name in ("double", "triple"))
        sheet = "".join(f"Synthetic,{id},\n" for id in STUDENTS)
        files = {
            "reference/solutions.py": f"{RIGHT}\ndef triple(x):\n    return 3 * x",
            "student_template/hw.ipynb": work(*stubs, answer=""),
            "sheet.csv": f"Student,ID,HW (7)\nPoints Possible,,\n{sheet}",
        }
        write_files(path, files)
        self.edit()

    @classmethod
    def at(cls, path):
        """For a folder that has its own course already."""
        desk = cls.__new__(cls)
        desk.path = path
        return desk

    def edit(self, **settings):
        self.settings |= settings
        write_files(self.path, {"assignments/hw/assignment.py": ASSIGNMENT.format(**self.settings)})

    def download(self, name, files):
        with zipfile.ZipFile(self.path / name, "w") as archive:
            for entry, content in files.items():
                archive.writestr(entry, content)

    def canvas(self, name, attempts):
        """`attempts` gives each student's upload number and notebook."""
        files = {f"s_{id}_{9000 + n}_hw.ipynb": content for id, (n, content) in attempts.items()}
        self.download(name, files)

    def run(self, command, ok=True):
        """`command` is a line or a list of words. With `ok=None`, either exit status will do."""
        arguments = command.split() if isinstance(command, str) else command
        done = run_command([*COMMAND, *arguments], cwd=self.path)
        said = done.stdout + done.stderr
        assert "Traceback" not in said, said
        assert ok in (None, done.returncode == 0), said
        return said

    def grade(self, paths="d.zip", out="out", ok=True):
        return self.run(f"grade hw {paths} --out {out}", ok)

    def kill_grade(self, path, when, delay=0.0):
        command = [*COMMAND, "grade", "hw", path, "--out", "out"]
        with subprocess.Popen(command, cwd=self.path, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not when():
                time.sleep(0.002)
            time.sleep(delay)
            process.send_signal(signal.SIGKILL)

    def export(self, flags="", out="out", ok=True):
        """What it said, and the scores in the sheet. A refusal writes no sheet."""
        (upload := self.path / "upload.csv").unlink(missing_ok=True)
        said = self.run(f"export canvas {out} --sheet sheet.csv --out upload.csv {flags}", ok)
        assert ok in (None, upload.exists())
        rows = self.rows("upload.csv")[1:] if upload.exists() else None
        return said, rows and {row["ID"]: float(row["HW (7)"]) for row in rows if row["HW (7)"]}

    def scores(self):
        return self.export("--allow-unmarked")[1]

    def accept(self, out="out"):
        """Accept the grades that moved and the rows that are gone, and return their list."""
        return self.run(f"accept {out} --yes")

    def mark(self, *rows, out="out", header="student,question,points,comment"):
        (self.path / out / "marks.csv").write_text("\n".join([header, *rows, ""]))

    def rows(self, name):
        with (self.path / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def text(self, name):
        return (self.path / name).read_text()
