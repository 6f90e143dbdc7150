"""How an instructor sets and audits the prices of slips. All students are synthetic."""

import pytest
from support import about, grade, make_course, notebook, run

REFERENCE = """
import numpy as np

def loss(w, X, y, lam):
    residuals = X.dot(w) - y
    return (residuals**2).mean() + lam * np.square(w[1:]).sum()
"""
CHECKS = """
import numpy as np

def problems(rng):
    for n, d in [(7, 2), (9, 4), (12, 3), (5, 6)]:
        X = np.c_[np.ones(n), rng.normal(size=(n, d - 1))]
        yield rng.normal(size=d), X, rng.normal(size=n), float(rng.uniform(1, 2))

def unpenalized(rng):
    for *data, _ in problems(rng):
        yield *data, 0.0

question = hw.question(solutions.loss, points=10)
question.matches(problems, points=7)
question.matches(unpenalized, points=2)

@question.check(points=1)
def takes_a_list(answer):
    assert answer([1.0, 2.0], np.ones((3, 2)), np.zeros(3), 0.5) > 0
"""
DECLARED = """
@question.mistake("The errors are cubed."{cost})
def cubed(w, X, y, lam):
    return np.mean(np.abs(X @ w - y) ** 3) + lam * np.sum(np.square(w[1:]))
"""
BODIES = {
    "summed": "np.sum((X @ w - y) ** 2) + lam * np.sum(np.square(w[1:]))",
    "two": "np.sum((X @ w - y) ** 2) + lam * np.sum(np.square(w))",
    "halved": "np.mean((X @ w - y) ** 2) + lam * np.sum(np.square(w[1:])) / 2",
    "arrays-only": "np.sum((X @ w - y) ** 2) + lam * np.sum(w[1:] ** 2)",
    "unsquared": "np.mean((X @ w - y) ** 2) + lam * np.sum(np.abs(w[1:]))",
    "cubed": "np.mean(np.abs(X @ w - y) ** 3) + lam * np.sum(np.square(w[1:]))",
    "constant": "1.0",
}


@pytest.mark.parametrize(
    ("settings", "cost", "expected"),
    [
        ("", "", [1, 1, 3, 0, 3, 1, 1]),
        ("", ", cost=0.4", [1, 1, 3, 0, 3, 6, 1]),
        ("slip_cost=0.2", "", [8, 6, 8, 7, about(7.5, 10), 8, 0]),
        ("slip_cost=0.9", ", cost=1", [1, 1, 3, 0, 3, 1, 0]),
    ],
    ids=["no prices", "one price", "slip_cost", "never more than the checks cost"],
)
def test_another_course_sets_its_own_prices(tmp_path, settings, cost, expected):
    more = DECLARED.format(cost=cost)
    course = make_course(tmp_path / "course", REFERENCE, CHECKS, settings, more)
    submissions = {
        key: notebook("import numpy as np", f"def loss(w, X, y, lam):\n    return {body}")
        for key, body in BODIES.items()
    }
    results = grade(tmp_path, "hw", submissions, "--course", course)
    assert [results[key]["score"] for key in BODIES] == expected
    assert "intercept" in results["two"]["questions"]["loss"]["diagnosis"]


@pytest.mark.parametrize(
    ("settings", "cost", "says"),
    [
        ("slip_cost=25", "", "`slip_cost` is 25. Give a share"),
        ("slip_cost=0", "", "`slip_cost` is 0. Give a share"),
        ("", ", cost=3", "cost=3. Give a share"),
        ("", ", cost='0.5'", "cost='0.5'. Give a share"),
    ],
)
def test_a_price_that_is_no_share_is_refused(tmp_path, settings, cost, says):
    course = make_course(tmp_path, REFERENCE, CHECKS, settings, DECLARED.format(cost=cost))
    assert says in " ".join(run("audit", "hw", "--course", course, ok=False).output.split())


def test_the_audit_prints_the_scores_and_tells_of_narrow_cases(tmp_path):
    reference = """
    import numpy as np

    def descend(start, step, n_steps):
        point = np.array(start)
        for _ in range(n_steps):
            point = point - step * np.tanh(point)
        return point

    def scales(values):
        return np.where(values == 0, 1.0, np.abs(values))

    def largest(values):
        return max(values)
    """
    checks = """
    import numpy as np

    descent = hw.question(solutions.descend, points=10)
    descent.matches([(np.array([1.0, -2.0]), 0.1, 5), (np.array([0.5, 3.0]), 0.3, 8)])
    hw.question(solutions.scales, points=4).matches([(np.array([0, -1.5]),), (np.array([2.5]),)])
    hw.question(solutions.largest, points=4).matches([([1, 3],), ([3, 2],)])

    @descent.mistake("It takes one step too few.", cost=0.15)
    def short(start, step, n_steps):
        return solutions.descend(start, step, n_steps - 1)
    """
    course = make_course(tmp_path, reference, checks, "slip_cost=0.25")
    said = run("audit", "hw", "--all", "--course", course, ok=False).output
    assert "< 0.0001:\n  +     break\n" in said
    output = " ".join(said.split())
    for words in [
        "descend, of 10: 8.5 short",
        "largest: an answer that only returns one fixed result gets 4 points",
        "over 1000 steps",
        "whose steps are tiny",
        "leaves the first entry as it is",
        "tiny values that are not 0",
        "over 100 rows",
    ]:
        assert words in output
    assert output.count("an answer that only returns") == 1
