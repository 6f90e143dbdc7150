"""Handouts whose given cells train a model for three seconds, for 40 students on one core."""

import json
import time
from pathlib import Path

from support import copy_course

from autograder._authoring.homework import load_homework

from . import otter_zip, ours, peers, submissions
from .commands import held_to
from .figures import OURS, Figures

STUDENTS, SAMPLE, SECONDS = 40, 3, 3
_TRAINING = """\
import numpy as np

features = np.random.default_rng(0).normal(size=(2000, 20))
trained = np.zeros(20)
for _ in range({steps}):
    trained -= 1e-4 * features.T @ (np.tanh(features @ trained) - np.sign(features[:, 0]))"""


def race(work: Path, sample: int, figures: Figures) -> None:
    with held_to(1):
        cell, sample = _training_cell(), min(sample, SAMPLE)
        _race_hw2(work / "hw2", cell, sample, figures)
        name = f"The otter zip, after {SECONDS} s of given cells"
        otter_zip.race(work / "zip", STUDENTS, sample, 1, figures, name, [cell])


def _training_cell() -> str:
    """Its steps are counted to take `SECONDS` on this machine, as fast as that now is."""
    trial = 10_000
    exec(_TRAINING.format(steps=100), {})
    began = time.thread_time()
    exec(_TRAINING.format(steps=trial), {})
    return _TRAINING.format(steps=round(trial * SECONDS / (time.thread_time() - began)))


def _race_hw2(work: Path, cell: str, sample: int, figures: Figures) -> None:
    template = copy_course(work / "course") / "student_template/hw2.ipynb"
    handout = json.loads(template.read_bytes())
    first = next(it for it in handout["cells"] if it["cell_type"] == "code")
    training = first | {"source": cell, "id": "training"}
    handout["cells"].insert(handout["cells"].index(first) + 1, training)
    template.write_text(json.dumps(handout))

    name, homework = f"hw2, after {SECONDS} s of given cells", load_homework(work / "course", "hw2")
    class_ = submissions.write_class(homework, STUDENTS, work / "class")
    cold = ours.grade_cold(homework, work / "class", work / "graded", jobs=1)
    figures.time(name, OURS, STUDENTS, 1, cold.seconds)
    if sample:
        batch = peers.time_otter(homework, class_[:sample], 1, work / "otter")
        figures.time(name, "`otter run`", sample, 1, batch.seconds)
        agreement = ours.agreement(ours.read_results(work / "graded"), batch.verdicts)
        figures.say(f"{name}, answer by answer: {agreement}.")
        figures.faults += agreement.disputes
