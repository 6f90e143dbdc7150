"""Answers with other signs, order or labels, with `up_to` and without. All students are synthetic."""

import re
import subprocess
import sys

import pytest
from support import grade, lost, make_course, notebook, run

CLOUDS = "[(rng.normal(size=(n, 4)) * [1, 2, 3, 4],) for n in (9, 14, 20, 30)]"
WORDS = "[([f'w{i}' for i in [*rng.permutation(n), 0, 1]],) for n in (6, 9)]"
SPLIT = "np.argsort(np.argsort(X[:, 0])) % 3"
# Each has its parameter, the reference's result, its cases, and the `up_to` that suits it.
QUESTIONS = {
    "axes": ("X", "np.linalg.svd(X - X.mean(axis=0))[2][:2]", CLOUDS, "sign"),
    "first_axis": ("X", "np.linalg.eigh(X.T @ X)[1][:, -1]", CLOUDS, "sign"),
    "spectrum": ("X", "tuple(np.linalg.eigh(X.T @ X))", CLOUDS, "sign"),
    "cluster": ("X", SPLIT, CLOUDS, "relabelling"),
    "centroids": ("X", f"np.array([X[{SPLIT} == k].mean(0) for k in range(3)])", CLOUDS, "order"),
    "vocabulary": ("words", "list({len(word) + 2 * i for i, word in enumerate(words)})", WORDS, "order"),
    "pairs": ("words", "[(a, b) for a in words[1:4] for b in words[:2]]", WORDS, "order"),
    "gradient": ("X", "X.T @ X[:, 0]", CLOUDS, None),
    "downhill": ("X", "-X[0] / np.linalg.norm(X[0])", CLOUDS, None),
    "solve": ("X", "np.linalg.svd(X)[1] * X[0]", CLOUDS, None),
    "predict": ("X", "(X[:, 0] > 0).astype(int)", CLOUDS, None),
    "alphabet": ("words", "sorted(set(words))", WORDS, None),
    "distinct": ("words", "list(dict.fromkeys(words))", WORDS, None),
}  # fmt: skip
# Each has its question, and what it does to the right result `r`.
RIGHT = {
    "one-row": ("axes", "r * [[1], [-1]]"),
    "negated": ("first_axis", "-r"),
    "columns": ("spectrum", "r[0], r[1] * [1, -1, -1, 1]"),
    "renamed": ("cluster", "(r + 1) % 3"),
    "moved": ("centroids", "r[::-1]"),
    "rotated": ("vocabulary", "r[1:] + r[:1]"),
    "other-loops": ("pairs", "r[::2] + r[1::2]"),
}
WRONG = {
    "declared": ("axes", "-np.abs(r)"),
    "declared-flip": ("axes", "r * [[-1], [1]]"),
    "eigenvalues": ("spectrum", "-r[0], r[1]"),
    "merged": ("cluster", "np.minimum(r, 1)"),
    "from-one": ("cluster", "r + 1"),
    "ascent": ("gradient", "-r"),
    "uphill": ("downhill", "-r"),
    "minus": ("solve", "-r"),
    "inverted": ("predict", "1 - r"),
    "reversed": ("alphabet", "r[::-1]"),
    "sorted": ("distinct", "sorted(r)"),
}
MISTAKES = """
@axes.mistake("The signs are dropped.")
def unsigned(X):
    return np.abs(solutions.axes(X))
"""
FLIP = """
@axes.mistake("The first axis points the other way.")
def flipped(X):
    return solutions.axes(X) * [[-1], [1]]
"""
VARIABLE = "direction = np.linalg.eigh([[2.0, 1.0], [1.0, 3.0]])[1][:, 0]\n"


def code(question=None, change="r"):
    return "import numpy as np\n" + "".join(
        f"def {name}({given}):\n    r = {result}\n    return {change if name == question else 'r'}\n"
        for name, (given, result, *_) in QUESTIONS.items()
    )


def course(folder, is_told):
    lines = ["import numpy as np"]
    for name, (*_, cases, up_to) in QUESTIONS.items():
        lines.append(f"{name} = hw.question(solutions.{name}, points=1)")
        for public in (True, False):
            how = f"public={public}, up_to={up_to if is_told else None!r}"
            lines.append(f"{name}.matches(lambda rng: {cases}, {how})")
    up_to = "sign" if is_told else None
    lines.append(f"hw.variable('direction', solutions.direction, points=1, up_to={up_to!r})")
    more = MISTAKES if is_told else FLIP
    return make_course(
        folder / "course", code() + VARIABLE, "\n".join(lines), "", more, ["direction = ..."]
    )


def graded(folder, is_told):
    works = {name: notebook(code(*it), VARIABLE) for name, it in (RIGHT | WRONG).items()}
    works["variable"] = notebook(code(), VARIABLE.replace("= ", "= -"))
    return grade(folder, "hw", works, "--course", course(folder, is_told))


def test_without_up_to_a_person_sees_what_may_be_right_and_nothing_else(tmp_path):
    results = graded(tmp_path, is_told=False)
    held = {name: result["doubts"] for name, result in results.items() if result["doubts"]}
    assert set(held) == {*RIGHT, "variable"}
    assert all(map(lost, results.values()))
    for name, (question, _) in RIGHT.items():
        (doubt,) = held[name]
        assert doubt["questions"] == [question]
        assert f"`up_to={QUESTIONS[question][-1]!r}`" in str(doubt.values()).replace("\\", "")


def test_with_up_to_right_answers_pass_and_mistakes_still_match(tmp_path):
    results = graded(tmp_path, is_told=True)
    failing = {name for name, result in results.items() if lost(result)}
    assert failing == set(WRONG) - {"declared-flip", "from-one"}
    assert not any(result["doubts"] for result in results.values())
    assert "The signs are dropped." in results["declared"]["questions"]["axes"]["message"]


def test_the_audit_warns_of_open_results(tmp_path):
    output = " ".join(run("audit", "hw", "--course", course(tmp_path, False)).output.split())
    assert dict(re.findall(r'WARNING (\w+): .*?up_to="(\w+)"', output)) == {
        **dict.fromkeys(["axes", "first_axis", "spectrum", "direction"], "sign"),
        "cluster": "relabelling",
        "vocabulary": "order",
    }


def test_a_release_takes_up_to_to_the_notebook(tmp_path):
    done = run("release", "hw", "--course", course(tmp_path, True), "--out", tmp_path / "out")
    assert "WARNING" not in done.output
    program = code(*RIGHT["one-row"]) + (
        "import runpy\nfrom hwcheck.local import LocalAnswer\n"
        "assert not runpy.run_path('tests/axes.py')['checks'][0].run(LocalAnswer(axes)).failure"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path / "out/student", check=True)


@pytest.mark.parametrize(
    ("up_to", "words"),
    [
        ("'signs'", "`up_to` holds 'signs'. Give 'sign', 'order' or 'relabelling'"),
        ("('sign', 'order')", "Ways that hold together go in a list."),
        ("'relabelling'", "frees nothing in this result"),
    ],
)
def test_a_bad_up_to_is_refused(tmp_path, up_to, words):
    checks = f"hw.question(solutions.half, points=1).matches([(3,)], up_to={up_to})"
    make_course(tmp_path, "def half(x):\n    return [x / 2, x]", checks)
    assert words in " ".join(run("audit", "hw", "--course", tmp_path, ok=False).output.split())
