"""What nbgrader's tests give, and what students and staff are told of it."""

import json

from nbgrader_course import (
    AUTOTESTS,
    FULL,
    RIGHT,
    SQUARES,
    answer,
    check,
    code,
    filled,
    grade_course,
    released,
)
from support import scores, write_files


def test_a_visible_failure_shows_its_line_and_a_hidden_one_nothing(tmp_path):
    blank = released(SQUARES)
    tells = "assert n < 9, f'got {n}'; return [k * k for k in range(1, n + 1)]"
    students = {
        "right": filled(blank, **RIGHT),
        "blank": blank,
        "visible": filled(blank, **RIGHT | {"squares": "return [1] * n"}),
        "hidden": filled(blank, **RIGHT | {"squares": tells, "root": "value = 4"}),
    }
    results, _ = grade_course(tmp_path, SQUARES, students)
    assert scores(results["right"]) == FULL
    assert not results["right"]["notes"]
    assert {it["message"] for it in results["blank"]["questions"].values()} == {"Not answered."}
    visible = results["visible"]["questions"]["test_squares"]
    assert "assert squares(LIMIT) == [1, 4, 9]" in visible["message"]
    assert scores(results["hidden"]) == {"test_squares": 0, "test_root": 0, "test_stack": 1}
    assert "assert value == 3" in results["hidden"]["questions"]["test_root"]["message"]
    pages = "".join(path.read_text() for path in (tmp_path / "out/feedback").glob("*.html"))
    assert "squares(LIMIT)" in pages
    answers = [it for result in results.values() for it in result["questions"].values()]
    assert "7919" not in pages + json.dumps([it | {"evidence": ""} for it in answers])


def test_the_last_value_and_stderr_decide_and_staff_hear_of_the_traps(tmp_path):
    source = [code("import warnings\nimport numpy as np"), answer("f", "def f(): return 2")]
    source += [check("q", "%time x = 1\nf()", points=2), check("quiet", "f();")]
    bodies = {
        "partial": "return 0.5",
        "zero": "return 0",
        "false": "return False",
        "numpy": "return np.float64(0.5)",
        "above": "return 7",
        "warns": "warnings.warn('old'); return 2",
    }
    blank = released(source)
    students = {name: filled(blank, f=f"def f(): {body}") for name, body in bodies.items()}
    results, said = grade_course(tmp_path, source, students)
    assert {name: list(scores(it).values()) for name, it in results.items()} == {
        "partial": [0.5, 1],
        "zero": [0, 1],
        "false": [2, 1],
        "numpy": [2, 1],
        "above": [2, 1],
        "warns": [0, 0],
    }
    assert "gives 0.5 of 2 points" in results["partial"]["questions"]["q"]["message"]
    assert "UserWarning: old" in results["warns"]["questions"]["q"]["message"]
    for trap in ("the value `False`", "np.float64(0.5)", "not between 0 and", "wrote to stderr"):
        assert trap in said


def test_the_instructors_files_replace_the_students_and_the_source_stays_away(tmp_path):
    look = "import glob; assert not any('HID' + 'DEN' in open(it).read() for it in glob.glob('*.ipynb'))"
    cells = [answer("n", "from given import N"), check("q", "assert N == open('data/n').read()")]
    cells += [check("h", "### BEGIN HIDDEN TESTS\nassert N == '4'\n### END HIDDEN TESTS")]
    own = filled(released(cells), n=f"{look}\nfrom given import N")
    source = {"hw.ipynb": cells, "given.py": "N = '4'", "data/n": "4"}
    results, _ = grade_course(tmp_path, source, {"ida": {"mine.ipynb": own, "given.py": "N = 0"}})
    assert scores(results["ida"]) == {"q": 1, "h": 1}
    assert results["ida"]["notes"] == ["mine.ipynb was graded as hw.ipynb."]


def test_autotests_take_their_values_from_the_solution(tmp_path):
    source = [
        answer("f", "def third(x): return x / 3"),
        check("plain", "x = 2\n### AUTOTEST third(x); {'a', 'b', str(third(3))}"),
        check("hashed", "### HASHED AUTOTEST third(5)"),
    ]
    write_files(tmp_path, {"autotests.yml": AUTOTESTS})
    blank = released(source)
    students = {
        "near": filled(blank, f="def third(x): return round(x * 0.3333, 3)"),
        "wrong": filled(blank, f="def third(x): return x / 4"),
    }
    results, _ = grade_course(tmp_path, source, students)
    assert scores(results["near"]) == {"plain": 1, "hashed": 1}
    wrong = results["wrong"]["questions"]
    assert "third(x) is not near" in wrong["plain"]["message"]
    assert wrong["hashed"]["score"] == 0
    assert "1.67" not in wrong["hashed"]["message"]
