"""The student's process: it serves the judge's requests until the judge hangs up."""

import builtins
import contextlib
import inspect
import math
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from .._checks.kernel.checkpoints import swapped
from .._checks.kernel.differences import takes_differences
from .._checks.kernel.shell import Shell, silence, skip_printing
from .._checks.local import copier
from .._checks.objects import Holder, attached, has_changed
from .._checks.values import copied, plain, snapshot, was_converted
from .._protocol.messages import (
    FOR_THE_SANDBOX,
    Batch,
    Call,
    CallbackRaised,
    CallEach,
    Confine,
    GetAnswer,
    GetRecorded,
    NotConfined,
    Open,
    Operate,
    Patch,
    Pickled,
    Probe,
    Returned,
    RunCells,
    RunNotebook,
    Started,
    TooLarge,
    TouchedShared,
    Tracked,
    UseStandIns,
    WatchSteps,
)
from .._protocol.wire import Channel, is_too_heavy
from .adopted.nbgrader import NbgraderNotebook
from .adopted.notebook import TestedNotebook
from .adopted.otter import OtterNotebook
from .adopted.unit.notebook import UnitNotebook
from .confinement import Confinement, probe
from .handles import JudgesObject
from .opening import Opening
from .patching import Patcher
from .shared import SharingGuard
from .stopping import StoppableNotebook

TOOLS: dict[str, Callable[..., TestedNotebook]] = {
    "nbgrader": NbgraderNotebook,
    "otter": OtterNotebook,
    "unittest": UnitNotebook,
}
"""The runner of each other tool's tests."""


class StudentProcess:
    """The loop in a student's process: it confines itself, and then answers each request."""

    def __init__(self, descriptor: int, shell: Shell, confinement: Confinement) -> None:
        self._descriptor, self._shell, self._confinement = descriptor, shell, confinement
        read = partial(os.read, descriptor, 1 << 16)
        make_handle = partial(JudgesObject, self._call_judge)
        self._channel = Channel(read, self._write, make_handle, FOR_THE_SANDBOX, math.inf)
        self._stand_ins = contextlib.ExitStack()
        self._guard = SharingGuard(self._give_up_sharing)
        self._notebook: StoppableNotebook
        self._holder: Holder
        self._patcher: Patcher | None = None
        self._copy = copier(keeps_labels=True)

    def serve(self) -> None:
        first = self._confine()
        os.chdir(first.folder)
        sys.path.insert(0, os.getcwd())
        silence()
        while True:
            self._handle(self._channel.receive())

    def _confine(self) -> Confine:
        self._channel.send(Started(os.getpid()))
        first: Confine = self._channel.receive()
        os.environ.update(HOME=first.scratch, TMPDIR=first.scratch)
        try:
            self._confinement.apply(first)
        except OSError as error:
            self._channel.receive()  # Hanging up on a request could lose the reply.
            self._channel.send(NotConfined(str(error)))
            os._exit(0)
        self._guard.watch_links(first.copies, first.linked)
        return first

    def _give_up_sharing(self) -> NoReturn:
        self._channel.send(TouchedShared())
        os._exit(0)

    def _notebook_for(self, request: RunCells | RunNotebook) -> StoppableNotebook:
        if isinstance(request, RunNotebook):
            notebook: StoppableNotebook = TOOLS[request.tool](self._shell, request, self._channel)
        else:
            skip_printing()
            notebook = StoppableNotebook(self._shell, request, self._channel.send)
        notebook.on_error = self._guard.inspect
        return notebook

    def _open(self, request: Open) -> None:
        """Run the opening cells and fork. Each fork then runs the rest of one submission."""
        adopted = RunNotebook(request.tool, request.plan, {}, request.options, [])
        notebook = self._notebook_for(adopted if request.tool else request.plan)
        notebook.keeps_settings = request.keeps_settings
        opening = Opening(notebook)
        opening.run(self._channel.send)
        move = opening.fork()
        folder = self._confine().folder
        move.to(folder)
        self._guard.watch_opening(opening.folder)
        match self._channel.receive():
            case RunNotebook() as rest if isinstance(notebook, TestedNotebook):
                notebook.take_over_tests(rest, folder)
            case plan:
                notebook.take_over(plan, folder)
        self._run(notebook)

    def _run(self, notebook: StoppableNotebook) -> None:
        if isinstance(notebook, TestedNotebook):
            notebook.serve()
        self._notebook, self._copy = notebook, copier(notebook.handout.has_tables)
        self._holder = Holder(self._other_answer, self._copy)
        self._channel.send(notebook.run())

    def _handle(self, request: Any) -> None:
        match request:
            case Probe():
                self._channel.send(probe(request))
            case Open():
                self._open(request)
            case RunCells() | RunNotebook():
                self._run(self._notebook_for(request))
            case Batch(size):
                for each in [self._channel.receive() for _ in range(size)]:
                    self._handle(each)
            case Pickled(data):
                self._handle(pickle.loads(data.tobytes()))
            case CallEach(question, at_end, calls, as_matrices):
                self._notebook.prepare_for(question, at_end)
                for arguments in calls:
                    given = tuple(map(_as_matrix, arguments)) if as_matrices else arguments
                    self._reply(partial(self._call_answer, question, given), arguments)
            case WatchSteps(question, at_end, arguments, parameters):
                self._notebook.prepare_for(question, at_end)
                call = partial(self._call_answer, question)
                self._reply(lambda: takes_differences(call, arguments, parameters))
            case UseStandIns(question, stand_ins):
                self._reply(lambda: self._use_stand_ins(question, stand_ins))
            case GetAnswer(question, at_end):
                self._notebook.prepare_for(question, at_end)
                self._holder.release()
                self._reply(lambda: self._answer(question))
            case Patch() | GetRecorded():
                self._patcher = self._patcher or Patcher(self._notebook.namespace)
                if recorded := self._patcher.handle(request):
                    self._channel.send(recorded)
            case Operate():
                self._reply(partial(self._operate, request), is_plain=True)

    def _reply(self, compute: Callable[[], Any], given: Any = None, is_plain: bool = False) -> None:
        before = copied(given)
        try:
            result = compute()
            value = result if is_plain else self._copy(result)
            is_converted = not is_plain and was_converted(result, value)
            reply = Returned(value, has_changed(given, before), is_converted)
            if is_too_heavy(data := self._channel.encode(reply)):
                data = self._channel.encode(TooLarge())
        except BaseException as error:
            data = self._channel.encode(self._notebook.failure(error))
        self._write(data)

    def _write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor, data) :]

    def _call_judge(self, call: Call) -> Any:
        """Call a function of the judge's, which may call back in turn."""
        self._channel.send_call(call, self._copy)
        while True:
            match message := self._channel.receive():
                case Returned(value):
                    return value
                case Tracked(value, graph):
                    return attached((call.arguments, call.keywords), value, graph)
                case CallbackRaised(reason, kind):
                    raise getattr(builtins, kind, ValueError)(reason)
            self._handle(message)

    def _answer(self, question: str) -> Any:
        if self._patcher and self._patcher.variable:
            return self._patcher.variable
        value = self._notebook.namespace[question]
        is_variable = question in self._notebook.handout.variables
        # A check that fits a model anew must not change what a later check finds.
        return partial(snapshot, value) if is_variable else value

    def _operate(self, request: Operate) -> Any:
        copies = {id(handle): pickle.loads(packed.tobytes()) for handle, packed in request.parcels}
        given = request.arguments, request.keywords
        given = plain(given, lambda item: copies.get(id(item), item)) if copies else given
        return self._holder.perform(request.name, *given)

    def _other_answer(self, question: str) -> Any:
        if self._patcher and self._patcher.variable and question == self._patcher.variable_name:
            return self._patcher.variable()
        if (value := self._notebook.namespace[question]) is ...:
            raise NameError(question)
        return snapshot(value) if question in self._notebook.handout.variables else value

    def _call_answer(self, question: str, arguments: tuple[Any, ...]) -> Any:
        return self._answer(question)(*arguments)

    def _use_stand_ins(self, question: str, stand_ins: dict[str, Any]) -> None:
        self._notebook.checkpoints.go_to(None)
        self._stand_ins.close()
        notebook, variables = self._notebook, self._notebook.handout.variables
        functions = {name: each for name, each in stand_ins.items() if name not in variables}
        values = {name: each for name, each in stand_ins.items() if name in variables}
        self._stand_ins.enter_context(standing_in(notebook.namespace, question, functions))
        if stand_ins and question in variables:
            self._stand_ins.enter_context(notebook.recomputed(question, values))


