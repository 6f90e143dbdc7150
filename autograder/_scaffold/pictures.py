"""Carries the pictures of a solved notebook's text over to the handout."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from urllib.parse import quote

from .._authoring.handout_images import handout_images
from .._checks.cells import Cell


@dataclass
class Carried:
    cells: list[Cell]
    images: dict[str, bytes] = field(default_factory=dict)
    """By their path in the handouts' folder."""
    remarks: list[str] = field(default_factory=list)


def carry_pictures(name: str, cells: Sequence[Cell], source: Path, handouts: Path) -> Carried:
    carried = Carried(list(cells))
    # From the end, so that a changed link moves none that is still to come.
    for image in reversed(list(handout_images(cells, source))):
        link, index = image.link, image.cell.number - 1
        if image.problem:
            why = image.problem.partition(". ")[0]
            carried.remarks.insert(
                0,
                f"{link.target} was not copied: it {why}. Put the picture in {handouts} and link "
                "to it there, or the audit will fail.",
            )
        elif image.file and (path := link.path):
            content, taken = image.file.read_bytes(), handouts / path
            if taken.exists() and taken.read_bytes() != content:  # It is another handout's.
                path, text = f"{name}/{path}", carried.cells[index].source
                width = f' width="{escape(link.width)}"' if link.width else ""
                tag = f'<img src="{quote(path)}" alt="{escape(link.label)}"{width}>'
                text = text[: link.start] + tag + text[link.end :]
                carried.cells[index] = replace(image.cell, source=text)
            carried.images[path] = content
    if carried.images:
        names = ", ".join(sorted(carried.images))
        carried.remarks.append(
            f"Students will get these pictures, so look for answers in them: {names}."
        )
    return carried
