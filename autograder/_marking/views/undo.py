"""Undo and redo, which first show whose grades they would move."""

from flask import Blueprint, Response, request, url_for

from ..._errors import UserError
from ..._gradebook.moves import differences
from ..._model.decisions import Action
from ..._model.words import counted, digest
from ..._services.graded_class import Change
from ..._services.history import taking_back
from ..._submissions.files import some
from .. import visit
from ..state import Conflict

pages = Blueprint("undo", __name__)


@pages.post("/undo")
def take_back() -> Response:
    """The page names the action, so that a request that is sent twice takes back only that."""
    state = visit.state()
    with state.graded.changing() as change:
        log = state.graded.records.log
        action = log.actions.get(request.form.get("change", 0, type=int))
        if action is None or action.marker != visit.marker().name or not log.keys_of(action):
            raise UserError("You have nothing to take back.")
        if not action.is_undone:
            reverse = taking_back(action, log)
            named = {key.student for key in log.keys_of(action)}
            # With nothing done since, it only brings back what the marker has just seen.
            if action.id != log.last_id:
                named |= _show_moves(change, reverse, named)
            change.decide(reverse, named=named)
            state.publish_soon()
    original, word = log.original(action), "Redone" if action.undoes else "Undone"
    students = sorted({key.student for key in log.keys_of(action)} - {""})
    whose = f"{some(list(map(visit.who, students)), 3)}: " if students else ""
    return visit.done(
        f"{word}. {whose}{original.summary}", next=url_for("front.front") + original.page
    )


def _show_moves(change: Change, action: Action, named: set[str]) -> set[str]:
    """The other students whom the action moves. It is refused until the marker has seen them."""
    lines = {}
    for id, (before, after) in change.would_move(action).items():
        if id not in named:
            moved = differences(before.points, after.points).values()
            lines[id] = f"{visit.who(id)}: {', '.join(moved)}"
    if lines and request.form.get("overwrite") != digest(lines):
        heading = f"That would move {counted(len(lines), 'student')}:"
        raise Conflict("\n".join([heading, *lines.values()]), digest(lines))
    return set(lines)
