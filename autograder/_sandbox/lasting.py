"""Puts back the data that outlives a call, so that one edit cannot spoil the runs of the next.

An edit may write to a table of constants, and wrong code fills a memo with wrong results.
"""

from copy import deepcopy
from functools import _lru_cache_wrapper
from itertools import islice
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .._checks.values import kind_of, walk
from .._checks.values.table import OBJECTS

_MOST_PARTS, _MOST_NUMBERS = 2000, 100_000
"""Larger data would take longer to copy than a run takes, so it is left as it is."""


class LastingData:
    """The globals that patched code names, and its default arguments, as they first were."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, str]] = set()
        self._globals: list[tuple[dict[str, Any], str, Any]] = []
        self._defaults: dict[FunctionType, Any] = {}
        self._caches: list[Any] = []

    def keep(self, function: FunctionType) -> None:
        """Call it each time that the function gets new code, before that runs."""
        names = function.__globals__
        for name in names.keys() & _names_in(function.__code__):
            if (id(names), name) not in self._seen:
                self._seen.add((id(names), name))
                if isinstance(names[name], _lru_cache_wrapper):
                    self._caches.append(names[name])
                elif _is_small_data(names[name]):
                    self._globals.append((names, name, names[name]))
        if function not in self._defaults and _is_small_data(function.__defaults__):
            self._defaults[function] = function.__defaults__

    def restore(self) -> None:
        """The code gets copies, and never what is kept."""
        copies: dict[int, Any] = {}  # Two names for one list stay so.
        for names, name, value in self._globals:
            names[name] = deepcopy(value, copies)
        for function, defaults in self._defaults.items():
            function.__defaults__ = deepcopy(defaults, copies)
        for cache in self._caches:
            cache.cache_clear()


def _names_in(code: CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _is_small_data(value: Any) -> bool:
    try:
        parts = list(islice(walk(value), _MOST_PARTS))
        if len(parts) == _MOST_PARTS or any(kind_of(part) is OBJECTS for part in parts):
            return False
        if sum(np.prod(getattr(part, "shape", ())) for part in parts) > _MOST_NUMBERS:
            return False
        deepcopy(value)
    except Exception:  # A tensor within a graph cannot be copied, for one.
        return False
    return True
