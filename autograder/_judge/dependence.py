"""Whether an answer depends on code that this machine could not run, or that grading skips."""

import ast
import builtins
import sys
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from itertools import chain

from .._checks.findings import Finding
from .._checks.source.names import Import
from .._checks.source.outline import Outline
from .._checks.source.statements import Statement, seemingly_bound
from . import causes
from .session import Session

_MAGICS_THAT_BIND = {"pylab", "store", "load", "cython", "aimport"}


def unmet_needs(session: Session, question: str, stood_in: Collection[str]) -> Iterator[Finding]:
    """Follow the answer's names from the last statement to the first."""
    assert session.report
    report, outline, plan = session.report, session.report.outline, session.plan
    ran = {statement for statement, _ in outline.ran}
    statements = [each for cell in plan.cells for each in report.statements(cell)]
    if check := outline.last_check(question):
        statements = statements[: statements.index(check)]
    needed: set[str] = set()

    def need(names: Collection[str]) -> None:
        """A function looks its names up when it is called, so they are needed from here on."""
        waiting, seen = set(names), set(stood_in)
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            needed.add(name)
            if (binding := outline.binding(name)) and binding.role == "function":
                waiting.update(*(each.names.reads for each in binding.statements))

    def unbound() -> list[str]:
        return sorted(n for n in needed if not outline.binding(n) and not hasattr(builtins, n))

    def is_needed(statement: Statement) -> bool:
        has_failed = statement.has_unseen_names and statement not in ran
        is_from_a_library = (
            "*" in statement.binds
            and question not in unbound()
            and not any(map(outline.in_own_module, statement.whole_modules))
        )
        if has_failed or is_from_a_library or statement.magic in _MAGICS_THAT_BIND:
            return bool(unbound())
        # Calling a module's function changes no data, and a second import adds nothing.
        modules = {name for name in needed if (b := outline.binding(name)) and b.role == "module"}
        binds = statement.binds - modules if isinstance(statement.node, Import) else statement.binds
        return not needed.isdisjoint(binds | (statement.changes - modules))

    need([question])
    cut_short = ""
    for statement in reversed(statements):
        cell = statement.where
        if not (is_needed(statement) or (cell == cut_short and statement in outline.failed)):
            continue
        place = session.sources.place(cell, statement.first)
        if statement in report.lacks:
            yield report.lacks[statement]
        elif statement in ran and "*" in statement.binds and unbound():
            yield causes.MISSING_NAME.having(name=unbound()[0]).at(place)
        elif statement.magic in _MAGICS_THAT_BIND or (
            statement.has_unseen_names and cell in report.declined
        ):
            yield causes.SKIPPED.at(place)
        elif statement in ran:
            yield from (missing.at(place) for missing in _guarded_imports(statement, outline))
            needed -= set() if statement.is_block else statement.binds
        elif statement not in outline.failed:
            if cell in plan.fatal or cell in plan.definitions_only:
                yield causes.LIMIT.at(place)
            elif cell in plan.experiments and question in plan.handout.variables:
                yield causes.SKIPPED.at(place)
            cut_short = cell
        need(statement.names.reads - (_own_loop_names(statement) - needed))
    for statement, lack in report.lacks.items():
        if statement.where == plan.handout.homes.get(question):
            if not statement.binds.isdisjoint(_read_in_file(outline, question)):
                yield lack
    for cell, source in session.unread.items():
        if not {question, *needed}.isdisjoint(seemingly_bound(source)):
            yield causes.LIMIT.at(session.sources.place(cell, 1))


def _read_in_file(outline: Outline, question: str) -> set[str]:
    return {"*", *(name for name, _ in outline.reach(question).statements)}


def _guarded_imports(statement: Statement, outline: Outline) -> Iterator[Finding]:
    """An import under `try` fails unseen, and what stands in for it may never have been tried."""
    paths = {*statement.names.inner_imports, *chain(*statement.names.imports.values())}
    if paths and any(isinstance(part, ast.Try) for part in ast.walk(statement.node or ast.Pass())):
        for module in sorted({p.partition(".")[0] for p in paths if not outline.in_own_module(p)}):
            # With no dot in the name, this imports nothing.
            if module.isidentifier() and module not in sys.modules and not find_spec(module):
                yield causes.MISSING_MODULE.having(name=module)


def _own_loop_names(statement: Statement) -> set[str]:
    """A block mostly sets its names before it reads them, as a loop does its counter."""
    return statement.binds if statement.is_block else set()
