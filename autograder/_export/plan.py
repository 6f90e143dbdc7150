"""What a push would change in the LMS, and whom it would leave alone."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .._checks.findings import Finding
from .._gradebook.grade import Grade, Gradebook
from .._lms.system import Member, Page, Posted, WebService, page_name
from .._model.records import Pushed
from .._model.words import counted, digest
from .._sheets import show_number
from .._submissions.files import printable
from .outgoing import NotReady, Options, Outgoing, told
from .wording import Who

_CHANGED_THERE = told("Somebody else gave or changed the grade there", "To replace it, {}.")
_UNREAD = told(
    "May have feedback that the LMS hides until it is released", "To replace its files, {}."
)
_SHARED = told(
    "In a group whose members would not all get one grade",
    "In the assignment's settings, choose to grade each student individually.",
)


@dataclass(frozen=True)
class Delivery:
    """One student's grade and page to push, with what the LMS held before."""

    member: Member
    grade: Grade
    score: float
    page: Page
    before: Posted
    is_forced: bool = False
    """Whether it goes only because of --overwrite."""

    @property
    def who(self) -> Who:
        return Who.of(self.grade)

    @property
    def is_plain(self) -> bool:
        """Whether it replaces no score, and nobody's marking."""
        return not self.is_forced and (self.before.score is None or self.has_score(self.before))

    def has_score(self, posted: Posted) -> bool:
        return is_same(posted.score, self.score)

    def is_done(self, posted: Posted, takes_pages: bool) -> bool:
        return self.has_score(posted) and (posted.pages == [self.page.name] or not takes_pages)


