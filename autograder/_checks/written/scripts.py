"""Finds the answers in a script, as Jupyter, Jupytext, Colab or a person writes one."""

import re
from collections.abc import Iterator

from ..cells import Cell
from ..source.statements import seemingly_bound
from .layout import Layout
from .release_cells import is_worded_from

_PROSE = re.compile(r'''^(?:#.*\n?)+|^"""(?s:(.*?))"""''', re.MULTILINE)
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
    for block in _PROSE.finditer(script.source):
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
