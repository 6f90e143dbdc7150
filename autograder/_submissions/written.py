"""Finds the answers that staff mark, from a notebook's visible text alone.

Each of the student's cells is a marker's, the handout's, or new. A new cell belongs to the marker
before it, or else to the marker that the handout has in that place.
"""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from .._checks.source.names import is_stub
from .._checks.source.statements import seemingly_bound, split, without_magics
from .._markup import MAX_CHARACTERS, render_markdown
from .._notebook import Cell
from .._store.written import WrittenAnswer

MAX_FIGURES = 12
MAX_FIGURE_BYTES = 10_000_000
_MAX_MARKERS_IN_A_CELL = 50

_STYLE = r"(?:[ \t*_`#>\"']|</?\w[^<>\n]{0,80}>){0,20}"
_PLACEHOLDER = re.compile(
    r"(?:#[ \t]?)?[*_]{0,3}(?:(?:type|write) your answer|your code) here\.{0,3}[*_]{0,3}", re.I
)
_DATA_URI = re.compile(r"data:(image/[\w+]+);base64,([\w+/=]+)")
_PASTED = re.compile(
    r"!\[[^\]\n]{0,200}\]\((?:attachment|data):[^)\n]{0,300}\)"
    r"|<img\b[^<>]{0,300}(?:attachment|data):[^<>]{0,300}>"
)
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif", b"RIFF": "webp"}


def find_written(
    cells: Sequence[Cell],
    handout: Sequence[Cell],
    names: Sequence[str],
    notebook: Path | None = None,
    root: Path | None = None,
) -> tuple[dict[str, WrittenAnswer], dict[str, bytes]]:
    """Each name's answer, and the figure files that the answers list."""
    if not names:
        return {}, {}
    layout = _layout(tuple(handout), tuple(names))
    if len(cells) == 1 and cells[0].is_code:
        cells = list(_script_cells(cells[0], layout))
    drafts = {name: _Draft(name in layout.plots) for name in names}
    for name, cell in _answer_cells(cells, layout):
        if cell.figures or _words(cell.source) != layout.untouched.get(name):
            drafts[name].add(cell)
    files = {name: image for draft in drafts.values() for name, image in draft.figures.items()}
    return {name: draft.answer() for name, draft in drafts.items()}, files


class _Layout:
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
                self.name_at[place], self.untouched[name] = name, _words(source)
        self.plots = {name for place, name in self.name_at.items() if handout[place].is_code}
        self.given = {i: _Traits(cell) for i, cell in enumerate(handout) if i not in self.name_at}
        self.by_text = {text: i for i in self.given if (text := handout[i].source.strip())}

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
        present = set(texts.values())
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


_layout = lru_cache(maxsize=2)(_Layout)


class _Traits:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.words = set(cell.source[:MAX_CHARACTERS].split())
        self.first_line = cell.source.lstrip().partition("\n")[0].rstrip()
        self.bound = set(seemingly_bound(cell.source)) if cell.is_code else set()

    @cached_property
    def defined(self) -> set[str]:
        return _defined(self.cell)

    def likeness(self, original: "_Traits") -> float:
        if self.cell.is_code != original.cell.is_code or not original.words:
            return 0
        shared = len(self.words & original.words) / len(original.words)
        same_title = self.first_line == original.first_line and self.first_line.startswith("#")
        return shared + same_title + bool(self.bound & original.defined)


def _defined(cell: Cell) -> set[str]:
    """The functions, classes and blank variables of one of the handout's cells."""
    statements = split(cell.name, cell.source, without_magics) if cell.is_code else []
    asked = (each for each in statements if each.is_definition or is_stub(each.node))
    return {name for each in asked for name in each.binds}


def _answer_cells(cells: Sequence[Cell], layout: _Layout) -> Iterator[tuple[str, Cell]]:
    """The parts of the notebook that answer each question, less the handout's own words."""
    pieces = [("", []) if it.source in layout.by_text else layout.split(it.source) for it in cells]
    places = layout.places({i: cell for i, cell in enumerate(cells) if not pieces[i][1]})
    present = set(places.values())
    marked = {name for _, parts in pieces for name, _ in parts}
    place_of = {name: place for place, name in layout.name_at.items()}
    # Prose that is missing may have been merged into a marker's cell.
    absent = [
        layout.split(cell.source)[0].strip()
        for place, cell in enumerate(layout.cells)
        if place not in present and not cell.is_code
    ]
    current = None
    for index, (cell, (before, parts)) in enumerate(zip(cells, pieces, strict=True)):
        if parts:
            current, first = parts[0]
            is_code = cell.is_code and not cell.source.lstrip().startswith("*")
            if above := _added(before, "\n".join(absent)):
                parts[0] = current, f"{above}\n\n{first}"
            for current, source in parts:
                for prose in filter(None, absent):
                    source = source.replace(f"\n{prose}", "")
                if is_code and source.partition("\n")[0].strip() and not above:
                    source = f"# {source}"  # What followed the marker in its comment.
                yield current, replace(cell, source=source, is_code=is_code)
        elif index in places:
            current = layout.asked_after(places[index], present)
            prompt = layout.cells[places[index]]
            if current and not cell.is_code and cell.source != prompt.source:
                figures = tuple(figure for figure in cell.figures if figure not in prompt.figures)
                added = _added(cell.source, prompt.source)
                yield current, replace(cell, source=added, figures=figures)
        elif current:
            # Where two markers are neighbours and the second is gone, the kind of cell decides.
            following = layout.name_at.get(place_of.get(current, -2) + 1)
            fits = (following in layout.plots) == cell.is_code != (current in layout.plots)
            if following and following not in marked and fits:
                current = following
            yield current, cell


