"""A synthetic class of the PyTorch course, for us and for `otter run`."""

import random
from pathlib import Path
from textwrap import dedent

from released_course import COURSES, Released
from support import write_files
from torch_answers import OTHER_STYLES, RIGHT, WRONG

from autograder._authoring.homework import load_homework

from . import ours, peers
from .figures import OURS, Figures

_OTTER_TEST = """\
import torch
from otter.test_files import test_case
import mlp

OK_FORMAT = False
name = "{name}"


def assert_close(got, expected):
    assert torch.allclose(torch.as_tensor(got).float(), expected, atol=1e-4)


@test_case(points=1)
def test({name}):
    torch.manual_seed(0)
    for n, d, classes in [(3, 4, 2), (8, 3, 5), (120, 6, 3)]:
        x, weights = torch.randn(n, d), torch.randn(d, classes)
        labels = torch.randint(classes, (n,))
        {body}
"""
_BODIES = {
    "cross_entropy": "assert_close(cross_entropy(x @ weights, labels), mlp.cross_entropy(x @ weights, labels))",
    "MLP": """theirs, right = MLP(d, 7, classes), mlp.MLP(d, 7, classes)
        by_shape = {each.shape: each for each in right.parameters()}
        for each in theirs.parameters():
            each.data = by_shape[each.shape].data
        assert_close(theirs(x), right(x))
        (theirs(x) + right(x)).sum().backward()
        for each in theirs.parameters():
            assert_close(each.grad, by_shape[each.shape].grad)""",
    "sgd_step": "assert_close(sgd_step(weights.clone(), x, labels, 0.5), mlp.sgd_step(weights, x, labels, 0.5))",
}


def race(work: Path, students: int, sample: int, cores: int, figures: Figures) -> None:
    released = Released("pytorch", "mlp", work / "release")
    files = _class(released, students)
    write_files(work / "class", files)
    homework = load_homework(released.course, released.name)
    cold = ours.grade_cold(homework, work / "class", work / "graded", cores)
    figures.time("PyTorch", OURS, students, cores, cold.seconds)
    if sample:
        tests = {name: _OTTER_TEST.format(name=name, body=it) for name, it in _BODIES.items()}
        write_files(work / "otter", {"mlp.py": (COURSES / "pytorch/reference/mlp.py").read_bytes()})
        some = dict(list(files.items())[:sample])
        batch = peers.time_otter_tests(tests, ["mlp.py"], some, cores, work / "otter")
        figures.time("PyTorch", "`otter run`", sample, cores, batch.seconds)
        agreement = ours.agreement(ours.read_results(work / "graded"), batch.verdicts)
        figures.say(f"PyTorch, `otter run`, answer by answer: {agreement}.")
        figures.faults += agreement.disputes


def _class(released, size):
    """Each has a line of their own, and every second one a mistake. Otter forbids no library."""
    rng, files = random.Random(0), {}
    mistakes = [it[:2] for name, it in WRONG.items() if name != "library"]
    for number in range(size):
        answers = {question: rng.choice([RIGHT, OTHER_STYLES])[question] for question in RIGHT}
        answers |= [rng.choice(mistakes)] * (number % 2)
        answers["sgd_step"] = f"{dedent(answers['sgd_step'])}\nmine = {number}"
        files[f"synthetic{number:04}.ipynb"] = released.work(answers)["mlp.ipynb"]
    return files
