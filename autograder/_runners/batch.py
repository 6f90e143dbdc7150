"""`autograder grade`: from a download to a full results folder, grading only what changed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from rich.console import Console

from .._authoring.homework import Homework
from .._errors import UserError
from .._gradebook.marks import remember_answers
from .._gradebook.model import Gradebook
from .._lms.downloads import collect
from .._lms.roster import merge_class
from .._store.folder import ResultsFolder
from .._store.records import FORMAT, ClassRecord, Student
from .._submissions.submission import Submission
from .._submissions.unpack import digest
from .graders import Grader, SandboxMode
from .publish import publish
from .summary import describe_move, print_summary


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    roster: Path | None = None
    sandbox: SandboxMode = "required"
    scheduler: str | None = None


def grade_class(
    homework: Homework, paths: Sequence[Path], out: Path, options: Options, console: Console
) -> Gradebook:
    submissions, notes = collect(paths, homework.name, skip=out)
    folder = ResultsFolder(out)
    with folder.locked():
        earlier = folder.read_class()
        _refuse_another_assignment(homework, earlier, out)
        collected = [student for each in submissions for student in each.students]
        known = earlier["students"] if earlier else []
        students, roster_notes = merge_class(known, collected, options.roster)
        notes += [*roster_notes, *_left_behind(homework, folder, students, collected)]
        remember_answers(folder)
        folder.write_class(_class_record(homework, students, notes))

        inputs = [homework.versions | {"submission": digest(each.files)} for each in submissions]
        stale = [pair for pair in zip(submissions, inputs, strict=True) if _is_stale(folder, *pair)]
        if stale:
            with _grader(homework, submissions, paths, out, options) as grader:
                console.print(grader.protections, markup=False)
                moves = sorted(_grade(grader, stale, folder, console))
            for move in moves:
                console.print(move, markup=False)
        gradebook = publish(folder)
    print_summary(gradebook, len(stale), len(submissions), out, console)
    return gradebook


def _grader(
    homework: Homework,
    submissions: list[Submission],
    paths: Sequence[Path],
    out: Path,
    options: Options,
) -> AbstractContextManager[Grader]:
    if options.scheduler:
        from .cluster import cluster_grader

        return cluster_grader(homework, options.scheduler, options.sandbox != "off")

    from .local import local_grader

    handed_in = sorted({file.path for each in submissions for file in each.files})
    secrets = [*handed_in, out / "class.json"]
    return local_grader(homework, options.jobs, options.sandbox, [*paths, out], secrets)


def _grade(
    grader: Grader,
    stale: list[tuple[Submission, dict[str, str]]],
    folder: ResultsFolder,
    console: Console,
) -> Iterator[str]:
    """Stores each result as it comes, and yields a line for each score that moved."""
    from rich import progress

    columns = ("Grading", progress.BarColumn(), progress.MofNCompleteColumn())
    # No thread of its own may draw the bar, since the workers are forked from here.
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task("", total=len(stale)), 0.0
        for index, result, figures in grader.grade([submission.files for submission, _ in stale]):
            submission, inputs = stale[index]
            for student in submission.students:
                before = folder.read_result(student["id"])
                result["student"], result["graded_from"] = student["id"], inputs
                folder.write_result(result, figures)
                if before and (move := describe_move(before, result)):
                    yield move
            bar.advance(task)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()


def _is_stale(folder: ResultsFolder, submission: Submission, inputs: dict[str, str]) -> bool:
    return any(
        result is None or result["graded_from"] != inputs or result["grader_fault"]
        for result in (folder.read_result(student["id"]) for student in submission.students)
    )


def _left_behind(
    homework: Homework, folder: ResultsFolder, students: list[Student], collected: list[Student]
) -> list[str]:
    present = {student["id"] for student in collected}
    results = (
        folder.read_result(student["id"]) for student in students if student["id"] not in present
    )
    outdated = [
        result["student"]
        for result in results
        if result and not homework.versions.items() <= result["graded_from"].items()
    ]
    if not outdated:
        return []
    return [
        f"{len(outdated)} results are from an earlier version of the assignment, and their "
        f"submissions were not among this run's paths: {', '.join(outdated[:10])}."
    ]


def _refuse_another_assignment(homework: Homework, earlier: ClassRecord | None, out: Path) -> None:
    if earlier and (
        earlier["assignment"] != homework.name
        or {q["id"] for q in earlier["questions"]}.isdisjoint(q.name for q in homework.questions)
    ):
        raise UserError(
            f"{out} holds the results of another assignment, {earlier['assignment']} "
            f"({earlier['title']}). Choose another --out."
        )


def _class_record(homework: Homework, students: list[Student], notes: list[str]) -> ClassRecord:
    late, by_staff = homework.settings.late, homework.by_staff
    return {
        "format": FORMAT,
        "assignment": homework.name,
        "title": homework.settings.title,
        "questions": [
            {
                "id": question.name,
                "points": float(question.points),
                "by_staff": question.name in by_staff,
                "model_answer": _model_answer(homework, question.name),
            }
            for question in homework.questions
        ],
        "late": asdict(late) if late else None,
        "students": students,
        "notes": notes,
    }


def _model_answer(homework: Homework, name: str) -> str:
    question = homework.by_staff.get(name)
    if question is None:
        return ""
    code = f"\n\n```python\n{question.plot_code}\n```" if question.plot_code else ""
    return question.model_answer + code
