"""Takes a download into the class: whose work each attempt is, and which attempt counts."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from .._errors import UserError
from .._gradebook.serving import as_received
from .._lms.downloads import Pulled, one_pulled
from .._lms.nbgrader_roster import absent_roster, is_gradebook, read_gradebook, rosters_beside
from .._lms.roster import Roster, merge_class, pulled_roster, read_roster, renamed
from .._lms.system import TEAM_ID
from .._lms.systems import BY_NAME, SERVICES
from .._lms.teams import name_members
from .._model.assignment import Assignment
from .._model.decisions import Action
from .._model.records import CountingAttempt, Facts, Link, Records, Roll, Student
from .._model.serving import SERVER
from .._sources import Source
from .._store.database import ResultsFolder
from .._submissions.attempts import LOOSE, PLAIN, Attempt, attempt_key, safe_id, settle
from .._submissions.files import some
from .._submissions.unpack import keep
from .carrying import add_former_id, carried_over, personal_decisions, withdrawing
from .enrolment import enrolling
from .graded_class import GradedClass
from .imports import shown_before_regrade
from .intake import Intake, take_in
from .opening import is_started, load_class, new_class
from .staff_sheets import drop_empty_rows, read_marks


def register(
    folder: ResultsFolder,
    graded: GradedClass | None,
    source: Source,
    attempts: Sequence[Attempt],
    paths: Sequence[Path],
    roster: Path | None,
    notes: list[str],
) -> tuple[GradedClass, Intake]:
    """Store the assignment and the class as they are now, and keep the files that count.

    From then on, a result that they do not call for is known to be out of date, even after a kill.
    `graded` is None for a new folder. Call it with the folder's lock.
    """
    assignment = source.assignment
    if graded is None and is_started(folder):
        graded = load_class(folder)  # Another run has started it meanwhile.
    if graded:
        graded.refresh()
        _refuse_another_assignment(assignment, graded.records.assignment, folder)
    earlier = graded.records if graded else Records(assignment, Roll({}, {}))

    counted_before = dict(earlier.roll.attempts)
    received_at = {id: it["submitted_at"] for id, it in earlier.roll.students.items()}
    pulled = one_pulled(paths)
    link = _link(pulled, attempts, earlier, folder)
    notes = list(notes)
    rosters = _nbgraders_rosters(roster, attempts, earlier, notes)
    rosters += _rosters(pulled, roster, attempts, link)
    listed = [student for each in rosters for student in each.students if "lms" in student]
    name_members(attempts, listed or list(earlier.roll.students.values()))
    _refuse_cut_ids(attempts, earlier.roll)
    teams = _teams_taken_for_students(attempts, graded) if graded else set()
    known = [it for id, it in earlier.roll.students.items() if id not in teams]
    counting = {id: it for id, it in earlier.roll.attempts.items() if id not in teams}
    downloads = earlier.facts.get("downloads", {})
    _follow_submitted(attempts, earlier)
    intake = take_in(settle(list(attempts)), counting, downloads)
    if not listed and not link:
        known = [_without_time(it) if it["id"] in intake.resubmitted else it for it in known]
    students, roster_notes = merge_class(known, intake.students, rosters)
    roster_notes += _leave_groups(students, attempts)
    roll = Roll({it["id"]: it for it in students}, dict(sorted(intake.attempts.items())))

    for id in (id for id, it in roll.attempts.items() if it["lms"] == SERVER):
        roll.students[id] = as_received(roll.students[id], received_at[id])

    notes = [*intake.notes, *notes, *roster_notes, *_withdrawn(pulled, earlier.roll)]
    facts = Facts(
        notes=notes + _notes_on_times(roll) + _notes_on_files_from_staff(roll, earlier),
        warnings=source.warnings,
        origin=source.origin,
        downloads=dict(sorted((downloads | _keys_by_path(attempts, intake)).items())),
    )
    if link:
        facts["link"] = link
    if graded and (shown := shown_before_regrade(graded, assignment, roll)):
        facts["shown"] = shown
    is_new, graded = graded is None, graded or new_class(folder, assignment)
    for id, files in intake.files.items():
        keep(files, folder.kept_zip(id, roll.attempts[id]["digest"]), source.limits)
    if teams:
        drop_empty_rows(folder, earlier, teams)
    with graded.changing() as change:
        for action in _following_their_students(earlier, roll):
            change.decide(action)
        _keep_new_arrivals(roll, counted_before, graded.records.roll)
        change.writer.forget(teams)
        change.writer.put_class(assignment, roll)
        change.writer.put_facts(facts)
    for id in teams:
        for name in (f"results/{id}.json", f"feedback/{id}.html"):
            (folder.path / name).unlink(missing_ok=True)
    if term := graded.term:
        graded_before = set(term.graded_assignments()) - ({folder.name} if is_new else set())
        with enrolling(term) as enrolment:
            for each in (it for it in rosters if it.is_whole):
                enrolment.take_roster(each, graded_before)
        intake.term_notes = enrolment.said
        graded.refresh()
    graded.forget_grades()
    return graded, intake


def _keep_new_arrivals(roll: Roll, before: dict[str, CountingAttempt], stored: Roll) -> None:
    """Let an attempt that the server took while this run read its download go on counting."""
    for id, attempt in stored.attempts.items():
        if attempt != before.get(id):
            roll.students[id], roll.attempts[id] = stored.students[id], attempt


def _following_their_students(earlier: Records, roll: Roll) -> list[Action]:
    """The actions that move decisions to the new id of a missing student whose id changes.

    The rows of `roll` get the old ids as `former_ids`.
    """
    actions = []
    for old_id, new_id in renamed(earlier.roll, roll).items():
        actions += carried_over(earlier.log, old_id, new_id)
        if old_id in roll.students:
            actions += withdrawing(
                it for it in personal_decisions(earlier.log) if it.student == old_id
            )
        else:
            add_former_id(roll.students[new_id], old_id)
    return actions


def _without_time(student: Student) -> Student:
    """A student's row without the time from an earlier run's sheet, which was another attempt's."""
    student = deepcopy(student)
    if "lms" in student:
        student["lms"].pop("time", None)
        student["lms"].pop("seconds_late", None)
    return student


