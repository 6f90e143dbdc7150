"""Kills, a full disk, limits, slow senders, backups, and what the server refuses to start with."""

import hashlib
import http.client
import io
import json
import os
import random
import resource
import signal
import sqlite3
import stat
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from serving_desk import Server, hours_ago, until
from support import COMMAND, REPOSITORY
from ta_desk import RIGHT, work

from autograder._services.links import replace_links
from autograder._services.term import open_term

IDS = [str(id) for id in range(101, 113)]


def open_to_many(desk):
    roster = desk.roster(*(f"{id},Synthetic {id},Lab A" for id in IDS))
    desk.run(f"open hw1 --term fall {roster}")


@contextmanager
def everyone_handing_in(server, receipts, round=0):
    """Each sends up to five attempts of 600 kB. `receipts` gets each that was confirmed."""
    has_ended = threading.Event()

    def send(id):
        student = server.as_student(id)
        for number in range(5):
            content = work(RIGHT, answer=f"{id} {round} {number}") + b" " * 600_000
            try:
                if not has_ended.is_set():
                    answer = student.upload(content, wait=0).json()
                    receipts.append((id, answer["attempt"], hashlib.sha256(content).hexdigest()))
            except requests.RequestException:
                return

    with ThreadPoolExecutor(len(IDS)) as pool:
        sending = [pool.submit(send, id) for id in IDS]
        try:
            yield
        finally:
            has_ended.set()
    for each in sending:
        each.result()


def check_that_it_has(server, receipts):
    server.wait_for_the_queue()
    for id, number, sha256 in receipts:
        student = server.as_student(id)
        attempt = student.json(f"attempt/hw1/{number}")
        assert attempt["receipt"]["sha256"] == sha256
        assert attempt["result"]["questions"]["double"]["passed"]
        kept = zipfile.ZipFile(io.BytesIO(student.get(f"attempt/hw1/{number}/files").content))
        assert hashlib.sha256(kept.read("hw1.ipynb")).hexdigest() == sha256


def test_kills_during_uploads_lose_no_attempt_that_had_a_receipt(desk):
    open_to_many(desk)
    receipts, rng, queued = [], random.Random(0), 0
    with Server(desk.path / "fall") as server:
        for round in range(4):
            enough = len(receipts) + rng.randint(3, 30)
            with everyone_handing_in(server, receipts, round):
                until(lambda enough=enough: len(receipts) >= enough)
                server.stop(signal.SIGKILL)
            queued += len(server.stored("SELECT id FROM attempts WHERE is_waiting"))
            server.start()
        assert queued and len(receipts) < 4 * 5 * len(IDS)  # The kills did cut work off.
        check_that_it_has(server, receipts)
        assert not list(desk.path.glob("fall/.incoming/*"))
    assert "Graded 0 of" in desk.run("grade hw1 --term fall")
    scores = {row["student"]: row["double"] for row in desk.rows("fall/hw1/grades.csv")}
    assert {scores[id] for id, _, _ in receipts} == {"10"}


def test_a_backup_during_uploads_serves_all_that_had_a_receipt_before_it(desk, tmp_path_factory):
    open_to_many(desk)
    receipts, elsewhere = [], tmp_path_factory.mktemp("restored")
    with Server(desk.path / "fall") as server, everyone_handing_in(server, receipts):
        until(lambda: len(receipts) >= 10)
        before = list(receipts)
        assert "Saved fall in" in desk.run("backup fall --out fall.tar.gz")
    assert stat.S_IMODE((desk.path / "fall.tar.gz").stat().st_mode) == 0o600
    subprocess.run(["tar", "-xf", desk.path / "fall.tar.gz"], cwd=elsewhere, check=True)
    assert stat.S_IMODE((elsewhere / "fall").stat().st_mode) == 0o700
    desk.run(f"restore {elsewhere}/fall --from fall")
    with Server(elsewhere / "fall") as restored:
        check_that_it_has(restored, before)
        assert restored.as_student("101").get("handout/hw1").ok


