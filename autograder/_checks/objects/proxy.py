"""The instructor's side: a proxy acts as the object that it stands for, and gives plain values."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..findings import Finding, Mismatch
from ..outcomes import AnswerRaised
from ..values import copied, identical, kind_of, plain
from ..values.table import OBJECTS
from .autograd import attached
from .holder import ARITHMETIC, COMPARISONS, UNARY, Reply, main_parts, merged

Perform = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]
"""Has the `Holder` carry out an operation. What comes back may be hostile."""

_NO_ATTRIBUTE = Finding("no_attribute", "It has no attribute or method `{name}`.")
_GIVES_AN_OBJECT = Finding("gives_an_object", "It gives an object where the check needs a value.")
_NEEDS = Finding("needs_answer", "The check needs `{name}` too, which is not answered.")
_MOST_LINKS = 256


class _NoAttribute(Mismatch, AttributeError):
    """It is an AttributeError too, since a check may ask `hasattr`."""


class _Link(NamedTuple):
    """A copy that the check holds, of a value that stays with the answer."""

    live: Any
    copy: Any
    as_it_came: Any


class Objects:
    """The proxies of one check, and the copies that it has taken of their parts."""

    def __init__(self, perform: Perform, allows: Callable[[str], bool]) -> None:
        """`allows` says whether the check may take a liberty, as it does with the reference.

        One is an operator between an object and a plain value, with which an object could pass
        `abs(result - expected) < 1e-6` by saying that it does. The other is to see a change to an
        argument, which would trip a check that goes on to use that argument.
        """
        self._perform, self.allows = perform, allows
        self._proxies: dict[int, Proxy] = {}
        self._reads: dict[int, _Link] = {}
        self._originals: dict[int, _Link] = {}

    def wrapped(self, value: Any) -> Any:
        """A copy with a proxy for each object."""
        return plain(value, lambda it: self._proxies.setdefault(id(it), Proxy(self, it)))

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
        """While a part stays as it is, each read gives the same copy, as it would the same part."""
        link, as_it_came = self._reads.pop(id(live), None), without_proxies(value)
        if link is None or not identical(link.as_it_came, as_it_came):
            link = _Link(live, value, as_it_came)
        self._reads[id(live)] = link
        if len(self._reads) > _MOST_LINKS:
            del self._reads[next(iter(self._reads))]
        return link.copy

    def _write_back(self) -> None:
        """So that `net.params["W1"] = ...` has reached the network before it is next used."""
        for key, link in list(self._reads.items()):
            if not identical(now := without_proxies(link.copy), link.as_it_came):
                self._reads[key] = link._replace(as_it_came=now)
                self._perform("write_back", copied((link.live, link.as_it_came, now)), {})

    def _with_originals(self, value: Any) -> Any:
        """What a call gave goes back in the answer's own form, such as a named tuple."""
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
