"""The open matters of a graded class, most pressing first.

The terminal, the report, `export` and `push` all show this one list. Nothing settled is in it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from .._store.records import Doubt
from .._times import span_in_words
from .mark_memory import digest
from .model import Grade, Gradebook

# A check is suspect if under a fifth of those who answered pass it, and they are not just a few.
_SUSPECT_SHARE = 0.2
_SUSPECT_ANSWERS = 10
_MOST_SHOWN = 10
_WHERE = "in `autograder mark`"

Kind = Literal["changed", "stale", "outdated", "review", "unmarked", "notice"]
"""The first three stop an export, and so does `unmarked`. Work in `review` is left out of it."""
Remedy = Literal["", "confirm", "zero", "days", "draft", "note"]
"""Which of the app's forms settles a matter. Only one with `note` can be put away unsettled."""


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
    remedy: Remedy = ""

    def key(self, item: Item) -> str:
        """The same for as long as a notice says the same of the same student."""
        return digest(self.advice, str(item))

    def lines(self) -> list[str]:
        """The matter as the terminal shows it."""
        shown = [f"  {item}" for item in self.items[:_MOST_SHOWN]]
        if self.kind == "unmarked":
            shown = [f"  {name}: {count}" for name, count in self.by_question().items()]
        elif len(self.items) > _MOST_SHOWN:
            shown.append(f"  and {len(self.items) - _MOST_SHOWN} more: see the report.")
        # A file's name could hold a terminal's escape codes.
        lines = [f"{self.title.removesuffix('.')}. {self.advice}".strip(), *shown]
        return ["".join(c if c.isprintable() else "?" for c in line) for line in lines]

    def by_question(self) -> Counter[str]:
        return Counter(item.question for item in self.items)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def open_matters(gradebook: Gradebook) -> list[Matter]:
    groups = (_out_of_date, _doubts, _drafts, _marks, _notices)
    return [matter for group in groups for matter in group(gradebook) if matter.items]


def _notice(noun: str, title: str, advice: str, items: list[Item], book: Gradebook) -> Matter:
    """Something that staff need only know of. `title` has a place for the count of `noun`."""
    matter = Matter("notice", "", advice, items, False, "note")
    items = [item for item in items if matter.key(item) not in book.noted] if book.noted else items
    return replace(matter, title=title.replace("{}", counted(len(items), noun), 1), items=items)


def _out_of_date(gradebook: Gradebook) -> Iterator[Matter]:
    items = [Item(detail=change) for change in gradebook.changes]
    yield Matter(
        "changed",
        f"{counted(len(items), 'change')} since grading",
        "Run `autograder grade` again, or give `export` or `push` --as-graded to leave that out.",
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
        if mark.outdated and name not in gradebook.rulings
    ]
    yield Matter(
        "outdated",
        f"{counted(len(items), 'mark')} to confirm",
        f"Keep or change each one {_WHERE}.",
        items,
        remedy="confirm",
    )


def _doubts(gradebook: Gradebook) -> Iterator[Matter]:
    groups: dict[tuple[bool, str], tuple[Doubt, list[Item]]] = {}
    for grade in gradebook.grades:
        for doubt in grade.result["doubts"] if grade.result and not grade.is_stale else []:
            is_notice = not doubt["questions"]
            is_open = any(grade.points.get(name) is None for name in doubt["questions"])
            if is_notice or (is_open and grade.final_score is None):
                _, items = groups.setdefault((is_notice, doubt["id"]), (doubt, []))
                items.append(Item(grade, detail=doubt["detail"]))
    for (is_notice, _), (doubt, items) in sorted(
        groups.items(), key=lambda group: (group[0][0], -len(group[1][1]), group[0][1])
    ):
        label, advice = doubt["label"], doubt["advice"]
        if is_notice:
            yield _notice("submission", f"{{}}: {label}", advice, items, gradebook)
        else:
            title = f"{counted(len(items), 'submission')} to review: {label}"
            yield Matter("review", title, advice, items)


def _drafts(gradebook: Gradebook) -> Iterator[Matter]:
    items = [Item(grade) for grade in gradebook.grades if grade.is_draft_open]
    title = f"{counted(len(items), 'student')} left a draft, and never submitted it"
    advice = f"No grade goes out for a draft. Count it or give a zero {_WHERE}."
    yield Matter("review", title, advice, items, remedy="draft")


