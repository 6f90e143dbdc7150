"""The commands for instructors."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from .._errors import UserError
from .shared import PATH, course_option, homework_argument, load, solution_option, terminal


def _show_step(step: str) -> None:
    """Replace the terminal's last line. A progress bar has a thread, and the audit forks."""
    if sys.stderr.isatty():
        click.echo(f"\r{step[:70]}\x1b[K", nl=False, err=True)


@contextmanager
def _showing(step: str) -> Iterator[None]:
    _show_step(step)
    try:
        yield
    finally:
        _show_step("")


def _audit(homework: Any, lists_all: bool = False) -> None:
    from .._audit.audit import audit_homework
    from .._audit.printing import print_audit
    from .._audit.side_by_side import usable_cores

    with _showing("Auditing"):
        found = audit_homework(homework, usable_cores(), lambda it: _show_step(f"Auditing {it}"))
    print_audit(homework.name, found, terminal(), lists_all)
    if not found.passed:
        raise UserError(f"{homework.name} fails its audit. Mend the lines marked FAIL.")


def audit_as_for_a_release(source: Any) -> None:
    """Another tool's assignment has no such gate."""
    from .._sources.course.source import CourseSource

    if isinstance(source, CourseSource):
        _audit(source.homework)


@click.command()
@click.option("--out", type=PATH, default="demo", metavar="DIR", help="Default: demo.")
@click.option(
    "--students", type=click.IntRange(1), default=30, metavar="N", help="The class. Default: 30."
)
def demo(out: Path, students: int) -> None:
    """Grade a small term of synthetic students, and say what to open."""
    from .._demo.demo import run_demo

    run_demo(out, students, terminal())


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--empty", is_flag=True, help="Only a small starter assignment, and no examples.")
def init(folder: Path, empty: bool) -> None:
    """Make a course in DIR from the example."""
    from .._scaffold.course import STARTER, make_course

    make_course(folder, empty)
    click.echo(f"Made a course in {folder}. It holds solutions, so keep it private.")
    first = f"audit {STARTER}" if empty else "new hw4"
    click.echo(
        f"In that folder, try `autograder {first}` or `autograder release hw1 --out release/hw1`."
    )


@click.command()
@homework_argument
@click.option(
    "--from",
    "solved",
    type=PATH,
    metavar="PATH",
    help="A solved notebook: its exercises become questions, and the handout gets stubs. Or "
    "another tool's assignment, as for `grade`, to which a short file then adds.",
)
@solution_option
@course_option
def new(homework: str, solved: Path | None, solution: Path | None, course: Path | None) -> None:
    """Add a small working assignment named HW to a course."""
    from .._scaffold.course import add_assignment

    with _showing(f"Running {solved.name} to draft its checks" if solved else ""):
        made = add_assignment(course, homework, solved, solution)
    click.echo("\n".join(made))
    click.echo(f"Edit those files, then run `autograder audit {homework}`.")


@click.command()
@homework_argument
@click.option("--all", "lists_all", is_flag=True, help="List every mutant that no check notices.")
@solution_option
@course_option
def audit(homework: str, lists_all: bool, solution: Path | None, course: Path | None) -> None:
    """Prove that HW's checks pass right answers and catch wrong ones.

    It fails unless every right answer gets full marks, the blank handout gets none, every declared
    mistake loses points and is diagnosed as itself, the gradients are right, and nothing leaks to
    students. It also shows the worst automatic changes to the reference that no check notices.

    HW may be another tool's assignment, as for `grade`. Then it shows the wrong answers that its
    tests let through, and fails only if the solution does.
    """
    from .._sources import SourceOptions, open_source
    from .._sources.adopted import AdoptedSource
    from .._sources.course.source import CourseSource

    with open_source(
        homework, SourceOptions(course, solution=solution), [], Path(), None
    ) as source:
        if isinstance(source, CourseSource):
            return _audit(source.homework, lists_all)
        from .._audit.adopted import audit_adopted, print_adopted_audit

        assert isinstance(source, AdoptedSource)
        for warning in source.warnings:
            terminal().print(warning, markup=False)
        with _showing("Trying the tests on changes to the solution"):
            found = audit_adopted(source)
        print_adopted_audit(source.homework.name, found, terminal(), lists_all)
        if found.failure:
            raise UserError(found.failure)


@click.command()
@homework_argument
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where to write it.")
@click.option(
    "--gradescope-minutes",
    "minutes",
    type=click.IntRange(2, 40),
    default=10,
    metavar="N",
    help="The assignment's timeout on Gradescope, if you changed it there. Default: 10.",
)
@course_option
def release(homework: str, out: Path, minutes: int, course: Path | None) -> None:
    """Audit HW, then write what students, staff and Gradescope get."""
    from .._release.release import refuse_foreign, write_release

    loaded = load(course, homework)
    refuse_foreign(loaded, out)  # before the wait for the audit
    _audit(loaded)
    write_release(loaded, out, minutes)
    click.echo(
        f"\nFor students:              {out / 'student.zip'} (unpacked in {out / 'student'})"
    )
    click.echo(f"For staff:                 {out / 'solution' / homework}.ipynb")
    click.echo(f"For Gradescope and otter:  {out / 'autograder.zip'} (holds the solutions)")
    # The student's code and the judge each have this time, and share half a processor.
    if (needed := math.ceil(4 * loaded.settings.limits.submission_seconds / 60) + 1) > minutes:
        click.echo(
            f"On Gradescope a slow submission may need {needed} minutes, but is cut short to fit "
            f"{minutes}. To allow more, raise the timeout there, and give --gradescope-minutes."
        )


COMMANDS = [demo, init, new, audit, release]
