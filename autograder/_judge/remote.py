"""An answer that lives in the student's process."""

import contextlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from .._checks.compare import Mismatch
from .._checks.outcomes import AnswerRaised, Calls, Outcome, outcome_of_use
from .._errors import Ungradable
from .._protocol.wire import LARGEST_MESSAGE, Reference, encode
from .process import Lost, Process
from .session import Session, explain_loss


@lru_cache(maxsize=1024)
def _request(name: str, calls: Calls) -> bytes | None:
    """None where an argument is a function, which each process knows by a number of its own."""
    functions: list[Any] = []

    def refer(function: Any) -> Reference:
        functions.append(function)
        return True, 0

    request = encode(["each", name, calls.arguments], refer)
    return None if functions else request


class RemoteAnswer:
    """After it has hung or crashed once, it is not called again."""

    def __init__(self, session: Session, name: str) -> None:
        self.halt: Mismatch | None = None
        self._session, self._name = session, name
        self._room = 2 * LARGEST_MESSAGE

    def each(self, calls: Calls) -> list[Outcome]:
        outcomes: list[Outcome] = []
        if not self.halt:
            with self._running() as process:
                if request := _request(self._name, calls):
                    process.write(request)
                else:
                    process.send("each", self._name, calls.arguments)
                for _ in calls.arguments:
                    outcomes.append(self._next_outcome(process))
        return outcomes + [Outcome(stopped=self.halt)] * (len(calls.arguments) - len(outcomes))

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        if not self.halt:
            with self._running():
                self._session.is_in_free_check = True
                return outcome_of_use(lambda: use(self._session.ask("start", self._name)))
        return Outcome(stopped=self.halt)

    def ask(self, request: str, *arguments: Any) -> Any:
        """Something about the answer other than its value, or None if the process cannot say."""
        if not self.halt:
            with self._running(), contextlib.suppress(AnswerRaised):
                return self._session.ask(request, self._name, *arguments)
        return None

    def _next_outcome(self, process: Process) -> Outcome:
        reply = process.reply(self._session.limits.call_seconds)
        self._room -= process.last_weight
        if self._room < 0:
            raise Lost("nonsense")
        try:
            return Outcome(
                self._session.value_of(reply), changed_arguments=reply[2], converted=reply[3]
            )
        except AnswerRaised as error:
            return Outcome(raised=error.raised)

    @contextlib.contextmanager
    def _running(self) -> Iterator[Process]:
        session = self._session
        process = session.process()
        try:
            yield process
        except Lost as lost:
            session.close()
            what = explain_loss(lost.cause, session.limits, session.limits.call_seconds)
            if lost.cause == "total_time":
                raise Ungradable(f"Grading stopped at `{self._name}`: the code {what}.") from None
            self.halt = Mismatch(f"It {what}.")
        finally:
            session.is_in_free_check = False
