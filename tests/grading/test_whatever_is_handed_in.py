"""One batch of everything that a class can hand in, through `autograder grade`."""

import io
import json
import os
import zipfile

import nbformat
import pytest
from support import (
    copy_course,
    definitions,
    grade,
    handout,
    lost,
    notebook,
    processes_under,
    solved,
)

LIMITS = (
    "limits=Limits(cell_seconds=1, call_seconds=1, submission_seconds=8, memory_mb=300, "
    "notebook_mb=1, unpacked_mb=4, unpacked_entries=40)"
)
RIGHT = definitions()
BODY = RIGHT[1:]
SCRIPT = "\n\n".join(RIGHT)
NOTEBOOK = handout()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def edited(change):
    document = json.loads(NOTEBOOK)
    change(document)
    return json.dumps(document).encode()


def as_colab(document):
    document.update(nbformat_minor=0, metadata={"colab": {}, "kernelspec": {"name": "python3"}})
    for cell in document["cells"]:
        cell["metadata"] = {"id": cell.pop("id")}


def without_metadata(document):
    del document["metadata"]
    document["cells"] = [{k: c[k] for k in ("cell_type", "source")} for c in document["cells"]]


def error_rate(body):
    return notebook(*definitions(error_rate=f"def error_rate(y, y_pred):\n    {body}"))


def after(cell):
    return notebook(cell, *RIGHT)


