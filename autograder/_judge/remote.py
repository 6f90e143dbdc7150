"""Answers that live in the student's process, and the batches in which they are called."""

import contextlib
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .._authoring.model import CodeQuestion
from .._checks.checks import Case
from .._checks.findings import Finding, Mismatch
from .._checks.objects import without_proxies
from .._checks.outcomes import Calls, Outcome, outcome_of_use
from .._checks.values import copied, is_table, kind_of, walk
from .._checks.values.table import OBJECTS
from .._errors import Ungradable
from .._protocol.messages import Batch, CallEach, GetAnswer, Pickled, UseStandIns, WatchSteps
from .._protocol.wire import LARGEST_MESSAGE, encode_message
from .._settings import MEGABYTE
from .process import HungTheJudge, Lost, Process
from .session import Lacks, Session
from .stand_in import KnownCalls
from .workspace import explain_loss

_HALTED = Finding("halted", "It {how}.")
_LIMITS = ("time", "memory", "disk", "threads")
_LARGEST_BATCH = 8 * MEGABYTE
"""The process holds a whole batch at once, and that counts towards its memory."""


class RemoteAnswer:
    """One question's answer, perhaps with stand-ins for its helpers.

    `each`, `through` and `takes_differences` call it. After it has hung or crashed once, it is not
    called again.
    """

    def __init__(
        self, session: Session, question: CodeQuestion, stand_ins: Mapping[str, Any], at_end: bool
    ) -> None:
        """With `at_end`, it finds the notebook's names as they end up, and not as at its check."""
        self.at_end = at_end
        self.session, self.name, self.stand_ins = session, question.name, stand_ins
        self._question = question
        self.halt: Finding | None = None
        self.met_a_limit = False
        self.lacks: Lacks = {}
        self.outcomes: dict[Calls | Case, list[Outcome]] = {}
        self._room = 2 * LARGEST_MESSAGE

    def each(self, calls: Calls) -> list[Outcome]:
        """Call the answer on each tuple of arguments, and return an outcome for each."""
        outcomes = self._fetch_outcomes(calls)
        missing = len(calls.arguments) - len(outcomes)
        return outcomes + [self._halted()] * missing if missing else outcomes

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        """Let `use` work with the answer as an object, through a proxy, and return the outcome."""

        def run() -> Any:
            objects = self.session.use_objects(lambda it: it in self._question.liberties)
            answer = self.session.ask(GetAnswer(self.name, self.at_end))
            return without_proxies(use(objects.wrapped(answer)))

        if not self.halt:
            process = self.session.ensure_process()
            with self.halting_if_lost():
                self.use_stand_ins(process)
                return outcome_of_use(run)
        return self._halted()

    def use_stand_ins(self, process: Process) -> None:
        if swap := self.swap_in(process):
            process.write(swap)
            self.await_swap()

    def swap_in(self, process: Process) -> bytes:
        """The message that puts this answer's stand-ins in force, or b"" if they are already."""
        if dict(process.stand_ins) == self.stand_ins:
            return b""
        process.stand_ins = self.stand_ins
        process.known_calls = KnownCalls(process.channel, self.stand_ins.values())
        sent = {name: stand_in.sent for name, stand_in in self.stand_ins.items()}
        return process.channel.encode(UseStandIns(self.name, sent))

    def await_swap(self) -> None:
        """Wait until the stand-ins are in force.

        For a variable the cells run again, which may take as long as a slow cell does.
        """
        self.session.next_outcome(self.session.limits.cell_seconds * self._question.is_variable)

    def takes_differences(self, case: Case) -> bool:
        """Whether the answer uses finite differences, as shown by doubling its steps."""
        return any(outcome.value is True for outcome in self._fetch_outcomes(case))

    def receive(self, wanted: Calls | Case) -> None:
        outcomes = self.outcomes[wanted] = []
        for _ in range(len(wanted.arguments) if isinstance(wanted, Calls) else 1):
            outcome = self.session.next_outcome()
            self._room -= self.session.ensure_process().channel.last_weight
            if self._room < 0:
                raise Lost("nonsense")
            outcomes.append(outcome)

    @contextlib.contextmanager
    def halting_if_lost(self) -> Iterator[None]:
        """Turn the loss of the process into this answer's `halt`, or into `Ungradable` if time is
        up.
        """
        session = self.session
        session.lacks = self.lacks
        try:
            yield
        except Lost as lost:
            session.close()
            how = explain_loss(lost.cause, session.limits, session.limits.call_seconds)
            if lost.cause == "total_time":
                said = f"Grading stopped at `{self.name}`: the code {how.sentence()}."
                session.out_of_time = Ungradable(said)
                raise session.out_of_time from None
            self.halt = _HALTED.having(how=how)
            self.met_a_limit = lost.cause in _LIMITS and not isinstance(lost, HungTheJudge)

    def _fetch_outcomes(self, wanted: Calls | Case) -> list[Outcome]:
        fetch([(self, wanted)])
        return self.outcomes.get(wanted, [])

    def _halted(self) -> Outcome:
        assert self.halt
        return Outcome(stopped=Mismatch(self.halt))


Request = tuple[RemoteAnswer, Calls | Case]
"""An answer, with calls to make or with a case on which to watch it for finite differences."""


def fetch(requests: Sequence[Request]) -> None:
    """Get all these outcomes in one round trip, and one more for each answer that is halted.

    The answers must share their stand-ins.
    """
    while pending := [
        (a, wanted) for a, wanted in requests if not (a.halt or wanted in a.outcomes)
    ]:
        _fetch_batch(pending)


def _fetch_batch(pending: list[Request]) -> None:
    first = pending[0][0]
    process = first.session.ensure_process()
    data, size = [], 0
    for answer, wanted in pending:
        if size < _LARGEST_BATCH:
            asked = answer.name, answer.at_end, wanted
            data.append(_encoded_once(*asked) or process.channel.encode(_message(*asked)))
            size += len(data[-1])
    sent = pending[: len(data)]
    if swap := first.swap_in(process):
        data.insert(0, swap)
    with first.halting_if_lost():
        process.write(b"".join([process.channel.encode(Batch(len(data))), *data]))
        if swap:
            first.await_swap()
    if first.halt:
        return
    for answer, wanted in sent:
        try:
            with answer.halting_if_lost():
                answer.receive(wanted)
        except Ungradable:
            del answer.outcomes[wanted]  # They are incomplete, and the answer is not at fault.
            raise
        if answer.halt:
            return


def _message(name: str, at_end: bool, wanted: Calls | Case) -> CallEach | WatchSteps:
    if isinstance(wanted, Calls):
        return CallEach(name, at_end, wanted.arguments, wanted.as_matrices)
    return WatchSteps(name, at_end, tuple(wanted.arguments.values()), wanted.expected)


@lru_cache(maxsize=1024)
def _encoded_once(name: str, at_end: bool, wanted: Calls | Case) -> bytes | None:
    """The encoded request, cached for the class.

    None where an argument is a function, which each process knows by a number of its own.
    """
    message = _message(name, at_end, wanted)
    if any(kind_of(part) is OBJECTS for part in walk(message)):
        return None
    if not any(map(is_table, walk(message))):
        return encode_message(message, lambda _: (True, 0))
    # Pandas loads a pickle much sooner than it builds a table. The copy gives each call its own.
    data = pickle.dumps(type(message)(*copied(message)))
    return encode_message(Pickled(np.frombuffer(data, np.uint8)), lambda _: (True, 0))
