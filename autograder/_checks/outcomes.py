"""What calling an answer gives, wherever the answer lives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from .findings import Finding, Mismatch, Place, quoted
from .lending import fresh, holds_lent
from .values import copied, kind_of
from .values.table import OBJECTS

_CONDITION_IS_FALSE = Finding("condition_is_false", "The check's condition does not hold.")
NO_VERDICT = Finding("no_verdict", "The check's condition gives neither True nor False.")
_GIVES_NONE = Finding("gives_none", "It gives None where the check needs a value or an object.")
_UNUSABLE = Finding("unusable", "The check could not use what it returned.")
_GIVES_A_VALUE = Finding(
    "gives_a_value", "It gives {got} where the check needs an object that has `{name}`."
)
_RAISES = Finding("raises", "It raises {error}{place}.")
_LACKS_A_LABEL = Finding("lacks_a_label", "What it gives lacks a key or a column that is wanted.")
LIBRARY_ERRORS = ("LinAlgError", "NotFittedError")


@dataclass(frozen=True)
class Raised:
    """An exception of the answer's own."""

    kind: str
    """The name of a built-in exception, since a student's own could spell out a hidden input."""
    message: str = ""
    place: Place | None = None

    @property
    def finding(self) -> Finding:
        return _RAISES.having(error=self.kind).at(self.place)


class AnswerRaised(Exception):
    """Carries an answer's exception out through an instructor's code."""

    def __init__(self, raised: Raised) -> None:
        super().__init__(raised.kind)
        self.raised = raised

    @staticmethod
    def of(raised: Raised) -> "AnswerRaised":
        """Make one that an instructor's `except ValueError` catches, if that is what was raised."""
        return _class_for(raised.kind)(raised)


@cache
def _class_for(kind: str) -> type[AnswerRaised]:
    usual = (TypeError, ValueError, KeyError, IndexError, ZeroDivisionError, RuntimeError)
    bases = (AnswerRaised, *(each for each in usual if each.__name__ == kind))
    return type(AnswerRaised.__name__, bases, {})


@dataclass(frozen=True)
class Outcome:
    """What one call of an answer gave: a value, an exception, or a reason why it was stopped."""

    value: Any = None
    raised: Raised | None = None
    stopped: Mismatch | None = None
    """Why the call gave no value, where that was no exception of the answer's own."""
    changed_arguments: bool = False
    converted: bool = False
    """Whether any of the value came as another type, such as `np.matrix` or a pandas object."""
    digest: bytes = b""
    """Where it is given, two outcomes with one digest have the very same value."""

    @property
    def has_returned(self) -> bool:
        return not (self.raised or self.stopped)

    def returned(self) -> Any:
        """The call's value. Raises a Mismatch where it has none."""
        if self.stopped:
            raise self.stopped
        if self.raised:
            raise Mismatch(self.raised.finding, self.raised.message)
        return self.value


@dataclass(eq=False)
class Calls:
    """Tuples of arguments that stay the same for a whole class, so they need encoding only once."""

    originals: list[tuple[Any, ...]]
    as_matrices: bool = False
    """Whether a student's process hands over each array of two axes as an `np.matrix`."""

    @property
    def arguments(self) -> list[tuple[Any, ...]]:
        """The tuples to call with.

        Those that hold a course's objects are copied on each reading.
        """
        return list(map(fresh, self.originals)) if self._hold_objects else self.originals

    @cached_property
    def _hold_objects(self) -> bool:
        return holds_lent(self.originals)


class Answer(Protocol):
    """A student's or an instructor's function or class, in this process or in a sandbox."""

    def each(self, calls: Calls) -> list[Outcome]:
        """Call it on a fresh copy of each tuple of arguments."""

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        """Call `use` with a `Proxy` for the answer, and return how that went."""


def outcome_of_use(use: Callable[[], Any]) -> Outcome:
    """Run an instructor's code that uses an answer.

    The reference gets through that code, so any exception in it is charged to the answer.
    """
    try:
        with np.errstate(all="ignore"):
            return Outcome(copied(use()))
    except AnswerRaised as error:
        return Outcome(raised=error.raised)
    except Mismatch as wrong:
        return Outcome(stopped=wrong)
    except AssertionError as error:
        finding = quoted("assertion", str(error)[:500] or "An assertion failed.")
        return Outcome(stopped=Mismatch(finding))
    except Exception as error:
        return Outcome(stopped=_why_unusable(error))


def _why_unusable(error: Exception) -> Mismatch:
    if "'NoneType' object" in str(error):  # Python marks this in no other way.
        return Mismatch(_GIVES_NONE)
    if isinstance(error, AttributeError) and error.obj is not None:
        if (kind := kind_of(error.obj)) is not OBJECTS:
            return Mismatch(_GIVES_A_VALUE.having(got=kind.describe(error.obj), name=error.name))
    if isinstance(error, KeyError) and error.args:
        return Mismatch(_LACKS_A_LABEL, f"missing: {error}"[:500]).at("label", [error.args[0]])
    said = f"{type(error).__name__}: {error}"[:500]
    return Mismatch(_UNUSABLE, f"The check's own code stopped with {said}")


def require_pass(outcome: Outcome) -> None:
    """Raises a Mismatch unless an instructor's check ran to its end, and gave None or True."""
    if (value := outcome.returned()) is False:
        raise Mismatch(_CONDITION_IS_FALSE)
    if value is not None and value is not True:
        raise Mismatch(NO_VERDICT, f"It gives a value of the type `{type(value).__name__}`.")


def builtin_kind(error: BaseException) -> str:
    known = (
        k for k in type(error).__mro__ if k.__module__ == "builtins" or k.__name__ in LIBRARY_ERRORS
    )
    return next(known).__name__
