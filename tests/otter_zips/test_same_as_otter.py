"""Each question's score, and the total, must be what stock `otter run` gives."""

import csv
import io
import zipfile

import pytest
from otter_courses import INIT, book, case, code, edited, generate, ok_file, stock, text
from support import grade, scores


def agree(folder, archive, submissions):
    """Returns the scores by student."""
    results = grade(folder, archive, submissions)
    grades = {
        row["student"]: row
        for row in csv.DictReader((folder / "out/grades.csv").open(encoding="utf-8-sig"))
    }
    for name, content in submissions.items():
        student, _, suffix = name.partition(".")
        expected, total = stock(archive, content, folder / student, f"hw.{suffix or 'ipynb'}")
        assert scores(results[student]) == expected, student
        assert results[student]["score"] == pytest.approx(total, abs=1e-4)
        assert float(grades[student]["raw_score"]) == pytest.approx(total, abs=1e-4)
    return {name: scores(result) for name, result in results.items()}


@pytest.mark.parametrize("ok_format", [True, False], ids=["ok", "exceptions"])
def test_what_otter_assign_makes(tmp_path, assigned, ok_format):
    made = assigned(ok_format)
    damaged = edited(made.solved, ("heights.sum()", "heights[1:].sum()"), ("x * x", "2 * x"))
    with zipfile.ZipFile(exported := io.BytesIO(), "w") as archive:
        archive.writestr("hw.ipynb", edited(made.solved, ('check("q1")', None), ("x * x", "x *")))
        archive.writestr("tests/q2.py", ok_file("q2", ">>> 1\n1", points=50))
        archive.writestr("__zip_filename__", "hw.zip")
    submissions = {"solved": made.solved, "blank": made.blank, "damaged": damaged}
    assert agree(tmp_path, made.zip, submissions | {"exported.zip": exported.getvalue()}) == {
        "solved": {"q1": 3, "q2": 2, "q5": 1},
        "blank": {"q1": 0, "q2": 0, "q5": 0},
        "damaged": {"q1": 1, "q2": 0, "q5": 1},
        "exported": {"q1": 0, "q2": 0, "q5": 1},
    }


DOCTESTS = {
    "ellipsis": ">>> list(range(30))  # doctest: +ELLIPSIS\n[0, 1, ..., 29]",
    "spaces": ">>> print('a   b')  # doctest: +NORMALIZE_WHITESPACE\na b",
    "blank_line": ">>> print('a\\n\\nb', end='')\na\n<BLANKLINE>\nb",
    "one_is_true": ">>> 2 > 1\n1",
    "skipped": ">>> 1 / 0  # doctest: +SKIP",
    "raises": ">>> int('x')\nTraceback (most recent call last):\nValueError: invalid literal for int() with base 10: 'x'",
    "any_detail": ">>> int('x')  # doctest: +IGNORE_EXCEPTION_DETAIL\nTraceback (most recent call last):\nValueError: no",
    "stderr": ">>> import sys; print('x', file=sys.stderr)",
    "display": ">>> display(table)\n>>> from IPython.display import HTML, clear_output\n>>> display(HTML('a')); clear_output()",
    "wide_table": ">>> '...' in repr(table)\nFalse",
    "loop": ">>> for n in (1, 2):\n...     print(n)\n1\n2",
    "builtin_print": ">>> print\n<built-in function print>",
    "source": ">>> import inspect\n>>> 'for' in inspect.getsource(double)\nFalse",
    "figures": ">>> len(first.lines), len(second.lines), len(third.lines)\n(1, 1, 1)",
    "seeded": ">>> a == b == np.random.RandomState(5).rand()\nTrue",
    "magics": ">>> timed, captured.stdout, awaited\n(1, 'said\\n', 3)",
    "last_value": ">>> before\n42",
    "own_underscore": ">>> own\n5",
    "annotations": ">>> double.__annotations__\n{'x': <class 'int'>}",
    "ignored": ">>> kept\n1",
    "clock": ">>> import time; start = time.time(); time.sleep(0.05)\n>>> time.time() - start > 0.04\nTrue",
    "support": ">>> helper.VALUE\n7",
    "sqlite": ">>> database.execute('select n from t').fetchall()\n[(1,)]",
    "twice": ">>> twice\n2",
    "by_metadata": ">>> early\n1",
}
FAILING = {
    "fails_other_error": ">>> 1 / 0\nTraceback (most recent call last):\nValueError: no",
    "fails_extra_output": ">>> print('debug'); double(1)\n2",
    "fails_exit": ">>> raise SystemExit",
    "fails_after_error": ">>> after_error()\n1",
    "fails_before_syntax_error": ">>> before_syntax_error\n1",
    "fails_after_unknown_magic": ">>> after_magic\n1",
    "fails_rebound": ">>> rebound\n1",
}


