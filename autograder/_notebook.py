"""Reads a notebook or a script into the few facts that grading needs. Metadata is ignored."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import Ungradable


@dataclass(frozen=True)
class Cell:
    number: int
    """Its position in the notebook, from 1, counting every cell."""
    is_code: bool
    source: str
    figures: tuple[tuple[str, str], ...] = ()
    """The MIME type and saved text (base64, or SVG source) of each image output or attachment."""

    @property
    def name(self) -> str:
        return f"cell {self.number}"


def ipython_to_python(source: str) -> str:
    """IPython's own rewriting of magics and shell lines. It only changes text."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


def read_cells(path: Path) -> list[Cell]:
    content = path.read_bytes()
    if not content.strip():
        raise Ungradable(f"{path.name} is empty.")
    if path.suffix.lower() == ".py":
        return [Cell(1, True, _joined(content.decode("utf-8-sig", errors="replace")))]
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        began_as_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        damaged = f"is truncated or damaged: it is not valid JSON ({error})"
        cause = damaged if began_as_json else "is not a notebook"
        raise Ungradable(f"{path.name} {cause}.") from None
    try:
        return [_cell(number, cell) for number, cell in enumerate(_raw_cells(document), 1)]
    except (AttributeError, KeyError, TypeError):
        raise Ungradable(f"{path.name} is not a notebook: it holds no list of cells.") from None


def _raw_cells(document: Any) -> Any:
    # nbformat's reader validates, which is slow, and refuses notebooks that Jupyter opens.
    if "worksheets" in document:
        return [cell for sheet in document["worksheets"] for cell in sheet["cells"]]
    return document["cells"]


def _cell(number: int, cell: Any) -> Cell:
    source = _joined(cell.get("source") or cell.get("input") or "")
    return Cell(number, cell.get("cell_type") == "code", source, tuple(_figures(cell)))


# The short names are nbformat 3's.
_IMAGE_TYPES = {
    "image/png": "image/png",
    "image/jpeg": "image/jpeg",
    "image/svg+xml": "image/svg+xml",
    "png": "image/png",
    "jpeg": "image/jpeg",
}


def _figures(cell: Any) -> Iterator[tuple[str, str]]:
    outputs = [output.get("data", output) for output in cell.get("outputs") or []]
    for bundle in [*outputs, *(cell.get("attachments") or {}).values()]:
        if key := next((key for key in _IMAGE_TYPES if key in bundle), None):
            saved = bundle[key]
            yield _IMAGE_TYPES[key], saved if isinstance(saved, str) else "".join(saved)


def _joined(source: str | list[str]) -> str:
    text = source if isinstance(source, str) else "".join(source)
    # JSON can hold half a surrogate pair, which no file that we write can.
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
