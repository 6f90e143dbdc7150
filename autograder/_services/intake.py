"""Decides, for each student, whether a run's attempt replaces the one that counts so far.

The later attempt counts. An LMS tells which that is by a time or by an upload's number. Where it
does not, the download that was saved later counts, and a note says that this is a guess.

A stand-in is a file that staff named after a student, such as `4217.ipynb`. It takes the place of
the LMS's copy, until a later attempt is graded without it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

from .._model.records import CountingAttempt, Student
from .._model.serving import SERVER
from .._submissions.attempts import LOOSE, PLAIN, Attempt, Submission, attempt_key
from .._submissions.files import SubmittedFile, some


@dataclass
class Intake:
    """Which attempts count after a run, with their files and the notes for staff."""

    attempts: dict[str, CountingAttempt]
    """For the whole class, by student."""
    students: list[Student] = field(default_factory=list)
    """The students whose attempt in this run counts."""
    files: dict[str, Sequence[SubmittedFile]] = field(default_factory=dict)
    """By student, the files that count, where this run has them."""
    resubmitted: set[str] = field(default_factory=set)
    """The students whose counting attempt is a new one from the LMS, replacing an earlier one."""
    notes: list[str] = field(default_factory=list)
    term_notes: list[str] = field(default_factory=list)
    """Who has joined or left the term by this run's roster."""
    hidden: list[Attempt] = field(default_factory=list)
    """New attempts that an earlier stand-in keeps from being graded."""


class _Note(Enum):
    """What staff are told, with a place for the students' ids."""

    STAYED = (
        "An attempt that was taken to be later still counts for: {}. To have this one count, "
        "save it as a new file named after the student, and give that."
    )
    HIDDEN = (
        "The download has a new attempt of {}, but the file that stands in for it counts. "
        "To grade the new attempt, run again without that file."
    )
    REPLACED_BY_GUESS = (
        "The download does not tell which attempt is later, and this run's replaced the work of "
        "{}. If the other is later, give its file or folder alone."
    )
    CHOSEN_BY_GUESS = (
        "The download does not tell which attempt is the latest for: {}. The notes in grades.csv "
        "say which counts. To have another count, give its file or folder alone."
    )
    FROM_ELSEWHERE = (
        "Work from another folder replaced that of {}. If these are other people of the same "
        "id, grade both folders together, into a new results folder."
    )
    WENT_BACK = (
        "The work of {} is back to an earlier attempt, which now counts. "
        "If that is an old download, grade the newest one again."
    )


def take_in(
    submissions: Sequence[Submission],
    counting: dict[str, CountingAttempt],
    last_read: dict[str, list[str]],
) -> Intake:
    """Decide which attempt counts for each student after this run. The arguments are not changed.

    `counting` is what counted before it, by student. `last_read` holds the keys of the attempts
    that each path had when it was last read.
    """
    intake = Intake(dict(counting))
    told: dict[_Note, list[str]] = defaultdict(list)
    keys = {path: set(held) for path, held in last_read.items()}
    for submission in submissions:
        new = submission.attempt
        keys_at_its_path = keys.get(str(new.path), set())
        for student in submission.students:
            id = student["id"]
            old, others = counting.get(id), submission.passed_over[id]
            seen = {old["digest"], *old["earlier"]} if old else set()
            if old and new.source == LOOSE and new.key in keys_at_its_path:
                for unseen in (other for other in others if other.digest not in seen):
                    intake.hidden.append(unseen)
                    told[_Note.HIDDEN].append(id)
            if old is None or _replaces(new, old, keys_at_its_path):
                intake.attempts[id] = _updated(old, new, others)
                intake.students.append(student)
                if old and new.source not in (PLAIN, LOOSE) and new.digest not in seen:
                    intake.resubmitted.add(id)
                if note := _doubt(old, new, others, keys_at_its_path):
                    told[note].append(id)
            if intake.attempts[id]["digest"] == new.digest:
                intake.files[id] = submission.files
            else:
                told[_Note.STAYED].append(id)
    intake.notes = [note.value.format(some(sorted(set(ids)), 30)) for note, ids in told.items()]
    return intake


def _is_later(new: Attempt, old: CountingAttempt) -> bool | None:
    """Whether the LMS's own times or numbers put the new attempt later.

    None if they do not tell.
    """
    if old["lms"] == SERVER and new.time and new.time.tzinfo:
        return new.time.timestamp() > old["order"][0]
    if old["lms"] not in (new.source, ""):
        return None
    return new.is_later_than(old["order"])


def _replaces(new: Attempt, old: CountingAttempt, keys_at_its_path: set[str]) -> bool:
    if (is_later := _is_later(new, old)) is not None:
        return is_later or (new.is_current and old["lms"] != SERVER)
    if new.digest == old["digest"]:
        return True
    is_named_by_staff = new.source == LOOSE or new.is_given_alone
    if new.digest in old["earlier"]:
        # It is the same download again, unless its file has changed back or staff have named it.
        if new.key in keys_at_its_path:
            return False
        return bool(keys_at_its_path) or is_named_by_staff
    is_older_download = new.source == old["lms"] and new.download[0] < old["saved"]
    return is_named_by_staff or not is_older_download


def _doubt(
    old: CountingAttempt | None, new: Attempt, others: list[Attempt], keys_at_its_path: set[str]
) -> _Note | None:
    """Why staff should look, now that the new attempt counts."""
    if any(new.is_rival_of(other) for other in others):
        return _Note.CHOSEN_BY_GUESS
    if old is None or new.digest == old["digest"]:
        return None
    if new.digest in old["earlier"]:
        # A zip's dates may be only those of its making, which do not show a new attempt.
        is_handed_in_again = _is_later(new, old) and not new.uploaded
        return None if is_handed_in_again else _Note.WENT_BACK
    if old["lms"] and new.source != LOOSE and _is_later(new, old) is None:
        return _Note.REPLACED_BY_GUESS
    # Only a file's name says whose it is, and two sections may each have a smith.ipynb.
    owner = attempt_key(new.authors[0].id, "")
    if new.source == PLAIN and not any(key.startswith(owner) for key in keys_at_its_path):
        return _Note.FROM_ELSEWHERE
    return None


def _updated(old: CountingAttempt | None, new: Attempt, others: list[Attempt]) -> CountingAttempt:
    """The record once the new attempt counts. Its `order` is that of the LMS's latest copy."""
    record: CountingAttempt = {"digest": "", "earlier": [], "lms": "", "order": [], "saved": 0}
    record |= old or {}
    seen = {record["digest"], *record["earlier"]}
    # A stand-in takes the place of the LMS's copy, but not of one that comes after it.
    if new.source == LOOSE and new.digest == record["digest"]:
        others = []
    for attempt in [*others, new]:
        is_earlier = attempt.is_later_than(record["order"]) is False and not attempt.is_current
        if attempt.source not in (PLAIN, LOOSE) and not is_earlier:
            record["lms"] = attempt.source
            if attempt.order or attempt.digest not in seen:
                record["order"] = attempt.order
            is_timed = attempt.time or attempt.serial
            if not is_timed and not (attempt.digest in seen and record["saved"]):
                record["saved"] = attempt.download[0]
        seen.add(attempt.digest)
    return record | {"digest": new.digest, "earlier": sorted(seen - {new.digest, ""})}
