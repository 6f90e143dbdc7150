"""A light nbgrader assignment. We and `nbgrader autograde` get the same source and submissions."""

import json
import os
import random
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from nbgrader_course import answer, check, filled, locked, manual, text, write_course
from support import scores, write_files

from . import ours, peers
from .commands import BIN, run
from .figures import OURS, Figures

CLASS = "An nbgrader course"


class Question(NamedTuple):
    head: str
    """A function's first line, or nothing where a variable is asked for."""
    right: list[str]
    """The first is the solution."""
    wrong: list[str]
    visible: str
    hidden: str


# A first problem set. Some mistakes fail a visible test, and some only a hidden one.
QUESTIONS = {
    "squares": Question(
        "def squares(n):",
        [
            "return [i**2 for i in range(1, n + 1)]",
            "return [k * k for k in range(1, n + 1)]",
            "found = []\nfor i in range(n):\n    found.append((i + 1) ** 2)\nreturn found",
        ],
        [
            "return [i**2 for i in range(n)]",
            "return [k * 2 for k in range(1, n + 1)]",
            "found = []\nfor i in range(n):\n    found.append((i + 1) ** 2)\n    return found",
        ],
        "assert squares(1) == [1]\nassert squares(2) == [1, 4]",
        "assert squares(5) == [1, 4, 9, 16, 25]\nassert squares(11)[-1] == 121",
    ),
    "sum_of_squares": Question(
        "def sum_of_squares(n):",
        [
            "return sum(squares(n))",
            "total = 0\nfor square in squares(n):\n    total += square\nreturn total",
            "return int(np.sum(squares(n)))",
        ],
        [
            "return sum(squares(n - 1))",
            "total = 0\nfor square in squares(n):\n    total = square\nreturn total",
            "print(sum(squares(n)))",
        ],
        "assert sum_of_squares(1) == 1\nassert sum_of_squares(2) == 5",
        "assert sum_of_squares(10) == 385\nassert sum_of_squares(11) == 506",
    ),
    "count_vowels": Question(
        "def count_vowels(word):",
        [
            "return sum(letter in 'aeiou' for letter in word.lower())",
            "return len([c for c in word if c in 'aeiouAEIOU'])",
            "n = 0\nfor c in word.lower():\n    if c in 'aeiou':\n        n += 1\nreturn n",
        ],
        [
            "return sum(letter in 'aeiou' for letter in word)",
            "return len(set(word.lower()) & set('aeiou'))",
            "n = 0\nfor c in word.lower():\n    if c not in 'aeiou':\n        n += 1\nreturn n",
        ],
        "assert count_vowels('python') == 1\nassert count_vowels('') == 0",
        "assert count_vowels('Abracadabra') == 5\nassert count_vowels('QUEUE') == 4",
    ),
    "mean": Question(
        "",
        ["mean = heights.mean()", "mean = np.mean(heights)", "mean = sum(heights) / len(heights)"],
        [
            "mean = np.median(heights)",
            "mean = heights.mean",
            "mean = sum(heights) / (len(heights) - 1)",
        ],
        "assert 150 < mean < 200",
        "assert np.isclose(mean, heights.sum() / 200)",
    ),
    "tall": Question(
        "",
        [
            "tall = heights[heights > 175]",
            "is_tall = heights > 175\ntall = heights[is_tall]",
            "tall = np.array([h for h in heights if h > 175])",
        ],
        [
            "tall = heights[heights < 175]",
            "tall = heights > 175",
            "tall = np.array([h for h in heights if h > 180])",
        ],
        "assert tall.ndim == 1 and len(tall) < len(heights)",
        "assert tall.min() > 175\nassert len(tall) == (heights > 175).sum()",
    ),
    "centre": Question(
        "def centre(X):",
        [
            "return X - X.mean(axis=0)",
            "means = np.mean(X, axis=0, keepdims=True)\nreturn X - means",
            "return X - X.sum(axis=0) / len(X)",
        ],
        [
            "return X - X.mean()",
            "means = np.mean(X, axis=1, keepdims=True)\nreturn X - means",
            "return X - X.sum(axis=0) / X.shape[1]",
        ],
        "assert np.allclose(centre(np.eye(2)), [[0.5, -0.5], [-0.5, 0.5]])",
        "X = np.arange(6.0).reshape(3, 2)\n"
        "assert np.allclose(centre(X), [[-2, -2], [0, 0], [2, 2]])",
    ),
    "sigmoid": Question(
        "def sigmoid(z):",
        [
            "return 1 / (1 + np.exp(-z))",
            "e = np.exp(z)\nreturn e / (e + 1)",
            "return (1 + np.tanh(z / 2)) / 2",
        ],
        [
            "return 1 / (1 + np.exp(z))",
            "return 1 / 1 + np.exp(-z)",
            "import math\nreturn 1 / (1 + math.exp(-z))",
        ],
        "assert sigmoid(0) == 0.5",
        "assert np.allclose(sigmoid(np.array([-2, 1])), [0.1192029, 0.7310586])",
    ),
    "rmse": Question(
        "def rmse(y, predicted):",
        [
            "return np.sqrt(np.mean((y - predicted) ** 2))",
            "errors = predicted - y\nreturn (errors @ errors / len(y)) ** 0.5",
            "return np.linalg.norm(y - predicted) / np.sqrt(y.size)",
        ],
        [
            "return np.mean((y - predicted) ** 2)",
            "errors = predicted - y\nreturn (errors @ errors) ** 0.5 / len(y)",
            "return np.abs(y - predicted).mean()",
        ],
        "assert rmse(np.ones(3), np.ones(3)) == 0\nassert rmse(np.ones(4), np.zeros(4)) == 1",
        "assert np.isclose(rmse(np.array([1, 2, 6]), np.array([2, 2, 3])), 1.8257419)",
    ),
}


