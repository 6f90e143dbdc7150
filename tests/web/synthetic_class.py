"""A gradebook of synthetic students, for tests of the pages."""

from dataclasses import replace
from typing import NamedTuple

from synthetic_records import answer, held_result, records, result, student, written

from autograder._gradebook.grade import Gradebook
from autograder._model.assignment import Assignment, Question
from autograder._model.decisions import Action, DaysLate, Mark

MODEL_ANSWER = r"The loss has no minimiser, so $\lVert\beta\rVert \to \infty$."
MEAN = "This is the mean over rows; the NLL here is a sum."
ASSIGNMENT = Assignment(
    "hw",
    "Synthetic homework",
    (
        Question("sigmoid", 10.0),
        Question("nll", 10.0),
        Question("why", 5.0, by_staff=True, model_answer=MODEL_ANSWER),
    ),
)


class Given(NamedTuple):
    """A mark, before it is tied to a student's answer."""

    points: float
    comment: str = ""
    is_on_another_answer: bool = False


class Work(NamedTuple):
    student: dict
    result: dict | None
    marks: dict[str, Given]
    days_late: int = 0


def work(id, *, nll=None, text="It *diverges*: $x^2$.", figures=(), marks=(), days_late=0, **more):
    """`more` are fields of the student."""
    graded = result({"sigmoid": answer(), "nll": nll or answer()}, why=written(text, figures))
    return Work(student(id, **{"name": f"Synthetic {id}"} | more), graded, dict(marks), days_late)


def missing(id):
    return work(id, handed_in=False)._replace(result=None)


def unreadable(id, marks=()):
    return work(id, marks=marks)._replace(result=held_result(["sigmoid", "nll"], why=written("")))


def gradebook(*works, notes=()):
    results = {it.student["id"]: it.result for it in works if it.result}
    book = Gradebook(records(ASSIGNMENT, [it.student for it in works], results))
    book.records.facts["notes"] = list(notes)

    def decide(decision):
        log = book.records.log
        log.add(Action("Synthetic marker", "Decided.", [decision], id=log.last_id + 1))
        book.follow_decisions([decision.key])

    for each in works:
        id = each.student["id"]
        for name, given in each.marks.items():
            basis = book.basis(id, name)
            if given.is_on_another_answer:
                basis = replace(basis, answer="another")
            mark = Mark(student=id, question=name, by="Synthetic marker", basis=basis)
            decide(replace(mark, points=given.points, comment=given.comment))
        if each.days_late:
            decide(DaysLate(student=id, days=each.days_late, percent_per_day=10))
    return book
