"""Lets an instructor's code use an answer's objects, which stay where they are.

On the instructor's side, a `Proxy` acts as the object that it stands for, and gives plain values.
On the answer's side, a `Holder` carries out each operation on the real object.

PyTorch's backward pass crosses too, although tensors are copied: the side that ran a call keeps its
graph (`backward_of`), and the caller's copies of the results lead back to it (`attached`).
"""

import operator
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .findings import Finding, Mismatch
from .outcomes import AnswerRaised
from .values import copied, identical, is_tensor, kind_of, mapped, plain, was_converted
from .values.table import OBJECTS

Graph = tuple[list[bool], Callable[..., Any]]
"""Which of a result's tracked tensors were computed, and the backward pass from those."""


def backward_of(arguments: Any, result: Any) -> Graph | None:
    """Keep the backward pass from a call's result to its arguments. None if nothing is tracked."""
    tracked = _tracked(result)
    if not (outputs := [tensor for tensor in tracked if not tensor.is_leaf]):
        return None
    inputs = _tracked(arguments)

    def backward(*upstream: Any) -> list[Any]:
        for tensor in inputs:
            tensor.grad = None
        sys.modules["torch"].autograd.backward(outputs, upstream, retain_graph=True)
        return [tensor.grad for tensor in inputs]

    return [not tensor.is_leaf for tensor in tracked], backward


def attached(arguments: Any, result: Any, graph: Graph) -> Any:
    """The result, with tensors whose `backward` reaches the other side, and then the arguments."""
    are_computed, backward = graph
    outputs = [
        t for t, is_computed in zip(_tracked(result), are_computed, strict=False) if is_computed
    ]
    if not outputs:
        return result
    # The function must have an input that is tracked, even where no argument is.
    anchor = sys.modules["torch"].zeros((), requires_grad=True)
    made = _bridge().apply(backward, outputs, anchor, *_tracked(arguments))
    replacements = dict(zip(map(id, outputs), made, strict=True))
    return mapped(result, lambda part: replacements.get(id(part), part))


def detached(value: Any) -> Any:
    if not _tracked(value):
        return value
    return mapped(value, lambda part: part.detach() if _is_tracked(part) else part)


def _is_tracked(value: Any) -> bool:
    return is_tensor(value) and value.requires_grad


def _tracked(value: Any) -> list[Any]:
    if "torch" not in sys.modules:
        return []
    if isinstance(value, tuple | list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return [tensor for part in parts for tensor in _tracked(part)]
    return [value] if _is_tracked(value) else []


@cache
def _bridge() -> Any:
    class Bridge(sys.modules["torch"].autograd.Function):  # type: ignore[misc, name-defined]
        @staticmethod
        def forward(context: Any, backward: Any, outputs: list[Any], *_: Any) -> Any:
            context.pass_back = backward
            return tuple(tensor.detach().clone() for tensor in outputs)

        @staticmethod
        def backward(context: Any, *upstream: Any) -> Any:
            return None, None, None, *context.pass_back(*upstream)

    return Bridge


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
    """Wraps a value so that it stays where it is, although a copy of it could cross."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Reply(NamedTuple):
    """What a `Holder` sends back after one operation."""

    value: Any
    live: Any = None
    """For a read, the value itself."""
    originals: Any = ()
    """For a call, each of `main_parts` whose copy has lost something, and None for the others."""
    graph: Any = None
    """For a call, what `attached` needs."""
    changed: Any = ()
    """For a call, each argument that it changed in place, after its position or name."""


class Holder:
    """The answer's side of a `Proxy`: it carries out each operation on the real object."""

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
    """Whether a call changed its arguments. Gradients that a backward pass left do not count."""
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


Perform = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]
"""Has the `Holder` carry out an operation. What comes back may be hostile."""

_NO_ATTRIBUTE = Finding("no_attribute", "It has no attribute or method `{name}`.")
_GIVES_AN_OBJECT = Finding("gives_an_object", "It gives an object where the check needs a value.")
_NEEDS = Finding("needs_answer", "The check needs `{name}` too, which is not answered.")
_MOST_LINKS = 256


class _NoAttribute(Mismatch, AttributeError):
    """The answer lacks an attribute. It is an AttributeError too, as a check may ask `hasattr`."""


class _Link(NamedTuple):
    """A copy that the check holds, of a value that stays with the answer."""

    live: Any
    copy: Any
    as_it_came: Any


