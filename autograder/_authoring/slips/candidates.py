"""Which slips, and which combinations of them, are tried for a question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import TYPE_CHECKING

from ..._checks.checks import Case
from ..._checks.diagnosis.evidence import NO_RESULT
from ..._checks.diagnosis.known import computed_fractions
from ..._checks.findings import Finding
from ..._checks.values import alike, digest
from .arguments import argument_slips
from .edits import edit_slips
from .regression import regression_slips
from .results import result_slips, term_slips
from .slip import COMMON, RARE, SLIP, THE_IDEA, UNCOMMON, Slip
from .variants import Slips, Variants, is_small

if TYPE_CHECKING:
    from ..model import CodeQuestion

_MOST_COMBINATIONS = 20_000
_MOST_WORK = 300_000
"""The runs that combinations may take, times the work of one. It comes to a second or two."""
_FEWEST_RUNS = 30

NO_EDIT = Slip(Finding("none", ""), "", edit={})


def single_slips(question: "CodeQuestion", cases: Sequence[Case], variants: Variants) -> list[Slip]:
    """Of several that give the same results, the one whose words are best stands first."""
    edits: list[Slip] = []
    # The copy is respelled, so it is trusted only if it still gives the reference's result.
    copy = variants.output((NO_EDIT,), cases[0])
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


def combined(singles: Sequence[Slip], cases: Sequence[Case], variants: Variants) -> list[Slips]:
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
        # Four earn nothing, but a whole other course's conventions are still worth naming.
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
