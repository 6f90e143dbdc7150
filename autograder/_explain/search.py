"""Finds the smallest edits after which a wrong answer passes every case: a repair.

It is a beam search. Edits are tried on one failing case, those near the first doubtful value first.
The few that bring the answer nearest to the reference are edited further. Every limit is a count,
so each machine finds the same repair.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from .._checks.checks import Verdict
from .._protocol.messages import Recorded
from . import faults
from .code import Source, before_splicing, loosely, operation_of, spliced, tokens
from .faults import Edit
from .nearness import nearness
from .ranking import likeliest_first
from .reference import Reference, Trial
from .traces import Trace, is_missing

Texts = tuple[str, ...]
"""An answer's functions."""
Run = Callable[[Texts, Trial, int, int], tuple[Verdict, Recorded]]
"""Runs some code on a trial, with a limit on its loops' passes and on the values recorded."""

_MOST_EDITS = 4
_ROUNDS = ((200, 120, 1), (700, 150, 2), (2500, 400, 3))
"""The edits tried on the answer, those tried on each edited version, and the beam's width."""
_QUICK_ROUND, _QUICK_EDITS, _QUICK_RIVALS, _QUICK_TRIALS = (70, 30, 1), 2, 5, 5
_MOST_RIVALS, _RIVALS_AMONG = 40, 600
"""Once a repair is found, so many smaller edits are still tried, of so many that come next."""
_MOST_WORK, _OVERHEAD = 45_000_000, 1500
"""In lines of Python run. A run costs the overhead besides. It comes to some seconds."""
_MOST_RUNS_IN_ONE = 5
"""A run that loops on is stopped once it has done the work of so many more."""
_MOST_TRIALS, _MOST_NOTES = 30, 100
_MOST_NODES, _MOST_REORDERED = 6000, 400
_OF_PLACE = (faults.MISSING_BEFORE, faults.MISSING_AFTER, faults.MISPLACED, faults.EXTRA_STATEMENT)
_MOST_WRITTEN, _MOST_FOR_A_GUESS = 0.5, 0.3
"""The share of the work that edits may add, and the share for an answer with no right step in it.
More would be writing the answer."""


class OutOfWork(Exception):
    """Raised when the search has used up its budget, or has lost its process too often."""


class _Cost(NamedTuple):
    """What one trial costs, in lines of Python. A pass is one of a `while` loop."""

    of_a_run: float
    of_a_pass: float
    usual_passes: int
    most_passes: int


class Step(NamedTuple):
    """An edit that was made to one of the answer's functions."""

    function: int
    edit: Edit
    before: "Version"

    def span(self) -> tuple[int, int]:
        """The start and end of the edit's site in the student's original text."""
        start, end = self.before.sources[self.function].span(self.edit.site)
        return self.before.first_span(self.function, start, end)


@dataclass(eq=False)
class Version:
    """The answer after some edits, and how it did."""

    texts: Texts
    steps: tuple[Step, ...] = ()
    size: float = 0.0
    """How many words and signs its edits touch."""
    failing: list[Trial] = field(default_factory=list)
    merit: float = -np.inf
    """How near it is to being right."""
    sign: Any = None
    """The same for two versions that behave alike."""
    tried: int = 0
    children: list["Version"] = field(default_factory=list)
    pending: Iterator[tuple[int, Edit]] | None = None
    trace: Trace | None = None
    right_values: frozenset[int] = frozenset()
    """The reference's telling values that its variables hold at the end."""
    progress: float = 0
    """How many such values its edits have gained, less those that they have lost."""
    error: str = ""
    """The message of its exception. It only steers the search."""
    raised_at: tuple[int, int] = (-1, 0)

    @cached_property
    def sources(self) -> list[Source]:
        earlier = self.steps[-1].before if self.steps else None
        return [
            earlier.sources[number] if earlier and earlier.texts[number] == text else Source(text)
            for number, text in enumerate(self.texts)
        ]

    def first_span(self, function: int, start: int, end: int) -> tuple[int, int]:
        """Map a range of this version's text back to the student's original text."""
        for step in reversed(self.steps):
            if step.function == function:
                start = before_splicing(start, step.edit.splices, is_end=False)
                end = before_splicing(end, step.edit.splices, is_end=True)
        return start, end


