"""A report as Gradescope's results.json."""

from collections.abc import Sequence
from typing import Any

from .._checks.findings import after_diagnosis
from .._model.assignment import DOES_NOT_COUNT
from .._model.results import Result, holds, is_right, notes, total_score
from .._model.serving import Preview

_TEXT = {"output_format": "text", "stdout_visibility": "hidden"}
_FOR_STAFF = "This is not your score: the course staff must look at this submission."


def results_json(
    result: Result, preview: Preview, more_notes: Sequence[str] = ()
) -> dict[str, Any]:
    """The student sees the preview at once, and the rest when grades are published."""
    tests = []
    for name, checks in preview.checks.items():
        failures = dict.fromkeys(check["message"] for check in checks if not check["passed"])
        if checks:
            output = after_diagnosis(preview.diagnoses.get(name), "\n".join(failures))
            output = output or "Passed. Hidden checks follow."
            tests.append(_test(f"{name} (public checks)", output, not failures, "visible"))
    for name, answer in result["questions"].items():
        heading = "" if answer["max_score"] else f"{DOES_NOT_COUNT}\n"
        test = _test(name, heading + answer["message"], is_right(answer), "after_published")
        tests.append(test | {"score": answer["score"], "max_score": answer["max_score"]})
    if later := [note for note in notes(result) if note not in preview.notes]:
        tests.append(_test("Notes", "\n".join(later), False, "after_published"))
    ending = _FOR_STAFF if holds(result) else "Hidden results appear once grades are published."
    # A preview's other notes only sum up what its checks and these say.
    early = [note for note in preview.notes if note in notes(result)]
    lines = dict.fromkeys([*early, *more_notes, ending])
    score, _ = total_score(result)
    return {"score": score, "output": "\n".join(lines), "tests": tests, **_TEXT}


def failure_json(error: str) -> dict[str, Any]:
    """Where the autograder could not start. The error may name course files, so it is hidden."""
    failure = {"name": "The autograder failed", "output": error, "visibility": "hidden"}
    return {"score": 0, "output": _FOR_STAFF, "tests": [failure], **_TEXT}


def _test(name: str, output: str, passed: bool, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    }
