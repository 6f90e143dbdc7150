"""The solution's part in a search: the trials, and its own code and values on each."""

import ast
import contextlib
import copy
import time
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from typing import Any

from ..._explain.code import Source
from ..._explain.reference import MOST_NOTES, Reference
from ..._explain.search import OutOfWork
from ..._explain.traces import Trace
from ..._protocol.messages import STEPS, Recorded
from ..repairs import NOTHING
from .bench import Bench, TestTrial, Trial
from .further_calls import varied_calls
from .scene import Scene, make_scene
from .solution import Expected, Solution, Solved, Unit

_MOST_CALLS = 12


class Rehearsal:
    """The trials that the solution passes when cut down to one question, and their time limits.

    Only those trials can judge a repair. If `is_usable` is false, no repair is sought.
    """

    def __init__(self, solution: Solution, solved: Solved) -> None:
        self._solution, self._solved = solution, solved
        cases = tuple(range(len(solved.suite.cases)))
        # Steps run before each trial, and may be slow. Otherwise small trials tell more.
        self.tests = [TestTrial(cases)] if solved.steps else [TestTrial((at,)) for at in cases]
        self.added = [each for _, calls in solved.added for each in calls]
        calls = {
            (it.name, it.mark): it for it in solved.expected if it.call and it.is_binding
        }.values()
        self.seconds: dict[Trial, float] = {}
        """What an answer is allowed on each trial that the solution passes."""
        self.varied = cache(lambda it: varied_calls(solution, solved, self.is_whole, it))
        """The tests' calls of a function, with other arguments."""
        for self.is_whole in False, True:
            self.seconds = self._rehearse([*list(calls)[:_MOST_CALLS], *self.added, *self.tests])
            if self.is_usable:
                break

    @property
    def is_usable(self) -> bool:
        return all(test in self.seconds for test in [*self.tests, *self.added])

    @cached_property
    def every_varied(self) -> list[Expected]:
        called = dict.fromkeys(each.function for each in self._solved.expected if each.call)
        return [each for function in called for each in self.varied(function)]

    def scene(self, units: Collection[Unit]) -> Scene:
        """The solution's scene, with these of its statements as the answer."""
        program, solved = self._solution.program, self._solved
        return make_scene(
            program,
            solved,
            program.timeline(solved.name),
            lambda statement: statement in units,
            settled={each for it in solved.builds_on if it.variables for each in it.needed},
            is_whole=self.is_whole,
        )

    def _rehearse(self, trials: Sequence[Trial]) -> dict[Trial, float]:
        bench, seconds = (
            Bench(self._solution.session, self._solved, self.scene(self._solved.own)),
            {},
        )
        with contextlib.closing(bench), contextlib.suppress(OutOfWork):
            bench.start()
            for trial in trials:
                began = time.monotonic()
                if bench.attempt(trial).passed:
                    seconds[trial] = 0.5 + 10 * (time.monotonic() - began)
        return seconds


class RecordedReference(Reference):
    """The parts of the solution that a search compares an answer with.

    They run in a confined process like a student's, until `close`.
    """

    def __init__(
        self, solution: Solution, solved: Solved, rehearsal: Rehearsal, units: frozenset[Unit]
    ) -> None:
        super().__init__(solution.session.planner.given_lines)
        self._rehearsal, self.scene = rehearsal, rehearsal.scene(units)
        self.functions = [each for key, each in solved.functions.items() if key in units]
        places, trees = [it.place for it in self.functions], [it.node for it in self.functions]
        if self.scene.editable:
            # Under one name, its parameters would be matched with the answer's by their position.
            steps = copy.copy(self.scene.function)
            steps.name = "right_steps"
            places, trees = [*places, (STEPS, 0)], [*trees, steps]
        self.sources = [Source(ast.unparse(tree) + "\n") for tree in trees]
        self.given = {*self.given, *self.scene.fixed_lines}
        self._start = lambda: Bench(solution.session, solved, self.scene)
        self._places = places

    @cached_property
    def bench(self) -> Bench:
        bench = self._start()
        bench.places, bench.seconds = self._places, self._rehearsal.seconds
        return bench

    def close(self) -> None:
        if bench := vars(self).pop("bench", None):
            bench.close()

    @cached_property
    def trials(self) -> list[Trial]:
        return list(self._rehearsal.seconds)

    @property
    def fresh(self) -> list[Expected]:
        return self._rehearsal.every_varied

    def arguments(self, trial: Trial) -> Any:
        return trial.case.arguments if isinstance(trial, Expected) else {}

    def unsuitedness(self, trial: Trial) -> tuple[bool, float, int]:
        return isinstance(trial, TestTrial), self.lines(trial) // 6000, 0

    def _trace(self, trial: Trial) -> Trace:
        return Trace(self.sources, self._record(trial, MOST_NOTES))

    def _lines(self, trial: Trial) -> float:
        return self._record(trial, 1).work

    def _record(self, trial: Trial, most_notes: int) -> Recorded:
        texts = tuple(source.text for source in self.sources)
        try:
            return self.bench.attempt(trial, texts, most_notes=most_notes).recorded
        except OutOfWork:
            return NOTHING
