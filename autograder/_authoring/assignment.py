"""What an instructor's assignment.py calls: an `Assignment`, and each `Question` of it."""

import inspect
import keyword
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from textwrap import dedent
from typing import Any, TypeVar

import numpy as np

from .._checks.gradients import AfterForward, Wrt
from .._checks.source.answer import is_rule
from .._checks.values import Tolerance, is_table, numbers_in, snapshot, walk
from .._checks.values.free_parts import BadUpTo, read_up_to
from .._checks.values.table import Ordered
from .._checks.variables import OPTIONS_CHECK, TYPE_CHECK, Choice, HasForm, option_key
from .._errors import UserError
from .._settings import LatePolicy, Limits
from .building import GradientOf, PropertyOf, minimum_of, with_upstream
from .excerpt import file_that_makes
from .model import Cases, CodeQuestion, DeclaredCheck, Mistake, Settings, StaffQuestion
from .runner import calling_line, extend_set_up
from .verdicts import may_forget_its_verdict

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
        up_to: Any = None,
    ) -> None:
        """Each entry of the result is within `atol + rtol * abs(expected)` of the reference's.

        The defaults are those of `assert_close`. A table's rows may come in any order, unless
        `ordered` is True or names the columns that they are sorted by. `up_to` leaves the result's
        "sign", "order" or "relabelling" free, as for eigenvectors, centroids or clusters.
        """
        name = name or _title(cases, "examples" if public else "other inputs")
        for word, given in ("rtol", rtol), ("atol", atol):
            if given is not None and not (isinstance(given, Real) and given >= 0):  # type: ignore[operator]
                raise self._error(f"`{word}` is {given!r}. Give a number that is 0 or more.")
        rtol, atol = (None if given is None else float(given) for given in (rtol, atol))
        try:
            tolerance = Tolerance(rtol, atol, ordered=ordered, up_to=read_up_to(up_to))
        except BadUpTo as error:
            raise self._error(str(error)) from None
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
            how = {"cases": with_upstream(on, function), "via": via}
        if not public:  # Students get no loss, so there the reference's gradient decides.
            how["criterion"] = GradientOf(function, wrt, isinstance(loss, Question))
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
        self._add(name, points, cases=on, criterion=minimum_of(objective, rtol), tolerance=_LOOSE)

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
            self._refuse_a_sure_pass(function)
            criterion = PropertyOf(function)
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
            self._refuse_a_sure_pass(function)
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

    def _refuse_a_sure_pass(self, function: Callable[..., Any]) -> None:
        if may_forget_its_verdict(function):
            raise self._error(
                f"the check '{_title(function, 'a check')}' also passes where its last "
                "condition is false, since it then returns None. Write `assert condition`, "
                "or end every path with a `return`."
            )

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


_MOST_WRITTEN_OUT = 100_000
DEFAULT_LIMITS = Limits()
_ALIASES = {"np": "numpy", "pd": "pandas", "nn": "torch.nn", "F": "torch.nn.functional"}


