"""`export`: final scores, filled into the sheet that was downloaded from the LMS."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import UserError
from .._export.outgoing import Options, Outgoing, told
from .._export.status import as_left, sending_now
from .._export.wording import Who, Wording
from .._folders import write_whole
from .._gradebook.grade import Grade, Gradebook
from .._gradebook.matters import is_group_work
from .._lms.identities import identifiers, pair_up
from .._lms.roster import Person, read_people
from .._lms.system import TEAM_ID, WhichColumn
from .._lms.systems import BY_NAME, SERVICES, SHEETS
from .._lms.teams import match_teams
from .._model.decisions import Action, GroupWork
from .._model.records import Records, Roll, Standing
from .._sheets import Sheet, to_number
from .._store.database import back_up
from .._submissions.attempts import ANONYMOUS, attempt_key
from .._submissions.files import printable, some
from .graded_class import GradedClass
from .sent import changing_sent_record

_DOWNLOAD_AGAIN = "Download the work and this sheet again, and grade with the sheet as {}."
_IN_A_GROUP = told(
    "Not in the download, so Canvas gives them their group's grade",
    "Where a whole group handed in nothing, enter its zero in Canvas.",
)
_ONE_UPLOAD = told(
    "Have the same upload, so are one group, but would get different scores",
    "Canvas gives any member's score to them all. Give them one score.",
)
_LISTED_APART = told(
    "In another download than most, which may list their group under another member",
    "Canvas gives a group the score of its last row. Before you upload, see that no group has two.",
)
_GRADED_IN_POINTS = (
    "Complete/Incomplete turns any score above 0 into full points. "
    'Is "Display Grade as" something else in the settings of Canvas\'s assignment?'
)


def may_hide_groups(records: Records) -> bool:
    """Whether a student who seems to have handed in nothing may be in somebody's group."""
    systems = {attempt["lms"] for attempt in records.roll.attempts.values()}
    is_hidden = any(BY_NAME[name].hides_groups for name in systems & BY_NAME.keys())
    return is_hidden and "link" not in records.facts


def group_work_answer(marker: str, is_group: bool) -> Action:
    said = "one grade to a whole group" if is_group else "each student their own grade"
    return Action(marker, f"Said that Canvas gives {said}.", [GroupWork(is_group_work=is_group)])


@dataclass(frozen=True)
class FilledSheet:
    """The outcome of an export: the sheet that was written, and who was left out."""

    summary: str
    path: Path
    outgoing: Outgoing
    next_steps: list[str]

    def lines(self) -> list[str]:
        """All that a terminal shows."""
        outgoing = self.outgoing
        summary = f"{self.summary}: {self.path}"
        return [summary, *outgoing.lines(), *outgoing.still_to_do(), "", *self.next_steps]


def export_sheet(
    lms: str,
    graded: GradedClass,
    sheet: Path,
    out: Path,
    column: str | None,
    options: Options,
    sender: str,
) -> FilledSheet:
    """Write the sheet to upload to `out`, and record that `sender` did."""
    book, records, say = graded.book, graded.records, options.wording
    table, kind, people = read_people(sheet)
    if kind != lms:
        raise UserError(f"{sheet} is not {SHEETS[lms].title}. Give that file as it was downloaded.")
    table.each_row()
    if out.exists() and out.samefile(sheet):
        raise UserError(f"{out} is the downloaded sheet. Give --out another name.")
    if out.suffix.lower() == ".xlsx":
        raise UserError("The LMS takes back a CSV file. Give --out a name that ends in .csv.")
    form, grades = SHEETS[lms], list(book.grades.values())
    try:
        at, maximum = form.grade_column(table, records.assignment, column)
    except WhichColumn as error:
        choices = ", ".join(map(repr, error.choices))
        raise UserError(f"{error} Give {say.column} one of: {choices}.") from None
    names = _names_from_the_download(lms, records.roll)
    standings = form.standings(table, list(names.values()))
    if not (pairs := _pair_up(lms, people, standings, names, grades)):
        raise UserError(_why_nobody(sheet, grades, say))
    is_pulled = "link" in records.facts
    again = "Pull and grade again." if is_pulled else _DOWNLOAD_AGAIN.format(say.roster)
    takes_extra_credit = SERVICES[lms].takes_extra_credit
    outgoing = Outgoing(book, options, maximum, takes_extra_credit, again, is_exact=not is_pulled)
    # One row's score reaches a whole group, so a zero for one member would be everybody's.
    is_group = (
        is_group_work(book) if BY_NAME[lms].hides_groups and may_hide_groups(records) else False
    )

    apart = set() if is_group is False else _listed_apart(records)
    split = _split_groups(book, apart)

    filled: dict[int, Grade] = {}
    for index, person in enumerate(people):
        if index not in pairs:
            name = Who(person.aliases[lms], person.name)
            outgoing.leave(told("In the sheet, but matched with no submission"), name)
            continue
        grade, now = grades[pairs[index]], standings.get(person.row, {})
        if is_group and not grade.student["handed_in"]:
            outgoing.leave(_IN_A_GROUP, Who.of(grade))
            continue
        if grade.id in split:
            outgoing.leave(_ONE_UPLOAD, Who.of(grade))
            continue
        closed = form.why_closed(table, person.row, at)
        if why := told(closed) if closed else outgoing.why_held(grade, now):
            outgoing.leave(why, Who.of(grade))
            continue
        filled[person.row] = grade
        if is_group and grade.id in apart:
            outgoing.tell(_LISTED_APART, Who.of(grade))
        if _fill(table, person.row, at, outgoing.score(grade)):
            outgoing.tell(told("Had another score, which was replaced"), Who.of(grade))
        if now.get("seconds_late") and not grade.late.sentence and "lms" not in grade.student:
            outgoing.tell(told("Late by the sheet, but nothing was deducted"), Who.of(grade))
    matched = set(pairs.values())
    for index, grade in enumerate(grades):
        if index not in matched and (grade.student["handed_in"] or grade.final_score is not None):
            outgoing.tell(told("Not found in the sheet, so not exported"), Who.of(grade))
    outgoing.let_go("exported", list(filled.values()))
    if is_group is None:
        _ask_about_groups(list(filled.values()), say)
    scores = [outgoing.score(it) for it in filled.values()]
    has_partial_credit = any(0 < it < (maximum or book.maximum) for it in scores)
    if _about_lateness(list(filled.values())):
        _require(options, "Late penalties are taken off already. Is the LMS's own turned off?")
    # A pull has read this setting, and a sheet does not show it.
    if lms == "canvas" and has_partial_credit and not is_pulled:
        _require(options, _GRADED_IN_POINTS)
    graded.record_sent(filled.values())
    write_whole(out, table.rewritten(form.upload(table, at, list(filled))))
    held = {it.who.id for it in outgoing.remarks if it.is_left_alone}
    graded.set_facts({"left_out": sorted(held & {grades[index].id for index in matched})})
    with changing_sent_record(graded) as record:
        record["last"] = sending_now(sender, SERVICES[lms].title, is_sheet=True)
        for grade in filled.values():
            # Where a push has put this very score into the LMS, that is still known.
            if record["grades"].get(grade.id) != as_left(grade, book, "pushed"):
                record["grades"][grade.id] = as_left(grade, book, "in_sheet")
    back_up(graded.folder.database)
    steps = form.next_steps([grade.student for grade in filled.values()])
    return FilledSheet(
        f"Filled in {table.header[at]!r} for {len(filled)} of {len(people)} students",
        out,
        outgoing,
        [*steps, *_about_lateness(list(filled.values()))],
    )


