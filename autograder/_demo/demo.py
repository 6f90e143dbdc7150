"""`autograder demo`: a small term of the example course, with a synthetic class and team."""

import random
import shlex
import shutil
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import yaml
from nbformat import v4
from rich.console import Console

from .._authoring.folders import example_course
from .._authoring.homework import Homework, load_homework
from .._errors import UserError
from .._folders import write_whole
from .._gradebook.grade import Grade, Gradebook
from .._gradebook.rules import NONE
from .._judge.protections import NoSandbox
from .._model.decisions import Action, Mark
from .._release.notebooks import notebook_bytes
from .._release.release import write_release
from .._services.grade import GradeOptions, grade_class
from .._services.graded_class import GradedClass
from .._services.publish import import_and_publish
from .._services.term import TERM_TABLE, open_term
from .._services.term_policy import POLICY_FILE
from .._sources import SourceOptions
from .._store.markers import Marker, put_marker
from .students import SAMPLES, earned_items, synthetic_answers, synthetic_notebook, written_answer

_PARTS = ("release", "downloads", "term")
_LABEL = "Made by `autograder demo`. Every student and marker here is synthetic.\n"
_DUE = {"hw1": "2031-02-03 23:59", "hw2": "2031-02-17 23:59", "hw3": "2031-03-03 23:59"}
_POLICY = """\
slip_days = 3
drop_lowest = 1
zone = "UTC"

[assignments.hw1]
due = "{hw1}"

[assignments.hw2]
due = "{hw2}"

[assignments.hw3]
due = "{hw3}"
weight = 2

[accommodations.synthetic001]
days = 2
"""
_MARKERS = {"Lab A": "Synthetic marker A", "Lab B": "Synthetic marker B"}
"""By section."""

_Earned = dict[tuple[str, str], list[bool]]
"""By student and question, which items of its rubric the answer was written to earn."""


def run_demo(out: Path, size: int, console: Console) -> None:
    _clear(out)
    release, downloads, term_path = (out / part for part in _PARTS)
    course = {name: load_homework(example_course(), name) for name in _DUE}
    console.print(f"Releasing hw2, and making a term of {size} synthetic students.")
    write_release(course["hw2"], release)
    sections = {f"synthetic{n:03}": list(_MARKERS)[n % 2 == 0] for n in range(1, size + 1)}
    rows = (f"{id},{_name(id)},{section}\n" for id, section in sections.items())
    write_whole(downloads / "roster.csv", "student,name,section\n" + "".join(rows))
    write_whole(term_path / POLICY_FILE, _POLICY.format(**_DUE))

    term, books, earned = open_term(term_path, may_start=True), {}, {}
    options = GradeOptions(SourceOptions(course=example_course()), roster=downloads / "roster.csv")
    for name, homework in course.items():
        console.print(f"Grading {name}.")
        earned[name] = _write_download(homework, list(sections), downloads / name)
        arguments = name, [downloads / name], term.folder(name)
        try:
            books[name] = grade_class(*arguments, options, Console(quiet=True))
        except NoSandbox as cause:
            going_on = "The demo goes on with no sandbox, since all of its code is our own."
            console.print(f"{cause}\n{going_on}", markup=False)
            options = replace(options, sandbox=False)
            books[name] = grade_class(*arguments, options, Console(quiet=True))
    term.refresh()
    _mark(term.graded("hw1"), earned["hw1"], sections)
    _say_what_to_open(out, books["hw2"], console)


def _say_what_to_open(out: Path, book: Gradebook, console: Console) -> None:
    def lessons(grade: Grade) -> int:
        questions = grade.result["questions"].values() if grade.result else []
        return sum(bool(q["cause"]) + bool(q["follow_through"]) for q in questions)

    release, _, term = (out / part for part in _PARTS)
    example = max(book.grades.values(), key=lessons).id
    console.print("\nOpen these:")
    for what, path in {
        "a class report": term / "hw2" / "report.html",
        "one student's feedback": term / "hw2" / "feedback" / f"{example}.html",
        "the handout": release / "student" / "hw2.html",
        "the term's grades": term / TERM_TABLE,
    }.items():
        console.print(f"  {what:<25}{path}", markup=False)
    console.print("\nThen mark hw2 and hw3 in your browser:")
    console.print(f"  autograder mark {shlex.quote(str(term))}", markup=False)


def _clear(out: Path) -> None:
    label = out / "README.txt"
    is_a_demo = label.is_file() and label.read_text().startswith("Made by `autograder demo`.")
    if out.exists() and any(out.iterdir()) and not is_a_demo:
        raise UserError(f"{out} holds something other than a demo. Choose another --out.")
    for part in _PARTS:
        shutil.rmtree(out / part, ignore_errors=True)
    write_whole(label, _LABEL)


def _name(id: str) -> str:
    return f"Synthetic Student {int(id.removeprefix('synthetic'))}"


def _write_download(homework: Homework, students: list[str], folder: Path) -> _Earned:
    """Write a synthetic download as Gradescope exports one, which has each submission's time."""
    rng, earned, metadata = random.Random(homework.name), {}, {}
    due = datetime.fromisoformat(_DUE[homework.name]).replace(tzinfo=timezone.utc)
    for number, id in enumerate(students, 1):
        if homework.name == "hw3" and number % 14 == 11:
            continue  # They hand in nothing.
        # The other assignments' right answers are so unusual that two of one would look copied.
        mistakes, varies = rng.choice([0, 0, 1, 1, 1, 2, 2, 3, 4]), homework.name == "hw2"
        answers = synthetic_answers(homework, rng, mistakes, varies=varies)
        for name in homework.by_staff:
            earned[id, name] = earned_items(name, rng)
            answers[name] = written_answer(homework, name, earned[id, name], rng)
        if homework.name == "hw2" and number % 10 == 4:
            del answers[rng.choice(list(answers))]
        if homework.name == "hw2" and number % 12 == 5:
            answers |= SAMPLES["undeclared"]
        notebook = synthetic_notebook(homework, id, answers)
        if number % 15 == 7:
            colab = 'from google.colab import drive\n\ndrive.mount("/content/drive")'
            notebook.cells.insert(2, v4.new_code_cell(colab, id="colab"))
        label, hours = f"submission_{number}", rng.uniform(-40, 0) + 60 * (number % 6 == 1)
        write_whole(folder / label / f"{homework.name}.ipynb", notebook_bytes(notebook))
        metadata[label] = {
            ":submitters": [{":name": _name(id), ":sid": id}],
            ":created_at": (due + timedelta(hours=hours)).isoformat(timespec="seconds"),
        }
    write_whole(folder / "submission_metadata.yml", yaml.safe_dump(metadata))
    return earned


def _mark(graded: GradedClass, earned: _Earned, sections: dict[str, str]) -> None:
    """Each section's marker gives its answers the items that they were written to earn."""
    with graded.changing() as change:
        for section, marker in _MARKERS.items():
            put_marker(change.writer.connection, Marker(marker, sections=[section]))
        for (id, name), earns in earned.items():
            rubric, marker = graded.book.rules.rubrics[name], _MARKERS[sections[id]]
            items = tuple(
                it for it, is_earned in zip(rubric.items, earns, strict=True) if is_earned
            )
            mark = Mark(student=id, question=name, by=marker, basis=graded.book.basis(id, name))
            summary = f"{name}: gave {rubric.total(items, 0):g}."
            change.decide(Action(marker, summary, [replace(mark, items=items or (NONE,))]))
    with graded.folder.locked():
        import_and_publish(graded)
