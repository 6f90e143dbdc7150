"""A notebook's cells, as the few facts that grading needs. Metadata is ignored."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

STAMP = re.compile(r"^(?:# )?<!-- Release((?: [0-9a-f]{8})+) -->$\n?", re.MULTILINE)
# nbformat 3 has short names for MIME types.
_SHORT_NAMES = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}


@dataclass(frozen=True)
class Output:
    """One saved output of a code cell."""

    kind: Literal["stdout", "stderr", "error", "display"]
    forms: dict[str, str] = field(hash=False)
    """The saved text by MIME type. A stream or an error has text/plain alone."""

    @property
    def text(self) -> str:
        return self.forms.get("text/plain", "")


class Attachment(NamedTuple):
    """A file, usually a picture, that is embedded in a Markdown cell."""

    name: str
    kind: str
    """Its MIME type."""
    saved: str
    """Base64, or the source of an SVG."""


@dataclass(frozen=True)
class Cell:
    """One cell of a notebook, with its saved outputs."""

    number: int
    """Its position in the notebook, from 1, counting every cell."""
    is_code: bool
    source: str
    outputs: tuple[Output, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    @property
    def name(self) -> str:
        return f"cell {self.number}"

    @property
    def printed(self) -> str:
        """The plain text of its saved outputs, errors aside."""
        return "".join(
            f"{output.text}\n" if output.kind == "display" else output.text
            for output in self.outputs
            if output.text and output.kind != "error"
        )


def cells_of(document: Any) -> list[Cell]:
    """A parsed notebook's cells. Anything else raises AttributeError, KeyError or TypeError."""
    # nbformat's reader validates, which is slow, and refuses notebooks that Jupyter opens.
    sheets = document.get("worksheets", [document])
    cells = (cell for sheet in sheets for cell in sheet["cells"])
    return [_cell(number, cell) for number, cell in enumerate(cells, 1)]


def joined(source: str | list[str]) -> str:
    """A notebook's text as one string, with Unix line ends."""
    return _encodable(source).replace("\r\n", "\n").replace("\r", "\n")


def checksum(source: str) -> int:
    """A checksum of a text that ignores blank lines, and spaces at the ends of lines."""
    return zlib.crc32("\n".join(filter(None, map(str.rstrip, source.split("\n")))).encode())


def stamp_in(cells: Iterable[Cell]) -> set[int]:
    """The checksums of the cells and files that a notebook's release gave, if it says so."""
    found = next(filter(None, (STAMP.search(cell.source) for cell in cells)), None)
    return {int(word, 16) for word in found[1].split()} if found else set()


def _cell(number: int, cell: Any) -> Cell:
    source = joined(cell.get("source") or cell.get("input") or "")
    # A damaged output must not make the code unreadable.
    saved = cell.get("outputs")
    outputs = (_output(it) for it in saved if isinstance(it, dict)) if type(saved) is list else ()
    is_code = cell.get("cell_type") == "code"
    return Cell(number, is_code, source, tuple(outputs), tuple(_attachments(cell)))


def _output(output: dict[str, Any]) -> Output:
    kind = output.get("output_type")
    if kind == "stream":
        forms = {"text/plain": _text(output.get("text", ""))}
        is_stderr = output.get("name", output.get("stream")) == "stderr"
        return Output("stderr" if is_stderr else "stdout", forms)
    if kind in ("error", "pyerr"):
        error = f"{_text(output.get('ename', 'Error'))}: {_text(output.get('evalue', ''))}"
        return Output("error", {"text/plain": error})
    return Output("display", _forms(output.get("data", output)))


def _attachments(cell: Any) -> Iterator[Attachment]:
    bundles = cell.get("attachments")
    if isinstance(bundles, dict):
        for name, bundle in bundles.items():
            if forms := _forms(bundle):
                kind = min(forms, key=lambda kind: not kind.startswith("image/"))
                yield Attachment(_encodable(name), kind, forms[kind])


def _forms(bundle: Any) -> dict[str, str]:
    return {
        _encodable(_SHORT_NAMES.get(kind) or kind): _text(saved)
        for kind, saved in (bundle.items() if isinstance(bundle, dict) else ())
        if "/" in kind or kind in _SHORT_NAMES
    }


def _text(saved: Any) -> str:
    is_lines = isinstance(saved, list) and all(isinstance(line, str) for line in saved)
    return _encodable(saved) if is_lines or isinstance(saved, str) else json.dumps(saved)


def _encodable(saved: str | list[str]) -> str:
    text = saved if isinstance(saved, str) else "".join(saved)
    # JSON can hold half a surrogate pair, which no file that we write can.
    return text if text.isascii() else text.encode(errors="replace").decode()
