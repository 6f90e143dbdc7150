"""Undo and redo, which first show whose grades they would change."""

from flask import Blueprint, Response, request, url_for

from ..._errors import UserError
from ..._gradebook.moves import differences
from ..._model.decisions import Action, DecisionLog, RegradeReply
from ..._model.words import counted, digest
from ..._services.graded_class import Change
from ..._services.history import overtaken_by, overwritten_since, taking_back, undoable
from ..._services.publication import publish_after_reply
from ..._submissions.files import some
from .. import visit
from ..state import Conflict

pages = Blueprint("undo", __name__)


@pages.post("/undo")
def take_back() -> Response:
    """The page names the action, so that a request that is sent twice takes back only that."""
    state, marker = visit.state(), visit.marker().name
    with state.graded.changing() as change:
        log = state.graded.records.log
        action = _asked_for(log, marker)
        visit.check_rights(log.keys_of(action))
        passed = None if action.undoes else overwritten_since(log, marker, action.id)
        shown = log.original(action)
        if not action.is_undone:
            steps = taking_back(action, log)
            named = {key.student for key in log.keys_of(action)}
            # With nothing done since, it only brings back what the marker has just seen.
            if action.id != log.last_id:
                named |= _show_moves(change, steps[0], named)
            for step in steps:
                change.decide(step, named=named)
            shown = next(log.original(step) for step in steps if step.summary)
            state.publish_soon()
    students = sorted({key.student for key in log.keys_of(action)} - {""})
    if any(key.kind == RegradeReply.kind for key in log.keys_of(action)):
        publish_after_reply(state.graded, state.book.records.roll.group_of(students[0]))
    whose = f"{some(list(map(visit.who, students)), 3)}: " if students else ""
    message = f"{'Redone' if action.undoes else 'Undone'}. {whose}{shown.summary}"
    if passed:
        message += f"\nThat is an earlier change of yours. {passed.marker} has overwritten your "
        message += f"last one, which is left as it is now. {passed.summary}"
    return visit.done(message, next=url_for("front.front") + shown.page.partition("#")[0])


def _asked_for(log: DecisionLog, marker: str) -> Action:
    """The action that the page names, or the one before if it has been overwritten meanwhile."""
    action = log.actions.get(request.form.get("change", 0, type=int))
    if action is None or action.marker != marker or not log.keys_of(action):
        if later := overwritten_since(log, marker, 0):
            raise UserError(
                f"Your last change cannot be undone, since {later.marker} has changed it. "
                f"{later.summary}"
            )
        raise UserError("You have nothing to take back.")
    if action.undoes or action.is_undone or not overtaken_by(action, log):
        return action
    seen = request.form.get("seen", 0, type=int)
    is_repeat = any(
        it.undoes and it.marker == marker for it in log.actions.values() if it.id > seen
    )
    return action if is_repeat else undoable(log, marker) or action


def _show_moves(change: Change, action: Action, named: set[str]) -> set[str]:
    """The other students whose grades it changes. It is refused until the marker has seen them."""
    lines = {}
    for id, (before, after) in change.would_move(action).items():
        if id not in named:
            moved = differences(before.points, after.points).values()
            lines[id] = f"{visit.who(id)}: {', '.join(moved)}"
    if lines and request.form.get("overwrite") != digest(lines):
        heading = f"That would change the points of {counted(len(lines), 'student')}:"
        raise Conflict("\n".join([heading, *lines.values()]), digest(lines))
    return set(lines)
