"""General edits: small changes that make sense in any code, whatever it computes.

The search for a repair makes them to a student's code, and the audit to the reference. The audit's
mutants are the edits of rarity `PLAIN`, which change what nearly any code does.
"""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from . import faults
from .code import Source, Splice, called_name, is_stored
from .faults import Edit, Fault

PLAIN, USUAL, UNUSUAL = 0.0, 0.5, 1.5

_Change = tuple[Fault, Any, float]
"""A node's new form, as text or as a node, between the fault that it mends and its rarity."""

# For each operator, those that plainly stand for it, and those that seldom do.
_OPERATORS: dict[type, tuple[list[type], list[type]]] = {
    ast.Add: ([ast.Sub], [ast.Mult]),
    ast.Sub: ([ast.Add], [ast.Div, ast.Mult]),
    ast.Mult: ([ast.Div, ast.Add], [ast.MatMult, ast.Pow]),
    ast.MatMult: ([], [ast.Mult]),
    ast.Div: ([ast.Mult], [ast.Sub]),
    ast.FloorDiv: ([ast.Mult], [ast.Div, ast.Mod]),
    ast.Mod: ([], [ast.FloorDiv]),
    ast.Pow: ([ast.Mult], []),
    ast.BitXor: ([], [ast.Pow]),
    ast.BitAnd: ([ast.BitOr], []),
    ast.BitOr: ([ast.BitAnd], []),
    ast.And: ([ast.Or], []),
    ast.Or: ([ast.And], []),
    ast.Lt: ([ast.LtE, ast.Gt], [ast.GtE]),
    ast.LtE: ([ast.Lt, ast.GtE], [ast.Gt]),
    ast.Gt: ([ast.GtE, ast.Lt], [ast.LtE, ast.NotEq]),
    ast.GtE: ([ast.Gt, ast.LtE], [ast.Lt]),
    ast.Eq: ([ast.NotEq], [ast.LtE, ast.GtE, ast.In]),
    ast.NotEq: ([ast.Eq], [ast.Lt, ast.Gt]),
    ast.Is: ([], [ast.Eq, ast.IsNot]),
    ast.IsNot: ([], [ast.NotEq, ast.Is]),
    ast.In: ([], [ast.NotIn, ast.Eq]),
    ast.NotIn: ([], [ast.In]),
}
_PAIRS = (
    "mean sum, max min, maximum minimum, argmax argmin, zeros ones, zeros_like ones_like, std var"
)
_FAMILIES = (
    "sum mean max prod, max maximum argmax, min minimum argmin, floor ceil round, log log2 log10, "
    "append extend add, any all, dot multiply outer, sqrt square exp, sort argsort, sin cos, "
    "arctan arctan2, hstack vstack, lower upper, keys values items, empty zeros, mean median, "
    "fliplr flipud flip, count size nunique sum, rand randn, remove pop, shape size, sort sorted, "
    "idxmax idxmin, nlargest nsmallest, head tail"
)
_PARTNER = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_REDUCTIONS = {"sum", "mean", "max", "min", "std", "var", "argmax", "argmin", "norm", "argsort"}
_REDUCTIONS |= {"amax", "amin", "prod", "any", "all", "flip", "concatenate", "cumsum", "sort"}
_AXES = ("axis=0", "axis=1", "axis=-1, keepdims=True", "keepdims=True")
_OPTIONS = {
    "sorted": ["reverse=True"],
    "sort_values": ["ascending=False"],
    "reset_index": ["drop=True"],
    "merge": ["how='inner'", "how='left'", "how='outer'"],
}
_TABLE_STEPS = ("sort_values", "sort_index", "reset_index", "dropna", "fillna", "drop_duplicates")


def general_edits(source: Source) -> Iterator[Edit]:
    """Every general edit of a function or module, in no order of likelihood."""
    for node in source.expressions:
        for finder in (_operators, _constants, _parts, _calls, _brackets):
            for fault, new, rarity in finder(node, source):
                text = new if isinstance(new, str) else ast.unparse(new)
                yield Edit(fault, node, (source.replace(node, text),), rarity)
    for statement in source.statements:
        if not source.of(statement).startswith("elif"):
            for fault, new, rarity in _restated(statement, source):
                text = new if isinstance(new, str) else ast.unparse(new)
                yield Edit(fault, statement, (source.restate(statement, text),), rarity)
            yield from _moves(statement, source)
    yield from _whole_divisions(source)
    if isinstance(source.tree, ast.FunctionDef):
        yield from _returns(source)


