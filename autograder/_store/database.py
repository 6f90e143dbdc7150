"""The database of a results folder or a term, with its backup, and the folder's locks and files."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from .._errors import DiskFull, UserError
from .._folders import DATABASE as DATABASE
from .._folders import PARTIAL, taking_turns
from .._model.records import Roll

FORMAT = 4
BACKUP = "marking.backup"
TERM_DATABASE, TERM_BACKUP = "term.sqlite", "term.backup"

_ACTIONS = """actions (
    assignment INTEGER REFERENCES assignments, id INTEGER,
    record TEXT NOT NULL, PRIMARY KEY (assignment, id)
)"""
_FOR_A_TERM = """
CREATE TABLE term (name TEXT PRIMARY KEY, revision INTEGER NOT NULL, record TEXT NOT NULL);
"""
_FOR_THE_SERVER = """
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, assignment INTEGER REFERENCES assignments, receipt TEXT NOT NULL,
    is_waiting INTEGER NOT NULL DEFAULT 1, scored_at TEXT NOT NULL DEFAULT '',
    scores TEXT, preview TEXT
);
CREATE INDEX queue ON attempts (assignment) WHERE is_waiting;
CREATE TABLE attempt_students (
    assignment INTEGER REFERENCES assignments, student TEXT, attempt INTEGER REFERENCES attempts,
    PRIMARY KEY (assignment, student, attempt)
);
"""
# Each `record` is JSON. A row's `revision` is that of its assignment when it was written, so a
# reader fetches only news.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL,
    revision INTEGER NOT NULL, class_revision INTEGER NOT NULL
);
CREATE TABLE submissions (
    assignment INTEGER REFERENCES assignments, student TEXT,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
CREATE TABLE results (
    assignment INTEGER REFERENCES assignments, student TEXT,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
CREATE INDEX new_results ON results (assignment, revision);
CREATE TABLE accepted (
    assignment INTEGER REFERENCES assignments, student TEXT,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
CREATE TABLE facts (
    assignment INTEGER REFERENCES assignments, name TEXT,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, name)
);
CREATE TABLE {_ACTIONS};
CREATE TABLE markers (
    name TEXT PRIMARY KEY, secret TEXT NOT NULL, hides_names INTEGER NOT NULL DEFAULT 0,
    role TEXT NOT NULL DEFAULT 'marker', duties TEXT NOT NULL DEFAULT '{{}}'
);
{_FOR_A_TERM}
{_FOR_THE_SERVER}
PRAGMA user_version = {FORMAT};
COMMIT;
"""
FIRST_IS_INSTRUCTOR = (
    "UPDATE markers SET role = 'instructor' WHERE rowid = (SELECT min(rowid) FROM markers)"
)
"""For a team from before there were roles. Its first member started the app."""
_FROM_FORMAT_2 = f"""
UPDATE submissions
    SET record = json_set(record, '$.name', (SELECT name FROM students WHERE id = student));
DROP TABLE students;
ALTER TABLE actions RENAME TO old_actions;
CREATE TABLE {_ACTIONS};
INSERT INTO actions SELECT assignment, id, record FROM old_actions;
DROP TABLE old_actions;
ALTER TABLE markers ADD COLUMN role TEXT NOT NULL DEFAULT 'marker';
ALTER TABLE markers ADD COLUMN duties TEXT NOT NULL DEFAULT '{{}}';
{FIRST_IS_INSTRUCTOR};
{_FOR_A_TERM}
"""
_UPGRADES = {2: _FROM_FORMAT_2, 3: _FOR_THE_SERVER}
"""By format, the statements that lead to the next one."""


class LostDatabase(UserError):
    """The database is missing, empty or damaged. Going on would make grades without its marks."""

    def __init__(self, path: Path, why: str) -> None:
        backup = _backup_of(path)
        if not path.parent.exists():
            advice = "Its folder is gone too. If that has moved, start again with its new place."
        elif backup.exists():
            advice = (
                f"To restore it, copy {backup} over it. That holds all that was decided until "
                "the grades were last written."
            )
        else:
            advice = "Restore it from your backup of the folder, or grade anew into another one."
        super().__init__(
            f"{path}, which holds the class and all that staff decided, {why}. Nothing was "
            f"changed. {advice}"
        )


class FolderInUse(UserError):
    """Another process holds a results folder's lock."""


