"""Finds whether a solved notebook sorts a question's table, and what of that order can count.

Tied rows may come in any order, so `ordered` names the sort's keys wherever the result has them.
The order is None for a table whose rows are left free, and False where there is no table.
"""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from .._checks.source.names import Definition
from .._checks.values import assert_close, is_table, walk
from .._checks.values.table import Ordered
from .calls import Case
from .inputs import result_of
from .steps import Step, texts_in

_SORTS = ("sort", "lexsort", "argsort", "nlargest", "nsmallest", "most_common")
"""How the names of the functions that sort begin."""
_ACROSS = (".columns", "axis=1", "axis='columns'")
"""How an argument ends where it is the columns that are sorted."""
_GROUPS = ("groupby", "pivot", "pivot_table")
"""These put the rows in an order of their own, which a question seldom asks for."""


def order_of_function(
    function: Callable[..., Any], cases: Sequence[list[Case]], calls: Sequence[ast.Call]
) -> Ordered | None:
    """The `ordered` setting for a function's checks.

    It also takes from each list of cases those in which a tie decides the result.
    """
    results = [result_of(function, case, math.inf) for group in cases for case in group]
    if not (ordered := _order(results, calls)):
        return ordered
    fair = [[c for c in group if _ignores_row_order(function, c, ordered)] for group in cases]
    if not all(fair):
        return None if ordered is True else ordered
    for group, kept in zip(cases, fair, strict=True):
        group[:] = kept
    return ordered


def order_of_variable(
    value: Any, others: Sequence[Any], calls: Sequence[ast.Call]
) -> Ordered | None:
    """`others` are the notebook's values. They show whether a key that it lacks has ties."""
    if (ordered := _order([value], calls)) is not True:
        return ordered
    if not is_table(value):  # It holds several tables, which may not all be sorted.
        return None
    keys = _keys(next(filter(_sorts, calls[::-1])))
    frames = [each for each in others if is_table(each) and each.ndim == 2]
    sources = [each[keys] for each in frames if keys and set(keys) <= set(each)]
    if sources:
        return not any(each.duplicated().any() for each in sources) or None
    return (value.index.is_unique and _runs_one_way(value.index)) or None


def calls_in(own: Sequence[Step], steps: Sequence[Step]) -> list[ast.Call]:
    """The calls in some statements and in the functions that they use, in the order of the text."""
    reads = {name for step in own for name in step.reads}
    used = (s for s in steps if s in own or (isinstance(s.node, Definition) and s.binds & reads))
    return [call for step in used for call in _calls(step.node)]


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    for part in ast.iter_child_nodes(node):
        yield from _calls(part)
    if isinstance(node, ast.Call):
        yield node


def _order(results: Any, calls: Sequence[ast.Call]) -> Ordered | None:
    """True where the tables are sorted by something that is none of their columns."""
    if not (tables := [*filter(is_table, walk(results))]):
        return False
    every = [{"values": t} if t.ndim == 1 else dict(t.items()) for t in tables]
    shared = [key for key in every[0] if type(key) in (str, int) and all(key in t for t in every)]
    in_order = [key for key in shared if all(_runs_one_way(t[key]) for t in every)]
    for call in filter(_sorts, calls[::-1]):
        if (keys := [*takewhile(shared.__contains__, _keys(call))]) and keys[0] in in_order:
            return keys if keys[1:] else keys[0]
    arranging = [call for call in calls if _sorts(call) or _name(call) in _GROUPS]
    ends_sorted = any(map(_sorts, arranging[-1:]))
    if not ends_sorted and not {"value_counts", "head"} <= set(map(_name, calls)):
        return None
    # The key is renamed or computed. The column with most ties asks least of a right answer.
    sizes = {key: max(t[key].astype(str).nunique() for t in every) for key in in_order}
    if varied := [key for key in in_order if sizes[key] > 1]:
        return key if isinstance(key := min(varied, key=sizes.__getitem__), str) else [key]
    return ends_sorted or None


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _sorts(call: ast.Call) -> bool:
    given = map(ast.unparse, [*call.args, *call.keywords])
    return _name(call).startswith(_SORTS) and not any(each.endswith(_ACROSS) for each in given)


def _keys(call: ast.Call) -> list[str]:
    given = [*call.args, *(each.value for each in call.keywords if each.arg in ("by", "columns"))]
    return texts_in(given)


def _runs_one_way(column: Any) -> bool:
    return bool(column.dropna().is_monotonic_increasing or column.dropna().is_monotonic_decreasing)


def _ignores_row_order(function: Callable[..., Any], case: Case, ordered: Ordered) -> bool:
    turned = tuple(each.iloc[::-1] if is_table(each) else each for each in case)
    try:
        assert_close(result_of(function, turned), result_of(function, case), ordered=ordered)
    except Exception:
        return False
    return any(map(is_table, case))
