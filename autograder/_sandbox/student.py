"""The student's process: it serves the judge's requests until the judge hangs up."""

import contextlib
import math
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._checks.values import copied, identical, kind_of, walk
from .._protocol.channel import Channel
from .._protocol.messages import (
    FOR_THE_SANDBOX,
    Batch,
    Call,
    CallEach,
    Confine,
    GetAnswer,
    GetAttribute,
    Probe,
    Refused,
    Returned,
    RunCells,
    Started,
    TooLarge,
    UseStandIns,
    WatchSteps,
)
from .._protocol.wire import is_too_heavy
from .cells import Notebook
from .confinement import Confinement
from .differences import watch_steps
from .probe import probe
from .shell import GradingShell, silence
from .stand_ins import standing_in


class StudentProcess:
    def __init__(self, descriptor: int, shell: GradingShell, confinement: Confinement) -> None:
        self._descriptor, self._shell, self._confinement = descriptor, shell, confinement
        read = partial(os.read, descriptor, 1 << 16)
        make_handle = partial(_JudgesFunction, self._call_judge)
        self._channel = Channel(read, self._write, make_handle, FOR_THE_SANDBOX, math.inf)
        self._stand_ins = contextlib.ExitStack()
        self._notebook: Notebook

    def serve(self) -> None:
        self._channel.send(Started(os.getpid()))
        first: Confine = self._channel.receive()
        os.chdir(first.folder)
        os.environ.update(HOME=first.scratch, TMPDIR=first.scratch)
        sys.path.insert(0, os.getcwd())
        limits = first.memory_bytes, first.file_bytes, first.processor_seconds
        self._confinement.apply(first.scratch, *limits)
        silence()
        while True:
            self._handle(self._channel.receive())

    def _handle(self, request: Any) -> None:
        match request:
            case Probe():
                self._channel.send(probe(request))
            case RunCells():
                self._notebook = Notebook(self._shell, request, self._channel.send)
                self._channel.send(self._notebook.run())
            case Batch(size):
                for each in [self._channel.receive() for _ in range(size)]:
                    self._handle(each)
            case CallEach(question, calls, as_matrices):
                self._notebook.reset_state()
                for arguments in calls:
                    given = tuple(map(_as_matrix, arguments)) if as_matrices else arguments
                    self._reply(partial(self._call_answer, question, given), arguments)
            case WatchSteps(question, arguments):
                self._reply(lambda: watch_steps(partial(self._call_answer, question), arguments))
            case UseStandIns(question, stand_ins):
                self._reply(lambda: self._use_stand_ins(question, stand_ins))
            case GetAnswer(question):
                self._notebook.reset_state()
                self._reply(lambda: self._answer(question))
            case GetAttribute(target, name):
                self._reply(lambda: getattr(target, name))
            case Call(target, arguments, keywords):
                self._reply(lambda: target(*arguments, **keywords))

    def _reply(self, compute: Callable[[], Any], given: Any = None) -> None:
        before = copied(given)
        try:
            value = copied(result := compute())
            reply = Returned(value, not identical(given, before), _was_converted(result, value))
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
        self._channel.send(Call(call.target, copied(call.arguments), copied(call.keywords)))
        while True:
            match message := self._channel.receive():
                case Returned(value):
                    return value
                case Refused(reason):
                    raise ValueError(reason)
            self._handle(message)

    def _answer(self, question: str) -> Any:
        value = self._notebook.namespace[question]
        return (lambda: value) if question in self._notebook.handout.variables else value

    def _call_answer(self, question: str, arguments: tuple[Any, ...]) -> Any:
        return self._answer(question)(*arguments)

    def _use_stand_ins(self, question: str, stand_ins: dict[str, Any]) -> None:
        self._stand_ins.close()
        self._stand_ins.enter_context(standing_in(self._notebook.namespace, question, stand_ins))
        if stand_ins and question in self._notebook.handout.variables:
            self._stand_ins.enter_context(self._notebook.recomputed(question))


def _as_matrix(value: Any) -> Any:
    return np.asmatrix(value) if getattr(value, "ndim", 0) == 2 else value


def _was_converted(result: Any, copy: Any) -> bool:
    """Whether copying changed a type at any depth. NumPy's scalars behave as Python's do."""
    if type(result) is type(copy) and not kind_of(copy).parts(copy):
        return False
    return any(
        type(before) is not type(after) and not isinstance(before, np.generic)
        for before, after in zip(walk(result), walk(copy), strict=False)
    )


class _JudgesFunction:
    """A function that stays with the judge. All that can be done with it is to call it."""

    def __init__(self, call_judge: Callable[[Call], Any]) -> None:
        self._call_judge = call_judge
        self.__name__ = "function"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._call_judge(Call(self, arguments, keywords))
