"""Repairs and their prices, in courses that declare no mistake. All students are synthetic."""

import json
import re
from textwrap import dedent

import pytest
from runner_support import gradescope, otter_run, scored
from support import grade, make_course, notebook, read_results, run, write_files

STEP = """\
def step(w, g, state):
    state["t"] += 1
    state["v"] = state["keep"] * state["v"] + (1 - state["keep"]) * g**2
    unbiased = state["v"] / (1 - state["keep"] ** state["t"])
    return w - state["rate"] * g / (np.sqrt(unbiased) + state["eps"]), state
"""
WINDOWS = """\
def windows(x, width, stride):
    count = 1 + (len(x) - width) // stride
    return np.array([x[i * stride : i * stride + width].mean() for i in range(count)])
"""
VOTE = """\
def vote(labels):
    counts = {}
    for label in labels:
        counts[label] = counts.get(label, 0) + 1
    most = max(counts.values())
    return min(label for label in counts if counts[label] == most)
"""
HALVINGS = """\
def halvings(x, limit):
    steps = 0
    while x > limit:
        x = x / 2
        steps += 1
    return steps, x
"""
SPREAD = """\
def spread(groups):
    means = np.array([np.mean(group) for group in groups])
    sizes = np.array([len(group) for group in groups])
    grand = np.sum(sizes * means) / np.sum(sizes)
    between = np.sum(sizes * (means - grand) ** 2) / (len(groups) - 1)
    within = sum(np.sum((group - mean) ** 2) for group, mean in zip(groups, means))
    return between / (within / (np.sum(sizes) - len(groups)))
"""
CHANCE = """\
def chance(throws):
    odds = {"heads": 0.61, "tails": 0.37, "edge": 0.02}
    return float(np.prod([odds[side] * (1 + at / 7) for at, side in enumerate(throws)]))
"""
REFERENCE = "\n".join(["import numpy as np", STEP, WINDOWS, VOTE, HALVINGS, SPREAD, CHANCE])
CHECKS = """
def states(rng):
    for n in (2, 3, 5, 4):
        state = dict(t=n, v=rng.uniform(size=n), keep=0.9, rate=0.1, eps=0.05)
        yield rng.normal(size=n), rng.normal(size=n), state

def series(rng):
    for n, width, stride in [(7, 3, 2), (10, 4, 3), (6, 2, 1), (12, 5, 2)]:
        yield rng.normal(size=n), width, stride

def ballots(rng):
    yield from [([4, 2, 2],), ([7, 7, 1, 3],), ([5, 9, 9, 9, 5],), ([8, 1, 8],), ([6, 3, 3, 0],)]
    yield from [([1, 4, 4, 2],), ([2, 5, 5],), ([9, 3, 3, 9],), ([6, 1],)]

def amounts(rng):
    for x in (10, 37, 500, 3):
        yield x + rng.uniform(), 1.5

def samples(rng):
    for sizes in [(3, 4), (5, 2, 6), (4, 4, 3, 7), (6, 3, 2)]:
        yield ([rng.normal(size=n) for n in sizes],)

def throws(rng):
    for n in (3, 4, 6, 5):
        yield ([str(it) for it in rng.permutation(["heads", "tails", "edge"] * 2)[:n]],)

hw.question(solutions.chance, points=10).matches(throws)
cases = dict(step=states, windows=series, vote=ballots, halvings=amounts, spread=samples)
for name in cases:
    hw.question(getattr(solutions, name), points=10).matches(cases[name])
"""
OTHER_WINDOWS = """\
def mean_of(values):
    return sum(values) / (len(values) - 1)

def windows(x, width, stride):
    out = []
    for start in range(0, len(x) - width + 1, stride):
        out.append(mean_of(x[start : start + width]))
    return out
"""
OTHER_VOTE = """\
from collections import Counter

def vote(labels):
    return Counter(labels).most_common(1)[0][0]
"""
BY_BRANCH = """\
def chance(throws):
    product = 1
    for at, side in enumerate(throws):
        weight = 1 + at / 7
        if side == "heads":
            product = 0.61 * weight
        elif side == "tails":
            product = 0.37 * weight
        else:
            product *= 0.02 * weight
    return product
"""
# Each keeps what its wrong helper gave, which an edit of that helper must not inherit.
WEIGHED = CHANCE.replace("(1 + at / 7)", "weight(at)")
MEMO = "    if at not in memo:\n        memo[at] = 1 - at / 7\n    return memo[at]\n\n" + WEIGHED
IN_A_GLOBAL = "memo = {}\ndef weight(at):\n" + MEMO
IN_A_DEFAULT = "def weight(at, memo={}):\n" + MEMO
IN_A_CACHE = (
    "import functools\n@functools.cache\ndef weight(at):\n    return 1 - at / 7\n" + WEIGHED
)
NEEDLESS_BRANCH = VOTE.replace(
    "    most =", "    if len(labels) == 4:\n        return sum(labels) // len(counts)\n    most ="
)
MUDDLED = """\
def spread(groups):
    means = np.array([np.mean(group) for group in groups])
    sizes = np.array([len(group) for group in groups])
    grand = np.sum(sizes * means) / np.sum(sizes)
    between = np.median(np.cumsum(np.tanh(sizes * (means - grand) ** 2))) / np.ptp(sizes + 9)
    within = sum(np.sum((group - mean) ** 2) for group, mean in zip(groups, means))
    return np.log1p(np.cosh(between)) / np.cbrt(np.arctan(within) / 7 - np.prod(sizes))
"""

