"""What the judge works out once for a class gives each student what they would get alone."""

import subprocess
import sys

from support import grade, lost, make_course, notebook

REFERENCE = """
import numpy as np
def half(x):
    return x / 2
def shrunk(x, steps):
    for _ in range(steps):
        x = half(x)
    return x
def noise(n):
    return np.random.normal(size=n)
def two_draws(n):
    return [noise(n), noise(n)]
"""
CHECKS = """
import numpy as np
half = hw.question(solutions.half, points=1)
half.matches([(np.array([1.0, 3.0]),), (np.array([[2.0], [5.0]]),)])
shrunk = hw.question(solutions.shrunk, points=1)
shrunk.matches([(np.array([8.0, 3.0]), 3), (np.array([[8.0], [3.0]]), 2), (np.array([8, 3]), 1)])
noise = hw.question(solutions.noise, points=1)
noise.satisfies(on=[(5,), (9,)])(lambda got, n: got.shape == (n,) and got.std() > 0)
draws = hw.question(solutions.two_draws, points=1)
draws.satisfies(on=[(5,), (9,)])(lambda got, n: (got[0] != got[1]).all())
"""
BROKEN = "def half(x):\n    return x / 3\ndef noise(n):\n    return 0"
LOOP = "def shrunk(x, steps):\n    for _ in range(steps):\n        x = {}\n    return x"
DRAWS = "def two_draws(n):\n    return [noise(n), noise(n)]"


def test_equal_calls_of_a_stand_in_are_answered_alike_unless_it_draws_at_random(tmp_path):
    steps = {"a": "half(x)", "b": "half(x)", "c": "half(x.T).T", "d": "half(half(x))"}
    files = {name: notebook(BROKEN, LOOP.format(step), DRAWS) for name, step in steps.items()}
    course = make_course(tmp_path / "course", REFERENCE, CHECKS)
    results = grade(tmp_path, "hw", files, "--course", course, "--jobs", 1)
    assert results["a"]["questions"] == results["b"]["questions"]
    for name, result in results.items():
        assert lost(result) == {"half", "noise"} | ({"shrunk"} if name == "d" else set())
        assert result["questions"]["shrunk"]["follow_through"] == ["half"]


def test_the_engine_leaves_out_otters_exporters_and_otter_still_works():
    code = """
import sys
import autograder._judge.engine, autograder._judge.grading
assert "otter.test_files" in sys.modules and "nbconvert" not in sys.modules
import otter
from otter.run import AutograderConfig
assert otter.Notebook and otter.api.grade_submission and otter.__version__
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


def test_reading_a_zip_leaves_out_nbconvert_until_otter_uses_it():
    code = """
import sys
sys.modules["rfc3987_syntax"] = None  # As the command does, since it is slow to import.
import autograder._otter.readers
assert "nbconvert" not in sys.modules
from otter.export.exporters import via_html
assert via_html.nbconvert.TemplateExporter is sys.modules["nbconvert"].TemplateExporter
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
