"""Tells whether a question's result may rightly come with other signs, order or labels.

No value shows that for certain, so this reads the values together with the code that made them.
The audit warns by it, and the judge asks a person by it. It never changes a score.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from .._checks.checks import Case, within_tolerance
from .._checks.source.slicer import slice_of
from .._checks.source.statements import split
from .._checks.values import Tolerance
from .._checks.values.free_parts import ORDER, RELABELLING, SIGN, WAYS, Part, free_parts
from .excerpt import definition_of
from .model import CodeQuestion
from .runner import is_course_module

_DECOMPOSES = re.compile(r"eig(s|h|sh)?|svds?|qr|pca|truncatedsvd")
_OF_DIRECTIONS = re.compile(r"eigen(vec\w*|faces?|maps?)|pca|principal")
_CLUSTERS = re.compile(r"\w*cluster\w*|\w*kmeans\w*|centroids?|dbscan|\w*mixture|gmm|communit\w+")
_NAMES_CLUSTERS = re.compile(r"centroids?|cent(er|re)s?|means|mus?|labels|assignments?|init\w*")
_SORTS = re.compile(r"(arg|lex)?sort(ed)?|common|nlargest|nsmallest|unique")
_ASKS_FOR_AN_ORDER = re.compile(r"sort(ed)?|order(ed)?|rank\w*|top|path|[bd]fs|reversed?")
_FIXES_SIGNS = re.compile(r"sign|copysign|abs")
_SET_METHODS = ("union", "intersection", "difference", "symmetric_difference")


class CodeTraits:
    """What some code calls and names, as far as it bears on signs, order and labels."""

    def __init__(self, name: str, trees: Iterable[ast.AST], parameters: Iterable[str] = ()) -> None:
        self._nodes = [node for tree in trees for node in ast.walk(tree)]
        calls = [_last_name(it.func) for it in self._nodes if isinstance(it, ast.Call)]
        called, named, given = _words(calls), _words([name]), _words(parameters)
        self.decomposes = _has(_DECOMPOSES, called)
        self.is_about_directions = _has(_OF_DIRECTIONS, named) or "pca" in called
        self.fixes_signs = _has(_FIXES_SIGNS, called) or "svd_flip" in calls
        used = _words(map(_last_name, self._nodes))
        self.clusters = _has(_CLUSTERS, named | used)
        self.is_given_clusters = _has(_NAMES_CLUSTERS, given)
        """Whether its arguments settle which cluster has which number."""
        self.sorts = _has(_SORTS, called)
        self.asks_for_an_order = _has(_ASKS_FOR_AN_ORDER, named)
        self.has_unordered_routine = bool({"eig", "eigvals", "roots"} & called) and not self.sorts

    @property
    def lists_a_set(self) -> bool:
        """Whether it makes a list of a set's items, sorted or not."""
        sets: set[str] = set()
        for node in self._nodes:
            if isinstance(node, ast.Assign) and _is_set(node.value, sets):
                sets.update(map(_last_name, node.targets))
        return any(_is_set(source, sets) for node in self._nodes for source in _listed(node))


def _last_name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _words(names: Iterable[str]) -> set[str]:
    return {word for name in names for word in name.lower().replace("k_means", "kmeans").split("_")}


