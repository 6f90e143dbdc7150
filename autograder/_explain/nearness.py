"""Measures how near a wrong result is to the right one, to steer the search for a repair."""

from itertools import islice
from typing import Any

import numpy as np

from .._checks.values import alike, as_numbers


def nearness(got: Any, expected: Any, tolerance: Any) -> float:
    """Score a result from 0 to 1. The right shape earns some, and a small error more."""
    if isinstance(expected, dict) and isinstance(got, dict):
        pairs = [(got.get(key), item) for key, item in islice(expected.items(), 50)]
    elif (wanted := as_numbers(expected)) is not None and not isinstance(expected, tuple):
        numbers = as_numbers(got)
        if numbers is None or numbers.squeeze().shape != wanted.squeeze().shape or not wanted.size:
            return 0.05 * (numbers is not None)
        gaps = np.nan_to_num(np.abs(numbers.reshape(wanted.shape) - wanted), nan=np.inf)
        error = float(gaps.sum() / (np.abs(wanted).sum() + 1e-12))
        is_right = gaps <= tolerance.around(wanted)
        # Zeros are right by chance.
        is_right = is_right[(wanted != 0) | ~is_right]
        return 0.3 + 0.2 / (1 + error) + 0.5 * (is_right.mean() if is_right.size else 1)
    elif isinstance(expected, tuple | list | str) and isinstance(got, tuple | list | str):
        if isinstance(expected, str) or not expected:
            return 0.3 + 0.7 * (got == expected)
        pairs = [(got[at] if at < len(got) else None, it) for at, it in enumerate(expected[:50])]
    else:
        return float(alike(got, expected, tolerance)) if got is not None else 0.0
    return float(np.mean([nearness(*pair, tolerance) for pair in pairs])) if pairs else 0.0
