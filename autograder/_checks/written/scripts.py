"""Finds the answers in a script, as Jupyter, Jupytext, Colab or a person writes one."""

import re
from collections.abc import Iterator

from ..cells import Cell
from ..source.statements import seemingly_bound
from .layout import Layout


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


def uncommented(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*# ?", "", text)


def _bare(line: str) -> str:
    return line.strip("#\"' \t")
