"""Finds a trait of the input that parts the right results from the wrong ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..checks import Observation

_Trait = Callable[[Any], Any]

_REAL_TRAITS: dict[str, _Trait] = {"is 0": lambda v: v == 0}
_NO_TIMES = "equals 0"
"""Nearly any loop is right when it runs no times, so only being wrong then says something."""
_WHOLE_TRAITS: dict[str, _Trait] = {
    _NO_TIMES: lambda v: v == 0,
    "is at most 1": lambda v: v <= 1,
    "is at most 2": lambda v: v <= 2,
}
_ARRAY_TRAITS: dict[str, _Trait] = {
    "has one axis": lambda v: v.ndim == 1,
    "has a single row or entry": lambda v: len(v) == 1,
    "has fewer rows than columns": lambda v: v.ndim == 2 and len(v) < v.shape[1],
    "has centred features": lambda v: v.ndim == 2 and np.allclose(v[:, 1:].mean(axis=0), 0),
    "has a constant feature": lambda v: v.ndim == 2 and (v == v[0]).all(axis=0)[1:].any(),
    "is in rising order": lambda v: v.ndim == 1 and len(v) > 2 and (np.diff(v) > 0).all(),
    "has 0 as its first entry": lambda v: v.ndim == 1 and v[0] == 0,
}


def condition(seen: Sequence[Observation]) -> str | None:
    passed = [each.passed for each in seen]
    # One case that differs from the rest has too many traits of its own, unless it has a zero.
    is_telling = min(sum(passed), len(passed) - sum(passed)) >= 2
    for trait, has in _traits(seen):
        if has == passed and is_telling and not trait.endswith(_NO_TIMES):
            return f"On the inputs tried, it is right when {trait}, and wrong otherwise."
        if has == [not each for each in passed] and (is_telling or trait.endswith(" 0")):
            return f"On the inputs tried, it is wrong only when {trait}."
    return None


def _traits(seen: Sequence[Observation]) -> Iterator[tuple[str, list[bool]]]:
    for name in seen[0].case.arguments:
        values = [each.case.arguments.get(name) for each in seen]
        if all(type(value) is int for value in values):
            traits = _WHOLE_TRAITS
        elif all(isinstance(value, int | float) for value in values):
            traits = _REAL_TRAITS
        elif all(isinstance(value, np.ndarray) and value.ndim and value.size for value in values):
            traits = _ARRAY_TRAITS
        else:
            continue
        for trait, has in traits.items():
            yield f"`{name}` {trait}", [bool(has(value)) for value in values]
