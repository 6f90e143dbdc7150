"""An audit's forks change nothing that it finds, and lose none of its errors."""

import multiprocessing
import os
import pty
import subprocess

import pytest
from support import COMMAND, DOUBLE, DOUBLE_CHECKS, make_course

from autograder._audit.audit import audit_homework
from autograder._audit.side_by_side import run_side_by_side
from autograder._authoring.folders import example_course
from autograder._authoring.homework import load_homework
from autograder._errors import UserError
from autograder._release.student_folder import student_files


def test_the_findings_and_the_public_tests_are_those_of_one_core():
    alone = load_homework(example_course(), "hw3")
    expected = audit_homework(alone, cores=1), student_files(alone)
    shared = load_homework(example_course(), "hw3")
    assert (audit_homework(shared, cores=3), student_files(shared)) == expected


def refuse():
    raise UserError("Mend that line.")


@pytest.mark.parametrize(
    ("fail", "said"),
    [(refuse, "Mend that line"), (lambda: os._exit(1), "ended the audit's process")],
)
def test_a_fork_that_fails_fails_the_audit(fail, said):
    parent, both_have_one = os.getpid(), multiprocessing.get_context("fork").Barrier(2)

    def task():
        both_have_one.wait(60)
        if os.getpid() != parent:
            fail()

    before = multiprocessing.active_children()
    with pytest.raises(UserError, match=said):
        run_side_by_side({"first": task, "second": task}, cores=2)
    assert multiprocessing.active_children() == before


def test_a_terminal_shows_each_step_and_whole_headings(tmp_path):
    name = "double_each_of_the_numbers_in_turn"
    course = make_course(
        tmp_path, DOUBLE.replace("double", name), DOUBLE_CHECKS.replace("double", name)
    )
    screen, terminal = pty.openpty()
    command = [*COMMAND, "audit", "hw", "--course", course]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, text=True, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert f"Auditing 1 of 2: {name}".encode() in shown.read(10_000)
    assert "mistakes" in done.stdout.split("The last two columns")[0]
