"""The gradebook, from what the output folder holds. It changes no file, and runs no code."""

from collections import defaultdict
from typing import Literal

from .._errors import UserError
from .._settings import LatePolicy
from .._store.folder import ResultsFolder
from .._store.records import QuestionInfo, Result, Student
from .late import Lateness, lateness, read_extensions
from .marks import read_marks
from .model import TOTAL, Grade, Gradebook, Mark


def build_gradebook(folder: ResultsFolder) -> Gradebook:
    record = folder.read_class()
    if record is None:
        raise UserError(f"{folder.path} holds no results. Give the --out of `autograder grade`.")
    students = record["students"]
    results = {s["id"]: folder.read_result(s["id"]) if s["handed_in"] else None for s in students}
    policy = LatePolicy(**record["late"]) if record["late"] else None
    extensions = read_extensions(folder, students, policy)
    typed = read_marks(folder, record, results)
    marks = {student: dict(own) for student, own in typed.items()}
    _share_within_groups(students, marks)
    grades = []
    for student in students:
        id = student["id"]
        late = lateness(student, policy, extensions.get(id))
        grades.append(_grade(student, results[id], marks.get(id, {}), late, record["questions"]))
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
                    member[question] = Mark(shared.points, own.comment, changed)


def _grade(
    student: Student,
    result: Result | None,
    marks: dict[str, Mark],
    late: Lateness,
    questions: list[QuestionInfo],
) -> Grade:
    judged = result["questions"] if result and result["status"] == "graded" else {}
    given = {id: mark.points for id, mark in marks.items() if mark.points is not None}
    points = {
        id: given.get(id, judged[id]["score"] if id in judged else None)
        for id in (question["id"] for question in questions)
    }
    by_staff = [question["id"] for question in questions if question["by_staff"]]
    raw = given.get(TOTAL)
    complete = all(value is not None for id, value in points.items() if id not in by_staff)
    if raw is None and complete and (result or given):
        raw = round(sum(value or 0.0 for value in points.values()), 4)
    waits = TOTAL not in given and (student["handed_in"] or raw is not None)
    penalty = 0.0 if raw is None else min(raw, round(raw * late.percent / 100, 2))

    status: Literal["graded", "needs_review", "missing"] = "missing"
    notes = []
    if student["handed_in"]:
        status = "needs_review" if raw is None or result is None else "graded"
        if result is None or (judged and raw is None):
            notes.append("Not graded yet. Run `autograder grade` on this submission again.")
    for id, mark in marks.items():
        if id in given and id not in by_staff:
            notes.append(f"Staff set {id} to {given[id]:g}: {mark.comment}")
        if mark.answer_changed:
            notes.append(f"The answer changed after staff marked {id}.")
    return Grade(
        student=student,
        result=result,
        status=status,
        marks=marks,
        points=points,
        unmarked=[id for id in by_staff if waits and points[id] is None],
        raw_score=raw,
        days_late=late.days,
        penalty=penalty,
        final_score=None if raw is None else round(raw - penalty, 4),
        lateness=late.sentence,
        notes=notes,
    )
