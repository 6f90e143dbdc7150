"""A new assignment, before it is written."""

from dataclasses import dataclass, field

from nbformat import NotebookNode


@dataclass(frozen=True)
class Draft:
    reference: str
    files: dict[str, bytes]
    """By their path in the assignment's folder."""
    cells: list[NotebookNode]
    remarks: list[str] = field(default_factory=list)
    beside: dict[str, bytes] = field(default_factory=dict)
    """By their path beside the handout."""
