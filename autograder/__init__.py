"""An autograder for numerical homework. The names in `__all__` are the whole Python API."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._authoring.assignment import Assignment, Question
    from ._checks.finite_differences import GradientCheck
    from ._checks.gradients import assert_gradient, check_gradient
    from ._checks.values import assert_close
    from ._settings import LatePolicy, Limits

__version__ = "2.6.0"

__all__ = [
    "Assignment",
    "GradientCheck",
    "LatePolicy",
    "Limits",
    "Question",
    "assert_close",
    "assert_gradient",
    "check_gradient",
]

# Loaded on first use, so that `--help` does not wait for NumPy.
_HOMES = {
    "Assignment": "_authoring.assignment",
    "GradientCheck": "_checks.finite_differences",
    "LatePolicy": "_settings",
    "Limits": "_settings",
    "Question": "_authoring.assignment",
    "assert_close": "_checks.values",
    "assert_gradient": "_checks.gradients",
    "check_gradient": "_checks.gradients",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'autograder' has no attribute {name!r}")
        return getattr(_import_module(f".{_HOMES[name]}", __name__), name)