@pytest.mark.parametrize("how", ["--from old", "--new-links"])
def test_a_restore_revives_no_link_and_gives_no_number_twice(desk, how):
    def links():
        return {it["student"]: it["link"].split("/")[-1] for it in desk.rows("fall/links.csv")}

    desk.open()
    desk.run("backup fall --out fall.tar")
    leaked = links()
    replace_links(open_term(desk.path / "fall"), ["101"])
    with Server(desk.path / "fall") as server:
        lost = server.as_student("101").hand_in()["receipt"]["id"]
    (desk.path / "fall").rename(desk.path / "old")
    subprocess.run(["tar", "-xf", "fall.tar"], cwd=desk.path, check=True)
    assert "came out of a backup" in desk.run("serve fall", ok=False)
    desk.run(f"restore fall {how}")
    assert links()["101"] != leaked["101"]
    assert (links()["102"] == leaked["102"]) == (how == "--from old")
    with Server(desk.path / "fall") as server:
        assert server.as_student("102").hand_in()["receipt"]["id"] > lost


def test_a_backup_says_what_is_wrong(desk, server):
    server.as_student("101").hand_in()
    assert "lies in the term itself" in desk.run("backup fall --out fall", ok=False)
    assert ".tar or .tar.gz" in desk.run("backup fall --out roster.csv", ok=False)
    assert "is not a term" in desk.run("backup fall/hw1", ok=False)
    assert "1 attempt" in desk.run("backup fall")
    (saved,) = desk.path.glob("fall-*.tar.gz")
    with tarfile.open(saved) as archive:
        assert "fall/term.toml" in archive.getnames()
    server.wait_for_the_queue()
    next(desk.path.glob("fall/hw1/submissions/*")).unlink()
    assert "lacks files that the term needs: hw1/submissions/101-" in desk.run(
        "backup fall --out new.tar", ok=False
    )


def test_staffs_commands_run_beside_uploads_and_lose_none(desk):
    open_to_many(desk)
    receipts = []
    with Server(desk.path / "fall") as server:
        for round, command in enumerate(["grade", "open", "open"]):
            desk.write_assignment("hw1", hidden=-10.0 - round)
            with everyone_handing_in(server, receipts, round):
                desk.run(f"{command} hw1 --term fall")
        check_that_it_has(server, receipts)
        assert "Graded 0 of 12" in desk.run("grade hw1 --term fall")
        for id in IDS:
            number = max(number for own, number, _ in receipts if own == id)
            assert server.as_student(id).json(f"attempt/hw1/{number}")["counts"]


@pytest.mark.skipif(sys.platform != "linux", reason="It sets a limit of another process.")
@pytest.mark.parametrize(("room", "size"), [(0, 0), (0, 600_000), (20_000, 0)])
def test_what_cannot_be_stored_gets_no_receipt(server, room, size):
    """The write that fails is the zip's, the connection's own buffer's, or the database's."""
    student, process = server.as_student("101"), psutil.Process(server.process.pid)
    student.hand_in()
    server.wait_for_the_queue()
    content = work(RIGHT, answer="The second.") + b" " * size
    process.rlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    refused = student.upload(content)
    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert refused.status_code >= 500 and "NOT handed in" in refused.json()["error"]
    assert student.json("work/hw1")["attempts"] == 1
    assert student.checked(student.upload(content).json())["attempt"] == 2
    server.stop(signal.SIGKILL)
    assert student.link.rpartition("/")[2] not in server.said


def begin_upload(student, size):
    """A connection that has sent an upload's head, and none of its bytes."""
    link = urlsplit(student.link)
    connection = http.client.HTTPConnection(link.hostname, link.port, timeout=120)
    connection.putrequest("POST", f"{link.path}/submit/hw1")
    connection.putheader("Content-Type", "multipart/form-data; boundary=b")
    connection.putheader("Content-Length", str(size))
    connection.putheader("Autograder-Arrived", "2001-01-01T00:00:00+00:00")
    connection.endheaders()
    return closing(connection)


