"""Swaps the functions that an answer calls: for the judge's stand-ins, or to watch them."""

import builtins
import contextlib
import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from types import FunctionType
from typing import Any

import numpy as np

from .._checking.values import as_numbers, copied

_ABSENT = object()


@contextlib.contextmanager
def swapped(namespace: dict[str, Any], replacements: dict[str, Any]) -> Iterator[None]:
    before = {name: namespace.get(name, _ABSENT) for name in replacements}
    namespace.update(replacements)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is _ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = value


@contextlib.contextmanager
def standing_in(namespace: dict[str, Any], asked: str, stand_ins: dict[str, Any]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        adapted = {name: _adapted(namespace.get(name), each) for name, each in stand_ins.items()}
        for name, stand_in in adapted.items():
            # An alias or a default argument holds the function itself, so its code must change.
            own = namespace.get(name)
            if (
                type(own) is FunctionType
                and not own.__closure__
                and own is not namespace.get(asked)
            ):
                undo.enter_context(swapped(vars(builtins), {f"_stand_in_{name}": stand_in}))
                undo.callback(setattr, own, "__code__", own.__code__)
                own.__code__ = eval(f"lambda *a, **k: _stand_in_{name}(*a, **k)").__code__
        undo.enter_context(swapped(namespace, adapted))
        yield


def _adapted(own: Any, stand_in: Any) -> Any:
    """Keywords follow the student's own parameter names, which the reference may not share."""
    if type(own) is not FunctionType or not callable(stand_in):
        return stand_in
    signature = inspect.signature(own)

    def call(*arguments: Any, **keywords: Any) -> Any:
        if keywords:
            bound = signature.bind(*arguments, **keywords)
            arguments, keywords = bound.args, bound.kwargs
        return stand_in(*arguments, **keywords)

    return call


def takes_differences(
    namespace: dict[str, Any], helpers: list[str], call: Callable[[], Any], at: Any
) -> bool:
    """Whether a gradient's value comes from a helper's values at points just beside `at`.

    A gradient that only compares itself with differences gives the same when they are spoiled.
    """
    point = np.ravel(at)
    nearby: set[bytes] = set()

    def spoiled(helper: Any) -> Any:
        @wraps(helper)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            value = helper(*arguments, **keywords)
            for argument in (*arguments, *keywords.values()):
                if isinstance(argument, list | np.ndarray) and np.size(argument) == point.size:
                    shift = np.ravel(argument) - point
                    if 0 < np.abs(shift).max() < 0.02 and np.size(value) == 1:
                        nearby.add(shift.tobytes())
                        return value * 2
            return value

        return watched

    try:
        with swapped(namespace, {name: spoiled(namespace[name]) for name in helpers}):
            second = as_numbers(copied(call()))
        if len(nearby) < 2:
            return False
        first = as_numbers(copied(call()))
        return first is not None and second is not None and not np.allclose(first, second)
    except Exception:
        return False
