"""Reviews a saved notebook, beside the kernel that is running, for what would cost points.

`History` compares it with the cells that the kernel has run: each side is replayed on paper, which
gives the statements that went into each answer. `code_warnings` reads the outline that the grader
will make, and `Review` gathers both. `written_warnings` covers the answers that staff mark.
"""

import ast
import contextlib
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from textwrap import dedent
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from ..cells import Cell
from ..findings import Finding
from ..links import linked_images, pictures_in
from ..source.answer import AnswerOutline
from ..source.names import Definition, Names, is_stub
from ..source.outline import HANDOUT_IMPORTS, Outline
from ..source.statements import Statement, Transform, changed_in_place, split
from ..written import FoundAnswer
from .live import outline_of_cells
from .manifest import Manifest
from .own_modules import own_modules
from .saving import SavedNotebook
from .versions import unpromised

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


_NOT_ANSWERED = Finding("not_answered", "`{question}` is not answered.")
_NOT_DEFINED = Finding("absent", "`{question}` is not defined. Run its cell, then this one again.")
_STUB = Finding("stub", "`{question}` is still a stub.")
_NOT_RUN = Finding("not_run", "Your `{question}` has not been run. Run its cell.")
_UNSAVED = Finding(
    "unsaved",
    "The saved notebook has no answer for `{question}`. It works here only because of a cell that "
    "is deleted or not saved, or is no longer a code cell.",
)
_LOST_NAME = Finding(
    "lost_name",
    "`{question}` uses `{name}`, which no cell of the saved notebook defines. It works here only "
    "because of a cell that is deleted or not saved.",
)
_STALE = Finding(
    "stale",
    "The saved notebook's last `{question}` is not the one that you last ran. Run its cell, and "
    "then this one again.",
)
_READS_VARIABLE = Finding(
    "reads_variable",
    "`{question}` reads the notebook's variable `{name}`. The checks pass their own data, so it "
    "should use its arguments alone.",
)
_FORBIDDEN = Finding("forbidden", "`{question}` uses {module}, which is forbidden in answers.")
_FORBIDDEN_IN_HELPER = Finding(
    "forbidden_in_helper",
    "`{question}` may not use {module}, but calls another answer that does. Staff will decide "
    "whether that is allowed.",
)
_FORBIDDEN_SOURCE = Finding(
    "forbidden_source",
    "`{question}` is computed from data that {module} made, and {module} is forbidden in answers. "
    "Staff will decide whether that is allowed.",
)


def code_warnings(code: AnswerOutline, namespace: Mapping[str, Any]) -> Iterator[Finding]:
    """Each has a `question` parameter, which is the name that it is about."""
    question, is_variable = code.name, code.name in code.outline.handout.variables
    running = _running(question, namespace.get(question))
    methods = [node for node in running if getattr(node, "name", "") != "__init__"]
    if code.is_in_a_file:
        found = _broken_rules(code) if code.is_answered and not code.is_untouched else [_STUB]
    elif is_variable and namespace.get(question, ...) is ...:
        found = [_NOT_RUN if code.is_answered else _NOT_ANSWERED]
    elif question not in namespace:
        found = [_NOT_DEFINED]
    elif running and all(map(is_stub, methods)):
        found = [_NOT_RUN if code.is_answered else _STUB]
    elif not code.is_answered:
        found = [_UNSAVED]
    else:
        found = _warnings_of_an_answer(code, namespace, is_variable)
    for finding in found:
        yield finding.having(**{"question": question} | finding.parameters)


