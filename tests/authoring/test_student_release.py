"""The student release, in a real kernel that cannot import this package."""

import json
import os
import re
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from support import grade, handout, homework, lost, solved, write_files

from autograder._release.release import write_release


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    """An environment with the same libraries, but none of ours."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(word in library.name for word in ("autograder", "scipy", "sklearn")):
            (site / library.name).symlink_to(library)
    argv = [str(folder / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "student", "language": "python"}
    write_files(folder, {"kernels/student/kernel.json": json.dumps(spec)})
    return KernelSpecManager(kernel_dirs=[str(folder / "kernels")])


def work(kernels, folder, name, saved):
    """Unzips the release, saves a notebook over it, and runs. Returns each cell's output."""
    write_release(homework(name), folder / "release")
    zipfile.ZipFile(folder / "release/student.zip").extractall(folder / "work")
    (folder / "work" / f"{name}.ipynb").write_bytes(saved)
    document = nbformat.reads(saved.decode(), 4)
    document.cells.append(nbformat.v4.new_code_cell("import autograder"))
    manager = KernelManager(kernel_name="student", kernel_spec_manager=kernels)
    client = NotebookClient(document, km=manager, allow_errors=True)
    try:
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        client.execute(cwd=str(folder / "work"), env=environment)
    finally:
        manager.shutdown_kernel(now=True)
    assert document.cells.pop().outputs[0].ename == "ModuleNotFoundError"
    return {cell.source: cell.outputs for cell in document.cells if cell.cell_type == "code"}


def shown(outputs, containing, kind="text/plain"):
    return [found[-1].data[kind] for source, found in outputs.items() if containing in source]


@pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])
def test_the_solution_passes_draws_its_plots_and_hands_in(kernels, tmp_path, name):
    outputs = work(kernels, tmp_path, name, handout(name))
    every = [output for found in outputs.values() for output in found]
    assert [output for output in every if output.output_type == "error"] == []
    assert any("image/png" in output.get("data", {}) for output in every)
    checks = shown(outputs, "grader.check")
    assert [text[0] for text in checks] == ["✓"] * len(homework(name).autograded)
    assert [found for source, found in outputs.items() if "compare_versions" in source] == [[]]
    # hw3's plot was drawn after the notebook was saved.
    warnings = re.findall("• (.*)", shown(outputs, "hand_in(grader)")[0])
    assert warnings.pop(0).startswith("No save of this notebook was seen")
    assert ["no figure" in warning for warning in warnings] == [True] * (name == "hw3")
    archive = (tmp_path / f"work/{name}-submission.zip").read_bytes()
    assert lost(grade(tmp_path, name, {"student.zip": archive})["student"]) == set()


def test_the_stubs_fail_and_hand_in_warns(kernels, tmp_path):
    outputs = work(kernels, tmp_path, "hw2", handout(**dict.fromkeys(solved())))
    assert ["Not answered yet" in text for text in shown(outputs, "grader.check")] == [True] * 11
    warnings = shown(outputs, "hand_in(grader)")[0]
    (stubs,) = [line for line in warnings.splitlines() if "still a stub" in line]
    assert re.findall(r"`(\w+)`", stubs) == list(homework("hw2").autograded)
    assert "`written_loss` is blank" in warnings


def test_mistakes_are_diagnosed_and_pitfalls_are_warned_of(kernels, tmp_path):
    changes = {
        "nll": "def nll(beta, X, y):\n    return np.mean(np.logaddexp(0, X @ beta) - y * (X @ beta))",
        "predict": "def predict(beta, X):\n    raise ValueError('<b>no</b>')",
        "expand_features": "old = np.ones((3, 3))\ndef expand_features(X, degree):\n    return old",
        "error_rate": "def error_rate(y, y_pred):\n    return average(y != y_pred)",
    }
    outputs = work(kernels, tmp_path, "hw2", handout(**changes))
    assert "mean" in shown(outputs, 'check("nll")')[0].split("\n")[1]
    assert "line 2: `raise ValueError" in shown(outputs, 'check("predict")')[0]
    assert "<b>" not in shown(outputs, 'check("predict")', "text/html")[0]
    warnings = shown(outputs, "hand_in(grader)")[0]
    for words in (
        "`nll` fails its public checks. ",
        "`error_rate` fails its public checks. It raises NameError",
        "`expand_features` reads the notebook's variable `old`",
    ):
        assert words in warnings


@pytest.mark.parametrize("front_end", ["browser", "VS Code"])
def test_on_a_mock_of_colab_the_notebook_and_the_zip_are_enough(kernels, tmp_path, front_end):
    write_release(homework("hw2"), tmp_path / "release")
    # The student has zipped the folder anew, and has already uploaded a file with their work.
    rezipped = shutil.make_archive(tmp_path / "again", "zip", tmp_path / "release", "student")
    write_files(tmp_path / "content", {"hw2.ipynb": handout()})
    mock = f"""
import shutil, subprocess, sys, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules["google"] = types.ModuleType("google")
upload = lambda: {{shutil.copy({rezipped!r}, "hw2 (1).zip"): b""}}
colab.files = types.SimpleNamespace(upload=upload)
real = subprocess.run
subprocess.run = lambda command, **k: None if "pip" in command else real(command, **k)"""
    if front_end == "VS Code":
        mock += "\n__vsc_ipynb_file__ = 'hw2.ipynb'\ncolab.files.upload()\ndel colab.files.upload"
    document = nbformat.reads(handout().decode(), 4)
    document.cells = [nbformat.v4.new_code_cell(mock)] + [
        cell for cell in document.cells if not cell.source.startswith("# Experiment")
    ]
    document.cells.insert(-1, nbformat.v4.new_code_cell(solved()["sigmoid"]))
    manager = KernelManager(kernel_name="student", kernel_spec_manager=kernels)
    try:
        NotebookClient(document, km=manager).execute(cwd=str(tmp_path / "content"))
    finally:
        manager.shutdown_kernel(now=True)
    last = document.cells[-1].outputs[-1].data["text/plain"]
    (warning,) = re.findall("• (.*)", last)
    assert "cannot see the saved notebook" in warning
    assert "Ready" not in last
    assert "Download .ipynb" in last
    assert (tmp_path / "content/hw2.ipynb").read_bytes() == handout()


def test_the_release_holds_no_solution_and_its_page_needs_no_network(release):
    archive = zipfile.ZipFile(release / "student.zip")
    everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert "np.logaddexp(0, scores)" in (release / "solution/hw2.ipynb").read_text()
    assert "np.logaddexp(0, scores)" not in everything
    for check in homework("hw2").autograded["nll"].checks:
        first = repr(check.cases[0].expected)
        assert (first in everything) == check.public
    page = archive.read("hw2.html").decode()
    assert "<math" in page
    assert "<script" not in page
    assert "!-- Release" not in page
    assert sys.prefix not in everything


@pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])
def test_an_example_cites_nothing_that_students_lack(name):
    example = homework(name)
    hints = [each.hint for question in example.autograded.values() for each in question.mistakes]
    text = " ".join([*hints, *(cell.source for cell in example.cells)])
    assert re.findall(r"(?i)slide|lecture|only numpy|numpy is the only", text) == []
