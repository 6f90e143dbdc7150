"""The `Assignment` that an instructor's assignment.py makes."""

import inspect
import keyword
from collections.abc import Callable, Mapping, Sequence
from textwrap import dedent
from typing import Any

import numpy as np

from .._checks.source.answer import is_rule
from .._checks.values import is_table, numbers_in, snapshot, walk
from .._checks.values.table import Ordered
from .._checks.variables import TYPE_CHECK, HasForm
from .._errors import UserError
from .._settings import LatePolicy, Limits
from .errors import calling_line
from .model import CodeQuestion, Settings, StaffQuestion
from .question import Question
from .runner import extend_set_up
from .variables import declare_choice, file_that_makes

_MOST_WRITTEN_OUT = 100_000
_DEFAULT_LIMITS = Limits()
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
        limits: Limits = _DEFAULT_LIMITS,
        late: LatePolicy | None = None,
        seed: int = 0,
        slip_cost: float | None = None,
        files: Sequence[str] = (),
    ) -> None:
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

    def question(
        self,
        reference: Callable[..., Any],
        *,
        points: float,
        builds_on: Sequence[Question] = (),
        forbid: Sequence[str] = (),
    ) -> Question:
        """A function or a class, which students write under the reference's name."""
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
        if (
            not is_plain
            or any(map(is_table, walk(kept)))
            or numbers_in(kept).size > _MOST_WRITTEN_OUT
        ):
            question._question.made_in = file_that_makes(name, value)
        if options is not None:
            declare_choice(question, name, value, options)
        elif compare and is_plain:
            question.check(public=True, name=TYPE_CHECK)(HasForm.of(kept))
            question.matches([()], name="its value", rtol=rtol, atol=atol, ordered=ordered)
        return question

    def written(
        self,
        name: str,
        *,
        points: float,
        model_answer: str,
        rubric: Mapping[str, float] | None = None,
        extra_credit: bool = False,
    ) -> None:
        """A written answer, which staff mark.

        `rubric` gives each item's text and its points, negative for a deduction. With
        `extra_credit`, a mark may go above `points`.
        """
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
        points: float,
        builds_on: tuple[str, ...],
        is_variable: bool,
        forbid: Sequence[str],
    ) -> Question:
        earlier = {key: q for key, q in self._questions.items() if isinstance(q, CodeQuestion)}
        question = CodeQuestion(
            name,
            points,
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
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise UserError(f"{name!r} cannot name a question. Use letters, digits and `_`.")
        if name.lower() in map(str.lower, self._questions):
            raise UserError(f"{name}: there are two questions of this name. Remove or rename one.")
        if not isinstance(points, int | float) or not 0 <= points < np.inf:
            raise UserError(
                f"{name}: points is {points!r}. Give a positive number, or 0 to drop it."
            )
        self._questions[name] = question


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
