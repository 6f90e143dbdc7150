"""The to-do list of a class: all that needs a person, most pressing first.

The terminal, the report, the app, `export` and `push` show this one list. A matter is a list of
findings of one kind. They share a sentence, and each has its own student and detail.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .._checks.findings import Effect, Finding
from .._model.decisions import (
    EXTENSIONS_SHEET,
    MARKS_SHEET,
    DaysLate,
    Decision,
    DecisionLog,
    Dismissal,
    Extension,
    GroupWork,
    Mark,
    question_label,
    withdrawal,
)
from .._model.records import Records
from .._model.words import counted, digest
from .._times import span_in_words
from .grade import Grade, Gradebook
from .moves import moves
from .offers import open_offers
from .prices import cost_of, faults
from .requests import exchanges
from .reviews import open_holds

# A check is suspect if under a fifth of those who answered pass it, and they are not just a few.
_SUSPECT_SHARE = 0.2
_SUSPECT_ANSWERS = 10
_MOST_SHOWN = 10
_KINDS: list[str] = []


def _kind(name: str, effect: Effect, noun: str, wording: str, advice: str = "") -> Finding:
    """Declare a kind of to-do item. The list shows the kinds in the order of declaration.

    `wording` has a `{count}` field, which becomes a count of `noun`, such as "3 marks".
    """
    _KINDS.append(name)
    return Finding(name, wording, noun=noun).but(audience="staff", effect=effect, advice=advice)


CHANGED = _kind(
    "changed", "stop", "change", "{count} since grading",
    "Run `autograder grade` again.",
)  # fmt: skip
STALE = _kind(
    "stale", "stop", "result", "{count} out of date",
    "The work or the assignment has changed, or a run was stopped. Run `autograder grade` again, "
    "with these students' files among its paths.",
)  # fmt: skip
_IN_THE_QUEUE = (
    "A new attempt leaves this list once the server has graded it. If one stays, run `autograder "
    "grade` again."
)
TO_CONFIRM = _kind(
    "to_confirm", "stop", "mark", "{count} to confirm",
    "What it was given on has changed. Keep it, change it or withdraw it.",
)  # fmt: skip
ROW_GONE = _kind(
    "row_gone", "stop", "row", "{count} gone from the sheets",
    "Each still counts. Put the row back, or withdraw it on the overview or with `autograder "
    "accept`.",
)  # fmt: skip
UNPRICED = _kind(
    "unpriced", "stop", "answer",
    "{count} with a mistake that has a cost, in code that staff have not seen",
    "The checks' cost counts so far. Read the code, then set the cost again or make an exception.",
)  # fmt: skip
MOVED = _kind(
    "moved", "stop", "grade", "{count} changed after staff had accepted or sent them",
    "Read the list, and accept it on the overview or with `autograder accept`.",
)  # fmt: skip
REVIEW = _kind("review", "hold", "submission", "{count} to review: {cause}")
DRAFT = _kind(
    "draft", "hold", "student", "{count} left a draft, and never submitted it",
    "No grade goes out for a draft. Count it, or give a zero.",
)  # fmt: skip
NOTICE = _kind("notice", "inform", "submission", "{count}: {cause}")
OVERWRITTEN = _kind(
    "overwritten", "inform", "mark", "marks.csv wrote over {count} from the app",
    "The later mark counts.",
)  # fmt: skip
UNMARKED = _kind("unmarked", "stop", "answer", "{count} to mark")
SUGGESTED = _kind(
    "suggested", "stop", "answer", "{count} with a suggested score",
    "No mistake was found that explains the code. Accept or change each score, or accept them all.",
)  # fmt: skip
FOR_A_MARKER = (UNMARKED.name, SUGGESTED.name)
"""The matters that are ordinary marking, and that --allow-unmarked passes over."""
REQUEST = _kind(
    "request", "inform", "request", "{count} for a regrade",
    "Each student waits for a reply, from the app's Regrades page.",
)  # fmt: skip
OFFERED = _kind(
    "offered", "inform", "mistake", "{count} with an offer of partial credit",
    "No score changes until you accept, on the app's Code page.",
)  # fmt: skip
MISSING = _kind(
    "missing", "inform", "student", "{count} handed in nothing",
    "Missing is not a zero. Give a zero and its reason, or excuse them.",
)  # fmt: skip
FLAGGED_LATE = _kind(
    "flagged_late", "inform", "submission", "{count} flagged late",
    "The download says so, but only the days that staff state are deducted. Give the days late.",
)  # fmt: skip
LATE_IN_DOUBT = _kind(
    "late_in_doubt", "inform", "submission", "The lateness of {count} is in doubt",
    "The late policy counts. Check its due time and its zone against the LMS.",
)  # fmt: skip
DOWNLOAD_NOTE = _kind("download_note", "inform", "note", "{count} on the download")
WARNING = _kind("warning", "inform", "warning", "{count} about the assignment")
UNPROTECTED = _kind(
    "unprotected", "inform", "sandbox protection", "{count} did not hold",
    "The grading machine could not enforce these while students' code ran.",
)  # fmt: skip
SUSPECT_CHECK = _kind(
    "suspect_check", "inform", "check", "{count} that nearly everyone fails",
    "See that the check asks for no more than the handout does.",
)  # fmt: skip


def open_matters(book: Gradebook, changes: Sequence[str] = ()) -> list[list[Finding]]:
    """The class's to-do list, as one list of findings for each item, most pressing first.

    `changes` describes what has changed in the course or the downloads since the last run.
    """
    findings = [CHANGED.but(detail=change) for change in changes]
    for grade in book.grades.values():
        findings += _about_student(grade, book)
    findings += [MOVED.but(student=id, detail=move) for id, move in moves(book).items()]
    findings += _about_class(book)

    dismissed = {dismissal.topic for dismissal in book.records.log.all(Dismissal)}
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        if not (dismissed and can_be_dismissed(finding) and notice_id(finding) in dismissed):
            cause = finding.parameters.get("cause")
            groups.setdefault((finding.name, cause.id if cause else ""), []).append(finding)

    def order(key: tuple[str, str]) -> tuple[int, int, str]:
        return _KINDS.index(key[0]), -len(groups[key]), key[1]

    matters = []
    for key in sorted(groups, key=order):
        count = counted(len(groups[key]), groups[key][0].parameters["noun"])
        matters.append([finding.having(count=count) for finding in groups[key]])
    return matters


def can_be_dismissed(finding: Finding) -> bool:
    """Whether staff may hide a finding. The others stay until something settles them."""
    needs_action = finding.name in (MISSING.name, FLAGGED_LATE.name, REQUEST.name)
    return finding.effect == "inform" and not needs_action


def notice_id(finding: Finding) -> str:
    """The id under which a notice is dismissed. It changes if the notice says something new."""
    case = filter(None, [finding.student, *finding.questions, finding.detail])
    return digest(finding.advice, ": ".join(case))


def is_urgent(matter: list[Finding]) -> bool:
    if matter[0].name == UNPROTECTED.name:
        return any(finding.parameters["protection"] == "files" for finding in matter)
    return matter[0].effect != "inform" and matter[0].name not in FOR_A_MARKER


def by_question(matter: list[Finding]) -> Counter[str]:
    return Counter(finding.questions[0] for finding in matter)


def case_in_words(finding: Finding) -> str:
    questions = map(question_label, finding.questions)
    return ": ".join(filter(None, [finding.student, *questions, finding.detail]))


def matter_lines(matter: list[Finding], most: int | None = _MOST_SHOWN) -> list[str]:
    """A matter as the terminal shows it, with up to `most` of its cases, or with None, each one."""
    first, cases = matter[0], [case_in_words(finding) for finding in matter[:most]]
    if first.name in FOR_A_MARKER and most is not None:
        cases = [f"{name}: {count}" for name, count in by_question(matter).items()]
    elif first.name == OFFERED.name:
        cases = []  # They mean little without the code.
    elif len(cases) < len(matter):
        cases.append(f"and {len(matter) - len(cases)} more: see the report.")
    heading = f"{first.sentence().removesuffix('.')}. {first.advice}".strip()
    lines = [heading, *(f"  {case}" for case in cases)]
    # A file's name could hold a terminal's escape codes.
    return ["".join(c if c.isprintable() else "?" for c in line) for line in lines]


def gone_rows(records: Records) -> list[Mark | Extension]:
    """The decisions that came from a sheet and still hold, although it no longer has their rows."""
    rows = records.facts.get("rows", {})
    decisions: list[Mark | Extension] = [*records.log.all(Mark), *records.log.all(Extension)]
    gone = []
    for it in decisions:
        if it.by in (MARKS_SHEET, EXTENSIONS_SHEET) and it.student in records.roll.students:
            owner = it.shared_by if isinstance(it, Mark) and it.shared_by else it.student
            row = rows.get(it.by, {}).get(owner, {}).get(it.question)
            if row and row["gone_after"] is not None:
                gone.append(it)
    return gone


def beneath_row(given: Mark | Extension, log: DecisionLog) -> Decision:
    """The decision that a sheet's row replaced in the app, or a withdrawal if it replaced none."""
    for action, earlier in reversed(log.standing(given.key)):
        if action.marker != given.by and getattr(earlier, "by", "") != given.by:
            return earlier
    return withdrawal(given.key)


