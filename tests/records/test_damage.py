"""A results folder whose files are lost or damaged stops, or is mended, and loses nothing."""

import shutil

import pytest
from lms.canvas_stand_in import Canvas
from lms.course import graded_in
from marking_app import App
from records.old_folders import REGRADES, by_student, files_in, frozen, grades_in, old_desk
from records.staff import Marker
from ta_desk import RIGHT, work

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 3]),
}
EXPORT = "export canvas out --sheet sheet.csv --out upload.csv --allow-unmarked"
OPENERS = ["push out --yes --allow-unmarked", EXPORT, "accept out --yes", "mark out --no-browser"]


def test_a_lost_database_stops_every_command_until_its_backup_is_in_place(tmp_path):
    with graded_in(Canvas, tmp_path) as course:
        out = tmp_path / "out"
        with App(out) as app:
            Marker(app).override("3", "(total)", 20)
        course.push()
        for how, damage in DAMAGE.items():
            damage(out / "marking.sqlite")
            before = files_in(out)
            for command in [*OPENERS, "grade hw download --out out"]:
                assert "copy out/marking.backup over it" in course.run(command, ok=False), how
            assert files_in(out) == before
            shutil.copy(out / "marking.backup", out / "marking.sqlite")
            assert "There is nothing to send" in course.push()
        assert course.in_the_lms() == {1: 50, 2: 25, 3: 100}


@pytest.mark.parametrize("how", DAMAGE)
def test_a_database_that_is_lost_under_the_app_stops_it(desk, marker, how):
    marker.override("103", "(total)", 20)
    marker.grades()
    form = marker.student("101").select_one("#extension")
    DAMAGE[how](desk.path / "out/marking.sqlite")
    assert "marking.backup" in marker.app.submit(form, ok=False, days=1)
    assert marker.app.request("export/grades.csv")[0] == 400
    shutil.copy(desk.path / "out/marking.backup", desk.path / "out/marking.sqlite")
    assert marker.grades()["103"]["final_score"] == "20"


@pytest.mark.parametrize("how", DAMAGE)
def test_a_lost_database_of_format_1_stops_every_command(tmp_path, how):
    desk, database = old_desk("moodle", tmp_path), tmp_path / "out/marking.sqlite"
    sound = database.read_bytes()
    DAMAGE[how](database)
    before = files_in(tmp_path / "out")
    for command in [*OPENERS, REGRADES["moodle"]]:
        assert "Restore it from your backup" in desk.run(command, ok=False)
    assert files_in(tmp_path / "out") == before
    database.write_bytes(sound)
    desk.run("accept out")
    assert grades_in(desk) == by_student(frozen("moodle")["grades"])


def test_the_old_database_is_not_taken_for_the_new_one(tmp_path):
    desk, out = old_desk("canvas", tmp_path), tmp_path / "out"
    desk.run("accept out")
    shutil.copy(out / "format1/marking.sqlite", out / "marking.sqlite")
    assert "copy out/marking.backup over it" in desk.run("accept out", ok=False)


@pytest.mark.parametrize("how", DAMAGE)
def test_class_json_is_written_again_with_its_stragglers(desk, how):
    (desk.path / "s_104_9001_hw.ipynb").write_bytes(work(RIGHT))
    desk.mark("101,why,7,")
    desk.grade("s_104_9001_hw.ipynb")
    (desk.path / "s_104_9001_hw.ipynb").unlink()
    sound, grades = desk.text("out/class.json"), grades_in(desk)
    for command in ("grade hw d.zip --out out", EXPORT):
        DAMAGE[how](desk.path / "out/class.json")
        desk.run(command)
        assert (desk.text("out/class.json"), grades_in(desk)) == (sound, grades)
    assert (grades["101"]["final_score"], grades["104"]["final_score"]) == ("17", "10")


@pytest.mark.parametrize("name", ["course", "canvas", "otter", "first_release"])
def test_the_advice_on_a_damaged_class_json_of_format_1_loses_nothing(tmp_path, name):
    desk = old_desk(name, tmp_path)
    DAMAGE["cut short"](tmp_path / "out/class.json")
    assert "Run `autograder grade` as before" in desk.run("accept out", ok=False)
    desk.run(REGRADES[name])
    assert grades_in(desk) == by_student(frozen(name)["grades"])


def test_a_straggler_outlives_a_damaged_class_json_of_format_1(tmp_path):
    desk = old_desk("course", tmp_path)
    DAMAGE["deleted"](tmp_path / "out/class.json")
    (tmp_path / "later.zip").unlink()  # Only it had the work of 123.
    desk.grade("download.zip")
    assert grades_in(desk) == by_student(frozen("course")["grades"])


@pytest.mark.parametrize("how", DAMAGE)
def test_a_kept_zip_is_mended_from_the_download(desk, how):
    (kept,) = (desk.path / "out/submissions").glob("102-*.zip")
    sound = kept.read_bytes()
    DAMAGE[how](kept)
    desk.grade()
    assert kept.read_bytes() == sound


def test_a_regrade_that_needs_a_damaged_zip_stops_the_export_until_it_has_the_files(desk):
    (kept,) = (desk.path / "out/submissions").glob("102-*.zip")
    DAMAGE["cut short"](kept)
    (desk.path / "d.zip").rename(desk.path / "away.zip")
    desk.canvas("later.zip", {"103": (5, work(RIGHT))})
    desk.edit(second=3.0)
    assert "1 result out of date" in desk.grade("later.zip")
    assert "  102" in desk.export("--allow-unmarked", ok=False)[0]
    desk.grade("away.zip")
    assert desk.scores() == {"101": 10, "102": 10, "103": 10}
