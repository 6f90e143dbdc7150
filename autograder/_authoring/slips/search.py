"""Finds the fewest slips that make the reference give an answer's results.

The candidates are single slips, then their combinations. Each runs once for a whole batch, on one
small case, and only those that match an answer there are run on the other cases. Where the
reference iterates, the answer may also have stopped early.
"""

import ast
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import combinations, product
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..._checks.checks import Case, Observation
from ..._checks.diagnosis.evidence import NO_RESULT, WrongAnswer, gives
from ..._checks.diagnosis.failures import has_finite_part
from ..._checks.diagnosis.known import PROOF_NEEDED, computed_fractions, weight_of_proof
from ..._checks.findings import Finding, joined
from ..._checks.values import Array, alike, as_numbers, digest, numbers_in
from ..runner import run_uncharged
from .arguments import argument_slips, regression_slips
from .edits import edit_slips
from .program import Edit, Program, carried, match
from .results import result_slips, term_slips
from .slip import COMMON, RARE, SLIP, THE_IDEA, UNCOMMON, Slip, Slips, Variants, is_small, set_to

if TYPE_CHECKING:
    from ..model import CodeQuestion

_Value = TypeVar("_Value")

_MOST_COMBINATIONS = 20_000
_MOST_WORK = 300_000
"""The runs that combinations may take, times the work of one. It comes to a second or two."""
_FEWEST_RUNS = 30

_NO_EDIT = Slip(Finding("none", ""), "", edit={})
_STOPS_EARLY = Finding(
    "stops_early",
    "It stops early on some inputs: the result is the right one for fewer than `{steps}` steps. "
    "Look for a stopping test or a cap.",
)
_SEVERAL = "slips"
_FEW_STEPS = 50
_set_to = cache(set_to)  # Runs are remembered by their slips, so each count needs one object.


@dataclass(frozen=True)
class Iteration:
    """A loop that moves one variable step by step, as often as an argument says."""

    steps: str
    moved: str
    position: int

    def starting_at(self, start: Array) -> Edit:
        before = ast.parse(f"{self.moved} = np.array({start.tolist()!r})").body
        return {self.position: lambda loop: ast.If(ast.Constant(True), [*before, loop], [])}


def finding_of(slips: Slips) -> Finding:
    if len(slips) == 1:
        return slips[0].alone or slips[0].finding
    return joined(_SEVERAL, [slip.finding for slip in slips], " ")


