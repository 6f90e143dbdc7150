"""What a search needs of one question: its trials, and the reference's code and values on each."""

import ast
import contextlib
import itertools
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

from .._authoring.excerpt import Excerpt, code_that_makes
from .._authoring.model import CodeQuestion
from .._authoring.runner import TooLong, count_lines, is_course_module, run_limited
from .._authoring.slips.slip import size_of
from .._checks.checks import CaseCheck, Check
from .._checks.local import seed_chance
from .._checks.source.names import Definition, Import, first_line
from .._checks.values import numbers_in, walk
from .._errors import UserError
from .._protocol.messages import Patch
from .._sandbox.patching import Patcher, fingerprint
from .code import Source, operation_of, plain_function
from .fresh import fresh_trials
from .traces import Trace

MOST_NOTES, _MOST_GIVEN = 600, 3000
_files = (f"reference {number}" for number in itertools.count())


def functions_in(statement: ast.stmt) -> Iterator[tuple[int, ast.FunctionDef]]:
    """Yield the first line and the node of each function and method in a top-level statement."""
    match statement:
        case ast.FunctionDef():
            yield first_line(statement), plain_function(statement)
        case ast.Assign([ast.Name(name)], ast.Lambda() as function):
            returned = ast.copy_location(ast.Return(function.body), function.body)
            yield function.lineno, as_function(name, ast.unparse(function.args), [returned])
        case _:
            for child in ast.iter_child_nodes(statement):
                if isinstance(child, ast.stmt):
                    yield from functions_in(child)


def as_function(name: str, parameters: str, body: list[ast.stmt]) -> ast.FunctionDef:
    """Wrap statements in a function. Unless they end in a `return`, it returns `name`."""
    function: Any = ast.parse(f"def {name}({parameters}): return {name}").body[0]
    has_return = bool(body) and isinstance(body[-1], ast.Return)
    function.body = body if has_return else [*body, *function.body]
    return function


Trial = Any
"""Something that an answer passes or fails, such as one case. A search only hands it on."""


class Reference(ABC):
    """The reference solution of one question, as the search for a repair uses it.

    Its traces and costs are cached, so they are computed once for a class.
    """

    def __init__(self, given: Collection[str]) -> None:
        """`given` has the lines of code that the handout gives, which are nobody's work."""
        self.given = given
        self.sources: list[Source] = []
        """Empty where the reference cannot be had as source."""
        self.trace, self.lines = cache(self._trace), cache(self._lines)

    @property
    @abstractmethod
    def trials(self) -> Sequence[Trial]: ...

    @property
    def fresh(self) -> Sequence[Trial]:
        """Further trials, which only a repair must pass."""
        return []

    @abstractmethod
    def arguments(self, trial: Trial) -> Any: ...

    @abstractmethod
    def unsuitedness(self, trial: Trial) -> tuple[bool, float, int]:
        """A sort key for choosing the trial to search on.

        The lowest is best, and above all quick.
        """

    @abstractmethod
    def _trace(self, trial: Trial) -> Trace: ...

    @abstractmethod
    def _lines(self, trial: Trial) -> float:
        """The cost of running the reference on a trial.

        It counts lines and not time, so that every machine agrees.
        """

    def given_values(self, trial: Trial) -> set[int]:
        """The fingerprints of a trial's arguments, and of the numbers in them."""
        arguments = self.arguments(trial)
        values = [*islice(walk(arguments), _MOST_GIVEN), *numbers_in(arguments)[:_MOST_GIVEN]]
        return {fingerprint(value)[0] for value in values}

    def work_in(self, source: Source) -> Iterator[ast.AST]:
        """The operations in some code, less those on lines that the handout gives."""
        lines = source.text.split("\n")
        for node in source.nodes[1:]:
            if operation_of(node):
                statement = source.statement_of(node)
                if lines[statement.lineno - 1].strip() not in self.given:
                    yield node

    def operations(self, sources: list[Source]) -> Counter[str]:
        """Count the operations in these functions, less those that the handout gives."""
        return Counter(operation_of(node) for source in sources for node in self.work_in(source))

    def share_held(self, operations: Counter[str]) -> float:
        """The share of the reference's operations that are among these.

        Long code on any topic holds many by chance, so it counts for less if most are foreign.
        """
        own = self.operations(self.sources)
        shared = (own & operations).total()
        return shared / max(own.total(), 0.2 * operations.total(), 1)


