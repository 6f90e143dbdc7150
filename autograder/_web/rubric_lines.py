"""A rubric mark as a student reads it: lines whose points add up to the mark."""

from typing import Literal, NamedTuple

from .._gradebook.grade import CountedMark
from .._gradebook.rules import FULL, NONE, Rubric


class RubricLine(NamedTuple):
    """One line of a rubric mark, as a student reads it."""

    kind: Literal["start", "applied", "missed", "cut"]
    points: float
    """What it adds to the mark. For a missed item, what it would have added."""
    text: str


def rubric_lines(mark: CountedMark, rubric: Rubric) -> list[RubricLine]:
    """There are none where staff typed the points, or gave none.

    For 5 of 10 on a rubric that counts up from zero: +3 and +2 applied, and 5 missed.
    """
    if mark.rubric_sum is None or mark.points is None:
        return []
    lines = []
    if FULL in mark.given.items:
        lines.append(RubricLine("start", rubric.maximum, "Full marks"))
    elif NONE in mark.given.items:
        lines.append(RubricLine("start", 0, "No points"))
    elif rubric.starts_full and rubric.maximum:
        lines.append(RubricLine("start", rubric.maximum, "Starting points"))

    # With full marks nothing was missed: the other items are other ways to earn them.
    has_lost_points = mark.points < rubric.maximum or not rubric.maximum
    for item in rubric.items.values():
        if item in mark.items:
            lines.append(RubricLine("applied", item.points, item.text))
        elif item.points > 0 and has_lost_points:
            lines.append(RubricLine("missed", item.points, item.text))
    if mark.given.adjustment:
        lines.append(RubricLine("applied", mark.given.adjustment, "The marker's adjustment"))

    if cut := round(mark.points - mark.rubric_sum, 4):
        limit = "below 0" if cut > 0 else "above the maximum"
        lines.append(RubricLine("cut", cut, f"A score cannot go {limit}"))
    return lines
