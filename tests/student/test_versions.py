"""A release records the grader's versions, pins them, and tells students."""

import json
import os
import platform
import subprocess
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from support import copy_course, run, write_files

PYTHON = platform.python_version()
MINOR = PYTHON.rpartition(".")[0]
PACKAGES = {name: metadata.version(name) for name in ("numpy", "matplotlib", "pandas", "scipy")}

# Each notes how it was called. `python3 -m venv` and `uv venv` leave more of the same.
PROGRAM = """\
#!/usr/bin/env bash
echo "$(basename "$0") $*" >> "$LOG"
[[ "$*" == "venv --python $ABSENT "* ]] && exit 2
if [[ "$1" == venv || "$2" == venv ]]; then
    mkdir -p "${!#}/bin"
    for name in pip uv python; do cp "$0" "${!#}/bin/$name"; done
    echo "umask $(umask), Python in $UV_PYTHON_INSTALL_DIR" >> "$LOG"
fi
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    course = copy_course(folder / "course", settings='packages=["SciPy>=1.5"]')
    run("release", "hw2", "--course", course, "--out", folder / "out")
    zipfile.ZipFile(folder / "out/autograder.zip").extractall(folder / "out/source")
    return folder / "out"


def requirements(path):
    return [Requirement(line) for line in path.read_text().splitlines() if line[0] != "#"]


def test_the_autograder_zip_pins_what_is_installed(released):
    recorded = json.loads((released / "source/environment.json").read_bytes())
    assert recorded == {"python": PYTHON} | PACKAGES
    direct = requirements(released / "source/requirements.txt")
    brought = requirements(released / "source/constraints.txt")
    for each in direct + brought:
        assert str(each.specifier) == f"=={metadata.version(each.name)}"
    assert set(PACKAGES) <= {each.name.lower() for each in direct}
    assert [each.extras for each in direct if each.name == "otter-grader"] == [{"grading"}]
    # The first comes with otter's extra, and the second with matplotlib.
    assert {"ipykernel", "pillow"} <= {each.name for each in brought}


def test_students_are_told_what_they_may_import(released):
    readme = (released / "student/README.md").read_text()
    for name, version in ({"python": PYTHON} | PACKAGES).items():
        assert f"| {name} | {version} |" in readme
    handout = (released / "student/hw2.ipynb").read_text()
    assert "`numpy`, `matplotlib`, `pandas`, `scipy`" in handout
    assert PACKAGES["numpy"] not in handout


@pytest.mark.parametrize(("python", "is_pinned"), [(MINOR, True), ("3.99", False)])
def test_students_pins_apply_only_on_the_graders_python(released, python, is_pinned):
    numpy = [
        str(each.specifier)
        for each in requirements(released / "student/requirements.txt")
        if each.name == "numpy"
        if not each.marker or each.marker.evaluate({"python_version": python})
    ]
    assert numpy == ["", *[f"=={PACKAGES['numpy']}"] * is_pinned]


@pytest.mark.parametrize(("absent", "used"), [("none", PYTHON), (PYTHON, MINOR)])
def test_on_mocks_of_apt_and_uv_setup_asks_for_the_recorded_python(
    released, tmp_path, absent, used
):
    script = (released / "source/setup.sh").read_text().replace("/opt/", f"{tmp_path}/")
    write_files(tmp_path, {"setup.sh": script, "bin/apt-get": PROGRAM, "bin/python3": PROGRAM})
    for program in (tmp_path / "bin").iterdir():
        program.chmod(0o755)
    path, log = f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}", tmp_path / "log"
    environment = os.environ | {"PATH": path, "LOG": str(log), "ABSENT": absent}
    subprocess.run(["bash", tmp_path / "setup.sh"], env=environment, umask=0o077, check=True)
    made, where, installed, _ = log.read_text().replace(str(tmp_path), "").splitlines()[-4:]
    assert made == f"uv venv --python {used} /autograder"
    assert where == "umask 0022, Python in /autograder-python"
    assert installed.startswith("uv pip install --python /autograder/bin/python ")
    assert installed.endswith("-r requirements.txt -c constraints.txt")
