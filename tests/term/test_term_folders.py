"""A term's folder: joining it, moving parts of it, and losing its database."""

import shutil
import sqlite3
from contextlib import closing

from records.in_process import KILLED, AppInProcess, forked, kill_before_write
from records.staff import Marker
from support import REPOSITORY
from ta_desk import HALF_RIGHT, RIGHT
from term_desk import WRITTEN, TermDesk, marker_of


def test_a_term_writes_what_out_would(desk):
    desk.grade("hw1", {"101": 1, "102": 0}, code={"102": HALF_RIGHT})
    desk.run("grade hw1 hw1.zip --out alone --jobs 1")
    for name in ("grades.csv", "report.html", "feedback.zip", "class.json", "results/102.json"):
        assert (desk.path / "alone" / name).read_bytes() == (
            desk.path / "fall/hw1" / name
        ).read_bytes()
    assert [path.name for path in (desk.path / "fall").rglob("*.sqlite")] == ["term.sqlite"]
    assert "unchanged" in desk.run("grade hw1 hw1.zip --out fall/hw1")
    assert "is a whole term" in desk.run("grade hw1 hw1.zip --out fall", ok=False)
    assert "fall/hw1" in desk.run("accept fall", ok=False)
    assert "autograder join" in desk.run("grade hw1 hw1.zip --term alone", ok=False)
    shutil.copytree(desk.path / "fall/hw1", desk.path / "copy")
    assert "was part of a term" in desk.run("accept copy", ok=False)


def test_students_cannot_read_the_terms_other_folders(desk):
    desk.grade("hw1", {"101": 0})
    prying = f"open({str(desk.path / 'fall/hw1/grades.csv')!r}).read()\n{RIGHT}"
    desk.grade("hw2", {"101": 0}, code={"101": prying})
    assert "PermissionError" in desk.text("fall/hw2/results/101.json")


def test_a_folder_joins_with_its_decisions_history_and_markers(tmp_path):
    desk = TermDesk(tmp_path, WRITTEN)
    desk.hand_in("hw1", {"101": 2, "102": 0}, code={"102": HALF_RIGHT})
    desk.run("grade hw1 hw1.zip --out old --jobs 1")
    app = AppInProcess(tmp_path / "old")
    marker = Marker(app, old_link := app.add_marker("Synthetic Marker"))
    marker.mark("101", "Vague", comment="Say more.")
    marker.extend("101", 1)
    marker.price("102", 1)
    marker.mark("102", "Full marks")
    desk.run("accept old")
    desk.grade("hw2", {"101": 0})
    assert "autograder join" in desk.run("grade hw1 hw1.zip --out fall/hw3") + desk.grade("hw2")

    desk.run("join fall old")
    assert desk.text("fall/hw1/grades.csv") == desk.text("old/grades.csv")
    assert desk.table("hw1") == {"101": "16.2", "102": "19"}
    assert "--name" in desk.run("join fall old", ok=False)
    app = AppInProcess(tmp_path / "fall")
    assert app.request(old_link)[0] == 403
    marker = marker_of(app, "hw1", app.link_of("Synthetic Marker"))
    assert "Say more." in marker.student("101").select_one("#history").text
    assert marker.take_back()[0] == 200
    assert "Graded 0 of 2" in desk.grade("hw1")
    assert desk.table("hw1")["102"] == "9"


def test_a_folder_of_the_first_release_joins(desk):
    shutil.copytree(REPOSITORY / "tests/data/format1", desk.path / "fall/week1")
    with closing(sqlite3.connect(desk.path / "fall/week1/marking.sqlite")) as database:
        database.executescript((REPOSITORY / "tests/data/marking1.sql").read_text())
    desk.run("join fall fall/week1")
    assert desk.table("week1")["synthetic1"] == "31.05"
    assert "Mind the sign." in desk.text("fall/week1/feedback/synthetic1.html")


def test_a_kill_is_mended_by_the_next_run(desk):
    desk.policy("slip_days = 1")
    desk.grade("hw2", {"101": 1, "102": 0})
    desk.hand_in("hw1", {"101": 1, "103": 0})
    shutil.copytree(desk.path / "fall", desk.path / "start")
    for commit in range(1, 100, 4):
        kill = kill_before_write(desk.path / "fall", commit, "COMMIT")
        status, _ = forked(desk.path, "grade hw1 hw1.zip --term fall --jobs 1", kill)
        AppInProcess(desk.path / "fall").page("term/students")
        desk.grade("hw1")
        assert desk.table("hw1", "hw2") == {"101": "10 9", "102": "- 10", "103": "10 -"}
        assert desk.final_scores("hw2")["101"] == "9"
        if status != KILLED:
            break
        shutil.rmtree(desk.path / "fall")
        shutil.copytree(desk.path / "start", desk.path / "fall")
    assert commit > 3 and status == 0


def test_a_lost_database_stops_everything_until_it_is_restored(desk):
    desk.grade("hw1", {"101": 0})
    (desk.path / "fall/term.sqlite").unlink()
    for command in ("grade hw2 hw1.zip --term fall", "mark fall", "accept fall/hw1"):
        assert "term.backup over it" in desk.run(command, ok=False)
    shutil.copy(desk.path / "fall/term.backup", desk.path / "fall/term.sqlite")
    assert "unchanged" in desk.grade("hw1")
