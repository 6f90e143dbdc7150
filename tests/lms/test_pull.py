import json
import os
import pty
import shutil
import subprocess
import time
from datetime import timedelta

import pytest
from flask import redirect
from lms.canvas_stand_in import Canvas
from lms.course import BOTH, EARLY, LATE, course_in, graded_in
from lms.moodle_stand_in import Moodle
from lms.stand_in import DUE, Person
from rich.console import Console
from support import COMMAND
from ta_desk import RIGHT, work

from autograder._errors import UserError
from autograder._lms import connection
from autograder._lms.connection import connected, link_to
from autograder._runners.pull import pull


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("https://C.example.edu/courses/1/assignments/2?module_item_id=9#x", "/courses/1/assignments/2"),
        (" c.example.edu/courses/1/assignments/2/submissions/7 ", "/courses/1/assignments/2"),
        ("https://c.example.edu/courses/1/gradebook/speed_grader?assignment_id=2&student_id=7", "/courses/1/assignments/2"),
        ("https://c.example.edu/m/mod/assign/view.php?action=grading&id=5", "/m/mod/assign/view.php?id=5"),
    ],
)  # fmt: skip
def test_any_of_the_assignments_pages_will_do(typed, url):
    assert link_to(typed)["url"] == f"https://c.example.edu{url}"


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("http://c.example.edu/courses/1/assignments/2", "unencrypted"),
        ("https://c.example.edu/courses/1", "not the address of an assignment"),
        ("https://me:secret@c.example.edu/courses/1/assignments/2", "not the address"),
        ("https://c.example.edu:port/courses/1/assignments/2", "not the address"),
        ("https://c.example.edu/courses/1/quizzes/2", "quiz"),
    ],
)
def test_other_addresses_are_refused(typed, words):
    with pytest.raises(UserError, match=words):
        link_to(typed)


@pytest.mark.parametrize("kind", BOTH)
def test_only_what_is_new_is_fetched(kind, tmp_path):
    with graded_in(kind, tmp_path, count=4) as course:
        assert course.grades()[4]["status"] == "missing"
        course.hand_in(3, 10, LATE)
        course.hand_in(4, 5)
        before = course.lms.count("download")
        said = course.pull()
        assert "Fetched 2 of 4 submissions; 2 unchanged" in said
        assert course.lms.count("download") == before + 2
        assert "not graded yet: 3, 4" in course.push(ok=False)
        assert "Graded 2 of 4" in course.grade("download")
        assert [row["final_score"] for row in course.grades().values()] == ["10", "5", "8", "5"]


@pytest.mark.parametrize("kind", BOTH)
def test_a_stopped_pull_is_not_graded_and_carries_on(kind, tmp_path):
    with course_in(kind, tmp_path, count=12) as course:
        for id in range(1, 13):
            course.hand_in(id)
        course.lms.fail("download", lambda: process.kill(), skip=9)
        process = course.start(f"pull {course.lms.url} --out download")
        process.communicate()
        assert "did not finish" in course.grade("download", ok=False)
        assert "unchanged" in course.pull()
        assert "Graded 12 of 12" in course.grade("download")


@pytest.mark.parametrize("kind", BOTH)
def test_work_with_a_file_missing_goes_to_review(kind, tmp_path):
    with course_in(kind, tmp_path, count=1) as course:
        course.lms.hand_in(1, {"hw.ipynb": work(RIGHT), "z.py": b"x = 1"}, EARLY)
        course.lms.fail("download", lambda: "<html>Sign in</html>", skip=1)
        assert "z.py could not be fetched" in course.pull(ok=False)
        course.grade("download")
        assert course.grades()[1]["status"] == "needs_review"
        course.pull_and_grade()
        assert course.grades()[1]["final_score"] == "10"


def test_names_of_files_stay_inside_the_folder(tmp_path):
    with course_in(Canvas, tmp_path / "desk", count=1, has_verifiers=False) as course:
        names = [
            "../../../up.txt",
            "a\x1b[2J.txt",
            "é" * 200 + ".txt",
            "Same.txt",
            "same.txt",
            "..",
        ]
        course.lms.hand_in(1, {name: name.encode() for name in names}, EARLY)
        course.pull()
        files = list((course.path / "download").glob("1-*/*"))
        assert sorted(file.read_text() for file in files) == sorted(names)
        assert not any(call.has_token for call in course.lms.calls if call.server == "storage")


def test_canvas_statuses_outrank_the_due_time(tmp_path):
    with course_in(Canvas, tmp_path, count=4) as course:
        course.hand_in(1, at=LATE)
        course.lms.set_late_status(1, "none")
        course.hand_in(2, at=LATE + timedelta(days=3))
        course.lms.set_late_status(2, "late", 3600)
        course.hand_in(3)
        for id in (3, 4):
            course.lms.excuse(id)
        said = course.pull_and_grade()
        assert "2 excused" in said and "handed in nothing" not in said
        grades = course.grades()
        assert [grades[id]["final_score"] for id in (1, 2)] == ["10", "9"]
        assert grades[4]["status"] == "excused"
        assert "Excused; left as they were (2)" in course.push()
        assert course.in_the_lms() == {1: 50, 2: 45, 3: None, 4: None}


def test_moodles_drafts_and_empty_attempts(tmp_path):
    with course_in(Moodle, tmp_path, count=2, redirects_files=True) as course:
        course.hand_in(1, is_draft=True)
        course.hand_in(2, 5)
        course.lms.reopen(2)
        assert "1 student left a draft" in course.pull_and_grade()
        assert "Drafts that were never submitted" in course.push()
        assert course.in_the_lms() == {1: None, 2: 25}
        assert not any(call.has_token for call in course.lms.calls if call.server == "storage")


