"""Program slicing: which statements decide what some names hold?

Everything that asks what a piece of a notebook depends on asks here.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from .statements import Statement

_Name = TypeVar("_Name")
_BUILT_IN = {*vars(builtins), "get_ipython", "display"}


class Slice(NamedTuple):
    """The statements that some names depend on, as `slice_of` finds them."""

    statements: list[Statement]
    """The last one first."""
    names: set[str]
    """The names that were asked for, and all that these statements read."""
    unbound: set[str]
    """The names among those that no statement which ran gave a value."""


def closure(names: Iterable[_Name], uses: Callable[[_Name], Iterable[_Name]]) -> set[_Name]:
    """These names, those that they use, and so on."""
    found: set[_Name] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += uses(name)
    return found


def slice_of(
    statements: Sequence[Statement],
    names: Iterable[str],
    ran: Mapping[Statement, Mapping[str, str]] | None = None,
    stop_at: Collection[str] = (),
) -> Slice:
    """Walk back from the last statement, and keep those that bind or change a needed name.

    `ran` has the statements that did run, each with the roles of the names that it bound. Without
    it, all are taken to have run. The names in `stop_at` are taken as given.

        a = 1; b = 2; a = [b]; c = 4; a.append(3)    # for `a`: `a.append(3)`, `a = [b]`, `b = 2`
    """
    if ran is None:
        ran = {statement: {} for statement in statements}
    bound = {each: each.binds.union(ran.get(each, ())) for each in statements}
    binders: dict[str, list[Statement]] = defaultdict(list)
    for statement in filter(ran.__contains__, statements):
        for name in bound[statement]:
            binders[name].append(statement)
    defined = set(binders)
    modules = {name for it in statements if isinstance(it.node, ast.Import) for name in it.binds}
    modules |= {name for roles in ran.values() for name in roles if roles[name] == "module"}

    def read_when_called(name: str) -> set[str]:
        """The names that a function reads. It looks them up when called, and not where defined."""
        if name in stop_at or not binders[name]:
            return set()
        last = binders[name][-1]
        is_function = last.is_definition or ran[last].get(name) == "function"
        return last.names.reads if is_function else set()

    needed = closure(names, read_when_called).difference(stop_at)
    found, seen = [], set(needed)
    for statement in reversed(statements):
        if statement in ran:
            for name in bound[statement]:
                binders[name].pop()
        # Calling a module's function changes no data, unless it seeds a generator.
        changes = statement.changes if statement.sets_a_seed else statement.changes - modules
        if needed.isdisjoint(bound[statement] | changes):
            continue
        found.append(statement)
        # A block may leave a name as it was, and `import a.b` only adds to `a`.
        if statement in ran and not statement.is_block and not statement.imports_a_part:
            needed -= bound[statement]
        reads = statement.names.reads - statement.loop_variables
        needed |= closure(reads, read_when_called).difference(stop_at)
        seen |= needed
    return Slice(found, seen, seen - defined - _BUILT_IN)
