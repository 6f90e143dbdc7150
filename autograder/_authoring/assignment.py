"""The `Assignment` that an instructor's assignment.py makes."""

import inspect
import keyword
from collections.abc import Callable, Mapping, Sequence
from textwrap import dedent
from typing import Any

import numpy as np

from .._errors import UserError
from .._settings import LatePolicy, Limits
from .errors import calling_line
from .model import CodeQuestion, Settings, StaffQuestion
from .question import Question
from .runner import extend_set_up

_DEFAULT_LIMITS = Limits()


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
    ) -> None:
        if isinstance(forbid, str) or isinstance(packages, str):
            raise UserError("`forbid` and `packages` are lists. Put the name in square brackets.")
        for module in forbid:
            if not all(part.isidentifier() for part in str(module).split(".")):
                raise UserError(
                    f"`forbid` holds {module!r}. Give the name that is imported, such as 'sklearn'."
                )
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
            title, follow_through, tuple(forbid), tuple(packages), limits, late, seed, slip_cost
        )
        extend_set_up(limits)
        self._questions: dict[str, CodeQuestion | StaffQuestion] = {}

    def question(
        self, reference: Callable[..., Any], *, points: float, builds_on: Sequence[Question] = ()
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
        return self._add_code(reference.__name__, reference, points, helpers, is_variable=False)

    def variable(self, name: str, value: Any, *, points: float) -> Question:
        """A variable, with a public check of its type and a hidden one of its value."""
        question = self._add_code(name, lambda: value, points, (), is_variable=True)
        is_text, size = isinstance(value, str), int(np.size(value))
        kind = "text" if is_text else "a number" if size == 1 else f"{size} numbers"

        def has_the_right_type(answer: Callable[[], Any]) -> None:
            given = np.asarray(answer())
            fits = given.dtype.kind in ("U" if is_text else "biuf") and given.size == size
            assert fits, f"It should be {kind}."

        question.check(public=True, name="its type")(has_the_right_type)
        question.matches([()], name="its value")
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
    ) -> Question:
        earlier = {key: q for key, q in self._questions.items() if isinstance(q, CodeQuestion)}
        question = CodeQuestion(
            name, points, calling_line(), reference, builds_on, is_variable, self._settings, earlier
        )
        self._add(question)
        return Question(question)

    def _add(self, question: CodeQuestion | StaffQuestion) -> None:
        name, points = question.name, question.points
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise UserError(f"{name!r} cannot name a question. Use letters, digits and `_`.")
        if name.lower() in map(str.lower, self._questions):
            raise UserError(f"{name}: there are two questions of this name. Remove or rename one.")
        if not isinstance(points, int | float) or not 0 < points < np.inf:
            raise UserError(f"{name}: points is {points!r}. Give a positive number.")
        self._questions[name] = question


def _rubric(name: str, rubric: Mapping[str, float] | None) -> dict[str, float]:
    example = 'Give each item\'s text and its points, as in {"Names the cause": 2, "No units": -1}.'
    if not isinstance(rubric, Mapping | None):
        raise UserError(f"{name}: rubric is not a dict. {example}")
    for text, points in (rubric or {}).items():
        is_number = isinstance(points, int | float) and np.isfinite(points)
        if not (isinstance(text, str) and text.strip() and is_number):
            raise UserError(f"{name}: the rubric holds {text!r}: {points!r}. {example}")
    return {" ".join(text.split()): float(points) for text, points in (rubric or {}).items()}
