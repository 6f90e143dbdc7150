"""What is a student's own in a result, once the handout's code and text are taken away.

Prose and comments become overlapping runs of words. Code becomes shapes: what is left of it without
names, comments, wording and the order of statements.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from .._checks.cells import Cell
from .._checks.source.statements import split, without_magics
from .._model.results import Result

Stretch = tuple[int, int]
"""A part of a text: the index of its first character, and of the one after its last."""

RUN = 8
# Everybody writes a formula in the same way.
_MATHS = re.compile(r"\$\$[^$]*\$\$|\$[^$\n]*\$|\\[a-zA-Z]+")
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_COMMENT = re.compile(r"""#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''""", re.DOTALL)


def comments(code: str) -> str:
    return "\n".join(_COMMENT.findall(code))


def runs(text: str) -> list[int]:
    """A key for the run that starts at each word. Like a shape's, it is never stored."""
    words = " ".join(_WORD.findall(_without_maths(text))).casefold().split()
    return list(map(hash, zip(*(words[start:] for start in range(RUN)), strict=False)))


def words_in(text: str, shared: Container[int]) -> int:
    """How many of the text's words lie in these runs. A passage that is repeated counts once."""
    starts = {run: start for start, run in enumerate(runs(text)) if run in shared}
    return len({start + step for start in starts.values() for step in range(RUN)})


def passages(text: str, shared: Container[int]) -> list[Stretch]:
    """Where in the text these runs stand. Runs that overlap or meet make one passage."""
    words = list(_WORD.finditer(_without_maths(text)))
    found: list[Stretch] = []
    next_word = -1
    for first, run in enumerate(runs(text)):
        if run in shared:
            start = found.pop()[0] if first <= next_word else words[first].start()
            next_word = first + RUN
            found.append((start, words[next_word - 1].end()))
    return found


def _without_maths(text: str) -> str:
    """Spaces stand in for each formula, so that every word keeps its place."""
    return _MATHS.sub(lambda formula: " " * len(formula[0]), text)


_BUILT_IN = frozenset(vars(builtins))
# Whoever disguises a copy changes these first.
_IGNORED = {"id", "name", "arg", "asname", "names", "ctx", "annotation", "returns", "kind"}
_UNORDERED = {"body", "orelse", "keywords"}
_IDLE = (ast.Pass, ast.Import, ast.ImportFrom)


class Shape(NamedTuple):
    """The structure of a piece of code, without its names, comments and order of statements."""

    key: int
    """Equal for the same structure. It holds only within one process, so it is never stored."""
    size: int
    """The statements, operations and operands that are not on a line of the handout."""
    text: str
    lines: tuple[int, ...]
    """The lines of `text`, from 0, that hold those."""


def shapes(code: str, given_lines: Collection[str] = ()) -> list[Shape]:
    """The shape of each top-level statement that parses."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The parser warns of "\s", and staff can do nothing.
        statements = split("", code, without_magics)
    lines, found = code.split("\n"), []
    given = {number for number, line in enumerate(lines, 1) if line.strip() in given_lines}
    for each in statements:
        if each.node and not _is_idle(each.node):
            reader = _Reader()
            try:
                key = reader.key(each.node)
            except RecursionError:
                continue
            own = [number - each.first for number in reader.counted if number not in given]
            text = "\n".join(lines[each.first - 1 : each.last])
            found.append(Shape(key, len(own), text, tuple(sorted(set(own)))))
    return found


class _Reader:
    def __init__(self) -> None:
        self.counted: list[int] = []
        """The line of each statement, operation and operand that went into a key."""
        self.selves: set[str] = set()

    def key(self, node: ast.AST) -> int:
        if isinstance(node, (ast.stmt, ast.expr)):
            self.counted.append(node.lineno)
        if type(node) is ast.Name or not node._fields:  # Half of all nodes, so it saves time.
            return hash(type(node))
        match node:
            case ast.Constant(value):
                return hash("text" if isinstance(value, str) else ("constant", value))
            case ast.ClassDef(body=body):
                # The student chose the names of these attributes, and of `self` too.
                methods = [each.args.args for each in body if isinstance(each, ast.FunctionDef)]
                self.selves |= {arguments[0].arg for arguments in methods if arguments}
            case ast.Attribute(ast.Name(name)) if name in self.selves:
                return hash("attribute")
            case ast.AnnAssign(target, value=ast.expr() as value):
                node = ast.Assign([target], value)
        parts = list(self._parts(node))
        match node:
            case ast.BinOp(op=ast.Add() | ast.Mult()):
                parts.sort()
            case ast.Call(ast.Name(name)) if name in _BUILT_IN:
                parts.append(hash(name))
        return hash((type(node).__name__, *parts))

    def _parts(self, node: ast.AST) -> Iterator[int]:
        for name, value in ast.iter_fields(node):
            if name in _IGNORED or value is None:
                continue
            if isinstance(value, list):
                keys = [self.key(each) for each in value if not _is_idle(each)]
                yield hash(tuple(sorted(keys) if name in _UNORDERED else keys))
            else:
                yield self.key(value) if isinstance(value, ast.AST) else hash(value)


def _is_idle(node: object) -> bool:
    """Whether it can be added or removed without a thought."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return not isinstance(node, ast.AST) or isinstance(node, _IDLE)


