"""The commands that fetch work from an LMS, and return grades to it."""

import getpass
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .._errors import UserError
from .shared import (
    PATH,
    as_graded_option,
    is_confirmed,
    opened,
    published,
    terminal,
    unmarked_option,
)

if TYPE_CHECKING:  # `--help` would wait for it.
    from .._model.records import Link


def _token(link: "Link") -> str:
    """The LMS's token, from the environment or a prompt.

    It is never an argument, which the shell's history and other users would see.
    """
    from .._lms.systems import SERVICES

    service = SERVICES[link["name"]]
    if token := os.environ.get(service.token_variable):
        return token
    if not sys.stdin.isatty():
        raise UserError(f"Set {service.token_variable} to your token. {service.token_help}")
    click.echo(f"{service.token_variable} is not set. {service.token_help}", err=True)
    host = link["url"].split("/")[2]
    return click.prompt(f"Token for {host} (not shown)", hide_input=True, err=True)


@click.command()
@click.argument("url")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder for the work.")
def pull(url: str, out: Path) -> None:
    """Fetch the class and its work from Canvas or Moodle.

    URL is the assignment's page, in quotes, as the browser shows it. The token comes from
    CANVAS_TOKEN or MOODLE_TOKEN, or else from a prompt. Run it again to fetch only what is new.
    Then give DIR to `grade`.
    """
    from .._lms.connection import link_to
    from .._runners import pull

    link = link_to(url)
    pull.check_folder(out, link)
    pull.pull(link, _token(link), out, terminal())


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--yes", "-y", is_flag=True, help="Send without asking.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and send nothing.")
@click.option("--overwrite", is_flag=True, help="Replace grades that somebody changed in the LMS.")
@unmarked_option
@as_graded_option
def push(
    folder: Path, yes: bool, dry_run: bool, overwrite: bool, allow_unmarked: bool, as_graded: bool
) -> None:
    """Send each student's grade and feedback page to Canvas or Moodle.

    DIR is the --out folder of `grade`, for work that `pull` fetched. It shows what will change,
    and asks. It is safe to stop, and to run again.
    """
    from .._export.outgoing import Options
    from .._folders import held_alone
    from .._services.push import carry_out, link_of, planned_push

    graded = opened(folder)
    token = _token(link_of(graded))
    with held_alone(folder, "push"):
        is_read_first = dry_run or not yes
        options = Options(published(graded), allow_unmarked, as_graded, overwrite, is_read_first)
        user = getpass.getuser()
        with planned_push(graded, options, token, terminal(), None if dry_run else user) as plan:
            click.echo("\n".join(plan.lines()))
            if not plan.changes:
                click.echo("There is nothing to send.")
            elif dry_run or not (yes or is_confirmed("Send?")):
                click.echo("Nothing was sent.")
                sys.exit(0 if dry_run else 1)
            if not dry_run and (said := carry_out(plan, graded, user)):
                click.echo(said)


@click.command()
@click.argument("lms", type=str.lower)
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--sheet", type=PATH, required=True, metavar="FILE", help="The LMS's own sheet.")
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The sheet to upload.")
@click.option("--column", metavar="NAME", help="Default: found from the assignment's name.")
@click.option(
    "--group-work/--no-group-work",
    default=None,
    help="Whether Canvas gives one grade to a whole group. It is asked once, where it matters.",
)
@unmarked_option
@as_graded_option
def export(
    lms: str,
    folder: Path,
    sheet: Path,
    out: Path,
    column: str | None,
    group_work: bool | None,
    allow_unmarked: bool,
    as_graded: bool,
) -> None:
    """Fill in the grade sheet that you downloaded from the LMS.

    LMS is canvas or moodle, and DIR is the --out folder of `grade`. It stops while a result or
    a mark is out of date, or a grade has changed unseen.
    """
    from .._export.outgoing import Options
    from .._lms.systems import SHEETS
    from .._services.export import export_sheet, group_work_answer

    if lms not in SHEETS:
        raise click.BadParameter(f"{lms!r} is not one of {', '.join(SHEETS)}.", param_hint="LMS")
    graded = opened(folder)
    if group_work is not None:
        with graded.changing() as change:
            change.decide(group_work_answer(getpass.getuser(), group_work))
    options = Options(published(graded), allow_unmarked, as_graded)
    if sys.stdin.isatty():
        options = replace(options, is_confirmed=click.confirm)
    filled = export_sheet(lms, graded, sheet, out, column, options, getpass.getuser())
    published(graded)  # feedback.zip follows whom the export left out.
    click.echo("\n".join(filled.lines()))
