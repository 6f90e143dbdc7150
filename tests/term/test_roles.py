"""Every route in each role, assigned work, and renaming and removing people."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from marking_app import words
from records.in_process import AppInProcess
from ta_desk import HALF_RIGHT
from term_desk import WRITTEN, TermDesk, marker_of

from autograder._marking.state import handle
from autograder._model.words import digest

FOR_INSTRUCTORS = """
    exports.download exports.fill_sheet exports.filled_sheet push.push front.accept_moves code.rule
    lateness.excuse markers.add markers.member markers.change markers.renew markers.remove
    term.download policy.change policy.accommodate
    roster.upload roster.enrol roster.set_sections roster.merge roster.separate
    handed_in.close handed_in.publish links.download links.replace_all links.replace_one
"""
FOR_ALL_STAFF = """
    front.front front.confirm front.dismiss front.drafts front.import_sheets front.settle_gone_rows
    front.zero undo.take_back report.class_report reviews.group reviews.settle
    written.answer written.answers written.mark written.next_unmarked rubric.add rubric.change rubric.rules
    suggestions.accept_all suggestions.answer suggestions.mark suggestions.next_waiting
    code.accept_offers code.cause code.causes code.except_student code.set_price
    students.everyone student.accept student.feedback student.override student.student
    lateness.extend lateness.state_days_late notebook.download notebook.download_all notebook.figure
    similar.dismiss similar.pairs similar.restore markers.hide_names markers.team
    term.student term.table policy.policy roster.roster handed_in.progress handed_in.files handed_in.choose
    regrades.queue regrades.reply
"""


@pytest.fixture(scope="module")
def _graded_once(tmp_path_factory):
    desk = TermDesk(tmp_path_factory.mktemp("desk"), WRITTEN)
    roster = desk.roster("101,Synthetic A,Lab A", "102,Synthetic B,Lab B", "103,Synthetic C,Lab B")
    for name in ("hw1", "hw2"):
        desk.grade(name, {"101": 0, "102": 0}, roster, code={"102": HALF_RIGHT})
    return desk, shutil.copytree(desk.path / "fall", tmp_path_factory.mktemp("copy") / "fall")


@pytest.fixture
def app(_graded_once):
    desk, copy = _graded_once
    shutil.rmtree(desk.path / "fall")
    return AppInProcess(shutil.copytree(copy, desk.path / "fall"))


def stored(app):
    with closing(sqlite3.connect(app.folder / "term.sqlite")) as database:
        tables = ("actions", "markers", "accepted", "submissions")
        rows = [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    return rows, (app.folder / "term.toml").read_text()


def every_route(app):
    """Each one's endpoint, its path with things that exist, and the fields of a POST."""
    for rule in app.routes.url_map.iter_rules():
        area = rule.endpoint.partition(".")[0]
        values = {
            "name": {"exports": "grades.csv", "code": "double", "suggestions": "double"}.get(
                area, "why"
            ),
            "key": handle("Synthetic Other" if area == "markers" else "101"),
            "handle": handle("101"),
            "id": digest("Vague"),
            "index": 0,
            "topic": "none",
        }
        path = rule.build({name: values[name] for name in rule.arguments})[1].removeprefix("/")
        yield rule.endpoint, path, {"typed": "x"} if "POST" in rule.methods else None


def test_every_route_in_each_role(app):
    app.add_marker("Synthetic Other")
    marker, gone = (
        app.add_marker("Synthetic Marker"),
        app.add_marker("Synthetic Gone", "instructor"),
    )
    instructor = app.add_marker("Synthetic Instructor", "instructor")
    app.submit(app.member_page("Synthetic Gone").select_one("#remove"))
    routes = list(every_route(app))
    for_instructors = FOR_INSTRUCTORS.split()
    assert sorted(it[0] for it in routes) == sorted([*for_instructors, *FOR_ALL_STAFF.split()])

    before = stored(app)
    for endpoint, path, fields in routes:
        for place in ("", "in/hw1/"):
            for nobody in ("http://localhost/", f"http://localhost/{'0' * 32}/", gone):
                assert app.request(nobody + place + path, fields)[0] == 403, endpoint
            if endpoint in for_instructors:
                assert app.request(marker + place + path, fields)[0] == 403, endpoint
    assert stored(app) == before
    for endpoint, path, fields in routes:
        for link in [instructor] if endpoint in for_instructors else [marker, instructor]:
            for place in ("", "in/hw1/", "in/nothing/"):
                status, body, _ = app.request(link + place + path, fields)
                assert status in (200, 400, 404, 409), (endpoint, place, body)
                if link == marker:
                    assert instructor.split("/")[3].encode() not in body


