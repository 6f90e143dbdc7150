"""A submission's code as statements and functions, with the place of each question's test."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..._checks.source.names import Import, dotted, last_line
from ..._checks.source.statements import Statement, split
from ..._explain.reference import functions_in
from .session import AdoptedSession

FunctionKey = tuple[str, str]
"""A function's file, which is empty in a notebook, and its name, such as `Tree.fit`."""
Timeline = list[Statement | str]
"""Statements in the order in which they run, with a question's name where it is tested."""


@dataclass(frozen=True, eq=False)
class Function:
    """A function or a method that stands at the top level, or in a class there."""

    key: FunctionKey
    line: int
    node: ast.FunctionDef
    statement: Statement
    """The top-level one that holds it."""

    @property
    def name(self) -> str:
        return self.key[1]

    @property
    def place(self) -> tuple[str, int]:
        return self.statement.where, self.line

    @property
    def is_method(self) -> bool:
        return "." in self.name

    @property
    def only_raises(self) -> bool:
        return all(isinstance(each, ast.Raise) for each in self.node.body)

    @cached_property
    def text(self) -> str:
        """The function's source with no comments and no docstring, laid out by `ast.unparse`."""
        return ast.unparse(self.node) + "\n"

    @cached_property
    def words(self) -> set[str]:
        return words_in([self.node])

    @cached_property
    def alone(self) -> Statement:
        """The function as a statement of its own, so a method can be shown without its class."""
        if not self.is_method:
            return self.statement
        return Statement(self.statement.where, self.line, last_line(self.node), self.node)


def functions_of(statement: Statement, file: str = "") -> Iterator[Function]:
    node = statement.node
    owner = f"{node.name}." if isinstance(node, ast.ClassDef) else ""
    if node:
        for line, function in functions_in(node):
            yield Function((file, owner + function.name), line, function, statement)


def words_in(trees: Iterable[ast.AST]) -> set[str]:
    """Every name, attribute and keyword."""
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {getattr(it, kind, None) or "" for it in nodes for kind in ("id", "attr", "arg")} - {""}


def is_step(statement: Statement) -> bool:
    """Whether a statement computes something, and does not only define, import or set up."""
    if statement.is_definition or statement.has_unseen_names:
        return False
    return statement.node is not None and not isinstance(statement.node, Import)


def is_typed(statement: Statement) -> bool:
    """Whether a statement assigns a literal value, which is computed from no other name."""
    if not isinstance(statement.node, ast.Assign | ast.AnnAssign) or not statement.node.value:
        return False
    calls = (it for it in ast.walk(statement.node.value) if isinstance(it, ast.Call))
    are_wrappers = all(dotted(it.func).endswith(("array", "set", "list", "dict")) for it in calls)
    return are_wrappers and statement.names.paths <= statement.names.calls


def statements_in(timeline: Sequence[Statement | str]) -> list[Statement]:
    return [each for each in timeline if isinstance(each, Statement)]


class Program:
    """A submission's statements and functions, in the order in which they ran among its tests.

    Make it once the session has run. Nothing is worked out until it is asked for.
    """

    def __init__(self, session: AdoptedSession) -> None:
        self.session = session
        self._of_tests = {each for suite in session.homework.suites for each in suite.statements}

    @cached_property
    def _timelines(self) -> list[Timeline]:
        """A timeline for each notebook.

        Tests that no cell asked for come at the end of the last.
        """
        session, suites = self.session, self.session.homework.autograded
        by_cell: dict[str, list[tuple[float, list[Statement | str]]]] = {}
        for statement in session.report.statements:
            by_cell.setdefault(statement.where, []).append((statement.first, [statement]))
        for name, run in session.runs.items():
            cell, line = run.at or ("", 0)
            by_cell.setdefault(cell, []).append((line + 0.5, [name, *suites[name].statements]))
        timelines: list[Timeline] = [[]]
        for cell in [*session.plan.cells, ""]:
            if cell in session.request.restarts:
                timelines.append([])
            for _, entries in sorted(by_cell.get(cell, []), key=lambda each: each[0]):
                timelines[-1] += entries
        return timelines

    def timeline(self, question: str) -> Timeline:
        """All that comes before a question's test, in its notebook."""
        for whole in self._timelines:
            if question in whole:
                return whole[: whole.index(question)]
        return []

    def stretch(self, timeline: Timeline) -> list[Statement]:
        """The statements since the last test that has code after it: most often, one answer's."""
        found: list[Statement] = []
        for each in reversed(timeline):
            if not isinstance(each, Statement):
                if found:
                    break
            elif not (each.checked or each in self._of_tests):
                found.insert(0, each)
        return found

    def is_own(self, statement: Statement) -> bool:
        """Whether a statement is the student's: neither the handout's nor a test's."""
        is_given = statement.fingerprint in self.session.planner.given
        return not (is_given or statement in self._of_tests)

    @cached_property
    def _in_files(self) -> list[Function]:
        files = self.session.plan.modules.items()
        statements = (each for path, source in files for each in split(path, source, str))
        return [it for each in statements for it in functions_of(each, each.where)]

    @cached_property
    def _in_cells(self) -> dict[Statement, list[Function]]:
        return {each: list(functions_of(each)) for each in self.session.report.statements}

    def functions(self, question: str) -> dict[FunctionKey, Function]:
        """The student's own functions, as they stand at a question's test."""
        before = statements_in(self.timeline(question))
        every = [*self._in_files, *(it for each in before for it in self._in_cells.get(each, []))]
        latest = {function.key: function for function in every}
        given = self.session.planner.given_functions
        return {key: function for key, function in latest.items() if function.text not in given}

    def at(self, question: str, places: Iterable[Sequence[object]]) -> list[Function]:
        """The student's own functions that start at these places."""
        wanted = set(map(tuple, places))
        return [each for each in self.functions(question).values() if each.place in wanted]
