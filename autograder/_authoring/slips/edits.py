"""Slips that edit the reference's code: in several places at once, or in one by the `Editor`."""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._checks.checks import Case
from ..._checks.findings import Finding
from .editor import Editor
from .patterns import all_rewrites, match, rewritten
from .program import Program
from .regression import first_entry_finding
from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, UNCOMMON, Slip

_MIN_MAX = Finding(
    "min_max",
    "The smallest value and the range stand where the mean and the standard deviation belong.",
)
_NO_AXIS = Finding("no_axis", "It works on the whole array, where it should go along one axis.")
_WRONG_AXIS = Finding("other_axis", "It works along the wrong axis.")
_AXIS_NOT_KEPT = Finding(
    "axis_not_kept", "One number for each row is broadcast along the columns: check the shapes."
)
_SPARING_FIRST = [("np.r_[0, A[1:]]", "A"), ("np.r_[0, A]", "np.r_[1, A]"), ("[0] + A", "[1] + A")]


def edit_slips(
    program: Program, cases: Sequence[Case], questions: Collection[str]
) -> Iterator[Slip]:
    """`questions` are the helpers that students know by name."""
    editor = Editor(cases[0].arguments, questions)
    if sparing := {s.position: c for s in program.sites if (c := _unsparing(s.node))}:
        yield Slip(first_entry_finding(cases), "entry 0", SLIP, COMMON, edit=sparing)
    for finder in (
        editor.sizes,
        editor.rewrites,
        editor.others,
        editor.loops,
        editor.terms,
        editor.counts,
        # Where the result is one number, the weight multiplies a total and no array.
        *([editor.weighted] if isinstance(cases[0].expected, np.ndarray) else []),
    ):
        for site in program.sites:
            yield from finder(site)
    yield from _everywhere(program)
    yield from _min_max(program)
    with_axis = [site for site in program.sites if _keyword(site.node, "axis")]
    for sites in [with_axis, *([site] for site in with_axis)] if with_axis else []:
        rarity = UNCOMMON if sites is with_axis else RARE
        for finding, name, change in _AXIS_CHANGES:
            edit = {site.position: partial(_with_keyword, name, change) for site in sites}
            yield Slip(finding, "axis", HALF_THE_IDEA, rarity, edit=edit)
        # Later lines of the reference may need the shape that the axis gave.
        whole = {site.position: _over_the_whole for site in sites}
        yield Slip(_NO_AXIS, "axis", HALF_THE_IDEA, rarity, edit=whole)


def _everywhere(program: Program) -> Iterator[Slip]:
    """One slip that is made in each place where it can be, as for a training and a test set."""
    sites = [site for site in program.sites if not site.is_in_helper]
    for each in all_rewrites():
        for pattern, template in each.changes:
            change = partial(rewritten, pattern, template)
            edit = {site.position: change for site in sites if match(pattern, site.node)}
            if len(edit) > 1:
                finding = Finding(each.name, each.said.replace("{where}", ""))
                yield Slip(finding, f"node {min(edit)}", each.gravity, each.rarity, edit=edit)


def _min_max(program: Program) -> Iterator[Slip]:
    """The other common way to scale: by the smallest value and the range."""
    edits = [
        {s.position: partial(rewritten, old, new) for s in program.sites if match(old, s.node)}
        for old, new in [("np.mean(*R)", "np.min(*R)"), ("np.std(*R)", "np.ptp(*R)")]
    ]
    if all(edits):
        yield Slip(_MIN_MAX, "statistics", HALF_THE_IDEA, COMMON, edit=edits[0] | edits[1])


def _unsparing(node: ast.AST) -> Callable[[Any], ast.AST] | None:
    """Where a node gives entry 0 a treatment of its own, the change that takes that away."""
    match node:
        case ast.Slice(lower=ast.Constant(value=1), upper=None, step=None):
            return lambda _: ast.Slice()
        case ast.Assign(targets=[ast.Subscript(slice=index)]):
            if ast.unparse(index).strip("()") in ("0", "0, 0", "0, :", ":, 0"):
                return lambda _: ast.Pass()
    for pattern, template in _SPARING_FIRST:
        if match(pattern, node):
            whole = pattern.replace("A[1:]", "A[:]")  # The slice inside is changed first.
            return partial(rewritten, whole, template)
    return None


def _keyword(node: ast.AST, name: str) -> ast.keyword | None:
    return next((k for k in getattr(node, "keywords", []) if k.arg == name), None)


def _with_keyword(name: str, change: Callable[[str], Any], call: ast.Call) -> ast.AST:
    if keyword := _keyword(call, name):
        keyword.value = ast.Constant(change(ast.unparse(keyword.value)))
    return call


def _over_the_whole(call: ast.Call) -> ast.AST:
    whole = ast.Call(call.func, call.args, [k for k in call.keywords if k.arg != "axis"])
    return ast.parse(f"np.full_like({ast.unparse(call)}, {ast.unparse(whole)})", mode="eval").body


_AXIS_CHANGES: list[tuple[Finding, str, Callable[[str], Any]]] = [
    (_NO_AXIS, "axis", lambda axis: None),
    (_WRONG_AXIS, "axis", lambda axis: int(axis == "0")),
    (_AXIS_NOT_KEPT, "keepdims", lambda _: False),
]
