"""Finds out why an answer fails another tool's test: its cause, its faulty line, and a fair price.

Questions are taken smallest first. What was mended for one, or else the solution's code, then
stands in when a larger one is tried, so that each fault is found where it lies.
"""

import contextlib
import copy
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ..._authoring.runner import run_uncharged
from ..._checks.findings import Finding
from ..._explain import prices
from ..._explain.faults import FAULTS, RAISING
from ..._explain.findings import Searched, summed_up
from ..._explain.search import OutOfWork, Search, Texts
from ..._model.results import Located
from ..._protocol.messages import STEPS
from ..own_code import OwnCode, with_faults
from ..repairs import NOTHING, SharedSearches
from .bench import Bench, TestTrial, Trial, Tried
from .diagnosis import diagnosed, is_believable
from .observations import Compared, outputs_of
from .program import Function, FunctionKey, Program, is_typed
from .reference import RecordedReference, Rehearsal
from .scene import standing_alone
from .solution import Solution, Solved, Unit
from .stage import Stage, Staged

_SHARE_OF_WORK = 0.3
"""The budget, as a share of a course's search. Another tool's has more, smaller questions."""
_MOST_LINES = 1_000_000
"""Where one run takes more lines of Python, too few edits could be tried."""
_MOST_FULL_SEARCHES, _MOST_SWAPPED = 8, 6
_IN_FUNCTION = Finding(
    "in_function", "With a right `{name}`, it passes. Look at the function{place}."
)


@dataclass
class Explanation:
    """What was found out about one failed answer: its cause, its price and its faulty lines."""

    cause: Finding | None = None
    costs: list[tuple[float, Finding]] | None = None
    """Where its faults are known, the share of the question that each costs."""
    marks: float | None = None
    """Otherwise, the share to suggest for its method."""
    located: Located = field(default_factory=Located)
    stood_in: list[str] = field(default_factory=list)
    """The earlier questions whose wrong answers were replaced."""
    passes: bool = False
    """Whether it passes with those, or with no more than the code that it needs."""
    functions: list[Function] = field(default_factory=list)
    """The student's that were searched."""
    repaired: tuple[Sequence[tuple[str, int]], Texts] = (), ()
    """The places of the code that was searched, and its texts after the repair."""
    is_proven: bool = False
    """Whether the cause accounts for all that is wrong."""
    is_declared: bool = False
    """Whether the course has set its price."""

    def add(self, other: "Explanation") -> None:
        """Take in the faults that were found for another question."""
        self.costs = [*(other.costs or []), *(self.costs or [])]
        self.cause = with_faults(None, [fault for _, fault in self.costs])
        spans = [*other.located["spans"], *self.located.get("spans", [])]
        repair = "\n".join([other.located["repair"], self.located.get("repair", "")]).strip()
        self.located = Located(spans=spans, repair=repair)
        self.functions = [*other.functions, *self.functions]
        self.passes, self.is_proven = False, True


class Explainer:
    """The state for explaining answers that a whole class shares: the solution and its searches."""

    def __init__(self, solution: Solution, slip_cost: float) -> None:
        self.solution, self.terms = solution, prices.Terms(slip_cost)
        self.searches = SharedSearches()
        self.rehearsal, self.reference = cache(self._rehearsal), cache(self._reference)

    def _rehearsal(self, solved: Solved) -> Rehearsal:
        """Rehearse a question's solution. That serves the whole class, so no student is charged."""
        memory = self.solution.session.limits.memory_mb
        return run_uncharged(lambda: Rehearsal(self.solution, solved), memory)

    def _reference(self, solved: Solved, units: frozenset[Unit]) -> RecordedReference:
        return RecordedReference(self.solution, solved, self.rehearsal(solved), units)


@dataclass(eq=False)
class _Repair:
    """A repair that changed only functions, and so also holds for other questions that use them."""

    question: str
    texts: dict[FunctionKey, str]
    explanation: Explanation


