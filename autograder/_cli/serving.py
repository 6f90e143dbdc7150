"""The commands for a course whose students hand in to its own server."""

import sys
from pathlib import Path
from typing import Any

import click

from .authoring import audit_as_for_a_release
from .grading import grading_options, name_option, roster_option, run_grading, scheduler_option
from .shared import (
    PATH,
    as_graded_option,
    homework_argument,
    is_confirmed,
    opened,
    published,
    unmarked_option,
)

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_url_option = click.option(
    "--url",
    default="",
    metavar="URL",
    help="Where an HTTPS reverse proxy serves it, such as https://cs.example.edu/ml/.",
)


@click.command("open")
@homework_argument
@click.option("--term", type=PATH, required=True, metavar="DIR", help="The term's folder.")
@name_option
@roster_option
@click.option(
    "--groups",
    type=_FILE,
    metavar="FILE",
    help="A sheet of ids with a column `group`. A group's members share their attempts.",
)
@click.option(
    "--handout",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="The file, folder or zip that students get. Default: the one that was last given, or "
    "else one that is made from HW.",
)
@click.option("--forget-handout", is_flag=True, help="Go back to the one that is made from HW.")
@click.option(
    "--correction", default="", metavar="TEXT", help="What to tell those with an earlier handout."
)
@_url_option
@grading_options
def open_(
    homework: str,
    term: Path,
    name: str,
    groups: Path | None,
    handout: Path | None,
    forget_handout: bool,
    correction: str,
    url: str,
    **flags: Any,
) -> None:
    """Let students fetch HW from the term's server, and hand it in there.

    HW is anything that `grade` takes. Run it again after a correction: students get the new
    handout, and what they have handed in is graded anew. Then run `autograder serve DIR`.
    """
    from .._marking.guard import Address
    from .._services.serving import OpenOptions
    from .._store.database import is_term

    if handout and forget_handout:
        raise click.UsageError("Give --handout or --forget-handout, and not both.")
    proxy = Address.of_proxy(url) if url else None
    url = proxy.origin + proxy.prefix if proxy else ""
    opens = OpenOptions(audit_as_for_a_release, url, handout, forget_handout, groups, correction)
    if not is_term(term):  # The name may be mistyped.
        click.echo(f"{term} is a new term, so its students get new links.")
    run_grading(homework, (), None, term, name, opens=opens, **flags)


@click.command()
@click.argument("term", metavar="DIR", type=PATH)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, metavar="N", help="Default: 8642."
)
@click.option(
    "--host", default="127.0.0.1", metavar="ADDRESS", help="127.0.0.1 or ::1: never the network."
)
@_url_option
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Attempts at once. Default: one a core."
)
@scheduler_option
@click.option(
    "--upload-mb",
    type=click.FloatRange(0.01, 500),
    default=50,
    metavar="N",
    help="The most that one attempt may hold. Default: 50.",
)
def serve(
    term: Path,
    port: int,
    host: str,
    url: str,
    jobs: int | None,
    scheduler: str | None,
    upload_mb: float,
) -> None:
    """Take students' attempts and grade them at once, with the app of `mark` for staff.

    DIR is the --term folder of `open`. Stop with Ctrl-C.
    """
    from .._portal import server

    server.serve(term, host, port, url, jobs, upload_mb, scheduler)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--yes", "-y", is_flag=True, help="Do not ask, although it is not due yet.")
@unmarked_option
@as_graded_option
def publish(folder: Path, yes: bool, allow_unmarked: bool, as_graded: bool) -> None:
    """Let students read their grades and feedback on the server.

    DIR is an assignment's folder in its term, such as fall/hw2. It stops for the same reasons as
    `export`. A later change stays unseen until you publish again.
    """
    from .._export.outgoing import Options
    from .._export.wording import Wording
    from .._services.publication import BeforeDue, publish_class

    graded = opened(folder)
    wording = Wording(where_to_mark="in the app", where_to_settle="in the app")
    options = Options(published(graded), allow_unmarked, as_graded, wording=wording)
    try:
        done = publish_class(graded, options, before_due=yes)
    except BeforeDue as doubt:
        if not is_confirmed(f"{doubt} Publish anyway?"):
            click.echo("Nothing was published.")
            sys.exit(1)
        done = publish_class(graded, options, before_due=True)
    click.echo("\n".join(done.lines()))


@click.command()
@click.argument("term", metavar="DIR", type=PATH)
@click.option(
    "--out",
    type=PATH,
    default=".",
    metavar="PATH",
    help="A .tar or .tar.gz file, or a folder for one that is named by the time. Default: here.",
)
def backup(term: Path, out: Path) -> None:
    """Save a whole term in one file. The server can keep running.

    To restore it, unpack it with `tar -xf FILE`, and run `autograder restore`.
    """
    from .._services.backup import back_up_term

    click.echo(back_up_term(term, out))


@click.command()
@click.argument("term", metavar="DIR", type=PATH)
@click.option("--from", "old", type=PATH, metavar="OLD", help="The term that it replaces.")
@click.option("--new-links", is_flag=True, help="That term is lost. Replace everybody's link.")
def restore(term: Path, old: Path | None, new_links: bool) -> None:
    """Make an unpacked backup ready to serve.

    No link that was replaced since then works again, and no receipt's number is given twice.
    """
    from .._services.restore import restore_term

    if (old is not None) == new_links:
        raise click.UsageError("Give either --from or --new-links.")
    click.echo(restore_term(term, old))
