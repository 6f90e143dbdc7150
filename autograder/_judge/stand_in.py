"""The reference, standing in for a student's broken helper. Its code stays with the judge."""

import inspect
from typing import Any

import numpy as np

from .._authoring.model import CodeQuestion


class StandIn:
    """It takes and returns columns where the student's own code works with them."""

    def __init__(self, question: CodeQuestion, returns_columns: bool) -> None:
        self.was_called, self._returns_columns = False, returns_columns
        self._reference = question.reference
        self._signature = inspect.signature(question.reference)
        cases = question.direct_cases
        self._vectors = [
            name
            for name in self._signature.parameters
            if cases and all(getattr(case.arguments.get(name), "ndim", 0) == 1 for case in cases)
        ]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        self.was_called = True
        bound = self._signature.bind(*arguments, **keywords)
        given = bound.arguments

        columns = [name for name in self._vectors if np.ndim(given.get(name, 0)) == 2]
        given.update({name: np.ravel(given[name]) for name in columns})
        result = self._reference(*bound.args, **bound.kwargs)
        is_column = self._returns_columns or (columns and columns[0] == self._vectors[0])
        return result[:, None] if is_column and getattr(result, "ndim", 0) == 1 else result
