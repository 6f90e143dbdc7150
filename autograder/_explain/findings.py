"""Sums up a search as plain data: its repair, or else how much of the method the answer has."""

from typing import NamedTuple

from .faults import BORROWED, MISPLACED, MISSING_OPERATION, REPLACEMENTS, Edit
from .naming import plainest
from .search import Search, Version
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


class Searched(NamedTuple):
    changes: list[Change]
    """Empty where no repair was found."""
    repaired: list[str]
    unstable: list[int]
    """The positions of the checks of stability that the repaired code still fails."""
    method: float
    """How much of the reference's method it has, from 0 to 1: its operations, and their values."""
    doubtful: Stretch | None


def summed_up(search: Search, repair: Version | None, unstable: list[int]) -> Searched:
    changes, before = [], 0.0
    versions = _versions(repair) if repair else []
    for version in versions:
        written, step = search.written(version), version.steps[-1]
        step = step._replace(edit=plainest(step.edit, step.before.sources[step.function]))
        is_far_fetched = _is_far_fetched(step.edit, is_alone=len(versions) == 1)
        stretch = (step.function, *step.span())
        missing = max(written - before, 0) if step.edit.fault in (*BORROWED, *REPLACEMENTS) else 0
        changes.append(Change(step.edit.fault.name, stretch, missing, is_far_fetched))
        before = max(written, before)
    texts = list(repair.texts) if repair else []
    return Searched(changes, texts, unstable, _method(search), _doubtful(search))


def _is_far_fetched(edit: Edit, is_alone: bool) -> bool:
    """A move that needs a further edit, or the reference's step on a value of another shape."""
    if edit.fault is MISPLACED:
        return not is_alone
    return edit.fault is MISSING_OPERATION and edit.rarity >= _FAR


def _method(search: Search) -> float:
    operations = search.reference.share_held(search.reference.operations(search.answer.sources))
    # An early slip spoils every later value, so the versions with a few plain edits count too.
    steps = []
    for version in search.examined:
        if not any(step.edit.fault in BORROWED for step in version.steps):
            if (shared := search.steps_shared(version)) is not None:
                steps.append(max(shared - 0.1 * len(version.steps), 0))
    if not steps:
        return 0.8 * operations
    # After an exception there are no values to go by.
    return max((max(steps) + operations) / 2, 0.75 * operations * bool(search.answer.error))


def _versions(repair: Version) -> list[Version]:
    """The answer after each of a repair's edits."""
    return [*(step.before for step in repair.steps[1:]), repair]


def _doubtful(search: Search) -> Stretch | None:
    """Where an edit mends some cases. Or else an exception's line, or the first doubtful value."""
    answer = search.answer
    better = [it for it in answer.children if len(it.failing) < len(answer.failing)]
    if better:
        step = max(better, key=lambda version: version.merit).steps[0]
        return step.function, *step.span()
    function, line = answer.raised_at
    for number, source in enumerate(answer.sources):
        for statement in source.statements if number == function else ():
            if statement.lineno == line:
                return number, *source.span(statement)
    if answer.trace and search.reference.sources:
        reference = search.reference.trace(answer.failing[0])
        for node in doubtful_nodes(answer.trace, reference)[:1]:
            owner = next(it for it in answer.sources if node in it.parent)
            return answer.sources.index(owner), *owner.span(node)
    return None