def _about_student(grade: Grade, book: Gradebook) -> Iterator[Finding]:
    """The to-do findings about one student."""

    def about(kind: Finding, *questions: str, **more: Any) -> Finding:
        return kind.but(student=grade.id, questions=questions, **more)

    if grade.awaits_regrade:
        yield about(
            STALE, advice=_IN_THE_QUEUE if "opening" in book.records.facts else STALE.advice
        )
    for name, mark in grade.marks.items():
        if mark.outdated and name not in book.rules.rulings:
            yield about(TO_CONFIRM, name, detail=f"The mark is {mark.points:g}. {mark.outdated}")
        if replaced := _replaced_by(mark.given, book):
            yield about(OVERWRITTEN, name, detail=replaced)
    yield from _unpriced(grade, book)
    for it in open_holds(grade):
        yield about(REVIEW.having(cause=it), detail=it.detail, advice=it.advice)
    if grade.result and not grade.is_stale:
        for it in grade.result["findings"]:
            if it.audience == "staff" and it.effect == "inform":
                yield about(NOTICE.having(cause=it), detail=it.detail, advice=it.advice)
    if grade.is_draft_open:
        yield about(DRAFT)
    for name in grade.unmarked:
        if name in grade.suggested:
            suggestion = f"{grade.points[name]:g} of {book.rules.maxima[name]:g}"
            yield about(SUGGESTED, name, detail=suggestion)
        else:
            yield about(UNMARKED, name)
    standing = grade.student.get("lms", {})
    if grade.status == "missing" and grade.final_score is None and not is_group_work(book):
        elsewhere = "The LMS lists work of theirs, but it is not in the download."
        yield about(MISSING, detail=elsewhere if "time" in standing else "")
    if grade.late.is_undecided:
        detail = span_in_words(standing.get("seconds_late", 0))
        if stated := book.records.log.get(DaysLate, student=grade.id):
            detail = (
                f"What staff gave an earlier attempt still counts: {counted(stated.days, 'day')}."
            )
        yield about(FLAGGED_LATE, detail=detail)
    if grade.late.dispute:
        yield about(LATE_IN_DOUBT, detail=grade.late.dispute)


