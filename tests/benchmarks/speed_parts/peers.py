"""Stock otter and nbgrader, set up as a course of their own would have them."""

import json
import pickle
import shutil
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import nbformat
from nbformat import NotebookNode, v4
from support import write_files

from autograder._authoring.homework import Homework
from autograder._release.notebooks import filled_notebook

from .commands import BIN, Batch, Verdicts, run, run_all
from .submissions import skipped_sources

_Work = TypeVar("_Work")

_SAME_VERSIONS = ("numpy", "matplotlib", "pandas", "ipython", "ipykernel")

_OTTER_FILE = """\
from otter.test_files import test_case

import peer_checks

OK_FORMAT = False
name = "{name}"
"""
_OTTER_CASE = """

@test_case(points={points}, hidden={hidden})
def test_{index}({name}):
    peer_checks.check({name}, "{name}", {index})
"""
_NBGRADER_SCORES = """
SELECT submitted_assignment.student_id, base_cell.name, auto_score, max_score FROM grade
JOIN base_cell ON base_cell.id = grade.cell_id
JOIN grade_cells ON grade_cells.id = grade.cell_id
JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
"""


def time_otter(homework: Homework, sample: list[Path], cores: int, folder: Path) -> Batch:
    """One `otter run` a submission, as many at once as there are cores."""
    support = _write_support(homework, folder)
    (folder / "tests").mkdir()
    for name, question in homework.autograded.items():
        cases = [
            _OTTER_CASE.format(name=name, index=i, points=check.points, hidden=not check.public)
            for i, check in enumerate(question.checks)
        ]
        text = _OTTER_FILE.format(name=name) + "".join(cases)
        (folder / "tests" / f"{name}.py").write_text(text)
    run([BIN / "otter", "generate", *support], folder)

    commands = []
    for path in sample:
        _write(_skipping(homework, path, "otter_ignore"), folder / path.stem / path.name)
        command = [BIN / "otter", "run", "-a", folder / "autograder.zip", path.name]
        commands.append((command, folder / path.stem))
    run(*commands[0])
    seconds = run_all(commands, cores)

    verdicts = {}
    for path in sample:
        tests = json.loads((folder / path.stem / "results.json").read_text())["tests"]
        verdicts[path.stem] = {
            test["name"]: test["score"] >= test["max_score"] - 1e-6
            for test in tests
            if test["name"] in homework.autograded
        }
    return Batch(seconds, verdicts)


def time_otter_tests(
    tests: dict[str, str], support: list[str], sample: dict[str, bytes], cores: int, folder: Path
) -> Batch:
    """The same with a one-point test for each question, and none of our cells."""
    write_files(folder, {f"tests/{name}.py": text for name, text in tests.items()})
    run([BIN / "otter", "generate", *support], folder)
    commands = []
    for name, content in sample.items():
        notebook = json.loads(content)
        notebook["cells"] = [c for c in notebook["cells"] if "grader" not in c["source"]]
        own = write_files(folder / Path(name).stem, {name: json.dumps(notebook).encode()})
        commands.append(([BIN / "otter", "run", "-a", folder / "autograder.zip", name], own))
    run(*commands[0])
    seconds, verdicts = run_all(commands, cores), {}
    for _, own in commands:
        results = json.loads((own / "results.json").read_bytes())["tests"]
        verdicts[own.name] = {t["name"]: t["score"] == 1 for t in results if t["name"] in tests}
    return Batch(seconds, verdicts)


def install_nbgrader(environment: Path) -> str:
    """Makes its virtualenv, or completes the one that is there, and gives its version."""
    python = environment / "bin" / "python"
    if not python.exists():
        run([sys.executable, "-m", "venv", environment], environment.parent)
    pins = [f"{name}=={metadata.version(name)}" for name in _SAME_VERSIONS]
    run([python, "-m", "pip", "install", "--quiet", "nbgrader", *pins], environment)
    asking = "from importlib.metadata import version; print(version('nbgrader'))"
    return run([python, "-c", asking], environment).output.strip()


