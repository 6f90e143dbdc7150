"""What a course declares, and the runnable checks that are made from it."""

import inspect
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from .._checks.checks import Case, CaseCheck, Check, FreeCheck, within_tolerance
from .._checks.diagnosis.evidence import KnownOutputs
from .._checks.findings import Mismatch
from .._checks.values import Tolerance, conform, copied, plain
from .._errors import UserError
from .._settings import LatePolicy, Limits
from .criteria import Criterion
from .errors import course_errors, name_of, too_long
from .known_outputs import known_outputs
from .runner import TooLong, run_set_up
from .slips.search import SlipSearch

Cases = Callable[[np.random.Generator], Iterable[tuple[Any, ...]]] | Iterable[tuple[Any, ...]]
_MOST_CASES = 100_000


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
    loss: Callable[..., Any] | None = None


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
                checks.append(self._build(declared, points, index))
        return checks

    @cached_property
    def cases(self) -> list[Case]:
        return [case for c in self.checks if isinstance(c, CaseCheck) for case in c.cases]

    @cached_property
    def direct_cases(self) -> list[Case]:
        """Those whose arguments and results are the answer's own, and not a `via` function's."""
        return [case for case in self.cases if case.via is None]

    @cached_property
    def gradient_case(self) -> Case | None:
        """Where it asks for a gradient, the case on which finite differences are looked for."""
        checks = (
            c for declared, c in zip(self.declared, self.checks, strict=True) if declared.loss
        )
        return next((check.cases[0] for check in checks if isinstance(check, CaseCheck)), None)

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
        try:
            return run_set_up(function, self.settings.limits)
        except TooLong as error:
            raise too_long(what, error) from None

    def _shares(self) -> list[float]:
        if all(check.public for check in self.declared):
            raise UserError("it has no hidden check. Add one, such as `.matches(cases)`.")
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

    def _build(self, declared: DeclaredCheck, points: float, index: int) -> Check:
        if declared.function:
            return FreeCheck(declared.name, points, declared.public, declared.function)
        # By name, so that adding a check leaves the inputs of the others alone.
        namesakes = sum(earlier.name == declared.name for earlier in self.declared[:index])
        label = f"{self.settings.seed} {self.name} {declared.name} {namesakes}"
        rng = np.random.default_rng(seed := zlib.crc32(label.encode()))
        np.random.seed(seed)  # for cases that are drawn without `rng`
        source = declared.cases
        what = f"the case generator {name_of(source)} of the check '{declared.name}'"

        def generate() -> list[Any]:
            made = source(rng) if callable(source) else source
            # Each is copied at once, since a generator may go on to change its arrays.
            return [copied(arguments) for arguments in islice(made or (), _MOST_CASES + 1)]

        if len(made := self.run_set_up(what, generate)) > _MOST_CASES:
            raise UserError(f"{what} yields over {_MOST_CASES:,} cases. See that it ends.")
        if not (cases := [self._case(declared, arguments) for arguments in made]):
            raise UserError(f"the check '{declared.name}' has no cases. Yield tuples of arguments.")
        return CaseCheck(declared.name, points, declared.public, cases, declared.criterion)

    def _case(self, declared: DeclaredCheck, arguments: Any) -> Case:
        if not isinstance(arguments, tuple):
            raise UserError(
                f"a case of '{declared.name}' is a {type(arguments).__name__}. Yield each case as "
                "a tuple of arguments; one argument is written `(x,)`."
            )
        arguments = plain(arguments, _function_argument)
        function = declared.via or self.reference
        given = (self.reference, *arguments) if declared.via else arguments
        signature = inspect.signature(function)
        try:
            signature.bind(*given)
        except TypeError as error:
            raise UserError(
                f"a case of '{declared.name}' does not fit ({', '.join(signature.parameters)}): "
                f"{error}. Yield those arguments, in that order."
                + " To use an object of a class, give `via=`."
                * inspect.isclass(function)
            ) from None
        names = [*signature.parameters, *(f"argument {i + 1}" for i in range(len(given)))]
        what, began = f"the reference, on a case of '{declared.name}',", time.process_time()
        expected = plain(self.run_set_up(what, lambda: function(*copied(given))), _unusable_result)
        seconds = time.process_time() - began
        if expected is None:
            _unusable_result(None)
        try:
            conform(expected, expected)
        except Mismatch:
            raise UserError(
                f"the reference gives NaN on a case of '{declared.name}'. Mend one or the other."
            ) from None
        named = dict(zip(names[bool(declared.via) :], arguments, strict=False))
        case = Case(named, expected, declared.tolerance, declared.extreme, declared.via)
        self.reference_seconds[case] = seconds
        return case


def _function_argument(value: Any) -> Any:
    if not callable(value):
        raise UserError(
            f"a {type(value).__name__} cannot be passed to a student's code. Pass numbers, "
            "strings, arrays, lists, tuples, dicts or functions."
        )
    return value


def _unusable_result(value: Any) -> Any:
    raise UserError(
        f"the result is a {type(value).__name__}, which cannot be compared. Return numbers or "
        "arrays; for a class, give the check a `via=` function that does."
    )
