"""Whether a student's result agrees with the solution's.

Another tool's test has its own idea of what is right, which cannot be read off it. So this is
lenient: it asks only whether a person should look.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._checks.findings import Mismatch
from ..._checks.values import Tolerance, compare, conform, is_table, kind_of, numbers_in, walk
from ..._checks.values.table import OBJECTS

_SHARE, _LEAST = 0.01, 1e-3
"""Two methods that stop near one optimum, or a result that is rounded, differ by less."""


class Freedom(NamedTuple):
    """What a question seems to leave open."""

    any_sign: bool = False
    any_order: bool = False


def agrees(got: Any, expected: Any, freedom: Freedom) -> bool:
    numbers = numbers_in(expected)
    largest = float(np.max(np.abs(numbers), initial=0, where=np.isfinite(numbers)))
    tolerance = Tolerance(_SHARE, max(_LEAST, _LEAST * largest))
    with np.errstate(all="ignore"):
        try:
            compare(conform(got, expected), expected, tolerance)
        except Mismatch:
            return _has_same_contents(got, expected, freedom, tolerance)
    return True


def _has_same_contents(got: Any, expected: Any, freedom: Freedom, tolerance: Tolerance) -> bool:
    """Whatever its type, its shape and its labels."""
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