class CourseReference(Reference):
    """The reference of a question in a course folder. It runs in the judge."""

    def __init__(self, question: CodeQuestion, given: Collection[str]) -> None:
        super().__init__(given)
        self.question = question
        self._places: list[tuple[str, int]] = []
        self._namespace: dict[str, Any] = {"__name__": "reference"}
        self._patcher = Patcher(self._namespace)
        with contextlib.suppress(UserError):
            self._load_variable() if question.is_variable else self._load_function()

    def _load_function(self) -> None:
        question, file = self.question, next(_files)
        earlier = {q.reference: name for name, q in question.earlier.items() if not q.is_variable}
        excerpt = Excerpt(question.reference, question.name, earlier)
        tree = ast.parse(excerpt.source())
        self._namespace |= excerpt.values()
        self._namespace |= {name: function for function, name in earlier.items()}
        try:
            exec(compile(tree, file, "exec"), self._namespace)
        except Exception:
            return
        for line, function in (each for node in tree.body for each in functions_in(node)):
            self.sources.append(Source(ast.unparse(function) + "\n"))
            self._places.append((file, line))
        self._patch()

    def _load_variable(self) -> None:
        name, path = self.question.name, self.question.defined_in
        if path and (code := code_that_makes(name, path, self.question.earlier)):
            for key, module in sys.modules.items():
                if is_course_module(key) and getattr(module, "__file__", "") == str(path):
                    self._namespace |= vars(module)
            body = [it for it in ast.parse(code).body if not isinstance(it, Import | Definition)]
            self.sources.append(Source(ast.unparse(as_function(name, "", body)) + "\n"))
            self._places.append(("", 0))

    def _patch(self) -> None:
        functions = [(*at, it.text) for at, it in zip(self._places, self.sources, strict=True)]
        self._patcher.apply(Patch(functions, sys.maxsize, MOST_NOTES, 0))

    @cached_property
    def trials(self) -> list[Check]:
        """Each ordinary case as a check of its own, and the instructor's own checks."""
        found: list[Check] = []
        for check in self.question.checks:
            if not isinstance(check, CaseCheck):
                found.append(check)
                continue
            for case in check.cases:
                if not case.extreme:
                    found.append(CaseCheck(check.name, 0, check.public, [case], check.criterion))
        return found

    @cached_property
    def fresh(self) -> list[Check]:
        return list(fresh_trials(self.question))

    def _trace(self, trial: Check) -> Trace:
        self._patch()
        if self.sources:
            self._run(trial, self._patcher.variable or self._namespace[self.question.name])
        return Trace(self.sources, self._patcher.recorded())

    def arguments(self, trial: Check) -> Any:
        return trial.cases[0].arguments if isinstance(trial, CaseCheck) else {}

    def unsuitedness(self, trial: Check) -> tuple[bool, float, int]:
        """Prefer a quick case whose sizes differ, so that shapes tell variables apart."""
        if not isinstance(trial, CaseCheck):
            return True, 0, False
        case = trial.cases[0]
        parts = list(islice(walk(case.arguments), 200))
        sizes = [side for part in parts for side in getattr(part, "shape", ())]
        sizes += [part for part in parts if type(part) is int]
        # Where two sizes are equal, or one is 1, a name can be taken for another.
        variety = min(len(set(sizes) - {0, 1}), 4) + (size_of(case) > 10)
        return False, self.lines(trial) // 6000, -variety

    def _lines(self, trial: Check) -> float:
        self._patch()
        function = self._patcher.variable or self.question.reference
        size = size_of(trial.cases[0]) if isinstance(trial, CaseCheck) else 0
        run = partial(self._run, trial, function)
        return count_lines(run, run) * (1 + size / 2000)

    def _run(self, trial: Check, function: Callable[..., Any]) -> None:
        limits, answer = self.question.settings.limits, self.question.as_answer(function)
        seed_chance(0)
        with contextlib.suppress(TooLong):
            if isinstance(trial, CaseCheck):
                run_limited(partial(trial.cases[0].run, answer), 10 * limits.call_seconds)
            else:
                run_limited(partial(trial.run, answer), 10 * limits.call_seconds)