def _but(node: Any, **fields: Any) -> Any:
    """A shallow copy of a node, with these fields replaced."""
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _other_operators(operator: ast.AST) -> Iterator[tuple[Any, float]]:
    plain, seldom = _OPERATORS.get(type(operator), ([], []))
    yield from ((other(), PLAIN) for other in plain)
    yield from ((other(), USUAL) for other in seldom)


def _operators(node: ast.expr, source: Source) -> Iterator[_Change]:
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op):
            for other, rarity in _other_operators(op):
                is_sign = {type(op), type(other)} == {ast.Add, ast.Sub}
                yield faults.SIGN if is_sign else faults.OPERATOR, _but(node, op=other), rarity
        case ast.Compare(ops=ops):
            for index, each in enumerate(ops):
                for other, rarity in _other_operators(each):
                    changed = [*ops[:index], other, *ops[index + 1 :]]
                    yield faults.COMPARISON, _but(node, ops=changed), rarity
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Mult):
        yield faults.ORDER, _but(node, left=node.right, right=node.left), USUAL
    if getattr(source.parent[node], "test", None) is node:
        yield faults.COMPARISON, f"not {source.operand(node)}", USUAL
        yield faults.EXTRA_OPERATION, "True", UNUSUAL


def _constants(node: ast.expr, source: Source) -> Iterator[_Change]:
    match node:
        case ast.Constant(value=bool() as flag):
            yield faults.CONSTANT, repr(not flag), PLAIN
        case ast.Constant(value=int() | float() as number):
            fault = faults.OFF_BY_ONE if isinstance(number, int) else faults.CONSTANT
            if getattr(source.parent[node], "arg", "") == "axis":
                fault = faults.AXIS
            yield fault, repr(number + 1), PLAIN
            yield fault, repr(number - 1), PLAIN if number else USUAL
            if isinstance(number, int) and number > 4:  # It may cap a loop too soon.
                yield faults.CONSTANT, repr(max(10 * number, 500)), USUAL
            for other in (0, 1, 2 * number, number / 2):
                yield faults.CONSTANT, repr(other), UNUSUAL
            if not number:
                yield faults.CONSTANT, "float('-inf')", UNUSUAL
                yield faults.CONSTANT, "float('inf')", UNUSUAL


def _parts(node: ast.expr, source: Source) -> Iterator[_Change]:
    """Changes that drop an operation, alter a slice's bounds or swap two items."""
    match node:
        case ast.UnaryOp(op=op, operand=operand):
            fault = faults.SIGN if isinstance(op, ast.USub) else faults.COMPARISON
            yield fault, operand, USUAL if isinstance(op, ast.UAdd) else PLAIN
        case ast.Attribute(attr="T", value=operand):
            yield faults.AXIS, operand, PLAIN
        case ast.Attribute() if not is_stored(node):
            yield faults.CALL, f"{source.of(node)}()", 2 * UNUSUAL
        case ast.BinOp(left=left, right=right):
            yield faults.EXTRA_OPERATION, left, USUAL
            yield faults.EXTRA_OPERATION, right, USUAL
        case ast.BoolOp(values=operands) | ast.IfExp(body=operands):
            for operand in operands if isinstance(operands, list) else [operands]:
                yield faults.COMPARISON, operand, USUAL
        case ast.Subscript(value=operand) if not is_stored(node):
            yield faults.EXTRA_OPERATION, operand, UNUSUAL
        case ast.Slice(lower=lower, upper=upper):
            if lower or upper:
                yield faults.RANGE, ":", PLAIN
            if upper is None:
                yield faults.RANGE, _but(node, upper=ast.Constant(-1)), PLAIN
            if lower is None:
                yield faults.RANGE, _but(node, lower=ast.Constant(1)), UNUSUAL
    if isinstance(node, ast.Tuple | ast.List) and len(node.elts) <= 5:
        for first, second in combinations(node.elts, 2):
            yield faults.ORDER, _swapped(source, node, first, second), USUAL


def _swapped(source: Source, whole: ast.AST, first: ast.AST, second: ast.AST) -> str:
    (start, end), one, two = source.span(whole), source.span(first), source.span(second)
    pieces = (start, one[0]), two, (one[1], two[0]), one, (two[1], end)
    return "".join(source.text[a:b] for a, b in pieces)


