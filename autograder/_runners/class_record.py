"""What class.json says of an assignment, so that the results folder needs no course folder."""

from dataclasses import asdict

from .._gradebook.mark_memory import digest
from .._model.assignment import Assignment, Question
from .._model.students import Student
from .._sources import Source
from .._store.records import FORMAT, ClassRecord, QuestionInfo
from .intake import Intake


def class_record(
    source: Source, students: list[Student], intake: Intake, notes: list[str]
) -> ClassRecord:
    assignment = source.assignment
    record: ClassRecord = {
        "format": FORMAT,
        "assignment": assignment.name,
        "title": assignment.title,
        "questions": [_question(question) for question in assignment.questions],
        "late": asdict(assignment.late) if assignment.late else None,
        "students": students,
        "notes": notes,
        "versions": assignment.versions,
        "attempts": dict(sorted(intake.attempts.items())),
    }
    if assignment.source_settings:
        record["otter"], record["warnings"] = assignment.source_settings, source.warnings  # type: ignore
    if assignment.scale:
        record["scale"] = asdict(assignment.scale)  # type: ignore
    return record


def stored_assignment(record: ClassRecord | None) -> Assignment | None:
    if record is None:
        return None
    settings = dict(record.get("otter", {}))
    return Assignment(record["assignment"], record["title"], (), source_settings=settings)


def _question(question: Question) -> QuestionInfo:
    info: QuestionInfo = {
        "id": question.id,
        "points": question.points,
        "by_staff": question.by_staff,
        "model_answer": question.model_answer,
        "prompt": question.prompt,
    }
    if question.by_staff:
        items = question.rubric.items()
        info["rubric"] = [{"id": digest(text), "text": text, "points": n} for text, n in items]
        info["extra_credit"] = question.extra_credit
    return info
