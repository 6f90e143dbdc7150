"""Finds who in one list of people is who in another, by their ids and names."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from .._model.records import Student
from .._model.term import Identifiers
from .._sheets import fold, without_zeros
from .._submissions.attempts import ANONYMOUS
from .system import TEAM_ID
from .systems import LASTING_IDS, OWN_IDS, SERVICES

# A plain `id` may be any of the others. The order is that of trust.
_SHARED_IDS = ("sis", "login", "email")
_KINDS = (*OWN_IDS, "id", *_SHARED_IDS)
PASSING_IDS = SERVICES.keys() - LASTING_IDS
"""The systems whose downloads and sheets number students anew in each assignment."""


def identifiers(aliases: dict[str, str], own_id: str = "") -> Identifiers:
    """The ids by which a person can be matched, each with its kind."""
    if ANONYMOUS in aliases:
        own_id = ""  # It may be all digits, and so look like a user's.
    pairs = [(kind, value) for kind, value in aliases.items() if kind in _KINDS]
    if own_id and own_id not in (aliases.get(kind) for kind in OWN_IDS):
        pairs.append(("id", own_id))
    return pairs


def lasting_identifiers(student: Student) -> Identifiers:
    """A student's identifiers that are the same in every assignment."""
    if TEAM_ID in student["aliases"] and not student["aliases"][TEAM_ID]:
        return []  # A team with no members.
    own = identifiers(student["aliases"], student["id"])
    return list(dict.fromkeys(pair for pair in own if pair[0] not in PASSING_IDS))


def has_passing_id(student: Student) -> bool:
    """Whether their id is a number that means somebody else in another assignment or list."""
    return any(student["aliases"].get(kind) == student["id"] for kind in PASSING_IDS)


def name_key(name: str) -> tuple[str, ...]:
    """A key for a name that is the same for "Sample, Ida" and "Ida Sample"."""
    return tuple(sorted(fold(name).replace(",", " ").split()))


def is_coincidence(one: Student, other: Student) -> bool:
    """Whether all that two people share is that one's passing number is the other's plain id."""
    if not has_passing_id(other) or one["aliases"].keys() & PASSING_IDS:
        return False
    names = name_key(one["name"]), name_key(other["name"])
    is_one_person = pair_up([lasting_identifiers(one)], [lasting_identifiers(other)])
    return all(names) and names[0] != names[1] and not is_one_person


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
