"""Matches and rewrites syntax by example.

In a pattern or a template, `A`, `B` and `C` stand for any expression, and `*R` for the rest of a
call's arguments.
"""

import ast
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON

Bound = dict[str, Any]
_WILDCARDS = ("A", "B", "C")


class Rewrite(NamedTuple):
    """One entry of `rewrites.yaml`, which explains the fields."""

    name: str
    said: str
    gravity: float
    rarity: int
    changes: list[tuple[str, str]]


@cache
def all_rewrites() -> list[Rewrite]:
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


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def match(pattern: str, node: ast.AST) -> Bound | None:
    """What the wildcards stand for, or None if the node has another form."""
    bound: Bound = {}
    return bound if _matches(_parsed(pattern), node, bound) else None


def rewritten(pattern: str, template: str, node: ast.AST) -> ast.AST:
    """Raises a LookupError if another edit has changed the node's form."""
    if (bound := match(pattern, node)) is None:
        raise LookupError(pattern)
    return _filled(_parsed(template), bound)


def _matches(pattern: Any, node: Any, bound: Bound) -> bool:
    if isinstance(pattern, ast.Name) and pattern.id in _WILDCARDS:
        earlier: Any = bound.setdefault(pattern.id, node)
        is_same = earlier is node or ast.dump(earlier) == ast.dump(node)
        return isinstance(node, ast.expr) and is_same
    if isinstance(pattern, list):
        return len(pattern) == len(node) and all(map(_matches, pattern, node, repeat(bound)))
    if not isinstance(pattern, ast.AST):
        return bool(pattern == node)
    if _has_rest(pattern) and isinstance(node, ast.Call):
        given = pattern.args[:-1]
        bound["R"] = node.args[len(given) :], node.keywords
        return _matches([pattern.func, *given], [node.func, *node.args[: len(given)]], bound)
    return type(pattern) is type(node) and all(
        _matches(value, getattr(node, key), bound) for key, value in ast.iter_fields(pattern)
    )


def _filled(template: Any, bound: Bound) -> Any:
    if isinstance(template, ast.Name) and template.id in _WILDCARDS:
        return bound[template.id]
    if isinstance(template, list):
        return [_filled(item, bound) for item in template]
    if not isinstance(template, ast.AST):
        return template
    node: Any = type(template)(**{k: _filled(v, bound) for k, v in ast.iter_fields(template)})
    if _has_rest(template):
        node.args, node.keywords = node.args[:-1] + bound["R"][0], bound["R"][1] + node.keywords
    return node


def _has_rest(node: Any) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and any(isinstance(a, ast.Starred) for a in node.args[-1:])
