"""Finds the smallest edits after which a wrong answer passes every case: a repair.

It is a beam search. Edits are tried on one failing case, those near the first doubtful value first.
The few that bring the answer nearest to the reference are edited further. Every limit is a count, so
each machine finds the same repair.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .._checks.checks import CaseCheck, Check, Verdict
from .._checks.values import alike, as_numbers, numbers_in
from .._protocol.messages import Recorded
from . import faults
from .borrowed import edits_by_value
from .code import Source, Splice, before_splicing, is_stored, spliced, tokens
from .edits import general_edits
from .faults import Edit
from .reference import Reference
from .traces import Trace, doubtful_nodes

Texts = tuple[str, ...]
"""An answer's functions."""
Run = Callable[[Texts, Check, int, int], tuple[Verdict, Recorded]]
"""Runs some code on a trial, with a limit on its loops' passes and on the values recorded."""

MOST_EDITS, _BEAM = 4, 3
_WIDTHS = ((150, 100), (1200, 350))
"""For a quick round and a full one: the edits tried on the answer, and on each edited version."""
_RIVALS = 60
"""How many smaller edits are still tried once a repair is found."""
_MOST_WORK, _OVERHEAD = 2_500_000, 400
"""In lines of Python run. A run costs the overhead besides. It comes to some seconds."""
_MOST_TRIALS, _MOST_NOTES, _MOST_FIRST_STEPS = 30, 100, 20_000
_MOST_NODES = 1500
_MOST_WRITTEN = 0.5
"""The share of the work that edits may add. More would be writing the answer."""


class OutOfWork(Exception):
    """The search has had its share, or has lost its process too often."""


class Step(NamedTuple):
    """An edit that was made to one of the answer's functions."""

    function: int
    edit: Edit
    before: "Version"

    def span(self) -> tuple[int, int]:
        """Where its site lay in the student's own text."""
        start, end = self.before.sources[self.function].span(self.edit.site)
        return self.before.first_span(self.function, start, end)


