"""Edits that use recorded values: the answer's other variables, and pieces of the reference.

A piece of the reference is translated into the student's variable names. Two names match if they
held the same values on one case. A name with no match is replaced by its definition.
"""

import ast
import builtins
import difflib
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._checks.source.names import Definition
from .._sandbox.patching import FRACTION, MATRIX, SEQUENCE, TABLE, TEXT, VECTOR, WHOLE
from . import faults
from .code import Source, Splice, called_name, is_stored, is_tight, operation_of, spliced, tokens
from .edits import UNUSUAL, USUAL
from .faults import Edit
from .traces import Trace, is_missing, is_variable

_MODULES = {"np": np, "np.linalg": np.linalg, "math": math}
_HOLE = "\0"
_LONGEST_PIECE, _DEEPEST = 600, 6

# What may be missing around a value, by the forms of value that it suits.
_NUMBERS = (FRACTION, VECTOR, MATRIX)
_WRAPS = [
    (faults.OFF_BY_ONE, "{} + 1", (WHOLE,), USUAL),
    (faults.OFF_BY_ONE, "{} - 1", (WHOLE,), USUAL),
    (faults.SIGN, "-{}", _NUMBERS, USUAL),
    (faults.AXIS, "{}.T", (MATRIX,), USUAL),
    (faults.AXIS, "{}[:, None]", (VECTOR,), UNUSUAL),
    (faults.AXIS, "{}.ravel()", (MATRIX,), UNUSUAL),
    (faults.FACTOR, "2 * {}", _NUMBERS, UNUSUAL),
    (faults.FACTOR, "{} / 2", _NUMBERS, UNUSUAL),
    (faults.NOT_WHOLE, "int({})", (FRACTION,), UNUSUAL + USUAL),
    (faults.WRONG_TYPE, "{}.astype(int)", (VECTOR, MATRIX), UNUSUAL),
    (faults.WRONG_TYPE, "{}.astype(float)", (VECTOR, MATRIX), UNUSUAL),
    (faults.WRONG_TYPE, "list({})", (0, TEXT, SEQUENCE), UNUSUAL),
    (faults.WRONG_TYPE, "np.array({})", (SEQUENCE,), UNUSUAL),
    (faults.WRONG_TYPE, "''.join({})", (SEQUENCE,), UNUSUAL),
    (faults.SHARED, "{}.copy()", (VECTOR, MATRIX, SEQUENCE, TABLE), UNUSUAL),
    (faults.MISSING_OPERATION, "abs({})", _NUMBERS, UNUSUAL),
    (faults.MISSING_OPERATION, "{} ** 2", _NUMBERS, UNUSUAL),
    (faults.MISSING_OPERATION, "{} ** 0.5", _NUMBERS, UNUSUAL),
    (faults.MISSING_OPERATION, "1 - {}", _NUMBERS, UNUSUAL),
    (faults.MISSING_OPERATION, "{}[::-1]", (VECTOR, MATRIX, SEQUENCE), UNUSUAL),
    (faults.MISSING_OPERATION, "{}[::-1, ::-1]", (MATRIX,), UNUSUAL),
    (faults.MISSING_OPERATION, "{}.lower()", (TEXT,), UNUSUAL),
    (faults.MISSING_OPERATION, "{}.reset_index(drop=True)", (TABLE,), UNUSUAL),
    (faults.MISSING_OPERATION, "{}.reset_index()", (TABLE,), UNUSUAL),
    (faults.MISSING_OPERATION, "{}.dropna()", (TABLE,), UNUSUAL),
    (faults.MISSING_OPERATION, "range({})", (WHOLE,), 2 * UNUSUAL),
    (faults.MISSING_OPERATION, "len({})", (VECTOR, SEQUENCE, TEXT), 2 * UNUSUAL),
]


def borrowed_edits(number: int, answer: Trace, reference: Trace) -> list[list[Edit]]:
    """Edits that put pieces of the reference into the answer's function number `number`.

    Returns three lists: replaced expressions, added operations and whole statements.
    """
    kinds: list[list[Edit]] = [[], [], []]
    for lender, source in enumerate(reference.sources):
        if reference.has_run(source.tree):
            for found, edits in zip(
                kinds, _Lender(reference, lender, answer, number).edits(), strict=True
            ):
                found += edits
    return kinds


