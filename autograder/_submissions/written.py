"""Turns the answers that staff mark into their stored records."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .._checks.cells import Cell
from .._checks.written import Answer, find_everything
from .._checks.written.scripts import is_comment, uncommented
from .._markup import MAX_CHARACTERS
from .._model.results import WrittenAnswer
from .written_pictures import Pictures, decoded, digest, file_name
from .written_view import View

_DATA_URI = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
_PASTED = re.compile(
    r"!\[[^\]\n]{0,200}\]\((?:attachment|data):[^)\n]{0,300}\)"
    r"|<img\b[^<>]{0,300}(?:attachment|data):[^<>]{0,300}>"
)

Written = tuple[dict[str, WrittenAnswer], dict[str, bytes]]
"""Each question's answer, and the figure files that the answers show."""


def find_written(cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]) -> Written:
    return as_records(*find_everything(cells, handout, names), None, None)


def as_records(
    answers: dict[str, Answer], unclaimed: Answer, notebook: Path | None, root: Path | None
) -> Written:
    """Linked pictures are looked for beside `notebook`, and only within the folder `root`."""
    pictures = Pictures(notebook, root)
    records = {name: _record(answer, pictures) for name, answer in answers.items()}
    if not unclaimed.is_blank:
        other = _record(unclaimed, pictures)
        for name, record in records.items():
            record["unclaimed"] = other["html"]
            if answers[name].is_blank:
                record["digest"] = other["digest"]  # It is all that a mark can be given on.
    return records, pictures.files


def _record(answer: Answer, pictures: Pictures) -> WrittenAnswer:
    """Staff's marks are tied to the digest, so the same answer must always give the same one."""
    view = View(pictures)
    texts: dict[str, None] = {}
    figures: dict[str, None] = {}
    for cell in answer.parts:
        text = cell.source
        if not cell.is_code:
            text = _PASTED.sub("", _DATA_URI.sub("data:", text)).strip()
        elif is_comment(text) and not answer.is_plot:
            text = uncommented(text).strip()
            cell = replace(cell, is_code=False, source=text)
        if text.strip("*_#. \t\n"):
            texts[text] = None
        if "attachment:" in cell.source:
            figures |= dict.fromkeys(file_name(decoded(it.saved)) for it in cell.attachments)
        view.add(cell)
        figures |= view.figures
    text = "\n\n".join(texts)
    # Beside a figure, what is printed is mostly timings and addresses, which change with each run.
    printed = [] if view.figures else [cell.printed for cell in answer.parts]
    return {
        "text": text[:MAX_CHARACTERS],
        "html": view.html,
        "figures": list(view.figures),
        "digest": digest("\0".join([text, *filter(None, [*figures, *printed])]).encode()),
    }
