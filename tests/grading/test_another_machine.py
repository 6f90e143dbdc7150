"""A failure that may come from this machine goes to a person. All students are synthetic."""

import csv
import json
import os
import sqlite3
import sys
from contextlib import closing
from importlib import metadata

import numpy as np
import pytest
from bs4 import BeautifulSoup
from support import (
    REPOSITORY,
    copy_course,
    definitions,
    edit,
    grade,
    handout,
    lost,
    notebook,
    read_results,
    run,
    solved,
    write_files,
)

RATE = "np.mean(y != y_pred)"
HAS_NEW_PANDAS = int(metadata.version("pandas").split(".")[0]) >= 3
HAS_NEW_NUMPY = np.lib.NumpyVersion(np.__version__) >= "2.4.0"


def rate(body, *before):
    """A notebook whose `error_rate` has this body."""
    return notebook(*before, *definitions(error_rate=f"def error_rate(y, y_pred):\n    {body}"))


def with_saved_check(content, text):
    document = json.loads(content)
    output = {"output_type": "execute_result", "data": {"text/plain": text}}
    cell = {"cell_type": "code", "source": 'grader.check("error_rate")', "outputs": [output]}
    document["cells"].append(cell)
    return json.dumps(document).encode()


PASSED = "✓ `error_rate` passed the public checks."
# Each notebook, with the cause for which `error_rate` goes to a person. None: it simply passes.
HELD = {
    "module": (
        rate(f"return [{RATE} for _ in tq([1])][0]", "from absent import tq"),
        "missing_module(absent)",
    ),
    "module-inside": (rate(f"import absent.auto\n    return {RATE}"), "missing_module(absent)"),
    "guarded": (
        rate(
            "return mean(y != y_pred)",
            "try:\n    from absent import mean\nexcept ImportError:\n    mean = None",
        ),
        "missing_module(absent)",
    ),
    "star": (rate("return average(y != y_pred)", "from absent import *"), "missing_module(absent)"),
    "decorator": (
        notebook(
            "import absent",
            *definitions(error_rate=f"@absent.jit\ndef error_rate(y, y_pred):\n    return {RATE}"),
        ),
        "missing_module(absent)",
    ),
    "through-a-helper": (
        rate(
            "return mean(y != y_pred)",
            "import absent\nM = absent.mean",
            "def mean(v):\n    return M(v)",
        ),
        "missing_module(absent)",
    ),
    "library-name": (rate("return np.float(np.mean(y != y_pred))"), "missing_name(numpy.float)"),
    "removed-name": (
        rate("return np.float_(np.mean(y != y_pred))"),
        "missing_name(np.float_)" if int(np.__version__[0]) >= 2 else None,
    ),
    "imported-name": (
        rate("return alltrue2(y)", "from numpy import alltrue2"),
        "missing_name(numpy.alltrue2)",
    ),
    "keyword": (rate("return np.mean(y != y_pred, newer=True)"), "missing_name(mean.newer)"),
    "one-element": (
        rate(f"return float(np.array([{RATE}]))"),
        "library_version" if HAS_NEW_NUMPY else None,
    ),
    "one-element-stored": (
        rate(f"out = np.zeros(1)\n    out[0] = np.array([{RATE}])\n    return out[0]"),
        "library_version" if HAS_NEW_NUMPY else None,
    ),
    "nested-quotes": (
        rate(f'print(f"{{dict(a=1)["a"]}}")\n    return {RATE}'),
        "newer_syntax" if sys.version_info < (3, 12) else None,
    ),
    "bare-exceptions": (
        rate(f"try:\n        return {RATE}\n    except TypeError, ValueError:\n        pass"),
        "newer_syntax" if sys.version_info < (3, 14) else None,
    ),
    "read-only": (
        rate(
            "v = pd.Series(1.0 * y).values\n    v -= y_pred\n    return np.mean(v != 0)",
            "import pandas as pd",
        ),
        "library_version" if HAS_NEW_PANDAS else None,
    ),
    "position": (
        rate(f"return pd.Series([{RATE}], ['rate'])[0]", "import pandas as pd"),
        "library_version" if HAS_NEW_PANDAS else None,
    ),
    "not-in-the-star": (rate("return mean2(y)", "from numpy import *"), "missing_name(mean2)"),
    "shell": (rate(f"return len(one) * {RATE}", "one = !echo 1"), "command"),
    "process": (
        rate(f"import subprocess\n    subprocess.run(['true'])\n    return {RATE}"),
        "refused",
    ),
    "file": (
        rate(f"return ONE * {RATE}", "import numpy as np\nONE = np.loadtxt('one.txt')"),
        "missing_file",
    ),
    "slow-function": (rate(f"import time\n    time.sleep(2)\n    return {RATE}"), "limit"),
    "memory": (rate(f"np.ones(10**9)\n    return {RATE}"), "limit"),
    "slow-cell": (
        rate(f"return ONE * {RATE}", "import time\ntime.sleep(2)\nONE = int('1')"),
        "limit",
    ),
    "filled-after-an-error": (
        rate(f"return len(ones) * {RATE}", "ones = []\nimport absent\nones.append(1)"),
        None,
    ),
    "pylab": (rate("return mean(y != y_pred)", "%pylab inline"), None),
    "stored": (rate(f"return ONE * {RATE}", "%store -r ONE"), "skipped"),
    "mended-after-an-error": (
        rate(f"return ONE * {RATE}", "ONE = 2", "1 / 0\nONE = 1"),
        "after_an_error",
    ),
    "changed-by-a-command": (
        rate(
            f"return ONE * {RATE}",
            "print(2, file=open('n.txt', 'w'), flush=True)",
            "!sed -i s/2/1/ n.txt",
            "ONE = int(open('n.txt').read())",
        ),
        "command",
    ),
    "saved-pass": (with_saved_check(rate("return 7"), PASSED), "passed_there"),
    "saved-pass-by-otter": (
        with_saved_check(rate("return 7"), "error_rate results: All test cases passed!"),
        "passed_there",
    ),
}
UNRELATED = "from google.colab import drive\ndrive.mount('/content')\nnp.set_printoptions(3)"
PLAIN_MISTAKES = {
    "beside-a-missing-module": rate("return 7", UNRELATED, "import numpy as np, absent"),
    "beside-a-slow-cell": rate("return 7", "import time\ntime.sleep(2)"),
    "misspelt": rate("return maen(y != y_pred)", UNRELATED),
    "no-sum": rate("return float(1.0 * (y != y_pred))"),
    "math": rate("return math.exp(y)", "import math"),
    "row-in-an-entry": rate("out = np.zeros(1)\n    out[0] = y\n    return out"),
    "after-a-star": rate("return mean(y)", "from numpy import *"),
    "no-such-attribute": rate("return y.lenght"),
    "own-keyword": rate("return f(z=1)", "def f(x):\n    return x"),
    "syntax": rate("return (y !="),
    "endless": rate("while True:\n        pass"),
    "saved-failure": with_saved_check(rate("return 7"), "✗ `error_rate` failed the public checks."),
}


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    course = copy_course(
        folder / "course", settings="limits=Limits(cell_seconds=1, call_seconds=1)"
    )
    files = {name: content for name, (content, _) in HELD.items()} | PLAIN_MISTAKES
    files["right-beside-it"] = with_saved_check(rate(f"return {RATE}", UNRELATED), PASSED)
    write_files(folder / "in", {f"{name}.ipynb": content for name, content in files.items()})
    said = run("grade", "hw2", "in", "--out", "out", "--course", course, cwd=folder).output
    return read_results(folder / "out"), said, (folder / "out/report.html").read_text()


