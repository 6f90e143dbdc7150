"""Audits another tool's tests: which wrong answers do they let through?

Each piece of the solution gets small changes. One that keeps full marks is shown only if it is
known to be wrong, since it gives other results on the tests' own inputs or on inputs near them.
"""

import ast
import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from textwrap import indent

from rich.console import Console

from .._errors import UserError
from .._explain.edits import USUAL
from .._explain.search import OutOfWork
from .._judge.adopted.bench import TestTrial, Trial
from .._judge.adopted.explainer import Explainer
from .._judge.adopted.grading import AdoptedGrader
from .._judge.adopted.reference import RecordedReference
from .._judge.adopted.solution import Expected, Solved
from .._judge.engine import Engine
from .._sources.adopted import AdoptedSource
from .._submissions.files import some
from .mutants import Mutant, mutants
from .survivors import Survivor, worst_first

_MOST_SHOWN = 4
_SECONDS_FOR_A_PIECE = 5


@dataclass
class AdoptedAudit:
    """What the audit of another tool's tests found: the mutants that keep full marks."""

    tried: int = 0
    survivors: list[Survivor] = field(default_factory=list)
    """The mutants with full marks that are known to be wrong."""
    unproven: int = 0
    """The others, which may be right."""
    skipped: list[str] = field(default_factory=list)
    """The questions whose tests pass only amid the whole of the solution's run."""
    failure: str = ""
    """Why the solution fails its own tests, if it does."""


def audit_adopted(source: AdoptedSource) -> AdoptedAudit:
    homework, audit = source.homework, AdoptedAudit()
    if not homework.solution:
        raise UserError("An audit changes the solution, so it needs one. Give it with --solution.")
    # The course's own code needs no sandbox, so an instructor can audit on any machine.
    with source.start_server(sandbox=False, hidden=[]) as server:
        grader = AdoptedGrader(homework)
        server.sharing_if_possible(lambda: grader.record(server, source.limits))
        if any(it.points and name not in grader.solved for name, it in homework.autograded.items()):
            homework.shows_hidden = True  # Only staff read this result.
            audit.failure = source.why_it_fails(
                Engine(source, server).grade(homework.solution).result
            )
        if grader.solved:
            _Auditor(grader.explainer, audit).run()
    return audit


class _Auditor:
    def __init__(self, explainer: Explainer, audit: AdoptedAudit) -> None:
        self._explainer, self._audit = explainer, audit

    def run(self) -> None:
        every = [it for it in self._explainer.solution.questions.values() if it.suite.points]
        usable = [each for each in every if self._explainer.rehearsal(each).is_usable]
        self._audit.skipped = [each.name for each in every if each not in usable]
        done: set[str] = set()
        for solved in usable:
            for source in self._reference(solved).sources:
                if source.text not in done:
                    done.add(source.text)
                    # Several tests may share a function, and any of them may catch the change.
                    judges = [each for each in usable if self._holds(each, source.text)]
                    self._mutate(source.text, judges)

    def _reference(self, solved: Solved) -> RecordedReference:
        return self._explainer.reference(solved, solved.subject)

    def _holds(self, solved: Solved, text: str) -> bool:
        return any(source.text == text for source in self._reference(solved).sources)

    def _mutate(self, text: str, judges: Sequence[Solved]) -> None:
        ends, given = time.monotonic() + _SECONDS_FOR_A_PIECE, self._reference(judges[0]).given
        with contextlib.ExitStack() as stack, contextlib.suppress(OutOfWork):
            for solved in judges:
                stack.callback(self._reference(solved).close)
            for mutant in _mutants_of(text):
                is_given = mutant.removed and all(it.strip() in given for it in mutant.removed)
                if not is_given and time.monotonic() < ends:
                    self._audit.tried += 1
                    self._try(text, mutant, judges)

    def _try(self, text: str, mutant: Mutant, judges: Sequence[Solved]) -> None:
        seen, differing = 0, []
        for solved in judges:
            reference, rehearsal = self._reference(solved), self._explainer.rehearsal(solved)
            texts = tuple(
                mutant.source + "\n" if it.text == text else it.text for it in reference.sources
            )
            trials: list[Trial] = [*rehearsal.tests, *rehearsal.added]
            for trial in trials:
                tried = reference.bench.attempt(trial, texts)
                passes = tried.passes_test if isinstance(trial, TestTrial) else tried.passed
                if not (passes and tried.recorded.is_valid):
                    return
                seen += len(tried.results)
                differing += [each.expected for each in tried.results if each.differs]
        if differing:
            wrong_on = [f"The tests see a wrong `{differing[0].name}`, and pass it."] * len(
                differing
            )
        else:
            seen, wrong_on = self._on_other_inputs(text, mutant, judges[0])
        if wrong_on:
            names = some([each.name for each in judges], 3)
            self._audit.survivors.append(Survivor(names, mutant, seen, wrong_on))
        else:
            self._audit.unproven += 1

    def _on_other_inputs(self, text: str, mutant: Mutant, solved: Solved) -> tuple[int, list[str]]:
        reference = self._reference(solved)
        texts = tuple(
            mutant.source + "\n" if it.text == text else it.text for it in reference.sources
        )
        calls = reference.fresh
        wrong = [each for each in calls if not reference.bench.attempt(each, texts).passed]
        return len(calls), [
            f"No test has an input that shows it. {_call(it)} would." for it in wrong
        ]


def _mutants_of(text: str) -> Iterator[Mutant]:
    """A function's mutants, starting with the commonest wrong answer: one that does nothing."""
    header, *body = text.rstrip("\n").split("\n")
    yield Mutant(f"{header}\n    pass", body[:3] + ["    ..."] * (len(body) > 3), ["    pass"], "")
    for mutant in mutants(text, rarest=USUAL):
        if ast.unparse(ast.parse(mutant.source)).startswith(header):  # A patch keeps the defaults.
            yield replace(mutant, advice="")


def _call(expected: Expected) -> str:
    shown = ", ".join(" ".join(repr(each).split()) for each in expected.case.arguments.values())
    return (
        f"`{expected.name}({shown})`" if len(shown) <= 60 else f"Another call of `{expected.name}`"
    )


def print_adopted_audit(name: str, audit: AdoptedAudit, console: Console, lists_all: bool) -> None:
    survivors = worst_first(audit.survivors)
    caught = audit.tried - len(survivors) - audit.unproven
    lines = [
        f"The tests of {name} catch {caught} of {audit.tried} small changes to the solution. "
        f"Wrong, yet with full marks: {len(survivors)}. Never seen to give another result, and so "
        f"not listed: {audit.unproven}."
    ]
    # One new test often catches every change to a line.
    by_line = {(it.question, *it.mutant.removed[:1]): it for it in reversed(survivors)}
    shown = (
        survivors if lists_all else [it for it in survivors if it in by_line.values()][:_MOST_SHOWN]
    )
    for each in shown:
        lines.append(f"{each.question}: {each.wrong_on[0]}\n{indent(each.mutant.diff, '  ')}")
    if len(shown) < len(survivors):
        lines.append(f"These matter most. `audit --all` lists all {len(survivors)}.")
    if survivors:
        lines.append(
            "Add a test that compares such a value. Until then, `grade` holds an answer for a "
            "person if the tests see it differ from the solution's."
        )
    if audit.skipped:
        lines.append(f"Not audited, since they pass only in a whole run: {some(audit.skipped)}.")
    console.print("\n\n".join(lines), markup=False)
