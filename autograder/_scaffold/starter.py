"""The small assignment that `autograder new` makes."""

from pathlib import Path

from nbformat import v4

from .draft import Draft

TEMPLATES = Path(__file__).with_name("templates")
_STUB = 'def {}(beta, X, y):\n    """{}"""\n    raise NotImplementedError'


def starter(name: str) -> Draft:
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
