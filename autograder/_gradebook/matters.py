"""The open matters of a graded class, most pressing first.

The terminal, the report and `export` all show this one list. What staff have settled is not in it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .._store.records import Doubt
from .model import Grade, Gradebook

# A check is suspect if under a fifth of those who answered pass it, and they are not just a few.
_SUSPECT_SHARE = 0.2
_SUSPECT_ANSWERS = 10

Kind = Literal["changed", "stale", "outdated", "review", "unmarked", "notice"]
"""The first three stop an export, and so does `unmarked`. Work in `review` is left out of it."""


@dataclass(frozen=True)
class Item:
    grade: Grade | None = None
    question: str = ""
    detail: str = ""

    def __str__(self) -> str:
        who = self.grade.student["id"] if self.grade else ""
        return ": ".join(filter(None, [who, self.question, self.detail]))


@dataclass(frozen=True)
class Matter:
    kind: Kind
    title: str
    advice: str
    items: list[Item]
    is_urgent: bool = True

    def lines(self, most: int = 10) -> list[str]:
        """The matter as the terminal shows it."""
        shown = [f"  {item}" for item in self.items[:most]]
        if self.kind == "unmarked":
            shown = [f"  {name}: {count}" for name, count in self.by_question().items()]
        elif len(self.items) > most:
            shown.append(f"  and {len(self.items) - most} more: see the report.")
        # A file's name could hold a terminal's escape codes.
        lines = [f"{self.title.removesuffix('.')}. {self.advice}".strip(), *shown]
        return ["".join(c if c.isprintable() else "?" for c in line) for line in lines]

    def by_question(self) -> Counter[str]:
        return Counter(item.question for item in self.items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def open_matters(gradebook: Gradebook) -> list[Matter]:
    grades = gradebook.grades
    groups = (_out_of_date(gradebook), _doubts(grades), _marks(grades), _notices(gradebook))
    return [matter for group in groups for matter in group if matter.items]


def _out_of_date(gradebook: Gradebook) -> Iterator[Matter]:
    items = [Item(detail=change) for change in gradebook.changes]
    yield Matter(
        "changed",
        f"{counted(len(items), 'change')} since grading",
        "Run `autograder grade` again, or give `export` --as-graded to leave that out.",
        items,
    )
    # A `(total)` may be older than the work, so it settles only what the folder cannot regrade.
    items = [
        Item(it) for it in gradebook.grades if it.is_stale and (it.files or it.final_score is None)
    ]
    yield Matter(
        "stale",
        f"{counted(len(items), 'result')} out of date",
        "The work or the assignment has changed, or a run was stopped. Run `autograder grade` "
        "again, with these students' files among its paths.",
        items,
    )
    items = [
        Item(grade, name, f"The mark is {mark.points:g}. {mark.outdated}")
        for grade in gradebook.grades
        for name, mark in grade.marks.items()
        if mark.outdated
    ]
    yield Matter(
        "outdated",
        f"{counted(len(items), 'mark')} to confirm",
        "In marks.csv, edit each one's points or comment, or delete its row.",
        items,
    )


def _doubts(grades: list[Grade]) -> Iterator[Matter]:
    groups: dict[tuple[bool, str], tuple[Doubt, list[Item]]] = {}
    for grade in grades:
        for doubt in grade.result["doubts"] if grade.result and not grade.is_stale else []:
            is_notice = not doubt["questions"]
            is_open = any(grade.points.get(name) is None for name in doubt["questions"])
            if is_notice or (is_open and grade.final_score is None):
                _, items = groups.setdefault((is_notice, doubt["id"]), (doubt, []))
                items.append(Item(grade, detail=doubt["detail"]))
    for (is_notice, _), (doubt, items) in sorted(
        groups.items(), key=lambda group: (group[0][0], -len(group[1][1]), group[0][1])
    ):
        title = counted(len(items), "submission") + " to review" * (not is_notice)
        kind: Kind = "notice" if is_notice else "review"
        yield Matter(kind, f"{title}: {doubt['label']}", doubt["advice"], items, not is_notice)


def _marks(grades: list[Grade]) -> Iterator[Matter]:
    items = [
        Item(grade, name)
        for grade in grades
        for name, mark in grade.marks.items()
        if mark.answer_changed and not mark.outdated
    ]
    yield Matter(
        "notice",
        f"{counted(len(items), 'mark')} on an answer that has changed",
        "The mark still counts. To confirm it, edit its points or its comment in marks.csv.",
        items,
    )
    items = [Item(grade, name) for grade in grades for name in grade.unmarked]
    yield Matter(
        "unmarked",
        f"{counted(len(items), 'answer')} to mark",
        "Read them on each question's page in written/, and enter the points in marks.csv.",
        items,
        is_urgent=False,
    )


def _notices(gradebook: Gradebook) -> Iterator[Matter]:
    def notice(title: str, advice: str, is_urgent: bool = False) -> Matter:
        return Matter("notice", title, advice, items, is_urgent)

    grades = gradebook.grades
    items = [Item(it) for it in grades if it.status == "missing" and it.final_score is None]
    yield notice(
        f"{counted(len(items), 'student')} handed in nothing",
        "Missing is not a zero. To give one, enter a (total) of 0 in marks.csv.",
    )
    items = [Item(it) for it in grades if it.is_lateness_open]
    yield notice(
        f"{counted(len(items), 'submission')} flagged late",
        "The download says so, but nothing was deducted. Enter an extension or a (total).",
    )
    items = [Item(detail=note) for note in gradebook.record["notes"]]
    yield notice(f"{counted(len(items), 'note')} on the download", "")

    results = [grade.result for grade in grades if grade.result]
    lapsed = Counter(name for it in results for name, held in it["protections"].items() if not held)
    items = [
        Item(detail=f"{name}: off for {counted(count, 'submission')}")
        for name, count in sorted(lapsed.items())
    ]
    yield notice(
        f"{counted(len(items), 'sandbox protection')} did not hold",
        "The grading machine could not enforce these while students' code ran.",
        "files" in lapsed,
    )
    items = list(_suspect_checks(grades))
    yield notice(
        f"{counted(len(items), 'check')} that nearly everyone fails",
        "See that the check asks for no more than the handout does.",
    )


def _suspect_checks(grades: list[Grade]) -> Iterator[Item]:
    ran: Counter[tuple[str, str, bool]] = Counter()
    passed = ran.copy()
    for grade in grades:
        for name, answer in grade.decided_answers.items():
            for check in answer["checks"] if answer["answered"] else []:
                ran[name, check["name"], check["public"]] += 1
                passed[name, check["name"], check["public"]] += check["passed"]
    for key, count in ran.items():
        if count >= _SUSPECT_ANSWERS and passed[key] < _SUSPECT_SHARE * count:
            yield Item(None, key[0], f"{key[1]}: {passed[key]} of {count} pass")
