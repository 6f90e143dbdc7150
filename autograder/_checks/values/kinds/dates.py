"""Dates and lengths of time, and the periods and intervals with which pandas labels groups."""

import datetime
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import Any

import numpy as np

from ...findings import Mismatch
from ..table import (
    WRONG_VALUE,
    Convert,
    Kind,
    Remarks,
    Tolerance,
    Writer,
    kind_of,
    literal,
    wrong_type,
)

# Each maker, with the arguments that make a value again. A subclass stands before its base.
_MAKERS: dict[str, Callable[[Any], list[Any]]] = {
    "pd.Timestamp": lambda value: [value.isoformat()],
    "pd.Timedelta": lambda value: [value.isoformat()],
    "pd.Period": lambda value: [str(value), value.freqstr],
    "pd.Interval": lambda value: [*map(_end, (value.left, value.right)), value.closed],
    "datetime.datetime.fromisoformat": lambda value: [value.isoformat()],
    "datetime.date.fromisoformat": lambda value: [value.isoformat()],
    "datetime.time.fromisoformat": lambda value: [value.isoformat()],
    "datetime.timedelta": lambda value: [value.days, value.seconds, value.microseconds],
}
_LIBRARIES = {"pd": "pandas", "datetime": "datetime"}
_LONGEST_TEXT = 64


class Dates(Kind):
    """Dates, times and lengths of time, of Python, NumPy or pandas."""

    tag = "date"

    def claims(self, cls: type) -> bool:
        return cls in (np.datetime64, np.timedelta64) or _maker(cls) is not None

    def copy(self, value: Any, other: Convert) -> Any:
        if isinstance(value, np.generic):
            return value.astype(f"{value.dtype.char}8[us]").item()
        return value

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        maker = _maker(type(value)) or ""
        return [maker, *map(writer.pack, _MAKERS[maker](value))]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        maker, *arguments = content
        are_short = all(
            len(each) <= _LONGEST_TEXT
            if type(each) is str
            else type(each) in (int, float) or kind_of(each) is self
            for each in arguments
        )
        # A further argument would be a time zone, which can name a file.
        most = 1 if maker in ("pd.Timestamp", "pd.Timedelta") else 3
        if maker not in _MAKERS or not are_short or len(arguments) > most:
            raise ValueError("not a date")
        library, _, path = maker.partition(".")
        value = attrgetter(path)(import_module(_LIBRARIES[library]))(*arguments)
        return kind_of(value).copy(value, str)

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if kind_of(got).describe(got) != self.describe(expected):
            raise wrong_type(got, expected)
        return got

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        if comparable(got) != comparable(expected):
            raise Mismatch(WRONG_VALUE, f"expected {expected}, got {got}")
        return 0.0

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self.would_pass(first, second, tolerance)

    def show(self, value: Any) -> str:
        return str(value)

    def describe(self, value: Any) -> str:
        if isinstance(value, datetime.timedelta):
            return "a length of time"
        return "a date" if isinstance(value, datetime.date) else f"a {type(value).__name__} value"

    def digest(self, value: Any) -> bytes:
        return str(comparable(value)).encode()

    def literal(self, value: Any, imports: set[str]) -> str:
        if (maker := _maker(type(value))) is None:
            return literal(self.copy(value, str), imports)
        imports.add("import pandas as pd" if maker.startswith("pd.") else "import datetime")
        return f"{maker}({', '.join(literal(each, imports) for each in _MAKERS[maker](value))})"


def comparable(value: Any) -> Any:
    """A value to compare a date by, so that a day equals its midnight."""
    is_day = isinstance(value, datetime.date) and not isinstance(value, datetime.datetime)
    return datetime.datetime.combine(value, datetime.time()) if is_day else value


def _maker(cls: type) -> str | None:
    # By name, so that a course without pandas never imports it.
    names = {(str(each.__module__).partition(".")[0], each.__name__) for each in cls.__mro__}
    if ("pandas", "NaTType") in names:
        return None
    paths = ((maker, maker.split(".")) for maker in _MAKERS)
    return next((m for m, path in paths if (_LIBRARIES[path[0]], path[1]) in names), None)


def _end(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
