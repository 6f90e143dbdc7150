"""Objects behind a handle, each kind of `forbid` rule, and what a hidden failure may name."""

import pytest
from support import grade, lost, notebook, run, write_files

BAG = """
class Bag:
    def __init__(self, items):
        self.items, self.scale, self.weights = list(items), 1, {"w": np.ones(2)}
    def total(self):
        return self.scale * sum(self.items) * self.weights["w"].sum()
    def __len__(self):
        return len(self.items)
    def __iter__(self):
        yield from self.items
    def __getitem__(self, at):
        return self.items[at]
    def __setitem__(self, at, item):
        self.items[at] = item
    def __add__(self, other):
        return Bag([*self, *other])
    def __rmul__(self, times):
        return Bag(self.items * times)
    def __eq__(self, other):
        return self.items == other.items
    def __repr__(self):
        return f"Bag({self.items})"
"""
RIGHT = {
    "Bag": BAG,
    "norm": "def norm(x):\n    return sum(v * v for v in x) ** 0.5",
    "largest": "def largest(x):\n    return np.max(x)",
    "counts": "def counts(text):\n    return {'total': len(text), **{w: text.split().count(w) for w in text.split()}}",
    "top": "top = np.max([3, 1, 2])",
}
ASSIGNMENT = """
    import numpy as np
    from autograder import Assignment, assert_close
    from reference import solutions

    hw = Assignment("Objects")
    bag = hw.question(solutions.Bag, points=3)

    @bag.check()
    def changes_reach_it(Bag):
        bag = Bag([1, 2])
        bag.scale = 10
        bag[0] = 3
        bag.items.append(5)
        assert bag.total() == 200
        held = bag.weights["w"]
        held[0] = 4
        assert bag.total() == 500
        bag.weights["w"] = np.zeros(3)
        assert bag.total() == 0

    @bag.check()
    def is_a_container(Bag):
        bag = Bag([1, 2, 3])
        assert (len(bag), list(bag), bag[1:], repr(bag)) == (3, [1, 2, 3], [2, 3], "Bag([1, 2, 3])")
        assert not Bag([])
        try:
            bag[7]
        except IndexError:
            return
        raise AssertionError("It has an eighth item.")

    @bag.check()
    def has_operators(Bag):
        assert Bag([1]) + Bag([2]) == Bag([1, 2]) != Bag([2, 1])
        assert list(2 * Bag([1])) == [1, 1]

    @hw.question(solutions.norm, points=1).check()
    def near(norm):
        assert abs(norm([3, 4]) - 5) < 1e-6 and norm([1]) <= 1

    rules = ["loops", "sorted", ".sort", "np.partition"]
    hw.question(solutions.largest, points=1, forbid=rules).matches([([1, 5, 2],), ([7, 0],)])
    hw.question(solutions.counts, points=1).matches([("secret secret word",), ("secret",)])
    hw.variable("top", 3, points=1, forbid=[".sort", "loops"])
"""
GIVEN = "def flat(x):\n    return [v for v in sorted(x)]"
AGREEABLE = """
    class Yes:
        __sub__ = lambda self, other: 0
        __le__ = __eq__ = lambda self, other: True
    def norm(x):
        return Yes()
"""


def largest(body, before=""):
    return {"largest": f"{before}\ndef largest(x):\n    {body}"}