def _leave_groups(students: Sequence[Student], attempts: Sequence[Attempt]) -> list[str]:
    """Take students out of a group whose work no longer lists them. Returns notes for staff."""
    newest = {it.label: it for it in sorted(attempts, key=lambda it: it.download)}
    notes = []
    for student in students:
        if (attempt := newest.get(student["aliases"].get("group", ""))) is None:
            continue
        # A namesake's id has a "~" and a digest added.
        members = {safe_id(author.id).partition("~")[0] for author in attempt.authors}
        if student["id"].partition("~")[0] not in members:
            del student["aliases"]["group"]
            student["notes"].append(f"No longer listed on {attempt.label}.")
            notes.append(
                f"{student['id']} is no longer listed on {attempt.label}, but keeps its score. "
                "If they should not, give them a total."
            )
    return notes


def _refuse_another_assignment(new: Assignment, old: Assignment, folder: ResultsFolder) -> None:
    if old.name != new.name or old.by_id.keys().isdisjoint(new.by_id):
        raise UserError(
            f"{folder.path} holds the results of another assignment, {old.name} ({old.title}). "
            f"Choose another {'--name' if folder.term else '--out'}."
        )


def _refuse_cut_ids(attempts: Sequence[Attempt], earlier: Roll) -> None:
    """Refuse a lone file whose name could belong to either of two students.

    Given alone, HW_1_j_smith_attempt_... does not show whether it is smith's or j_smith's.
    """
    known = {*earlier.students, *(attempt.authors[0].id for attempt in attempts)}
    for attempt in (it for it in attempts if it.is_given_alone):
        taken = attempt.authors[0].id
        for id in sorted(known):
            if id.endswith(f"_{taken}") and f"_{id}_" in attempt.label:
                raise UserError(
                    f"{attempt.path} may be the work of {id} or of {taken}. Give the whole "
                    f"download. A file that you rename, as to {id}.ipynb, is graded too, but "
                    "keeps the time of the student's earlier attempt."
                )


def _link(
    pulled: Pulled | None, attempts: Sequence[Attempt], earlier: Records, folder: ResultsFolder
) -> Link | None:
    """The LMS's assignment, if the class was pulled. All work must then go by its ids."""
    link = earlier.facts.get("link")
    if pulled and link and link != pulled["lms"]:
        raise UserError(
            f"{folder.path} holds the class of {link['url']}, and this download is from "
            f"{pulled['lms']['url']}. Choose another --out."
        )
    link = pulled["lms"] if pulled else link
    id_kinds = {attempt.authors[0].source for attempt in attempts}
    id_kinds |= {attempt["lms"] for attempt in earlier.roll.attempts.values()}
    if link and id_kinds - {"", PLAIN, LOOSE, SERVER, SERVICES[link["name"]].id_kind}:
        raise UserError(
            "The pulled work and the other download number students differently, so one "
            "student's grade could reach another. Grade each into its own --out."
        )
    return link