def _added(source: str, original: str) -> str:
    """What was typed into a text. A line that was only touched up is not an answer."""
    given = [line.strip() for line in original.splitlines() if line.strip()]
    added = []
    for line in source.splitlines()[:MAX_CHARACTERS]:
        kept = max(
            (known for known in given if line.strip().startswith(known)), key=len, default=""
        )
        if kept and (len(kept) > 10 or kept == line.strip()):
            given.remove(kept)
            added.append(line.strip().removeprefix(kept).strip())
        elif len(line) > 1000 or not get_close_matches(line, given, n=1, cutoff=0.9):
            added.append(line)
    return "\n".join(added).strip()


def _script_cells(script: Cell, layout: _Layout) -> Iterator[Cell]:
    """A cell for each marker in a script, as Jupyter, Jupytext, Colab or a person writes one."""
    openings = {_bare(cell.source.lstrip().partition("\n")[0]) for cell in layout.cells} - {""}
    asked = {name for cell in layout.cells for name in _defined(cell)}
    markers = layout.marker.finditer(script.source)
    for marker, (name, source) in zip(markers, layout.split(script.source)[1], strict=False):
        is_plot = name in layout.plots
        in_comment = marker[0].lstrip().startswith("#")
        first, *rest = source.split("\n")
        lines = [first]
        for line in rest:
            if is_plot:
                ends = line.startswith(("# In[", "# %%", '"""'))
                ends |= not asked.isdisjoint(seemingly_bound(line))
            else:
                ends = in_comment and line.strip()[:1] not in ("", "#")
            if ends or (_bare(line) in openings and not (is_plot and line[:1] != "#")):
                break
            if not line.startswith(("# In[", "# %%")):
                lines.append(line)
        text = "\n".join(lines)
        if not is_plot:
            text = _uncommented(text) if in_comment else re.split("\"\"\"|'''", text)[0]
        yield Cell(1, is_plot, f"{marker[0]}{text}", script.figures if is_plot else ())


@dataclass
class _Draft:
    """One answer, as its cells are found."""

    is_plot: bool
    markdown: dict[str, str] = field(default_factory=dict)
    """By each part's text, so that a copied cell counts once."""
    figures: dict[str, bytes] = field(default_factory=dict)
    unshown: int = 0

    def add(self, cell: Cell) -> None:
        text = cell.source
        saved = list(cell.figures) if cell.is_code or "attachment:" in text else []
        if not cell.is_code:
            saved += _DATA_URI.findall(text)
            text = _PASTED.sub("", _DATA_URI.sub("data:", text))
        for kind, content in saved:
            self._add_figure(kind, content)
        text = _PLACEHOLDER.sub("", text).strip("\n").rstrip()
        if not text.strip("*_#. \t\n"):
            return
        is_comment = all(line.lstrip()[:1] in ("", "#") for line in text.splitlines())
        if not cell.is_code:
            self.markdown[text.strip()] = text.strip()
        elif is_comment and not self.is_plot:
            self.markdown[_uncommented(text).strip()] = _uncommented(text).strip()
        else:
            fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
            self.markdown[text] = f"{fence}\n{text}\n{fence}"

    def _add_figure(self, kind: str, content: str) -> None:
        try:
            is_source = content.lstrip().startswith("<")
            image = content.encode() if is_source else base64.b64decode(content)
        except ValueError:
            image = b""
        extension = next((it for start, it in _SIGNATURES.items() if image.startswith(start)), None)
        if kind == "image/svg+xml" and b"<svg" in image:
            extension = "svg"
        if extension and len(image) <= MAX_FIGURE_BYTES and len(self.figures) < MAX_FIGURES:
            self.figures[f"{_digest(image)}.{extension}"] = image
        else:
            self.unshown += 1

    def answer(self) -> WrittenAnswer:
        if self.unshown:
            note = f"[Figures not shown, being damaged, too large or too many: {self.unshown}.]"
            self.markdown[note] = note
        text = "\n\n".join(self.markdown)
        return {
            "text": text[:MAX_CHARACTERS],
            "html": render_markdown("\n\n".join(self.markdown.values())) if text else "",
            "figures": list(self.figures),
            "digest": _digest("\0".join([text, *self.figures]).encode()),
        }


def _uncommented(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*# ?", "", text)


def _bare(line: str) -> str:
    return line.strip("#\"' \t")


def _words(text: str) -> str:
    return " ".join(text.split())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
