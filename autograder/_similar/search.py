"""Compares a class with itself and with earlier terms. Students' code is parsed, never run."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .. import _sources
from .._checks.cells import Cell
from .._model.records import Records
from .._model.results import Result, holds
from .._model.words import digest
from .._store.database import ResultsFolder
from .._submissions.files import READ_ERRORS, open_file
from .._submissions.unpack import kept
from .matching import find_matches, find_matches_across
from .pairs import EarlierTerm, SimilarPair, pairs_of
from .reasons import describe, own_earlier_work
from .work import ComparedWork, GivenText


class ClassWork(NamedTuple):
    """A graded class, and the folder that keeps its files."""

    records: Records
    folder: ResultsFolder


class EarlierClass(NamedTuple):
    """An earlier term's class that this one is compared with."""

    stored: EarlierTerm
    work: ClassWork | None
    """None if it cannot be read. Its stored pairs then stay as they are."""

    @property
    def hidden(self) -> list[Path]:
        """What students' code must not read. A link may lead out of the term's folder."""
        return [Path(self.stored["path"]), *([self.work.folder.path] if self.work else [])]


def compare_class(
    records: Records,
    folder: ResultsFolder,
    given: _sources.Handout,
    earlier: Sequence[EarlierClass] = (),
) -> dict[str, Any] | None:
    """The class's `similar` fact, or None if the stored one is still right.

    It has the `pairs`, a digest of their `inputs`, the `earlier` terms, and the `handout`, which a
    later term needs for its own comparison.
    """
    terms = [each.stored for each in earlier]
    inputs, stored = _inputs(records, terms), records.facts.get("similar", {})
    if stored.get("inputs") == inputs:
        return None if stored.get("earlier") == terms else stored | {"earlier": terms}

    handout = GivenText(given.cells, given.plots, given.outputs_tell)
    works = _works(ClassWork(records, folder), handout)
    # Each term has a search of its own, so that adding or losing one changes no other pair.
    pairs = [describe(match, f"the {len(works)} submissions") for match in find_matches(works)]
    for term, theirs in earlier:
        if theirs:
            pairs += _pairs_across(records, works, given, term["term"], theirs)
        else:
            pairs += [it for it in pairs_of(records) if it.get("second_term") == term["term"]]
    return {
        "inputs": inputs,
        "pairs": sorted(pairs, key=lambda pair: -pair["strength"]),
        "earlier": terms,
        "handout": {
            "cells": [(cell.is_code, cell.source) for cell in given.cells],
            "plots": list(given.plots),
        },
    }


def has_uncompared_work(records: Records) -> bool:
    """The server grades each attempt at once, but only `grade` compares the class."""
    if not ("opening" in records.facts and records.results):
        return False
    stored = records.facts.get("similar", {})
    return stored.get("inputs") != _inputs(records, stored.get("earlier", []))


def _inputs(records: Records, terms: Sequence[EarlierTerm]) -> str:
    earlier = [(it["term"], it["inputs"], bool(it["notice"])) for it in terms]
    return digest(work_digest(records), earlier)


def work_digest(records: Records) -> str:
    """A digest of all that a class's pairs are made from."""
    roll, submissions = records.roll, []
    for id, result in _current_results(records).items():
        # A result that was held may have been tried again, from the same inputs.
        author = roll.students[id]["name"], sorted(roll.students[id]["aliases"].items())
        submissions.append((id, author, roll.submission_of(id), len(holds(result))))
    return digest(sorted(records.assignment.versions.items()), submissions)


def _pairs_across(
    records: Records,
    works: list[ComparedWork],
    given: _sources.Handout,
    term: str,
    earlier: ClassWork,
) -> Iterator[SimilarPair]:
    # No present id has a slash, so the two classes' students cannot be confused.
    authors = {f"{term}/{id}": it for id, it in earlier.records.roll.students.items()}
    theirs = [
        # Each term numbers its groups anew.
        replace(work, students=[f"{term}/{id}" for id in work.students], group="")
        for work in _works(earlier, _both_handouts(given, earlier.records))
    ]
    compared = f"the {len(works) + len(theirs)} submissions of both terms"
    for match in find_matches_across(theirs, works):
        old, new = match.first, match.second
        pair = describe(match._replace(first=new, second=old), compared)
        pair["second_term"], pair["second_name"] = term, authors[pair["second"]]["name"]
        pair["reasons"][:0] = own_earlier_work(
            [records.roll.students[id] for id in new.students], [authors[id] for id in old.students]
        )
        yield pair


def _both_handouts(given: _sources.Handout, earlier: Records) -> GivenText:
    """What is taken from the earlier work, and so can match nothing."""
    stored = earlier.facts.get("similar", {}).get("handout", {"cells": [], "plots": []})
    # A folder that has no handout still has the text of its questions.
    prompts = [(False, question.prompt) for question in earlier.assignment.questions]
    cells = [Cell(0, is_code, source) for is_code, source in stored["cells"] or prompts]
    return GivenText([*given.cells, *cells], [*given.plots, *stored["plots"]], given.outputs_tell)


def _current_results(records: Records) -> dict[str, Result]:
    current = {}
    for id in records.roll.attempts:
        result = records.results.get(id)
        if result and result["graded_from"] == records.graded_from(id):
            current[id] = result
    return current


def _works(graded: ClassWork, handout: GivenText) -> list[ComparedWork]:
    """What is compared of each submission, however many students handed it in."""
    roll = graded.records.roll
    works: dict[tuple[str, str], ComparedWork] = {}
    for id, result in _current_results(graded.records).items():
        if (key := roll.submission_of(id)) not in works:
            group = roll.students[id]["aliases"].get("group", "")
            works[key] = ComparedWork([], group, _contents(graded.folder.kept_zip(id, key[1])))
            handout.add_own(works[key], result)
        works[key].students.append(id)
    return list(works.values())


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
