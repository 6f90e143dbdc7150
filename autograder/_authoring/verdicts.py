"""Finds a check that passes by mistake: it returns its verdict on one path, and none on another.

A function that returns None passes, so `if y == 2 * x: return True` could never fail.
"""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from textwrap import dedent
from typing import Any


def may_forget_its_verdict(function: Callable[..., Any]) -> bool:
    """Whether it can miss a `return` that would pass, and then end with no further test."""
    try:
        definition = ast.parse(dedent(inspect.getsource(function))).body[0]
    except (OSError, TypeError, SyntaxError):
        return False  # Such as a callable object, or a lambda within a longer statement.
    return isinstance(definition, ast.FunctionDef) and _ends_untested(definition.body, False)


def _ends_untested(block: Sequence[ast.stmt], has_missed: bool) -> bool:
    """Whether a path can reach the block's end after a missed pass, with no test since."""
    for statement in block:
        match statement:
            case ast.Return() | ast.Raise():
                return False
            case ast.Expr(ast.Call(ast.Name("print"))):
                pass
            case ast.Assert() | ast.Expr(ast.Call()):  # Such as np.testing.assert_allclose.
                has_missed = False
            case ast.If(body=body, orelse=orelse):
                has_missed = _either(has_missed, [body, orelse])
            case ast.For(body=body, orelse=orelse) | ast.While(body=body, orelse=orelse):
                is_endless = isinstance(getattr(statement, "test", None), ast.Constant)
                has_missed = _ends_untested(orelse, _ends_untested(body, has_missed))
                has_missed &= not is_endless
            case ast.With(body=body):
                has_missed = _ends_untested(body, has_missed)
            case ast.Try(body=body, handlers=handlers, orelse=orelse):
                # A call here is the one that may raise, and is no test.
                tried = [it for it in body if not _is_plain_call(it)]
                has_missed = _either(has_missed, [tried + orelse, *(it.body for it in handlers)])
            case ast.Match(cases=cases):
                is_whole = ast.unparse(cases[-1].pattern) == "_" and not cases[-1].guard
                has_missed = _either(has_missed, [it.body for it in cases] + [[]] * (not is_whole))
    return has_missed


def _either(has_missed: bool, branches: Sequence[Sequence[ast.stmt]]) -> bool:
    """`_ends_untested` for branches of which one runs."""
    for branch in branches:
        others = [it for other in branches if other is not branch for it in _within(other)]
        if any(map(_may_pass, others)):
            at_start = True
        else:  # A condition that guards a failure is a test too.
            failures = (it for it in others if isinstance(it, ast.Return | ast.Raise | ast.Assert))
            at_start = has_missed and not any(failures)
        if _ends_untested(branch, at_start):
            return True
    return False


def _within(block: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of a block, less those of the functions that it defines."""
    for node in block:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node
            yield from _within(list(ast.iter_child_nodes(node)))


def _may_pass(node: ast.AST) -> bool:
    """Whether it returns a verdict that may be True."""
    match node:
        case ast.Return(ast.Constant(value)):
            return value is True
        case ast.Return(value):
            return value is not None and not isinstance(value, ast.JoinedStr)
    return False


def _is_plain_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and "assert" not in ast.unparse(statement)
