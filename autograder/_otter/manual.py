"""The questions that staff mark, between otter's markers: their answers, names and points.

The zip says nothing of them, so all this comes from notebooks.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypedDict

from .._checks.cells import Cell
from .._checks.written import FoundAnswer, changes, paragraphs, shows_figure, words

BEGIN, END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_MARKER = re.compile(r"<!--\s*(BEGIN|END) QUESTION\s*-->", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"[*_]*(?:type|write) your answer here, replacing this text\.?[*_]*", re.I
)
_CHECK = re.compile(r"\s*\w+\.check\([^()\n]*\)\s*")
_MOST_BLOCKS = 300

Block = list[Cell]
"""The cells between two markers, or the parts of them."""


class ManualQuestion(TypedDict):
    """A question that staff mark, as it is stored in the assignment's settings."""

    name: str
    block: int
    """Its position among the handout's pairs of markers."""
    opening: str
    points: float | None
    is_declared: bool
    """Whether the points are the master's, and not read from the prompt."""
    model_answer: str


def split_at_markers(
    cells: Sequence[Cell], prompts: Collection[str] = ()
) -> tuple[list[Block], list[Cell]]:
    """The blocks, and the cells outside them. Each of `prompts` opens one even with no marker."""
    blocks: list[Block] = []
    current = outside = list[Cell]()
    for cell in cells:
        first, *rest = [cell.source] if cell.is_code else _MARKER.split(cell.source)
        for marker, text in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
            is_prompt = not cell.is_code and words(text) in prompts
            if marker.upper() == "BEGIN" or (is_prompt and (current or current is outside)):
                if len(blocks) < _MOST_BLOCKS:  # The last one takes the rest.
                    blocks.append([])
                current = blocks[-1]
            elif marker:
                current = outside
            if text.strip() or cell.outputs:
                current.append(replace(cell, source=text.strip("\n")))
    return blocks, outside


def opening(block: Block) -> str:
    """The text by which a block is known."""
    return "" if not block or block[0].is_code else without_placeholder(block[0].source)


def without_placeholder(text: str) -> str:
    return _PLACEHOLDER.sub("", text).strip()


def is_check(cell: Cell) -> bool:
    return cell.is_code and _CHECK.fullmatch(cell.source) is not None


def pair_up(asked: Sequence[str], given: Sequence[str]) -> dict[int, int]:
    """Match the opening texts of the handout's questions with a student's, by their positions."""
    sets = [set(text.split()) for text in given]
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
) -> tuple[dict[str, FoundAnswer], FoundAnswer]:
    """Each question's answer, and what no question claims."""
    answers = {name: FoundAnswer(is_plot=True) for name in asked}
    unclaimed = FoundAnswer(is_plot=True)
    if not asked:
        return answers, unclaimed
    openings = [opening(block) for block in asked.values()]
    blocks, outside = split_at_markers(cells, set(map(words, openings)) - {""})
    pairs = pair_up(openings, [opening(block) for block in blocks])
    # A handout that was learned from the class lacks the `...` that stands for an answer.
    checks = {"...", *(words(cell.source) for cell in handout if is_check(cell))}
    for index, (name, given) in enumerate(asked.items()):
        left = Counter(words(cell.source) for cell in given)
        for place, cell in enumerate(blocks[pairs[index]] if index in pairs else []):
            left[text := words(cell.source)] -= 1
            if not (cell.is_code and text in checks):
                _add(answers[name], cell, left[text] >= 0, _prose(given) if place == 0 else [])
    strays = [cell for j, block in enumerate(blocks) if j not in pairs.values() for cell in block]
    # Code outside the markers is for the tests, unless a question has lost its markers.
    strays += [cell for cell in outside if not cell.is_code or len(pairs) < len(asked)]
    asking, between = split_at_markers(handout)
    known = {words(cell.source): cell for cell in chain(between, *asking)}
    present = {words(cell.source) for cell in chain(outside, *blocks)}
    edited = _prose([cell for text, cell in known.items() if text not in present])
    for cell in strays:
        _add(unclaimed, cell, words(cell.source) in known, edited)
    return answers, unclaimed


