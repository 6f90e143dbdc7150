"""The stored pairs with similar work: which of them staff have dismissed, and their files."""

from pathlib import Path
from typing import NamedTuple, TypedDict

from .._folders import write_json, write_whole
from .._model.decisions import Action, ClearedPair
from .._model.records import Records
from .._model.result_json import FORMAT
from .._model.words import digest
from .._sheets import as_text, csv_text
from .work import Stretch

_HEADER = [
    *("first", "second", "first_name", "second_name", "questions", "reasons"),
    *("second_term", "dismissed_by", "dismissed_at", "note"),
]


class _Reason(TypedDict):
    sentence: str
    question: str
    """Empty where the reason concerns no one question."""
    first: str
    """The first student's own text, to show beside the second's. It may be empty."""
    second: str


class Reason(_Reason, total=False):
    """One thing that two students' work has in common."""

    is_code: bool
    first_marks: list[Stretch]
    """The parts of `first` that match."""
    second_marks: list[Stretch]
    partners: list[str]
    """The ids that the sentence names: a student's, then those of their partners."""


class _SimilarPair(TypedDict):
    first: str
    """A student's id."""
    second: str
    """An earlier student's id has their term before it, as in "spring/4217"."""
    reasons: list[Reason]


class SimilarPair(_SimilarPair, total=False):
    """Two students whose work is alike, with the reasons, as it is stored."""

    strength: float
    """It only orders the pairs."""
    second_term: str
    """Only an earlier student has this and `second_name`."""
    second_name: str


class EarlierTerm(TypedDict):
    """An earlier class that this one is compared with."""

    path: str
    """The folder that staff gave: a results folder, or a term's."""
    term: str
    """What its students are labelled with. No two of a class's earlier terms share it."""
    inputs: str
    """A digest of its work, when it was last read."""
    notice: str
    """Why the last run could not read it, or ""."""


def pairs_of(records: Records) -> list[SimilarPair]:
    """The strongest comes first."""
    return records.facts.get("similar", {}).get("pairs", [])


def terms_of(records: Records) -> list[EarlierTerm]:
    return records.facts.get("similar", {}).get("earlier", [])


def open_pairs(records: Records) -> list[SimilarPair]:
    """The pairs that staff have yet to read: all but those that are dismissed."""
    return [pair for pair in pairs_of(records) if not status_of(pair, records).is_dismissed]


def topic_of(pair: SimilarPair) -> str:
    """Names the pair in decisions and addresses. It stays the same through regrades."""
    return digest(sorted([pair["first"], pair["second"]]))


def evidence_of(pair: SimilarPair) -> str:
    """What staff read of a pair: a digest for each reason, separated by spaces."""
    return " ".join(map(_evidence, pair["reasons"]))


def _evidence(reason: Reason) -> str:
    # Beside texts, the sentence has counts that change whenever anybody else hands in.
    if reason["first"] or reason["second"]:
        return digest(reason["first"], reason["second"])
    return digest(reason["sentence"])


class PairStatus(NamedTuple):
    """A pair, and whether staff have dismissed it."""

    pair: SimilarPair
    dismissal: Action | None
    """Who dismissed it and when, even if it has come back since."""
    note: str
    new_reasons: list[Reason]
    """The reasons that it did not have when it was dismissed."""

    @property
    def is_dismissed(self) -> bool:
        return self.dismissal is not None and not self.new_reasons


def status_of(pair: SimilarPair, records: Records) -> PairStatus:
    cleared = records.log.get(ClearedPair, topic=topic_of(pair))
    if cleared is None:
        return PairStatus(pair, None, "", [])
    read = cleared.evidence.split()
    new = [reason for reason in pair["reasons"] if _evidence(reason) not in read]
    return PairStatus(pair, records.log.source(cleared.key), cleared.note, new)


def write_pairs(folder: Path, records: Records) -> None:
    """Write similar.json and similar.csv. A dismissal changes the second."""
    if "similar" not in records.facts:
        return
    pairs, inputs = pairs_of(records), records.facts["similar"]["inputs"]
    write_json(folder / "similar.json", {"format": FORMAT, "inputs": inputs, "pairs": pairs})
    rows = [[as_text(cell) for cell in _row(pair, records)] for pair in pairs]
    text = csv_text([_HEADER, *rows], newline="\n")
    write_whole(folder / "similar.csv", text.encode("utf-8-sig", errors="backslashreplace"))


def _row(pair: SimilarPair, records: Records) -> list[str]:
    def name(id: str) -> str:
        return records.roll.students[id]["name"] if id in records.roll.students else ""

    reasons, status = pair["reasons"], status_of(pair, records)
    dismissed = ["", "", ""]
    if status.dismissal and status.is_dismissed:
        dismissed = [status.dismissal.marker, status.dismissal.at, status.note]
    return [
        pair["first"],
        pair["second"],
        name(pair["first"]),
        pair.get("second_name") or name(pair["second"]),
        " ".join(dict.fromkeys(reason["question"] for reason in reasons if reason["question"])),
        " ".join(reason["sentence"] for reason in reasons),
        pair.get("second_term", ""),
        *dismissed,
    ]
