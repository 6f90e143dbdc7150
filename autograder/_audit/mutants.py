"""Small automatic changes to the reference, each of which the checks ought to notice."""

import ast
import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

import numpy as np

from .._authoring.slips.program import match, rewritten
from .._checks.checks import Case
from .._checks.diagnosis.rules import rule_set_for
from .._checks.values import numbers_in
from .._explain.code import Source, called_name, spliced
from .._explain.edits import PLAIN, general_edits

_REPORTS = re.compile(
    r"""(print|display|(pprint\.)?pprint|warnings\.warn|(sys\.std(out|err)|tqdm)\.write
    | (\w+\.)?_*log(ger|ging)?(\.getLogger\(.*\))?
        \.(debug|info|warn|warning|error|exception|critical|log)
    | (plt|pyplot|matplotlib|sns|seaborn)\..+
    | .+\.plot(\.\w+)?)""",
    re.VERBOSE | re.IGNORECASE,
)
_SWITCHES = re.compile(r"verbose|debug|quiet|(print|plot|show)(_\w+)?")
"""Parameters that are passed on to turn reports on."""
# `ax` may as well be a number, so only a call whose result is unused counts.
_DRAWS = re.compile(r"(fig|figure|ax|axs|axes)\d*(\[.*\])?\..+")

_MOST_ROWS = 100
_THRESHOLDS = [
    ("A == 0", "abs(A) < 0.001"),
    ("A != 0", "abs(A) > 0.001"),
    ("A >= 0", "A >= -0.001"),
    ("A > 0", "A > 0.001"),
]
_EXITS = {
    "np.max(np.abs({new} - before)) < 0.0001": "Add a case whose steps are tiny.",
    "abs(np.ravel({new} - before)[0]) < 1e-09": (
        "Add a case in which a step leaves the first entry as it is, and moves the others."
    ),
}

_ORDER = "Give the check `ordered=`, or a case whose rows are not yet in order."
_ADVICE = {
    "merge": "Add a case with keys that only one of the tables has.",
    "sort_values": _ORDER,
    "sort_index": _ORDER,
    "reset_index": "Add a case whose index has gaps.",
    "dropna": "Add a case with missing values.",
    "fillna": "Add a case with missing values.",
    "drop_duplicates": "Add a case with rows that repeat.",
}


@dataclass(frozen=True)
class Mutant:
    """The reference with one small change, and the lines that differ."""

    source: str
    removed: list[str]
    added: list[str]
    advice: str
    """The kind of case that catches it, where that is known."""

    @property
    def diff(self) -> str:
        signs = "-" * len(self.removed) + "+" * len(self.added)
        lines = dedent("\n".join([*self.removed, *self.added])).split("\n")
        return "\n".join(f"{sign} {line}" for sign, line in zip(signs, lines, strict=False))

    def has_changed_to(self, code: str) -> bool:
        def holds(lines: list[str]) -> bool:
            return "".join(code.split()) in "".join("".join(lines).split())

        return holds(self.added) and not holds(self.removed)


def mutants(source: str, rarest: float = PLAIN) -> Iterator[Mutant]:
    """The reference after each of the plain edits with which students' answers are repaired."""
    original = ast.unparse(ast.parse(source))
    code = Source(original + "\n", is_module=True)
    seen, skipped = {original}, _reporting(code.tree)
    for edit in sorted(general_edits(code), key=lambda edit: edit.rarity):
        if PLAIN <= edit.rarity <= rarest and edit.site not in skipped:
            try:
                text = ast.unparse(ast.parse(spliced(code.text, edit.splices)))
            except SyntaxError:  # An edit is a splice of text, and need not suit its place.
                continue
            if text not in seen:
                seen.add(text)
                called = called_name(edit.site) if isinstance(edit.site, ast.Call) else ""
                yield _mutant_of(original, text, _ADVICE.get(called, ""))


def _reporting(tree: ast.AST) -> set[ast.AST]:
    """The nodes that only print, log, draw, assert or raise, or that serve only such code."""
    found: set[ast.AST] = set()
    while True:
        roots = [node for node in ast.walk(tree) if _reports(node, found)]
        for function in ast.walk(tree):
            if isinstance(function, ast.FunctionDef):
                roots += _only_reported(function, found)
        if found.issuperset(roots):
            return found
        found.update(part for root in roots for part in ast.walk(root))


def _reports(node: ast.AST, found: set[ast.AST]) -> bool:
    match node:
        case ast.Call(function):
            return bool(_REPORTS.fullmatch(ast.unparse(function)))
        case ast.Expr(ast.Call(function) as call):
            return call in found or bool(_DRAWS.fullmatch(ast.unparse(function)))
        case ast.If() | ast.For():
            return found.issuperset([*node.body, *node.orelse])
    return isinstance(node, ast.Assert | ast.Raise)