class SlipSearch:
    """Searches for the slips that explain wrong answers to one question. `explain` runs it."""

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
        return _find_iteration(program, self._cases[0].arguments) if program else None

    def explain(self, seen: Sequence[Observation]) -> Slips | None:
        """The fewest slips that give these outcomes.

        None where nothing fits, or where two explanations that differ fit equally well.
        """
        return self._guarded(partial(self._explain, seen))

    def could_give(self, cause: Finding, seen: Sequence[Observation]) -> bool:
        """Whether `explain` might come to this cause. To ask is far quicker than to search."""

        def fits_one_slip() -> bool:
            named = (slips for slips in self._singles.candidates if finding_of(slips) == cause)
            return any(self._fits(slips, seen) for slips in named)

        return cause.name in (_SEVERAL, _STOPS_EARLY.name) or self._guarded(fits_one_slip)

    def explain_from(
        self, starts: Mapping[Case, Array], seen: Sequence[Observation]
    ) -> Slips | None:
        """The further slips, perhaps none, of an iteration that is known to start elsewhere."""
        if (loop := self.iteration) is None:
            return None
        start = {c: replace(_NO_EDIT, edit=loop.starting_at(v)) for c, v in starts.items()}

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
                if loop and (stop := _early_stop(self.variants, loop.steps, slips, seen)):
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
        slips = _single_slips(self._question, self._cases, self.variants)
        return _Table([(slip,) for slip in slips], self._cases[0], self.variants)

    @cached_property
    def _combinations(self) -> "_Table":
        slips = [*(slip for (slip,) in self._singles.candidates), *declared_slips(self._question)]
        return _Table(_combined(slips, self._cases, self.variants), self._cases[0], self.variants)

    def _for_notebook(self, cases: Sequence[Case]) -> Iterator[WrongAnswer]:
        singles = self._singles.candidates
        common = [slip for (slip,) in singles if slip.rarity == COMMON]
        # The notebook's own rules find a factor alone, and two scaled terms.
        pairs = [
            slips
            for slips in _combined(common, self._cases, self.variants)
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
        """The candidates that may have given this outcome."""
        if seen.case is not self._case or seen.case.tolerance.up_to:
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


def _single_slips(
    question: "CodeQuestion", cases: Sequence[Case], variants: Variants
) -> list[Slip]:
    """Of several that give the same results, the one whose words are best stands first."""
    edits: list[Slip] = []
    # The copy is respelled, so it is trusted only if it still gives the reference's result.
    copy = variants.output((_NO_EDIT,), cases[0])
    if variants.program and alike(copy, cases[0].expected, cases[0].tolerance):
        edits = list(edit_slips(variants.program, cases, question.earlier))
    terms = term_slips(cases, question.known.terms, lambda case, *s: variants.output(s, case))
    named = [slip for slip in edits if slip.rarity == COMMON and not slip.finding.parameters]
    results = list(result_slips(cases))
    arguments = list(argument_slips(cases, question.known.iterates()))
    likely = [slip for slip in arguments if slip.rarity == COMMON]
    grave = [slip for slip in arguments if slip.gravity == THE_IDEA]
    slips = [
        *(slip for slip in results if slip.rarity < RARE),
        *named,
        *terms,
        *regression_slips(cases),
        *likely,
        # An edit that takes away an argument's only use is no small slip.
        *grave,
        *(slip for slip in edits if slip.rarity < RARE and slip not in named),
        *(slip for slip in results if slip.rarity == RARE),
        *(slip for slip in arguments if slip not in likely and slip not in grave),
        *(slip for slip in edits if slip.rarity == RARE),
    ]
    # A costly reference is run with the likeliest slips alone.
    most_runs = max(_FEWEST_RUNS, int(3 * _MOST_WORK / variants.work(cases[0])))
    left_out = sorted((s for s in slips if not s.adjust), key=lambda s: s.rarity)[most_runs:]
    return [slip for slip in slips if slip not in left_out]


def declared_slips(question: "CodeQuestion") -> list[Slip]:
    """The course's own mistakes, in their order."""
    return [
        Slip(known.finding, "mistake", SLIP, UNCOMMON, mistake=each.function, cost=each.cost)
        for each, known in zip(question.mistakes, question.known.mistakes, strict=True)
    ]


def _combined(singles: Sequence[Slip], cases: Sequence[Case], variants: Variants) -> list[Slips]:
    """Pairs and triples, the likeliest first, as far as a fixed amount of work allows."""
    distinct = list(_distinct(singles, cases, variants))
    common, uncommon, rare = (
        [slip for slip in distinct if slip.rarity == rarity] for rarity in (COMMON, UNCOMMON, RARE)
    )
    # Two scaled terms are plainer than one scaled term and a scaled whole.
    common.sort(key=lambda slip: slip.target.startswith("result"))
    pairs = [pair for pair in combinations(common, 2) if _go_together(pair)]
    habits = [pair for pair in pairs if not any(slip.is_factor for slip in pair)]
    scales = {pair: None for pair in pairs if all(slip.is_factor for slip in pair)}
    costly = [slip for slip in uncommon if slip.gravity != THE_IDEA and not slip.adjust]
    groups: list[Iterator[Slips]] = [
        iter(pairs),
        product(common, uncommon),
        combinations(common, 3),
        # Four set no price, but a whole other course's conventions are still worth naming.
        ((*one, *two) for one, two in product(habits, scales)),
        ((*pair, third) for third in costly for pair in pairs if pair not in scales),
        product(common, (slip for slip in rare if not (slip.adjust and slip.gravity == THE_IDEA))),
    ]
    chosen: list[Slips] = []
    runs: set[Slips] = set()
    most_runs = _MOST_WORK / variants.work(cases[0])
    for slips in filter(_go_together, (slips for group in groups for slips in group)):
        slips = tuple(sorted(slips, key=_stage))
        run = tuple(slip for slip in slips if not slip.adjust)
        if len(run) > 1 and run not in runs:
            if len(runs) >= most_runs:
                continue
            runs.add(run)
        chosen.append(slips)
        if len(chosen) >= min(_MOST_COMBINATIONS, 50 * most_runs):
            break
    return chosen


def _distinct(singles: Sequence[Slip], cases: Sequence[Case], variants: Variants) -> Iterator[Slip]:
    """One slip for each way of being wrong, at the price that the course gave it."""
    # Labels and choices often agree by chance, so it takes more cases to tell them apart.
    count = 4 if computed_fractions(cases[0].expected, cases[0]) else 15
    # Each check has its own kind of input, so the cases are taken from all along the list.
    small = [case for case in cases[1:] if is_small(case)]
    cases = [cases[0], *small[:: -(len(small) // count + 1)]]
    groups: dict[bytes, list[Slip]] = {}
    for slip in singles:
        if variants.output((slip,), cases[0]) is not NO_RESULT:
            outputs = [variants.output((slip,), case) for case in cases]
            # A slip that leaves one constant has no work in it for a second slip to change.
            if len(cases) == 1 or len({*map(digest, outputs)}) > 1:
                groups.setdefault(digest(outputs), []).append(slip)
    # One that changes nothing here may show on other cases, as a tie does.
    idle = groups.pop(digest([case.expected for case in cases]), [])
    yield from (slip for slip in idle if slip.rarity == COMMON and not slip.is_factor)
    for slips in groups.values():
        best = min(slips, key=lambda slip: (bool(slip.mistake), slip.rarity))
        if declared := next((slip for slip in slips if slip.mistake), None):
            rarity = min(best.rarity, declared.rarity)
            best = replace(best, cost=declared.cost, gravity=declared.gravity, rarity=rarity)
        yield best


def _go_together(slips: Slips) -> bool:
    if len({slip.target for slip in slips}) < len(slips) or sum(s.is_factor for s in slips) > 2:
        return False
    if any(s.is_fixed for s in slips) and not all(s.adjust for s in slips):
        return False
    # A declared mistake has code of its own, to which edits of the reference do not apply.
    return not (any(s.mistake for s in slips) and any(s.edit is not None for s in slips))


def _stage(slip: Slip) -> int:
    return {"form": 2, "result": 3}.get(slip.target.split()[0], 1) if slip.adjust else 0


def _find_iteration(program: Program, arguments: Collection[str]) -> Iteration | None:
    for site in program.sites:
        if isinstance(site.node, ast.For) and (bound := match("range(A)", site.node.iter)):
            steps = ast.unparse(bound["A"]).removeprefix("self.")
            if steps in arguments and (moved := next(carried(site.node), None)):
                return Iteration(steps, moved, site.position)
    return None


def _early_stop(
    variants: Variants, steps: str, slips: Slips, seen: Sequence[Observation]
) -> Slip | None:
    """The slip, if on each case the answer gives what `slips` give after some of the steps."""
    most = 0
    for each in seen:
        if (taken := _steps_taken(variants, steps, slips, each)) is None:
            return None
        most = max(most, taken)
    # A loop that never gets past its first step is no loop.
    return Slip(_STOPS_EARLY.having(steps=steps), "steps", SLIP if most > 1 else THE_IDEA)


def _steps_taken(variants: Variants, steps: str, slips: Slips, seen: Observation) -> int | None:
    case, got = seen.case, seen.outcome.value

    def after(count: int) -> object:
        place = sum(not slip.adjust for slip in slips)
        return variants.output((*slips[:place], _set_to(steps, count), *slips[place:]), case)

    total, end = case.arguments.get(steps), variants.output(slips, case)
    if not seen.outcome.has_returned or type(total) is not int:
        return None
    if alike(got, end, case.tolerance):
        return total

    def distance(value: object) -> float:
        first, second = as_numbers(value), as_numbers(end)
        if first is None or second is None or first.size != second.size:
            return np.inf
        return float(np.linalg.norm(first.ravel() - second.ravel()))

    counts: Sequence[int] = range(total)
    if total > _FEW_STEPS:
        # A long run draws steadily nearer to its end, so the place is found by halving.
        near = bisect_left(counts, -distance(got), key=lambda count: -distance(after(count)))
        counts = [*range(3), *counts[max(near - 2, 0) : near + 2]]
    return next((count for count in counts if alike(got, after(count), case.tolerance)), None)
