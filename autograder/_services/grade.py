"""`autograder grade`: from a download to a full results folder, grading only what changed."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from rich.console import Console

from .._errors import UserError
from .._folders import write_json, write_whole
from .._gradebook.grade import Gradebook
from .._gradebook.matters import matter_lines, open_matters
from .._judge.result import is_worth_retrying
from .._judge.warm import WarmServer
from .._lms.downloads import collect
from .._model.assignment import Scale
from .._model.result_json import Json, to_json
from .._model.results import Earlier, Result, holds, total_score
from .._runners.graders import Files, Finished, Grader
from .._sources import Source, SourceOptions, open_source
from .._store.database import ResultsFolder
from .._submissions.files import printable, some
from .._submissions.unpack import kept
from .changes import Ungraded, expecting
from .graded_class import GradedClass
from .handouts import handout_news
from .imports import import_rubrics
from .intake import Intake
from .migration.format1 import has_lost_its_class
from .opening import holds_results, open_class, refuse_a_term
from .publish import autograded_score, import_and_publish
from .question_changes import earlier_result, store_question_versions
from .registration import register
from .serving import (
    OpenOptions,
    bundle_digest,
    check_opening,
    opening_lines,
    prepare_opening,
    store_opening,
)
from .similar import comparing, comparison_lines, earlier_terms
from .term import TERM_TABLE

_REASONS = {"autograder": "the autograder's version"}


def describe_move(student: str, before: Result, after: Result, scale: Scale | None) -> str:
    """How a regrade changed a student's autograded score, and why. It is "" if it did not."""

    def standing(result: Result) -> str:
        return "needs review" if holds(result) else f"{total_score(result, scale)[0]:g}"

    old, new = ({name: q["score"] for name, q in r["questions"].items()} for r in (before, after))
    moved = [
        f"{name} {old.get(name, 0):g} -> {new.get(name, 0):g}"
        for name in old | new
        if old.get(name, 0) != new.get(name, 0)
    ]
    if not moved and bool(holds(before)) == bool(holds(after)):
        return ""
    changed = [
        _REASONS.get(name, f"the {name}")
        for name, version in after["graded_from"].items()
        if before["graded_from"].get(name) != version
    ]
    why = f"{' and '.join(changed)} changed" if changed else "it was tried again"
    detail = f" ({some(moved, 4)})" if moved else ""
    return f"{student}: {standing(before)} -> {standing(after)}, because {why}{detail}."


def summary_lines(
    graded: GradedClass, changes: Sequence[Ungraded], ran: int, term_notes: Sequence[str]
) -> list[str]:
    """What `grade` prints at the end. `ran` counts the submissions that this run graded."""
    book, out = graded.book, graded.folder.path
    roll, grades, assignment = book.records.roll, book.grades.values(), book.rules.assignment
    total = len({roll.submission_of(it.id) for it in grades if it.student["handed_in"]})
    is_rest_current = ran < total and not any(grade.is_stale for grade in grades)
    rest = f"; {total - ran} unchanged" if is_rest_current else ""
    lines = [f"Graded {ran} of {total} submissions{rest}."]
    if scores := [it for grade in grades if (it := autograded_score(grade, book)) is not None]:
        most = assignment.total(assignment.autograded)
        lines.append(f"Mean autograded score: {mean(scores):.1f} of {most:g}.")
    if book.rules.dropped:
        lines.append(f"These questions do not count: {', '.join(book.rules.dropped)}.")
    if late := [grade.id for grade in grades if grade.late.days]:
        lines.append(f"Late ({len(late)}): {some(late)}")
    if matters := open_matters(book, [change.sentence for change in changes]):
        lines += ["", *(line for matter in matters for line in matter_lines(matter)), ""]
    if graded.term:
        lines += map(printable, [*term_notes, *graded.term.doubts()])
        lines.append(f"The term's grades are in {graded.term.path / TERM_TABLE}.")
    lines.append(f"To mark and settle, run: autograder mark {shlex.quote(str(graded.folder.root))}")
    if "link" in book.records.facts:
        lines.append(f"To return grades and feedback, run: autograder push {shlex.quote(str(out))}")
    return [*lines, f"Open {out / 'report.html'}. The grades are in {out / 'grades.csv'}."]


_SECONDS_BETWEEN_WRITES = 0.2
"""Results are stored in batches, since each transaction waits for the disk."""
_SLOW_TO_PUBLISH = 500
"""With so many results, the end of a run takes seconds."""


