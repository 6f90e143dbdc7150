"""similar.json and similar.csv."""

from collections.abc import Mapping
from typing import TypedDict

from ..._errors import UserError
from ..._folders import write_json, write_whole
from ..._sheets import as_text, csv_text
from ..._store.folder import ResultsFolder, read_json
from ..._store.records import FORMAT

_HEADER = ["first", "second", "first_name", "second_name", "questions", "reasons"]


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


def pairs_from(folder: ResultsFolder, inputs: str) -> list[Pair] | None:
    """The stored pairs, if they were found from these inputs."""
    try:
        stored = read_json(folder.path / "similar.json")
    except UserError:
        return None  # Nobody typed it, so it is simply made again.
    return stored.get("pairs") if stored and stored.get("inputs") == inputs else None


def write_pairs(
    folder: ResultsFolder, pairs: list[Pair], inputs: str, names: Mapping[str, str]
) -> None:
    write_json(folder.path / "similar.json", {"format": FORMAT, "inputs": inputs, "pairs": pairs})
    rows = [_HEADER]
    for pair in pairs:
        students, reasons = [pair["first"], pair["second"]], pair["reasons"]
        questions = " ".join(dict.fromkeys(r["question"] for r in reasons if r["question"]))
        said = " ".join(reason["sentence"] for reason in reasons)
        rows.append(
            list(map(as_text, [*students, *(names[id] for id in students), questions, said]))
        )
    text = csv_text(rows, newline="\n")
    write_whole(folder.path / "similar.csv", text.encode(errors="backslashreplace"))
