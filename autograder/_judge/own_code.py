"""An answer's own functions as the search edits them, and the way back to the student's lines."""

import ast
import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from .._checks.findings import Finding, Place, joined
from .._checks.source.answer import AnswerOutline
from .._checks.source.names import Import
from .._checks.source.statements import Statement, fingerprint
from .._explain.code import Source, characters
from .._explain.faults import FAULTS, UNPLACED
from .._explain.findings import Change, Stretch
from .._explain.reference import as_function, functions_in
from .._model.results import Span
from .cell_report import Sources

_MOST_REPEATS = 6


class OwnCode:
    """An answer's functions, laid out for the search, with a map back to the student's lines."""

    def __init__(
        self,
        functions: Sequence[tuple[str, int, ast.FunctionDef]],
        statements: Iterable[Statement],
        sources: Sources,
    ) -> None:
        """`functions` holds each one's cell or file, first line and node.

        Only code that lies in `statements` can be marked.
        """
        self._submitted = sources
        self._trees = [tree for _, _, tree in functions]
        self.places = [(where, line) for where, line, _ in functions]
        """Each function's cell or file, and its first line."""
        self._cells: dict[ast.AST, str] = {}
        for statement in statements:
            self._cells |= dict.fromkeys(ast.walk(statement.node or ast.Pass()), statement.where)
        self.texts = tuple(ast.unparse(tree) + "\n" for tree in self._trees)
        self.sources = list(map(Source, self.texts))

    @property
    def has_a_while_loop(self) -> bool:
        return any(isinstance(node, ast.While) for source in self.sources for node in source.nodes)

    def span(self, stretch: Stretch, note: str = "") -> Span | None:
        """Map a range of the searched text to the student's smallest node that covers it.

        Of a block, such as a loop, only the first line is marked.
        """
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

    def faults(self, changes: Sequence[Change], outputs: str) -> tuple[list[Finding], list[Span]]:
        """The findings that tell a student of a repair, and the code to mark.

        `outputs` is the digest of the answer's wrong outputs.
        """
        faults, spans = [], []
        is_unsure = any(change.is_far_fetched for change in changes)
        for number, change in enumerate(changes[:1] if is_unsure else changes):
            fault = UNPLACED if is_unsure else FAULTS[change.fault]
            span = None if is_unsure else self.span(change.stretch, fault.note)
            repeats = [self.span(each, fault.note) for each in change.repeats] if span else []
            for each in span, *repeats[:_MOST_REPEATS]:
                if each and each not in spans:
                    spans.append(each)
            # Answers share a fault only if their outputs are the same too.
            faults.append(fault.finding.having(outputs=outputs + "+" * number).at(self.place(span)))
        return faults, spans

    def diff(self, repaired: Sequence[str]) -> str:
        """The repair as a unified diff, with both sides laid out alike."""
        before, after = (
            "\n".join(ast.unparse(ast.parse(text)) for text in texts).split("\n")
            for texts in (self.texts, repaired)
        )
        return "\n".join(list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:])


def own_code_of(code: AnswerOutline, sources: Sources) -> OwnCode:
    """Gather the code of an answer to a course's question, for the search to edit.

    A variable's statements become one function, whose parameters are the earlier variables.
    """
    outline, functions = code.outline, []
    is_variable = code.name in outline.handout.variables
    inputs = outline.inputs(code.name)[::-1] if is_variable else []
    statements = list(dict.fromkeys([*code.statements, *inputs]))
    for statement in statements:
        for line, function in functions_in(statement.node) if statement.node else ():
            if not (fingerprint(function) in outline.handout.given or outline.is_given(statement)):
                functions.append((statement.where, line, function))
    if is_variable:
        steps = (each.node for each in inputs if each.node and not each.is_definition)
        body = [node for node in steps if not isinstance(node, Import)]
        parameters = ", ".join(sorted(code.variables_used))
        functions.append(("", 0, as_function(code.name, parameters, body)))
    return OwnCode(functions, statements, sources)


def with_faults(shown: Finding | None, faults: list[Finding]) -> Finding:
    """Combine a repair's faults with the cause that the results showed, which keeps its id."""
    if not shown:
        return faults[0] if len(faults) == 1 else joined("faults", faults, " ").at(faults[0].place)
    preface = " ".join(fault.sentence(with_place=fault.place != shown.place) for fault in faults)
    return shown.but(preface=preface, place=shown.place or faults[0].place)
