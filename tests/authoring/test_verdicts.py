"""What an instructor's `check` or `satisfies` function returns."""

from runpy import run_path
from textwrap import indent

import pytest
from support import DOUBLE, grade, make_course, notebook, run, scores, write_files

from autograder._authoring.verdicts import may_forget_its_verdict

START = """
import numpy as np
from autograder import check_gradient
q = hw.question(solutions.double, points=2)
"""
CHECK, PROPERTY = "@q.check()\n", "@q.satisfies(on=[(1.5,), (4.0,)])\n"
NO_VERDICTS = {
    "int": CHECK + "def doubles(f):\n    return int(f(2) == 4)",
    "ndarray": CHECK + "def doubles(f):\n    return f(np.ones(2)) == 2",
    "generator": CHECK + "def doubles(f):\n    yield f(2) == 4",
    "coroutine": CHECK + "async def doubles(f):\n    assert f(2) == 4",
    "tuple": PROPERTY + "def doubles(y, x):\n    return y == 2 * x, 'It is not doubled.'",
    "float": PROPERTY + "def doubles(y, x):\n    return x < 2 or y - 2 * x",
}


@pytest.mark.parametrize("kind", NO_VERDICTS)
def test_a_check_that_gives_the_reference_no_verdict_is_refused(tmp_path, kind):
    course = make_course(tmp_path, DOUBLE, START + NO_VERDICTS[kind])
    write_files(course, {"in/ida.ipynb": notebook(DOUBLE)})
    command = "grade hw in --out out" if kind in ("int", "tuple") else "audit hw"
    said = " ".join(run(*command.split(), cwd=course, ok=False).output.split())
    for words in ("assignment.py, line 8", "'doubles'", f"`{kind}`", "Write `assert condition`"):
        assert words in said
    assert "never awaited" not in said


def test_only_none_and_true_pass(tmp_path):
    checks = """
@q.check(points=0.25)
def a_numpy_boolean(f):
    return f(np.float64(2)) == 4

@q.check(points=0.25)
def a_number_if_wrong(f):
    return np.all(f(2) == 4) or 0

@q.check(points=0.5)
def a_gradient_check(f):
    assert check_gradient(lambda x: x @ x, f, np.ones(2))

@q.satisfies(on=[(1.5,)])
def a_text_if_wrong(y, x):
    return None if y == 2 * x else "It is not doubled."
"""
    course = make_course(tmp_path / "course", DOUBLE, START + checks)
    answers = {"right": "x + x", "wrong": "x * 0 + 7", "array": "np.zeros(3)"}
    files = {
        name: notebook("import numpy as np", f"def double(x):\n    return {code}")
        for name, code in answers.items()
    }
    results = grade(tmp_path, "hw", files, "--course", course)
    assert [scores(results[name])["double"] for name in answers] == [2, 0, 0]


@pytest.mark.parametrize(
    "start", [CHECK + "def doubles(f):", PROPERTY + "def doubles(y, x):"], ids=["check", "property"]
)
def test_a_last_condition_that_cannot_fail_is_refused(tmp_path, start):
    condition = "f(2) == 4" if start.startswith(CHECK) else "y == 2 * x"
    course = make_course(
        tmp_path, DOUBLE, f"{START}{start}\n    if {condition}:\n        return True"
    )
    said = " ".join(run("audit", "hw", cwd=course, ok=False).output.split())
    assert "'doubles' also passes where its last condition is false" in said


FORGETFUL = [
    "if f(2) > 0:\n    return f(2) == 4",
    "if f(2) == 4:\n    return True\nprint('wrong')",
    "if f(2) < 0:\n    return False\nelif f(2) == 4:\n    return True",
    "for x in (1, 2):\n    if f(x) == 2 * x:\n        return True",
    "try:\n    f(None)\nexcept TypeError:\n    return True",
    "try:\n    return f(2) == 4\nexcept TypeError:\n    pass",
    "with np.errstate():\n    if f(2) == 4:\n        return True",
    "match f(2):\n    case 4:\n        return True",
]
SOUND = [
    "if f(2) != 4:\n    return False",
    "if f(2) == 4:\n    return True\nreturn False",
    "if f(2) == 4:\n    return True\nnp.testing.assert_allclose(f(2), 4)",
    "if f(2) == 4:\n    return True\nif f(2) != 4.0:\n    raise AssertionError",
    "if f(2) == 4:\n    return True\nfor x in (1, 2):\n    assert f(x) == 2 * x",
    "try:\n    f(None)\nexcept TypeError:\n    return True\nelse:\n    assert False",
    "if f(0) == 0:\n    def g(x):\n        return f(x)\n    assert g(2) == 4",
]


@pytest.mark.parametrize("body", FORGETFUL + SOUND)
def test_a_path_that_forgets_its_verdict_is_found(tmp_path, body):
    (path := tmp_path / "check.py").write_text(f"def doubles(f):\n{indent(body, '    ')}\n")
    assert may_forget_its_verdict(run_path(str(path))["doubles"]) == (body in FORGETFUL)
