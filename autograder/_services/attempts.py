"""Takes in the attempts that students hand in to the server, and stores what grading finds.

An attempt's receipt, and its place in the class as the one that counts, are one transaction. So
`grade`, `export` and the app know of every attempt that has a receipt, graded or not.
"""

import hashlib
import os
import zipfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, NamedTuple

from .._errors import UserError
from .._gradebook.serving import as_received, counts, group_of, why_closed
from .._model.decisions import Action
from .._model.records import Records, Roll
from .._model.result_json import Json, from_json
from .._model.results import decided_scores
from .._model.serving import SERVER, Preview, Receipt, ReceivedAttempt, ReceivedFile
from .._settings import MEGABYTE
from .._store.attempts import Attempts
from .._store.database import ResultsFolder, transaction
from .._store.store import RecordWriter
from .._submissions.files import list_archive, printable, some
from .._submissions.unpack import digest
from .._times import span_in_words
from .graded_class import GradedClass
from .keeping import keep_as, keep_content, scratch_file

MOST_FILES = 20
MOST_A_MINUTE, MOST_A_DAY = 20, 200
MOST_KEPT_MB = 1000
"""For one student's attempts at one assignment."""
_MINUTE, _DAY = timedelta(minutes=1), timedelta(days=1)


class NotTaken(UserError):
    """The server refuses what a student asked for. The message is worded for them."""

    status = 409
    """In HTTP."""


class Unfit(NotTaken):
    """The request itself is faulty, as with an empty file."""

    status = 400


class UploadTooLarge(NotTaken):
    """The upload is over the size limit."""

    status = 413


class TooMany(NotTaken):
    """The student has reached the limit on attempts in a minute or a day."""

    status = 429

    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.seconds = max(1, round(wait.total_seconds()))
        """Until they may try again."""


def too_large(most_mb: float) -> str:
    return f"This was not taken: the limit is {most_mb:g} MB. Your earlier attempts stand."


def not_stored(*, is_full: bool) -> str:
    why = ", as its disk is full" if is_full else ""
    return (
        f"The server could not store this{why}, so it is NOT handed in. Your earlier attempts "
        "stand. Keep your file as it is, tell the course staff, and try again later."
    )


class Upload(NamedTuple):
    """An attempt's files, on the disk but in no assignment yet."""

    zip: Path
    files: tuple[ReceivedFile, ...]
    digest: str


@contextmanager
def uploaded(
    files: Sequence[tuple[str, IO[bytes]]], term: Path, most_bytes: float
) -> Iterator[Upload]:
    """Write named streams into a zip of the kind that a results folder keeps."""
    names = [_file_name(name) for name, _ in files]
    if not 0 < len(names) <= MOST_FILES:
        raise Unfit(f"Hand in from 1 to {MOST_FILES} files, in the form's field `file`.")
    if len(set(names)) < len(names):
        raise Unfit("Two of the files have the same name. Hand in each once.")
    with scratch_file(term) as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            copied = tuple(
                _copy(it, name, archive) for name, (_, it) in zip(names, files, strict=True)
            )
        if sum(file.size for file in copied) > most_bytes:
            raise UploadTooLarge(too_large(most_bytes / MEGABYTE))
        if not any(file.size for file in copied):
            raise Unfit(f"{names[0]} is empty, so it was not taken. Save it, and try again.")
        scratch.flush()
        os.fsync(scratch.fileno())
        path = Path(scratch.name)
        yield Upload(path, copied, digest(list_archive(path, [])))


def keep_figures(folder: ResultsFolder, figures: dict[str, bytes]) -> None:
    for name, image in figures.items():
        keep_content(folder, folder.path / "figures" / name, image)


def _file_name(given: str) -> str:
    """Without its folders, and short enough for any disk."""
    stem, suffix = os.path.splitext(printable(given.replace("\\", "/").rpartition("/")[2]))
    stem = stem.replace("\\", "_").lstrip(". ").encode()[:150].decode(errors="ignore")
    return (stem or "file") + suffix.replace("\\", "_")[:12]


def _copy(stream: IO[bytes], name: str, archive: zipfile.ZipFile) -> ReceivedFile:
    entry, sha256 = zipfile.ZipInfo(name), hashlib.sha256()
    entry.external_attr = 0o100644 << 16
    with archive.open(entry, "w") as copy:
        while chunk := stream.read(MEGABYTE):
            sha256.update(chunk)
            copy.write(chunk)
    return ReceivedFile(name, entry.file_size, sha256.hexdigest())


def attempts_of(graded: GradedClass, student: str) -> list[ReceivedAttempt]:
    with transaction(graded.folder.database) as connection:
        return Attempts(connection, graded.folder.name).of(student)


