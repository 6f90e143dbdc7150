"""Records what a test sees of the submission: the variables that it reads, and its calls' results.

The judge holds those against the solution's. Nothing here may change how the test goes.
"""

import contextlib
import importlib
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from ..._checks.kernel.plan import Failed, RunCells
from ..._checks.source.statements import module_name
from ..._protocol.messages import STEPS, Seen, Watch
from ..._protocol.wire import packed
from ..patching import fingerprint
from ..recorder import RecordedCall, Recorder

_MOST_NUMBERS, _MOST_CALLS = 100_000, 60
_MOST_BYTES = 8 * 2**20
_PART_OF_A_CELL = re.compile(r"^<\d+>/")
"""A cell that is run in parts has this before its name."""

Describe = Callable[[BaseException], Failed]


class Watcher:
    """Records the variables and the calls that one run of a question's tests sees."""

    def __init__(
        self, watch: Watch | None, plan: RunCells, folder: str, describe: Describe
    ) -> None:
        """The paths of the student's files start at `folder`."""
        self._folder = folder
        self._watch = watch or Watch([], [])
        self._plan, self._describe = plan, describe
        self._is_solution = self._watch.sites is None
        self._sites = set(self._watch.sites or ())
        self._variables: list[Seen] = []
        self._ran: set[CodeType] = set()
        self._recorder = self._new_recorder()

    def _new_recorder(self) -> Recorder:
        # A right answer may be somewhat larger than the solution's, as with a further column.
        most = _MOST_NUMBERS if self._is_solution else 4 * _MOST_NUMBERS
        return Recorder(
            self._is_wanted, most_numbers=most, take_note=_mark, copies_arguments=self._is_solution
        )

    def _is_wanted(self, site: str, function: Any) -> bool:
        if len(self._recorder.calls) >= _MOST_CALLS:
            return False
        return bool(self._place_of(function)[1]) if self._is_solution else site in self._sites

    def note_error(self, error: BaseException) -> None:
        """Record an exception that was raised in the steps before the test."""
        self._variables.append(Seen(STEPS, packed(None), self._describe(error)))

    def read_variables(self, namespace: dict[str, Any]) -> None:
        scopes = [namespace, *map(vars, self._own_modules())] if self._watch.variables else []
        for name in self._watch.variables:
            for value in [scope[name] for scope in scopes if name in scope][:1]:
                if not (self._is_solution and (callable(value) or isinstance(value, ModuleType))):
                    self._variables.append(Seen(name, packed(self._recorder.copy(value))))

    def recording(self) -> contextlib.AbstractContextManager[None]:
        """Record the calls of one test case."""
        self._recorder = self._new_recorder()
        return self._recorder.listening()

    @contextlib.contextmanager
    def listing_functions(self) -> Iterator[None]:
        def note(frame: FrameType, *_: Any) -> None:
            self._ran.add(frame.f_code)

        if not self._watch.lists_functions:
            yield
            return
        sys.settrace(note)  # It returns no tracer of lines, so it hears only of calls.
        try:
            yield
        finally:
            sys.settrace(None)

    def report(self) -> tuple[list[Seen], list[tuple[str, int]]]:
        """What the last case saw, and the functions that have run. The first has the variables."""
        seen, self._variables, counts = self._variables, [], Counter[str]()
        for call in self._recorder.calls:
            counts[call.site] += 1
            seen.append(self._seen(f"{call.site}#{counts[call.site]}", call))
        room = _MOST_BYTES
        for index, each in enumerate(seen):
            room -= each.value.size + (0 if each.arguments is None else each.arguments.size)
            if room < 0:
                del seen[index:]
                break
        ran = list(self._ran)
        files = {code.co_filename for code in ran}
        own = {file for file in files if own_file(file, self._plan, self._folder)}
        places = {self._place(code) for code in ran if code.co_filename in own}
        return seen, sorted(place for place in places if place[1])

    def _seen(self, key: str, call: RecordedCall) -> Seen:
        failed = None if call.error is None else self._describe(call.error)
        seen = Seen(key, packed(call.value), failed, call.note)
        if not self._is_solution:
            return seen
        arguments = packed((call.arguments, call.keywords))
        return seen._replace(arguments=arguments, function=self._place_of(call.function))

    def _place_of(self, function: Any) -> tuple[str, int]:
        """Where the code of a function, a method or a callable object is, if it is their own."""
        with contextlib.suppress(Exception):
            if not (inspect.isroutine(function) or hasattr(function, "__wrapped__")):
                function = getattr(function, "forward", None) or type(function).__call__
            return self._place(inspect.unwrap(function).__code__)
        return "", 0

    def _place(self, code: CodeType) -> tuple[str, int]:
        where = own_file(code.co_filename, self._plan, self._folder)
        return where, code.co_firstlineno if where else 0

    def _own_modules(self) -> Iterator[ModuleType]:
        for path in self._plan.modules:
            if module := loaded_module(path):
                yield module


def own_file(name: str, plan: RunCells, folder: str) -> str:
    """The student's cell or file that code with this file name comes from, if any."""
    if name not in plan.cells and os.path.isabs(name):
        name = os.path.relpath(name, folder)
    return whole_cell(name) if name in plan.cells or name in plan.modules else ""


def whole_cell(name: str) -> str:
    return _PART_OF_A_CELL.sub("", name)


def loaded_module(path: str) -> ModuleType | None:
    """The module of one of the student's files. Any of its folders may be on the import path."""
    parts = module_name(path).split(".")
    for start in range(len(parts)):
        module = sys.modules.get(".".join(parts[start:]))
        if str(getattr(module, "__file__", "")).endswith(os.sep + path):
            return module
    return None


def module_of(path: str) -> ModuleType:
    return loaded_module(path) or importlib.import_module(module_name(path))


def _mark(arguments: Any) -> int:
    try:
        return fingerprint([*arguments[0], *arguments[1].values(), None])[0]
    except Exception:
        return 0


def called(
    file: str,
    name: str,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    namespace: dict[str, Any],
    describe: Describe,
) -> Seen:
    """Call one of the submission's functions on the judge's arguments."""
    try:
        if file:
            namespace = vars(module_of(file))
        value = namespace[name](*arguments, **keywords)
    except BaseException as error:
        return Seen(name, packed(None), describe(error))
    return Seen(
        name, packed(Recorder(lambda *_: False, most_numbers=4 * _MOST_NUMBERS).copy(value))
    )
