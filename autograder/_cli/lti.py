"""`autograder lti`: connects a term's server to one course of an LMS, and says how that stands."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .._errors import UserError
from .shared import PATH

if TYPE_CHECKING:
    from .._model.lti import Platform, Tool
    from .._services.term import OpenTerm


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--moodle", metavar="URL", help="The address of your Moodle.")
@click.option("--canvas", metavar="URL", help="The address of your Canvas.")
@click.option("--site", metavar="URL", help="That of another LMS. It needs the next four too.")
@click.option("--issuer", metavar="TEXT", help="The LMS's issuer, or platform id.")
@click.option("--login-url", metavar="URL", help="Its address for authentication requests.")
@click.option("--token-url", metavar="URL", help="Its address for access tokens.")
@click.option("--keys-url", metavar="URL", help="The address of its key set.")
@click.option("--client-id", metavar="ID", help="What the LMS gave the tool.")
@click.option("--deployment", metavar="ID", help="What the LMS gave the tool's deployment.")
@click.option("--course", metavar="ID", help="The one course that may launch. '' ends the tie.")
@click.option(
    "--trust-usernames/--no-trust-usernames",
    default=None,
    help="Whether only the institution sets Moodle's usernames. If so, one makes a match.",
)
@click.option("--confirm", is_flag=True, help="Show the likely matches, and ask to take them.")
@click.option(
    "--same", nargs=2, multiple=True, metavar="USER STUDENT", help="This LMS user is that student."
)
@click.option("--new", multiple=True, metavar="USER", help="This LMS user is a new student.")
@click.option("--untie", multiple=True, metavar="HW", help="Forget which column gets its grades.")
def lti(
    folder: Path,
    course: str | None,
    trust_usernames: bool | None,
    confirm: bool,
    same: tuple[tuple[str, str], ...],
    new: tuple[str, ...],
    untie: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Let students come from an LMS by LTI 1.3, which brings the roster and gets the grades.

    DIR is the --term folder of `open`. With no option, it tells the next step, and what was sent
    and what failed. A running server takes up each change.
    """
    from .._services import lti as stored
    from .._services.links import start_links
    from .._services.lti_roster import match_again, settle
    from .._services.term import open_term

    stored.require_the_library()
    from .._portal.lti.protocol import new_keys

    term = open_term(folder)
    start_links(term)
    stored.start_tool(term, new_keys)
    if given := {name: it.strip() for name, it in flags.items() if it is not None}:
        stored.change_tool(term, lambda it: replace(it, platform=_platform(it.platform, given)))
    if course is not None:
        stored.change_tool(term, lambda it: _tied(it, course.strip()))
    if trust_usernames is not None:
        stored.change_tool(term, lambda it: replace(it, trusts_usernames=trust_usernames))
        match_again(term)
    if untie:
        stored.change_tool(term, lambda it: _untied(it, untie))
    if same or new:
        settle(term, {user: _id_of(term, typed) for user, typed in same} | dict.fromkeys(new))
    if confirm:
        _confirm(term)
    tool = stored.tool_of(term)
    assert tool
    click.echo("\n".join(_status(term, tool) if tool.course else _next_step(term, tool)))


def _platform(old: "Platform | None", given: dict[str, str]) -> "Platform":
    from .._model.lti import CANVAS, MOODLE, OTHER
    from .._services.lti import origin_of, usual_platform

    kinds = {"moodle": MOODLE, "canvas": CANVAS, "site": OTHER}
    sites = [usual_platform(kind, given.pop(it)) for it, kind in kinds.items() if it in given]
    if len(sites) > 1 or not (start := sites[0] if sites else old):
        raise UserError("Give the LMS's address as one of --moodle, --canvas and --site.")
    origin_of(start.site)
    if old:
        start = replace(start, client_id=old.client_id, deployment=old.deployment)
    platform = replace(start, **given)
    if missing := [
        f"--{name.replace('_', '-')}" for name, it in asdict(platform).items() if not it
    ]:
        raise UserError(f"Give {', '.join(missing)} too. The LMS shows them with the tool.")
    for url in (platform.login_url, platform.token_url, platform.keys_url):
        origin_of(url)
    return platform


def _tied(tool: "Tool", course: str) -> "Tool":
    if not tool.platform:
        raise UserError("Describe the LMS first. Run this without --course for the steps.")
    return replace(tool, course=course)


