"""Slips in a course that is not about regression, and declares none. All students are synthetic."""

import pytest
from support import about, grade, make_course, notebook

REFERENCE = """
import numpy as np

def grid_total(a, b, n):
    return (b - a) / n * np.sum(np.linspace(a, b, n + 1) ** 3)

def smoothed(x, window):
    return np.array([np.mean(x[i : i + window]) for i in range(len(x) - window + 1)])

def entropy(counts):
    p = counts / np.sum(counts)
    p = p[p > 0]
    return -np.sum(p * np.log2(p))

def present_value(flows, rate):
    return sum(flow / (1 + rate) ** t for t, flow in enumerate(flows))
"""
CHECKS = """
import numpy as np

def grids(rng):
    for n in [2, 3, 5, 10, 150]:
        yield rng.uniform(-2, 1), rng.uniform(2, 4), n

def series(rng):
    for n, window in [(8, 3), (5, 1), (12, 4), (6, 6), (150, 7)]:
        yield rng.normal(size=n) + 2, window

def counts(rng):
    for n in [2, 3, 4, 5, 7, 20, 150]:
        yield (rng.integers(1, 30, size=n),)
    yield from [(np.array([0, 4, 1]),), (np.array([3, 0, 0, 9, 2]),)]

def flows(rng):
    for n, rate in [(3, 0.05), (1, 0.1), (5, 0.0), (8, 0.2), (120, 0.01)]:
        yield rng.normal(20, 50, size=n).tolist(), rate

for name, cases in dict(grid_total=grids, smoothed=series, entropy=counts, present_value=flows).items():
    hw.question(getattr(solutions, name), points=10).matches(cases)
"""
GRID, SMOOTHED = "grid_total(a, b, n)", "smoothed(x, window)"
ENTROPY, VALUE = "entropy(counts)", "present_value(flows, rate)"
SHARES = "(p := counts[counts > 0] / counts.sum())"
ONE_EDIT = about(7.5, 10)
ANSWERS = [
    (GRID, "(b - a) / n * np.sum(np.linspace(a, b, n) ** 3)", ONE_EDIT, "line 2"),
    (GRID, "(b - a) / (n + 1) * np.sum(np.linspace(a, b, n + 1) ** 3)", ONE_EDIT, "off by one"),
    (SMOOTHED, "np.convolve(x, np.ones(window), 'valid') / len(x)", 7.5, "the length of `x`"),
    (ENTROPY, f"-np.sum({SHARES} * np.log10(p))", 7.5, "wrong base"),
    (ENTROPY, f"np.mean({SHARES} * np.log2(p))", 5, "A mean is taken where a sum belongs"),
    (
        VALUE,
        "sum(f / (1 + rate) ** t for t, f in enumerate(flows, 1))",
        ONE_EDIT,
        "is off by one in",
    ),
    (VALUE, "sum(f / (1 + rate / 100) ** t for t, f in enumerate(flows))", 7.5, "percentage"),
    (VALUE, "sum(flows)", about(1.5, 10), "`rate` were always 0"),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subjects")
    course = make_course(folder / "course", REFERENCE, CHECKS, "slip_cost=0.25")
    submissions = {
        f"s{index}": notebook("import numpy as np", f"def {heading}:\n    return {body}")
        for index, (heading, body, *_) in enumerate(ANSWERS)
    }
    return grade(folder, "hw", submissions, "--course", course)


@pytest.mark.parametrize("index", range(len(ANSWERS)), ids=[each[3] for each in ANSWERS])
def test_a_slip_is_named_and_priced(results, index):
    heading, _, points, says = ANSWERS[index]
    result = results[f"s{index}"]["questions"][heading.partition("(")[0]]
    assert (result["score"], says in result["message"]) == (points, True), result["message"]