# Evidence is in bits: each one halves the chance that two students agree by accident.
_FREE_SIZE = 10
_SIZE_A_BIT = 3
_UNEXPLAINED_BITS = 10
_EXPLAINED_BITS = 2


class Fingerprint(NamedTuple):
    """Something in a student's work that another's may share: a shape of code, or wrong outputs."""

    kind: Literal["code", "outputs"]
    bits: float
    """What sharing it is worth if nobody else in the class has it."""
    question: str
    text: str
    lines: tuple[int, ...] = ()
    """The lines of `text`, from 0, that make the match. Equal outputs have none."""


@dataclass
class ComparedWork:
    """One submission, reduced to what is compared."""

    students: list[str]
    """Several where they handed it in together."""
    group: str = ""
    files: str = ""
    """A digest of the contents of all that was handed in."""
    fingerprints: dict[int, Fingerprint] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """By question, a written answer or the code's comments."""
    runs: set[int] = field(default_factory=set)


class GivenText:
    """The handout's own code and text, which count as nobody's work."""

    def __init__(
        self, cells: Sequence[Cell], plots: Collection[str] = (), outputs_tell: bool = True
    ) -> None:
        """`plots` names the questions that staff mark and whose answers are code.

        Otter's tests mostly print `False`, so there equal outputs tell nothing.
        """
        lines = {line.strip() for cell in cells for line in cell.source.split("\n")}
        code = [cell.source for cell in cells if cell.is_code]
        texts = [*(cell.source for cell in cells), *map(comments, code)]
        self._plots, self._outputs_tell = plots, outputs_tell
        given = {shape.key for source in code for shape in shapes(source)}
        self._given_runs = {run for text in texts for run in runs(text)}
        # Much of a class writes the short answers alike.
        self._own = cache(
            lambda source: [s for s in shapes(source, lines) if _bits(s) > 0 and s.key not in given]
        )

    def add_own(self, work: ComparedWork, result: Result) -> None:
        causes = set()
        for name, question in result["questions"].items():
            code, cause = question["code"], question["cause"]
            self.add_code(work, name, code)
            # All who write `return 0` agree, and one missing import fails every answer alike.
            is_telling = self._outputs_tell and question["outputs"] and self._own(code)
            if not is_telling or (cause and cause.id in causes):
                continue
            causes |= {cause.id} if cause else set()
            # A mistake that has a diagnosis is one that many make.
            # A repair alone, whose id holds the outputs, may be of any fault.
            is_common = cause and str(question["outputs"]) not in cause.id
            bits = _EXPLAINED_BITS if is_common else _UNEXPLAINED_BITS
            work.fingerprints[hash((name, question["outputs"]))] = Fingerprint(
                "outputs", bits, name, code
            )
        for name, answer in result["written"].items():
            text = answer["text"]
            self.add_text(work, name, comments(text) if name in self._plots else text)

    def add_code(self, work: ComparedWork, question: str, code: str) -> None:
        for shape in self._own(code):
            work.fingerprints.setdefault(
                shape.key, Fingerprint("code", _bits(shape), question, shape.text, shape.lines)
            )
        self.add_text(work, question, comments(code))

    def add_text(self, work: ComparedWork, question: str, text: str) -> None:
        if own := set(runs(text)) - self._given_runs:
            work.texts[question] = text
            work.runs |= own


def _bits(shape: Shape) -> float:
    return (shape.size - _FREE_SIZE) / _SIZE_A_BIT
