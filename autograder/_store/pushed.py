"""pushed.json: the scores that `push` put into the LMS. Any other there is somebody's change."""

from typing import TypedDict

from .folder import ResultsFolder, read_json, write_json
from .records import FORMAT


class Pushed(TypedDict):
    scores: list[float | None]
    """While a push is under way, the LMS may hold the score before it or the one after."""
    attempt: int
    unread: str
    """The LMS's stamp on feedback that it does not show, as the push left it."""


def read_pushed(folder: ResultsFolder) -> dict[str, Pushed]:
    """By the LMS's id."""
    return (read_json(folder.path / "pushed.json") or {}).get("students", {})


def write_pushed(folder: ResultsFolder, students: dict[str, Pushed]) -> None:
    record = {"format": FORMAT, "students": dict(sorted(students.items()))}
    write_json(folder.path / "pushed.json", record, durable=True)
