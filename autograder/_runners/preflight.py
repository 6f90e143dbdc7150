"""Grades the solution before a batch, so that a fault of the machine costs no student a point."""

import tempfile
from pathlib import Path

from .._authoring.homework import Homework
from .._errors import UserError
from .._release.notebooks import answer_source, filled_notebook, notebook_bytes
from .._store.folder import write_whole
from .._submissions.submission import SubmittedFile
from .graders import Grader


def try_the_solution(homework: Homework, grader: Grader) -> str:
    """Stop unless it gets full marks. Returns a warning where no solution notebook can be made."""
    try:
        answers = {
            n: answer_source(homework, n, q.reference) for n, q in homework.autograded.items()
        }
        notebook = notebook_bytes(filled_notebook(homework, answers))
    except UserError as error:
        return f"The solution could not be tried on this machine first: {error}"
    with tempfile.TemporaryDirectory() as folder:
        write_whole(path := Path(folder, f"{homework.name}.ipynb"), notebook)
        ((_, result, _),) = grader.grade([[SubmittedFile(path.name, path)]])
    lost = [
        f"{name}: {question['message'].splitlines()[0]}"
        for name, question in result["questions"].items()
        if question["checks"] and question["score"] < question["max_score"]
    ]
    if result["score"] < result["max_score"]:
        raise UserError(
            "\n  ".join(
                [
                    f"The solution gets {result['score']:g} of {result['max_score']:g} points on "
                    "this machine, so no student was graded. Mend what is named below, or run "
                    f"`autograder audit {homework.name}` for more.",
                    *result["notes"][:5],
                    *lost[:5],
                ]
            )
        )
    return ""
