"""What `grade` says of a zip before it grades anyone."""

import json
import zipfile

import pytest
from otter_courses import book, generate, ok_file
from support import grade, read_results, run, scores, write_files

WORK = {"in/ida.ipynb": book("import json\nx = 1")}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Makes a copy of a small zip, in which files are replaced. None deletes one."""
    folder = tmp_path_factory.mktemp("made")
    with zipfile.ZipFile(generate(folder, {"q1": ok_file("q1", ">>> x\n1")})) as original:
        files = {name: original.read(name) for name in original.namelist()}

    def make(folder, changes, top=""):
        with zipfile.ZipFile(folder / "hw-autograder.zip", "w") as archive:
            for name, content in (files | changes).items():
                if content is not None:
                    archive.writestr(top + name, content)
        return write_files(folder, WORK) / "hw-autograder.zip"

    return make


def graded(archive, *flags, ok=True):
    return run("grade", archive, "in", "--out", "out", *flags, cwd=archive.parent, ok=ok).output


def config(**settings):
    return {"otter_config.json": json.dumps(settings)}


def test_what_is_not_honoured_is_named_first(changed, tmp_path):
    settings = config(plugins=[{"course.Curve": {}}], token="hush", grade_from_log=True, logo=False)
    needs = {"requirements.txt": "no-such-package\nnumpy==1.0\ngit+https://me:hush@example.org/a"}
    said = " ".join(graded(changed(tmp_path, settings | needs)).split())
    before = said[: said.index("Graded")]
    for name in ("course.Curve", "token", "grade_from_log", "no-such-package", "numpy==1.0"):
        assert name in before
    assert "logo" not in said
    written = "".join(path.read_text("latin-1") for path in (tmp_path / "out").glob("*.*"))
    assert "hush" not in said + written
    assert "course.Curve" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (config(lang="r"), "in R"),
        (config(seed="many"), "seed"),
        (config(points_possible=float("nan")), "points_possible"),
        ({"otter_config.json": "{"}, "otter_config.json"),
        ({"tests/q1.py": "test = {"}, "tests/q1.py"),
        ({"tests/q1.py": ok_file("q1", ">>>x\n1")}, "tests/q1.py"),
        ({"tests/q1.py": None}, "--notebook"),
        (dict.fromkeys(["run_autograder", "otter_config.json", "run_otter.py"]), "otter generate"),
        (
            {
                "requirements.txt": "absent-tables",
                "tests/q1.py": ok_file("q1", ">>> import absent_tables"),
            },
            "pip install 'absent-tables'",
        ),
    ],
)
def test_a_zip_that_cannot_give_fair_grades_is_refused(changed, tmp_path, changes, cause):
    assert cause in " ".join(graded(changed(tmp_path, changes), ok=False).split())
    assert not read_results(tmp_path / "out")


def test_other_files_in_the_zips_place(release, tmp_path):
    write_files(tmp_path, WORK | {"broken.zip": b"PK"})
    assert "damaged" in graded(tmp_path / "broken.zip", ok=False)
    assert "does not exist" in graded(tmp_path / "lost.zip", ok=False)
    ours = next(release.rglob("*autograder*.zip"))
    assert "--course" in run("grade", ours, "in", "--out", "out", cwd=tmp_path, ok=False).output


def test_a_zip_that_was_unpacked_and_packed_again(changed, tmp_path):
    graded(changed(tmp_path, {"tests/.DS_Store": "", "tests/._q1.py": b"\0"}, top="autograder/"))
    assert scores(read_results(tmp_path / "out")["ida"]) == {"q1": 1}


def test_tests_in_the_metadata_of_a_notebook(changed, tmp_path):
    test = {
        "name": "q7",
        "points": 3,
        "suites": [{"cases": [{"code": ">>> x\n1", "hidden": True}]}],
    }
    write_files(
        tmp_path, {"hw.ipynb": book("x = ...", otter={"OK_FORMAT": True, "tests": {"q7": test}})}
    )
    graded(changed(tmp_path, {"tests/q1.py": None}), "--notebook", "hw.ipynb")
    assert scores(read_results(tmp_path / "out")["ida"]) == {"q7": 3}


def test_a_changed_zip_stops_the_export_until_it_is_graded(changed, tmp_path):
    sheet = {"sheet.csv": "Student,ID,HW (7)\nPoints Possible,,\nSynthetic,41,\n"}
    archive, work = changed(write_files(tmp_path, sheet), {}), {"s_41_9_hw": book("x = 2")}
    export = "export", "canvas", "out", "--sheet", "sheet.csv", "--out", "upload.csv"
    (tmp_path / "in/ida.ipynb").unlink()
    assert grade(tmp_path, archive, work)["41"]["score"] == 0
    changed(tmp_path, {"tests/q1.py": ok_file("q1", ">>> x\n2")})
    (tmp_path / "in/ida.ipynb").unlink()
    assert "changed" in run(*export, cwd=tmp_path, ok=False).output
    assert grade(tmp_path, archive, work)["41"]["score"] == 1
    run(*export, cwd=tmp_path)
    assert "41,1" in (tmp_path / "upload.csv").read_text()
