"""A student's grade, and a class's. `grade_of` is the only place where a grade is decided."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from .._model.decisions import (
    TOTAL,
    Basis,
    ClearedPair,
    CountedDraft,
    DaysLate,
    Dismissal,
    Excusal,
    Exemption,
    GroupWork,
    Key,
    Mark,
    Price,
    RubricItem,
    Ruling,
)
from .._model.records import Records, Student, TermRules
from .._model.results import QuestionResult, Result, decided_scores, holds, is_suggested
from .._model.words import digest
from .late import Lateness, allowance_of, lateness
from .rules import Rules, class_rules

_PRINTED_ROUNDING = 0.0051
"""A maximum of 2/3 comes back from a sheet as 0.67."""


def basis_of(result: Result | None, question: str, maximum: float) -> Basis:
    """The `Basis` that a mark on this question would have now.

    `total_basis` adds a total's parts.
    """
    if result is None:
        return Basis(None, None, maximum)
    scores = decided_scores(result)
    if question != TOTAL:
        return Basis(_answer_digest(result, question), scores.get(question), maximum)
    names = sorted([*result["questions"], *result["written"]])
    answers = digest([(name, _answer_digest(result, name)) for name in names])
    return Basis(answers, round(sum(scores.values()), 4) if scores else None, maximum)


def _answer_digest(result: Result, question: str) -> str | None:
    if question in result["written"]:
        return result["written"][question]["digest"]
    if question in result["questions"]:
        return digest(result["questions"][question]["code"])
    return None


def why_outdated(
    mark: Mark, points: float, now: Basis, is_override: bool, is_suggestion: bool = False
) -> str:
    """Why a mark that gives `points` must be confirmed, or "" if its basis has not changed.

    `is_suggestion` means that the current score is only a suggestion. Its agreeing with the mark
    then says nothing about changed code.
    """
    then, why = mark.basis, []
    is_total = mark.question == TOTAL
    if is_total and not points and now.answer is None:
        return ""  # A zero for missing work is right on any scale.
    if abs(then.maximum - now.maximum) > _PRINTED_ROUNDING:
        why.append(f"It was given out of {then.maximum:g}, and the maximum is now {now.maximum:g}.")
    elif is_total and points > now.maximum + _PRINTED_ROUNDING:
        why.append(f"It is above the maximum of {now.maximum:g}.")
    is_unread = is_suggestion and then.answer != now.answer
    if is_override and points == now.score and not is_unread:
        return " ".join(why)  # The checks now agree with it.
    if then.answer is None and now.answer is not None:
        why.append("It was given for missing work, and the student has now handed in.")
    elif then.score != now.score:
        why.append(f"The checks gave {_score(then)} then, and give {_score(now)} now.")
    elif then.answer != now.answer:
        what = "work" if is_total else "code" if is_override else "answer"
        why.append(f"The {what} has changed since.")
    elif later := [name for name, now_at in now.parts.items() if _differs(then, name, now_at)]:
        why.append(f"It leaves out the later marking of {', '.join(later)}.")
    return " ".join(why)


def _differs(basis: Basis, question: str, points: float | None) -> bool:
    return question not in basis.parts or basis.parts[question] != points


def _score(basis: Basis) -> str:
    return "no score" if basis.score is None else f"{basis.score:g}"


Status = Literal["graded", "needs_review", "missing", "excused"]
"""A student who is excused and has handed in all the same is `graded`."""
_DECISIVE = ("submission", "assignment", "reference")


@dataclass(frozen=True)
class CountedMark:
    """A mark, with what it gives under the present rubric."""

    given: Mark
    points: float | None
    """None for a comment alone."""
    items: tuple[RubricItem, ...] = ()
    rubric_sum: float | None = None
    """Before it is kept between 0 and the maximum. None where the points were typed."""
    outdated: str = ""
    """Why staff must confirm it."""


@dataclass(frozen=True)
class Grade:
    """One student's grade, with all that it was worked out from. `grade_of` makes it."""

    student: Student
    result: Result | None
    """With its scores at staff's prices."""
    status: Status
    marks: dict[str, CountedMark]
    """By question, or `TOTAL`."""
    points: dict[str, float | None]
    """What counts for each question. None is unmarked, or not known: never zero."""
    unmarked: list[str]
    """The questions that still wait for a marker: the suggested ones, and then the written."""
    suggested: list[str]
    """The autograded questions in `unmarked`. Each counts with its suggested score meanwhile."""
    raw_score: float | None
    """The points so far. None for work that is missing or held, until staff give it points."""
    late: Lateness
    penalty: float
    final_score: float | None
    extension: datetime | None
    """The due time that staff gave this student, by an extension or an accommodation."""
    has_extension: bool
    """Whether staff gave them one for this assignment, which they can withdraw."""
    excuse: str
    """Why this assignment does not count for them, if it does not. No score then leaves."""
    prices: dict[str, list[Price]]
    """By question, those of staff's prices that apply."""
    is_stale: bool
    """Whether the work has no result for this attempt and this version of the assignment."""
    is_draft_open: bool
    """Whether the work was never submitted, and staff have not said that it counts."""
    files: str
    """The path in the results folder of the zip that holds what was handed in, if it is kept."""

    @property
    def id(self) -> str:
        return self.student["id"]

    @property
    def total(self) -> float | None:
        """The raw score that staff set in place of the sum, if they did."""
        return self.marks[TOTAL].points if TOTAL in self.marks else None

    @property
    def awaits_regrade(self) -> bool:
        """Whether the result is out of date, and the grade must wait for a new run.

        A total that staff set may be older than the work. It ends the wait only where no files are
        kept to grade again.
        """
        return self.is_stale and (bool(self.files) or self.final_score is None)

    @property
    def has_feedback(self) -> bool:
        """Whether the student gets a feedback page. Missing work gets one once it has a mark."""
        return bool(self.result or (self.marks and not self.student["handed_in"]))

    @property
    def decided_answers(self) -> dict[str, QuestionResult]:
        """The autograded answers whose results are current, and not held for review."""
        if self.result is None or self.is_stale:
            return {}
        return {name: self.result["questions"][name] for name in decided_scores(self.result)}