def _only_reported(function: ast.FunctionDef, found: set[ast.AST]) -> Iterator[ast.AST]:
    """The assignments and defaults of the names that only reporting code reads."""
    nodes = list(ast.walk(function))
    loads = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    names = {n.id for n in loads if n in found} - {n.id for n in loads if n not in found}
    for node in nodes:
        if isinstance(node, ast.Assign):
            parts = (part for t in node.targets for part in getattr(t, "elts", [t]))
            if names.issuperset(map(ast.unparse, parts)):
                yield node
    given = function.args
    defaults = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    for parameter, default in [*defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]:
        if default and (parameter.arg in names or _SWITCHES.fullmatch(parameter.arg)):
            yield default


def _mutant_of(original: str, text: str, advice: str) -> Mutant:
    lines = list(difflib.ndiff(original.split("\n"), text.split("\n")))
    removed, added = ([x[2:] for x in lines if x[0] == sign] for sign in "-+")
    return Mutant(text, removed, added, advice)


def narrow_mutants(source: str, name: str, cases: Sequence[Case]) -> Iterator[Mutant]:
    """Mutants that are right on small inputs of unit scale: caps, thresholds and early exits.

    One that survives shows that the cases are too alike in size, length or scale.
    """
    source = f"import numpy as np\n{source}"
    original = ast.unparse(ast.parse(source))
    numbers = [numbers_in(case.arguments) for case in cases]
    has_fractions = any((each != np.round(each)).any() for each in numbers)
    skipped = _reporting(whole := ast.parse(original))
    for position, node in enumerate(ast.walk(whole)):
        if node in skipped:
            continue
        changes = [*_caps_and_exits(node), *(_thresholds(node) if has_fractions else [])]
        if isinstance(node, ast.FunctionDef) and node.name == name:
            changes += _fewer_rows(node, cases)
        for new, advice in changes:
            tree = ast.parse(original)
            old: Any = list(ast.walk(tree))[position]
            old.__class__, old.__dict__ = type(new), vars(new)
            text = ast.unparse(ast.fix_missing_locations(tree))
            yield _mutant_of(original, text, advice)


def _thresholds(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    for pattern, template in _THRESHOLDS:
        if (bound := match(pattern, node)) and not match("len(A)", bound["A"]):
            yield rewritten(pattern, template, node), "Add a case with tiny values that are not 0."


def _caps_and_exits(loop: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Mutants that end a loop early, for a loop that only repeats and ignores its counter."""
    if not (isinstance(loop, ast.For) and match("range(A)", loop.iter)):
        return
    used = [ast.unparse(node) for statement in loop.body for node in ast.walk(statement)]
    if ast.unparse(loop.target) in used:
        return
    for cap in (100, 1000):
        capped: Any = rewritten("range(A)", f"range(min(A, {cap}))", loop.iter)
        yield ast.For(loop.target, capped, loop.body, []), f"Add a case with over {cap} steps."
    targets = (
        getattr(each, "target", None) or getattr(each, "targets", [None])[0] for each in loop.body
    )
    moved = (ast.unparse(each) for each in targets if isinstance(each, ast.Name | ast.Attribute))
    if name := next((each for each in moved if used.count(each) > 2), None):
        for test, advice in _EXITS.items():
            start = ast.parse(f"before = np.copy({name})").body
            stop = ast.parse(f"if {test.format(new=name)}: break").body
            yield ast.For(loop.target, loop.iter, [*start, *loop.body, *stop], []), advice


def _fewer_rows(function: ast.FunctionDef, cases: Sequence[Case]) -> list[tuple[ast.AST, str]]:
    sizes = rule_set_for(cases).sizes

    def has_rows(case: Case, name: str) -> bool:
        value = case.arguments.get(name)
        if isinstance(value, np.ndarray):
            return value.shape[:1] == sizes(case)[:1]
        return isinstance(value, list | tuple) and not sizes(case)[0]

    parameters = (each.arg for each in function.args.args)
    names = [name for name in parameters if cases and all(has_rows(c, name) for c in cases)]
    if not names:
        return []
    changed: Any = ast.parse(ast.unparse(function)).body[0]
    start = ast.get_docstring(function) is not None
    changed.body[start:start] = [ast.parse(f"{n} = {n}[:{_MOST_ROWS}]").body[0] for n in names]
    return [(changed, f"Add a case with over {_MOST_ROWS} rows or items.")]
