"""A score depends neither on chance, nor on the machine's load or disk. All are synthetic."""

import os
import subprocess
import sys

import pytest
from support import (
    COMMAND,
    copy_course,
    definitions,
    grade,
    lost,
    notebook,
    read_results,
    run,
    write_files,
)

RIGHT = definitions()
CHANCE = [
    "np.random.default_rng().random()",
    "np.random.RandomState().rand()",
    "(np.random.seed(), np.random.rand())[1]",
    "random.Random().random()",
    "(random.seed(), random.random())[1]",
    "random.SystemRandom().random()",
    "uuid.uuid4().int / 2**128",
    "np.random.default_rng(time.time_ns()).random()",
    "np.random.default_rng(int(time.time() * 1000)).random()",
]


def rate(body, *before):
    return notebook(*before, *definitions(error_rate=f"def error_rate(y, y_pred):\n    {body}"))


def test_identical_notebooks_that_draw_random_numbers_get_one_result(tmp_path):
    files = {
        f"{copy}{index}": rate(f"return {drawn}", "import random, time, uuid")
        for index, drawn in enumerate(CHANCE)
        for copy in "ab"
    }
    two = "np.random.default_rng().random() != np.random.default_rng().random()"
    results = grade(
        tmp_path, "hw2", files | {"two": rate(f"return ({two}) * np.mean(y != y_pred)")}
    )
    for index, drawn in enumerate(CHANCE):
        assert results[f"a{index}"]["questions"] == results[f"b{index}"]["questions"], drawn
        assert "got" in results[f"a{index}"]["questions"]["error_rate"]["message"].lower(), drawn
    assert lost(results["two"]) == set()


def test_waiting_for_a_thread_that_waits_for_the_processor_is_not_charged(tmp_path):
    course = copy_course(tmp_path / "course", settings="limits=Limits(call_seconds=1)")
    code = """
        import threading, time
        def spin():
            end = time.thread_time() + 0.5
            while time.thread_time() < end:
                pass
        threads = [threading.Thread(target=spin)]"""
    body = "while threads:\n        threads[0].start()\n        threads.pop().join()\n    return np.mean(y != y_pred)"
    core = {min(os.sched_getaffinity(0))}

    def on_one_core():
        os.sched_setaffinity(0, core)

    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 60: pass"]
    load = [subprocess.Popen(spin, preexec_fn=on_one_core) for _ in range(3)]
    try:
        results = grade(
            tmp_path, "hw2", {"a": rate(body, code)}, "--course", course, preexec_fn=on_one_core
        )
    finally:
        for process in load:
            process.kill()
            process.wait()
    assert (lost(results["a"]), results["a"]["notes"]) == (set(), [])


def test_odd_files_and_cells_cost_nobody_else(tmp_path):
    course = copy_course(
        tmp_path / "course", settings="limits=Limits(unpacked_mb=8, cell_seconds=2)"
    )
    hoard = "import tempfile, time\nkept = []\nfor _ in range(24):\n    {}\n    f.write(bytes(10**6))\n    f.flush()\n    kept.append(f)\ntime.sleep(1.5)"
    log = "\n".join(f"Epoch {i}/1500 - loss: 0.{i} - it's fine [====>...]" for i in range(1500))
    open_brackets = "\n".join(f"[step {i} (loss {'x ' * 30}" for i in range(80_000))
    files = {
        "unnamed": hoard.format("f = tempfile.TemporaryFile()"),
        "unlinked": hoard.format("f = open('x', 'wb'); os.remove('x')"),
        "deep": "for _ in range(1200):\n    os.mkdir('d')\n    os.chdir('d')\nimport time\ntime.sleep(0.5)",
        "deeper": "for _ in range(3000):\n    os.mkdir('dd')\n    os.chdir('dd')",
        "log": log,
        "unparsed": open_brackets,
    }
    (scratch := tmp_path / "scratch").mkdir()
    notebooks = {name: notebook("x = int('1')", code, *RIGHT) for name, code in files.items()}
    results = grade(
        tmp_path, "hw2", notebooks, "--course", course, env=os.environ | {"TMPDIR": str(scratch)}
    )
    for name, result in results.items():
        assert (result["status"], lost(result)) == ("graded", set()), name
        assert "ell 1" not in " ".join(result["notes"]), name
    for name in ("unnamed", "unlinked"):
        assert results[name]["notes"][0].startswith("Cell 2 wrote more than the limit")
    assert results["log"]["notes"][0].startswith("SyntaxError in cell 2, line 1")
    assert results["unparsed"]["notes"][0].startswith("Reading cell 2 did not finish")
    assert list(scratch.iterdir()) == []


def test_a_full_temporary_disk_is_no_zero(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=8m none "$0" && "$@"',
        scratch,
    ]
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode:
        pytest.skip("A small disk cannot be mounted here.")
    saves = "np.save('kept', np.zeros(2 * 10**6))"
    files = {
        "in-an-answer.ipynb": rate(f"{saves}\n    return np.mean(y != y_pred)"),
        "swallowed.ipynb": rate(
            f"try:\n        {saves}\n    except OSError:\n        return 7\n    return np.mean(y != y_pred)"
        ),
        "large/hw2.ipynb": notebook(*RIGHT),
        "large/data.bin": bytes(10**7),
        **{f"neighbour{n}.ipynb": notebook(*RIGHT) for n in range(4)},
    }
    write_files(tmp_path / "in", files)
    command = ("grade", "hw2", "in", "--out", "out")
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(scratch)}}
    assert "is full" in run(*command, command=[*small_disk, *COMMAND], **options).output
    for name, result in read_results(tmp_path / "out").items():
        assert (result["status"], result["grader_fault"]) == (
            ("graded", False) if "neighbour" in name else ("needs_review", True)
        ), name
    run(*command, **options)
    assert [result["score"] for result in read_results(tmp_path / "out").values()] == [90] * 7