@dataclass(frozen=True)
class GradeOptions:
    """The flags of `autograder grade`."""

    source: SourceOptions = field(default_factory=SourceOptions)
    jobs: int | None = None
    roster: Path | None = None
    sandbox: bool = True
    scheduler: str | None = None
    compare_with: Sequence[Path] = ()
    """Earlier terms' folders. They join those that earlier runs named, unless `stop_comparing`."""
    stop_comparing: bool = False


@dataclass
class _Job:
    """One submission to grade, for all who handed it in."""

    files: Files
    inputs: dict[str, str]
    students: list[str] = field(default_factory=list)
    earlier: Earlier | None = None


def grade_class(
    name: str,
    paths: Sequence[Path],
    folder: ResultsFolder,
    options: GradeOptions,
    console: Console,
    opens: OpenOptions | None = None,
) -> Gradebook:
    """Grade the work in `paths`, and all in `folder` whose results are out of date.

    With `opens`, the server takes attempts from now on. It always grades as this run does.
    """
    refuse_a_term(folder)
    # A term's other assignments are no submissions, and are as secret as this one's results.
    out, graded, server = folder.root, None, None
    with ExitStack() as stack:
        if holds_results(folder) and not has_lost_its_class(folder):
            graded = open_class(folder)
            stack.enter_context(expecting(graded, paths))
        opening = graded.records.facts.get("opening") if graded else None
        if not (paths or opens or opening):
            raise UserError(
                f"Give the work to grade, as PATH. Students have not handed in {folder.name} to "
                "the server, since it was not opened with `autograder open`."
            )
        earlier = graded.records.assignment if graded else None
        source = stack.enter_context(open_source(name, options.source, paths, out, earlier))
        handout = check_opening(source, folder, opening, opens, options.roster) if opens else None
        if graded is None and holds_results(folder):
            graded = open_class(folder, source.assignment)
        terms = earlier_terms(
            source, graded, folder.path, options.compare_with, options.stop_comparing
        )
        hidden = [*paths, out, *options.compare_with, *(it for term in terms for it in term.hidden)]
        is_new = earlier is None or earlier.versions != source.assignment.versions
        if is_new and not options.scheduler:
            # Such a run is sure to need the server, which can warm up while the download is read.
            server = stack.enter_context(source.start_server(options.sandbox, hidden))
        attempts, notes = collect(paths, source.assignment.name, skip=out)

        with folder.locked():
            if opens or opening:
                if not opening or opening["bundle"] != bundle_digest(source):
                    # Students' results come at once, so a broken assignment must not get to them.
                    with _grader(source, [], hidden, folder, options, server) as grader:
                        _try_solution(source, grader, console)
                opening = prepare_opening(source, folder, opening)
            graded, intake = register(
                folder, graded, source, attempts, paths, options.roster, notes
            )
            if opening:
                store_opening(graded, opening, opens, handout)
            import_rubrics(graded)
            if jobs := _jobs(graded, intake):
                with _grader(source, jobs, hidden, graded.folder, options, server) as grader:
                    _grade(source, grader, jobs, graded, console)
            elif opening:
                store_question_versions(graded, source)
            read_whole = {it.path for it in attempts} - {it.path for it in intake.hidden}
            written = [id for job in jobs for id in job.students]
            if console.is_terminal and len(graded.records.results) >= _SLOW_TO_PUBLISH:
                console.print("Comparing the class, and writing its pages.")
            with comparing(graded, source.handout, terms) as store_pairs:
                changes = import_and_publish(graded, read_whole, written, store_pairs)
            for line in comparison_lines(graded, terms):
                console.print(line, markup=False)
        news = handout_news(source, opening) if opening and not handout else []
    if opens:
        lines = [
            *map(printable, intake.term_notes),
            *opening_lines(graded, opens, handout, options.roster),
        ]
    else:
        lines = summary_lines(graded, changes, len(jobs), intake.term_notes)
    for line in [*lines, *news]:
        console.print(line, markup=False)
    return graded.book


def _jobs(graded: GradedClass, intake: Intake) -> list[_Job]:
    """A job for each submission whose result is out of date, from this run's files or kept ones."""
    records = graded.records
    jobs: dict[tuple[str, str], _Job] = {}
    for id, attempt in records.roll.attempts.items():
        inputs, result = records.graded_from(id), records.results.get(id)
        if result and result["graded_from"] == inputs and not is_worth_retrying(result):
            continue
        # The server may have taken another attempt since this run read its files.
        is_at_hand = id in intake.files and intake.attempts[id]["digest"] == attempt["digest"]
        files = intake.files[id] if is_at_hand else _kept_files(graded, id, attempt["digest"])
        if files is not None:
            jobs.setdefault(records.roll.submission_of(id), _Job(files, inputs)).students.append(id)
    return list(jobs.values())


