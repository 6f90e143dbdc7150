"""The stored records, exactly as they stand in JSON. docs/results.md describes the format."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from .._model.results import WrittenAnswer
from .._model.students import CountingAttempt, Link, Student
from .otter import OtterRecord, Scale, scaled

FORMAT = 1


class CheckResult(TypedDict):
    name: str
    public: bool
    points: float
    passed: bool
    message: str
    """It may run over several lines. It holds no hidden input, unless an otter zip allows that."""


class CausePlace(TypedDict):
    where: str
    line: int
    code: str


class Cause(TypedDict):
    """The diagnosis, as data."""

    id: str
    """Within a question, the same for every student with this cause, and on every run."""
    parameters: dict[str, str]
    place: CausePlace | None
    label: str
    """The diagnosis without this student's place, for a whole group."""


class Deduction(TypedDict):
    points: float
    """Those that are lost, as a positive number."""
    id: str
    reason: str


def marked_lines(score: float, max_score: float, deductions: list[Deduction]) -> list[str]:
    """A score as it stands on a marked paper, such as "9 of 12. -3: This is the mean"."""
    first, *rest = (f"-{each['points']:g}: {each['reason']}" for each in deductions)
    return [f"{score:g} of {max_score:g}. {first}", *rest]


class QuestionResult(TypedDict):
    score: float
    max_score: float
    message: str
    """All that the student reads, as plain text. Pages lay out the fields below instead."""
    diagnosis: str | None
    cause: Cause | None
    is_explained: bool
    """Whether the cause says what the answer computes, and not only where or how it fails."""
    deductions: list[Deduction]
    """They add up to the lost points. It is empty where the course sets no prices."""
    pattern: str
    """Where there is no cause: which kinds of input come out right, and which wrong."""
    answered: bool
    """False where the name is missing or the stub is unchanged."""
    checks: list[CheckResult]
    follow_through: list[str]
    """The earlier questions for which the reference stood in."""
    remarks: list[str]
    """Habits that cost nothing, such as changing an argument in place."""
    code: str
    """The student's definition, and their own helpers that it calls."""
    outputs: str | None
    """For a wrong answer, a digest that answers with the same outputs share."""


def is_right(answer: QuestionResult) -> bool:
    """On a dropped question the score cannot tell, so the checks do."""
    if answer["max_score"]:
        return answer["score"] >= answer["max_score"]
    return bool(answer["checks"]) and all(check["passed"] for check in answer["checks"])


class Doubt(TypedDict):
    """Something about a submission that only a person can decide."""

    id: str
    """The same for every submission with this cause."""
    label: str
    """The cause, for a whole group."""
    advice: str
    detail: str
    """What happened in this submission."""
    questions: list[str]
    """Those that have no points until staff give some. With none, staff are only told."""


def not_graded(detail: str, questions: list[str]) -> Doubt:
    """The doubt of a submission that could not be graded at all."""
    return {
        "id": "not_graded",
        "label": "It could not be graded.",
        "advice": "Mend the file and grade again, or give the points in `autograder mark`.",
        "detail": detail,
        "questions": questions,
    }


class Result(TypedDict):
    """results/STUDENT.json. Where nothing could run, every question is there with no checks."""

    format: int
    student: str
    status: Literal["graded", "needs_review"]
    score: float
    max_score: float
    notes: list[str]
    questions: dict[str, QuestionResult]
    written: dict[str, WrittenAnswer]
    protections: dict[str, bool]
    """Which of the sandbox's protections held when this was graded."""
    graded_from: dict[str, str]
    """Digests of all that the score depends on."""
    grader_fault: bool
    """Whether the grader itself failed, so that the next run tries again."""
    doubts: list[Doubt]
    work: str
    """The path of the graded file within the submission. Empty where none could be chosen."""
    other_files: list[str]
    """The first few of the student's other files."""


class DeclaredItem(TypedDict):
    id: str
    """A digest of its text."""
    text: str
    points: float


class _Question(TypedDict):
    id: str
    points: float
    by_staff: bool
    model_answer: str
    """Markdown. Empty for an autograded question."""


class QuestionInfo(_Question, total=False):
    """An older folder may lack these, and only a question that staff mark has the last two."""

    prompt: str
    """Markdown, from the handout."""
    rubric: list[DeclaredItem]
    extra_credit: bool


DOES_NOT_COUNT = "This question does not count."


def is_bonus(question: QuestionInfo) -> bool:
    """Whether its marks count, although it adds nothing to the maximum."""
    return not question["points"] and question.get("extra_credit", False)


def is_dropped(question: QuestionInfo) -> bool:
    """Whether the course has it count for nobody."""
    return not question["points"] and not is_bonus(question)


class _Class(TypedDict):
    format: int
    assignment: str
    title: str
    questions: list[QuestionInfo]
    late: dict[str, Any] | None
    """The fields of `LatePolicy`."""
    students: list[Student]
    """Sorted by id."""
    notes: list[str]
    """What concerns no one student, such as a file that belongs to nobody."""
    versions: dict[str, str]
    """What every result should be graded from, but for the submission."""
    attempts: dict[str, CountingAttempt]
    """By student."""


class ClassRecord(_Class, total=False):
    """class.json: with the results, all that the gradebook, the pages and `export` need.

    Only a pulled class has `lms`, and only an otter assignment has the other keys here.
    """

    lms: Link
    otter: OtterRecord
    scale: Scale
    warnings: list[str]
    """What the zip asks for and does not get."""
    preflight: str
    """What went wrong when the solution was graded."""


def total(record: ClassRecord, points: Mapping[str, float | None] | None = None) -> float:
    """The sum of these points, by question, on the assignment's scale. By default, the maximum."""
    questions = record["questions"]
    most = {question["id"]: question["points"] for question in questions}
    given = most if points is None else points
    autograded = [question["id"] for question in questions if not question["by_staff"]]
    earned, possible = (sum(it.get(name) or 0.0 for name in autograded) for it in (given, most))
    marked = sum(given.get(name) or 0.0 for name in most if name not in autograded)
    return round(scaled(record.get("scale"), earned, possible) + marked, 4)


def graded_from(record: ClassRecord, student: str) -> dict[str, str]:
    """What a student's result must have been graded from to be current, as far as is recorded."""
    attempt = record["attempts"].get(student)
    return record["versions"] | ({"submission": attempt["digest"]} if attempt else {})
