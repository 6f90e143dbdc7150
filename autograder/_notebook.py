"""Reads a notebook or a script into the few facts that grading needs. Metadata is ignored."""

import json
import re
from pathlib import Path

from ._checks.cells import Cell, cells_of, joined
from ._errors import Ungradable

_WHAT_TO_DO = "Use a saved copy that opens in Jupyter."
_CONFLICT = re.compile(rb"^<{7} ", re.MULTILINE)
_WEB_PAGE = re.compile(rb"<(!doctype html|html)\b", re.IGNORECASE)


def ipython_to_python(source: str) -> str:
    """IPython's own rewriting of magics and shell lines. It only changes text."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(source)


def read_cells(path: Path) -> list[Cell]:
    content = path.read_bytes()
    if not content.strip():
        raise Ungradable(f"{path.name} is empty. {_WHAT_TO_DO}")
    began_as_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    if path.suffix.lower() == ".py" and not began_as_json:
        return [Cell(1, True, joined(content.decode("utf-8-sig", errors="replace")))]
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise Ungradable(f"{path.name} {_why_unreadable(content, began_as_json)}") from None
    try:
        return cells_of(document)
    except (AttributeError, KeyError, TypeError):
        problem = f"{path.name} is not a notebook: it holds no list of cells."
        raise Ungradable(f"{problem} {_WHAT_TO_DO}") from None


def _why_unreadable(content: bytes, began_as_json: bool) -> str:
    """What is wrong with a file that is not JSON, and what to do about it."""
    if _CONFLICT.search(content):
        return (
            "holds an unresolved merge conflict, at the lines that start with `<<<<<<<`. "
            "Resolve it in a text editor, and see that the notebook opens in Jupyter."
        )
    if began_as_json:
        return f"is truncated or damaged, as by an upload that was cut short. {_WHAT_TO_DO}"
    if _WEB_PAGE.search(content[:1024]):
        return "is a web page, and not a notebook. Download the notebook itself, as an .ipynb file."
    return f"is not a notebook. {_WHAT_TO_DO}"
