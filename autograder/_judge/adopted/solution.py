"""Runs the tests on the solution, and records the values they see as each question's cases."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..._adopted.suite import Suite
from ..._checks.checks import Case, CaseCheck
from ..._checks.diagnosis.evidence import WrongAnswer
from ..._checks.source.slicer import closure, slice_of
from ..._checks.source.statements import Statement, split
from ..._checks.values import is_plain
from ..._protocol.messages import Seen, Watch
from ..._protocol.wire import unpacked
from ..._sandbox.recorder import UNUSED
from .agreement import Freedom, agrees
from .program import (
    Function,
    FunctionKey,
    Program,
    is_step,
    is_typed,
    statements_in,
    words_in,
)
from .session import AdoptedSession, TestRun, verdicts

Unit = FunctionKey | Statement
"""A piece of the solution that students write: a function, or a top-level statement."""

_DRAWS = re.compile(r"(?i)random|^rng$|^rand[ni]?|^sample$|shuffle|^rvs$|dropout|^nn$|_split$")
_ANY_SIGN = re.compile(r"eig\w*|svds?|qr|PCA|null_space|orth")
_ANY_ORDER = re.compile(r"sort\w*|set|frozenset|Counter|assertCountEqual|isin|issubset")


@dataclass(eq=False)
class Expected:
    """What the solution gave for a variable, or on a call that a test made."""

    key: str
    name: str
    """The variable's or the function's."""
    case: Case
    data: bytes = b""
    """The value as it came. A student's that came in the same bytes needs no look."""
    mark: int = 0
    function: Function | None = None
    call: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    """The arguments, where the call can be made again without its test."""
    is_binding: bool = True
    """Whether every right answer gives this too, as far as can be told."""
    is_strict: bool = False
    """Whether the course has set the tolerance, as for a case that it has added."""

    @property
    def is_used(self) -> bool:
        return UNUSED not in self.key


@dataclass(eq=False)
class Solved:
    """What was recorded of one question in the solution: its code and its expected values."""

    suite: Suite
    needed: list[Statement]
    """The solution's statements that lead to its test, in order."""
    functions: dict[FunctionKey, Function]
    """The solution's own functions that run for this question."""
    steps: list[Statement]
    """The same for its top-level statements."""
    unrun: set[int]
    """The fingerprints of the statements that even the solution does not get through."""
    variables: list[Expected] = field(default_factory=list)
    calls: list[list[Expected]] = field(default_factory=list)
    """For each test case."""
    builds_on: list["Solved"] = field(default_factory=list)
    """The questions that need only a part of what this one needs, the smallest first."""
    added: list[tuple[CaseCheck, list[Expected]]] = field(default_factory=list)
    """The hidden checks that the course's assignment.py adds, each with its calls."""
    mistakes: dict[str, list[WrongAnswer]] = field(default_factory=dict)
    """The mistakes that the course declares, by the name of the function or the variable."""
    costs: dict[str, float] = field(default_factory=dict)
    """By a mistake's id, the share of the question that it costs, if that is stated."""

    @property
    def name(self) -> str:
        return self.suite.name

    @cached_property
    def reach(self) -> frozenset[Unit]:
        """Every function and statement of the solution's own that this question runs."""
        return frozenset([*self.functions, *self.steps])

    @cached_property
    def own(self) -> frozenset[Unit]:
        """The part of `reach` that no question in `builds_on` has. Empty if it only joins them."""
        return self.reach.difference(*(each.reach for each in self.builds_on))

    @cached_property
    def subject(self) -> frozenset[Unit]:
        """The code that this question is about, for which nothing may stand in."""
        called = {each.function.key for each in self.expected if each.function and each.is_used}
        return (self.own or self.reach) | called

    @cached_property
    def expected(self) -> list[Expected]:
        return [*self.variables, *(each for calls in self.calls for each in calls)]

    @cached_property
    def watch(self) -> Watch:
        sites = {each.key.rpartition("#")[0] for calls in self.calls for each in calls}
        return Watch([each.key for each in self.variables], sorted(sites))

    @cached_property
    def shown_numbers(self) -> set[float]:
        """The numbers that students can read in the question's tests, without their signs."""
        return set(map(float, re.findall(r"(?<![\w.])\d+\.?\d*", self.suite.public_text)))

    def words(self, units: frozenset[Unit]) -> set[str]:
        trees = [each.node for key, each in self.functions.items() if key in units]
        return words_in([*trees, *(it.node for it in self.steps if it in units and it.node)])

    @cached_property
    def freedom(self) -> Freedom:
        any_sign = any(map(_ANY_SIGN.fullmatch, self.words(self.reach)))
        any_order = any(map(_ANY_ORDER.fullmatch, words_in(self.suite.trees)))
        nodes = (node for each in self.functions.values() for node in ast.walk(each.node))
        return Freedom(
            any_sign,
            any_order=any_sign or any_order or "set" in self.words(self.reach),
            any_steps=any(isinstance(node, ast.While | ast.Break) for node in nodes),
        )


