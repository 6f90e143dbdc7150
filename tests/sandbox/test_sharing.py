"""The opening cells run once for a class, and its data is not copied. No score may show that.

Each class is graded twice by the real engine, shared and unshared. All students are synthetic.
"""

import io
import threading

import h5py
import numpy as np
import pytest
from otter_courses import INIT, book, generate, ok_file
from support import lost, notebook, write_files

from autograder._runners.graders import open_engine
from autograder._sandbox.linux import has_landlock
from autograder._sources import open_source
from autograder._sources.source import SourceOptions
from autograder._submissions.files import files_under

pytestmark = pytest.mark.skipif(not has_landlock(), reason="Nothing is shared without Landlock.")

NUMBERS = np.arange(50_000.0)
TOTAL = float(NUMBERS.sum())
IMPORTS = "import os, random\nimport numpy as np\nBORN = os.getpid()"
LOAD = """\
from pathlib import Path
import helpers
HERE = Path.cwd()
X = np.load("data/x.npy")
packed = np.load("data/packed.npz")
lines = open("data/lines.txt", "rb", buffering=0)
lines.readline()
scale = 2 if Path("double.txt").exists() else 1
tables = sorted(os.listdir("data"))
import time, logging
began = time.perf_counter()
logging.kept_by_a_library = HERE / "data" / "lines.txt"
os.makedirs("figures", exist_ok=True)
np.save("figures/made.npy", X.sum())
random.random(), np.random.rand(3)
rng = np.random.default_rng()"""
HELPERS = """\
import os
def beside(name):
    return os.path.join(os.path.dirname(__file__), name)
def broken():
    return 1 / 0
"""
RIGHT = {
    "total": "total = float(X.sum()) * scale",
    "second": "second = lines.readline().decode().strip()",
    "files": "files = len(tables)",
}
CHECKS = f"""
from autograder import Assignment
hw = Assignment("Test", files=["helpers.py"])
hw.variable("total", {TOTAL}, points=1)
hw.variable("second", "two", points=1)
hw.variable("files", 4, points=1)
"""
# Without sharing, the first cell runs in the student's own process.
TELLS = "assert BORN == os.getpid(), 'was forked'"


