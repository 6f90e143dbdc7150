"""Compares the saved notebook with the cells that this kernel has run.

Each side is replayed on paper, which gives the statements that went into each answer.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..cells import Cell
from ..source.changes import changed_in_place
from ..source.handout import HANDOUT_IMPORTS
from ..source.names import Names
from ..source.outline import Outline
from ..source.statements import Statement, Transform, split

_Sources = dict[tuple[str, object], Statement]
"""Statements, each by the name that it made and by what it says."""


class _Made(NamedTuple):
    sources: _Sources
    reads_when_called: frozenset[str]


class Difference(NamedTuple):
    names: list[str]
    """The names behind an answer that the saved notebook makes in another way."""
    saved: list[Statement]
    """The saved statements that go into the answer."""


class History:
    def __init__(self, cells: Sequence[Cell], transform: Transform) -> None:
        self.transform = transform
        self._ran = [s for cell in cells for s in split(cell.name, cell.source, transform)]

    def has_run(self, source: str) -> bool:
        """Whether the kernel has run all of this code. With no history, that is taken on trust."""
        ran = {statement.fingerprint for statement in self._ran}
        return not ran or all(s.fingerprint in ran for s in split("", source, self.transform))

    def difference(self, outline: Outline, question: str) -> Difference:
        saved = [statement for statement, _ in outline.ran]
        binding = outline.binding(question)
        if not binding or not self._ran:
            return Difference([], [])
        # The grader passes over what rebinds the name after the answer, and so do both sides here.
        after = saved[saved.index(binding.statements[-1]) + 1 :]
        ignored = {s.fingerprint for s in after if question in s.binds}
        ignored -= {s.fingerprint for s in binding.statements}
        imports = [each for each in saved if each.where == HANDOUT_IMPORTS]
        ours, theirs = (
            _Replay(outline, (s for s in side if s.fingerprint not in ignored)).sources(question)
            for side in (saved, [*imports, *self._ran])
        )
        names = {name for name, _ in ours.keys() ^ theirs.keys()}
        return Difference(sorted(names), list(ours.values()))


class _Replay:
    def __init__(self, outline: Outline, statements: Iterable[Statement]) -> None:
        self._handout = outline.handout
        self._made: dict[str, _Made] = {}
        self._imported: set[str] = set()
        unseen = {s.fingerprint: set(roles) for s, roles in outline.ran if s.whole_modules}
        for statement in statements:
            self._run(statement, statement.binds | unseen.get(statement.fingerprint, set()))

    def sources(self, question: str) -> _Sources:
        if question in self._handout.variables:
            return self._made[question].sources if question in self._made else {}
        others = set(self._handout.questions) - {question}
        return self._gather([question], but=others).sources

    def _run(self, statement: Statement, binds: set[str]) -> None:
        names = statement.names
        if statement.is_definition:
            sources = self._gather(_read_on_defining(statement)).sources
            read = _Made(sources, frozenset(names.reads))
        else:
            # A loop reads its own variables, and not those that an earlier run left.
            read = self._gather(names.reads - binds if statement.is_block else names.reads)
        for name in binds:
            if paths := names.imports.get(name):
                self._made[name] = _Made({(name, tuple(paths)): statement}, frozenset())
                self._imported.add(name)
            else:
                self._make(name, statement, read)
        for name in set(changed_in_place(statement)) - binds - self._imported:
            if earlier := self._made.get(name):
                both = earlier.reads_when_called | read.reads_when_called
                self._make(name, statement, _Made(earlier.sources | read.sources, both))

    def _make(self, name: str, statement: Statement, read: _Made) -> None:
        own: _Sources = {(name, statement.fingerprint): statement}
        self._made[name] = read._replace(sources=read.sources | own)

    def _gather(self, names: Iterable[str], but: Iterable[str] = ()) -> _Made:
        """What these names are made of as things stand, with all that their functions read."""
        sources: _Sources = {}
        later: set[str] = set()
        pending, seen = list(names), set(but)
        while pending:
            if (name := pending.pop()) not in seen and (made := self._made.get(name)):
                seen.add(name)
                sources |= made.sources
                later |= made.reads_when_called
                pending += made.reads_when_called
        return _Made(sources, frozenset(later))


def _read_on_defining(statement: Statement) -> Iterator[str]:
    """A default argument keeps the value that it had when the function was defined."""
    for node in ast.walk(statement.node or ast.Pass()):
        if isinstance(node, ast.arguments):
            for default in filter(None, [*node.defaults, *node.kw_defaults]):
                yield from Names(default).reads
