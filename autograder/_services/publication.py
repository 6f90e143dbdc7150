"""Publishes grades on the server. Students read a copy, so a later mark stays unseen until then."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from .._errors import UserError
from .._export.outgoing import NotReady, Options, Outgoing, told
from .._export.published import is_current, shown_points
from .._export.wording import Who
from .._gradebook import matters
from .._gradebook.grade import Grade
from .._gradebook.moves import as_sent
from .._gradebook.serving import why_closed
from .._model.records import Facts
from .._model.serving import Published
from .._model.words import counted
from .._web.pages import feedback_renderer
from .graded_class import GradedClass
from .keeping import keep_content, sync_names
from .summary import WAITS_FOR_A_MARKER, entry_of

_STILL_WORKING = told("Have an extension that still runs", "Publish again once it has ended.")
_MAY_HAND_IN = told(
    "Handed in nothing, and still can",
    "Feedback shows the hidden checks. To take no more work, end the handing in, in the app.",
)


class BeforeDue(NotReady):
    """Raised on publishing before the due time. Staff may go on all the same."""


@dataclass(frozen=True)
class Publication:
    """The outcome of publishing a class's grades: a summary, and who was left out."""

    summary: str
    outgoing: Outgoing

    def lines(self) -> list[str]:
        """All that a terminal shows."""
        return [self.summary, *self.outgoing.lines(), *self.outgoing.still_to_do()]


def publish_class(graded: GradedClass, options: Options, *, before_due: bool) -> Publication:
    """Show each student their grade and feedback, by the rules of `export`."""
    records, now = graded.records, datetime.now(timezone.utc)
    if "opening" not in records.facts:
        raise UserError(
            f"{graded.folder.path} is not on a server, so students cannot read it there. Return "
            "its grades with `autograder export` or `autograder push`."
        )
    outgoing = Outgoing(graded.book, options, None, takes_extra_credit=True, how_to_catch_up="")
    grades, withdrawn = [], []
    for grade in graded.book.grades.values():
        if grade.final_score is None and not (grade.excuse or grade.student["handed_in"]):
            may_hand_in = not why_closed(records, [grade.id], now)
            outgoing.leave(
                _MAY_HAND_IN if may_hand_in else told("Handed in nothing"), Who.of(grade)
            )
            withdrawn.append(grade.id)  # They may have had a zero, or been excused.
        elif _is_still_working(grade.id, graded, now):
            outgoing.leave(_STILL_WORKING, Who.of(grade))
        elif not grade.excuse and (why := outgoing.why_held(grade, {})):
            outgoing.leave(why, Who.of(grade))
        else:
            grades.append(grade)
    if grades or not records.facts.get("published", {}).keys() & withdrawn:
        outgoing.let_go("published", grades)
    if not before_due and (doubt := _why_too_early(graded, now)):
        raise BeforeDue(
            f"{doubt} Feedback shows the hidden checks, and those who get it cannot hand in again."
        )
    news = _store(graded, grades, now, withdrawn, restarts_window=True)
    rest = f"; {len(grades) - news:,} unchanged" if news < len(grades) else ""
    return Publication(f"Published {counted(news, 'grade')}{rest}.", outgoing)


def publish_after_reply(graded: GradedClass, students: Sequence[str]) -> str:
    """Bring these students' published grades up to date, or else return why they cannot be."""
    book, now = graded.book, datetime.now(timezone.utc)
    published = book.records.facts.get("published", {})
    grades = [book.grades[id] for id in students if id in published]
    if any(_is_still_working(grade.id, graded, now) for grade in grades):
        return "Their extension still runs."
    for matter in matters.open_matters(book):
        for it in matter:
            if it.effect != "inform" and it.student in students and it.student in published:
                was_so_far = bool(published[it.student]["entry"]["note"])
                if not (was_so_far and it.name in matters.FOR_A_MARKER):
                    return "“To do” has an item about them."
    if any(grade.final_score is None for grade in grades):
        return "They have no score now."
    _store(graded, grades, now, (), restarts_window=False)
    return ""


def _is_still_working(student: str, graded: GradedClass, now: datetime) -> bool:
    """Whether they or a partner have a later due time than the class, which is still to come."""
    own_times = (graded.book.grades[id].extension for id in graded.partners_of(student))
    return any(due and now <= due for due in own_times)


def _why_too_early(graded: GradedClass, now: datetime) -> str:
    records, name = graded.records, graded.folder.name
    if records.late:
        return f"{name} is not due until {records.late.due}." if now < records.late._due_at else ""
    if records.facts["opening"]["is_closed"] or records.facts.get("published"):
        return ""
    return f"{name} has no due time, and the handing in has not been ended."


def _store(
    graded: GradedClass,
    grades: Sequence[Grade],
    now: datetime,
    withdrawn: Collection[str],
    *,
    restarts_window: bool,
) -> int:
    """Store the published copy of each grade, and return how many students get something new.

    With `restarts_window`, a changed grade restarts the time to ask for a regrade.
    """
    book, time, copies = graded.book, now.isoformat(timespec="seconds"), {}
    render, rules = feedback_renderer(book, graded.folder.path), book.rules
    for grade in grades:  # Outside the transaction, which would keep receipts waiting.
        name = ""
        if grade.has_feedback:
            name = hashlib.sha256(page := render(grade)).hexdigest()[:32]
            path = graded.folder.published_page(name)
            keep_content(graded.folder, path, page, syncs_its_name=False)
        # The entry's own note is for staff, and may say why a student is excused.
        note = WAITS_FOR_A_MARKER if grade.unmarked else ""
        copies[grade.id] = Published(
            at=time,
            since=time,
            page=name,
            entry=entry_of(grade, "", False) | {"note": note},
            maximum=book.maximum,
            points=shown_points(grade, book),
            has_work=grade.result is not None,
        )
    if any(copy["page"] for copy in copies.values()):
        sync_names(path.parent)
    with graded.changing() as change:
        book = graded.book
        if any(book.grades.get(grade.id) != grade for grade in grades):
            raise NotReady(
                "Nothing was published: a grade or its work has just changed. Try again."
            )
        earlier = book.records.facts.get("published", {})
        published = {id: it for id, it in earlier.items() if id not in withdrawn}
        for id, copy in copies.items():
            if old := earlier.get(id):
                if not restarts_window or is_current(old, book.grades[id], book):
                    copy["since"] = old["since"]
                if copy | {"at": old["at"]} == old:
                    continue
            published[id] = copy
        change.writer.put_facts(Facts(published=published))
        change.writer.put_accepted({it.id: as_sent(it, rules) for it in grades if not it.excuse})
    return sum(published[id] is copy for id, copy in copies.items())