def wraps(source: Source, answer: Trace) -> Iterator[Edit]:
    """Edits that wrap a value in a missing operation, such as `x.T` or `x + 1`."""
    for node in source.values:
        sorts = {form % 8 for form in answer.forms.get(node, ())}
        for fault, template, suited, rarity in _WRAPS:
            if sorts.intersection(suited):
                text = template.format(source.operand(node))
                yield Edit(fault, node, (source.replace(node, text),), rarity)


def _library_words() -> list[str]:
    owners = (np, np.ndarray, np.linalg, np.random, builtins, str, list, dict, set)
    return sorted({word for owner in owners for word in dir(owner) if not word.startswith("_")})


def _word(node: ast.AST) -> str:
    """The name, attribute or key that a node spells."""
    word = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "value", None)
    return word if isinstance(word, str) else ""


def _called_in(trace: Trace) -> set[str]:
    nodes = (node for source in trace.sources for node in source.nodes)
    return {called_name(node) for node in nodes if isinstance(node, ast.Call)} - {""}


def other_names(source: Source, answer: Trace, reference: Trace, error: str) -> Iterator[Edit]:
    """Edits that swap in another variable, key, constant or function, or a near spelling."""
    forms: dict[str, set[int]] = {each.arg: set() for each in source.tree.args.args}
    for node in filter(is_variable, source.expressions):
        forms.setdefault(source.of(node), set()).update(answer.forms.get(node, ()))
    bound = {*(source.of(it) for it in source.expressions if is_stored(it))}
    bound |= {each.arg for each in source.tree.args.args}
    every = [node for it in [*answer.sources, *reference.sources] for node in it.expressions]
    defined = (
        it.name for each in answer.sources for it in each.nodes if isinstance(it, Definition)
    )
    words = sorted({*filter(None, map(_word, every)), *bound, *defined})
    held = answer.variables[answer.sources.index(source)]
    uncalled = sorted(_called_in(reference) - _called_in(answer))
    constants = dict.fromkeys(it.value for it in every if isinstance(it, ast.Constant))
    for node in source.expressions:
        text, own = source.of(node), answer.forms.get(node, set())
        if (word := _word(node)) and f"'{word}'" in error:
            near = difflib.get_close_matches(word, set(words) - {word}, 3, 0.6)
            near += difflib.get_close_matches(word, set(_library_words()) - {word}, 3, 0.7)
            if isinstance(node, ast.Name):
                near += [f"{it}.{word}" for it, owner in _MODULES.items() if hasattr(owner, word)]
                if word == "numpy":
                    near.append("np")
                if "self" in bound:
                    near.append(f"self.{word}")
            for other in near:
                new = other.join(text.rsplit(word, 1))
                yield Edit(faults.MISSPELT, node, (source.replace(node, new),), -2)
        if isinstance(node, ast.Constant):
            for constant in constants:
                if isinstance(constant, str) == isinstance(node.value, str):
                    splice = source.replace(node, repr(constant))
                    yield Edit(faults.CONSTANT, node, (splice,), UNUSUAL)
        if word and source.is_called(node):
            for name in uncalled:
                new = name.join(text.rsplit(word, 1))
                yield Edit(faults.FUNCTION, node, (source.replace(node, new),), UNUSUAL)
        if source.is_called(node) or {0} == own:
            continue  # It is a function, a module or an object.
        if is_variable(node) or isinstance(node, ast.Constant):
            is_undefined = f"name '{text}'" in error
            for name, its in forms.items():
                is_idle = held.get(name) == {*answer.values.get(node, ())} and len(held[name]) == 1
                if (name in bound or its - {0}) and not is_idle:
                    is_like = bool(own & its) or not (own and its)
                    rarity = USUAL if is_like and is_variable(node) else 2 * UNUSUAL
                    fault = faults.NAME if is_variable(node) else faults.CONSTANT
                    fault = faults.MISSPELT if is_undefined else fault
                    yield Edit(fault, node, (source.replace(node, name),), rarity)