class Solution:
    """The recorded solution of an adopted assignment, with a `Solved` for each question.

    It holds only the questions whose tests the solution passes.
    """

    def __init__(self, run: Callable[[int, Callable[[Suite], Watch]], AdoptedSession]) -> None:
        """Record it. `run(seed, watch)` runs the solution, and records what `watch` asks for."""
        first = run(0, lambda suite: Watch(sorted(suite.reads), None))
        # What comes out otherwise here is left to chance. Listing the functions is slow, and so
        # could fail a test that takes the time.
        second = run(1, lambda suite: Watch(sorted(suite.reads), None, lists_functions=True))
        self.session, self.program = first, Program(first)
        self.questions: dict[str, Solved] = {}
        for name, suite in first.homework.autograded.items():
            if all(verdict.passed for verdict in verdicts(suite, first.runs[name])):
                self.questions[name] = self._solved(suite, first.runs[name], second.runs[name])
        by_size = sorted(self.questions.values(), key=lambda each: len(each.reach))
        for solved in by_size:
            solved.builds_on = [it for it in by_size if it.reach and it.reach < solved.reach]
            _free_what_chance_decides(solved)

    @cached_property
    def fingerprints(self) -> set[int]:
        return {each.fingerprint for each in self.session.report.statements}

    @cached_property
    def _unrun(self) -> set[int]:
        return self.fingerprints - {each.fingerprint for each in self.session.report.ran}

    def _solved(self, suite: Suite, first: TestRun, second: TestRun) -> Solved:
        program = self.program
        before = statements_in(program.timeline(suite.name))
        needed = slice_of(before, suite.reads).statements[::-1]
        ran = [place for case in second.cases.values() for place in case.functions]
        ran += [seen.function for case in first.cases.values() for seen in case.seen]
        functions = {each.key: each for each in program.at(suite.name, ran)}
        functions |= _named_in(needed, program.functions(suite.name))
        steps = [each for each in needed if is_step(each) and program.is_own(each)]
        solved = Solved(suite, needed, functions, steps, self._unrun)
        by_place = {each.place: each for each in functions.values()}
        for index, case in first.cases.items():
            others = second.cases[index].seen if index in second.cases else []
            again = {seen.key: seen for seen in others}
            solved.calls.append([])
            for seen in case.seen:
                if seen.arguments is None:
                    expected, found = self._variable(seen, solved), solved.variables
                else:
                    expected, found = _call(seen, by_place.get(seen.function)), solved.calls[-1]
                if expected:
                    expected.is_binding &= _is_steady(expected, again.get(seen.key))
                    found.append(expected)
        return solved

    def _variable(self, seen: Seen, solved: Solved) -> Expected | None:
        """A variable's expected value. None unless the solution's own code gives a plain one."""
        making = slice_of(solved.needed, [seen.key]).statements
        if not making:
            for path, source in self.session.plan.modules.items():
                making += [each for each in split(path, source, str) if seen.key in each.binds][-1:]
        value = unpacked(data := seen.value.tobytes())
        own = (each for each in making if is_step(each) or each.is_definition)
        if not (is_plain(value) and any(map(self.program.is_own, own))):
            return None
        # Students choose such a value, as with a name or a learning rate, or else a test fixes it.
        is_chosen = is_typed(making[0])
        return Expected(seen.key, seen.key, Case({}, value), data, is_binding=not is_chosen)


def _named_in(
    needed: Sequence[Statement], functions: dict[FunctionKey, Function]
) -> dict[FunctionKey, Function]:
    """The functions that some top-level statements seem to run."""
    by_word: dict[str, list[Function]] = {}
    for function in functions.values():
        owner, _, name = function.name.rpartition(".")
        if function.key[0] or function.statement in needed:
            is_implied = owner and (name.startswith("__") or name == "forward")
            by_word.setdefault(owner if is_implied else name, []).append(function)
    first = {word for each in needed if is_step(each) for word in each.words}
    words = closure(first, lambda it: (w for each in by_word.get(it, []) for w in each.words))
    return {each.key: each for word in sorted(words) for each in by_word.get(word, [])}


def _call(seen: Seen, function: Function | None) -> Expected | None:
    value, given = unpacked(data := seen.value.tobytes()), unpacked(seen.arguments.tobytes())
    if function is None or seen.failed or not is_plain(value):
        return None
    arguments, keywords = given if isinstance(given, tuple) else ((), {})
    case = Case(named_arguments(function, arguments, keywords), value)
    is_used = UNUSED not in seen.key
    expected = Expected(seen.key, function.name, case, data, seen.mark, function, None, is_used)
    if is_plain(given) and is_used and not function.is_method:
        expected.call = arguments, keywords
    return expected


def named_arguments(
    function: Function, arguments: Sequence[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    declared: ast.arguments = function.node.args
    names = [each.arg for each in [*declared.posonlyargs, *declared.args]]
    names = names[1:] if names[:1] in (["self"], ["cls"]) else names
    names += [f"argument {number + 1}" for number in range(len(names), len(arguments))]
    return dict(zip(names, arguments, strict=False)) | keywords


def _is_steady(expected: Expected, again: Seen | None) -> bool:
    """Whether the solution's second run, with another seed, gave the same value.

    A call on other arguments, as a test may draw them, shows nothing either way.
    """
    if again is None or again.mark != expected.mark or again.value.tobytes() == expected.data:
        return True
    return agrees(unpacked(again.value.tobytes()), expected.case.expected, Freedom())


def _free_what_chance_decides(solved: Solved) -> None:
    """Stop comparing the results of a question whose solution draws random numbers.

    Even from one seed, two right answers may draw their random numbers in other ways.
    """
    if any(map(_DRAWS.search, solved.words(solved.reach.difference(*_fixed(solved))))):
        for expected in solved.expected:
            expected.is_binding = False


def _fixed(solved: Solved) -> Iterator[frozenset[Unit]]:
    """The statements behind earlier variables. If those differ, this question is not compared."""
    for earlier in solved.builds_on:
        if earlier.variables:
            yield frozenset(earlier.steps)
