"""The gradebook, from what the output folder holds. It changes no file, and runs no code."""

from collections import defaultdict
from dataclasses import replace
from typing import Literal

from .._errors import Faults, UserError
from .._settings import LatePolicy
from .._store.folder import ResultsFolder
from .._store.records import QuestionInfo, Result, Student, graded_from
from .late import Lateness, lateness, read_extensions
from .mark_memory import read_marks
from .model import TOTAL, Grade, Gradebook, Mark
from .standing import decided_scores, is_stale


def build_gradebook(folder: ResultsFolder) -> Gradebook:
    record = folder.read_class()
    if record is None:
        raise UserError(f"{folder.path} holds no results. Give the --out of `autograder grade`.")
    students = record["students"]
    results = {s["id"]: folder.read_result(s["id"]) if s["handed_in"] else None for s in students}
    policy = LatePolicy(**record["late"]) if record["late"] else None
    faults = Faults()
    with faults.gathered():
        typed = read_marks(folder, record, results)
    with faults.gathered():
        extensions = read_extensions(folder, students, policy)
    faults.raise_any()
    marks = {student: dict(own) for student, own in typed.items()}
    _share_within_groups(students, marks)
    grades = []
    for student in students:
        id, result = student["id"], results[student["id"]]
        stale = student["handed_in"] and (result is None or is_stale(folder, record, result))
        late = lateness(student, policy, extensions.get(id))
        grade = _grade(student, result, stale, marks.get(id, {}), late, record["questions"])
        kept = folder.kept_files(id, graded_from(record, id).get("submission", ""))
        files = kept.relative_to(folder.path).as_posix() if kept.exists() else ""
        grades.append(replace(grade, files=files))
    return Gradebook(record, grades, typed)


def _share_within_groups(students: list[Student], marks: dict[str, dict[str, Mark]]) -> None:
    """A member without a mark takes the group's, unless the members' points differ."""
    groups = defaultdict(list)
    for student in students:
        if group := student["aliases"].get("group"):
            groups[group].append(marks.setdefault(student["id"], {}))
    for members in groups.values():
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


def _grade(
    student: Student,
    result: Result | None,
    stale: bool,
    marks: dict[str, Mark],
    late: Lateness,
    questions: list[QuestionInfo],
) -> Grade:
    judged = {} if stale else decided_scores(result)
    given = {id: mark.points for id, mark in marks.items() if mark.points is not None}
    points = {q["id"]: given.get(q["id"], judged.get(q["id"])) for q in questions}
    by_staff = [question["id"] for question in questions if question["by_staff"]]
    raw = given.get(TOTAL)
    doubts = result["doubts"] if result else []
    needed = {id for id in points if id not in by_staff}.union(*(d["questions"] for d in doubts))
    if raw is None and not stale and (result or given):
        if all(points.get(id, 0) is not None for id in needed):
            raw = round(sum(value or 0.0 for value in points.values()), 4)
    waiting = by_staff if student["handed_in"] or raw is not None else []
    if TOTAL in given:
        # A total stands for work that could not be read, and not for an answer that can be marked.
        waiting = [id for id in by_staff if result and (judged or _holds_something(result, id))]
    penalty = 0.0 if raw is None else min(raw, round(raw * late.percent / 100, 2))

    status: Literal["graded", "needs_review", "missing"] = "missing"
    notes = []
    if student["handed_in"]:
        status = "needs_review" if raw is None or result is None else "graded"
        if stale and raw is None:
            notes.append("Not graded yet. Run `autograder grade` on this submission again.")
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
        unmarked=[id for id in waiting if points[id] is None],
        raw_score=raw,
        days_late=late.days,
        penalty=penalty,
        final_score=None if raw is None else round(raw - penalty, 4),
        lateness=late.sentence,
        notes=notes,
        is_stale=stale,
        is_lateness_open=late.is_undecided and TOTAL not in given,
    )


def _holds_something(result: Result, question: str) -> bool:
    answer = result["written"].get(question)
    return answer is not None and bool(answer["text"] or answer["figures"])
