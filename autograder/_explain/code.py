"""A function's source in one layout, so that an edit is a change to a stretch of its text."""

import ast
import contextlib
import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from textwrap import dedent, indent
from typing import Any, NamedTuple

_TOKEN = re.compile(r"[\w.]*\w|[^\w\s(),]+")
_LOOSE = str.maketrans("", "", "() \n")
_TIGHT = re.compile(r"[A-Za-z_][\w.]*(\[[^][]*\]|\([^()]*\))?")
# These fetch a size, convert or report. They are no part of the method.
_PLUMBING = {"len", "range", "xrange", "enumerate", "zip", "int", "float", "list", "tuple", "print"}
_PLUMBING |= {"array", "asarray", "astype", "copy", "deepcopy", "items", "keys", "get", "shape"}
_PLUMBING |= {"zeros", "zeros_like", "empty", "empty_like", "setdefault", "NotImplementedError"}
_SPELLINGS = {"dot": "MatMult", "matmul": "MatMult", "multiply": "Mult", "square": "Pow"}
_SPELLINGS |= {"power": "Pow", "transpose": "T", "absolute": "abs", "amax": "max", "amin": "min"}


class Splice(NamedTuple):
    """New text for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def spliced(text: str, splices: Sequence[Splice]) -> str:
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def before_splicing(offset: int, splices: Sequence[Splice], is_end: bool) -> int:
    """Map an offset in the spliced text back to the original text.

    An offset inside new text maps to the start, or with `is_end` the end, of what it replaced.
    """
    for start, end, new in sorted(splices):
        if offset < start + is_end:
            break
        if offset < start + len(new) + is_end:
            return end if is_end else start
        offset -= len(new) - (end - start)
    return offset


def plain_function(node: ast.FunctionDef) -> ast.FunctionDef:
    """A copy of a function without its decorators and its docstring, which no edit touches."""
    plain = copy.copy(node)
    plain.decorator_list = []
    plain.body = [each for each in node.body if not _is_only_text(each)] or node.body[-1:]
    return plain


def _is_only_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


class Source:
    """Text as `ast.unparse` lays it out, with one statement to a line, and its syntax tree.

    >>> source = Source("def f(x):\\n    return x + 1\\n")
    >>> spliced(source.text, [source.replace(source.expressions[0], "x - 1")])
    'def f(x):\\n    return (x - 1)\\n'
    """

    def __init__(self, text: str, is_module: bool = False) -> None:
        """The text is one function, unless `is_module`."""
        self.text, self._lines = text, text.split("\n")
        self.tree: Any = ast.parse(text) if is_module else ast.parse(text).body[0]
        self.nodes: list[Any] = list(ast.walk(self.tree))
        self.parent: dict[ast.AST, Any] = {
            child: node for node in self.nodes for child in ast.iter_child_nodes(node)
        }
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def statements(self) -> list[Any]:
        """Every statement in the body, nested ones too, in the order of the text."""
        found = (node for node in self.nodes[1:] if isinstance(node, ast.stmt))
        return sorted(found, key=lambda statement: statement.lineno)

    @cached_property
    def expressions(self) -> list[Any]:
        """Every expression in the body, but for f-strings' parts, which Python misplaces."""

        def under(node: ast.AST) -> Iterator[ast.expr]:
            if isinstance(node, ast.expr):
                yield node
            if not isinstance(node, ast.JoinedStr):
                for child in ast.iter_child_nodes(node):
                    yield from under(child)

        return [each for statement in self.tree.body for each in under(statement)]

    @cached_property
    def values(self) -> list[Any]:
        """The expressions that any other could replace: not targets, slices or called names."""
        return [node for node in self.expressions if self._is_value(node)]

    def _is_value(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Slice | ast.Starred) or is_stored(node):
            return False
        if isinstance(node, ast.Tuple) and ast.Slice in map(type, node.elts):
            return False
        whole = node
        while isinstance(outer := self.parent[whole], ast.Subscript) and outer.value is whole:
            whole = outer
        # To store into another value than the variable itself would only switch the statement off.
        return not (self.is_called(node) or is_stored(whole))

    def is_called(self, node: ast.AST) -> bool:
        return getattr(self.parent[node], "func", None) is node

    def statement_of(self, node: Any) -> Any:
        while not isinstance(node, ast.stmt):
            node = self.parent[node]
        return node

    def block_of(self, statement: ast.stmt) -> list[Any]:
        """The statement and its siblings."""
        fields = (value for _, value in ast.iter_fields(self.parent[statement]))
        return next(it for it in fields if isinstance(it, list) and statement in it)

    def span(self, node: Any) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + characters(self._lines[line - 1], column)

    def of(self, node: ast.AST) -> str:
        """The text of a node."""
        start, end = self.span(node)
        return self.text[start:end]

    def operand(self, node: ast.AST) -> str:
        """The text of a node, in brackets unless it is safe as an operand without them."""
        is_tight = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Slice)
        return self.of(node) if is_tight else f"({self.of(node)})"

    def replace(self, node: ast.AST, text: str) -> Splice:
        """A splice that puts `text` in a node's place, in brackets where it may need them."""
        is_bare = is_stored(node) or isinstance(node, ast.stmt | ast.Slice) or is_tight(text)
        # Slices cannot stand in brackets of their own.
        is_bare |= isinstance(node, ast.Tuple) and any(type(it) is ast.Slice for it in node.elts)
        return Splice(*self.span(node), text if is_bare else f"({text})")

    def lines(self, statement: Any) -> tuple[int, int]:
        """The span of a statement's whole lines."""
        return self._starts[statement.lineno - 1], self._starts[statement.end_lineno]

    def block(self, statement: ast.stmt) -> str:
        """A statement's lines, moved to the margin."""
        start, end = self.lines(statement)
        return dedent(self.text[start:end])

    def restate(self, statement: ast.stmt, block: str) -> Splice:
        """A splice that replaces a statement with `block`, at the same indent."""
        return Splice(*self.lines(statement), _indented(block, statement))

    def insert(self, block: str, beside: ast.stmt, after: bool) -> Splice:
        at = self.lines(beside)[after]
        return Splice(at, at, _indented(block, beside))


