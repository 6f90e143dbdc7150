"""What `grade` prints."""

from pathlib import Path
from statistics import mean

from rich.console import Console

from .._gradebook.model import Gradebook
from .._store.records import Result

_MOST_LISTED = 10
_REASONS = {"autograder": "the autograder's version"}


def describe_move(before: Result, after: Result) -> str:
    def standing(result: Result) -> str:
        return f"{result['score']:g}" if result["status"] == "graded" else "needs review"

    old, new = ({name: q["score"] for name, q in r["questions"].items()} for r in (before, after))
    moved = [
        f"{name} {old.get(name, 0):g} -> {new.get(name, 0):g}"
        for name in old | new
        if old.get(name, 0) != new.get(name, 0)
    ]
    if not moved and before["status"] == after["status"]:
        return ""
    changed = [
        _REASONS.get(name, f"the {name}")
        for name, version in after["graded_from"].items()
        if before["graded_from"].get(name) != version
    ]
    why = f"{' and '.join(changed)} changed" if changed else "it was tried again"
    detail = f" ({', '.join(moved[:4])}{', ...' * (len(moved) > 4)})" if moved else ""
    return f"{after['student']}: {standing(before)} -> {standing(after)}, because {why}{detail}."


def print_summary(gradebook: Gradebook, ran: int, total: int, out: Path, console: Console) -> None:
    grades = gradebook.grades
    results = [g.result for g in grades if g.result and g.result["status"] == "graded"]
    lines = [
        f"Graded {ran} of {total} submissions" + f"; {total - ran} unchanged" * (ran < total) + "."
    ]
    if results:
        average = mean(result["score"] for result in results)
        lines.append(f"Mean autograded score: {average:.1f} of {results[0]['max_score']:g}.")
    review = [grade for grade in grades if grade.status == "needs_review"]
    for grade in review[:_MOST_LISTED]:
        cause = grade.result["notes"][0] if grade.result else "It has no result yet."
        lines.append(f"Needs review: {grade.student['id']}: {cause}")
    if len(review) > _MOST_LISTED:
        lines.append(f"{len(review) - _MOST_LISTED} more need review: see the report.")
    for what, ids in {
        "Handed in nothing": [g.student["id"] for g in grades if g.status == "missing"],
        "The answer changed after it was marked": [
            f"{g.student['id']} ({question})"
            for g in grades
            for question, mark in g.marks.items()
            if mark.answer_changed
        ],
        "Late": [g.student["id"] for g in grades if g.lateness],
    }.items():
        if ids:
            more = ", ..." * (len(ids) > _MOST_LISTED)
            lines.append(f"{what} ({len(ids)}): {', '.join(ids[:_MOST_LISTED])}{more}")
    lines += gradebook.record["notes"][:_MOST_LISTED]
    if unmarked := sum(len(grade.unmarked) for grade in grades):
        lines.append(
            f"Answers without a mark: {unmarked}. Read {out / 'written'}, fill in "
            f"{out / 'marks.csv'}, and run this again."
        )
    lines.append(f"Open {out / 'report.html'}. The grades are in {out / 'grades.csv'}.")
    for line in lines:
        # A file's name could hold a terminal's escape codes.
        console.print("".join(c if c.isprintable() else "?" for c in line), markup=False)
