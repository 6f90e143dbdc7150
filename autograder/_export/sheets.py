"""Final scores, filled into the sheet that was downloaded from the LMS."""

from collections.abc import Sequence
from pathlib import Path

from .._errors import UserError
from .._folders import write_whole
from .._gradebook.model import Grade, Gradebook
from .._lms.people import Person, identifiers, pair_up, read_people
from .._lms.system import TEAM_ID
from .._lms.systems import BY_NAME, SERVICES, SHEETS
from .._lms.teams import match_teams
from .._model.assignment import Assignment
from .._model.students import Standing
from .._sheets import Sheet, to_number
from .._submissions.attempts import ANONYMOUS
from .outgoing import Outgoing, Remark, label, who

_DOWNLOAD_AGAIN = "Download the work and this sheet again, and grade with the sheet as --roster."


def export_sheet(
    lms: str,
    gradebook: Gradebook,
    sheet: Path,
    out: Path,
    *,
    column: str | None,
    allow_unmarked: bool,
    as_graded: bool = False,
) -> list[str]:
    """Write the sheet to upload to `out`, and return what to tell the person."""
    table, kind, people = read_people(sheet)
    if kind != lms:
        raise UserError(f"{sheet} is not {SHEETS[lms].title}. Give that file as it was downloaded.")
    table.each_row()
    if out.exists() and out.samefile(sheet):
        raise UserError(f"{out} is the downloaded sheet. Give --out another name.")
    if out.suffix.lower() == ".xlsx":
        raise UserError("The LMS takes back a CSV file. Give --out a name that ends in .csv.")
    form, grades = SHEETS[lms], gradebook.grades
    assignment = Assignment(gradebook.record["assignment"], gradebook.record["title"], ())
    at, maximum = form.grade_column(table, assignment, column)
    names = _names_from_the_download(lms, gradebook)
    standings = form.standings(table, list(names.values()))
    if not (pairs := _pair_up(lms, people, standings, names, grades)):
        raise UserError(_why_nobody(sheet, grades))
    is_pulled = "lms" in gradebook.record
    outgoing = Outgoing(
        gradebook,
        maximum,
        SERVICES[lms].takes_extra_credit,
        "Pull and grade again." if is_pulled else _DOWNLOAD_AGAIN,
        allow_unmarked,
        as_graded,
        is_exact=not is_pulled,
    )

    filled: dict[int, Grade] = {}
    for index, person in enumerate(people):
        if index not in pairs:
            name = who(person.aliases[lms], person.name)
            outgoing.leave(Remark("In the sheet, but matched with no submission"), name)
            continue
        grade, now = grades[pairs[index]], standings.get(person.row, {})
        closed = form.why_closed(table, person.row, at)
        if why := Remark(closed) if closed else outgoing.why_held(grade, now):
            outgoing.leave(why, label(grade))
            continue
        filled[person.row] = grade
        if _fill(table, person.row, at, outgoing.score(grade)):
            outgoing.remark("Had another score, which was replaced", label(grade))
        if now.get("seconds_late") and not grade.lateness and "lms" not in grade.student:
            outgoing.remark("Late by the sheet, but nothing was deducted", label(grade))
    matched = set(pairs.values())
    for index, grade in enumerate(grades):
        if index not in matched and (grade.student["handed_in"] or grade.final_score is not None):
            outgoing.remark("Not found in the sheet, so not exported", label(grade))
    outgoing.let_go("exported", list(filled.values()))
    write_whole(out, table.rewritten(form.upload(table, at, list(filled))))
    return [
        f"Filled in {table.header[at]!r} for {len(filled)} of {len(people)} students: {out}",
        *outgoing.lines(),
        *outgoing.still_open(),
        "",
        *form.next_steps([grade.student for grade in filled.values()]),
        *_about_lateness(list(filled.values())),
    ]


def _names_from_the_download(lms: str, gradebook: Gradebook) -> dict[int, str]:
    """By index, those whom no sheet has described yet. Any of them may be a team."""
    attempts = gradebook.record.get("attempts", {})
    return {
        index: it["name"]
        for index, it in enumerate(grade.student for grade in gradebook.grades)
        if it["handed_in"]
        and "lms" not in it
        and TEAM_ID not in it["aliases"]
        and (lms in it["aliases"] or (it["id"] in attempts and attempts[it["id"]]["lms"] == lms))
    }


def _pair_up(
    lms: str,
    people: Sequence[Person],
    standings: dict[int, Standing],
    names: dict[int, str],
    grades: Sequence[Grade],
) -> dict[int, int]:
    """Each person's grade, by index. A team that was graded as a student goes by its name."""
    known = [identifiers(it.student["aliases"], it.student["id"]) for it in grades]
    members = [
        (standings[person.row]["team"], index)
        for index, person in enumerate(people)
        if "team" in standings.get(person.row, {})
    ]
    teams: dict[int, list[int]] = {}
    if members and (key := BY_NAME[lms].team_key):
        teams = match_teams(names, members, key)
        known = [[] if index in names else ids for index, ids in enumerate(known)]
    pairs = pair_up([identifiers(person.aliases) for person in people], known)
    return pairs | {person: team for team, persons in teams.items() for person in persons}


def _why_nobody(sheet: Path, grades: Sequence[Grade]) -> str:
    if any(ANONYMOUS in grade.student["aliases"] for grade in grades):
        return (
            "The download was anonymous, and no sheet has its ids. Use `autograder pull` and "
            "`push`, which work while students are anonymous, or enter grades.csv's scores by hand."
        )
    return (
        f"No student in {sheet} is among those graded. Check that it is this assignment's "
        "sheet, or grade with a --roster that has both sets of ids."
    )


def _fill(table: Sheet, row: int, at: int, score: float) -> bool:
    """Put in one score. Returns whether the cell held another."""
    old, cells = table.cell(row, at), table.rows[row]
    cells += [""] * (at + 1 - len(cells))
    cells[at] = f"{score:.2f}".replace(".", table.decimal_mark)
    return bool(old) and to_number(old) != score


def _about_lateness(grades: Sequence[Grade]) -> list[str]:
    """Only a pull tells whether the LMS has a penalty of its own."""
    is_unsure = any(it.penalty and "is_charged" not in it.student.get("lms", {}) for it in grades)
    return ["Late penalties are taken off already. See that the LMS takes none too."] * is_unsure
