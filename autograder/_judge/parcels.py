"""Packs a library's object, such as an estimator, so that a check can give an answer a copy.

Only the student's process unpickles, and only what the judge made.
"""

import contextlib
import io
import pickle
from typing import Any

import numpy as np

from .._authoring.runner import is_course_module
from .._checks.values import kind_of, walk
from .._checks.values.table import OBJECTS


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        home = str(getattr(value, "__module__", ""))
        if is_course_module(home) or home.partition(".")[0] == "autograder":
            raise pickle.PicklingError("The course's code and the student's objects stay put.")
        return NotImplemented


def parcels_for(arguments: Any) -> list[tuple[Any, Any]]:
    """Each such object, with its bytes. A function stays with the judge, and is called back."""
    parcels = []
    for part in walk(arguments):
        if kind_of(part) is OBJECTS and (not callable(part) or hasattr(type(part), "state_dict")):
            with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
                _Packer(packed := io.BytesIO()).dump(part)
                parcels.append((part, np.frombuffer(packed.getvalue(), np.uint8)))
    return parcels