def _require(options: Options, question: str) -> None:
    if not options.is_confirmed(question):
        raise UserError("Nothing was exported. Change that setting in the LMS, and export again.")


def _split_groups(book: Gradebook, apart: set[str]) -> set[str]:
    """The students who share one upload, but would get different scores.

    That happens where two downloads listed the upload under two members.
    """
    sharing = defaultdict(list)
    for id, attempt in book.records.roll.attempts.items():
        if attempt["order"] and book.grades[id].final_score is not None:
            sharing[attempt["digest"], tuple(attempt["order"])].append(book.grades[id])
    groups = (it for it in sharing.values() if len({grade.final_score for grade in it}) > 1)
    ids = ({grade.id for grade in group} for group in groups)
    return {id for group in ids if group & apart for id in group}


def _listed_apart(records: Records) -> set[str]:
    """The students whose work is not in the download that holds most of the class's.

    One download lists each group once. Across two, a new upload leaves no sign of whose it is.
    """
    attempts = records.roll.attempts
    owners = {attempt_key(id, attempt["digest"]): id for id, attempt in attempts.items()}
    held = (owners.keys() & keys for keys in records.facts.get("downloads", {}).values())
    most = max(held, key=len, default=set(owners))
    return {id for key, id in owners.items() if key not in most}


def _ask_about_groups(grades: Sequence[Grade], say: Wording) -> None:
    if absent := [
        printable(say.student(Who.of(it))) for it in grades if not it.student["handed_in"]
    ]:
        raise UserError(
            f"Nothing was exported. Is this group work? These are not in the download, and would "
            f"get a score: {some(absent, 5)}. Canvas lists a group's work under one member, and "
            f"gives any member's score to them all. Answer once: {say.group_work}."
        )


def _names_from_the_download(lms: str, roll: Roll) -> dict[int, str]:
    """The names, by index, of the students whom no sheet has described. Any may be a team."""
    names = {}
    for index, (id, student) in enumerate(roll.students.items()):
        if student["handed_in"] and "lms" not in student and TEAM_ID not in student["aliases"]:
            attempt = roll.attempts.get(id)
            if lms in student["aliases"] or (attempt and attempt["lms"] == lms):
                names[index] = student["name"]
    return names


def _pair_up(
    lms: str,
    people: Sequence[Person],
    standings: dict[int, Standing],
    names: dict[int, str],
    grades: Sequence[Grade],
) -> dict[int, int]:
    """Map each person's index to their grade's. A team graded as a student goes by its name."""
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


def _why_nobody(sheet: Path, grades: Sequence[Grade], say: Wording) -> str:
    if any(ANONYMOUS in grade.student["aliases"] for grade in grades):
        return (
            "The download was anonymous, and no sheet has its ids. Use `autograder pull` and "
            "`push`, which work while students are anonymous, or enter grades.csv's scores by hand."
        )
    return (
        f"No student in {sheet} is among those graded. Check that it is this assignment's "
        f"sheet, or grade with a list that has both sets of ids as {say.roster}."
    )


def _fill(table: Sheet, row: int, at: int, score: float) -> bool:
    """Put in one score. Returns whether the cell held another."""
    old, cells = table.cell(row, at), table.rows[row]
    cells += [""] * (at + 1 - len(cells))
    cells[at] = f"{score:.2f}".replace(".", table.decimal_mark)
    return bool(old) and to_number(old) != score


def _about_lateness(grades: Sequence[Grade]) -> list[str]:
    """A warning against a double late penalty, unless a pull has told whether the LMS takes one."""
    is_unsure = any(it.penalty and "is_charged" not in it.student.get("lms", {}) for it in grades)
    warning = "Late penalties are taken off already. See that the LMS takes none too."
    return [warning] if is_unsure else []