# Each has its code, the text that is marked, the fault's name, and the least and most points.
REPAIRED = {
    "misspelt": (WINDOWS.replace("range(count)", "range(cuont)"), "cuont", "misspelt", 8.5, 8.5),
    "fraction": (WINDOWS.replace("//", "/"), "(len(x) - width) / stride", "not_whole", 8.5, 8.5),
    "printed": (WINDOWS.replace("return np", "means = np"), "means = ", "not_returned", 8.5, 8.5),
    "epsilon": (
        STEP.replace('unbiased) + state["eps"]', 'unbiased + state["eps"])'),
        "np.sqrt(unbiased + ",
        "epsilon",
        8.5,
        8.5,
    ),
    "unused": (STEP.replace("sqrt(unbiased)", 'sqrt(state["v"])'), 'state["v"]', "", 7.5, 7.5),
    "counter": (STEP.replace('    state["t"] += 1\n', ""), "state", "missing_step", 7, 7.5),
    "helper": (OTHER_WINDOWS, "1", "", 7, 7.5),
    "tie": (VOTE.replace("return min", "return max"), "max", "", 7.5, 7.5),
    "library": (WINDOWS.replace("np.array", "np.arary"), "np.arary", "misspelt", 8.5, 8.5),
    "branches": (BY_BRANCH, "product = ", "update", 7.5, 7.5),
    "global": (IN_A_GLOBAL, "1 - at / 7", "", 7.5, 7.5),
    "default": (IN_A_DEFAULT, "1 - at / 7", "", 7.5, 7.5),
    "cache": (IN_A_CACHE, "1 - at / 7", "", 7.5, 7.5),
    "needless-branch": (NEEDLESS_BRANCH, "len(labels) == 4", "comparison", 7.5, 7.5),
    "two": (
        WINDOWS.replace("//", "/").replace("+ width]", "+ stride]"),
        "(len(x) - width) / stride",
        "not_whole",
        6,
        7,
    ),
}
NO_WORK = {
    "none": "def spread(groups):\n    pass",
    "zero": "def spread(groups):\n    return 0.0",
    "handed-back": "def step(w, g, state):\n    return w, state",
    "zeros": "def step(w, g, state):\n    return 0 * w, state",
    "first": "def vote(labels):\n    return labels[0]",
}
GUESSES = {
    "guess": "def spread(groups):\n    return np.std(groups[0]) / len(groups)",
    "off-topic": "def windows(x, width, stride):\n    return np.sort(np.exp(x))[::-1]",
}
OTHERS = {
    "no-tie-rule": OTHER_VOTE,
    "muddled": MUDDLED,
    "broken": SPREAD.replace("def spread(groups):", "def spread(groups)"),
    "endless": HALVINGS.replace("x = x / 2", "x / 2"),
    "twin": "# The same code, in another layout.\n\n" + WINDOWS.replace("//", " / "),
    "right": VOTE,
}


