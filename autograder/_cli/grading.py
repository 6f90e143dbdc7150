"""The commands for TAs."""

import getpass
import os
import shlex
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import (
    PATH,
    course_option,
    homework_argument,
    is_confirmed,
    opened,
    published,
    solution_option,
    terminal,
)

if TYPE_CHECKING:
    from .._services.serving import OpenOptions

_Command = Callable[..., None]

name_option = click.option(
    "--name",
    default="",
    metavar="NAME",
    help="What the term calls the assignment. Default: its own name.",
)


def _end_at_once(stderr: int, *_: object) -> None:
    """End on Ctrl-C. A KeyboardInterrupt could be swallowed, or become another error."""
    show_cursor = b"\x1b[?25h" if os.isatty(stderr) else b""  # the progress bar hides it
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        os.write(stderr, show_cursor + b"\nAborted!\n")
    finally:
        signal.raise_signal(signal.SIGINT)


def _numbers(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, float]:
    from .._sheets import to_number

    found = {}
    for each in given:
        name, _, text = each.partition("=")
        if (number := to_number(text)) is None or number < 0:
            raise click.BadParameter(f"{each!r} is not a name and a number, as in NAME=5.")
        found[name.strip()] = number
    return found


roster_option = click.option(
    "--roster",
    type=PATH,
    metavar="FILE",
    help="A CSV, an .xlsx or the LMS's sheet: adds names, and shows who handed in nothing. "
    "Moodle's worksheet adds teams, drafts and times, and nbgrader's gradebook.db due dates.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Grade on the Dask cluster at this address."
)
_FOR_A_SOURCE = (
    course_option,
    click.option(
        "--limit",
        "limits",
        multiple=True,
        metavar="NAME=N",
        callback=_numbers,
        help="For another tool's assignment: cell_seconds (60), call_seconds (60, for a test "
        "case), submission_seconds (600) or memory_mb (4096). Later runs keep it.",
    ),
    click.option(
        "--points",
        multiple=True,
        metavar="NAME=N",
        callback=_numbers,
        help="For an otter zip: the points of a manually graded question. Later runs keep them.",
    ),
    click.option(
        "--notebook",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE",
        help="For an otter zip: its master, or the students' notebook. Default: found around "
        "dist/.",
    ),
    solution_option,
    click.option(
        "--slip-cost",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        help="For another tool's assignment: give partial credit, with a slip costing this share "
        "of its question, such as 0.25. Later runs keep it, and 0 turns it off.",
    ),
    click.option(
        "--grade-anyway",
        is_flag=True,
        help="For another tool's assignment: go on although its solution fails some of its tests "
        "here. Later runs keep it.",
    ),
)


def grading_options(command: _Command) -> _Command:
    """Adds the flags that concern the assignment. `run_grading` takes them."""
    for option in reversed(_FOR_A_SOURCE):
        command = option(command)
    return command


@click.command()
@homework_argument
@click.argument("paths", metavar="[PATH...]", type=PATH, nargs=-1)
@click.option("--out", type=PATH, metavar="DIR", help="The folder for results.")
@click.option(
    "--term",
    type=PATH,
    metavar="DIR",
    help="In place of --out: write DIR/HW/, in a term with one roster, one policy and one app.",
)
@name_option
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Submissions at once. Default: one a core."
)
@roster_option
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all of your rights.")
@scheduler_option
@grading_options
@click.option(
    "--compare-with",
    type=PATH,
    multiple=True,
    metavar="DIR",
    help="Also look for similar work in an earlier term's folder, or an earlier results folder. "
    "Give it once for each. Later runs keep them.",
)
@click.option(
    "--stop-comparing", is_flag=True, help="Forget the --compare-with folders of earlier runs."
)
def grade(
    homework: str,
    paths: tuple[Path, ...],
    out: Path | None,
    term: Path | None,
    name: str,
    **flags: Any,
) -> None:
    """Grade a class, and write grades, feedback and a report.

    HW is an assignment of the course, or one that was written for another tool: an otter-assign
    master or an otter zip, nbgrader's source/NAME, or a zip or folder of unittest or pytest tests.

    PATH is the folder that `pull` made, a download from Canvas, Moodle, Gradescope, Blackboard or
    Brightspace (zipped or not), a plain folder, or one student's file. Run it again for late work
    or a changed course: only what changed is graded anew. Then run `autograder mark DIR`.

    With no PATH, it regrades what students have handed in to the term's server.
    """
    if (out is None) == (term is None):
        raise click.UsageError("Give either --out DIR, or --term DIR for a whole term's folder.")
    if name and not term:
        raise click.UsageError("--name goes with --term.")
    if not (paths or term):
        raise click.UsageError("Missing argument 'PATH...'.")
    run_grading(homework, paths, out, term, name, **flags)