@contextmanager
def transaction(path: Path, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. What it wrote is on the disk when the block ends, or else not at all."""
    if not path.is_file():
        raise LostDatabase(path, "is missing")
    with _explained(path), closing(_connect(path)) as connection:
        if _version(connection) in _UPGRADES:
            _upgrade(connection)
        connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        if (version := _version(connection)) > FORMAT:
            raise UserError(f"{path} was written by a newer autograder. Upgrade to open it.")
        if version < FORMAT:
            raise LostDatabase(path, "is from before the upgrade" if version else "is empty")
        yield connection
        connection.commit()


def format_of(path: Path) -> int:
    """0 for a database that is missing or empty."""
    if not path.is_file():
        return 0
    with _explained(path), closing(_connect(path)) as connection:
        return _version(connection)


def _upgrade(connection: sqlite3.Connection) -> None:
    """Bring the database up to date, in one transaction."""
    connection.execute("BEGIN IMMEDIATE")
    while (version := _version(connection)) in _UPGRADES:  # Another process may have been quicker.
        for statement in _UPGRADES[version].split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {version + 1}")
    connection.commit()


@contextmanager
def new_database(path: Path) -> Iterator[Path]:
    """Yields a database to fill. It takes the place of `path` in one step, when the block ends."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    for leftover in (partial, partial.with_name(f"{partial.name}-journal")):
        leftover.unlink(missing_ok=True)
    with _explained(path), closing(_connect(partial)) as connection:
        connection.executescript(_TABLES)
    yield partial
    partial.replace(path)


def back_up(path: Path) -> None:
    """Bring the backup up to date. A damaged database never takes a good one's place."""
    # The runs of two assignments share a term's database.
    with taking_turns(path.with_name(".backup-lock")) if _is_a_terms(path) else nullcontext():
        _copy_to_backup(path)


def _is_a_terms(path: Path) -> bool:
    return path.name == TERM_DATABASE


def _backup_of(path: Path) -> Path:
    return path.with_name(TERM_BACKUP if _is_a_terms(path) else BACKUP)


def _copy_to_backup(path: Path) -> None:
    backup = _backup_of(path)
    partial = path.with_name(f".{backup.name}{PARTIAL}")
    written = path.stat().st_mtime_ns
    if backup.is_file() and backup.stat().st_mtime_ns == written:
        return
    partial.unlink(missing_ok=True)
    try:
        partial.touch(path.stat().st_mode & 0o777)
        # In steps, so that a marker who saves meanwhile does not wait for all of it.
        copy_database(path, partial, pages_a_step=2048)
        os.utime(partial, ns=(written, written))
        partial.replace(backup)
    finally:
        partial.unlink(missing_ok=True)


def copy_database(path: Path, to: Path, pages_a_step: int = -1) -> None:
    """A checked copy, as of one moment. A copy in steps starts anew whenever somebody writes."""
    with _explained(path), closing(_connect(path)) as source, closing(_connect(to)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        source.backup(copy, pages=pages_a_step, sleep=0.01)
        if _version(copy) != FORMAT or copy.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise LostDatabase(path, "is damaged")


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=60, isolation_level=None)
    connection.execute("PRAGMA synchronous = EXTRA")
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:  # Such as a full disk, or a lock that is held.
        kind = DiskFull if "disk is full" in str(error) else UserError
        raise kind(
            f"Could not write or read {path}: {error}. Nothing is lost; mend that and run again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise LostDatabase(path, f"is damaged ({error})") from None


APP_LOCK = ".marking.lock"
_RUN, _FILES = 0, 1
"""The bytes of .lock that stand for the two locks."""


@contextmanager
def only_app(folder: Path) -> Iterator[TextIO]:
    """Refuse while an app is running on this folder. The file holds that app's link."""
    path = folder / APP_LOCK
    path.touch(mode=0o600)
    with path.open("r+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UserError(
                f"The app is already running on {folder}. Stop it first, or open it there: "
                f"{file.read().strip()}"
            ) from None
        file.truncate()
        yield file


def is_term(path: Path) -> bool:
    """Whether an assignment has been graded into this folder as a term."""
    return (path / TERM_DATABASE).exists() or (path / TERM_BACKUP).exists()


def assignments_of(term: Path) -> list[str]:
    """The names of a term's assignments. Each is also the name of its results folder."""
    with transaction(term / TERM_DATABASE) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM assignments")]


class ResultsFolder:
    """One assignment's files. Its records are in its own database, or else in its term's."""

    def __init__(self, path: Path, term: Path | None = None) -> None:
        """Give `term` for an assignment that the term may not have yet."""
        self.path, self.name = path, path.name
        if term is None and is_term((real := path.resolve()).parent):
            if real.name in assignments_of(real.parent):
                term, self.name = real.parent, real.name
        self.term = term
        self.database = term / TERM_DATABASE if term else path / DATABASE

    @property
    def root(self) -> Path:
        """The folder that holds all of this course's results."""
        return self.term or self.path

    @contextmanager
    def locked(self, *, is_refresh: bool = False) -> Iterator[None]:
        """A run refuses to wait for another, but waits for the app's short refresh of the files."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / ".lock").open("w") as lock:
            try:
                # Unlike flock's, this lock is not inherited by workers that outlive a kill.
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _FILES if is_refresh else _RUN)
            except (BlockingIOError, PermissionError):
                raise FolderInUse(
                    f"Another run is using {self.path}. Wait for it to end, then run again."
                ) from None
            fcntl.lockf(lock, fcntl.LOCK_EX, 1, _FILES)
            for pattern in (f".*{PARTIAL}", f"*/.*{PARTIAL}"):
                for leftover in self.path.glob(pattern):
                    leftover.unlink()
            yield

    def kept_zip(self, student: str, digest: str) -> Path:
        """Where one attempt's files are kept."""
        return self.path / _kept_name(student, digest)

    def bundle(self, digest: str) -> Path:
        """The copy of the assignment that the server grades with. It holds the solutions."""
        return self.path / "server" / f"bundle-{digest}"

    def handout(self, digest: str) -> Path:
        return self.path / "server" / f"handout-{digest}.zip"

    def published_page(self, digest: str) -> Path:
        """A student's feedback, as it was when staff published it."""
        return self.path / "published" / f"{digest}.html"

    def kept_files(self, roll: Roll) -> dict[str, str]:
        """The path in this folder of each student's counting zip, for those that are there."""
        folder = self.path / "submissions"
        present = {f"submissions/{name}" for name in os.listdir(folder)} if folder.is_dir() else ()
        names = {id: _kept_name(id, attempt["digest"]) for id, attempt in roll.attempts.items()}
        return {id: name for id, name in names.items() if name in present}


def _kept_name(student: str, digest: str) -> str:
    return f"submissions/{student}-{digest[:12]}.zip"