def _calls(node: ast.expr, source: Source) -> Iterator[_Change]:
    """Changes to a call: a related function, other arguments, or one operand in its place."""
    if name := getattr(node, "attr", None) or getattr(node, "id", None):
        field = "attr" if isinstance(node, ast.Attribute) else "id"
        is_called = source.is_called(node)
        if name in _PARTNER and (is_called or field == "attr"):
            rarity = PLAIN if field == "attr" else USUAL
            yield faults.FUNCTION, _but(node, **{field: _PARTNER[name]}), rarity
        if is_called or field == "attr":
            for family in _FAMILIES.split(", "):
                for other in family.split() if name in family.split() else ():
                    if other != "empty":  # What it holds is left to chance.
                        yield faults.FUNCTION, _but(node, **{field: other}), USUAL
    if not isinstance(node, ast.Call):
        return
    name, given = called_name(node), node.args
    receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
    for operand in [*given[:2], *receiver]:
        if name == "abs":
            is_plain = operand in given[:1]
        else:
            is_plain = name in _TABLE_STEPS and operand in receiver
        yield faults.EXTRA_OPERATION, operand, PLAIN if is_plain else USUAL
    for first, second in combinations(given[:4], 2):
        yield faults.ORDER, _swapped(source, node, first, second), USUAL
    for keyword in node.keywords:
        without = _but(node, keywords=[each for each in node.keywords if each is not keyword])
        is_axis = keyword.arg == "axis"
        yield faults.AXIS if is_axis else faults.ARGUMENTS, without, PLAIN if is_axis else USUAL
    if not given and name == "pop":
        yield faults.ARGUMENTS, _but(node, args=[ast.Constant(0)]), USUAL
    if not given and receiver:
        yield faults.CALL, node.func, USUAL
    if len(given) > 1:
        yield faults.ARGUMENTS, _but(node, args=given[:-1]), UNUSUAL
        yield faults.CALL, _but(node, args=[ast.Tuple(given)]), UNUSUAL
    if len(given) == 2 and name in ("dot", "matmul"):
        yield faults.OPERATOR, ast.BinOp(given[0], ast.Mult(), given[1]), USUAL
    if given and isinstance(node.func, ast.Name):
        index = ast.Tuple(given) if len(given) > 1 else given[0]
        yield faults.CALL, ast.Subscript(node.func, index), UNUSUAL
    for option in _AXES if name in _REDUCTIONS else _OPTIONS.get(name, ()):
        added: Any = ast.parse(f"f({option})", mode="eval").body
        names = {keyword.arg for keyword in added.keywords}
        kept = [keyword for keyword in node.keywords if keyword.arg not in names]
        fault = faults.AXIS if name in _REDUCTIONS else faults.ARGUMENTS
        is_default = option == "how='inner'" and kept == node.keywords
        rarity = PLAIN if name == "merge" and not is_default else USUAL
        yield fault, _but(node, keywords=[*kept, *added.keywords]), rarity


def _brackets(node: ast.expr, source: Source) -> Iterator[_Change]:
    """Changes that move a bracket, as from `(a + b) * c` to `a + b * c`, or into a call."""
    match node:
        case ast.Call(args=[ast.BinOp() as inner, *rest]):
            outside = _but(inner, left=_but(node, args=[inner.left, *rest]))
            yield _regrouped(inner.right), outside, USUAL
    if not isinstance(node, ast.BinOp):
        return
    left, right = node.left, node.right
    if isinstance(left, ast.BinOp):
        yield _regrouped(right), _but(left, right=_but(node, left=left.right)), USUAL
    if isinstance(right, ast.BinOp):
        yield _regrouped(right.right), _but(right, left=_but(node, right=right.left)), USUAL
    if isinstance(left, ast.Call) and left.args:
        inside = [_but(node, left=left.args[0]), *left.args[1:]]
        yield _regrouped(right), _but(left, args=inside), USUAL


def _regrouped(moved: ast.expr) -> Fault:
    return faults.EPSILON if re.search(r"(?i)\beps|\de-\d", ast.unparse(moved)) else faults.BRACKETS


