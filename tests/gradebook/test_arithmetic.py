"""What decides a grade, step by step as docs/architecture.md tells it. The student is synthetic."""

from dataclasses import replace

import pytest
from synthetic_records import answer, records, result, student, written

from autograder._gradebook.grade import Gradebook
from autograder._gradebook.prices import as_seen, faults
from autograder._model.assignment import Assignment, Question, Scale
from autograder._model.decisions import (
    TOTAL,
    Action,
    Basis,
    Extension,
    Mark,
    Price,
    RubricItem,
    RubricRules,
    Ruling,
)
from autograder._settings import LatePolicy

QUESTIONS = Question("a", 10), Question("b", 10), Question("c", 5, by_staff=True)
ASSIGNMENT = Assignment("hw", "", QUESTIONS, late=LatePolicy(due="2031-02-03 23:59", zone="UTC"))
RESULT = result({"a": answer(4.0, "It lacks a factor."), "b": answer()}, c=written("Because."))


def mark(question, **fields):
    return Mark(student="ida", question=question, by="", basis=Basis(None, None, 0), **fields)


def price(cost, seen=RESULT):
    (fault,) = faults(RESULT["questions"]["a"])
    seen = {"ida": as_seen(seen, "a")}
    return Price(question="a", topic=fault.id, cost=cost, maximum=10, comment="", seen=seen)


def ruling(question, is_dropped):
    return Ruling(question=question, is_dropped=is_dropped, reason="")


def item(points):
    """The item, and a mark that holds it."""
    return [RubricItem(question="c", topic="i", text="", points=points), mark("c", items=("i",))]


def book_after(decisions, assignment=ASSIGNMENT):
    """Ida is a day late, which costs 10%."""
    ida = student("ida", submitted_at="2031-02-04T12:00:00+00:00")
    stored = records(assignment, [ida], {"ida": RESULT})
    for id, decision in enumerate(decisions, 1):
        stored.log.add(Action("", "", [decision], id=id))
    return Gradebook(stored)


OTHER_CODE = result({"a": answer(4.0, "It lacks a factor.", code="def f(z):\n    return 0")})
CASES = {
    "the checks": ([], 14, 25),
    "a price": ([price(2)], 18, 25),
    "a price that was set on other code": ([price(2, seen=OTHER_CODE)], 14, 25),
    "a mark outranks a later price": ([mark("a", points=1), price(2)], 11, 25),
    "a comment alone": ([mark("a", comment="See me.")], 14, 25),
    "an item from full points": (item(-1), 18, 25),
    "an item from zero": ([RubricRules(question="c", starts_full=False), *item(2)], 16, 25),
    "no mark is negative": (item(-9), 14, 25),
    "no mark is above the maximum": (item(2), 19, 25),
    "a drop outranks a later mark": ([ruling("b", True), mark("b", points=7)], 4, 15),
    "a gift outranks a later mark": ([ruling("a", False), mark("a", points=1)], 20, 25),
    "a total": ([mark(TOTAL, points=10), mark("a", points=9)], 10, 25),
}


@pytest.mark.parametrize(("decisions", "raw", "maximum"), CASES.values(), ids=CASES)
def test_the_raw_score_and_then_the_penalty(decisions, raw, maximum):
    book = book_after(decisions)
    grade = book.grades["ida"]
    assert (grade.raw_score, book.maximum) == (raw, maximum)
    assert grade.final_score == pytest.approx(0.9 * raw)


def test_an_extension_lifts_the_penalty_from_a_total_too():
    decisions = [mark(TOTAL, points=10), Extension(student="ida", by="", days=1)]
    assert book_after(decisions).grades["ida"].final_score == 10


@pytest.mark.parametrize(
    ("scale", "raw", "maximum"),
    [(Scale(100, None), 74, 105), (Scale(None, 0.7), 24, 25), (Scale(2, 0.75), 4, 7)],
)
def test_a_scale_applies_to_the_autograded_questions_alone(scale, raw, maximum):
    book = book_after(item(-1), replace(ASSIGNMENT, scale=scale))
    assert (book.grades["ida"].raw_score, book.maximum) == (raw, maximum)
