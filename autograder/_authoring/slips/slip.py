"""A slip: one small change to the reference that can be described, priced and composed."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._checks.checks import Case, Observation
from ..._checks.findings import Finding

# How grave a slip is, as a multiple of the course's `slip_cost`.
SLIP, HALF_THE_IDEA, THE_IDEA = 1.0, 2.0, math.inf

# How seldom students make it. Common slips are tried in more combinations.
COMMON, UNCOMMON, RARE = 1, 2, 3

Alter = Callable[[Case], dict[str, Any]]
"""Gives the arguments that differ from the case's own."""
Edit = Mapping[int, Callable[[Any], ast.AST]]
"""Gives new nodes for the reference's syntax tree, by the old ones' positions."""
Adjust = Callable[[Any, Case, Callable[..., Any]], Any]
"""Gives a new result from the old one. It may run the code again, with further slips."""


@dataclass(frozen=True, eq=False)
class Slip:
    """It has one of `mistake`, `alter`, `edit` and `adjust`, which apply in that order."""

    finding: Finding
    target: str
    """What it changes. Two slips with one target are never combined."""
    gravity: float = SLIP
    rarity: int = UNCOMMON
    mistake: Callable[..., Any] | None = None
    """A declared mistake, which takes the place of the reference."""
    alter: Alter | None = None
    edit: Edit | None = None
    adjust: Adjust | None = None
    cost: float | None = None
    """The share of the question that the course gave it."""
    is_factor: bool = False
    is_fixed: bool = False
    """It adds the reference's own value of a term, which is wrong once the code has changed."""
    alone: Finding | None = None
    """What is said where it is the only slip, if that is more."""
    narrow: Callable[[Observation], Observation] | None = None
    """For an answer that returns more than is wanted, this takes the part that counts."""


def set_to(argument: str, value: float) -> Slip:
    """A step of the search, which no student is told of."""
    return Slip(Finding("none", ""), "", alter=lambda case: {argument: value})