def _as_matrix(value: Any) -> Any:
    is_array = not isinstance(value, JudgesObject) and getattr(value, "ndim", 0) == 2
    return np.asmatrix(value) if is_array else value


@contextlib.contextmanager
def standing_in(namespace: dict[str, Any], asked: str, stand_ins: dict[str, Any]) -> Iterator[None]:
    """Swap the functions that an answer calls for the judge's stand-ins."""
    with contextlib.ExitStack() as undo:
        adapted = {name: _adapted(namespace.get(name), each) for name, each in stand_ins.items()}
        for name, stand_in in adapted.items():
            # An alias or a default argument holds the function itself, so its code must change.
            own = namespace.get(name)
            if (
                type(own) is FunctionType
                and not own.__closure__
                and own is not namespace.get(asked)
            ):
                undo.enter_context(swapped(vars(builtins), {f"_stand_in_{name}": stand_in}))
                undo.callback(setattr, own, "__code__", own.__code__)
                own.__code__ = eval(f"lambda *a, **k: _stand_in_{name}(*a, **k)").__code__
        undo.enter_context(swapped(namespace, adapted))
        yield


def _adapted(own: Any, stand_in: Any) -> Any:
    """Keywords follow the student's own parameter names, which the reference may not share."""
    if type(own) is not FunctionType or not callable(stand_in):
        return stand_in
    signature = inspect.signature(own)

    def call(*arguments: Any, **keywords: Any) -> Any:
        if keywords:
            bound = signature.bind(*arguments, **keywords)
            arguments, keywords = bound.args, bound.kwargs
        return stand_in(*arguments, **keywords)

    return call