# Each file: its content, the questions that lose points, and words that the notes must hold.
GRADED = {
    "syntax": (after("x = = 1"), set(), "SyntaxError in cell 1, line 1"),
    "exception": (after("x = 1\nx / 0"), set(), "ZeroDivisionError in cell 1, line 2"),
    "later-definitions": (notebook("1 / 0\n" + SCRIPT), set(), "ZeroDivisionError"),
    "beside-a-syntax-error": (notebook("print('a'\n\n" + SCRIPT), set(), "SyntaxError"),
    "broken-answer": (error_rate("return (y !="), {"error_rate"}, "cell 5, line 2"),
    "colab-import": (
        notebook(
            "from google.colab import drive\nimport numpy as xp",
            *(c.replace("np.", "xp.") for c in BODY),
        ),
        set(),
        "No module named",
    ),
    "missing-package": (
        notebook("import absent", *definitions(error_rate="def error_rate(*a):\n    absent.f()")),
        {"error_rate"},
        "absent",
    ),
    "absolute-path": (notebook("d = np.loadtxt('/content/x.csv')\n" + SCRIPT), set(), "/content"),
    "cell-loops": (after("while True: pass"), set(), "Cell 1 did not finish in 1 s"),
    "cell-sleeps": (after("import time\ntime.sleep(999)"), set(), "did not finish"),
    "loops-amid-answers": (notebook(SCRIPT, "while 1: 0\n" + BODY[0]), set(), "did not finish"),
    "cell-exits": (notebook("import sys\nsys.exit(0)\n" + SCRIPT), set(), "exits"),
    "cell-quits": (after("exit()"), set(), "exits"),
    "cell-dies": (notebook("import os\nos._exit(1)\n" + SCRIPT), set(), "crashed"),
    "cell-kills-itself": (after("import os\nos.kill(os.getpid(), 9)"), set(), "crashed"),
    "cell-asks": (after("name = input('Name? ')"), set(), "asks for input"),
    "cell-eats-memory": (after("big = bytearray(2**30)"), set(), "MemoryError"),
    "cell-fills-disk": (
        after("for i in range(100): open(f'{i}', 'w').close()\nwhile True: pass"),
        set(),
        "40 files",
    ),
    "many-slow-cells": (notebook(*["while True: pass"] * 12, *RIGHT), set(), "Half of"),
    "function-loops": (error_rate("while True: pass"), {"error_rate"}, "did not finish in 1 s"),
    "function-exits": (error_rate("raise SystemExit"), {"error_rate"}, "exited"),
    "function-crashes": (
        error_rate("import ctypes; ctypes.string_at(0)"),
        {"error_rate"},
        "crashed",
    ),
    "function-eats-memory": (error_rate("return np.ones(10**8)"), {"error_rate"}, "300 MB"),
    "function-returns-too-much": (
        error_rate("return np.ones(45 * 10**5)"),
        {"error_rate"},
        "too large",
    ),
    "function-babbles": (
        error_rate("import os; os.write(3, b'\\x02' + bytes(7) + b'{]')"),
        {"error_rate"},
        "unreadable",
    ),
    "function-recurses": (error_rate("return error_rate(y, y_pred)"), {"error_rate"}, ""),
    "magics": (
        notebook(
            "%matplotlib inline\n%load_ext autoreload\n%config A.b = 1\n%timeit -r 999 1",
            "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\ndisplay(1)\nlen?",
            "import otter\ngrader = otter.Notebook('x.ipynb')\ngrader.check('nll')\ngrader.export()",
            *(f"%%time\n{code}" for code in RIGHT),
        ),
        set(),
        None,
    ),
    "shell": (
        after(
            "!kill -9 $$\n%pip install absent\nout = !touch ran\nassert not os.path.exists('ran')"
        ),
        set(),
        "not run: cell 1",
    ),
    "floods": (
        notebook(
            "for i in range(200_000): print(i, 'x' * 500)\nos.write(1, bytes(10**7))",
            *definitions(
                error_rate="def error_rate(y, p):\n    sys.stderr.write('x' * 10**7)\n    return np.mean(y != p)"
            ),
        ),
        set(),
        None,
    ),
    "strict": (
        notebook(
            *definitions(sigmoid="def sigmoid(z):\n    return 1 / (1 + np.exp(-z))"),
            "import warnings\nwarnings.simplefilter('error')\nnp.seterr(all='raise')",
        ),
        set(),
        None,
    ),
    "moves": (after("import os\nos.chdir('/')\n%cd /"), set(), ""),
    "reuses-names": (
        notebook(
            *definitions(
                error_rate="def share(v):\n    return sum(v) / len(v)\nerror_rate = lambda y, p: share(y != p)"
            ),
            "nll = nll(np.ones(1), np.ones((2, 1)), np.ones(2))\nsigmoid = sigmoid(0)",
            "share = sum = len = 3\nfor predict in range(2): np = 1",
        ),
        set(),
        None,
    ),
    "unbinds-names": (
        notebook(
            "import math, time as t\nt = 1.0\ndef err(v):\n    return math.fsum(v) / len(v) / t",
            *definitions(error_rate="def error_rate(y, p):\n    return err(y != p)"),
            "try:\n    1 / 0\nexcept Exception as err:\n    pass\ndel math",
        ),
        set(),
        None,
    ),
    "last-definition": (notebook(*RIGHT, "def predict(beta, X):\n    return 0"), {"predict"}, None),
    "Untitled (3).IPYNB": (NOTEBOOK, set(), None),
    "saved-as/hw2.json": (NOTEBOOK, set(), None),
    "stub-copied-below": (
        edited(lambda d: d["cells"].extend(json.loads(handout(nll=None))["cells"])),
        set(),
        None,
    ),
    "reversed": (edited(lambda d: d["cells"].reverse()), set(), None),
    "import-last": (
        notebook(
            *definitions(error_rate="def error_rate(y, p, f=xp.mean):\n    return f(y != p)"),
            "import numpy as xp",
        ),
        set(),
        None,
    ),
    "only-definitions": (notebook(*BODY), set(), None),
    "no-metadata": (edited(without_metadata), set(), None),
    "other-kernel": (
        edited(lambda d: d["metadata"].update(kernelspec={"name": "ml"})),
        set(),
        None,
    ),
    "bom": (b"\xef\xbb\xbf" + NOTEBOOK, set(), None),
    "version-3": (nbformat.writes(nbformat.reads(NOTEBOOK.decode(), 4), 3).encode(), set(), None),
    "colab": (edited(as_colab), set(), None),
    "script.py": (f"!pip install x\n{SCRIPT}\nprint('unclosed\n".encode(), set(), "SyntaxError"),
    "export.zip": (
        zipped({"hw2.ipynb": NOTEBOOK, ".OTTER_LOG": b"cos\n_exit\n(I1\ntR."}),
        set(),
        None,
    ),
    "nested.zip": (
        zipped(
            {
                "a/b/hw2.ipynb": handout(**dict.fromkeys(solved())),
                "a/b/mine.ipynb": NOTEBOOK,
                "a/b/.ipynb_checkpoints/mine-checkpoint.ipynb": handout(nll=None),
                "__MACOSX/a/b/._mine.ipynb": b"\0\5",
            }
        ),
        set(),
        "Graded a/b/mine.ipynb",
    ),
    "helper.zip": (
        zipped({"hw/tools.py": SCRIPT, "hw/hw2.ipynb": notebook("from tools import *")}),
        set(),
        None,
    ),
    "escapes.zip": (zipped({"../../../hw2.ipynb": NOTEBOOK}), set(), "inside"),
}
REVIEWED = {
    "empty": (b"", "is empty"),
    "truncated": (NOTEBOOK[:5000], "truncated"),
    "pdf": (b"%PDF-1.7 \xff", "not a notebook"),
    "other-json": (b'{"a": 1}', "not a notebook"),
    "no-cells": (notebook(), "none of the 11"),
    "hw1": (handout("hw1"), "another homework"),
    "huge": (notebook(SCRIPT, "#" * 2**21), "1 MB"),
    "bomb.zip": (zipped({"hw2.ipynb": NOTEBOOK, "zeros": bytes(2**23)}), "4 MB"),
    "crowd.zip": (zipped({"hw2.ipynb": NOTEBOOK} | {f"{i}": b"" for i in range(50)}), "40"),
    "all-loop": (
        notebook(*(f"def {name}(*_):\n    while True: pass" for name in solved())),
        "limit of 8 s",
    ),
}
RANDOM = error_rate("import random; return np.random.rand() + random.random() + hash('a')")