def held(result):
    return {doubt["id"]: doubt["questions"] for doubt in result["doubts"]}


@pytest.mark.parametrize("name", HELD)
def test_it_goes_to_a_person_and_never_gains_a_point(batch, name):
    result, cause = batch[0][name], HELD[name][1]
    expected = ("needs_review", {cause: ["error_rate"]}, {"error_rate"})
    assert (result["status"], held(result), lost(result)) == (
        expected if cause else ("graded", {}, set())
    )


@pytest.mark.parametrize("name", [*PLAIN_MISTAKES, "right-beside-it"])
def test_a_plain_mistake_or_a_right_answer_raises_no_flag(batch, name):
    result = batch[0][name]
    assert (result["status"], result["doubts"]) == ("graded", [])
    assert lost(result) == ({"error_rate"} if name in PLAIN_MISTAKES else set())


def test_staff_see_them_by_cause_and_not_as_lessons(batch):
    _, said, report = batch
    assert "6 submissions to review: The module `absent` is not installed" in said
    matters, lessons = report.split('id="mistakes"')
    assert "6 submissions to review: The module <code>absent</code>" in matters
    assert "absent" not in lessons.split('id="students"')[0]


def test_installing_the_package_regrades_those_students(tmp_path):
    (packages := tmp_path / "site-packages").mkdir()
    environment = os.environ | {"PYTHONPATH": f"{packages}{os.pathsep}{REPOSITORY}"}
    code = f"return [{RATE} for _ in bar([1])][0]"
    files = {"a.ipynb": rate(code, "from progress_bar import bar"), "b.ipynb": rate("return 7")}
    assert grade(tmp_path, "hw2", files, env=environment)["a"]["status"] == "needs_review"
    write_files(packages, {"progress_bar.py": "bar = list"})
    said = run("grade", "hw2", "in", "--out", "out", cwd=tmp_path, env=environment).output
    assert "a: needs review -> 90" in said
    assert "Graded 1 of 2" in said
    assert "to review" not in said


def test_another_numpy_regrades_everyone(tmp_path):
    grade(tmp_path, "hw2", {"a": handout()})
    with closing(sqlite3.connect(tmp_path / "out/marking.sqlite")) as database, database:
        change = "UPDATE results SET record = replace(record, ?, 'numpy 1.0')"
        database.execute(change, [f"numpy {np.__version__}"])
    assert "Graded 1 of 1" in run("grade", "hw2", "in", "--out", "out", cwd=tmp_path).output


