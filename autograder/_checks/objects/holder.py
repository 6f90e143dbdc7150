"""The answer's side of a proxy: it carries out operations on the real objects."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..values import copied, identical, kind_of, mapped, was_converted
from ..values.table import OBJECTS, is_tensor
from .autograd import backward_of, detached

ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
COMPARISONS = ("eq", "lt", "le", "gt", "ge", "contains")
UNARY = ("neg", "pos", "abs", "invert")
READS = ("getattr", "getitem", "next")
"""They give a part of an object, so a change to what they give must reach that object."""

_OPERATORS = [*ARITHMETIC, *(f"i{name}" for name in ARITHMETIC), *COMPARISONS, *UNARY]
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in _OPERATORS},
    **{each.__name__: each for each in (operator.getitem, operator.setitem, operator.delitem)},
    **{each.__name__: each for each in (getattr, setattr, delattr, len, iter, next, repr)},  # type: ignore[attr-defined]
    **{each.__name__: each for each in (bool, str, int, float)},
    "call": lambda target, /, *arguments, **keywords: target(*arguments, **keywords),
}


class Kept:
    """Keeps a value where it is, although a copy of it could cross."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Reply(NamedTuple):
    value: Any
    live: Any = None
    """For a read, the value itself."""
    originals: Any = ()
    """For a call, each of `main_parts` whose copy has lost something, and None for the others."""
    graph: Any = None
    """For a call, what `autograd.attached` needs."""
    changed: Any = ()
    """For a call, each argument that it changed in place, after its position or name."""


class Holder:
    def __init__(self, answers: Callable[[str], Any], copy: Callable[[Any], Any]) -> None:
        """`answers` gives the answer to any question, and `copy` makes a value plain."""
        self._copy, self._kept = copy, dict[int, Kept]()
        self._operations: dict[str, Any] = _OPERATIONS | {"answer": answers, "write_back": _changed}

    def perform(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Reply:
        given, named = mapped((arguments, keywords), _unwrapped)
        before = copied(dict(enumerate(arguments)) | keywords) if name == "call" else {}
        result = self._operations[name](*given, **named)
        value = self._copy(result)
        if name in READS and is_changeable(value):
            return Reply(value, self._keep(result))
        if name != "call":
            return Reply(value)
        originals = [
            self._keep(part)
            if isinstance(copy, tuple | list | dict) and was_converted(part, copy)
            else None
            for part, copy in zip(main_parts(result), main_parts(value), strict=False)
        ]
        after = dict(enumerate(given)) | named
        changed = [
            (key, self._copy(after[key]))
            for key, argument in before.items()
            if is_changeable(argument) and has_changed(after[key], argument)
        ]
        return Reply(value, None, originals, backward_of((arguments, keywords), result), changed)

    def release(self) -> None:
        """Let go of what one check kept, since the channel holds on to every object."""
        for kept in self._kept.values():
            kept.value = None
        self._kept.clear()

    def _keep(self, value: Any) -> Kept:
        return self._kept.setdefault(id(value), Kept(value))


def main_parts(result: Any) -> list[Any]:
    """A result, and each of its values where it has several."""
    return [result, *result] if isinstance(result, tuple | list) else [result]


def has_changed(arguments: Any, before: Any) -> bool:
    """A backward pass leaves gradients in its arguments, which is no change."""
    return not identical(arguments, before) and not identical(detached(arguments), detached(before))


def is_changeable(value: Any) -> bool:
    return kind_of(value) is not OBJECTS and not isinstance(value, int | float | str | None)


def _unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, Kept) else value


def _changed(live: Any, before: Any, after: Any) -> None:
    merged(live, before, after)


def merged(live: Any, before: Any, after: Any) -> Any:
    """Do to `live`, in place where possible, what turned its copy `before` into `after`."""
    if identical(before, after):
        return live
    if type(before) is not type(after):
        return after
    if isinstance(live, dict):
        for key in before.keys() - after.keys():
            live.pop(key, None)
        for key, item in after.items():
            is_old = key in before and key in live
            live[key] = merged(live[key], before[key], item) if is_old else item
    elif isinstance(live, list | tuple) and len(live) == len(before) == len(after):
        items = list(map(merged, live, before, after))
        if isinstance(live, tuple):
            return live if all(map(operator.is_, live, items)) else tuple(items)
        live[:] = items
    elif isinstance(live, list):
        live[:] = after
    elif isinstance(live, set):
        live.difference_update(before - after)
        live.update(after - before)
    elif isinstance(live, np.ndarray) and isinstance(after, np.ndarray):
        if (live.shape, live.dtype) != (after.shape, after.dtype) or not live.flags.writeable:
            return after
        live[...] = after
    elif is_tensor(live) and live.is_leaf:
        live.data = after.data
        live.requires_grad_(after.requires_grad).grad = after.grad
    elif type(live) is type(after) and hasattr(live, "__dict__"):  # a table or a sparse matrix
        vars(live).update(vars(after))
    else:
        return after
    return live
