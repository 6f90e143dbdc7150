"""The `Question` on which an instructor declares checks, mistakes and right answers."""

import inspect
import re
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

from .._checks.gradients import AfterForward, Wrt
from .._checks.values import Tolerance
from .._checks.values.table import Ordered
from .._errors import UserError
from . import criteria
from .errors import calling_line
from .model import Cases, CodeQuestion, DeclaredCheck, Mistake

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Two methods that stop near one optimum agree only this far. It serves the diagnosis alone.
_LOOSE = Tolerance(rtol=1e-3, atol=1e-4)


class Question:
    """Made by `Assignment.question` or `Assignment.variable`.

    Hidden checks with no `points` share what is left equally. Students read each check's `name`.
    """

    def __init__(self, question: CodeQuestion) -> None:
        self._question = question

    def matches(
        self,
        cases: Cases,
        *,
        points: float | None = None,
        name: str | None = None,
        public: bool = False,
        via: Callable[..., Any] | None = None,
        extreme: bool = False,
        rtol: float | None = None,
        atol: float | None = None,
        ordered: Ordered = False,
    ) -> None:
        """Each entry of the result is within `atol + rtol * abs(expected)` of the reference's.

        The defaults are those of `assert_close`. A table's rows may come in any order, unless
        `ordered` is True or names the columns that they are sorted by.
        """
        name = name or _title(cases, "examples" if public else "other inputs")
        for word, given in ("rtol", rtol), ("atol", atol):
            if given is not None and not (isinstance(given, Real) and given >= 0):  # type: ignore[operator]
                raise self._error(f"`{word}` is {given!r}. Give a number that is 0 or more.")
        rtol, atol = (None if given is None else float(given) for given in (rtol, atol))
        tolerance = Tolerance(rtol, atol, ordered=ordered)
        self._add(name, points, public, cases=cases, via=via, extreme=extreme, tolerance=tolerance)

    def is_gradient_of(
        self,
        loss: "Callable[..., Any] | Question",
        *,
        on: Cases,
        points: float | None = None,
        name: str | None = None,
        wrt: Wrt | None = None,
        public: bool = False,
    ) -> None:
        """The result is the gradient of the reference's `loss` in its first argument, or in `wrt`.

        If `loss` is a question, it is a layer's forward pass, and this one its backward pass. That
        is called with an upstream gradient, and the cache of the student's own forward pass.
        """
        function = loss._question.reference if isinstance(loss, Question) else loss
        name = name or ("examples" if public else f"the slopes of {function.__name__}")
        how: dict[str, Any] = {"cases": on}
        if isinstance(loss, Question):
            via = AfterForward(loss._question.name, tuple(inspect.signature(function).parameters))
            how = {"cases": criteria.with_upstream(on, function), "via": via}
        if not public:  # Students get no loss, so there the reference's gradient decides.
            how["criterion"] = criteria.GradientOf(function, wrt, isinstance(loss, Question))
        self._add(name, points, public, **how)

    def minimizes(
        self,
        objective: Callable[..., Any],
        *,
        on: Cases,
        points: float | None = None,
        name: str | None = None,
        rtol: float = 1e-6,
    ) -> None:
        """`objective(result, *arguments)` is within `rtol` of what the reference reaches."""
        name = name or f"the minimum of {objective.__name__}"
        self._add(
            name, points, cases=on, criterion=criteria.minimum_of(objective, rtol), tolerance=_LOOSE
        )

    def satisfies(
        self,
        *,
        on: Cases,
        points: float | None = None,
        name: str | None = None,
        via: Callable[..., Any] | None = None,
    ) -> Callable[[_Function], _Function]:
        """Decorates `function(result, *arguments)`, which asserts a property of the result."""

        def declare(function: _Function) -> _Function:
            criterion = criteria.property_of(function)
            title = name or _title(function, "a property")
            self._add(title, points, cases=on, via=via, criterion=criterion, tolerance=_LOOSE)
            return function

        return declare

    def check(
        self, *, points: float | None = None, name: str | None = None, public: bool = False
    ) -> Callable[[_Function], _Function]:
        """Decorates `function(answer)`, which calls the answer and asserts what it likes.

        A parameter that is named after a question gets that answer, or that variable's value.
        """

        def declare(function: _Function) -> _Function:
            named, takes_answer = _answers_taken(function, self._question)
            title = name or _title(function, "a check")
            self._add(
                title, points, public, function=function, named=named, takes_answer=takes_answer
            )
            return function

        return declare

    def mistake(self, hint: str, *, cost: float | None = None) -> Callable[[_Function], _Function]:
        """Decorates a wrong answer. A student with the same outputs is given the hint.

        `cost` is the share of the question that it loses, in place of the assignment's `slip_cost`.
        """
        if not isinstance(hint, str) or not hint.strip():
            raise self._error('a mistake needs its hint. Write `.mistake("What is wrong.")`.')
        if cost is not None and not (isinstance(cost, int | float) and 0.1 <= cost <= 1):
            raise self._error(
                f"a mistake has cost={cost!r}. Give a share of the question's points, from 0.1 "
                "for a trifle to 1 for a missed idea."
            )

        def declare(function: _Function) -> _Function:
            self._question.mistakes.append(Mistake(hint, function, calling_line(), cost))
            return function

        return declare

    def right_answer(self, function: _Function) -> _Function:
        """Decorates another right answer, to which the audit must give full marks."""
        self._question.right_answers.append(function)
        return function

    def terms(self, **terms: Callable[..., Any]) -> None:
        """The result is the sum of these, each a function of the question's arguments."""
        if len(terms) < 2:
            raise self._error("give at least two terms, as in `terms(data_term=f, penalty=g)`.")
        self._question.terms = {name.replace("_", " "): term for name, term in terms.items()}

    def equivalent_mutant(self, code: str, reason: str) -> None:
        """The audit's mutant whose changed line holds `code` computes what the reference does."""
        self._question.equivalent_mutants[code] = reason

    def _add(self, name: str, points: float | None, public: bool = False, **how: Any) -> None:
        if points is not None and not (isinstance(points, int | float) and points >= 0):
            raise self._error(f"the check '{name}' has points={points!r}. Give 0 or more.")
        self._question.declared.append(DeclaredCheck(name, points, public, calling_line(), **how))

    def _error(self, message: str) -> UserError:
        return UserError(f"{self._question.name}: {message}")


def _answers_taken(
    function: Callable[..., Any], question: CodeQuestion
) -> tuple[tuple[str, ...], bool]:
    """The names that a check asks for, and whether it takes the answer before those."""
    every = list(inspect.signature(function).parameters.values())
    usual = [p for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    names = tuple(p.name for p in usual if p.default is p.empty)
    if not every or not names or every[0].name != names[0]:
        return names, bool(every)
    known = question.earlier | {question.name: question}
    # As `answer`, a variable is a function that gives its value, whatever the check calls it.
    is_value = (
        names[0] in known and known[names[0]].is_variable and not _is_called(names[0], function)
    )
    is_by_name = every[0].kind is every[0].KEYWORD_ONLY or question.name in names[1:]
    return (
        (names, False) if is_by_name or (is_value and question.is_variable) else (names[1:], True)
    )


def _is_called(name: str, function: Callable[..., Any]) -> bool:
    try:
        return re.search(rf"(?<![\w.]){name}\(\)", inspect.getsource(function)) is not None
    except (OSError, TypeError):
        return True


def _title(source: object, default: str) -> str:
    name = getattr(source, "__name__", "")
    return name.replace("_", " ").strip() if name.isidentifier() else default
