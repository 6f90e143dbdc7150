"""What a `forbid` rule means, and whether some code breaks it."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence

from ..findings import Finding
from .names import Definition, Names, dotted
from .outline import Outline
from .statements import Statement, fingerprint

LOOPS = "loops"
_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.comprehension)


def is_rule(rule: object) -> bool:
    if not isinstance(rule, str):
        return False
    return (
        rule[1:].isidentifier() if rule[:1] == "." else all(map(str.isidentifier, rule.split(".")))
    )


def in_words(rule: str) -> Finding:
    """Its id is the rule itself."""
    if rule == LOOPS:
        return Finding(rule, "a loop or a comprehension")
    if rule.startswith("."):
        return Finding(rule, f"the method `{rule}`")
    return Finding(rule, f"the built-in `{rule}`" if hasattr(builtins, rule) else rule)


def first_broken(
    rules: Sequence[str], outline: Outline, statements: Iterable[Statement], paths: Iterable[str]
) -> Finding | None:
    """`paths` are those of all that the statements import."""
    needs_code = any(rule == LOOPS or rule[0] == "." or hasattr(builtins, rule) for rule in rules)
    own = [(each, node) for each in statements if needs_code for node in _own_code(each, outline)]
    for rule in rules:
        if rule == LOOPS:
            found = any(isinstance(part, _LOOPS) for _, node in own for part in ast.walk(node))
        elif rule.startswith("."):
            found = _uses_method(rule[1:], own, outline)
        elif hasattr(builtins, rule):
            readers = (statement for statement, node in own if rule in Names(node).reads)
            is_read = any(not outline.defines(rule, statement) for statement in readers)
            found = is_read or f"builtins.{rule}" in paths
        else:
            found = any(f"{path}.".startswith(f"{rule}.") for path in paths)
        if found:
            return in_words(rule)
    return None


def _own_code(statement: Statement, outline: Outline) -> Iterator[ast.stmt]:
    """Not the functions and methods that came with the handout."""
    if statement.node and not outline.is_given(statement):
        parts = (
            statement.node.body if isinstance(statement.node, ast.ClassDef) else [statement.node]
        )
        yield from (part for part in parts if fingerprint(part) not in outline.handout.given)


def _uses_method(name: str, own: list[tuple[Statement, ast.stmt]], outline: Outline) -> bool:
    parts = [(statement, part) for statement, node in own for part in ast.walk(node)]
    is_own_method = any(isinstance(part, Definition) and part.name == name for _, part in parts)
    for statement, part in parts:
        if isinstance(part, ast.Attribute) and part.attr == name and type(part.ctx) is ast.Load:
            root, *rest = dotted(part.value).split(".")
            # `np.sort` is a function, and `np.ndarray.sort` a method.
            is_of_a_class = bool(rest) and (rest[-1] == "ndarray" or rest[-1].istitle())
            is_function = outline.is_module(root, statement) and not is_of_a_class
            if not is_function and not (is_own_method and root == "self"):
                return True
    return False
