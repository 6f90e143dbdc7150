"""Runs the search for a repair, in fresh confined processes, once every verdict is fixed.

The search stays in the judge. The process gets edited code, which may hold pieces of the reference,
and nothing that it says is shown to a student. A repair counts only once another fresh process,
which has seen no other edit, passes the checks with it.
"""

import contextlib
import fcntl
import hashlib
import json
import math
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from .._authoring.homework import Homework
from .._authoring.model import CodeQuestion
from .._authoring.runner import run_uncharged, variant_seconds
from .._checks.checks import CaseCheck, Check, Verdict
from .._checks.kernel.plan import RunCells
from .._checks.source.outline import FILE_IMPORTS, HANDOUT_IMPORTS
from .._checks.source.statements import split
from .._errors import Ungradable
from .._explain.findings import Change, Searched, summed_up
from .._explain.reference import CourseReference, Reference
from .._explain.search import OutOfWork, Search, Texts
from .._notebook import ipython_to_python
from .._protocol.messages import GetRecorded, Patch, Recorded
from .own_code import OwnCode
from .question_run import CheckedAnswer
from .remote import RemoteAnswer

MOST_LOSSES = 9
"""A run that is stopped for its time counts once, and one that ends its process three times."""
NOTHING = Recorded(False, False, np.empty((0, 5), np.int64), 0, 0, 0, -1, 0)


class SharedSearches:
    """Keeps what each search found, for all the workers that fork from this process.

    A key must hold all the code that the search ran, so no student's work can move another's score.
    """

    def __init__(self) -> None:
        self._log, self._read = tempfile.TemporaryFile(), 0  # noqa: SIM115
        self._found: dict[str, Searched] = {}

    def get(self, key: str, search: Callable[[], Searched], memory_mb: float) -> Searched:
        """Return what is kept under `key`, or else run `search` and keep that.

        Its time is not charged, or the first student with a fault would pay for the class.
        """
        self._catch_up()
        if key not in self._found:
            self._found[key] = found = run_uncharged(search, memory_mb)
            with contextlib.suppress(OSError):
                fcntl.lockf(self._log, fcntl.LOCK_EX)
                line = json.dumps([key, found]).encode() + b"\n"
                os.pwrite(self._log.fileno(), line, os.fstat(self._log.fileno()).st_size)
            fcntl.lockf(self._log, fcntl.LOCK_UN)
        return self._found[key]

    def _catch_up(self) -> None:
        size = os.fstat(self._log.fileno()).st_size
        *lines, _ = os.pread(self._log.fileno(), size - self._read, self._read).split(b"\n")
        for line in lines:
            self._read += len(line) + 1
            with contextlib.suppress(ValueError):  # A full disk may have cut it short.
                key, (changes, *rest) = json.loads(line)
                self._found[key] = Searched([Change(*each) for each in changes], *rest)


class Searches:
    """Runs the searches for repairs to a course's questions, and shares their results."""

    def __init__(self, homework: Homework) -> None:
        self._homework, self._shared = homework, SharedSearches()
        self.reference = cache(self._reference)

    def _reference(self, question: CodeQuestion) -> Reference:
        return CourseReference(question, self._homework.given_lines)

    def search(self, checked: CheckedAnswer, code: OwnCode, is_quick: bool) -> Searched:
        plan = _needed_part(checked)
        return self._shared.get(
            _key(checked, code, plan, is_quick),
            lambda: self._search(checked, code, plan, is_quick),
            checked.session.limits.memory_mb,
        )

    def _search(
        self, checked: CheckedAnswer, code: OwnCode, plan: RunCells, is_quick: bool
    ) -> Searched:
        reference = self.reference(checked.question)
        passed = {each.case for each in checked.observations if each.passed}
        checks = checked.question.checks
        failed = [checks[index] for index, it in checked.verdicts.items() if it.failure]
        failing = [
            trial
            for trial in reference.trials
            if (trial.cases[0] not in passed if isinstance(trial, CaseCheck) else trial in failed)
        ]
        slowest = max(checked.question.reference_seconds.values(), default=math.inf)
        with contextlib.closing(_Bench(checked, code, plan, max(2, 100 * slowest))) as bench:
            search = Search(code.texts, reference, bench.run)
            repair = search.repair(failing, is_quick)
        left: list[int] = []
        if repair and not is_quick:
            with contextlib.closing(_Bench(checked, code, plan)) as bench:
                left = bench.failures(repair.texts)
        if not all(checked.question.declared[index].extreme for index in left):
            repair, left = None, []
        return summed_up(search, repair, left)