def grade_of(id: str, records: Records, rules: Rules) -> Grade:
    """A student's grade. The same records always give the same one.

    Each question takes the first of: a ruling, a mark, the checks' score at staff's prices.
    The raw score is their sum, unless staff set a total. The late penalty comes off last.
    """
    student, log = records.roll.students[id], records.log
    result = records.results.get(id) if student["handed_in"] else None
    is_stale = student["handed_in"] and _is_stale(id, result, records)

    priced, prices = result, dict[str, list[Price]]()
    if result and not is_stale:
        priced, prices = _at_prices(id, result, rules)
    scores = {} if is_stale else decided_scores(priced)
    marks = _marks(id, result, records, rules)
    total = log.get(Mark, TOTAL, id)
    has_total = total is not None and total.points is not None
    has_work = result is not None or has_total or any(m.points is not None for m in marks.values())
    points = _points(scores, marks, rules, has_work)
    if total:
        now = total_basis(result, {} if is_stale else points, rules)
        why = "" if total.points is None else why_outdated(total, total.points, now, False)
        marks[TOTAL] = CountedMark(total, total.points, outdated=why)

    raw = total.points if total else None
    if raw is None and has_work and not is_stale and _is_complete(points, result, rules):
        raw = rules.assignment.total(points)
    is_draft = student["handed_in"] and student.get("lms", {}).get("is_draft", False)
    is_draft_open = is_draft and not has_total and not log.get(CountedDraft, student=id)
    excusal = log.get(Excusal, student=id)
    excuse = _excuse(student, excusal, raw is not None)
    allowance = allowance_of(id, records)
    if excuse or is_draft_open:  # Work that does not count spends no slip day.
        allowance = allowance._replace(slip_days=0)
    stated, upload = log.get(DaysLate, student=id), records.roll.upload_of(id)
    late = lateness(student, rules.assignment.late, allowance, stated, upload)
    if excuse or is_draft_open:
        late = late._replace(costly_days=0)
    penalty = 0.0 if raw is None else min(raw, round(raw * late.percent / 100, 2))

    to_mark = list(rules.rubrics) if student["handed_in"] or raw is not None else []
    if excusal and not excusal.until_scored:
        to_mark = []
    elif has_total and not (result and scores):
        # The total stands for work that could not be read, so only what was written is marked.
        to_mark = [name for name in to_mark if _is_written(result, name)]
    unmarked = [name for name in to_mark if points[name] is None and name not in rules.dropped]
    suggested = []
    if result and not has_total:
        suggested = _waiting_suggestions(result, scores, marks, prices, rules)
    has_score = raw is not None and result is not None and not is_draft_open
    return Grade(
        student=student,
        result=priced,
        status=_status(student, has_score, bool(excuse)),
        marks=marks,
        points=points,
        unmarked=suggested + unmarked,
        suggested=suggested,
        raw_score=raw,
        late=late,
        penalty=penalty,
        final_score=None if raw is None or is_draft_open else round(raw - penalty, 4),
        extension=allowance.extension,
        has_extension=allowance.is_granted,
        excuse=excuse,
        prices=prices,
        is_stale=is_stale,
        is_draft_open=is_draft_open,
        files=records.kept_files.get(id, ""),
    )