def _kept_files(graded: GradedClass, student: str, digest: str) -> Files | None:
    """The kept files of a student's attempt, or None.

    A damaged zip is set aside, so that staff hear that these files are needed.
    """
    path = graded.folder.kept_zip(student, digest)
    if (files := kept(path)) is None and path.exists():
        path.replace(path.with_suffix(".damaged"))
        graded.forget_grades()
    return files


def _grader(
    source: Source,
    jobs: list[_Job],
    hidden: Sequence[Path],
    folder: ResultsFolder,
    options: GradeOptions,
    server: WarmServer | None,
) -> AbstractContextManager[Grader]:
    if options.scheduler:
        from .._runners.cluster import cluster_grader

        return cluster_grader(source, options.scheduler, options.sandbox)

    from .._runners.local import local_grader

    handed_in = sorted({file.path for job in jobs for file in job.files})
    secrets = [*handed_in, folder.database]
    return local_grader(source, options.jobs, options.sandbox, hidden, secrets, server)


def _try_solution(source: Source, grader: Grader, console: Console) -> str:
    """Grade the solution and print any warnings. Returns its warning for staff, or ""."""
    for line in [*source.warnings, grader.protections]:
        console.print(line, markup=False)
    if warning := source.try_solution(grader):
        console.print(warning, markup=False)
    return warning


def _grade(
    source: Source, grader: Grader, jobs: list[_Job], graded: GradedClass, console: Console
) -> None:
    """Try the solution, run the jobs, and say whose autograded score moved."""
    store_question_versions(graded, source)
    for job in jobs:
        job.earlier = earlier_result(graded.records, job.students[0])
    graded.set_facts({"solution_warning": _try_solution(source, grader, console)})
    if partly := [job.earlier.changed for job in jobs if job.earlier and grader.regrade]:
        changed = [it for it in source.assignment.autograded if it in frozenset.union(*partly)]
        said = f"Regrading {some(changed)}, and the answers that depend on that."
        console.print(said if changed else "The change touches no check.", markup=False)
    before, scale = dict(graded.records.results), source.assignment.scale
    moves, batch, stored_at = [], {}, 0.0
    try:
        for index, result, figures in _with_progress(grader, jobs, console):
            result["graded_from"] = jobs[index].inputs
            for name, image in figures.items():
                write_whole(graded.folder.path / "figures" / name, image)
            for id in jobs[index].students:
                batch[id] = to_json(result, id, scale)
                if id in before and (move := describe_move(id, before[id], result, scale)):
                    moves.append(move)
            if time.monotonic() - stored_at > _SECONDS_BETWEEN_WRITES:
                _store(graded, batch)
                batch, stored_at = {}, time.monotonic()
    finally:  # A run that is stopped keeps what it has graded.
        _store(graded, batch)
    for move in sorted(moves):
        console.print(move, markup=False)


def _store(graded: GradedClass, results: dict[str, Json]) -> None:
    with graded.changing() as change:
        # The server may have taken, and graded, a newer attempt meanwhile.
        wanted = graded.records.graded_from
        results = {id: it for id, it in results.items() if it["graded_from"] == wanted(id)}
        change.writer.put_results(results)
    for id, result in results.items():
        write_json(graded.folder.path / "results" / f"{id}.json", result)


def _with_progress(grader: Grader, jobs: list[_Job], console: Console) -> Iterator[Finished]:
    from rich import progress

    columns = ("Grading", progress.BarColumn(), progress.MofNCompleteColumn())
    # No thread of its own may draw the bar, since the workers are forked from here.
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task("", total=len(jobs)), 0.0
        for finished in _with_second_tries(grader, jobs):
            yield finished
            bar.advance(task)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()


def _with_second_tries(grader: Grader, jobs: list[_Job]) -> Iterator[Finished]:
    """Grade a batch, and then once more, alone, each submission on which the grader failed.

    A neighbour may have filled the disk.
    """
    batch, failed = [job.files for job in jobs], []
    earlier = {index: job.earlier for index, job in enumerate(jobs) if job.earlier}
    finished = grader.regrade(batch, earlier) if grader.regrade else grader.grade(batch)
    for index, result, figures in finished:
        if result["grader_fault"]:
            failed.append(index)
        else:
            yield index, result, figures
    for index in failed:
        ((_, result, figures),) = grader.grade([batch[index]])
        yield index, result, figures
