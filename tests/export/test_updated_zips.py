"""feedback.zip is written only when a page has changed, and always ends up with the same bytes."""

import base64
import random
import zipfile

import pytest

from autograder._export import zips

PICTURE = base64.b64encode(random.Random(0).randbytes(400_000))
PAGES = {"a.html": b"first " * 100, "Zoë.html": PICTURE, "empty.html": b""}


def zipped(path, pages):
    zips.update_zip(path, pages.items)
    with zipfile.ZipFile(path) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == pages
    return path.read_bytes()


def test_an_unchanged_zip_is_left_alone(tmp_path):
    zipped(path := tmp_path / "pages.zip", PAGES)
    before = path.stat().st_ino, path.stat().st_mtime_ns
    zipped(path, PAGES)
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == before


def test_only_a_changed_page_is_compressed_again(tmp_path, monkeypatch):
    changed, compressed, deflated = PAGES | {"a.html": b"other " * 90}, [], zips._deflated
    fresh = zipped(tmp_path / "fresh.zip", changed)
    zipped(tmp_path / "pages.zip", PAGES)
    monkeypatch.setattr(zips, "_deflated", lambda page: compressed.append(page) or deflated(page))
    assert zipped(tmp_path / "pages.zip", changed) == fresh
    assert compressed == [changed["a.html"]]


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_zip_that_was_cut_short_is_written_anew(tmp_path, kept):
    whole = zipped(path := tmp_path / "pages.zip", PAGES)
    path.write_bytes(whole[:kept])
    assert zipped(path, PAGES) == whole


def test_a_class_with_no_pages_has_an_empty_zip(tmp_path):
    zipped(tmp_path / "pages.zip", PAGES)
    zipped(tmp_path / "pages.zip", {})
