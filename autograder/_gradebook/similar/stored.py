"""similar.json and similar.csv."""

from typing import TypedDict

from ..._store.folder import ResultsFolder, read_json


class Reason(TypedDict):
    sentence: str
    question: str
    """Empty where the reason concerns no one question."""
    first: str
    """The first student's own text, to show beside the second's. It may be empty."""
    second: str


class Pair(TypedDict):
    first: str
    """A student's id."""
    second: str
    reasons: list[Reason]


def read_pairs(folder: ResultsFolder) -> list[Pair]:
    """The strongest comes first."""
    stored = read_json(folder.path / "similar.json")
    return stored["pairs"] if stored else []
