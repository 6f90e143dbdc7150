"""Who is who in each kind of download. All students are synthetic."""

import os
import zipfile

import pytest

from autograder._errors import UserError
from autograder._lms.downloads import collect
from autograder._submissions.attempts import settle


def write(path, files):
    """A zip or a folder, by the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    else:
        for name, text in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(text)
    return path


def gather(*paths):
    attempts, notes = collect(paths, "hw2", skip=paths[0].parent / "out")
    submissions = settle(attempts)
    students = {s["id"]: s for submission in submissions for s in submission.students}
    files = {s["id"]: [f.name for f in sub.files] for sub in submissions for s in sub.students}
    return students, files, " ".join(notes)


@pytest.fixture(params=["d", "d.zip", "d/wrapper", "d.zip/wrapper"])
def download(request, tmp_path):
    name, _, wrapper = request.param.partition("/")

    def make(files):
        files = files if isinstance(files, dict) else dict.fromkeys(files, "")
        return gather(write(tmp_path / name, {os.path.join(wrapper, n): files[n] for n in files}))

    return make


def test_canvas(download):
    students, files, notes = download(
        [
            "sampleida_LATE_4217_990311_hw1-2.ipynb",
            "sampleida_LATE_4217_990312_helpers-1.py",
            "sampleida_4218_990313_hw1.ipynb",
            "o_núñez_2_4219_990314_20310042_7_hw1.ipynb",
            "LATE_anon_4220_990315_hw1.ipynb",
            "team_1_4221_text.html",
            "stray.ipynb",
            "__MACOSX/._x",
        ]
    )
    assert files == {
        "4217": ["helpers.py", "hw1-2.ipynb"],
        "4218": ["hw1.ipynb"],
        "4219": ["20310042_7_hw1.ipynb"],
        "4220": ["hw1.ipynb"],
        "4221": ["text.html"],
    }
    assert [id for id in students if students[id]["late_flag"]] == ["4217", "4220"]
    assert "stray.ipynb" in notes


def test_anonymous_canvas(download):
    students, files, notes = download(
        [
            "anon_x7KpQ_990311_hw2.ipynb",
            "anon_x7KpQ_990312_1_2_helpers.py",
            "LATE_anon_42175_990313_hw2.ipynb",
            "anon_X7kpq_text.html",
        ]
    )
    assert sorted(files.values()) == [["1_2_helpers.py", "hw2.ipynb"], ["hw2.ipynb"], ["text.html"]]
    assert [id for id, it in students.items() if it["late_flag"]] == ["42175"]
    assert not notes and not any("canvas" in it["aliases"] for it in students.values())


def test_canvas_quiz(download):
    students, files, _ = download(
        [
            "sample_ida4217_question_88_990311_hw2.ipynb",
            "sample_ida4217_question_89_990312_helpers.py",
            "_4218_question_88_990313_hw_2_3_final.ipynb",
            "testbo_4219_990314_hw2_question_1_2_a.ipynb",
        ]
    )
    assert files == {
        "4217": ["helpers.py", "hw2.ipynb"],
        "4218": ["hw_2_3_final.ipynb"],
        "4219": ["hw2_question_1_2_a.ipynb"],
    }
    assert students["4217"]["aliases"] == {"canvas": "4217"}


def test_moodle(download):
    students, files, _ = download(
        [
            "Ida Sample_73105_assignsubmission_file/src/hw1.ipynb",
            "Ida Sample_73106_assignsubmission_file_/hw1.ipynb",
            "Zoë_2 O'Test_073107_assignsubmission_file_my_hw.ipynb",
            "Zoë_2 O'Test_073107_assignsubmission_onlinetext_onlinetext.html",
        ]
    )
    assert files == {
        "073107": ["my_hw.ipynb", "onlinetext.html"],
        "73105": ["src/hw1.ipynb"],
        "73106": ["hw1.ipynb"],
    }
    assert students["073107"]["name"] == "Zoë_2 O'Test"


METADATA = """\
submission_501:
  :submitters:
  - {":name": Ida Sample, ":sid": 0042, ":email": ida@example.edu}
  - {":name": Bo Sample, ":sid": null, ":email": bo@example.edu}
  :created_at: 2031-02-04 05:05:00.000000000 Z
---
submission_499:
  :submitters:
  - {":name": Ida Sample, ":sid": '0042', ":email": ida@example.edu}
  :created_at: 2031-02-03 20:00:00.000000000 -08:00
submission_502:
  :submitters: []
