"""The pairs with similar work: found, worded and written. Students' code is parsed, never run."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from .. import _sources
from .._folders import write_json, write_whole
from .._model.records import Records
from .._model.result_json import FORMAT
from .._model.results import holds
from .._model.words import digest
from .._sheets import as_text, csv_text
from .._store.database import ResultsFolder
from .._submissions.files import READ_ERRORS, open_file
from .._submissions.unpack import kept
from .matching import Match, find_matches
from .work import ComparedWork, GivenText, words_in

_HEADER = ["first", "second", "first_name", "second_name", "questions", "reasons"]


class Reason(TypedDict):
    sentence: str
    question: str
    """Empty where the reason concerns no one question."""
    first: str
    """The first student's own text, to show beside the second's. It may be empty."""
    second: str


class SimilarPair(TypedDict):
    first: str
    """A student's id."""
    second: str
    reasons: list[Reason]


def pairs_of(records: Records) -> list[SimilarPair]:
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


def describe(match: Match, class_size: int) -> SimilarPair:
    first, second = match.first.students[0], match.second.students[0]
    return {"first": first, "second": second, "reasons": list(_reasons(match, class_size))}


def _reasons(match: Match, class_size: int) -> Iterator[Reason]:
    first, second = match.first, match.second
    if match.is_identical:
        yield _reason("They handed in identical files.")
    for key, holders in sorted(match.fingerprints.items(), key=lambda each: each[1]):
        one, other = first.fingerprints[key], second.fingerprints[key]
        what = {
            "code": f"Their code for {one.question} has the same structure, whatever the names, "
            "the comments and the order of statements.",
            "outputs": f"Their answers to {one.question} give the same wrong outputs.",
        }[one.kind]
        rarity = f"{holders} of the {class_size} submissions share this."
        yield _reason(f"{what} {rarity}", one.question, one.text, other.text)
    for question, text in first.texts.items() if match.runs else ():
        if words := words_in(text, match.runs):
            # A comment may have moved to another question.
            theirs = second.texts.get(question, "")
            if not words_in(theirs, match.runs):
                theirs = "\n\n".join(t for t in second.texts.values() if words_in(t, match.runs))
            said = (
                f"Their text for {question} shares {words} words, in passages that few others have."
            )
            yield _reason(said, question, text, theirs)
    for student, *partners in (first.students, second.students):
        if partners:
            yield _reason(f"{student} handed in this work with {', '.join(partners)}.")


def _reason(sentence: str, question: str = "", first: str = "", second: str = "") -> Reason:
    return {"sentence": sentence, "question": question, "first": first, "second": second}


def compare_class(
    records: Records, folder: ResultsFolder, given: _sources.Handout
) -> dict[str, Any] | None:
    """The `pairs`, with a digest of their `inputs`. None if the stored ones are still right."""
    roll, current = records.roll, {}
    for id in roll.attempts:
        result = records.results.get(id)
        if result and result["graded_from"] == records.graded_from(id):
            current[id] = result
    # A result that was held may have been tried again, from the same inputs.
    inputs = digest(
        records.assignment.versions,
        [(id, roll.submission_of(id), len(holds(result))) for id, result in current.items()],
    )
    if records.facts.get("similar", {}).get("inputs") == inputs:
        return None
    handout = GivenText(given.cells, given.plots, given.outputs_tell)
    works: dict[tuple[str, str], ComparedWork] = {}
    for id, result in current.items():
        if (key := roll.submission_of(id)) not in works:
            group = roll.students[id]["aliases"].get("group", "")
            works[key] = ComparedWork([], group, _contents(folder.kept_zip(id, key[1])))
            handout.add_own(works[key], result)
        works[key].students.append(id)
    pairs = [describe(match, len(works)) for match in find_matches(list(works.values()))]
    return {"inputs": inputs, "pairs": pairs}


def _contents(path: Path) -> str:
    """Unlike the attempt's own digest, this leaves out the files' names."""
    digests = []
    try:
        for file in kept(path) or []:
            whole = hashlib.sha256()
            with open_file(file) as stream:
                while chunk := stream.read(2**20):
                    whole.update(chunk)
            digests.append(whole.hexdigest())
    except READ_ERRORS:
        return ""
    return "".join(sorted(digests))
