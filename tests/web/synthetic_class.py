"""A gradebook of synthetic students, for tests of the pages."""

from dataclasses import replace

from autograder._gradebook.model import Grade, Gradebook
from autograder._store.records import not_graded

from autograder._markup import render_markdown

MODEL_ANSWER = r"The loss has no minimiser, so $\lVert\beta\rVert \to \infty$."
MEAN = "This is the mean over rows; the NLL here is a sum."


def answer(score=10.0, diagnosis=None, code="def f(z):\n    return z", message="Wrong.", **fields):
    passed = score == 10
    check = {"passed": passed, "message": "" if passed else message}
    return {
        "score": score,
        "max_score": 10.0,
        "message": "",
        "diagnosis": diagnosis,
        "cause": diagnosis
        and {"id": diagnosis, "label": diagnosis, "parameters": {}, "place": None},
        "deductions": [],
        "is_explained": False,
        "pattern": "",
        "answered": True,
        "checks": [
            {"name": "examples", "public": True, "points": 0.0, **check},
            {"name": "random problems", "public": False, "points": 10.0, **check},
        ],
        "follow_through": [],
        "remarks": [],
        "code": code,
        "outputs": None,
    } | fields


def grade(
    id, *, name=None, nll=None, text="It *diverges*: $x^2$.", figures=(), marks=None, **fields
):
    marks = marks or {}
    questions = {"sigmoid": answer(), "nll": nll or answer()}
    points = {key: it["score"] for key, it in questions.items()} | {"why": None}
    points |= {key: mark.points for key, mark in marks.items() if mark.points is not None}
    total = sum(filter(None, points.values()))
    student = {
        "id": id,
        "name": f"Synthetic {id}" if name is None else name,
        "aliases": {},
        "handed_in": True,
        "submitted_at": None,
        "late_flag": False,
        "notes": [],
    }
    written = {"text": text, "html": render_markdown(text), "figures": list(figures), "digest": ""}
    result = {
        "format": 1,
        "student": id,
        "status": "graded",
        "score": sum(it["score"] for it in questions.values()),
        "max_score": 20.0,
        "notes": [],
        "questions": questions,
        "written": {"why": written},
        "protections": {"files": True},
        "graded_from": {},
        "doubts": [],
        "grader_fault": False,
        "work": "",
        "other_files": [],
    }
    unmarked = ["why"] if points["why"] is None else []
    plain = Grade(student, result, "graded", marks, points, unmarked, total, 0, 0.0, total, "")
    return replace(plain, **fields)


def unscored(id, status):
    points = dict.fromkeys(["sigmoid", "nll", "why"])
    it = grade(id, text="", status=status, points=points, unmarked=[])
    nothing = answer(0.0, checks=[], answered=False, code="")
    result = it.result | {
        "status": "needs_review",
        "notes": ["hw.ipynb is empty."],
        "doubts": [not_graded("hw.ipynb is empty.", ["sigmoid", "nll"])],
        "questions": {"sigmoid": nothing, "nll": nothing},
    }
    return replace(
        it, result=None if status == "missing" else result, raw_score=None, final_score=None
    )


def gradebook(*grades, notes=()):
    questions = [
        {"id": "sigmoid", "points": 10.0, "by_staff": False, "model_answer": ""},
        {"id": "nll", "points": 10.0, "by_staff": False, "model_answer": ""},
        {"id": "why", "points": 5.0, "by_staff": True, "model_answer": MODEL_ANSWER},
    ]
    record = {
        "format": 1,
        "assignment": "hw",
        "title": "Synthetic homework",
        "questions": questions,
        "late": None,
        "students": [it.student for it in grades],
        "notes": list(notes),
    }
    return Gradebook(record, list(grades))