class _Piece(NamedTuple):
    """An expression or a statement, with the tokens that measure its likeness to another."""

    node: Any
    text: str
    words: frozenset[str]
    context: frozenset[str]
    """The other words of its statement's first line, and its place there."""
    is_missing: bool = False


def _piece(node: Any, text: str, source: Source, statement: str) -> _Piece:
    own, parent = tokens(text), source.parent[node]
    around = tokens(statement.partition("\n")[0]) - own
    place = [
        f"{type(parent).__name__} {operation_of(parent)}",
        f"{type(parent).__name__} {list(ast.iter_child_nodes(parent)).index(node)}",
    ]
    return _Piece(node, text, frozenset(own), frozenset([*around, *place]))


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


class _Lender:
    """Makes the edits that borrow from one function of the reference for one of the answer."""

    def __init__(self, reference: Trace, lender: int, answer: Trace, borrower: int) -> None:
        self._reference, self._answer = reference, answer
        self._from, self._to = reference.sources[lender], answer.sources[borrower]
        self._held = answer.variables[borrower]
        self._names = _matching_names(reference, lender, answer, borrower)
        self._texts: dict[ast.AST, str | None] = {}

    def edits(self) -> list[Iterator[Edit]]:
        sites = [node for node in self._to.values if self._answer.forms.get(node) != {0}]
        return [self._replacements(sites), self._surroundings(sites), self._statements()]

    def _pieces(self, nodes: list[Any]) -> Iterator[_Piece]:
        for node in nodes:
            if self._reference.has_run(node) and (text := self._translated(node)):
                parts = (it for it in ast.walk(node) if it in self._reference.values)
                lacking = any(is_missing(it, self._reference, self._answer) for it in parts)
                statement = self._translated(self._from.statement_of(node)) or ""
                yield _piece(node, text, self._from, statement)._replace(is_missing=lacking)

    def _replacements(self, sites: list[Any]) -> Iterator[Edit]:
        source = self._to
        indices = [it for it in source.expressions if _is_index(it, source)]
        lent = [it for it in self._from.expressions if _is_index(it, self._from)]
        for own, theirs in (sites, self._from.values), (indices, lent):
            pieces = list(self._pieces(theirs))
            for site in own:
                it = _piece(site, source.of(site), source, source.of(source.statement_of(site)))
                forms = self._answer.forms.get(site)
                for piece in pieces:
                    near = _likeness(it.words, piece.words), _likeness(it.context, piece.context)
                    if max(near) < 0.2 or piece.text.strip("()") == it.text.strip("()"):
                        continue
                    its = self._reference.forms.get(piece.node)
                    is_other_form = forms and its and not _are_alike(forms, its)
                    rarity = 4 - 2.8 * max(near) - 1.7 * min(near) + 0.8 * bool(is_other_form)
                    rarity += 0.4 * (not piece.is_missing) + len(piece.words) / 40
                    if own is indices:
                        splice = Splice(*source.span(site), piece.text)
                    else:
                        splice = source.replace(site, piece.text)
                    yield Edit(faults.EXPRESSION, site, (splice,), rarity)

    def _surroundings(self, sites: list[Any]) -> Iterator[Edit]:
        """Edits that apply an operation of the reference to one of the answer's values."""
        for hole, template, is_lacking in self._templates():
            marks, forms = self._reference.telling_of(hole), self._reference.forms.get(hole, set())
            for site in sites:
                if not marks.isdisjoint(self._answer.values.get(site, ())):
                    rarity = -1.0
                elif _are_alike(forms, self._answer.forms.get(site, set())):
                    rarity = 1.8
                else:
                    rarity = 3.0
                text = template.replace(_HOLE, self._to.operand(site))
                rarity += 1.5 * (not is_lacking) + len(template) / 100
                yield Edit(faults.MISSING_OPERATION, site, (self._to.replace(site, text),), rarity)

    def _templates(self) -> Iterator[tuple[Any, str, bool]]:
        """The reference's expressions with a hole for one operand, up to three levels down."""
        source = self._from
        for hole in source.values:
            outer = source.parent[hole]
            for _ in range(3 if self._reference.forms.get(hole, {0}) != {0} else 0):
                if source.is_called(outer):
                    outer = source.parent[outer]
                if not isinstance(outer, ast.expr) or outer not in self._reference.values:
                    break
                if not is_stored(outer) and (template := self._with_children(outer, hole, 0)):
                    yield hole, template, is_missing(outer, self._reference, self._answer)
                outer = source.parent[outer]
        for statement in source.statements:
            if isinstance(statement, ast.AugAssign) and (text := self._translated(statement.value)):
                operation = ast.BinOp(ast.Name(_HOLE), statement.op, ast.Name(f"({text})"))
                is_lacking = is_missing(statement.target, self._reference, self._answer)
                yield statement.target, ast.unparse(operation), is_lacking

    def _statements(self) -> Iterator[Edit]:
        """Edits that insert a statement of the reference, or put it in place of the student's."""
        source = self._to
        own = [it for it in source.statements if not source.of(it).startswith("elif")]
        lent = [it for it in self._from.statements if not self._from.of(it).startswith("elif")]
        words = {it: frozenset(tokens(source.of(it))) for it in own}
        for piece in self._pieces(lent):
            block = " " * piece.node.col_offset + piece.text
            block = "\n".join(line[piece.node.col_offset :] for line in block.split("\n"))
            likeness = {it: _likeness(words[it], piece.words) for it in own}
            rarity = 0.8 * (not piece.is_missing) + len(piece.text) / 150
            # A step that the answer has already is seldom the one that it lacks.
            is_there = max(likeness.values())
            for statement in own:
                if (
                    isinstance(piece.node, ast.Return)
                    and statement is not source.block_of(statement)[-1]
                ):
                    continue  # It would pass over the student's code.
                new = source.restate(statement, block)
                yield Edit(
                    faults.STATEMENT, statement, (new,), rarity + 3 - 2.5 * likeness[statement]
                )
                if not isinstance(piece.node, ast.Return):
                    new = source.insert(block, statement, after=False)
                    yield Edit(faults.MISSING_BEFORE, statement, (new,), rarity + 1.5 * is_there)
                if statement is source.block_of(statement)[-1]:
                    new = source.insert(block, statement, after=True)
                    yield Edit(faults.MISSING_AFTER, statement, (new,), rarity + 1.5 * is_there)

    def _translated(self, node: Any, depth: int = 0) -> str | None:
        """A node of the reference in the answer's names.

        None if it needs something the answer lacks.
        """
        if node not in self._texts:
            self._texts[node] = None  # A definition may lead back to itself.
            text = self._variable_for(node, depth) or self._with_children(node, None, depth)
            self._texts[node] = text if text and len(text) < _LONGEST_PIECE else None
        return self._texts[node]

    def _variable_for(self, node: Any, depth: int) -> str | None:
        """The answer's variable that holds this node's value, or else the name's definition."""
        if not isinstance(node, ast.expr) or isinstance(node, ast.Constant):
            return None
        name = self._from.of(node)
        matched = self._names.get(name) if is_variable(node) else None
        if is_stored(node):
            return matched
        if marks := self._reference.telling_of(node):
            holders = [
                it for it, held in self._held.items() if len(marks & held) > 0.8 * len(marks)
            ]
            if holders:
                return matched if matched in holders else holders[0]
        if matched or not isinstance(node, ast.Name):
            return matched
        value, index = self._definition(node) if depth < _DEEPEST else (None, "")
        text = self._translated(value, depth + 1) if value else None
        return text and (text if is_tight(text) else f"({text})") + index

    def _definition(self, name: ast.Name) -> tuple[ast.expr | None, str]:
        """The value that the last assignment above gives this name, and its index in that value."""
        source = self._from
        above = source.statement_of(name).lineno
        stores = [it for it in source.expressions if _stores(it, name.id) and it.lineno < above]
        for store in stores[-1:]:
            match source.parent[store], source.statement_of(store):
                case ast.Assign(value=value), _:
                    return value, ""
                case ast.Tuple(elts=names), ast.Assign(value=ast.Tuple(elts=values)):
                    return dict(zip(names, values, strict=False)).get(store), ""
                case ast.Tuple(elts=names), ast.Assign(value=value):
                    return value, f"[{names.index(store)}]"
        return None, ""

    def _with_children(self, node: Any, hole: Any, depth: int) -> str | None:
        """A node's text with each of its children translated, and `_HOLE` in place of `hole`."""
        source = self._from
        if isinstance(node, ast.Name):
            return node.id  # It is a library's, or is bound within the piece.
        if isinstance(node, ast.JoinedStr):
            return source.of(node)
        start, splices = source.span(node)[0], []
        for child in _placed_children(node):
            if child is hole:
                text: str | None = _HOLE
            elif hole is not None and hole in ast.walk(child):
                text = self._with_children(child, hole, depth)
            else:
                text = self._translated(child, depth)
            if text is None:
                return None
            first, last = source.span(child)
            splices.append(Splice(first - start, last - start, text))
        return spliced(source.of(node), splices)


