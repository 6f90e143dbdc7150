"""An answer that lives in this process."""

import contextlib
import io
import linecache
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .findings import Place
from .outcomes import AnswerRaised, Calls, Outcome, Proxy, Raised, builtin_kind, outcome_of_use
from .values import copied, identical


class LocalAnswer:
    """A student's function in their own kernel, or an instructor's in the audit."""

    def __init__(self, answer: Any) -> None:
        self._answer = answer

    def each(self, calls: Calls) -> list[Outcome]:
        return [self._outcome(arguments) for arguments in calls.arguments]

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        return outcome_of_use(lambda: use(Proxy(self, self._answer)))

    def call(self, target: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return _quietly(lambda: target(*arguments, **keywords))

    def get_attribute(self, target: Any, name: str) -> Any:
        return _quietly(lambda: getattr(target, name))

    def _outcome(self, arguments: tuple[Any, ...]) -> Outcome:
        given = copied(arguments)
        try:
            value = self.call(self._answer, given, {})
        except AnswerRaised as error:
            return Outcome(raised=error.raised)
        return Outcome(value, changed_arguments=not identical(given, arguments))


def _quietly(call: Callable[[], Any]) -> Any:
    try:
        with (
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(),
            np.errstate(all="ignore"),
        ):
            warnings.simplefilter("ignore")
            return copied(call())
    except AnswerRaised:
        raise
    except (Exception, SystemExit) as error:
        raise AnswerRaised(Raised(builtin_kind(error), str(error)[:500], _place(error))) from None


def _place(error: BaseException) -> Place | None:
    place = None
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            place = Place(frame.f_code.co_name, number, line)
    return place
