"""The reference, standing in for a student's broken helper. Its code stays with the judge."""

import inspect
from functools import cache, partial
from typing import Any

import numpy as np

from .._authoring.building import reference_on
from .._authoring.model import CodeQuestion
from .._authoring.runner import run_limited, run_uncharged
from .._authoring.slips.slip import is_small
from .._checks.checks import Case
from .._checks.values import copied, identical, without_labels

_MOST_SECONDS = 0.2


class StandIn:
    """It takes and returns columns where the student's own code works with them."""

    def __init__(self, question: CodeQuestion, returns_columns: bool) -> None:
        # A variable's value is handed over, so its use cannot be seen.
        self.was_called, self._returns_columns = question.is_variable, returns_columns
        self.sent = copied(question.reference()) if question.is_variable else self
        self.behaviour = question, returns_columns
        self.is_repeatable = not question.is_variable and _is_repeatable(question)
        """Whether equal calls of any two with one `behaviour` give equal results."""
        self._reference = question.reference
        self._signature = inspect.signature(question.reference)
        cases = question.direct_cases
        self._arrays = [
            name
            for name in self._signature.parameters
            if cases and all(isinstance(case.arguments.get(name), np.ndarray) for case in cases)
        ]
        self._vectors = [n for n in self._arrays if all(c.arguments[n].ndim == 1 for c in cases)]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        self.was_called = True
        bound = self._signature.bind(*arguments, **keywords)
        given = bound.arguments
        given.update({name: without_labels(given[name]) for name in self._arrays if name in given})
        columns = [name for name in self._vectors if np.ndim(given.get(name, 0)) == 2]
        given.update({name: np.ravel(given[name]) for name in columns})
        result = self._reference(*bound.args, **bound.kwargs)
        is_column = self._returns_columns or (columns and columns[0] == self._vectors[0])
        return result[:, None] if is_column and getattr(result, "ndim", 0) == 1 else result


@cache
def _is_repeatable(question: CodeQuestion) -> bool:
    """Whether the reference gives each expected value again, whatever chance has in store."""

    def repeats(case: Case) -> bool:
        return identical(copied(reference_on(question, case)()), case.expected)

    def all_repeat() -> bool:
        return bool(cases) and all(repeats(case) and repeats(case) for case in cases)

    # A slow reference gains little, and must not run again just to find that out.
    cases = [case for case in question.direct_cases if is_small(case)]
    if sum(question.reference_seconds.get(case, 0) for case in cases) > _MOST_SECONDS:
        return False
    limits = question.settings.limits
    try:
        return run_uncharged(
            partial(run_limited, all_repeat, limits.call_seconds), limits.memory_mb
        )
    except Exception:
        return False
