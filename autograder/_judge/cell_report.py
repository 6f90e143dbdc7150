"""Builds the outline of a submission from the judge's own copy, and the sandbox's word on what ran.

Every line that is shown comes from that copy, so the process cannot smuggle text into it.
"""

import builtins
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property

from .._checks.findings import Finding, Place
from .._checks.outcomes import LIBRARY_ERRORS, Raised
from .._checks.source.outline import HANDOUT_IMPORTS, Outline
from .._checks.source.statements import Statement, split
from .._notebook import ipython_to_python
from .._protocol.messages import CellsRan, Failed, RunCells
from .causes import LIMIT, lacking

_KINDS = {*LIBRARY_ERRORS, *(name for name in vars(builtins) if name[0].isupper())}
_ERROR = Finding("error", "{error}{place}")
_STOPPED = Finding("stopped", "a statement that had to be stopped{place}")
_EXITS = {"SystemExit": "The code exits", "EOFError": "The code asks for input"}
LONGEST_CODE = 8000
_MOST_STATEMENTS_SHOWN = 20
_MOST_NOTES = 8


class Sources:
    """The judge's copy of the cells, and of the student's modules."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def code(self, statements: Sequence[Statement]) -> str:
        shown = statements[-_MOST_STATEMENTS_SHOWN:]
        blocks = dict.fromkeys(self._lines(s.where, s.first, s.last).rstrip() for s in shown)
        return "\n\n".join(blocks)[:LONGEST_CODE]

    def place(self, where: str, line: int) -> Place | None:
        code = self.code_at(where, line)
        return Place(where, line, code) if code else None

    def code_at(self, where: str, line: int) -> str:
        return self._lines(where, line, line).strip()[:160]

    def raised(self, failed: Failed) -> Raised:
        kind = failed.kind if failed.kind in _KINDS else "Exception"
        message = "".join(c if c.isprintable() else " " for c in failed.message[:500]).strip()
        return Raised(kind, message, self.place(failed.where, failed.line))

    def explained(self, failed: Failed, wording: Finding) -> Finding:
        """Fills in `error` and the place, with the exception's own message."""
        raised = self.raised(failed)
        message = "" if failed.kind in _EXITS else raised.message
        place = raised.place and replace(raised.place, error=message)
        return wording.having(error=raised.kind).at(place)

    def lack(self, failed: Failed, is_before_hidden_inputs: bool = False) -> Finding | None:
        """What this machine lacked. Later, a name is shown only if the code itself holds it."""
        words = failed.lacking.split(".")
        is_shown = all(word.isidentifier() for word in words) and (
            is_before_hidden_inputs or self._words.issuperset(words)
        )
        found = lacking(failed.lack, failed.lacking if is_shown else "")
        return found and found.at(self.place(failed.where, failed.line))

    @cached_property
    def _words(self) -> set[str]:
        return {"numpy", "ndarray", *re.findall(r"\w+", "\n".join(self._sources.values()))}

    def _lines(self, where: str, first: int, last: int) -> str:
        return "\n".join(self._sources.get(where, "").split("\n")[max(first, 1) - 1 : last])


class CellReport:
    """It shows exceptions' messages, so it is made only before any hidden input is sent."""

    def __init__(self, plan: RunCells, said: CellsRan, sources: Sources) -> None:
        self.outline = Outline(plan.handout, plan.modules)
        self._sources = sources
        self.statements = cells = cache(
            lambda cell: split(cell, plan.cells.get(cell, ""), ipython_to_python)
        )
        self.lacks: dict[Statement, Finding] = {}
        """The statements that failed for a cause that may lie with this machine."""
        self.changed = set(said.changed)

        def statement_at(cell: str, index: int) -> Statement | None:
            is_file = cell in plan.handout.homes.values()
            found = self.outline.modules.statements(cell) if is_file else cells(cell)
            return found[index] if 0 <= index < len(found) else None

        for cell, index, roles in said.ran:
            if statement := statement_at(cell, index):
                names = roles.keys() if statement.has_unseen_names else statement.binds
                names = {*names, *plan.handout.questions}
                self.outline.record(statement, {k: v for k, v in roles.items() if k in names})
        notes: dict[str, list[str]] = {}
        for cell, index, failed in said.failed:
            if statement := statement_at(cell, index):
                self.outline.failed[statement] = why = self._why(statement, failed)
                if lack := sources.lack(failed, True) if failed else LIMIT:
                    self.lacks[statement] = lack.at(why.place)
                if failed and cell != HANDOUT_IMPORTS:
                    notes.setdefault(cell, []).append(
                        _note(statement, failed, why, plan.handout.homes.values())
                    )
        # A cell of pasted text must not crowd out the other cells' errors.
        self.notes = first_notes(note for own in notes.values() for note in own[:2])
        self.declined = [cell for cell in plan.cells if cell in said.declined]

    def _why(self, statement: Statement, failed: Failed | None) -> Finding:
        if failed is None:
            return _STOPPED.at(self._sources.place(statement.where, statement.first))
        return self._sources.explained(failed, _ERROR)


def first_notes(errors: Iterable[str]) -> list[str]:
    notes = list(dict.fromkeys(errors))
    return notes[:_MOST_NOTES] + ["More cells raised errors."] * (len(notes) > _MOST_NOTES)


def _note(statement: Statement, failed: Failed, why: Finding, homes: Collection[str]) -> str:
    if statement.where in homes:
        return f"{why.sentence()}. The rest of {statement.where} was run."
    cell = "that cell" if statement.where == failed.where else statement.where
    rest = f"Only imports and definitions ran after it in {cell}."
    if failed.kind in _EXITS:
        return f"{_EXITS[failed.kind]} {why.place or ''}. That was skipped. {rest}"
    return f"{why.sentence()}. {rest}"
