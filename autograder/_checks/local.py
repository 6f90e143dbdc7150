"""An answer that lives in this process."""

import contextlib
import io
import linecache
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from .findings import Place
from .outcomes import AnswerRaised, Calls, Outcome, Proxy, Raised, builtin_kind, outcome_of_use
from .values import copied, identical

_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}


@contextlib.contextmanager
def unseen_warnings(numpy_errors: Mapping[str, Any]) -> Iterator[None]:
    """Warnings are issued as usual, so that code can catch them, but none is printed."""
    with warnings.catch_warnings(record=True), np.errstate(**numpy_errors):
        yield


class LocalAnswer:
    """A student's function in their own kernel, or an instructor's in the audit."""

    def __init__(self, answer: Any, *, in_notebook: bool = False) -> None:
        """In a notebook its settings for warnings hold, and elsewhere those of a new kernel."""
        self._answer, self._in_notebook = answer, in_notebook
        self._numpy_errors = np.geterr() if in_notebook else _NUMPY_DEFAULTS

    def each(self, calls: Calls) -> list[Outcome]:
        return [self._outcome(arguments) for arguments in calls.arguments]

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        return outcome_of_use(lambda: use(Proxy(self, self._answer)))

    def call(self, target: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._quietly(lambda: target(*arguments, **keywords))

    def get_attribute(self, target: Any, name: str) -> Any:
        return self._quietly(lambda: getattr(target, name))

    def _outcome(self, arguments: tuple[Any, ...]) -> Outcome:
        given = copied(arguments)
        try:
            value = self.call(self._answer, given, {})
        except AnswerRaised as error:
            return Outcome(raised=error.raised)
        return Outcome(value, changed_arguments=not identical(given, arguments))

    def _quietly(self, call: Callable[[], Any]) -> Any:
        try:
            with contextlib.redirect_stdout(io.StringIO()), unseen_warnings(self._numpy_errors):
                if not self._in_notebook:
                    warnings.simplefilter("default")
                return copied(call())
        except AnswerRaised:
            raise
        except (Exception, SystemExit) as error:
            raised = Raised(builtin_kind(error), str(error)[:500], _place(error))
            raise AnswerRaised(raised) from None


def _place(error: BaseException) -> Place | None:
    place = None
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            place = Place(frame.f_code.co_name, number, line)
    return place
