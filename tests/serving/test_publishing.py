"""Publishing obeys the to-do list, and a request for a regrade gets its reply."""

import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from marking_app import words
from serving_desk import Server, hours_ago
from ta_desk import HALF_RIGHT, RIGHT, WRONG, work
from term_desk import marker_of

HOSTILE = "<script>alert(1)</script> =1+1"


@pytest.fixture
def marked(desk):
    """hw1 was due an hour ago, with a minute's grace to spare. 101 has 7 and 102 has 18."""
    desk.write_assignment("hw1", due=hours_ago(1))
    desk.open()
    desk.policy("percent_per_day = 0")
    with Server(desk.path / "fall") as server:
        server.as_student("101").hand_in(HALF_RIGHT)
        server.as_student("102").hand_in(answer="It is linear.")
        server.wait_for_the_queue()
        desk.mark("101,why,7,Say more.", "102,why,8,", out="fall/hw1")
        yield server


def grade_shown_to(server, id):
    card = server.as_student(id).page("work/hw1").select_one("#grade .points")
    return card and words(card)


def ask(server, id, question="double", text="Look again."):
    return server.as_student(id).post("regrade/hw1", data={"question": question, "text": text})


def reply(server, link="", ok=True, **typed):
    form = server.page(f"{link}in/hw1/regrades").select_one("form[id^=reply]")
    return server.submit(form, ok, **typed)


def test_publishing_stops_for_what_stops_an_export(desk, marked):
    server = marked
    server.as_student("103").hand_in()
    server.wait_for_the_queue()
    assert "Answers are unmarked (103: why)" in desk.run("publish fall/hw1", ok=False)
    desk.mark("101,why,7,Say more.", "102,why,8,", "103,why,10,", out="fall/hw1")
    desk.run("grade hw1 --term fall")
    server.as_student("101").hand_in(HALF_RIGHT, answer="Another answer.")
    server.wait_for_the_queue()
    assert "1 mark to confirm" in desk.run("publish fall/hw1 --allow-unmarked", ok=False)
    assert [grade_shown_to(server, id) for id in ("101", "102", "103")] == [None] * 3

    assert server.as_student("101").post("attempt/hw1/1/count").ok
    server.wait_for_the_queue()
    assert "Published 3 grades." in desk.run("publish fall/hw1")
    assert grade_shown_to(server, "102") == "18 / 20"
    assert "Published 0 grades; 3 unchanged." in desk.run("publish fall/hw1")
    assert "3 current grades published." in words(server.page().select_one("#assignments"))

    desk.write_assignment("hw1", due=hours_ago(1), hidden=5.0)
    assert "since grading" in desk.run("publish fall/hw1", ok=False)
    desk.policy("percent_per_day = 50")
    desk.run("grade hw1 --term fall")
    assert "changed after staff had accepted or sent" in desk.run("publish fall/hw1", ok=False)
    assert grade_shown_to(server, "102") == "18 / 20"
    desk.accept("fall/hw1")
    desk.run("publish fall/hw1")
    assert grade_shown_to(server, "102") == "9 / 20"


def test_held_work_is_not_published_and_nothing_is_before_it_is_due(desk, server):
    server.as_student("101").hand_in()
    server.as_student("102").hand_in(f"import not_installed_here\n{WRONG} * not_installed_here.two")
    server.wait_for_the_queue()
    assert "is not due until" in desk.run("publish fall/hw1 --allow-unmarked", ok=False)
    assert grade_shown_to(server, "101") is None
    desk.run("grade hw1 --term fall")
    assert desk.table("percent")["103"] == "-" and "not due yet" in desk.table("notes")["103"]
    said = desk.run("publish fall/hw1 --allow-unmarked --yes")
    assert "Need review; left as they were (1): 102" in said
    assert [grade_shown_to(server, id) for id in ("101", "102")] == ["10 / 20 so far", None]


