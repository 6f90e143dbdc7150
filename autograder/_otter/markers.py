"""Finds the answers that staff mark, between otter's question markers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from .._checks.cells import Cell
from .._checks.written import MOST_COMPARED, Answer, added, shows_figure, words

BEGIN, END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_MARKER = re.compile(r"<!--\s*(BEGIN|END) QUESTION\s*-->", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"[*_]*(?:type|write) your answer here, replacing this text\.?[*_]*", re.I
)
_CHECK = re.compile(r"\s*\w+\.check\([^()\n]*\)\s*")
_MOST_BLOCKS = 300

Block = list[Cell]
"""The cells between two markers, or the parts of them."""


def split_at_markers(
    cells: Sequence[Cell], prompts: Collection[str] = ()
) -> tuple[list[Block], list[Cell]]:
    """The blocks, and the cells outside them. Each of `prompts` opens one even with no marker."""
    blocks: list[Block] = []
    current = outside = list[Cell]()
    for cell in cells:
        first, *rest = [cell.source] if cell.is_code else _MARKER.split(cell.source, _MOST_BLOCKS)
        for marker, text in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
            is_prompt = not cell.is_code and words(text) in prompts
            if marker.upper() == "BEGIN" or (is_prompt and (current or current is outside)):
                blocks.append(current := [])
            elif marker:
                current = outside
            if text.strip() or cell.outputs:
                current.append(replace(cell, source=text.strip("\n")))
    return blocks[:_MOST_BLOCKS], outside


def opening(block: Block) -> str:
    """The text by which a block is known."""
    return "" if not block or block[0].is_code else without_placeholder(block[0].source)


def without_placeholder(text: str) -> str:
    return _PLACEHOLDER.sub("", text).strip()


def is_check(cell: Cell) -> bool:
    return cell.is_code and _CHECK.fullmatch(cell.source) is not None


def pair_up(asked: Sequence[str], given: Sequence[str]) -> dict[int, int]:
    """For each asked opening, the place of the given one that it has become."""
    sets = [set(text[:MOST_COMPARED].split()) for text in given]
    ranked = sorted(
        (-len(own & other) / len(own), len(other - own), abs(i - j), i, j)
        for i, own in enumerate(set(text.split()) for text in asked)
        for j, other in enumerate(sets)
        if own and len(own & other) >= 0.6 * len(own)
    )
    # Where none is missing, a block whose text is gone still stands in its place.
    in_place = [(i, i) for i in range(len(asked))] if len(asked) == len(given) else []
    pairs: dict[int, int] = {}
    for i, j in [*(each[3:] for each in ranked), *in_place]:
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def find_marked(
    cells: Sequence[Cell], asked: dict[str, Block], handout: Sequence[Cell]
) -> tuple[dict[str, Answer], Answer]:
    """Each question's answer, and what no question claims."""
    answers, unclaimed = {name: Answer(is_plot=True) for name in asked}, Answer(is_plot=True)
    if not asked:
        return answers, unclaimed
    openings = [opening(block) for block in asked.values()]
    blocks, outside = split_at_markers(cells, set(map(words, openings)) - {""})
    pairs = pair_up(openings, [opening(block) for block in blocks])
    for index, (name, given) in enumerate(asked.items()):
        _add_own(answers[name], blocks[pairs[index]] if index in pairs else [], given)
    strays = [cell for j, block in enumerate(blocks) if j not in pairs.values() for cell in block]
    strays += [cell for cell in outside if not cell.is_code]
    handed_out = split_at_markers(handout)
    _add_own(unclaimed, strays, [*handed_out[1], *(c for block in handed_out[0] for c in block)])
    return answers, unclaimed


def _add_own(answer: Answer, cells: Sequence[Cell], given: Sequence[Cell]) -> None:
    known = {words(cell.source) for cell in given}
    prose = "\n".join(cell.source for cell in given if not cell.is_code)
    lines = {line.strip() for line in prose.split("\n")} - {""}
    for cell in cells:
        is_given = words(cell.source) in known
        if cell.is_code:
            if not is_check(cell) and (not is_given or shows_figure(cell)):
                answer.add(cell)
        elif not is_given:
            text = cell.source
            # An answer that was typed into the prompt's own cell starts as the prompt does.
            if any(text.lstrip().startswith(line) for line in lines if len(line) > 10):
                text = added(text, prose)
            answer.add(replace(cell, source=without_placeholder(text)))
