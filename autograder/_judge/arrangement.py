"""Finds failed answers that may be right, and differ only in their signs, order or labels.

A gradient with the wrong sign differs only in sign too. So there must also be a reason to think
that the question leaves it open: in the values, in how the difference varies, or in the code.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._authoring.open_results import (
    CodeTraits,
    code_of,
    compared_cases,
    holds_directions,
    holds_groups,
    parts_of,
)
from .._checks.checks import Observation
from .._checks.diagnosis.rules import to_explain
from .._checks.values import Array, alike, digest, items_of, numbers_in
from .._checks.values.free_parts import ORDER, RELABELLING, SIGN, Part, part_at
from .question_run import CheckedAnswer

_FEWEST_LABELS = 6
"""Fewer labels may be a renaming of the right ones by chance."""


class _Difference(NamedTuple):
    """A part of a result that is not as expected."""

    part: Part
    got: Array
    seen: Observation


def other_arrangement(run: CheckedAnswer) -> list[str]:
    """The `up_to` under which a failed answer would pass, if the question may leave that open."""
    failed = [each for each in run.observations if not each.passed]
    if run.refusal or run.halt or not failed:
        return []
    if not {each.case for each in failed} <= set(compared_cases(run.question)):
        return []
    for ways in ([SIGN], [RELABELLING], [ORDER], [SIGN, ORDER]):
        if all(_passes_up_to(ways, each) for each in failed):
            if _Evidence(run, failed).leaves_open(ways) and not _is_declared(run):
                return ways
    return []


def _passes_up_to(ways: list[str], seen: Observation) -> bool:
    tolerance = seen.case.tolerance
    # A course that has a setting for each part has thought of each.
    if not seen.outcome.has_returned or isinstance(tolerance.up_to, tuple | dict):
        return False
    wider = replace(tolerance, up_to=[*(tolerance.up_to or []), *ways])
    return alike(seen.outcome.value, seen.case.expected, wider)


def _is_declared(run: CheckedAnswer) -> bool:
    seen = to_explain(run.observations)
    return any(mistake.explains(seen) for mistake in run.question.known.mistakes)


class _Evidence:
    """The signs, in the code and the values, that a question allows another arrangement."""

    def __init__(self, run: CheckedAnswer, failed: Sequence[Observation]) -> None:
        self._is_variable = run.question.is_variable
        self._reference = code_of(run.question)
        self._own = CodeTraits("", [each.node for each in run.code.statements if each.node])
        self._clusters = self._reference.clusters or self._own.clusters
        compared = set(compared_cases(run.question))
        self._passed = [each for each in run.observations if each.passed and each.case in compared]
        self._differences = []
        for seen in failed:
            for part in parts_of(seen.case.expected):
                value = part_at(seen.outcome.value, part.path)
                if not alike(value, part.value, replace(seen.case.tolerance, up_to=None)):
                    if (got := part.array_of(value)) is not None:
                        self._differences.append(_Difference(part, got, seen))

    def leaves_open(self, ways: list[str]) -> bool:
        if not self._differences:
            return False
        if ways == [SIGN, ORDER]:
            return self._reference.has_unordered_routine
        return {SIGN: self._sign, RELABELLING: self._labels, ORDER: self._order}[ways[0]]()

    def _sign(self) -> bool:
        """Whether the sign is open: two of a decomposition, unit vectors and signs that vary."""
        decomposes = self._reference.decomposes or self._own.decomposes
        are_units = all(
            any(map(holds_directions, parts_of(each.seen.case.expected)))
            for each in self._differences
        )
        are_directions = are_units or self._reference.is_about_directions
        varies = any(numbers_in(each.case.expected).any() for each in self._passed) or not all(
            alike(-got, part.expected, replace(seen.case.tolerance, up_to=None))
            for part, got, seen in self._differences
            if part.is_numeric
        )
        return decomposes + are_directions + varies >= 2

    def _labels(self) -> bool:
        labels = [each for each in self._differences if each.part.holds_labels]
        if not any(holds_groups(each.part) for each in labels) or _is_shifted(labels):
            return False
        if self._clusters and not self._reference.is_given_clusters:
            return True
        # Inverted predictions are renamed in one way throughout.
        groups = [each for each in labels if holds_groups(each.part)]
        renamings = {
            pair
            for part, got, _ in groups
            if got.size >= _FEWEST_LABELS
            for pair in zip(part.expected.ravel().tolist(), got.ravel().tolist(), strict=True)
        }
        return len(renamings) > len(dict(renamings))

    def _order(self) -> bool:
        reference = self._reference
        if reference.asks_for_an_order:
            return False
        has_centroids = all(each.part.is_numeric for each in self._differences) and any(
            each.got.ndim > 1 for each in self._differences
        )
        if (self._clusters and has_centroids) or reference.has_unordered_routine:
            return True
        if reference.lists_a_set and not reference.sorts:
            return True
        if all(map(_is_reversed, self._differences)):
            return False
        if reference.lists_a_set:  # It may be sorted only to make its own result repeatable.
            return True
        # A variable has one case, which cannot tell a collection from a ranking.
        is_unsorted = not (reference.sorts or self._is_variable)
        return is_unsorted and all(map(_is_a_collection, self._differences))


def _is_shifted(labels: Sequence[_Difference]) -> bool:
    """Whether one number is added to every label."""
    if not all(each.part.is_numeric for each in labels):
        return False
    shifts = np.concatenate([(got - part.expected).ravel() for part, got, _ in labels])
    return bool((shifts == shifts[0]).all())


def _is_reversed(difference: _Difference) -> bool:
    part, got, _ = difference
    return any(
        digest(np.flip(got, it).tolist()) == digest(part.expected.tolist()) for it in part.axes
    )


def _is_a_collection(difference: _Difference) -> bool:
    """Whether a result lists distinct words, pairs or groups, and not in their input order."""
    part, _, seen = difference
    if not isinstance(part.value, list):
        return False
    items = list(map(digest, part.value))
    are_things = all(isinstance(item, str | tuple | set | frozenset) for item in part.value)
    if not are_things or len(set(items)) < len(items):
        return False
    for argument in seen.case.arguments.values():
        given = argument.split() if isinstance(argument, str) else items_of(argument) or []
        rest = map(digest, given)
        if all(item in rest for item in items):
            return False
    return True
