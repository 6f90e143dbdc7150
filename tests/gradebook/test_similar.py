"""Similar work, through the real command. All students are synthetic."""

import json
import zipfile

import pytest
from support import read_results
from ta_desk import Desk, work

from autograder._services.opening import open_class
from autograder._store.database import ResultsFolder

PLAIN = ("def double(x):\n    return 2 * x", "def triple(x):\n    return 3 * x")
UNUSUAL = (
    """
    def double(x):
        parts = []
        total = 0
        for index in range(1, 5):
            parts.append(x * index / 5)
        while len(parts) > 0:
            total = total + parts.pop()
        return round(total, 9)
    """,
    """
    def triple(x):
        table = {k: x + k - k for k in range(3)}
        if len(table) != 3 or x is None:
            raise ValueError("no")
        return sum(sorted(table.values(), key=abs))
    """,
)
DISGUISED = (
    """
    def triple(n: float) -> float:
        # Three of them.
        rows = {j: j + n - j for j in range(3)}
        if len(rows) != 3 or n is None:
            raise ValueError("That cannot be.")
        return sum(sorted(rows.values(), key=abs))
    """,
    """
    def double(n):
        "Twice n."
        acc = 0
        bits = []
        for i in range(1, 5):
            bits.append(i * n / 5)  # a share
        while len(bits) > 0:
            acc = acc + bits.pop()
        return round(acc, 9)
    """,
)
ODDLY_WRONG = (
    "def double(x):\n    return x * x * x + 17.25 * x - 41",
    "def triple(x):\n    return x * x * 5.5 - 13 * x + 29",
)
REWRITTEN = (
    "def double(x):\n    cube = x**3\n    return cube - 41 + x * 69 / 4",
    "def triple(x):\n    inner = 5.5 * x - 13\n    return 29 + inner * x",
)
PROSE = (
    "Think of a baker who has one loaf and wants another just like it, so she sets the first on "
    "the scales, pours flour into the other pan until the needle rests, and then bakes that heap "
    "too, which leaves her with exactly twice the bread that she had before breakfast."
)
COMMENT = (
    "# my first try used a loop and it kept going wrong for reasons that nobody could explain\n"
    "# so after a long walk by the river and two cups of tea it came to me that plain\n"
    "# multiplication does the whole job and needs no counter or list at all\n"
)
PROMPT = (
    "Explain in your own words why doubling a number and then tripling it gives the same result "
    "as tripling it first and doubling it afterwards, and say whether that would still hold if "
    "the numbers were replaced by square matrices of any size that you like."
)
GIVEN = """
def scaled(x, times):
    steps = [x for _ in range(times) if times > 0]
    if not isinstance(times, int) or len(steps) != times:
        raise TypeError("times")
    return sum(steps[::-1]) + 0 * max(steps)

def checked(x):
    for kind in (list, tuple, dict):
        if isinstance(x, kind) and len(x) >= 0:
            raise TypeError(kind.__name__ + str(x)[:20])
    return [float(x), x][1]
"""
USES_GIVEN = (
    "def double(x):\n    return scaled(checked(x), 2)",
    "def triple(x):\n    return scaled(x, 3)",
)


def new_desk(path):
    desk = Desk(path)
    desk.edit(more="hw.question(solutions.triple, points=10).matches([(1.0,), (2.5,), (-4.0,)])")
    template = path / "student_template" / "hw.ipynb"
    document = json.loads(template.read_bytes())
    prompt = {"cell_type": "markdown", "metadata": {}, "source": PROMPT}
    document["cells"][:0] = [prompt, json.loads(work(GIVEN))["cells"][0]]
    template.write_text(json.dumps(document))
    return desk


def pairs(desk, out="out"):
    found = json.loads(desk.text(f"{out}/similar.json"))["pairs"]
    return {(pair["first"], pair["second"]): pair["reasons"] for pair in found}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = new_desk(tmp_path_factory.mktemp("similar"))
    own_prose = " ".join(reversed(PROSE.split()))
    hostile = {
        "nested": "def double(x):\n    return " + "(" * 3000 + "x" + ")" * 3000,
        "chained": "def double(x):\n    return x" + " + x" * 900,
        "huge": "def double(x):\n" + "    x = x + 0\n" * 20_000 + "    return 2 * x",
        "null": "def double(x):\n    return 2 * x  # \0",
        "broken": "def double(x:\n    return '''",
    }
    files = {
        "code1": work(*UNUSUAL),
        "code2": work(*DISGUISED),
        "outputs1": work(*ODDLY_WRONG),
        "outputs2": work(*REWRITTEN),
        "prose1": work(*PLAIN, answer=f"{PROSE} \ud800"),
        "prose2": work(*PLAIN, answer=f"Here is my view. {PROSE.upper()}"),
        "comment1": work(PLAIN[0].replace("\n", f"\n{COMMENT}"), PLAIN[1]),
        "comment2": work(PLAIN[0], PLAIN[1].replace("\n", f"\n{COMMENT}")),
        "same1": work(*PLAIN, answer=own_prose),
        "same2": work(*PLAIN, answer=own_prose),
        "given1": work(GIVEN, *USES_GIVEN, answer=f"{PROMPT} Yes."),
        "given2": work(GIVEN, *USES_GIVEN, answer=f"{PROMPT} No."),
        **{f"short{n}": work(*PLAIN) for n in (1, 2)},
        **{f"blank{n}": (desk.path / "student_template/hw.ipynb").read_bytes() for n in (1, 2)},
        **{name: work(code) for name, code in hostile.items()},
    }
    desk.download("d.zip", {f"{id}.ipynb": content for id, content in files.items()})
    desk.grade()
    return desk


