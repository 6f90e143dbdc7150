"""Swaps the functions that an answer calls for the judge's stand-ins."""

import builtins
import contextlib
import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any

_ABSENT = object()


@contextlib.contextmanager
def _swapped(namespace: dict[str, Any], replacements: dict[str, Any]) -> Iterator[None]:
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
                undo.enter_context(_swapped(vars(builtins), {f"_stand_in_{name}": stand_in}))
                undo.callback(setattr, own, "__code__", own.__code__)
                own.__code__ = eval(f"lambda *a, **k: _stand_in_{name}(*a, **k)").__code__
        undo.enter_context(_swapped(namespace, adapted))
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