def is_group_work(book: Gradebook) -> bool | None:
    """As staff answered, or None if they have not been asked."""
    answer = book.records.log.get(GroupWork)
    return answer.is_group_work if answer else None


def _replaced_by(mark: Mark, book: Gradebook) -> str:
    """A sentence on the app's mark that a row of marks.csv overwrote, or "" if there is none."""
    if mark.by != MARKS_SHEET or mark.points is None:
        return ""
    if not isinstance(earlier := beneath_row(mark, book.records.log), Mark):
        return ""
    points, rubric = earlier.points, book.rules.rubrics.get(mark.question)
    total = rubric.total(earlier.items, earlier.adjustment) if rubric else None
    if points is None and rubric and total is not None:
        points = rubric.bounded(total)
    if points in (None, mark.points):
        return ""
    return f"Its {mark.points:g} took the place of {earlier.by}'s {points:g}."


def _unpriced(grade: Grade, book: Gradebook) -> Iterator[Finding]:
    """Findings for the answers that a price would move, had staff seen their code."""
    prices = book.rules.prices
    if not prices.questions or grade.total is not None:
        return
    for name in sorted(prices.questions & grade.decided_answers.keys()):
        is_overridden = name in grade.marks and grade.marks[name].points is not None
        if is_overridden or name in book.rules.rulings:
            continue
        result = book.records.results[grade.id]
        answer = result["questions"][name]
        for fault in faults(answer):
            set_for_others = prices.on_fault(name, fault.id)
            if not set_for_others or prices.reaching(name, fault, result):
                continue
            cost = cost_of(fault, set_for_others[0], answer["max_score"])
            if cost != fault.points and not prices.is_exempt(grade.id, set_for_others[0]):
                said = (
                    f"The cost that staff set would take off {cost:g} in place of {fault.points:g}."
                )
                yield UNPRICED.having(fault=fault.id).but(
                    student=grade.id, questions=(name,), detail=f"{fault.sentence()} {said}"
                )