def _marks(gradebook: Gradebook) -> Iterator[Matter]:
    marks = [(it, name, mark) for it in gradebook.grades for name, mark in it.marks.items()]
    items = [
        Item(it, name) for it, name, mark in marks if mark.answer_changed and not mark.outdated
    ]
    yield Matter(
        "notice",
        f"{counted(len(items), 'mark')} on an answer that has changed",
        f"The mark still counts. Keep or change it {_WHERE}.",
        items,
        remedy="confirm",
    )
    items = [
        Item(it, name, f"Its {mark.points:g} took the place of {mark.replaced}.")
        for it, name, mark in marks
        if mark.replaced
    ]
    title = "marks.csv wrote over {} from the app"
    yield _notice("mark", title, "The later mark counts.", items, gradebook)
    yield from _prices(gradebook)
    items = [Item(grade, name) for grade in gradebook.grades for name in grade.unmarked]
    title = f"{counted(len(items), 'answer')} to mark"
    yield Matter("unmarked", title, f"Mark them {_WHERE}.", items, is_urgent=False)


def _prices(gradebook: Gradebook) -> Iterator[Matter]:
    grades = {grade.student["id"]: grade for grade in gradebook.grades}
    items = [Item(grades[student], name) for student, name in gradebook.strayed]
    advice = f"A regrade found another cause, so the checks' cost counts. Set one {_WHERE}."
    yield _notice("answer", "Staff's price no longer reaches {}", advice, items, gradebook)
    items = [
        Item(grades[student], name, detail)
        for student, name, detail in gradebook.priced_unseen
        if name in grades[student].decided_answers
        and name not in grades[student].marks
        and name not in gradebook.rulings
    ]
    advice = (
        "The cause is the same, but the work may not be. Read the code. If the price does not "
        f"fit, override the score {_WHERE}."
    )
    yield _notice(
        "answer", "Staff's price reaches {} that it was not set on", advice, items, gradebook
    )


def _notices(gradebook: Gradebook) -> Iterator[Matter]:
    grades = gradebook.grades
    elsewhere = "The LMS lists work of theirs, but it is not in the download."
    items = [
        Item(it, detail=elsewhere * ("time" in it.student.get("lms", {})))
        for it in grades
        if it.status == "missing" and it.final_score is None
    ]
    title = f"{counted(len(items), 'student')} handed in nothing"
    advice = f"Missing is not a zero. Give a zero and its reason {_WHERE}."
    yield Matter("notice", title, advice, items, False, "zero")
    items = [
        Item(it, detail=span_in_words(it.student.get("lms", {}).get("seconds_late", 0)))
        for it in grades
        if it.is_lateness_open
    ]
    title = f"{counted(len(items), 'submission')} flagged late"
    advice = f"The download says so, but nothing was deducted. Give the days late {_WHERE}."
    yield Matter("notice", title, advice, items, False, "days")
    items = [Item(it, detail=it.late_dispute) for it in grades if it.late_dispute]
    advice = "The late policy counts. Check its due time and its zone against the LMS."
    yield _notice("submission", "The lateness of {} is in doubt", advice, items, gradebook)
    items = [Item(detail=note) for note in gradebook.record["notes"]]
    yield _notice("note", "{} on the download", "", items, gradebook)

    said = [gradebook.record.get("preflight", ""), *gradebook.record.get("warnings", [])]
    items = [Item(detail=warning) for warning in said if warning]
    yield _notice("warning", "{} about the otter zip", "", items, gradebook)

    results = [grade.result for grade in grades if grade.result]
    lapsed = Counter(name for it in results for name, held in it["protections"].items() if not held)
    items = [
        Item(detail=f"{name}: off for {counted(count, 'submission')}")
        for name, count in sorted(lapsed.items())
    ]
    advice = "The grading machine could not enforce these while students' code ran."
    matter = _notice("sandbox protection", "{} did not hold", advice, items, gradebook)
    yield replace(matter, is_urgent="files" in lapsed)
    items = [item for item in _suspect_checks(grades) if item.question not in gradebook.rulings]
    advice = "See that the check asks for no more than the handout does."
    yield _notice("check", "{} that nearly everyone fails", advice, items, gradebook)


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