class Assignment:
    """One homework. Declare its questions in the handout's order."""

    def __init__(
        self,
        title: str,
        *,
        follow_through: bool = True,
        forbid: Sequence[str] = (),
        packages: Sequence[str] = (),
        limits: Limits = DEFAULT_LIMITS,
        late: LatePolicy | None = None,
        seed: int = 0,
        slip_cost: float | None = None,
        files: Sequence[str] = (),
        source: str | None = None,
        solution: str | None = None,
    ) -> None:
        """With a `source`, it starts from another tool's assignment, and only adds to that.

        `source` and `solution` are what `grade` would be given, from this file's folder.
        """
        if source is None and solution is not None:
            raise UserError("`solution` goes with a `source`.")
        if source is not None and (forbid or packages or files or not follow_through):
            raise UserError("With a `source`, set only `limits`, `late`, `seed` and `slip_cost`.")
        self._source, self._solution = source, solution
        for word, names in ("packages", packages), ("files", files):
            if isinstance(names, str):
                raise UserError(f"`{word}` is a list. Put the name in square brackets.")
        if not isinstance(limits, Limits) or not isinstance(late, LatePolicy | None):
            raise UserError("Write `limits=Limits(...)` and `late=LatePolicy(...)`.")
        if slip_cost is not None and not (
            isinstance(slip_cost, int | float) and 0 < slip_cost <= 1
        ):
            raise UserError(
                f"`slip_cost` is {slip_cost!r}. Give a share of a question's points, above 0 and "
                "at most 1, such as 0.25."
            )
        self._settings = Settings(
            title,
            follow_through,
            _rules(forbid),
            tuple(packages),
            limits,
            late,
            seed,
            slip_cost,
            tuple(map(str, files)),
        )
        extend_set_up(limits)
        self._questions: dict[str, CodeQuestion | StaffQuestion] = {}
        self._additions: dict[str, CodeQuestion] = {}
        self._marking: dict[str, dict[str, Any]] = {}
        """With a `source`, what is added to its questions, and set for those that staff mark."""

    def question(
        self,
        reference: Callable[..., Any] | str,
        *,
        points: float | None = None,
        builds_on: Sequence[Question] = (),
        forbid: Sequence[str] = (),
    ) -> Question:
        """A function or a class, which students write under the reference's name.

        With a `source`, give only a name: that of one of its questions, or of a function or a
        variable that its tests look at.
        """
        if self._source is not None:
            if not isinstance(reference, str) or points is not None or builds_on or forbid:
                raise UserError('With a `source`, give only a name, as in `hw.question("q1")`.')
            added = CodeQuestion(
                reference, 0, calling_line(), _unknown, (), False, self._settings, {}, ()
            )
            return Question(self._additions.setdefault(reference, added))
        if not (inspect.isfunction(reference) or inspect.isclass(reference)):
            raise UserError(
                f"{reference!r} is not a function or a class. Pass the reference itself, as in "
                "`hw.question(logistic.sigmoid, points=5)`."
            )
        if not isinstance(builds_on, list | tuple) or not all(
            isinstance(earlier, Question) for earlier in builds_on
        ):
            raise UserError(
                f"{reference.__name__}: `builds_on` is a list of what `hw.question` returned."
            )
        helpers = tuple(earlier._question.name for earlier in builds_on)
        return self._add_code(reference.__name__, reference, points, helpers, False, forbid)

    def variable(
        self,
        name: str,
        value: Any,
        *,
        points: float,
        rtol: float | None = None,
        atol: float | None = None,
        ordered: Ordered = False,
        up_to: Any = None,
        options: Sequence[str | int] | None = None,
        compare: bool = True,
        forbid: Sequence[str] = (),
    ) -> Question:
        """A variable, with a public check of its type and a hidden one of its value.

        With `options` it is a multiple choice. With `compare=False`, or where the value is an
        object such as a fitted model, it has only the checks that you add.
        """
        # Later lines of the course may change a table in place.
        kept = snapshot(value)
        question = self._add_code(name, lambda: snapshot(kept), points, (), True, forbid)
        is_plain = question._question.has_plain_value
        question._question.defined_in = file_that_makes(name, value)
        if (
            not is_plain
            or any(map(is_table, walk(kept)))
            or numbers_in(kept).size > _MOST_WRITTEN_OUT
        ):
            question._question.made_in = question._question.defined_in
        if up_to and (options is not None or not (compare and is_plain)):
            raise UserError(
                f"{name}: `up_to` has no effect, since the value is not compared. Give it to "
                "`matches` or `assert_close` in a check of your own."
            )
        if options is not None:
            _declare_choice(question, name, value, options)
        elif compare and is_plain:
            question.check(public=True, name=TYPE_CHECK)(HasForm.of(kept))
            question.matches(
                [()], name="its value", rtol=rtol, atol=atol, ordered=ordered, up_to=up_to
            )
        return question

    def written(
        self,
        name: str,
        *,
        points: float | None = None,
        model_answer: str | None = None,
        rubric: Mapping[str, float] | None = None,
        extra_credit: bool = False,
    ) -> None:
        """A written answer, which staff mark.

        `rubric` gives each item's text and its points, negative for a deduction. With
        `extra_credit`, a mark may go above `points`. With a `source`, it changes one of that
        source's marked questions, which keeps what is not given here.
        """
        if self._source is not None:
            given = {
                "points": points,
                "model_answer": model_answer and dedent(model_answer).strip(),
            }
            given = {key: value for key, value in given.items() if value is not None}
            _check_points(name, points or 0)
            rest = {"rubric": _rubric(name, rubric), "extra_credit": extra_credit}
            self._marking[name] = {**given, **rest, "origin": calling_line()}
            return
        if model_answer is None:
            raise UserError(f"{name}: give it a `model_answer`.")
        points = _check_points(name, points)
        model_answer, items = dedent(model_answer).strip(), _rubric(name, rubric)
        self._add(
            StaffQuestion(name, points, calling_line(), model_answer, None, items, extra_credit)
        )

    def plot(
        self,
        name: str,
        *,
        points: float,
        model_answer: str,
        code: str,
        rubric: Mapping[str, float] | None = None,
        extra_credit: bool = False,
    ) -> None:
        """A plot, which staff mark like `written`. `code` draws it in the solution notebook."""
        model_answer, code = dedent(model_answer).strip(), dedent(code).strip()
        items = _rubric(name, rubric)
        self._add(
            StaffQuestion(name, points, calling_line(), model_answer, code, items, extra_credit)
        )

    def _add_code(
        self,
        name: str,
        reference: Callable[..., Any],
        points: float | None,
        builds_on: tuple[str, ...],
        is_variable: bool,
        forbid: Sequence[str],
    ) -> Question:
        earlier = {key: q for key, q in self._questions.items() if isinstance(q, CodeQuestion)}
        question = CodeQuestion(
            name,
            _check_points(name, points),
            calling_line(),
            reference,
            builds_on,
            is_variable,
            self._settings,
            earlier,
            _rules(forbid),
        )
        self._add(question)
        return Question(question)

    def _add(self, question: CodeQuestion | StaffQuestion) -> None:
        name, points = question.name, question.points
        if self._source is not None:
            raise UserError(
                f"{name}: the `source` has the questions. Add to one with `hw.question` or "
                "`hw.written`."
            )
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise UserError(f"{name!r} cannot name a question. Use letters, digits and `_`.")
        if name.lower() in map(str.lower, self._questions):
            raise UserError(f"{name}: there are two questions of this name. Remove or rename one.")
        _check_points(name, points)
        self._questions[name] = question


