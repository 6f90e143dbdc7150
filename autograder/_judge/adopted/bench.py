"""Runs one question's answer again and again with edited code, in a process of its own.

That process may get pieces of the solution. Once it has, nothing that it says is shown to a
student.
"""

import contextlib
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._checks.checks import Case, Observation, Verdict
from ..._checks.findings import Finding, Mismatch
from ..._checks.outcomes import Outcome
from ..._errors import Ungradable
from ..._explain.search import OutOfWork, Texts
from ..._protocol.messages import STEPS, CaseRan, GetRecorded, Patch, Recorded, Try
from ..process import Lost
from ..repairs import MOST_LOSSES, NOTHING, if_sound
from .observations import Compared, compared, of_case
from .scene import Scene
from .session import AdoptedSession
from .solution import Expected, Solved

_FAILS = Finding("fails", "It fails.")


@dataclass(frozen=True, eq=False)
class TestTrial:
    """A trial that runs some of the question's own test cases."""

    cases: tuple[int, ...]
    """The positions of its test cases."""


Trial = TestTrial | Expected
"""Some of the question's test cases, or one call on its own."""


@dataclass
class Tried:
    """The outcome of one trial on a `Bench`."""

    passed: bool
    """Whether the test passed, if it is one, and no result differs from the solution's."""
    results: list[Compared] = field(default_factory=list)
    error: str = ""
    functions: list[tuple[str, int]] = field(default_factory=list)
    """The places of those that ran unpatched, if that was asked for."""
    passes_test: bool = False
    recorded: Recorded = NOTHING


class Bench:
    """A process that has run a scene's cells, and in which edited code can be tried.

    `run` serves the search for a repair, and `attempt` every other caller.
    """

    def __init__(self, session: AdoptedSession, solved: Solved, scene: Scene) -> None:
        self._session = session.afresh(scene.cells)
        self._solved, self._scene, self._losses = solved, scene, 0
        self.places: Sequence[tuple[str, int]] = []
        """Where the texts that `run` is given belong."""
        self.seconds: dict[Trial, float] = {}
        """A shorter limit for some trials, since many an edit makes the code hang."""

    def start(self) -> None:
        """Run the cells now, and not as part of the first try."""
        with contextlib.suppress(Ungradable):  # Each try then says so.
            self._session.ensure_process()

    def close(self) -> None:
        self._session.close()

    def run(
        self, texts: Texts, trial: Trial, most_steps: int, most_notes: int
    ) -> tuple[Verdict, Recorded]:
        """Run one trial for the search, and return the verdict and the trace."""
        tried = self.attempt(trial, texts, most_steps, most_notes)
        if tried.passed:
            return Verdict(), tried.recorded
        verdict = Verdict(Mismatch(_FAILS, tried.error))
        if tried.results and tried.recorded.function < 0:
            # All the results as one, so that to get further through a test is to come nearer.
            got = {each.expected: each.observation.outcome.value for each in tried.results}
            wanted = self._expected(trial)
            case = Case({}, tuple(each.case.expected for each in wanted))
            verdict.observations = [Observation(case, Outcome(tuple(map(got.get, wanted))), False)]
        return verdict, tried.recorded

    def _expected(self, trial: Trial) -> list[Expected]:
        if isinstance(trial, Expected):
            return [trial]
        return [
            *self._solved.variables,
            *(it for at in trial.cases for it in self._solved.calls[at]),
        ]

    def attempt(
        self,
        trial: Trial,
        texts: Texts = (),
        most_steps: int = sys.maxsize,
        most_notes: int = 0,
        lists_functions: bool = False,
    ) -> Tried:
        """Run one trial with `texts` in place of the answer's functions, or with none, as it is.

        Raises `OutOfWork` if the process cannot start, or has been lost too often.
        """
        session, scene = self._session, self._scene
        functions = [(*place, text) for place, text in zip(self.places, texts, strict=False)]
        if scene.steps and all(where != STEPS for where, _, _ in functions):
            functions.append((STEPS, 0, scene.text))
        seconds = self.seconds.get(trial, max(self.seconds.values(), default=math.inf))
        seconds *= 10 if most_notes else 3 if lists_functions else 1
        seconds = min(seconds, session.limits.call_seconds)
        patch = Patch([*functions, *scene.patches], most_steps, most_notes, float(seconds))
        try:
            process = session.ensure_process()
            messages = patch, self._request(trial, lists_functions), GetRecorded()
            process.write(b"".join(map(process.channel.encode, messages)))
            count = len(trial.cases) if isinstance(trial, TestTrial) else 1
            ran = [process.reply(2 * seconds + 1, CaseRan) for _ in range(count)]
            recorded = if_sound(process.reply(session.limits.call_seconds, Recorded))
            tried = self._judged(trial, ran)
            # An edit that only gets in ahead of an error mends nothing.
            tried.passed &= not (texts and any(seen.key == STEPS for seen in ran[0].seen))
        except Ungradable:
            raise OutOfWork from None
        except Lost:
            session.close()
            tried, recorded = Tried(False), NOTHING
        self._losses += 3 * (recorded is NOTHING) + recorded.is_late
        if self._losses > MOST_LOSSES:
            raise OutOfWork
        tried.passed, tried.recorded = tried.passed and recorded.is_valid, recorded
        return tried

    def _request(self, trial: Trial, lists_functions: bool) -> Try:
        copies, solved = sorted(self._scene.reads), self._solved
        if isinstance(trial, Expected):
            assert trial.function and trial.call
            return Try(copies, None, (*trial.function.key, *trial.call))
        test = solved.suite.request(trial.cases, public_only=False)
        watch = solved.watch._replace(lists_functions=lists_functions)
        return Try(copies, test._replace(watch=watch), None)

    def _judged(self, trial: Trial, ran: Sequence[CaseRan]) -> Tried:
        solved, sources = self._solved, self._session.sources
        failures = [seen.failed for case in ran for seen in case.seen if seen.failed]
        if isinstance(trial, Expected):
            results = [compared(trial, seen, solved.freedom, sources) for seen in ran[0].seen[-1:]]
            passed = bool(results)
        else:
            results, passed = [], True
            for index, case in zip(trial.cases, ran, strict=True):
                if len(case.examples) != solved.suite.cases[index].examples:
                    raise Lost("nonsense")
                verdict = solved.suite.verdict(index, case.examples)
                results += of_case(solved, index, case.seen, sources)
                passed, failures = passed and verdict.passed, [*failures, *verdict.failures]
        agrees = not any(each.differs for each in results)
        error = failures[0].message if failures else ""
        return Tried(passed and agrees, results, error, ran[-1].functions, passes_test=passed)
