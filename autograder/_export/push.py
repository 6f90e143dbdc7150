"""Carries out a plan. Each step first reads what the LMS holds, so it may be done twice."""

from collections import defaultdict

from .._errors import UserError
from .._gradebook.matters import counted
from .._lms.service import Hiccup, Posted, Refused, Streak, WebService
from .._model.students import Link
from .._sheets import show_number
from .._store.folder import ResultsFolder
from .._store.pushed import Pushed, read_pushed, write_pushed
from .plan import Delivery, Plan, is_same

_TRIES = 4


def link_of(folder: ResultsFolder) -> Link:
    record = folder.graded_class()
    if "lms" not in record:
        raise UserError(
            f"The work in {folder.path} did not come from `autograder pull`, so its assignment's "
            "address is not known. Pull it and grade that folder, or use `autograder export`."
        )
    return record["lms"]


def carry_out(plan: Plan, folder: ResultsFolder) -> str:
    """Returns what to tell the person. Raises `UserError` unless everything arrived."""
    service, pushed = plan.service, read_pushed(folder)
    for it in plan.current:
        pushed[it.member.id] = _record(it, it.before, it.score)
    # Written first, so that after a kill neither score looks like somebody's change.
    # What --overwrite allows holds for this run alone.
    for it in (it for it in plan.changes if not it.is_forced):
        pushed[it.member.id] = _record(it, it.before, it.before.score, it.score)
    write_pushed(folder, pushed)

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
        write_pushed(folder, pushed)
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
