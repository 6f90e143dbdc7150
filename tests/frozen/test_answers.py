"""The comparison with frozen answers notices each kind of move. All students are synthetic."""

import os
import shutil
import subprocess
import sys

import pytest
from frozen.answers import ANSWERS, TESTS
from support import edit, write_files

SAMPLE = """
import pytest
from frozen.answers import note

ANSWER = {"score": 9, "max_score": 12, "cause": {"id": "result(over_n)"}, "code": "return mean"}
HOLD = {"id": "limit", "questions": ["nll"]}
RESULT = {"score": 9, "max_score": 12, "questions": {"nll": ANSWER}, "doubts": [HOLD]}

@pytest.fixture(scope="module", params=["hw1"])
def graded(request):
    note({"ida": RESULT})

def test_first(graded): ...
def test_second(graded): ...
def test_own():
    note({"bo": RESULT})
"""


def run_pytest(tests, *arguments):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-o", "pythonpath=.", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def frozen_sample(tmp_path_factory):
    names = ["conftest.py", "frozen/answers.py", "frozen/answers/left_out.txt"]
    files = {name: (TESTS / name).read_bytes() for name in names}
    files |= {"slow.txt": "", "test_sample.py": SAMPLE}
    tests = write_files(tmp_path_factory.mktemp("frozen"), files)
    assert run_pytest(tests, "--freeze").returncode == 0
    return tests


@pytest.mark.parametrize("chosen", [".", "test_sample.py::test_second"])
def test_unchanged_answers_pass_whichever_tests_run(frozen_sample, chosen):
    done = run_pytest(frozen_sample, chosen)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "old, new, said",
    [
        ('"score": 9', '"score": 8', "is:  9 of 12; nll: 8 of 12, result(over_n)"),
        ("over_n", "sign", "was: 9 of 12; nll: 9 of 12, result(over_n); limit holds nll"),
        ("[HOLD]", "[]", "ida in test_sample.py::graded[hw1]"),
        ('{"bo": RESULT}', "{}", "is:  not graded"),
        ("test_own", "test_renamed", "test_sample.py::test_own is frozen, but no longer exists"),
    ],
    ids=["score", "cause", "hold", "student", "test"],
)
def test_a_move_is_named(frozen_sample, tmp_path, old, new, said):
    tests = shutil.copytree(frozen_sample, tmp_path / "tests")
    edit(tests / "test_sample.py", old, new)
    done = run_pytest(tests)
    assert done.returncode == 1 and said in done.stdout, done.stdout


def test_each_frozen_file_has_its_test_file():
    names = [path.relative_to(ANSWERS).with_suffix(".py") for path in ANSWERS.rglob("*.json")]
    assert names
    assert [name for name in names if not (TESTS / name).is_file()] == []