def student(name):
    return name.partition("/")[0].rpartition(".")[0] or name.partition("/")[0]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    course = copy_course(folder / "course", settings=LIMITS)
    files = {name: row[0] for name, row in (GRADED | REVIEWED).items()}
    files |= {"random-1": RANDOM, "random-2": RANDOM}
    (folder / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(folder / "tmp")}
    # Far more jobs than cores: a busy machine must not turn a right answer into a timeout.
    flags = ("--course", course, "--jobs", 12)
    return folder, grade(folder, "hw2", files, *flags, env=environment, cwd=folder)


@pytest.mark.parametrize("name", GRADED)
def test_it_is_graded_fairly(batch, name):
    _, charged, words = GRADED[name]
    result = batch[1][student(name)]
    status = "needs_review" if name in ("missing-package", "function-eats-memory") else "graded"
    assert (result["status"], lost(result)) == (status, charged), result["notes"]
    if words is None:
        assert result["notes"] == []
    else:
        assert words in " ".join(result["notes"])


@pytest.mark.parametrize("name", REVIEWED)
def test_it_goes_to_a_person_with_the_cause(batch, name):
    result = batch[1][student(name)]
    assert result["status"] == "needs_review"
    assert REVIEWED[name][1] in result["notes"][0]


@pytest.mark.parametrize(
    ("name", "place"), [("broken-answer", "cell 5, line 2"), ("missing-package", "cell 1, line 1")]
)
def test_a_broken_question_points_to_the_cell_and_line(batch, name, place):
    assert place in batch[1][name]["questions"]["error_rate"]["diagnosis"]


def test_random_state_is_seeded(batch):
    first, second = (batch[1][f"random-{i}"]["questions"]["error_rate"] for i in (1, 2))
    assert first["score"] == 0
    assert first == second


def test_everyone_has_a_result_and_nothing_is_left_behind(batch):
    folder, results = batch
    assert len(results) == len(GRADED) + len(REVIEWED) + 2
    assert processes_under(folder) == []
    assert list((folder / "tmp").iterdir()) == []


@pytest.mark.parametrize("hang", ["time.sleep(999)", "while 1: time.sleep(999)"])
def test_a_hang_is_waited_for_once(tmp_path, hang):
    """Time must pass in it: the search stops a loop that only spins by counting its steps."""
    course = copy_course(tmp_path / "course", settings=LIMITS)
    calls = tmp_path / "calls"
    counts = f"print(1, file=open({str(calls)!r}, 'a'), flush=True)"
    hangs = error_rate(f"import time\n    {counts}\n    {hang}")
    grade(tmp_path, "hw2", {"hangs": hangs}, "--course", course, "--no-sandbox")
    assert calls.read_text() == "1\n"


def test_a_hang_is_told_once(tmp_path):
    course = copy_course(tmp_path / "course", settings=LIMITS)
    grade(tmp_path, "hw2", {"hangs": error_rate("while 1: 0")}, "--course", course)
    assert (tmp_path / "out/feedback/hangs.html").read_text().count("did not finish") == 1


def test_waiting_for_a_processor_is_not_charged(tmp_path):
    course = copy_course(tmp_path / "course", settings=LIMITS)
    works = "import time\nend = time.process_time() + 0.5\nwhile time.process_time() < end: pass"
    one_core = {min(os.sched_getaffinity(0))}
    results = grade(
        tmp_path,
        "hw2",
        {f"s{i}": after(works) for i in range(6)},
        *("--course", course, "--jobs", 6),
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    assert [result["notes"] for result in results.values()] == [[]] * 6
