"""`grade --scheduler`, with a real scheduler and workers on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from dask_cluster import (
    dask_scheduler,
    is_tidy,
    processes_in,
    started,
    wait_for,
    waiting_in,
    worker,
)
from otter_courses import book, generate, ok_file
from support import (
    COMMAND,
    REPOSITORY,
    copy_course,
    definitions,
    handout,
    notebook,
    read_results,
    run,
    write_files,
)


@pytest.fixture
def scheduler(running_scheduler):
    return running_scheduler[0]


@pytest.fixture
def running_scheduler(tmp_path):
    with dask_scheduler(tmp_path) as running:
        yield running


def test_a_worker_killed_in_mid_run_changes_no_result(scheduler, tmp_path):
    slow = "import time\ntime.sleep(0.2)"
    files = {
        f"s{i}.ipynb": notebook(slow, *definitions(nll=f"nll = lambda *a: {i}")) for i in range(24)
    }
    files |= {"whole.ipynb": handout(sigmoid=None), "empty.ipynb": b"", "broken.zip": b"PK"}
    write_files(tmp_path / "in", files)
    run("grade", "hw2", "in", "--out", "local", cwd=tmp_path)
    with worker(scheduler, tmp_path / "a") as victim, worker(scheduler, tmp_path / "b"):
        wait_for(scheduler, 2)
        command = (
            *COMMAND,
            "grade",
            "hw2",
            "in",
            "--course",
            REPOSITORY,
            "--out",
            "far",
            "--scheduler",
            scheduler,
        )
        with started(*command, cwd=tmp_path) as grading:
            while len(read_results(tmp_path / "far")) < 6:
                assert grading.poll() is None
                time.sleep(0.05)
            victim.kill()
            assert len(read_results(tmp_path / "far")) < len(files)
            assert grading.wait() == 0
    assert read_results(tmp_path / "far") == read_results(tmp_path / "local")


def test_an_otter_zip_gives_the_same_results_there(scheduler, tmp_path):
    tests = {"q1": ok_file("q1", ">>> total\n6")}
    archive = generate(tmp_path / "made", tests, {"data/n.txt": "6"}, points_possible=5)
    right = book("total = int(open('data/n.txt').read())")
    write_files(tmp_path / "in", {"right.ipynb": right, "wrong.ipynb": book("total = 5")})
    run("grade", archive, "in", "--out", "local", cwd=tmp_path)
    with worker(scheduler, tmp_path / "a"):
        wait_for(scheduler, 1)
        run("grade", archive, "in", "--out", "far", "--scheduler", scheduler, cwd=tmp_path)
    assert read_results(tmp_path / "far") == read_results(tmp_path / "local")
    assert read_results(tmp_path / "far")["right"]["score"] == 5


def refusal(address, folder):
    write_files(folder / "in", {"a.ipynb": handout()})
    return run(
        "grade", "hw2", "in", "--out", "out", "--scheduler", address, cwd=folder, ok=False
    ).output


def test_an_unreachable_scheduler(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in refusal(address, tmp_path)


def test_a_worker_with_another_version(scheduler, tmp_path):
    write_files(tmp_path / "old", {"autograder/__init__.py": "__version__ = '0.0.1'"})
    with worker(scheduler, tmp_path / "old"):
        wait_for(scheduler, 1)
        assert "has version 0.0.1" in refusal(scheduler, tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher uses seccomp")
def test_a_worker_with_no_sandbox(scheduler, tmp_path):
    launcher = REPOSITORY / "tests/sandbox/launch.py"
    with worker(scheduler, tmp_path / "w", (sys.executable, launcher, os.geteuid(), "bare")):
        wait_for(scheduler, 1)
        printed = refusal(scheduler, tmp_path)
    assert "The worker at" in printed
    assert "--no-sandbox" in printed


def until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("It never happened.")


def judges_in(folder):
    return [p for p in processes_in(folder) if "-m" in p.info["cmdline"]]


@contextlib.contextmanager
def held_run(address, folder):
    """A run on a quick submission, and then on one that waits for a file in its own folder."""
    waits = (
        "import os, time\nopen('waiting', 'w').close()\n"
        "while os.path.exists('waiting'):\n    time.sleep(0.05)"
    )
    write_files(folder / "in", {"a.ipynb": handout(), "b.ipynb": notebook(waits, *definitions())})
    copy_course(folder, settings="limits=Limits(cell_seconds=500, submission_seconds=500)")
    command = (*COMMAND, "grade", "hw2", "in", "--out", "out", "--scheduler", address)
    with started(*command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        yield process


def complaint(process):
    printed = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "Traceback" not in printed, printed
    return printed


def test_the_last_workers_death_stops_the_run_and_a_rerun_carries_on(scheduler, tmp_path):
    there = tmp_path / "w"
    with worker(scheduler, there) as victim:
        wait_for(scheduler, 1)
        with held_run(scheduler, tmp_path / "first") as process:
            until(lambda: waiting_in(there) and read_results(tmp_path / "first/out"))
            victim.kill()
            assert f"dask worker {scheduler}" in complaint(process)
    assert list(read_results(tmp_path / "first/out")) == ["a"]
    until(lambda: is_tidy(there))

    write_files(tmp_path / "first/in", {"b.ipynb": handout()})
    with worker(scheduler, there):
        wait_for(scheduler, 1)
        run("grade", "hw2", "in", "--out", "out", "--scheduler", scheduler, cwd=tmp_path / "first")
        until(lambda: is_tidy(there))
    assert [r["score"] for r in read_results(tmp_path / "first/out").values()] == [90, 90]


def test_a_run_outlives_a_restart_in_the_greeting_and_a_judges_death(scheduler, tmp_path):
    there = tmp_path / "w"
    with worker(scheduler, there, nanny="--nanny"):
        wait_for(scheduler, 1)
        with held_run(scheduler, tmp_path / "run") as process:
            until(lambda: judges_in(there))[0].parent().kill()
            (first,) = until(lambda: waiting_in(there))
            judges_in(there)[0].kill()
            until(lambda: set(waiting_in(there)) - {first}).pop().unlink()
            assert process.wait(120) == 0
        until(lambda: is_tidy(there))
    assert read_results(tmp_path / "run/out")["b"]["score"] == 90


def test_a_killed_client_leaves_nothing_and_spares_another_run(scheduler, tmp_path):
    there = tmp_path / "w"
    with worker(scheduler, there, threads=3):
        wait_for(scheduler, 1)
        with held_run(scheduler, tmp_path / "spared") as spared:
            (flag,) = until(lambda: waiting_in(there))
            with held_run(scheduler, tmp_path / "killed") as killed:
                until(lambda: len(waiting_in(there)) == 2)
                killed.kill()
            until(lambda: waiting_in(there) == [flag])
            flag.unlink()
            assert spared.wait(120) == 0
        until(lambda: is_tidy(there))
    assert read_results(tmp_path / "spared/out")["b"]["score"] == 90


def test_a_lost_scheduler_stops_the_run(running_scheduler, tmp_path):
    (address, victim), there = running_scheduler, tmp_path / "w"
    with worker(address, there):
        wait_for(address, 1)
        with held_run(address, tmp_path / "run") as process:
            until(lambda: waiting_in(there))
            victim.kill()
            assert f"Lost the scheduler at {address}" in complaint(process)
        until(lambda: is_tidy(there))
    assert "b" not in read_results(tmp_path / "run/out")


def test_a_judge_that_dies_at_its_start(scheduler, tmp_path):
    there = tmp_path / "w"
    with worker(scheduler, there):
        wait_for(scheduler, 1)
        with held_run(scheduler, tmp_path / "run") as process:
            until(lambda: judges_in(there))[0].kill()
            assert f"judge died of signal {signal.SIGKILL:d} at its start" in complaint(process)
        until(lambda: is_tidy(there))
