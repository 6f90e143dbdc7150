"""What counts as evidence of similar work, in classes too many to grade. All are synthetic."""

import time
from itertools import combinations

import pytest

from autograder._checks.cells import Cell
from autograder._checks.findings import Finding
from autograder._similar.matching import find_matches
from autograder._similar.work import ComparedWork, GivenText, shapes

LONG = """\
def answer(x, y):
    total = {n}
    for a, b in zip(x, y):
        if a > b and b != 0:
            total += (a - b) ** 2 / b
        else:
            total -= abs(a * b) + 1
    return total / max(len(x), 1)
"""


def answers(style, count=4):
    """Long answers, whose structure is shared only within one style."""
    return [LONG.format(n=100 * style + question) for question in range(count)]


def student(id, code, outputs=None, cause=None, handout=None):
    questions = {
        f"q{n}": {"code": each, "outputs": outputs, "cause": cause and Finding(cause, "")}
        for n, each in enumerate(code)
    }
    work = ComparedWork([id])
    (handout or GivenText([])).add_own(work, {"questions": questions, "written": {}})
    return work


def strangers(count):
    return [student(f"other{n}", answers(n + 1)) for n in range(count)]


def listed(works):
    return {(match.first.students[0], match.second.students[0]) for match in find_matches(works)}


@pytest.mark.parametrize("size", [0, 1, 2, 3, 10, 300])
def test_strangers_make_no_pair(size):
    assert listed(strangers(size)) == set()


@pytest.mark.parametrize("others", [0, 1, 10, 300])
@pytest.mark.parametrize("ring", [2, 3, 4, 5, 6])
def test_every_pair_of_a_ring_is_listed(ring, others):
    works = [student(n, answers(0)) for n in range(ring)]
    assert listed(works + strangers(others)) == set(combinations(range(ring), 2))


@pytest.mark.parametrize("others", [0, 300])
def test_a_long_function_needs_a_second_but_only_a_short_one(others):
    long = answers(0)[0] + "    x = x * 2 + y\n" * 30
    short = "def answer(x, y):\n    return (x - y) ** 2 / (x + y) + abs(x * y - 1)"
    for code, expected in (([long], set()), ([long, short], {(0, 1)})):
        assert listed([student(n, code) for n in range(2)] + strangers(others)) == expected


def test_three_copied_answers_among_eleven_are_enough():
    works = [student(n, answers(0, 3) + answers(50 + n, 8)) for n in range(2)]
    assert listed(works + strangers(28)) == {(0, 1)}


def test_what_much_of_the_class_writes_is_no_evidence():
    assert listed([student(n, answers(0)) for n in range(15)] + strangers(15)) == set()


def test_a_file_that_many_hand_in_names_them_all_in_few_pairs():
    works = [student(n, answers(0)) for n in range(60)]
    for work in works:
        work.files = "same"
    pairs = listed(works)
    assert {id for pair in pairs for id in pair} == set(range(60))
    assert len(pairs) <= 7 * 60


def test_two_uploads_of_one_group_are_no_pair():
    works = [student(n, answers(0)) for n in range(2)]
    works[0].group = works[1].group = "team"
    assert listed(works) == set()


def test_a_skeleton_that_the_handout_gives_is_no_evidence():
    cells = [
        Cell(1, is_code=True, source=code.replace("+= (a - b) ** 2 / b", "+= ..."))
        for code in answers(0)
    ]
    assert listed([student(n, answers(0), handout=GivenText(cells)) for n in range(2)]) == set()


def test_placeholders_fail_alike_and_are_no_evidence():
    code = ["def answer(x):\n    return x"] * 11
    assert listed([student(n, code, outputs="same") for n in range(2)]) == set()


def test_one_cause_that_fails_every_answer_counts_once():
    works = [student(n, answers(n, 11), "same", "raises(NameError)") for n in range(2)]
    assert listed(works) == set()


def test_a_class_keeps_its_shape_when_self_and_its_attributes_are_renamed():
    code = "class {0}:\n    def f({1}, x):\n        {1}.{2} = x.{3}\n        return {1}.{2}"

    def key(*names):
        return shapes(code.format(*names))[0].key

    assert (
        key("A", "self", "w", "T") == key("B", "me", "beta", "T") != key("A", "self", "w", "real")
    )


HOSTILE = {
    "brackets": "x = " + "[" * 5000 + "]" * 5000,
    "sum": "x = 1" + " + 1" * 2000,
    "sum that parses": "x = 1" + " + 1" * 400,
    "signs": "x = " + "-" * 7000 + "1",
    "attributes": "x = a" + ".b" * 3500,
    "blocks": "".join(" " * depth + "if x:\n" for depth in range(120)) + " " * 120 + "y",
    "huge": "x = f(1, 2)\n" * 20_000,
    "number": "x = " + "9" * 7000 + "\ny = 0x" + "f" * 7000,
    "null": "def f(x):\n    return '\0'",
    "surrogate": "def f(x):\n    return '\ud800'  # \ud800",
    "unclosed": "def f(x:\n" * 800,
    "quotes": "'''\"\"\"#$" * 3000,
    "line ends": "def f(x):\r    return x\f\r\n\x1c",
    "odd syntax": "match x:\n case {1: None, **r} | A(b=[*_]): lambda *, k, j=1: {**k}\nglobal y\nz: int",
    "magics": "%%time\n!ls\n%run x\nx?",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_code_is_read_quickly_and_hides_no_copy(name):
    start = time.process_time()
    assert listed([student(n, [HOSTILE[name], *answers(0)]) for n in range(2)]) == {(0, 1)}
    assert time.process_time() - start < 20


def test_code_is_never_run(tmp_path):
    student(0, [f"open({str(tmp_path / 'ran')!r}, 'w')"])
    assert not (tmp_path / "ran").exists()
