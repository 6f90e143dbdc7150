"""`autograder grade`: from a download to a full results folder, grading only what changed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from .._authoring.homework import Homework
from .._authoring.released import released_cells
from .._checks.cells import Cell
from .._errors import UserError
from .._gradebook.mark_memory import remember_answers
from .._gradebook.model import Gradebook
from .._gradebook.similar.compare import compare_class
from .._judge.kinds import AnyHomework
from .._judge.result import is_worth_retrying
from .._judge.warm import WarmServer
from .._lms.downloads import collect
from .._lms.roster import merge_class
from .._model.students import Student
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord, graded_from
from .._store.sources import read_sources
from .._submissions.attempts import settle
from .._submissions.kept import keep, kept
from .changes import record_sources
from .class_record import class_record
from .enrolment import enrol, notes_on_times
from .graders import Files, Finished, Grader, warm_server
from .intake import Intake, take_in
from .publish import publish
from .summary import describe_move, print_summary


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    roster: Path | None = None
    sandbox: bool = True
    scheduler: str | None = None


@dataclass
class _Job:
    """One submission to grade, for all who handed it in."""

    files: Files
    inputs: dict[str, str]
    students: list[str] = field(default_factory=list)


def grade_class(
    homework: AnyHomework, paths: Sequence[Path], out: Path, options: Options, console: Console
) -> Gradebook:
    # A first run is sure to need the server, which can warm up while the download is read.
    is_first = not options.scheduler and not (out / "class.json").exists()
    starting = warm_server(homework, options.sandbox, [*paths, out]) if is_first else nullcontext()
    with starting as server:
        return _grade_class(homework, paths, out, options, console, server)


def _grade_class(
    homework: AnyHomework,
    paths: Sequence[Path],
    out: Path,
    options: Options,
    console: Console,
    server: WarmServer | None,
) -> Gradebook:
    attempts, notes = collect(paths, homework.name, skip=out)
    folder = ResultsFolder(out)
    with folder.locked():
        earlier = folder.read_class()
        _refuse_another_assignment(homework, earlier, out)
        enrolment = enrol(attempts, paths, options.roster, folder, earlier)
        counting = earlier["attempts"] if earlier else {}
        intake = take_in(settle(attempts), counting, read_sources(folder)["downloads"])
        known = earlier["students"] if earlier else []
        students, roster_notes = merge_class(known, intake.students, enrolment.rosters)
        record = class_record(homework, students, intake, [*intake.notes, *notes, *roster_notes])
        record["notes"] += [*enrolment.notes, *notes_on_times(record)]
        if enrolment.link:
            record["lms"] = enrolment.link
        for id, files in intake.files.items():
            path = folder.kept_files(id, intake.attempts[id]["digest"])
            keep(files, path, homework.settings.limits)
        if earlier and earlier["versions"] == record["versions"] and "preflight" in earlier:
            record["preflight"] = earlier["preflight"]
        remember_answers(folder)
        # From here on, a result that this record does not call for is known to be stale.
        folder.write_class(record)
        record_sources(folder, homework, attempts, intake.hidden)

        if jobs := _jobs(folder, record, intake):
            for warning in record.get("warnings", []):
                console.print(warning, markup=False)
            with _grader(homework, jobs, paths, out, options, server) as grader:
                console.print(grader.protections, markup=False)
                from .preflight import try_the_solution  # It needs nbformat, which is slow to load.

                if warning := try_the_solution(homework, grader):
                    console.print(warning, markup=False)
                if "otter" in record:
                    record["preflight"] = warning
                    folder.write_class(record)
                moves = sorted(_grade(grader, jobs, folder, console))
            for move in moves:
                console.print(move, markup=False)
        compare_class(folder, record, *_given(homework))
        gradebook = publish(folder, {a.path for a in attempts} - {a.path for a in intake.hidden})
    total = len({_submission_of(s, record) for s in students if s["handed_in"]})
    print_summary(gradebook, len(jobs), total, out, console)
    return gradebook


def _given(homework: AnyHomework) -> tuple[Sequence[Cell], list[str]]:
    """The cells that students got, and the questions that staff mark and that ask for code."""
    if isinstance(homework, Homework):
        return released_cells(homework), [n for n, q in homework.by_staff.items() if q.plot_code]
    return homework.cells, homework.asking_for_code


def _submission_of(student: Student, record: ClassRecord) -> tuple[str, ...]:
    owner = student["aliases"].get("group") or student["id"]
    return owner, graded_from(record, student["id"]).get("submission", "")


def _jobs(folder: ResultsFolder, record: ClassRecord, intake: Intake) -> list[_Job]:
    """Everyone whose result is out of date, whether or not this run's paths hold their files."""
    jobs: dict[tuple[str, ...], _Job] = {}
    for student in record["students"]:
        if (id := student["id"]) not in record["attempts"]:
            continue
        inputs, result = graded_from(record, id), folder.read_result(id)
        if result and result["graded_from"] == inputs and not is_worth_retrying(result):
            continue
        files = intake.files.get(id)
        files = kept(folder.kept_files(id, inputs["submission"])) if files is None else files
        if files is not None:
            jobs.setdefault(_submission_of(student, record), _Job(files, inputs)).students.append(
                id
            )
    return list(jobs.values())


def _grader(
    homework: AnyHomework,
    jobs: list[_Job],
    paths: Sequence[Path],
    out: Path,
    options: Options,
    server: WarmServer | None,
) -> AbstractContextManager[Grader]:
    if options.scheduler:
        from .cluster import cluster_grader

        return cluster_grader(homework, options.scheduler, options.sandbox)

    from .local import local_grader

    handed_in = sorted({file.path for job in jobs for file in job.files})
    secrets = [*handed_in, out / "class.json"]
    return local_grader(homework, options.jobs, options.sandbox, [*paths, out], secrets, server)


def _grade(
    grader: Grader, jobs: list[_Job], folder: ResultsFolder, console: Console
) -> Iterator[str]:
    """Stores each result as it comes, and yields a line for each score that moved."""
    from rich import progress

    columns = ("Grading", progress.BarColumn(), progress.MofNCompleteColumn())
    # No thread of its own may draw the bar, since the workers are forked from here.
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task("", total=len(jobs)), 0.0
        for index, result, figures in _with_second_tries(grader, [job.files for job in jobs]):
            for id in jobs[index].students:
                before = folder.read_result(id)
                result["student"], result["graded_from"] = id, jobs[index].inputs
                folder.write_result(result, figures)
                if before and (move := describe_move(before, result)):
                    yield move
            bar.advance(task)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()


def _with_second_tries(grader: Grader, batch: list[Files]) -> Iterator[Finished]:
    """Where the grader failed, a neighbour may have filled the disk. So it is tried again alone."""
    failed = []
    for index, result, figures in grader.grade(batch):
        if result["grader_fault"]:
            failed.append(index)
        else:
            yield index, result, figures
    for index in failed:
        ((_, result, figures),) = grader.grade([batch[index]])
        yield index, result, figures


def _refuse_another_assignment(
    homework: AnyHomework, earlier: ClassRecord | None, out: Path
) -> None:
    if earlier and (
        earlier["assignment"] != homework.name
        or {q["id"] for q in earlier["questions"]}.isdisjoint(q.name for q in homework.questions)
    ):
        raise UserError(
            f"{out} holds the results of another assignment, {earlier['assignment']} "
            f"({earlier['title']}). Choose another --out."
        )
