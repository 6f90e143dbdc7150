"""A new assignment, before it is written."""

from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode, v4

TEMPLATES = Path(__file__).with_name("templates")
_STUB = 'def {}(beta, X, y):\n    """{}"""\n    raise NotImplementedError'


@dataclass(frozen=True)
class Draft:
    reference: str
    files: dict[str, bytes]
    """By their path in the assignment's folder."""
    cells: list[NotebookNode]
    remarks: list[str] = field(default_factory=list)
    beside: dict[str, bytes] = field(default_factory=dict)
    """By their path beside the handout."""


def starter(name: str) -> Draft:
    """The small assignment that `autograder new` makes when it is given no notebook."""
    text, code = v4.new_markdown_cell, v4.new_code_cell
    cells = [
        text("# Least squares\n\n`X` is `(n, d)`, `y` is `(n,)` and `beta` is `(d,)`."),
        code("import numpy as np"),
        text(r"## The loss" "\n\n" r"$$L(\beta) = \frac1n \sum_i (x_i^\top \beta - y_i)^2$$"),
        code(_STUB.format("squared_error", "Return the loss, a number.")),
        text("## Its gradient\n\nDerive the formula: taking differences does not count."),
        code(_STUB.format("squared_error_gradient", "Return the gradient, of shape (d,).")),
        code(
            "# Experiment: your gradient against your own loss\n"
            "rng = np.random.default_rng(0)\n"
            "point = rng.normal(size=3), rng.normal(size=(20, 3)), rng.normal(size=20)\n"
            "check_gradient(squared_error, squared_error_gradient, *point)"
        ),
        text("## Outliers\n\nWhy does one far point move the fit so much?"),
        text("**Your answer (written_outliers):**\n\n*Type your answer here.*"),
    ]
    reference = (TEMPLATES / "reference.py.txt").read_text()
    assignment = (TEMPLATES / "assignment.py.txt").read_text().replace("HW", name)
    return Draft(reference, {"assignment.py": assignment.encode()}, cells)