def is_same(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else abs(one - other) < 0.005


@dataclass(frozen=True)
class Plan:
    """What a push would do, worked out before anything is sent."""

    service: WebService
    outgoing: Outgoing
    changes: list[Delivery]
    current: list[Delivery]
    """The deliveries that the LMS already holds."""
    theirs: list[Grade]
    """The grades that stay here, since the LMS holds somebody else's grade."""
    scores_there: dict[Who, float | None]
    """What the LMS holds for each student whom it lists."""
    mates: dict[Who, float]
    """What it passes on to those members of a group whom it does not list."""

    @property
    def digest(self) -> str:
        """A digest of what would be sent, and of the scores that it would replace."""
        return digest([(it.member.id, it.before.score, it.page.name) for it in self.changes])

    def lines(self) -> list[str]:
        """The plan as a terminal shows it."""
        service, student = self.service, self.outgoing.options.wording.student
        lines = [printable(f"{service.title}: {service.name} ({service.url})")]
        if self.changes:
            lines.append(f"To send to {counted(len(self.changes), 'student')}:")
            # A grade that is replaced matters most, so it comes last, nearest to the question.
            changes = sorted(self.changes, key=lambda it: it.is_plain, reverse=True)
            lines += [printable(f"  {student(it.who)}: {self._change(it)}") for it in changes]
        if self.current:
            lines.append(f"Already up to date: {counted(len(self.current), 'student')}.")
        lines += [*self.outgoing.lines(), *self.outgoing.still_to_do()]
        return [*lines, "", *self.cautions()]

    def cautions(self) -> list[str]:
        """What staff should know of the whole push before they send it."""
        service, lines = self.service, list(self.service.cautions)
        if count := sum(bool(it.before.unread) for it in self.changes) * service.takes_pages:
            lines.append(
                f"{service.title} does not show unreleased feedback files. Any that staff have "
                f"added for {count} of these students will be lost. To keep them, release first."
            )
        return [*lines, *self._visibility()]

    def _change(self, delivery: Delivery) -> str:
        score, before = show_number(delivery.score), delivery.before
        if delivery.has_score(before):
            return f"stays at {score}, with a new page"
        old = show_number(before.score) or "no grade"
        if before.score is None and delivery.member.attempt > 1:
            old += " for this attempt"
        forced = ", in place of somebody else's marking" if delivery.is_forced else ""
        return f"{old} -> {score} of {self.service.maximum:g}{forced}"

    def _visibility(self) -> Iterator[str]:
        counts = Counter(it.before.is_visible for it in self.changes)
        whom = {
            it: "Students" if len(counts) == 1 else f"{n} of these students"
            for it, n in counts.items()
        }
        if True in whom:
            yield f"{whom[True]} will see this at once."
        if None in whom:
            yield f"{whom[None]} will see this at once, unless the gradebook hides the grade."
        if False in whom:
            yield f"{whom[False]} will not see this yet. {self.service.to_show}"


def make_plan(
    service: WebService, book: Gradebook, render: Callable[[Grade], bytes], options: Options
) -> Plan:
    if service.why_no_grades:
        raise NotReady(f"Nothing can be pushed to {service.name}. {service.why_no_grades}")
    outgoing = Outgoing(
        book, options, service.maximum, service.takes_extra_credit, "Pull and grade again."
    )
    outgoing.stop_at_open_matters("pushed")  # What stops everyone need not wait for the LMS.
    members, scores_there = service.members(), dict[Who, float | None]()
    going = list(_going(service, members, outgoing, scores_there))

    def compare(pair: tuple[Member, Grade]) -> Delivery:
        member, grade = pair
        content, score = render(grade), outgoing.score(grade)
        stamp = hashlib.sha256(f"{member.attempt} {score} ".encode() + content).hexdigest()
        page = Page(page_name(stamp), content)
        posted = service.posted(member, page, is_fresh=False)
        return Delivery(member, grade, score, page, posted)

    pushed, free, theirs = book.records.facts.get("pushed", {}), [], []
    for it in service.connection.each("Comparing", compare, going):
        scores_there[it.who] = it.before.score
        why = _whose(it, pushed.get(it.member.id), service)
        if it.before.why_closed:
            outgoing.leave(told(it.before.why_closed), it.who)
        elif why and not options.overwrite:
            there = show_number(it.before.score) or "no grade"
            detail = f"{there} there and {show_number(it.score)} here"
            advice = why.advice.format(options.wording.overwrite)
            outgoing.leave(why.but(detail=detail, advice=advice), it.who)
            if why is _CHANGED_THERE:
                theirs.append(it.grade)
        else:
            free.append(replace(it, is_forced=why is not None))
    free = _whole_groups(free, members, outgoing)
    outgoing.let_go("pushed", [it.grade for it in free])
    done = {it.member.id for it in free if it.is_done(it.before, service.takes_pages)}
    changes = [it for it in free if it.member.id not in done]
    current = [it for it in free if it.member.id in done]
    reached = told(
        f"Not among the students that {service.title} lists for you, but it gives them their "
        "group's grade, with no page",
        "They are inactive, or in another section. Staff of that section can send their page.",
    )
    mates = {Who(*mate): it.score for it in free for mate in it.member.unlisted_mates.items()}
    for mate in mates:
        outgoing.tell(reached, mate)
    return Plan(service, outgoing, changes, current, theirs, scores_there, mates)


def _going(
    service: WebService,
    members: list[Member],
    outgoing: Outgoing,
    scores_there: dict[Who, float | None],
) -> Iterator[tuple[Member, Grade]]:
    """The members whose grade is ready. It lists all others, and fills in `scores_there`."""
    grades = defaultdict(list)
    for grade in outgoing.book.grades.values():
        grades[grade.student["aliases"].get(service.id_kind)].append(grade)
    for member in members:
        own = grades.pop(member.id, [])
        name = Who.of(own[0]) if len(own) == 1 else Who(member.id, member.name)
        scores_there[name] = member.score
        if member.standing.get("is_excused"):
            outgoing.leave(told("Excused"), name)
        elif not own:
            outgoing.leave(told("New in the course", outgoing.how_to_catch_up), name)
        elif len(own) > 1:
            outgoing.leave(told("Graded under two ids", "Enter one grade by hand."), name)
        elif why := outgoing.why_held(own[0], member.standing):
            outgoing.leave(why, name)
        else:
            if own[0].extension and member.standing.get("is_charged"):
                said = f"{service.title} charges them, as it does not know of their extension"
                outgoing.tell(told(said, "Give the extension there too."), name)
            yield member, own[0]
    for grade in (it for rest in grades.values() for it in rest if it.student["handed_in"]):
        outgoing.tell(told(f"Not among {service.title}'s students, so not pushed"), Who.of(grade))


def _whose(delivery: Delivery, pushed: Pushed | None, service: WebService) -> Finding | None:
    """Why what the LMS holds is somebody else's, or None if it may be replaced."""
    before = delivery.before
    if delivery.is_done(before, service.takes_pages):
        return None
    ours = [delivery.score, *(pushed["scores"] if pushed else [])]
    # A new attempt may start without a grade. Otherwise, somebody has cleared it.
    if not pushed or pushed["attempt"] != delivery.member.attempt:
        ours.append(None)
    if not any(is_same(before.score, score) for score in ours):
        return _CHANGED_THERE
    if before.unread and service.takes_pages:
        return _UNREAD  # A new page replaces all files, and nothing shows whether staff added any.
    return _UNREAD if before.unread not in ("", pushed and pushed["unread"]) else None


def _whole_groups(
    free: list[Delivery], members: list[Member], outgoing: Outgoing
) -> list[Delivery]:
    """Where the LMS gives one member's grade to all, it must be right for all."""
    scores, by_group = {it.member.id: it.score for it in free}, defaultdict(set)
    for member in members:
        if member.graded_with and not member.standing.get("is_excused"):
            by_group[member.graded_with].add(scores.get(member.id))
    split = {group for group, found in by_group.items() if len(found) > 1}
    for it in free:
        if it.member.graded_with in split:
            outgoing.leave(_SHARED, it.who)
    return [it for it in free if it.member.graded_with not in split]
