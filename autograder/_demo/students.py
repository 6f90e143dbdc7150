"""Synthetic submissions, made from hw2's own right answers and some typical wrong ones."""

import random
from collections.abc import Callable
from functools import cache
from textwrap import dedent
from typing import Any

from nbformat import NotebookNode, v4

from .._authoring.homework import Homework
from .._release.notebooks import answer_source, filled_notebook
from .wrong_answers import WRONG_ANSWERS

_source: Callable[[Homework, str, Any], str] = cache(answer_source)

_WRITTEN = [
    "(Synthetic.) The error rate is a step function of $\\beta$, so its gradient is zero almost "
    "everywhere.\n\nThe log turns $\\prod_i p_i$ into $\\sum_i \\log p_i$, which does not "
    "underflow.",
    "(Synthetic.) It is easy to read but has no slope to follow. The logarithm is increasing, "
    "so\n\n$$\\arg\\max_\\beta L(\\beta) = \\arg\\min_\\beta\\, -\\log L(\\beta).$$",
    "(Synthetic.) Because it is *not convex*. Logs make the numbers smaller.",
]

# The demo's one planted copy: a friend's two unusual answers and prose, under other names.
_PLANTED = {
    "synthetic002": {"total": "total", "row": "row", "score": "score"},
    "synthetic009": {"total": "acc", "row": "x_i", "score": "s"},
}
_COPIED = {
    "nll": """\
def nll(beta, X, y):
    {total} = []
    for {row}, label in zip(X, y):
        {score} = float({row} @ beta) * (1 - 2 * label)
        {total}.append(max({score}, 0) + np.log1p(np.exp(-abs({score}))))
    return sum(sorted({total}))""",
    "nll_gradient": """\
def nll_gradient(beta, X, y):
    {total} = np.zeros(len(beta))
    for {row}, label in zip(X, y):
        {score} = np.array([{row} @ beta])
        {total} = {total} - (label - sigmoid({score})[0]) * {row}
    return {total}""",
    "written_loss": "(Synthetic, and planted as a copy.) Think of the error rate as a staircase: "
    "wherever you stand the ground is flat, so nothing tells you which way leads down. The "
    "likelihood is a ramp instead. We take its logarithm because a thousand small factors would "
    "round to zero, while a thousand small terms add up without any trouble.",
}


def synthetic_answers(homework: Homework, rng: random.Random, mistakes: int) -> dict[str, str]:
    """Source or text for every question, with a mistake in that many of them."""
    fallible = [name for name in homework.autograded if name in WRONG_ANSWERS]
    wrong = rng.sample(fallible, min(mistakes, len(fallible)))
    answers = {}
    for name, question in homework.autograded.items():
        if name in wrong:
            # A real class shares a few mistakes.
            weights = [1 / rank for rank in range(1, len(WRONG_ANSWERS[name]) + 1)]
            answers[name] = dedent(rng.choices(WRONG_ANSWERS[name], weights)[0]).strip()
        else:
            answer = rng.choice([question.reference, *question.right_answers])
            answers[name] = _source(homework, name, answer)
    for name, written in homework.by_staff.items():
        answers[name] = written.plot_code or rng.choice(_WRITTEN)
    return answers


def synthetic_notebook(homework: Homework, name: str, answers: dict[str, str]) -> NotebookNode:
    label = f"*{name} is a synthetic student: no person wrote these answers.*"
    if name in _PLANTED:
        answers = answers | {q: text.format(**_PLANTED[name]) for q, text in _COPIED.items()}
        label += f" *Some are planted as a copy between {' and '.join(_PLANTED)}.*"
    notebook = filled_notebook(homework, answers)
    notebook.cells.insert(0, v4.new_markdown_cell(label, id="synthetic"))
    return notebook
