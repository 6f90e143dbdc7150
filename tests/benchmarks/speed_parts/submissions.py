"""A synthetic class: filled-in handouts with saved plots, every second one with a mistake."""

import base64
import contextlib
import io
import itertools
import os
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from nbformat import NotebookNode, v4

from autograder import check_gradient
from autograder._authoring.folders import example_course
from autograder._authoring.handout import is_experiment
from autograder._authoring.homework import Homework, load_homework, released_cells
from autograder._demo.students import synthetic_answers, synthetic_notebook
from autograder._release.notebooks import filled_notebook, notebook_bytes, solution_answers

_PLOT_DPI = 68  # This brings a notebook to about 250 KB.


def load() -> Homework:
    return load_homework(example_course(), "hw2")


def skipped_sources(homework: Homework) -> set[str]:
    """The cells that `autograder grade` skips: experiments, set-up, checks and hand-in."""
    cells = [cell for cell in released_cells(homework) if cell.is_code]
    return {cell.source for cell in cells if not cell.number or is_experiment(cell.source)}


@contextlib.contextmanager
def beside_the_data(homework: Homework) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(homework.course / "assignments" / homework.name)
    try:
        yield
    finally:
        os.chdir(before)


def write_class(homework: Homework, size: int, folder: Path) -> list[Path]:
    """No two have the same code. All have the same plots, which are the solution's."""
    folder.mkdir()
    outputs, paths = _experiment_outputs(homework), []
    for number, answers in enumerate(itertools.islice(_distinct_answers(homework), size), 1):
        name = f"synthetic{number:05}"
        notebook = synthetic_notebook(homework, name, answers)
        for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), 1):
            cell.execution_count, cell.outputs = count, outputs.get(cell.source, [])
        paths.append(folder / f"{name}.ipynb")
        paths[-1].write_bytes(notebook_bytes(notebook))
    return paths


def folder_of(paths: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for path in paths:
        os.link(path, folder / path.name)
    return folder


def _distinct_answers(homework: Homework) -> Iterator[dict[str, str]]:
    rng, seen = random.Random(0), set()
    repeats = 0
    while repeats < 1000:
        answers = synthetic_answers(homework, rng, mistakes=len(seen) % 2)
        code = tuple(answers[name] for name in homework.autograded)
        repeats = repeats + 1 if code in seen else 0
        if not repeats:
            seen.add(code)
            yield answers
    raise SystemExit(f"The right answers and mistakes make only {len(seen)} distinct students.")


def _experiment_outputs(homework: Homework) -> dict[str, list[NotebookNode]]:
    """Runs the solution, and keeps what each experiment draws, by the cell's source."""
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    left_out = {source for source in skipped_sources(homework) if not is_experiment(source)}
    namespace: dict[str, Any] = {"check_gradient": check_gradient}
    outputs: dict[str, list[NotebookNode]] = {}
    with beside_the_data(homework), mock.patch.object(plt, "show"):
        for cell in filled_notebook(homework, solution_answers(homework)).cells:
            if cell.cell_type != "code" or cell.source in left_out:
                continue
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(cell.source, namespace)
            text = printed.getvalue()
            shown = outputs[cell.source] = [v4.new_output("stream", text=text)] if text else []
            for figure in map(plt.figure, plt.get_fignums()):
                figure.savefig(png := io.BytesIO(), dpi=_PLOT_DPI, bbox_inches="tight")
                image = base64.b64encode(png.getvalue()).decode()
                data = {"image/png": image, "text/plain": repr(figure)}
                shown.append(v4.new_output("display_data", data))
            plt.close("all")
    return outputs
