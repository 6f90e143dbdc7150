"""Says which of the term's students each of the LMS's learners is, and keeps the class in step.

A match opens a student's work, so only an id that the student cannot edit makes one. A learner who
merely looks like one of the term's students is held, until staff say who they are.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from time import time

from .._errors import UserError
from .._lms.identities import name_key
from .._lms.roster import listed_student
from .._model.lti import LtiListing, LtiMember
from .._model.term import TermStudent
from .._sheets import fold, without_zeros
from .._store.term_store import put_row
from .enrolment import Enrolling, enrolling_within
from .links import write_links
from .lti import LISTING, listing_of, tool_of
from .term import OpenTerm


def student_of(term: OpenTerm, user: str) -> TermStudent | None:
    return next((it for it in term.term.enrolment.students.values() if it.lti_user == user), None)


def take_roster(term: OpenTerm, course: str, members: dict[str, LtiMember]) -> None:
    """Bring the class in line with the LMS's whole list.

    It withdraws only those whom the LMS had listed before.
    """

    def take(listing: LtiListing) -> LtiListing:
        # Moodle 4.1 gives a login only in a launch.
        known = {user: it["vouched"] for user, it in listing["members"].items()}
        learners = {
            user: it | {"vouched": it["vouched"] or known.get(user, {})}
            for user, it in members.items()
            if user not in listing["staff"]
        }
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        return listing | {"members": learners, "read_at": now, "fault": ""}

    _follow(term, course, take)


def take_learner(term: OpenTerm, course: str, user: str, member: LtiMember) -> bool:
    """Take what a student's launch says of them. Returns whether that was new."""
    listed = listing_of(term)["members"].get(user)
    if listed and member["vouched"] in ({}, listed["vouched"]):
        return False

    def take(listing: LtiListing) -> LtiListing:
        staff = [it for it in listing["staff"] if it != user]
        return listing | {"members": listing["members"] | {user: member}, "staff": staff}

    _follow(term, course, take)
    return True


def take_staff(term: OpenTerm, course: str, user: str) -> None:
    """Record that a user launched as staff, and so is no student, whatever the LMS's list says."""

    def take(listing: LtiListing) -> LtiListing:
        others = {id: it for id, it in listing["members"].items() if id != user}
        return listing | {"members": others, "staff": sorted({*listing["staff"], user})}

    _follow(term, course, take)


def _follow(term: OpenTerm, course: str, take: Callable[[LtiListing], LtiListing]) -> None:
    """Change the listing, and the class with it.

    Staff's own withdrawal of a student stands, as only a change in the listing has an effect.
    """
    under_way = set(term.term.assignments) - set(term.graded_assignments())
    with _changing(term) as (change, listing):
        if not ((tool := tool_of(term)) and tool.course == course):
            return  # Staff have tied the term to another course meanwhile.
        before = listing["members"]
        # Only somebody whom an earlier whole list lacked has joined late.
        graded = set(term.store.heads) - under_way if listing["read_at"] else set()
        listing.update(take(listing))
        members = listing["members"]
        # Some sites let people choose a username, and so take a classmate's.
        unknown = _unknown(members, change.students).items()
        sure = {u: it for u, it in unknown if tool.trusts_usernames or "login" not in it["vouched"]}
        for user, student in _proven(sure, change.students).items():
            _link(change, user, student)
        for user, alike in _lookalikes(_unknown(members, change.students), change.students).items():
            if not alike:
                _add(change, user, members[user], () if user in before else graded)
        taken = {fold(id) for it in change.students.values() for _, id in it.all_identifiers}
        for student in change.students.values():
            member = members.get(student.lti_user)
            if bool(member) != (student.lti_user in before):
                student.is_withdrawn, change.enrolment.roster_saved = not member, time()
            if member:  # So that a sheet can name them by it.
                ids = member["vouched"].items()
                student.identifiers += [it for it in ids if fold(it[1]) not in taken]


def match_again(term: OpenTerm) -> None:
    """Match those who wait, under the tool's present settings."""
    if (tool := tool_of(term)) and tool.course:
        _follow(term, tool.course, lambda listing: listing)


def note_fault(term: OpenTerm, fault: str) -> None:
    with term.store.writing() as connection:
        put_row(connection, LISTING, listing_of(term) | {"fault": fault})


