"""The student's process: it answers the judge's requests until the judge hangs up."""

import contextlib
import math
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._checks.values import copied, identical
from .._protocol.wire import Channel, is_too_heavy
from .cells import Notebook
from .confinement import Confinement
from .differences import takes_differences
from .outline import Outline, unused_parameters
from .probe import probe
from .shell import GradingShell, silence
from .stand_ins import standing_in


class StudentProcess:
    def __init__(self, descriptor: int, shell: GradingShell, confinement: Confinement) -> None:
        self._descriptor, self._shell, self._confinement = descriptor, shell, confinement
        read = partial(os.read, descriptor, 1 << 16)
        self._channel = Channel(read, self._write, lambda _: _Theirs(self._ask), math.inf)
        self._stand_ins = contextlib.ExitStack()
        self._notebook: Notebook

    def serve(self) -> None:
        self._channel.send("value", os.getpid())
        _, scratch, folder, limits = self._channel.receive()
        os.chdir(folder)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        sys.path.insert(0, os.getcwd())
        self._confinement.apply(scratch, *limits)
        silence()
        while True:
            self._handle(*self._channel.receive())

    def _handle(self, request: str, *arguments: Any) -> None:
        if request == "each":
            name, calls = arguments
            self._notebook.reset_state()
            for call in calls:
                self._reply(partial(self._call_answer, name, call), call)
        else:
            self._reply(partial(getattr(self, f"_do_{request}"), *arguments))

    def _reply(self, compute: Callable[[], Any], given: Any = None) -> None:
        before = copied(given)
        try:
            value = copied(result := compute())
            converted = type(value) is np.ndarray and type(result) is not np.ndarray
            data = self._channel.encode("value", value, not identical(given, before), converted)
            if is_too_heavy(data):
                data = self._channel.encode("raised", "oversized", "", "", 0)
        except BaseException as error:
            data = self._channel.encode("raised", *self._notebook.fault(error))
        self._write(data)

    def _write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor, data) :]

    def _ask(self, *request: Any) -> Any:
        """Call the judge, which may call back in turn."""
        self._channel.send(*copied(request))
        while True:
            kind, *content = self._channel.receive()
            if kind == "value":
                return content[0]
            if kind == "raised":
                raise ValueError(content[0])
            self._handle(kind, *content)

    def _call_answer(self, name: str, arguments: tuple[Any, ...]) -> Any:
        return self._do_answer(name)(*arguments)

    def _do_probe(self, *arguments: Any) -> Any:
        return probe(*arguments)

    def _do_run(self, plan: dict[str, Any]) -> Any:
        self._notebook = Notebook(self._shell, plan, partial(self._channel.send, "at"))
        self._notebook.run()
        return Outline(self._notebook).report()

    def _do_answer(self, name: str) -> Any:
        value = self._notebook.namespace[name]
        return (lambda: value) if self._notebook.plan["questions"][name]["is_variable"] else value

    def _do_start(self, name: str) -> Any:
        self._notebook.reset_state()
        return self._do_answer(name)

    def _do_call(self, target: Any, arguments: Any, keywords: Any) -> Any:
        return target(*arguments, **keywords)

    def _do_attribute(self, target: Any, name: str) -> Any:
        return getattr(target, name)

    def _do_stand_in(self, asked: str, stand_ins: dict[str, Any]) -> None:
        self._stand_ins.close()
        self._stand_ins.enter_context(standing_in(self._notebook.namespace, asked, stand_ins))
        if stand_ins and self._notebook.plan["questions"][asked]["is_variable"]:
            self._stand_ins.enter_context(self._notebook.recomputed(asked))

    def _do_unused(self, name: str) -> list[str]:
        return unused_parameters(self._notebook.binders.get(name, []))

    def _do_differences(self, name: str, arguments: tuple[Any, ...]) -> bool:
        return takes_differences(lambda: self._call_answer(name, copied(arguments)), arguments[0])


class _Theirs:
    """A function that stays with the judge. All that can be done with it is to call it."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask
        self.__name__ = "function"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._ask("call", self, arguments, keywords)