def check_may_hand_in(
    graded: GradedClass, student: str, earlier: Sequence[ReceivedAttempt], now: datetime
) -> None:
    """Raise `NotTaken` if the handing in is closed to this student, or they are over a limit."""
    if why := why_closed(graded.records, _group(graded, student), now):
        raise NotTaken(why)
    times = [datetime.fromisoformat(it.receipt.at) for it in earlier]
    for most, span, words in ((MOST_A_MINUTE, _MINUTE, "minute"), (MOST_A_DAY, _DAY, "day")):
        if len(times) >= most and (wait := times[-most] + span - now) > timedelta():
            raise TooMany(
                f"This was not taken: the limit is {most} attempts a {words}. Your earlier "
                f"attempts stand. Try again in {span_in_words(max(wait.total_seconds(), 1))}.",
                wait,
            )
    if sum(file.size for it in earlier for file in it.receipt.files) > MOST_KEPT_MB * MEGABYTE:
        raise NotTaken(
            f"This was not taken: your attempts already hold over {MOST_KEPT_MB:,} MB. They "
            "stand. Ask the course staff how to hand in another."
        )


def receive(graded: GradedClass, student: str, upload: Upload, at: datetime) -> ReceivedAttempt:
    """Store an attempt that arrived `at` this time. When this returns, it is on the disk."""
    assert graded.term
    with graded.changing() as change:
        attempts, members = _attempts(graded, change.writer), _group(graded, student)
        earlier = attempts.of(student)
        # A second click, or a retry after a lost reply, must not make punctual work late.
        is_kept = graded.folder.kept_zip(student, upload.digest).exists()
        same = [it for it in earlier if is_kept and it.receipt.digest == upload.digest]
        for old in same:
            if all(counts(old, id, graded.records) for id in members):
                return old
        check_may_hand_in(graded, student, earlier, at)
        for old in same:
            if set(members) == set(old.receipt.students):
                _let_count(old, members, graded.records, change.writer)
                attempts.put_in_queue(old.id)
                return attempts.with_id(old.id)
        keep_as(upload.zip, [graded.folder.kept_zip(id, upload.digest) for id in members])
        owner = graded.term.term.owners[graded.folder.name][student]
        group = graded.records.facts["opening"]["groups"].get(owner, "")
        time = at.isoformat(timespec="seconds")
        attempt = attempts.add(
            Receipt(time, student, tuple(members), group, upload.files, upload.digest)
        )
        # Of two uploads at once, the one that arrived first may be stored last.
        if not earlier or _arrival(earlier[-1]) <= _arrival(attempt):
            _let_count(attempt, members, graded.records, change.writer)
    return attempt


def choose(graded: GradedClass, student: str, id: int, now: datetime) -> ReceivedAttempt:
    """Let an earlier attempt count, until the next one. It goes into the queue again."""
    with graded.changing() as change:
        if why := why_closed(graded.records, _group(graded, student), now):
            raise NotTaken(why)
        return _choose(graded, student, id, change.writer)


def choose_as_staff(graded: GradedClass, student: str, id: int, marker: str) -> None:
    """Let an earlier attempt count, at any time, with a line in the student's history."""
    with graded.changing() as change:
        chosen = _choose(graded, student, id, change.writer)
        summary = f"Let the attempt with receipt {id} count."
        change.decide(Action(marker, summary, students=list(chosen.receipt.students)))


def _choose(graded: GradedClass, student: str, id: int, writer: RecordWriter) -> ReceivedAttempt:
    attempts = _attempts(graded, writer)
    if not counts(attempt := attempts.with_id(id), student, graded.records):
        sharing = [it for it in _group(graded, student) if it in attempt.receipt.students]
        _let_count(attempt, sharing, graded.records, writer)
        attempts.put_in_queue(id)
    return attempts.with_id(id)


def scored_attempts_left(
    graded: GradedClass, attempts: Iterable[ReceivedAttempt], now: datetime
) -> int:
    """How many more attempts' scores the student may see now. Each comes back after 24 hours."""
    assert graded.term
    times = [datetime.fromisoformat(it.scored_at) for it in attempts if it.scored_at]
    allowed = graded.term.term.policy.of(graded.folder.name).scored_attempts
    return max(allowed - sum(now - time < _DAY for time in times), 0)


