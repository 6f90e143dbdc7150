"""Puts an answer's edits in the order in which to try them."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .._checks.source.slicer import closure
from .borrowed import borrowed_edits, other_names, wraps
from .code import Source, is_stored, tokens
from .edits import general_edits
from .faults import Edit
from .traces import Trace, doubtful_nodes

_TURNS = (1.0, 1.3, 3.0, 1.3, 2.5, 2.5)
"""How long each kind of edit waits for its next turn: general edits, other names, wraps, and the
reference's expressions, surroundings and statements. Otherwise one kind crowds out the rest."""
_MOST_NODES = 1500


def likeliest_first(
    answer: Trace, reference: Trace, raised_at: tuple[int, int], error: str
) -> Iterator[tuple[int, Edit]]:
    """Every candidate edit of the answer with its function's number, the likeliest first.

    `raised_at` is the function and the line of the answer's exception, and `error` its message.
    """
    distances = _distances(answer, reference, raised_at)
    kinds: list[list[tuple[float, int, Edit]]] = [[] for _ in _TURNS]
    for number, source in enumerate(answer.sources):
        has_run = answer.has_run(source.tree) or number == raised_at[0] or len(answer.sources) == 1
        if has_run and len(source.nodes) < _MOST_NODES:
            own = [general_edits(source), other_names(source, answer, reference, error)]
            every = [*own, wraps(source, answer), *borrowed_edits(number, answer, reference)]
            for kind, edits in zip(kinds, map(list, every), strict=True):
                edits += _everywhere(source, edits, distances)
                kind += [(distances[edit.site] + edit.rarity, number, edit) for edit in edits]
    turns = []
    for kind, wait in zip(kinds, _TURNS, strict=True):
        kind.sort(key=lambda each: each[0])
        for place, (odds, number, edit) in enumerate(kind, 1):
            turns.append((wait * place * 1.5**odds, number, edit))
    turns.sort(key=lambda each: each[0])
    return ((number, edit) for _, number, edit in turns)


def _everywhere(source: Source, edits: list[Edit], distances: dict[Any, float]) -> list[Edit]:
    """Combine equal edits at several places into one, since students repeat a mistake."""
    habits: dict[Any, dict[int, Edit]] = defaultdict(dict)
    for edit in edits:
        if len(edit.splices) == 1 and edit.rarity < 2 and (scopes := _scopes(edit.site, source)):
            start, end, text = edit.splices[0]
            old, new = tokens(source.text[start:end]), tokens(text)
            change = frozenset((old - new).items()), frozenset((new - old).items())
            for scope in scopes:
                habits[edit.fault, change, scope].setdefault(start, edit)
    found = {}
    for habit in habits.values():
        splices = tuple(sorted(edit.splices[0] for edit in habit.values()))
        if len(splices) > 1 and all(one.end <= two.start for one, two in pairwise(splices)):
            first = min(habit.values(), key=lambda edit: distances[edit.site])
            found[splices] = first._replace(splices=splices, rarity=first.rarity + 0.7)
    return list(found.values())


def _scopes(site: Any, source: Source) -> list[Any]:
    """Keys by which `_everywhere` groups an edit's site with sites of the same mistake."""
    match site:
        case ast.Assign([target]) | ast.AugAssign(target):
            return [(source.of(target), site.col_offset)]  # As in each branch of an `if`.
        case ast.expr():
            called = source.of(site.func) if isinstance(site, ast.Call) else None
            return [called, source.statement_of(site), source.of(site)]
    return []


def _distances(answer: Trace, reference: Trace, raised_at: tuple[int, int]) -> dict[Any, float]:
    """How far each node is from the first sign of a fault: an exception, or a doubtful value."""
    doubtful = doubtful_nodes(answer, reference)
    ranks = {node: min(0.3 * math.log2(1 + rank), 1.2) for rank, node in enumerate(doubtful)}
    distances: dict[Any, float] = {}
    for number, source in enumerate(answer.sources):
        own: dict[ast.stmt, list[Any]] = {statement: [] for statement in source.statements}
        for node in source.expressions:
            own[source.statement_of(node)].append(node)
        raising = [it for it in own if (number, it.lineno) == raised_at]
        first = [source.statement_of(it) for it in doubtful[:3] if it in source.parent]
        feeding = _feeding(answer, own, [*raising, *first])
        for statement, nodes in own.items():
            if statement in raising:
                usual = -0.5
            elif any(it in ranks for it in nodes):
                usual = 0.5 + min(ranks[it] for it in nodes if it in ranks)
            elif any(map(answer.telling_of, nodes)):
                usual = 1.0 if isinstance(statement, ast.Return | ast.If) else 1.8
            else:
                has_run = not nodes or any(it in answer.values for it in nodes)
                usual = 1.0 if has_run else 1.8 if raised_at[0] < 0 else 4.0
            usual = min(usual, 0.4 if raising else 0.7) if statement in feeding else usual
            distances[statement] = usual if usual > 2 else min(usual - 0.3, 1.0)
            for node in nodes:
                near = [ranks[it] for it in (node, source.parent[node]) if it in ranks]
                distances[node] = min([usual, *near])
            if statement in raising:
                for node in _beyond_the_exception(answer, nodes):
                    distances[node] = 1.0
    return distances


def _beyond_the_exception(answer: Trace, nodes: list[Any]) -> list[Any]:
    """The parts of a raising statement that were never evaluated. Empty if no part was."""
    reached = [node for node in nodes if answer.has_run(node)]
    near = {*reached, *(it for node in reached for it in ast.iter_child_nodes(node))}
    return [node for node in nodes if reached and node not in near and not is_stored(node)]


def _feeding(answer: Trace, own: dict[ast.stmt, list[Any]], suspects: list[Any]) -> set[ast.stmt]:
    """The statements that the suspects depend on.

    Beyond the first step it follows only sizes and counts, whose own values show no fault.
    """
    names = {each: [it for it in nodes if isinstance(it, ast.Name)] for each, nodes in own.items()}

    def sources(statement: ast.stmt) -> Iterator[ast.stmt]:
        is_suspect = statement in suspects
        read = {it.id for it in names.get(statement, []) if is_suspect or not answer.telling_of(it)}
        for other in own:
            if other.lineno < statement.lineno:
                if any(it.id in read and is_stored(it) for it in names[other]):
                    yield other

    return closure(suspects, sources)
