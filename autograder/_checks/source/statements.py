"""Splits a cell into top-level statements, saving all that a syntax error does not touch."""

import __future__

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from types import CodeType

from .names import Definition, Import, bound_names, first_line

_WRAPPING_MAGIC = re.compile(r"(?m)^[ \t]*%%(time|timeit|capture|prun)\b.*$")
_STARTS_STATEMENT = re.compile(r"(?![\s#)\]}]|$|(else|elif|except|finally)\b)")
_BINDS = re.compile(r"(?m)\A\s*(?:(?:def|class)\s+(\w+)|(\w+)\s*=)")
_LONGEST_MERGE = 40

Transform = Callable[[str], str]


@dataclass(eq=False)
class Statement:
    place: str
    """Such as "cell 5" or "helpers.py". It is the file name in tracebacks too."""
    first: int
    last: int
    node: ast.stmt | None
    binds: set[str]
    syntax_error: SyntaxError | None = None

    @cached_property
    def code(self) -> CodeType:
        if self.node is None:
            raise self.syntax_error or SyntaxError()
        # An annotation may name something that a later cell imports.
        flags = __future__.annotations.compiler_flag
        return compile(ast.Module([self.node], []), self.place, "exec", flags, dont_inherit=True)

    @cached_property
    def mentions(self) -> set[str]:
        """Every global name that it may use, and attribute names too: rough, but quick."""
        try:
            return set(_names(self.code))
        except SyntaxError:
            return set()

    @property
    def is_instant(self) -> bool:
        """Whether it only defines something, and so cannot be what makes a cell hang."""
        if isinstance(self.node, ast.Assign | ast.AnnAssign):
            return isinstance(self.node.value, ast.Lambda) or not any(
                isinstance(part, ast.Call | ast.comprehension) for part in ast.walk(self.node)
            )
        return isinstance(self.node, Definition | Import)

    @property
    def defines(self) -> bool:
        """Whether it is worth running although its cell has failed."""
        return (
            self.node is None
            or isinstance(self.node, ast.Assign | ast.AnnAssign)
            or any(isinstance(part, Definition | Import) for part in ast.walk(self.node))
        )


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def split(place: str, source: str, transform: Transform) -> list[Statement]:
    source = _WRAPPING_MAGIC.sub("", source) if "%%" in source else source
    try:
        return _parsed(place, source, transform, 0)
    except SyntaxError:
        return list(_salvaged(place, source.split("\n"), transform))


def _parsed(place: str, source: str, transform: Transform, offset: int) -> list[Statement]:
    try:
        tree = _tree(source)
    except SyntaxError as error:
        try:
            python = transform(source)
        except Exception:
            raise error from None
        tree = _tree(python)
        # IPython drops leading blank lines.
        offset += source[: len(source) - len(source.lstrip())].count("\n")
    if offset:
        ast.increment_lineno(tree, offset)
    return [
        Statement(place, first_line(node), node.end_lineno or node.lineno, node, bound_names(node))
        for node in tree.body
    ]


def _tree(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too complex to read") from None


def _salvaged(place: str, lines: list[str], transform: Transform) -> Iterator[Statement]:
    starts = sorted({0, *(i for i, line in enumerate(lines) if _STARTS_STATEMENT.match(line))})
    bounds, done = [*starts, len(lines)], 0
    for index, (start, end) in enumerate(pairwise(bounds)):
        if start < done:
            continue
        # A string, a bracket or a decorator may run on past the next unindented line.
        for stop in bounds[index + 1 : index + 1 + _LONGEST_MERGE]:
            text = "\n".join(lines[start:stop])
            try:
                yield from _parsed(place, text, transform if stop == end else str, start)
                done = stop
                break
            except SyntaxError as error:
                if stop == end:
                    error.lineno = start + min(error.lineno or 1, end - start)
                    names = _BINDS.match(text)
                    binds = {names[1] or names[2]} if names else set()
                    broken = Statement(place, start + 1, end, None, binds, error)
        else:
            yield broken
