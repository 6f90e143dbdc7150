"""`grade --scheduler`, with a real scheduler and workers on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client
from otter_courses import book, generate, ok_file
from support import (
    COMMAND,
    REPOSITORY,
    definitions,
    handout,
    notebook,
    read_results,
    run,
    write_files,
)

DASK = [sys.executable, "-m", "dask"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def scheduler(tmp_path):
    details = tmp_path / "scheduler.json"
    flags = (
        "--host",
        "127.0.0.1",
        "--port",
        0,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    with started(*DASK, "scheduler", *flags, "--scheduler-file", details, **QUIET) as process:
        while not details.exists() or not details.read_text().endswith("}"):
            assert process.poll() is None
            time.sleep(0.1)
        yield json.loads(details.read_text())["address"]


def worker(address, folder, launch=(), **environment):
    folder.mkdir(exist_ok=True)
    flags = ("--host", "127.0.0.1", "--nthreads", 1, "--no-nanny", "--no-dashboard")
    environment = os.environ | {"TMPDIR": str(folder)} | environment
    flags += ("--dashboard-address", "127.0.0.1:0")
    return started(*launch, *DASK, "worker", address, *flags, cwd=folder, env=environment, **QUIET)


def wait_for(address, workers):
    with Client(address) as client:
        client.wait_for_workers(workers, timeout=120)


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
        command = (*COMMAND, "grade", "hw2", "in", "--out", "far", "--scheduler", scheduler)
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
