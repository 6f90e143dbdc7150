"""Relabels an edit with the simplest fault that describes it.

A piece that is borrowed from the reference often changes only one word.
"""

import ast
from typing import Any

from . import faults
from .code import Source, loosely, spliced
from .edits import general_edits
from .faults import Edit


def plainest(edit: Edit, source: Source) -> Edit:
    """The general edit that has the same result, or else this edit narrowed to what it changes."""
    if edit.fault not in faults.BORROWED:
        return _of_its_test(edit, source)
    text = spliced(source.text, edit.splices)
    after, letters = ast.parse(text).body[0], loosely(text)
    for other in general_edits(source):
        its = spliced(source.text, other.splices)
        if loosely(its) == letters and _parses_as(its, after):
            return other
    old, new = _difference(source.tree, after)
    if isinstance(old, ast.expr) and ast.dump(new) == ast.dump(ast.UnaryOp(ast.USub(), old)):
        return edit._replace(fault=faults.SIGN, site=old)
    if edit.fault not in (faults.EXPRESSION, faults.STATEMENT) or len(edit.splices) > 1:
        return edit
    if old is source.tree or not isinstance(old, ast.expr | ast.stmt):
        return edit
    if isinstance(old, ast.stmt):
        return edit._replace(site=old)
    fault = faults.EXPRESSION
    if isinstance(old, ast.Name) and isinstance(new, ast.Name):
        fault = faults.FUNCTION if source.is_called(old) else faults.NAME
    elif isinstance(old, ast.Constant) and isinstance(new, ast.Constant):
        fault = faults.CONSTANT
    elif ast.dump(old) in [ast.dump(part) for part in ast.walk(new)]:
        fault = faults.MISSING_OPERATION
    return edit._replace(fault=fault, site=old)


def _of_its_test(edit: Edit, source: Source) -> Edit:
    """Relabel an edit inside `if a == b` as a wrong condition.

    Any change there may just switch the branch off, so it shows no more than that.
    """
    match source.statement_of(edit.site):
        case ast.If(ast.Compare(ops=[ast.Eq()]) as test) if edit.site in ast.walk(test):
            if not edit.fault.is_trifle:
                return edit._replace(fault=faults.COMPARISON, site=test)
    return edit


def _parses_as(text: str, tree: ast.AST) -> bool:
    try:
        return ast.dump(ast.parse(text).body[0]) == ast.dump(tree)
    except SyntaxError:
        return False


def _difference(old: Any, new: Any) -> tuple[Any, Any]:
    """The smallest pair of subtrees that contains every difference between two trees."""
    ours, theirs = list(ast.iter_child_nodes(old)), list(ast.iter_child_nodes(new))
    if type(old) is not type(new) or len(ours) != len(theirs):
        return old, new
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if ast.dump(a) != ast.dump(b)]
    is_same_word = all(getattr(old, it, 0) == getattr(new, it, 0) for it in ("attr", "arg"))
    if len(differing) != 1 or not is_same_word:
        return old, new
    inner = _difference(*differing[0])
    return inner if isinstance(inner[0], ast.expr | ast.stmt) else (old, new)
