"""Finds the reference's loops, rewrites them, and recognises one that ends too early."""

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..._checks.checks import Observation
from ..._checks.findings import Finding
from ..._checks.values import Array, alike, as_numbers
from .patterns import match
from .program import Program
from .slip import SLIP, THE_IDEA, Edit, Slip, set_to
from .variants import Slips, Variants

_STOPS_EARLY = Finding(
    "stops_early",
    "It stops early on some inputs: the result is the right one for fewer than `{steps}` steps. "
    "Look for a stopping test or a cap.",
)
_FEW_STEPS = 50
_set_to = cache(set_to)  # Runs are remembered by their slips, so each count needs one object.


@dataclass(frozen=True)
class Iteration:
    """A loop that moves one variable step by step, as often as an argument says."""

    steps: str
    moved: str
    position: int

    def starting_at(self, start: Array) -> Edit:
        before = ast.parse(f"{self.moved} = np.array({start.tolist()!r})").body
        return {self.position: lambda loop: ast.If(ast.Constant(True), [*before, loop], [])}


def find_iteration(program: Program, arguments: Collection[str]) -> Iteration | None:
    for site in program.sites:
        if isinstance(site.node, ast.For) and (bound := match("range(A)", site.node.iter)):
            steps = ast.unparse(bound["A"]).removeprefix("self.")
            if steps in arguments and (moved := next(carried(site.node), None)):
                return Iteration(steps, moved, site.position)
    return None


def updates(root: ast.AST) -> Iterator[ast.Assign]:
    """The statements in loops that add to, or take from, their own target."""
    for loop in ast.walk(root):
        for node in ast.walk(loop) if isinstance(loop, ast.For | ast.While) else []:
            match node:
                case ast.Assign(targets=[target], value=ast.BinOp(op=ast.Add() | ast.Sub()) as sum):
                    if ast.unparse(target) == ast.unparse(sum.left):
                        yield node


def carried(loop: ast.For) -> Iterator[str]:
    """What a loop moves by an amount that depends on its current value, as descent does."""
    for update in updates(loop):
        name = ast.unparse(update.targets[0])
        uses = (each for statement in loop.body for each in ast.walk(statement))
        if sum(isinstance(each, ast.expr) and ast.unparse(each) == name for each in uses) > 2:
            yield name


def with_stale(name: str, loop: ast.For) -> ast.AST:
    """Make each step start from the last one's end, but compute its move from the first values."""
    before = ast.parse(f"_start = np.copy({name}); _moved = 0").body
    first = ast.parse(f"{name} = np.copy(_start)").body
    last = ast.parse(f"_moved = _moved + {name} - _start; {name} = _start + _moved").body
    loop.body = [*first, *loop.body, *last]
    return ast.If(ast.Constant(True), [*before, loop], [])


def by_entry(name: str, loop: ast.For) -> ast.AST:
    """Make each step once for every entry, and keep only that entry's move."""
    inner: Any = ast.parse(f"for _entry in range(len({name})): _kept = np.copy({name})").body[0]
    inner.body += [*loop.body, *ast.parse(f"_kept[_entry] = {name}[_entry]; {name} = _kept").body]
    loop.body = [inner]
    return loop


def early_stop(
    variants: Variants, steps: str, slips: Slips, seen: Sequence[Observation]
) -> Slip | None:
    """The slip, if on each case the answer gives what `slips` give after some of the steps."""
    most = 0
    for each in seen:
        if (taken := _steps_taken(variants, steps, slips, each)) is None:
            return None
        most = max(most, taken)
    # A loop that never gets past its first step is no loop.
    return Slip(_STOPS_EARLY.having(steps=steps), "steps", SLIP if most > 1 else THE_IDEA)


def _steps_taken(variants: Variants, steps: str, slips: Slips, seen: Observation) -> int | None:
    case, got = seen.case, seen.outcome.value

    def after(count: int) -> object:
        place = sum(not slip.adjust for slip in slips)
        return variants.output((*slips[:place], _set_to(steps, count), *slips[place:]), case)

    total, end = case.arguments.get(steps), variants.output(slips, case)
    if not seen.outcome.has_returned or type(total) is not int:
        return None
    if alike(got, end, case.tolerance):
        return total

    def distance(value: object) -> float:
        first, second = as_numbers(value), as_numbers(end)
        if first is None or second is None or first.size != second.size:
            return np.inf
        return float(np.linalg.norm(first.ravel() - second.ravel()))

    counts: Sequence[int] = range(total)
    if total > _FEW_STEPS:
        # A long run draws steadily nearer to its end, so the place is found by halving.
        near = bisect_left(counts, -distance(got), key=lambda count: -distance(after(count)))
        counts = [*range(3), *counts[max(near - 2, 0) : near + 2]]
    return next((count for count in counts if alike(got, after(count), case.tolerance)), None)
