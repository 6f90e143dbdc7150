"""Small courses of unittest or pytest tests, and what their own tools make of some work."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from support import read_results, run, write_files

SCRIPT = """\
#!/usr/bin/env bash
# Set up autograder files
cp /autograder/submission/stats.py /autograder/source/stats.py
cd /autograder/source
python3 run_tests.py
"""
LAUNCHER = """\
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

if __name__ == "__main__":
    suite = unittest.defaultTestLoader.discover("tests")
    with open("/autograder/results/results.json", "w") as f:
        JSONTestRunner(visibility="visible", stream=f).run(suite)
"""
IMPORTS = """\
import unittest
from gradescope_utils.autograder_utils.decorators import *
"""
SOLVED = """\
def mean(values):
    return sum(values) / len(values)


def spread(values):
    return max(values) - min(values)
"""
BLANK = "def mean(values):\n    pass\n\n\ndef spread(values):\n    pass\n"
WRONG_MEAN = SOLVED.replace("/ len(values)", "/ (len(values) + 1)")
TESTS = f"""{IMPORTS}
from stats import mean, spread


class TestStats(unittest.TestCase):
    @weight(2)
    def test_mean(self):
        self.assertEqual(mean([1, 2, 6]), 3)

    @weight(1)
    def test_spread(self):
        self.assertEqual(spread([1, 2, 6]), 5)
"""
GRADESCOPE = {"run_autograder": SCRIPT, "run_tests.py": LAUNCHER, "tests/test_stats.py": TESTS}


class Course:
    def __init__(self, folder, files, solution=None):
        """A file that is None is left out."""
        self.folder, self.out = folder, folder / "out"
        files = {name: text for name, text in files.items() if text is not None}
        self.source = write_files(folder / "autograder", files)
        self.solution = write_files(folder / "solved", solution or {"stats.py": SOLVED})

    def zipped(self):
        return Path(shutil.make_archive(self.folder / "autograder", "zip", self.source))

    def command(self, students, *flags, assignment=None, solved=True, ok=True):
        """`students` has each one's files, or the text of their stats.py."""
        for student, files in students.items():
            files = {"stats.py": files} if isinstance(files, str) else files
            write_files(self.folder / "in" / student, files)
        flags += ("--solution", self.solution) * solved
        arguments = assignment or self.source, self.folder / "in", "--out", self.out, "--jobs", 1
        self.said = run("grade", *arguments, *flags, ok=ok).output
        return self.said

    def grade(self, students, *flags, **options):
        self.command(students, *flags, **options)
        return read_results(self.out)

    def refusal(self, **options):
        return self.command({"ida": SOLVED}, ok=False, **options)

    def _run_originally(self, student, *command):
        """In a folder that stands for /autograder, which is returned."""
        root = self.folder / "original" / student
        shutil.copytree(self.source, root / "source")
        shutil.copytree(self.folder / "in" / student, root / "submission")
        (root / "results").mkdir()
        for path in [*root.glob("source/run_autograder"), *root.glob("source/**/*.py")]:
            path.write_text(path.read_text().replace("/autograder/", f"{root}/"))
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(command, cwd=root, env=os.environ | {"PATH": path}, capture_output=True)
        return root

    def by_gradescope(self, student):
        """The real runner's score and maximum for each test, by the name that it shows."""
        root = self._run_originally(student, "bash", "source/run_autograder")
        tests = json.loads((root / "results/results.json").read_text() or '{"tests": []}')["tests"]
        scored = (test for test in tests if "score" in test)
        return {it["name"].partition(" (")[0]: (it["score"], it["max_score"]) for it in scored}

    def by_pytest(self, student):
        """The names of the tests that the real pytest passes."""
        script = "cp -r submission/* source && cd source && python -m pytest --junitxml=../r.xml"
        root = self._run_originally(student, "bash", "-c", script)
        cases = ElementTree.parse(root / "r.xml").iter("testcase")
        return {case.get("name") for case in cases if not len(case)}


def doubts(result):
    return [doubt["id"] for doubt in result["doubts"]]


def message(result, question):
    return result["questions"][question]["message"]
