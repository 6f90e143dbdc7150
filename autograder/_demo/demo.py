"""`autograder demo`."""

import random
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from nbformat import v4
from rich.console import Console

from .._authoring.folders import example_course
from .._authoring.homework import Homework, load_homework
from .._errors import UserError
from .._folders import write_whole
from .._gradebook.grade import Grade
from .._judge.protections import NoSandbox
from .._release.notebooks import notebook_bytes
from .._release.release import write_release
from .._services.grade import GradeOptions, grade_class
from .._sources import SourceOptions
from .._store.database import ResultsFolder
from .students import SAMPLES, synthetic_answers, synthetic_notebook

_PARTS = ("release", "submissions", "graded")
_LABEL = "Made by `autograder demo`. Every student here is synthetic.\n"


def run_demo(out: Path, students: int, console: Console) -> None:
    _clear(out)
    homework = load_homework(example_course(), "hw2")
    release, submissions, graded = (out / part for part in _PARTS)
    console.print(f"Releasing {homework.name}, and making {students} synthetic students.")
    write_release(homework, release)
    _write_class(homework, students, submissions)
    options = GradeOptions(SourceOptions(course=example_course()))
    try:
        gradebook = grade_class(
            homework.name, [submissions], ResultsFolder(graded), options, console
        )
    except NoSandbox as cause:
        going_on = "The demo goes on with no sandbox, since all of its code is our own."
        console.print(f"{cause}\n{going_on}", markup=False)
        options = replace(options, sandbox=False)
        gradebook = grade_class(
            homework.name, [submissions], ResultsFolder(graded), options, console
        )

    def lessons(grade: Grade) -> int:
        questions = grade.result["questions"].values() if grade.result else []
        return sum(bool(q["cause"]) + bool(q["follow_through"]) for q in questions)

    example = max(gradebook.grades.values(), key=lessons).id
    console.print("\nOpen these:")
    for what, path in {
        "the class report": graded / "report.html",
        "one student's feedback": graded / "feedback" / f"{example}.html",
        "written answers to mark": graded / "written" / f"{next(iter(homework.by_staff))}.html",
        "the handout": release / "student" / f"{homework.name}.html",
        "the grades": graded / "grades.csv",
    }.items():
        console.print(f"  {what:<25}{path}", markup=False)
    console.print("\nThen mark the class in your browser:")
    console.print(f"  autograder mark {shlex.quote(str(graded))}", markup=False)


def _clear(out: Path) -> None:
    label = out / "README.txt"
    if (
        out.exists()
        and any(out.iterdir())
        and not (label.is_file() and label.read_text() == _LABEL)
    ):
        raise UserError(f"{out} holds something other than a demo. Choose another --out.")
    for part in _PARTS:
        shutil.rmtree(out / part, ignore_errors=True)
    write_whole(label, _LABEL)


def _write_class(homework: Homework, size: int, folder: Path) -> None:
    rng = random.Random(0)
    for number in range(1, size + 1):
        name = f"synthetic{number:03}"
        answers = synthetic_answers(homework, rng, rng.choice([0, 0, 1, 1, 1, 2, 2, 3, 4]))
        if number % 10 == 4:
            del answers[rng.choice(list(answers))]
        if number % 12 == 5:
            answers |= SAMPLES["undeclared"]
        notebook = synthetic_notebook(homework, name, answers)
        if number % 15 == 7:
            colab = 'from google.colab import drive\n\ndrive.mount("/content/drive")'
            notebook.cells.insert(2, v4.new_code_cell(colab, id="colab"))
        write_whole(folder / f"{name}.ipynb", notebook_bytes(notebook))
