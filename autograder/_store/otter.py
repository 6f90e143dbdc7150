"""What class.json keeps for an otter assignment, which has no course folder to hold it."""

from typing import TypedDict


class Scale(TypedDict):
    """Otter's settings of the same names. They apply to the sum of the autograded questions."""

    points_possible: float | None
    score_threshold: float | None


def scaled(scale: Scale | None, earned: float, possible: float) -> float:
    if not scale:
        return earned
    most, threshold = scale["points_possible"], scale["score_threshold"]
    if threshold is not None:
        # Each question's points have been rounded.
        return (most or possible) * (earned + 1e-4 >= threshold * possible)
    return earned if most is None else earned / possible * most if possible else 0.0


def scale_in_words(scale: Scale, possible: float) -> str:
    most, threshold = scale["points_possible"], scale["score_threshold"]
    if threshold is None:
        return f"The {possible:g} points of the autograded questions are scaled to {most:g}."
    return (
        f"The autograded questions count as a whole: {most or possible:g} points for reaching "
        f"{threshold * possible:g} of their {possible:g}, and otherwise none."
    )


class ManualQuestion(TypedDict):
    name: str
    block: int
    """Its position among the handout's pairs of markers."""
    opening: str
    points: float | None
    is_declared: bool
    """Whether the points are the master's, and not read from the prompt."""
    model_answer: str


class OtterRecord(TypedDict):
    """A later run starts from this, so that no flag must be given twice."""

    limits: dict[str, float]
    points: dict[str, float]
    """From --points."""
    handout: list[tuple[bool, str]]
    """Whether each cell is code, and its source."""
    learned_from: int | None
    """The number of submissions that stand in for the handout. None where it is the real one."""
    manual: list[ManualQuestion]
