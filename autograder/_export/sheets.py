"""Final scores, filled into the sheet that was downloaded from the LMS."""

from collections import defaultdict
from pathlib import Path

from .._errors import UserError
from .._gradebook.matters import Matter, open_matters
from .._gradebook.model import Grade, Gradebook
from .._lms.people import Person, identifiers, pair_up, read_people
from .._lms.systems import SHEETS
from .._sheets import Sheet, to_number
from .._store.folder import write_whole
from .._submissions.listing import some


def export_sheet(
    lms: str,
    gradebook: Gradebook,
    sheet: Path,
    out: Path,
    *,
    column: str | None,
    allow_unmarked: bool,
    as_graded: bool = False,
) -> list[str]:
    """Write the filled sheet to `out`, and return what to tell the person."""
    table, kind, people = read_people(sheet)
    if kind != lms:
        raise UserError(f"{sheet} is not {SHEETS[lms].title}. Give that file as it was downloaded.")
    table.each_row()
    if out.exists() and out.samefile(sheet):
        raise UserError(f"{out} is the downloaded sheet. Give --out another name.")
    at, maximum = SHEETS[lms].grade_column(table, gradebook.record, column)
    grades = gradebook.grades
    pairs = pair_up(
        [identifiers(person.aliases) for person in people],
        [identifiers(grade.student["aliases"], grade.student["id"]) for grade in grades],
    )
    if not pairs:
        raise UserError(
            f"No student in {sheet} is among those graded. Check that it is this assignment's "
            "sheet, or grade with a --roster that has both sets of ids."
        )
    scale = maximum / gradebook.max_score if maximum and gradebook.max_score else 1.0

    lists: dict[str, list[str]] = defaultdict(list)
    filled: list[Grade] = []
    for index, person in enumerate(people):
        if index not in pairs:
            who = _who(person.aliases[lms], person.name)
            lists["In the sheet, but matched with no submission; left as they were"].append(who)
            continue
        grade = grades[pairs[index]]
        if closed := SHEETS[lms].why_closed(table, person.row, at):
            lists[f"{closed}; left as they were"].append(_label(grade))
        elif remark := _fill(table, person, at, grade, scale, filled):
            lists[remark].append(_label(grade))
    matched = set(pairs.values())
    for index, grade in enumerate(grades):
        if index not in matched and (grade.student["handed_in"] or grade.final_score is not None):
            lists["Not found in the sheet, so not exported"].append(_label(grade))
    matters = open_matters(gradebook)
    _refuse_open_matters(matters, filled, allow_unmarked, as_graded)
    if waiting := [_label(grade) for grade in filled if grade.unmarked]:
        lists["Exported with unmarked answers, which add nothing"] = waiting
    write_whole(out, table.rewritten())
    lines = [f"Filled in {table.header[at]!r} for {len(filled)} of {len(people)} students: {out}"]
    if abs(scale - 1) > 1e-9:
        lines.append(
            f"Scores were scaled: the assignment has {gradebook.max_score:g} points, "
            f"and the sheet's maximum is {maximum:g}."
        )
    lines += [f"{remark} ({len(who)}): {'; '.join(who)}" for remark, who in lists.items()]
    if matters:
        lines += ["", "Still open:", *(line for matter in matters for line in matter.lines())]
    return lines


def _refuse_open_matters(
    matters: list[Matter], filled: list[Grade], allow_unmarked: bool, as_graded: bool
) -> None:
    """Stop at what is out of date, and at unmarked answers of those who would get a score."""
    exported, lines = {grade.student["id"] for grade in filled}, []
    for matter in matters:
        if matter.kind in ("stale", "outdated") or (matter.kind == "changed" and not as_graded):
            lines += matter.lines()
        elif matter.kind == "unmarked" and not allow_unmarked:
            if items := [i for i in matter.items if i.grade and i.grade.student["id"] in exported]:
                lines.append(
                    f"Answers are unmarked ({some([str(item) for item in items], 5)}). Mark "
                    "them with `autograder mark`, or add --allow-unmarked to export the points "
                    "so far."
                )
    if lines:
        raise UserError("\n".join(["Nothing was exported.", *lines]))


def _fill(
    table: Sheet, person: Person, at: int, grade: Grade, scale: float, filled: list[Grade]
) -> str:
    """Put in one score, if it should go in. Returns what there is to remark."""
    old = table.cell(person.row, at)
    if grade.final_score is None:
        missing = grade.status == "missing"
        return f"{'Handed in nothing' if missing else 'Need review'}; left as they were"
    score = round(grade.final_score * scale, 2)
    text = f"{score:.2f}".replace(".", table.decimal_mark)
    cells = table.rows[person.row]
    cells += [""] * (at + 1 - len(cells))
    cells[at] = text
    filled.append(grade)
    return "Had another score, which was replaced" if old and to_number(old) != score else ""


def _label(grade: Grade) -> str:
    return _who(grade.student["id"], grade.student["name"])


def _who(id: str, name: str) -> str:
    return f"{id} ({name})" if name else id
