"""Checks the solution's result before a batch, to show that this machine can grade."""

from typing import NoReturn

import psutil

from .._errors import UserError
from .._judge.protections import NoSandbox
from .._model.results import Result, is_right, notes, total_score
from .._submissions.files import some

_TOO_STRICT = (
    "The cause may be that Seatbelt is too strict on this Mac. To grade with no protection, add "
    "--no-sandbox."
)


def require_full_marks(result: Result, more: str = "") -> None:
    """Stop unless the solution got full marks. `more` says how to learn more."""
    lost = [
        f"{name}: {question['message'].splitlines()[0]}"
        for name, question in result["questions"].items()
        if question["checks"] and question["score"] < question["max_score"]
    ]
    score, most = total_score(result)
    if score < most:
        said = (
            f"The solution gets {score:g} of {most:g} points on this "
            f"machine, so no student was graded. Mend what is named below{more}."
        )
        stop_grading(result, "\n  ".join([said, *notes(result)[:5], *lost[:5]]))


def stop_grading(result: Result, said: str) -> NoReturn:
    """End the run with the message `said`, adding a hint where macOS's sandbox may be the cause."""
    raise NoSandbox(f"{said}\n{_TOO_STRICT}") if _in_seatbelt(result) else UserError(said)


def _in_seatbelt(result: Result) -> bool:
    return psutil.MACOS and result["protections"]["files"]


def warn_of_lost_points(result: Result, solution: str) -> str:
    """A warning for staff if the solution lost points, and otherwise nothing."""
    lost = [
        name
        for name, each in result["questions"].items()
        if not is_right(each) and each["max_score"]
    ]
    if not lost:
        return ""
    said = [
        f"The solution, {solution}, loses points on {some(lost)} on this machine, so "
        "right answers may too. Grade it like a submission to see why.",
        *notes(result)[:2],
    ]
    if _in_seatbelt(result):
        said.append(_TOO_STRICT)
    return " ".join(said)