def spend_scored_attempt(
    graded: GradedClass, student: str, id: int, now: datetime
) -> ReceivedAttempt:
    """Spend one of the student's scored attempts, so that they may see this attempt's scores."""
    with transaction(graded.folder.database, writes=True) as connection:
        attempts = Attempts(connection, graded.folder.name)
        if not (attempt := attempts.with_id(id)).scored_at:
            if not scored_attempts_left(graded, attempts.of(student), now):
                raise NotTaken("You have no scored attempt left for now.")
            attempts.put_scored_at(id, now.isoformat(timespec="seconds"))
            attempts.put_in_queue(id, attempt.scores is None)
        return attempts.with_id(id)


def waiting(folder: ResultsFolder, but: Container[int] = ()) -> list[ReceivedAttempt]:
    with transaction(folder.database) as connection:
        attempts = Attempts(connection, folder.name)
        return [attempts.with_id(id) for id in attempts.waiting() if id not in but]


def queue_length(folder: ResultsFolder) -> int:
    with transaction(folder.database) as connection:
        return len(Attempts(connection, folder.name).waiting())


def attempt_counts(folder: ResultsFolder) -> dict[str, int]:
    with transaction(folder.database) as connection:
        return Attempts(connection, folder.name).counts()


def give_up(graded: GradedClass, id: int) -> bool:
    """Take an attempt out of the queue if nobody needs its scores, and say whether it was."""
    with graded.changing() as change:
        attempts = _attempts(graded, change.writer)
        attempt = attempts.with_id(id)
        students = attempt.receipt.students
        if attempt.scored_at or any(counts(attempt, it, graded.records) for it in students):
            return False
        attempts.put_in_queue(id, False)
    return True


def record_preview(folder: ResultsFolder, id: int, preview: Preview) -> None:
    with transaction(folder.database, writes=True) as connection:
        Attempts(connection, folder.name).put_preview(id, preview)


def record_loss(graded: GradedClass, id: int, preview: Preview) -> None:
    """Take an attempt whose files are gone out of the queue. The to-do list then reports it."""
    with graded.changing() as change:
        attempts = _attempts(graded, change.writer)
        attempts.put_preview(id, preview)
        attempts.put_scores(id, dict.fromkeys(graded.records.assignment.autograded))


def record_result(graded: GradedClass, attempt: ReceivedAttempt, result: Json, bundle: str) -> None:
    """Store an attempt's scores, and its result for the students for whom it counts.

    The attempt stays in the queue if staff have replaced the `bundle` that graded it.
    """
    result["graded_from"]["submission"] = attempt.receipt.digest
    decided = decided_scores(from_json(result))
    with graded.changing() as change:
        records = graded.records
        if records.facts["opening"]["bundle"] != bundle:
            return
        scores = {name: decided.get(name) for name in records.assignment.autograded}
        attempts = _attempts(graded, change.writer)
        # A second look, after the checks have changed, would cost the student nothing.
        stored = attempts.with_id(attempt.id)
        shown = stored.scores if stored.scored_at else None
        attempts.put_scores(attempt.id, shown or scores)
        for id in attempt.receipt.students:
            if records.graded_from(id).get("submission") == attempt.receipt.digest:
                change.writer.put_results({id: result | {"student": id}})


def _attempts(graded: GradedClass, writer: RecordWriter) -> Attempts:
    return Attempts(writer.connection, graded.folder.name)


def _group(graded: GradedClass, student: str) -> list[str]:
    assert graded.term
    return group_of(student, graded.records, graded.term.term, graded.folder.name)


def _arrival(attempt: ReceivedAttempt) -> datetime:
    return datetime.fromisoformat(attempt.receipt.at)


def _let_count(
    attempt: ReceivedAttempt, students: Sequence[str], records: Records, writer: RecordWriter
) -> None:
    """Make an attempt these students' submission. They then share marks, as any group does."""
    receipt, changed = attempt.receipt, Roll({}, {})
    for id in students:
        row, notes = records.roll.students[id], []
        aliases = {kind: it for kind, it in row["aliases"].items() if kind != "group"}
        if others := [it for it in receipt.students if it != id and it in records.roll.students]:
            aliases["group"] = f"{receipt.group}, receipt {attempt.id}"
            names = [records.roll.students[it]["name"] or it for it in others]
            notes.append(f"Handed in with {some(names)}.")
        changed.students[id] = as_received(row, receipt.at) | {
            "aliases": dict(sorted(aliases.items())),
            "notes": notes,
        }
        old = records.roll.attempts.get(id)
        seen = {old["digest"], *old["earlier"]} if old else set()
        changed.attempts[id] = {
            "digest": receipt.digest,
            "earlier": sorted(seen - {receipt.digest}),
            "lms": SERVER,
            "order": [_arrival(attempt).timestamp(), attempt.id],
            "saved": 0,
        }
    writer.put_students(changed)