def total_basis(result: Result | None, points: dict[str, float | None], rules: Rules) -> Basis:
    """The `Basis` that a total would have now. `result` is the judge's, before any prices."""
    parts = {name: it for name, it in points.items() if name not in rules.dropped}
    return replace(basis_of(result, TOTAL, rules.maxima[TOTAL]), parts=parts)


def _is_stale(id: str, result: Result | None, records: Records) -> bool:
    """Whether a student who handed in has no result for this attempt and this assignment."""
    if result is None:
        return True
    for key, wanted in records.graded_from(id).items():
        # A new version or machine alone does not void a result whose files the folder lacks.
        if result["graded_from"].get(key) != wanted:
            if key in _DECISIVE or id in records.kept_files:
                return True
    graded = {name: answer["max_score"] for name, answer in result["questions"].items()}
    return graded != records.assignment.autograded


def _at_prices(id: str, result: Result, rules: Rules) -> tuple[Result, dict[str, list[Price]]]:
    """Rescore a result at staff's prices. Also returns the prices that applied, by question."""
    if not rules.prices.questions:
        return result, {}
    answers, applied = dict(result["questions"]), {}
    for name in rules.prices.questions.intersection(decided_scores(result)):
        answers[name], prices = rules.prices.applied(id, name, result)
        if prices:
            applied[name] = prices
    return {**result, "questions": answers}, applied


def _marks(
    id: str, result: Result | None, records: Records, rules: Rules
) -> dict[str, CountedMark]:
    """The student's marks on single questions."""
    marks = {}
    for name in rules.assignment.by_id:
        if (mark := records.log.get(Mark, name, id)) is None:
            continue
        counted, rubric = CountedMark(mark, mark.points), rules.rubrics.get(name)
        if rules.is_dropped_by_course(name):
            counted = CountedMark(mark, None)  # Its comment still serves the student.
        elif rubric and mark.points is None:
            total = rubric.total(mark.items, mark.adjustment)
            points = None if total is None else rubric.bounded(total)
            counted = CountedMark(mark, points, tuple(rubric.held(mark.items)), total)
        if counted.points is not None:
            now = basis_of(result, name, rules.maxima[name])
            is_override, is_suggestion = rubric is None, is_suggested(result, name)
            if why := why_outdated(mark, counted.points, now, is_override, is_suggestion):
                counted = replace(counted, outdated=why)
        if counted.points is not None or mark.comment:
            marks[name] = counted
    return marks


def _points(
    scores: dict[str, float], marks: dict[str, CountedMark], rules: Rules, has_work: bool
) -> dict[str, float | None]:
    """The points that count for each question: a ruling's, else a mark's, else the checks'."""
    points: dict[str, float | None] = {}
    for name, question in rules.assignment.by_id.items():
        own = marks[name].points if name in marks else None
        if own is None:
            own = scores.get(name)
        if has_work and (ruling := rules.rulings.get(name)):
            own = 0.0 if ruling.is_dropped else max(question.points, own or 0)
        points[name] = own
    return points


def _waiting_suggestions(
    result: Result,
    scores: dict[str, float],
    marks: dict[str, CountedMark],
    prices: dict[str, list[Price]],
    rules: Rules,
) -> list[str]:
    """The questions whose score is still only a suggestion. A comment alone settles none."""
    waiting = []
    for name in scores:
        if not is_suggested(result, name) or name in rules.rulings:
            continue
        is_marked = name in marks and marks[name].points is not None
        is_priced = any(price.cost is not None for price in prices.get(name, ()))
        if not (is_marked or is_priced):
            waiting.append(name)
    return waiting


