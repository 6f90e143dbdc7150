"""The queue when processes die and files are damaged. All students are synthetic."""

import os
import signal
import subprocess

import psutil
import pytest
from dask_cluster import is_tidy, started, waiting_in
from held_attempts import (
    HELD_IN_PUBLIC,
    HELD_TWICE,
    are_gone,
    hold,
    let_go,
    open_with_patience,
    scores,
)
from serving_desk import Server, until
from support import COMMAND, write_files
from ta_desk import RIGHT, work


@pytest.fixture
def scratch(desk, monkeypatch):
    """The temporary folder of the servers that start from now on."""
    open_with_patience(desk)
    (folder := desk.path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def judge_of(server):
    children = psutil.Process(server.process.pid).children()
    return next(it for it in children if "judge_process" in str(it.cmdline()))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_the_servers_end_leaves_nothing_and_costs_no_attempt(desk, scratch, how):
    with Server(desk.path / "fall") as server:
        attempt = hold(server.as_student("101"), scratch)
        processes = family(server.process)
        assert len(processes) >= 4  # The judge, its worker, the warm server and the student's.
        server.stop(how)
        until(lambda: are_gone(processes) and is_tidy(scratch))
        server.start()
        let_go(scratch)
        assert server.as_student("101").checked(attempt)["result"]["notes"] == []
        assert scores(server) == [10]


def test_a_kill_while_the_solution_is_tried_leaves_nothing(desk, scratch):
    # It waits only in the server's sandbox.
    waits = f"x == 1 and os.environ.get('USER') == 'student' and {scratch.name!r} in os.getcwd()"
    write_files(desk.path, {"reference/solutions.py": HELD_IN_PUBLIC.replace("x == 1", waits)})
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TMPDIR")
        desk.open()
    command = *COMMAND, "serve", desk.path / "fall", "--port", 0
    with started(*command, stdout=subprocess.DEVNULL) as server:
        until(lambda: waiting_in(scratch))
        processes = family(server)
    until(lambda: are_gone(processes) and is_tidy(scratch))


@pytest.mark.parametrize("victim", ["judge", "warm server"])
def test_a_judge_that_breaks_is_replaced_and_blames_no_attempt(desk, scratch, victim):
    with Server(desk.path / "fall") as server:
        server.as_student("101").hand_in()
        server.wait_for_the_queue()
        judge = judge_of(server)
        warm = next(it for it in judge.children() if "_sandbox.server" in str(it.cmdline()))
        (judge if victim == "judge" else warm).kill()
        assert server.as_student("102").hand_in()["result"]["notes"] == []
        assert scores(server) == [10, 10]


@pytest.mark.parametrize("damage", ["missing", "cut short", "altered"])
def test_an_attempt_whose_zip_is_lost_leaves_the_queue_and_can_be_sent_again(desk, scratch, damage):
    with Server(desk.path / "fall") as server:
        attempt = hold(server.as_student("101"), scratch)
        server.stop()
        until(lambda: is_tidy(scratch))
        (path,) = (desk.path / "fall/hw1").rglob("101*.zip")
        content = path.read_bytes()
        path.unlink()
        if damage != "missing":
            path.write_bytes(content[:90] if damage == "cut short" else content.replace(b"2", b"3"))
        server.start()
        student = server.as_student("101")
        (note,) = student.checked(attempt)["result"]["notes"]
        assert "missing or damaged" in note
        server.as_student("102").hand_in()
        assert scores(server) == [None, 10]
        assert "101" in desk.run("grade hw1 --term fall")

        assert hold(student, scratch)["attempt"] == 2
        let_go(scratch)
        assert scores(server) == [None, 10, 10]


def test_no_preview_waits_for_the_hidden_checks_of_an_attempt_that_was_chosen(desk, scratch):
    with Server(desk.path / "fall") as server:
        student = server.as_student("101")
        hold(student, scratch, HELD_TWICE)
        second = student.upload(work(RIGHT, answer="Because.")).json()
        assert student.post("attempt/hw1/1/count").ok
        let_go(scratch)
        assert student.checked(second)["result"]["questions"]["double"]["passed"]
        let_go(scratch)
        assert scores(server) == [10, 10]


def test_code_that_does_not_end_gives_up_its_place_and_its_priority(desk, scratch):
    with Server(desk.path / "fall", "--jobs", "1") as server:
        hold(server.as_student("101"), scratch)
        assert server.as_student("102").hand_in()["result"]["questions"]["double"]["passed"]
        lowered = until(lambda: [it for it in family(judge_of(server)) if it.nice() > os.nice(0)])
        # In a session of its own, Linux would give it a full share all the same.
        assert [os.getsid(it.pid) for it in lowered] == [lowered[0].ppid()]
        let_go(scratch)
        assert scores(server) == [10, 10]


def test_in_a_long_line_previews_come_before_hidden_checks(desk):
    desk.open()
    with Server(desk.path / "fall", "--jobs", "1") as server:
        (judge := judge_of(server)).suspend()
        for number in range(12):
            server.as_student(str(101 + number % 3)).upload(work(RIGHT, answer=str(number)), wait=0)
        server.stored("CREATE TABLE events (kind TEXT)")
        for column in ("preview", "scores"):
            server.stored(
                f"CREATE TRIGGER on_{column} AFTER UPDATE OF {column} ON attempts "
                f"BEGIN INSERT INTO events VALUES ('{column}'); END"
            )
        judge.resume()
        assert scores(server)[-3:] == [10, 10, 10]
        events = [kind for (kind,) in server.stored("SELECT kind FROM events")]
        # The first had its place before there was a line.
        assert "scores" not in events[2:9] and events.count("preview") == 12


def test_a_result_that_cannot_be_stored_is_held_for_staff(server):
    server.stored(
        "CREATE TRIGGER refuse BEFORE INSERT ON results WHEN NEW.record LIKE '%unstorable%' "
        "BEGIN SELECT RAISE(ABORT, 'refused'); END"
    )
    server.as_student("101").hand_in(
        "def double(x):\n    unstorable = 2 * x\n    return unstorable"
    )
    server.as_student("102").hand_in()
    assert scores(server) == [None, 10]
    server.stop()
    assert "Receipt 1 of hw1 is held for staff" in server.said


def test_an_attempt_of_which_nothing_can_be_stored_waits_and_blocks_nobody(server):
    server.stored(
        "CREATE TRIGGER refuse BEFORE UPDATE OF scores ON attempts WHEN NEW.id = 1 "
        "BEGIN SELECT RAISE(ABORT, 'refused'); END"
    )
    server.as_student("101").hand_in()
    server.as_student("101").upload(work(f"{RIGHT}\n# Again.", answer="Because."))
    server.as_student("102").hand_in()
    until(lambda: len(server.stored("SELECT id FROM attempts WHERE scores IS NOT NULL")) == 2)
    server.stored("DROP TRIGGER refuse")
    assert scores(server)[1:] == [10, 10]
