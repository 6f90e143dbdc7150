"""Sees which functions run while an answer is checked."""

import contextlib
import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_MOST_WRAPPERS = 8


@contextlib.contextmanager
def watching_calls() -> Iterator[set[CodeType]]:
    called: set[CodeType] = set()
    if sys.getprofile():  # The student's own profiler is running.
        yield called
        return
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code) if event == "call" else None)
    try:
        yield called
    finally:
        sys.setprofile(None)


def codes_of(value: Any) -> Iterator[CodeType]:
    """The code of a function, behind any wrappers, or of each method of a class."""
    for member in list(vars(value).values()) if isinstance(value, type) else [value]:
        for _ in range(_MOST_WRAPPERS):
            if isinstance(member, np.vectorize):
                member = member.pyfunc
            elif isinstance(member, partial):
                member = member.func
            elif isinstance(member, FunctionType | staticmethod | classmethod):
                member = getattr(member, "__wrapped__", member)
        if isinstance(member, FunctionType):
            yield member.__code__
