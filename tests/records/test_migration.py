"""The migration from format 1 loses nothing, wherever it is killed."""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from frozen.shown import history, shown, staff_words
from records.in_process import KILLED, AppInProcess, at_each_write, forked, kill_before_write
from records.old_folders import REGRADES, by_student, files_in, frozen, grades_in, old_desk
from records.staff import Marker

OPEN = "accept out"
"""It opens the folder and writes every output. Without --yes, it decides nothing."""
KILLS = int(os.environ.get("MIGRATION_KILLS", 25))


def old_files(folder):
    """Those that the migration reads or replaces."""
    paths = [*folder.glob("*.json"), *folder.glob("*.csv"), *folder.glob("*.sqlite")]
    paths += folder.glob("results/*.json")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def writes_of_the_migration(desk):
    log = desk.path / "writes.txt"

    def note(what):
        with log.open("a") as file:
            print(what, file=file)

    forked(desk.path, OPEN, lambda: at_each_write(desk.path / "out", note))
    writes = log.read_text().splitlines()
    return writes[: writes.index("os.remove marked.json") + 2]


def stored(desk):
    """All that is in the database, less the times at which rows of the sheets were taken in."""
    with closing(sqlite3.connect(desk.path / "out/marking.sqlite")) as connection:
        tables = {
            name: connection.execute(f"SELECT * FROM {name} ORDER BY 1, 2").fetchall()
            for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
    tables["actions"] = [json.loads(row[-1]) | {"at": None} for row in tables["actions"]]
    return tables


@pytest.mark.parametrize("name", REGRADES)
def test_a_kill_at_any_write_loses_nothing(name, tmp_path):
    """It is killed on both sides of each turning point, and at writes that a seed draws."""
    desk = old_desk(name, tmp_path / "desk")
    out, before = desk.path / "out", old_files(desk.path / "out")
    untouched = shutil.copytree(out, tmp_path / "untouched")
    writes = writes_of_the_migration(desk)
    unbroken, outputs = stored(desk), old_files(out)
    del outputs["marking.sqlite"]

    turning_points = {
        index + after
        for index, what in enumerate(writes[:-1])
        if what.startswith(("COMMIT", "os.rename .marking", "os.rename .class"))
        or what in ("os.remove sources.json", "os.remove marked.json")
        for after in (0, 1)
    }
    drawn = random.Random(name).sample(range(len(writes)), min(KILLS, len(writes)))
    for number in sorted(turning_points.union(drawn)):
        shutil.rmtree(out)
        shutil.copytree(untouched, out)
        status, _ = forked(desk.path, OPEN, kill_before_write(out, number))
        assert status == KILLED
        desk.run(OPEN, ok=None)
        where = f"killed before write {number}, {writes[number]}"
        assert stored(desk) == unbroken, where
        assert files_in(out / "format1") == before, where
        assert {it: (out / it).read_bytes() for it in outputs} == outputs, where
        assert grades_in(desk) == by_student(frozen(name)["grades"]), where


@pytest.mark.parametrize("name", REGRADES)
def test_a_folder_that_was_killed_again_and_again_shows_what_it_did_before(name, tmp_path):
    desk = old_desk(name, tmp_path)
    before = old_files(tmp_path / "out")
    for kind, number in [("os.rename", 3), ("INSERT INTO actions", 2), ("os.rename .class", 0)]:
        assert (
            forked(tmp_path, OPEN, kill_before_write(tmp_path / "out", number, kind))[0] == KILLED
        )
    now, then = shown(AppInProcess(tmp_path / "out")), frozen(name)
    assert by_student(now["grades"]) == by_student(then["grades"])
    assert (now["comments"], now["history"]) == (then["comments"], then["history"])
    assert files_in(desk.path / "out/format1") == before


@pytest.mark.parametrize("name", REGRADES)
def test_a_regrade_keeps_every_decision(name, tmp_path):
    desk, then = old_desk(name, tmp_path), frozen(name)
    assert "Graded 0 of" not in desk.run(REGRADES[name])
    assert grades_in(desk) == by_student(then["grades"])
    app = AppInProcess(tmp_path / "out")
    pages = {id: app.student(id) for id in then["history"]}
    assert {id: staff_words(app, page) for id, page in pages.items()} == then["comments"]
    assert {id: history(page) for id, page in pages.items()} == then["history"]


def test_a_price_on_unread_code_is_told_of_after_a_regrade_too(tmp_path):
    said = old_desk("course", tmp_path).run(REGRADES["course"])
    assert "Upgraded out." in said and "123: triple: a price from before the upgrade" in said


def take_back(marker, button):
    status, said, token = marker.take_back(button)
    if token:
        status, said, _ = marker.take_back(button, token)
    return status, said


@pytest.mark.parametrize("name", ["canvas", "moodle", "otter"])
def test_all_that_a_marker_did_in_format_1_can_be_undone_and_redone(name, tmp_path):
    old_desk(name, tmp_path)
    marker, count = Marker(AppInProcess(tmp_path / "out")), 0
    while marker.page().select_one("#undo input")["value"] and count < 50:
        status, said = take_back(marker, "undo")
        assert status == 200, said
        count += 1
    rows = marker.grades().values()
    assert {row["why"] for row in rows if row["score"]} == {"unmarked"}
    assert all(
        entry["is_undone"] or entry["summary"].startswith("Undid")
        for row in rows
        for entry in history(marker.student(row["student"]))
    )
    for _ in range(count):
        assert take_back(marker, "redo")[0] == 200
    assert by_student(marker.grades().values()) == by_student(frozen(name)["grades"])


def test_undo_of_a_groups_mark_from_format_1_reaches_the_group(tmp_path):
    old_desk("course", tmp_path)
    app = AppInProcess(tmp_path / "out")
    with closing(sqlite3.connect(tmp_path / "out/format1/marking.sqlite")) as connection:
        query = "SELECT id FROM actions WHERE summary LIKE '%An override for the group.'"
        (action,) = connection.execute(query).fetchone()
    marker = Marker(app)
    assert [marker.grades()[id]["double"] for id in ("112", "113")] == ["7", "7"]
    assert app.request("undo", {"change": action})[0] == 200
    assert [marker.grades()[id]["double"] for id in ("112", "113")] == ["0", "0"]


@pytest.mark.parametrize("newer", ["marking.sqlite", "class.json"])
def test_a_newer_format_is_refused(desk, newer):
    if newer == "class.json":
        (desk.path / "out/class.json").write_text('{"format": 3}')
    else:
        with closing(sqlite3.connect(desk.path / "out/marking.sqlite")) as connection:
            connection.execute("PRAGMA user_version = 99")
    before = files_in(desk.path / "out")
    export = "export canvas out --sheet sheet.csv --out upload.csv"
    for command in ("grade hw d.zip --out out", export, "push out", "accept out", "mark out"):
        assert "written by a newer autograder" in desk.run(command, ok=False)
    assert files_in(desk.path / "out") == before
