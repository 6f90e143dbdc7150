"""One row of the table, and short ways to write its changes."""

from typing import NamedTuple


class Rewrite(NamedTuple):
    name: str
    said: str
    gravity: float
    rarity: int
    changes: list[tuple[str, str]]
    """Each is a pattern and its replacement. See `../patterns.py`."""


def calls(*pairs: str) -> list[tuple[str, str]]:
    """For pairs such as "np.max np.min", the changes that call the second in place of the first."""
    return [(f"{old}(*R)", f"{new}(*R)") for old, new in map(str.split, pairs)]


def dropped(*functions: str) -> list[tuple[str, str]]:
    return [(f"{function}(A, *R)", "A") for function in functions]
