"""Makes a function's cases from its notebook's calls, with other numbers and at other sizes."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._authoring.runner import run_limited
from .._checks.local import LocalAnswer
from .._checks.values import (
    Tolerance,
    compare,
    conform,
    copied,
    identical,
    literal,
    numbers_in,
    plain,
)
from .calls import Case

_PUBLIC_ROWS, _HIDDEN_ROWS, _LONG_ROWS = 5, 20, 110
_MOST_NUMBERS = 20_000
_SHORT_LIST = 8
"""A list no longer than this may be a record, such as the sizes of layers."""


def doubled(value: Any) -> Any:
    """A function to pass for any argument that is a function."""
    return 2 * np.asarray(value)


def find_cases(
    function: Callable[..., Any], calls: Sequence[Case]
) -> tuple[list[Case], list[Case]]:
    """Public and hidden cases on which the function gives a steady, finite result."""
    rng = np.random.default_rng(0)
    seen = [plain(call, lambda item: doubled if callable(item) else item) for call in calls]
    # The notebook's own data may be too large to try as it is.
    usable = [base for base in seen if _is_large(base) or _works(function, base)]
    public = _variants(function, usable, _PUBLIC_ROWS, [], rng)[:2]
    hidden = _variants(function, usable, _HIDDEN_ROWS, public, rng)
    if not hidden:  # Text cannot be varied, so each side gets one of the calls.
        public, hidden = public[:1], public[1:]
    if not hidden:
        return [], []
    more = [*_long_cases(function, usable, rng), *_with_defaults(function, hidden[-1])]
    if gives_only_zeros(function, hidden + more):  # `return 0` must not pass the hidden check.
        more += [case for case in public if not gives_only_zeros(function, [case])]
    return public, hidden + more


def gives_only_zeros(function: Callable[..., Any], cases: Sequence[Case]) -> bool:
    results = (numbers_in(result_of(function, case, math.inf)) for case in cases)
    return bool(cases) and all(each.size and not each.any() for each in results)


def _variants(
    function: Callable[..., Any], bases: list[Case], rows: int, taken: list[Case], rng: Any
) -> list[Case]:
    found: list[Case] = []

    def is_known(case: Case) -> bool:
        return any(identical(case, other) for other in (*taken, *found))

    for attempt, base in zip(range(12), itertools.cycle(bases)):
        # Whole numbers are often sizes, so they change only once nothing else has helped.
        is_stuck, sizes = attempt > 5, _sizes_in(base)
        most = min(rows + attempt, max(sizes, default=0) - is_stuck)
        # Sizes that differed still differ, so that a transposed answer fails.
        every = {size: max(most - rank, 2) for rank, size in enumerate(sizes) if size > most}
        large = {
            size: new for size, new in every.items() if size in sizes[:1] or size > _HIDDEN_ROWS
        }
        cuts = [large, *({size: new} for size, new in large.items()), {}]
        smaller = (_resized(base, cut, rng) for cut in cuts)
        candidates = (_varied(each, rng, is_stuck) for each in smaller if not _is_large(each))
        case = next((each for each in candidates if is_known(each) or _works(function, each)), None)
        if case is not None and not is_known(case):
            found.append(case)
        if len(found) == (4 if taken else 2):
            break
    return found


def _long_cases(function: Callable[..., Any], bases: list[Case], rng: Any) -> Iterator[Case]:
    """A case for each size that may be a number of rows. A small one may be part of the task."""
    base = max(bases, key=lambda each: _sizes_in(each)[:1])
    sizes = _sizes_in(base)
    for long in [size for size in sizes if size == sizes[0] or size > _HIDDEN_ROWS][:3]:
        others = {size: 3 + rank for rank, size in enumerate(sizes) if size > _HIDDEN_ROWS}
        case = _varied(_resized(base, others | {long: _LONG_ROWS}, rng), rng, False)
        if not _is_large(case) and _works(function, case):
            yield case


def _with_defaults(function: Callable[..., Any], case: Case) -> list[Case]:
    parameters = inspect.signature(function).parameters.values()
    shorter = case[: sum(each.default is each.empty for each in parameters)]
    return [shorter] if len(shorter) < len(case) and _works(function, shorter) else []


def _is_large(case: Case) -> bool:
    return sum(math.prod(shape) for shape, _ in _shapes(case)) > _MOST_NUMBERS


def _varied(value: Any, rng: Any, change_counts: bool) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_varied(item, rng, change_counts) for item in value)
    if type(value) is dict:
        return {key: _varied(item, rng, change_counts) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim:
        if value.dtype.kind != "f":
            return rng.permutation(value, axis=int(np.argmax(np.array(value.shape) > 1)))
        # Labels and columns of ones keep their meaning.
        is_label = np.isin(value, (-1, 0, 1))
        is_fixed = (is_label.all(axis=0) & value.any(axis=0)) | (is_label.all() & value.any())
        scaled = np.where(value, value, 0.1) * rng.uniform(0.7, 1, value.shape)
        rounded = np.vectorize(lambda number: float(f"{number:.3g}"), otypes=[float])(scaled)
        return np.where(is_fixed, value, rounded)
    if isinstance(value, float):
        return float(f"{(value or 0.1) * rng.uniform(0.7, 1):.3g}")
    return value + int(rng.integers(1, 4)) if type(value) is int and change_counts else value


def result_of(function: Callable[..., Any], case: Case, seconds: float = 0.5) -> Any:
    call = partial(LocalAnswer(function).call, function, copied(case), {})
    return run_limited(call, seconds, megabytes=1024)


def _works(function: Callable[..., Any], case: Case) -> bool:
    try:
        first, second = result_of(function, case), result_of(function, case)
        literal((first, [value for value in case if value is not doubled]), set())
        compare(conform(first, second), second, Tolerance())
    except Exception:
        return False
    return first is not None


def _sizes_in(case: Case) -> list[int]:
    """The lengths that can change, largest first."""
    found = {size for shape, free in _shapes(case) for size in shape[:free] if size > 1}
    return sorted(found, reverse=True)


def _resized(case: Case, sizes: Mapping[int, int], rng: Any) -> Case:
    """Make a call's arguments smaller or larger, so that their sizes still fit each other.

    Axes of one length get the same picks, so that rows keep their labels.
    """
    picks = {old: np.sort(rng.choice(old, new, replace=new > old)) for old, new in sizes.items()}

    def pick(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            for axis, size in enumerate(value.shape):
                value = value.take(picks[size], axis) if size in picks else value
        elif hasattr(value, "iloc") and len(value) in picks:
            rows = value.iloc[picks[len(value)]]
            return rows if rows.index.is_unique else rows.reset_index(drop=True)
        elif _is_long_list(value) and len(value) in picks:
            return [value[index] for index in picks[len(value)]]
        elif type(value) in (list, tuple):
            return type(value)(map(pick, value))
        elif type(value) is dict:
            return {key: pick(item) for key, item in value.items()}
        return value

    return tuple(map(pick, case))


def _is_long_list(value: Any) -> bool:
    return type(value) is list and len(value) > _SHORT_LIST


def _shapes(value: Any) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each shape, with the number of its axes that can change. A table keeps its columns."""
    if isinstance(value, np.ndarray):
        yield value.shape, value.ndim
    elif hasattr(value, "iloc"):
        yield value.shape, 1
    elif _is_long_list(value):
        yield (len(value),), 1
    elif type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _shapes(item)
