"""Finds which of the mutants that keep full marks matter most, by trying them on fresh inputs."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._authoring.building import make_case
from .._authoring.model import CodeQuestion
from .._authoring.runner import TooLong, run_limited, variant_seconds
from .._authoring.slips.slip import is_small
from .._checks.checks import CaseCheck, Check
from .._checks.local import seed_chance
from .._explain.fresh import fresh_trials
from .mutants import Mutant

Arguments = dict[str, Any]

_MOST_OF_A_CHECK = 2
_ROWS = (3, 150)
# Each changes a case's arrays of fractions. The most ordinary inputs come first.
_CHANGES: dict[str, Callable[[Any, np.random.Generator], Any]] = {
    "its numbers shuffled": lambda a, rng: rng.permuted(a),
    "noise added": lambda a, rng: a + rng.normal(size=a.shape) * a.std(),
    "its numbers rounded": lambda a, rng: a.round(),
    "its signs turned": lambda a, rng: -a,
    "1,000 times larger numbers": lambda a, rng: a * 1000,
    "1,000 times smaller numbers": lambda a, rng: a / 1000,
}


@dataclass(frozen=True)
class Survivor:
    """A mutant that keeps full marks, and the fresh inputs on which it is wrong."""

    question: str
    mutant: Mutant
    tried: int
    wrong_on: list[str]
    """The fresh inputs that catch it, in words."""


def worst_first(survivors: Sequence[Survivor]) -> list[Survivor]:
    """Order survivors with the proven wrong ones first. Questions and lines take turns."""
    questions, lines = Counter[str](), Counter[str]()

    def line(each: Survivor) -> str:
        return (each.mutant.removed or each.mutant.added)[0].strip()

    def rank(each: Survivor) -> tuple[float, ...]:
        is_known = bool(each.wrong_on or each.mutant.advice)
        share = len(each.wrong_on) / max(each.tried, 1)
        # One new case often catches every change to a line.
        return not is_known, lines[line(each)], not share, questions[each.question], -share

    waiting, ordered = list(survivors), []
    while waiting:
        waiting.remove(worst := min(waiting, key=rank))
        ordered.append(worst)
        questions[worst.question] += 1
        lines[line(worst)] += 1
    return ordered


class FreshInputs:
    """One question's. They are made only once a mutant survives."""

    def __init__(self, question: CodeQuestion) -> None:
        self._question = question
        slowest = max(question.reference_seconds.values(), default=0)
        self._seconds = variant_seconds(slowest, question.settings.limits)

    def measure(self, mutant: Mutant, function: Callable[..., Any]) -> Survivor:
        tried, wrong_on = 0, []
        for words, trial in self._trials:
            tried += 1
            try:
                if self._fails(trial, function):
                    wrong_on.append(words)
            except TooLong:
                wrong_on.append(words)
                break  # Each further input could take as long.
        return Survivor(self._question.name, mutant, tried, wrong_on)

    def _fails(self, trial: Check, function: Callable[..., Any]) -> bool:
        seed_chance(0)
        run = partial(trial.run, self._question.as_answer(function))
        limits = self._question.settings.limits
        return run_limited(run, self._seconds, limits.memory_mb).failure is not None

    @cached_property
    def _trials(self) -> list[tuple[str, Check]]:
        drawn = [("another case like your own", it) for it in fresh_trials(self._question)]
        return [*drawn, *self._changed()]

    def _changed(self) -> Iterator[tuple[str, Check]]:
        question, rng = self._question, np.random.default_rng(0)
        right = [question.reference, *question.right_answers]
        for check, declared in zip(question.checks, question.declared, strict=True):
            if not isinstance(check, CaseCheck) or declared.extreme:
                continue
            small = [case.arguments for case in check.cases if is_small(case)][-_MOST_OF_A_CHECK:]
            for words, arguments in (each for given in small for each in _altered(given, rng)):
                # An input that a right answer cannot take shows nothing about a mutant.
                with contextlib.suppress(Exception):
                    make = partial(make_case, question, declared, tuple(arguments.values()))
                    trial = CaseCheck(
                        check.name, 0, False, [run_limited(make, self._seconds)], check.criterion
                    )
                    if not any(self._fails(trial, answer) for answer in right):
                        yield f"a case with {words}", trial


def _altered(case: Arguments, rng: np.random.Generator) -> Iterator[tuple[str, Arguments]]:
    """Copies of a case with other numbers, or with fewer or more rows."""
    arrays = {name: it for name, it in case.items() if isinstance(it, np.ndarray) and it.ndim}
    fractions = {name: it for name, it in arrays.items() if _has_fractions(it)}
    if fractions:
        for words, change in _CHANGES.items():
            yield words, case | {name: change(it, rng) for name, it in fractions.items()}
    for name, it in fractions.items():
        yield f"`{name}` moved far away", case | {name: it + 100 * it.std()}
    if rows := max(map(len, arrays.values()), default=0):
        for count in _ROWS:
            picks = np.arange(count) % rows
            yield (
                f"{count} rows",
                case | {k: it[picks] for k, it in arrays.items() if len(it) == rows},
            )


def _has_fractions(array: Any) -> bool:
    """Labels and counts must keep their meaning."""
    return array.dtype.kind == "f" and bool((np.nan_to_num(array) % 1).any())
