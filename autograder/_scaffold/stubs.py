"""Takes the solved code out of a cell, and keeps its hints."""

import ast
from collections.abc import Iterable, Sequence

from .._checks.source.names import Definition, Import, first_line, last_line
from .._notebook import Cell
from .exercises import Exercise
from .marks import Mark, comments, is_code
from .variables import assigned

_RAISE = "raise NotImplementedError"
LONG_EXPRESSION = 20
"""The audit takes an expression of the reference that is this long for a leak."""


def squeezed(code: str) -> str:
    return "".join(code.split()).replace('"', "").replace("'", "")


class Page:
    """A cell's text. An edit leaves the numbers of its other lines as they were."""

    def __init__(self, cell: Cell, body: Sequence[ast.stmt]) -> None:
        self._source = cell.source
        self._lines: dict[int, str] = dict(enumerate(cell.source.split("\n"), 1))
        self._comments = comments(cell.source, body)
        self.length = len(self._lines)
        self.lost_given_code: list[str] = []
        """The functions from which code outside the marks was taken too."""

    def text(self, first: int, last: int) -> str:
        kept = (self._lines[n] for n in range(first, last + 1) if n in self._lines)
        return "\n".join(kept).strip()

    def remove(self, node: ast.stmt, *instead: str) -> None:
        indent = self._indent(node)
        self._drop(range(first_line(node), last_line(node) + 1))
        if instead:
            self._lines[first_line(node)] = "\n".join(indent + line for line in instead)

    def remove_old_code(self, first: int, last: int) -> None:
        """Code in comments is most often an earlier answer."""
        for number in range(first, last + 1):
            if self._is_comment(number) and is_code(self._comments[number]):
                self._drop([number])

    def blank_exercise(self, exercise: Exercise) -> None:
        waiting = list(exercise.stubs)
        solved = [step for step in exercise.steps if not isinstance(step.node, Import | ast.Pass)]
        for step in solved:
            names = [name for name in assigned(step.node) if name in waiting]
            waiting = [name for name in waiting if name not in names]
            is_bare = not exercise.stubs and step is solved[-1]
            self._replace(step.node, [*self._stubs(step.node, names), *["..."] * is_bare])

    def blank_inside(self, node: ast.stmt, marks: Sequence[Mark], is_question: bool) -> None:
        solved = [list(mark.solved([node])) for mark in marks]
        # A mark around no code means that the answer stands somewhere else.
        is_exact = all(solved) and [node] not in solved and all(m.is_sure for m in marks)
        if isinstance(node, Definition) and not (marks and is_exact):
            self._blank_whole(node, marks)
            return
        gone = {part for group in solved for each in group for part in ast.walk(each)}
        read = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n not in gone}
        for group in solved:
            waiting = set(read)
            for each in group:
                names = [name for name in dict.fromkeys(assigned(each)) if name in waiting]
                waiting -= set(names)
                ends_block = each in (_block_of(each, node)[-1], group[-1])
                self._replace(each, [*self._stubs(each, names), *[_RAISE] * ends_block])
        if is_question:
            self._shorten_given_code(node, gone)

    def _shorten_given_code(self, function: ast.stmt, gone: set[ast.AST]) -> None:
        for node in ast.walk(function):
            if node in gone or not isinstance(node, ast.Assign | ast.AugAssign | ast.Return):
                continue
            code = ast.unparse(node.value) if node.value else ""
            if len(squeezed(code)) >= LONG_EXPRESSION and squeezed(code) in squeezed(self._source):
                start = ast.unparse(node).removesuffix(code)
                keys = getattr(node.value, "keys", [])
                entries = [f"    {ast.unparse(key)}: ...," for key in keys if key]
                self.remove(node, *([start + "{", *entries, "}"] if entries else [start + "..."]))
                self.lost_given_code.append(getattr(function, "name", ""))

    def _blank_whole(self, node: Definition, marks: Sequence[Mark]) -> None:
        if isinstance(node, ast.ClassDef):
            for method in (each for each in node.body if isinstance(each, Definition)):
                own = [m for m in marks if first_line(method) <= m.first <= last_line(method)]
                if own or any(m.first < node.lineno for m in marks) or not marks:
                    self._blank_whole(method, own)
            return
        lines = [f"def {node.name}({ast.unparse(node.args)}):"]
        if self._indent(node):
            lines[:0] = [f"@{ast.unparse(each)}" for each in node.decorator_list]
        if ast.get_docstring(node):
            lines.append(f"    {ast.get_source_segment(self._source, node.body[0])}")
        for mark in (each for each in marks if each.first > node.lineno and not each.is_closed):
            number = mark.first
            while self._is_comment(number) and not is_code(self._comments[number]):
                lines.append(f"    {self._comments[number]}")
                number += 1
        self.remove(node, *lines, f"    {_RAISE}")
        if any(mark.is_closed and mark.first > node.lineno for mark in marks):
            self.lost_given_code.append(node.name)

    def _stubs(self, node: ast.stmt, names: Sequence[str]) -> list[str]:
        hint = self._comments.get(node.lineno, "")
        hint = f"  {hint}" if hint and not is_code(hint) else ""
        return [f"{name} = ...{hint}" for name in names]

    def _replace(self, node: ast.stmt, lines: Sequence[str]) -> None:
        """Statements may share a line, so what stands there for an earlier one stays."""
        shared = self._lines.get(node.lineno) if self._indent(node, whole=True).strip() else None
        self.remove(node, *lines)
        if shared:
            self._lines[node.lineno] = "\n".join([shared, self._lines.get(node.lineno, "")])

    def _indent(self, node: ast.stmt, whole: bool = False) -> str:
        line = self._source.split("\n")[node.lineno - 1]
        return line[: node.col_offset if whole else len(line) - len(line.lstrip())]

    def _is_comment(self, number: int) -> bool:
        return self._lines.get(number, "").lstrip() == self._comments.get(number)

    def _drop(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._lines.pop(number, None)


def _block_of(node: ast.stmt, root: ast.AST) -> list[ast.stmt]:
    fields = (value for parent in ast.walk(root) for _, value in ast.iter_fields(parent))
    return next(value for value in fields if isinstance(value, list) and node in value)
