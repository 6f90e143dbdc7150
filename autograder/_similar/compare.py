"""Compares a class's stored results. It parses students' code, and never runs it."""

import hashlib
from pathlib import Path
from typing import Any

from .. import _sources
from .._model.records import Records
from .._model.results import holds
from .._model.words import digest
from .._store.folder import ResultsFolder
from .._submissions.kept import kept
from .._submissions.storage import READ_ERRORS, open_file
from .matching import find_matches
from .reasons import describe
from .work import Handout, Work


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
    handout = Handout(given.cells, given.plots, given.outputs_tell)
    works: dict[tuple[str, str], Work] = {}
    for id, result in current.items():
        if (key := roll.submission_of(id)) not in works:
            group = roll.students[id]["aliases"].get("group", "")
            works[key] = Work([], group, _contents(folder.kept_zip(id, key[1])))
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