"""


def test_gradescope(download):
    students, files, _ = download(
        {"submission_metadata.yml": METADATA}
        | {f"submission_{n}/{n}.ipynb": "" for n in (499, 501, 502, 503)}
    )
    assert files == {
        "0042": ["501.ipynb"],
        "bo@example.edu": ["501.ipynb"],
        "submission_502": ["502.ipynb"],
        "submission_503": ["503.ipynb"],
    }
    assert students["0042"]["submitted_at"] == "2031-02-04T05:05:00+00:00"
    assert "Not graded: submission_499" in students["0042"]["notes"][0]
    assert students["0042"]["aliases"]["group"] == students["bo@example.edu"]["aliases"]["group"]


def test_two_gradescope_accounts_with_one_sid_stay_apart(download):
    metadata = "".join(
        f"submission_{n}:\n  :submitters:\n  - :sid: N/A\n    :email: s{n}@example.edu\n"
        for n in (1, 2)
    )
    students, _, _ = download({"submission_metadata.yml": metadata})
    assert len(students) == 2
    assert not any("/" in id for id in students)


def test_blackboard(download):
    students, files, _ = download(
        {
            "HW_1_s_01_attempt_2031-02-03-21-05-00_old.ipynb": "",
            "HW_1_s_01_attempt_2031-02-04-09-00-00_new.ipynb": "",
            "HW_1_s_02_attempt_2031-02-03-21-05-00_hw1.ipynb": "",
            "HW_1_s_02_attempt_2031-02-03-21-05-00.txt": "Name: Zoë (Z) Sample (s_02)\r\nMore\r\n",
        }
    )
    assert files["s_01"] == ["new.ipynb"]
    assert students["s_01"]["submitted_at"] == "2031-02-04T09:00:00"
    assert students["s_02"]["name"] == "Zoë (Z) Sample"


def test_brightspace(download):
    students, files, _ = download(
        [
            "6021-88410 - Ida Sample - Feb 3, 2031 905 PM/new.ipynb",
            "6021-88410 - Ida Sample - Feb 3, 2031 1105 AM/old.ipynb",
            "6022-88410 - Bo - Sample-Li - Feb 4, 2031 1201 AM - hw - 1.ipynb",
            "index.html",
        ]
    )
    assert files == {"6021": ["new.ipynb"], "6022": ["hw - 1.ipynb"]}
    assert students["6021"]["submitted_at"] == "2031-02-03T21:05:00"
    assert students["6022"]["submitted_at"] == "2031-02-04T00:01:00"


@pytest.mark.parametrize("name", ["class", "class.zip"])
def test_plain_folder(tmp_path, name):
    names = ["007.ipynb", "a.ipynb", "a.py", "b.c/x/hw.ipynb", "d.pdf", "e.zip", "roster.csv"]
    students, files, notes = gather(write(tmp_path / name, dict.fromkeys(names, "")))
    assert files == {
        "007": ["007.ipynb"],
        "a": ["a.ipynb", "a.py"],
        "b.c": ["x/hw.ipynb"],
        "d": ["d.pdf"],
        "e": ["e.zip"],
    }
    assert "one submission" in students["a"]["notes"][0]
    assert "roster.csv" in notes


@pytest.mark.parametrize(
    "stems",
    [["hw2_2031_02_03T21_05_00_1", "hw2_2031_02_04_21_05"], ["ida_101_2_hw", "bo_101_2_hw"]],
)
def test_numbers_in_plain_names_are_not_canvas_ids(tmp_path, stems):
    students, _, _ = gather(write(tmp_path / "d", {f"{stem}.ipynb": "" for stem in stems}))
    assert set(students) == set(stems)


@pytest.mark.parametrize(
    "names",
    [
        ["x.ipynb", "y.ipynb", ".OTTER_LOG"],
        ["work/x.ipynb", "work/helpers.py", "work/.ipynb_checkpoints/x.ipynb"],
        ["hw2.ipynb", "Untitled.ipynb"],
        ["mine/HW2 (1).ipynb", "mine/scratch.ipynb"],
    ],
)
def test_one_students_zip(tmp_path, names):
    path = write(tmp_path / "ida.zip", dict.fromkeys(names, ""))
    assert gather(path)[1] == {"ida": ["ida.zip"]}


def test_namesakes_stay_apart_whatever_the_order_or_place(tmp_path):
    found = []
    for root, step in [("here", 1), ("there", -1)]:
        paths = [write(tmp_path / root / lab, {"smith.ipynb": "", "Smith.py": ""}) for lab in "ab"]
        found.append(gather(*paths[::step])[1])
    assert found[0] == found[1]
    assert len({id.lower() for id in found[0]}) == 4


def test_the_later_upload_of_two_downloads_counts(tmp_path):
    new = write(tmp_path / "a.zip", {"ida_LATE_4217_990400_new.ipynb": ""})
    old = write(tmp_path / "b.zip", {"ida_4217_990311_old.ipynb": ""})
    assert gather(new, old)[1] == {"4217": ["new.ipynb"]}


def test_a_file_named_after_a_student_stands_in(tmp_path):
    path = write(tmp_path / "d.zip", {"ida_LATE_4217_990311_broken.ipynb": ""})
    students, files, _ = gather(path, write(tmp_path / "fix", {"4217.py": ""}) / "4217.py")
    assert files == {"4217": ["4217.py"]}
    assert students["4217"]["late_flag"]


def test_the_output_folder_is_no_student(tmp_path):
    write(tmp_path, {"a.ipynb": "", "runs/out/results/a.json": ""})
    attempts, notes = collect([tmp_path], "hw2", skip=tmp_path / "runs/out")
    submissions = settle(attempts)
    assert ([s.students[0]["id"] for s in submissions], notes) == (["a"], [])


def test_stray_bytes_in_names(tmp_path):
    names = [os.fsdecode(name) for name in (b"Jos\xe9.py", b"Jos\xe8.py", b"a\nb.py")]
    students, _, _ = gather(write(tmp_path / "d", dict.fromkeys(names, "")))
    assert len(students) == 3
    assert all(id.isprintable() for id in students)


def test_refusals(tmp_path):
    write(tmp_path, {"cut.zip": "PK\3\4", "empty/notes.txt": "", "a.ipynb": ""})
    write(tmp_path / "gs", {"submission_metadata.yml": "a: [b"})
    for name, words in [
        ("absent", "does not exist"),
        ("cut.zip", "damaged"),
        ("empty", "no submission.*notes.txt"),
        ("gs", "submission_metadata.yml is damaged"),
    ]:
        with pytest.raises(UserError, match=words):
            gather(tmp_path / name)
    assert set(gather(tmp_path / "cut.zip", tmp_path / "a.ipynb")[0]) == {"a", "cut"}
