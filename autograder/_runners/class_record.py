"""What class.json says of an assignment, so that the results folder needs no course folder."""

from dataclasses import asdict

from .._authoring.environment import environment
from .._authoring.homework import Homework
from .._store.records import FORMAT, ClassRecord, Student
from .intake import Intake


def class_record(
    homework: Homework, students: list[Student], intake: Intake, notes: list[str]
) -> ClassRecord:
    installed = environment(homework.settings.packages)
    late, by_staff = homework.settings.late, homework.by_staff
    return {
        "format": FORMAT,
        "assignment": homework.name,
        "title": homework.settings.title,
        "questions": [
            {
                "id": question.name,
                "points": float(question.points),
                "by_staff": question.name in by_staff,
                "model_answer": _model_answer(homework, question.name),
            }
            for question in homework.questions
        ],
        "late": asdict(late) if late else None,
        "students": students,
        "notes": notes,
        "versions": homework.versions
        | {"environment": ", ".join(f"{name} {version}" for name, version in installed.items())},
        "attempts": dict(sorted(intake.attempts.items())),
    }


def _model_answer(homework: Homework, name: str) -> str:
    question = homework.by_staff.get(name)
    if question is None:
        return ""
    code = f"\n\n```python\n{question.plot_code}\n```" if question.plot_code else ""
    return question.model_answer + code