def race(
    work: Path, students: int, sample: int, cores: int, environment: Path, figures: Figures
) -> None:
    nbgrader = environment / "bin" / "nbgrader"
    _release(work, nbgrader)
    class_ = _class(json.loads((work / "release/ps1/hw.ipynb").read_bytes())["cells"], students)
    write_course(work, {}, class_)
    os.sync()
    cold = run([BIN / "autograder", "grade", "source/ps1", "submitted", "--out", "graded"], work)
    figures.time(CLASS, OURS, students, cores, cold.seconds)
    results = ours.read_results(work / "graded")
    _check_results(results, students, figures)
    if not sample:
        return

    def write_batch(names: list[str], course: Path) -> None:
        _release(course, nbgrader)
        write_course(course, {}, {name: class_[name] for name in names})

    some = list(class_)[:sample]
    batch, theirs = peers.time_autograde("ps1", some, write_batch, cores, work / "nb", nbgrader)
    figures.time(CLASS, "`nbgrader autograde`", sample, cores, batch.seconds, batch.each(students))
    for student in some:
        del theirs[student]["why"]  # A person marks it.
    differing = [student for student in some if theirs[student] != scores(results[student])]
    figures.say(f"{CLASS}: {len(differing)} of {sample} differ from nbgrader in a score.")
    figures.faults += [f"{student}'s scores differ from nbgrader's." for student in differing]


def _check_results(results, students, figures):
    """A run that graded or explained less would be quicker, so the counts stand beside the time."""
    graded = [result for result in results.values() if result["status"] == "graded"]
    if len(graded) != students:
        figures.faults.append(f"We graded only {len(graded)} of {students} for nbgrader's course.")
    failed = [q for it in graded for q in it["questions"].values() if q["score"] < q["max_score"]]
    explained = sum(bool(q["cause"] or q["follow_through"]) for q in failed)
    figures.say(f"{CLASS}: {explained} of the {len(failed)} failed questions got a cause.")


def _release(course, nbgrader):
    cells = [
        text("# Problem set 1"),
        locked("setup", "import numpy as np\n\nheights = np.loadtxt('heights.csv')"),
    ]
    for name, question in QUESTIONS.items():
        solution = f"### BEGIN SOLUTION\n{question.right[0]}\n### END SOLUTION"
        if question.head:
            solution = f"{question.head}\n{indent(solution, '    ')}"
        hidden = f"### BEGIN HIDDEN TESTS\n{question.hidden}\n### END HIDDEN TESTS"
        cells += [
            text(f"Define `{name}`."),
            answer(name, solution),
            check(f"test_{name}", f"{question.visible}\n{hidden}", points=2),
        ]
    cells += [text("Why does a model need centred data?"), manual("why", "Because.", 2)]
    rng = random.Random(0)
    heights = "\n".join(f"{rng.gauss(172, 9):.1f}" for _ in range(200))
    write_course(course, {"hw.ipynb": cells, "heights.csv": heights}, {})
    write_files(course, {"nbgrader_config.py": 'c.CourseDirectory.course_id = "benchmark"\n'})
    run([nbgrader, "generate_assignment", "ps1"], course)


def _class(released, size):
    """No two have the same code, and every second one has a mistake."""
    released = [cell | {"source": "".join(cell["source"])} for cell in released]
    rng, class_, seen = random.Random(0), {}, set()
    if size > (styles := 3 ** len(QUESTIONS)):
        raise SystemExit(f"nbgrader's course has room for {styles} distinct students.")
    while (number := len(class_)) < size:
        answers = {name: rng.choice(question.right) for name, question in QUESTIONS.items()}
        if number % 2:
            name = rng.choice(list(QUESTIONS))
            answers[name] = rng.choice(QUESTIONS[name].wrong)
        if (code := tuple(answers.values())) not in seen:
            seen.add(code)
            for name in filter(lambda it: QUESTIONS[it].head, QUESTIONS):
                answers[name] = answers[name].replace("\n", "\n    ")
            why = f"Because of reason {number}."
            class_[f"synthetic{number:04}"] = filled(released, **answers, why=why)
    return class_