def _unknown(*arguments: Any) -> None:
    """Stands for an adopted question's reference, which runs only in the sandbox."""


def _check_points(name: str, points: float | None) -> float:
    if not isinstance(points, int | float) or not 0 <= points < np.inf:
        raise UserError(f"{name}: points is {points!r}. Give a positive number, or 0 to drop it.")
    return points


def _declare_choice(question: Question, name: str, value: Any, options: Sequence[Any]) -> None:
    takes_several = isinstance(value, list | tuple | set | frozenset)
    are_simple = isinstance(options, list | tuple) and all(
        isinstance(o, str | int) for o in options
    )
    if not are_simple or len({*map(option_key, options)}) < max(len(options), 2):
        raise UserError(f"{name}: `options` is a list of two or more different words or numbers.")
    choice = Choice(tuple(map(str, options)), takes_several)
    try:
        choice(lambda: value)
    except AssertionError:
        raise UserError(f"{name}: the right answer {value!r} is not among its options.") from None
    question.check(public=True, name=OPTIONS_CHECK)(choice)
    question.matches([()], name="its value", via=choice.chosen)


def _rules(forbid: Sequence[str]) -> tuple[str, ...]:
    if isinstance(forbid, str):
        raise UserError("`forbid` is a list. Put the name in square brackets.")
    for rule in (rules := tuple(forbid)):
        if not is_rule(rule):
            raise UserError(
                f"`forbid` holds {rule!r}. Give the name that is imported, such as 'sklearn', a "
                "function such as 'numpy.linalg.solve' or 'sorted', a method such as '.sort', or "
                "'loops'."
            )
    # As a rule, "np.sort" would otherwise match nothing.
    parts = (rule.partition(".") for rule in rules)
    return tuple(_ALIASES.get(first, first) + dot + rest for first, dot, rest in parts)


def _rubric(name: str, rubric: Mapping[str, float] | None) -> dict[str, float]:
    example = 'Give each item\'s text and its points, as in {"Names the cause": 2, "No units": -1}.'
    if not isinstance(rubric, Mapping | None):
        raise UserError(f"{name}: rubric is not a dict. {example}")
    for text, points in (rubric or {}).items():
        is_number = isinstance(points, int | float) and np.isfinite(points)
        if not (isinstance(text, str) and text.strip() and is_number):
            raise UserError(f"{name}: the rubric holds {text!r}: {points!r}. {example}")
    return {" ".join(text.split()): float(points) for text, points in (rubric or {}).items()}
