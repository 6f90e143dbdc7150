"""What the zip's `run_autograder` runs: one submission, in Gradescope's folders."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import UserError
from .._folders import write_json
from .._settings import ONE_THREAD
from .._store.records import DOES_NOT_COUNT, is_right

if TYPE_CHECKING:
    from .._judge.engine import Graded

_TEXT = {"output_format": "text", "stdout_visibility": "hidden"}
_FOR_STAFF = "This is not your score: the course staff must look at this submission."


def main(root: Path, name: str) -> None:
    os.environ.update(ONE_THREAD)

    from .._sources import load_bundle
    from .container import room_for_a_student
    from .graders import files_under, open_engine

    try:
        source = load_bundle("course", root / "source" / "course", name)
        private = [root / "source" / "course", root / "submission", root / "results"]
        with open_engine(
            source, True, "use `autograder grade`", private, private, room_for_a_student()
        ) as engine:
            print(engine.protections)
            results = _results(
                engine.grade(files_under(root / "submission"), diagnose_preview=True)
            )
    except UserError as error:
        # It may name the course's files, so only staff see it.
        failure = {"name": "The autograder failed", "output": str(error), "visibility": "hidden"}
        results = {"score": 0, "output": _FOR_STAFF, "tests": [failure], **_TEXT}
    write_json(root / "results" / "results.json", results)


def _results(graded: "Graded") -> dict[str, Any]:
    from .._checks.findings import after_diagnosis

    result, preview = graded.result, graded.preview
    tests = []
    for name, checks in preview.checks.items():
        failures = dict.fromkeys(check["message"] for check in checks if not check["passed"])
        if checks:
            output = after_diagnosis(preview.diagnoses.get(name), "\n".join(failures))
            output = output or "Passed. Hidden checks follow."
            tests.append(_test(f"{name} (public checks)", output, not failures, "visible"))
    for name, question in result["questions"].items():
        heading = "" if question["max_score"] else f"{DOES_NOT_COUNT}\n"
        test = _test(name, heading + question["message"], is_right(question), "after_published")
        tests.append(test | {"score": question["score"], "max_score": question["max_score"]})
    if later := [note for note in result["notes"] if note not in preview.notes]:
        tests.append(_test("Notes", "\n".join(later), False, "after_published"))
    verdict = "Hidden results appear once grades are published."
    lines = dict.fromkeys([*preview.notes, verdict if result["status"] == "graded" else _FOR_STAFF])
    return {"score": result["score"], "output": "\n".join(lines), "tests": tests, **_TEXT}


def _test(name: str, output: str, passed: bool, visibility: str) -> dict[str, Any]:
    return {
        "name": name,
        "status": "passed" if passed else "failed",
        "output": output,
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
