"""The general rules, on a first-year course that declares nothing. All students are synthetic."""

import pytest
from support import grade, make_course, notebook

REFERENCE = """
def position(x, items):
    return sum(item < x for item in items)

def distinct(items):
    return list(dict.fromkeys(items))

def by_age(people):
    return sorted(people, key=lambda person: -person[1])

def has_even(items):
    return any(item % 2 == 0 for item in items)

def tally(word, words):
    return words.count(word)

def changes(x, lag):
    return x[lag:] - x[: len(x) - lag]
"""
CHECKS = """
def lists(rng):
    yield ([],)
    for n in [1, 2, 3, 3, 4, 4, 5, 6, 8, 9]:
        yield (rng.permutation(20)[:n].tolist(),)
        yield (rng.integers(2, 8, size=n + 2).tolist() * 2,)

def searches(rng):
    for (items,) in lists(rng):
        yield 30, sorted(items)
        yield (max(items, default=0), sorted(set(items)))

def groups(rng):
    for (ages,) in lists(rng):
        yield ([("abcdefghijklmnopqrstuvwxyz"[-i], age) for i, age in enumerate(ages, 1)],)

def mostly_odd(rng):
    for index, (items,) in enumerate(lists(rng)):
        yield ([2 * item + (at != index % 5) for at, item in enumerate(items)],)

words = [(word, ["ab", "c", "abcd"] * n) for word in ["ab", "c", "abcd", "def"] for n in range(1, 6)]
hw.question(solutions.tally, points=10).matches(words, name="words")
lags = lambda rng: [(rng.normal(size=7), lag) for lag in range(5)]
hw.question(solutions.changes, points=10).matches(lags, name="lags")

for name, cases in [("position", searches), ("distinct", lists), ("by_age", groups), ("has_even", mostly_odd)]:
    question = hw.question(getattr(solutions, name), points=10)
    question.matches(cases, name="varied lists")
    question.matches([(1, [0, 2]) if name == "position" else ([("a", 2)] if name == "by_age" else [2],)], name="a short list")
"""
ANSWERS = [
    ("position(x, items)", "sum(i < x for i in items) if items else -1", "`items` is empty"),
    ("position(x, items)", "sum(i < x for i in items) + 0 * items[0]", "`items` is empty"),
    ("position(x, items)", "sum(i <= x for i in items)", "tie"),
    ("position(x, items)", "sum(i < x for i in items) + 1", "too high by one"),
    ("distinct(items)", "sorted(set(items))", "sorted"),
    ("distinct(items)", "list(dict.fromkeys(items))[::-1]", "reverse order"),
    ("distinct(items)", "[i for i in items if items.count(i) == 1]", "holds duplicates"),
    ("distinct(items)", "[*dict.fromkeys(items), *items[:1]]", "too often"),
    ("distinct(items)", "[*dict.fromkeys(items)][:4]", "last items are missing"),
    ("by_age(people)", "sorted(people, key=lambda p: p[1])[::-1]", "tie on a number"),
    ("distinct(items)", "[i for i in items if i not in items]", "always empty"),
    ("tally(word, words)", "round(len(words) ** 0.5 / len(word))", "partly right"),
    ("changes(x, lag)", "x[lag:] - x[:-lag]", "wrong only when `lag` equals 0"),
    ("by_age(people)", "sorted(people)", "in another order"),
    ("has_even(items)", "not any(i % 2 == 0 for i in items)", "True where it should be False"),
    ("has_even(items)", "any(i % 2 == 0 for i in items[:1])", "first item alone"),
    (
        "position(x, items)",
        "len(str(sum(items) * x)) + sum(items) // 3",
        "right on the check 'a short list'",
    ),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    course = make_course(folder / "course", REFERENCE, CHECKS)
    submissions = {
        f"s{index}": notebook(f"def {heading}:\n    return {body}")
        for index, (heading, body, _) in enumerate(ANSWERS)
    }
    return grade(folder, "hw", submissions, "--course", course)


@pytest.mark.parametrize("index", range(len(ANSWERS)), ids=[each[1] for each in ANSWERS])
def test_the_feedback_says_what_is_wrong(results, index):
    heading, _, says = ANSWERS[index]
    result = results[f"s{index}"]["questions"][heading.partition("(")[0]]
    assert says in (result["diagnosis"] or result["pattern"]), result["message"]
