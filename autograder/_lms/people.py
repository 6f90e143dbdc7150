"""Who a sheet's rows are about, and who in one list is who in another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._sheets import Sheet, fold, heading, read_sheet, without_zeros
from .._submissions.attempts import ANONYMOUS
from .systems import LASTING_IDS, OWN_IDS, SHEETS

# A plain `id` may be any of the others. The order is that of trust.
_SHARED_IDS = ("sis", "login", "email")
_KINDS = (*OWN_IDS, "id", *_SHARED_IDS)

Identifiers = list[tuple[str, str]]
"""One person's identifiers, each as its kind and its value."""


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    aliases: dict[str, str]


_COLUMNS = {
    "id": ("id", "student id", "sid", "student number", "user id", "identifier", "student"),
    "sis": ("sis user id", "sis id", "sis", "id number", "org defined id"),
    "login": ("sis login id", "username", "login", "login id", "net id"),
    "email": ("email", "email address"),
}


def read_people(path: Path) -> tuple[Sheet, str, list[Person]]:
    """A list of students, with the name of the LMS whose sheet it is, or else "id"."""
    known = {heading(name) for names in _COLUMNS.values() for name in names}
    # Moodle's headings may be in any language, but it always has many.
    sheet = read_sheet(
        path,
        lambda row: bool(row & known) or len(row) >= 7,
        "a column called student, id, username or email",
    )
    columns = {kind: sheet.column(*names) for kind, names in _COLUMNS.items()}
    columns["name"] = sheet.column("name", "full name", "student name", "student")
    first = sheet.column("first name", "given name")
    last = sheet.column("last name", "surname", "family name")
    kind = next((name for name, known in SHEETS.items() if known.recognizes(sheet)), "id")
    if kind in SHEETS:
        columns |= SHEETS[kind].columns(sheet)
    full = columns.pop("name")
    people = []
    for row in sheet.body:
        aliases = {key: cell for key, at in columns.items() if (cell := sheet.cell(row, at))}
        if kind in SHEETS:
            aliases[kind] = SHEETS[kind].own_id(aliases.get(kind, ""))
        name = "" if full == columns["id"] else sheet.cell(row, full)
        name = name or f"{sheet.cell(row, first)} {sheet.cell(row, last)}"
        if kind == "id" or aliases.get(kind):
            people.append(Person(row, " ".join(name.split()), aliases))
    return sheet, kind, people


def identifiers(aliases: dict[str, str], own_id: str = "") -> Identifiers:
    if ANONYMOUS in aliases:
        own_id = ""  # It may be all digits, and so look like a user's.
    pairs = [(kind, value) for kind, value in aliases.items() if kind in _KINDS]
    if own_id and own_id not in (aliases.get(kind) for kind in OWN_IDS):
        pairs.append(("id", own_id))
    return pairs


def pair_up(left: Sequence[Identifiers], right: Sequence[Identifiers]) -> dict[int, int]:
    """Who on the left is who on the right, by index. A doubtful match is no match."""
    pairs: dict[int, int] = {}
    kinds = [(kind, kind) for kind in _KINDS]
    kinds += [(a, b) for a in _KINDS for b in _KINDS if a != b and "id" in (a, b)]
    kinds += [(a, b) for a in _SHARED_IDS for b in _SHARED_IDS if a != b]
    for key in (fold, without_zeros):
        for left_kind, right_kind in kinds:
            taken = set(pairs.values())
            index = defaultdict(set)
            for j, person in enumerate(right):
                for kind, value in person:
                    if kind == right_kind and j not in taken:
                        index[key(value)].add(j)
            found = {
                (i, j)
                for i, person in enumerate(left)
                for kind, value in person
                if kind == left_kind and i not in pairs and len(index[key(value)]) == 1
                for j in index[key(value)]
                if not _told_apart(person, right[j])
            }
            lefts, rights = Counter(i for i, _ in found), Counter(j for _, j in found)
            pairs.update({i: j for i, j in found if lefts[i] == rights[j] == 1})
    return pairs


def _told_apart(one: Identifiers, other: Identifiers) -> bool:
    ids = ((dict(one).get(kind), dict(other).get(kind)) for kind in LASTING_IDS)
    return any(a and b and without_zeros(a) != without_zeros(b) for a, b in ids)
