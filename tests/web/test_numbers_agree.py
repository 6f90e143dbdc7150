"""What a student reads adds up, and a second number for one thing comes with its explanation."""

import re
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from marking_app import words
from synthetic_class import Given, gradebook, work
from synthetic_records import answer, suggestion

from autograder._checks.findings import Finding, quoted
from autograder._gradebook.rules import FULL, NONE
from autograder._model.decisions import (
    TOTAL,
    Action,
    Mark,
    Price,
    RubricItem,
    RubricRules,
    Ruling,
)
from autograder._web.pages import feedback_renderer

SIGN = Finding("sign", "The sign is wrong.")
COST = Price(question="nll", topic="sign", cost=1, maximum=10, comment="", seen={})
HOLD = quoted("doubt", "In doubt.").but(effect="hold", questions=("nll",))


def decide(book, *decisions):
    log = book.records.log
    log.add(Action("Synthetic marker", "Decided.", [*decisions], id=log.last_id + 1))
    book.follow_decisions([it.key for it in decisions])


def feedback(book):
    return BeautifulSoup(feedback_renderer(book, None)(book.grades["a"]), "html.parser")


def marked(items, chosen, starts_full, adjustment=None):
    """A class of one, whose written answer of 5 points holds the chosen items."""
    book = gradebook(work("a"))
    mark = Mark(student="a", question="why", by="Synthetic", basis=book.basis("a", "why"))
    decide(
        book,
        RubricRules(question="why", starts_full=starts_full),
        *(RubricItem(question="why", topic=it, text=it, points=n) for it, n in items.items()),
        replace(mark, items=tuple(chosen), adjustment=adjustment),
    )
    return book


UP, DOWN = {"A": 1, "B": 1.5, "C": 2.5}, {"X": -2, "Y": -4}
MISSED_C = "0 Not earned (2.5 points): C"


@pytest.mark.parametrize(
    ("items", "chosen", "adjustment", "lines"),
    [
        (UP, "AB", None, ["+1 A", "+1.5 B", MISSED_C, "2.5 of 5"]),
        (UP, "AB", -0.5, ["+1 A", "+1.5 B", MISSED_C, "-0.5 The marker's adjustment", "2 of 5"]),
        ({"C": 2.5}, [NONE], None, ["0 No points", MISSED_C, "0 of 5"]),
        (UP, [FULL], None, ["5 Full marks"]),
        ({"A": 5, "B": 5}, "A", None, ["+5 A"]),
        (
            {"A": 4, "B": 3},
            "AB",
            None,
            ["+4 A", "+3 B", "-2 A score cannot go above the maximum", "5 of 5"],
        ),
        (DOWN, "X", None, ["5 Starting points", "-2 X", "3 of 5"]),
        (
            DOWN,
            "XY",
            None,
            ["5 Starting points", "-2 X", "-4 Y", "+1 A score cannot go below 0", "0 of 5"],
        ),
    ],
)
def test_a_rubric_shows_what_was_missed_and_adds_up(items, chosen, adjustment, lines):
    book = marked(items, chosen, items is DOWN, adjustment)
    page = feedback(book)
    assert [words(it).replace("\N{MINUS SIGN}", "-") for it in page.select(".rubric li")] == lines
    parts = [it.text.replace("\N{MINUS SIGN}", "-") for it in page.select(".rubric li:not(.sum) b")]
    assert sum(map(float, parts)) == book.grades["a"].points["why"]


@pytest.mark.parametrize("is_dropped", [True, False])
def test_a_mark_that_no_longer_counts_says_so(is_dropped):
    book = marked(DOWN, "X", starts_full=True)
    decide(book, Ruling(question="why", is_dropped=is_dropped, reason="Unclear."))
    said = words(feedback(book).select_one("#q-why"))
    assert "had given this answer 3, which no longer counts" in said and "3 of 5" not in said


def ruling(is_dropped):
    return Ruling(question="nll", is_dropped=is_dropped, reason="Unclear.")


@pytest.mark.parametrize(
    ("override", "decisions", "is_held", "numbers", "explanation"),
    [
        (None, [], False, "6 10 6 10 4", "6 of 10."),
        (None, [COST], False, "9 10 9 10 1", "9 of 10."),
        (9, [], False, "9 10 9 6", "Staff set this score to 9; the checks gave 6. Why."),
        (6, [], False, "6 10 6 6 10 4", "Staff set this score to 6. Why."),
        (3, [COST], False, "3 10 3 6", "Staff set this score to 3; the checks gave 6. Why."),
        (None, [ruling(True)], False, "", "Staff dropped this question."),
        (None, [ruling(False)], False, "10 10", "Staff gave everyone full marks"),
        (9, [ruling(True)], False, "9", "to 9, which no longer counts. Why."),
        (9, [ruling(False)], False, "10 10 9", "to 9, which no longer counts. Why."),
        (None, [], True, "10", "not graded"),
        (9, [], True, "9 10 9", "Staff set this score to 9. Why."),
    ],
)
def test_an_answer_shows_only_the_points_that_count(
    override, decisions, is_held, numbers, explanation
):
    """The checks gave 6, for a mistake of 4 points that fails a check of 10."""
    lost = [SIGN.but(effect="deduct", points=4)]
    marks = {"nll": Given(override, "Why.")} if override else {}
    student = work("a", nll=answer(6, cause=SIGN, findings=lost, is_explained=True), marks=marks)
    student.result["findings"] += [HOLD] if is_held else []
    book = gradebook(student)
    decide(book, *decisions)
    said = words(feedback(book).select_one("#q-nll")).replace("Failed 2 of 2 checks", "")
    assert re.findall(r"\d+", said) == numbers.split()
    assert explanation in said and SIGN.sentence() in said and "Staff comment" not in said


def test_a_failed_check_shows_its_points_where_they_are_what_was_lost():
    assert "hidden · 10 points" in words(feedback(gradebook(work("a", nll=answer(0)))))


@pytest.mark.parametrize(
    ("given", "numbers", "explanation"),
    [(3, "3 10 3 10 7", "Staff accepted"), (8, "8 10 8 3", "to 8; the checks gave 3")],
)
def test_a_suggested_score_that_staff_settled(given, numbers, explanation):
    book = gradebook(work("a", nll=answer(**suggestion(3)), marks={"nll": Given(given)}))
    said = words(feedback(book).select_one("#q-nll")).replace("Failed 2 of 2 checks", "")
    assert re.findall(r"\d+", said) == numbers.split() and explanation in said


def test_a_total_for_late_work_says_how_it_becomes_the_score():
    marks = {"why": Given(5), TOTAL: Given(20, "Agreed.")}
    said = words(feedback(gradebook(work("a", marks=marks, days_late=1))))
    assert "18 / 25 20 earned \N{MINUS SIGN} 2 late penalty" in said
    assert "20, in place of the sum of the points below. The late penalty comes off that." in said
