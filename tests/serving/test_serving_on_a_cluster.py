"""`serve --scheduler`, with a real scheduler and workers on loopback. All students are synthetic."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from dask_cluster import dask_scheduler, is_tidy, wait_for, waiting_in, worker
from every_kind import RIGHT, nbgrader
from held_attempts import HELD_IN_HIDDEN, are_gone, hold, let_go, open_with_patience, scores
from serving_desk import ROSTER, Server, Student, until
from support import COMMAND, REPOSITORY, read_results, write_files
from ta_desk import work

WRONG = "def double(x):\n    return x + 2"
WITHOUT_A_SANDBOX = sys.executable, REPOSITORY / "tests/sandbox/launch.py", os.geteuid(), "bare"


@pytest.fixture
def scheduler(tmp_path):
    with dask_scheduler(tmp_path) as (address, _):
        yield address


def serving(desk, scheduler):
    wait_for(scheduler, 1)
    return Server(desk.path / "fall", "--scheduler", scheduler)


def refusal(desk, scheduler):
    command = *COMMAND, "serve", desk.path / "fall", "--port", "0", "--scheduler", scheduler
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_previews_and_results_equal_those_of_the_servers_own_judge(desk, scheduler):
    kind, there = nbgrader(desk.path), desk.path / "w"
    for term in ("fall", "here"):
        desk.run(f"open hw1 --term {term} {desk.roster(*ROSTER)}")
        desk.run(f"open {kind.hw} --term {term}")

    def previews(server):
        rows = desk.rows(f"{server.folder.name}/links.csv")
        found = []
        for row, code in zip(rows, (RIGHT, WRONG, f"no_such\n{RIGHT}"), strict=True):
            student = Student(row["link"])
            found.append(student.hand_in(code)["result"])
            attempt = student.upload(kind.work(code), "ps1", kind.file).json()
            found.append(student.checked(attempt)["result"])
        server.wait_for_the_queue()
        return found

    with Server(desk.path / "here") as server:
        expected = previews(server)
    with worker(scheduler, there), serving(desk, scheduler) as server:
        assert previews(server) == expected
        assert "judge" not in str(
            [it.cmdline() for it in psutil.Process(server.process.pid).children()]
        )
    assert "no_such" in json.dumps(expected[-1])
    for name, hw in (("hw1", "hw1"), ("ps1", kind.hw)):
        for term in ("fall", "here"):
            assert "Graded 0 of 3" in desk.run(f"grade {hw} --term {term}")
        assert read_results(desk.path / "fall" / name) == read_results(desk.path / "here" / name)


def test_no_preview_waits_for_hidden_checks_or_for_a_slow_attempt(desk, scheduler):
    open_with_patience(desk)
    with worker(scheduler, there := desk.path / "w"), serving(desk, scheduler) as server:
        first = server.as_student("101")
        held = first.checked(hold(first, there, HELD_IN_HIDDEN))
        assert server.as_student("102").hand_in()["result"] == held["result"]
        assert waiting_in(there)
        assert first.hand_in()["result"] == held["result"]
        assert scores(server) == [None, 10, 10]
        until(lambda: not waiting_in(there))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_servers_end_leaves_nothing_on_a_worker(desk, scheduler, how):
    open_with_patience(desk)
    with worker(scheduler, there := desk.path / "w") as dask, serving(desk, scheduler) as server:
        hold(server.as_student("101"), there)
        processes = psutil.Process(dask.pid).children(recursive=True)
        assert len(processes) >= 4
        server.stop(how)
        until(lambda: are_gone(processes) and is_tidy(there))
        assert server.stored("SELECT is_waiting, preview FROM attempts") == [(1, None)]


def test_an_attempt_outlives_its_worker_and_goes_to_one_that_joins(desk, scheduler):
    open_with_patience(desk)
    first, second = desk.path / "a", desk.path / "b"
    with worker(scheduler, first) as victim, serving(desk, scheduler) as server:
        attempt = hold(server.as_student("101"), first)
        victim.kill()
        until(lambda: is_tidy(first))
        with worker(scheduler, second):
            let_go(second)
            assert server.as_student("101").checked(attempt)["result"]["notes"] == []
            assert scores(server) == [10]


def test_an_attempt_leaves_a_frozen_worker(desk, scheduler):
    open_with_patience(desk)
    first, second = desk.path / "a", desk.path / "b"
    with worker(scheduler, first) as victim, serving(desk, scheduler) as server:
        hold(server.as_student("101"), first)
        with worker(scheduler, second):
            victim.send_signal(signal.SIGSTOP)
            let_go(second)
            assert scores(server) == [10]


def test_without_its_scheduler_the_server_takes_attempts_and_they_wait(desk):
    open_with_patience(desk)
    with (
        dask_scheduler(desk.path) as (address, victim),
        worker(address, there := desk.path / "w"),
        serving(desk, address) as server,
    ):
        hold(server.as_student("101"), there)
        victim.kill()
        until(lambda: is_tidy(there))
        assert server.as_student("102").upload(work(RIGHT)).json()["status"] == "queued"
        assert any("No Dask scheduler answers" in line for line in server.process.stdout)
        assert server.stored("SELECT is_waiting, preview FROM attempts") == [(1, None)] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher uses seccomp")
def test_a_worker_with_no_sandbox_gets_no_attempt(desk, scheduler):
    desk.open()
    with (
        worker(scheduler, desk.path / "sound"),
        serving(desk, scheduler) as server,
        worker(scheduler, desk.path / "bare", WITHOUT_A_SANDBOX, threads=8),
    ):
        assert "A new worker gets no attempts at hw1" in server.process.stdout.readline()
        path = str(desk.path / "fall/links.csv")
        shown = server.as_student("101").hand_in(f"open({path!r})\n{RIGHT}")
        assert "PermissionError" in json.dumps(shown)
        server.stop()
        said = refusal(desk, scheduler)
    assert "The server cannot grade hw1. The worker at" in said and "protection" in said


def test_a_worker_with_another_version_is_refused(desk, scheduler):
    desk.open()
    write_files(desk.path / "old", {"autograder/__init__.py": "__version__ = '0.0.1'"})
    with worker(scheduler, desk.path / "old"):
        wait_for(scheduler, 1)
        said = refusal(desk, scheduler)
    assert "has version 0.0.1" in said
