"""Recognises work that was done on an earlier release of the handout.

A release's stamp, under its table of points, says which cells it had. An otter assignment has
none, so there any given statement that a notebook lacks may be a later correction.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from .._checks.cells import Cell, checksum, stamp_in
from .._checks.source.names import has_blank
from .._checks.source.statements import Statement, split, without_magics


@dataclass(frozen=True)
class Release:
    """The current handout, against which a submission's cells are compared."""

    given: Sequence[Cell]
    """Its cells and its .py files."""
    stamp: Collection[int] = ()
    prompts: Mapping[str, str] = field(default_factory=dict)
    """By question, the text above it."""
    data: Mapping[str, int] = field(default_factory=dict)
    """For each variable, the checksum of the data files, from which it may be computed."""

    def may_be_later_than(self, cells: Sequence[Cell]) -> bool:
        """Whether these cells may come from an earlier release."""
        if stamp := stamp_in(cells):
            return stamp != self.stamp
        return any("otter.Notebook(" in cell.source for cell in cells)

    def adds(self, question: str, cells: Sequence[Cell], by_staff: bool = False) -> bool:
        """Whether the question was added after the release that these cells come from.

        They then show other questions, by their points or checks, and not this one.
        """
        text = "\n".join(cell.source for cell in cells)
        signs = (f'check("{question}")', f"check('{question}')", f"| `{question}` |")
        if self.given and not self.stamp:  # Another tool's handout may not check every question.
            if not any(sign in cell.source for cell in self.given for sign in signs):
                return False
        shows_others = "| Question | Points |" in text or ("grader.check(" in text and not by_staff)
        is_shown = any(sign in text for sign in signs)
        return shows_others and not is_shown and self.may_be_later_than(cells)

    def correction(self, question: str, needed: Collection[str], cells: Sequence[Cell]) -> str:
        """What was corrected since the release of these cells, or "" if nothing that matters.

        That may be the question's text, the code behind the `needed` names, or the data.
        """
        if not self.may_be_later_than(cells):
            return ""
        stamp = stamp_in(cells)
        known = stamp or {checksum(cell.source) for cell in cells}
        own = {each.fingerprint for cell in cells for each in _statements(cell)}
        for cell in self.given:
            if checksum(cell.source) in known or not (stamp or cell.number):
                continue
            code = _statements(cell)
            if not stamp:  # The student changed cells too: those with a gap, and any they added to.
                has_a_gap = any(has_blank(each.node) for each in code)
                code = [] if has_a_gap else [it for it in code if it.fingerprint not in own]
            is_prompt = not cell.is_code and cell.source.strip() in self.prompts.get(question, "")
            if is_prompt or any((it.binds | it.changes).intersection(needed) for it in code):
                start = cell.source.strip().partition("\n")[0][:60]
                return f"the handout's {cell.name}, which starts `{start}`"
        has_other_data = stamp and question in self.data and self.data[question] not in stamp
        return "the data files, which have changed" if has_other_data else ""


def _statements(cell: Cell) -> list[Statement]:
    return split(cell.name, cell.source, without_magics) if cell.is_code else []
