"""What `grade` prints."""

import shlex
from pathlib import Path
from statistics import mean

from rich.console import Console

from .._gradebook.matters import open_matters
from .._gradebook.model import Gradebook
from .._store.records import Result
from .._submissions.listing import some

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
    results = [
        grade.result
        for grade in gradebook.grades
        if grade.result and grade.result["status"] == "graded" and not grade.is_stale
    ]
    is_rest_current = ran < total and not any(grade.is_stale for grade in gradebook.grades)
    rest = f"; {total - ran} unchanged" if is_rest_current else ""
    lines = [f"Graded {ran} of {total} submissions{rest}."]
    if results:
        average = mean(result["score"] for result in results)
        lines.append(f"Mean autograded score: {average:.1f} of {results[0]['max_score']:g}.")
    if gradebook.dropped:
        lines.append(f"These questions do not count: {', '.join(gradebook.dropped)}.")
    if late := [grade.student["id"] for grade in gradebook.grades if grade.days_late]:
        lines.append(f"Late ({len(late)}): {some(late)}")
    if matters := open_matters(gradebook):
        lines += ["", *(line for matter in matters for line in matter.lines()), ""]
    lines.append(f"To mark and settle, run: autograder mark {shlex.quote(str(out))}")
    if "lms" in gradebook.record:
        lines.append(f"To return grades and feedback, run: autograder push {shlex.quote(str(out))}")
    lines.append(f"Open {out / 'report.html'}. The grades are in {out / 'grades.csv'}.")
    for line in lines:
        console.print(line, markup=False)