def test_an_extension_holds_a_grade_back_and_lets_its_student_hand_in_again(desk, marked):
    server, staff = marked, marker_of(marked, "hw1")
    server.submit(staff.student("101").select_one("#extension"), days=1)
    assert "Have an extension that still runs; left as they were (1): 101" in desk.run(
        "publish fall/hw1"
    )
    assert grade_shown_to(server, "101") is None
    assert server.as_student("101").upload(work(RIGHT)).ok

    assert server.as_student("102").upload(work(WRONG)).status_code == 409
    server.submit(staff.student("102").select_one("#extension"), days=1)
    assert server.as_student("102").upload(work(WRONG)).ok
    server.wait_for_the_queue()
    # A reply must not show what the hidden checks make of the new attempt.
    assert ask(server, "102").ok
    assert "stays as it was" in reply(server, reply="It stands.")
    assert grade_shown_to(server, "102") == "18 / 20"


def test_a_zero_and_an_excusal_are_published_and_can_be_taken_back(desk, marked):
    server, staff = marked, marker_of(marked, "hw1")
    form = staff.page().select_one("form[action$=zero]")
    server.submit(form, reason="A private illness.", excuse="")
    desk.run("publish fall/hw1")
    student = server.as_student("103")
    assert grade_shown_to(server, "103") == "Excused"
    assert "illness" not in json.dumps(server.stored("SELECT * FROM facts"))
    staff.take_back()
    desk.run("publish fall/hw1")
    assert grade_shown_to(server, "103") is None

    server.submit(staff.page().select_one("form[action$=zero]"))
    desk.run("publish fall/hw1")
    assert grade_shown_to(server, "103") == "0 / 20"
    server.submit(staff.page("handed-in").select_one("#close"))
    assert "ended the handing in" in student.upload(work(RIGHT)).json()["error"]
    server.submit(staff.page("handed-in").select_one("#close"), reopen="")
    assert student.upload(work(RIGHT)).ok


def test_a_request_reaches_its_marker_and_the_reply_changes_only_that_grade(desk, marked):
    server = marked
    assert ask(server, "101").status_code == 409
    desk.run("publish fall/hw1")
    link = server.add_marker("Synthetic Marker")
    server.submit(server.member_page("Synthetic Marker").select_one("#member"), section=["Lab B"])
    assert ask(server, "101", text=HOSTILE).ok and ask(server, "102", "why").ok
    assert [ask(server, "101", it).status_code for it in ("double", "(total)", "")] == [409] * 3
    assert "2 requests for a regrade" in desk.run("grade hw1 --term fall")
    assert "Answer 1 request" in words(server.page(f"{link}in/hw1/").select_one("#matters"))
    queue = server.page(f"{link}in/hw1/regrades")
    assert HOSTILE in words(queue.main) and len(queue.select("form[id^=reply]")) == 1

    theirs = server.page("in/hw1/regrades").select_one("form[id^=reply]")
    theirs["action"] = theirs["action"].replace(server.link.split("/")[3], link.split("/")[3])
    assert "not among your assigned work" in server.submit(theirs, ok=False, reply="No.")
    marker_of(server, "hw1").override("101", "double", 3)
    assert "from 0 to 10" in reply(server, link, ok=False, reply="Yes.", points=11)
    assert "not the change" in reply(server, link, ok=False, reply="Yes.", points="+1")
    assert "lower why from 8 to 1" in reply(server, link, ok=False, reply="Yes.", points=1)
    reply(server, link, reply="A slip of the hand.", points=1, overwrite="yes")
    assert grade_shown_to(server, "102") == "11 / 20"
    marker_of(server, "hw1", link).take_back()
    assert grade_shown_to(server, "102") == "18 / 20"
    assert "grade of 19.5" in reply(server, link, reply="You have a **point**.", points=9.5)
    page = server.as_student("102").page("work/hw1")
    assert page.select_one("#regrades strong").text == "point"
    assert [grade_shown_to(server, id) for id in ("101", "102")] == ["7 / 20", "19.5 / 20"]
    assert "Changed after a request" in server.as_student("102").get("feedback/hw1").text
    assert ask(server, "102", "why").status_code == 409
    assert "1 changed since" in words(server.page("in/hw1/").select_one("#published-counts"))

    reply(server, reply="It has 3 now.")
    assert grade_shown_to(server, "101") == "10 / 20"
    assert "for a regrade" not in desk.run("grade hw1 --term fall")


