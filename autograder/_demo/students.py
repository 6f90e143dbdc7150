"""Synthetic submissions, made from hw2's own right answers and some typical wrong ones."""

import random
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from nbformat import NotebookNode, v4

from .._authoring.homework import Homework
from .._release.notebooks import answer_source, filled_notebook

_source: Callable[[Homework, str, Any], str] = cache(answer_source)

SAMPLES = yaml.safe_load(Path(__file__).with_name("answers.yaml").read_bytes())


def synthetic_answers(homework: Homework, rng: random.Random, mistakes: int) -> dict[str, str]:
    """Source or text for every question, with a mistake in that many of them."""
    fallible = [name for name in homework.autograded if name in SAMPLES["wrong"]]
    wrong = rng.sample(fallible, min(mistakes, len(fallible)))
    answers = {}
    for name, question in homework.autograded.items():
        if name in wrong:
            # A real class shares a few mistakes.
            weights = [1 / rank for rank in range(1, len(SAMPLES["wrong"][name]) + 1)]
            answers[name] = rng.choices(SAMPLES["wrong"][name], weights)[0]
        else:
            answer = rng.choice([question.reference, *question.right_answers])
            answers[name] = _source(homework, name, answer)
    for name, written in homework.by_staff.items():
        answers[name] = written.plot_code or rng.choice(SAMPLES["written"])
    return answers


def synthetic_notebook(homework: Homework, name: str, answers: dict[str, str]) -> NotebookNode:
    label = f"*{name} is a synthetic student: no person wrote these answers.*"
    copied, copiers = SAMPLES["copied"], SAMPLES["copiers"]
    if name in copiers:
        answers = answers | {q: text.format(**copiers[name]) for q, text in copied.items()}
        label += f" *Some are planted as a copy between {' and '.join(copiers)}.*"
    notebook = filled_notebook(homework, answers)
    notebook.cells.insert(0, v4.new_markdown_cell(label, id="synthetic"))
    return notebook
