"""What run_autograder and run_tests.py are understood to do."""

import pytest
from support import write_files
from unit_course import LAUNCHER

from autograder._errors import UserError
from autograder._unittest.script import read_script

RUN = "cd /autograder/source\npython3 run_tests.py"
COPY = "cp /autograder/submission/a.py /autograder/source"


def read(folder, script, launcher=LAUNCHER):
    files = {"run_autograder": script, "run_tests.py": launcher, "tests/test_a.py": ""}
    return read_script(write_files(folder, files))


@pytest.mark.parametrize(
    ("lines", "name", "place"),
    [
        (COPY, "a.py", "source/a.py"),
        (f"{COPY}/b.py 2>/dev/null || true  # it's renamed", "a.py", "source/b.py"),
        ("cp submission/*.py \\\n  source/", "a.py", "source/a.py"),
        ("cp submission/*.py source/", "a.txt", "submission/a.txt"),
        ("cp -r submission/. source", "lib/a.py", "source/lib/a.py"),
        ("cp -r submission/lib/ source/lib/", "lib/a.py", "source/lib/a.py"),
        ("mkdir -p source/lib\ncp submission/a.py source/lib", "a.py", "source/lib/a.py"),
        ('D=/autograder; cd "$D/source" && cp ${D}/submission/a.py .', "a.py", "source/a.py"),
        (f"if [ -f submission/a.py ]; then\n{COPY}\nelse\necho no\nfi", "a.py", "source/a.py"),
        (f"if ! [ -f submission/a.py ]; then\nexit 1\nfi\n{COPY}", "a.py", "source/a.py"),
        ("for f in b.py a.py; do\n  cp submission/$f source/\ndone", "a.py", "source/a.py"),
        ("jupyter nbconvert --to python submission/a.ipynb", "a.ipynb", "submission/a.py"),
    ],
)
def test_copies_are_followed(tmp_path, lines, name, place):
    assert read(tmp_path, f"set -e\n{lines}\n{RUN}").places_of(name)[-1] == place


@pytest.mark.parametrize(
    ("line", "framework", "arguments", "discover"),
    [
        ("python3 -m unittest discover -s tests -p '*_a.py' -v", "unittest", [], "tests *_a.py"),
        ("python -m unittest tests/test_a.py", "unittest", ["tests.test_a"], ". test*.py"),
        (
            "timeout 60 python3.11 -u run_tests.py 2>&1 | tee a.log",
            "unittest",
            [],
            "tests test*.py",
        ),
        (
            "pytest -q tests --tb short -k 'not slow'",
            "pytest",
            ["tests", "-k", "not slow"],
            ". test*.py",
        ),
    ],
)
def test_the_tests_may_be_started_in_several_ways(tmp_path, line, framework, arguments, discover):
    recipe = read(tmp_path, f"cd source\n{line}\nmv results.json ../results/")
    assert (recipe.framework, recipe.arguments) == (framework, arguments)
    assert " ".join(recipe.discover).strip() == discover


@pytest.mark.parametrize(
    "line",
    [
        "sed -i s/a/b/ source/a.py",
        "echo 'x = 1' >> source/a.py",
        "cp $(find submission -name a.py) source",
        "cp submission/a.py /usr/lib",
        f"{COPY} || cp source/stub.py source/a.py",
        "mysqld &",
        "pytest -x",
        "make",
    ],
)
def test_any_other_line_is_refused_and_quoted(tmp_path, line):
    with pytest.raises(UserError, match="Line 2 of run_autograder") as refusal:
        read(tmp_path, f"#!/bin/bash\n{line}\n{RUN}")
    assert line in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        "import curve",
        "os.system('make')",
        "for name in names: suite.addTest(name)",
        "results['score'] = 0",
        "JSONTestRunner(failfast=True)",
    ],
)
def test_a_launcher_that_does_more_is_refused(tmp_path, line):
    with pytest.raises(UserError, match=r"Line 8 of run_tests\.py") as refusal:
        read(tmp_path, RUN, LAUNCHER + line)
    assert line in str(refusal.value)


def test_a_launcher_may_work_out_its_folder(tmp_path):
    start = 'os.path.join(os.path.dirname(__file__), os.environ.get("PART"))'
    launcher = LAUNCHER.replace('"tests"', start).replace('"visible"', '"hidden"')
    recipe = read(tmp_path, f"export PART=tests\n{RUN}", launcher)
    assert (recipe.discover[0], recipe.visibility) == ("/autograder/source/tests", "hidden")