def _about_class(book: Gradebook) -> Iterator[Finding]:
    """The to-do findings that do not come from any one student's grade."""
    facts = book.records.facts
    for it in gone_rows(book.records):
        earlier, rest = beneath_row(it, book.records.log), ""
        if isinstance(earlier, Mark | Extension):
            rest = f"Without it, the one that {earlier.by} gave in the app counts again."
        if isinstance(it, Extension):
            yield ROW_GONE.but(student=it.student, detail=f"The extension. {rest}".strip())
        elif not book.rules.is_dropped_by_course(it.question):
            what = "A comment." if it.points is None else f"The mark of {it.points:g}."
            detail = " ".join(filter(None, [what, it.comment, rest]))
            yield ROW_GONE.but(student=it.student, questions=(it.question,), detail=detail)
    for request, reply in exchanges(book.records):
        if reply is None:
            yield REQUEST.but(student=request.student, questions=(request.question,))
    for offer in open_offers(book):
        detail = f"{offer.price.topic} would cost {offer.price.cost:g}."
        yield OFFERED.but(questions=(offer.price.question,), detail=detail)
    for note in facts.get("notes", []):
        yield DOWNLOAD_NOTE.but(detail=note)
    warnings = [*facts.get("warnings", []), *facts.get("migrated", [])]
    warnings += book.records.term.warnings if book.records.term else ()
    for warning in filter(None, [facts.get("solution_warning"), *warnings]):
        yield WARNING.but(detail=warning)
    lapsed: Counter[str] = Counter()
    for result in book.records.results.values():
        lapsed.update(name for name, held in result["protections"].items() if not held)
    for name, count in sorted(lapsed.items()):
        detail = f"{name}: off for {counted(count, 'submission')}"
        yield UNPROTECTED.having(protection=name).but(detail=detail)
    yield from _suspect_checks(book)


def _suspect_checks(book: Gradebook) -> Iterator[Finding]:
    """Findings for the checks that nearly every student fails."""
    verdicts: Counter[tuple[str, str, bool]] = Counter()
    for grade in book.grades.values():
        for name, answer in grade.decided_answers.items():
            if answer["answered"] and name not in book.rules.rulings:
                for check in answer["checks"]:
                    verdicts[name, check["name"], check["passed"]] += 1
    for (name, check_name, has_passed), failed in verdicts.items():
        passed = verdicts[name, check_name, True]
        ran = passed + failed
        if not has_passed and ran >= _SUSPECT_ANSWERS and passed < _SUSPECT_SHARE * ran:
            detail = f"{check_name}: {passed} of {ran} pass"
            yield SUSPECT_CHECK.but(questions=(name,), detail=detail)
