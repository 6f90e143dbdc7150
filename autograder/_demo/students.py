"""Synthetic submissions, made from the example course's right answers and typical wrong ones."""

import base64
import io
import random
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode, v4

from .._authoring.homework import Homework
from .._release.notebooks import answer_source, filled_notebook

_source: Callable[[Homework, str, Any], str] = cache(answer_source)

SAMPLES = yaml.safe_load(Path(__file__).with_name("answers.yaml").read_bytes())
_WRITTEN = yaml.safe_load(Path(__file__).with_name("written.yaml").read_bytes())


def synthetic_answers(
    homework: Homework, rng: random.Random, mistakes: int, *, varies: bool = True
) -> dict[str, str]:
    """Source or text for every question, with a mistake in that many of them.

    Unless it `varies`, each right answer is the reference.
    """
    fallible = [name for name in homework.autograded if name in SAMPLES["wrong"]]
    wrong = rng.sample(fallible, min(mistakes, len(fallible)))
    answers = {}
    for name, question in homework.autograded.items():
        if name in wrong:
            # A real class shares a few mistakes.
            weights = [1 / rank for rank in range(1, len(SAMPLES["wrong"][name]) + 1)]
            answers[name] = rng.choices(SAMPLES["wrong"][name], weights)[0]
        else:
            answer = rng.choice([question.reference, *(question.right_answers if varies else ())])
            answers[name] = _source(homework, name, answer)
    for name in homework.by_staff:
        answers[name] = written_answer(homework, name, earned_items(name, rng), rng)
    return answers


def earned_items(question: str, rng: random.Random) -> list[bool]:
    """For each item of the question's rubric, whether a student's answer will earn it."""
    skill = rng.uniform(0.4, 1)
    return [rng.random() < skill for _ in _WRITTEN[question]]


def written_answer(
    homework: Homework, name: str, earned: Sequence[bool], rng: random.Random
) -> str:
    parts = [
        pair[0] if earns else pair[1] for pair, earns in zip(_WRITTEN[name], earned, strict=True)
    ]
    if code := homework.by_staff[name].plot_code:
        return "\n".join([code.partition("levels =")[0].strip(), *parts])
    text = re.sub("<([^>]*)>", lambda choices: rng.choice(choices[1].split("|")), " ".join(parts))
    return f"*Synthetic.*\n\n{text}".replace(" \n", "\n")


def synthetic_notebook(homework: Homework, name: str, answers: dict[str, str]) -> NotebookNode:
    label = f"*{name} is a synthetic student: no person wrote these answers.*"
    copied, copiers = SAMPLES["copied"], SAMPLES["copiers"]
    if name in copiers and copied.keys() <= answers.keys():
        answers = answers | {q: text.format(**copiers[name]) for q, text in copied.items()}
        label += f" *Some are planted as a copy between {' and '.join(copiers)}.*"
    notebook = filled_notebook(homework, answers)
    for cell in notebook.cells:
        if (
            cell.cell_type == "code"
            and "Your answer" in cell.source
            and "plt.scatter" in cell.source
        ):
            drawn = ("contourf" in cell.source, "c=species" in cell.source, "xlabel" in cell.source)
            cell.outputs = [v4.new_output("display_data", {"image/png": _figure(*drawn)})]
    notebook.cells.insert(0, v4.new_markdown_cell(label, id="synthetic"))
    return notebook


@cache
def _figure(has_regions: bool, has_colours: bool, has_labels: bool) -> str:
    """A made-up plot of three species, as a notebook stores one."""
    import numpy as np
    from matplotlib.figure import Figure

    figure, rng = Figure(figsize=(5, 3.6)), np.random.default_rng(0)
    axes = figure.subplots()
    if has_regions:
        across, up = np.meshgrid(*[np.linspace(-2, 2.2, 50)] * 2)
        axes.contourf(
            across, up, across + up, [-9, -1.2, 1.2, 9], colors=["C0", "C1", "C2"], alpha=0.2
        )
    for centre, species in ((-1.3, "setosa"), (0.25, "versicolor"), (1.05, "virginica")):
        points = centre + 0.25 * rng.normal(size=(2, 40))
        axes.scatter(
            points[0], points[1], s=14, label=species, color=None if has_colours else "grey"
        )
    axes.set_title("Synthetic")
    if has_labels:
        axes.set(xlabel="petal length", ylabel="petal width")
        axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    return base64.b64encode(image.getvalue()).decode()
