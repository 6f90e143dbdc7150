"""Runs functions with other code in place of their own, and records the values that they compute.

The search for a repair uses it on a student's answer, in a process of its own, and on the
reference, in the judge. A value is recorded as a fingerprint: one number that equal values share.
"""

import ast
import gc
import math
import os
import re
import signal
import sys
import traceback
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from textwrap import indent
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

from .._checks.source.names import Names
from .._checks.values import as_numbers, copied, digest, is_table, is_tensor, snapshot
from .._protocol.messages import STEPS, GetRecorded, Patch, Recorded
from .lasting import LastingData

TRIVIAL, TELLING, PART = range(3)
"""What a record is: a value that any code may have, such as 0, another value, or one's entry."""
OTHER, WHOLE, FRACTION, VECTOR, MATRIX, TEXT, SEQUENCE, TABLE = range(8)
"""The low three bits of a value's form. The rest stand for its shape."""

_WEIGHTS = np.random.default_rng(0).uniform(1, 2, 4096)
_MOST_PARTS, _MOST_ROWS, _LARGEST_TRIVIAL, _MOST_RECORDS = 100, 50, 20, 50_000
_NUMBERS_IN_A_LINE = 100
"""A library works on about so many in the time that a line of Python takes."""
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_FILE = "<repair>"
_WHILE = re.compile(r"(?m)^( +while )(.*):$")


class Stopped(Exception):
    """The code has had the passes or the time that it was allowed."""


