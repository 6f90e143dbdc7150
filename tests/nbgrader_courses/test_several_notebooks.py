"""An assignment of several notebooks, with questions that staff mark."""

import csv

import pytest
from marking_app import App, words
from nbgrader_course import (
    answer,
    book,
    check,
    code,
    filled,
    grade_course,
    manual,
    released,
    task,
    text,
)
from support import scores

FIRST = [
    answer("one", "import counter\nx = 1"),
    check("q", "assert x == 1 and counter.next_one() == 1"),
    text("Why is a square never negative?"),
    manual("why", "Two equal signs cancel.", 2),
    code("import warnings\nwarnings.simplefilter('error')\nleft_over = 1"),
    check("free", "pass"),
]
SECOND = [
    task("style", "Say how.\n=== BEGIN MARK SCHEME ===\nOne for wit.\n=== END MARK SCHEME ===", 3),
    answer("two", "import counter\ny = 2"),
    check("q", "assert y == 2\nassert counter.next_one() == 1 and 'left_over' not in dir()"),
    check(
        "free", "import warnings\nassert ('error', None, Warning, None, 0) not in warnings.filters"
    ),
    manual("plot", "print('a plot')", 1, code),
]
COUNTER = "from itertools import count\nnext_one = count(1).__next__"
FULL = {"one.q": 1, "one.free": 1, "part_2.q": 1, "part_2.free": 1}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    first = filled(released(FIRST), one="import counter\nx = 1", why="Minus times minus is plus.")
    second = filled(released(SECOND), two="import counter\ny = 2", plot="print('mine')")
    wrong = filled(released(SECOND), two="y = 2 / 0")
    students = {
        "ida": {"one.ipynb": first, "part 2.ipynb": [second[0], text("By thinking."), *second[1:]]},
        "jo": {"one.ipynb": first, "part 2.ipynb": wrong},
        "kim": {"one.ipynb": first},
        "lee": {"one (1).ipynb": first, "Untitled.ipynb": second},
        "max": {"one.ipynb": first, "part 2.ipynb": book(second)[:200]},
        "noor": {"one.ipynb": released(FIRST), "part 2.ipynb": released(SECOND)},
    }
    folder = tmp_path_factory.mktemp("several")
    source = {"one.ipynb": FIRST, "part 2.ipynb": SECOND, "counter.py": COUNTER}
    return folder / "out", *grade_course(folder, source, students)


def test_each_notebook_starts_afresh_and_is_found_under_another_name(graded):
    _, results, _ = graded
    assert scores(results["ida"]) == scores(results["lee"]) == FULL
    assert "Untitled.ipynb was graded as part 2.ipynb." in results["lee"]["notes"]
    assert "part 2.ipynb, cell 2" in results["jo"]["questions"]["part_2.q"]["message"]


def test_a_missing_notebook_is_not_answered_and_a_damaged_one_goes_to_a_person(graded):
    _, results, said = graded
    assert scores(results["kim"]) == FULL | {"part_2.q": 0, "part_2.free": 0}
    assert results["kim"]["questions"]["part_2.free"]["message"] == "Not answered."
    assert "part 2.ipynb was not handed in" in results["kim"]["notes"][0]
    assert "part 2.ipynb is truncated or damaged" in said


def test_the_questions_keep_the_handouts_order_and_each_has_its_answer(graded):
    out, results, _ = graded
    header = next(csv.reader((out / "grades.csv").open(encoding="utf-8-sig")))
    assert [name for name in header if "." in name] == [
        *("one.q", "one.why", "one.free"),
        *("part_2.style", "part_2.q", "part_2.free", "part_2.plot"),
    ]
    texts = {
        id: {q: it["text"] for q, it in each["written"].items()} for id, each in results.items()
    }
    assert texts["ida"]["one.why"] == "Minus times minus is plus."
    assert texts["ida"]["part_2.style"] == "By thinking."
    assert "print('mine')" in texts["ida"]["part_2.plot"]
    # With nothing just below the task, the marker sees all of that notebook's work.
    assert "y = 2" in texts["lee"]["part_2.style"]
    assert not any(texts["noor"].values())


def test_markers_see_the_mark_scheme_and_students_do_not(graded):
    out, _, _ = graded
    with App(out) as app:
        student = app.student("ida")
        cells = student.select("#overrides td[colspan='2']")
        why, style = (app.follow(cell, "ark") for cell in cells[:2])
        for part in ("Why is a square never", "Minus times minus", "Two equal signs cancel."):
            assert part in words(why.body)
        for part in ("Say how.", "By thinking.", "One for wit."):
            assert part in words(style.body)
        app.submit(style.select_one("#mark"), item="full")
        assert "part 2.ipynb" in words(student.select_one("#work"))
    page = (out / "feedback/ida.html").read_text()
    assert "Say how." in page
    assert "One for wit." not in page and "signs cancel" not in page
