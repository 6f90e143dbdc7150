"""Reads one of a student's files by what it holds, whatever its name ends in."""

import ast
import html
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._checks.cells import Cell, joined
from .._checks.source.statements import without_magics
from .._errors import Ungradable
from .._notebook import read_cells
from .._settings import MEGABYTE, Limits

_LONGEST_TEXT = 5 * MEGABYTE
_STARTS_AS_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
_NOTEBOOK_KEY = re.compile(r'"(cells|worksheets|nbformat)"\s*:')
# nbconvert writes a magic as a call with its code in a string, and Colab comments it out.
_EXPORTED_MAGIC = re.compile(
    r"(?m)^get_ipython\(\)\.run_(?:cell_magic\('(?:time|timeit|capture|prun)', '[^'\n]*'"
    r"|line_magic\('time'), (['\"].*['\"])\)$"
)
_COMMENTED_MAGIC = re.compile(
    r"(?m)(?<=Python compatibility\.\n)(?:# *\n)*# %%(?:time|timeit|capture|prun)\b.*\n(?:#.*\n?)*"
)


@dataclass(frozen=True)
class File:
    """What could be read of one of a student's files."""

    cells: list[Cell] = field(default_factory=list)
    """Empty unless it is a notebook or a script."""
    is_script: bool = False
    text: str = ""
    """What can be read of any other file."""
    problem: str = ""
    """Why it cannot be run, where it looks as if it should."""


def read_file(path: Path, limits: Limits) -> File:
    with path.open("rb") as file:
        start = file.read(1024)
        data = start + (b"" if b"\0" in start else file.read(_LONGEST_TEXT))
    text = "" if b"\0" in start else joined(data.decode("utf-8-sig", errors="replace"))
    suffix, is_json = path.suffix.lower(), _STARTS_AS_JSON.match(start)
    if suffix != ".py" and not is_json and _is_python(text):
        return File([Cell(1, True, _unwrapped(text))], is_script=True)
    if suffix in (".ipynb", ".py") or (is_json and _NOTEBOOK_KEY.search(text)):
        try:
            if path.stat().st_size > (limit := limits.notebook_mb) * MEGABYTE:
                raise Ungradable(f"{path.name} is larger than the limit of {limit:g} MB.")
            cells = read_cells(path)
        except Ungradable as problem:
            return File(text=_readable(text), problem=str(problem))
        if suffix == ".py" and not is_json:
            return File([replace(cells[0], source=_unwrapped(cells[0].source))], is_script=True)
        return File(cells or [Cell(1, False, "")])
    return File(text=_readable(text))


def _is_python(text: str) -> bool:
    """Whether it parses as a whole, and defines something."""
    if len(text) > MEGABYTE or not re.search(r"(?m)^(def|class|import|from|get_ipython)\b", text):
        return False
    try:
        ast.parse(without_magics(text))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _unwrapped(script: str) -> str:
    def code(call: re.Match[str]) -> str:
        try:
            return str(ast.literal_eval(call[1])).rstrip("\n")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return call[0]

    script = _COMMENTED_MAGIC.sub(lambda cell: re.sub(r"(?m)^# ?(%%.*)?", "", cell[0]), script)
    return _EXPORTED_MAGIC.sub(code, script)


def _readable(text: str) -> str:
    """The lines of code in a web page or in JSON, as they would be shown."""
    if text.lstrip().startswith("<"):
        return html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"<br\b[^<>]*>", "\n", text)))
    if text.lstrip().startswith(("{", "[")):
        return re.sub(r'\\n(?:",\s*")?|"', "\n", text)
    return text