def test_doctests_and_cells_behave_as_in_a_kernel(tmp_path):
    tests = {name: ok_file(name, source) for name, source in (DOCTESTS | FAILING).items()}
    tests["own_scope"] = ok_file("Own scope", ">>> kept = 5", ">>> kept\n1", ">>> 0\n1", points=2)
    tests["listed"] = ok_file("listed", ">>> 1\n1", case(">>> 0\n1", hidden=True), points=[0.5, 2])
    notebook = book(
        INIT,
        "%matplotlib inline\n%load_ext autoreload\n%autoreload 2\nimport numpy as np, pandas as pd, helper\nimport matplotlib.pyplot as plt",
        "table = pd.DataFrame(np.full((1, 18), 1234567.5))\ndef double(x: int):\n    return 2 * x",
        "plt.plot([1]); first = plt.gca(); plt.show(); plt.plot([1]); second = plt.gca()",
        "plt.plot([1]); third = plt.gca()",
        "a = np.random.rand()",
        "b = np.random.rand()",
        "%%time\ntimed = 1",
        "%%capture captured\nprint('said')",
        "import asyncio\nawaited = await asyncio.sleep(0, 3)",
        "import sqlite3\ndatabase = sqlite3.connect('own.db')\n"
        "database.executescript('create table t (n); pragma journal_mode=wal; insert into t values (1)')",
        "6 * 7",
        "before = _\nkept = rebound = twice = 1\ngrader.check('twice')",
        "_ = 5\n6 * 8",
        "own = _",
        code("kept = 2", tags=["otter_ignore"]),
        "twice = 2\ngrader.check('twice')\ntwice = 3",
        code("early = 1", otter={"tests": ["by_metadata"]}),
        text("Some prose."),
        "early = rebound = 2\n1 / 0\ndef after_error():\n    return 1",
        "before_syntax_error = 1\ndef broken(:",
        "%no_such_magic\nafter_magic = 1",
        "grader.check_all()\ngrader.export(pdf=False)",
    )
    archive = generate(
        tmp_path / "made", tests, {"helper.py": "VALUE = 7"}, seed=5, points_possible=10
    )
    assert agree(tmp_path, archive, {"ida": notebook})["ida"] == (
        dict.fromkeys(DOCTESTS, 1)
        | dict.fromkeys(FAILING, 0)
        | {"Own scope": 1.33333, "listed": 0.5}
    )


EXCEPTIONS = """
    import numpy as np
    from otter.test_files import test_case
    from helper import VALUE

    OK_FORMAT = False
    name = "q1"

    @test_case(points=1)
    def by_name(double, missing):
        assert double(VALUE) == 14 and missing is None

    @test_case(points=3, hidden=True)
    def by_environment(env):
        assert np.allclose(env["double"](np.ones(2)), [2, 2])
"""


def test_a_threshold_with_exception_tests(tmp_path):
    files = {"helper.py": "VALUE = 7"}
    archive = generate(
        tmp_path / "made", {"q1": EXCEPTIONS}, files, score_threshold=0.75, points_possible=20
    )
    submissions = {
        "just_enough": book("def double(x):\n    return x + 1"),
        "too_little": book("def double(x):\n    return 14"),
    }
    assert agree(tmp_path, archive, submissions) == {
        "just_enough": {"q1": 3},
        "too_little": {"q1": 1},
    }
    grades = list(csv.DictReader((tmp_path / "out/grades.csv").open(encoding="utf-8-sig")))
    assert [(row["final_score"], row["max_final_score"]) for row in grades] == [
        ("20", "20"),
        ("0", "20"),
    ]


def test_a_script(tmp_path):
    tests = {name: ok_file(name, f">>> {name}\n1") for name in ("first", "second")}
    archive = generate(tmp_path / "made", tests)
    found = agree(tmp_path, archive, {"ida.py": b"first = 1\n1 / 0\nsecond = 1\n"})
    assert found == {"ida": {"first": 1, "second": 0}}
