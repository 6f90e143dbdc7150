"""Finds the answers that staff mark, from a notebook's visible text alone.

The hand-in cell and the grader both use `find_answers`. A `Layout` knows where the handout asks for
each answer, and `role_of` knows the cells that a release adds, whichever release it was.

Each of the student's cells is a marker's, the handout's, or new. A new cell belongs to the marker
before it, or else to the marker that the handout has in that place (`claims`). Likeness decides
only where a text is shown. To be left out, it must be exactly what a release gave (`changes`).
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise, takewhile

from .cells import STAMP, Cell, Output, checksum, stamp_in
from .links import pictures_in
from .source.statements import seemingly_bound

_RELEASE_PROSE = re.compile(
    r"\s*(?:(?P<points>\| Question \| Points \|)|(?P<ending>## Hand in[ \t]*$))", re.M
)
_CALL = re.compile(r"(?:await )?hand_in\(grader\b.*\)|grader\.(?:submit\(.*\)|(check\(.*\)))")

# A notebook may come from an earlier release than the grader's. These are the lines that releases
# have added, less the `#` of a comment. Each {} is a number or a list of names.
_RELEASED = """\
| Question | Points | Marked by |
|:--|--:|:--|
| {} | {} | staff |
| {} | {} | checks |
| **Total** | **{}** | |
Your answers may import Python's standard library, your own `.py` files and these packages: {}. \
`README.md` has the grader's versions.
An answer that uses any of these modules gets no points: {}.
An answer that uses any of these gets no points: {}.
{} gets no points if it uses: {}.
Set-up: run this cell first. On Colab it asks for the zip that this notebook came in.
if "google.colab" in sys.modules and not os.path.isdir("hwcheck"):
import shutil
import subprocess
from google.colab import files
subprocess.run([sys.executable, "-m", "pip", "install", "-q", {}], check=True)
shutil.unpack_archive(next(iter(files.upload())), format="zip")
grader = otter.Notebook()
compare_versions()
Public checks only. Hidden ones decide the {} points.
Public checks only. This question does not count.
grader.check({})
## Hand in
Save the notebook, then run the cell below. It warns of anything that would cost you points, and
makes the zip to hand in. On Colab, hand in the notebook itself:
*File > Download > Download .ipynb*.
Run the cell below, and read what it says. In JupyterLab it saves your open files; elsewhere, save
first. It runs the public checks, looks for answers that are blank or not saved, and makes the zip
to hand in. It cannot tell whether an answer passes the hidden checks, or whether a written one is
right. On Colab, hand in the notebook itself: *File > Download > Download .ipynb*.
right. On Colab, hand in the notebook itself: *File > Download > Download .ipynb*. \
Download and hand in {} too.
hand_in(grader)
Run the cell below to hand in, and read what it says. In JupyterLab it saves your open files;
elsewhere, save first. The first time, it asks for your personal link: paste it there, and never
into a cell. You get a receipt, and the public checks as the grader ran them. To try your work
without handing it in, run `hand_in(grader)`. On Colab, download the notebook and the `.py` files
that you wrote in, open your link, and drop them on the assignment's page.
grader.submit()"""
_NAME = r'(?:(?:the method |the built-in )?`[^ `]+`|"[^ "]+"|a loop or a comprehension)'
_ANY_LINE = "|".join(map(re.escape, _RELEASED.split("\n")))
_ANY_LINE = _ANY_LINE.replace(r"\{\}", rf"(?:[\d.]+|{_NAME}(?:, {_NAME})*)")
_RELEASED_LINE = re.compile(rf"(?:# )?(?:{_ANY_LINE}|It tries \S+ as last saved\.)?")


def role_of(cell: Cell) -> str:
    """Which of the cells that a release adds this is, such as "set-up". It is "" for any other."""
    if not cell.is_code:
        opening = _RELEASE_PROSE.match(cell.source)
        return (opening and opening.lastgroup) or ""
    if "grader" not in cell.source:
        return ""
    if "hwcheck" in cell.source and "otter.Notebook(" in cell.source:
        return "set-up"
    code = [line for line in map(str.strip, cell.source.split("\n")) if line[:1] not in ("", "#")]
    call = _CALL.fullmatch(code[0]) if len(code) == 1 else None
    return (call[1] or "hand_in") if call else ""


def words(text: str) -> str:
    return " ".join(text.split())


_PARAGRAPH = re.compile(r"(?:^[^\S\n]*\S.*\n?)+(?:[^\S\n]*\n)*", re.MULTILINE)


def paragraphs(texts: Iterable[str]) -> list[str]:
    return [words(paragraph) for text in texts for paragraph in _PARAGRAPH.findall(text)]


def changes(text: str, given: list[str]) -> str:
    """The paragraphs that are not among those `given`, or all if their order has changed.

    A paragraph is kept whole, so that a table keeps its head and a ticked box its rivals. Each one
    that is found is taken out of `given`, so that a second copy counts as the student's.
    """
    own, place = [], 0
    for paragraph in _PARAGRAPH.findall(text):
        if (key := words(paragraph)) not in given:
            own.append(paragraph)
        elif key in given[place:]:
            given.pop(place := given.index(key, place))
        else:
            return text
    return "".join(own)


def _unreleased(text: str) -> str:
    """A text without the paragraphs that hold only lines which a release added."""
    found = _PARAGRAPH.findall(STAMP.sub("", text))
    is_released = _RELEASED_LINE.fullmatch
    return "".join(it for it in found if not all(map(is_released, map(words, it.split("\n")))))


_STATEMENT = re.compile(
    r"^(?:(?:def|class) (?P<defined>\w+)|(?P<assigned>\w+) *=|(?:from \S+ )?import )"
    r".*(?:\n+[ \t)\]].*)*\n?",
    re.MULTILINE,
)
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
        self.prompts: dict[str, str] = {}
        self.untouched: dict[str, str] = {}
        for place, cell in enumerate(handout):
            prompt, parts = self.split(cell.source)
            for name, source in parts:
                self.name_at[place], self.untouched[name] = name, words(source)
                self.prompts[name] = prompt
        self.plots = {name for place, name in self.name_at.items() if handout[place].is_code}
        self.given = {i: cell for i, cell in enumerate(handout) if i not in self.name_at}
        self.given_words = {place: words(cell.source) for place, cell in self.given.items()}
        self.openings = {_bare(it.source.lstrip().partition("\n")[0]) for it in handout} - {""}
        code = "\n".join(cell.source for cell in self.given.values() if cell.is_code)
        self.checked = set(re.findall(r"""grader\.check\(["'](\w+)""", code))
        self.asked = self.checked | set(re.findall(r"(?m)^(?:def|class) (\w+)", code))

    def split(self, source: str) -> tuple[str, list[tuple[str, str]]]:
        """The text before any marker, then each marker's name and the text after it."""
        markers = list(self.marker.finditer(source))
        starts = [*(marker.start() for marker in markers), len(source)]
        return source[: starts[0]], [
            (self.names[(marker.lastindex or 1) - 1], source[marker.end() : end])
            for marker, end in zip(markers, starts[1:], strict=True)
        ]

    def places(self, cells: dict[int, Cell]) -> dict[int, int]:
        """Map each cell that came from the handout, edited or not, to its position there."""
        free: dict[str, list[int]] = {}
        for place, text in self.given_words.items():
            free.setdefault(text, []).append(place)
        places = {i: same.pop(0) for i, it in cells.items() if (same := free.get(words(it.source)))}
        others = {index: cell for index, cell in cells.items() if index not in places}
        for place in sorted(self.given.keys() - places.values()):
            scores = ((self._likeness(it, self.given[place]), -i) for i, it in others.items())
            likeness, index = max(scores, default=(0, 0))
            if likeness >= 0.6:
                places[-index] = place
                del others[-index]
        return places

    def _likeness(self, cell: Cell, original: Cell) -> float:
        own, given = cell.source.lstrip(), original.source.lstrip()
        if cell.is_code != original.is_code or not given:
            return 0
        shared = len((known := set(given.split())).intersection(own.split())) / len(known)
        same_title = given[0] == "#" and own.partition("\n")[0] == given.partition("\n")[0]
        asked = self.asked.intersection(seemingly_bound(own)) if cell.is_code else set()
        return shared + same_title + bool(asked and asked.intersection(seemingly_bound(given)))

    def asked_after(self, place: int, present: set[int]) -> str | None:
        """The question whose marker comes next, passing over prose that the student deleted."""
        for later in range(place + 1, len(self.cells)):
            if later in self.name_at or later in present or self.cells[later].is_code:
                return self.name_at.get(later)
        return None

    def starts_a_cell(self, line: str) -> bool:
        is_answer = not self.checked.isdisjoint(seemingly_bound(line))
        return is_answer or _bare(line) in self.openings or bool(self.marker.match(line))

    def for_staff(self, cell: Cell) -> str:
        """A cell's text for markers: no release's lines, imports, autograded answers or helpers."""

        def kept(statement: re.Match[str]) -> str:
            name = statement["assigned"] or statement["defined"]
            is_helper = not statement["assigned"] and name not in self.asked
            return "" if is_helper or name in self.checked else statement[0]

        source = _STATEMENT.sub(kept, cell.source) if cell.is_code else cell.source
        return _unreleased(source)


