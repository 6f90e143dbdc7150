"""One try at one question. It is what stands for the student's name in otter's namespace."""

import hashlib
from functools import cached_property

import numpy as np

from .._authoring.model import CodeQuestion
from .._checks.checks import CaseCheck, Observation, Verdict
from .._checks.compare import Mismatch
from .._checks.diagnosis.rules import diagnose
from .._checks.values import as_numbers
from .._store.records import CheckResult, QuestionResult
from .remote import RemoteAnswer
from .session import Session


class CheckFailed(AssertionError):
    pass


class Attempt:
    def __init__(self, question: CodeQuestion, session: Session, is_regrade: bool = False) -> None:
        self.question = question
        self.answer = RemoteAnswer(session, question.name)
        self.finding = session.findings[question.name]
        self.follow_through: list[str] = []
        self._is_regrade = is_regrade
        self._verdicts: dict[int, Verdict] = {}
        self._veto = self._obstacle()
        """Why no check is run."""

    def run_check(self, index: int) -> None:
        """Otter's test cases call this. Each check runs once, however often it is asked for."""
        if self._verdict(index).failure:
            raise CheckFailed(self._check_result(index)["message"])

    def run_public(self) -> list[CheckResult]:
        return [self._check_result(i) for i, c in enumerate(self.question.checks) if c.public]

    def refuse_differences(self) -> None:
        for declared, check in zip(self.question.declared, self.question.checks, strict=True):
            if declared.loss and isinstance(check, CaseCheck) and not self._veto:
                if self.answer.ask("differences", tuple(check.cases[0].arguments.values())) is True:
                    self._veto = (
                        "It takes finite differences of the loss. The question asks for the "
                        "derived formula."
                    )
                return

    def result(self, score: float) -> QuestionResult:
        checks = [self._check_result(index) for index in range(len(self.question.checks))]
        is_right = all(check["passed"] for check in checks)
        diagnosis = None if is_right else self.diagnosis()
        # "That costs nothing" would mislead beside a failure of the same check.
        remarks = sorted({r for v in self._verdicts.values() if not v.failure for r in v.remarks})
        remarks += [] if is_right or self._veto else self.finding.tips
        lines = ["All checks passed." if is_right else diagnosis or self._veto]
        if self.follow_through:
            names = " and ".join(f"`{name}`" for name in self.follow_through)
            lines.append(
                f"Graded with a correct {names} in place of yours, so nothing there costs points "
                "here."
            )
        if not self._veto:
            lines += [_failure(check) for check in checks if not check["passed"]]
        return {
            "score": float(self.question.points if is_right else round(score, 4)),
            "max_score": float(self.question.points),
            "message": "\n".join(filter(None, [*lines, *remarks])),
            "diagnosis": diagnosis,
            "answered": self.finding.answered or bool(self.finding.fault),
            "checks": checks,
            "follow_through": self.follow_through,
            "remarks": remarks,
            "code": self.finding.code,
            "outputs": None if is_right or self._veto else _digest(self._observations),
        }

    def diagnosis(self) -> str | None:
        """From the checks that have run so far."""
        if self._veto:
            return self._veto if self.finding.answered or self.finding.fault else None
        if self.answer.halt:
            return self.answer.halt.summary
        raised = {each.outcome.raised.kind for each in self._observations if each.outcome.raised}
        if raised == {"NameError"} and self.finding.lacks:
            return self.finding.lacks
        return diagnose(self._observations, self.question.clues) or self._unused_argument

    @property
    def is_irregular(self) -> bool:
        """Whether it works in a way that is accepted, but that a caller may not expect."""
        return any(verdict.remarks for verdict in self._verdicts.values()) or any(
            each.outcome.converted or _form(each.outcome.value) != _form(each.case.expected)
            for each in self._observations
            if each.passed
        )

    @property
    def returns_columns(self) -> bool:
        return any(
            each.outcome.value.shape == (each.case.expected.size, 1)
            for each in self._observations
            if isinstance(each.outcome.value, np.ndarray)
            and getattr(each.case.expected, "ndim", 0) == 1
        )

    @cached_property
    def _unused_argument(self) -> str | None:
        said = self.answer.ask("unused")
        names = self.question.cases[0].arguments if self.question.cases else {}
        unused = [name for name in names if isinstance(said, list) and name in map(str, said)]
        return f"It never uses the value of its argument `{unused[0]}`." if unused else None

    @property
    def _observations(self) -> list[Observation]:
        return [each for _, v in sorted(self._verdicts.items()) for each in v.observations]

    def _obstacle(self) -> str:
        finding, name = self.finding, self.question.name
        if finding.forbidden:
            return f"It uses {finding.forbidden}, which this assignment forbids in answers."
        if finding.answered:
            return ""
        if finding.fault:
            return f"`{name}` could not be defined: {finding.fault}"
        return "Not answered." if finding.defined else f"Not answered: no cell defines `{name}`."

    def _verdict(self, index: int) -> Verdict:
        verdict = self._own_verdict(index)
        if verdict.failure is None and index == self._cheapest and self._fails_for_free:
            return Verdict(Mismatch("It passes, but counts only if the other checks pass too."))
        return verdict

    def _own_verdict(self, index: int) -> Verdict:
        if self._veto:
            return Verdict(Mismatch(self._veto))
        if index not in self._verdicts:
            self._verdicts[index] = self.question.checks[index].run(self.answer)
        return self._verdicts[index]

    @cached_property
    def _cheapest(self) -> int | None:
        """A hidden one, since the public checks' verdicts are given before any hidden one runs."""
        checks = enumerate(self.question.checks)
        worth = {i: check.points for i, check in checks if check.points and not check.public}
        return min(worth, key=worth.__getitem__, default=None)

    @property
    def _fails_for_free(self) -> bool:
        """Whether it is seen to be wrong, yet only by checks that are worth nothing."""
        checks = list(enumerate(self.question.checks))
        return any(self._own_verdict(i).failure for i, c in checks if not c.points) and not any(
            self._own_verdict(i).failure for i, c in checks if c.points
        )

    def _check_result(self, index: int) -> CheckResult:
        check, verdict = self.question.checks[index], self._verdict(index)
        return {
            "name": check.name,
            "public": check.public,
            "points": round(check.points, 4),
            "passed": verdict.failure is None,
            # By a regrade the process has seen hidden inputs, and could return them as its result.
            "message": verdict.explain(
                with_input=check.public, with_result=check.public and not self._is_regrade
            ),
        }


def _form(value: object) -> object:
    return value.dtype.kind if isinstance(value, np.ndarray) else isinstance(value, list)


def _failure(check: CheckResult) -> str:
    kind = "Public" if check["public"] else "Hidden"
    return f"{kind} check failed ({check['name']}): {check['message']}"


def _digest(observations: list[Observation]) -> str:
    digest = hashlib.sha256()
    for each in observations:
        value, raised = each.outcome.value, each.outcome.raised
        if each.passed or each.case.extreme or raised:
            digest.update(f"{each.case.extreme or each.passed}{raised and raised.kind}".encode())
            continue
        for part in value if isinstance(value, tuple) else [value]:
            numbers = as_numbers(part)
            # Two ways of writing one mistake round differently.
            rounded = np.empty(0) if numbers is None else np.round(numbers.ravel()[:50], 8) + 0.0
            digest.update(" ".join(f"{number:.4g}" for number in rounded).encode())
    return digest.hexdigest()[:12]
