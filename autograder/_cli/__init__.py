"""The `autograder` command. Each command imports its own code, so that `--help` is instant."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from .. import __version__
from .._errors import UserError

_PATH = click.Path(path_type=Path)
_homework = click.argument("homework", metavar="HW")
_course = click.option(
    "--course",
    type=_PATH,
    metavar="DIR",
    help="The course folder. Default: this folder if it is a course, else the bundled example.",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        if sys.platform == "win32":
            raise click.ClickException(
                "Grading needs Linux or macOS. On Windows, run `wsl --install`, and work in WSL."
            )
        # One submission is one core's work, and a thread pool would not survive a fork.
        for library in ("OPENBLAS", "OMP", "MKL"):
            os.environ[f"{library}_NUM_THREADS"] = "1"
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="autograder")
def main() -> None:
    """Release and grade numerical homework. New here? Run `autograder demo`."""


def _load(course: Path | None, name: str) -> Any:
    from .._authoring.folders import find_course
    from .._authoring.homework import load_homework

    return load_homework(find_course(course), name)


def _console() -> Any:
    from rich.console import Console

    return Console(highlight=False, soft_wrap=True, emoji=False)


def _end_at_once(*_: object) -> None:
    """A KeyboardInterrupt can be swallowed by a callback, or become another error in an import."""
    show_cursor = b"\x1b[?25h" if os.isatty(2) else b""  # the progress bar hides it
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        os.write(2, show_cursor + b"\nAborted!\n")
    finally:
        signal.raise_signal(signal.SIGINT)


def _audit(homework: Any) -> None:
    from .._audit.audit import audit_homework
    from .._audit.printing import print_audit

    found = audit_homework(homework)
    print_audit(homework.name, found, _console())
    if not found.passed:
        raise UserError(f"{homework.name} fails its audit. Mend the lines marked FAIL.")


@main.command()
@click.option("--out", type=_PATH, default="demo", metavar="DIR", help="Default: demo.")
@click.option(
    "--students", type=click.IntRange(1), default=30, metavar="N", help="The class. Default: 30."
)
def demo(out: Path, students: int) -> None:
    """Release hw2, grade a synthetic class, and say what to open."""
    from .._demo.demo import run_demo

    run_demo(out, students, _console())


@main.command()
@click.argument("folder", metavar="DIR", type=_PATH)
def init(folder: Path) -> None:
    """Make a course in DIR from the example."""
    from .._scaffold.course import make_course

    make_course(folder)
    click.echo(f"Made a course in {folder}. It holds solutions, so keep it private.")
    click.echo(
        "In that folder, try `autograder new hw4` or `autograder release hw1 --out release`."
    )


@main.command()
@_homework
@click.option(
    "--from",
    "solved",
    type=_PATH,
    metavar="NOTEBOOK",
    help="A solved notebook. Its functions become the reference, and the handout gets stubs.",
)
@click.option("--course", type=_PATH, default=".", metavar="DIR", help="Default: this folder.")
def new(homework: str, solved: Path | None, course: Path) -> None:
    """Add a small working assignment named HW to a course."""
    from .._scaffold.assignment import add_assignment

    click.echo("\n".join(add_assignment(course, homework, solved)))
    click.echo(f"Edit those files, then run `autograder audit {homework}`.")


@main.command()
@_homework
@_course
def audit(homework: str, course: Path | None) -> None:
    """Prove that HW's checks pass right answers and catch wrong ones.

    It fails unless every right answer gets full marks, the blank handout gets none, every declared
    mistake loses points and is diagnosed as itself, the gradients are right, and nothing leaks to
    students. It also lists the automatic changes to the reference that no check notices.
    """
    _audit(_load(course, homework))


@main.command()
@_homework
@click.option("--out", type=_PATH, required=True, metavar="DIR", help="Where to write it.")
@_course
def release(homework: str, out: Path, course: Path | None) -> None:
    """Audit HW, then write what students, staff and Gradescope get."""
    from .._release.release import refuse_foreign, write_release

    loaded = _load(course, homework)
    refuse_foreign(loaded, out)  # before the wait for the audit
    _audit(loaded)
    write_release(loaded, out)
    click.echo(
        f"\nFor students:              {out / 'student.zip'} (unpacked in {out / 'student'})"
    )
    click.echo(f"For staff:                 {out / 'solution' / homework}.ipynb")
    click.echo(f"For Gradescope and otter:  {out / 'autograder.zip'} (holds the solutions)")


@main.command()
@_homework
@click.argument("paths", metavar="PATH...", type=_PATH, nargs=-1, required=True)
@click.option("--out", type=_PATH, required=True, metavar="DIR", help="The folder for results.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Submissions at once. Default: one a core."
)
@click.option(
    "--roster",
    type=_PATH,
    metavar="FILE",
    help="A CSV or the LMS's sheet: adds names, and shows who handed in nothing.",
)
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all of your rights.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on the Dask cluster at this address.")
@_course
def grade(
    homework: str,
    paths: tuple[Path, ...],
    out: Path,
    jobs: int | None,
    roster: Path | None,
    no_sandbox: bool,
    scheduler: str | None,
    course: Path | None,
) -> None:
    """Grade a class, and write grades, feedback and a report.

    PATH is a download from Canvas, Moodle, Gradescope, Blackboard or Brightspace (zipped or not),
    a plain folder, or one student's file. Run it again to take in DIR/marks.csv and
    DIR/extensions.csv: only what changed is graded anew.
    """
    # A local run is safe to end at any moment. A cluster's workers must be told to tidy up.
    if not scheduler and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _end_at_once)

    from .._runners.batch import Options, grade_class

    options = Options(jobs, roster, "off" if no_sandbox else "required", scheduler)
    grade_class(_load(course, homework), paths, out, options, _console())


@main.command()
@click.argument("lms", type=click.Choice(["canvas", "moodle"], case_sensitive=False))
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--sheet", type=_PATH, required=True, metavar="FILE", help="The LMS's own sheet.")
@click.option("--out", type=_PATH, required=True, metavar="FILE", help="The sheet to upload.")
@click.option("--column", metavar="NAME", help="Default: found from the assignment's name.")
@click.option("--allow-unmarked", is_flag=True, help="Go on although some answers have no mark.")
def export(
    lms: str, folder: Path, sheet: Path, out: Path, column: str | None, allow_unmarked: bool
) -> None:
    """Fill in the grade sheet that you downloaded, from the results in DIR."""
    from .._export.sheets import export_sheet
    from .._runners.publish import publish
    from .._store.folder import ResultsFolder

    results = ResultsFolder(folder)
    if results.read_class() is None:
        raise UserError(f"{folder} holds no results. Give the --out folder of `autograder grade`.")
    with results.locked():
        gradebook = publish(results)
    lines = export_sheet(lms, gradebook, sheet, out, column=column, allow_unmarked=allow_unmarked)
    click.echo("\n".join(lines))
