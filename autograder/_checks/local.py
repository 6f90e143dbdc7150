"""Runs an answer that lives in this process, and seeds the generators that it may draw on."""

import contextlib
import io
import linecache
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from .findings import Place
from .objects import Holder, Objects, has_changed, without_proxies
from .outcomes import AnswerRaised, Calls, Outcome, Raised, builtin_kind, outcome_of_use
from .values import copied, without_labels

_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}


def seed_chance(seed: int) -> None:
    """Seed the global generators, so that code which draws on them gives one result."""
    np.random.seed(seed)
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextlib.contextmanager
def unseen_warnings(numpy_errors: Mapping[str, Any]) -> Iterator[None]:
    """Keep warnings from being printed. They are still issued, so that code can catch them."""
    with warnings.catch_warnings(record=True), np.errstate(**numpy_errors):
        yield


def _no_answer(name: str) -> Any:
    raise KeyError(name)


class LocalAnswer:
    """An `Answer` that runs in this process: a student's in their kernel, or one in the audit."""

    def __init__(
        self,
        answer: Any,
        others: Callable[[str], Any] = _no_answer,
        *,
        liberties: Collection[str] | None = None,
        in_notebook: bool = False,
        keeps_labels: bool = True,
        own_modules: Collection[str] = (),
    ) -> None:
        """Wrap `answer`, a function or a class.

        `others` gives the answer to another question, and `own_modules` hold the student's code
        too. `liberties` are what a check may do with it, as `Objects` explains, and None allows
        all. With `in_notebook` the notebook's settings for warnings hold, and otherwise a new
        kernel's.
        """
        self._answer, self._others, self._in_notebook = answer, others, in_notebook
        self._numpy_errors = np.geterr() if in_notebook else _NUMPY_DEFAULTS
        self._copy = copier(keeps_labels)
        self._own_modules = {"__main__", *own_modules}
        self._liberties, self.liberties_taken = liberties, set[str]()

    def each(self, calls: Calls) -> list[Outcome]:
        return [self._outcome(arguments) for arguments in calls.arguments]

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        holder = Holder(self._others, self._copy)

        def allows(liberty: str) -> bool:
            self.liberties_taken.add(liberty)
            return self._liberties is None or liberty in self._liberties

        objects = Objects(lambda *it: self._quietly(partial(holder.perform, *it)), allows)
        return outcome_of_use(lambda: without_proxies(use(objects.wrapped(self._answer))))

    def call(self, target: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self._quietly(lambda: self._copy(target(*arguments, **keywords)))

    def _outcome(self, arguments: tuple[Any, ...]) -> Outcome:
        given = copied(arguments)
        try:
            value = self.call(self._answer, given, {})
        except AnswerRaised as error:
            return Outcome(raised=error.raised)
        return Outcome(value, changed_arguments=has_changed(given, arguments))

    def _quietly(self, call: Callable[[], Any]) -> Any:
        try:
            with contextlib.redirect_stdout(io.StringIO()), unseen_warnings(self._numpy_errors):
                if not self._in_notebook:
                    warnings.simplefilter("default")
                return call()
        except AnswerRaised:
            raise
        except (Exception, SystemExit) as error:
            raised = Raised(builtin_kind(error), str(error)[:500], self._place(error))
            raise AnswerRaised.of(raised) from None

    def _place(self, error: BaseException) -> Place | None:
        place = None
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__") in self._own_modules:
                line = linecache.getline(frame.f_code.co_filename, number).strip()
                place = Place(frame.f_code.co_name, number, line)
        return place


def copier(keeps_labels: bool) -> Callable[[Any], Any]:
    """How an answer's results are made plain. The checks of a NumPy course expect arrays."""
    return copied if keeps_labels else _copied_without_labels


def _copied_without_labels(value: Any) -> Any:
    return without_labels(copied(value)) if "pandas" in sys.modules else copied(value)