class Inquiry:
    """Explains the failed answers of one submission, reusing the repairs of earlier ones."""

    def __init__(
        self, explainer: Explainer, program: Program, failed: Sequence[str], right: Sequence[str]
    ) -> None:
        """The `right` questions pass their tests, and their results agree with the solution's."""
        self._explainer, self._program = explainer, program
        self._stage = Stage(program, explainer.solution, set(failed), right)
        self._repairs: list[_Repair] = []
        self._searches = 0

    def explain(self, solved: Solved, seen: Sequence[Compared], outputs: str) -> Explanation:
        """Explain one failed answer. `seen` and the digest `outputs` come from the scored run."""
        found = Explanation(diagnosed(seen, solved))
        if not self._explainer.rehearsal(solved).is_usable:
            return found
        # A fault in what this question is about costs here too, though it was found for another.
        again = [it for it in self._repairs if not solved.subject.isdisjoint(it.texts)]
        with contextlib.suppress(OutOfWork):
            found = self._explained(solved, again, found.cause, outputs)
            if again and not (found.passes or found.is_proven):  # A function may have two faults.
                found = self._explained(solved, [], diagnosed(seen, solved), outputs)
        if found.passes:  # Its own code is right, so nothing need stand in for it.
            self._stage.failed.discard(solved.name)
        else:
            found.stood_in = self._stage.used_by(solved, found.stood_in)
        return found

    def _explained(
        self, solved: Solved, again: Sequence[_Repair], cause: Finding | None, outputs: str
    ) -> Explanation:
        staged = self._staged(solved, again)
        with contextlib.closing(self._bench(staged)) as bench:
            tried = _first_tries(bench)
            found, results = Explanation(stood_in=staged.stood_in), _each_once(tried)
            if not staged.replaced:  # Its results may otherwise be the solution's in disguise.
                # A test stops at its first failure, so these results tell more than its run did.
                is_shown = not all(each.agrees for each in results)
                found.cause = diagnosed(results, solved) or (None if is_shown else cause)
            if all(each.passed for each in tried.values()):
                found.cause, found.passes = None, True
            elif not again and (stood_in := self._passes_with_the_solution(staged)):
                found = Explanation(stood_in=stood_in, passes=True)
            elif found.cause and found.cause.name == "mistake":
                cost = solved.costs.get(found.cause.id)
                found.costs = [(cost or self._explainer.terms.slip_cost, found.cause)]
                found.is_proven, found.is_declared = True, cost is not None
            else:
                ran = [place for each in tried.values() for place in each.functions]
                if not ran and any(each.recorded is NOTHING for each in tried.values()):
                    own = self._program.functions(solved.name)  # It hung before it could tell.
                    ran = [
                        own[key].place
                        for key in own
                        if key in solved.subject and key not in staged.replaced
                    ]
                found.functions = self._stage.suspects(staged, ran)
                self._search(staged, bench, tried, found, outputs_of(results, outputs))
        if found.passes or found.is_proven:
            for repair in again:
                without = self._staged(solved, [each for each in again if each is not repair])
                if not self._passes(without, *found.repaired):
                    found.add(repair.explanation)
        return found

    def _passes_with_the_solution(self, staged: Staged) -> list[str]:
        """The earlier questions with whose solutions, in place of repairs, this answer passes.

        A repair may suit only its own question's cases. The list is empty if the answer still
        fails.
        """
        if not any(repair.question in staged.stood_in for repair in self._repairs):
            return []
        plain = self._stage.prepare(staged.solved, {}, staged.is_whole)
        return plain.stood_in if plain.stood_in and self._passes(plain, (), ()) else []

    def _staged(self, solved: Solved, again: Sequence[_Repair]) -> Staged:
        of_helpers = (it for it in self._repairs if solved.subject.isdisjoint(it.texts))
        mended = {repair.question: repair.texts for repair in of_helpers}
        staged = self._stage.prepare(solved, mended, self._explainer.rehearsal(solved).is_whole)
        own = self._program.functions(solved.name)
        for key, text in (each for repair in again for each in repair.texts.items()):
            if key in own:
                staged.patch(own[key], text)
        return staged

    def _bench(self, staged: Staged) -> Bench:
        bench = Bench(self._program.session, staged.solved, staged.scene)
        bench.seconds = self._explainer.rehearsal(staged.solved).seconds
        return bench

    def _passes(self, staged: Staged, places: Sequence[tuple[str, int]], texts: Texts) -> bool:
        """Whether the answer passes every trial with these texts, in a fresh process."""
        with contextlib.closing(self._bench(staged)) as bench:
            bench.places = places
            return all(bench.attempt(trial, texts).passed for trial in bench.seconds)

    def _search(
        self,
        staged: Staged,
        bench: Bench,
        tried: Mapping[Trial, Tried],
        found: Explanation,
        outputs: str,
    ) -> None:
        """Search for a repair, and write the cause, the price and the spans into `found`."""
        solved, scene, session = staged.solved, staged.scene, self._program.session
        pieces = [(*each.place, each.node) for each in found.functions]
        pieces += [(STEPS, 0, scene.function)] if scene.editable else []
        statements = [*(each.statement for each in found.functions), *scene.editable]
        code = OwnCode(pieces, statements, session.sources)
        if not found.functions and all(map(is_typed, scene.editable)):
            return  # A value that is typed in shows no work to mend.
        reference = self._explainer.reference(
            solved, self._stage.counterparts(staged, found.functions)
        )
        failing = [trial for trial, each in tried.items() if not each.passed]
        self._searches += 1
        is_quick = self._searches > _MOST_FULL_SEARCHES

        def search() -> Searched:
            bench.places = code.places
            with contextlib.closing(reference):
                shared = {line.strip() for it in reference.sources for line in it.text.split("\n")}
                is_slow = min(map(reference.lines, failing)) > _MOST_LINES
                search = Search(
                    code.texts, reference, bench.run, scene.fixed_lines, shared, _SHARE_OF_WORK
                )
                repair = None if is_slow else search.repair(failing, is_quick)
                if repair and not self._passes(staged, code.places, repair.texts):
                    repair = None
                return summed_up(search, repair, [])

        ran = [
            [each.strip("\n") for each in scene.cells.values()],
            scene.text,
            session.plan.modules,
        ]
        how = [solved.name, outputs, is_quick, code.texts, [it[2] for it in scene.patches]]
        key = hashlib.sha256(ascii([how, sorted(scene.fixed_lines), ran]).encode()).hexdigest()
        searched = self._explainer.searches.get(key, search, session.limits.memory_mb)
        results = _each_once(tried)
        if searched.changes and is_believable(searched, code, reference, results):
            self._repaired(searched, code, found, results, outputs)
            found.is_proven, found.repaired = True, (code.places, tuple(searched.repaired))
            texts = zip(found.functions, searched.repaired, strict=False)
            changed = {each.key: text for each, text in texts if text != each.text}
            if changed and (not scene.editable or searched.repaired[-1] == code.texts[-1]):
                self._repairs.append(_Repair(solved.name, changed, copy.copy(found)))
        else:
            self._unrepaired(searched, code, found, results)
            found.cause = found.cause or self._faulty_function(staged, found.functions)

    def _faulty_function(self, staged: Staged, suspects: Sequence[Function]) -> Finding | None:
        """Name the faulty function: the one whose replacement by the solution's makes the answer
        pass.
        """
        theirs, solution = staged.solved.functions, self._explainer.solution.program
        if len(theirs) > 1:
            for function in suspects[:_MOST_SWAPPED]:
                if function.key in theirs:
                    text = standing_alone(theirs[function.key], solution, self._program)
                    if self._passes(staged, [function.place], (text,)):
                        place = self._program.session.sources.place(*function.place)
                        return _IN_FUNCTION.having(name=function.name).at(place)
        return None

    def _repaired(
        self,
        searched: Searched,
        code: OwnCode,
        found: Explanation,
        results: Sequence[Compared],
        outputs: str,
    ) -> None:
        seen, terms = [each.observation for each in results], self._explainer.terms
        diff = code.diff(searched.repaired)
        if all(each.passed for each in seen):  # No result tells this fault from another.
            outputs = outputs_of([], diff)
        faults, spans = code.faults(searched.changes, outputs)
        shares = prices.of_repair(searched.changes, seen, terms)
        shares = shares if len(shares) == len(faults) else [sum(shares)]
        # After an error, a variable holds what it did before, which shows nothing.
        is_error = FAULTS[searched.changes[0].fault] in RAISING
        if (shown := found.cause) and (shown.place or not is_error):
            faults[0] = faults[0].but(preface=shown.sentence(shown.place != faults[0].place))
        # To have found the repair must not make it worth less than its method is.
        scale = min((1 - prices.method_marks(searched.method, seen, terms)) / sum(shares), 1)
        found.costs = [(share * scale, it) for share, it in zip(shares, faults, strict=True)]
        found.cause, found.located = with_faults(None, faults), Located(spans=spans, repair=diff)

    def _unrepaired(
        self, searched: Searched, code: OwnCode, found: Explanation, results: Sequence[Compared]
    ) -> None:
        terms = self._explainer.terms
        seen = [each.observation for each in results if each.expected.is_binding]
        if not found.stood_in and (near := prices.of_near_miss(seen, terms)):
            found.cause = found.cause or near[1]
            found.costs = [(near[0], found.cause)]
            return
        found.marks = prices.method_marks(searched.method, seen, terms)
        if span := searched.doubtful and code.span(searched.doubtful):
            found.located["doubtful"] = span


def _first_tries(bench: Bench) -> dict[Trial, Tried]:
    """Run the unedited answer on each trial. After one hang, all count as failed."""
    tried: dict[Trial, Tried] = {}
    for trial in bench.seconds:
        tried[trial] = bench.attempt(trial, lists_functions=True)
        if tried[trial].recorded.is_late or tried[trial].recorded is NOTHING:
            return dict.fromkeys(bench.seconds, Tried(False, functions=tried[trial].functions))
    return tried


def _each_once(tried: Mapping[Trial, Tried]) -> list[Compared]:
    """One result for each expected value. A call on its own counts over the same call in a test."""
    in_order = sorted(tried, key=lambda trial: not isinstance(trial, TestTrial))
    return list({it.expected: it for trial in in_order for it in tried[trial].results}.values())