class Objects:
    """The proxies of one check, and the copies that it has taken of their parts."""

    def __init__(
        self,
        perform: Perform,
        allows: Callable[[str], bool],
        is_own: Callable[[Any], bool] = lambda item: False,
    ) -> None:
        """Start one check's use of an answer's objects. `perform` reaches the `Holder`.

        `allows` says whether the check may take a "liberty", which it may if it does so with the
        reference. There are two. One is an operator between an object and a plain value, with which
        an object could pass `abs(result - expected) < 1e-6` by saying that it does. The other is to
        see a change to an argument, which would trip a check that goes on to use that argument.

        `is_own` knows the check's own objects, which need no proxy when an answer hands them back.
        """
        self._perform, self.allows, self._is_own = perform, allows, is_own
        self._proxies: dict[int, Proxy] = {}
        self._reads: dict[int, _Link] = {}
        self._originals: dict[int, _Link] = {}

    def wrapped(self, value: Any) -> Any:
        """A copy with a proxy for each object."""
        return plain(value, self._proxy_for)

    def _proxy_for(self, item: Any) -> Any:
        return item if self._is_own(item) else self._proxies.setdefault(id(item), Proxy(self, item))

    def operate(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        self._write_back()
        given = self._with_originals((arguments, keywords))
        reply = Reply(*self._perform(name, *without_proxies(given)))
        value = self.wrapped(reply.value)
        if reply.live is not None:
            return self._linked(reply.live, value)
        for key, after in reply.changed:
            own = (dict(enumerate(arguments)) | keywords)[key]
            if self.allows(f"argument {key}"):
                merged(own, copied(own), self.wrapped(after))
        if reply.graph:
            value = attached(given, value, self.wrapped(reply.graph))
        for part, live in zip(main_parts(value), reply.originals, strict=False):
            if live is not None:
                self._originals[id(part)] = _Link(live, part, without_proxies(part))
        return value

    def _linked(self, live: Any, value: Any) -> Any:
        """The copy to give for a read of `live`: the same as last time, while that is unchanged."""
        link, as_it_came = self._reads.pop(id(live), None), without_proxies(value)
        if link is None or not identical(link.as_it_came, as_it_came):
            link = _Link(live, value, as_it_came)
        self._reads[id(live)] = link
        if len(self._reads) > _MOST_LINKS:
            del self._reads[next(iter(self._reads))]
        return link.copy

    def _write_back(self) -> None:
        """Send the check's changes to its copies back to the real objects.

        So `net.params["W1"] = ...` has reached the network before it is next used.
        """
        for key, link in list(self._reads.items()):
            if not identical(now := without_proxies(link.copy), link.as_it_came):
                self._reads[key] = link._replace(as_it_came=now)
                self._perform("write_back", copied((link.live, link.as_it_came, now)), {})

    def _with_originals(self, value: Any) -> Any:
        """Swap each unchanged copy for the original that a call gave, such as a named tuple."""
        if not self._originals:
            return value
        link = self._originals.get(id(value))
        if link and identical(without_proxies(value), link.as_it_came):
            return link.live
        if isinstance(value, dict):
            return {key: self._with_originals(item) for key, item in value.items()}
        if type(value) in (tuple, list):
            return type(value)(map(self._with_originals, value))
        return value


class Proxy:
    """Stands for an answer's object in an instructor's code."""

    # Otherwise `array == proxy` is an array, on which an instructor's `assert` raises.
    __array_ufunc__ = None
    _is_proxy = True
    _objects: Objects
    _target: Any

    def __init__(self, objects: Objects, target: Any) -> None:
        vars(self).update(_objects=objects, _target=target)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._objects.operate("call", self, *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self._objects.operate("getattr", self, name)
        except AnswerRaised as error:
            if error.raised.kind != "AttributeError" or error.raised.place:
                raise
        raise _NoAttribute(_NO_ATTRIBUTE.having(name=name))

    def __next__(self) -> Any:
        try:
            return self._objects.operate("next", self)
        except AnswerRaised as error:
            if error.raised.kind != "StopIteration":
                raise
        raise StopIteration

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Proxy) and other._target is self._target:
            return True
        may_ask = isinstance(other, Proxy) or self._objects.allows("eq")
        return may_ask and self._objects.operate("eq", self, other)

    def __hash__(self) -> int:
        return id(self._target)


def _forwarded(name: str) -> Callable[..., Any]:
    return lambda self, *arguments: self._objects.operate(name, self, *arguments)


def _operator(name: str, is_reflected: bool = False) -> Callable[[Proxy, Any], Any]:
    def method(self: Proxy, other: Any) -> Any:
        if kind_of(other) is not OBJECTS and not self._objects.allows(name):
            raise Mismatch(_GIVES_AN_OBJECT)
        return self._objects.operate(name, *((other, self) if is_reflected else (self, other)))

    return method


for _name in (*UNARY, "setattr", "delattr", "getitem", "setitem", "delitem", "len", "iter"):
    setattr(Proxy, f"__{_name}__", _forwarded(_name))
for _name in ("bool", "repr", "str", "int", "float"):
    setattr(Proxy, f"__{_name}__", _forwarded(_name))
for _name in ARITHMETIC:
    setattr(Proxy, f"__{_name}__", _operator(_name))
    setattr(Proxy, f"__i{_name}__", _operator(f"i{_name}"))
    setattr(Proxy, f"__r{_name}__", _operator(_name, is_reflected=True))
for _name in set(COMPARISONS) - {"eq"}:
    setattr(Proxy, f"__{_name}__", _operator(_name))


def without_proxies(value: Any) -> Any:
    return plain(value, lambda item: item._target if isinstance(item, Proxy) else item)


def other_answer(answer: Proxy, name: str) -> Any:
    """The same person's answer to a question: its function, its class or its value."""
    try:
        return answer._objects.operate("answer", name)
    except AnswerRaised:
        raise Mismatch(_NEEDS.having(name=name)) from None
