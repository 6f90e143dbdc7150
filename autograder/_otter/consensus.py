"""Where no handout is at hand, what most submissions have in common stands in for it."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from .._checks.cells import Cell
from .._errors import Ungradable
from .._notebook import read_cells
from .._settings import Limits
from .._submissions.submission import SubmittedFile
from .._submissions.unpack import unpack
from .markers import BEGIN, END, Block, is_check, opening, split_at_markers

SAMPLE = 15
_IMPORT = re.compile(r"(?m)^(?:import|from) [\w., *]{1,200}")


def common_cells(submissions: Sequence[Sequence[SubmittedFile]], limits: Limits) -> list[Cell]:
    """The imports, the checks and the prose. No answer is among them."""
    notebooks = [cells for files in submissions if (cells := _notebook(files, limits))]
    if not notebooks:
        return []
    split = [split_at_markers(cells)[0] for cells in notebooks]
    counts = Counter(text for cells in notebooks for text in set(_texts(cells)))
    counts.update(text for blocks in split for text in {c.source for b in blocks for c in b})
    common = {text for text, count in counts.items() if 2 * count >= len(notebooks)}
    # A student may lose a marker or edit a prompt, but most will not lose or edit the same one.
    sizes = Counter(map(len, split))
    cells, blocks = max(
        zip(notebooks, split, strict=True),
        key=lambda it: (sizes[len(it[1])], len(it[1]), sum(counts[opening(b)] for b in it[1])),
    )
    found = [Cell(c.number, True, text) for c in cells for text in _texts([c]) if text in common]
    if blocks and len(notebooks) > 2:
        # Any other prose outside the markers may be a misplaced answer.
        prose = Counter(
            t
            for it in notebooks
            for t in dict.fromkeys(c.source for c in split_at_markers(it)[1] if not c.is_code)
        )
        found += [Cell(0, False, t) for t, count in prose.items() if 2 * count > len(notebooks)]
    for block in blocks:
        number = block[0].number if block else 0
        prompts = _prompts(block, common if len(notebooks) > 2 else set())
        found += [Cell(number, False, text) for text in (BEGIN, *prompts, END)]
    return sorted(found, key=lambda cell: cell.number)


def _prompts(block: Block, common: set[str]) -> list[str]:
    """The last cell is an answer, however many agree on it."""
    between = [cell for cell in block if not is_check(cell)][1:-1]
    shared = takewhile(lambda cell: not cell.is_code and cell.source in common, between)
    return [opening(block), *(cell.source for cell in shared)]


def _texts(cells: Sequence[Cell]) -> Iterator[str]:
    for cell in cells:
        if cell.is_code:
            yield from [cell.source] if is_check(cell) else _IMPORT.findall(cell.source)


def _notebook(files: Sequence[SubmittedFile], limits: Limits) -> list[Cell]:
    with tempfile.TemporaryDirectory(prefix="autograder-") as folder:
        try:
            unpack(files, Path(folder), limits)
            paths = [path for path in sorted(Path(folder).rglob("*.ipynb")) if path.is_file()]
            return [Cell(c.number, c.is_code, c.source) for p in paths[:1] for c in read_cells(p)]
        except Ungradable:
            return []
