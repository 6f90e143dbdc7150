"""Folders that earlier versions made open with the same grades, comments and history."""

import zipfile
from types import SimpleNamespace

import pytest
from frozen.shown import shown
from marking_app import App, words
from records.old_folders import FOLDERS, by_student, frozen


@pytest.fixture(scope="module", params=["course", "canvas", "moodle", "otter", "first_release"])
def folder(request, tmp_path_factory):
    """The app on a copy of the folder, what it shows now, and what commit 40ae305 showed."""
    copy = tmp_path_factory.mktemp(request.param)
    with zipfile.ZipFile(FOLDERS / f"{request.param}.zip") as archive:
        archive.extractall(copy)
    with App(copy / "out") as app:
        yield SimpleNamespace(app=app, now=shown(app), then=frozen(request.param))


def test_the_grades_are_the_same(folder):
    assert by_student(folder.now["grades"]) == by_student(folder.then["grades"])


def test_the_comments_and_rubric_items_are_the_same(folder):
    assert folder.now["comments"] == folder.then["comments"]


def test_the_history_is_the_same(folder):
    assert folder.now["history"] == folder.then["history"]


@pytest.mark.parametrize("folder", ["course"], indirect=True)
def test_each_marker_keeps_their_link(folder):
    assert len(folder.then["markers"]) == 2
    for name, secret in folder.then["markers"].items():
        assert name in words(folder.app.page(f"/{secret}/").header)
