"""Records the calls that some code makes, with their arguments and results.

It serves another tool's tests, and `new --from`. The calling code is rewritten, and the called
functions are left as they are, so a test that inspects or mocks one finds nothing changed.

    recorder = Recorder(lambda site, function: function is sigmoid)
    with recorder.listening():
        exec(compile(watched(ast.parse("sigmoid(0.5)"), "cell 3"), "", "exec"), names)
    recorder.calls[0].arguments  # (0.5,)
"""

import ast
import builtins
import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from .._checks.values import copied, walk

_Tree = TypeVar("_Tree", bound=ast.AST)
_HOOK = "_watch_"
UNUSED = " unused"
"""Ends the name of a site whose result the calling code throws away."""


def watched(tree: _Tree, label: str) -> _Tree:
    """Change a tree in place, so that a recorder hears of each call in it.

    A call's *site* is its place in the code, after the label.
    """
    vars(builtins).setdefault(_HOOK, _unheard)
    nodes = list(ast.walk(tree))
    statements = [] if isinstance(tree, ast.Interactive) else nodes  # A doctest prints each value.
    unused = {node.value for node in statements if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Call):
            site = (
                f"{label}:{node.lineno}:{node.col_offset}:{node.end_lineno}:{node.end_col_offset}"
            )
            site += UNUSED if node in unused else ""
            name, where = ast.Name(_HOOK, ast.Load()), ast.Constant(site)
            hook = ast.Call(name, [node.func, where], [])
            for part in name, where, hook:
                ast.copy_location(part, node.func)
            node.func = hook
    return tree


def _unheard(function: Any, site: str) -> Any:
    return function


class TooLarge:
    """Stands for a value that was not copied."""


@dataclass
class RecordedCall:
    """One call, with its arguments and its result or its exception."""

    site: str
    function: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    """Both as they were before the call. Objects in them are shared, and not copied."""
    note: Any = None
    value: Any = None
    error: BaseException | None = None


@dataclass
class Recorder:
    """Gathers the wanted calls that code rewritten by `watched` makes while it is `listening`."""

    is_wanted: Callable[[str, Any], bool]
    """Given a site and what is called there."""
    most_of_a_site: int = 6
    most_numbers: float = math.inf
    """An argument or a result with more is recorded as `TooLarge`."""
    take_note: Callable[[Any], Any] = lambda arguments: None
    """Sums up the arguments of a call, however large they are."""
    copies_arguments: bool = True

    def __post_init__(self) -> None:
        self.calls: list[RecordedCall] = []
        self._counts = Counter[str]()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        before, vars(builtins)[_HOOK] = vars(builtins).get(_HOOK, _unheard), self._hear
        try:
            yield
        finally:
            vars(builtins)[_HOOK] = before

    def _hear(self, function: Any, site: str) -> Any:
        if self._counts[site] >= self.most_of_a_site or not self.is_wanted(site, function):
            return function
        self._counts[site] += 1

        def call(*arguments: Any, **keywords: Any) -> Any:
            recorded = RecordedCall(site, function, (), {}, self.take_note((arguments, keywords)))
            if self.copies_arguments:
                recorded.arguments = tuple(map(self.copy, arguments))
                recorded.keywords = {name: self.copy(each) for name, each in keywords.items()}
            self.calls.append(recorded)
            try:
                value = function(*arguments, **keywords)
            except Exception as error:
                recorded.error = error
                raise
            recorded.value = self.copy(value)
            return value

        return call

    def copy(self, value: Any) -> Any:
        """A value that cannot be read must not change what the code does."""
        with contextlib.suppress(Exception):
            if (
                self.most_numbers == math.inf
                or size_of(value, self.most_numbers) <= self.most_numbers
            ):
                return copied(value)
        return TooLarge()


def size_of(value: Any, most: float) -> int:
    """About how many numbers it holds. Each part counts as ten, since it is that much slower."""
    parts = islice(walk(value), int(most) // 10 + 1)
    shapes = (getattr(part, "shape", ()) for part in parts)
    return sum(10 + (math.prod(shape) if isinstance(shape, tuple) else 0) for shape in shapes)
