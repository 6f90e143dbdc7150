"""Finds out why a checked answer is wrong, and what it is worth. This may call the answer again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np

from .._authoring.model import CodeQuestion
from .._authoring.slips.arguments import WEIGHT_NAMES
from .._authoring.slips.search import finding_of
from .._authoring.slips.slip import THE_IDEA, Slip, Slips, is_small
from .._checks.checks import Case, CaseCheck, Observation
from .._checks.diagnosis.evidence import gives
from .._checks.diagnosis.regression import data_name, starts_with_ones
from .._checks.diagnosis.rules import to_explain
from .._checks.findings import Finding, joined
from .._checks.outcomes import Calls, Outcome
from .._checks.values import Array, as_numbers
from .._model.results import Located
from .question_run import CheckedAnswer
from .remote import RemoteAnswer
from .scoring import Credit, credit, exact_slips, slips_of


@dataclass(frozen=True, eq=False)
class ExplainedAnswer(CheckedAnswer):
    """A checked answer with its cause and its credit. Reading it runs no student's code."""

    cause: Finding | None
    slips: Slips
    """The slips that explain the answer fully, if any do."""
    credit: Credit
    """The points that count."""
    is_explained: bool = False
    """Whether the cause accounts for all that is wrong."""
    located: Located = field(default_factory=Located)
    cannot_use: tuple[str, ...] = ()
    """Earlier wrong answers whose results it takes, where it fails on the reference's results."""


def explain(checked: CheckedAnswer) -> ExplainedAnswer:
    """Add the cause and the credit to an answer on which every check has run."""
    cause, slips = _find_cause(checked)
    worth = credit(checked.question, checked.score, slips)
    found = {each.name: getattr(checked, each.name) for each in fields(checked)}
    return ExplainedAnswer(
        **found, cause=cause, slips=slips, credit=worth, is_explained=bool(slips)
    )


def _find_cause(checked: CheckedAnswer) -> tuple[Finding | None, Slips]:
    """The cause, and the slips that it names if it explains the answer fully."""
    if not any(verdict.failure for verdict in checked.score.verdicts):
        return None, ()
    question, cause, seen = checked.question, checked.diagnose(), to_explain(checked.observations)
    if checked.refusal or checked.halt:
        return cause, ()
    slips = slips_of(question, cause, seen)
    is_mostly_right = 2 * sum(each.passed for each in seen) >= len(seen)
    if slips or is_mostly_right:
        return cause, slips
    # Other calls may show more. They go to an answer of their own, since they may hang it.
    answer = RemoteAnswer(checked.session, question, checked.stand_ins, checked.code.at_end)
    if slips := other_start(question, answer, seen, checked.code.draws_random_numbers):
        return finding_of(slips), slips
    return other_layout(question, answer, seen) or cause, ()


_RANDOM_START = Finding("random_start", "It has a random start. Start where the question says.")
_OTHER_START = Finding("other_start", "It starts from another point than the question says.")


def other_start(
    question: CodeQuestion, answer: RemoteAnswer, seen: Sequence[Observation], is_random: bool
) -> Slips:
    """The slips of an iteration that is right but for its start, as after a random one.

    Asked for no steps, an answer returns its start. The random state is seeded anew for each check,
    so the same calls draw the same starts again.
    """
    if not (question.slips and (loop := question.slips.iteration)):
        return ()
    starts: dict[Case, Array] = {}
    for check in question.checks:
        if isinstance(check, CaseCheck) and check.calls:
            calls = [tuple((case.arguments | {loop.steps: 0}).values()) for case in check.cases]
            for case, outcome in zip(check.cases, answer.each(Calls(calls)), strict=True):
                start, end = as_numbers(outcome.value), as_numbers(case.expected)
                if start is None or end is None or start.size != end.size:
                    return ()
                if np.isfinite(start).all():
                    starts[case] = start.reshape(end.shape)
    if any(each.case not in starts for each in seen):
        return ()
    # An answer that ignores the number of steps returns its end, from which nothing would move.
    if 2 * sum(gives(each, starts[each.case]) for each in seen) > len(seen):
        return ()
    further = question.slips.explain_from(starts, seen)
    slip = Slip(_RANDOM_START if is_random else _OTHER_START, "start")
    return () if further is None else (slip, *further)


