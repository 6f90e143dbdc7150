"""Where an otter zip is graded otherwise than by otter, and what students and staff then read."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from marking_app import words
from otter_courses import INIT, book, case, code, generate, ok_file
from support import grade, lost, read_results, run, scores

TESTS = {
    "q1": ok_file(
        "q1",
        case(">>> double(2)\n4", success_message="Two is <b>right</b>."),
        case(">>> double(-4321)\n-8642", hidden=True, failure_message="Try a negative number."),
        points=2,
    ),
    "q2": ok_file("q2", ">>> total == 6\nTrue"),
    # As files were before otter 4, when courses also copied a name from one to the next.
    "old_a": ok_file("Question", ">>> later\n1", header=""),
    "old_b": ok_file("Question", ">>> later > 0\nTrue", header=""),
}
DOUBLE, TOTAL = "def double(x):\n    return 2 * x", "total = 6"
LIMITS = "--limit", "cell_seconds=3", "--limit", "Call-Seconds=3"


def work(double=DOUBLE, total=TOTAL, **metadata):
    cells = INIT, double, "grader.check('q1')", total, "grader.check('q2')", "later = 1"
    return book(*cells, **metadata)


def saved_as_passing():
    document = json.loads(work(total="total = 5"))
    shown = {"text/plain": "q2 results: All test cases passed!"}
    output = {"output_type": "execute_result", "data": shown, "metadata": {}, "execution_count": 1}
    document["cells"][4]["outputs"] = [output]
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    archive = generate(folder / "made", TESTS, points_possible=10, assignment_name="hw")
    (folder / "secret.txt").write_text("6")
    cheat = {"tests": {"q2": {"name": "q2", "suites": [{"cases": [case(">>> 1\n1")]}]}}}
    submissions = {
        "right": work(),
        "endless": work("def double(x):\n    while True:\n        pass"),
        "slow_call": work("import time\ndef double(x):\n    time.sleep(99)\n    return 2 * x"),
        "slow_cell": work(total="import time\ntime.sleep(99)\ntotal = int('6')"),
        "crash": work(total="import os\nos._exit(1)\ntotal = int('6')"),
        "no_module": work(total="import no_such_module\ntotal = 6"),
        "numpy_sum": work(total="import numpy as np\ntotal = np.arange(4).sum()"),
        "numpy_and_wrong": work("import numpy as np\ndouble = lambda x: np.int64(4)"),
        "saved": saved_as_passing(),
        "absolute": work("def double(x):\n    return 2 * abs(x)"),
        "absolute_too": work("double = lambda x: abs(x + x)"),
        "tells": work("def double(x):\n    assert x > 0, f'given {x}'\n    return 2 * x"),
        "blank": work("def double(x):\n    ...", "total = ..."),
        "own_tests": work(total="total = 5", otter=cheat),
        "another": work(otter={"assignment_name": "lab9"}),
        "reads_a_file": work(total=f"total = int(open({str(folder / 'secret.txt')!r}).read())"),
        "reads_the_zip": work(total=f"open({str(archive)!r}, 'rb').read()\ntotal = 6"),
        "shell_value": work(total="lines = !seq 6\ntotal = len(lines)"),
        "shell_cell": work(total="%%bash --out total\necho 6"),
        "timed": work(total="took = %timeit -o -n1 -r6 1\ntotal = took.repeat"),
        "shell_file": work(total="!echo 6 > n.txt\ntotal = int(open('n.txt').read())"),
        "only_looks": work(total="!ls\n%timeit 1\n!mkdir out\ntotal = 5"),
        "set_again": book(INIT, DOUBLE, TOTAL, "later = 1\ntotal = 'other'"),
        "installs": work(total=code("%pip install nothing\n!touch made\ntotal = 6")),
    }
    grade(folder, archive, submissions, *LIMITS)
    return folder


@pytest.fixture(scope="module")
def results(folder):
    return read_results(folder / "out")


def doubts(result):
    return {doubt["id"]: doubt["questions"] for doubt in result["doubts"]}


def page(folder, name):
    return BeautifulSoup((folder / "out" / name).read_text(), "html.parser")


def test_older_files_count_under_their_own_names(results):
    assert scores(results["right"]) == {"q1": 2, "q2": 1, "old_a": 1, "old_b": 1}


@pytest.mark.parametrize(
    ("student", "question", "doubt"),
    [
        ("endless", "q1", None),
        ("slow_call", "q1", "limit"),
        ("slow_cell", "q2", "limit"),
        ("crash", "q2", "limit"),
        ("no_module", "q2", "missing_module(no_such_module)"),
        ("saved", "q2", "passed_there"),
        ("own_tests", "q2", None),
        ("shell_value", "q2", "command"),
        ("shell_cell", "q2", "command"),
        ("timed", "q2", "command"),
        ("shell_file", "q2", "command"),
        ("only_looks", "q2", None),
    ],
)
def test_a_fault_costs_one_question_and_a_doubt_goes_to_staff(results, student, question, doubt):
    assert lost(results[student]) == {question}
    assert doubts(results[student]) == ({doubt: [question]} if doubt else {})


def test_the_sandbox_holds(results):
    assert lost(results["reads_a_file"]) == lost(results["reads_the_zip"]) == {"q2"}
    assert not lost(results["installs"])


@pytest.mark.skipif(np.__version__ < "2", reason="Only NumPy 2 prints `np.True_`.")
def test_staff_hear_of_an_answer_that_fails_only_by_numpys_spelling(results):
    assert lost(results["numpy_sum"]) == {"q2"}
    assert doubts(results["numpy_sum"]) == {"numpys_spelling": []}
    assert "part of `q1`" in results["numpy_and_wrong"]["doubts"][0]["detail"]


def test_a_lost_check_cell_is_named_where_the_answer_is_set_again(results):
    assert lost(results["set_again"]) == {"q2"}
    assert doubts(results["set_again"]) == {"tested_at_the_end": []}
    assert "total = 'other'" in results["set_again"]["questions"]["q2"]["diagnosis"]


def test_a_test_of_a_file_that_the_notebook_writes(tmp_path):
    archive = generate(
        tmp_path / "made", {"q1": ok_file("q1", ">>> open('out/p.csv').read()\n'1'")}
    )
    folder, write = (
        "import os\nos.mkdir('out')",
        "print(end='1', file=open('out/p.csv', 'w'), flush=True)",
    )
    cells = {
        "right": [folder, write],
        "skipped": ["..."],
        "slip": [folder, f"1 / 0\n{write}"],
        "no_module": [folder, f"import no_such_module\n{write}"],
        "shell": ["!mkdir out", write],
    }
    results = grade(tmp_path, archive, {name: book(INIT, *own) for name, own in cells.items()})
    assert {name: (it["score"], *doubts(it)) for name, it in results.items()} == {
        "right": (1,),
        "skipped": (0,),
        "slip": (0,),
        "no_module": (0, "missing_module(no_such_module)"),
        "shell": (0, "command"),
    }


def test_another_assignment_is_not_a_zero(results):
    assert results["another"]["status"] == "needs_review"
    assert "lab9" in results["another"]["notes"][0]


def test_a_stub_is_not_answered(results):
    assert [it["answered"] for it in results["blank"]["questions"].values()].count(False) == 2


def test_the_same_wrong_output_is_one_group(results, folder):
    first, second, other = (
        results[name]["questions"]["q1"]["outputs"]
        for name in ("absolute", "absolute_too", "tells")
    )
    assert first == second != other
    report = words(page(folder, "report.html").select_one("#undiagnosed"))
    assert "absolute, absolute_too" in report and "@question" not in report


def test_feedback_has_the_public_messages_and_the_scale_but_no_hidden_test(folder):
    for student in ("absolute", "tells"):
        said = words(page(folder, f"feedback/{student}.html").body)
        assert "Two is <b>right</b>." in said and "Try a negative number." not in said
        assert "8 / 10" in said and "The 5 points of the autograded questions are scaled" in said
        assert "4321" not in said and "8642" not in said
    shown = page(folder, "feedback/own_tests.html").select_one("#q-q2 pre").text
    assert shown == ">>> total == 6\nExpected:\n    True\nGot:\n    False"


def test_show_hidden_shows_the_test(tmp_path):
    archive = generate(tmp_path / "made", TESTS, show_hidden=True)
    grade(tmp_path, archive, {"ida": work("double = lambda x: 4")})
    assert "double(-4321)" in page(tmp_path, "feedback/ida.html").select_one("#q-q1 pre").text
    assert "Try a negative number." in page(tmp_path, "feedback/ida.html").text


def test_a_limit_is_kept_and_can_be_raised(tmp_path):
    archive = generate(tmp_path / "made", TESTS, assignment_name="Lab 1: sums")
    slow = {"ida": work(total="import time\ntime.sleep(3)\ntotal = int('6')")}
    for flags, expected in [
        (["--limit", "cell_seconds=1"], {"q2"}),
        (["--limit", "memory_mb=3000"], {"q2"}),
        (["--limit", "cell_seconds=30"], set()),
    ]:
        assert lost(grade(tmp_path, archive, slow, *flags)["ida"]) == expected
    said = run("grade", archive, "in", "--out", "out", "--limit", "time=9", cwd=tmp_path, ok=False)
    assert "cell_seconds" in said.output
