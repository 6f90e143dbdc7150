"""Recognises work that was done on an earlier release of the handout.

A release's stamp, under its table of points, says which cells it had. An otter assignment has
none, so there any given statement that a notebook lacks may be a later correction.
"""

from collections.abc import Collection, Mapping, Sequence

from .._checks.cells import Cell, checksum, stamp_in
from .._checks.source.names import has_blank
from .._checks.source.statements import Statement, split, without_magics


class Release:
    """Today's handout. `given` are its cells and files, and `prompts` each question's text."""

    def __init__(self, given: Sequence[Cell], stamp: set[int], prompts: Mapping[str, str]) -> None:
        self._given, self._stamp, self._prompts = given, stamp, prompts

    def may_be_later_than(self, cells: Sequence[Cell]) -> bool:
        if stamp := stamp_in(cells):
            return stamp != self._stamp
        return any("otter.Notebook(" in cell.source for cell in cells)

    def adds(self, question: str, cells: Sequence[Cell], by_staff: bool = False) -> bool:
        """Whether a notebook shows other questions, by their points or checks, and not this one."""
        text = "\n".join(cell.source for cell in cells)
        signs = (f'check("{question}")', f"check('{question}')", f"| `{question}` |")
        if self._given and not self._stamp:  # Another tool's handout may not check every question.
            if not any(sign in cell.source for cell in self._given for sign in signs):
                return False
        shows_others = "| Question | Points |" in text or ("grader.check(" in text and not by_staff)
        is_shown = any(sign in text for sign in signs)
        return shows_others and not is_shown and self.may_be_later_than(cells)

    def corrects(self, question: str, needed: Collection[str], cells: Sequence[Cell]) -> bool:
        """Whether a question's text, or given code behind the `needed` names, is another there."""
        if not self.may_be_later_than(cells):
            return False
        stamp = stamp_in(cells)
        known = stamp or {checksum(cell.source) for cell in cells}
        changed = [cell for cell in self._given if checksum(cell.source) not in known]
        prompt = self._prompts.get(question, "")
        if any(not cell.is_code and cell.source.strip() in prompt for cell in changed):
            return True
        code = [_statements(cell) for cell in changed if stamp or cell.number]
        if not stamp:  # The student has changed cells too: those with a gap, and any they added to.
            own = {each.fingerprint for cell in cells for each in _statements(cell)}
            code = [cell for cell in code if not any(has_blank(each.node) for each in cell)]
            code = [[each for each in cell if each.fingerprint not in own] for cell in code]
        return any((each.binds | each.changes).intersection(needed) for it in code for each in it)


def _statements(cell: Cell) -> list[Statement]:
    return split(cell.name, cell.source, without_magics) if cell.is_code else []