def _indented(block: str, like: ast.stmt) -> str:
    return indent(block.rstrip("\n"), " " * like.col_offset) + "\n"


def characters(line: str, column: int) -> int:
    """Convert an `ast` column, which counts UTF-8 bytes, to a count of characters."""
    return column if line.isascii() else len(line.encode()[:column].decode(errors="ignore"))


def is_tight(text: str) -> bool:
    """Whether an expression needs no brackets around it, as a name or a simple call does not."""
    return _TIGHT.fullmatch(text) is not None


def is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def called_name(call: ast.Call) -> str:
    """The last part of a called name: `sum` for `sum(x)`, `np.sum(x)` and `x.sum()` alike."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def loosely(text: str) -> str:
    """Code without its spaces and round brackets, for a loose comparison."""
    return text.translate(_LOOSE)


def tokens(text: str) -> Counter[str]:
    return Counter(_TOKEN.findall(text))


def operation_of(node: ast.AST) -> str:
    """The operation that a node performs, such as "Add" or "exp".

    It is "" for a node that only fetches a size, converts or prints.
    """
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            return type(op).__name__
        case ast.UnaryOp(op=op, operand=operand) if not isinstance(operand, ast.Constant):
            return type(op).__name__
        case ast.Compare():
            return "compare"
        case ast.Call() if (name := called_name(node)) not in _PLUMBING:
            return _SPELLINGS.get(name, name)
        case ast.Attribute(attr="T"):
            return "T"
        case ast.Subscript(value=ast.Attribute(attr="shape")):
            return ""
        case ast.Subscript(slice=ast.Constant(value=str())):
            return ""
        case ast.Subscript():
            return "index"
        case ast.For() | ast.While() | ast.comprehension():
            return "loop"
    return ""


def operations_by_line(text: str) -> Counter[str]:
    """The operations in code that has a syntax error, on those lines that can be read alone."""
    found: Counter[str] = Counter()
    for line in map(str.strip, text.split("\n")):
        for ending in "", " pass", ": pass", ")":
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                tree = ast.parse(line.removeprefix("el") + ending)
                found.update(filter(None, map(operation_of, ast.walk(tree))))
                break
    return found
