"""Names the members of teams that a download lists as if they were people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from .._model.records import Student
from .._submissions.attempts import Attempt, Author
from .system import TEAM_ID
from .systems import BY_NAME

_Member = TypeVar("_Member")


def name_members(attempts: Sequence[Attempt], students: Sequence[Student]) -> None:
    """If these students are in teams, make each team's attempt theirs."""
    members = [(it["lms"]["team"], it) for it in students if "team" in it.get("lms", {})]
    # Within one download, two names that read alike are two teams. Across two, they are one.
    downloads = defaultdict(list)
    for attempt in attempts:
        downloads[attempt.source, attempt.path].append(attempt)
    for (source, _), own in downloads.items():
        lms = BY_NAME.get(source)
        if not (members and lms and lms.team_key):
            continue
        names = {index: attempt.authors[0].name for index, attempt in enumerate(own)}
        teams = match_teams(names, members, lms.team_key)
        for index, attempt in enumerate(own):
            team = attempt.authors[0]
            attempt.team_id, number = team.id, team.aliases.get(lms.name, "")
            attempt.authors = [
                Author(lms.name, it["id"], "", it["name"], it["aliases"] | {TEAM_ID: number})
                for it in teams.get(index, [])
            ]
            if not attempt.authors:
                attempt.authors = [Author(lms.name, attempt.label, "", team.name, {TEAM_ID: ""})]
                attempt.notes.append(
                    "The roster has no one team of this name, so it has no members."
                )


def match_teams(
    names: Mapping[int, str], members: Sequence[tuple[str, _Member]], key: Callable[[str], str]
) -> dict[int, list[_Member]]:
    """The members for each of a download's names. Where two names read alike, neither has any."""
    teams: dict[str, list[_Member]] = defaultdict(list)
    for team, member in members:
        teams[key(team)].append(member)
    listed = Counter(map(key, {team for team, _ in members}))
    found = Counter(map(key, names.values()))
    return {i: teams[key(it)] for i, it in names.items() if listed[key(it)] == found[key(it)] == 1}
