"""Recognises work that was done on an earlier release of the handout.

A release's set-up cell carries its stamp. Where the stamps are equal, nothing here applies. An
otter assignment has none, so there any difference from the given code may be a later correction.
"""

import ast
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from .._authoring.homework import stamp_in
from .._checks.cells import Cell
from .._checks.source.names import has_blank
from .._checks.source.statements import Statement, split, without_magics
from .._checks.written import role_of


class Release:
    """One version of a handout: today's, or the one that a student worked on."""

    def __init__(self, cells: Sequence[Cell], prompts: Mapping[str, str] | None = None) -> None:
        """`cells` include the .py files that hold answers. `prompts` are by question."""
        self._cells, self._prompts = cells, prompts or {}
        self._code = "\n".join(cell.source for cell in cells if cell.is_code)
        self._stamp = stamp_in(self._code)

    def may_differ_from(self, theirs: "Release") -> bool:
        is_the_same = self._stamp and self._stamp == theirs._stamp
        return not is_the_same and "otter.Notebook(" in theirs._code

    def shows(self, question: str) -> bool:
        """Whether it has the question's check cell, or its row in the table of points."""
        signs = (f'check("{question}")', f"check('{question}')", f"| `{question}` |")
        return any(sign in cell.source for cell in self._cells for sign in signs)

    @property
    def has_check_cells(self) -> bool:
        return "grader.check(" in self._code

    @property
    def has_points(self) -> bool:
        return any(role_of(cell) == "points" for cell in self._cells)

    def corrects(self, theirs: "Release", question: str, needed: Collection[str]) -> bool:
        """Whether a question's text, or given code behind the `needed` names, is another there."""
        prose = " ".join(" ".join(it.source.split()) for it in theirs._cells if not it.is_code)
        prompt = self._prompts.get(question, "").split("\n")
        if any(" ".join(line.split()) not in prose for line in prompt):
            return True
        # With no stamp to say otherwise, a student's own edit is likelier than a correction.
        is_earlier = bool(self._stamp and theirs._stamp)
        their_cells = [[each.fingerprint for each in cell] for cell in theirs._statements]
        their_code = {fingerprint for cell in their_cells for fingerprint in cell}
        for cell in self._statements:
            is_all_given = not any(has_blank(each.node) for each in cell)
            is_changed = is_earlier and [each.fingerprint for each in cell] not in their_cells
            for each in cell if is_all_given or is_earlier else []:
                if (each.binds | each.changes).isdisjoint(needed):
                    continue
                if has_blank(each.node):
                    if theirs._is_asked_otherwise(each):
                        return True
                elif each.fingerprint not in their_code or (is_all_given and is_changed):
                    return True
        return False

    def _is_asked_otherwise(self, stub: Statement) -> bool:
        """Whether the student's function has other arguments or another docstring than the stub."""
        own = (each.node for cell in self._statements for each in cell if each.binds == stub.binds)
        headings = [_heading(node) for node in own if isinstance(node, ast.FunctionDef)]
        if not headings or not isinstance(stub.node, ast.FunctionDef):
            return False
        arguments, docstring = _heading(stub.node)
        return (arguments, docstring) not in headings and (arguments, None) not in headings

    @cached_property
    def _statements(self) -> list[list[Statement]]:
        code = (cell for cell in self._cells if cell.is_code)
        return [split(cell.name, cell.source, without_magics) for cell in code]


def _heading(function: ast.FunctionDef) -> tuple[str, str | None]:
    return ast.unparse(function.args), ast.get_docstring(function)
