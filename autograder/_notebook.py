"""Reads a notebook or a script into the few facts that grading needs. Metadata is ignored."""

import json
from pathlib import Path

from ._checks.cells import Cell, cells_of, joined
from ._errors import Ungradable


def ipython_to_python(source: str) -> str:
    """IPython's own rewriting of magics and shell lines. It only changes text."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


def read_cells(path: Path) -> list[Cell]:
    content = path.read_bytes()
    if not content.strip():
        raise Ungradable(f"{path.name} is empty.")
    began_as_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    if path.suffix.lower() == ".py" and not began_as_json:
        return [Cell(1, True, joined(content.decode("utf-8-sig", errors="replace")))]
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        damaged = f"is truncated or damaged: it is not valid JSON ({error})"
        cause = damaged if began_as_json else "is not a notebook"
        raise Ungradable(f"{path.name} {cause}.") from None
    try:
        return cells_of(document)
    except (AttributeError, KeyError, TypeError):
        raise Ungradable(f"{path.name} is not a notebook: it holds no list of cells.") from None
