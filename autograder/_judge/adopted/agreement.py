"""Whether a student's result agrees with the solution's.

Another tool's test has its own idea of what is right, which cannot be read off it. So this is
lenient: it asks only whether a person should look.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from ..._checks.findings import Mismatch
from ..._checks.values import (
    Tolerance,
    compare,
    conform,
    is_table,
    items_of,
    kind_of,
    mapped,
    numbers_in,
    walk,
)
from ..._checks.values.table import OBJECTS

_SHARE, _LEAST = 0.01, 1e-3
"""Two methods that stop near one optimum, or a result that is rounded, differ by less."""
_MOST_PARTS = 5


class Freedom(NamedTuple):
    """The ways in which a right answer may differ from the solution, as guessed from its code."""

    any_sign: bool = False
    any_order: bool = False
    any_steps: bool = False
    """Whether a loop stops by itself, so that a count or a history of its steps may differ."""


def agrees(got: Any, expected: Any, freedom: Freedom) -> bool:
    """Whether a result is close enough to the solution's that nobody need look at it."""
    got, expected = mapped(got, _real), mapped(expected, _real)
    if isinstance(expected, tuple) and isinstance(got, tuple | list) and len(got) == len(expected):
        if len(expected) <= _MOST_PARTS and _parts_agree(got, expected, freedom):
            return True
    numbers = numbers_in(expected)
    largest = float(np.max(np.abs(numbers), initial=0, where=np.isfinite(numbers)))
    tolerance = Tolerance(_SHARE, max(_LEAST, _LEAST * largest))
    with np.errstate(all="ignore"):
        try:
            compare(conform(got, expected), expected, tolerance)
        except Mismatch:
            return _has_same_contents(got, expected, freedom, tolerance)
    return True


def _real(value: Any) -> Any:
    """A complex number with no imaginary part is the real one."""
    if isinstance(value, complex | np.ndarray) and np.iscomplexobj(value):
        return np.real_if_close(value)[()]
    return value


def _parts_agree(got: Sequence[Any], expected: tuple[Any, ...], freedom: Freedom) -> bool:
    """Whether the parts of a tuple agree. Plain numbers, such as roots, may come in any order."""
    are_numbers = all(
        isinstance(it, float | complex) or (isinstance(it, np.ndarray) and not it.ndim)
        for it in expected
    )
    for order in permutations(got) if are_numbers else [got]:
        pairs = list(zip(order, expected, strict=True))
        if freedom.any_steps:
            pairs = [it for it in pairs if not _counts_steps(*it)] or pairs
        if all(agrees(*pair, freedom) for pair in pairs):
            return True
    return False


def _counts_steps(got: Any, expected: Any) -> bool:
    """Whether a part looks like a loop's count of steps, or a history of another length."""
    steps = items_of(got), items_of(expected)
    if steps[0] and steps[1]:
        return len(steps[0]) != len(steps[1])
    return isinstance(expected, int) and not isinstance(expected, bool)


def _has_same_contents(got: Any, expected: Any, freedom: Freedom, tolerance: Tolerance) -> bool:
    """Whether two values hold the same numbers or words, whatever their type, shape and labels."""
    if any(kind_of(part) is OBJECTS for part in walk(got)):
        return False
    if is_table(got) and is_table(expected) and got.ndim == expected.ndim == 2:
        if got.columns.is_unique and set(expected.columns) <= set(got.columns):
            got = got[list(expected.columns)]
    ours, theirs = numbers_in(got), numbers_in(expected)
    has_no_order = any(is_table(it) or isinstance(it, dict | set) for it in (got, expected))
    if freedom.any_sign:
        ours, theirs = np.abs(ours), np.abs(theirs)
    if freedom.any_order or has_no_order:
        ours, theirs = np.sort(ours), np.sort(theirs)
    if theirs.size:
        rtol, atol = tolerance.relative, tolerance.absolute
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol, atol, equal_nan=True)
    words, wanted = _words(got), _words(expected)
    if freedom.any_order or has_no_order:
        words, wanted = sorted(words), sorted(wanted)
    return got is not None and words == wanted and not ours.size


def _words(value: Any) -> list[str]:
    texts = (part for part in walk(value) if isinstance(part, str))
    return [word for text in texts for word in text.casefold().split()]
