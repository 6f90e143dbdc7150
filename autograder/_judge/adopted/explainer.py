"""Finds out why an answer fails another tool's test: its cause, its faulty line, and a fair price.

Questions are taken smallest first. What was mended for one, or else the solution's code, then
stands in when a larger one is tried, so that each fault is found where it lies.
"""

import contextlib
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from ..._authoring.runner import run_uncharged
from ..._checks.findings import Finding
from ..._checks.source.slicer import slice_of
from ..._checks.source.statements import Statement
from ..._explain import prices
from ..._explain.findings import Searched, summed_up
from ..._explain.search import OutOfWork, Search
from ..._model.results import Located
from ..._protocol.messages import STEPS
from ..own_code import OwnCode, with_faults
from ..repairs import SharedSearches
from .bench import Bench, TestTrial, Trial, Tried
from .diagnosis import diagnosed, is_believable
from .observations import Compared, outputs_of
from .program import Function, FunctionKey, Program, Timeline, is_typed, statements_in
from .reference import RecordedReference, Rehearsal
from .scene import STAND_IN, Scene, make_scene, standing_alone, with_stand_in
from .solution import Solution, Solved, Unit

_SHARE_OF_WORK = 0.3
"""Of a course's search. Another tool's assignment has many more, and smaller, questions."""
_MOST_FULL_SEARCHES = 8


@dataclass
class Explanation:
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
    mends: list[str] = field(default_factory=list)
    """The questions that its repair has made pass."""
    is_proven: bool = False
    """Whether the cause accounts for all that is wrong."""
    is_declared: bool = False
    """Whether the course has set its price."""


class Explainer:
    """Holds all that the submissions of a class share."""

    def __init__(self, solution: Solution, slip_cost: float) -> None:
        self.solution, self.terms = solution, prices.Terms(slip_cost)
        self.searches = SharedSearches()
        self.rehearsal, self.reference = cache(self._rehearsal), cache(self._reference)

    def _rehearsal(self, solved: Solved) -> Rehearsal:
        """It is for the whole class, so the first student who needs it is not charged."""
        memory = self.solution.session.limits.memory_mb
        return run_uncharged(lambda: Rehearsal(self.solution, solved), memory)

    def _reference(self, solved: Solved, units: frozenset[Unit]) -> RecordedReference:
        return RecordedReference(self.solution, solved, self.rehearsal(solved), units)


@dataclass
class _Staged:
    """One answer, ready to be tried."""

    solved: Solved
    scene: Scene
    replaced: set[Unit]
    stood_in: list[str]


