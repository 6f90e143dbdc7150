"""What is kept between runs for an otter assignment, which has no course folder to hold it."""

from typing import TypedDict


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
