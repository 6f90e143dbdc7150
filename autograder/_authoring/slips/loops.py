"""Finds the reference's loops, and rewrites them."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..._checks.values import Array
from .patterns import match
from .program import Program
from .slip import Edit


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
