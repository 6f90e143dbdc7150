"""One student's page: their work, overrides, lateness and history."""

from dataclasses import replace

from flask import Blueprint, Response, request

from ..._errors import UserError
from ..._gradebook.grade import Grade
from ..._gradebook.late import has_own_time
from ..._gradebook.reviews import open_holds
from ..._gradebook.serving import counts
from ..._model.decisions import TOTAL, DaysLate, Decision, Mark, question_label
from ..._model.words import counted
from ..._services.attempts import attempts_of
from ..._services.history import history_of
from ..._web.pages import embedder
from .. import visit
from . import notebook
from .reviews import settling_mark

pages = Blueprint("student", __name__)


@pages.get("/student/<handle>")
def student(handle: str) -> Response:
    work = notebook.read_work(visit.grade_at(handle), request.args.get("file", type=int))
    grade, book = _as_shown(visit.grade_at(handle)), visit.book()
    overridable = [name for name in book.rules.maxima if name not in book.rules.rubrics]
    received = (
        attempts_of(visit.state().graded, grade.id) if "opening" in book.records.facts else []
    )
    return visit.page(
        "student.html",
        attempts=[(it, counts(it, grade.id, book.records)) for it in received],
        may_override=any(visit.may_mark(grade.id, name) for name in overridable),
        may_accept=all(visit.may_mark(grade.id, name) for name in _held_scores(grade)),
        grade=grade,
        work=work,
        open_holds=open_holds(grade),
        history=history_of(grade.id, book),
        has_own_time=has_own_time(grade.student, book.rules.assignment.late),
        stated=book.records.log.get(DaysLate, student=grade.id),
    )


@pages.get("/student/<handle>/feedback")
def feedback(handle: str) -> Response:
    grade = _as_shown(visit.grade_at(handle))
    if visit.marker().hides_names:
        grade = replace(grade, student={**grade.student, "id": visit.who(grade.id), "name": ""})
    return visit.page("feedback.html", grade=grade, embedded=embedder(visit.state().folder.path))


@pages.post("/student/<handle>/overrides")
def override(handle: str) -> Response:
    """Stores the rows that differ from what the page showed."""
    grade = visit.grade_at(handle)
    decisions, summaries, said = list[Decision](), [], []
    for name, most in visit.book().rules.maxima.items():
        typed = [visit.text(f"{part}:{name}") for part in ("points", "reason")]
        if typed == [visit.text(f"old-{part}:{name}") for part in ("points", "reason")]:
            continue
        visit.check_version([grade.id], name, visit.text(f"version:{name}"))
        label = "the total" if name == TOTAL else name
        points = visit.number(f"points:{name}", f"The points for {label}", 0, most)
        needed = "" if points is None else f"a reason for {label}, which the student will read"
        reason = visit.text(f"reason:{name}", needed)
        had_points = bool(visit.text(f"old-points:{name}"))
        if had_points and reason and reason == visit.text(f"old-reason:{name}"):
            if points is None:
                reason = ""  # It explained the points, and would now read as a comment.
                said.append(f"The override of {label} is withdrawn, with its reason.")
            else:
                said.append(f"The reason for {label} is still the one for the earlier points.")
        for id in whom(grade):
            decisions.append(visit.mark(id, name, reason, points=points))
            own = _marked(id, name)
            if own not in (None, points, _marked(grade.id, name)):
                said.append(f"It takes the place of the {own:g} that {visit.who(id)} had.")
        done = "no override" if points is None else f"set to {points:g}"
        summaries.append(f"{question_label(name)}: {done}. {reason}".strip())
        if points is not None and name in visit.book().rules.dropped:
            said.append(f"{name} is dropped, so this counts only if it is restored.")
        if points is None and reason:
            said.append(f"No points are set for {label}, only a comment.")
    return visit.decide(" ".join(summaries), _with_totals_on_top(decisions), " ".join(said))


@pages.post("/student/<handle>/accept")
def accept(handle: str) -> Response:
    """Settles a review, for all who handed in this work, with the scores that the checks gave."""
    grade, book, decisions = visit.grade_at(handle), visit.book(), list[Decision]()
    reason = visit.text("reason", "a reason, which the student will read")
    visit.check_version([grade.id], TOTAL, visit.text("version"))
    for member in (book.grades[id] for id in visit.group_of(grade)):
        for name, score in _held_scores(member).items():
            decisions.append(settling_mark(member, name, score, reason))
    count = len({decision.question for decision in decisions})
    return visit.decide(f"Gave the checks' scores for {counted(count, 'question')}.", decisions)


def _as_shown(grade: Grade) -> Grade:
    """The notes on how work was collected name its files, and the others in its group."""
    if visit.marker().hides_names:
        return replace(grade, student={**grade.student, "notes": []})
    return grade


def _held_scores(grade: Grade) -> dict[str, float]:
    """What the checks gave, for each question that has no points yet."""
    answers = grade.result["questions"] if grade.result else {}
    return {name: it["score"] for name, it in answers.items() if grade.points.get(name, 0) is None}


def _marked(student: str, question: str) -> float | None:
    mark = visit.book().grades[student].marks.get(question)
    return mark.points if mark else None


def whom(grade: Grade) -> list[str]:
    """The students whom an override is for.

    A group has no default, as all would read its reason.
    """
    group, chosen = visit.group_of(grade), visit.text("whom")
    if len(group) > 1 and chosen not in ("student", "group"):
        raise UserError("Say whom this is for: this student alone, or the whole group.")
    return group if chosen == "group" else [grade.id]


def _with_totals_on_top(decisions: list[Decision]) -> list[Decision]:
    """Put a form's overrides into the basis of its total, which is given in view of them."""
    for index, total in enumerate(decisions):
        if isinstance(total, Mark) and total.question == TOTAL:
            parts = dict(total.basis.parts)
            for it in decisions:
                is_part = it.student == total.student and it.question in parts
                if is_part and isinstance(it, Mark) and it.points is not None:
                    parts[it.question] = it.points
            decisions[index] = replace(total, basis=replace(total.basis, parts=parts))
    return decisions