def run_grading(
    homework: str,
    paths: tuple[Path, ...],
    out: Path | None,
    term: Path | None,
    name: str,
    *,
    roster: Path | None,
    jobs: int | None = None,
    no_sandbox: bool = False,
    scheduler: str | None = None,
    compare_with: tuple[Path, ...] = (),
    stop_comparing: bool = False,
    opens: "OpenOptions | None" = None,
    **for_the_source: Any,
) -> None:
    # A run is safe to end at any moment: its processes, and a cluster's, then tidy up.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        stderr = os.dup(2)  # The original is silenced while course code runs.
        signal.signal(signal.SIGINT, partial(_end_at_once, stderr))

    from .._services.grade import GradeOptions, grade_class
    from .._services.grading_in_term import folder_in_term
    from .._sources import SourceOptions
    from .._store.database import ResultsFolder

    flags = SourceOptions(**for_the_source)
    options = GradeOptions(
        flags, jobs, roster, not no_sandbox, scheduler, compare_with, stop_comparing
    )
    folder = (
        folder_in_term(term, homework, name, flags, paths) if term else ResultsFolder(out or Path())
    )
    grade_class(homework, paths, folder, options, terminal(), opens)


@click.command()
@click.argument("term", type=PATH)
@click.argument("folder", metavar="DIR", type=PATH)
@name_option
def join(term: Path, folder: Path, name: str) -> None:
    """Take a results folder into a term, with all of its marks and decisions.

    DIR is an --out folder of `grade`. It is copied into TERM, unless it lies there already. TERM is
    started if it is new.
    """
    from .._services import joining
    from .._services.term import open_term

    opened(folder)  # No term is started for a folder that cannot join.
    graded = joining.join(open_term(term, may_start=True), folder, name)
    published(graded)
    click.echo(f"{graded.folder.path} is now part of the term, with all of its decisions.")
    if not folder.samefile(graded.folder.path):
        click.echo(f"It is a copy. What is done in {folder} from now on does not reach the term.")
    click.echo(
        f"Markers get new links on the Team page of: autograder mark {shlex.quote(str(term))}"
    )


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8642, or any free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Listen here, so that other machines can connect. Default: this machine only.",
)
@click.option(
    "--url",
    default="",
    metavar="URL",
    help="Where an HTTPS reverse proxy serves the app, such as https://cs.example.edu/marking/.",
)
@click.option("--no-browser", is_flag=True, help="Print the link, and open nothing.")
def mark(folder: Path, port: int | None, host: str, url: str, no_browser: bool) -> None:
    """Mark answers, set what mistakes cost and send grades, in the browser.

    DIR is the --term or the --out folder of `grade`. Stop with Ctrl-C.
    """
    from .._marking.server import serve

    serve(folder, host, port, url, opens_browser=not no_browser)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--yes", "-y", is_flag=True, help="Print the list, and accept it without asking.")
@click.option(
    "--suggestions", is_flag=True, help="Instead, accept every suggested score that is waiting."
)
def accept(folder: Path, yes: bool, suggestions: bool) -> None:
    """Read and accept the grades that have changed since staff accepted or sent them.

    DIR is the --out folder of `grade`. It also lists the rows that are gone from marks.csv and
    extensions.csv, and withdraws what they gave. The app's overview does the same.
    """
    from .._services import accept as service

    def is_agreed(lines: list[str]) -> bool:
        click.echo("\n".join(lines))
        return yes or is_confirmed("Accept all of this?")

    graded = opened(folder)
    published(graded)
    settle = service.accept_suggestions if suggestions else service.accept
    click.echo(settle(graded, getpass.getuser(), is_agreed))
    published(graded)
