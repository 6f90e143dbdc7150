"""Finds the answers that staff mark, from a notebook's visible text alone.

The hand-in cell and the grader both use `find_answers`. A `Layout` knows where the handout asks for
each answer, and `role_of` knows the cells that a release adds, whichever release it was.

Each of the student's cells is a marker's, the handout's, or new. A new cell belongs to the marker
before it, or else to the marker that the handout has in that place (`claims`). A script, as
Jupyter, Jupytext, Colab or a person writes one, is first cut into cells (`script_cells`).
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from .cells import Cell, Output
from .links import pictures_in
from .source.names import is_stub
from .source.statements import seemingly_bound, split, without_magics

_RELEASE_PROSE = re.compile(
    r"\s*(?:(?P<points>\| Question \| Points \|)|(?P<ending>## Hand in[ \t]*$))", re.M
)
_CALL = re.compile(r"(?:await )?(hand_in)\(grader\b.*\)|grader\.(check\(.*\))")

# Notebooks from version 1's releases hold these sentences.
EARLIER_ENDING = """\
## Hand in

Save the notebook, then run the cell below. It warns of anything that would cost you points, and
makes the zip to hand in. On Colab, hand in the notebook itself:
*File > Download > Download .ipynb*."""
_EARLIER_WORDING = f"""{EARLIER_ENDING}
An answer that uses any of these modules gets no points.
Set-up: run this cell first. On Colab it asks for the zip that this notebook came in.
Public checks only. Hidden ones decide the points."""
_WORD = re.compile(r"`[^`\n]*`|[\w-]+[ =]{1,2}\d[\d.]*|([a-z]{4,})")


def role_of(cell: Cell) -> str:
    """A name that every release's version of this cell shares. It is empty for other cells."""
    if not cell.is_code:
        opening = _RELEASE_PROSE.match(cell.source)
        return (opening and opening.lastgroup) or ""
    if "grader" not in cell.source:
        return ""
    if "hwcheck" in cell.source and "otter.Notebook(" in cell.source:
        return "set-up"
    code = [line for line in map(str.strip, cell.source.split("\n")) if line[:1] not in ("", "#")]
    call = _CALL.fullmatch(code[0]) if len(code) == 1 else None
    return (call[1] or call[2]) if call else ""


def release_words(handout: Iterable[Cell]) -> set[str]:
    """The words of the prose that releases add."""
    prose = (cell.source for cell in handout if role_of(cell) and not cell.is_code)
    return set(_plain_words("\n".join([_EARLIER_WORDING, *prose])))


def typed_into(cell: Cell, known: set[str]) -> str:
    """The paragraphs that a student added to a release's prose."""
    # A heading's first paragraph is the release's, in whatever words.
    paragraphs = re.split(r"\n\s*\n", cell.source.strip())[1 + (role_of(cell) == "ending") :]
    return "\n\n".join(each for each in paragraphs if not is_worded_from(each, known))


def is_worded_from(text: str, known: set[str]) -> bool:
    words = _plain_words(text)
    return 2 * sum(word in known for word in words) > len(words)


def _plain_words(text: str) -> list[str]:
    """Less the names and versions, which differ between releases."""
    return [word for word in _WORD.findall(text[:20_000].lower()) if word]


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


def claims(cells: Sequence[Cell], layout: Layout) -> Iterator[tuple[str | None, Cell]]:
    """The student's own parts of the notebook, each with the question that claims it, if any."""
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
    absent.append(EARLIER_ENDING)
    current = None
    for index, (cell, (before, parts)) in enumerate(zip(cells, pieces, strict=True)):
        if parts:
            current, first = parts[0]
            is_code = cell.is_code and not cell.source.lstrip().startswith("*")
            if above := added(before, "\n".join(absent)):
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
            if cell.is_code or cell.source == prompt.source:
                continue
            if role_of(cell):
                yield None, replace(cell, source=typed_into(cell, layout.release_words))
            else:
                yield current, replace(cell, source=added(cell.source, prompt.source))
        elif role_of(cell):
            current = None
        else:
            # Where two markers are neighbours and the second is gone, the kind of cell decides.
            following = layout.name_at.get(place_of.get(current or "", -2) + 1)
            fits = (following in layout.plots) == cell.is_code != (current in layout.plots)
            if following and following not in marked and fits:
                current = following
            yield current, cell


def added(source: str, original: str) -> str:
    """What was typed into a text. A line that was only touched up is not an answer."""
    given = [line.strip() for line in original.splitlines() if line.strip()]
    lines = []
    for line in source.splitlines()[:MOST_COMPARED]:
        kept = max(
            (known for known in given if line.strip().startswith(known)), key=len, default=""
        )
        if kept and (len(kept) > 10 or kept == line.strip()):
            given.remove(kept)
            lines.append(line.strip().removeprefix(kept).strip())
        elif len(line) > 1000 or not get_close_matches(line, given, n=1, cutoff=0.9):
            lines.append(line)
    return "\n".join(lines).strip()


_SCRIPT_PROSE = re.compile(r'''^(?:#.*\n?)+|^"""(?s:(.*?))"""''', re.MULTILINE)
_EXPORTERS = re.compile(
    r"!|In\[|%%|\||-\*-|coding[:=]|Automatically generated|Original file is|Hand in$"
    r"|\S+\.ipynb$|https://colab\."
)