def test_the_time_to_ask_ends_and_starts_anew_only_with_a_changed_grade(desk, marked):
    server = marked
    desk.run("publish fall/hw1")
    ((text,),) = server.stored("SELECT record FROM facts WHERE name = 'published'")
    then = (datetime.now(timezone.utc) - timedelta(days=7, minutes=1)).isoformat()
    aged = {id: it | {"since": then} for id, it in json.loads(text).items()}
    server.stop()
    server.stored("UPDATE facts SET record = ? WHERE name = 'published'", json.dumps(aged))
    server.start()
    assert "has ended" in ask(server, "101").json()["error"]
    desk.mark("101,why,7,Another comment.", "102,why,6,", out="fall/hw1")
    assert "Published 2 grades." in desk.run("publish fall/hw1")
    assert (ask(server, "101").status_code, ask(server, "102").status_code) == (409, 200)


def test_new_points_for_a_group_are_published_to_each_member(desk):
    desk.roster("101,G", "102,G", name="groups.csv", header="student,group")
    desk.open(flags="--groups groups.csv")
    with Server(desk.path / "fall") as server:
        server.as_student("102").hand_in(HALF_RIGHT)
        server.wait_for_the_queue()
        server.publish("hw1")
        assert ask(server, "101", text="A private word.").ok
        assert "Say whom this is for" in reply(server, ok=False, reply="Yes.", points=4)
        reply(server, reply="A private reply.", points=4, whom="group")
        assert [grade_shown_to(server, id) for id in ("101", "102")] == ["4 / 20 so far"] * 2
        partner = server.as_student("102")
        assert "private" not in words(partner.page("work/hw1")) + partner.get("feedback/hw1").text


def test_a_partners_extension_holds_back_the_whole_group(desk):
    desk.write_assignment("hw1", due=hours_ago(30))
    desk.roster("101,G", "102,G", name="groups.csv", header="student,group")
    desk.open(flags="--groups groups.csv")
    with Server(desk.path / "fall") as server:
        marker_of(server, "hw1").extend("101", 5)
        assert server.as_student("102").hand_in()["late"] == ""
        server.wait_for_the_queue()
        # A row of the sheet is for one student.
        desk.path.joinpath("fall/hw1/extensions.csv").write_text("student,days,until\n102,1,\n")
        said = desk.run("publish fall/hw1 --allow-unmarked", ok=False)
        assert "still runs; left as they were (2)" in said


def test_with_no_due_time_it_asks_until_the_handing_in_has_ended(desk):
    course = desk.path / "assignments/hw1/assignment.py"
    course.write_text(re.sub(r", late=LatePolicy\(.*?\)", "", course.read_text()))
    desk.open()
    with Server(desk.path / "fall") as server:
        server.as_student("101").hand_in()
        server.wait_for_the_queue()
        assert "has no due time" in desk.run("publish fall/hw1 --allow-unmarked", ok=False)
        server.submit(server.page("in/hw1/handed-in").select_one("#close"))
        assert "Published 1 grade." in desk.run("publish fall/hw1 --allow-unmarked")

        assert ask(server, "101", "why").ok
        dropped = course.read_text().replace('"why", points=10', '"why", points=0')
        course.write_text(dropped.replace(', rubric={"Vague": -2}', ""))
        desk.run("grade hw1 --term fall")
        assert "They can read the reply" in reply(server, reply="It no longer counts.")


def test_staff_are_told_of_work_that_is_not_compared(desk, marked):
    assert "autograder grade hw1 --term" in words(
        marked.page("in/hw1/similar").select_one("#behind")
    )
    desk.run("grade hw1 --term fall")
    assert not marked.page("in/hw1/similar").select("#behind")
