"""Knows the markers by which otter-assign and nbgrader keep solutions and tests from students.

We remove nothing that they mark, so whatever holds one must not be released.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from .._checks.cells import Cell

_ANYWHERE = r"""
      \b(?:BEGIN|END)[ ](?:SOLUTION|HIDDEN[ ]TESTS?|MARK[ ]SCHEME)\b
    | \#[ ]*(?:BEGIN|END)[ ]+(?:QUESTION|TESTS|PROMPT|IGNORE|PLUGIN)\b
    | \#[ ]?SOLUTION\b(?:[ ]NO[ ]PROMPT|(?![ ]+\w))  # not "# SOLUTION OF THE NORMAL EQUATIONS"
    | \#[ ]IGNORE[ \t]*$
    | \#[ ]*(?:HASHED[ ])?AUTOTEST\b
    | ^[ \t]*(?:BEGIN[ ](?:QUESTION|ASSIGNMENT)|```otter|\#+[ ]*HIDDEN[ #]*)[ \t]*$
    | ^(?:\*\*|<strong>)SOLUTION:?(?:\*\*|</strong>)
    | (?i:\#[ ]*(?:begin|end)[ ]*test[ ]*config)
    | (?i:^[ \t]*\#+[ ]*(?:(?:begin|end)[ ]+(?:solution|hidden[ ]tests)|assignment[ ]config)[ \t]*$)
"""
# In prose these would be headings.
_IN_CODE = r"""
    | (?<=[^\s#])[ ]+\#[ ]?SOLUTION\b
    | (?i:\A\s*(?:\#\#[ ]*(?:test|ignore)[ ]*\#\#|\#+[ ]*hidden[ ]*test[ #]*$))
    | (?i:^[ \t]*\#[ ]*begin[ ]*ignore[ \t]*$)
"""
_IN_RAW_CELLS = r"| (?i:\A\#[ ]+(?:begin|end)[ ]+(?:question|tests|prompt)[ \t]*$)"
_CODE_MARKER = re.compile(_ANYWHERE + _IN_CODE, re.VERBOSE | re.MULTILINE)
_PROSE_MARKER = re.compile(_ANYWHERE + _IN_RAW_CELLS, re.VERBOSE | re.MULTILINE)
_EMPTIED = re.compile(r"NotImplementedError|(?i:your answer (?:here|\())|=\s*\.\.\.")


def marker_in(text: str, is_code: bool) -> str | None:
    """The line of the first marker."""
    if found := (_CODE_MARKER if is_code else _PROSE_MARKER).search(text):
        return text[found.start() : found.start() + 60].strip().partition("\n")[0].strip()
    return None


def markers(cells: Sequence[Cell]) -> Iterator[str]:
    """Where the cells' text has markers, such as "cell 3 has `# HIDDEN`"."""
    for cell in cells:
        if marker := marker_in(cell.source, cell.is_code):
            yield f"{cell.name} has `{marker}`"


def marked_as_solutions(notebook: Path, but: Collection[int] = ()) -> Iterator[str]:
    """The cells that only their metadata gives away. One that holds a stub is left out."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError, TypeError):
        return
    for number, cell in enumerate(cells, 1):
        metadata = cell.get("metadata") or {}
        is_solution = (metadata.get("nbgrader") or {}).get("solution")
        tags = {str(tag).lower() for tag in metadata.get("tags") or []}
        is_solution = is_solution or tags & {"otter_assign_solution_cell", "solution"}
        is_emptied = number in but or _EMPTIED.search("".join(cell.get("source") or ""))
        if is_solution and not is_emptied:
            yield f"cell {number} is marked as a solution in its metadata"


def listed(places: Sequence[str]) -> str:
    return "; ".join(places[:3]) + (f"; and {len(places) - 3} more" if len(places) > 3 else "")