def _add(answer: FoundAnswer, cell: Cell, is_given: bool, prose: list[str]) -> None:
    if cell.is_code and (not is_given or shows_figure(cell)):
        answer.add(cell)
    elif not is_given:
        answer.add(replace(cell, source=changes(without_placeholder(cell.source), prose)))


def _prose(cells: Sequence[Cell]) -> list[str]:
    return paragraphs(without_placeholder(cell.source) for cell in cells if not cell.is_code)


# Before otter 4, a prompt kept its settings in a comment.
_OLD_SETTINGS = re.compile(r"<!--\s*BEGIN QUESTION\s*\n(.*?)-->", re.DOTALL)
_NUMBER = re.compile(
    r"\b(?:question|exercise|problem|task|q)\W{0,3}(\d+[a-z]?(?:\.\w{1,2})*)\b", re.I
)
_POINTS = re.compile(
    r"(?:_Points:_|^points:) *(\d+\.?\d*)|\((\d+\.?\d*) (?:points?|pts?|marks?)\.?\)", re.I | re.M
)


def manual_questions(
    handout: Sequence[Cell],
    solution: Sequence[Cell],
    settings: Sequence[Any],
    earlier: Sequence[ManualQuestion],
    taken: Collection[str],
) -> list[ManualQuestion]:
    """`settings` are the master's for each block, if it is known. `taken` names the tests."""
    blocks, solved = split_at_markers(handout)[0], split_at_markers(solution)[0]
    # Marks are stored by name, so a question keeps the one that it had in this results folder.
    before = pair_up([opening(block) for block in blocks], [it["opening"] for it in earlier])
    used = {*taken, *(it["name"] for it in earlier)}
    questions: list[ManualQuestion] = []
    for index, block in enumerate(blocks):
        own = settings[index] if len(settings) == len(blocks) else None
        if own and not own.manual:
            continue  # It has markers only to be shown in the PDF.
        name = re.sub(r"[^\w.-]+", "_", str(own.name) if own else _name(block))[:60].strip("._")
        # The points of a question that has tests too are those of its tests.
        points = own.points if own and name not in taken else None
        known = earlier[before[index]] if index in before else None
        if not own and known and known["is_declared"]:
            points = known["points"]
        is_declared = isinstance(points, int | float)
        options = [name, f"{name}_manual"] if name else []
        options += [f"manual{number + 1}" for number in range(index, index + len(used) + 1)]
        name = next(each for each in options if each not in used)
        used.add(name := known["name"] if known else name)
        questions.append(
            {
                "name": name,
                "block": index,
                "opening": opening(block),
                "points": points if is_declared else _points(block),
                "is_declared": is_declared,
                "model_answer": _own_text(solved[index], block)
                if len(solved) == len(blocks)
                else "",
            }
        )
    return questions


def prompt_in(block: Block) -> str:
    text = "\n\n".join(without_placeholder(cell.source) for cell in block if not cell.is_code)
    return _OLD_SETTINGS.sub("", text).strip()


def _name(block: Block) -> str:
    old = _OLD_SETTINGS.search(text := opening(block))
    if name := old and re.search(r"(?m)^name: *(\S+)", old[1]):
        return name[1]
    number = _NUMBER.search(text[:80])
    return f"q{number[1].replace('.', '_')}" if number else ""


def _points(block: Block) -> float | None:
    text = "\n".join(cell.source for cell in block if not cell.is_code)
    stated = {float(first or second) for first, second in _POINTS.findall(text)}
    return stated.pop() if len(stated) == 1 else None


def _own_text(solved: Block, given: Block) -> str:
    known = {words(cell.source) for cell in given}
    own = (cell for cell in solved if words(cell.source) not in known and not is_check(cell))
    return "\n\n".join(f"```python\n{c.source}\n```" if c.is_code else c.source for c in own)