def _untied(tool: "Tool", names: tuple[str, ...]) -> "Tool":
    if unknown := [it for it in names if it not in tool.columns]:
        raise UserError(
            f"{unknown[0]} has no column. These do: {', '.join(tool.columns) or 'none'}."
        )
    return replace(tool, columns={k: it for k, it in tool.columns.items() if k not in names})


def _id_of(term: "OpenTerm", typed: str) -> str:
    if (student := term.term.student_called(typed)) is None:
        raise UserError(f"{typed} is not the id or email of one student of the term.")
    return student.id


def _confirm(term: "OpenTerm") -> None:
    from .._services.lti_roster import likely_pairs, settle

    if not (pairs := likely_pairs(term)):
        raise UserError("No match waits that has only one candidate.")
    click.echo("\n".join(_may_be(term, user, [id]) for user, id in pairs.items()))
    click.confirm("Each will see that student's work and get their grades. Right?", abort=True)
    settle(term, pairs)


def _may_be(term: "OpenTerm", user: str, ids: list[str]) -> str:
    from .._services.lti import listing_of

    member, students = listing_of(term)["members"][user], term.term.enrolment.students
    known = ", ".join(
        filter(None, [member["name"], *member["vouched"].values(), *member["claimed"]])
    )
    others = " or ".join(f"{id} ({students[id].name})" for id in ids) or "new"
    return f"  LMS user {user} ({known}) may be {others}"


def _next_step(term: "OpenTerm", tool: "Tool") -> list[str]:
    import shlex

    from .._services.lti import address_of

    lines = [
        "Add an LTI 1.3 tool to the LMS, with these:\n",
        f"  Tool and redirect URL   {address_of(term, 'launch')}",
        f"  Initiate login URL      {address_of(term, 'login')}",
        f"  Public keyset URL       {address_of(term, 'keys')}",
        "\nOr, in place of the keyset, this public key:\n",
        tool.public_key,
    ]
    if not address_of(term, "").startswith("https:"):
        lines.append("Only this machine can reach those. For others, start `serve` with --url.")
    if tool.platform:
        return [
            *lines,
            f"{tool.platform.kind} at {tool.platform.site} is stored, but no course is tied yet.",
            "Next, add a link to the tool in your course, and open it as a teacher.",
        ]
    return [
        *lines,
        "Let it read names and the roster, and send grades. Then give what the LMS shows:\n",
        f"  autograder lti {shlex.quote(str(term.path))} --moodle URL --client-id ID "
        "--deployment ID",
    ]


def _status(term: "OpenTerm", tool: "Tool") -> list[str]:
    from .._model.lti import CANVAS
    from .._model.words import counted
    from .._services.lti import grades_line, listing_of
    from .._services.lti_roster import held
    from .._submissions.files import some

    assert tool.platform
    listing, waiting = listing_of(term), held(term)
    title = f" ({tool.course_title})" if tool.course_title else ""
    lines = [f"Tied to the course {tool.course}{title} at {tool.platform.site}."]
    if tool.platform.kind == CANVAS:
        lines.append("Scores go with our late penalty taken off. See that Canvas takes none too.")
    if listing["read_at"]:
        count = counted(len(listing["members"]), "student")
        lines.append(f"Its roster has {count}, and was read at {listing['read_at']}.")
    elif not listing["fault"]:
        lines.append("Its roster is not read yet. With `serve` running, open a link as a teacher.")
    if listing["fault"]:
        lines.append(f"The last reading failed, and nobody was withdrawn. {listing['fault']}")
    if waiting:
        lines.append(
            "These cannot sign in or get grades until you give --confirm, --same or --new:"
        )
        lines += [_may_be(term, user, ids) for user, ids in waiting.items()]
        if not tool.trusts_usernames and any(
            "login" in listing["members"][user]["vouched"] for user in waiting
        ):
            lines.append("If nobody chooses their own username there, give --trust-usernames.")
    students, alike = term.term.enrolment.students, {id for it in waiting.values() for id in it}
    others = [id for id, it in students.items() if it.is_in_class and not it.lti_user]
    if listing["read_at"] and (others := sorted(set(others) - alike)):
        lines.append(f"Not found in the LMS, and still in the class: {some(others, 30)}.")
    return [*lines, *(f"{name}: {grades_line(term, name)}" for name in term.openings())]
