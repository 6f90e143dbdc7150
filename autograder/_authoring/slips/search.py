"""Finds the fewest slips that make the reference give an answer's results.

Each candidate runs once for a whole batch, on one small case. Only those that match an answer
there are run on the other cases.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..._checks.checks import Case, Observation
from ..._checks.diagnosis.evidence import NO_RESULT, WrongAnswer, gives
from ..._checks.diagnosis.failures import has_finite_part
from ..._checks.diagnosis.known import PROOF_NEEDED, weight_of_proof
from ..._checks.findings import Finding, joined
from ..._checks.values import Array, alike, digest, numbers_in
from ..runner import run_uncharged
from .candidates import NO_EDIT, combined, declared_slips, single_slips
from .loops import Iteration, early_stop, find_iteration
from .slip import COMMON, UNCOMMON
from .variants import Slips, Variants, is_small

if TYPE_CHECKING:
    from ..model import CodeQuestion

_Value = TypeVar("_Value")


def finding_of(slips: Slips) -> Finding:
    if len(slips) == 1:
        return slips[0].alone or slips[0].finding
    return joined("slips", [slip.finding for slip in slips], " ")


class SlipSearch:
    def __init__(self, question: "CodeQuestion") -> None:
        self._question = question
        self.variants = Variants(question)
        ordinary = [case for case in question.cases if not case.extreme] or question.cases
        # The first case is the one on which every candidate runs.
        self._cases = sorted(ordinary, key=lambda case: not is_small(case))
        self._order = {case: index for index, case in enumerate(self._cases)}

    @cached_property
    def iteration(self) -> Iteration | None:
        program = self.variants.program
        return find_iteration(program, self._cases[0].arguments) if program else None

    def explain(self, seen: Sequence[Observation]) -> Slips | None:
        """None where nothing fits, or where two explanations that differ fit equally well."""
        return self._guarded(partial(self._explain, seen))

    def explain_from(
        self, starts: Mapping[Case, Array], seen: Sequence[Observation]
    ) -> Slips | None:
        """The further slips, perhaps none, of an iteration that is known to start elsewhere."""
        if (loop := self.iteration) is None:
            return None
        start = {c: replace(NO_EDIT, edit=loop.starting_at(v)) for c, v in starts.items()}

        def fits(slips: Slips) -> bool:
            outputs = (self.variants.output((start[s.case], *slips), s.case) for s in seen)
            return _is_proof(seen, outputs, 1 + len(slips))

        def first_fit() -> Slips | None:
            if all(self._agree((slip,), (), [case]) for case, slip in start.items()):
                return None  # It is the right start.
            common = (slips for slips in self._singles.candidates if slips[0].rarity == COMMON)
            return next(filter(fits, [(), *common]), None)

        return self._guarded(first_fit)

    def output(self, slips: Slips, case: Case) -> Any:
        return self._guarded(partial(self.variants.output, slips, case))

    def is_needed(self, argument: str) -> bool:
        """Whether every right answer must use it, as one that seeks an optimum need not."""

        def has_no_effect() -> bool:
            return any(
                slip.target == f"argument {argument}"
                and slip.rarity == COMMON
                and self._agree((slip,), (), self._cases)
                for (slip,) in self._singles.candidates
            )

        return not self._guarded(has_no_effect)

    def for_notebook(self, cases: Sequence[Case]) -> list[WrongAnswer]:
        """The likeliest explanations that these public cases tell apart, by their outputs."""
        return self._guarded(lambda: list(self._for_notebook(cases)))

    def _guarded(self, work: Callable[[], _Value]) -> _Value:
        # Each run has its own time limit. One ceiling on memory serves them all, and is quicker.
        return run_uncharged(work, self._question.settings.limits.memory_mb)

    def _explain(self, seen: Sequence[Observation]) -> Slips | None:
        seen = sorted(seen, key=lambda each: self._order.get(each.case, len(self._order)))
        proof, loop = weight_of_proof(seen), self.iteration
        near: list[Slips] = [()]
        for size in range(1, 1 + sum(proof >= needed for needed in PROOF_NEEDED)):
            table = self._singles if size == 1 else self._combinations
            fewer, near = near, [slips for slips in table.near(seen[0]) if len(slips) == size]
            fitting = (slips for slips in near if self._fits(slips, seen))
            if first := next(fitting, None):
                return first if self._is_alone(first, fitting, seen) else None
            for slips in fewer:
                if loop and (stop := early_stop(self.variants, loop.steps, slips, seen)):
                    return (*slips, stop)
        return None

    def _fits(self, slips: Slips, seen: Sequence[Observation]) -> bool:
        outputs = (self.variants.output(slips, each.case) for each in seen)
        return _is_proof(seen, outputs, len(slips))

    def _is_alone(self, slips: Slips, rivals: Iterator[Slips], seen: Sequence[Observation]) -> bool:
        """Whether the rivals are only other words for the same function."""
        observed = {each.case for each in seen}
        untried = [case for case in self._cases if case not in observed]
        if weight_of_proof(seen, fractions_only=True) == 0:
            # Few values are possible, so two functions may well have agreed by chance.
            untried += self._shaken
        others = (rival for rival in rivals if finding_of(rival) != finding_of(slips))
        return not untried or all(self._agree(slips, rival, untried) for rival in others)

    def _agree(self, first: Slips, second: Slips, cases: Sequence[Case]) -> bool:
        output = self.variants.output
        return all(alike(output(first, c), output(second, c), c.tolerance) for c in cases)

    @cached_property
    def _shaken(self) -> list[Case]:
        rng = np.random.default_rng(0)
        cases = [case for case in self._cases[:15] if is_small(case)] * 2
        return [
            replace(case, arguments={k: _shake(v, rng) for k, v in case.arguments.items()})
            for case in cases
        ]

    @cached_property
    def _singles(self) -> "_Table":
        slips = single_slips(self._question, self._cases, self.variants)
        return _Table([(slip,) for slip in slips], self._cases[0], self.variants)

    @cached_property
    def _combinations(self) -> "_Table":
        slips = [*(slip for (slip,) in self._singles.candidates), *declared_slips(self._question)]
        return _Table(combined(slips, self._cases, self.variants), self._cases[0], self.variants)

    def _for_notebook(self, cases: Sequence[Case]) -> Iterator[WrongAnswer]:
        singles = self._singles.candidates
        common = [slip for (slip,) in singles if slip.rarity == COMMON]
        # The notebook's own rules find a factor alone, and two scaled terms.
        pairs = [
            slips
            for slips in combined(common, self._cases, self.variants)
            if len(slips) == 2 and not all(slip.is_factor for slip in slips)
        ]
        groups: dict[bytes, list[Slips]] = {digest([case.expected for case in cases]): [()]}
        for slips in [*singles, *pairs]:
            outputs = [self.variants.output(slips, case) for case in cases]
            if any(output is not NO_RESULT for output in outputs):
                groups.setdefault(digest(outputs), []).append(slips)
        hidden = [case for case in self._cases[:8] if case not in cases]
        for first, *rivals in groups.values():
            if not first or (len(first) == 1 and first[0].adjust and first[0].rarity > UNCOMMON):
                continue
            if all(self._agree(first, it, hidden) for it in rivals if len(it) == len(first)):
                outputs_by_case = {case: self.variants.output(first, case) for case in cases}
                yield WrongAnswer(finding_of(first), outputs_by_case)


class _Table:
    """Candidates, each with one number that sums up its output on one case."""

    def __init__(self, candidates: list[Slips], case: Case, variants: Variants) -> None:
        self.candidates, self._case, self._variants = candidates, case, variants

    def near(self, seen: Observation) -> list[Slips]:
        """Those that may have given this outcome."""
        if seen.case is not self._case:
            return self.candidates
        total, count = _summary(seen.outcome.value if seen.outcome.has_returned else NO_RESULT)
        if np.isnan(total):
            is_near = np.isnan(self._totals)
        else:
            slack = 2 * (
                self._case.tolerance.relative * total + self._case.tolerance.absolute * count
            )
            is_near = np.abs(self._totals - total) <= slack
        return [self.candidates[index] for index in np.flatnonzero(is_near)]

    @cached_property
    def _totals(self) -> Array:
        outputs = (self._variants.output(slips, self._case) for slips in self.candidates)
        return np.array([_summary(output)[0] for output in outputs])


def _is_proof(seen: Sequence[Observation], outputs: Iterator[Any], slip_count: int) -> bool:
    """Whether an answer gives these outputs, and enough of them are wrong numbers."""
    matched, skipped = [], 0
    for each, output in zip(seen, outputs, strict=True):
        if not _is_undefined(output, each.case):
            if not gives(each, output):
                return False
            matched.append(each)
        # One slip alone may raise where the answer does. With more, any two errors would agree.
        elif not (slip_count == 1 and output is NO_RESULT and each.outcome.raised):
            # A slip may make no sense on a few cases, as dividing by n - 1 does for one row.
            if (skipped := skipped + 1) > len(seen) / 6:
                return False
    # Errors hide the work, so the rest must show some: a start of zeros is not enough.
    has_errors = len(matched) + skipped < len(seen)
    return weight_of_proof(matched, fractions_only=has_errors) >= PROOF_NEEDED[slip_count - 1]


def _is_undefined(output: Any, case: Case) -> bool:
    is_emptied = isinstance(output, np.ndarray) and not output.size and np.size(case.expected)
    return output is NO_RESULT or bool(is_emptied) or not has_finite_part(output)


def _summary(value: Any) -> tuple[float, int]:
    """The sum of the sizes of a value's numbers, or NaN if that is not finite, and their count."""
    if value is NO_RESULT:
        return np.nan, 0
    numbers = numbers_in(value)
    total = float(np.abs(numbers).sum())
    return total if total < np.inf else np.nan, numbers.size


def _shake(value: Any, rng: np.random.Generator) -> Any:
    """Another argument of the same kind."""
    if isinstance(value, list | tuple):
        return type(value)(value[index] for index in rng.permutation(len(value)))
    if not isinstance(value, np.ndarray) or not value.ndim:
        return value
    columns: Any = value.reshape(len(value), -1).T if value.size else []
    return np.reshape(np.transpose([rng.permutation(c) for c in columns]), value.shape)
