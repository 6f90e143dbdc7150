"""Every route of the server, tried as nobody, as another student and as a marker."""

import io
import re
import zipfile

import requests
from flask import Flask
from records.in_process import AppInProcess
from ta_desk import RIGHT, work

from autograder._marking.state import handle
from autograder._portal import views

PRIVATE = "A-private-sentence"
FOR_STUDENTS = """
    home assignment handout submit attempt files choose score feedback regrade
"""
NEEDS_OWN_WORK = ("attempt", "files", "choose", "score", "feedback", "regrade")


def routes_of(app, **values):
    """Each one's name, method and path."""
    for rule in app.url_map.iter_rules():
        own = values | {"name": "grades.csv"} if rule.endpoint == "exports.download" else values
        path = rule.build({name: own.get(name, "1") for name in rule.arguments})[1]
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield rule.endpoint.partition(".")[2], method, path


def students_routes():
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(views.pages)
    return list(routes_of(app, name="hw1"))


def ask(method, address):
    """With all that any form needs, so that only the right to do it can be lacking."""
    form = {
        "data": {"question": "why", "text": "Look."},
        "files": {"file": ("hw1.ipynb", work(RIGHT))},
    }
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, address, timeout=120, **form if method == "POST" else {})


def everything(server):
    tables = ("attempts", "attempt_students", "actions", "submissions", "markers")
    return [server.stored(f"SELECT * FROM {table}") for table in tables]


def test_every_route_as_nobody_as_another_student_and_as_a_marker(desk, server):
    desk.policy("scored_attempts = 5")
    owner, other = server.as_student("101"), server.as_student("102")
    owner.hand_in(answer=PRIVATE)
    owner.hand_in(answer=f"{PRIVATE} again")
    server.wait_for_the_queue()
    server.publish("hw1")
    assert owner.post("regrade/hw1", data={"question": "double", "text": PRIVATE}).ok
    marker = server.add_marker("Synthetic Marker")
    origin, secret = re.fullmatch(r"(.*)/s/(\w+)", owner.link).groups()
    routes, before = students_routes(), everything(server)
    assert sorted(name for name, _, _ in routes) == sorted(FOR_STUDENTS.split())

    strangers = [
        "0" * 32,
        secret[:-1],
        secret.upper(),
        "101",
        marker.split("/")[-2],
        server.link.split("/")[-2],
    ]
    for name, method, path in routes:
        for start in (*(f"{origin}/s/{it}" for it in strangers), origin, marker.rstrip("/")):
            response = ask(method, start + path)
            is_staffs_own = start == marker.rstrip("/") and path == "/"
            assert response.status_code in (403, 404, 405) or is_staffs_own, (name, start)
            assert secret not in response.text
        if name != "submit":
            response = ask(method, other.link + path)
            assert response.ok == (name not in NEEDS_OWN_WORK), name
            assert not re.search(f"{PRIVATE}|Synthetic A|{secret}", response.text), name

    # No student's link opens a page of staff's, and no page shows a marker a student's link.
    staff = AppInProcess(server.folder).routes
    values = {"handle": handle("101"), "key": handle("101"), "name": "why", "index": 0}
    for name, method, path in routes_of(staff, **values):
        for place in ("", "/in/hw1"):
            for start in (origin, f"{origin}/{secret}", owner.link, f"{owner.link}/%2E%2E/%2E%2E"):
                status = ask(method, start + place + path).status_code
                is_own_home = start + place + path == f"{owner.link}/"
                assert status in (403, 404, 405) or is_own_home, (name, start)
            if method == "GET":
                assert secret not in ask(method, marker.rstrip("/") + place + path).text, name
    assert everything(server) == before

    # The same requests do work for the one whose work it is, so the refusals were of the person.
    for name, method, path in routes:
        expected = 409 if name in ("submit", "choose") else 200  # Their grade is published.
        assert ask(method, owner.link + path).status_code == expected, name


def test_a_student_reads_the_published_grade_and_never_a_later_mark(desk, server):
    student = server.as_student("101")
    student.hand_in()
    server.wait_for_the_queue()
    desk.mark(f"101,why,7,{PRIVATE}", out="fall/hw1")
    desk.run("grade hw1 --term fall")
    assert (
        PRIVATE not in all_that_is_shown_to(student)
        and student.get("feedback/hw1").status_code == 404
    )
    server.publish("hw1")
    published = all_that_is_shown_to(student)
    assert PRIVATE in published and "<b>17</b> / 20" in published and "<b>85%</b>" in published

    desk.mark("101,why,2,A second thought", out="fall/hw1")
    desk.run("grade hw1 --term fall")
    assert all_that_is_shown_to(student) == published
    server.publish("hw1")
    assert "<b>12</b> / 20" in all_that_is_shown_to(student)


def all_that_is_shown_to(student):
    paths = ("", "work/hw1", "attempt/hw1/1", "feedback/hw1")
    kinds = ("text/html", "application/json")
    return "".join(student.get(path, headers={"Accept": it}).text for path in paths for it in kinds)


def test_the_handout_holds_no_solution_and_no_hidden_input(server):
    handout = zipfile.ZipFile(io.BytesIO(server.as_student("101").get("handout/hw1").content))
    own = b"".join(
        handout.read(it)
        for it in handout.namelist()
        if not it.endswith(".py") or "hwcheck" not in it
    )
    assert b"NotImplementedError" in own
    assert not re.search(rb"return 2 \* x|4321\.5|The model answer", own)
