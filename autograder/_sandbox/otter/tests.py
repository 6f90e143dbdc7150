"""Runs a test's source beside the student's objects. The judge decides what passed."""

import __future__

import contextlib
import inspect
import io
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from ..._protocol.messages import CaseRan, Failed, Printed, RunDoctests, RunTestFile

_TEST = "<test>"
_LONGEST_TEXT = 1_000_000

Describe = Callable[[BaseException], Failed]


class TestCase:
    """Stands for otter's decorator. The judge has read the points and the messages."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self.test_func: Callable[..., Any] = lambda: None

    def __call__(self, test_func: Callable[..., Any]) -> "TestCase":
        self.test_func = test_func
        return self


def run_test(
    request: RunDoctests | RunTestFile, namespace: dict[str, Any], describe: Describe
) -> Iterator[CaseRan]:
    if isinstance(request, RunTestFile):
        yield from _run_file(request, namespace, describe)
        return
    for examples in request.cases:
        scope = dict(namespace)  # as doctest does, so that a case rebinds nothing of the student's
        yield CaseRan([_run_example(source, scope, describe) for source in examples])


def remember(name: str, source: str) -> None:
    """Let `inspect.getsource` find code that lies in no file."""
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name


def _run_example(source: str, scope: dict[str, Any], describe: Describe) -> Printed:
    flags = __future__.annotations.compiler_flag * (
        scope.get("annotations") is __future__.annotations
    )
    sys.displayhook = sys.__displayhook__
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(compile(source, _TEST, "single", flags, dont_inherit=True), scope)
        except BaseException as error:
            return _raised(error, describe)
    return Printed("" if printed.closed else printed.getvalue()[:_LONGEST_TEXT], "", None)


def _run_file(
    request: RunTestFile, namespace: dict[str, Any], describe: Describe
) -> Iterator[CaseRan]:
    scope: dict[str, Any] = {}
    try:
        exec(compile(request.source, _TEST, "exec", dont_inherit=True), scope)
    except BaseException as error:
        yield from [CaseRan([_raised(error, describe)])] * request.cases
        return
    for case in [it for it in scope.values() if isinstance(it, TestCase)][: request.cases]:
        printed, names = Printed("", "", None), inspect.signature(case.test_func).parameters
        try:
            case.test_func(**{n: namespace if n == "env" else namespace.get(n) for n in names})
        except BaseException as error:
            printed = _raised(error, describe)
        yield CaseRan([printed])


def _raised(error: BaseException, describe: Describe) -> Printed:
    lines = traceback.format_exception_only(type(error), error)
    said = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
    frames = traceback.walk_tb(error.__traceback__)
    line = next((line for frame, line in frames if frame.f_code.co_filename == _TEST), 0)
    return Printed("", said[:_LONGEST_TEXT], describe(error), line or 0)
