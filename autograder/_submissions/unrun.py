"""Finds code for a question that no statement ran: in prose, in comments or in another file."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .._checks.cells import Cell

_MARGIN = " \t#>`"
_LONGEST_BODY = 80
_MOST_HEADINGS = 20


def find_unrun(
    name: str, is_variable: bool, texts: Iterable[tuple[str, str]], handout: Sequence[Cell]
) -> str:
    """The first place whose text seems to answer the question, or "". `texts` are by place."""
    given = _lines_of(tuple(cell.source for cell in handout))
    start = rf"{name}[ \t]*=(?!=)[ \t]*" + (r"(?!\.\.\.|None\b)\S" if is_variable else "lambda")
    heading = re.compile(rf"{start}|(?:def|class)[ \t]+{name}\b")
    for place, text in texts:
        lines = [line.strip(_MARGIN) for line in text.split("\n")] if name in text else []
        starts = [index for index, line in enumerate(lines) if heading.match(line)]
        if any(_answers(lines[i : i + _LONGEST_BODY], given) for i in starts[:_MOST_HEADINGS]):
            return place
    return ""


def _answers(lines: list[str], given: frozenset[str]) -> bool:
    """Whether what starts here gives a value, in a line that is not the handout's."""
    first, *rest = lines
    if not first.startswith(("def", "class")) or re.search(r":\s*return\b", first):
        return first not in given
    for line in rest:
        if re.match(r"return[ (]", line) and line not in given:
            return True
        if first.startswith("def") and re.match(r"(def|class) |grader\.check", line):
            if line in given or line.startswith("grader"):
                break
    return False


@lru_cache(maxsize=2)
def _lines_of(sources: tuple[str, ...]) -> frozenset[str]:
    return frozenset(line.strip(_MARGIN) for text in sources for line in text.split("\n"))