def test_only_the_planted_pairs_are_listed(desk):
    """Not those who share the handout or the plainest answer, nor any hostile notebook."""
    kinds = ("code", "outputs", "prose", "comment", "same")
    assert set(pairs(desk)) == {(f"{kind}1", f"{kind}2") for kind in kinds}


def test_identical_files_come_first(desk):
    (pair, reasons), *_ = pairs(desk).items()
    assert pair == ("same1", "same2")
    assert reasons[0]["sentence"] == "They handed in identical files."


def test_disguised_functions_are_shown_as_each_student_wrote_them(desk):
    double, triple = pairs(desk)["code1", "code2"]
    assert (double["question"], triple["question"]) == ("double", "triple")
    assert "same structure" in double["sentence"]
    assert "2 of the 21 submissions" in double["sentence"]
    assert "parts.pop()" in double["first"]
    assert "bits.pop()" in double["second"]


def test_the_same_wrong_outputs_from_other_code(desk):
    reasons = pairs(desk)["outputs1", "outputs2"]
    assert ["same wrong outputs" in reason["sentence"] for reason in reasons] == [True, True]


def test_shared_prose(desk):
    (reason,) = pairs(desk)["prose1", "prose2"]
    assert reason["question"] == "why"
    assert "baker" in reason["first"]
    assert "BAKER" in reason["second"]


def test_a_shared_comment_that_moved_to_another_answer(desk):
    (reason,) = pairs(desk)["comment1", "comment2"]
    assert "two cups of tea" in reason["first"]
    assert "two cups of tea" in reason["second"]


def test_the_sheet_starts_with_the_students(desk):
    rows = desk.rows("out/similar.csv")
    assert list(rows[0])[:2] == ["first", "second"]
    assert [(row["first"], row["second"]) for row in rows] == list(pairs(desk))


def test_the_files_are_the_same_in_every_process(desk, monkeypatch):
    before = desk.text("out/similar.csv"), desk.text("out/similar.json")
    graded = open_class(ResultsFolder(desk.path / "out"))
    for seed, damage in (("1", "{"), ("2", '{"format": 1}')):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        graded.set_facts({"similar": {}})  # So the search runs again.
        (desk.path / "out/similar.json").write_text(damage)
        (desk.path / "out/similar.csv").unlink()
        desk.grade()
        assert (desk.text("out/similar.csv"), desk.text("out/similar.json")) == before


def test_a_listed_student_gets_just_what_they_get_without_the_copy(desk):
    desk.download("alone.zip", {"code1.ipynb": work(*UNUSUAL), "short1.ipynb": work(*PLAIN)})
    desk.grade("alone.zip", "alone")
    assert desk.rows("alone/similar.csv") == []
    assert read_results(desk.path / "alone")["code1"] == read_results(desk.path / "out")["code1"]
    assert desk.rows("alone/grades.csv")[0] in desk.rows("out/grades.csv")
    assert desk.text("alone/feedback/code1.html") == desk.text("out/feedback/code1.html")
    with zipfile.ZipFile(desk.path / "out/feedback.zip") as archive:
        for name in archive.namelist():
            assert "similar" not in name
            assert b"submissions share this" not in archive.read(name)


def test_a_straggler_makes_a_pair_and_a_new_attempt_ends_it(tmp_path):
    desk = new_desk(tmp_path)
    for attempts, expected in (
        ({"101": (1, work(*UNUSUAL))}, []),
        ({"102": (2, work(*DISGUISED))}, [("101", "102")]),
        ({"102": (3, work(*PLAIN))}, []),
    ):
        desk.canvas("d.zip", attempts)
        desk.grade()
        assert list(pairs(desk)) == expected


def test_a_group_is_no_pair_and_a_name_is_no_formula(tmp_path):
    desk = new_desk(tmp_path)
    metadata = """
submission_1:
  :submitters:
  - {":name": "=1+1", ":sid": "101"}
  - {":name": Bo, ":sid": "102"}
submission_2:
  :submitters:
  - {":name": "@SUM(A1);-2", ":sid": "103"}
"""
    files = {"submission_1/hw.ipynb": work(*UNUSUAL), "submission_2/hw.ipynb": work(*DISGUISED)}
    desk.download("d.zip", files | {"submission_metadata.yml": metadata})
    desk.grade()
    (row,) = desk.rows("out/similar.csv")
    assert list(row.values())[:4] == ["101", "103", "'=1+1", "'@SUM(A1);'-2"]
    assert "101 handed in this work with 102." in row["reasons"]
