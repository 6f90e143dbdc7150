"""The ways in which a right table or list can differ from the reference's."""

import ast
import sys

from .._checks.diagnosis.parts import OTHER_ORDER
from .._checks.source.names import dotted
from .._checks.values.frames import NOT_RESET, OTHER_SORT, OTHER_TIE, WAS_RESET
from .explanation import ExplainedAnswer

_OF_FORM = (NOT_RESET, WAS_RESET, OTHER_SORT, OTHER_ORDER)
_INDEXERS = ("loc", "iloc", "at", "iat")


def may_break_a_tie(run: ExplainedAnswer) -> bool:
    """Whether it fails only in the last place of rankings."""
    wrong = [each.fault for each in run.observations if not each.passed]
    return bool(wrong) and all(fault and fault.innermost == OTHER_TIE for fault in wrong)


def has_another_form(run: ExplainedAnswer) -> bool:
    """Whether a variable fails only for its order or index, which no public check shows."""
    return run.question.is_variable and run.cause in _OF_FORM


def chained_assignment(run: ExplainedAnswer) -> str:
    """Where the answer writes to a column that it took out, which from pandas 3 is a copy."""
    pandas = sys.modules.get("pandas")
    if not (run.code.outline.handout.has_tables and pandas) or pandas.__version__.startswith("2."):
        return ""
    for statement in run.code.statements:
        for node in ast.walk(statement.node or ast.Pass()):
            match node:
                case ast.Subscript(target, ctx=ast.Store()):
                    pass
                case ast.Call(ast.Attribute(target), _, keywords) if any(
                    keyword.arg == "inplace" for keyword in keywords
                ):
                    pass
                case _:
                    continue
            if _is_column(target):
                return f"The change is in {statement.where}, line {node.lineno}."
    return ""


def _is_column(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(owner, name):
            return _is_column(owner) if name in _INDEXERS else dotted(owner) != "self"
        case ast.Subscript(_, ast.Constant(int()) | ast.Slice() | ast.Tuple()):
            return False
    # A computed key, as in `df[name]`, may be a column's label.
    return isinstance(node, ast.Subscript)
