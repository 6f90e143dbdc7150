"""Compares a class's stored results. It parses students' code, and never runs it."""

import hashlib
import json
from collections.abc import Collection, Sequence
from pathlib import Path

from ..._checks.cells import Cell
from ..._store.folder import ResultsFolder
from ..._store.records import ClassRecord, graded_from
from ..._submissions.kept import kept
from ..._submissions.storage import READ_ERRORS, open_file
from .matching import find_matches
from .reasons import describe
from .stored import pairs_from, write_pairs
from .work import Handout, Work


def compare_class(
    folder: ResultsFolder, record: ClassRecord, cells: Sequence[Cell], plots: Collection[str]
) -> None:
    """Bring similar.json and similar.csv up to date. `cells` are the handout as released."""
    inputs = _inputs(folder, record)
    if (pairs := pairs_from(folder, inputs)) is None:
        works = _works(folder, record, Handout(cells, plots, "otter" not in record))
        pairs = [describe(match, len(works)) for match in find_matches(works)]
    write_pairs(folder, pairs, inputs, {each["id"]: each["name"] for each in record["students"]})


def _inputs(folder: ResultsFolder, record: ClassRecord) -> str:
    """A digest of all that the pairs depend on."""
    whole = hashlib.sha256()
    for student in record["students"]:
        id, group = student["id"], student["aliases"].get("group")
        if id in record["attempts"] and (path := folder.path / "results" / f"{id}.json").is_file():
            whole.update(json.dumps([id, group, graded_from(record, id)]).encode())
            whole.update(path.read_bytes())
    return whole.hexdigest()[:16]


def _works(folder: ResultsFolder, record: ClassRecord, handout: Handout) -> list[Work]:
    works: dict[tuple[str, ...], Work] = {}
    for student in record["students"]:
        id, group = student["id"], student["aliases"].get("group", "")
        result = folder.read_result(id) if id in record["attempts"] else None
        if not result or result["graded_from"] != graded_from(record, id):
            continue
        digest = record["attempts"][id]["digest"]
        if (key := (group, "" if group else id, digest)) not in works:
            works[key] = Work([], group, _contents(folder.kept_files(id, digest)))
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
