"""Takes a run's submissions into the results folder, where no attempt replaces a later one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from .._model.students import CountingAttempt, Student
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord
from .._submissions.attempts import LOOSE, PLAIN, Attempt, Submission
from .._submissions.listing import some
from .._submissions.submission import SubmittedFile


@dataclass
class Intake:
    attempts: dict[str, CountingAttempt]
    """For the whole class."""
    students: list[Student] = field(default_factory=list)
    """Those whose attempt in this run counts."""
    files: dict[str, Sequence[SubmittedFile]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    hidden: list[Attempt] = field(default_factory=list)
    """New attempts that an earlier stand-in keeps from being graded."""


def take_in(
    submissions: Sequence[Submission],
    folder: ResultsFolder,
    record: ClassRecord | None,
    last_read: dict[str, list[str]],
) -> Intake:
    """`last_read` holds the keys of the attempts that each path had when it was last read."""
    intake = Intake(_counting(folder, record) if record else {})
    stayed, went_back, by_download = [], [], []
    keys = {path: set(held) for path, held in last_read.items()}
    for submission in submissions:
        new = submission.attempt
        for student in submission.students:
            id, old = student["id"], intake.attempts.get(student["id"])
            others = submission.passed_over[id]
            if old and new.authors[0].source == LOOSE and new.key in keys.get(str(new.path), ()):
                seen = {old["digest"], *old["earlier"]}
                intake.hidden += [other for other in others if other.digest not in seen]
            if old and not _replaces(new, old, keys.get(str(new.path), set())):
                stayed += [id] * (new.digest != old["digest"])
                continue
            if old and new.digest in old["earlier"] and not new.order > old["order"]:
                went_back.append(id)
            elif (
                old
                and old["saved"]
                and new.digest != old["digest"]
                and new.authors[0].source != LOOSE
            ):
                by_download.append(id)
            intake.attempts[id] = _updated(old, new, others)
            intake.students.append(student)
            intake.files[id] = submission.files
    if stayed:
        intake.notes.append(
            f"An attempt that was taken to be later still counts for: {some(stayed, 30)}. To "
            "have this one count, save it as a new file named after the student, and give that."
        )
    if hidden := sorted({attempt.authors[0].id for attempt in intake.hidden}):
        intake.notes.append(
            f"The download has a new attempt of {some(hidden, 30)}, but the file that stands in "
            "for it counts. To grade the new attempt, run again without that file."
        )
    if by_download:
        intake.notes.append(
            "The download has no times, and its file is the newer one, so it replaced the work of "
            f"{some(by_download, 30)}."
        )
    if went_back:
        intake.notes.append(
            f"The work of {some(went_back, 30)} is back to an earlier attempt, which now counts. "
            "If that is an old download, grade the newest one again."
        )
    return intake


def _replaces(new: Attempt, old: CountingAttempt, keys_at_its_path: set[str]) -> bool:
    source = new.authors[0].source
    if old["lms"] in (source, "") and new.order and old["order"] and new.order != old["order"]:
        return new.is_current or new.order > old["order"]
    if new.digest in old["earlier"]:
        # It is the same download again, unless its file has changed back or staff have named it.
        return new.key not in keys_at_its_path and (bool(keys_at_its_path) or source == LOOSE)
    is_older_download = source == old["lms"] and new.download[0] < old["saved"]
    return new.digest == old["digest"] or not is_older_download


def _updated(old: CountingAttempt | None, new: Attempt, others: list[Attempt]) -> CountingAttempt:
    stands_in = new.authors[0].source == LOOSE
    counting: CountingAttempt = {"digest": "", "earlier": [], "lms": "", "order": [], "saved": 0}
    counting |= old or {}
    digests = {counting["digest"], *counting["earlier"]}
    # A stand-in takes the place of the LMS's copy, but not of one that comes after it.
    is_old_stand_in = stands_in and new.digest == counting["digest"]
    for each in [new] if is_old_stand_in else [*others, new]:
        is_latest = each.is_current or each.order >= counting["order"]
        if (lms := each.authors[0].source) not in (PLAIN, LOOSE) and is_latest:
            is_known = each.order or (each.digest in digests and counting["saved"])
            saved = counting["saved"] if is_known else each.download[0]
            counting |= {"lms": lms, "order": each.order, "saved": saved}
        digests.add(each.digest)
    return counting | {"digest": new.digest, "earlier": sorted(digests - {new.digest, ""})}


def _counting(folder: ResultsFolder, record: ClassRecord) -> dict[str, CountingAttempt]:
    """The first release stored no attempts, but its results and its times tell most of that."""
    attempts = dict(record["attempts"])
    for student in record["students"]:
        if student["id"] not in attempts and (result := folder.read_result(student["id"])):
            time = student["submitted_at"] and datetime.fromisoformat(student["submitted_at"])
            attempts[student["id"]] = {
                "digest": result["graded_from"].get("submission", ""),
                "earlier": [],
                "lms": "",
                "order": Attempt("", [], time=time or None).order,
                "saved": 0,
            }
    return attempts
