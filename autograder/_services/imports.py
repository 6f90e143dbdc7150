"""Turns what changed in marks.csv, extensions.csv and the course's rubrics into decisions.

After its import, a row is a decision like any other. The sheet is not read again to find a grade.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._errors import Faults
from .._gradebook.grade import Gradebook, basis_of
from .._gradebook.late import extended_due, extra_days_of
from .._gradebook.rules import FULL, NONE, class_rules
from .._model.assignment import Assignment, Question
from .._model.decisions import (
    COURSE,
    EXTENSIONS_SHEET,
    MARKS_SHEET,
    TOTAL,
    Action,
    Basis,
    Decision,
    DecisionLog,
    Extension,
    Mark,
    RubricItem,
    RubricRules,
    withdrawal,
)
from .._model.records import Records, Roll, Shown
from .._model.results import holds
from .._model.words import digest
from .graded_class import Change, GradedClass
from .staff_sheets import (
    Rows,
    after_import,
    highest_mark,
    last_imported,
    read_extensions,
    read_marks,
    typed_extension,
)


def import_sheets(graded: GradedClass) -> int:
    """Take in the rows that changed, and return how many. With a faulty row, none is taken in."""
    with graded.changing() as change:
        book, records, faults = graded.book, graded.records, Faults()
        with faults.gathered():
            marks = read_marks(graded.folder, records, book.rules.maxima)
        with faults.gathered():
            extensions = read_extensions(graded.folder, records)
        faults.raise_any()

        imported, last_id = records.facts.get("rows", {}), records.log.last_id
        # A total goes last, since it is given in view of the rows beside it.
        for student, question in sorted(marks, key=lambda key: (key[1] == TOTAL, key)):
            before = last_imported(records, MARKS_SHEET, student, question)
            if before != marks[student, question]:
                _import_mark(change, book, marks, student, question, before)
        for (student, _), cells in sorted(extensions.items()):
            if cells != last_imported(records, EXTENSIONS_SHEET, student):
                _import_extension(change, book, student, cells)
        rows = {
            MARKS_SHEET: after_import(imported.get(MARKS_SHEET, {}), marks, last_id),
            EXTENSIONS_SHEET: after_import(imported.get(EXTENSIONS_SHEET, {}), extensions, last_id),
        }
        change.writer.put_facts({"rows": rows})
        return sum(id > last_id for id in records.log.actions)


def shown_before_regrade(graded: GradedClass, assignment: Assignment, roll: Roll) -> Shown | None:
    """What the pages show now of the answers that are about to be regraded, or None if none is.

    Rows of marks.csv that are not yet imported were typed on this. What a killed run has stored
    stays.
    """
    records = graded.records
    new = Records(assignment, roll)
    regraded = set()
    for id in roll.attempts:
        result = records.results.get(id)
        if not result or result["graded_from"] != new.graded_from(id) or holds(result):
            regraded.add(id)
    if not regraded and assignment == records.assignment:
        return None
    maxima = class_rules(records).maxima
    stored = records.facts.get("shown") or Shown(maxima={}, answers={})
    answers = dict(stored["answers"])
    for id in sorted(regraded - answers.keys()):
        bases = {name: basis_of(records.results.get(id), name, 0) for name in maxima}
        answers[id] = {name: (basis.answer, basis.score) for name, basis in bases.items()}
    return {"maxima": maxima | stored["maxima"], "answers": answers}


def mark_summary(question: str, cells: dict[str, Any]) -> str:
    points = "no points" if cells["points"] is None else f"{cells['points']:g}"
    return f"{question}: gave {points}. {cells['comment']}".strip()


def _import_mark(
    change: Change,
    book: Gradebook,
    rows: Rows,
    student: str,
    question: str,
    before: dict[str, Any] | None,
) -> None:
    cells, log = rows[student, question], book.records.log
    points = cells["points"]
    if points is not None:
        points = min(points, highest_mark(book.rules.maxima[question]))
    # A marker goes by the row's max_points, which may be older than the question's points.
    stated = (
        cells["max_points"] if not before or cells["max_points"] != before["max_points"] else None
    )

    def mark_for(member: str) -> Mark:
        basis = _typed_on(book, member, question)
        return Mark(
            student=member,
            question=question,
            by=MARKS_SHEET,
            basis=basis if stated is None else replace(basis, maximum=stated),
            points=points,
            comment=cells["comment"],
            shared_by="" if member == student else student,
        )

    # An override's reason goes with its points.
    is_reason_left = before == cells | {"points": before and before["points"]} and points is None
    is_reason_left &= question not in book.rules.rubrics
    marks, summary = list[Decision](), mark_summary(question, cells)
    for member in [student, *_sharing(book, rows, student, question)]:
        new, old = mark_for(member), log.get(Mark, question, member)
        is_from_this_row = old and (old.by, old.shared_by) == (MARKS_SHEET, new.shared_by)
        if before and before | {"max_points": cells["max_points"]} == cells:
            # Only max_points was edited. That confirms the scale, and nothing else.
            if old and is_from_this_row and stated is not None:
                marks.append(replace(old, basis=replace(old.basis, maximum=stated)))
        elif is_from_this_row and is_reason_left:
            marks.append(withdrawal(new.key))
        elif old and not is_from_this_row and points is None:
            # A row that holds only a comment takes no points away.
            kept = old.comment.removesuffix(before["comment"] if before else "").strip()
            marks.append(replace(old, comment=f"{kept}\n\n{new.comment}".strip()))
        elif old and not is_from_this_row and member != student and cells["for"] != "group":
            is_reason = old.points is not None and question not in book.rules.rubrics
            marks.append(new if is_reason else replace(new, comment=old.comment))
        else:
            marks.append(new)
    if marks:
        _decide(change, log, Action(MARKS_SHEET, summary, [*marks]))


def _sharing(book: Gradebook, rows: Rows, student: str, question: str) -> Iterator[str]:
    """The other members whom a row covers. A total is for one student, unless the row says so."""
    whom = rows[student, question]["for"]
    if whom == "student" or (question == TOTAL and whom != "group"):
        return
    group = book.records.roll.group_of(student)
    typed = {id: rows[id, question]["points"] for id in group if (id, question) in rows}
    is_agreed = len(set(typed.values()) - {None}) <= 1
    for member in group:
        if member == student or typed.get(member) is not None:
            continue
        mark = book.grades[member].marks.get(question)
        is_free = mark is None or (mark.points is None and typed[student] is not None)
        if whom == "group" or (is_free and is_agreed) or (mark and mark.given.shared_by == student):
            yield member


def _typed_on(book: Gradebook, student: str, question: str) -> Basis:
    """The basis of a row's mark: what the pages showed when it was typed, before any regrade."""
    basis = book.basis(student, question)
    if shown := book.records.facts.get("shown"):
        basis = replace(basis, maximum=shown["maxima"].get(question, basis.maximum))
        if student in shown["answers"]:
            answer, score = shown["answers"][student].get(question, (None, None))
            basis = replace(basis, answer=answer, score=score)
    return basis


