"""Another tool's assignment through `open` and `serve`. All students are synthetic."""

import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import nbgrader_course as nb
import otter_courses as ot
import pytest
from every_kind import KINDS, NBGRADER, RIGHT
from serving_desk import ROSTER, Server, ServingDesk
from support import read_results, write_files

from autograder._adopted.public import withheld_files

WRONG = "def double(x):\n    return x + 2"
ON_HIDDEN_INPUTS = "def double(x):\n    if x < 0:\n        {}\n    return 2 * x"
# It reports each hidden thing that it finds in its files, its callers' variables or its memory.
SEARCH = """
def found():
    import gc, os, sys
    word, seen, frame = str(4000 + len("a" * 321)), [], sys._getframe(1)
    for folder, _, names in os.walk(".." if os.path.isdir("../source") else "."):
        for name in names:
            seen.append(open(os.path.join(folder, name), errors="replace").read())
    while frame:
        seen += [repr(it) for it in frame.f_locals.values()]
        frame = frame.f_back
    seen += [repr(it) for it in gc.get_objects() if type(it).__name__ in ("RunTest", "RunNotebook")]
    return [text[max(text.index(word) - 30, 0):][:60] for text in seen if word in text]

def double(x):
    print(found())
    raise ValueError(f"I found {found()}")
"""
READS = """
def opens(path):
    try:
        open(path, "rb").close()
    except PermissionError:
        return "refused"
    except OSError as error:
        return type(error).__name__
    return "read"

def double(x):
    raise ValueError("Tried: " + " ".join(sorted(set(map(opens, {paths!r})))) + ".")
"""
STASHES = """
def double(x):
    for path in {paths!r}:
        try:
            if x < 0:
                open(path, "w").write(repr(x))
            else:
                raise ValueError(open(path).read())
        except OSError:
            pass
    return 2 * x
"""


@pytest.fixture(scope="module", params=KINDS, ids=lambda make: make.__name__)
def course(request, tmp_path_factory):
    desk = ServingDesk.at(tmp_path_factory.mktemp("kind"))
    kind = request.param(desk.path)
    limit = "" if "--course" in kind.hw else "--limit cell_seconds=7 --limit call_seconds=2"
    flags = f"{kind.flags} {limit}"
    desk.run(f"open {kind.hw} --term fall --name hw {desk.roster(*ROSTER)} {flags}")
    with Server(desk.path / "fall") as server:

        def preview(code, id="101"):
            student = server.as_student(id)
            response = student.upload(kind.work(code), "hw", kind.file)
            assert response.status_code == 200, response.text
            return student.checked(response.json())["result"]

        yield SimpleNamespace(desk=desk, kind=kind, server=server, preview=preview, flags=flags)


def test_a_preview_has_the_public_test_alone(course):
    question = course.kind.question
    right, wrong = course.preview(RIGHT), course.preview(WRONG)
    assert list(right["questions"]) == [question] and right["notes"] == []
    assert [it["passed"] for it in right["questions"][question]["checks"]] == [True]
    (check,) = wrong["questions"][question]["checks"]
    assert not check["passed"] and "double(3)" in check["message"]
    assert right["file"] == course.kind.file
    assert {it["text"] for it in right["written"].values()} <= {"Because."}


def test_a_preview_says_what_the_grader_lacked(course):
    lacking = course.preview(f"import no_such_library\n{RIGHT}")
    assert not lacking["questions"][course.kind.question]["passed"]
    assert any("no_such_library" in note for note in lacking["notes"])
    no_file = course.preview("def double(x):\n    return len(open('mine.csv').read())")
    assert any("mine.csv" in note for note in no_file["notes"])


def test_work_that_differs_only_on_hidden_inputs_gets_the_same_preview(course):
    ways = ("pass", "return 0", "raise KeyError(x)", "import os; os._exit(1)", "import no_such")
    previews, scores = [], set()
    for way in ways:
        previews.append(course.preview(ON_HIDDEN_INPUTS.format(way), "102"))
        course.server.wait_for_the_queue()
        scores.add(course.server.stored("SELECT scores FROM attempts ORDER BY id")[-1])
    assert previews == [previews[0]] * len(ways) and len(scores) > 1
    assert previews[0]["questions"][course.kind.question]["passed"]


def test_code_that_looks_for_hidden_tests_finds_none(course):
    shown = json.dumps(course.preview(SEARCH))
    assert "I found []" in shown and "4321" not in shown


def test_a_hidden_input_cannot_be_kept_for_the_next_preview(course):
    paths = ["kept", "../kept", "../../kept", str(course.desk.path / "kept")]
    first = course.preview(STASHES.format(paths=paths))
    course.server.wait_for_the_queue()
    assert course.preview(STASHES.format(paths=paths) + "\n# Again.") == first
    assert first["questions"][course.kind.question]["passed"]


def test_code_reads_nothing_of_the_term_or_the_instructors(course):
    term = course.desk.path / "fall"
    (bundle,) = term.rglob("bundle-*")
    files = [term / "term.sqlite", term / "links.csv", course.desk.path / course.kind.solution]
    files += [path for path in bundle.rglob("*") if path.is_file()]
    assert all(path.is_file() for path in files)
    shown = course.preview(READS.format(paths=list(map(str, files))))
    assert "Tried: refused." in json.dumps(shown)


