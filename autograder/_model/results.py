"""A result: what the engine found in one submission. Staff's decisions never change one."""

from typing import NamedTuple, TypedDict

from .._checks.findings import Finding, quoted
from .assignment import Scale, scaled

NOT_GRADED = Finding("not_graded", "It could not be graded.").but(
    effect="hold",
    advice="Mend the file and grade again, or give the points in the marking app.",
)
PATTERN = "pattern"
"""The name of the finding that says which kinds of input come out right, and which wrong."""
REPEAT = "repeat"
"""The name of a note that only repeats an answer's cause, for those who read the notes alone."""


class CheckResult(TypedDict):
    """The verdict of one check on one answer."""

    name: str
    public: bool
    points: float
    passed: bool
    message: str
    """It may run over several lines. It holds no hidden input, unless an otter zip allows that."""


class Span(TypedDict):
    """A stretch of a student's code, with what is said of it."""

    where: str
    """Such as "cell 5" or "helpers.py"."""
    line: int
    column: int
    """Lines count from 1 within that cell or file, and columns count characters from 0."""
    end_line: int
    end_column: int
    note: str


class Block(TypedDict):
    """The lines of a cell or a file that a part of an answer's `code` was copied from."""

    where: str
    line: int
    end_line: int


class Located(TypedDict, total=False):
    """The optional keys of `QuestionResult`, most of which locate the fault in the code."""

    blocks: list[Block]
    """Where `code` comes from. It holds them in this order, with one empty line between two."""
    spans: list[Span]
    """The faulty expressions. The student sees them."""
    repair: str
    """For staff alone, as it may quote the reference: a diff after which the answer passes."""
    is_suggested: bool
    """Whether nothing explains the answer, so that its score is a suggestion for a marker."""
    evidence: str
    """For staff alone: a result beside the solution's, and the solution's code."""
    doubtful: Span
    """For staff alone, as it may be right: the first line whose value the reference lacks."""
    fair_score: float
    """For staff alone: the score with partial credit, in a course that gives none.

    It changes no grade. Staff are offered it as a price for the answer's fault.
    """


class QuestionResult(Located):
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
    """The keys of `WrittenAnswer` that are always present."""

    text: str
    """Empty where nothing was written, or the answer was not found."""
    html: str
    """The answer, rendered and sanitised. It holds no image, but names each picture's place."""
    figures: list[str]
    """File names in the folder's `figures/`."""
    digest: str
    """Changes when the text or a figure does."""


class WrittenAnswer(_Always, total=False):
    """A student's answer to a question that staff mark, as found in their notebook."""

    unclaimed: str
    """The student's text and figures that no question claims, in the same form as `html`."""


class Result(TypedDict):
    """What the judge found in one submission: each question's score, and the findings.

    If nothing could run, every question is still listed, with no checks.
    """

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


class Earlier(NamedTuple):
    """A submission's stored result, from before some questions changed."""

    result: Result
    changed: frozenset[str]
    new_references: frozenset[str]
    """The changed questions whose reference is not as it was."""


def is_right(answer: QuestionResult) -> bool:
    """Whether an answer has full marks or, on a question worth no points, passes every check."""
    if answer["max_score"]:
        return answer["score"] >= answer["max_score"]
    return bool(answer["checks"]) and all(check["passed"] for check in answer["checks"])


def is_suggested(result: Result | None, question: str) -> bool:
    """Whether the engine only suggested this question's score, whatever staff have done since."""
    answer = result["questions"].get(question) if result else None
    return answer is not None and answer.get("is_suggested", False)


def deductions(answer: QuestionResult) -> list[Finding]:
    """Each reason for lost points. There are none where the course sets no prices."""
    return [finding for finding in answer["findings"] if finding.effect == "deduct"]


def pattern(answer: QuestionResult) -> Finding | None:
    """The finding that says which inputs a wrong answer fails on, where no cause was found."""
    return next((finding for finding in answer["findings"] if finding.name == PATTERN), None)


def tips(answer: QuestionResult) -> list[Finding]:
    """Habits that cost nothing, and where to look if the answer fails."""
    return [it for it in answer["findings"] if it.effect == "inform" and it.name != PATTERN]


def note(text: str, is_repeat: bool = False) -> Finding:
    """Make a finding that tells a student what happened, such as that a cell was skipped."""
    return quoted(REPEAT if is_repeat else "note", text)


def notes(result: Result) -> list[str]:
    """What the student is told about the whole submission: its holds and its notes."""
    return [note_text(finding) for finding in result["findings"] if finding.audience == "student"]


def note_text(finding: Finding) -> str:
    """How a hold or a note reads to the student."""
    if finding.name == NOT_GRADED.name:
        return finding.detail
    return f"{finding.sentence()} {finding.detail}" if finding.detail else finding.sentence()


def total_score(result: Result, scale: Scale | None = None) -> tuple[float, float]:
    """What the checks gave over all autograded questions, and the most that they could give."""
    earned = sum(answer["score"] for answer in result["questions"].values())
    possible = sum(answer["max_score"] for answer in result["questions"].values())
    score, most = scaled(scale, earned, possible), scaled(scale, possible, possible)
    return round(float(score), 4), round(float(most), 4)


def holds(result: Result) -> list[Finding]:
    """The findings that hold questions for review. Those have no points until staff give some."""
    return [finding for finding in result["findings"] if finding.effect == "hold"]


def decided_scores(result: Result | None) -> dict[str, float]:
    """The score of each question that is not held for review."""
    if result is None:
        return {}
    held = {name for finding in holds(result) for name in finding.questions}
    return {name: it["score"] for name, it in result["questions"].items() if name not in held}
