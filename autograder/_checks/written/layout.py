"""Where the handout asks for each answer, and which of a notebook's cells came from it."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from ..cells import Cell
from ..source.names import is_stub
from ..source.statements import seemingly_bound, split, without_magics
from .release_cells import release_words, role_of

MOST_COMPARED = 20_000
_MAX_MARKERS_IN_A_CELL = 50
_STYLE = r"(?:[ \t*_`#>\"']|</?\w[^<>\n]{0,80}>){0,20}"


class Layout:
    """Where the handout asks for each answer."""

    def __init__(self, handout: Sequence[Cell], names: Sequence[str]) -> None:
        self.cells, self.names = handout, names
        spellings = (r"(?:\\?_|[ -])".join(map(re.escape, name.split("_"))) for name in names)
        any_name = "|".join(f"({spelling})" for spelling in spellings)
        self.marker = re.compile(
            rf"^{_STYLE}(?:your |my )?answer(?: to| for)?[ *_:]{{0,5}}[(\[]?[ `*]{{0,3}}"
            rf"(?:{any_name})(?:[ `*]{{0,3}}[)\]]|(?=[`*]{{0,3}}(?::|[ ]*$)))"
            r"(?:[*_]{1,3}(?=:))? ?:?(?:[*_]{1,3}|</\w+>){0,3}(?:(?<!:):)?[ \t]*",
            re.IGNORECASE | re.MULTILINE,
        )
        self.name_at: dict[int, str] = {}
        self.untouched: dict[str, str] = {}
        for place, cell in enumerate(handout):
            for name, source in self.split(cell.source)[1]:
                self.name_at[place], self.untouched[name] = name, words(source)
        self.plots = {name for place, name in self.name_at.items() if handout[place].is_code}
        self.given = {i: _Traits(cell) for i, cell in enumerate(handout) if i not in self.name_at}
        self.by_text = {text: i for i in self.given if (text := handout[i].source.strip())}
        self.by_role = {role: i for i in self.given if (role := role_of(handout[i]))}
        self.release_words = release_words(handout)
        self.asked = {name for it in self.given.values() for name in it.defined}

    def split(self, source: str) -> tuple[str, list[tuple[str, str]]]:
        """The text before any marker, then each marker's name and the text after it."""
        markers = list(islice(self.marker.finditer(source), _MAX_MARKERS_IN_A_CELL))
        starts = [*(marker.start() for marker in markers), len(source)]
        return source[: starts[0]], [
            (self.names[(marker.lastindex or 1) - 1], source[marker.end() : end])
            for marker, end in zip(markers, starts[1:], strict=True)
        ]

    def places(self, cells: dict[int, Cell]) -> dict[int, int]:
        """The place in the handout of each cell that came from it, edited or not."""
        texts = {index: cell.source.strip() for index, cell in cells.items()}
        places = {i: self.by_text[text] for i, text in texts.items() if text in self.by_text}
        for index, cell in cells.items():
            if index not in places and (role := role_of(cell)) in self.by_role:
                places[index] = self.by_role[role]
        present = {self.cells[place].source.strip() for place in places.values()}
        others = {index: _Traits(cell) for index, cell in cells.items() if index not in places}
        for place, original in self.given.items():
            if others and original.cell.source.strip() not in present:
                likeness, index = max((it.likeness(original), -i) for i, it in others.items())
                if likeness >= 0.6:
                    places[-index] = place
                    del others[-index]
        return places

    def asked_after(self, place: int, present: set[int]) -> str | None:
        """The question whose marker comes next, passing over prose that the student deleted."""
        for later in range(place + 1, len(self.cells)):
            if later in self.name_at or later in present or self.cells[later].is_code:
                return self.name_at.get(later)
        return None


class _Traits:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.words = set(cell.source[:MOST_COMPARED].split())
        self.first_line = cell.source.lstrip().partition("\n")[0].rstrip()
        self.bound = set(seemingly_bound(cell.source)) if cell.is_code else set()

    @cached_property
    def defined(self) -> set[str]:
        """The functions, classes and blank variables of one of the handout's cells."""
        cell = self.cell
        statements = split(cell.name, cell.source, without_magics) if cell.is_code else []
        asked = (each for each in statements if each.is_definition or is_stub(each.node))
        return {name for each in asked for name in each.binds}

    def likeness(self, original: "_Traits") -> float:
        if self.cell.is_code != original.cell.is_code or not original.words:
            return 0
        shared = len(self.words & original.words) / len(original.words)
        same_title = self.first_line == original.first_line and self.first_line.startswith("#")
        return shared + same_title + bool(self.bound & original.defined)


def words(text: str) -> str:
    return " ".join(text.split())
