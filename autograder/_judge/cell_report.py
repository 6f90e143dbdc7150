"""Builds the outline of a submission from the judge's own copy, and the sandbox's word on what ran.

Every line that is shown comes from that copy, so the process cannot smuggle text into it.
"""

import builtins
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from .._checks.findings import Finding, Place
from .._checks.outcomes import LIBRARY_ERRORS, Raised
from .._checks.source.outline import HANDOUT_IMPORTS, Outline
from .._checks.source.slicer import Slice, slice_of
from .._checks.source.statements import Statement, module_name, split
from .._model.results import Block
from .._notebook import ipython_to_python
from .._protocol.messages import CellsRan, Failed, RunCells
from .causes import LIMIT, OFF_THE_PATH, lacking

_KINDS = {*LIBRARY_ERRORS, *(name for name in vars(builtins) if name[0].isupper())}
_ERROR = Finding("error", "{error}{place}")
_STOPPED = Finding("stopped", "a statement that had to be stopped{place}")
_EXITS = {"SystemExit": "The code exits", "EOFError": "The code asks for input"}
LONGEST_CODE = 8000
_MOST_STATEMENTS_SHOWN = 20
_MOST_NOTES = 8


def block_of(text: str, where: str, line: int) -> Block:
    """The place of a text that starts on this line."""
    return {"where": where, "line": line, "end_line": line + text.count("\n")}


