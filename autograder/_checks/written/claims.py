"""Decides which question each part of a notebook answers, from its visible text alone.

Each of the student's cells is a marker's, the handout's, or new. A new cell belongs to the marker
before it, or else to the marker that the handout has in that place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from ..cells import Cell
from .layout import MOST_COMPARED, Layout
from .release_cells import EARLIER_ENDING, role_of, typed_into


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
