"""An assignment's grades in brief, for the term's table and overview."""

from collections.abc import Sequence

from .._export.published import published_status
from .._export.status import sent_status
from .._gradebook import matters
from .._gradebook.grade import Grade, Gradebook
from .._model.term import Entry, Summary
from .._web.summary import mistakes_across_questions
from .changes import Ungraded, concerned_by

WAITS_FOR_A_MARKER = "answers wait for a marker."
_NOT_FINAL = {
    matters.STALE.name: "the work must be graded again.",
    matters.TO_CONFIRM.name: "a mark must be confirmed.",
    matters.ROW_GONE.name: "a row has gone from a sheet.",
    matters.UNPRICED.name: "staff have yet to say what a mistake costs.",
    matters.MOVED.name: "the grade has changed, and staff have not seen that.",
    matters.REVIEW.name: "the work needs review.",
    matters.DRAFT.name: "the work is a draft.",
    matters.UNMARKED.name: WAITS_FOR_A_MARKER,
    matters.SUGGESTED.name: WAITS_FOR_A_MARKER,
    matters.FLAGGED_LATE.name: "the days late are not known.",
}
"""What each item of the to-do list means for its student's term."""


def costly_days(book: Gradebook) -> dict[str, int]:
    return {id: it.late.costly_days for id, it in book.grades.items() if it.late.costly_days}


def summarize(book: Gradebook, changes: Sequence[Ungraded] = ()) -> Summary:
    """Summarize a class's grades for the term.

    `changes` are those in the course or the downloads that are not graded yet.
    """
    notes = dict.fromkeys(concerned_by(changes, book.grades), _NOT_FINAL[matters.STALE.name])
    to_mark, to_do = 0, len(changes)
    for matter in matters.open_matters(book):
        kind = matter[0].name
        if kind in matters.FOR_A_MARKER:
            to_mark += len(matter)
        elif kind in _NOT_FINAL or kind in (matters.MISSING.name, matters.REQUEST.name):
            to_do += len(matter)
        if kind in _NOT_FINAL:
            for finding in matter:
                notes.setdefault(finding.student, _NOT_FINAL[kind])
    is_group_work = bool(matters.is_group_work(book))
    return {
        "maximum": book.maximum,
        "entries": {
            id: entry_of(it, notes.get(id, ""), is_group_work) for id, it in book.grades.items()
        },
        "costly_days": costly_days(book),
        "to_mark": to_mark,
        "to_do": to_do,
        "sent": _what_has_left(book),
        "mistakes": [
            {"key": it.key, "label": it.label, "students": list(it.students)}
            for it in mistakes_across_questions(book)
        ],
    }


def _what_has_left(book: Gradebook) -> str:
    sent = sent_status(book)
    if "opening" not in book.records.facts:
        return sent.sentence
    has_lms = sent.record["last"] or sent.failure
    return f"{published_status(book).sentence} {sent.sentence if has_lms else ''}".strip()


def entry_of(grade: Grade, note: str, is_group_work: bool) -> Entry:
    late = grade.late
    entry = Entry(
        score=grade.final_score,
        status="graded",
        note=note,
        lateness=late.sentence,
        slip_days=late.slip_days,
    )
    if grade.excuse:
        return entry | {"status": "excused", "note": grade.excuse}
    if grade.final_score is not None:
        return entry
    if grade.student["handed_in"]:
        return entry | {"status": "waiting", "note": note or _NOT_FINAL[matters.REVIEW.name]}
    if is_group_work:
        return entry | {"status": "waiting", "note": "the download does not tell their group."}
    if "time" in grade.student.get("lms", {}):
        return entry | {"status": "waiting", "note": "the LMS has work that is not graded yet."}
    return entry | {"status": "missing"}
