"""What class.json says of an assignment, so that the results folder needs no course folder."""

from dataclasses import asdict

from .._authoring.environment import environment
from .._authoring.handout import prompt
from .._authoring.homework import Homework
from .._gradebook.mark_memory import digest
from .._judge.kinds import AnyHomework
from .._model.students import Student
from .._otter.manual import prompt_in
from .._store.records import FORMAT, ClassRecord, QuestionInfo
from .intake import Intake


def class_record(
    homework: AnyHomework, students: list[Student], intake: Intake, notes: list[str]
) -> ClassRecord:
    installed = environment(homework.settings.packages)
    late = homework.settings.late
    record: ClassRecord = {
        "format": FORMAT,
        "assignment": homework.name,
        "title": homework.settings.title,
        "questions": [_question(homework, q.name, float(q.points)) for q in homework.questions],
        "late": asdict(late) if late else None,
        "students": students,
        "notes": notes,
        "versions": homework.versions
        | {"environment": ", ".join(f"{name} {version}" for name, version in installed.items())},
        "attempts": dict(sorted(intake.attempts.items())),
    }
    if not isinstance(homework, Homework):
        record["otter"], record["warnings"] = homework.record, homework.warnings
        if homework.scale:
            record["scale"] = homework.scale
    return record


def _question(homework: AnyHomework, name: str, points: float) -> QuestionInfo:
    question = homework.by_staff.get(name)
    if question is None:
        info: QuestionInfo = {"id": name, "points": points, "by_staff": False, "model_answer": ""}
        if isinstance(homework, Homework):
            info["prompt"] = prompt(homework.cells, name)
        return info
    code = f"\n\n```python\n{question.plot_code}\n```" if question.plot_code else ""
    return {
        "id": name,
        "points": points,
        "by_staff": True,
        "model_answer": question.model_answer + code,
        "prompt": prompt(homework.cells, name)
        if isinstance(homework, Homework)
        else prompt_in(homework.blocks[name]),
        "rubric": [
            {"id": digest(text), "text": text, "points": worth}
            for text, worth in question.rubric.items()
        ],
        "extra_credit": bool(question.extra_credit),
    }