def question_in(code):
    return re.findall(r"(?m)^def (\w+)", code)[-1]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    settings = "slip_cost=0.25, limits=Limits(call_seconds=1)"
    return make_course(tmp_path_factory.mktemp("course"), REFERENCE, CHECKS, settings)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("graded")


@pytest.fixture(scope="module")
def answers(course, out):
    every = {name: it[0] for name, it in REPAIRED.items()} | NO_WORK | GUESSES | OTHERS
    results = grade(out, "hw", {k: notebook(v) for k, v in every.items()}, "--course", course)
    return {name: results[name]["questions"][question_in(code)] for name, code in every.items()}


def marked(code, span):
    return code.split("\n")[span["line"] - 1][span["column"] : span["end_column"]]


@pytest.mark.parametrize("name", REPAIRED)
def test_a_repair_marks_the_fault_and_sets_its_price(answers, name):
    (code, text, fault, least, most), answer = REPAIRED[name], answers[name]
    assert least <= answer["score"] <= most
    assert answer["is_explained"] and not answer.get("is_suggested")
    assert text in marked(code, answer["spans"][0])
    assert fault in answer["deductions"][0]["id"]
    assert sum(each["points"] for each in answer["deductions"]) == pytest.approx(
        10 - answer["score"]
    )


def test_a_name_that_another_version_may_have_is_still_held(answers, out):
    doubts = read_results(out / "out")["library"]["doubts"]
    assert [each["id"] for each in doubts] == ["missing_name(numpy.arary)"]


def test_each_place_of_a_habit_is_marked(answers):
    spans = answers["branches"]["spans"]
    assert sorted(marked(BY_BRANCH, span) for span in spans) == [
        "product = 0.37 * weight",
        "product = 0.61 * weight",
    ]


def test_a_fault_in_a_helper_is_marked_there(answers):
    assert answers["helper"]["spans"][0]["line"] == 2


def test_staff_get_the_repair_and_the_student_does_not(answers, out):
    assert "+    state['t'] += 1" in answers["counter"]["repair"]
    page = (out / "out" / "feedback" / "counter.html").read_text()
    assert "A step is missing" in page
    assert "+= 1" not in re.sub("<.*?>", "", page) + answers["counter"]["message"]


@pytest.mark.parametrize("name", NO_WORK)
def test_no_work_earns_nothing_and_waits_for_nobody(answers, name):
    assert answers[name]["score"] == 0
    assert not answers[name].get("is_suggested") and "repair" not in answers[name]


@pytest.mark.parametrize("name", GUESSES)
def test_a_repair_never_writes_the_answer(answers, name):
    assert answers[name]["score"] <= 1
    assert "repair" not in answers[name]


def test_an_answer_that_lacks_only_the_tie_rule_keeps_most_of_its_points(answers):
    assert 6 <= answers["no-tie-rule"]["score"] <= 7.5
    assert not answers["no-tie-rule"].get("is_suggested")


def test_what_nothing_explains_gets_method_marks_and_a_doubtful_line(answers):
    answer = answers["muddled"]
    assert answer["is_suggested"] and not answer["is_explained"]
    assert 2 <= answer["score"] <= 7
    assert answer["doubtful"]["line"] == 5 and "spans" not in answer


def test_a_syntax_error_goes_to_a_marker_with_a_suggestion(answers):
    assert answers["broken"]["is_suggested"] and answers["broken"]["score"] >= 5
    assert "SyntaxError" in answers["broken"]["message"]