def test_slow_and_large_uploads_hold_up_nobody(desk):
    desk.write_assignment("hw1", due=hours_ago(1))
    desk.open()
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="hw1.ipynb"\r\n\r\n'
    body = head + work(RIGHT) + b"\r\n--b--\r\n"
    with Server(desk.path / "fall", "--upload-mb", "0.1") as server, ExitStack() as stack:
        student = server.as_student("101")
        # More than the server has threads.
        slow = [stack.enter_context(begin_upload(student, len(body))) for _ in range(100)]
        for connection in slow:
            connection.send(body[:-10])
        quick = server.as_student("102").hand_in()
        assert not server.stored("SELECT * FROM attempt_students WHERE student = '101'")
        slow[0].send(body[-10:])
        last = json.load(slow[0].getresponse())
        assert last["receipt"]["time"] >= quick["receipt"]["time"] and "late" in last["late"]

        for size in (300_000, 10**10):  # The refusal comes before any of it is sent.
            response = stack.enter_context(begin_upload(student, size)).getresponse()
            assert response.status == 413 and "0.1 MB" in json.load(response)["error"]
        assert student.upload(b"x" * 110_000).status_code == 413
        assert server.request("term/policy", {"version": "x" * 300_000})[0] == 400


def test_it_refuses_plain_http_beyond_this_machine(desk, server):
    assert "plain HTTP" in desk.run("serve fall --host 0.0.0.0", ok=False)
    assert "HTTPS" in desk.run("serve fall --url http://cs.example.edu/", ok=False)
    student = server.as_student("101")
    for header in ({"Host": "cs.example.edu"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert student.get(headers=header).status_code == 403
    server.stop()
    with Server(desk.path / "fall", "--url", "https://cs.example.edu/ml/") as proxied:
        link = proxied.student_link("101")
        assert link.startswith("https://cs.example.edu/ml/s/")
        student.link = f"http://127.0.0.1:{proxied.port}{urlsplit(link).path}"
        statuses = [student.get(headers={"X-Forwarded-Proto": it}) for it in ("https", "http")]
        assert [it.status_code for it in statuses] == [200, 403]


@pytest.mark.skipif(sys.platform != "linux", reason="It imitates a kernel that lacks seccomp.")
def test_it_refuses_to_start_without_the_sandbox(desk):
    desk.open()
    launch = [
        sys.executable,
        REPOSITORY / "tests/sandbox/launch.py",
        str(os.geteuid()),
        "no seccomp",
    ]
    command = [*launch, *COMMAND, "serve", "fall", "--port", "0"]
    done = subprocess.run(command, cwd=desk.path, capture_output=True, text=True, timeout=120)
    assert done.returncode and "The server cannot grade hw1" in done.stderr
    assert "No such option" in desk.run("serve fall --no-sandbox", ok=False)


def test_a_term_of_format_3_opens_whole_and_takes_attempts(desk):
    desk.grade(
        "hw2",
        {"101": 0, "102": 1},
        desk.roster("101,Synthetic A,", "102,Synthetic B,"),
        due="2031-02-03 23:59",
    )
    desk.mark("101,why,7,", out="fall/hw2")
    desk.grade("hw2")
    before = desk.final_scores("hw2")
    with closing(sqlite3.connect(desk.path / "fall/term.sqlite")) as database:
        database.executescript(
            "DROP TABLE attempts; DROP TABLE attempt_students; PRAGMA user_version = 3"
        )
    desk.run("open hw1 --term fall")
    with Server(desk.path / "fall") as server:
        assert server.as_student("102").hand_in()["counts"]
    assert "Graded 0 of 2" in desk.grade("hw2") and desk.final_scores("hw2") == before
    assert before["101"] == "17"
