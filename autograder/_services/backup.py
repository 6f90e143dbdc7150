"""`autograder backup`: a whole term in one archive, as of one moment, while the server runs.

The database is copied first. Each file that it names was written before the row that names it, and
never changes. So the files, copied afterwards, hold all that the copy needs.
"""

import os
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from rich.console import Console
from rich.progress import track

from .._errors import UserError
from .._folders import PARTIAL
from .._model.words import counted
from .._settings import MEGABYTE
from .._store.attempts import Attempts
from .._store.database import (
    TERM_BACKUP,
    TERM_DATABASE,
    ResultsFolder,
    assignments_of,
    copy_database,
    is_term,
    transaction,
)
from .._store.term_store import BACKED_UP, put_row
from .._submissions.files import some
from .gzipping import ParallelGzip
from .keeping import INCOMING
from .term import OpenTerm

_ENDINGS = (".tar", ".tar.gz", ".tgz")


def back_up_term(term: Path, out: Path) -> str:
    """Save a term in an archive, and return what to tell the user.

    An earlier file at `out` stays until the new one is whole.
    """
    if not is_term(term):
        raise UserError(f"{term} is not a term. Give the --term folder of `open` or `grade`.")
    term = term.resolve()
    if out.is_dir():
        out /= f"{term.name}-{datetime.now():%Y-%m-%d-%H%M%S}.tar.gz"
    if not out.name.endswith(_ENDINGS):
        raise UserError(f"There is no folder {out}. Give --out one, or a .tar or .tar.gz file.")
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent} to save {out.name} in.")
    if term in out.resolve().parents:
        raise UserError(f"{out} lies in the term itself. Give --out a place outside it.")
    assignments_of(term)  # It upgrades the database, if that is of an earlier format.

    with tempfile.TemporaryDirectory(prefix=".backup-", dir=out.parent) as scratch:
        database, partial = Path(scratch, TERM_DATABASE), Path(scratch, out.name)
        copy_database(term / TERM_DATABASE, database)
        with transaction(database, writes=True) as connection:
            put_row(connection, BACKED_UP, time.time())
        partial.touch(mode=0o600)  # It holds the solutions, the grades and everybody's link.
        with partial.open("wb") as file:
            saved = _write_archive(term, database, file)
            file.flush()
            os.fsync(file.fileno())
        needed, receipts = _needed_files(Path(scratch), term)
        partial.replace(out)
    if lacking := sorted(str(it.relative_to(term)) for it in needed - saved):
        raise UserError(
            f"Saved {out}, but it lacks files that the term needs: {some(lacking, 5)}. If "
            "`autograder open` ran meanwhile, back up again. Otherwise keep your earlier backups."
        )
    size = out.stat().st_size / MEGABYTE
    return f"Saved {term.name} in {out}: {counted(receipts, 'attempt')}, {size:,.1f} MB."


def _write_archive(term: Path, database: Path, file: BinaryIO) -> set[Path]:
    """Write the database's copy and the term's files to `file`. Returns the paths that it holds."""
    is_plain, saved, terminal = file.name.endswith(".tar"), set(), Console(stderr=True)
    stream: Any
    with (
        nullcontext(file) if is_plain else closing(ParallelGzip(file)) as stream,
        tarfile.open(fileobj=stream, mode="w") as archive,
    ):
        archive.add(term, term.name, recursive=False)
        archive.add(database, f"{term.name}/{TERM_DATABASE}")
        paths = list(_files(term))
        shown = track(paths, "Saving", console=terminal, transient=True)
        for path in shown if terminal.is_terminal else paths:
            # The size is the open file's, since another may take its name meanwhile.
            with suppress(FileNotFoundError), path.open("rb") as content:
                name = str(path.relative_to(term.parent))
                archive.addfile(archive.gettarinfo(arcname=name, fileobj=content), content)
                saved.update([path, *path.parents])
    return saved


def _files(term: Path) -> Iterator[Path]:
    """Every file of the term but the live database, and what is still being written."""
    for folder, subfolders, names in os.walk(term):
        subfolders[:] = sorted(set(subfolders) - {INCOMING})
        for name in sorted(names):
            is_database = Path(folder) == term and name.startswith((TERM_DATABASE, TERM_BACKUP))
            if not (is_database or name.endswith(PARTIAL)):
                yield Path(folder, name)


def _needed_files(copy: Path, term: Path) -> tuple[set[Path], int]:
    """The files that the database in `copy` refers to, and how many attempts it has."""
    then, needed, receipts = OpenTerm(copy, with_results=False), set[Path](), 0
    published = then.store.facts_named("published")
    for name, opening in then.openings().items():
        folder = ResultsFolder(term / name, term)
        with transaction(copy / TERM_DATABASE) as connection:
            received = [it.receipt for it in Attempts(connection, name).all()]
        receipts += len(received)
        needed.update(folder.kept_zip(it.by, it.digest) for it in received)
        pages = (it["page"] for it in published.get(name, {}).values())
        needed.update(folder.published_page(page) for page in pages if page)
        needed.add(folder.bundle(opening["bundle"]))
        if opening["handout"]:
            needed.add(folder.handout(opening["handout"]))
    return needed, receipts