def _restated(statement: ast.stmt, source: Source) -> Iterator[_Change]:
    """Changes to a whole statement, such as removing it, or `=` for `+=`."""
    if not isinstance(statement, ast.Pass):
        yield faults.EXTRA_STATEMENT, "pass", USUAL
    match statement:
        case ast.AugAssign(target=target, op=op, value=value):
            for other, rarity in _other_operators(op):
                is_sign = {type(op), type(other)} == {ast.Add, ast.Sub}
                yield faults.SIGN if is_sign else faults.OPERATOR, _but(statement, op=other), rarity
            name = source.of(target)
            yield faults.UPDATE, f"{name} = {source.of(value)}", USUAL
            yield faults.SHARED, f"{name} = {ast.unparse(ast.BinOp(target, op, value))}", USUAL
        case ast.Assign(targets=[target], value=value) if not isinstance(target, ast.Tuple):
            for symbol in "+-*":
                rarity = USUAL if symbol == "+" else UNUSUAL
                yield faults.UPDATE, f"{source.of(target)} {symbol}= {source.of(value)}", rarity
        case ast.Expr(ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            yield faults.NOT_KEPT, f"{source.of(left)} = {source.of(right)}", USUAL
        case ast.Expr(value=value):
            for name in dict.fromkeys(it.id for it in ast.walk(value) if isinstance(it, ast.Name)):
                yield faults.NOT_KEPT, f"{name} = {source.of(value)}", UNUSUAL
        case ast.Break() | ast.Continue() | ast.Pass():
            yield faults.STATEMENT, "break", UNUSUAL
            yield faults.STATEMENT, "continue", UNUSUAL
        case ast.If(orelse=[]):
            yield faults.STATEMENT, "while" + source.block(statement)[2:], UNUSUAL
        case ast.If(orelse=[_, *_] as rest):
            whole = [_but(statement, orelse=[]), *rest]
            yield faults.MISPLACED, "\n".join(map(ast.unparse, whole)), UNUSUAL


def _moves(statement: ast.stmt, source: Source) -> Iterator[Edit]:
    """Edits that move a statement past its neighbours, out of its block or into the next one."""
    block = source.block_of(statement)
    outer = holder = source.parent[statement]
    at = block.index(statement)
    places = [(each, False) for each in block[max(at - 3, 0) : at]]
    places += [(each, True) for each in block[at + 1 : at + 4]]
    while isinstance(outer, ast.stmt) and outer is not source.tree:
        places += [(outer, False), (outer, True)]
        outer = source.parent[outer]
    inward = [([each], True) for each in block[max(at - 2, 0) : at]]
    inward += [([each], False) for each in block[at + 1 : at + 5]]
    for neighbour, after in inward:
        while neighbour and (body := getattr(neighbour[0], "body", None)):
            neighbour = body[-1:] if after else body[:1]
            places.append((neighbour[0], after))
    gone = source.restate(statement, "pass") if len(block) == 1 else None
    # A loop that always returns in its first pass is seldom meant.
    is_cut_short = isinstance(statement, ast.Return) and isinstance(holder, ast.For | ast.While)
    for beside, after in places:
        arrival = source.insert(source.block(statement), beside, after)
        splices = (gone or Splice(*source.lines(statement), ""), arrival)
        is_likely = is_cut_short and beside is holder and after
        rarity = -USUAL if is_likely else UNUSUAL if beside in block else USUAL
        yield Edit(faults.MISPLACED, statement, splices, rarity)


def _whole_divisions(source: Source) -> Iterator[Edit]:
    """Edits that turn each `/` into `//`, and one that turns all, as code for Python 2 needs."""
    found = {}
    for node in [*source.expressions, *source.statements]:
        if isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Div):
            left = node.left if isinstance(node, ast.BinOp) else node.target
            at = source.text.index("/", source.span(left)[1])
            found[node] = Splice(at, at, "/")
            yield Edit(faults.NOT_WHOLE, node, (found[node],), USUAL / 5)
    if len(found) > 1:
        yield Edit(faults.NOT_WHOLE, next(iter(found)), tuple(found.values()), USUAL)


def _returns(source: Source) -> Iterator[Edit]:
    """Edits that return a value which is only printed or computed."""
    for statement in source.statements:
        match statement if statement is source.block_of(statement)[-1] else None:
            case ast.Expr(ast.Call(ast.Name("print"), [*_, value])) | ast.Expr(value):
                returned = source.restate(statement, f"return {source.of(value)}")
                yield Edit(faults.NOT_RETURNED, statement, (returned,), USUAL)
    last = source.tree.body[-1]
    if isinstance(last, ast.Return) and last.value:
        return
    stored = {source.of(node): node for node in source.expressions if is_stored(node)}
    for name in [*stored, *(each.arg for each in source.tree.args.args)]:
        added = source.insert(f"return {name}", last, not isinstance(last, ast.Return | ast.Raise))
        site = source.statement_of(stored[name]) if name in stored else last
        yield Edit(faults.NOT_RETURNED, site, (added,), USUAL)
