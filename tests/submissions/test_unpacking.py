import io
import multiprocessing
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder._errors import Ungradable
from autograder._lms.downloads import collect
from autograder._settings import Limits
from autograder._submissions.attempts import settle
from autograder._submissions.files import SubmittedFile, open_file
from autograder._submissions.unpack import digest, unpack


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def hand_in(root, files, **limits):
    (root / "work").mkdir()
    for name, content in files.items():
        (root / name).write_bytes(content)
    submitted = [SubmittedFile(name, root / name) for name in files]
    notes = unpack(submitted, root / "work", Limits(**limits))
    found = [path for path in (root / "work").rglob("*") if not path.is_dir()]
    return sorted(str(path.relative_to(root / "work")) for path in found), " ".join(notes)


def test_nested_zips_open_and_litter_stays_out(tmp_path):
    litter = ["__MACOSX/a", "a/._hw.ipynb", ".ipynb_checkpoints/hw.ipynb", ".OTTER_LOG"]
    outer = dict.fromkeys(litter, "") | {"a/in.zip": zipped({"hw.ipynb": "", "lib\\h.py": ""})}
    assert hand_in(tmp_path, {"s.zip": zipped(outer)}) == (["a/hw.ipynb", "a/lib/h.py"], "")


def test_a_zip_does_not_overwrite_the_file_beside_it(tmp_path):
    files = {"s.zip": zipped({"hw.ipynb": "", "h.py": ""}), "hw.ipynb": b""}
    assert hand_in(tmp_path, files)[0] == ["hw.ipynb", "s/h.py", "s/hw.ipynb"]


def test_entries_stay_in_the_folder(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    entries = {"../up.py": "", "/root.py": "", link: str(tmp_path), "x" * 300: "", "up.py": ""}
    found, notes = hand_in(tmp_path, {"s.zip": zipped(entries)})
    assert found == ["root.py", "up (2).py", "up.py"]
    assert all(words in notes for words in ["../up.py", "link (it is a link", "too long"])


def test_links_in_a_folder_are_not_followed(tmp_path):
    for folder in ("class/ida", "work", "private"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "private/answers.py").write_text("")
    (tmp_path / "class/ida/hw.py").symlink_to(tmp_path / "private/answers.py")
    (tmp_path / "class/ida/more").symlink_to(tmp_path / "private")
    [submission] = settle(collect([tmp_path / "class"], "hw2", skip=tmp_path / "out")[0])
    with pytest.raises(Ungradable, match=r"hw.py \(it is a link.*more \(it is a link"):
        unpack(submission.files, tmp_path / "work", Limits())
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("entries", "limit"),
    [
        ({"a": bytes(2**21)}, "unpacked_mb"),
        ({f"{n}.zip": zipped({str(n): bytes(2**19)}) for n in range(3)}, "unpacked_mb"),
        ({"a.ipynb": bytes(2**21)}, "notebook_mb"),
        ({"a": "", "b": ""}, "unpacked_entries"),
        ({str(n): "" for n in range(9)}, "unpacked_entries"),
    ],
)
def test_a_limit_is_named(tmp_path, entries, limit):
    with pytest.raises(Ungradable, match=limit):
        hand_in(tmp_path, {"s.zip": zipped(entries)}, **{limit: 1})


def test_endless_nesting_stops(tmp_path):
    data = zipped({"hw.py": ""})
    for _ in range(9):
        data = zipped({"s.zip": data})
    with pytest.raises(Ungradable, match="nested too deep"):
        hand_in(tmp_path, {"s.zip": data})


def test_an_encrypted_zip_alone_needs_review(tmp_path):
    data = bytearray(zipped({"hw.ipynb": "{}"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(Ungradable, match="encrypted"):
        hand_in(tmp_path, {"s.zip": data})


def test_a_damaged_zip_beside_a_notebook_is_a_note(tmp_path):
    found, notes = hand_in(tmp_path, {"s.zip": b"PK", "hw.ipynb": b"{}"})
    assert (found, notes) == (["hw.ipynb"], "Could not unpack s.zip (it is damaged).")


SOUND = zipped({"hw.py": "x = 1\n" * 9, "é/in.zip": zipped({"a.py": ""})})


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), max_size=4))
def test_any_damage_ends_in_files_or_a_reason(damage):
    data = bytes(damage.get(at, byte) for at, byte in enumerate(SOUND))
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        try:
            hand_in(root, {"s.zip": data})
        except Ungradable as error:
            assert "limit" in str(error) or "Could not unpack" in str(error)
        assert len(digest([SubmittedFile("hw.py", root / "s.zip", "hw.py")])) == 64
        assert {path.name for path in root.iterdir()} == {"s.zip", "work"}


def test_digest_follows_names_and_contents_but_not_packaging(tmp_path):
    (tmp_path / "d.zip").write_bytes(zipped({"one": "1", "two": "2"}))
    (tmp_path / "one").write_text("1")
    same = digest([SubmittedFile("a", tmp_path / "one")])
    assert digest([SubmittedFile("a", tmp_path / "d.zip", "one")]) == same
    assert digest([SubmittedFile("b", tmp_path / "d.zip", "one")]) != same
    assert digest([SubmittedFile("a", tmp_path / "d.zip", "two")]) != same


def read(file):
    with open_file(file) as stream:
        return stream.read().decode()


def test_forked_workers_read_one_download(tmp_path):
    texts = {str(n): str(n) * 999 for n in range(400)}
    (tmp_path / "d.zip").write_bytes(zipped(texts))
    files = [SubmittedFile(name, tmp_path / "d.zip", name) for name in texts]
    read(files[0])
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(read, files, 1) == list(texts.values())
