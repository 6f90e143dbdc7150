"""Single values: real numbers, booleans, strings and None."""

import math
import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ..numeric import Numeric
from ..table import Array, Convert, Kind, NoLiteral, is_from


class Number(Numeric):
    """Single real numbers and booleans, Python's or NumPy's."""

    def claims(self, cls: type) -> bool:
        return cls is not np.timedelta64 and issubclass(cls, Real | Decimal | np.bool_)

    def copy(self, value: Any, other: Convert) -> Any:
        if type(value) in (float, int, bool):
            return value
        if isinstance(value, np.bool_):
            return bool(value)
        return int(value) if isinstance(value, np.integer) else float(value)

    def numbers(self, value: Any) -> Array:
        try:
            return np.array(float(value))
        except OverflowError:
            return np.array(sys.float_info.max * (1 if value > 0 else -1))

    def is_whole(self, value: Any) -> bool:
        return type(value) is int

    def show(self, value: Any) -> str:
        if not isinstance(value := self.copy(value, float), float):
            return repr(value)
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:.8g}"

    def literal(self, value: Any, imports: set[str]) -> str:
        if not isinstance(value, int | float | np.generic):
            raise NoLiteral(type(value).__name__)
        value = self.copy(value, float)
        return repr(value) if type(value) is int or math.isfinite(value) else f"float('{value}')"


class Text(Kind):
    noun = "text"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, str)

    def copy(self, value: Any, other: Convert) -> str:
        return str.__str__(value)

    def literal(self, value: Any, imports: set[str]) -> str:
        return str.__repr__(value)


class Nothing(Kind):
    """None, and the marks that pandas has for a missing value."""

    noun = "None"

    def claims(self, cls: type) -> bool:
        return cls is type(None) or is_from(cls, "pandas", "NAType", "NaTType")

    def copy(self, value: Any, other: Convert) -> None:
        return None

    def literal(self, value: Any, imports: set[str]) -> str:
        return "None"
