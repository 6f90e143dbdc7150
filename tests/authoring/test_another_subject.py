"""A course on another subject, with every kind of question and check that the API offers."""

import json

from support import grade, lost, notebook, run, scores, write_files

REFERENCE = """
    import numpy as np


    def assign(points, centres):
        return np.argmin(np.linalg.norm(points[:, None] - centres, axis=2), axis=1)


    def centre_of(points):
        return points.mean(axis=0)


    class Counter:
        def __init__(self, start=0):
            self.total = start

        def add(self, amount):
            self.total += amount
            return self
"""
ASSIGNMENT = """
    from pathlib import Path

    import numpy as np

    from autograder import Assignment, assert_close
    from reference import clusters

    hw = Assignment("k-means", forbid=["scipy.cluster"], packages=["scipy"])


    def clouds(rng):
        for n, k in [(9, 2), (20, 4)]:
            yield rng.normal(size=(n, 3)), rng.normal(size=(k, 3))


    def hidden_file(rng):
        yield (np.loadtxt(Path(__file__).parent / "secret.txt"),)


    def spread(centre, points):
        return np.sum((points - centre) ** 2)


    hw.question(clusters.assign, points=4).matches(clouds)

    centre = hw.question(clusters.centre_of, points=4)
    centre.minimizes(spread, on=hidden_file)


    @centre.satisfies(on=hidden_file)
    def lies_among_the_points(result, points):
        return (result > points.min(axis=0)).all()


    counter = hw.question(clusters.Counter, points=2)


    @counter.check(public=True, points=1)
    def add_returns_self(answer):
        made = answer()
        assert made.add(1) == made, "`add` should return self."


    @counter.check()
    def it_keeps_a_total(answer):
        assert_close(answer(start=2).add(np.ones(2)).total, [3, 3])


    hw.variable("total", 6, points=1)
"""
STUBS = [
    "import numpy as np\nsample = np.loadtxt('data/sample.txt')",
    "def assign(points, centres):\n    raise NotImplementedError",
    "def centre_of(points):\n    # Some scaffolding\n    centre = None\n    return centre",
    "class Counter:\n    def __init__(self, start=0):\n        ...\n    def add(self, amount):\n        ...",
    "# Experiment\ndoubled = 2 * sample",
    "# Experiment: never ends\nwhile True: pass",
    "total = ...",
]


def test_it_audits_releases_and_grades(tmp_path):
    course = write_files(
        tmp_path / "course",
        {
            "reference/clusters.py": REFERENCE,
            "assignments/km/assignment.py": ASSIGNMENT,
            "assignments/km/secret.txt": "1 7.25\n3 2\n8 4",
            "assignments/km/data/sample.txt": "1 2",
            "student_template/km.ipynb": notebook(*STUBS),
        },
    )
    run("release", "km", "--out", tmp_path / "release", cwd=course)
    student = tmp_path / "release/student"
    assert not list(student.rglob("secret*"))
    assert "scipy" in (student / "requirements.txt").read_text()
    submissions = {
        "solution": (tmp_path / "release/solution/km.ipynb").read_bytes(),
        "mixed": notebook(
            STUBS[0],
            "from scipy.cluster.vq import *\ndef assign(p, c):\n    return vq(p, c)[0]",
            "import scipy.linalg\ndef centre_of(p):\n    return list(p.sum(0) / scipy.linalg.norm([len(p)]))",
            STUBS[2],
            "class Counter:\n    def __init__(self, start=0): self.total = start\n"
            "    def add(self, amount): self.total = self.total + amount",
            *STUBS[4:6],
            "total = doubled.sum()",
        ),
        "outside": notebook(
            "def centre_of(points):\n    return -points[0]",
            "class Counter:\n    def __init__(self, start=0): self.sum = start\n"
            "    def add(self, amount): return self",
        ),
        "median": notebook("def centre_of(points):\n    return np.median(points, axis=0)"),
    }
    results = grade(tmp_path, "km", submissions, "--course", course)
    assert lost(results["solution"]) == set()
    assert scores(results["mixed"]) == {"assign": 0, "centre_of": 4, "Counter": 0, "total": 1}
    assert "should return self" in results["mixed"]["questions"]["Counter"]["message"]
    assert scores(results["outside"])["centre_of"] == 0
    assert "no attribute or method `total`" in results["outside"]["questions"]["Counter"]["message"]
    assert scores(results["median"])["centre_of"] == 2


def test_a_solved_notebook_becomes_an_assignment(tmp_path):
    solved = notebook(
        "%matplotlib inline\nimport numpy as np\nimport matplotlib.pyplot as plt\nTINY = 1e-9",
        "points = np.loadtxt('points.csv', delimiter=',')",
        '''
        def distances(points, centres):
            """Return all the distances."""
            return np.sqrt(((points[:, None] - centres) ** 2).sum(axis=2) + TINY)

        def assign(points, centres):
            return distances(points, centres).argmin(axis=1)

        labels = assign(points, centres=points[:2])''',
        "def ridge(X, y, lam=np.pi):\n    return np.linalg.solve(X.T @ X + lam, X.T @ y)",
        "ridge(points, labels + 0.5)",
        "def factorial(n):\n    return n * factorial(n - 1) if n else 1\nprint(factorial(4))",
        "def show(v):\n    plt.plot(v)\n\nshow(labels)",
    )
    rows = "\n".join(f"{i * 7 % 11},{i * 3 % 13}.5" for i in range(60))
    write_files(tmp_path, {"old/solved.ipynb": solved, "old/points.csv": rows})
    course = tmp_path / "course"
    run("init", course)
    assert "show" in run("new", "km", "--from", tmp_path / "old/solved.ipynb", cwd=course).output
    run("release", "km", "--out", "release", cwd=course)
    handout = json.loads((course / "release/student/km.ipynb").read_bytes())
    code = "".join(line for cell in handout["cells"] for line in cell["source"])
    assert code.count("raise NotImplementedError") == 4
    assert "Return all the distances" in code
    assert "argmin" not in code
    assert "'data/points.csv'" in code
    files = {"theirs": solved, "blank": json.dumps(handout)}
    results = grade(tmp_path, "km", files, "--course", course)
    assert (results["theirs"]["score"], results["blank"]["score"]) == (40, 0)