def _is_complete(points: dict[str, float | None], result: Result | None, rules: Rules) -> bool:
    """Whether the points can be summed: no autograded or held question lacks them.

    An unmarked written answer does not prevent a sum.
    """
    needed = set(rules.assignment.autograded)
    if result:
        for hold in holds(result):
            needed.update(hold.questions)
    return None not in [points.get(name, 0) for name in needed]


def _is_written(result: Result | None, question: str) -> bool:
    answer = result["written"].get(question) if result else None
    return answer is not None and bool(answer["text"] or answer["figures"])


def _excuse(student: Student, excusal: Excusal | None, has_score: bool) -> str:
    """Why the student is excused, or "" if they are not."""
    if excusal and not (excusal.until_scored and (has_score or student["handed_in"])):
        return f"Excused: {excusal.reason}"
    return "Excused in the LMS." if student.get("lms", {}).get("is_excused") else ""


def _status(student: Student, has_score: bool, is_excused: bool) -> Status:
    if student["handed_in"]:
        return "graded" if has_score else "needs_review"
    return "excused" if is_excused else "missing"


class Gradebook:
    """The grades of a whole class, kept in step with its records.

    After a change to the records, call the matching `follow_...` method. It recomputes only the
    grades that the change can affect.
    """

    def __init__(self, records: Records) -> None:
        self.records = records
        self.rules = class_rules(records)
        self.grades: dict[str, Grade] = {}
        """By student, in the order of their ids."""
        self._work_out(records.roll.students)

    @property
    def maximum(self) -> float:
        return self.rules.assignment.maximum

    def basis(self, student: str, question: str) -> Basis:
        """The `Basis` to store with a mark that is given now."""
        grade = self.grades[student]
        result = self.records.results.get(student) if grade.result else None
        if question == TOTAL:
            return total_basis(result, grade.points, self.rules)
        return basis_of(result, question, self.rules.maxima[question])

    def follow_decisions(self, keys: Iterable[Key]) -> dict[str, Grade]:
        """Update the grades after new decisions on these keys.

        Returns the previous grade of each student who may be affected.
        """
        students, is_for_class = set(), False
        for key in keys:
            if key.student and key.kind != Exemption.kind:
                students.add(key.student)
            elif key.kind not in (Dismissal.kind, ClearedPair.kind, GroupWork.kind):
                students.update(self._reach(key))
                is_for_class = True
        if is_for_class:
            self.rules = class_rules(self.records)
        before = {id: self.grades[id] for id in sorted(students) if id in self.grades}
        self._work_out(before)
        return before

    def follow_results(self, students: Iterable[str]) -> None:
        """Update the grades after these students got new results."""
        if self.rules.prices.questions:
            # One student's new result can show that a priced fault has another id for everyone.
            self.rules, students = class_rules(self.records), self.grades
        self._work_out(id for id in students if id in self.grades)

    def follow_term(self, before: TermRules | None) -> None:
        """Update the grades after `records.term` has replaced the rules `before`."""
        now = self.records.term
        if before and now and replace(before, own_slip_days=now.own_slip_days) == now:
            changed = before.own_slip_days.items() ^ now.own_slip_days.items()
            self._work_out({id for id, _ in changed} & self.grades.keys())
        else:
            self.rules = class_rules(self.records)
            self._work_out(self.grades)

    def _reach(self, key: Key) -> Iterable[str]:
        """The students whose grades a price, a ruling or a rubric's change could move."""
        if key.kind == Ruling.kind:
            return self.grades
        if key.kind in (Price.kind, Exemption.kind):
            results = self.records.results.items()
            answers = ((id, result["questions"].get(key.question)) for id, result in results)
            return [id for id, it in answers if it and it["score"] < it["max_score"]]
        return [it.student for it in self.records.log.all(Mark) if it.question == key.question]

    def _work_out(self, students: Iterable[str]) -> None:
        for id in students:
            self.grades[id] = grade_of(id, self.records, self.rules)
