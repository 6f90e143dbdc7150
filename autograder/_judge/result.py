"""Puts a submission's result together."""

from collections.abc import Mapping, Sequence

from .._authoring.homework import Homework
from .._store.records import FORMAT, QuestionResult, Result
from .._submissions.written import find_written


def make_result(
    homework: Homework,
    protections: dict[str, bool],
    trouble: str,
    notes: Sequence[str] = (),
    marked: Mapping[str, QuestionResult] | None = None,
) -> Result:
    """`trouble` is why a person must look, if one must."""
    questions = {
        name: (marked or {}).get(name) or _not_graded(question.points)
        for name, question in homework.autograded.items()
    }
    return {
        "format": FORMAT,
        "student": "",
        "status": "needs_review" if trouble else "graded",
        "score": round(sum((each["score"] for each in questions.values()), 0.0), 4),
        "max_score": round(sum((each["max_score"] for each in questions.values()), 0.0), 4),
        "notes": [*filter(None, [trouble]), *notes],
        "questions": questions,
        "written": find_written([], [], list(homework.by_staff))[0],
        "protections": protections,
        "graded_from": {},
    }


def _not_graded(points: float) -> QuestionResult:
    return {
        "score": 0.0,
        "max_score": float(points),
        "message": "Not graded: see the notes.",
        "diagnosis": None,
        "answered": False,
        "checks": [],
        "follow_through": [],
        "remarks": [],
        "code": "",
        "outputs": None,
    }
