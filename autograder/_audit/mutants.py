"""Small automatic changes to the reference, each of which the checks ought to notice."""

import ast
import copy
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
_PAIRS = [
    ("mean", "sum"),
    ("max", "min"),
    ("maximum", "minimum"),
    ("argmax", "argmin"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("std", "var"),
]
_FUNCTIONS = dict(_PAIRS) | {second: first for first, second in _PAIRS}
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


@dataclass(frozen=True)
class Mutant:
    source: str
    removed: list[str]
    added: list[str]
    advice: str

    @property
    def diff(self) -> str:
        signs = "-" * len(self.removed) + "+" * len(self.added)
        lines = dedent("\n".join([*self.removed, *self.added])).split("\n")
        return "\n".join(f"{sign} {line}" for sign, line in zip(signs, lines, strict=False))

    def has_changed_to(self, code: str) -> bool:
        def holds(lines: list[str]) -> bool:
            return "".join(code.split()) in "".join("".join(lines).split())

        return holds(self.added) and not holds(self.removed)


def mutants(source: str) -> Iterator[Mutant]:
    tree = ast.parse(source)
    original = ast.unparse(tree)
    seen, skipped = {original}, reporting(tree)
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            children = value if isinstance(value, list) else [value]
            for index, child in enumerate(children):
                # An operator is one object for the whole tree, so its parent decides.
                if parent in skipped or (isinstance(child, ast.expr) and child in skipped):
                    continue
                for variant in _variants(child):
                    changed = [*children[:index], variant, *children[index + 1 :]]
                    setattr(parent, field, changed if isinstance(value, list) else variant)
                    text = ast.unparse(tree)
                    setattr(parent, field, value)
                    if text not in seen:
                        seen.add(text)
                        yield mutant_of(original, text, "Add a case that catches it.")


def reporting(tree: ast.AST) -> set[ast.AST]:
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


def mutant_of(original: str, text: str, advice: str) -> Mutant:
    lines = list(difflib.ndiff(original.split("\n"), text.split("\n")))
    removed, added = ([x[2:] for x in lines if x[0] == sign] for sign in "-+")
    return Mutant(text, removed, added, advice)


def _variants(node: object) -> Iterator[ast.AST]:
    yield from (operator() for operator in _OPERATORS.get(type(node), []))
    match node:
        case ast.Constant(value=bool() as flag):
            yield ast.Constant(not flag)
        case ast.Constant(value=int() | float() as number):
            yield ast.Constant(number + 1)
            if number:
                yield ast.Constant(number - 1)
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield node.operand
        case ast.Slice():
            if node.lower or node.upper:
                yield ast.Slice()
            if node.upper is None:
                yield ast.Slice(node.lower, ast.Constant(-1), node.step)
        case ast.Attribute(attr="T"):
            yield node.value
        case ast.Attribute() if node.attr in _FUNCTIONS:
            yield ast.Attribute(node.value, _FUNCTIONS[node.attr], ast.Load())
        case ast.Call():
            if ast.unparse(node.func).rpartition(".")[2] == "abs" and node.args:
                yield node.args[0]
            if any(keyword.arg == "axis" for keyword in node.keywords):
                without = copy.copy(node)
                without.keywords = [k for k in node.keywords if k.arg != "axis"]
                yield without
