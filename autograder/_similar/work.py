"""What is a student's own in a result, once the handout's code and text are taken away."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from .._checks.cells import Cell
from .._model.results import Result
from .prose import comments, runs
from .shapes import Shape, shapes

# Evidence is in bits: each one halves the chance that two students agree by accident.
_FREE_SIZE = 10
_SIZE_A_BIT = 3
_UNEXPLAINED_BITS = 10
_EXPLAINED_BITS = 2


class Trait(NamedTuple):
    kind: Literal["code", "outputs"]
    bits: float
    """What sharing it is worth if nobody else in the class has it."""
    question: str
    text: str


@dataclass
class Work:
    students: list[str]
    """Several where they handed it in together."""
    group: str = ""
    files: str = ""
    """A digest of the contents of all that was handed in."""
    traits: dict[int, Trait] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """By question, a written answer or the code's comments."""
    runs: set[int] = field(default_factory=set)


class Handout:
    def __init__(
        self, cells: Sequence[Cell], plots: Collection[str] = (), outputs_tell: bool = True
    ) -> None:
        """`plots` names the questions that staff mark and whose answers are code.

        Otter's tests mostly print `False`, so there equal outputs tell nothing.
        """
        lines = {line.strip() for cell in cells for line in cell.source.split("\n")}
        code = [cell.source for cell in cells if cell.is_code]
        texts = [*(cell.source for cell in cells), *map(comments, code)]
        self._plots, self._outputs_tell = plots, outputs_tell
        given = {shape.key for source in code for shape in shapes(source)}
        self._given_runs = {run for text in texts for run in runs(text)}
        # Much of a class writes the short answers alike.
        self._own = cache(
            lambda source: [s for s in shapes(source, lines) if _bits(s) > 0 and s.key not in given]
        )

    def add_own(self, work: Work, result: Result) -> None:
        causes = set()
        for name, question in result["questions"].items():
            code, cause = question["code"], question["cause"]
            self.add_code(work, name, code)
            # All who write `return 0` agree, and one missing import fails every answer alike.
            is_telling = self._outputs_tell and question["outputs"] and self._own(code)
            if not is_telling or (cause and cause.id in causes):
                continue
            causes |= {cause.id} if cause else set()
            # A mistake that has a diagnosis is one that many make.
            bits = _EXPLAINED_BITS if cause else _UNEXPLAINED_BITS
            work.traits[hash((name, question["outputs"]))] = Trait("outputs", bits, name, code)
        for name, answer in result["written"].items():
            text = answer["text"]
            self.add_text(work, name, comments(text) if name in self._plots else text)

    def add_code(self, work: Work, question: str, code: str) -> None:
        for shape in self._own(code):
            work.traits.setdefault(shape.key, Trait("code", _bits(shape), question, shape.text))
        self.add_text(work, question, comments(code))

    def add_text(self, work: Work, question: str, text: str) -> None:
        if own := set(runs(text)) - self._given_runs:
            work.texts[question] = text
            work.runs |= own


def _bits(shape: Shape) -> float:
    return (shape.size - _FREE_SIZE) / _SIZE_A_BIT
