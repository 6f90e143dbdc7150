"""Attempts that stay in the grader until a test lets them go."""

import psutil
from dask_cluster import waiting_in
from serving_desk import until
from support import edit
from ta_desk import work

_HOLDS = """
def double(x):
    import os, time
    if {condition}:
        open("waiting", "w").close()
        while os.path.exists("waiting"):
            time.sleep(0.05)
    return 2 * x
"""
HELD_IN_PUBLIC, HELD_IN_HIDDEN = (_HOLDS.format(condition=it) for it in ("x == 1", "x == -7"))
HELD_TWICE = _HOLDS.format(condition="x in (1, -7)")


def open_with_patience(desk):
    path = desk.path / "assignments/hw1/assignment.py"
    edit(path, "import Assignment", "import Assignment, Limits")
    edit(path, "late=", "limits=Limits(call_seconds=500, submission_seconds=500), late=")
    desk.open()


def hold(student, folder, code=HELD_IN_PUBLIC):
    """Hand in, and return the attempt's JSON once its code waits somewhere in the folder."""
    attempt = student.upload(work(code, answer="Because.")).json()
    until(lambda: waiting_in(folder))
    return attempt


def let_go(folder):
    for flag in until(lambda: waiting_in(folder)):
        flag.unlink()


def are_gone(processes):
    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def scores(server):
    """Of each attempt, once the queue is empty."""
    server.wait_for_the_queue()
    query = "SELECT json_extract(scores, '$.double') FROM attempts ORDER BY id"
    return [score for (score,) in server.stored(query)]