def claims(cells: Sequence[Cell], layout: Layout) -> Iterator[tuple[str | None, Cell]]:
    """The student's own parts of the notebook, each with the question that claims it, if any."""
    pieces = [layout.split(cell.source) for cell in cells]
    places = layout.places({i: cell for i, cell in enumerate(cells) if not pieces[i][1]})
    present = set(places.values())
    marked = {name for _, parts in pieces for name, _ in parts}
    place_of = {name: place for place, name in layout.name_at.items()}
    # Prose that is missing may have been merged into a marker's cell.
    absent = [it for place, it in layout.given.items() if place not in present and not it.is_code]
    merged = [it.strip() for it in [*(it.source for it in absent), *layout.prompts.values()]]
    current, stamp = None, stamp_in(cells)
    for index, (cell, (before, parts)) in enumerate(zip(cells, pieces, strict=True)):
        if checksum(cell.source) in stamp and not (parts and cell.outputs):
            # It is as its own release gave it, whatever the handout says now.
            following = layout.asked_after(places[index], present) if index in places else None
            current = parts[-1][0] if parts else following
        elif parts:
            is_code = cell.is_code and not cell.source.lstrip().startswith("*")
            typed = changes(before, paragraphs([layout.prompts.get(parts[0][0], "")]))
            typed = _without(merged, typed).strip()
            for current, source in parts:
                if not is_code:
                    source = _unreleased(_without(merged, source))
                elif source.partition("\n")[0].strip() and not typed:
                    source = f"# {source}"  # What followed the marker in its comment.
                source, typed = f"{typed}\n\n{source}", ""
                yield current, replace(cell, source=source, is_code=is_code)
        elif index in places:
            current = layout.asked_after(places[index], present)
            given, owner = layout.cells[places[index]], None if role_of(cell) else current
            if owner and cell.is_code and words(cell.source) != words(given.source):
                yield owner, cell
            elif typed := changes(layout.for_staff(cell), paragraphs([layout.for_staff(given)])):
                yield owner, replace(cell, source=typed)
        else:
            # Where two markers are neighbours and the second is gone, the kind of cell decides.
            following = layout.name_at.get(place_of.get(current or "", -2) + 1)
            fits = (following in layout.plots) == cell.is_code != (current in layout.plots)
            if following and following not in marked and fits:
                current = following
            current = None if role_of(cell) else current
            is_whole = current and cell.is_code
            yield current, cell if is_whole else replace(cell, source=layout.for_staff(cell))