def _warnings_of_an_answer(
    code: AnswerOutline, namespace: Mapping[str, Any], is_variable: bool
) -> Iterator[Finding]:
    for name in [] if is_variable else [code.name, *code.names]:
        binding = code.outline.binding(name)
        if binding is None and name in namespace and name not in code.outline.latest:
            yield _LOST_NAME.having(name=name)
        elif binding and isinstance(saved := binding.statements[-1].node, Definition):
            known = {ast.dump(node) for node in ast.walk(saved)}
            running = _running(name, namespace.get(name))
            if any(isinstance(n, Definition) and ast.dump(n) not in known for n in running):
                yield _STALE.having(question=name)
    for name in code.variables_read:
        value = namespace.get(name)
        # A constant is harmless, unless it stands where an argument should.
        if (isinstance(value, np.ndarray) and value.size > 1) or code.unused_parameters:
            yield _READS_VARIABLE.having(name=name)
    yield from _broken_rules(code)


def _broken_rules(code: AnswerOutline) -> Iterator[Finding]:
    if code.forbidden_in_helper:
        yield _FORBIDDEN_IN_HELPER.having(module=code.forbidden_in_helper)
    if code.forbidden:
        yield _FORBIDDEN.having(module=code.forbidden)
    if code.forbidden_source:
        yield _FORBIDDEN_SOURCE.having(module=code.forbidden_source)


def _running(name: str, value: Any) -> list[ast.AST]:
    """The live code of a function that a cell defined, or of each method of such a class."""
    nodes: list[ast.AST] = []
    for member in vars(value).values() if isinstance(value, type) else [value]:
        if isinstance(member, FunctionType) and member.__module__ == "__main__":
            with contextlib.suppress(OSError, SyntaxError):
                statement = ast.parse(dedent(inspect.getsource(member))).body[0]
                if getattr(statement, "name", name) == name or member is not value:
                    nodes.append(statement)
    return nodes


_STALE_INPUT = Finding(
    "stale_input",
    "`{question}` depends on `{name}`, and the saved notebook's `{name}` is not the one that it "
    "has here. Restart the kernel, and run all the cells.",
)
_SYNTAX = Finding("syntax", "`{question}` has a syntax error in line {line}, `{code}`: {error}.")
_RAISED = Finding(
    "raised", "`{question}` needs {cell}, which ended in an error. Mend that cell, and run it."
)
_CHANGED_LATER = Finding(
    "changed_later",
    "`{question}` counts as it stood at its last check cell, but {cell} changes it afterwards. "
    "If you mean the later value, put a check cell below that.",
)
_UNPROMISED = Finding(
    "unpromised",
    "`{question}` uses `{module}`, which is not among the packages that you may import. "
    "The grader may not have it.",
)
_DIFFERS = {each.name for each in (_LOST_NAME, _STALE, _UNSAVED, _STALE_INPUT)}
_SAYS_IT_ALL = _DIFFERS | {_NOT_DEFINED.name, _NOT_RUN.name}


