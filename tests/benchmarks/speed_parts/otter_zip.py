"""A light assignment that `otter assign` makes. We and `otter run` get the same zip."""

import json
import os
import random
from pathlib import Path

from nbformat import v4
from otter_courses import book, code, edited, question, text
from runner_support import scored
from support import scores, write_files

from . import ours
from .commands import BIN, run, run_all
from .figures import Figures

# A first lab. Each question has its solution, a wrong answer, and a public and a hidden test.
QUESTIONS = [
    ("seconds = 7 * 24 * 60 * 60", "seconds = 7 * 24 * 60", "seconds > 0", "seconds"),
    ("shout = 'data'.upper() + '!'", "shout = 'data!'", "len(shout)", "shout"),
    ("evens = np.arange(0, 21, 2)", "evens = np.arange(0, 20, 2)", "evens[:3]", "evens"),
    ("mean = heights.mean()", "mean = np.median(heights)", "mean > 100", "round(mean, 4)"),
    ("tall = heights[heights > 175]", "tall = heights[heights < 175]", "tall.ndim", "len(tall)"),
    ("steps = np.diff(heights)", "steps = heights - heights[0]", "steps.ndim", "steps[:5]"),
    ("square = lambda x: x * x", "square = lambda x: x + x", "square(2)", "square(-7)"),
    (
        "centre = lambda X: X - X.mean(axis=0)",
        "centre = lambda X: X - X.mean()",
        "centre(np.eye(2))",
        "centre(np.arange(6.0).reshape(3, 2))",
    ),
    (
        "sigmoid = lambda z: 1 / (1 + np.exp(-z))",
        "sigmoid = lambda z: 1 / (1 + np.exp(z))",
        "float(sigmoid(0))",
        "sigmoid(np.array([-2, 1])).round(3)",
    ),
    (
        "slope = np.polyfit(np.arange(200), heights, 1)[0]",
        "slope = np.polyfit(heights, np.arange(200), 1)[0]",
        "abs(slope) < 5",
        "round(slope, 4)",
    ),
]
START = "import numpy as np\nheights = np.loadtxt('heights.csv')"


def race(
    work: Path,
    students: int,
    sample: int,
    cores: int,
    figures: Figures,
    name="An otter zip",
    given=(),
) -> None:
    """`given` are further cells at the top of the handout."""
    archive = _assign(work, given)
    files = _class((archive.parent / "lab.ipynb").read_bytes(), students)
    write_files(work / "class", files)
    os.sync()
    cold = run([BIN / "autograder", "grade", archive, "class", "--out", "graded"], work)
    figures.time(name, "`autograder grade`", students, cores, cold.seconds)
    if sample:
        some = dict(list(files.items())[:sample])
        seconds, theirs = _time_otter(archive, some, cores, work / "otter")
        figures.time(name, "`otter run`", sample, cores, seconds)
        results = ours.read_results(work / "graded")
        differing = [student for student in theirs if theirs[student] != scores(results[student])]
        figures.say(f"{name}: {len(differing)} of {sample} differ from `otter run` in a score.")
        figures.faults += [f"{student}'s scores differ under the zip." for student in differing]


def _assign(folder, given):
    rng = random.Random(0)
    heights = "\n".join(f"{rng.gauss(172, 9):.1f}" for _ in range(200))
    names = {}
    exec(
        START.replace(
            "heights.csv", str(write_files(folder, {"heights.csv": heights}) / "heights.csv")
        ),
        names,
    )
    cells = [
        v4.new_raw_cell("# ASSIGNMENT CONFIG\nname: lab\nfiles: [heights.csv]\nexport_cell: false"),
        *given,
        START,
    ]
    for number, (solution, _, *expressions) in enumerate(QUESTIONS, 1):
        exec(solution, names)
        tests = [code(expressions[0]), code(f"# HIDDEN\n{expressions[1]}")]
        for test, expression in zip(tests, expressions, strict=True):
            shown = {"text/plain": repr(eval(expression, names))}
            test.outputs = [v4.new_output("execute_result", shown)]
        prompt = f"**Question {number}.** Set `{solution.split()[0]}`."
        cells += question(f"name: q{number}", prompt, code(f"{solution} # SOLUTION"), tests)
    cells += question(
        "name: why\nmanual: true\npoints: 2", "**Question 11.** Why?", text("Because.")
    )
    write_files(folder, {"lab.ipynb": book(*cells)})
    run([BIN / "otter", "assign", "lab.ipynb", "dist", "--no-pdfs", "--no-run-tests"], folder)
    return next((folder / "dist/autograder").glob("*.zip"))


def _class(solved, size):
    """No two have the same code, and every second one has a mistake."""
    rng, files = random.Random(0), {}
    for number in range(size):
        changes = [
            ("Because.", f"Because of reason {number}."),
            (START, f"{START}\nmine = {number}"),
        ]
        changes += [rng.choice(QUESTIONS)[:2]] * (number % 2)
        files[f"synthetic{number:04}.ipynb"] = edited(solved, *changes)
    return files


def _time_otter(archive, sample, cores, folder):
    """Otter tests in place only where the notebook has the handout's name."""
    command = [BIN / "otter", "run", "-a", archive, "lab.ipynb"]
    folders = [
        write_files(folder / Path(name).stem, {"lab.ipynb": it}) for name, it in sample.items()
    ]
    run(command, folders[0])
    seconds = run_all([(command, own) for own in folders], cores)
    return seconds, {
        it.name: scored(json.loads((it / "results.json").read_bytes())) for it in folders
    }
