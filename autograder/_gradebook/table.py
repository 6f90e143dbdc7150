"""grades.csv: one row for each student."""

from .._folders import write_whole
from .._sheets import as_text, csv_text, show_number
from .._store.folder import ResultsFolder
from .._store.records import total
from .model import Grade, Gradebook

_BEFORE = ["student", "name", "status"]
_AFTER = [
    "score",
    "max_score",
    "unmarked",
    "raw_score",
    "late",
    "days_late",
    "penalty",
    "final_score",
    "max_final_score",
    "notes",
]


def write_grades(gradebook: Gradebook, folder: ResultsFolder) -> None:
    ids = [question["id"] for question in gradebook.record["questions"]]
    # A function may well be called `penalty` or `score`.
    titles = [f"{id} (question)" if id in _BEFORE + _AFTER else id for id in ids]
    rows = [_row(grade, gradebook) for grade in gradebook.grades]
    text = csv_text([_BEFORE + titles + _AFTER, *rows], newline="\n")
    write_whole(folder.path / "grades.csv", text.encode(errors="backslashreplace"))


def _row(grade: Grade, gradebook: Gradebook) -> list[str]:
    student, result, questions = grade.student, grade.result, gradebook.record["questions"]
    notes = [*student["notes"], *(result["notes"] if result else []), *grade.notes, grade.lateness]
    is_scored = result and result["status"] == "graded" and not grade.is_stale
    autograded = {it["id"]: it["points"] for it in questions if not it["by_staff"]}
    return [
        as_text(student["id"]),
        as_text(student["name"]),
        grade.status,
        *(
            "unmarked" if id in grade.unmarked else show_number(grade.points[id])
            for id in (question["id"] for question in questions)
        ),
        show_number(result["score"] if result and is_scored else None),
        show_number(total(gradebook.record, autograded)),
        str(len(grade.unmarked)),
        show_number(grade.raw_score),
        "yes" if grade.lateness else "",
        str(grade.days_late),
        show_number(None if grade.raw_score is None else grade.penalty),
        show_number(grade.final_score),
        show_number(gradebook.max_score),
        as_text(" ".join(" ".join(notes).replace("\0", "").split())),
    ]
