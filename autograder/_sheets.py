"""Spreadsheets as people and their LMS save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ._errors import Faults, UserError

# A spreadsheet that expects semicolons or tabs starts a new cell after one.
_FORMULA_START = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@])|^(?=[\t\r\n])')
# What the wrong encoding makes of Western European text.
_GARBLED = re.compile(
    r"""
      [^\0-\x7f\xa0À-ÿŒœŠšŽž‘’“”„«»–—…¿¡€£°±²½§µºª]  # M¸ller
    | (?<=[a-z])[À-ÞŒŠŽ] | (?<=[A-Z])[À-ÞŒŠŽ](?=[A-Z]?[a-z])  # JosÈ, OÕBrien
    | [ß-ÿœšž](?=[A-Z])  # OíBrien
    | (?<=[À-ÿ]{2})[À-ÿ]  # Another alphabet.
    | [ÐÝÞðýþ] | õ(?!e) | æ\b | ñ(?![aeiouáéíóú])  # Yýlmaz, Gergõ, Petroviæ, Zieliñski
    | (?<=[a-zA-Z])[‘“„«¿¡€£±½§] | [”»…€£°±²½§ºª](?=[a-zA-Z]{2})  # £ukasz
    | (?<=[a-zœ])(?:–(?=[a-z]) | ’(?!(?:s|t|d|m|ll|re|ve)\b)(?=[a-z]))  # Mu–oz, Mar’a
    | (?<=\b[A-Z])— | —(?=[a-z]\b) | \b[ñó]\b | \bì | nít\b  # L—pez, Ram—n, donít
    """,
    re.VERBOSE,
)
_DECIMAL = re.compile(r"\s*\d+([.,])\d+\s*")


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


def for_a_spreadsheet(rows: Iterable[Sequence[str]]) -> bytes:
    # Without the mark at its start, Excel does not read the file as UTF-8.
    return csv_text(rows, newline="\n").encode("utf-8-sig", errors="backslashreplace")


@dataclass(frozen=True)
class Sheet:
    """A CSV file as it was read, with its dialect, so that it can be written back alike."""

    path: Path
    data: bytes
    delimiter: str
    rows: list[list[str]]
    """All of them, with blank ones and any title. A row's number is its index plus one."""
    header_index: int
    encoding: str = "utf-8"
    """The encoding of `data`. A byte-order mark is decoded too, as the text's first character."""

    @cached_property
    def text(self) -> str:
        return self.data.decode(self.encoding, "replace")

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
        first = re.search(r"\r\n|\r|\n", self.text)
        return first[0] if first else "\r\n"

    @cached_property
    def decimal_mark(self) -> str:
        """The decimal mark that the sheet's numbers have, or else that its delimiter suggests."""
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

    def each_row(self, read: Callable[[int], None] = lambda row: None) -> None:
        """Read every row of the body, and then raise the errors of all of them together."""
        faults = Faults()
        for row in self.body:
            with faults.gathered():
                if "".join(self.rows[row][len(self.header) :]).strip():
                    raise self.error(
                        row,
                        "it has more cells than the header. "
                        f"Put a cell that holds {self.delimiter!r} in quotation marks.",
                    )
                read(row)
        faults.raise_any()

    def with_more(self, rows: Iterable[Sequence[str]]) -> bytes:
        """The file, and then these rows in its dialect."""
        gap = "" if self.text.endswith(("\n", "\r")) else self.newline
        text = self.text + gap + csv_text(rows, self.delimiter, self.newline)
        # Only Unicode can hold every name.
        return text.encode(self.encoding if self.encoding.startswith("utf") else "utf-8-sig")

    def rewritten(self, rows: Iterable[Sequence[str]]) -> bytes:
        """These rows, as near to the file's dialect as an LMS reads: in UTF-8, and without tabs."""
        text = csv_text(rows, ";" if self.delimiter == ";" else ",", self.newline)
        if not self.text.endswith(("\n", "\r")):
            text = text.removesuffix(self.newline)
        is_marked = self.encoding != "utf-8" or self.data.startswith(codecs.BOM_UTF8)
        return text.encode("utf-8-sig" if is_marked else "utf-8")


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], wanted: str) -> Sheet:
    """Read a CSV or .xlsx file. `is_header` sees a row's `heading`s; `wanted` describes it."""
    try:
        data = path.read_bytes()
        if path.suffix.lower() == ".xlsx":
            data = _as_csv(path, data)
    except OSError as error:
        raise UserError(f"Could not read {path}: {error.strerror}.") from None
    encoding = _encoding(path, data)
    text = data.decode(encoding, "replace").removeprefix("\N{BYTE ORDER MARK}")
    readings = [found for mark in ",;\t|" if (found := _parse(text, mark, is_header))]
    if not readings:
        raise UserError(f"{path} has no header row with {wanted}.")
    delimiter, rows, index, complete = max(readings, key=lambda found: len(found[1][found[2]]))
    sheet = Sheet(path, data, delimiter, rows, index, encoding)
    if not complete:
        raise sheet.error(len(rows), "a quotation mark is out of place, or is never closed.")
    return sheet


def _encoding(path: Path, data: bytes) -> str:
    """Which of Excel's encodings the file is in.

    Its plain CSV is Windows-1252 or Mac Roman, and does not say which. Detectors need more text
    than a roster has, so the one is taken in which no accent looks garbled.
    """
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    advice = 'Save the sheet as "CSV UTF-8".'
    encoding = marks.get(data[:2], "utf-8")
    try:
        if "\0" in data.decode(encoding)[:10]:
            raise UserError(f"{path} is not text, or is in an unknown encoding. {advice}")
        return encoding
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding)
    problem = f"{path}, line {len(f'{before}.'.splitlines())}: this is not UTF-8 text"
    # With a mark, or with accents that are in UTF-8, it is damaged or is a mixture.
    if not before.isascii() or b"\0" in data:
        raise UserError(f"{problem}. {advice}")
    # Only a Mac ends lines with a carriage return alone.
    candidates = ["mac_roman"] if b"\r" in data and b"\n" not in data else ["cp1252", "mac_roman"]
    fitting = [name for name in candidates if not _GARBLED.search(data.decode(name, "replace"))]
    if len(fitting) != 1:
        raise UserError(f"{problem}, and its accents do not show which encoding it is. {advice}")
    return fitting[0]


def _as_csv(path: Path, workbook: bytes) -> bytes:
    """The worksheet that was open when the workbook was saved."""
    from openpyxl import load_workbook

    try:
        rows = load_workbook(io.BytesIO(workbook), data_only=True).active.values  # type: ignore[union-attr]
    except Exception:  # It has no error of its own for a damaged file.
        raise UserError(
            f"{path} is damaged, has a password, or is no Excel workbook. "
            'Save it again, or as "CSV UTF-8".'
        ) from None
    return csv_text(["" if cell is None else str(cell) for cell in row] for row in rows).encode()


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
