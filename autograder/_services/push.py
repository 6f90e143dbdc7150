"""`push`: makes a plan, and carries it out. Each step reads the LMS first, so it can be redone."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console

from .._errors import UserError
from .._export.outgoing import NotReady, Options
from .._export.plan import Delivery, Plan, is_same, make_plan
from .._export.status import Sending, Sent, as_left, failure_of, record_in, sending_now
from .._lms.connection import connected
from .._lms.system import Hiccup, Posted, Refused, Streak, WebService
from .._lms.systems import SERVICES
from .._model.records import Link, Pushed
from .._model.words import counted
from .._sheets import show_number
from .._store.database import back_up
from .._web.pages import feedback_renderer
from .graded_class import GradedClass
from .sent import changing_sent_record

_TRIES = 4


def link_of(graded: GradedClass) -> Link:
    if "link" not in graded.records.facts:
        raise UserError(
            f"The work in {graded.folder.path} did not come from `autograder pull`, so its "
            "assignment's address is not known. Pull it and grade that folder, or use "
            "`autograder export`."
        )
    return graded.records.facts["link"]


@contextmanager
def planned_push(
    graded: GradedClass, options: Options, token: str, console: Console, sender: str | None
) -> Iterator[Plan]:
    """What a push would send. The connection to the LMS stays open, to carry it out.

    `sender` is who means to send it, or None for a preview, whose failure is not recorded.
    """
    link = link_of(graded)
    with ExitStack() as stack:
        try:
            # An error passes through `connected` first, which takes the token out of it.
            with ExitStack() as opening:
                service = opening.enter_context(connected(link, token, console))
                render = feedback_renderer(graded.book, graded.folder.path)
                plan = make_plan(service, graded.book, render, options)
                stack.push(opening.pop_all())
        except UserError as error:
            if sender is not None and not isinstance(error, NotReady):
                with changing_sent_record(graded) as record:
                    sending = sending_now(sender, SERVICES[link["name"]].title)
                    record["failure"] = failure_of(sending, str(error))
            raise
        yield plan


def carry_out(plan: Plan, graded: GradedClass, sender: str) -> str:
    """Send a plan's grades, and return what to tell the user.

    Raises `UserError` unless everything arrived.
    """
    service, pushed = plan.service, dict(graded.records.facts.get("pushed", {}))
    for it in plan.current:
        pushed[it.member.id] = _record(it, it.before, it.score)
    # Written first, so that after a kill neither score looks like somebody's change.
    # What --overwrite allows holds for this run alone.
    for it in (it for it in plan.changes if not it.is_forced):
        pushed[it.member.id] = _record(it, it.before, it.before.score, it.score)
    progress = _Progress(plan, graded, sending_now(sender, service.title))
    progress.store_start()
    graded.record_sent(it.grade for it in [*plan.current, *plan.changes])
    graded.set_facts({"pushed": pushed})

    groups = defaultdict(list)
    for it in plan.changes:
        groups[it.member.graded_with or (it.member.id,)].append(it)
    streak = Streak()

    def deliver(group: list[Delivery]) -> None:
        for it in group:
            progress.begun.add(it.grade.id)
            try:
                after = _deliver(service, it)
            except Refused as error:
                progress.refused[it.grade.id] = service.connection.showable(str(error))
                streak.note(error)
            else:
                pushed[it.member.id] = _record(it, after, it.score)
                progress.arrived.add(it.grade.id)
                streak.note(None)

    stop = "It was interrupted."
    try:
        service.connection.each("Sending", deliver, list(groups.values()))
        stop = ""
    except UserError as error:
        stop = service.connection.showable(str(error))
    finally:
        count = len(progress.arrived)
        what = "grade and page" if service.takes_pages else "grade"
        reached = f"The {what} reached {count} of {counted(len(plan.changes), 'student')}."
        graded.set_facts({"pushed": pushed})
        progress.store_end(f"{reached} {stop}".strip() if stop or progress.refused else "")
        back_up(graded.folder.database)
    if stop or progress.refused:
        student = plan.outgoing.options.wording.student
        whys = ((it.who, progress.refused.get(it.grade.id)) for it in plan.changes)
        failed = [f"  {student(who)}: {why}" for who, why in whys if why]
        lines = [reached, *failed, stop, "Push again to try the rest."]
        raise UserError("\n".join(filter(None, lines)))
    return f"Sent the {what} of {counted(count, 'student')}, and read each back." if count else ""


class _Progress:
    """How far one push has got, for the record that the overview shows."""

    def __init__(self, plan: Plan, graded: GradedClass, sending: Sending) -> None:
        self._plan, self._graded, self._sending = plan, graded, sending
        self._earlier = record_in(graded.records.facts)["grades"]
        self.begun: set[str] = set()
        self.arrived: set[str] = set()
        self.refused: dict[str, str] = {}
        """Why, by student."""

    def store_start(self) -> None:
        """Store what a kill must leave behind: an unfinished push, with grades in doubt."""
        with changing_sent_record(self._graded) as record:
            record["grades"] |= self._fates({it.grade.id for it in self._plan.changes})
            record["failure"] = failure_of(self._sending, "")

    def store_end(self, cause: str) -> None:
        """Store how the push ended. `cause` is empty if everything arrived."""
        with changing_sent_record(self._graded) as record:
            grades = record["grades"]
            for id in {it.grade.id for it in self._plan.changes} - self.begun:
                grades.pop(id, None)
                if id in self._earlier:
                    grades[id] = self._earlier[id]
            grades |= self._fates(self.begun)
            # A push that finds the LMS just as we knew it has sent nothing.
            if self.arrived or (not cause and grades != self._earlier):
                record["last"] = self._sending
            record["failure"] = failure_of(self._sending, cause, self.refused) if cause else None

    def _fates(self, begun: set[str]) -> dict[str, Sent]:
        plan, book = self._plan, self._plan.outgoing.book
        fates = {grade.id: as_left(grade, book, "theirs") for grade in plan.theirs}
        for grade in (it.grade for it in plan.current):
            fates[grade.id] = as_left(grade, book, "pushed")
        for grade in (it.grade for it in plan.changes if it.grade.id in begun):
            has_arrived = grade.id in self.arrived
            fates[grade.id] = as_left(grade, book, "pushed" if has_arrived else "unconfirmed")
        return fates


def _record(delivery: Delivery, posted: Posted, *scores: float | None) -> Pushed:
    return {"scores": list(scores), "attempt": delivery.member.attempt, "unread": posted.unread}


def _deliver(service: WebService, delivery: Delivery) -> Posted:
    """Send one student's grade and page until the LMS shows them. Returns what was read back."""
    member, page, before = delivery.member, delivery.page, delivery.before
    fault, is_sent = "", False
    for tries in range(_TRIES + 1):
        posted = service.posted(member, page, is_fresh=True)
        if delivery.is_done(posted, service.takes_pages):
            return posted
        is_expected = delivery.has_score(posted) or is_same(posted.score, before.score)
        if posted.why_closed or not is_expected or (not tries and posted.unread != before.unread):
            raise Refused(
                f"Left alone, as it has just changed in {service.title}: {_held(posted)}."
            )
        # After a timeout, a comment may arrive late. Only then does another round help.
        if tries == _TRIES or (is_sent and len(posted.pages) < 2):
            break
        try:
            service.send(member, delivery.score, page)
            fault, is_sent = "", True
        except Hiccup as error:
            fault = str(error)
            service.connection.pause(tries)
    raise Refused(
        fault
        or f"{service.title} took it, but reads back {_held(posted)}. See whether the grade is "
        "locked, overridden or given by a rubric."
    )


def _held(posted: Posted) -> str:
    score = "no grade" if posted.score is None else f"a grade of {show_number(posted.score)}"
    return posted.why_closed.lower() or f"{score} and {counted(len(posted.pages), 'page')}"
