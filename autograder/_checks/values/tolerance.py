"""How far a result may be from the expected one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_DEFAULT_RTOL, _DEFAULT_ATOL = 1e-5, 1e-8
_WHOLE_NUMBER_MARGIN = 1e-3
_FLOAT32_RTOL, _FLOAT32_NOISE, _FLOAT32_ATOL = 1e-4, 1e-5, 1e-6

Ordered = bool | str | list[str]
"""Whether the order of a table's rows counts, or the columns whose order alone does."""


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None
    """None where the course gave none, which leaves the choice to the expected value."""
    atol: float | None = None
    is_for_whole_numbers: bool = False
    is_for_float32: bool = False
    ordered: Ordered = False

    @property
    def relative(self) -> float:
        if self.rtol is not None:
            return self.rtol
        return _FLOAT32_RTOL if self.is_for_float32 else _DEFAULT_RTOL

    @property
    def absolute(self) -> float:
        if self.atol is not None:
            return self.atol
        return _FLOAT32_ATOL if self.is_for_float32 else _DEFAULT_ATOL

    def for_whole_numbers(self) -> "Tolerance":
        """Narrow it so that a large count cannot be off by one, unless the course gave `rtol`."""
        return replace(self, is_for_whole_numbers=True) if self.rtol is None else self

    def for_float32(self) -> "Tolerance":
        return replace(self, is_for_float32=True)

    def around(self, expected: Any) -> Any:
        size = np.abs(expected)
        allowed = self.relative * size
        if self.is_for_whole_numbers:
            # A float cannot come nearer to a huge number than its own spacing.
            allowed = np.minimum(allowed, np.maximum(_WHOLE_NUMBER_MARGIN, 4 * np.spacing(size)))
        elif self.is_for_float32 and self.atol is None:
            # An entry in which large terms cancel keeps their rounding errors.
            allowed = allowed + _FLOAT32_NOISE * np.max(size, initial=0, where=np.isfinite(size))
        return self.absolute + allowed
