"""Finds which of a student's cells is which of the source's.

An id decides where just one cell has it. Cells get copied and typed again, and Colab can lose
all metadata, so otherwise the text and the order decide.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from .._checks.source.statements import seemingly_bound
from .._checks.written import words
from .notebooks import NamedCell, SourceCell, SourceNotebook

_ALIKE = 0.6
# It only breaks ties: an answer that was written from nothing is known by its place alone.
_IN_ITS_PLACE = 0.01


@dataclass(frozen=True)
class StudentCell(NamedCell):
    """A cell of a student's notebook, with nbgrader's id if it still has one."""

    grade_id: str = ""
    is_skipped: bool = False
    """Whether it has the tag that keeps nbgrader from running a cell."""

    @cached_property
    def text(self) -> str:
        return words(self.source)

    @cached_property
    def lines(self) -> set[str]:
        return _lines(self.source)

    @cached_property
    def names(self) -> set[str]:
        return set(seemingly_bound(self.source))


def match(source: SourceNotebook, cells: Sequence[StudentCell]) -> dict[SourceCell, StudentCell]:
    """The student's cell for each of the source's that is still there."""
    counts = Counter(cell.grade_id for cell in cells)
    by_id = {cell.grade_id: cell for cell in cells if cell.grade_id and counts[cell.grade_id] == 1}
    sure = {given: by_id[given.grade_id] for given in source.cells if given.grade_id in by_id}
    taken = {cell.number for cell in sure.values()}

    def worth(given: SourceCell, cell: StudentCell) -> float:
        if given in sure or cell.number in taken:
            return 10.0 * (sure.get(given) is cell)
        return _likeness(given, cell)

    pairs = _in_order(source.cells, cells, worth) | sure
    # An answer may have been typed again in another place, such as below its test.
    for given in source.cells:
        if given.is_answer and (given not in pairs or worth(given, pairs[given]) < _ALIKE):
            used = {cell.number for cell in pairs.values()}
            free = (cell for cell in cells if cell.number not in used)
            best = max(free, key=lambda cell: worth(given, cell), default=None)
            if best and worth(given, best) >= _ALIKE:
                pairs[given] = best
    return pairs


def is_unchanged(given: SourceCell, cell: StudentCell) -> bool:
    return cell.text == _signs(given).text


@dataclass(frozen=True)
class _Signs:
    """What a source cell is known by."""

    text: str
    lines: set[str]
    names: set[str]


@cache
def _signs(given: SourceCell) -> _Signs:
    # An answer is not expected to keep the lines of the stub.
    lines = _lines(given.released) & _lines(given.solved)
    names = set(seemingly_bound(given.solved)) if given.is_answer and given.is_code else set()
    return _Signs(words(given.released), lines, names)


def _lines(source: str) -> set[str]:
    return {"".join(line.split()) for line in source.split("\n")} - {""}


def _likeness(given: SourceCell, cell: StudentCell) -> float:
    """0 where the cell cannot be this one."""
    signs = _signs(given)
    has_id = bool(given.grade_id) and cell.grade_id == given.grade_id
    if cell.text == signs.text:
        # Of an answer's copies, the one that was worked on counts.
        return has_id + (_ALIKE if given.is_answer else 1.5)
    if cell.is_code != given.is_code and not has_id:
        return 0.0
    shared = len(signs.lines & cell.lines)
    if not given.is_answer:
        # A cell that is taken for a test gets replaced, so it must hold little else.
        share = shared / max(len(signs.lines), len(cell.lines), 1)
        return has_id + share if share >= _ALIKE else 0.0
    share = shared / max(len(signs.lines), 1)
    share = max(share, len(signs.names & cell.names) / max(len(signs.names), 1))
    return has_id * (1 + _ALIKE) + share + _IN_ITS_PLACE


def _in_order(
    source: Sequence[SourceCell],
    cells: Sequence[StudentCell],
    worth: Callable[[SourceCell, StudentCell], float],
) -> dict[SourceCell, StudentCell]:
    """The pairs that are worth the most together, of those that keep the order of both lists."""
    if len(source) == len(cells) and all(
        worth(*pair) > 1 for pair in zip(source, cells, strict=True)
    ):
        return dict(zip(source, cells, strict=True))  # Most notebooks keep their shape.
    # best[i][j] is the most that the first i of the source and the first j cells are worth.
    best = [[0.0] * (len(cells) + 1)]
    for given in source:
        above, row = best[-1], [0.0]
        for j, cell in enumerate(cells):
            row.append(max(row[j], above[j + 1], above[j] + worth(given, cell)))
        best.append(row)
    pairs, i, j = {}, len(source), len(cells)
    while i and j:
        if best[i][j] == best[i][j - 1]:
            j -= 1
        elif best[i][j] == best[i - 1][j]:
            i -= 1
        else:
            i, j = i - 1, j - 1
            pairs[source[i]] = cells[j]
    return pairs
