"""The small assignment that `autograder new` makes."""

from nbformat import v4

from .draft import Draft

_REFERENCE = '''\
"""The solutions."""

import numpy as np


def squared_error(beta, X, y):
    """mean((X beta - y)^2)"""
    return np.mean((X @ beta - y) ** 2)


def squared_error_gradient(beta, X, y):
    """(2 / n) X^T (X beta - y)"""
    return 2 * X.T @ (X @ beta - y) / len(y)
'''

_ASSIGNMENT = '''\
"""Questions, points and checks. Replace these with your own."""

import numpy as np

from autograder import Assignment
from reference import HW as solutions

hw = Assignment("Least squares", slip_cost=0.25)


def small_examples(rng):
    for n, d in [(3, 2), (5, 3)]:
        yield tuple(rng.normal(size=shape).round(1) for shape in (d, (n, d), n))


def problems_of_several_sizes(rng):
    for n, d in [(7, 2), (30, 4), (3, 6), (150, 3)]:
        yield rng.normal(size=d), rng.normal(size=(n, d)), rng.normal(size=n)


loss = hw.question(solutions.squared_error, points=4)
loss.matches(small_examples, public=True)
loss.matches(problems_of_several_sizes)


# Common slips are named with no declaration. Declare one to give it your own words or price.
@loss.mistake("The errors are not squared: this is their mean absolute value.", cost=0.5)
def absolute(beta, X, y):
    return np.mean(np.abs(X @ beta - y))


@loss.right_answer
def with_a_loop(beta, X, y):
    return sum((row @ beta - target) ** 2 for row, target in zip(X, y)) / len(y)


gradient = hw.question(solutions.squared_error_gradient, points=4)
gradient.matches(small_examples, public=True)
gradient.is_gradient_of(solutions.squared_error, on=problems_of_several_sizes)

hw.written(
    "written_outliers",
    points=2,
    model_answer="An error $e$ costs $e^2$, so one far point can outweigh many near ones.",
)
'''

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
    return Draft(_REFERENCE, {"assignment.py": _ASSIGNMENT.replace("HW", name).encode()}, cells)
