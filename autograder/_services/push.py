"""`push`: makes a plan, and carries it out. Each step reads the LMS first, so it can be redone."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from .._errors import UserError
from .._export.outgoing import Options
from .._export.plan import Delivery, Plan, is_same, make_plan
from .._lms.connection import connected
from .._lms.system import Hiccup, Posted, Refused, Streak, WebService
from .._model.records import Link, Pushed
from .._model.words import counted
from .._sheets import show_number
from .._store.database import back_up
from .._web.pages import feedback_renderer
from .graded_class import GradedClass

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
    graded: GradedClass, options: Options, token: str, console: Console
) -> Iterator[Plan]:
    """What a push would send. The connection to the LMS stays open, to carry it out."""
    with connected(link_of(graded), token, console) as service:
        render = feedback_renderer(graded.book, graded.folder.path)
        yield make_plan(service, graded.book, render, options)


def carry_out(plan: Plan, graded: GradedClass) -> str:
    """Returns what to tell the person. Raises `UserError` unless everything arrived."""
    service, pushed = plan.service, dict(graded.records.facts.get("pushed", {}))
    for it in plan.current:
        pushed[it.member.id] = _record(it, it.before, it.score)
    # Written first, so that after a kill neither score looks like somebody's change.
    # What --overwrite allows holds for this run alone.
    for it in (it for it in plan.changes if not it.is_forced):
        pushed[it.member.id] = _record(it, it.before, it.before.score, it.score)
    graded.record_sent(it.grade for it in [*plan.current, *plan.changes])
    graded.set_facts({"pushed": pushed})

    groups = defaultdict(list)
    for it in plan.changes:
        groups[it.member.graded_with or (it.member.id,)].append(it)
    outcomes: list[tuple[Delivery, str]] = []
    streak = Streak()

    def deliver(group: list[Delivery]) -> None:
        for it in group:
            try:
                after = _deliver(service, it)
            except Refused as error:
                outcomes.append((it, str(error)))
                streak.note(error)
            else:
                pushed[it.member.id] = _record(it, after, it.score)
                outcomes.append((it, ""))
                streak.note(None)

    stop = []
    try:
        service.connection.each("Sending", deliver, list(groups.values()))
    except UserError as error:
        stop = [str(error)]
    finally:
        graded.set_facts({"pushed": pushed})
        back_up(graded.folder.database)
    failed = [f"  {it.label}: {why}" for it, why in outcomes if why]
    count, what = len(outcomes) - len(failed), "grade and page" if service.takes_pages else "grade"
    if stop or failed:
        said = f"The {what} reached {count} of {counted(len(plan.changes), 'student')}."
        raise UserError("\n".join([said, *failed, *stop, "Push again to try the rest."]))
    return f"Sent the {what} of {counted(count, 'student')}, and read each back." if count else ""


def _record(delivery: Delivery, posted: Posted, *scores: float | None) -> Pushed:
    return {"scores": list(scores), "attempt": delivery.member.attempt, "unread": posted.unread}


def _deliver(service: WebService, delivery: Delivery) -> Posted:
    """Returns what was read back."""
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
