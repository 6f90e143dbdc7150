"""The rules that need no declaration, on the real questions with their catalogues taken away."""

from dataclasses import replace

import numpy as np
import pytest
from support import homework

from autograder._authoring.slips.slip import THE_IDEA
from autograder._checks.checks import CaseCheck
from autograder._checks.diagnosis.rules import diagnose
from autograder._checks.local import LocalAnswer
from autograder._judge.scoring import slips_of


def diagnosis(name, change):
    question = next(
        h.autograded[name] for h in map(homework, ("hw1", "hw2")) if name in h.autograded
    )
    answer = LocalAnswer(lambda *arguments: change(question.reference, *arguments))
    seen = [each for check in question.checks for each in check.run(answer).observations]
    assert not all(each.passed for each in seen)
    found = diagnose(seen, replace(question.known, mistakes=()))
    return found and found.sentence()


def penalty(beta, lam):
    return lam * beta[1:] @ beta[1:]


NAMED = [
    ("nll", lambda f, *a: -f(*a), "wrong sign"),
    ("nll", lambda f, *a: 2 * f(*a), "twice as large"),
    ("nll", lambda f, *a: f(*a) / np.log(2), "base 2"),
    ("nll", lambda f, *a: f(*a) / np.log(10), "base 10"),
    ("nll", lambda f, *a: 3.7 * f(*a), "constant factor"),
    ("nll", lambda f, *a: f(*a) + 1, "too high by the same constant"),
    ("nll", lambda f, *a: None, "returns nothing"),
    ("nll", lambda f, b, X, y: f(b, X, y) if len(y) > 10 else None, "None on some inputs"),
    ("nll", lambda f, *a: round(f(*a), 2), "rounded"),
    ("nll", lambda f, b, X, y: f(b, X[-1:], y[-1:]), "last row alone"),
    ("nll", lambda f, b, X, y: np.sum(np.log(1 + np.exp(X @ b)) - y * (X @ b)), "overflows"),
    ("nll", lambda f, b, X, y: np.logaddexp(0, X @ b) - y * (X @ b), "sum or a mean is missing"),
    ("nll_gradient", lambda f, b, X, y: f(b, X, y) / len(y), "n times too small"),
    ("nll_gradient", lambda f, *a: f(*a) * (1 + 1e-4 * np.cos(f(*a))), "imprecise"),
    ("ridge_gradient", lambda f, b, X, y, k: f(b, X, y, k) * len(y) / (len(y) - 1), "n - 1"),
    (
        "ridge_fit",
        lambda f, X, y, k: f(X, y, k) + np.eye(X.shape[1])[0] * y[0],
        "only entry 0 (the",
    ),
    (
        "ridge_fit",
        lambda f, X, y, k: f(X, y, k / len(y)),
        "`lam` were divided by the number of rows",
    ),
    ("predict_proba", lambda f, b, X: f(b, X)[:, None] + np.zeros(len(X)), "broadcast"),
    ("expand_features", lambda f, *a: f(*a).T, "transposed"),
    ("polynomial_features", lambda f, *a: f(*a)[:, ::-1], "reverse order"),
    ("polynomial_features", lambda f, *a: np.roll(f(*a), 1, axis=1), "wrong order"),
    ("column_stats", lambda f, X: f(X)[::-1], "wrong order"),
    ("column_stats", lambda f, X: (f(X)[0], f(X)[1] ** 2), "variance stands where"),
    (
        "column_stats",
        lambda f, X: (np.r_[1, f(X)[0][1:]], -f(X)[1]),
        "gives 1 where it should give 0",
    ),
    ("nll", lambda f, b, X, y: 1 / 0 if len(y) > 10 else np.cos(f(b, X, y)), "wrong too"),
    ("soft_threshold", lambda f, v, t: np.where(v < 0, v, f(v, t)), "where `v` is negative"),
    ("soft_threshold", lambda f, v, t: np.where(v < t, v + t, v - t), "that should be zero"),
    ("standardize", lambda f, A, B: (f(A, B)[0], np.cos(B)), "second returned value is wrong"),
    ("ridge_fit", lambda f, X, y, k: f(X, y, np.sin(k) ** 2), "right when `lam` is 0"),
    ("polynomial_features", lambda f, x, k: f(x, k) ** (1 + (k > 2)), "`degree` is at most 2"),
    (
        "nll",
        lambda f, b, X, y: 1 / 0 if len(y) > 10 else 2 * f(b, X, y),
        "raises ZeroDivisionError. On the others: The result is twice as large as it should be.",
    ),
    (
        "logistic_fit",
        lambda f, X, y, s, n: f(X, y, s, 1) if n else None,
        "returns nothing. On the others: It behaves as if `n_steps` were 1",
    ),
    ("logistic_fit", lambda f, X, y, s, n: f(X, y, s, n or 1), "only when `n_steps` equals 0"),
    ("logistic_fit", lambda f, X, y, s, n: f(X, y, s, n + 1), "`n_steps` were one larger"),
    (
        "ridge_loss",
        lambda f, b, X, y, k: f(b, X, y, k) + penalty(b, k),
        "The data term is right; the penalty is twice as large as it should be.",
    ),
    (
        "ridge_loss",
        lambda f, b, X, y, k: f(b, X, y, 0) + k * np.sum(b[1:] ** 4),
        "The data term is right; the penalty is not",
    ),
    (
        "ridge_loss",
        lambda f, b, X, y, k: np.abs(y - X @ b).max() + penalty(b, k),
        "The penalty is right; the data term is not",
    ),
]


@pytest.mark.parametrize(("name", "change", "says"), NAMED, ids=[case[2] for case in NAMED])
def test_a_rule_names_the_cause(name, change, says):
    assert says in diagnosis(name, change)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("nll", lambda f, b, X, y: f(b, X, y) * (2 if len(y) > 10 else -1)),
        ("nll_gradient", lambda f, *a: np.cos(f(*a))),
        ("ridge_loss", lambda f, *a: f(*a) ** 1.3),
        ("nll", lambda f, b, X, y: f(b, X, y) ** (1.3 if len(y) > 10 else 1)),
        ("column_stats", lambda f, X: np.cos(f(X))),
    ],
)
def test_no_cause_is_named_unless_it_explains_every_case(name, change):
    assert diagnosis(name, change) is None


ODD_RESULTS = [
    *(None, "", "1.5", True, 0, 10**400, 1e308, np.nan, -np.inf, 1j, [], (), {}, [[], [1]]),
    *(np.zeros(0), np.zeros((2, 0)), np.ones((2, 2, 2)), (np.ones(2), None), {"a": 1}, [None]),
]


@pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])
def test_no_mix_of_odd_results_breaks_the_diagnosis_or_earns_credit(name):
    rng = np.random.default_rng(0)
    for question in homework(name).autograded.values():
        checks = [c for c in question.checks if isinstance(c, CaseCheck)]
        for _ in range(6):
            odd = [ODD_RESULTS[index] for index in rng.choice(len(ODD_RESULTS), rng.integers(1, 3))]
            answer = LocalAnswer(lambda *_, odd=odd: odd[rng.integers(len(odd))])
            seen = [each for check in checks for each in check.run(answer).observations]
            cause = diagnose(seen, question.known)
            assert cause is None or "{" not in cause.sentence()
            slips = slips_of(question, cause, seen)
            assert not slips or any(s.cost == 1 or s.gravity == THE_IDEA for s in slips), odd
