"""A question as the course declares it, and what is worked out from it when first needed.

That is its runnable checks, and the outputs of its known wrong answers and of its terms.
"""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .._checks.checks import Case, CaseCheck, Check, Observation, answers_needed, within_tolerance
from .._checks.diagnosis.evidence import KnownOutputs, WrongAnswer
from .._checks.findings import Finding, quoted
from .._checks.lending import fresh, holds_lent
from .._checks.local import LocalAnswer, seed_chance
from .._checks.source.names import Names, unused_parameters
from .._checks.values import Tolerance, alike, copied, kind_of, numbers_in, walk
from .._checks.values.table import OBJECTS
from .._errors import UserError
from .._settings import LatePolicy, Limits
from .building import Criterion, GradientOf, build_check, reference_on
from .excerpt import definition_of
from .runner import course_errors, must_end, name_of, run_set_up, run_uncharged
from .slips.search import SlipSearch, finding_of
from .slips.slip import output_of

Cases = Callable[[np.random.Generator], Iterable[tuple[Any, ...]]] | Iterable[tuple[Any, ...]]


@dataclass(frozen=True)
class Settings:
    """The assignment-wide settings, as `Assignment(...)` was given them."""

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
    """A question that staff mark: a written answer or a plot."""

    name: str
    points: float
    origin: str
    model_answer: str
    plot_code: str | None
    rubric: dict[str, float] = field(default_factory=dict)
    extra_credit: bool = False


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that the course declares, with its hint and perhaps its cost."""

    hint: str
    function: Callable[..., Any]
    origin: str
    cost: float | None

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "mistake")


@dataclass(frozen=True)
class DeclaredCheck:
    """A check as assignment.py declares it, before its cases are drawn."""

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
    defined_in: Path | None = None
    """The course's file that computes a variable, if one does."""
    handout_text: str = ""
    declared: list[DeclaredCheck] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    right_answers: list[Callable[..., Any]] = field(default_factory=list)
    terms: dict[str, Callable[..., Any]] = field(default_factory=dict)
    equivalent_mutants: dict[str, str] = field(default_factory=dict)
    reference_seconds: dict[Case, float] = field(default_factory=dict)
    public_test: str | None = None
    """The test file that students get, once a release or an audit has written it."""

    @cached_property
    def checks(self) -> list[Check]:
        """A runnable check for each declared one, in order."""
        with course_errors(self.origin, self.name):
            shares = self._shares()
        checks = []
        for index, (declared, points) in enumerate(zip(self.declared, shares, strict=True)):
            with course_errors(declared.origin, self.name):
                checks.append(build_check(self, index, points))
        return checks

    @cached_property
    def names_read(self) -> set[str]:
        """The global names that the reference reads, as an answer then may."""
        definition = None if self.is_variable else definition_of(self.reference)
        return Names(definition).reads if definition else set()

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
        """The cases that call the answer itself, and not a `via` function."""
        return [case for case in self.cases if case.via is None]

    @cached_property
    def gradient_checks(self) -> list[tuple[CaseCheck, GradientOf]]:
        return [(c, c.criterion) for c in self.case_checks if isinstance(c.criterion, GradientOf)]

    @cached_property
    def gradient_cases(self) -> dict[bool, Case]:
        """Where it asks for a gradient, the cases on which finite differences are looked for.

        The key is whether one is public. Its expected value is the list of the parameters.
        """
        for check, criterion in self.gradient_checks:
            if not (criterion.is_backward or holds_lent(check.cases[0].arguments)):
                shown = [it for it in self.public_cases if not (it.via or it.extreme)]
                cases = {check.public: check.cases[0]}
                if shown:
                    cases[True] = max(shown, key=lambda case: numbers_in(case.expected).size)
                return {
                    public: Case(
                        it.arguments, list(criterion.slopes(it).parameters.arrays.values())
                    )
                    for public, it in cases.items()
                }
        return {}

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
        return _known_outputs(self)

    @cached_property
    def slips(self) -> SlipSearch | None:
        """The search for slips, or None where no case has arguments to reason from."""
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


