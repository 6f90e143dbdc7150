"""Finds the answers that a handout's tests and text would give away."""

import ast
import re
from collections.abc import Iterator, Sequence
from numbers import Real

from .._notebook import Cell
from .exercises import Marked, solved_code
from .steps import Step
from .stubs import LONG_EXPRESSION, squeezed
from .variables import Variables


class Giveaways:
    def __init__(self, marked: Marked, variables: Variables) -> None:
        parts = (part for node in solved_code(marked) for part in ast.walk(node))
        values = (p.value for p in parts if isinstance(p, ast.Assign | ast.AugAssign | ast.Return))
        texts = (ast.unparse(value) for value in values if value)
        self._code = {squeezed(t): t for t in texts if len(squeezed(t)) >= LONG_EXPRESSION}
        self._numbers = {v.name: v.value for v in variables.asked if isinstance(v.value, Real)}
        self._removed: list[str] = []
        self._shown: dict[str, list[str]] = {}

    def telling_tests(self, group: Sequence[Step]) -> Iterator[Step]:
        """The statements of a test that repeat the solved code, and those that then cannot run."""
        if not any(isinstance(step.node, ast.Assert) or "assert" in step.text for step in group):
            return
        gone: set[str] = set()
        for step in group:
            if self._code_in(ast.unparse(step.node)) or step.reads & gone:
                gone |= step.binds
                self._removed.append(str(step.cell.number))
                yield step

    def read(self, cell: Cell, text: str) -> None:
        """Takes the part of a cell that students will get."""
        shown = [f"the code `{code}`" for code in self._code_in(text)]
        numbers = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)", text)
        if re.search(r"(?i)expected|assert|should", text):
            shown += [
                f"the value of `{name}`"
                for name, value in self._numbers.items()
                if re.search(rf"\b{name}\b", text) and any(_is_near(n, value) for n in numbers)
            ]
        if shown:
            self._shown.setdefault(cell.name, []).extend(shown)

    @property
    def remarks(self) -> Iterator[str]:
        if cells := ", ".join(dict.fromkeys(self._removed)):
            yield f"Tests that repeat an answer's code are removed from these cells: {cells}."
        for cell, shown in self._shown.items():
            yield f"Students will see answers in {cell}, unless you edit it: {', '.join(shown)}."

    def _code_in(self, text: str) -> list[str]:
        return [code for key, code in self._code.items() if key in squeezed(text)]


def _is_near(number: str, value: Real) -> bool:
    """Whether a student who copies the number would pass."""
    return abs(float(number) - float(value)) <= 1e-5 * abs(float(value))