def _without(texts: Iterable[str], source: str) -> str:
    for text in filter(None, texts):
        source = f"\n{source}\n".replace(f"\n{text}\n", "\n", 1)[1:-1]
    return source


_EXPORTERS_LINE = re.compile(
    r"(?m)^(?:# )?(?:#!/\S+ python3?|(?:-\*- )?coding: utf-8(?: -\*-)?|In\[[\d *]+\]:"
    r"|%%(?: \[markdown\])?(?: \w+=\S+)*|%%time|%matplotlib inline"
    r"|!pip install .*|get_ipython\(\)\.(?:run_line_magic|system)\(.*\)"
    r"|Automatically generated by Colab(?:oratory)?\.|Original file is located at\n +https:\S+"
    r"|Commented out IPython magic to ensure Python compatibility\.)$"
)
# Colab's first string starts with the notebook's name.
_STRING = re.compile(r'(?:\A\n?|\n\n)"""(?:.*\.ipynb\n\n\n)?((?s:.*?))"""')
# A plot's marker stays with its code.
_COMMENTS_THEN_CODE = re.compile(r"((?:\n|(?!# Your answer \()#.*)*)(?s:(.*))")


def script_cells(script: Cell, layout: Layout) -> list[Cell]:
    """Cuts a script, as Jupyter, Jupytext, Colab or a person writes one, where cells may start."""
    cells = []
    for index, part in enumerate(_STRING.split(_EXPORTERS_LINE.sub("", script.source))):
        starts = (it.start() for it in re.finditer(".+", part) if layout.starts_a_cell(it[0]))
        for start, end in pairwise([0, *starts, len(part)]):
            if index % 2:
                cells.append(Cell(1, False, part[start:end]))
            else:
                comments, code = _COMMENTS_THEN_CODE.findall(part[start:end])[0]
                cells += [Cell(1, False, uncommented(it)) for it in comments.split("\n\n")]
                cells.append(Cell(1, True, code, script.outputs * bool(layout.marker.match(code))))
    return [cell for cell in cells if cell.source.strip()]


