"""How far a number may be from the expected one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_DEFAULT_RTOL = 1e-5
_WHOLE_NUMBER_MARGIN = 1e-3


@dataclass(frozen=True)
class Tolerance:
    rtol: float | None = None
    """None where the course gave none, which leaves the choice to the expected value."""
    atol: float = 1e-8
    is_for_whole_numbers: bool = False

    @property
    def relative(self) -> float:
        return _DEFAULT_RTOL if self.rtol is None else self.rtol

    def for_whole_numbers(self) -> "Tolerance":
        """Narrow it so that a large count cannot be off by one, unless the course gave `rtol`."""
        return Tolerance(None, self.atol, True) if self.rtol is None else self

    def around(self, expected: Any) -> Any:
        size = np.abs(expected)
        allowed = self.relative * size
        if self.is_for_whole_numbers:
            # A float cannot come nearer to a huge number than its own spacing.
            allowed = np.minimum(allowed, np.maximum(_WHOLE_NUMBER_MARGIN, 4 * np.spacing(size)))
        return self.atol + allowed