def time_nbgrader(
    homework: Homework, sample: list[Path], cores: int, folder: Path, environment: Path
) -> Batch:
    nbgrader = environment / "bin" / "nbgrader"

    def write_batch(paths: list[Path], course: Path) -> None:
        _write_course(homework, paths, course, nbgrader)

    return time_autograde(homework.name, sample, write_batch, cores, folder, nbgrader)[0]


def time_autograde(
    assignment: str,
    sample: list[_Work],
    write_batch: Callable[[list[_Work], Path], None],
    cores: int,
    folder: Path,
    nbgrader: Path,
) -> tuple[Batch, dict[str, dict[str, float]]]:
    """One batch a core. Each has its own course, so that none waits for another's database.

    It gives the scores too, by student and cell.
    """
    autograde = [nbgrader, "autograde", assignment]
    write_batch(sample[:1], folder / "warm-up")
    run(autograde, folder / "warm-up")

    courses = [folder / f"batch{index}" for index in range(min(cores, len(sample)))]
    for index, course in enumerate(courses):
        write_batch(sample[index :: len(courses)], course)
    commands = [(autograde, course) for course in courses]
    seconds = run_all(commands, cores)
    # A second run finds everything graded, so it only starts up.
    start_up = run_all(commands, cores)

    verdicts: Verdicts = {}
    scores: dict[str, dict[str, float]] = {}
    for course in courses:
        with closing(sqlite3.connect(course / "gradebook.db")) as database:
            for student, question, score, most in database.execute(_NBGRADER_SCORES):
                verdicts.setdefault(student, {})[question] = (score or 0) >= most - 1e-6
                scores.setdefault(student, {})[question] = score
    if len(scores) != len(sample):
        sys.exit(f"nbgrader graded only {len(scores)} of {len(sample)} submissions.")
    return Batch(seconds, verdicts, start_up), scores


def _write_course(homework: Homework, sample: list[Path], course: Path, nbgrader: Path) -> None:
    notebook = Path(homework.name, f"{homework.name}.ipynb")
    source = filled_notebook(homework, {})
    # One cell a question, with partial credit, is quicker for nbgrader than one a check.
    for name, question in homework.autograded.items():
        cell = v4.new_code_cell(f'import peer_checks\n\npeer_checks.points({name}, "{name}")')
        cell.metadata["nbgrader"] = {
            "schema_version": 3,
            "grade_id": name,
            "points": question.points,
            "grade": True,
            "locked": True,
            "solution": False,
        }
        source.cells.append(cell)
    _write(source, course / "source" / notebook)
    _write_support(homework, course / "source" / homework.name)
    (course / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "benchmark"\n')
    run([nbgrader, "generate_assignment", homework.name], course)

    released = nbformat.read(course / "release" / notebook, as_version=4)
    for path in sample:
        submitted = _skipping(homework, path, "skip-execution")
        submitted.cells += [cell for cell in released.cells if "nbgrader" in cell.metadata]
        _write(submitted, course / "submitted" / path.stem / notebook)


def _write_support(homework: Homework, folder: Path) -> list[str]:
    """The data, and our inputs with the reference's values: gradients too are just compared."""
    checks = {
        name: [
            (
                check.points,
                [
                    (
                        tuple(c.arguments.values()),
                        c.expected,
                        c.tolerance.relative,
                        c.tolerance.absolute,
                    )
                    for c in check.cases
                ],
            )
            for check in question.checks
        ]
        for name, question in homework.autograded.items()
    }
    shutil.copytree(homework.course / "assignments" / homework.name / "data", folder / "data")
    shutil.copy(Path(__file__).with_name("peer_checks.py"), folder)
    (folder / "peer_checks.pickle").write_bytes(pickle.dumps(checks))
    return ["data", "peer_checks.py", "peer_checks.pickle"]


def _skipping(homework: Homework, path: Path, tag: str) -> NotebookNode:
    notebook, skipped = nbformat.read(path, as_version=4), skipped_sources(homework)
    for cell in notebook.cells:
        if cell.source in skipped:
            cell.metadata["tags"] = [tag]
    return notebook


def _write(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