def fingerprint(value: Any, depth: int = 0) -> tuple[int, int, int]:
    """A value's fingerprint, its form, and whether it is `TRIVIAL` or `TELLING`."""
    if isinstance(value, float | np.floating):
        return _of_number(float(value), FRACTION)
    if isinstance(value, int | np.integer | np.bool_):
        return _of_number(float(min(max(value, -1e300), 1e300)), WHOLE)
    if isinstance(value, str):
        return zlib.crc32(value.encode(errors="replace")), TEXT, len(value) > 1
    if isinstance(value, range):
        return hash((value.start, value.stop, value.step)), SEQUENCE, TRIVIAL
    if is_tensor(value):
        value = as_numbers(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _of_array(np.asarray(value))
    if isinstance(value, list | tuple | set | dict) and depth < 3:
        return _of_collection(value, depth)
    if depth < 2 and is_table(value):
        top = value.iloc[:_MOST_ROWS] if len(value) > _MOST_ROWS else value
        return zlib.crc32(digest(copied(top))), TABLE + 8 * value.ndim, TELLING
    return 0, OTHER, TRIVIAL


def _of_number(number: float, form: int) -> tuple[int, int, int]:
    if not abs(number) < np.inf:
        return 1, form, TRIVIAL
    # Two ways to one value differ in their last digits.
    rounded = float(f"{number:.7g}") if abs(number) > 1e-12 else 0.0
    return hash((rounded,)), form, not (rounded.is_integer() and abs(rounded) <= _LARGEST_TRIVIAL)


def _of_array(array: Any) -> tuple[int, int, int]:
    if array.size == 1:
        return _of_number(float(array.item()), FRACTION)
    flat = array.ravel()[: len(_WEIGHTS)]
    total, _, _ = _of_number(float(flat @ _WEIGHTS[: len(flat)]), FRACTION)
    form = (MATRIX if array.ndim > 1 else VECTOR) + 8 * (hash(array.shape) % 2**30)
    return hash((total, array.size)), form, bool(total != 1 and (flat != flat[:1]).any())


def _of_collection(value: Any, depth: int) -> tuple[int, int, int]:
    items = islice(value.items() if isinstance(value, dict) else value, _MOST_PARTS)
    parts = [fingerprint(item, depth + 1) for item in items]
    if isinstance(value, list) and len(parts) > 1:
        if all(isinstance(item, int | float) for item in value):
            mark, _, is_telling = _of_array(np.array(value, dtype=float))
            return mark, SEQUENCE, is_telling
    marks = [part[0] for part in parts]
    is_telling = any(part[2] for part in parts) or (not isinstance(value, tuple) and len(parts) > 2)
    in_order = sorted(marks) if isinstance(value, set | dict) else marks
    return hash(tuple(in_order)), SEQUENCE + 8 * isinstance(value, tuple), is_telling


def _parts_of(value: Any) -> Iterator[Any]:
    """A loop computes one by one the entries, or rows, that other code computes at once."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1:
        yield from np.asarray(value).ravel()[:_MOST_PARTS].tolist()
        yield from value[:10] if value.ndim > 1 else ()


class Patcher:
    """Gives functions new code in place, so that every alias, decorator and subclass gets it."""

    def __init__(
        self, namespace: dict[str, Any], is_own: Callable[[str], bool] = lambda file: False
    ) -> None:
        """`is_own` tells further files whose code the timer may interrupt."""
        self._namespace, self._is_own = namespace, is_own
        self._targets: dict[tuple[str, int], list[FunctionType]] = {}
        self._in_force: dict[int, tuple[str, bool]] = {}
        self._lasting = LastingData()
        self.variable: Callable[[], Any] | None = None
        """Computes a variable, if that is the answer."""
        self.variable_name = ""
        self.steps: CodeType | None = None
        """The top-level statements of an answer to another tool's question."""

    def apply(self, patch: Patch) -> None:
        self._steps, self._most_steps, self._most_notes = 0, patch.most_steps, patch.most_notes
        self._notes: Counter[tuple[int, int]] = Counter()
        self._records: dict[tuple[int, ...], None] = {}
        self._raised_at, self._is_valid, self._is_late = (-1, 0), True, False
        before = dict(self._in_force)
        for number, (where, line, text) in enumerate(patch.functions):
            if self._in_force.get(number) != (wanted := (text, bool(patch.most_notes))):
                self._in_force[number] = wanted
                try:
                    self._replace(number, where, line, text)
                except (SyntaxError, ValueError, RecursionError):  # The edit makes no sense.
                    del self._in_force[number]
                    self._is_valid = False
        if self._in_force != before:
            self._lasting.restore()

        self._work = 0
        if patch.most_notes == 1:
            sys.settrace(self._count)

    def handle(self, request: Patch | GetRecorded) -> Recorded | None:
        """Serve one of the judge's requests. Returns the reply, if it has one."""
        if isinstance(request, GetRecorded):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            return self.recorded()
        self.apply(request)
        # A count bounds its `while` loops. This is for whatever else may run on.
        signal.signal(signal.SIGVTALRM, self.stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, request.seconds, request.seconds)
        return None

    def _count(self, frame: FrameType, *_: Any) -> Any:
        if frame.f_code.co_filename == __file__:
            return None
        # Our own lines send and receive, which takes the judge's time too.
        self._work += 4 if frame.f_code.co_filename.startswith(_PACKAGE) else 1
        return self._count

    def recorded(self) -> Recorded:
        if sys.gettrace() == self._count:
            sys.settrace(None)
        rows = np.array(list(self._records), dtype=np.int64).reshape(-1, 5)
        return Recorded(
            self._is_valid,
            self._is_late,
            rows,
            self._steps,
            max(self._notes.values(), default=0),
            self._work,
            *self._raised_at,
        )

    def _replace(self, number: int, where: str, line: int, text: str) -> None:
        if where == STEPS:
            self.steps, self._namespace["_recorder_"] = self._compiled_steps(number, text), self
            return
        if not where:
            function = FunctionType(self._compiled(number, text, ""), self._namespace)
            needed = function.__code__.co_varnames[: function.__code__.co_argcount]
            self.variable = lambda: function(*(snapshot(self._namespace[it]) for it in needed))
            self.variable_name, self._namespace["_recorder_"] = function.__name__, self
            return
        if (where, line) not in self._targets:
            self._targets[where, line] = _functions_at(where, line)
        for function in self._targets[where, line]:
            owner = function.__qualname__.rpartition(".")[0].rpartition(".")[2]
            function.__code__ = self._compiled(number, text, owner)
            function.__globals__["_recorder_"] = self
            self._lasting.keep(function)

    def _instrumented(self, number: int, text: str) -> list[str]:
        """The function's first line, and its body, with its values noted and its loops counted."""
        if self._most_notes:
            text = ast.unparse(_Noting(number, tree := ast.parse(text).body[0]).visit(tree)) + "\n"
        return _WHILE.sub(r"\1_recorder_.step() and (\2):", text).split("\n", 1)

    def _compiled_steps(self, number: int, text: str) -> CodeType:
        """The body alone, since the student's functions may read the names that it sets."""
        body = self._instrumented(number, text)[1]
        names = sorted(Names(ast.parse(f"if 1:\n{body}")).binds)
        variables = f"{{it: globals().get(it) for it in {names}}}"
        text = f"\n\ntry:\n{body}finally: _recorder_.leave({number}, {variables})\n"
        return compile(text, _FILE, "exec")

    def _compiled(self, number: int, text: str, owner: str) -> CodeType:
        """Two lines are put above the body, which keeps its own indentation."""
        header, body = self._instrumented(number, text)
        text = f"{header}\n try:\n{body} finally: _recorder_.leave({number}, locals())\n"
        # A method is compiled in its class, for `super()` and for private names.
        text = f"class {owner}:\n{indent(text, ' ')}" if owner.isidentifier() else f"\n{text}"
        code = compile(text, _FILE, "exec")
        for _ in range(2 if owner.isidentifier() else 1):
            code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
        return code

    def step(self) -> bool:
        self._steps += 1
        if self._steps > self._most_steps:
            raise Stopped
        return True

    def stop(self, _: int, frame: FrameType | None) -> None:
        """Handles a timer's signal. It interrupts only patched code, and what that has called."""
        files = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
        if any(file == _FILE or self._is_own(file) for file in files):
            self._is_late = True
            raise Stopped

    def note(self, function: int, node: int, value: Any) -> Any:
        """Record one expression's value, and hand it on."""
        count = self._notes[function, node] = self._notes[function, node] + 1
        if count <= self._most_notes:
            self._record(function, node, value)
            for part in _parts_of(value) if count <= 2 else ():
                self._record(function, node, part, is_part=True)
        return value

    def made(self, function: int, node: int, value: Any) -> Any:
        """Note the result of an operation, and count its size as work."""
        if isinstance(value, np.ndarray) or is_table(value) or is_tensor(value):
            self._work += math.prod(value.shape) // _NUMBERS_IN_A_LINE
        return self.note(function, node, value)

    def leave(self, function: int, variables: dict[str, Any]) -> None:
        """Record what a function's variables hold at its end, and the line of an exception."""
        if (raised := sys.exc_info()[2]) and self._raised_at[0] < 0:
            self._raised_at = function, raised.tb_lineno - 2
        if isinstance(sys.exc_info()[1], SystemExit | MemoryError):
            raise Stopped  # Either would end the process.
        count = self._notes[function, -1] = self._notes[function, -1] + 1
        for name, value in variables.items() if count <= 2 else ():
            inner = getattr(value, "__dict__", None) if name == "self" else value
            for each in islice(inner.values(), 20) if isinstance(inner, dict) else [value]:
                self._record(function, -1, each)

    def _record(self, function: int, node: int, value: Any, is_part: bool = False) -> None:
        try:
            mark, form, is_telling = fingerprint(value)
        except Exception:  # A value that cannot be read must not change what the code does.
            mark, form, is_telling = 0, OTHER, TRIVIAL
        if len(self._records) < _MOST_RECORDS and (is_telling or not is_part):
            self._records[function, node, mark, form, PART if is_part else int(is_telling)] = None


def _functions_at(where: str, line: int) -> list[FunctionType]:
    found = []
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__code__.co_firstlineno == line:
            file = each.__code__.co_filename
            if "<locals>" not in each.__qualname__ and (os.sep + file).endswith(os.sep + where):
                found.append(each)
    return found


class _Noting(ast.NodeTransformer):
    """Has each expression note its value, under its position in `ast.walk`."""

    def __init__(self, function: int, tree: ast.AST) -> None:
        self._function = function
        self._positions = {node: position for position, node in enumerate(ast.walk(tree))}
        self._called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.JoinedStr | ast.pattern | ast.arguments):
            return node
        if isinstance(node, ast.Assign | ast.AugAssign):
            notes = [self._stored(target) for target in _targets(node)]
            return [self.generic_visit(node), *filter(None, notes)]
        has_slice = isinstance(node, ast.Tuple) and ast.Slice in map(type, node.elts)
        is_value = (
            isinstance(node, ast.expr)
            and not isinstance(node, ast.Constant | ast.Slice | ast.Starred)
            and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
            and not (has_slice or node in self._called)
        )
        node = self.generic_visit(node)
        return self._noted(node, node) if is_value else node

    def _stored(self, target: ast.expr) -> ast.stmt | None:
        """A statement that notes what was stored, unless reading that again could do harm."""
        if any(isinstance(part, ast.Call | ast.Starred) for part in ast.walk(target)):
            return None
        return ast.Expr(self._noted(target, ast.parse(ast.unparse(target), mode="eval").body))

    def _noted(self, node: ast.AST, value: ast.expr) -> ast.expr:
        is_made = isinstance(node, ast.BinOp | ast.Call)
        note = ast.Attribute(ast.Name("_recorder_"), "made" if is_made else "note")
        place = ast.Constant(self._function), ast.Constant(self._positions[node])
        return ast.Call(note, [*place, value], [])


def _targets(statement: ast.Assign | ast.AugAssign) -> list[ast.expr]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    return [part for target in targets for part in getattr(target, "elts", [target])]