def saved(save, *arguments, **keywords):
    save(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def _as_hdf5(file):
    with h5py.File(file, "w") as made:
        made["x"] = NUMBERS


def work(*more, opening=(IMPORTS, LOAD), files=(), **answers):
    cells = notebook(*opening, *more, *(RIGHT | answers).values(), TELLS)
    return {"hw.ipynb": cells, **dict(files)}


def both_ways(folder, name, class_, **options):
    """Each student's result, which must not depend on sharing, and who was forked."""
    results = []
    for who, files in class_.items():
        write_files(folder / "in" / who, files)
    with open_source(str(name), SourceOptions(**options), [], folder / "out", None) as source:
        for shares in True, False:
            with source.start_server(True, []) as server:
                server.shares = shares
                with open_engine(source, True, "", server=server) as engine:
                    works = {who: files_under(folder / "in" / who) for who in class_}
                    results.append({who: engine.grade(it).result for who, it in works.items()})
    shared, unshared = results
    forked = set()
    for who, result in shared.items():
        findings = [it for it in result["findings"] if "was forked" not in str(it)]
        forked |= {who} if findings != result["findings"] else set()
        assert result | {"findings": findings} == unshared[who], who
    return unshared, forked


def course(folder, *opening, checks=CHECKS):
    stubs = [f"{name} = ..." for name in RIGHT]
    data = {
        "x.npy": saved(np.save, NUMBERS),
        "packed.npz": saved(np.savez, x=NUMBERS),
        "lines.txt": "one\ntwo\nthree\n",
        "x.h5": saved(_as_hdf5),
    }
    files = {f"assignments/hw/data/{name}": content for name, content in data.items()} | {
        "reference/solutions.py": "",
        "assignments/hw/assignment.py": checks,
        "student_template/hw.ipynb": notebook(*opening, *stubs),
        "student_template/helpers.py": HELPERS,
    }
    return write_files(folder / "course", files)


OVERWRITES = "np.save('data/x.npy', X * 0)"
CLASS = {
    "right": work(),
    "changes_in_place": work("X[:] = 0\ntables.clear()\nhelpers.beside = None\nlines.read()"),
    "right_afterwards": work(),
    "edits_a_given_cell": work(opening=(IMPORTS, LOAD.replace("else 1", "else 3"))),
    "edits_the_first_cell": work(opening=(IMPORTS + "\nimport math", LOAD)),
    "draws": work(
        "raise ValueError((random.random(), np.random.rand(), rng.random(), os.urandom(4)))",
        "import time\nraise ValueError((np.random.default_rng().random(), time.time()))",
    ),
    "reads_an_open_file": work(total="total = float(packed['x'].sum())"),
    "has_a_file_that_is_sought": work(files={"double.txt": ""}),
    "has_a_file_that_is_listed": work(files={"data/mine.csv": ""}),
    "has_other_files": work(files={"notes.txt": "", "mine.py": "x = 1"}),
    "writes_beside_itself": work(
        "(HERE / 'a.txt').write_text('two')\nopen(helpers.beside('b.txt'), 'w').close()",
        second="second = open('a.txt').read() + open('b.txt').read()",
    ),
    "fails_in_a_given_module": work(total="total = helpers.broken()"),
    "overwrites_data": work(OVERWRITES, total="total = float(np.load('data/x.npy').sum())"),
    "reads_data_afterwards": work(total="total = float(np.load('data/x.npy').sum())"),
    "hides_the_refusal": work(
        "try:\n    np.save('data/x.npy', X * 2)\nexcept OSError:\n    pass",
        total="total = float(np.load('data/x.npy').sum()) / 2",
    ),
    "writes_through_a_library": work(
        "import h5py\nwith h5py.File('data/x.h5', 'a') as file:\n    file['y'] = X\n    Y = file['y'][:]",
        total="total = float(Y.sum())",
    ),
    "renames_data": work(
        "try:\n    os.rename('data/x.npy', 'y.npy')\nexcept OSError:\n    pass",
        total="total = float(np.load('y.npy').sum())",
    ),
    "reads_what_was_made": work(total="total = float(np.load('figures/made.npy').sum())"),
    "uses_a_kept_path": work(second="second = logging.kept_by_a_library.read_text().split()[1]"),
}


def test_sharing_changes_no_score_and_no_message(tmp_path):
    results, forked = both_ways(tmp_path, "hw", CLASS, course=course(tmp_path, IMPORTS, LOAD))
    assert {who: lost(it) for who, it in results.items() if lost(it)} == {
        "changes_in_place": {"total", "second", "files"},
        "edits_a_given_cell": {"total"},
        "has_a_file_that_is_sought": {"total"},
        "has_a_file_that_is_listed": {"files"},
        "fails_in_a_given_module": {"total"},
        "overwrites_data": {"total"},
    }
    assert "ValueError" in str(results["draws"]["findings"])
    assert CLASS.keys() - forked == {
        "edits_a_given_cell",
        "edits_the_first_cell",
        "has_a_file_that_is_sought",
        "has_a_file_that_is_listed",
        "overwrites_data",
        "hides_the_refusal",
        "writes_through_a_library",
        "renames_data",
        "uses_a_kept_path",
    }


@pytest.mark.parametrize(
    ("cell", "use"),
    [
        ("os.remove('helpers.py')", "'six' if os.path.exists('helpers.py') else 'two'"),
        ("kept = {'in': [HERE / 'two']}", "os.path.relpath(kept['in'][0], HERE)"),
        ("ABOVE = HERE.parent", "os.path.relpath(HERE.parent / 'two', ABOVE)"),
        ("import mmap\nm = mmap.mmap(-1, 3)\nm[:] = b'two'", "m[:].decode()\nm[:] = b'six'"),
        ("r, w = os.pipe()\nos.write(w, b'two')", "os.read(r, 3).decode()"),
        (
            "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()",
            "pool.submit(str, 'two').result(2)",
        ),
        (
            "try:\n    os.fork() or os._exit(0)\n    word = 'forked'\nexcept OSError:\n    word = 'two'",
            "word",
        ),
        (
            "try:\n    word = open('/proc/meminfo').read()\nexcept OSError:\n    word = 'two'",
            "word",
        ),
    ],
    ids=[
        "removed file",
        "kept path",
        "path above",
        "shared memory",
        "pipe",
        "thread",
        "process",
        "proc",
    ],
)
def test_a_cell_that_cannot_be_shared_runs_for_each_student(tmp_path, cell, use):
    opening = IMPORTS, LOAD, cell
    class_ = {who: work(opening=opening, second=f"second = {use}") for who in ("first", "next")}
    results, forked = both_ways(tmp_path, "hw", class_, course=course(tmp_path, *opening))
    assert not any(map(lost, results.values()))
    assert forked == {"first", "next"}  # They still share the cells before it.


def test_a_fork_is_confined_as_any_other_process(tmp_path):
    tries = {
        "lists_the_others": "os.listdir('..')",
        "writes_beside_them": "open('../mine.txt', 'w')",
        "lists_the_copies": "os.open(Path('data/x.npy').readlink().parents[1], os.O_RDONLY)",
        "reads_its_parent": "open(f'/proc/{os.getppid()}/maps')",
        "signals_its_parent": "os.kill(os.getppid(), 0)",
        "forks": "os.fork() or os._exit(0)",
    }
    refused = "try:\n    {}\n    second = 'allowed'\nexcept OSError:\n    second = 'two'"
    class_ = {who: work(second=refused.format(code)) for who, code in tries.items()}
    results, forked = both_ways(tmp_path, "hw", class_, course=course(tmp_path, IMPORTS, LOAD))
    assert not any(map(lost, results.values()))
    assert forked == tries.keys()


def test_no_time_passes_in_an_opening_that_waits(tmp_path):
    is_early = "second = 'two' if 0 < time.perf_counter() - began < 2 else 'late'"
    class_ = {"waits": work("time.sleep(2.1)"), "next": work(second=is_early)}
    results, forked = both_ways(tmp_path, "hw", class_, course=course(tmp_path, IMPORTS, LOAD))
    assert not lost(results["next"])
    assert "next" in forked


def test_nobody_is_blamed_when_their_opening_is_ended(tmp_path):
    made = course(tmp_path, IMPORTS, LOAD)
    files = files_under(write_files(tmp_path / "in", work("time.sleep(2)")))
    with (
        open_source("hw", SourceOptions(course=made), [], tmp_path / "out", None) as source,
        source.start_server(True, []) as server,
        open_engine(source, True, "", server=server) as engine,
    ):
        engine.grade(files_under(write_files(tmp_path / "first", work())))
        (opening,) = server.openings._live
        threading.Timer(1, opening.process._watched.kill).start()
        result = engine.grade(files).result
    assert (lost(result), result["findings"]) == (set(), [])


def test_the_opening_counts_towards_each_students_time(tmp_path):
    slow = "import time\ntime.sleep(0.9)"
    limits = "from autograder import Limits\n" + CHECKS.replace(
        '"Test"', '"Test", limits=Limits(submission_seconds=3)'
    )
    opening = IMPORTS, LOAD, slow
    class_ = {"slow": work("time.sleep(1.1)", opening=opening)}
    made = course(tmp_path, *opening, checks=limits)
    results, _ = both_ways(tmp_path, "hw", class_, course=made)
    assert "Half of the submission's 3 s was used up" in str(results["slow"]["findings"])


def test_the_courses_files_count_towards_no_limit_of_the_students(tmp_path):
    limits = "from autograder import Limits\n" + CHECKS.replace(
        '"Test"', '"Test", limits=Limits(unpacked_mb=0.1)'
    )
    class_ = {"waits": work("import time\ntime.sleep(0.5)")}
    made = course(tmp_path, IMPORTS, LOAD, checks=limits)
    results, _ = both_ways(tmp_path, "hw", class_, course=made)
    assert not lost(results["waits"])
    assert not results["waits"]["findings"]


def test_another_tools_assignment_is_shared_too(tmp_path):
    load = "X = np.load('data/x.npy')\nnoise = np.random.rand()"

    def lab(answer, first=load, name=""):
        return book(
            f'NAME = "{name}"  # yours', INIT, IMPORTS, first, answer, "grader.check('q1')", TELLS
        )

    test = ok_file("q1", f">>> total\n{TOTAL}", ">>> round(noise, 3)\n0.375")
    data = {"data/x.npy": saved(np.save, NUMBERS)}
    archive = generate(tmp_path / "zip", {"q1": test}, data, seed=42)
    right = "total = float(X.sum())"
    write_files(tmp_path, {"hw.ipynb": lab("total = ..."), "solved/hw.ipynb": lab(right)})
    class_ = {
        "changes_in_place": {"hw.ipynb": lab(f"X += 1\n{right}")},
        "right": {"hw.ipynb": lab(right, name="Synthetic Student")},
        "slips": {"hw.ipynb": lab("total = float(X[1:-1].sum())", name="Synthetic Other")},
        "edits_a_given_cell": {"hw.ipynb": lab(right, load.replace("rand()", "rand() / 2"))},
        "hands_in_the_data": {"hw.ipynb": lab(right), **data},
        "hands_in_other_data": {"hw.ipynb": lab(right), "data/x.npy": saved(np.save, [1.0])},
    }
    options = {"notebook": tmp_path / "hw.ipynb", "solution": tmp_path / "solved/hw.ipynb"}
    results, forked = both_ways(tmp_path, archive, class_, **options)
    assert {who for who, it in results.items() if not lost(it)} == {"right", "hands_in_the_data"}
    assert class_.keys() - forked == {"edits_a_given_cell", "hands_in_other_data"}
