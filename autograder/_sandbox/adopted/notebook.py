"""What the runners of all other tools' tests share. The judge decides what passed."""

import ast
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ..._checks.kernel.chance import use_the_real_clock
from ..._checks.kernel.shell import Shell
from ..._protocol import wire
from ..._protocol.messages import (
    CallbackRaised,
    CaseRan,
    Checking,
    Printed,
    Reached,
    RunNotebook,
    RunTest,
)
from ..._protocol.wire import Channel
from ..recorder import watched
from ..stopping import StoppableNotebook
from .tampering import Originals

TEST = "<test>"
"""The file name of test code that lies in no file."""
LONGEST_TEXT = 1_000_000

Ran = tuple[list[Printed], dict[str, Any]]
"""What a case's examples did, and the names as the case saw them."""


class TestedNotebook(StoppableNotebook, ABC):
    """Runs the cells, asks the judge for each test when it is due, and then serves the rest."""

    def __init__(self, shell: Shell, request: RunNotebook, channel: Channel) -> None:
        super().__init__(shell, request.plan, channel.send)
        self.request, self._channel = request, channel
        use_the_real_clock()  # A test may time the code.
        runners = [type(self), TestedNotebook]
        ours = [*runners, *(sys.modules[each.__module__] for each in runners)]
        ours += [wire, Channel, Originals, *self.machinery()]
        self._originals = Originals(ours, request.plan, self.namespace)

    @abstractmethod
    def run_cases(self, test: RunTest, namespace: dict[str, Any]) -> Iterator[Ran]:
        """Run each case in turn. It may be asked for one case many times, as code is edited.

        All test code must pass through `watched` before it is compiled.
        """

    def machinery(self) -> Iterable[Any]:
        """The tool's own modules and classes, whose functions the student must leave alone."""
        return ()

    def watched(self, tree: ast.AST, label: str) -> Any:
        """Test code that also records its calls. `label` tells it from the suite's other code."""
        return watched(tree, label)

    def serve(self) -> NoReturn:
        self._channel.send(self.run())
        while True:
            self._run_test(self._channel.receive(), self.namespace)

    def run_cell(self, cell: str) -> None:
        source = self.plan.cells[cell]
        if not source.startswith("%%"):
            self.begin_cell()
        super().run_cell(cell)
        for test in self.request.checks_after.get(cell, []):
            self.begin_cell()
            self._channel.send(Reached(cell, source.count("\n") + 1))
            self.check(test, self.namespace)

    def begin_cell(self) -> None:
        """Does what the tool does before each cell, such as seeding."""

    def check(self, test: str, namespace: dict[str, Any]) -> bool:
        """Ask the judge for a test, and run it. False if there is none of that name."""
        self._channel.send(Checking(test))
        if isinstance(request := self._channel.receive(), CallbackRaised):
            return False
        self._run_test(request, namespace)
        return True

    def _run_test(self, test: RunTest, namespace: dict[str, Any]) -> None:
        for examples, scope in self.run_cases(test, namespace):
            replaced = self._originals.first_replaced(test.relies_on, scope)
            self._channel.send(CaseRan(examples, replaced))

    def raised(self, error: BaseException, file: str = TEST) -> Printed:
        """The report of an exception, with the outermost line of `file` that it came through."""
        lines = traceback.format_exception_only(type(error), error)
        said = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename == file), 0)
        return Printed("", said[:LONGEST_TEXT], self.failure(error), line or 0)
