"""The parts of a cell between two markers, such as BEGIN SOLUTION and END SOLUTION."""

from collections.abc import Iterable


class BadMarker(Exception):
    """A cell's markers are faulty. The message ends a sentence that starts with its name."""


def regions_in(source: str, begin: str, end: str) -> list[range]:
    """The indices of each region's lines, with its markers. A marker is any part of a line."""
    regions, start = [], None
    for index, line in enumerate(source.split("\n")):
        if begin in line:
            if start is not None:
                raise BadMarker(f"has a second {begin} before the first one's {end}")
            start = index
        elif end in line and start is not None:
            regions.append(range(start, index + 1))
            start = None
    if start is not None:
        raise BadMarker(f"has {begin} on line {start + 1}, and no {end} after it")
    return regions


def replaced(source: str, begin: str, end: str, stub: str = "") -> str:
    """The text with the stub for each region, indented as the region's first marker is."""
    lines = source.split("\n")
    for region in reversed(regions_in(source, begin, end)):
        margin = lines[region.start].removesuffix(lines[region.start].lstrip())
        lines[region.start : region.stop] = [margin + line for line in stub.splitlines()]
    return "\n".join(line for line in lines if end not in line)


def inside(source: str, begin: str, end: str) -> str:
    """The text of all the regions, without their markers."""
    lines = source.split("\n")
    regions = regions_in(source, begin, end)
    return "\n\n".join("\n".join(lines[it.start + 1 : it.stop - 1]) for it in regions)


def blanked(source: str, indices: Iterable[int]) -> str:
    """The text with these lines left empty, so that the others keep their numbers."""
    lines = source.split("\n")
    for index in indices:
        lines[index] = ""
    return "\n".join(lines)
