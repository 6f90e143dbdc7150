"""What in a graded class needs a person, most pressing first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from .._gradebook.model import Grade, Gradebook
from .summary import Rates

# A check is suspect if under a fifth of those who answered pass it, and they are not just a few.
_SUSPECT_SHARE = 0.2
_SUSPECT_ANSWERS = 10


@dataclass(frozen=True)
class Item:
    label: str
    link: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Concern:
    title: str
    advice: str
    items: list[Item] = field(default_factory=list)
    is_urgent: bool = False


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def concerns(gradebook: Gradebook, questions: list[Rates]) -> list[Concern]:
    return [concern for concern in _candidates(gradebook, questions) if concern.items]


def _candidates(gradebook: Gradebook, questions: list[Rates]) -> Iterator[Concern]:
    grades = gradebook.grades
    by_staff = [it["id"] for it in gradebook.record["questions"] if it["by_staff"]]

    items = [
        _student(grade, " ".join(grade.result["notes"] if grade.result else grade.notes))
        for grade in grades
        if grade.status == "needs_review"
    ]
    yield Concern(
        f"{counted(len(items), 'submission')} to review",
        "No score until you mend the file and grade again, or enter the points in marks.csv.",
        items,
        is_urgent=True,
    )

    items = [
        _student(grade, name)
        for grade in grades
        for name, mark in grade.marks.items()
        if mark.answer_changed
    ]
    yield Concern(
        f"{counted(len(items), 'mark')} on an answer that has changed",
        "The mark still counts. To confirm it, edit its points or its comment in marks.csv.",
        items,
        is_urgent=True,
    )

    waiting = {name: sum(name in grade.unmarked for grade in grades) for name in by_staff}
    yield Concern(
        f"{counted(sum(waiting.values()), 'answer')} to mark",
        "Read them on each question's page, and enter the points in marks.csv.",
        [
            Item(name, f"written/{quote(name, safe='')}.html", f"{count:,} unmarked")
            for name, count in waiting.items()
            if count
        ],
    )

    items = [_student(it) for it in grades if it.status == "missing" and it.final_score is None]
    yield Concern(
        f"{counted(len(items), 'student')} handed in nothing", "Missing is not a zero.", items
    )

    flagged = [it for it in grades if it.student["late_flag"] and not it.days_late]
    yield Concern(
        f"{counted(len(flagged), 'submission')} flagged late",
        "The download says so, but nothing was deducted.",
        [_student(it, it.lateness) for it in flagged],
    )

    items = [Item("", detail=note) for note in gradebook.record["notes"]]
    yield Concern(f"{counted(len(items), 'note')} on the download", "", items)

    results = [grade.result for grade in grades if grade.result]
    lapsed = [name for it in results for name, held in it["protections"].items() if not held]
    items = [
        Item(name, detail=f"off for {counted(lapsed.count(name), 'submission')}")
        for name in sorted(set(lapsed))
    ]
    yield Concern(
        f"{counted(len(items), 'sandbox protection')} did not hold",
        "The grading machine could not enforce these while students' code ran.",
        items,
        is_urgent="files" in lapsed,
    )

    items = [
        Item(rates.question["id"], "#questions", f"{key[0]}: {rates.passed[key]} of {ran} pass")
        for rates in questions
        for key, ran in rates.ran.items()
        if ran >= _SUSPECT_ANSWERS and rates.passed[key] < _SUSPECT_SHARE * ran
    ]
    yield Concern(
        f"{counted(len(items), 'check')} that nearly everyone fails",
        "See that the check asks for no more than the handout does.",
        items,
    )


def _student(grade: Grade, detail: str = "") -> Item:
    student = grade.student
    link = f"feedback/{quote(student['id'], safe='')}.html" if grade.result else ""
    label = f"{student['name']} ({student['id']})" if student["name"] else student["id"]
    return Item(label, link, detail)