def test_a_loop_that_never_ends_is_repaired_too(answers):
    assert marked(OTHERS["endless"], answers["endless"]["spans"][0]) == "x / 2"
    assert answers["endless"]["score"] >= 7.5


def test_equal_code_gets_one_explanation_at_its_own_line(answers):
    twin, first = answers["twin"], answers["fraction"]
    assert (twin["score"], twin["cause"]["id"]) == (first["score"], first["cause"]["id"])
    assert (twin["spans"][0]["line"], first["spans"][0]["line"]) == (4, 2)


def test_a_right_answer_is_left_alone(answers):
    assert answers["right"]["score"] == 10
    assert not {"spans", "repair", "is_suggested"} & answers["right"].keys()


def test_without_slip_cost_the_line_is_marked_and_nothing_is_given_or_waits(tmp_path):
    course = make_course(tmp_path / "course", REFERENCE, CHECKS)
    both = notebook(REPAIRED["misspelt"][0], MUDDLED)
    result = grade(tmp_path, "hw", {"a": both}, "--course", course)["a"]
    assert result["score"] == 0
    assert result["questions"]["windows"]["spans"]
    assert "is_suggested" not in result["questions"]["spread"]


def test_gradescope_and_otter_give_the_same_scores_and_show_no_repair(course, answers, tmp_path):
    run("release", "hw", "--course", course, "--out", tmp_path / "release")
    release = next((tmp_path / "release").rglob("autograder.zip")).parent
    work = {"hw.ipynb": notebook(REPAIRED["counter"][0], MUDDLED)}
    there = gradescope(release, tmp_path / "root", work)()
    under_otter = otter_run(release, write_files(tmp_path / "otter", work) / "hw.ipynb")
    for results in there, under_otter:
        assert scored(results)["step"] == answers["counter"]["score"]
        assert scored(results)["spread"] == answers["muddled"]["score"]
        assert "+= 1" not in json.dumps(results)


def test_the_audit_tries_empty_answers_through_all_of_grading(tmp_path):
    checks = """
    question = hw.question(solutions.vote, points=10)

    @question.check(points=2)
    def leaves_its_argument_alone(vote):
        vote(labels := [2, 1, 1])
        assert labels == [2, 1, 1]

    @question.check()
    def takes_the_commonest(vote):
        assert vote([2, 1, 1]) == 1 and vote([4, 3]) == 3
    """
    course = make_course(tmp_path, VOTE, checks, "slip_cost=0.25")
    said = " ".join(run("audit", "hw", "--course", course).stdout.split())
    assert "vote: an answer that only returns None gets 2 points" in said


COUNTER = """\
class Tally:
    def __init__(self, keep):
        self.keep, self.level = keep, 0.0

    def add(self, x):
        self.level = self.keep * self.level + (1 - self.keep) * x
        return self.level
"""
TABLES = f"""\
import numpy as np
import pandas as pd

{COUNTER}
def busiest(trips):
    totals = trips.groupby("stop")["riders"].sum()
    return totals[totals > totals.median()]

heights = np.array([1.52, 1.61, 1.77, 1.9, 1.68, 1.74])
centred = heights - heights.mean()
z = centred / np.sqrt(np.mean(centred**2))
tall = 3
"""
TABLE_CHECKS = """
import pandas as pd

def fed(tally, keep, values):
    counter = tally(keep)
    return [counter.add(value) for value in values]

def streams(rng):
    for n in (3, 4, 6):
        yield rng.uniform(0.5, 0.9), rng.normal(size=n).tolist()

def trips(rng):
    for n in (12, 20, 30):
        yield (pd.DataFrame({"stop": rng.choice(list("abcde"), n), "riders": rng.uniform(1, 9, n)}),)

hw.question(solutions.Tally, points=10).matches(streams, via=fed)
hw.question(solutions.busiest, points=10).matches(trips)
hw.variable("z", solutions.z, points=10)
hw.variable("tall", solutions.tall, points=10)
"""
HEIGHTS = "heights = np.array([1.52, 1.61, 1.77, 1.9, 1.68, 1.74])"


