"""What the runners of all other tools' tests share. The judge decides what passed."""

import ast
import contextlib
import os
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from ..._checks.kernel.chance import use_the_real_clock
from ..._checks.kernel.shell import Shell
from ..._checks.source.statements import Statement
from ..._protocol import wire
from ..._protocol.messages import (
    CallbackRaised,
    CaseRan,
    Checking,
    Failed,
    GetRecorded,
    Patch,
    Printed,
    Reached,
    RunNotebook,
    RunTest,
    Try,
)
from ..._protocol.wire import Channel
from ..recorder import Recorder, watched
from ..stopping import StoppableNotebook
from .tampering import Originals
from .trials import Trials
from .watching import Watcher, called, module_of, own_file, whole_cell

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
        self.chance = request.chance
        self._loaded: set[str] = set()
        self._trials = Trials(
            self.namespace, lambda file: bool(own_file(file, self.plan, self._folder))
        )
        use_the_real_clock()  # A test may time the code.
        runners = [type(self), TestedNotebook]
        ours = [*runners, *(sys.modules[each.__module__] for each in runners)]
        ours += [wire, Channel, Originals, Watcher, Recorder, *self.machinery()]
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

    def take_over_tests(self, request: RunNotebook, folder: str) -> None:
        """Like `take_over`, with the tests that the submission's cells ask for."""
        self.take_over(request.plan, folder)
        self.request = request
        self._originals.own_files = {os.path.join(folder, name) for name in request.plan.modules}

    def serve(self) -> NoReturn:
        self._channel.send(self.run())
        while True:
            match request := self._channel.receive():
                case RunTest():
                    self._run_test(request, self.namespace)
                case Try():
                    self._try(request)
                case _:
                    self._patch(request)

    def _patch(self, request: Patch | GetRecorded) -> None:
        if isinstance(request, Patch):
            # A function must exist before it can get other code.
            files = {where for where, _, _ in request.functions if where in self.plan.modules}
            for file in sorted(files - self._loaded):
                self._loaded.add(file)
                with contextlib.suppress(Exception, SystemExit):
                    module_of(file)
        if recorded := self._trials.patcher.handle(request):
            self._channel.send(recorded)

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

    def _run_test(self, test: RunTest, namespace: dict[str, Any], is_try: bool = False) -> None:
        watcher = Watcher(test.watch, self.plan, self._folder, self.failure)
        with watcher.listing_functions():
            if is_try and (error := self._run_steps()) is not None:
                watcher.note_error(error)
            watcher.read_variables(namespace)
            cases = self.run_cases(test, namespace)
            while True:
                with watcher.recording():
                    if (ran := next(cases, None)) is None:
                        return
                replaced = self._originals.first_replaced(test.relies_on, ran[1])
                self._channel.send(CaseRan(ran[0], replaced, *watcher.report()))

    def _run_steps(self) -> BaseException | None:
        self.begin_cell()
        error = self._trials.run_steps()
        self.begin_cell()
        return error

    def _try(self, request: Try) -> None:
        with self._trials.undone(request.copies):
            if request.test:
                self._run_test(request.test, self.namespace, is_try=True)
            elif request.call:
                self._run_steps()
                seen = called(*request.call, self.namespace, self.failure)
                self._channel.send(CaseRan([], "", [seen], []))

    def failure(self, error: BaseException, statement: Statement | None = None) -> Failed:
        failed = super().failure(error, statement)
        return failed._replace(where=whole_cell(failed.where))

    def raised(self, error: BaseException, file: str = TEST) -> Printed:
        """The report of an exception, with the outermost line of `file` that it came through."""
        lines = traceback.format_exception_only(type(error), error)
        said = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
        frames = traceback.walk_tb(error.__traceback__)
        line = next((line for frame, line in frames if frame.f_code.co_filename == file), 0)
        return Printed("", said[:LONGEST_TEXT], self.failure(error), line or 0)