_BARE_CALL = Finding(
    "bare_call", "This is the result of `{function}` alone. What this question adds is missing."
)


def _wrong_answer(finding: Finding, answer: LocalAnswer, limits: Limits) -> WrongAnswer:
    """A known wrong answer whose outputs are computed when they are first asked for."""
    output = partial(output_of, answer, limits.call_seconds, megabytes=limits.memory_mb)
    return WrongAnswer(finding, _Outputs(output))


def known_mistakes(
    question: CodeQuestion, as_answer: Callable[[Callable[..., Any]], LocalAnswer]
) -> list[WrongAnswer]:
    pairs = zip(_findings(question.mistakes), question.mistakes, strict=True)
    limits = question.settings.limits
    return [_wrong_answer(finding, as_answer(it.function), limits) for finding, it in pairs]


def _known_outputs(question: CodeQuestion) -> KnownOutputs:
    search, mistakes = question.slips, known_mistakes(question, question.as_answer)
    terms = {
        name: _Outputs(partial(_term, question, term)) for name, term in question.terms.items()
    }
    if search is None:  # A variable has no hidden input to give away.
        return KnownOutputs(mistakes, terms=terms)

    def slips(seen: Sequence[Observation]) -> Finding | None:
        found = search.explain(seen)
        return finding_of(found) if found else None

    def is_needed(argument: str) -> bool:
        node = definition_of(question.reference)
        is_unused = isinstance(node, ast.FunctionDef) and argument in unused_parameters(node)
        return not is_unused and search.is_needed(argument)

    calls = [
        _wrong_answer(
            _BARE_CALL.having(function=name), question.as_answer(call), question.settings.limits
        )
        for name, call in bare_calls(question)
    ]
    return KnownOutputs(
        mistakes,
        slips,
        terms,
        calls,
        lambda: bool(search.iteration),
        is_needed,
        question.may_name,
    )


def bare_calls(question: CodeQuestion) -> Iterator[tuple[str, Callable[..., Any]]]:
    """For each earlier function, an answer that only hands its own arguments on to it."""
    names = list(question.direct_cases[0].arguments) if question.direct_cases else []
    for name, earlier in question.earlier.items():
        if inspect.isfunction(earlier.reference) and not earlier.is_variable:
            wanted = list(inspect.signature(earlier.reference).parameters)
            if set(wanted) <= set(names):
                yield name, partial(_call_with, earlier.reference, list(map(names.index, wanted)))
            elif len(wanted) <= len(names):
                yield name, partial(_call_with, earlier.reference, range(len(wanted)))


def _call_with(function: Callable[..., Any], positions: Sequence[int], *arguments: Any) -> Any:
    return function(*(arguments[position] for position in positions))


class _Outputs(dict[Case, Any]):
    def __init__(self, compute: Callable[[Case], Any]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, case: Case) -> Any:
        self[case] = self._compute(case)
        return self[case]


def _findings(mistakes: Sequence[Mistake]) -> list[Finding]:
    """The finding for each declared mistake.

    A mistake is known by its function's name, so rewording its hint keeps its id.

    Mistakes with one hint are one cause, and a name that is used again gets a number.
    """
    keys: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for mistake in mistakes:
        if mistake.hint not in keys:
            uses[mistake.name] += 1
            keys[mistake.hint] = mistake.name + f"#{uses[mistake.name]}" * (uses[mistake.name] > 1)
    return [quoted("mistake", mistake.hint, keys[mistake.hint]) for mistake in mistakes]


def _term(question: CodeQuestion, term: Callable[..., Any], case: Case) -> Any:
    arguments = fresh(tuple(case.arguments.values()))
    return copied(question.run_set_up(f"the term {name_of(term)}", lambda: term(*arguments)))