def _has(pattern: re.Pattern[str], words: Iterable[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def _is_set(node: ast.AST, names: set[str]) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left, names) or _is_set(node.right, names)
    if isinstance(node, ast.Call):
        return _last_name(node.func) in ("set", "frozenset", *_SET_METHODS)
    return isinstance(node, ast.Set | ast.SetComp) or getattr(node, "id", None) in names


def _listed(node: ast.AST) -> list[ast.expr]:
    """The collections whose order passes into a list here."""
    if isinstance(node, ast.Call) and _last_name(node.func) in ("list", "tuple", "sorted"):
        return node.args[:1]
    if isinstance(node, ast.ListComp):
        return [each.iter for each in node.generators]
    if isinstance(node, ast.For) and "append" in map(_last_name, ast.walk(node)):
        return [node.iter]
    return []


@cache
def code_of(question: CodeQuestion) -> CodeTraits:
    """The reference's code, with the course's helpers that it uses."""
    if question.is_variable:
        return CodeTraits(question.name, _statements_that_make(question.name))
    parameters = [name for case in question.cases for name in case.arguments]
    return CodeTraits(question.name, _definitions(question.reference, set()), parameters)


def _definitions(target: Any, seen: set[Any]) -> Iterator[ast.AST]:
    if target not in seen and (tree := definition_of(target)):
        seen.add(target)
        yield from _with_helpers(tree, vars(sys.modules[target.__module__]), seen)


def _with_helpers(tree: ast.AST, scope: dict[str, Any], seen: set[Any]) -> Iterator[ast.AST]:
    yield tree
    for node in ast.walk(tree):
        helper = scope.get(_last_name(node))
        if isinstance(node, ast.Attribute):
            owner = scope.get(_last_name(node.value))
            helper = vars(owner).get(node.attr) if inspect.ismodule(owner) else None
        if inspect.isfunction(helper) or inspect.isclass(helper):
            if is_course_module(helper.__module__):
                yield from _definitions(helper, seen)


def _statements_that_make(name: str) -> Iterator[ast.AST]:
    """The statements that compute a variable, in each of the course's modules that has its name."""
    for key, module in list(sys.modules.items()):
        if is_course_module(key) and name in vars(module) and getattr(module, "__file__", None):
            chosen, _, _ = slice_of(split(key, inspect.getsource(module), str), [name])
            for statement in chosen:
                if statement.node:
                    yield from _with_helpers(statement.node, vars(module), set())


def compared_cases(question: CodeQuestion) -> list[Case]:
    """The cases on which the result must be the reference's own, as in `matches`."""
    checks = [check for check in question.case_checks if check.criterion is within_tolerance]
    return [case for check in checks for case in check.cases]


def parts_of(value: Any) -> list[Part]:
    """The arrays and lists in a result that have more than one entry."""
    parts = free_parts(value, Tolerance(up_to=list(WAYS)))
    return [part for part in parts if part.expected.size > 1]


def holds_directions(part: Part) -> bool:
    """Whether it is made of vectors of length 1, other than one-hot ones."""
    return bool(part.unit_axes) and not part.holds_labels


def holds_groups(part: Part) -> bool:
    """Whether its labels put items into groups. Any two lists of distinct items are alike so."""
    if not (part.holds_labels and part.expected.squeeze().ndim == 1):
        return False
    return 1 < len(set(part.expected.ravel().tolist())) < part.expected.size


def open_results(question: CodeQuestion) -> Iterator[str]:
    """The audit's warnings, for results that look open where no `up_to` says that they are."""
    cases = [case for case in compared_cases(question) if case.tolerance.up_to is None]
    results = [parts for case in cases if (parts := parts_of(case.expected))]
    if results and question.points:
        for way, why in _open_ways(code_of(question), results):
            yield (
                f"{question.name}: {why}. Give "
                f'`{"variable" if question.is_variable else "matches"}` `up_to="{way}"`, unless '
                "the handout settles that. Otherwise an answer that differs only so waits for you."
            )


def _open_ways(code: CodeTraits, results: Sequence[list[Part]]) -> Iterator[tuple[str, str]]:
    if code.decomposes and not code.fixes_signs:
        if all(any(map(holds_directions, parts)) for parts in results):
            yield SIGN, "it gives unit vectors from a decomposition, whose signs are arbitrary"
    if code.clusters and not code.is_given_clusters:
        if 2 * sum(any(map(holds_groups, parts)) for parts in results) > len(results):
            yield RELABELLING, "it gives labels from a clustering, whose numbers are arbitrary"
    if code.lists_a_set and not (code.sorts or code.asks_for_an_order):
        if any(isinstance(it.value, list | np.ndarray) for parts in results for it in parts):
            yield ORDER, "it gives a list whose order comes from a set, and is arbitrary"
