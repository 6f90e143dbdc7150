"""What a program computed on one case, and how that compares with what the reference did."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from .._protocol.messages import Recorded
from .._sandbox.patching import PART, TELLING
from .code import Source, operation_of

_MOST = 0.8


class Trace:
    """The values that each expression took in one run, as fingerprints.

    An answer's trace comes from the student's process, which may have made it up.
    """

    def __init__(self, sources: Sequence[Source], recorded: Recorded) -> None:
        self.sources, self.passes, self.steps = sources, recorded.passes, recorded.steps
        self.values: dict[ast.AST, dict[int, int]] = defaultdict(dict)
        """For each node, its values in order, each with the time at which it first came."""
        self.forms: dict[ast.AST, set[int]] = defaultdict(set)
        self.parts: dict[ast.AST, set[int]] = defaultdict(set)
        self.every: set[int] = set()
        self.telling: set[int] = set()
        """The values that other code would not compute by chance."""
        for time, (function, position, mark, form, sort) in enumerate(recorded.rows.tolist()):
            self.every.add(mark)
            if sort in (TELLING, PART):
                self.telling.add(mark)
            if 0 <= function < len(sources) and 0 <= position < len(sources[function].nodes):
                node = sources[function].nodes[position]
                if sort == PART:
                    self.parts[node].add(mark)
                else:
                    self.values[node].setdefault(mark, time)
                    self.forms[node].add(form)

    def telling_of(self, node: ast.AST) -> set[int]:
        """A node's "telling" values: those that other code would not compute by chance."""
        return self.telling.intersection(self.values.get(node, ()))

    def share_in(self, other: "Trace", node: ast.AST) -> float | None:
        """The share of a node's telling values that `other` has too. None if it has none."""
        if not (own := self.telling_of(node)):
            return None
        share = len(own & other.every) / len(own)
        # The other may have the same numbers one by one, or in another arrangement.
        if len(parts := self.parts.get(node, set())) > 1:
            share = max(share, len(parts & other.every) / len(parts))
        return share

    def has_run(self, node: ast.AST) -> bool:
        return any(part in self.values for part in ast.walk(node))

    @cached_property
    def variables(self) -> list[dict[str, set[int]]]:
        """For each function, the values that each of its variables took."""
        found: list[dict[str, set[int]]] = []
        for source in self.sources:
            found.append(defaultdict(set))
            for node in source.expressions:
                if is_variable(node) and node in self.values:
                    found[-1][source.of(node)].update(self.values[node])
        return found


def is_variable(node: ast.AST) -> bool:
    """Whether a node is a name, an attribute of `self`, or a dict's entry under a fixed key."""
    match node:
        case ast.Name() | ast.Attribute(value=ast.Name("self")):
            return True
        case ast.Subscript(value=ast.Name(), slice=ast.Constant(value=str())):
            return True
    return False


def doubtful_nodes(answer: Trace, reference: Trace) -> list[Any]:
    """The expressions with a value that the reference never has, in the order in which they ran.

    One that is part of an expression with right values is only another way of getting there.
    """
    times = {}
    for source in answer.sources:
        cleared: set[ast.AST] = set()
        for node in source.nodes:  # Each comes after the node that holds it.
            if isinstance(node, ast.Assign | ast.AugAssign):
                results = [getattr(node, "target", None) or node.targets[0]]  # type: ignore[union-attr]
            else:
                results = [node] if operation_of(node) != "index" else []
            is_right = any(answer.share_in(reference, it) == 1 for it in results)
            if is_right or source.parent.get(node) in cleared:
                cleared.add(node)
            elif answer.share_in(reference, node) != 1:
                values = answer.values.get(node, {})
                if unknown := [time for it, time in values.items() if it not in reference.every]:
                    times[node] = min(unknown)
    return sorted(times, key=times.__getitem__)


def is_missing(node: ast.AST, reference: Trace, answer: Trace) -> bool:
    """Whether the answer lacks some of the values that a node of the reference has."""
    share = reference.share_in(answer, node)
    if share is None:
        return not answer.every.issuperset(reference.values.get(node, ()))
    return share < _MOST