def script_cells(script: Cell, layout: Layout) -> Iterator[Cell]:
    """A cell for each marker."""
    openings = {_bare(cell.source.lstrip().partition("\n")[0]) for cell in layout.cells} - {""}
    markers = layout.marker.finditer(script.source)
    for marker, (name, source) in zip(markers, layout.split(script.source)[1], strict=False):
        is_plot = name in layout.plots
        in_comment = marker[0].lstrip().startswith("#")
        first, *rest = source.split("\n")
        lines = [first]
        for line in rest:
            if is_plot:
                ends = line.startswith(("# In[", "# %%", '"""'))
                ends |= not layout.asked.isdisjoint(seemingly_bound(line))
            else:
                ends = in_comment and line.strip()[:1] not in ("", "#")
            if ends or (_bare(line) in openings and not (is_plot and line[:1] != "#")):
                break
            if not line.startswith(("# In[", "# %%")):
                lines.append(line)
        text = "\n".join(lines)
        if not is_plot:
            text = uncommented(text) if in_comment else re.split("\"\"\"|'''", text)[0]
        yield Cell(1, is_plot, f"{marker[0]}{text}", script.outputs if is_plot else ())


def script_prose(script: Cell, claimed: str, layout: Layout) -> Cell:
    """The unindented comments and strings that are neither the handout's nor in `claimed`."""
    given = "\n".join([claimed, *(cell.source for cell in layout.cells)])
    known = {_bare(line) for line in given.split("\n")}
    paragraphs = []
    for block in _SCRIPT_PROSE.finditer(script.source):
        for paragraph in (block[1] or uncommented(block[0])).split("\n\n"):
            lines = [it for it in paragraph.split("\n") if _bare(it) not in known]
            own = "\n".join(it for it in lines if not _EXPORTERS.match(_bare(it)))
            if own and not is_worded_from(own, layout.release_words):
                paragraphs.append(own)
    return Cell(1, False, "\n\n".join(paragraphs))


def is_comment(source: str) -> bool:
    return all(line.lstrip()[:1] in ("", "#") for line in source.splitlines())


def uncommented(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*# ?", "", text)


def _bare(line: str) -> str:
    return line.strip("#\"' \t")


_PLACEHOLDER = re.compile(
    r"(?:#[ \t]?)?[*_]{0,3}(?:(?:type|write) your answer|your code) here\.{0,3}[*_]{0,3}", re.I
)
_QUOTES = re.compile(r"""\s*(?:\w+ = |print\(\s*)?[rf]?["']{1,3}(?:[^\s"']+\s+){3}""")
_layout = lru_cache(maxsize=2)(Layout)


@dataclass
class FoundAnswer:
    is_plot: bool = False
    """Whether the handout asks for it in a code cell."""
    parts: list[Cell] = field(default_factory=list)
    """The student's own text and saved outputs, without the marker and the placeholder."""

    @property
    def is_blank(self) -> bool:
        return not self.parts

    @property
    def has_figure(self) -> bool:
        return any(map(shows_figure, self.parts))

    def add(self, cell: Cell) -> None:
        text = _PLACEHOLDER.sub("", cell.source).strip("\n").rstrip()
        if text.strip("*_#. \t\n"):
            self.parts.append(replace(cell, source=text))
        elif any(map(_is_figure, cell.outputs)):
            self.parts.append(replace(cell, source=""))


def find_answers(
    cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]
) -> dict[str, FoundAnswer]:
    """Each name's answer. `handout` is the notebook as it was released."""
    return find_everything(cells, handout, names)[0]


def find_everything(
    cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]
) -> tuple[dict[str, FoundAnswer], FoundAnswer]:
    """Each name's answer, and the text and figures that no question claims."""
    unclaimed = FoundAnswer()
    if not names:
        return {}, unclaimed
    layout = _layout(tuple(handout), tuple(names))
    if len(cells) == 1 and cells[0].is_code:
        script, cells = cells[0], list(script_cells(cells[0], layout))
        claimed = "\n".join(cell.source for cell in cells)
        unclaimed.add(script_prose(script, claimed, layout))
        if not cells and script.outputs:
            unclaimed.add(script)
    answers = {name: FoundAnswer(name in layout.plots) for name in names}
    for name, cell in claims(cells, layout):
        if name is None:
            if _says_something(cell):
                unclaimed.add(cell)
        elif words(cell.source) != layout.untouched.get(name) or any(map(_is_figure, cell.outputs)):
            answers[name].add(cell)
    return answers, unclaimed


def _says_something(cell: Cell) -> bool:
    """Whether it could be an answer, as against a student's own trials and helpers."""
    if not cell.is_code or is_comment(cell.source) or _QUOTES.match(cell.source):
        return True
    kinds = (kind for output in cell.outputs for kind in output.forms)
    return any(kind.startswith(("image/", "text/markdown", "text/latex")) for kind in kinds)


def shows_figure(cell: Cell) -> bool:
    # After an error, Jupyter shows whatever axes were open, however empty.
    drawn = takewhile(lambda output: output.kind != "error", cell.outputs)
    return any(map(_is_figure, drawn)) or any(
        link.attachment(cell) or link.path or link.target.startswith("data:")
        for link in pictures_in(cell)
    )


def _is_figure(output: Output) -> bool:
    return any(kind.startswith("image/") for kind in output.forms)
