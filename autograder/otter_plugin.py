"""The plugin through which stock `otter run -a autograder.zip` reaches the engine.

Released zips name `Plugin` and its configuration, so neither may change. The rest is private.
"""

import html
import json
import os
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4
from otter.plugins import AbstractOtterPlugin

from ._errors import UserError
from ._judge.suites import CheckFailed, hide_test_source
from ._model.results import QuestionResult, deductions, holds, notes
from ._report.text import failure_text
from ._runners.graders import open_engine
from ._sources import load_bundle
from ._submissions.files import files_under

__all__ = ["Plugin"]

_NO_SANDBOX = "AUTOGRADER_NO_SANDBOX"


class Plugin(AbstractOtterPlugin):  # type: ignore[misc]
    """Takes over grading from stock otter, and gives it our engine's results."""

    def before_grading(self, config: Any) -> None:
        """Move the submission away, or otter would unpickle its log and import its modules."""
        submission = Path(self.submission_path)
        self._root = submission.parents[1]
        (self._root / "handed_in").mkdir(mode=0o700)
        for path in list(submission.parent.iterdir()):
            if path.name != "tests":
                path.rename(self._root / "handed_in" / path.name)
        submission.write_text(v4.writes(v4.new_notebook()))

    def before_execution(self, submission: Any) -> NotebookNode:
        arguments = f"{str(self._root)!r}, {self.plugin_config['assignment']!r}"
        source = f"from {__name__} import _grade\nglobals().update(_grade({arguments}))"
        return v4.new_notebook(cells=[v4.new_code_cell(source)])

    def after_grading(self, results: Any) -> None:
        hide_test_source(results)
        # Otter would report a failure of the cell as a score of zero.
        outcome = self._root / "outcome.json"
        said: Any = (
            json.loads(outcome.read_bytes()) if outcome.exists() else {"error": _error(results)}
        )
        if "error" in said:
            raise SystemExit(f"Error: {said['error']}")
        # Otter adds up the passed checks, which leaves out the credit for a named slip.
        for name, score in said["scores"].items():
            results.update_score(name, score)
        self._report = "\n".join(said["notes"])
        results.set_output(html.escape(self._report).replace("\n", "<br>"))

    def generate_report(self) -> str | None:
        return self._report or None


def _error(results: Any) -> str:
    outputs = [output for cell in results.notebook.cells for output in cell.get("outputs", [])]
    errors = [f"{o['ename']}: {o['evalue']}" for o in outputs if o["output_type"] == "error"]
    return f"otter's `python3` kernel could not run the autograder. {' '.join(errors[:1])}"


def _grade(root_name: str, assignment: str) -> dict[str, Any]:
    """Grade in otter's kernel, which is then the judge. Returns what its tests find by name."""
    root = Path(root_name)
    sandbox = os.environ.get(_NO_SANDBOX) != "1"
    try:
        source = load_bundle("course", root / "source" / "course", assignment)
        with open_engine(source, sandbox, f"set {_NO_SANDBOX}=1", [root]) as engine:
            graded = engine.grade(files_under(root / "handed_in"))
    except UserError as error:
        (root / "outcome.json").write_text(json.dumps({"error": str(error)}))
        return {}
    result = graded.result
    review = ["NEEDS REVIEW: this score is not final."] if holds(result) else []
    scores = {name: q["score"] for name, q in result["questions"].items() if deductions(q)}
    said = {"notes": [*review, *notes(result)], "scores": scores}
    (root / "outcome.json").write_text(json.dumps(said))
    return {name: _Graded(question) for name, question in result["questions"].items()}


class _Graded:
    """Gives otter's test cases the verdicts that counted, follow-through included."""

    def __init__(self, result: QuestionResult) -> None:
        self._result = result

    def run_check(self, index: int) -> None:
        result = self._result
        if not result["checks"]:
            raise CheckFailed(result["message"])
        if not result["checks"][index]["passed"]:
            raise CheckFailed(failure_text(result, index))
