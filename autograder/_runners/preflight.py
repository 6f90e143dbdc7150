"""Grades the solution before a batch, so that a fault of the machine costs no student a point."""

from pathlib import Path

import psutil

from .._authoring.homework import Homework
from .._errors import UserError
from .._judge.kinds import AnyHomework
from .._judge.protections import NoSandbox
from .._model.results import Result, is_right, notes, total_score
from .._release.notebooks import as_submission, filled_files, solution_code
from .._submissions.listing import some
from .._submissions.submission import SubmittedFile
from .graders import Grader

_TOO_STRICT = (
    "The cause may be that Seatbelt is too strict on this Mac. To grade with no protection, add "
    "--no-sandbox."
)


def try_the_solution(homework: AnyHomework, grader: Grader) -> str:
    """Stop unless it gets full marks. Returns a warning where no solution notebook can be made."""
    if not isinstance(homework, Homework):
        return _try_otters(homework.solution, grader) if homework.solution else ""
    try:
        files = filled_files(homework, solution_code(homework))
    except UserError as error:
        return f"The solution could not be tried on this machine first: {error}"
    with as_submission(files) as submission:
        result = grader.grade_solution(submission)
    lost = [
        f"{name}: {question['message'].splitlines()[0]}"
        for name, question in result["questions"].items()
        if question["checks"] and question["score"] < question["max_score"]
    ]
    score, most = total_score(result)
    if score < most:
        said = (
            f"The solution gets {score:g} of {most:g} points on this "
            "machine, so no student was graded. Mend what is named below, or run "
            f"`autograder audit {homework.name}` for more."
        )
        said = "\n  ".join([said, *notes(result)[:5], *lost[:5]])
        raise NoSandbox(f"{said}\n{_TOO_STRICT}") if _in_seatbelt(result) else UserError(said)
    return ""


def _in_seatbelt(result: Result) -> bool:
    return psutil.MACOS and result["protections"]["files"]


def _try_otters(solution: Path, grader: Grader) -> str:
    """Nothing has proved that an otter solution passes anywhere, so a failure only warns."""
    paths = [solution, *sorted(solution.parent.glob("*.py"))]
    result = grader.grade_solution([SubmittedFile(path.name, path) for path in paths])
    lost = [
        name
        for name, each in result["questions"].items()
        if not is_right(each) and each["max_score"]
    ]
    if not lost:
        return ""
    return " ".join(
        [
            f"The solution, {solution.name}, loses points on {some(lost)} on this machine, so "
            "right answers may too. Grade it like a submission to see why.",
            *notes(result)[:2],
            *[_TOO_STRICT] * _in_seatbelt(result),
        ]
    )
