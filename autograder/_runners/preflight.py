"""Grades the solution before a batch, so that a fault of the machine costs no student a point."""

from .._authoring.homework import Homework
from .._errors import UserError
from .._release.notebooks import as_submission, filled_files, solution_code
from .graders import Grader


def try_the_solution(homework: Homework, grader: Grader) -> str:
    """Stop unless it gets full marks. Returns a warning where no solution notebook can be made."""
    try:
        files = filled_files(homework, solution_code(homework))
    except UserError as error:
        return f"The solution could not be tried on this machine first: {error}"
    with as_submission(files) as submission:
        ((_, result, _),) = grader.grade([submission])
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
