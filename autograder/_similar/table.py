"""The pairs with similar work, as stored and as similar.csv and similar.json show them."""

from pathlib import Path
from typing import TypedDict

from .._folders import write_json, write_whole
from .._model.records import Records
from .._model.result_json import FORMAT
from .._sheets import as_text, csv_text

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


def pairs_of(records: Records) -> list[Pair]:
    """The strongest comes first."""
    return records.facts.get("similar", {}).get("pairs", [])


def write_pairs(folder: Path, records: Records) -> None:
    if "similar" not in records.facts:
        return
    write_json(folder / "similar.json", {"format": FORMAT, **records.facts["similar"]})
    pairs, known = pairs_of(records), records.roll.students
    rows = [_HEADER]
    for pair in pairs:
        students, reasons = [pair["first"], pair["second"]], pair["reasons"]
        questions = " ".join(dict.fromkeys(r["question"] for r in reasons if r["question"]))
        said = " ".join(reason["sentence"] for reason in reasons)
        names = [known[id]["name"] if id in known else "" for id in students]
        rows.append([as_text(cell) for cell in [*students, *names, questions, said]])
    text = csv_text(rows, newline="\n")
    write_whole(folder / "similar.csv", text.encode("utf-8-sig", errors="backslashreplace"))
