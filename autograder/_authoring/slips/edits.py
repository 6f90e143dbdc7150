"""Slips that edit the reference's code: in several places at once, or in one by the `Editor`.

Those that one pattern describes are in `rewrites.yaml`.
"""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from ..._checks.checks import Case
from ..._checks.findings import Finding
from .arguments import first_entry_finding
from .program import Program, Site, arguments_used, carried, is_size, match, rewritten, updates
from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON, Slip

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

_ANYWHERE = Finding("anywhere", "")
_IN_TERM = Finding("in", " in {term}")
_IN_HELPER = Finding("in_helper", " in the part that does the work of `{function}`")
_TERM_WITH = Finding("with", "the term with {arguments}")
_TERM_WITHOUT = Finding("without", "the term without {arguments}")
_SOME_TERM = Finding("some", "")
_MOVE_CHANGES = [
    (
        Finding("uphill", "The steps go the wrong way. Check the sign of the update."),
        *("-A", SLIP, UNCOMMON),
    ),
    (
        Finding("first_frozen", "Entry 0 never moves. It is learned like the others."),
        *("np.r_[0 * A[:1], A[1:]]", HALF_THE_IDEA, RARE),
    ),
    (
        Finding("two_move", "Only the first two entries move. There can be any number."),
        *("np.r_[A[:2], 0 * A[2:]]", HALF_THE_IDEA, RARE),
    ),
]
_NO_SIZE = Finding(
    "no_size",
    "A factor such as the number of rows is missing{where}, as when a sum and a mean are mixed up.",
)
_OTHER_LENGTH = Finding(
    "other_length",
    "A mean divides by the length of `{argument}`, and not by how many items it adds.",
)
_NO_SPECIAL_CASE = Finding(
    "no_special_case",
    "A special case is not handled{where}: some entries should be set to {value}.",
)
_ROUNDED = Finding(
    "rounded_helper", "It behaves as if the result of `{function}` were rounded to whole numbers."
)
_WEIGHTED = [
    (
        Finding("weighted_sum", "`{weight}` multiplies the sum of `{array}`, and not each entry."),
        "np.full(np.shape(A), np.sum(A[1:] if np.shape(A) == np.shape(ARRAY) else A))",
    ),
    (Finding("weighted_signs", "`{weight}` multiplies only the signs of `{array}`."), "np.sign(A)"),
    (Finding("weighted_squares", "`{weight}` multiplies the squares of `{array}`."), "A ** 2"),
]
_STALE = Finding(
    "stale", "Every step is worked out at the starting point. Use the current values each time."
)
_ONE_AT_A_TIME = Finding(
    "one_at_a_time",
    "The entries move one at a time, each seeing the new values of the others. One step should "
    "move them all together.",
)
_NO_FACTOR = Finding("no_factor", "A factor of `{argument}` is missing in one place.")
_NOT_APPLIED = Finding("not_applied", "`{function}` is not applied where it should be.")


class Rewrite(NamedTuple):
    """One entry of `rewrites.yaml`, which explains the fields."""

    name: str
    said: str
    gravity: float
    rarity: int
    changes: list[tuple[str, str]]


@cache
def _all_rewrites() -> list[Rewrite]:
    """The slips that one pattern describes. They are read when a wrong answer first needs them."""
    import yaml

    gravities = {"slip": SLIP, "half the idea": HALF_THE_IDEA, "the idea": THE_IDEA}
    rarities = {"common": COMMON, "uncommon": UNCOMMON, "rare": RARE}
    text = Path(__file__).with_name("rewrites.yaml").read_bytes()
    rewrites = []
    for name, entry in yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)).items():
        gravity, rarity = gravities[entry["gravity"]], rarities[entry["rarity"]]
        changes = [tuple(change.split(" -> ")) for change in entry["changes"]]
        rewrites.append(Rewrite(name, entry["said"], gravity, rarity, changes))
    return rewrites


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
        editor.moves,
        editor.means,
        # Where the result is one number, the weight multiplies a total and no array.
        *([editor.weighted] if isinstance(cases[0].expected, np.ndarray) else []),
    ):
        for site in program.sites:
            yield from finder(site)
    yield from _everywhere(program)
    yield from _min_max(program)
    with_axis = [site for site in program.sites if _keyword(site.node, "axis")]
    if with_axis:
        for sites in [with_axis, *([site] for site in with_axis)]:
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
    for each in _all_rewrites():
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


