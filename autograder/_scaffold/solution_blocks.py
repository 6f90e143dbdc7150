"""Reads nbgrader's `### BEGIN SOLUTION` blocks as exercises, in a notebook that has no tests."""

import ast
import re
from dataclasses import replace

from .._checks.cells import Cell
from .exercises import comments

_EDGE = re.compile(r"#+ *(BEGIN|END) SOLUTION[ #]*")
_MARKS = {"BEGIN": "# YOUR CODE STARTS HERE", "END": "# YOUR CODE ENDS HERE"}


def with_exercise_marks(cell: Cell) -> Cell:
    """The cell with our marks around each block, or as it is unless its blocks are all whole.

    nbgrader shows students nothing of a block, so the comments in one are no hints, and go.
    """
    if not (cell.is_code and _EDGE.search(cell.source)):
        return cell
    try:
        body = ast.parse(cell.source).body
    except (SyntaxError, ValueError):  # A magic may hold an answer, and would be left in.
        return cell
    lines: dict[int, str] = dict(enumerate(cell.source.split("\n"), 1))
    is_inside = False
    for number, comment in comments(cell.source, body).items():
        before = lines[number].removesuffix(comment)
        if (edge := _EDGE.fullmatch(comment.rstrip())) and not before.strip():
            if is_inside == (edge[1] == "BEGIN"):
                return cell
            lines[number], is_inside = before + _MARKS[edge[1]], not is_inside
        elif is_inside and before.strip():
            lines[number] = before.rstrip()
        elif is_inside:
            del lines[number]
    return cell if is_inside else replace(cell, source="\n".join(lines.values()))