def test_a_markers_pages_offer_nothing_that_is_refused(app):
    app.add_marker("Synthetic Other")
    link, urls = app.add_marker("Synthetic Marker"), app.routes.url_map.bind("")
    offered = set()
    for _, path, fields in every_route(app):
        for place in ("", "in/hw1/"):
            if fields is None and app.request(link + place + path)[0] == 200:
                for form in app.page(link + place + path).select("form[method=post]:has(button)"):
                    inner = form["action"].split("/", 2)[2].removeprefix("in/hw1/")
                    offered.add(urls.match(f"/{inner}", "POST")[0])
    assert "lateness.extend" in offered and not offered & set(FOR_INSTRUCTORS.split())


def test_a_marker_is_led_to_their_assigned_work_and_can_change_no_other(app):
    link = app.add_marker("Synthetic Marker")
    form = app.member_page("Synthetic Marker").select_one("#member")
    app.submit(form, section=["Lab B"], **{"question:hw1": ["why"]})
    own, instructor = marker_of(app, "hw1", link), marker_of(app, "hw1")
    assert "Mark why (1)" in words(own.page().select_one("#matters"))
    assert "(102)" in words(own.page("next/why").select_one("#answer"))
    assert not own.page("code").select("form[id^=price] button:not([disabled])")

    def refused(form, **typed):
        form["action"] = form["action"].replace(app.link.split("/")[3], link.split("/")[3])
        return "not among your assigned work" in app.submit(form, ok=False, **typed)

    before = stored(app)
    assert refused(instructor.answer("101").select_one("#mark"), item="full")
    for id in ("101", "102"):
        assert refused(instructor.student(id).select_one("#extension"), days=1)
    for question in ("double", "(total)"):
        typed = {f"points:{question}": 9, f"reason:{question}": "Agreed."}
        assert refused(instructor.student("102").select_one("#overrides"), **typed)
    assert refused(instructor.fault("102").select_one("form[id^=price]"), cost=1)
    assert stored(app) == before
    own.mark("102", "Vague")
    marker_of(app, "hw2", link).override("102", "double", 9)
    row = instructor.page().select_one("#by-marker tbody tr")
    assert words(row) == "whySynthetic Marker18"
    assert "(102)" in words(app.page(row.a["href"]).main)


def test_a_new_name_shows_on_earlier_marks_and_a_removed_person_keeps_theirs(app):
    link = app.add_marker("Synthetic Émile")
    marker = marker_of(app, "hw1", link)
    marker.mark("101", "Vague", comment='As "Synthetic Émile" said.')
    marker.mark("102", "Vague")
    form = app.member_page("Synthetic Émile").select_one("#member")
    assert "Choose another name" in app.submit(form, ok=False, name="MARKS.csv")
    app.submit(form, name="Synthetic Zoé")
    history = words(marker.student("101").select_one("#history"))
    assert "Synthetic Zoé ·" in history and 'As "Synthetic Émile" said.' in history
    assert marker.take_back()[0] == 200

    app.submit(app.member_page("Synthetic Zoé").select_one("#remove"))
    assert app.request(link)[0] == 403
    restarted = AppInProcess(app.folder)
    assert "Marked by Synthetic Zoé" in words(marker_of(restarted, "hw1").answer("101"))
    assert restarted.request(link)[0] == 403
    restarted.submit(restarted.page("team").select_one("#add-marker"), name="synthetic zoé")
    assert restarted.link_of("Synthetic Zoé") != link


def test_undo_gives_no_right_that_a_person_has_lost(app):
    own = marker_of(app, "hw1", app.add_marker("Synthetic Other", "instructor"))
    app.submit(own.student("101").select_one("#excusal"), reason="Ill.")
    app.submit(app.member_page("Synthetic Other").select_one("#member"), role="marker")
    assert own.take_back()[:2] == (403, "Only an instructor can do this.")


def test_hidden_names_stay_hidden_in_a_term_and_in_a_group(tmp_path):
    desk = TermDesk(tmp_path, WRITTEN)
    desk.grade(
        "hw1", {"7701 7702": 0}, desk.roster("7701,Synthetic A,Lab A", "7702,Synthetic B,Lab A")
    )
    app = AppInProcess(tmp_path / "fall")
    app.submit(app.page().select_one("#names"), hide="")
    own = f"in/hw1/student/{handle('7701')}"
    for path in (
        "",
        "term/students",
        "term/roster",
        f"term/student/{handle('7701')}",
        own,
        f"{own}/feedback",
    ):
        page = str(app.page(path).body).replace("Words of 7701 7702", "").replace(app.link[17:], "")
        assert not re.search(r"Synthetic|\b770[12]\b", page), path


def test_the_last_instructor_stays_and_a_link_can_be_replaced(app):
    name = words(app.page("team").select_one("tbody th"))
    form = app.member_page(name).select_one("#member")
    assert "needs an instructor" in app.submit(form, ok=False, role="marker")
    link = app.add_marker("Synthetic Marker")
    app.submit(app.member_page("Synthetic Marker").select_one("#renew"))
    assert app.request(link)[0] == 403 and app.request(app.link_of("Synthetic Marker"))[0] == 200