class Editor:
    """Makes slips by editing one place. Each public method gives one kind for a site."""

    def __init__(self, arguments: dict[str, Any], questions: Collection[str]) -> None:
        self._arguments, self._questions = arguments, questions

    def rewrites(self, site: Site) -> Iterator[Slip]:
        if isinstance(site.node, ast.expr):
            for each in _all_rewrites():
                for pattern, template in each.changes:
                    if match(pattern, site.node) is not None:
                        finding = Finding(each.name, each.said)
                        if "{where}" in each.said:
                            finding = finding.having(where=self._where(site))
                        change = partial(rewritten, pattern, template)
                        yield _slip(site, finding, each.gravity, each.rarity, change)

    def moves(self, site: Site) -> Iterator[Slip]:
        """The step that an iteration takes."""
        for loop in (each for each in site.ancestors if isinstance(each, ast.For)):
            for update in updates(loop):
                is_move = site.node is update.value.right  # type: ignore[attr-defined]
                if is_move and ast.unparse(update.targets[0]) in carried(loop):
                    for finding, template, gravity, rarity in _MOVE_CHANGES:
                        change = partial(rewritten, "A", template)
                        yield _slip(site, finding, gravity, rarity, change)

    def weighted(self, site: Site) -> Iterator[Slip]:
        """The array by which a weight, such as a penalty's, is multiplied."""
        parent = site.ancestors[-1]
        if not (isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult)):
            return
        own, other = self._used(site.node, site), self._used(parent, site)
        if len(own) == len(other - own) == 1 and not site.is_in_helper:
            (array,), (weight,) = own, other - own
            if np.ndim(self._arguments[array]) and type(self._arguments[weight]) is float:
                for finding, template in _WEIGHTED:
                    finding = finding.having(array=array, weight=weight)
                    change = partial(rewritten, "A", template.replace("ARRAY", array))
                    yield _slip(site, finding, HALF_THE_IDEA, RARE, change)

    def sizes(self, site: Site) -> Iterator[Slip]:
        parent = site.ancestors[-1]
        if isinstance(parent, ast.BinOp) and is_size(site.node, site.function):
            is_divisor = isinstance(parent.op, ast.Div) and site.node is parent.right
            if is_divisor or isinstance(parent.op, ast.Mult):
                finding = _NO_SIZE.having(where=self._where(site))
                yield _slip(site, finding, SLIP, COMMON, lambda _: ast.Constant(1))

    def means(self, site: Site) -> Iterator[Slip]:
        """Totals that are divided by another length."""
        if match("np.mean(A)", site.node) and not site.is_in_helper:
            for name, value in self._arguments.items():
                if isinstance(value, np.ndarray | list):
                    change = partial(rewritten, "np.mean(A)", f"np.sum(A) / len({name})")
                    yield _slip(site, _OTHER_LENGTH.having(argument=name), SLIP, RARE, change)

    def others(self, site: Site) -> Iterator[Slip]:
        match site.node:
            case ast.Call(func=ast.Name(id=name), args=[_]) if name in self._questions:
                finding, change = _NOT_APPLIED.having(function=name), lambda node: node.args[0]
                yield _slip(site._replace(is_in_helper=False), finding, THE_IDEA, UNCOMMON, change)
                finding, change = (
                    _ROUNDED.having(function=name),
                    partial(rewritten, "A", "np.round(A)"),
                )
                yield _slip(site, finding, HALF_THE_IDEA, RARE, change)
            case ast.Assign(
                targets=[ast.Subscript(slice=ast.Compare())], value=ast.Constant() as it
            ):
                if it.value in (0, 1):
                    finding = _NO_SPECIAL_CASE.having(
                        value=f"{it.value:g}", where=self._where(site)
                    )
                    yield _slip(site, finding, SLIP, COMMON, lambda _: ast.Pass())
            case ast.Name(id=name, ctx=ast.Load()) if name in self._arguments:
                if match("A * B", site.ancestors[-1]) and type(self._arguments[name]) is float:
                    finding = _NO_FACTOR.having(argument=name)
                    yield _slip(site, finding, SLIP, UNCOMMON, lambda _: ast.Constant(1))

    def loops(self, site: Site) -> Iterator[Slip]:
        if isinstance(site.node, ast.For):
            for name in carried(site.node):
                yield _slip(site, _STALE, HALF_THE_IDEA, UNCOMMON, partial(_with_stale, name))
                yield _slip(site, _ONE_AT_A_TIME, HALF_THE_IDEA, RARE, partial(_by_entry, name))

    def _used(self, node: ast.AST, site: Site) -> set[str]:
        return arguments_used(node, site.function, self._arguments)

    def _term(self, node: ast.AST, whole: ast.BinOp, site: Site) -> Finding:
        """One side of a sum, told from the other by the arguments that it uses."""
        own = self._used(node, site)
        others = self._used(whole.left if node is whole.right else whole.right, site)
        if site.is_in_helper or own == others:
            return _SOME_TERM
        if own - others:
            return _TERM_WITH.having(arguments=_listed(own - others))
        return _TERM_WITHOUT.having(arguments=_listed(others - own))

    def _where(self, site: Site) -> Finding:
        if site.is_in_helper and site.function.name in self._questions:
            return _IN_HELPER.having(function=site.function.name)
        for whole, node in pairwise([*site.ancestors, site.node]):
            if _is_sum(whole) and (term := self._term(node, whole, site)) is not _SOME_TERM:
                return _IN_TERM.having(term=term)
        return _ANYWHERE


def _is_sum(node: ast.AST) -> TypeGuard[ast.BinOp]:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _slip(
    site: Site, finding: Finding, gravity: float, rarity: int, change: Callable[[Any], ast.AST]
) -> Slip:
    # A helper is most often another question, whose slips follow-through has taken out.
    rarity = min(rarity + site.is_in_helper, RARE)
    return Slip(finding, f"node {site.position}", gravity, rarity, edit={site.position: change})


def _listed(names: set[str]) -> str:
    *first, last = (f"`{name}`" for name in sorted(names))
    return f"{', '.join(first)} and {last}" if first else last


def _with_stale(name: str, loop: ast.For) -> ast.AST:
    """Make each step start from the last one's end, but compute its move from the first values."""
    before = ast.parse(f"_start = np.copy({name}); _moved = 0").body
    first = ast.parse(f"{name} = np.copy(_start)").body
    last = ast.parse(f"_moved = _moved + {name} - _start; {name} = _start + _moved").body
    loop.body = [*first, *loop.body, *last]
    return ast.If(ast.Constant(True), [*before, loop], [])


def _by_entry(name: str, loop: ast.For) -> ast.AST:
    """Make each step once for every entry, and keep only that entry's move."""
    inner: Any = ast.parse(f"for _entry in range(len({name})): _kept = np.copy({name})").body[0]
    inner.body += [*loop.body, *ast.parse(f"_kept[_entry] = {name}[_entry]; {name} = _kept").body]
    loop.body = [inner]
    return loop