class Inquiry:
    """The explaining of one submission."""

    def __init__(
        self,
        explainer: Explainer,
        program: Program,
        failed: Sequence[str],
        right: Sequence[str],
    ) -> None:
        """The `right` questions pass their tests, and their results agree with the solution's."""
        self._explainer, self._program, self._solution = explainer, program, explainer.solution
        self._failed, self._right = failed, right
        self._repairs: list[tuple[Mapping[FunctionKey, str], Explanation]] = []
        """The functions that each has mended."""
        self._searches = 0

    def explain(self, solved: Solved, seen: Sequence[Compared], outputs: str) -> Explanation:
        """`seen` and the digest `outputs` come from the run that gave the score."""
        rehearsal = self._explainer.rehearsal(solved)
        found = Explanation(diagnosed(seen, solved))
        if not rehearsal.is_usable:
            return found
        staged = self._staged(solved)
        with contextlib.closing(self._bench(staged)) as bench, contextlib.suppress(OutOfWork):
            tried = {it: bench.attempt(it, lists_functions=True) for it in rehearsal.seconds}
            if all(each.passed for each in tried.values()):
                return Explanation(stood_in=staged.stood_in, passes=True)
            results = _each_once(tried)
            if staged.stood_in:  # Its results may then be the solution's in disguise.
                found = Explanation(stood_in=staged.stood_in)
            else:
                found.cause = diagnosed(results, solved) or found.cause
            if found.cause and found.cause.name == "mistake":
                cost = solved.costs.get(found.cause.id)
                found.costs = [(cost or self._explainer.terms.slip_cost, found.cause)]
                found.is_proven, found.is_declared = True, cost is not None
                return found
            found.functions = self._suspects(staged, tried)
            if known := self._known_repair(staged, found.functions):
                return replace(known, stood_in=staged.stood_in)
            self._search(staged, bench, tried, found, outputs_of(results, outputs))
        return found

    # Standing in

    def _staged(self, solved: Solved) -> _Staged:
        program, solution = self._program, self._solution
        own = program.functions(solved.name)
        mended = {key: text for texts, _ in self._repairs for key, text in texts.items()}
        # What a test calls for its result is what that test is about.
        tested = {it.function.key for it in solved.expected if it.function and it.is_used}
        timeline, patches = program.timeline(solved.name), dict[FunctionKey, str]()
        replaced, stood_in = set[Unit](), []
        for earlier in solved.builds_on if solved.own else []:
            if earlier.name not in self._failed:
                continue
            units = {key for key in mended if key in own and key not in solved.own}
            units = units - tested if units & earlier.reach or self._was_mended(earlier) else set()
            patches |= {key: mended[key] for key in units}
            rest = set() if self._was_mended(earlier) else earlier.own - tested - replaced
            for key, function in earlier.functions.items():
                if key in rest and (key[0] or function.is_method):
                    rest = rest - {key}
                    if key in own and own[key].text != function.text:
                        patches[key] = standing_alone(function, solution.program, program)
                        units.add(key)
            timeline = with_stand_in(timeline, program, solution.program, earlier, rest)
            if fresh := {*units, *rest} - replaced:
                replaced |= fresh
                stood_in.append(earlier.name)
        scene = self._scene(solved, timeline, {key[1].partition(".")[0] for key in patches})
        scene.patches = [(*own[key].place, text) for key, text in patches.items()]
        return _Staged(solved, scene, replaced, stood_in)

    def _was_mended(self, earlier: Solved) -> bool:
        return any(earlier.name in it.mends for _, it in self._repairs)

    def _scene(self, solved: Solved, timeline: Timeline, patched: set[str]) -> Scene:
        program, settled = self._program, set[Statement]()
        for at, each in enumerate(timeline):
            if each in self._right and (earlier := self._solution.questions.get(str(each))):
                names = [variable.key for variable in earlier.variables]
                settled.update(slice_of(statements_in(timeline[:at]), names).statements)
        stretch = program.stretch(timeline)

        def is_editable(statement: Statement) -> bool:
            if statement in settled or statement.where == STAND_IN or not program.is_own(statement):
                return False
            return statement in stretch or statement.fingerprint not in self._solution.fingerprints

        is_whole = self._explainer.rehearsal(solved).is_whole
        return make_scene(
            program,
            solved,
            timeline,
            is_editable,
            settled=settled,
            patched=patched,
            is_whole=is_whole,
        )

    def _bench(self, staged: _Staged) -> Bench:
        bench = Bench(self._program.session, staged.solved, staged.scene)
        bench.seconds = self._explainer.rehearsal(staged.solved).seconds
        return bench

    # Searching

    def _suspects(self, staged: _Staged, tried: Mapping[Trial, Tried]) -> list[Function]:
        """The functions that ran, but for those that are the solution's or have proved right."""
        solved = staged.solved
        ran = [place for each in tried.values() for place in each.functions]
        functions = self._program.at(solved.name, ran)
        theirs = {key: function.text for key, function in solved.functions.items()}
        functions = [each for each in functions if each.text != theirs.get(each.key)]
        proven = {key for it in solved.builds_on if it.name in self._right for key in it.functions}
        unproven = [each for each in functions if each.key not in proven]
        steps = (each.fingerprint for each in staged.scene.editable)
        return (
            unproven if unproven or not self._solution.fingerprints.issuperset(steps) else functions
        )

    def _passes(
        self, staged: _Staged, places: Sequence[tuple[str, int]], texts: Sequence[str]
    ) -> bool:
        """In a process that has seen no other edit."""
        with contextlib.closing(self._bench(staged)) as bench:
            bench.places = places
            return all(bench.attempt(trial, tuple(texts)).passed for trial in bench.seconds)

    def _known_repair(self, staged: _Staged, suspects: Sequence[Function]) -> Explanation | None:
        """Several tests often fail for one fault."""
        places = {function.key: function.place for function in suspects}
        for texts, explanation in self._repairs:
            if texts.keys() <= places.keys():
                if self._passes(staged, [places[key] for key in texts], list(texts.values())):
                    explanation.mends.append(staged.solved.name)
                    return explanation
        return None

    def _search(
        self,
        staged: _Staged,
        bench: Bench,
        tried: Mapping[Trial, Tried],
        found: Explanation,
        outputs: str,
    ) -> None:
        """Completes `found`."""
        solved, scene, session = staged.solved, staged.scene, self._program.session
        pieces = [(*each.place, each.node) for each in found.functions]
        pieces += [(STEPS, 0, scene.function)] if scene.editable else []
        statements = [*(each.statement for each in found.functions), *scene.editable]
        code = OwnCode(pieces, statements, session.sources)
        if not found.functions and all(map(is_typed, scene.editable)):
            return  # A value that is typed in shows no work to mend.
        reference = self._explainer.reference(solved, self._units(staged, found.functions))
        failing = [trial for trial, each in tried.items() if not each.passed]
        self._searches += 1
        is_quick = self._searches > _MOST_FULL_SEARCHES

        def search() -> Searched:
            bench.places = code.places
            with contextlib.closing(reference):
                search = Search(code.texts, reference, bench.run, scene.fixed_lines, _SHARE_OF_WORK)
                repair = search.repair(failing, is_quick)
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
            found.is_proven, found.mends = True, [solved.name]
            texts = zip(found.functions, searched.repaired, strict=False)
            changed = {each.key: text for each, text in texts if text != each.text}
            if changed and (not scene.editable or searched.repaired[-1] == code.texts[-1]):
                self._repairs.append((changed, found))
        else:
            self._unrepaired(searched, code, found, results)

    def _units(self, staged: _Staged, suspects: Sequence[Function]) -> frozenset[Unit]:
        """The parts of the solution that answer to the code which is searched."""
        solved = staged.solved
        cleared = self._program.functions(solved.name).keys() - {each.key for each in suspects}
        right = [each for each in solved.builds_on if each.name in self._right and each.variables]
        return solved.reach.difference(staged.replaced, cleared, *(each.steps for each in right))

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
        if shown := found.cause:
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


def _each_once(tried: Mapping[Trial, Tried]) -> list[Compared]:
    """A call on its own comes last, so its result counts over that within a test."""
    in_order = sorted(tried, key=lambda trial: not isinstance(trial, TestTrial))
    return list({it.expected: it for trial in in_order for it in tried[trial].results}.values())