def _needed_part(checked: CheckedAnswer) -> RunCells:
    """The submission's plan, with every line blanked that this answer does not need."""
    question, report, plan = checked.question, checked.session.report, checked.session.plan
    names = {question.name, *question.answers_needed}
    kept = {each for each in report.statements if not names.isdisjoint(each.checked)}
    for at in None, report.outline.checkpoint(question.name):
        kept.update(report.needs(names, at).statements)
    # If it needs their work, these stay whole. The search then starts from the class's opening.
    cells, opening = {}, checked.session.opening_cells(plan)
    if all(each.is_instant for each in kept if each.where in opening):
        opening = []
    for cell, source in plan.cells.items():
        numbers = {n for it in kept if it.where == cell for n in range(it.first, it.last + 1)}
        lines = enumerate(source.split("\n"), 1)
        if cell in (HANDOUT_IMPORTS, FILE_IMPORTS, *opening):
            cells[cell] = source
        elif numbers:
            cells[cell] = "\n".join(line if number in numbers else "" for number, line in lines)
    fatal = {cell: list(lines) for cell, lines in plan.fatal.items()}
    return plan._replace(
        cells=cells,
        experiments=[it for it in plan.experiments if it in opening],
        fatal=fatal,
        definitions_only=list(plan.definitions_only),
    )


def _key(checked: CheckedAnswer, code: OwnCode, plan: RunCells, is_quick: bool) -> str:
    """The key under which a search is shared.

    It is the same for answers that differ only in layout, comments and code that they do not need.
    A quick search moves no score, so it is shared whatever else the answer needs.
    """
    ran = [
        statement.unparsed
        for name, source in (plan.cells | plan.modules).items()
        for statement in split(name, source, ipython_to_python)
        if not (is_quick or statement.checked)
    ]
    stand_ins = [(name, each.behaviour[1]) for name, each in checked.stand_ins.items()]
    how = checked.question.name, checked.code.at_end, stand_ins, checked.outputs, is_quick
    return hashlib.sha256(ascii([how, code.texts, ran]).encode()).hexdigest()


def if_sound(recorded: Recorded) -> Recorded:
    """The recording that a student's process sent, or `NOTHING` if it is malformed."""
    rows = recorded.rows
    is_sound = type(rows) is np.ndarray and rows.dtype == np.int64 and rows.shape[1:] == (5,)
    return recorded if is_sound else NOTHING


class _Bench:
    """A process of its own, in which an answer runs with other code."""

    def __init__(
        self, checked: CheckedAnswer, code: OwnCode, plan: RunCells, seconds: float = math.inf
    ) -> None:
        """`seconds` shortens the limit on a call, as many an edit makes a stand-in hang."""
        self._checked, self._places = checked, code.places
        self._session, self._losses = checked.session.afresh(plan), 0
        limits = self._session.limits
        self._session.limits = replace(limits, call_seconds=min(seconds, limits.call_seconds))

    def close(self) -> None:
        self._session.close()

    def run(
        self, texts: Texts, trial: Check, most_steps: int, most_notes: int, seconds: float = 0
    ) -> tuple[Verdict, Recorded]:
        checked, session = self._checked, self._session
        if not seconds:
            cases = trial.cases if isinstance(trial, CaseCheck) else []
            took = sum(checked.question.reference_seconds.get(case, 0) for case in cases)
            seconds = variant_seconds(took, session.limits) * (10 if most_notes or not cases else 2)
        functions = [(*place, text) for place, text in zip(self._places, texts, strict=True)]
        answer = RemoteAnswer(session, checked.question, checked.stand_ins, checked.code.at_end)
        recorded = NOTHING
        try:
            process = session.ensure_process()
            with answer.halting_if_lost():
                answer.use_stand_ins(process)
                process.channel.send(Patch(functions, most_steps, most_notes, float(seconds)))
            verdict = trial.run(answer)
            if not answer.halt:
                with answer.halting_if_lost():
                    process.channel.send(GetRecorded())
                    recorded = process.reply(session.limits.call_seconds, Recorded)
        except Ungradable:
            raise OutOfWork from None
        self._losses += 3 * bool(answer.halt) + recorded.is_late
        if self._losses > MOST_LOSSES:
            raise OutOfWork
        return verdict, if_sound(recorded)

    def failures(self, texts: Texts) -> list[int]:
        """The positions of the checks that this code fails."""
        checks, seconds = self._checked.question.checks, self._session.limits.submission_seconds
        try:
            verdicts = [self.run(texts, check, sys.maxsize, 0, seconds)[0] for check in checks]
        except OutOfWork:
            return list(range(len(checks)))
        return [index for index, verdict in enumerate(verdicts) if verdict.failure]
