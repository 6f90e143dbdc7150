"""The example course is used only when it is asked for, and no added homework ships with it."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support import COMMAND, REPOSITORY, handout, run, write_files

from autograder._authoring.folders import COURSE_FOLDERS, assignment_names, files_in
from autograder._authoring.homework import load_homework

SECRET = b"SOLUTION-" + b"OF-HW4"
ADDED = [
    "assignments/hw4/assignment.py",
    "assignments/hw2/notes_for_staff.md",
    "assignments/shared.py",
    "reference/hw4.py",
    "student_template/hw4.ipynb",
    "release/hw4/solution/hw4.ipynb",
    "tests/reference/test_hw4_reference.py",
]


@pytest.mark.parametrize(
    "command", ["grade hw2 ida.ipynb --out out", "release hw2 --out out", "audit hw2", "new hw4"]
)
def test_outside_a_course_a_command_asks_for_one(tmp_path, command):
    write_files(tmp_path, {"ida.ipynb": handout()})
    done = subprocess.run([*COMMAND, *command.split()], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1 and b"Give --course" in done.stderr
    assert os.listdir(tmp_path) == ["ida.ipynb"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of this repository, in which an instructor has written a homework."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("autograder", *COURSE_FOLDERS):
        shutil.copytree(REPOSITORY / name, folder / name)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    return write_files(folder, dict.fromkeys(ADDED, SECRET))


def build(folder, target):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").glob("*.whl" if target == "wheel" else "*.tar.gz"))


def assert_only_the_examples(everything, course):
    assert [path for path in files_in(everything) if SECRET in path.read_bytes()] == []
    assert assignment_names(course) == ["hw1", "hw2", "hw3"]
    needed = {"student_template/README.md"}
    for name in assignment_names(course):
        needed |= load_homework(REPOSITORY, name).files.keys()
    shipped = [path for name in COURSE_FOLDERS for path in files_in(course / name)]
    assert {path.relative_to(course).as_posix() for path in shipped} == needed


def test_the_wheel(checkout, tmp_path):
    zipfile.ZipFile(build(checkout, "wheel")).extractall(tmp_path)
    assert_only_the_examples(tmp_path, tmp_path / "autograder/_example")


def test_the_sdist_and_the_wheel_that_is_built_from_it(checkout, tmp_path):
    with tarfile.open(build(checkout, "sdist")) as archive:
        write_files(tmp_path, {it.name: archive.extractfile(it).read() for it in archive})
    (unpacked,) = tmp_path.iterdir()
    assert_only_the_examples(unpacked, unpacked)
    zipfile.ZipFile(build(unpacked, "wheel")).extractall(tmp_path / "wheel")
    assert_only_the_examples(tmp_path / "wheel", tmp_path / "wheel/autograder/_example")


def test_init_from_a_checkout(checkout, tmp_path):
    run("init", tmp_path, cwd=checkout)  # `python -m` takes the package from the current folder.
    assert_only_the_examples(tmp_path, tmp_path)
