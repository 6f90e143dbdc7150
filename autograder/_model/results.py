"""A result: what the engine found in one submission. Staff's decisions never change one."""

from typing import TypedDict

from .._checks.findings import Finding


class CheckResult(TypedDict):
    name: str
    public: bool
    points: float
    passed: bool
    message: str
    """It may run over several lines. It holds no hidden input, unless an otter zip allows that."""


class QuestionResult(TypedDict):
    """How one autograded answer did."""

    score: float
    max_score: float
    answered: bool
    """False where the name is missing or the stub is unchanged."""
    checks: list[CheckResult]
    cause: Finding | None
    """Why the answer is wrong, where that was found."""
    is_explained: bool
    """Whether the cause says what the answer computes, and not only where or how it fails."""
    findings: list[Finding]
    """All else that the student is told. Those that deduct add up to the lost points, if any do."""
    follow_through: list[str]
    """The earlier questions for which the reference stood in."""
    message: str
    """The report on this answer, as plain text."""
    code: str
    """The student's definition, and their own helpers that it calls."""
    outputs: str | None
    """For a wrong answer, a digest that answers with the same outputs share."""


class _Always(TypedDict):
    text: str
    """Empty where nothing was written, or the answer was not found."""
    html: str
    """The answer, rendered and sanitised. It holds no image, but names each picture's place."""
    figures: list[str]
    """File names in the folder's `figures/`."""
    digest: str
    """Changes when the text or a figure does."""


class WrittenAnswer(_Always, total=False):
    unclaimed: str
    """The student's text and figures that no question claims, in the same form as `html`."""


class Result(TypedDict):
    """Where nothing could run, every question is there with no checks."""

    questions: dict[str, QuestionResult]
    written: dict[str, WrittenAnswer]
    findings: list[Finding]
    """About the whole submission: notes for the student, and what staff must know or decide."""
    work: str
    """The path of the graded file within the submission. Empty where none could be chosen."""
    other_files: list[str]
    """The first few of the student's other files."""
    protections: dict[str, bool]
    """Which of the sandbox's protections held when this was graded."""
    graded_from: dict[str, str]
    """Digests of all that the scores depend on."""
    grader_fault: bool
    """Whether the grader itself failed, so that the next run tries again."""


def is_right(answer: QuestionResult) -> bool:
    """On a dropped question the score cannot tell, so the checks do."""
    if answer["max_score"]:
        return answer["score"] >= answer["max_score"]
    return bool(answer["checks"]) and all(check["passed"] for check in answer["checks"])


def deductions(answer: QuestionResult) -> list[Finding]:
    """Each reason for lost points. There are none where the course sets no prices."""
    return [finding for finding in answer["findings"] if finding.effect == "deduct"]


def holds(result: Result) -> list[Finding]:
    """Why some questions have no points until staff give them some."""
    return [finding for finding in result["findings"] if finding.effect == "hold"]


def decided_scores(result: Result | None) -> dict[str, float]:
    """The scores that no person needs to look at, by question."""
    if result is None:
        return {}
    held = {name for finding in holds(result) for name in finding.questions}
    return {name: it["score"] for name, it in result["questions"].items() if name not in held}