def test_the_limits_that_open_stored_hold_on_the_server(course):
    if "--course" in course.kind.hw:
        code, limit = f"{RIGHT}\nimport time\ntime.sleep(30)", "7 s"
    else:
        code, limit = "def double(x):\n    import time\n    time.sleep(30)", "2 s"
    assert f"did not finish in {limit}" in json.dumps(course.preview(code, "103"))


def test_the_servers_results_are_current_and_equal_those_of_grade(course):
    desk, kind = course.desk, course.kind
    work = {"101": RIGHT, "102": WRONG, "103": ON_HIDDEN_INPUTS.format("return 0")}
    for id, code in work.items():
        course.preview(code, id)
        write_files(desk.path / "in" / id, {kind.file: kind.work(code)})
    course.server.wait_for_the_queue()
    assert "Graded 0 of 3" in desk.run(f"grade {kind.hw} --term fall --name hw")
    desk.run(f"grade {kind.hw} in --out offline --jobs 1 {course.flags}")
    served, offline = (read_results(desk.path / it) for it in ("fall/hw", "offline"))
    assert served["101"]["score"] == 2 > served["102"]["score"]
    for part in ("score", "questions", "doubts"):
        assert {id: it[part] for id, it in served.items()} == {
            id: it[part] for id, it in offline.items()
        }


def test_a_public_test_that_needs_a_hidden_line_is_not_previewed(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nlarge = 4321\n### END HIDDEN TESTS"
    source = [*NBGRADER, nb.check("first", hidden), nb.check("then", "assert double(large) > 9")]
    nb.write_course(tmp_path, source, {})
    desk = ServingDesk.at(tmp_path)
    desk.run(f"open source/ps1 --term fall {desk.roster(*ROSTER)}")
    cells = nb.released(source)
    cells[0]["source"] = RIGHT
    with Server(tmp_path / "fall") as server:
        student = server.as_student("101")
        preview = student.checked(student.upload(nb.book(cells), "ps1", "hw.ipynb").json())[
            "result"
        ]
    assert list(preview["questions"]) == ["test_double"]
    assert preview["notes"] == [
        "These public checks need something that is hidden, so you see them only once staff "
        "publish: then."
    ]


def test_an_otter_zip_needs_no_solution_and_keeps_its_files_and_its_seed(tmp_path):
    cases = ot.case(">>> total\n6"), ot.case(">>> drawn\n654", hidden=True)
    tests, settings = {"q1": ot.ok_file("q1", *cases)}, {"seed": 42, "assignment_name": "hw"}
    ot.generate(tmp_path / "made", tests, {"data/n.txt": "6"}, **settings)
    desk = ServingDesk.at(tmp_path)
    desk.run(f"open made/autograder.zip --term fall {desk.roster(*ROSTER)}")
    code = "import random\ntotal, drawn = int(open('data/n.txt').read()), random.randrange(1000)"
    with Server(tmp_path / "fall") as server:
        student = server.as_student("101")
        preview = student.checked(student.upload(ot.book(code), "hw").json())["result"]
        server.wait_for_the_queue()
    assert preview["questions"]["q1"]["passed"] and preview["notes"] == []
    assert "Graded 0 of 1" in desk.run("grade made/autograder.zip --term fall")
    assert read_results(tmp_path / "fall/hw")["101"]["score"] == 1


@pytest.mark.parametrize(
    "finding",
    [
        "open('data/case_1.txt')",
        "glob('data/case_*.txt')",
        "open(f'data/case_{i}.txt')",
        "open('/autograder/source/data/case_%d.txt' % i)",
        "open('data/case_' + str(i) + '.txt')",
        "os.listdir('data')",
    ],
)
def test_data_that_only_hidden_tests_find_is_withheld(tmp_path, finding):
    files = {f"data/{it}.txt": tmp_path for it in ("train", "fold_1", "case_1")}
    public = "open('data/train.txt'), open(f'data/fold_{i}.txt')"
    assert withheld_files(files, public, f"{public}\n{finding}", False) == {"data/case_1.txt"}
    assert withheld_files(files, f"{public}\n{finding}", finding, False) == set()


def test_nbgraders_hidden_data_is_in_neither_the_preview_nor_the_handout(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert open(f'data/case_{1}.txt')\n### END HIDDEN TESTS"
    source = [*NBGRADER, nb.text("Use data/train.txt."), nb.check("unseen", hidden)]
    nb.write_course(
        tmp_path, {"hw.ipynb": source, "data/train.txt": "1", "data/case_1.txt": "2"}, {}
    )
    desk = ServingDesk.at(tmp_path)
    desk.run(f"open source/ps1 --term fall {desk.roster(*ROSTER)}")
    (handout,) = tmp_path.glob("fall/ps1/server/handout-*.zip")
    with zipfile.ZipFile(handout) as archive:
        assert sorted(Path(it).name for it in archive.namelist()) == ["hw.ipynb", "train.txt"]
    cells = nb.released(source)
    cells[0]["source"] = f"import os\nif os.listdir('data') == ['train.txt']:\n    exec({RIGHT!r})"
    with Server(tmp_path / "fall") as server:
        student = server.as_student("101")
        preview = student.checked(student.upload(nb.book(cells), "ps1", "hw.ipynb").json())
        server.wait_for_the_queue()
    assert preview["result"]["questions"]["test_double"]["passed"]
    desk.run("grade source/ps1 --term fall")
    assert read_results(tmp_path / "fall/ps1")["101"]["questions"]["unseen"]["score"] > 0
