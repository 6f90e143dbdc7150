"""`autograder accept`: settles grades that have moved, and rows that are gone from the sheets."""

from collections.abc import Callable

from .._errors import UserError
from .._gradebook.matters import MOVED, ROW_GONE, beneath_row, gone_rows, matter_lines, open_matters
from .._gradebook.moves import moves
from .._model.decisions import Action, DecisionLog, Extension, Mark
from .graded_class import GradedClass

_EFFECTS = {MOVED.name: "Accept them to go on.", ROW_GONE.name: "Accepting withdraws these."}


def accept(graded: GradedClass, marker: str, is_agreed: Callable[[list[str]], bool]) -> str:
    """Show the whole list to `is_agreed`, and accept just that. Returns what to tell the person."""
    if not (shown := _lines(graded)):
        return "No grade has moved, and no row is gone."
    if not is_agreed(shown):
        raise UserError("Nothing was accepted.")
    with graded.changing() as change:
        if _lines(graded) != shown:
            raise UserError(
                "The list has changed meanwhile, so nothing was accepted. Run it again."
            )
        change.accept_moves(marker, moves(graded.book))
        for decision in gone_rows(graded.records):
            if not graded.book.rules.is_dropped_by_course(decision.question):
                change.decide(_without_row(marker, decision, graded.records.log))
    return "Accepted."


def _without_row(marker: str, decision: Mark | Extension, log: DecisionLog) -> Action:
    what = (
        f"{decision.question}: withdrew the mark" if decision.question else "Withdrew the extension"
    )
    summary = f"{what}, whose row is gone from {decision.by}."
    return Action(marker, summary, [beneath_row(decision, log)])


def _lines(graded: GradedClass) -> list[str]:
    lines = []
    for matter in open_matters(graded.book):
        if effect := _EFFECTS.get(matter[0].name):
            lines += matter_lines([it.but(advice=effect) for it in matter], most=None)
    return lines
