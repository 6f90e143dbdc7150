"""The stored records, exactly as they stand in JSON. docs/results.md describes the format."""

from typing import Any, Literal, TypedDict

from .written import WrittenAnswer

FORMAT = 1


class CheckResult(TypedDict):
    name: str
    public: bool
    points: float
    passed: bool
    message: str
    """Empty for a pass. It may run over several lines, and never holds a hidden input."""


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


class QuestionResult(TypedDict):
    score: float
    max_score: float
    message: str
    """All that the student reads, as plain text. Pages lay out the fields below instead."""
    diagnosis: str | None
    cause: Cause | None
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


class Student(TypedDict):
    id: str
    """Unique in the class, even with letter case ignored, and safe as a file name."""
    name: str
    """Empty where nobody told us."""
    aliases: dict[str, str]
    """Other identifiers, by kind, such as `canvas`, `moodle`, `email` or `sis`."""
    handed_in: bool
    submitted_at: str | None
    """ISO 8601. It has no offset where the download gave no zone."""
    late_flag: bool
    notes: list[str]
    """What collecting had to say, such as which attempt counts."""


class QuestionInfo(TypedDict):
    id: str
    points: float
    by_staff: bool
    model_answer: str
    """Markdown. Empty for an autograded question."""


class ClassRecord(TypedDict):
    """class.json: with the results, all that the gradebook, the pages and `export` need."""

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
