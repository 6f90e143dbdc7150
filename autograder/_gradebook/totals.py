"""One student's grade, from their result, their marks and their lateness."""

from dataclasses import replace

from .._model.students import Student
from .._store.records import ClassRecord, Result, total
from .late import Lateness
from .model import TOTAL, Grade, Mark, Ruling, Status
from .standing import decided_scores


def share_within_group(members: list[dict[str, Mark]]) -> None:
    """A member without a mark takes the group's, unless the members' points differ."""
    for question in sorted({question for member in members for question in member}):
        given = [member[question] for member in members if question in member]
        scored = [mark for mark in given if mark.points is not None]
        if len({mark.points for mark in scored}) > 1:
            continue
        shared = (scored or given)[0]
        for member in members:
            own = member.setdefault(question, shared)
            if own.points is None:
                changed = own.answer_changed or shared.answer_changed
                member[question] = replace(shared, comment=own.comment, answer_changed=changed)


def grade_of(
    student: Student,
    result: Result | None,
    stale: bool,
    marks: dict[str, Mark],
    late: Lateness,
    record: ClassRecord,
    rulings: dict[str, Ruling],
    *,
    counts_draft: bool,
) -> Grade:
    questions = record["questions"]
    judged = {} if stale else decided_scores(result)
    given = {id: mark.points for id, mark in marks.items() if mark.points is not None}
    points = {q["id"]: given.get(q["id"], judged.get(q["id"])) for q in questions}
    for question in questions if result or given else ():
        if ruling := rulings.get(name := question["id"]):
            points[name] = 0.0 if ruling.is_dropped else max(question["points"], points[name] or 0)
    by_staff = [question["id"] for question in questions if question["by_staff"]]
    raw = given.get(TOTAL)
    doubts = result["doubts"] if result else []
    needed = {id for id in points if id not in by_staff}.union(*(d["questions"] for d in doubts))
    if raw is None and not stale and (result or given):
        if all(points.get(id, 0) is not None for id in needed):
            raw = total(record, points)
    dropped = {name for name, ruling in rulings.items() if ruling.is_dropped}
    waiting = by_staff if student["handed_in"] or raw is not None else []
    if TOTAL in given:
        # A total stands for work that could not be read, and not for an answer that can be marked.
        waiting = [id for id in by_staff if result and (judged or _holds_something(result, id))]
    penalty = 0.0 if raw is None else min(raw, round(raw * late.percent / 100, 2))

    standing = student.get("lms", {})
    is_draft = student["handed_in"] and standing.get("is_draft", False)
    is_draft_open = is_draft and not counts_draft and TOTAL not in given
    status: Status = "excused" if standing.get("is_excused") else "missing"
    notes = ["Excused in the LMS."] if standing.get("is_excused") else []
    notes += ["This is a draft, which was never submitted."] if is_draft else []
    if student["handed_in"]:
        status = "needs_review" if raw is None or result is None or is_draft_open else "graded"
        if stale and raw is None:
            notes.append("Not graded yet. Run `autograder grade` on this submission again.")
    notes += [f"{id}: {ruling.sentence}" for id, ruling in rulings.items() if result]
    for id, mark in marks.items():
        if id in given and id not in by_staff:
            notes.append(f"Staff set {id} to {given[id]:g}: {mark.comment}")
        if mark.answer_changed:
            notes.append(f"The answer changed after staff marked {id}.")
        if mark.outdated:
            notes.append(f"The mark on {id} must be confirmed. {mark.outdated}")
    return Grade(
        student=student,
        result=result,
        status=status,
        marks=marks,
        points=points,
        unmarked=[id for id in waiting if points[id] is None and id not in dropped],
        raw_score=raw,
        days_late=late.days,
        penalty=penalty,
        final_score=None if raw is None or is_draft_open else round(raw - penalty, 4),
        lateness=late.sentence,
        notes=notes,
        is_stale=stale,
        is_lateness_open=late.is_undecided and TOTAL not in given,
        late_dispute=late.dispute,
        is_draft_open=is_draft_open,
    )


def _holds_something(result: Result, question: str) -> bool:
    answer = result["written"].get(question)
    return answer is not None and bool(answer["text"] or answer["figures"])
