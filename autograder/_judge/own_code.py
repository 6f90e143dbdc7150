"""An answer's own functions as the search edits them, and the way back to the student's lines."""

import ast
import difflib
from collections.abc import Sequence
from typing import Any

from .._checks.findings import Place
from .._checks.source.answer import AnswerOutline
from .._checks.source.names import Import
from .._checks.source.statements import fingerprint
from .._explain.code import Source, characters
from .._explain.findings import Stretch
from .._explain.reference import as_function, functions_in
from .._model.results import Span
from .cell_report import Sources


class OwnCode:
    """A variable's statements are put into a function, which takes the other variables."""

    def __init__(self, code: AnswerOutline, sources: Sources) -> None:
        self._submitted = sources
        self._trees: list[ast.FunctionDef] = []
        self._cells: dict[ast.AST, str] = {}
        self.places: list[tuple[str, int]] = []
        """Each function's cell or file, and its first line."""
        outline = code.outline
        is_variable = code.name in outline.handout.variables
        inputs = outline.inputs(code.name)[::-1] if is_variable else []
        for statement in dict.fromkeys([*code.statements, *inputs]):
            if statement.node:
                self._cells |= dict.fromkeys(ast.walk(statement.node), statement.where)
                for line, function in functions_in(statement.node):
                    if fingerprint(function) not in outline.handout.given:
                        if not outline.is_given(statement):
                            self._trees.append(function)
                            self.places.append((statement.where, line))
        if is_variable:
            steps = (each.node for each in inputs if each.node and not each.is_definition)
            body = [node for node in steps if not isinstance(node, Import)]
            self._trees.append(as_function(code.name, ", ".join(sorted(code.variables_used)), body))
            self.places.append(("", 0))
        self.texts = tuple(ast.unparse(tree) + "\n" for tree in self._trees)
        self.sources = list(map(Source, self.texts))

    @property
    def has_a_while_loop(self) -> bool:
        return any(isinstance(node, ast.While) for source in self.sources for node in source.nodes)

    def span(self, stretch: Stretch, note: str = "") -> Span | None:
        """The student's smallest node that covers a stretch. Of a block, it is the first line."""
        function, start, end = stretch
        source = self.sources[function]
        covering: list[tuple[int, Any]] = []
        for plain, own in zip(source.nodes, ast.walk(self._trees[function]), strict=False):
            if own in self._cells and isinstance(plain, ast.expr | ast.stmt):
                first, last = source.span(plain)
                if first <= start and end <= last:
                    covering.append((last - first, own))
                elif start <= first < max(end, source.text.find("\n", start)):
                    covering.append((len(source.text) + first, own))
        if not covering:
            return None
        node = min(covering, key=lambda each: each[0])[1]
        where = self._cells[node]
        is_block = isinstance(node, ast.stmt) and hasattr(node, "body")
        last = node.lineno if is_block else node.end_lineno
        first_line, last_line = (self._submitted.line(where, it) for it in (node.lineno, last))
        end = len(last_line.rstrip()) if is_block else characters(last_line, node.end_col_offset)
        return {
            "where": where,
            "line": node.lineno,
            "column": characters(first_line, node.col_offset),
            "end_line": last,
            "end_column": end,
            "note": note,
        }

    def place(self, span: Span | None) -> Place | None:
        return self._submitted.place(span["where"], span["line"]) if span else None

    def diff(self, repaired: Sequence[str]) -> str:
        """The repair, with both sides in one layout."""
        before, after = (
            "\n".join(ast.unparse(ast.parse(text)) for text in texts).split("\n")
            for texts in (self.texts, repaired)
        )
        return "\n".join(list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:])