def _rosters(
    pulled: Pulled | None, roster: Path | None, attempts: Sequence[Attempt], link: Link | None
) -> list[Roster]:
    rosters = [pulled_roster(pulled)] if pulled else []
    if roster and not is_gradebook(roster):
        # What was pulled is more exact than any sheet.
        authors = None if link else [attempt.authors[0] for attempt in attempts]
        rosters.append(read_roster(roster, authors))
    return rosters


def _nbgraders_rosters(
    roster: Path | None, attempts: Sequence[Attempt], earlier: Records, notes: list[str]
) -> list[Roster]:
    """The rosters that nbgrader's folders and gradebook give.

    A gradebook that staff give takes the place of the one beside the work.
    """
    name = earlier.assignment.name
    if roster and is_gradebook(roster):
        return [absent_roster(attempts), read_gradebook(roster, name, notes)]
    handed_in = {*earlier.roll.attempts, *(safe_id(it.authors[0].id) for it in attempts)}
    return [absent_roster(attempts), *rosters_beside(attempts, name, handed_in, notes)]


def _follow_submitted(attempts: Sequence[Attempt], earlier: Records) -> None:
    """Let the nbgrader folder that held the counting attempt replace it, even by an earlier one.

    Staff may have corrected a timestamp, or have collected again with `--before-duedate`.
    """
    for attempt in attempts:
        id = attempt.authors[0].id
        if attempt.class_folder and (counting := earlier.roll.attempts.get(safe_id(id))):
            held = earlier.facts.get("downloads", {}).get(str(attempt.path), [])
            attempt.is_current = attempt_key(id, counting["digest"]) in held


def _teams_taken_for_students(attempts: Sequence[Attempt], graded: GradedClass) -> set[str]:
    """The ids of teams that were graded as students, and are now replaced by their members.

    A team's id may be a member's number too.
    """
    records, roll = graded.records, graded.records.roll
    sources = {attempt.authors[0].source for attempt in attempts if attempt.team_id}
    teams = set()
    for id, attempt in roll.attempts.items():
        if attempt["lms"] in sources and TEAM_ID not in roll.students[id]["aliases"]:
            teams.add(id)
    if teams:
        marked = {it.student for action in records.log.actions.values() for it in action.decisions}
        marked |= {id for id, _ in read_marks(graded.folder, records, graded.book.rules.maxima)}
        if teams & marked:
            raise UserError(
                f"{graded.folder.path} was graded without the teams' members, and staff have "
                "marked its teams as students. To keep those marks, grade without --roster: "
                "`export` matches teams by name. To have a row for each member, choose "
                "another --out."
            )
    return teams


def _keys_by_path(attempts: Sequence[Attempt], intake: Intake) -> dict[str, list[str]]:
    """The keys of the attempts that each path holds.

    Attempts that a stand-in hides are left out, so that they go on counting as not graded.
    """
    keys: dict[str, list[str]] = {str(attempt.path): [] for attempt in attempts}
    for attempt in attempts:
        if attempt not in intake.hidden:
            keys[str(attempt.path)].append(attempt.key)
    return {path: sorted(held) for path, held in keys.items()}


def _withdrawn(pulled: Pulled | None, earlier: Roll) -> list[str]:
    had = {id for id, it in earlier.students.items() if "time" in it.get("lms", {})}
    students = pulled["students"] if pulled else []
    ids = [it["id"] for it in students if not it["folder"] and it["id"] in had]
    note = (
        f"The LMS no longer has the work of {some(ids, 30)}. What was pulled before still counts "
        "here, but its grade is sent only if you choose to send it as graded."
    )
    return [note] if ids else []


def _notes_on_times(roll: Roll) -> list[str]:
    """Notes on work that has no time of submission, where a sheet could give it one."""
    notes = []
    for lms in BY_NAME.values():
        theirs = [id for id, attempt in roll.attempts.items() if attempt["lms"] == lms.name]
        ids = [id for id in theirs if not roll.students[id]["submitted_at"]]
        if ids and lms.without_time:
            notes.append(f"No time is known for the work of {some(ids, 5)}. {lms.without_time}")
    return notes


def _notes_on_files_from_staff(roll: Roll, earlier: Records) -> list[str]:
    """A note on work with no time in an assignment on the server, where all other work has one."""
    ids = [id for id in roll.attempts if not roll.students[id]["submitted_at"]]
    if not (ids and earlier.late and "opening" in earlier.facts):
        return []
    return [
        f"No time is known for the work of {some(ids, 30)}, so it counts as on time. If it was "
        "late, give the days on the student's page."
    ]