def _stores(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name and is_stored(node)


def _placed_children(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr | ast.stmt):
            yield child
        else:
            yield from _placed_children(child)


def _is_index(node: ast.AST, source: Source) -> bool:
    """Whether a node is a slice, or the index of a subscript."""
    parts = getattr(node, "elts", [node])
    return ast.Slice in map(type, parts) or getattr(source.parent[node], "slice", None) is node


def _are_alike(first: set[int], second: set[int]) -> bool:
    return bool(first & second) or (first | second) == {WHOLE, FRACTION}


def _matching_names(reference: Trace, lender: int, answer: Trace, borrower: int) -> dict[str, str]:
    """Map each variable of the reference to the answer's variable that plays the same part."""
    theirs, own = reference.sources[lender], answer.sources[borrower]
    scores: dict[tuple[str, str], float] = defaultdict(float)
    if theirs.tree.name == own.tree.name:
        for first, second in zip(theirs.tree.args.args, own.tree.args.args, strict=False):
            scores[first.arg, second.arg] += 10
    roles = _roles(theirs, reference), _roles(own, answer)
    for name, role in roles[0].items():
        marks = reference.variables[lender].get(name, set()) - {0}
        for other, its in roles[1].items():
            held = answer.variables[borrower].get(other, set()) - {0}
            shared = marks & held
            score = len(shared) / (len(marks | held) or 1) + bool(shared & reference.telling)
            score += 0.9 * (name.lower() == other.lower())
            if score or any(isinstance(it, str) for it in role & its):
                scores[name, other] += score + 0.25 * len(role & its)
    names: dict[str, str] = {}
    for (name, other), score in sorted(scores.items(), key=lambda each: -each[1]):
        if score >= 0.5 and name not in names and other not in names.values():
            names[name] = other
    return names


def _roles(source: Source, trace: Trace) -> dict[str, set[Any]]:
    """Clues to each variable's part: its shape, its origin, and whether it is returned."""
    roles: dict[str, set[Any]] = {each.arg: set() for each in source.tree.args.args}
    stored = [node for node in source.expressions if is_variable(node) and is_stored(node)]
    roles |= {source.of(node): set() for node in stored}
    for node in filter(is_variable, source.expressions):
        if (role := roles.get(source.of(node))) is None:
            continue
        role.update(list(trace.forms.get(node, ()))[:1])
        statement, parent = source.statement_of(node), source.parent[node]
        if isinstance(statement, ast.For) and is_stored(node):
            role.add(f"loop {statement.col_offset}")
        elif isinstance(statement, ast.Return) and statement in (parent, source.parent[parent]):
            role.add(f"result {getattr(parent, 'elts', [node]).index(node)}")
        elif isinstance(parent, ast.AugAssign) and is_stored(node):
            role.add("total")
        elif isinstance(statement, ast.Assign) and is_stored(node):
            index = f"[{parent.elts.index(node)}]" if isinstance(parent, ast.Tuple) else ""
            value = statement.value
            if index and isinstance(value, ast.Tuple) and len(value.elts) == len(parent.elts):
                value, index = value.elts[parent.elts.index(node)], ""
            if not isinstance(value, ast.Constant):
                origin = re.sub(r"^len\((\w+)\)$", r"\1.shape[0]", source.of(value)) + index
                # It says more than the others, so it counts several times.
                role.update(f"{origin} {count}" for count in range(5))
    return roles
