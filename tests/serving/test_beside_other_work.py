"""Attempts on the server, beside an LMS's downloads, staff's files and other assignments."""

import json

from marking_app import words
from records.in_process import forked
from serving_desk import Server, hours_ago
from support import write_files
from ta_desk import RIGHT, WRONG, work
from term_desk import term_page

from autograder._services import registration


def scores(desk, paths=""):
    desk.run(f"grade hw1 {paths} --term fall --jobs 1")
    return desk.final_scores("hw1")


def test_an_attempt_that_arrives_while_grade_reads_a_file_keeps_its_own_result(desk, server):
    student = server.as_student("101")
    write_files(desk.path, {"101.ipynb": work(WRONG)})

    def hand_in_at_that_moment():
        keep = registration.keep
        registration.keep = lambda *arguments: (keep(*arguments), student.upload(work(RIGHT)))

    forked(desk.path, "grade hw1 101.ipynb --term fall --jobs 1", hand_in_at_that_moment)
    server.wait_for_the_queue()
    assert student.json("attempt/hw1/1")["counts"] and scores(desk)["101"] == "10"


def test_of_an_attempt_and_a_download_the_later_counts(desk, server):
    server.as_student("101").hand_in()
    server.wait_for_the_queue()
    for hours, score in ((100, "10"), (-100, "0")):
        desk.grade("hw1", {"101": 0}, code={"101": f"{WRONG} # {hours}"}, due=hours_ago(hours))
        assert desk.final_scores("hw1")["101"] == score


def test_what_moodle_says_of_earlier_work_does_not_hold_for_an_attempt(desk):
    desk.write_assignment("hw1", due=hours_ago(30))
    worksheet = "Identifier,Full name,Email address,Status,Grade,Maximum grade,"
    worksheet += "Last modified (submission)\n"
    for id, status in ((11, "Submitted for grading"), (12, "Draft (not submitted)")):
        worksheet += f"Participant {id},Synthetic {id},s{id}@example.edu,{status},,20,"
        worksheet += '"Monday, 1 January 2001, 9:00 AM"\n'
    write_files(desk.path, {"worksheet.csv": worksheet})
    names = (f"Synthetic {id}_{id}_assignsubmission_file_/hw1.ipynb" for id in (11, 12))
    desk.download("moodle.zip", dict.fromkeys(names, work(WRONG)))
    download = "moodle.zip --roster worksheet.csv"
    scores(desk, download)
    desk.run("open hw1 --term fall")
    with Server(desk.path / "fall") as server:
        for row in desk.rows("fall/links.csv"):
            assert "20% off" in server.as_student(row["student"]).hand_in()["late"]
        server.wait_for_the_queue()
    assert scores(desk) == scores(desk, download) == {"11": "8", "12": "8"}


def test_a_pulled_class_can_be_graded_again_after_an_attempt(desk):
    student = {"id": "101", "name": "Synthetic A", "aliases": {"canvas": "101"}, "attempt": 1}
    student |= {"standing": {"time": "2001-01-01T00:00:00+00:00"}, "folder": "101", "fault": ""}
    lms = {"name": "canvas", "url": "https://canvas.example.edu/courses/1/assignments/2"}
    record = json.dumps({"format": 1, "lms": lms, "is_complete": True, "students": [student]})
    write_files(
        desk.path / "pulled", {"101/hw1.ipynb": work(WRONG), "autograder-pull.json": record}
    )
    scores(desk, "pulled")
    desk.run("open hw1 --term fall")
    with Server(desk.path / "fall") as server:
        server.as_student("101").hand_in()
        server.wait_for_the_queue()
    assert scores(desk) == scores(desk, "pulled") == {"101": "10"}


def test_a_students_own_attempts_cannot_be_given_to_another(desk, server):
    write_files(desk.path, {"mystery.ipynb": work(WRONG)})
    scores(desk, "mystery.ipynb")
    page = server.follow(server.page("term/students").select_one("#term"), "mystery")
    server.submit(page.select_one("form[action$=merge]"), same="101")
    server.as_student("101").hand_in()
    form = term_page(server, "101").select_one("form[action$=separate]")
    assert "with their own link" in server.submit(form, ok=False, assignment="hw1")


def test_a_student_is_told_if_slip_days_would_come_from_a_later_assignment(desk):
    desk.write_assignment("hw1", due=hours_ago(40))
    desk.write_assignment("hw2", due=hours_ago(30))
    desk.open("hw1"), desk.open("hw2")
    desk.policy("slip_days = 3")
    with Server(desk.path / "fall") as server:
        student = server.as_student("101")
        assert "But" not in student.json("work/hw1")["late_now"]
        student.hand_in(name="hw2")
        assert "But" not in student.json("work/hw2")["late_now"]
        assert "already spent 1 slip day" in words(student.page("work/hw1").select_one("#cost"))
        student.hand_in(name="hw1")
        assert "But" not in student.json("work/hw1")["late_now"]
        assert "10% off" in student.json("attempt/hw2/1")["late"]


def test_a_scored_attempt_gives_one_look_although_the_checks_change(desk, server):
    desk.policy("scored_attempts = 1")
    student = server.as_student("101")
    student.hand_in("def double(x):\n    return 0 if x == -5 else 2 * x")
    student.post("attempt/hw1/1/score")
    server.wait_for_the_queue()
    student.hand_in()
    desk.write_assignment("hw1", hidden=-5.0)
    scores(desk)
    student.post("attempt/hw1/1/count")
    server.wait_for_the_queue()
    assert student.json("attempt/hw1/1")["result"]["scores"] == {"double": 10}
    assert scores(desk)["101"] == "0"
