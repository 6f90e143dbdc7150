"""The class report's figures. An answer that is missing or in doubt counts in none of them."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._checks.findings import Finding
from .._explain.faults import FAULTS
from .._gradebook.grade import Grade, Gradebook
from .._model.assignment import Assignment, Question, scaled
from .._model.results import QuestionResult, deductions, is_right
from .._model.words import digest

_BINS = 10
_CLEAR_CAUSES = ("forbidden", "returns_nothing", "overflows", "loses_accuracy", "mistake")
"""Each names a mistake, whatever else the answer computes. A course declares the last kind."""


@dataclass(frozen=True)
class Distribution:
    """The histogram of a class's scores."""

    is_final: bool
    """False while marks are outstanding: the autograded part is then all that compares."""
    max_score: float
    counts: list[int]
    """In equal bins. Each includes its lower edge, and the last one full marks too."""
    mean: float
    median: float


@dataclass
class Rates:
    """How a class did on one question, and on each of its checks."""

    question: Question
    points: list[float] = field(default_factory=list)
    unanswered: int = 0
    followed_through: int = 0
    ran: Counter[tuple[str, bool]] = field(default_factory=Counter)
    """By each check's name, and whether it is public."""
    passed: Counter[tuple[str, bool]] = field(default_factory=Counter)

    @property
    def full_marks(self) -> int:
        return sum(points >= self.question.points - 1e-9 for points in self.points)


@dataclass(frozen=True)
class CommonMistake:
    """One mistake, and all who made it in any question of an assignment."""

    key: str
    """The same for this mistake in every question and every assignment."""
    label: str
    """A sentence that is true of all these answers. Code stands between backticks."""
    by_question: dict[str, list[str]]
    """The ids of those who made it in each question, in the assignment's order."""
    example: QuestionResult
    """The answer of the first student in the first question."""

    @property
    def questions(self) -> list[str]:
        return list(self.by_question)

    @property
    def students(self) -> list[str]:
        """The ids of the students who made this mistake, each once."""
        return sorted({id for ids in self.by_question.values() for id in ids})


@dataclass(frozen=True)
class Group:
    """Answers to one question that have the same wrong outputs, and no known cause."""

    question: str
    outputs: str
    """Their digest. It is empty for the answers that gave none."""
    students: list[str]
    example: QuestionResult
    """The first student's."""


def distribution(book: Gradebook) -> Distribution | None:
    grades = [grade for grade in book.grades.values() if grade.final_score is not None]
    autograded = [it for it in book.rules.assignment.questions if it.points and not it.by_staff]
    is_final = not (autograded and any(grade.unmarked for grade in grades))
    if is_final:
        scores, most = [grade.final_score or 0 for grade in grades], book.maximum
    else:
        # Staff may have given a total to work that never ran.
        rows = [[grade.points[it.id] for it in autograded] for grade in grades]
        scale, possible = book.rules.assignment.scale, sum(it.points for it in autograded)
        scores = [scaled(scale, sum(filter(None, r)), possible) for r in rows if None not in r]
        most = scaled(scale, possible, possible)
    if not scores or not most:
        return None
    bins = Counter(min(max(int(_BINS * score / most + 1e-9), 0), _BINS - 1) for score in scores)
    counts = [bins[index] for index in range(_BINS)]
    return Distribution(is_final, most, counts, statistics.fmean(scores), statistics.median(scores))


def question_rates(book: Gradebook) -> list[Rates]:
    table = {question.id: Rates(question) for question in book.rules.assignment.questions}
    for grade in book.grades.values():
        if grade.status == "graded":
            for name, rates in table.items():
                if (points := grade.points[name]) is not None:
                    rates.points.append(points)
    for _, name, answer in _answers(book):
        rates = table[name]
        rates.unanswered += not answer["answered"]
        rates.followed_through += bool(answer["follow_through"])
        if answer["answered"]:
            for check in answer["checks"]:
                rates.ran[check["name"], check["public"]] += 1
                rates.passed[check["name"], check["public"]] += check["passed"]
    return list(table.values())


def lost_points_on(grade: Grade, assignment: Assignment) -> list[str]:
    scores = ((it, grade.points[it.id]) for it in assignment.questions)
    return [it.id for it, points in scores if points is not None and points < it.points]


def mistakes_across_questions(book: Gradebook) -> list[CommonMistake]:
    """The mistakes that were found, first the one that most students made.

    A penalized intercept in a loss and in its gradient is one mistake. A vague cause, such as
    "It raises ValueError", has a key that no other question or assignment shares. An answer with
    no cause is left out.
    """
    assignment, found = book.rules.assignment, dict[str, CommonMistake]()
    order = {name: index for index, name in enumerate(assignment.by_id)}
    for student, name, answer in sorted(_wrong_answers(book), key=lambda row: order[row[1]]):
        for cause in _causes(answer):
            if label := _general_label(cause, answer):
                # By its words, since a course may use one name for two mistakes, or two for one.
                key = digest(label)
            else:
                label = cause.sentence(with_place=False)
                key = digest(assignment.name, name, cause.id)
            mistake = found.setdefault(key, CommonMistake(key, label, {}, answer))
            students = mistake.by_question.setdefault(name, [])
            if student not in students[-1:]:  # An answer may have one slip twice.
                students.append(student)
    return sorted(found.values(), key=lambda it: (-len(it.students), it.questions, it.label))


def _causes(answer: QuestionResult) -> list[Finding]:
    """An answer's cause, or each of its slips where they are listed one by one."""
    if (cause := answer["cause"]) is None:
        return []
    parts = cause.parameter_ids.values() if cause.name == "slips" else ()
    return [it for it in deductions(answer) if it.id in parts] or [cause]


def _general_label(cause: Finding, answer: QuestionResult) -> str:
    """The words for a cause that means the same in any question, or "" for a vague one."""
    name, label = cause.name, cause.sentence(with_place=False)
    if name == "about":  # Under another tool's tests, it starts with the function's name.
        name = cause.parameter_ids["what"].partition("(")[0]
        label = label.partition(": ")[2]
    if name in _CLEAR_CAUSES:
        return label
    if not answer["is_explained"] or name in FAULTS or name == "follows":
        return ""
    # Where a repair of one line explains the answer, the cause may be only a symptom.
    is_symptom = cause.sentence() != cause.sentence(with_place=False) and name != "result"
    return "" if is_symptom else label


def undiagnosed(book: Gradebook) -> list[Group]:
    """The wrong answers that have no cause, by their outputs, commonest first."""
    groups: dict[tuple[str, str], Group] = {}
    for student, name, answer in _wrong_answers(book):
        if not answer["cause"]:
            key = name, answer["outputs"] or ""
            groups.setdefault(key, Group(*key, [], answer)).students.append(student)
    return sorted(groups.values(), key=lambda it: (-len(it.students), it.question, it.outputs))


def _wrong_answers(book: Gradebook) -> Iterator[tuple[str, str, QuestionResult]]:
    for grade, name, answer in _answers(book):
        if answer["answered"] and not is_right(answer):
            yield grade.id, name, answer


def _answers(book: Gradebook) -> Iterator[tuple[Grade, str, QuestionResult]]:
    for grade in book.grades.values():
        yield from ((grade, name, answer) for name, answer in grade.decided_answers.items())