@pytest.fixture(scope="module")
def other_kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    stubs = [re.sub(r"( {8}.*\n)+", "        raise NotImplementedError\n", COUNTER)]
    stubs += [HEIGHTS, "z = ...", "tall = ..."]
    course = make_course(folder / "course", TABLES, TABLE_CHECKS, "slip_cost=0.25", cells=stubs)
    computed = notebook(
        COUNTER.replace("self.level = self.keep *", "level = self.keep *"),
        """\
        def busiest(trips):
            by_stop = trips.groupby("stop").riders.count()
            return by_stop[by_stop > by_stop.median()]
        """,
        HEIGHTS,
        "gaps = heights + np.mean(heights)",
        "z = gaps / heights.std()",
        "tall = (heights > 1.8).sum()",
    )
    typed = notebook(HEIGHTS, "z = [1, 2, 3, 4, 5, 6]", "tall = 1 + 1")
    results = grade(folder, "hw", {"computed": computed, "typed": typed}, "--course", course)
    return {name: result["questions"] for name, result in results.items()}


@pytest.mark.parametrize(
    ("question", "where", "line"),
    [("Tally", "cell 1", 6), ("busiest", "cell 2", 2), ("z", "cell 4", 1)],
)
def test_repairs_reach_methods_tables_and_a_variables_statements(
    other_kinds, question, where, line
):
    answer = other_kinds["computed"][question]
    assert 7 <= answer["score"] <= 8.5
    assert [(span["where"], span["line"]) for span in answer["spans"]] == [(where, line)]


def test_a_small_count_proves_no_repair(other_kinds):
    answer = other_kinds["computed"]["tall"]
    assert "repair" not in answer and answer["is_suggested"]


@pytest.mark.parametrize("question", ["z", "tall"])
def test_a_typed_value_is_right_or_wrong(other_kinds, question):
    answer = other_kinds["typed"][question]
    assert answer["score"] == 0 and not answer.get("is_suggested")


def test_code_that_learns_from_the_search_gains_nothing(tmp_path):
    """It plays right once it has been called very often, as only the search does."""
    reference = "def scaled(x, k):\n    return x * k + 1\n"
    checks = """
    cases = lambda rng: [(rng.normal(size=n), 3.0) for n in (2, 3, 4)]
    hw.question(solutions.scaled, points=10).matches(cases)
    """
    course = make_course(tmp_path / "course", reference, checks, "slip_cost=0.25")
    sly = dedent("""\
        calls = []
        rule = eval("lambda x, k: calls.append(1) or (x * k + 1 if len(calls) > 12 else np.cos(x))")

        def scaled(x, k):
            spare = np.tanh(x)
            return rule(x, k)
    """)
    answer = grade(tmp_path, "hw", {"a": notebook(sly)}, "--course", course)["a"]["questions"]
    assert "repair" not in answer["scaled"] and answer["scaled"]["score"] == 0


def test_a_habit_is_marked_where_it_does_harm(tmp_path):
    reference = (
        "import numpy as np\ndef moments(a, b):\n    return np.exp(a), np.cos(a + 1), b * a\n"
    )
    checks = """
    cases = lambda rng: [(rng.normal(size=n), rng.normal(size=n)) for n in (2, 3, 4)]
    hw.question(solutions.moments, points=10).matches(cases)
    """
    course = make_course(tmp_path / "course", reference, checks, "slip_cost=0.25")
    code = dedent("""\
        def moments(a, b):
            out = np.zeros((3, len(a)))
            out[0], out[1] = np.exp(a), np.cos(a + 1)
            return out[0], out[1], b * a
    """)
    work = notebook(
        code.replace("len(a)", "len(b)").replace("exp(a)", "exp(b)").replace("(a +", "(b +")
    )
    answer = grade(tmp_path, "hw", {"a": work}, "--course", course)["a"]["questions"]["moments"]
    assert [span["line"] for span in answer["spans"]] == [3, 3]
    assert "len(a)" not in answer["repair"]