def test_a_moodle_ta_gets_their_own_groups(tmp_path):
    people = [Person(id, f"Synthetic {id}", name) for id, name in enumerate("ABC", 1)]
    with graded_in(Moodle, tmp_path, people=people, own_groups=("A", "C")) as course:
        course.push()
        assert course.in_the_lms() == {1: 50, 2: None, 3: 0}


def test_an_override_that_moodle_will_not_tell_goes_to_a_person(tmp_path):
    with course_in(Moodle, tmp_path, filtered_out={1, 2}) as course:
        course.lms.people[2].due = LATE
        for id, at in enumerate([EARLY, LATE, LATE], 1):
            course.hand_in(id, at=at)
        said = course.pull_and_grade()
        assert "have an override: 2." in said and "The lateness of 1 submission" in said
        course.lms.filtered_out.add(3)
        course.push()
        assert course.in_the_lms() == {1: 50, 2: 40, 3: 50}


def test_a_student_who_changes_teams_gets_that_teams_work(tmp_path):
    people = [Person(id, f"Synthetic {id}", name) for id, name in enumerate("ABB", 1)]
    with course_in(Moodle, tmp_path, people=people, is_team=True) as course:
        course.hand_in(1, 5)
        course.hand_in(2, 10, LATE)
        course.pull_and_grade()
        people[1].group, people[2].group = "A", "C"
        assert "no longer has the work of 3" in course.pull_and_grade()
        course.push()
        assert course.in_the_lms() == {1: 25, 2: 25, 3: None}


def test_a_pull_stops_when_nothing_comes_any_more(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_WAITS", (0,))
    with course_in(Canvas, tmp_path, count=40) as course:
        for id in range(1, 41):
            course.hand_in(id)
        course.lms.fail("download", lambda: ("", 503), times=1000)
        with pytest.raises(UserError, match=r"8 failures in a row.*HTTP 503"):
            pull(link_to(course.lms.url), course.lms.token, tmp_path / "d", Console(quiet=True))
        assert course.lms.count("download") < 40


def test_a_due_time_that_differs_from_the_policys_is_told(tmp_path):
    with course_in(Canvas, tmp_path, count=1, due=DUE - timedelta(days=1)) as course:
        course.hand_in(1)
        assert "21 hours late in the LMS, but on time here" in course.pull_and_grade()


@pytest.mark.parametrize("kind", BOTH)
def test_a_redirect_does_not_take_the_token_along(kind, tmp_path):
    with course_in(kind, tmp_path) as course:
        lms = course.lms
        lms.fail("list", lambda: redirect(f"{lms.origins['storage']}/elsewhere", 307))
        course.pull(ok=False)
        elsewhere = [call for call in lms.calls if call.server == "storage"]
        assert len(elsewhere) == (kind is Canvas) and not any(it.has_token for it in elsewhere)


@pytest.mark.parametrize("kind", BOTH)
def test_faults_are_named(kind, tmp_path):
    with course_in(kind, tmp_path) as course:
        course.lms.fail("other", lambda: "<html>Sign in</html>")
        assert "The reply is not one of" in course.pull(ok=False)
        course.environment[course.variable] = "another"
        assert "does not accept the token" in course.pull(ok=False)
        del course.environment[course.variable]
        assert f"Set {course.variable}" in course.pull(ok=False)
        assert not (tmp_path / "download").exists()
        assert "holds other files" in course.run(f"pull {course.lms.url} --out .", ok=False)


def test_silence_and_canvas_older_throttling_are_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_TIMEOUTS", (5, 1))
    with course_in(Canvas, tmp_path) as course:
        lms = course.lms
        lms.fail("list", lambda: time.sleep(1.3) or "too late")
        lms.fail("list", lambda: ("403 Forbidden (Rate Limit Exceeded)", 403))
        with connected(link_to(lms.url), lms.token, Console(quiet=True)) as service:
            assert len(service.members()) == 3
        assert lms.count("list") >= 3


def test_the_prompt_does_not_show_the_token(tmp_path):
    with course_in(Canvas, tmp_path) as course:
        ours, theirs = pty.openpty()
        command = [*COMMAND, "pull", course.lms.url, "--out", tmp_path / "download"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(command, start_new_session=True, **streams) as process:
            said = b""
            while b"(not shown)" not in said:
                said += os.read(ours, 1000)
            time.sleep(0.3)
            os.write(ours, course.lms.token.encode() + b"\n")
            while b"Next, run" not in said and b"Error" not in said:
                said += os.read(ours, 1000)
        os.close(ours), os.close(theirs)
        assert process.returncode == 0 and course.lms.token.encode() not in said


def test_one_results_folder_holds_one_class(tmp_path):
    with graded_in(Moodle, tmp_path) as course:
        course.download("d.zip", {"Synthetic_2_assignsubmission_file/hw.ipynb": work(RIGHT)})
        assert "number students differently" in course.grade("d.zip", ok=False)

        other = shutil.copytree(tmp_path / "download", tmp_path / "other") / "autograder-pull.json"
        record = json.loads(other.read_text())
        record["lms"]["url"] += "1"
        other.write_text(json.dumps(record))
        assert "Choose another --out" in course.grade("other", ok=False)
        assert "Choose another --out" in course.run(f"pull {course.lms.url} --out other", ok=False)

        # A student's zip must not be able to say where the token goes.
        shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "other")
        assert "unzipped" in course.grade("packed.zip", out="fresh", ok=False)
