"""The class report's figures. An answer that is missing or in doubt counts in none of them."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .._gradebook.grade import Grade, Gradebook
from .._model.assignment import Assignment, Question, scaled
from .._model.results import QuestionResult, is_right

_BINS = 10


@dataclass(frozen=True)
class Distribution:
    is_final: bool
    """False while marks are outstanding: the autograded part is then all that compares."""
    max_score: float
    counts: list[int]
    """In equal bins. Each includes its lower edge, and the last one full marks too."""
    mean: float
    median: float


@dataclass
class Rates:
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
class Group:
    """Wrong answers to one question that have something in common."""

    question: str
    label: str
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
        for check in answer["checks"] if answer["answered"] else []:
            rates.ran[check["name"], check["public"]] += 1
            rates.passed[check["name"], check["public"]] += check["passed"]
    return list(table.values())


def lost_points_on(grade: Grade, assignment: Assignment) -> list[str]:
    scores = ((it, grade.points[it.id]) for it in assignment.questions)
    return [it.id for it, points in scores if points is not None and points < it.points]


def diagnosed(book: Gradebook) -> list[Group]:
    """The wrong answers that share a cause, commonest first."""
    return _grouped(
        (name, cause.id, cause.sentence(with_place=False), student, answer)
        for student, name, answer in _wrong_answers(book)
        if (cause := answer["cause"])
    )


def undiagnosed(book: Gradebook) -> list[Group]:
    """The others, by their outputs, commonest first. Those that gave none have an empty label."""
    return _grouped(
        (name, answer["outputs"] or "", answer["outputs"] or "", student, answer)
        for student, name, answer in _wrong_answers(book)
        if not answer["cause"]
    )


def _grouped(rows: Iterable[tuple[str, str, str, str, QuestionResult]]) -> list[Group]:
    """Each row holds a question, the key to group by, a label, a student and their answer."""
    groups: dict[tuple[str, str], Group] = {}
    for name, key, label, student, answer in rows:
        groups.setdefault((name, key), Group(name, label, [], answer)).students.append(student)
    return sorted(
        groups.values(), key=lambda group: (-len(group.students), group.question, group.label)
    )


def _wrong_answers(book: Gradebook) -> Iterator[tuple[str, str, QuestionResult]]:
    for grade, name, answer in _answers(book):
        if answer["answered"] and not is_right(answer):
            yield grade.id, name, answer


def _answers(book: Gradebook) -> Iterator[tuple[Grade, str, QuestionResult]]:
    for grade in book.grades.values():
        yield from ((grade, name, answer) for name, answer in grade.decided_answers.items())
