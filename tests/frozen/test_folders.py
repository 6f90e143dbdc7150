"""Folders that earlier versions made open with the same grades, comments and history."""

import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from frozen.shown import shown
from marking_app import App, words

FOLDERS = Path(__file__).parent / "folders"


@pytest.fixture(scope="module", params=["course", "canvas", "moodle", "otter", "first_release"])
def folder(request, tmp_path_factory):
    """The app on a copy of the folder, what it shows now, and what commit 40ae305 showed."""
    copy = tmp_path_factory.mktemp(request.param)
    with zipfile.ZipFile(FOLDERS / f"{request.param}.zip") as archive:
        archive.extractall(copy)
    then = json.loads((FOLDERS / f"{request.param}.json").read_bytes())
    with App(copy / "out") as app:
        yield SimpleNamespace(app=app, now=shown(app), then=then)


def without_notes(rows):
    """The wording of the notes may change."""
    return {row["student"]: row | {"notes": None} for row in rows}


def test_the_grades_are_the_same(folder):
    assert without_notes(folder.now["grades"]) == without_notes(folder.then["grades"])


def test_the_comments_and_rubric_items_are_the_same(folder):
    assert folder.now["comments"] == folder.then["comments"]


def test_the_history_is_the_same(folder):
    assert folder.now["history"] == folder.then["history"]


@pytest.mark.parametrize("folder", ["course"], indirect=True)
def test_each_marker_keeps_their_link(folder):
    assert len(folder.then["markers"]) == 2
    for name, secret in folder.then["markers"].items():
        assert name in words(folder.app.page(f"/{secret}/").header)
