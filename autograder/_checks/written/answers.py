"""What a student gave for each question that staff mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile

from ..cells import Cell, Output
from .claims import claims
from .layout import Layout, words
from .links import pictures_in
from .scripts import is_comment, script_cells, script_prose

_PLACEHOLDER = re.compile(
    r"(?:#[ \t]?)?[*_]{0,3}(?:(?:type|write) your answer|your code) here\.{0,3}[*_]{0,3}", re.I
)
_QUOTES = re.compile(r"""\s*(?:\w+ = |print\(\s*)?[rf]?["']{1,3}(?:[^\s"']+\s+){3}""")
_layout = lru_cache(maxsize=2)(Layout)


@dataclass
class Answer:
    is_plot: bool = False
    """Whether the handout asks for it in a code cell."""
    parts: list[Cell] = field(default_factory=list)
    """The student's own text and saved outputs, without the marker and the placeholder."""

    @property
    def is_blank(self) -> bool:
        return not self.parts

    @property
    def has_figure(self) -> bool:
        return any(map(shows_figure, self.parts))

    def add(self, cell: Cell) -> None:
        text = _PLACEHOLDER.sub("", cell.source).strip("\n").rstrip()
        if text.strip("*_#. \t\n"):
            self.parts.append(replace(cell, source=text))
        elif any(map(_is_figure, cell.outputs)):
            self.parts.append(replace(cell, source=""))


def find_answers(
    cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]
) -> dict[str, Answer]:
    """Each name's answer. `handout` is the notebook as it was released."""
    return find_everything(cells, handout, names)[0]


def find_everything(
    cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]
) -> tuple[dict[str, Answer], Answer]:
    """Each name's answer, and the text and figures that no question claims."""
    unclaimed = Answer()
    if not names:
        return {}, unclaimed
    layout = _layout(tuple(handout), tuple(names))
    if len(cells) == 1 and cells[0].is_code:
        script, cells = cells[0], list(script_cells(cells[0], layout))
        claimed = "\n".join(cell.source for cell in cells)
        unclaimed.add(script_prose(script, claimed, layout))
        if not cells and script.outputs:
            unclaimed.add(script)
    answers = {name: Answer(name in layout.plots) for name in names}
    for name, cell in claims(cells, layout):
        if name is None:
            if _says_something(cell):
                unclaimed.add(cell)
        elif words(cell.source) != layout.untouched.get(name) or any(map(_is_figure, cell.outputs)):
            answers[name].add(cell)
    return answers, unclaimed


def _says_something(cell: Cell) -> bool:
    """Whether it could be an answer, as against a student's own trials and helpers."""
    if not cell.is_code or is_comment(cell.source) or _QUOTES.match(cell.source):
        return True
    kinds = (kind for output in cell.outputs for kind in output.forms)
    return any(kind.startswith(("image/", "text/markdown", "text/latex")) for kind in kinds)


def shows_figure(cell: Cell) -> bool:
    # After an error, Jupyter shows whatever axes were open, however empty.
    drawn = takewhile(lambda output: output.kind != "error", cell.outputs)
    return any(map(_is_figure, drawn)) or any(
        link.attachment(cell) or link.path or link.target.startswith("data:")
        for link in pictures_in(cell)
    )


def _is_figure(output: Output) -> bool:
    return any(kind.startswith("image/") for kind in output.forms)