def held(term: OpenTerm) -> dict[str, list[str]]:
    """The learners whom staff must identify, each with the ids of the students they may be."""
    students = term.term.enrolment.students
    return _lookalikes(_unknown(listing_of(term)["members"], students), students)


def likely_pairs(term: OpenTerm) -> dict[str, str]:
    """The held learners who look like just one student, whom no other learner looks like."""
    alike = held(term)
    wanted = Counter(id for ids in alike.values() for id in ids)
    return {user: ids[0] for user, ids in alike.items() if len(ids) == 1 == wanted[ids[0]]}


def settle(term: OpenTerm, pairs: Mapping[str, str | None]) -> None:
    """Record who staff say these users are: the student with that id, or with None a new one."""
    with _changing(term) as (change, listing):
        for user in pairs:
            if user not in listing["members"]:
                raise UserError(f"The LMS has listed no learner with the id {user}.")
        for student in change.students.values():
            if student.lti_user in pairs:
                student.lti_user = ""
        for user, id in pairs.items():
            if id is None:
                _add(change, user, listing["members"][user], ())
            elif (other := change.students[id].lti_user) in listing["members"]:
                raise UserError(f"{id} is already the LMS's user {other}. Say who that is too.")
            else:
                _link(change, user, change.students[id])


@contextmanager
def _changing(term: OpenTerm) -> Iterator[tuple[Enrolling, LtiListing]]:
    with term.store.writing() as connection, enrolling_within(connection, term) as change:
        yield change, (listing := listing_of(term).copy())
        put_row(connection, LISTING, listing)
    term.refresh()
    write_links(term)


def _link(change: Enrolling, user: str, student: TermStudent) -> None:
    if not student.is_in_class:
        change.enrolment.roster_saved = time()  # An older sheet must not undo this.
    student.lti_user, student.is_listed, student.is_withdrawn = user, True, False


def _add(change: Enrolling, user: str, member: LtiMember, excused_from: Collection[str]) -> None:
    id = next(iter(member["vouched"].values()), f"lms-{user}")
    row = listed_student(id, member["name"], dict(member["vouched"]), None)
    _link(change, user, change.join(row, excused_from))


def _unknown(
    members: dict[str, LtiMember], students: dict[str, TermStudent]
) -> dict[str, LtiMember]:
    known = {it.lti_user for it in students.values()}
    return {user: it for user, it in members.items() if user not in known}


def _proven(
    members: dict[str, LtiMember], students: dict[str, TermStudent]
) -> dict[str, TermStudent]:
    """Match users with students by an id that the LMS vouches for, where the match is unique."""
    owners = defaultdict(list)
    for student in students.values():
        if not student.lti_user:
            for kind, id in student.identifiers:
                owners[kind, fold(id)].append(student)
    found = set()
    for user, member in members.items():
        words = set(name_key(member["name"]))
        for kind, id in member["vouched"].items():
            found |= {(user, it.id) for it in owners[kind, fold(id)]}
            # A sheet's plain id may be of another kind, and so be the same by chance.
            found |= {
                (user, it.id)
                for it in owners["id", fold(id)]
                if not (words and it.name) or words & set(name_key(it.name))
            }
    users, ids = Counter(user for user, _ in found), Counter(id for _, id in found)
    return {user: students[id] for user, id in found if users[user] == ids[id] == 1}


def _lookalikes(
    members: dict[str, LtiMember], students: dict[str, TermStudent]
) -> dict[str, list[str]]:
    """For each user, the unmatched students who share an id or a name with them."""
    by_id, by_name = defaultdict(set), defaultdict(set)
    for student in students.values():
        if not student.lti_user:
            by_name[name_key(student.name)].add(student.id)
            for _, id in student.all_identifiers:
                by_id[without_zeros(id)].add(student.id)
    by_name.pop((), None)
    found = {}
    for user, it in members.items():
        ids = [*it["vouched"].values(), *it["claimed"]]
        same_id = {student for id in ids for student in by_id[without_zeros(id)]}
        # Both count, so that somebody who types another's id does not look like that one alone.
        found[user] = sorted(same_id | by_name[name_key(it["name"])])
    return found
