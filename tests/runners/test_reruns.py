"""Running `grade` again: after a change, after a kill, on a full disk, and twice at once."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from support import (
    COMMAND,
    REPOSITORY,
    copy_course,
    definitions,
    edit,
    lost,
    notebook,
    processes_under,
    read_results,
    run,
    write_files,
)

from autograder._services.opening import open_class
from autograder._store.database import BACKUP, DATABASE, ResultsFolder
from autograder._store.store import Store

RIGHT = notebook(*definitions())
WRONG = notebook(*definitions(nll="def nll(beta, X, y):\n    return 1.0"))

# A suite started in the background would pass on its deafness to Ctrl-C.
HEAR_CTRL_C = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def records_in(database):
    store = Store(database)
    store.read()
    timeless = [vars(action) | {"at": None} for action in store.records.log.actions.values()]
    facts = {"shown": None} | store.records.facts  # Only a second run stores it, and clears it.
    return vars(store.records) | {"log": timeless, "facts": facts}


def outcome(folder):
    """Each file's bytes. Those of a database depend on the order of writing, so its records."""
    databases = {Path(name): records_in(folder / name) for name in (DATABASE, BACKUP)}
    return contents(folder) | databases


def test_only_what_changed_is_run_again(tmp_path):
    course = copy_course(tmp_path / "course")
    log = tmp_path / "runs"
    counts = notebook(f"open({str(log)!r}, 'a', buffering=1).write('ran\\n')", *definitions())
    write_files(tmp_path / "in", {"a.ipynb": counts, "b.ipynb": WRONG})
    command = ("grade", "hw2", "in", "--out", "out", "--course", course, "--no-sandbox")

    def again():
        return run(*command, cwd=tmp_path).output, len(log.read_text().split())

    assert again()[1] == 1
    assert again()[1] == 1
    write_files(tmp_path / "in", {"b.ipynb": RIGHT})
    printed, runs = again()
    assert "b: 78 -> 90, because the submission changed (nll 0 -> 12)." in printed
    assert runs == 1
    edit(course / "reference/logistic.py", "np.not_equal(y, y_pred)", "np.equal(y, y_pred)")
    printed, runs = again()
    assert "a: 90 -> 88.75, because the reference changed (error_rate 5 -> 3.75)." in printed
    assert runs == 3  # A right answer that falls in a regrade is graded again whole.
    older = read_results(tmp_path / "out")["a"]
    older["graded_from"]["autograder"] = "0.1"
    with open_class(ResultsFolder(tmp_path / "out")).changing() as change:
        change.writer.put_results({"a": older})
    assert again()[1] == 4


def test_a_run_killed_twenty_times_ends_with_the_files_of_an_unbroken_one(tmp_path):
    slow = "import time\ntime.sleep(0.02)"
    write_files(
        tmp_path / "in",
        {
            f"s{i:02}.ipynb": notebook(slow, *definitions(nll=f"nll = lambda *a: {i}"))
            for i in range(60)
        },
    )
    run("grade", "hw2", "in", "--out", "whole", cwd=tmp_path)
    (tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    rng, out, interrupted = random.Random(0), tmp_path / "broken", 0
    for round in range(20):
        # Imports take most of a short run, so each kill waits for a random amount of progress.
        watched, count = rng.choice([("results/*", 3), ("results/*", 2), (DATABASE, 0)])
        ctrl_c = round % 5 == 4
        if ctrl_c:  # Until the command has begun, Ctrl-C is Python's to answer.
            watched, count = "results/[!.]*", 2
        if round >= 16:
            watched, count = "feedback/*", 8
        goal = len(list(out.glob(watched))) + rng.randint(0, count)
        with subprocess.Popen(
            [*COMMAND, "grade", "hw2", "in", "--out", out, "--course", REPOSITORY],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=HEAR_CTRL_C,
        ) as process:
            while process.poll() is None and len(list(out.glob(watched))) <= goal - (not count):
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.5 if not count else 0.003))
            process.send_signal(signal.SIGINT if ctrl_c else signal.SIGKILL)
            assert process.stderr.read().decode().strip() in ("", "Aborted!")
        interrupted += process.returncode != 0
        for path in out.rglob("*.json"):
            assert json.loads(path.read_bytes())["format"] == 2
    assert interrupted >= 15
    run("grade", "hw2", "in", "--out", out, cwd=tmp_path)
    assert outcome(out) == outcome(tmp_path / "whole")
    assert processes_under(tmp_path) == []


@pytest.mark.parametrize(
    "moment",
    [
        "os.register_at_fork(after_in_parent=ctrl_c)",
        "type('Dropped', (), {'__del__': ctrl_c})()",
        "class Owner:\n    field = type('Field', (), {'__set_name__': ctrl_c})()",
    ],
)
def test_ctrl_c_ends_a_run_where_python_would_swallow_or_disguise_it(tmp_path, moment):
    course = copy_course(tmp_path / "course")
    with (course / "assignments/hw2/assignment.py").open("a") as file:
        file.write("\nimport os, signal\nctrl_c = lambda *_: signal.raise_signal(signal.SIGINT)\n")
        file.write(moment)
    write_files(tmp_path / "in", {"a.ipynb": RIGHT})
    command = ("grade", "hw2", "in", "--out", "out", "--course", course)
    done = run(*command, cwd=tmp_path, preexec_fn=HEAR_CTRL_C, ok=False)
    assert (done.returncode, done.stderr.strip()) == (-signal.SIGINT, "Aborted!")


def test_a_failed_write_is_reported_and_the_next_run_carries_on(tmp_path):
    write_files(tmp_path / "in", {"a.ipynb": RIGHT})
    command = ("grade", "hw2", "in", "--out", "out")
    run(*command, cwd=tmp_path)
    before = contents(tmp_path / "out")
    (tmp_path / "out/report.html").unlink()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    assert "Could not write" in run(*command, cwd=tmp_path, preexec_fn=little_room, ok=False).output
    assert contents(tmp_path / "out").items() < before.items()
    run(*command, cwd=tmp_path)
    assert contents(tmp_path / "out") == before


def test_a_second_run_and_another_assignment_are_refused(tmp_path):
    write_files(tmp_path / "in", {"a.ipynb": RIGHT})
    run("grade", "hw2", "in", "--out", "out", cwd=tmp_path)
    before = contents(tmp_path / "out")
    with ResultsFolder(tmp_path / "out").locked():
        assert (
            "Another run"
            in run("grade", "hw2", "in", "--out", "out", cwd=tmp_path, ok=False).output
        )
    assert "hw2" in run("grade", "hw1", "in", "--out", "out", cwd=tmp_path, ok=False).output
    assert contents(tmp_path / "out") == before


def test_a_submission_that_ends_its_worker_stops_nobody_else(tmp_path):
    course = copy_course(tmp_path / "course")
    with (course / "assignments/hw2/assignment.py").open("a") as file:
        file.write(
            "\n@sigmoid.check(points=0)\ndef crashes(answer):\n    import os\n"
            "    if np.ravel(answer(np.zeros(1)))[0] == 7:\n        os._exit(1)\n"
        )
    fatal = notebook(*definitions(sigmoid="def sigmoid(z):\n    return z + 7"))
    write_files(tmp_path / "in", {f"s{i}.ipynb": fatal if i == 3 else RIGHT for i in range(9)})
    run("grade", "hw2", "in", "--out", "out", "--course", course, cwd=tmp_path)
    results = read_results(tmp_path / "out")
    assert results.pop("s3")["status"] == "needs_review"
    assert [lost(result) for result in results.values()] == [set()] * 8