class Review:
    def __init__(
        self,
        manifest: Manifest,
        namespace: Mapping[str, Any],
        history: History,
        cells: Sequence[Cell],
    ) -> None:
        self.manifest, self.namespace, self.history = manifest, namespace, history
        self._cells = cells
        code, transform = [cell for cell in cells if cell.is_code], history.transform
        self._statements = {cell: split(cell.name, cell.source, transform) for cell in code}
        self.modules = own_modules(code, manifest.answer_files, transform)
        self.outline = outline_of_cells(code, self.modules, manifest.handout, namespace, transform)

    @property
    def is_of_this_homework(self) -> bool:
        """False for a scratch notebook, which may share the homework's kernel."""
        handout = self.manifest.handout
        marks = [f"({name})" for name in self.manifest.by_staff]
        marks += [f'check("{name}")' for name in handout.homes] + ["hand_in("] * bool(handout.homes)
        is_marked = any(mark in cell.source for cell in self._cells for mark in marks)
        return is_marked or any(
            q in self.outline.latest for q in handout.questions if q not in handout.homes
        )

    @property
    def differences(self) -> int:
        """How many answers run with code that this notebook does not hold."""
        return sum(any(f.name in _DIFFERS for f in found) for found in self._findings.values())

    def warnings(self, failures: Mapping[str, Finding]) -> Iterator[Finding]:
        """`failures` says which answers fail their checks. That is told where nothing else is."""
        broken: set[str] = set()
        for cell, statements in self._statements.items():
            if error := next((each.error for each in statements if each.error), None):
                # Jupyter runs nothing of such a cell, which explains all else about its answers.
                broken.update(name for each in statements for name in each.binds)
                lines, line = cell.source.split("\n"), error.lineno or 1
                code = lines[min(line, len(lines)) - 1].strip()[:80]
                yield _SYNTAX.having(question=cell.name, line=line, code=code, error=error.msg)
        for name, found in self._findings.items():
            if name not in broken:
                yield from found or ([failures[name]] if name in failures else [])

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        findings = {}
        for name in self.manifest.handout.questions:
            code = AnswerOutline(self.outline, name)
            found = list(code_warnings(code, self.namespace))
            if code.is_answered and not any(each.name in _SAYS_IT_ALL for each in found):
                found += self._of_an_answer(code)
            findings[name] = found
        return findings

    def _of_an_answer(self, code: AnswerOutline) -> Iterator[Finding]:
        name, outline = code.name, self.outline
        difference = self.history.difference(outline, name)
        if code.is_in_a_file:
            pass  # It is tried as it is saved, whatever the kernel has run.
        elif name in difference.names:
            yield _STALE.having(question=name)
        elif difference.names:
            yield _STALE_INPUT.having(question=name, name=difference.names[0])
        # A definition that did not run shows in the live function, but a value shows nothing.
        needed = {each.where for each in difference.saved if not each.is_definition}
        for cell in self._statements:
            if cell.name in needed and any(output.kind == "error" for output in cell.outputs):
                yield _RAISED.having(question=name, cell=cell.name)
        if name in outline.handout.variables and outline.binding(name) is not outline.latest[name]:
            last = outline.latest[name].statements[-1]
            if not outline.is_blank(name, last):
                yield _CHANGED_LATER.having(question=name, cell=last.where)
        if not code.forbidden and not code.forbidden_source:
            reach = outline.reach(name, through_data=lambda each: not outline.is_given(each))
            libraries = [path for path in reach.libraries if not outline.in_own_module(path)]
            for module in unpromised(libraries, self.manifest.environment):
                yield _UNPROMISED.having(question=name, module=module)


def images_of(saved: SavedNotebook) -> dict[str, bytes]:
    """The files that the notebook links to, where they lie in its own folder or below it."""
    names = [name for name in linked_images(saved.cells) if not name.startswith("../")]
    paths = {name: saved.path.parent / name for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def written_warnings(
    answers: Mapping[str, FoundAnswer], images: Mapping[str, bytes], history: History
) -> Iterator[str]:
    """What markers would miss in the answers that they mark."""
    for name, answer in answers.items():
        outputs = (output for part in answer.parts for output in part.outputs)
        error = next((output.text for output in outputs if output.kind == "error"), None)
        if answer.is_blank:
            yield f"`{name}` is blank in the saved notebook."
        elif answer.is_plot and error:
            yield f"`{name}` ended in an error ({error[:200]}). Mend its cell, and run it."
        elif answer.is_plot and not answer.has_figure:
            yield f"`{name}` shows no figure in the saved notebook. Run a cell that draws one."
        elif answer.is_plot and not all(
            history.has_run(p.source) for p in answer.parts if p.is_code
        ):
            yield f"The code of `{name}` has not been run as it now stands. Run its cell."
        for part in answer.parts:
            for link in pictures_in(part):
                is_inside = link.attachment(part) or link.target.startswith("data:")
                if not is_inside and link.path not in images:
                    yield (
                        f"`{name}` links to `{link.target[:200]}`, which cannot go into the zip. "
                        "Put the image in the notebook's folder, and link to it by its name."
                    )