class Sources:
    """The judge's own copy of a submission's cells and modules, from which all code is quoted."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def code(self, statements: Sequence[Statement]) -> str:
        return "\n\n".join(self._shown(statements))[:LONGEST_CODE]

    def blocks(self, statements: Sequence[Statement]) -> list[Block]:
        """Where each part of `code(statements)` comes from."""
        return list(self._shown(statements).values())

    def _shown(self, statements: Sequence[Statement]) -> dict[str, Block]:
        """The place of each statement, by its text. Code that stands twice gets its last place."""
        shown = {}
        for each in statements[-_MOST_STATEMENTS_SHOWN:]:
            text = self._lines(each.where, each.first, each.last).rstrip()
            shown[text] = block_of(text, each.where, each.first)
        return shown

    def place(self, where: str, line: int) -> Place | None:
        code = self.code_at(where, line)
        return Place(where, line, code) if code else None

    def line(self, where: str, line: int) -> str:
        return self._lines(where, line, line)

    def code_at(self, where: str, line: int) -> str:
        return self.line(where, line).strip()[:160]

    def raised(self, failed: Failed) -> Raised:
        kind = failed.kind if failed.kind in _KINDS else "Exception"
        message = "".join(c if c.isprintable() else " " for c in failed.message[:500]).strip()
        return Raised(kind, message, self.place(failed.where, failed.line))

    def explained(self, failed: Failed, wording: Finding) -> Finding:
        """Fill in a finding's `error` and place from an exception, with the exception's message."""
        raised = self.raised(failed)
        message = "" if failed.kind in _EXITS else raised.message
        place = raised.place and replace(raised.place, error=message)
        return wording.having(error=raised.kind).at(place)

    def lack(self, failed: Failed, is_before_hidden_inputs: bool = False) -> Finding | None:
        """The finding for what this machine lacked, if that caused the exception.

        Once hidden inputs were sent, a missing name is shown only if the student's code holds it.
        """
        words = failed.lacking.split(".")
        is_shown = all(word.isidentifier() for word in words) and (
            is_before_hidden_inputs or self.words.issuperset(words)
        )
        found = lacking(failed.lack, failed.lacking if is_shown else "")
        if failed.lack == "module" and is_shown and words[-1] in self._own_modules:
            found = OFF_THE_PATH.having(name=failed.lacking)
        return found and found.at(self.place(failed.where, failed.line))

    @cached_property
    def _own_modules(self) -> set[str]:
        files = (name for name in self._sources if name.endswith(".py"))
        return {part for name in files for part in module_name(name).split(".")}

    @cached_property
    def words(self) -> set[str]:
        return {"numpy", "ndarray", *re.findall(r"\w+", "\n".join(self._sources.values()))}

    def _lines(self, where: str, first: int, last: int) -> str:
        return "\n".join(self._sources.get(where, "").split("\n")[max(first, 1) - 1 : last])


class CellReport:
    """Which of a submission's statements ran and which failed, with notes for the student.

    The notes quote exceptions' messages, so `said` must hold none that followed a hidden input.
    """

    def __init__(self, plan: RunCells, said: CellsRan, sources: Sources) -> None:
        self.outline = outline = Outline(plan.handout, plan.modules)
        cells = {name: split(name, code, ipython_to_python) for name, code in plan.cells.items()}
        self.statements = [statement for cell in cells.values() for statement in cell]
        """All of the notebook's, whether they ran or not."""
        self.lacks: dict[Statement, Finding] = {}
        """The statements that failed for a cause that may lie with this machine."""
        self.changed = set(said.changed)
        self._first_failures: dict[str, Statement] = {}

        def statement_at(cell: str, index: int) -> Statement | None:
            is_file = cell in plan.handout.homes.values()
            found = outline.modules.statements(cell) if is_file else cells.get(cell, [])
            return found[index] if 0 <= index < len(found) else None

        for cell, index, roles in said.ran:
            if statement := statement_at(cell, index):
                names = roles.keys() if statement.has_unseen_names else statement.binds
                names = {*names, *plan.handout.questions}
                outline.record(statement, {k: v for k, v in roles.items() if k in names})
        self.ran = dict(outline.ran)
        notes: dict[str, list[str]] = {}
        for cell, index, failed in said.failed:
            if statement := statement_at(cell, index):
                stopped = _STOPPED.at(sources.place(cell, statement.first))
                why = sources.explained(failed, _ERROR) if failed else stopped
                outline.failed[statement] = why
                self._first_failures.setdefault(cell, statement)
                if lack := sources.lack(failed, bool(failed.message)) if failed else LIMIT:
                    self.lacks[statement] = lack.at(why.place)
                if failed and cell != HANDOUT_IMPORTS:
                    notes.setdefault(cell, []).append(_note(plan, statement, failed, why))
        # A cell of pasted text must not crowd out the other cells' errors.
        self.notes = _first_notes(note for own in notes.values() for note in own[:2])

    def stopped_by(self, statement: Statement) -> Statement | None:
        """The failure that kept a statement from running: its own, or its cell's first."""
        if statement in self.outline.failed:
            return statement
        return None if statement in self.ran else self._first_failures.get(statement.where)

    def before(self, statement: Statement | None) -> list[Statement]:
        """The statements up to and including this one, or all of them for None."""
        if statement is None:
            return self.statements
        return self.statements[: self.statements.index(statement) + 1]

    def needs(
        self, names: Iterable[str], at: Statement | None, stop_at: Collection[str] = ()
    ) -> Slice:
        """The slice for these names, as they stand after a statement or at the end."""
        return slice_of(self.before(at), names, self.ran, stop_at)


def _first_notes(errors: Iterable[str]) -> list[str]:
    notes = list(dict.fromkeys(errors))
    if len(notes) > _MOST_NOTES:
        return [*notes[:_MOST_NOTES], "More cells raised errors."]
    return notes


def _note(plan: RunCells, statement: Statement, failed: Failed, why: Finding) -> str:
    is_in_that_cell = statement.where == failed.where and failed.where.startswith("cell ")
    cell = "that cell" if is_in_that_cell else statement.where
    if plan.kind == "adopted":
        rest = f"The rest of {cell} did not run."
    elif statement.where in plan.modules or plan.kind == "script":
        rest = f"The rest of {cell} was run."
    else:
        rest = f"Imports and new definitions still ran after it in {cell}."
    if failed.kind in _EXITS:
        return f"{_EXITS[failed.kind]} {why.place or ''}. That was skipped. {rest}"
    return f"{why.sentence()}. {rest}"
