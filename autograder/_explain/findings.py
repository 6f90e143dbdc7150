"""Sums up a search as plain data: its repair, or else how much of the method the answer has."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from .code import Source, is_stored, operation_of
from .faults import (
    BORROWED,
    EXPRESSION,
    MISPLACED,
    MISSING_OPERATION,
    REPLACEMENTS,
    STATEMENT,
)
from .naming import plainest
from .search import Search, Step, Version
from .traces import doubtful_nodes

_FAR = 3.0

Stretch = tuple[int, int, int]
"""A function's number, and a start and an end in its text."""


class Change(NamedTuple):
    """One edit of a repair."""

    fault: str
    stretch: Stretch
    missing: float
    """The share of the work that it adds."""
    is_far_fetched: bool
    """Whether it may only work round the fault, so that the student is not sent to its line."""
    repeats: list[Stretch]
    """Each place that has the fault, where there are several."""


class Searched(NamedTuple):
    """The outcome of a search for a repair, as plain data that workers can share."""

    changes: list[Change]
    """Empty where no repair was found."""
    repaired: list[str]
    unstable: list[int]
    """The positions of the checks of stability that the repaired code still fails."""
    method: float
    """How much of the reference's method it has, from 0 to 1: its operations, and their values."""
    doubtful: Stretch | None


def summed_up(search: Search, repair: Version | None, unstable: list[int]) -> Searched:
    """Reduce a finished search to the changes of its repair, and the share of the method."""
    changes, before = list[Change](), 0.0
    versions = _versions(repair) if repair else []
    for version in versions:
        written, step = search.written(version), version.steps[-1]
        step = step._replace(edit=plainest(step.edit, step.before.sources[step.function]))
        is_far_fetched = _is_far_fetched(step, version, repair.steps if repair else ())
        stretch = (step.function, *step.span())
        missing = max(written - before, 0) if step.edit.fault in (*BORROWED, *REPLACEMENTS) else 0
        change = Change(step.edit.fault.name, stretch, missing, is_far_fetched, _repeats(step))
        if changes and changes[-1].stretch == stretch:  # Two edits of one place are one fault.
            missing += changes.pop().missing
            change = change._replace(fault=EXPRESSION.name, missing=missing)
        changes.append(change)
        before = max(written, before)
    texts = list(repair.texts) if repair else []
    return Searched(changes, texts, unstable, _method(search), _doubtful(search))


def _repeats(step: Step) -> list[Stretch]:
    """Each place that an edit changes, where it mends the same fault in several."""
    if len(step.edit.splices) == 1 or step.edit.fault is MISPLACED:
        return []
    source, found = step.before.sources[step.function], []
    for start, end, _ in step.edit.splices:
        old = source.text[start:end]  # A statement is replaced with its indent and line break.
        start, end = end - len(old.lstrip()), start + len(old.rstrip())
        found.append((step.function, *step.before.first_span(step.function, start, end)))
    return found


def _is_far_fetched(step: Step, after: Version, every: Sequence[Step]) -> bool:
    """Whether an edit shows a sign of working round the fault, which then lies elsewhere."""
    fault = step.edit.fault
    if fault is MISPLACED:
        return len(every) > 1
    if fault in (EXPRESSION, STATEMENT):
        before, now = (_variables_read(it.sources[step.function]) for it in (step.before, after))
        if before - now:  # It does without a value that the student computed.
            return True
    if fault is MISSING_OPERATION and step.edit.rarity >= _FAR:
        return True  # The reference does this to a value of another shape.
    return len(every) > 2 and sum(each.edit.fault in BORROWED for each in every) > 1


def _variables_read(source: Source) -> set[str]:
    """The variables that a function assigns a computed value to, and also reads."""
    computed = set()
    for statement in source.statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) if any(map(operation_of, ast.walk(value))):
                computed.add(name)
    names = (node for node in source.expressions if isinstance(node, ast.Name))
    return computed.intersection(node.id for node in names if not is_stored(node))


def _method(search: Search) -> float:
    """How much of the reference's method the answer has, from 0 to 1."""
    operations = search.reference.share_held(search.reference.operations(search.answer.sources))
    # An early slip spoils every later value, so the versions with a few plain edits count too.
    steps = []
    for version in search.examined:
        if not any(step.edit.fault in BORROWED for step in version.steps):
            if (shared := search.steps_shared(version)) is not None:
                steps.append(max(shared - 0.1 * len(version.steps), 0))
    # Values count for little, since one fault in a loop spoils them all.
    return 0.8 * operations + 0.2 * max(steps, default=operations)


def _versions(repair: Version) -> list[Version]:
    """The answer after each of a repair's edits."""
    return [*(step.before for step in repair.steps[1:]), repair]


def _doubtful(search: Search) -> Stretch | None:
    """The place that staff should look at first, where no repair was found.

    That is where an edit mends some cases, or else the exception's line, or else the first value
    that the reference never computes.
    """
    answer = search.answer
    better = [it for it in answer.children if len(it.failing) < len(answer.failing)]
    if better:
        step = max(better, key=lambda version: version.merit).steps[0]
        return step.function, *step.span()
    function, line = answer.raised_at
    for number, source in enumerate(answer.sources):
        if number == function:
            for statement in source.statements:
                if statement.lineno == line:
                    return number, *source.span(statement)
    if answer.trace and search.reference.sources:
        reference = search.reference.trace(answer.failing[0])
        for node in doubtful_nodes(answer.trace, reference)[:1]:
            owner = next(it for it in answer.sources if node in it.parent)
            return answer.sources.index(owner), *owner.span(node)
    return None
