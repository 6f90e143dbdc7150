"""Sums up a search as plain data: its repair, or else how much of the method the answer has."""

from typing import NamedTuple

from .code import Source
from .faults import BORROWED
from .search import Search, Version
from .traces import Trace, doubtful_nodes

Stretch = tuple[int, int, int]
"""A function's number, and a start and an end in its text."""


class Change(NamedTuple):
    """One edit of a repair."""

    fault: str
    stretch: Stretch
    missing: float
    """The share of the work that it adds."""


class Searched(NamedTuple):
    changes: list[Change]
    """Empty where no repair was found."""
    repaired: list[str]
    unstable: list[int]
    """The positions of the checks of stability that the repaired code still fails."""
    steps_shared: float
    """The share of the reference's telling values that the answer computes too."""
    operations_shared: float
    """The share of the reference's operations that its code holds."""
    doubtful: Stretch | None


def summed_up(search: Search, repair: Version | None, unstable: list[int]) -> Searched:
    changes, before = [], 0.0
    for step, after in zip(repair.steps, _versions(repair), strict=True) if repair else ():
        written = search.written(after)
        stretch = (step.function, *step.span())
        changes.append(Change(step.edit.fault.name, stretch, max(written - before, 0)))
        before = max(written, before)
    reference = search.reference
    wanted = reference.operations(reference.sources)
    shared = (wanted & reference.operations(search.answer.sources)).total() / (wanted.total() or 1)
    # An early slip spoils every later value, so the versions with a few edits count too.
    marks = [
        search.steps_shared(it) - search.written(it) - 0.05 * len(it.steps)
        for it in search.examined
        if not any(step.edit.fault in BORROWED for step in it.steps)
    ]
    texts = list(repair.texts) if repair else []
    return Searched(changes, texts, unstable, max([0.0, *marks]), shared, _doubtful(search))


def _versions(repair: Version) -> list[Version]:
    """The answer after each of a repair's edits."""
    return [*(step.before for step in repair.steps[1:]), repair]


def _doubtful(search: Search) -> Stretch | None:
    """The line of an exception, or else the first expression whose value the reference lacks."""
    answer = search.answer
    function, line = answer.raised_at
    for number, source in enumerate(answer.sources):
        for statement in source.statements if number == function else ():
            if statement.lineno == line:
                return number, *source.span(statement)
    if not answer.trace:
        return None
    reference: Trace = search.reference.trace(answer.failing[0])
    for node in doubtful_nodes(answer.trace, reference)[:1] if reference.sources else ():
        owner: Source = next(it for it in answer.sources if node in it.parent)
        return answer.sources.index(owner), *owner.span(node)
    return None