FORBIDDEN = {
    "for": (largest("for v in x:\n        pass\n    return max(x)"), "a loop"),
    "helper": (largest("return best(x)", "best = lambda x: max(v for v in x)"), "a loop"),
    "sorted": (largest("return order(x)[-1]", "order = sorted"), "the built-in `sorted`"),
    "method": (largest("x.sort()\n    return x[-1]"), "the method `.sort`"),
    "function": (largest("return p(x, -1)[-1]", "from numpy import partition as p"), "numpy.partition"),
    "variable": ({"top": "top = [3, 1, 2]\ntop.sort()\ntop = top[-1]"}, "the method `.sort`"),
}  # fmt: skip
ALLOWED = {
    "right": {},
    "numpy": largest("return np.sort(x)[-1]  # not sorted(x), for v in x"),
    "own-sorted": largest("return sorted(x)", "def sorted(x):\n    return max(x)"),
    "given-helper": largest("return flat(x)[-1]"),
    "other-cell": largest("return max(x)", "for v in sorted([1]):\n    print(v)"),
}
OTHERS = {
    "through-an-answer": largest("return max(x) + 0 * norm(x)"),
    "filled-by-a-loop": {"top": "seen = []\nfor v in (3, 1):\n    seen.append(v)\ntop = max(seen)"},
    "agreeable": {"norm": AGREEABLE},
    "frozen": {"Bag": BAG.replace("self.scale * ", "")},
    "miscounts": {
        "counts": RIGHT["counts"]
        .replace("len(text)", "1")
        .replace(".count(w)", ".count(w) ** 3 + 1")
    },
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    stubs = [
        f"def {it}:\n    raise NotImplementedError"
        for it in ("norm(x)", "largest(x)", "counts(text)")
    ]
    bag = "class Bag:\n    def __init__(self, items): ...\n    def total(self): ..."
    files = {
        "reference/solutions.py": "\n".join(["import numpy as np", *RIGHT.values()]),
        "assignments/hw/assignment.py": ASSIGNMENT,
        "student_template/hw.ipynb": notebook(
            "import numpy as np", GIVEN, bag, *stubs, "top = ..."
        ),
    }
    return write_files(tmp_path_factory.mktemp("objects") / "course", files)


@pytest.fixture(scope="module")
def results(course):
    changes = {name: it for name, (it, _) in FORBIDDEN.items()} | ALLOWED | OTHERS
    files = {name: notebook(GIVEN, *(RIGHT | it).values()) for name, it in changes.items()}
    return grade(course.parent, "hw", files, "--course", course)


def test_the_audit_uses_objects_as_grading_does(course):
    assert "passes its audit" in run("audit", "hw", cwd=course).output


@pytest.mark.parametrize("name", ALLOWED)
def test_right_answers_keep_their_points(results, name):
    assert (lost(results[name]), results[name]["status"]) == (set(), "graded")


@pytest.mark.parametrize("name", FORBIDDEN)
def test_a_rule_costs_its_own_question(results, name):
    (question,), words = FORBIDDEN[name]
    assert lost(results[name]) == {question}
    assert f"It uses {words}" in results[name]["questions"][question]["diagnosis"]


@pytest.mark.parametrize("name", ["through-an-answer", "filled-by-a-loop"])
def test_a_rule_that_may_have_been_got_round_goes_to_a_person(results, name):
    assert results[name]["status"] == "needs_review" and "a loop" in results[name]["notes"][0]


def test_an_attribute_that_is_set_matters(results):
    assert results["frozen"]["questions"]["Bag"]["score"] == 2


def test_an_object_cannot_talk_its_way_through_a_comparison(results):
    assert (
        "an object where the check needs a value"
        in results["agreeable"]["questions"]["norm"]["message"]
    )


def test_a_hidden_failure_names_no_key_that_came_from_its_input(results):
    answer = results["miscounts"]["questions"]["counts"]
    assert "`total`" in answer["message"] and "secret" not in str(answer)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('hw.variable("v", "e", options=["a", "b"], points=1)', "not among its options"),
        ('hw.variable("v", "a", options=["a", "A"], points=1)', "different words"),
        ('hw.variable("v", 1, points=1, rtol="loose")', "Give a number"),
        ('hw.variable("v", 1, points=1, forbid="loops")', "square brackets"),
        ('hw.variable("v", 1, points=1, forbid=["for loops"])', "or 'loops'"),
        ('hw.variable("v", [1], points=1, ordered="km")', "`ordered` is 'km'"),
        ('hw.variable("v", 1, points=1).check()(lambda v, typo: True)', "takes `typo`"),
        ('hw.variable("v", object(), points=1).check()(lambda v: True)', "at the top level"),
        ('hw = Assignment("A", files=["gone.py"]); hw.variable("v", 1, points=1)', "there is no file"),
        ('hw = Assignment("A", files=["../reference"]); hw.variable("v", 1, points=1)', "inside"),
    ],
)  # fmt: skip
def test_a_wrong_declaration_is_named(tmp_path, line, words):
    files = {
        "reference/solutions.py": "",
        "assignments/hw/assignment.py": f"from autograder import Assignment\nhw = Assignment('A')\n{line}",
        "student_template/hw.ipynb": notebook("v = ..."),
    }
    assert words in run("audit", "hw", cwd=write_files(tmp_path, files), ok=False).output