_EXPECTS = Finding("expects", "It expects {layout}, which is not how this question gives it.")
_AND_THEN = Finding("expects_and", "{expects} Given that: {cause}")
_AS_COLUMN = Finding("column", "`{argument}` as a column")
_AS_ROW = Finding("row", "`{argument}` as a matrix of one row")
_ONE_HOT = Finding("one_hot", "`{argument}` as one-hot rows")
_ONE_HOT_COLUMNS = Finding("one_hot_columns", "`{argument}` as one-hot columns")
_INTERCEPT_LAST = Finding("intercept_last", "`{argument}` with the intercept last")
_FLIPPED = Finding("flipped", "`{argument}` transposed")
_TRANSPOSED = Finding("transposed", "`{argument}` with the examples in its columns")
_NO_ONES = Finding("no_ones", "`{argument}` without its column of ones")
_WITH_ONES = Finding("with_ones", "`{argument}` with a column of ones")
_MATRICES = Finding(
    "matrices", "the type `np.matrix` (where `*` acts as `@`, and a sum keeps its axis)"
)
_MOST_LAYOUTS, _MOST_TRIED_IN_FULL, _MOST_CASES = 48, 6, 12

_Change = Callable[[Any, Case], Any]


@dataclass(eq=False)
class _Layout:
    finding: Finding
    calls: Calls
    has_row: bool


def other_layout(
    question: CodeQuestion, answer: RemoteAnswer, before: Sequence[Observation]
) -> Finding | None:
    """Whether a failed answer was written for another course's layout of the arguments.

    The answer is called again with, say, `y` as a column. That names the cause, and sets no price.
    `answer` must be one of its own, since these calls may make it hang.
    """
    found = (_layout_among(question, answer, before, as_matrices) for as_matrices in (False, True))
    return next(filter(None, found), None)


def _layout_among(
    question: CodeQuestion, answer: RemoteAnswer, before: Sequence[Observation], as_matrices: bool
) -> Finding | None:
    cases, layouts, probe = _layouts(question, as_matrices)
    first = next((each for each in before if layouts and each.case is cases[0]), None)
    if first is None:
        return None
    # Code that works on flat arrays is not written for `np.matrix`. Nor is it for a row, whose
    # one item would hide any fault in counting or slicing.
    takes_flat = _is_usable(first.outcome, first.case)
    if as_matrices and takes_flat:
        return None
    probed = zip(layouts, answer.each(probe), strict=True)
    # A result of another size is still progress for an answer that raised.
    promising = [
        layout
        for layout, outcome in sorted(probed, key=lambda it: not _is_usable(it[1], first.case))
        if (
            _is_usable(outcome, first.case)
            or (first.outcome.raised and _is_near(outcome, first.case))
        )
        and not (gives(first, outcome.value) or (layout.has_row and takes_flat))
    ]
    tried: list[tuple[Finding, Sequence[Observation]]] = []
    for layout in promising[:_MOST_TRIED_IN_FULL]:
        seen = CaseCheck("", 0, False, cases).verdict_on(answer.each(layout.calls)).observations
        if all(each.passed for each in seen):
            return layout.finding
        tried.append((layout.finding, seen))
    explained = [
        (len(slips), _AND_THEN.having(expects=expects, cause=finding_of(slips)))
        for expects, outcomes in tried
        if (slips := exact_slips(question, outcomes)) and all(s.gravity < THE_IDEA for s in slips)
    ]
    return min(explained, key=itemgetter(0))[1] if explained else None