@dataclass(eq=False)
class Version:
    """The answer after some edits, and how it did."""

    texts: Texts
    steps: tuple[Step, ...] = ()
    size: float = 0.0
    """How many words and signs its edits touch."""
    failing: list[Check] = field(default_factory=list)
    merit: float = -np.inf
    """How near it is to being right."""
    sign: Any = None
    """The same for two versions that behave alike."""
    tried: int = 0
    children: list["Version"] = field(default_factory=list)
    pending: Iterator[tuple[int, Edit]] | None = None
    trace: Trace | None = None
    raised_at: tuple[int, int] = (-1, 0)

    @cached_property
    def sources(self) -> list[Source]:
        earlier = self.steps[-1].before if self.steps else None
        return [
            earlier.sources[number] if earlier and earlier.texts[number] == text else Source(text)
            for number, text in enumerate(self.texts)
        ]

    def first_span(self, function: int, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of its text lay before any edit."""
        for step in reversed(self.steps):
            if step.function == function:
                start = before_splicing(start, step.edit.splices, is_end=False)
                end = before_splicing(end, step.edit.splices, is_end=True)
        return start, end


class Search:
    """One search, on one answer. `run` raises `OutOfWork` if it can go on no longer."""

    def __init__(self, texts: Texts, reference: Reference, run: Run, slowness: float = 1) -> None:
        """`slowness` says how much longer than the reference a line of the answer's takes."""
        self.answer, self.reference = Version(texts), reference
        self._run_code, self._slowness = run, slowness
        self._trials = reference.trials[:: len(reference.trials) // _MOST_TRIALS + 1]
        self._work_left = _MOST_WORK
        self._steps: dict[Check, int] = {}
        self._costs: dict[Check, float] = {}
        self._seen = {texts}
        self.examined: list[Version] = []
        """The versions that were traced: the answer first."""
        self._repair: Version | None = None

    def repair(self, failing: Sequence[Check], is_quick: bool = False) -> Version | None:
        """`failing` are the trials that the answer has failed."""
        self._trials = list(dict.fromkeys([*failing[:8], *self._trials]))
        if sum(len(source.nodes) for source in self.answer.sources) > _MOST_NODES * 4:
            return None
        try:
            if self._start([trial for trial in self._trials if trial in failing]):
                for first, later in _WIDTHS[: 1 if is_quick else None]:
                    if not self._repair:
                        self._round(first, later)
                if self._repair and len(self._repair.steps) > 1 and not is_quick:
                    self._expand(self.answer, 3 * _WIDTHS[0][0])
        except OutOfWork:
            pass
        return self._repair

    def _start(self, failing: list[Check]) -> bool:
        """Try the answer as it is. False if it does not fail here as it did before."""
        self.answer.failing = sorted(failing, key=self._unsuitedness)
        if not failing:
            return False
        verdict, recorded = self._run(self.answer.texts, self.answer.failing[0])
        self._judge(self.answer, self.answer.failing[0], verdict, recorded)
        return verdict.failure is not None

    def _unsuitedness(self, trial: Check) -> tuple[bool, float, bool]:
        """The case to search on is quick, but not so tiny that its values show nothing."""
        if not isinstance(trial, CaseCheck):
            return True, 0, False
        is_tiny = numbers_in(trial.cases[0].arguments).size < 8
        return False, self.reference.lines(trial) // 3000, is_tiny

    def _round(self, first: int, later: int) -> None:
        beam = [self.answer]
        for depth in range(MOST_EDITS):
            for version in beam:
                self._expand(version, later if depth else first)
                if self._repair:
                    return
            children = sorted((it for each in beam for it in each.children), key=_best_first)
            distinct = {it.sign: it for it in reversed(children[: 20 * _BEAM])}.values()
            modest = filter(self._is_modest, sorted(distinct, key=_best_first))
            beam = list(islice(modest, _BEAM))

    def _expand(self, version: Version, width: int) -> None:
        """Try a version's likeliest edits, until it has had this many."""
        version.pending = version.pending or self._edits(version)
        while version.tried < width and (chosen := next(version.pending, None)):
            child = _edited(version, *chosen)
            if child.texts in self._seen:
                continue
            self._seen.add(child.texts)
            version.tried += 1
            if self._repair and _cost(child) >= _cost(self._repair):
                continue
            self._try(child, version)
            if child.merit == np.inf and self._is_modest(child) and self._passes_fresh(child):
                width = width if self._repair else version.tried + _RIVALS
                self._repair = child
            elif version.merit < child.merit < np.inf:
                version.children.append(child)

    def _try(self, child: Version, parent: Version) -> None:
        """Set the child's merit. It has none if it fails a trial that its parent passes."""
        probe = parent.failing[0]
        verdict, recorded = self._run(child.texts, probe)
        if not recorded.is_valid:
            return
        if verdict.failure:
            child.failing = parent.failing
            return self._judge(child, probe, verdict, recorded)
        failures = {}
        for trial in [each for each in self._trials if each is not probe]:
            if (outcome := self._run(child.texts, trial))[0].failure:
                if trial not in parent.failing:
                    self._trials.sort(key=lambda each: each is not trial)  # It may refuse the next.
                    return
                failures[trial] = outcome
        child.failing = [trial for trial in parent.failing if trial in failures]
        if failures:
            self._judge(child, child.failing[0], *failures[child.failing[0]])
        else:
            child.merit = np.inf

    def _passes_fresh(self, version: Version) -> bool:
        return not any(self._run(version.texts, it)[0].failure for it in self.reference.fresh)

    def _run(self, texts: Texts, trial: Check, notes: int = 0) -> tuple[Verdict, Recorded]:
        if trial not in self._steps:
            # The answer's own loops show how many passes, and how much work, to expect.
            _, own = self._run_code(self.answer.texts, trial, _MOST_FIRST_STEPS, 1)
            lines, has_ended = self.reference.lines(trial), 0 <= own.steps <= _MOST_FIRST_STEPS
            self._steps[trial] = 100 + int(lines) + 3 * own.steps * has_ended
            own_lines = max(own.notes, 0) / 3 * has_ended
            self._costs[trial] = _OVERHEAD + self._slowness * max(lines, own_lines)
        self._work_left -= self._costs[trial]
        if self._work_left < 0 and self.examined:
            raise OutOfWork
        return self._run_code(texts, trial, self._steps[trial], notes)

    def _judge(self, version: Version, trial: Check, verdict: Verdict, recorded: Recorded) -> None:
        """Set the merit of a version that fails a trial."""
        reference = self.reference.trace(trial)
        right_values = reference.telling.intersection(recorded.rows[:, 2].tolist())
        version.raised_at = function, line = recorded.function, recorded.line
        outcome = verdict.observations[0].outcome if verdict.observations else None
        result = 0.0
        if outcome and outcome.has_returned:
            case = verdict.observations[0].case
            result = 1.5 + 3 * _nearness(outcome.value, case.expected, case.tolerance)
        elif 0 <= function < len(version.texts):
            result = min(line / version.texts[function].count("\n"), 1)
        passed = len(self._trials) - len(version.failing)
        is_trifle = [step.edit.fault.is_trifle for step in version.steps]
        error = outcome.raised.message if outcome and outcome.raised else ""
        earlier = version.steps[-1].before if version.steps else None
        version.sign = passed, round(result, 6), len(right_values), error
        version.merit = 10 * passed + result + 0.5 * len(right_values) - 0.02 * version.size
        # A second misspelt name may stand on the same line as the first.
        if earlier and earlier.sign[-1] not in ("", error) and is_trifle[-1]:
            version.merit += 0.3

    def _is_modest(self, version: Version) -> bool:
        """Whether its edits mend the student's work, and do not write it."""
        is_one_swap = len(version.steps) == 1 and version.steps[0].edit.fault in faults.SWAPS
        return is_one_swap or self.written(version) <= _MOST_WRITTEN

    def written(self, version: Version) -> float:
        """The share of the work that is the edits', and not the student's."""
        own, now = (self.reference.operations(it.sources) for it in (self.answer, version))
        added = (now - own).total()
        wanted = self.reference.operations(self.reference.sources).total() or now.total()
        return added / max(min(wanted, now.total()), 1)

    def _edits(self, version: Version) -> Iterator[tuple[int, Edit]]:
        """A version's edits, each after its function's number, the likeliest first."""
        probe = version.failing[0]
        _, recorded = self._run(version.texts, probe, _MOST_NOTES)
        trace = version.trace = Trace(version.sources, recorded)
        reference = self.reference.trace(probe)
        self.examined.append(version)
        distances = _distances(version, trace, reference)
        ranked = []
        for number, source in enumerate(version.sources):
            has_run = trace.has_run(source.tree) or number == version.raised_at[0]
            if (has_run or len(version.sources) == 1) and len(source.nodes) < _MOST_NODES:
                edits = [*general_edits(source), *edits_by_value(number, trace, reference)]
                for edit in [*edits, *_everywhere(source, edits)]:
                    ranked.append((distances[edit.site] + edit.rarity, number, edit))
        ranked.sort(key=lambda each: each[0])
        return ((number, edit) for _, number, edit in ranked)


def _best_first(version: Version) -> float:
    return -version.merit


def _cost(version: Version) -> float:
    return version.size + 6 * len(version.steps)


def _edited(version: Version, number: int, edit: Edit) -> Version:
    old = version.texts[number]
    texts = (*version.texts[:number], spliced(old, edit.splices), *version.texts[number + 1 :])
    removed = tokens(" ".join(old[start:end] for start, end, _ in edit.splices))
    added = tokens(" ".join(text for _, _, text in edit.splices))
    size = (added - removed).total() + (removed - added).total() / 2 + removed.total() / 10
    if edit.fault in faults.BORROWED:
        size += 1  # Another edit that does the same says more.
    return Version(texts, (*version.steps, Step(number, edit, version)), version.size + size)


def _everywhere(source: Source, edits: list[Edit]) -> Iterator[Edit]:
    """An edit of one expression, made wherever that expression stands."""
    alike_sites: dict[str, list[Any]] = {}
    for node in source.expressions:
        if not (is_stored(node) or isinstance(node, ast.Constant)):
            alike_sites.setdefault(source.of(node), []).append(node)
    firsts = {sites[0]: sites for sites in alike_sites.values() if len(sites) > 1}
    for edit in edits:
        if edit.site in firsts and len(edit.splices) == 1 and edit.rarity < 2:
            new = edit.splices[0].text
            splices = tuple(Splice(*source.span(site), new) for site in firsts[edit.site])
            yield edit._replace(splices=splices, rarity=edit.rarity + 0.5)


def _distances(version: Version, trace: Trace, reference: Trace) -> dict[Any, float]:
    """How far each node is from the first sign of a fault: an exception, or a doubtful value."""
    doubtful = doubtful_nodes(trace, reference)
    ranks = {node: min(0.35 * np.log2(1 + rank), 1.3) for rank, node in enumerate(doubtful)}
    function, line = version.raised_at
    distances: dict[Any, float] = {}
    for number, source in enumerate(version.sources):
        for statement in source.statements:
            own = [it for it in source.expressions if source.statement_of(it) is statement]
            if (number, statement.lineno) == (function, line):
                usual = 0.0
            elif any(it in ranks for it in own):
                usual = 0.7 + min(ranks[it] for it in own if it in ranks)
            elif any(map(trace.telling_of, own)):
                usual = 1.0 if isinstance(statement, ast.Return | ast.If) else 1.8
            else:
                has_run = not own or any(it in trace.values for it in own)
                usual = 1.2 if has_run else 1.8 if function < 0 else 3.5
            distances[statement] = min(usual, 1.0)
            for node in own:
                near = [ranks[it] for it in (node, source.parent[node]) if it in ranks]
                distances[node] = min([usual, *near])
    return distances


def _nearness(got: Any, expected: Any, tolerance: Any) -> float:
    """From 0 for no likeness, through the right shape and a small error, to 1 for a right value."""
    if isinstance(expected, dict) and isinstance(got, dict):
        pairs = [(got.get(key), item) for key, item in islice(expected.items(), 50)]
    elif (wanted := as_numbers(expected)) is not None and not isinstance(expected, tuple):
        numbers = as_numbers(got)
        if numbers is None or numbers.squeeze().shape != wanted.squeeze().shape or not wanted.size:
            return 0.05 * (numbers is not None)
        gaps = np.nan_to_num(np.abs(numbers.reshape(wanted.shape) - wanted), nan=np.inf)
        error = float(gaps.sum() / (np.abs(wanted).sum() + 1e-12))
        is_right = gaps <= tolerance.around(wanted)
        # Zeros are right by chance.
        is_right = is_right[(wanted != 0) | ~is_right]
        return 0.3 + 0.2 / (1 + error) + 0.5 * (is_right.mean() if is_right.size else 1)
    elif isinstance(expected, tuple | list | str) and isinstance(got, tuple | list | str):
        if isinstance(expected, str) or not expected:
            return 0.3 + 0.7 * (got == expected)
        pairs = [(got[at] if at < len(got) else None, it) for at, it in enumerate(expected[:50])]
    else:
        return float(alike(got, expected, tolerance)) if got is not None else 0.0
    return float(np.mean([_nearness(*pair, tolerance) for pair in pairs])) if pairs else 0.0
