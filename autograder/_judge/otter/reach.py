"""Which statements of a notebook a test depends on, going by the names that each reads.

Some may be shell commands. Otter runs those and the sandbox cannot, so staff hear of it.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from functools import cached_property

from ..._checks.source.names import Import, dotted, is_stub
from ..._checks.source.statements import Statement, split
from ..._notebook import ipython_to_python
from ..._otter.suite import strings_in
from ..._protocol.messages import Reached
from .session import OtterSession, Stop

_BUILT_IN = {*vars(builtins), "get_ipython", "display"}


class ReachOfTests:
    def __init__(self, session: OtterSession) -> None:
        self._session = session
        cells = session.plan.cells.items()
        self._statements = [s for name, code in cells for s in split(name, code, ipython_to_python)]
        self._positions = {cell: index for index, cell in enumerate(session.plan.cells)}

    def stop_before(self, statement: Statement) -> Stop | None:
        """What kept it from running, if anything."""
        stop = self._session.stops.get(statement.where)
        if not stop or statement.last < stop.line:
            return None
        is_spared = statement.is_definition or isinstance(statement.node, Import)
        return None if stop.loss and is_spared and statement.first > stop.line else stop

    def in_cell(self, cell: str) -> list[Statement]:
        return [statement for statement in self._statements if statement.where == cell]

    def answer(self, names: set[str], at: Reached | None) -> list[Statement]:
        """The last statements that make these names, or those since the check before, if any."""
        found: list[Statement] = []
        waiting = set(names)
        for statement in reversed(self.before(at)):
            if statement.checked and found and at:
                break
            if not waiting.isdisjoint(statement.binds | (statement.changes - self._modules)):
                waiting -= statement.binds
                found += [statement] * (not isinstance(statement.node, Import))
        return found[::-1]

    def naming(self, files: set[str], at: Reached | None) -> list[Statement]:
        """Those that name one of these files, and so may write it."""
        return [
            each
            for each in (self.before(at) if files else [])
            if each.node and any(file in text for text in strings_in(each.node) for file in files)
        ]

    def needs(self, names: set[str], also: list[Statement], at: Reached | None) -> list[Statement]:
        """All that may decide what these names hold at that point, or `also` do, the last first."""
        before, found, needed = self.before(at), [], set[str]()
        latest = {name: each for each in before for name in each.binds}

        def need(more: Collection[str]) -> None:
            """A function looks its names up when it is called."""
            waiting, seen = set(more), set[str]()
            while waiting := waiting - seen:
                seen.add(name := waiting.pop())
                if name in latest and latest[name].is_definition:
                    waiting |= latest[name].names.reads
            needed.update(seen)

        need(names)
        for statement in reversed(before):
            touched = statement.binds | (statement.changes - self._modules)
            may_bind = statement.has_unseen_names and needed - latest.keys() - _BUILT_IN
            if may_bind or statement in also or not needed.isdisjoint(touched):
                found.append(statement)
                if not (statement.is_block or self.stop_before(statement)):
                    needed -= statement.binds
                need(statement.names.reads)
        return found

    @cached_property
    def _modules(self) -> set[str]:
        """Calling a module's function changes no data."""
        return {name for each in self._statements for name in each.names.imports}

    def before(self, at: Reached | None) -> list[Statement]:
        if at is None:
            return self._statements
        last = self._positions[at.cell], at.line
        return [s for s in self._statements if (self._positions[s.where], s.first) <= last]


def is_blank(statement: Statement) -> bool:
    """Otter leaves `...` in place of a solution."""
    if is_stub(statement.node):
        return True
    parts = ast.walk(statement.node or ast.Pass())
    values = (it.value for it in parts if isinstance(it, ast.Expr | ast.Assign | ast.Return))
    return any(isinstance(value, ast.Constant) and value.value is ... for value in values)


_MAGICS = {"bash", "sh", "script", "system", "sx", "sc", "!", "timeit"}
_MAKES_NO_FILE = re.compile(r"\s*(ls|dir|pwd|cat|head|tail|wc|echo|du|pip3?|conda)\b[^>;&\n]*")


def gives_one_of(statement: Statement, names: set[str]) -> bool:
    """As `x = !ls` and `%%bash --out x` give `x`."""
    return any(
        not names.isdisjoint([*statement.binds, *re.findall(r"--(?:out|err)[ =](\w+)", text)])
        for _, text in _commands(statement)
    )


def may_make_files(statement: Statement) -> bool:
    commands = _commands(statement)
    return any(way != "timeit" and not _MAKES_NO_FILE.fullmatch(text) for way, text in commands)


def _commands(statement: Statement) -> Iterator[tuple[str, str]]:
    """How each is run, and its text."""
    if not statement.node or "get_ipython" not in statement.names.reads:
        return
    for node in ast.walk(statement.node):
        match node:
            case ast.Call(ast.Attribute(ast.Call(shell), way), given) if (
                dotted(shell) == "get_ipython"
            ):
                texts = [str(it.value) for it in given if isinstance(it, ast.Constant)]
                if way in ("system", "getoutput"):
                    yield way, "".join(texts)
                elif texts and texts[0] in _MAGICS:
                    yield texts[0], "\n".join(texts[1:])
