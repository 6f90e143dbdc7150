"""What a course declares, and the runnable checks that are made from it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .._checks.chance import seed_chance
from .._checks.checks import Case, CaseCheck, Check, answers_needed, within_tolerance
from .._checks.diagnosis.evidence import KnownOutputs
from .._checks.local import LocalAnswer
from .._checks.values import Tolerance, alike, copied, kind_of, walk
from .._checks.values.table import OBJECTS
from .._errors import UserError
from .._settings import LatePolicy, Limits
from .building import build_check, reference_on
from .criteria import Criterion, GradientOf
from .errors import course_errors, must_end
from .known_outputs import known_outputs
from .runner import run_set_up, run_uncharged
from .slips.search import SlipSearch

Cases = Callable[[np.random.Generator], Iterable[tuple[Any, ...]]] | Iterable[tuple[Any, ...]]


@dataclass(frozen=True)
class Settings:
    title: str
    follow_through: bool
    forbid: tuple[str, ...]
    packages: tuple[str, ...]
    limits: Limits
    late: LatePolicy | None
    seed: int
    slip_cost: float | None
    files: tuple[str, ...]


@dataclass(frozen=True)
class StaffQuestion:
    name: str
    points: float
    origin: str
    model_answer: str
    plot_code: str | None
    rubric: dict[str, float] = field(default_factory=dict)
    extra_credit: bool = False


@dataclass(frozen=True)
class Mistake:
    hint: str
    function: Callable[..., Any]
    origin: str
    cost: float | None

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "mistake")


@dataclass(frozen=True)
class DeclaredCheck:
    name: str
    points: float | None
    public: bool
    origin: str
    function: Callable[..., Any] | None = None
    cases: Cases = ()
    via: Callable[..., Any] | None = None
    extreme: bool = False
    tolerance: Tolerance = field(default_factory=Tolerance)
    criterion: Criterion = within_tolerance
    named: tuple[str, ...] = ()
    takes_answer: bool = True

    @property
    def answers_needed(self) -> list[str]:
        """The questions whose answers it takes by name."""
        return answers_needed(self.via) if self.via else list(self.named)


@dataclass(eq=False)
class CodeQuestion:
    """A question that checks decide. A variable is treated as a function of no arguments."""

    name: str
    points: float
    origin: str
    reference: Callable[..., Any]
    builds_on: tuple[str, ...]
    is_variable: bool
    settings: Settings
    earlier: dict[str, "CodeQuestion"]
    forbid: tuple[str, ...]
    made_in: Path | None = None
    """The course's file that computes a variable which is best not written out."""
    handout_text: str = ""
    declared: list[DeclaredCheck] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    right_answers: list[Callable[..., Any]] = field(default_factory=list)
    terms: dict[str, Callable[..., Any]] = field(default_factory=dict)
    equivalent_mutants: dict[str, str] = field(default_factory=dict)
    reference_seconds: dict[Case, float] = field(default_factory=dict)

    @cached_property
    def checks(self) -> list[Check]:
        """One for each declared check, in order."""
        with course_errors(self.origin, self.name):
            shares = self._shares()
        checks = []
        for index, (declared, points) in enumerate(zip(self.declared, shares, strict=True)):
            with course_errors(declared.origin, self.name):
                checks.append(build_check(self, index, points))
        return checks

    @cached_property
    def case_checks(self) -> list[CaseCheck]:
        return [check for check in self.checks if isinstance(check, CaseCheck)]

    @cached_property
    def cases(self) -> list[Case]:
        return [case for check in self.case_checks for case in check.cases]

    @cached_property
    def public_cases(self) -> list[Case]:
        return [case for check in self.case_checks if check.public for case in check.cases]

    @cached_property
    def direct_cases(self) -> list[Case]:
        """Those whose arguments and results are the answer's own, and not a `via` function's."""
        return [case for case in self.cases if case.via is None]

    @cached_property
    def gradient_checks(self) -> list[tuple[CaseCheck, GradientOf]]:
        return [(c, c.criterion) for c in self.case_checks if isinstance(c.criterion, GradientOf)]

    @cached_property
    def gradient_case(self) -> Case | None:
        """Where it asks for a gradient, the case on which finite differences are looked for.

        Its expected value is the list of the parameters.
        """
        for check, criterion in self.gradient_checks:
            if not criterion.is_backward:
                points = criterion.slopes(case := check.cases[0]).parameters.arrays
                return Case(case.arguments, list(points.values()))
        return None

    @cached_property
    def answers_needed(self) -> set[str]:
        return {name for each in self.declared for name in each.answers_needed} - {self.name}

    @cached_property
    def goes_by_assertions(self) -> bool:
        """Whether the reference's results explain nothing: it has none, or they are random."""
        checks = self.case_checks
        if not checks or any(check.criterion is within_tolerance for check in checks):
            return not checks
        case = checks[0].cases[-1]
        seed_chance(1)
        again = self._run_for_all("the reference", reference_on(self, case), self.origin)
        return not alike(copied(again), case.expected, case.tolerance)

    @cached_property
    def has_plain_value(self) -> bool:
        """Whether it is a variable that holds no object."""
        return self.is_variable and all(kind_of(p) is not OBJECTS for p in walk(self.reference()))

    @cached_property
    def liberties(self) -> set[str]:
        """What its checks do with the reference, and so may do with any answer. See `Objects`."""
        answer = self.as_answer(self.reference)
        for check, declared in zip(self.checks, self.declared, strict=True):
            if not getattr(check, "calls", None):
                what = f"the check '{check.name}', on the reference,"
                self._run_for_all(what, partial(check.run, answer), declared.origin)
        return answer.liberties_taken

    def as_answer(self, function: Callable[..., Any]) -> LocalAnswer:
        """An instructor's answer to it, beside the reference's answers to the other questions."""
        liberties = None if function is self.reference else self.liberties
        return LocalAnswer(function, partial(self.other_answer, own=function), liberties=liberties)

    def other_answer(self, name: str, own: Callable[..., Any] | None = None) -> Any:
        question = self if name == self.name else self.earlier[name]
        function = own if own and question is self else question.reference
        return copied(function()) if question.is_variable else function

    def may_name(self, label: Any) -> bool:
        """Whether students know a key or a column already, so that it gives no input away."""
        if not isinstance(label, str):
            return False
        word = re.escape(label.partition("[")[0])
        return bool(re.search(rf"(?<!\w){word}(?!\w)", self._public_text))

    @cached_property
    def _public_text(self) -> str:
        values = [[case.arguments, case.expected] for case in self.public_cases]
        words = [part for part in walk(values) if isinstance(part, str)]
        words += [str(name) for part in walk(values) for name in getattr(part, "columns", ())]
        return "\n".join([self.handout_text, *words])

    @cached_property
    def known(self) -> KnownOutputs:
        return known_outputs(self)

    @cached_property
    def slips(self) -> SlipSearch | None:
        """None where no case has arguments to reason from."""
        return SlipSearch(self) if self.cases and not self.is_variable else None

    @property
    def has_prices(self) -> bool:
        costs = [self.settings.slip_cost, *(mistake.cost for mistake in self.mistakes)]
        return any(cost is not None for cost in costs)

    def run_set_up(self, what: str, function: Callable[[], Any]) -> Any:
        """Run course code that must end. `what` names it, should it not."""
        with must_end(what):
            return run_set_up(function, self.settings.limits)

    def _run_for_all(self, what: str, function: Callable[[], Any], origin: str) -> Any:
        """Set-up that may first be needed amid a submission, which is not charged for it."""
        limited = partial(self.run_set_up, what, function)
        with course_errors(origin, self.name):
            return run_uncharged(limited, self.settings.limits.memory_mb)

    def _shares(self) -> list[float]:
        if all(check.public for check in self.declared):
            raise UserError("it has no hidden check. Add one, such as `.matches(cases)`.")
        if not self.points:  # It is dropped, whatever its checks are given.
            return [0.0] * len(self.declared)
        sharing = [check for check in self.declared if check.points is None and not check.public]
        given = sum(check.points or 0 for check in self.declared)
        left = round(self.points - given, 9)
        if left < 0 or bool(left) != bool(sharing):
            raise UserError(
                f"it is worth {self.points:g} points, and its checks are given {given:g}"
                f"{', which leaves none for the rest' if sharing else ''}. Make them add up."
            )
        share = left / len(sharing) if sharing else 0.0
        return [
            float(check.points or 0) if check.points is not None or check.public else share
            for check in self.declared
        ]