def is_comment(source: str) -> bool:
    return all(line.lstrip()[:1] in ("", "#") for line in source.splitlines())


def uncommented(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*# ?", "", text)


def _bare(line: str) -> str:
    return line.strip("#\"' \t")


_PLACEHOLDER = re.compile(r"(?:# ?)?\*Type your answer here\.\*|# YOUR CODE HERE$", re.MULTILINE)
_layout = lru_cache(maxsize=2)(Layout)


@dataclass
class FoundAnswer:
    """What a student wrote or drew for one question that staff mark."""

    is_plot: bool = False
    """Whether the handout asks for it in a code cell."""
    parts: list[Cell] = field(default_factory=list)
    """The student's own text and saved outputs, without the marker and the placeholder."""

    @property
    def is_blank(self) -> bool:
        return not (self.has_figure or any(it.source.strip("*_#. \t\n") for it in self.parts))

    @property
    def has_figure(self) -> bool:
        return any(map(shows_figure, self.parts))

    def add(self, cell: Cell) -> None:
        text = _PLACEHOLDER.sub("", cell.source).strip("\n").rstrip()
        if text or any(map(_is_figure, cell.outputs)):
            self.parts.append(replace(cell, source=text))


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
    answers = {name: FoundAnswer(name in layout.plots) for name in names}
    is_one_cell = len(cells) == 1 and cells[0].is_code
    if is_one_cell and (not cells[0].outputs or layout.marker.search(cells[0].source)):
        # The handout is exported and cut in the same way, so that its pieces can be recognised.
        texts = (it.source if it.is_code else f'"""{it.source}\n"""' for it in handout)
        exported = Cell(1, True, "\n\n".join(texts))
        cells, handout = script_cells(cells[0], layout), script_cells(exported, layout)
        layout = _layout(tuple(handout), tuple(names))
    for name, cell in claims(cells, layout):
        if name is None:
            unclaimed.add(cell)
        elif words(cell.source) != layout.untouched.get(name) or any(map(_is_figure, cell.outputs)):
            answers[name].add(cell)
    return answers, unclaimed


def shows_figure(cell: Cell) -> bool:
    # After an error, Jupyter shows whatever axes were open, however empty.
    drawn = takewhile(lambda output: output.kind != "error", cell.outputs)
    return any(map(_is_figure, drawn)) or any(
        link.attachment(cell) or link.path or link.target.startswith("data:")
        for link in pictures_in(cell)
    )


def _is_figure(output: Output) -> bool:
    return any(kind.startswith("image/") for kind in output.forms)