def _import_extension(change: Change, book: Gradebook, student: str, cells: dict[str, Any]) -> None:
    policy = book.records.late
    typed = typed_extension(cells["days"], cells["until"], policy)
    extension = Extension(student=student, by=EXTENSIONS_SHEET, **typed)
    due = extended_due(extension, policy, extra_days_of(student, book.records))
    summary = f"Gave an extension until {due:%Y-%m-%d %H:%M}."
    _decide(change, book.records.log, Action(EXTENSIONS_SHEET, summary, [extension]))


def _decide(change: Change, log: DecisionLog, action: Action) -> None:
    """Store the action for an imported row.

    A row that goes back to what it said before may be from an older copy of the sheet. It counts,
    but accepts no move, so whoever sends the grades sees it first.
    """
    first = action.decisions[0]
    said = [by.summary for by, _ in log.standing(first.key) if by.marker == action.marker]
    source = log.source(first.key)
    is_as_it_stands = source and (source.marker, source.summary) == (action.marker, action.summary)
    goes_back = action.summary in said and not is_as_it_stands
    change.decide(action, named=() if goes_back else None, reaches_unsent=False)


def import_rubrics(graded: GradedClass) -> None:
    """Take in the items that the course has declared, repriced or deleted since the last run."""
    with graded.changing() as change:
        records = graded.records
        before = records.facts.get("declared", {})
        questions = [it for it in records.assignment.questions if it.by_staff]
        for question in questions:
            for action in _rubric_changes(question, before.get(question.id, {}), records.log):
                change.decide(action, reaches_unsent=False)
        change.writer.put_facts({"declared": before | {it.id: it.rubric for it in questions}})


def _rubric_changes(
    question: Question, before: dict[str, float], log: DecisionLog
) -> Iterator[Action]:
    name = question.id
    marks = [mark for mark in log.all(Mark) if mark.question == name]
    for text, points in question.rubric.items():
        if before.get(text) != points:
            item = RubricItem(question=name, topic=digest(text), text=text, points=points)
            yield Action(COURSE, f"{name}: declared “{text}” at {points:+g}.", [item])
    for text in sorted(before.keys() - question.rubric.keys()):
        old = log.get(RubricItem, name, topic=digest(text))
        # An item that the course rewords or deletes stays if a mark holds it, or staff changed it.
        if old and _is_courses(old, log) and not any(old.topic in mark.items for mark in marks):
            yield Action(COURSE, f"{name}: removed an item.", [withdrawal(old.key)])

    # The course's items set the direction only until a marker, or a mark, relies on it.
    rules = log.get(RubricRules, name)
    is_free = rules is None or _is_courses(rules, log)
    is_used = any(set(mark.items) - {FULL, NONE} or mark.adjustment is not None for mark in marks)
    starts_full = sum(question.rubric.values()) <= 0
    if is_free and not is_used and starts_full != (rules is None or rules.starts_full):
        start = "full points" if starts_full else "zero"
        rules = RubricRules(question=name, starts_full=starts_full)
        yield Action(COURSE, f"{name}: marks start from {start}.", [rules])


def _is_courses(decision: RubricItem | RubricRules, log: DecisionLog) -> bool:
    source = log.source(decision.key)
    return source is not None and source.marker == COURSE
