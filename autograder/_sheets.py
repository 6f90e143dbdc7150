"""Spreadsheets as people and their LMS save them: the cells, and whom a row is about."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ._errors import UserError

# A spreadsheet that expects semicolons or tabs starts a new cell after one.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@])|^(?=[\t\r\n])')
_DECIMAL = re.compile(r"\s*\d+([.,])\d+\s*")

# Canvas's user 42 is not Moodle's participant 42, nor the student whose number is 42.
LMS_NUMBERS = ("canvas", "moodle", "brightspace")
# A plain `id` may be any of the others. The order is that of trust.
_KINDS = (*LMS_NUMBERS, "id", "sis", "login", "email")

Identifiers = list[tuple[str, str]]
"""One person's identifiers, each as its kind and its value."""


def fold(text: str) -> str:
    """Text without the differences that people do not see or mean."""
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def heading(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))


def without_zeros(identifier: str) -> str:
    """What is left of an id once a spreadsheet has taken it for a number."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", identifier.strip())
    return number[1] if number else fold(identifier)


def as_text(cell: str) -> str:
    """The cell, with an apostrophe wherever a spreadsheet might start a formula."""
    return _FORMULA_START.sub("'", cell)


def to_number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None where the cell holds anything else."""
    text = cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) else None


def show_number(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.4f}".rstrip("0").rstrip(".")


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",", newline: str = "\r\n") -> str:
    # Always written with CRLF, since the writer quotes only the line ends that it uses itself.
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + newline)
    return "".join(lines)


@dataclass(frozen=True)
class Sheet:
    path: Path
    data: bytes
    delimiter: str
    rows: list[list[str]]
    """All of them, with blank ones and any title. A row's number is its index plus one."""
    header_index: int

    @property
    def header(self) -> list[str]:
        return self.rows[self.header_index]

    @cached_property
    def body(self) -> list[int]:
        """The indices of the rows under the header that hold something."""
        under = range(self.header_index + 1, len(self.rows))
        return [i for i in under if "".join(self.rows[i]).strip() and self.rows[i] != self.header]

    @property
    def newline(self) -> str:
        first = re.search(rb"\r\n|\r|\n", self.data)
        return first[0].decode() if first else "\r\n"

    @cached_property
    def decimal_mark(self) -> str:
        """As the sheet's numbers have it, or else as its delimiter suggests."""
        cells = (cell for row in self.body for cell in self.rows[row])
        marks = Counter(found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell)))
        return marks.most_common(1)[0][0] if marks else "," if self.delimiter == ";" else "."

    def column(self, *names: str) -> int | None:
        """The column with the first of these headings that the sheet has."""
        headings = [heading(cell) for cell in self.header]
        for name in map(heading, names):
            if headings.count(name) > 1:
                raise self.error(self.header_index, f"two columns are called {name!r}. Keep one.")
            if name in headings:
                return headings.index(name)
        return None

    def cell(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        return cells[column].strip() if column is not None and column < len(cells) else ""

    def error(self, row: int, message: str) -> UserError:
        return UserError(f"{self.path}, row {row + 1}: {message}")

    def with_more(self, rows: Iterable[Sequence[str]]) -> bytes:
        """The file's own bytes, and then these rows in its dialect."""
        gap = "" if self.data.endswith((b"\n", b"\r")) else self.newline
        return self.data + (gap + csv_text(rows, self.delimiter, self.newline)).encode()

    def rewritten(self) -> bytes:
        """The rows as they stand now, in the file's dialect."""
        text = csv_text(self.rows, self.delimiter, self.newline)
        if not self.data.endswith((b"\n", b"\r")):
            text = text.removesuffix(self.newline)
        return text.encode("utf-8-sig" if self.data.startswith(codecs.BOM_UTF8) else "utf-8")


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], wanted: str) -> Sheet:
    """Read a CSV file. `is_header` sees a row's `heading`s; `wanted` describes that row."""
    try:
        data = path.read_bytes()
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"Could not read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f'{path}, line {line}: this is not UTF-8 text. Save the sheet as "CSV UTF-8".'
        ) from None
    readings = [found for mark in ",;\t|" if (found := _parse(text, mark, is_header))]
    if not readings:
        raise UserError(f"{path} has no header row with {wanted}.")
    delimiter, rows, index, complete = max(readings, key=lambda found: len(found[1][found[2]]))
    sheet = Sheet(path, data, delimiter, rows, index)
    if not complete:
        raise sheet.error(len(rows), "a quotation mark is out of place, or is never closed.")
    for row in sheet.body:
        if "".join(rows[row][len(sheet.header) :]).strip():
            raise sheet.error(
                row,
                "it has more cells than the header. "
                f"Put a cell that holds {delimiter!r} in quotation marks.",
            )
    return sheet


