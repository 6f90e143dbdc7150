"""`autograder restore`: makes a term that came out of a backup safe to serve.

A backup has the links of its day, although some may have been replaced since because they leaked.
Nor does it know which receipts were given since. So it is not served until both are settled.
"""

import secrets
import sqlite3
import time
from dataclasses import replace
from pathlib import Path

from .._errors import UserError
from .._store.attempts import highest_receipt
from .._store.database import TERM_DATABASE, is_term, transaction
from .._store.markers import new_secret, put_marker, read_markers
from .._store.term_store import BACKED_UP, LAST_RECEIPT, LINKS, TermStore, put_row
from .links import LINKS_FILE, write_links
from .term import OpenTerm, open_term

_SPARE_RECEIPTS = 10_000


def refuse_a_bare_backup(path: Path) -> None:
    """Call it before any link is honoured."""
    if is_term(path) and _rows_of(path).rows.get(BACKED_UP):
        raise UserError(
            f"{path} came out of a backup, so links that were replaced since would work again. "
            f"Run `autograder restore {path} --from OLD` with the folder that it replaces. If that "
            "is lost, give --new-links instead."
        )


def restore_term(path: Path, old: Path | None) -> str:
    """Take the links and the last receipt's number from `old`, or else replace every link."""
    term = open_term(path)
    with term.store.writing() as connection:
        if old:
            _carry_over(term, connection, old)
        else:
            _start_anew(term, connection)
        put_row(connection, BACKED_UP, None)
    write_links(term)
    links = f"as in {old}" if old else f"new. Send students theirs, from {path / LINKS_FILE}"
    return f"All links are {links}. Ask the class to check their last attempt."


def _rows_of(path: Path) -> TermStore:
    store = TermStore(path / TERM_DATABASE)
    store.read()
    return store


def _carry_over(term: OpenTerm, connection: sqlite3.Connection, old: Path) -> None:
    if not is_term(old) or old.samefile(term.path):
        raise UserError(f"{old} is not the term that {term.path} replaces.")
    rows, own = _rows_of(old).rows, term.store.rows.get(LINKS)
    if rows.get(BACKED_UP):
        raise UserError(f"{old} came out of a backup too. Give --new-links instead.")
    if own and own["key"] != rows.get(LINKS, {}).get("key"):
        raise UserError(f"{old} is another term than {term.path}.")
    if LINKS in rows:
        put_row(connection, LINKS, rows[LINKS])
    with transaction(old / TERM_DATABASE) as before:
        staff = {it.name: it for it in read_markers(before)}
        put_row(connection, LAST_RECEIPT, highest_receipt(before))
    for marker in read_markers(connection):
        if marker.name not in staff:  # They were renamed since.
            put_marker(connection, replace(marker, secret=new_secret()))
    for marker in staff.values():
        put_marker(connection, marker)


def _start_anew(term: OpenTerm, connection: sqlite3.Connection) -> None:
    if links := term.store.rows.get(LINKS):
        put_row(connection, LINKS, links | {"renewals": {"": secrets.token_hex(8)}})
    for marker in read_markers(connection):
        put_marker(connection, replace(marker, secret=new_secret()))
    # No class keeps up one attempt a second, so this number was never given.
    seconds = max(int(time.time() - (term.store.rows.get(BACKED_UP) or time.time())), 0)
    put_row(connection, LAST_RECEIPT, highest_receipt(connection) + seconds + _SPARE_RECEIPTS)