def _is_usable(outcome: Outcome, case: Case) -> bool:
    got, expected = as_numbers(outcome.value), as_numbers(case.expected)
    return got is not None and expected is not None and got.size == expected.size


def _is_near(outcome: Outcome, case: Case) -> bool:
    """Whether a call returned a value with at most two axes too many.

    A result that gains an axis in each step would fill the memory on a longer case.
    """
    axes, wanted = (getattr(value, "ndim", 0) for value in (outcome.value, case.expected))
    return outcome.has_returned and axes <= wanted + 2


def _layouts(question: CodeQuestion, as_matrices: bool) -> tuple[list[Case], list[_Layout], Calls]:
    """The cases, the layouts with the fewest changes first, and each one's first call."""
    small = filter(is_small, question.direct_cases)
    cases = [case for case in small if not case.extreme][:_MOST_CASES]
    names = list(cases[0].arguments) if cases else []
    if not 0 < len(names) <= 6 or any(list(case.arguments) != names for case in cases):
        return cases, [], Calls([])
    choices = product(*([None, *_changes(name, cases)] for name in names))
    layouts = []
    for choice in sorted(choices, key=lambda each: -each.count(None))[:_MOST_LAYOUTS]:
        changes = [each[0] for each in choice if each]
        if as_matrices:
            changes.insert(0, _MATRICES)
        calls = [
            tuple(
                each[1](value, case) if each else value
                for each, value in zip(choice, case.arguments.values(), strict=True)
            )
            for case in cases
        ]
        has_row = any(each and each[0].name == _AS_ROW.name for each in choice)
        # With one matrix there is seldom a product, and `keepdims` is the likelier lack.
        has_product = sum(getattr(value, "ndim", 0) == 2 for value in calls[0]) > 1
        if has_product if as_matrices else changes:
            finding = _EXPECTS.having(layout=joined("and", changes, " and "))
            layouts.append(_Layout(finding, Calls(calls, as_matrices), has_row))
    return cases, layouts, Calls([layout.calls.arguments[0] for layout in layouts], as_matrices)


def _changes(name: str, cases: Sequence[Case]) -> Iterator[tuple[Finding, _Change]]:
    values = [case.arguments[name] for case in cases]
    if not all(isinstance(value, np.ndarray) and value.size for value in values):
        return
    if all(value.ndim == 1 for value in values):
        yield _AS_COLUMN.having(argument=name), lambda value, case: value[:, None]
        if (
            all(v.dtype.kind == "i" and v.min() >= 0 for v in values)
            and 1 < max(map(max, values)) < 50
        ):
            yield _ONE_HOT.having(argument=name), _one_hot
            yield _ONE_HOT_COLUMNS.having(argument=name), lambda v, case: _one_hot(v, case).T
        else:
            yield _AS_ROW.having(argument=name), lambda value, case: value[None]
        if name in WEIGHT_NAMES and data_name(cases[0]):
            yield _INTERCEPT_LAST.having(argument=name), lambda value, case: np.roll(value, -1)
    elif all(value.ndim == 2 for value in values) and name == data_name(cases[0]):
        yield _TRANSPOSED.having(argument=name), lambda value, case: value.T
        if all(map(starts_with_ones, values)):
            yield _NO_ONES.having(argument=name), lambda value, case: value[:, 1:]
        else:
            yield _WITH_ONES.having(argument=name), lambda v, case: np.insert(v, 0, 1, axis=1)
    elif all(value.ndim == 2 for value in values) and len(cases[0].arguments) > 1:
        yield _FLIPPED.having(argument=name), lambda value, case: value.T


def _one_hot(labels: Any, case: Case) -> Any:
    """Labels as one-hot rows, with as many classes as any matrix of weights has columns."""
    matrices = (v for k, v in case.arguments.items() if np.ndim(v) == 2 and k != data_name(case))
    classes = max(labels.max() + 1, next((each.shape[1] for each in matrices), 0))
    return np.eye(classes)[labels]