def _parse(
    text: str, delimiter: str, is_header: Callable[[set[str]], bool]
) -> tuple[str, list[list[str]], int, bool] | None:
    rows, complete = [], True
    try:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
            rows.append(row)
    except csv.Error:
        complete = False
    for index, row in enumerate(rows[:50]):
        if is_header({heading(cell) for cell in row} - {""}):
            return delimiter, rows, index, complete
    return None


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
_PARTICIPANT = re.compile(r"\D{3,}(\d+)")


def read_people(path: Path) -> tuple[Sheet, str, list[Person]]:
    """A list of students, with its kind: "canvas", "moodle" or "id" for anybody's own."""
    known = {heading(name) for names in _COLUMNS.values() for name in names}
    # Moodle's headings may be in any language, but it always has many.
    sheet = read_sheet(
        path,
        lambda headings: bool(headings & known) or len(headings) >= 7,
        "a column called student, id, username or email",
    )
    columns = {kind: sheet.column(*names) for kind, names in _COLUMNS.items()}
    full = sheet.column("name", "full name", "student name", "student")
    first = sheet.column("first name", "given name")
    last = sheet.column("last name", "surname", "family name")
    kind = "id"
    if is_canvas(sheet):
        kind, columns["canvas"], columns["id"] = "canvas", sheet.column("id"), None
    elif is_moodle(sheet):
        kind, columns["moodle"], columns["id"] = "moodle", sheet.column("identifier") or 0, None
        if sheet.column("identifier") is None:
            # Anonymous marking leaves out the name, and then the address too.
            addresses = (i for i, cell in enumerate(sheet.rows[sheet.body[0]]) if "@" in cell)
            columns["email"] = next(addresses, None)
            full = 1 if columns["email"] else None
    if first is not None and full == columns["id"]:
        full = None
    people = []
    for row in sheet.body:
        aliases = {key: cell for key, at in columns.items() if (cell := sheet.cell(row, at))}
        if kind == "moodle":
            aliases["moodle"] = re.sub(r"^\D+", "", aliases.get("moodle", ""))
        name = "" if full == columns["id"] else sheet.cell(row, full)
        name = name or f"{sheet.cell(row, first)} {sheet.cell(row, last)}"
        if kind == "id" or aliases.get(kind):
            people.append(Person(row, " ".join(name.split()), aliases))
    return sheet, kind, people


def is_canvas(sheet: Sheet) -> bool:
    if sheet.column("id") is None:
        return False
    return canvas_maximum_row(sheet) is not None or (
        sheet.column("section") is not None
        and any(re.search(r"\(\d+\)\s*$|^\s*sis ", cell, re.I) for cell in sheet.header)
    )


def canvas_maximum_row(sheet: Sheet) -> int | None:
    rows = (row for row in sheet.body if "points possible" in map(fold, sheet.rows[row]))
    return next(rows, None)


def is_moodle(sheet: Sheet) -> bool:
    at = sheet.column("identifier")
    numbered = [_PARTICIPANT.fullmatch(sheet.cell(row, at or 0)) for row in sheet.body]
    if at is not None:
        return any(numbered) and sheet.column("grade", "status", "full name") is not None
    return all(numbered) and len(sheet.header) >= 7 and moodle_maximum(sheet) is not None


def moodle_maximum(sheet: Sheet) -> int | None:
    """The column of the maximum grade. In translation, it is the last that repeats one number."""
    if (named := sheet.column("maximum grade")) is not None:
        return named
    for column in reversed(range(2, len(sheet.header))):
        cells = {sheet.cell(row, column) for row in sheet.body}
        if len(cells) == 1 and re.fullmatch(r"\d+[.,]\d+", cells.pop()):
            return column
    return None


def identifiers(aliases: dict[str, str], own_id: str = "") -> Identifiers:
    pairs = [(kind, value) for kind, value in aliases.items() if kind in _KINDS]
    if own_id and own_id not in (aliases.get(kind) for kind in LMS_NUMBERS):
        pairs.append(("id", own_id))
    return pairs


def pair_up(left: Sequence[Identifiers], right: Sequence[Identifiers]) -> dict[int, int]:
    """Who on the left is who on the right, by index. A doubtful match is no match."""
    pairs: dict[int, int] = {}
    kinds = [(kind, kind) for kind in _KINDS]
    kinds += [(a, b) for a in _KINDS for b in _KINDS if a != b and "id" in (a, b)]
    kinds += [(a, b) for a in _KINDS[4:] for b in _KINDS[4:] if a != b]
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
    # Not Moodle's number: a student has another one in every assignment.
    a, b = dict(one).get("canvas"), dict(other).get("canvas")
    return bool(a and b and without_zeros(a) != without_zeros(b))