class Search:
    """The search for a repair of one answer. Call `repair` to run it."""

    def __init__(
        self,
        texts: Texts,
        reference: Reference,
        run: Run,
        fixed: Collection[str] = (),
        shared: Collection[str] = (),
        share_of_work: float = 1,
    ) -> None:
        """Prepare to search on `texts`, the answer's functions.

        `run` tries a version, and raises `OutOfWork` if it can go on no longer. `fixed` lines are
        not the student's, and are never edited. `shared` lines also stand in the reference, so a
        repair elsewhere is preferred. `share_of_work` scales the budget.
        """
        self._fixed, self._shared = fixed, set(map(loosely, shared))
        self.answer, self.reference = Version(texts), reference
        self._run_code = run
        self._trials = list(reference.trials[:: len(reference.trials) // _MOST_TRIALS + 1])
        self._work_left: float = _MOST_WORK * share_of_work
        self._costs: dict[Trial, _Cost] = {}
        self._seen = {texts}
        self.examined: list[Version] = []
        """The versions that were traced: the answer first."""
        self._repair: Version | None = None
        self._is_quick = False

    def repair(self, failing: Sequence[Trial], is_quick: bool = False) -> Version | None:
        """Return the cheapest version found that passes every trial, or None.

        `failing` are the trials that the answer has failed. A quick search tries fewer edits, on
        fewer trials and no fresh ones.
        """
        self._is_quick = is_quick
        self._trials = list(dict.fromkeys([*failing[:8], *self._trials]))
        if is_quick:
            self._trials = sorted(self._trials, key=lambda it: it not in failing)[:_QUICK_TRIALS]
        if sum(len(source.nodes) for source in self.answer.sources) > _MOST_NODES:
            return None
        try:
            if self._start([trial for trial in self._trials if trial in failing]):
                for widths in [_QUICK_ROUND] if is_quick else _ROUNDS:
                    if not self._repair:
                        self._round(*widths)
                if self._repair and len(self._repair.steps) > 1 and not is_quick:
                    self._expand(self.answer, 2 * _ROUNDS[0][0])
                self._trim()
        except OutOfWork:
            pass
        return self._repair

    def _trim(self) -> None:
        """Drop the places that the repair's last edit need not change, where it changes several."""
        if not self._repair:
            return
        number, edit, before = self._repair.steps[-1]
        sites = {before.sources[number].span(it): it for it in before.sources[number].expressions}
        if all(it[:2] in sites for it in edit.splices):
            for splice in edit.splices:
                if kept := tuple(each for each in edit.splices if each != splice):
                    fewer = edit._replace(splices=kept, site=sites[kept[0][:2]])
                    self._try(child := _edited(before, number, fewer), before)
                    if child.merit == np.inf and self._passes_fresh(child):
                        self._repair, edit = child, fewer

    def _start(self, failing: list[Trial]) -> bool:
        """Try the answer as it is. False if it does not fail here as it did before."""
        self.answer.failing = sorted(failing, key=self.reference.unsuitedness)
        if not failing:
            return False
        verdict, recorded = self._run(self.answer.texts, self.answer.failing[0])
        self._judge(self.answer, self.answer.failing[0], verdict, recorded)
        return verdict.failure is not None

    def _round(self, first: int, later: int, width: int) -> None:
        """Run one beam search: `first` edits of the answer, and `later` of each new version."""
        beam = [self.answer]
        for depth in range(_QUICK_EDITS if self._is_quick else _MOST_EDITS):
            for version in beam:
                self._expand(version, later if depth else first)
                if self._repair:
                    return
            children = sorted((it for each in beam for it in each.children), key=_best_first)
            distinct = {it.sign: it for it in reversed(children[:60])}.values()
            modest = filter(self._is_modest, sorted(distinct, key=_best_first))
            beam = list(islice(modest, width))

    def _expand(self, version: Version, width: int) -> None:
        """Try a version's likeliest edits, until `width` of them have been tried in all."""
        version.pending = version.pending or self._edits(version)
        rivals = _QUICK_RIVALS if self._is_quick else _MOST_RIVALS
        while rivals and version.tried < width and (chosen := next(version.pending, None)):
            child = _edited(version, *chosen)
            if self._shared:
                child.size += self._surcharge(version, child, *chosen)
            if child.texts in self._seen or _edits_an_edit(child):
                continue
            self._seen.add(child.texts)
            version.tried += 1
            if self._repair and _cost(child) >= _cost(self._repair):
                continue
            rivals -= bool(self._repair)
            self._try(child, version)
            if child.merit == np.inf and self._is_modest(child) and self._passes_fresh(child):
                width = width if self._repair else version.tried + _RIVALS_AMONG
                self._repair = child
            elif version.merit + 0.02 < child.merit < np.inf:
                version.children.append(child)

    def _try(self, child: Version, parent: Version) -> None:
        """Run an edited version, and set its merit.

        The merit is infinite if it passes every trial, and stays at minus infinity if it fails one
        that its parent passes.
        """
        probe = parent.failing[0]
        verdict, recorded = self._run(child.texts, probe)
        if not recorded.is_valid:
            return
        if verdict.failure:
            child.failing = parent.failing
            return self._judge(child, probe, verdict, recorded)
        passing = [trial for trial in self._trials if trial not in parent.failing]
        for trial in [*passing[:2], *parent.failing[1:], *passing[2:]]:
            verdict, recorded = self._run(child.texts, trial)
            if verdict.failure and trial in passing:
                self._trials.sort(key=lambda each: each is not trial)  # It may refuse the next too.
                return
            if verdict.failure:
                child.failing = parent.failing[parent.failing.index(trial) :]
                return self._judge(child, trial, verdict, recorded)
        child.merit = np.inf

    def _passes_fresh(self, version: Version) -> bool:
        fresh = [] if self._is_quick else self.reference.fresh
        return not any(self._run(version.texts, trial)[0].failure for trial in fresh)

    def _run(self, texts: Texts, trial: Trial, notes: int = 0) -> tuple[Verdict, Recorded]:
        """Run some code on a trial, and charge the run to the search's budget."""
        if trial not in self._costs:
            self._measure(trial)
        cost = self._costs[trial]
        self._work_left -= cost.of_a_run
        if self._work_left < 0 and self.examined:
            raise OutOfWork
        verdict, recorded = self._run_code(texts, trial, cost.most_passes, notes)
        self._work_left -= cost.of_a_pass * max(recorded.steps - cost.usual_passes, 0)
        return verdict, recorded

    def _measure(self, trial: Trial) -> None:
        """Estimate a trial's cost and loop limit, from runs of the reference and the unedited
        answer.
        """
        reference = self.reference.trace(trial)
        most = 30 + 3 * reference.passes
        _, own = self._run_code(self.answer.texts, trial, 20 * most, 1)
        if own.is_late or not own.is_valid:
            raise OutOfWork  # Each edit that does not mend it would take as long.
        passes, work = max(own.steps, 0), max(own.work, 0)
        of_a_pass, has_ended = work / (passes or 1), passes <= 20 * most
        of_a_run = _OVERHEAD + max(self.reference.lines(trial), work * has_ended)
        usual = passes * has_ended
        # Many an edit makes a loop endless, and a few such runs must not use up the search.
        affordable = 30 + 3 * reference.steps + int(_MOST_RUNS_IN_ONE * of_a_run / (of_a_pass or 1))
        self._costs[trial] = _Cost(of_a_run, of_a_pass, usual, min(most, affordable) + 3 * usual)

    def _judge(self, version: Version, trial: Trial, verdict: Verdict, recorded: Recorded) -> None:
        """Set the merit of a version that fails a trial."""
        telling = self.reference.trace(trial).telling
        version.right_values = frozenset(telling.intersection(recorded.rows[:, 2].tolist()))
        before = version.steps[-1].before if version.steps else None
        if before and before.trace:
            version.progress = before.progress
            if trial is before.failing[0]:
                version.progress += len(version.right_values - before.trace.every)
                version.progress -= len(before.right_values - version.right_values) / 2
        version.raised_at = function, line = recorded.function, recorded.line
        seen = verdict.observations[0] if verdict.observations else None
        result = 0.0
        if seen and seen.outcome.has_returned:
            near = nearness(seen.outcome.value, seen.case.expected, seen.case.tolerance)
            # To return nothing useful, sooner, is no better than to raise.
            result = 1.5 + 4 * near if near or not before or not before.error else 0
        elif function < 0:
            result = 1.5  # It has ended, and a check has refused what it gave.
        elif function < len(version.texts):
            result = min(line / version.texts[function].count("\n"), 1)
            version.error = (verdict.failure.detail if verdict.failure else "") or "?"
        passed = len(self._trials) - len(version.failing)
        version.sign = passed, round(result, 6), version.progress, version.error
        version.merit = 3 * bool(passed) + 2 * passed + result + 0.5 * version.progress
        for step in version.steps:
            # A borrowed piece brings a right value with it, and to drop code hides its errors.
            version.merit -= 0.45 * (step.edit.fault in (*faults.BORROWED, *faults.REMOVALS))
            version.merit += 0.6 * (step.edit.fault in faults.RAISING and bool(step.before.error))
        version.merit -= 0.05 * version.size
        if before and version.error and before.sign[0] == passed and version.error == before.error:
            version.merit = before.merit  # It has not got past the exception.

    def _is_modest(self, version: Version) -> bool:
        """Whether its edits mend the student's work, and do not write it."""
        slight = [*faults.SWAPS, *faults.OTHER_WORDS]
        if len(self._trials) > 1:  # One value could be hit by chance.
            slight.append(faults.OFF_BY_ONE)
        if len(version.steps) == 1 and version.steps[0].edit.fault in slight:
            return True
        shared = self.steps_shared(self.answer)
        passes_none = len(self.answer.failing) == len(self._trials)
        is_guess = not self.answer.error and (passes_none if shared is None else shared == 0)
        return self.written(version) <= (_MOST_FOR_A_GUESS if is_guess else _MOST_WRITTEN)

    def steps_shared(self, version: Version) -> float | None:
        """The share of the reference's distinctive intermediate values that a version computes too.

        None where the reference has none, as when it works on small counts alone.
        """
        assert version.trace
        trace = self.reference.trace(version.failing[0])
        work = [node for source in trace.sources for node in self.reference.work_in(source)]
        # What is only picked from the arguments is there in any code that reads them.
        given = self.reference.given_values(version.failing[0])
        steps = [it for it in work if operation_of(it) != "index" and trace.telling_of(it) - given]
        if not steps:
            return None
        return sum(not is_missing(node, trace, version.trace) for node in steps) / len(steps)

    def written(self, version: Version) -> float:
        """The share of a version's operations that the edits wrote, and not the student."""
        own, now = (self.reference.operations(it.sources) for it in (self.answer, version))
        lent = self.reference.operations(self.reference.sources)
        for step in filter(_is_rewrite, version.steps):
            # That the new code has an operation which the old had is then only chance.
            own = own - Counter(filter(None, map(operation_of, ast.walk(step.edit.site))))
        # A piece may repeat a definition, which the reference writes once.
        changed: float = sum(min(count, lent[name] or 1) for name, count in (now - own).items())
        if any(step.edit.fault in faults.REPLACEMENTS for step in version.steps):
            changed += (own - now).total() / 3
        changed += sum(step.edit.fault in faults.OTHER_WORDS for step in version.steps) / 2
        # Padding makes the answer longer, so its own length counts only so far.
        length = min(now.total(), 1.5 * lent.total() or now.total())
        return changed / max(length, 1)

    def _edits(self, version: Version) -> Iterator[tuple[int, Edit]]:
        """A version's edits, each after its function's number, the likeliest first."""
        probe = version.failing[0]
        _, recorded = self._run(version.texts, probe, _MOST_NOTES)
        trace = version.trace = Trace(version.sources, recorded)
        reference = self.reference.trace(probe)
        self.examined.append(version)
        edits = likeliest_first(trace, reference, version.raised_at, version.error)
        if not (self._fixed or self._shared):
            return edits
        edits = (it for it in edits if _line_of(version, *it) not in self._fixed)
        first = sorted(islice(edits, _MOST_REORDERED), key=lambda it: self._is_shared(version, *it))
        return chain(first, edits)

    def _surcharge(self, before: Version, after: Version, number: int, edit: Edit) -> float:
        """What to add to an edit's size, so that repairs towards the reference's lines are
        preferred.
        """
        if self._is_shared(before, number, edit):
            return 4
        new = set(after.texts[number].split("\n")) - set(before.texts[number].split("\n"))
        arrives = new and set(map(loosely, new)) <= self._shared
        if edit.fault is faults.FUNCTION:  # A call that only the reference has is as good a sign.
            lent = self.reference.operations(self.reference.sources)
            had, has = (lent & self.reference.operations(it.sources) for it in (before, after))
            arrives = arrives or has.total() > had.total()
        return -min(2.5, after.size) if arrives else 0

    def _is_shared(self, version: Version, number: int, edit: Edit) -> bool:
        """Whether an edit rewrites a line that the reference has too.

        Moving, removing or adding a statement does not count, since a right line can be misplaced.
        """
        return (
            edit.fault not in _OF_PLACE and loosely(_line_of(version, number, edit)) in self._shared
        )


def _line_of(version: Version, number: int, edit: Edit) -> str:
    source = version.sources[number]
    return source.block(source.statement_of(edit.site)).partition("\n")[0]


def _is_rewrite(step: Step) -> bool:
    """Whether a step replaces the student's code with a quite different piece of the reference."""
    if step.edit.fault not in (faults.EXPRESSION, faults.STATEMENT):
        return False
    start, end, text = step.edit.splices[0]
    old, new = tokens(step.before.texts[step.function][start:end]), tokens(text)
    return (old & new).total() < 0.5 * new.total()


def _edits_an_edit(version: Version) -> bool:
    """Whether a version's last edit only changes again what the edit before it wrote."""
    if len(version.steps) < 2 or version.steps[-2].function != version.steps[-1].function:
        return False
    start, end = (
        version.steps[-1]
        .before.sources[version.steps[-1].function]
        .span(version.steps[-1].edit.site)
    )
    first, *others = version.steps[-2].edit.splices
    is_within = not others and first.start <= start and end <= first.start + len(first.text)
    return is_within and version.steps[-2].edit.fault in (faults.MISSPELT, *faults.OTHER_WORDS)


def _best_first(version: Version) -> float:
    return -version.merit


def _cost(version: Version) -> float:
    """Ranks repairs: the one with the lowest cost is the likeliest account of the fault."""
    return version.size + sum(4 if step.edit.fault.is_trifle else 6 for step in version.steps)


def _edited(version: Version, number: int, edit: Edit) -> Version:
    """The version that results from one more edit, with its size."""
    old = version.texts[number]
    texts = (*version.texts[:number], spliced(old, edit.splices), *version.texts[number + 1 :])
    removed = tokens(" ".join(old[start:end] for start, end, _ in edit.splices))
    added = tokens(" ".join(text for _, _, text in edit.splices))
    size: float = max((added - removed).total(), (removed - added).total() / 2, 0.5)
    if edit.fault in faults.BORROWED:
        size += 1 + removed.total() / 10  # A plainer edit that does the same says more.
    else:
        size += max(edit.rarity, 0)
    if isinstance(version.sources[number].statement_of(edit.site), ast.Return):
        size += 2  # Many a fault can be undone at the end, which is not where it lies.
    if edit.fault in (faults.MISSING_BEFORE, faults.MISSING_AFTER):
        size *= 1.6  # So can a new statement hide a wrong one.
    return Version(texts, (*version.steps, Step(number, edit, version)), version.size + size)
