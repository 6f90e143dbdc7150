"""What `grade` prints."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from .._gradebook.gradebook import Gradebook
from .._gradebook.matters import matter_lines, open_matters
from .._model.assignment import Scale
from .._model.results import Result, holds, total_score
from .._submissions.listing import some
from .changes import Ungraded
from .grades_csv import autograded_score

_REASONS = {"autograder": "the autograder's version"}


def describe_move(student: str, before: Result, after: Result, scale: Scale | None) -> str:
    """How a regrade changed a student's autograded score, and why. It is "" if it did not."""

    def standing(result: Result) -> str:
        return "needs review" if holds(result) else f"{total_score(result, scale)[0]:g}"

    old, new = ({name: q["score"] for name, q in r["questions"].items()} for r in (before, after))
    moved = [
        f"{name} {old.get(name, 0):g} -> {new.get(name, 0):g}"
        for name in old | new
        if old.get(name, 0) != new.get(name, 0)
    ]
    if not moved and bool(holds(before)) == bool(holds(after)):
        return ""
    changed = [
        _REASONS.get(name, f"the {name}")
        for name, version in after["graded_from"].items()
        if before["graded_from"].get(name) != version
    ]
    why = f"{' and '.join(changed)} changed" if changed else "it was tried again"
    detail = f" ({some(moved, 4)})" if moved else ""
    return f"{student}: {standing(before)} -> {standing(after)}, because {why}{detail}."


def summary_lines(book: Gradebook, changes: Sequence[Ungraded], ran: int, out: Path) -> list[str]:
    """`ran` counts the submissions that this run graded."""
    roll, grades, assignment = book.records.roll, book.grades.values(), book.rules.assignment
    total = len({roll.submission_of(it.id) for it in grades if it.student["handed_in"]})
    is_rest_current = ran < total and not any(grade.is_stale for grade in grades)
    rest = f"; {total - ran} unchanged" if is_rest_current else ""
    lines = [f"Graded {ran} of {total} submissions{rest}."]
    if scores := [it for grade in grades if (it := autograded_score(grade, book)) is not None]:
        most = assignment.total(assignment.autograded)
        lines.append(f"Mean autograded score: {mean(scores):.1f} of {most:g}.")
    if book.rules.dropped:
        lines.append(f"These questions do not count: {', '.join(book.rules.dropped)}.")
    if late := [grade.id for grade in grades if grade.late.days]:
        lines.append(f"Late ({len(late)}): {some(late)}")
    if matters := open_matters(book, [change.sentence for change in changes]):
        lines += ["", *(line for matter in matters for line in matter_lines(matter)), ""]
    lines.append(f"To mark and settle, run: autograder mark {shlex.quote(str(out))}")
    if "link" in book.records.facts:
        lines.append(f"To return grades and feedback, run: autograder push {shlex.quote(str(out))}")
    return [*lines, f"Open {out / 'report.html'}. The grades are in {out / 'grades.csv'}."]
