"""Whose work a run's attempts are, by its rosters and by what the results folder knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import UserError
from .._gradebook.marks import drop_empty_rows, read_rows
from .._lms.pulled import Pulled, one_pulled
from .._lms.roster import Roster, pulled_roster, read_roster
from .._lms.system import TEAM_ID
from .._lms.systems import BY_NAME, SERVICES
from .._lms.teams import name_members
from .._model.students import Link
from .._store.decisions import read_decisions
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord
from .._submissions.attempts import LOOSE, PLAIN, Attempt
from .._submissions.listing import some


@dataclass(frozen=True)
class Enrolment:
    link: Link | None
    rosters: list[Roster]
    notes: list[str]


def enrol(
    attempts: Sequence[Attempt],
    paths: Sequence[Path],
    roster: Path | None,
    folder: ResultsFolder,
    earlier: ClassRecord | None,
) -> Enrolment:
    """Teams' attempts get their members, and `earlier` loses teams that it took for students."""
    pulled, link = one_pulled(paths), earlier.get("lms") if earlier else None
    if pulled and link not in (None, pulled["lms"]):
        raise UserError(
            f"{folder.path} holds the class of {link and link['url']}, and this download is from "
            f"{pulled['lms']['url']}. Choose another --out."
        )
    link = pulled["lms"] if pulled else link
    rosters = [pulled_roster(pulled)] if pulled else []
    if link:
        _refuse_other_ids(attempts, earlier, link)
    if roster:
        # What was pulled is more exact than any sheet.
        authors = None if link else [attempt.authors[0] for attempt in attempts]
        rosters.append(read_roster(roster, authors))
    listed = [student for each in rosters for student in each.students if "lms" in student]
    name_members(attempts, listed or (earlier["students"] if earlier else []))
    if earlier and any(attempt.team_id for attempt in attempts):
        _forget_teams(attempts, folder, earlier)
    return Enrolment(link, rosters, _withdrawn(pulled, earlier) if pulled and earlier else [])


def _withdrawn(pulled: Pulled, earlier: ClassRecord) -> list[str]:
    had = {it["id"] for it in earlier["students"] if "time" in it.get("lms", {})}
    ids = [it["id"] for it in pulled["students"] if not it["folder"] and it["id"] in had]
    note = (
        f"The LMS no longer has the work of {some(ids, 30)}. What was pulled before still counts "
        "here, but `push` sends its grade only with --as-graded."
    )
    return [note] if ids else []


def notes_on_times(record: ClassRecord) -> list[str]:
    """For work that has no time, where a sheet could give it one."""
    notes = []
    for lms in BY_NAME.values():
        ids = [
            student["id"]
            for student in record["students"]
            if student["id"] in record["attempts"]
            and record["attempts"][student["id"]]["lms"] == lms.name
            and not student["submitted_at"]
        ]
        if ids and lms.without_time:
            notes.append(f"No time is known for the work of {some(ids, 5)}. {lms.without_time}")
    return notes


def _refuse_other_ids(attempts: Sequence[Attempt], earlier: ClassRecord | None, link: Link) -> None:
    sources = {attempt.authors[0].source for attempt in attempts}
    sources |= {attempt["lms"] for attempt in earlier["attempts"].values()} if earlier else set()
    if sources - {"", PLAIN, LOOSE, SERVICES[link["name"]].id_kind}:
        raise UserError(
            "The pulled work and the other download number students differently, so one "
            "student's grade could reach another. Grade each into its own --out."
        )


def _forget_teams(attempts: Sequence[Attempt], folder: ResultsFolder, earlier: ClassRecord) -> None:
    """A team's id may be a member's number too, so nothing of the one may pass to the other."""
    sources = {attempt.authors[0].source for attempt in attempts if attempt.team_id}
    teams = {
        student["id"]
        for student in earlier["students"]
        if student["id"] in earlier["attempts"]
        and earlier["attempts"][student["id"]]["lms"] in sources
        and TEAM_ID not in student["aliases"]
    }
    if not teams:
        return
    decisions = read_decisions(folder)
    marked = {key.student for action in decisions.actions for key in action.values}
    if teams & (marked | read_rows(folder, earlier).keys()):
        raise UserError(
            f"{folder.path} was graded without the teams' members, and staff have marked its "
            "teams as students. To keep those marks, grade without --roster: `export` matches "
            "teams by name. To have a row for each member, choose another --out."
        )
    drop_empty_rows(folder, earlier, teams)
    for id in teams:
        del earlier["attempts"][id]
        for name in (f"results/{id}.json", f"feedback/{id}.html"):
            (folder.path / name).unlink(missing_ok=True)
    earlier["students"] = [it for it in earlier["students"] if it["id"] not in teams]