def test_nobody_is_graded_where_the_solution_fails_in_the_sandbox(tmp_path):
    course = copy_course(tmp_path / "course")
    old = "    return float(np.mean(np.not_equal(y, y_pred)))"
    edit(
        course / "reference/logistic.py",
        old,
        f"    open({str(tmp_path / 'x')!r}, 'w').close()\n{old}",
    )
    write_files(tmp_path, {"a.ipynb": handout()})
    said = run(
        "grade", "hw2", "a.ipynb", "--out", "out", "--course", course, cwd=tmp_path, ok=False
    )
    assert "The solution gets 85 of 90" in said.output
    assert "error_rate" in said.output
    assert read_results(tmp_path / "out") == {}


def test_code_behaves_as_in_jupyter(tmp_path):
    def sigmoid(start, caught):
        return f"""
        def sigmoid(z):
            def one(v):
                try:
                    {start}
                        return np.exp(v) / (1 + np.exp(v))
                except {caught}:
                    return float(v > 0)
            return np.reshape([one(v) for v in np.ravel(z)], np.shape(z))"""

    snippet = (REPOSITORY / "docs/student.md").read_text().split("```python\n")[1].split("```")[0]
    as_errors = "with warnings.catch_warnings():\n" + 24 * " " + "warnings.simplefilter('error')"
    files = {
        "inside": notebook(
            "import warnings", *definitions(sigmoid=sigmoid(as_errors, "RuntimeWarning"))
        ),
        "filter": notebook(
            "import warnings\nwarnings.filterwarnings('error')",
            *definitions(sigmoid=sigmoid("if True:", "RuntimeWarning")),
        ),
        "seterr": notebook(
            "np.seterr(over='raise')",
            *definitions(sigmoid=sigmoid("if True:", "FloatingPointError")),
        ),
        "snippet": notebook(snippet, *definitions()),
        "recursion": rate(
            f"return deep(2000) * {RATE}", "def deep(n):\n    return deep(n - 1) if n else 1"
        ),
        "seed": rate(
            f"return (drawn == np.random.RandomState(42).rand()) * {RATE}",
            "np.random.seed(42)",
            "drawn = np.random.rand()",
        ),
    }
    for name, result in grade(tmp_path, "hw2", files).items():
        assert (lost(result), result["notes"]) == (set(), []), name


def test_a_variable_counts_as_it_stood_at_its_last_check(tmp_path):
    right, check = solved("hw3")["best_degree"], 'grader.check("best_degree")'
    loop, base = "for best_degree in (8, 9):\n    pass", definitions("hw3", best_degree=None)
    released = json.loads(handout("hw3"))
    released["cells"] += json.loads(notebook(loop))["cells"]
    files = {
        "loop": json.dumps(released).encode(),
        "in-place": notebook(
            *base, right, "best_degree = [best_degree]", check, "best_degree[0] = 9"
        ),
        "checked-again": notebook(*base, "best_degree = 9", check, right, check),
        "answered-below": notebook(*base, "best_degree = ...", check, right),
        "by-global": notebook(
            *base, f"def choose():\n    global best_degree\n    {right}", "choose()"
        ),
        "mended-too-late": notebook(*base, "best_degree = 9", check, right),
        "never-checked": notebook(*base, right, loop),
    }
    results = grade(tmp_path, "hw3", files)
    assert [name for name in files if lost(results[name])] == ["mended-too-late", "never-checked"]
    told = [
        n
        for n in files
        if "later cell changes" in results[n]["questions"]["best_degree"]["message"]
    ]
    assert told == ["loop", "in-place", "mended-too-late", "never-checked"]
    assert [name for name in files if held(results[name]) == {"changed_later": []}] == told[2:]


def test_a_variable_from_a_loop_that_could_not_run_goes_to_a_person(tmp_path):
    code = (
        "from absent import bar\nfound = [1e9]\nfor d in bar(degrees):\n"
        "    found.append(costs_at(d)[1])\nbest_degree = found.index(min(found))"
    )
    files = {
        "a": handout("hw3", best_degree=code),
        "wrong": handout("hw3", best_degree="best_degree = int(degrees[costs[:, 0].argmin()])"),
    }
    results = grade(tmp_path, "hw3", files)
    assert held(results["a"]) == {"missing_module(absent)": ["best_degree"]}
    assert (held(results["wrong"]), lost(results["wrong"])) == ({}, {"best_degree"})


def test_the_demo_raises_no_flag(tmp_path):
    said = run("demo", "--out", tmp_path / "demo").output
    results = read_results(tmp_path / "demo/term/hw2")
    assert [(result["status"], result["doubts"]) for result in results.values()] == [
        ("graded", [])
    ] * 30
    assert said.endswith(f"autograder mark {tmp_path / 'demo/term'}\n")
    with (tmp_path / "demo/term/term.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 30 and all(row["percent"] for row in rows)
    assert {row["slip_days_left"] for row in rows} > {"3"}
    assert len({result["written"]["written_loss"]["text"] for result in results.values()}) > 25
    report = BeautifulSoup((tmp_path / "demo/term/hw2/report.html").read_text(), "html.parser")
    written, suggested = (concern.h3.text for concern in report.select(".concern"))
    assert "answers to mark" in written and "with a suggested score" in suggested
