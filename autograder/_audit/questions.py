"""Audits one question's checks against the answers that the course itself declares."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .._authoring.criteria import terrain
from .._authoring.errors import blaming
from .._authoring.homework import Homework
from .._authoring.model import CodeQuestion, Mistake
from .._authoring.runner import TooLong, guarded
from .._checks.checks import CaseCheck, Verdict
from .._checks.compare import Tolerance, alike
from .._checks.diagnosis.rules import diagnose, telling
from .._checks.outcomes import LocalAnswer
from .._release.notebooks import answer_excerpt
from .leaks import code_leaks
from .mutants import Mutant, mutants


@dataclass
class QuestionAudit:
    name: str
    problems: list[str] = field(default_factory=list)
    right_answers: int = 0
    mistakes: int = 0
    mutants: int = 0
    survivors: list[Mutant] = field(default_factory=list)
    equivalent: list[tuple[Mutant, str]] = field(default_factory=list)
    worst_right: float = 0.0
    nearest_wrong: float = math.inf
    """Both are errors as multiples of the tolerance."""


def audit_question(homework: Homework, question: CodeQuestion) -> QuestionAudit:
    with blaming(question.origin, question.name):
        return _Auditor(homework, question).run()


class _Auditor:
    def __init__(self, homework: Homework, question: CodeQuestion) -> None:
        self._homework, self._question = homework, question
        self._limits = homework.settings.limits
        self._audit = QuestionAudit(question.name)

    def run(self) -> QuestionAudit:
        audit, question = self._audit, self._question
        for answer in [question.reference, *question.right_answers]:
            audit.problems += self._right_answer(answer)
        for mistake in question.mistakes:
            audit.problems += [f"{mistake.origin}: {problem}" for problem in self._mistake(mistake)]
        audit.problems += [
            *self._gradients(),
            *self._terms(),
            *code_leaks(self._homework, question),
        ]
        if not question.is_variable:
            self._mutate()
        audit.right_answers, audit.mistakes = len(question.right_answers), len(question.mistakes)
        return audit

    def _verdicts(self, answer: Callable[..., Any], until_failure: bool = False) -> list[Verdict]:
        """Empty for an answer that does not end."""
        verdicts = []
        try:
            for check in self._question.checks:
                with guarded(self._limits.call_seconds, self._limits.memory_mb):
                    verdicts.append(check.run(LocalAnswer(answer)))
                if until_failure and verdicts[-1].failure and check.points:
                    break
        except TooLong:
            return []
        return verdicts

    def _loses_points(self, verdicts: list[Verdict]) -> bool:
        pairs = zip(verdicts, self._question.checks, strict=False)
        loses = not verdicts or any(verdict.failure and check.points for verdict, check in pairs)
        if loses and verdicts:
            excess = max(verdict.excess for verdict in verdicts)
            self._audit.nearest_wrong = min(self._audit.nearest_wrong, excess)
        return bool(loses)

    def _right_answer(self, answer: Callable[..., Any]) -> Iterator[str]:
        is_reference = answer is self._question.reference
        who = "the reference" if is_reference else f"the right answer `{answer.__name__}`"
        if not (verdicts := self._verdicts(answer)):
            yield f"{who} takes over {self._limits.call_seconds:g} s on one check. Use less data."
        for verdict, check in zip(verdicts, self._question.checks, strict=False):
            self._audit.worst_right = max(self._audit.worst_right, verdict.excess)
            if verdict.failure:
                yield (
                    f"{who} fails the check '{check.name}'. Mend the answer or the check. If the "
                    "answer draws random numbers, pass them in as an argument.\n"
                    + verdict.explain()
                )

    def _mistake(self, mistake: Mistake) -> Iterator[str]:
        who = f"the mistake `{mistake.function.__name__}`"
        verdicts = self._verdicts(mistake.function)
        if not self._loses_points(verdicts):
            yield f"{who} gets full marks. Add a hidden case on which it goes wrong."
            return
        seen = [each for verdict in verdicts for each in verdict.observations]
        clues = self._question.clues
        if (given := diagnose(seen, clues)) == mistake.hint:
            return
        twins = [
            other.function.__name__
            for other, suspect in zip(self._question.mistakes, clues.mistakes, strict=True)
            if seen and other.hint != mistake.hint and suspect.explains(telling(seen))
        ]
        if twins:
            yield f"{who} has the outputs of `{twins[0]}`. Add a case that parts them, or drop one."
        else:
            yield (
                f"{who} is not diagnosed as itself, but as: {given}\n"
                "A hint needs wrong values, not only exceptions or NaN, on a check that has cases."
            )

    def _gradients(self) -> Iterator[str]:
        for declared, check in zip(self._question.declared, self._question.checks, strict=True):
            if declared.loss and isinstance(check, CaseCheck):
                for case in check.cases:
                    result = terrain(declared.loss, case).check(case.expected, Tolerance(1e-7, 0))
                    if result.verdict != "pass":
                        yield (
                            f"the reference does not pass the gradient check against "
                            f"{declared.loss.__name__}. Mend it, or the case.\n{result!r}"
                        )
                        break

    def _terms(self) -> Iterator[str]:
        terms = self._question.clues.terms
        for case in self._question.cases if terms else []:
            if case.via is None and not alike(
                sum(t[case] for t in terms.values()), case.expected, case.tolerance
            ):
                yield "its terms do not add up to the reference. Mend the terms."
                return

    def _mutate(self) -> None:
        question, audit = self._question, self._audit
        excerpt = answer_excerpt(self._homework, question.name, question.reference)
        others = {name: other.reference for name, other in self._homework.autograded.items()}
        for mutant in mutants(excerpt.source()):
            audit.mutants += 1
            namespace: dict[str, Any] = {"__name__": "mutant", **others}
            try:
                exec(mutant.source, namespace)
            except Exception:
                continue
            if self._loses_points(self._verdicts(namespace[question.name], until_failure=True)):
                continue
            reasons = [
                why
                for code, why in question.equivalent_mutants.items()
                if mutant.has_changed_to(code)
            ]
            if reasons:
                audit.equivalent.append((mutant, reasons[0]))
            else:
                audit.survivors.append(mutant)
