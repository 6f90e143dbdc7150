"""What unittest and pytest have in common: they load tests, and then run one at a time."""

import contextlib
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from .imports import CourseImports

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
IN_SUBTEST, IN_FIXTURE, NOT_LOADED = "in_subtest", "in_fixture", "not_loaded"


@dataclass
class UnitOutcome:
    """How one test ended."""

    status: str
    error: BaseException | None = None
    score: float | None = None
    """What the test gave to `set_score`."""
    printed: str = ""


@dataclass
class LoadedTest:
    """One test that the framework has loaded, and can run."""

    item: Any
    """The framework's own object."""
    function: Any
    name: str
    """With its parameters in brackets, if it has any."""
    module: ModuleType | None
    owner: type | None
    description: str = ""
    is_skipped: bool = False
    """Whether a decorator says so."""
    fixtures: list[Any] = field(default_factory=list)
    """The functions that pytest runs for its arguments."""


class Framework(ABC):
    """Loads a course's tests and runs one at a time. unittest and pytest each have a subclass."""

    def __init__(self, options: dict[str, Any], imports: CourseImports) -> None:
        self.options, self.imports = options, imports
        self.tests: dict[str, LoadedTest] = {}
        """By a key that is the same in every process, in the order in which they run."""
        self.errors: list[BaseException] = []
        """What kept tests from being loaded."""
        self._last = ""

    @abstractmethod
    def load(self) -> None:
        """Import the tests, and fill in `tests` and `errors`."""

    @abstractmethod
    def run_loaded(self, test: LoadedTest) -> UnitOutcome:
        """Run it, and leave its class's and its module's fixtures standing."""

    @abstractmethod
    def end_fixtures(self) -> None: ...

    @staticmethod
    @abstractmethod
    def machinery() -> Iterable[Any]:
        """The modules and classes on which a verdict depends."""

    def learned(self) -> dict[str, Any]:
        """Options with which a later process loads the same tests sooner."""
        return {}

    def run(self, key: str, file: str) -> UnitOutcome:
        """Run one test, which lies in `file`. Asked for twice in a row, it gets fresh fixtures."""
        if not (test := self.tests.get(key)):
            absent = LookupError("The test was not among those that could be loaded.")
            return UnitOutcome(
                NOT_LOADED, self.imports.errors.get(file) or [*self.errors, absent][0]
            )
        marks = getattr(test.function, "__dict__", {})
        marks.pop("__score__", None)  # where `partial_credit` keeps the last run's score
        with captured() as printed:
            if key == self._last:
                self.end_fixtures()
            self._last = key
            outcome = self.run_loaded(test)
        with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
            outcome.score = float(marks["__score__"])
        outcome.printed = "" if printed.closed else printed.getvalue()
        return outcome


@contextlib.contextmanager
def captured() -> Iterator[io.StringIO]:
    """Capture printing as Gradescope does, where a test may call `sys.stdout.getvalue`."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        yield printed


def module_for(framework: str) -> str:
    """The module for a framework. It is imported only when needed, since pytest is slow to load."""
    return f"{__package__}.with_{framework}"


def framework_named(name: str) -> type[Framework]:
    return import_module(module_for(name)).FRAMEWORK
