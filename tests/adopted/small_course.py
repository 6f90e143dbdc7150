"""A small nbgrader assignment with functions, a class and variables, and synthetic work on it."""

from nbgrader_course import answer, check, locked, manual

SOURCE = [
    locked("set-up", "import numpy as np\nHEIGHTS = np.array([1.71, 1.83, 1.64, 1.92, 1.58])"),
    answer(
        "standardize",
        """
        def standardize(x):
            centred = x - x.mean()
            return centred / x.std()
        """,
    ),
    check(
        "test_standardize",
        """
        assert np.allclose(standardize(np.array([1.0, 2.0, 6.0])), [-0.92582, -0.46291, 1.38873])
        ### BEGIN HIDDEN TESTS
        assert np.isclose(standardize(np.array([7331.0, 2.5, -4.0, 9.0])).std(), 1)
        ### END HIDDEN TESTS
        """,
        points=4,
    ),
    answer("largest", "scores = standardize(HEIGHTS)\nlargest = np.abs(scores).max() * 10"),
    check("test_largest", "assert round(largest, 2) == 14.83", points=4),
    answer(
        "softmax",
        """
        def softmax(z):
            powers = np.exp(z - z.max())
            return powers / powers.sum()
        """,
    ),
    check("test_softmax", "assert np.isclose(softmax(np.array([0.5, 2.0, -1.0])).sum(), 1)", 4),
    answer("factorial", "def factorial(n):\n    return n * factorial(n - 1) if n > 1 else 1"),
    check("test_factorial", "assert factorial(5) == 120\nassert factorial(7) == 5040", 4),
    answer(
        "line",
        """
        class Line:
            def fit(self, x, y):
                self.slope = (x * y).sum() / (x * x).sum()
                return self

            def predict(self, x):
                return self.slope * x
        """,
    ),
    check(
        "test_line",
        """
        line = Line().fit(np.array([1.0, 2.0, 4.0]), np.array([2.5, 4.0, 9.0]))
        assert np.allclose(line.predict(np.array([3.0, 0.5])), [6.642857, 1.107143])
        """,
        points=4,
    ),
    answer("draw", "def draw(n):\n    return np.random.default_rng(0).normal(size=n)"),
    check("test_draw", "assert abs(draw(500).mean()) < 0.3", points=4),
    answer(
        "root",
        """
        def root(a):
            x, steps = a, 0
            while abs(x * x - a) > 1e-9:
                x, steps = (x + a / x) / 2, steps + 1
            return x, steps
        """,
    ),
    check("test_root", "x, steps = root(2.0)\nassert abs(x - 1.41421) < 1e-4 and steps < 60", 4),
    answer("rate", "rate = 0.1\nleft = (1 - rate) ** 20"),
    check("test_rate", "assert 0 < rate < 1 and left < 0.5", points=4),
    manual("why", "Since it is so.", points=2),
]


def work(*changes):
    """The solution, with each text replaced in the one answer that holds it."""
    cells = [dict(cell) for cell in SOURCE]
    for old, new in changes:
        answers = [cell for cell in cells if cell["metadata"]["nbgrader"]["solution"]]
        (cell,) = [each for each in answers if old in each["source"]]
        cell["source"] = cell["source"].replace(old, new)
    return cells


def holds(result):
    """By question, the kind of cause for which it is held."""
    return {q: it["id"].partition("(")[0] for it in result["doubts"] for q in it["questions"]}
