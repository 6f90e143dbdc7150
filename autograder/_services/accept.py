"""`autograder accept`: settles moved grades, rows that are gone from the sheets, or suggestions."""

from collections.abc import Callable
from dataclasses import replace

from .._errors import UserError
from .._gradebook.grade import Gradebook
from .._gradebook.matters import (
    MOVED,
    ROW_GONE,
    SUGGESTED,
    beneath_row,
    gone_rows,
    matter_lines,
    open_matters,
)
from .._gradebook.moves import moves
from .._model.decisions import Action, Decision, DecisionLog, Extension, Mark, question_label
from .._model.words import counted, digest
from .graded_class import GradedClass

_EFFECTS = {MOVED.name: "Accept them to go on.", ROW_GONE.name: "Accepting withdraws these."}
_CHANGED = "The list has changed meanwhile, so nothing was accepted. Run it again."


def accept(graded: GradedClass, marker: str, is_agreed: Callable[[list[str]], bool]) -> str:
    """Show the whole list to `is_agreed`, and accept just that. Returns what to tell the person."""
    if not (shown := _lines(graded, _EFFECTS)):
        return "No grade has changed, and no row is gone."
    if not is_agreed(shown):
        raise UserError("Nothing was accepted.")
    with graded.changing() as change:
        if _lines(graded, _EFFECTS) != shown:
            raise UserError(_CHANGED)
        change.accept_moves(marker, moves(graded.book))
        for decision in gone_rows(graded.records):
            if not graded.book.rules.is_dropped_by_course(decision.question):
                change.decide(_without_row(marker, decision, graded.records.log))
    return "Accepted."


def accept_suggestions(
    graded: GradedClass, marker: str, is_agreed: Callable[[list[str]], bool]
) -> str:
    """Make marks of the suggested scores that wait, once `is_agreed` has approved their list."""
    if not (shown := _lines(graded, {SUGGESTED.name: "Each becomes your mark."})):
        return "No suggested score is waiting."
    version = suggestions_version(graded.book)
    if not is_agreed(shown):
        raise UserError("Nothing was accepted.")
    with graded.changing() as change:
        if suggestions_version(graded.book) != version:
            raise UserError(_CHANGED)
        action = accepting_suggestions(graded.book, marker)
        change.decide(action)
    return action.summary


def accepting_suggestions(book: Gradebook, marker: str) -> Action:
    """The one action that makes a mark of each waiting suggestion. Comments are kept."""
    marks: list[Decision] = []
    for id, grade in book.grades.items():
        for name in grade.suggested:
            comment = grade.marks[name].given.comment if name in grade.marks else ""
            mark = Mark(student=id, question=name, by=marker, basis=book.basis(id, name))
            marks.append(replace(mark, points=grade.points[name], comment=comment))
    return Action(marker, f"Accepted {counted(len(marks), 'suggested score')} at once.", marks)


def suggestions_version(book: Gradebook) -> str:
    """A version token for the waiting suggestions. It changes with their list, code or scores."""
    grades = book.grades.items()
    return digest([(id, name, book.basis(id, name)) for id, it in grades for name in it.suggested])


def _without_row(marker: str, decision: Mark | Extension, log: DecisionLog) -> Action:
    what = (
        f"{question_label(decision.question)}: withdrew the mark"
        if decision.question
        else "Withdrew the extension"
    )
    summary = f"{what}, whose row is gone from {decision.by}."
    return Action(marker, summary, [beneath_row(decision, log)])


def _lines(graded: GradedClass, effects: dict[str, str]) -> list[str]:
    """Every case of the matters that `effects` names, under what accepting them does."""
    lines = []
    for matter in open_matters(graded.book):
        if effect := effects.get(matter[0].name):
            lines += matter_lines([it.but(advice=effect) for it in matter], most=None)
    return lines
