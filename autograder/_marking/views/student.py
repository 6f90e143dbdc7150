"""One student's page: their work, overrides, lateness and history."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._gradebook.late import extended_due, has_own_time
from ..._gradebook.matters import counted
from ..._gradebook.model import TOTAL, Grade
from ..._gradebook.rubric import rubric_keys
from ..._sheets import show_number
from ..._store.decisions import Action, Key
from ..._web.figures import embedder
from .. import visit
from ..command import grade_command
from . import notebook

pages = Blueprint("student", __name__)

_STUDENTS_ON_A_PAGE = 200


@pages.get("/students")
def everyone() -> Response:
    who, search = visit.shared().templates.filters["who"], request.args.get("search", "")
    grades = visit.state().ledger.gradebook.grades
    if visit.marker().hides_names:
        grades.sort(key=lambda grade: who(grade.student["id"]))
    words = search.casefold().split()
    found = [it for it in grades if all(w in who(it.student["id"]).casefold() for w in words)]
    return visit.page(
        "students.html",
        search=search,
        grades=visit.paged(found, _STUDENTS_ON_A_PAGE),
    )


@pages.get("/student/<handle>")
def student(handle: str) -> Response:
    work = notebook.read_work(visit.grade_at(handle), request.args.get("file", type=int))
    grade, state = visit.grade_at(handle), visit.state()
    return visit.page(
        "student.html",
        grade=grade,
        work=work,
        history=_history(grade),
        has_own_time=has_own_time(grade.student, state.files.policy),
        stated=state.decisions.value(Key("late", "", grade.student["id"])),
        command=grade_command(state),
    )


@pages.get("/student/<handle>/feedback")
def feedback(handle: str) -> Response:
    grade = visit.grade_at(handle)
    if visit.marker().hides_names:
        who = visit.shared().templates.filters["who"](grade.student["id"])
        grade = replace(grade, student={**grade.student, "id": who, "name": ""})
    return visit.page("feedback.html", grade=grade, embedded=embedder(visit.state().folder))


@pages.post("/student/<handle>/overrides")
def override(handle: str) -> Response:
    """Stores the rows that differ from what the page showed."""
    id, files = visit.grade_at(handle).student["id"], visit.state().files
    values, summaries, said = dict[Key, Any](), [], ""
    for name, most in files.maxima.items():
        typed = [visit.text(f"{part}:{name}") for part in ("points", "reason")]
        if typed == [visit.text(f"old-{part}:{name}") for part in ("points", "reason")]:
            continue
        visit.check_sight([id], name, visit.text(f"sight:{name}"))
        label = "the total" if name == TOTAL else name
        points = visit.number(f"points:{name}", f"The points for {label}", 0, most)
        needed = "" if points is None else f"a reason for {label}, which the student will read"
        reason = visit.text(f"reason:{name}", needed)
        values |= visit.mark_value(id, name, reason, points=points)
        done = "no override" if points is None else f"set to {points:g}"
        summaries.append(f"{name}: {done}. {reason}".strip())
        said += f" No points are set for {label}, only a comment." * (
            points is None and bool(reason)
        )
    return visit.decide(" ".join(summaries), values, said.strip())


@pages.post("/student/<handle>/accept")
def accept(handle: str) -> Response:
    """Settles a review with the scores that the checks gave in spite of it."""
    grade, values = visit.grade_at(handle), dict[Key, Any]()
    id, reason = grade.student["id"], visit.text("reason", "a reason, which the student will read")
    visit.check_sight([id], TOTAL, visit.text("sight"))
    for name, answer in grade.result["questions"].items() if grade.result else ():
        if name in grade.points and grade.points[name] is None:
            values |= visit.mark_value(id, name, reason, points=answer["score"])
    return visit.decide(f"Gave the checks' scores for {counted(len(values), 'question')}.", values)


@pages.post("/student/<handle>/extension")
def extend(handle: str) -> Response:
    files, days, until = visit.state().files, visit.text("days"), visit.text("until")
    students = files.group_of(visit.grade_at(handle).student["id"])
    keys = [Key("extension", "", id) for id in students]
    if "withdraw" in request.form:
        # No days of its own is how the app outranks a row of extensions.csv.
        values = {
            k: {"days": "0", "until": ""} if k.student in files.extensions else None for k in keys
        }
        return visit.decide("Withdrew the extension.", values)
    try:
        due = extended_due(days, until, files.policy)
    except UserError as error:
        raise UserError(str(error)[0].upper() + str(error)[1:]) from None
    summary = f"Gave an extension until {due:%Y-%m-%d %H:%M}. {visit.text('reason')}"
    value = {"days": days, "until": due.isoformat()}
    return visit.decide(summary, dict.fromkeys(keys, value))


@pages.post("/student/<handle>/late")
def state_days_late(handle: str) -> Response:
    files, days = visit.state().files, visit.number("days", "The days late", 0, 366)
    students = files.group_of(visit.grade_at(handle).student["id"])
    keys = [Key("late", "", id) for id in students]
    if days is None:
        return visit.decide("Withdrew the days late.", dict.fromkeys(keys))
    if days % 1:
        raise UserError("Give whole days. Each day that was started counts.")
    percent = files.policy.percent_per_day if files.policy else None
    if percent is None:
        percent = visit.number("percent", "The percent for each day", 0, 100)
    if percent is None and days:
        raise UserError("The assignment has no late policy, so give the percent that a day costs.")
    summary = f"Set {counted(int(days), 'day')} late, at {show_number(percent or 0)}% a day."
    value = {"days": int(days), "percent_per_day": percent or 0}
    return visit.decide(summary, dict.fromkeys(keys, value))


def _history(grade: Grade) -> list[Action]:
    """All that moved this grade, the latest first: also decisions on a whole group or question."""
    state, id = visit.state(), grade.student["id"]
    decisions = state.decisions
    shared = {key for name in grade.points for key in state.ledger.prices.keys_for(id, name)}
    own, actions = set(state.files.group_of(id)), list[Action]()
    for action in decisions.actions:
        keys = decisions.keys_of(action)
        for key, value in action.values.items():
            if key.kind == "mark" and key.student in own:
                shared.update(rubric_keys(key.question, value["items"]))
        if any(key.student in own or key in shared or key.kind == "ruling" for key in keys):
            if actions and _is_typing_on(actions[-1], action):
                actions.pop()
            actions.append(action)
    return actions[::-1]


def _is_typing_on(earlier: Action, later: Action) -> bool:
    """A comment is saved at each pause, and its beginnings would only fill the history."""
    is_same = (earlier.marker, earlier.values.keys()) == (later.marker, later.values.keys())
    return is_same and later.summary.startswith(earlier.summary) and not later.is_undone
