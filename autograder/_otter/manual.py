"""Names and points for the questions between markers. The zip says nothing of them."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from .._checks.cells import Cell
from .._checks.written import words
from .markers import Block, is_check, opening, pair_up, split_at_markers, without_placeholder
from .record import ManualQuestion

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
        options = [name, f"{name}_manual"] * bool(name)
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
