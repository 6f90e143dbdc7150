"""What calling an answer gives, and an answer that lives in this process."""

import contextlib
import io
import linecache
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .compare import Mismatch
from .values import copied, identical, plain


@dataclass(frozen=True)
class Raised:
    kind: str
    """The name of a built-in exception, since a student's own could spell out a hidden input."""
    message: str = ""
    place: str = ""
    """Such as "in cell 5, line 3: `return X @ y`"."""

    @property
    def summary(self) -> str:
        return f"{self.kind} {self.place}".strip()


class AnswerRaised(Exception):
    """Carries an answer's exception out through an instructor's code."""

    def __init__(self, raised: Raised) -> None:
        super().__init__(raised.summary)
        self.raised = raised


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    raised: Raised | None = None
    stopped: Mismatch | None = None
    """Why the call gave no value, where that was no exception of the answer's own."""
    changed_arguments: bool = False
    converted: bool = False
    """Whether an array came as something else, such as `np.matrix` or a pandas object."""


@dataclass(eq=False)
class Calls:
    """Tuples of arguments that stay the same for a whole class, so they need encoding only once."""

    arguments: list[tuple[Any, ...]]


class Answer(Protocol):
    def each(self, calls: Calls) -> list[Outcome]:
        """Call it on a fresh copy of each tuple of arguments."""

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        """Give `use` something that behaves as the answer does, but returns plain values."""


def outcome_of_use(use: Callable[[], Any]) -> Outcome:
    """Run an instructor's code that calls an answer. The reference passes it, so a fault counts."""
    try:
        with np.errstate(all="ignore"):
            return Outcome(copied(use()))
    except AnswerRaised as error:
        return Outcome(raised=error.raised)
    except Mismatch as wrong:
        return Outcome(stopped=wrong)
    except AssertionError as error:
        return Outcome(stopped=Mismatch(str(error)[:500] or "An assertion failed."))
    except Exception as error:
        if "'NoneType' object" in str(error):
            return Outcome(
                stopped=Mismatch("It gives None where the check needs a value or an object.")
            )
        summary = "The check could not use what it returned."
        return Outcome(stopped=Mismatch(summary, f"{type(error).__name__}: {error}"[:500]))


def asserted(outcome: Outcome) -> Outcome:
    """A check that returns its verdict, where it should assert it, must not pass everything."""
    is_false = outcome.value is False
    return (
        Outcome(stopped=Mismatch("The check's condition does not hold.")) if is_false else outcome
    )


class _NoAttribute(Mismatch, AttributeError):
    """A check may ask `hasattr`."""


def attribute(name: str, fetch: Callable[[], Any]) -> Any:
    """The name is the instructor's, so a hidden check may show it."""
    try:
        return fetch()
    except AnswerRaised as error:
        if error.raised.kind != "AttributeError" or error.raised.place:
            raise
    raise _NoAttribute(f"It has no attribute or method `{name}`.")


def builtin_kind(error: BaseException) -> str:
    if isinstance(error, np.linalg.LinAlgError):
        return "LinAlgError"
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins").__name__


class LocalAnswer:
    """A student's function in their own kernel, or an instructor's in the audit."""

    def __init__(self, answer: Any) -> None:
        self._answer = answer

    def each(self, calls: Calls) -> list[Outcome]:
        return [self._call(arguments) for arguments in calls.arguments]

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        return outcome_of_use(lambda: use(_Local(self._answer)))

    def _call(self, arguments: tuple[Any, ...]) -> Outcome:
        given = copied(arguments)
        try:
            value = _quietly(lambda: self._answer(*given))
        except AnswerRaised as error:
            return Outcome(raised=error.raised)
        return Outcome(value, changed_arguments=not identical(given, arguments))


class _Local:
    """An object as the judge would see it across the boundary."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        given, named = plain(
            (arguments, keywords), lambda item: item._target if isinstance(item, _Local) else item
        )
        return _quietly(lambda: self._target(*given, **named))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return attribute(name, lambda: _quietly(lambda: getattr(self._target, name)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Local) and other._target is self._target

    def __hash__(self) -> int:
        return id(self._target)

    def __repr__(self) -> str:
        return "an object"


def _quietly(call: Callable[[], Any]) -> Any:
    try:
        with (
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(),
            np.errstate(all="ignore"),
        ):
            warnings.simplefilter("ignore")
            return plain(call(), _Local)
    except AnswerRaised:
        raise
    except (Exception, SystemExit) as error:
        raise AnswerRaised(Raised(builtin_kind(error), str(error)[:500], _place(error))) from None


def _place(error: BaseException) -> str:
    place = ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            place = f"in {frame.f_code.co_name}, line {number}: `{line}`"
    return place
