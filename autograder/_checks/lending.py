"""Lends a check's own object, such as a mock model or an environment, to an answer.

The object stays with the judge, and the student's code asks for each use of it. This module is a
part of the trust boundary: `use` does only what the course's own classes offer in public, and hands
out nothing from which more of the judge could be reached.
"""

import inspect
import operator
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from enum import Enum
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np

from .course import COURSE_FOLDERS
from .values import kind_of, plain, walk
from .values.table import OBJECTS

SHIPPED_MODULE = "public check"
"""Where the course's code lives in a student's notebook."""

_HARMLESS_BASES = ("collections.abc", "enum")
_TORCH_MODES = ("eval", "train")


class OutOfReach(AttributeError):
    """An answer asked for something that a lent object does not offer.

    The message is ours, and tells nothing of the object, so the student may read it.
    """


def _is_of_the_course(code: Any) -> bool:
    return str(code.__module__).partition(".")[0] in (*COURSE_FOLDERS, SHIPPED_MODULE)


def is_lent(value: Any) -> bool:
    """Whether a value is an object of one of the course's classes, or a bare namespace."""
    if kind_of(value) is not OBJECTS or isinstance(value, type):
        return False
    return type(value) is SimpleNamespace or _is_of_the_course(type(value))


def holds_lent(value: Any) -> bool:
    return any(map(is_lent, walk(value)))


def fresh(value: Any) -> Any:
    """A plain copy, with new copies of the course's objects too. What they share stays shared."""
    made: dict[int, Any] = {}

    def copy(item: Any) -> Any:
        if not is_lent(item):
            return item
        if not made:  # An attribute may hold a module, which cannot be copied.
            made.update({id(module): module for module in sys.modules.values()})
        return deepcopy(item, made)

    return plain(value, copy)


def rebuilt(cls: type, attributes: dict[str, Any]) -> Any:
    """An object of a public case, from what `release` wrote of it."""
    made: Any = cls.__new__(cls)  # type: ignore[call-overload]
    vars(made).update(attributes)
    return made


def is_usable(item: Any) -> bool:
    """Whether `use` can do more with an item than with a function."""
    return is_lent(item) or isinstance(item, _Items)


def is_lent_or_its_method(target: Any) -> bool:
    return is_lent(target.__self__ if isinstance(target, MethodType) else target)


def use(operation: str, target: Any, *arguments: Any) -> Any:
    """Do what a student's code asks with an object of the judge's. The request may be hostile."""
    if is_lent(target) and operation in _OPERATIONS:
        return within_reach(_OPERATIONS[operation](target, *arguments))
    if isinstance(target, _Items) and operation in ("iter", "next"):
        return target if operation == "iter" else within_reach(next(target.iterator))
    # A function may be tested, copied and given attributes, as it could if it were the student's.
    if operation == "setattr":
        return False
    if operation in ("bool", "copy"):
        return True if operation == "bool" else target
    if operation == "getattr":
        raise OutOfReach("This object of the grader's has no attributes to use.")
    raise TypeError(operation)


class _Items:
    """An iterator, of which only the items are within reach, and not a generator's frame."""

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator = iterator


def within_reach(value: Any) -> Any:
    """A plain copy of what a lent object gave. Raises `OutOfReach` if it leads anywhere else."""
    return plain(value, _handed_out)


def _handed_out(item: Any) -> Any:
    if is_lent_or_its_method(item) or isinstance(item, np.ufunc):
        return item
    if (inspect.isfunction(item) or inspect.isclass(item)) and _is_of_the_course(item):
        return item
    if getattr(type(item), "_is_proxy", False):  # It is the student's own.
        return item
    if isinstance(item, Iterator) and not hasattr(item, "read"):
        return _Items(item)
    raise OutOfReach("That is out of reach: it is no plain value, and no object of the course's.")


def _require_public(target: Any, name: Any) -> None:
    """Raise `OutOfReach` for a private name, or one that the class inherits from a library.

    A library's method may do anything, such as write a file.
    """
    if type(name) is not str or name.startswith("_"):
        raise OutOfReach("Names that start with `_` are out of reach.")
    owner = next((cls for cls in type(target).__mro__ if name in vars(cls)), None)
    if owner is None or _is_of_the_course(owner) or owner.__module__ in _HARMLESS_BASES:
        return
    if not (owner.__module__.startswith("torch.") and name in _TORCH_MODES):
        raise OutOfReach(f"`{name}` is out of reach, since it comes from a library.")


def _attribute(target: Any, name: str) -> Any:
    _require_public(target, name)
    return getattr(target, name)


def _set_attribute(target: Any, name: str, value: Any) -> bool:
    """Set an attribute of a lent object, if both values are plain data.

    A check goes on to trust the object's methods, so those may not change. False means that the
    name is new, and the student's process may keep it for itself.
    """
    _require_public(target, name)
    if isinstance(target, Enum) or not hasattr(target, name):
        return False
    if any(kind_of(part) is OBJECTS for part in walk([getattr(target, name), value])):
        raise OutOfReach(f"`{name}` can be set only from one plain value to another.")
    setattr(target, name, value)
    return True


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": _attribute,
    "setattr": _set_attribute,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "contains": operator.contains,
    "len": len,
    "bool": bool,
    "iter": iter,
    "next": next,
    "copy": fresh,
}
