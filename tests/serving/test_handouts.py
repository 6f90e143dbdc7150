"""What `open` gives students, for each kind of assignment. All students are synthetic."""

import json
import shutil
import zipfile

import nbformat
import nbgrader_course as nbgrader
import otter_courses as otter
import pytest
import unit_course
from serving_desk import ROSTER, Server
from support import edit, run, write_files
from ta_desk import work


def said(desk, command, ok=True):
    return " ".join(desk.run(command, ok).split())


def opened(desk, source, flags="", ok=True):
    return said(desk, f"open {source} --term fall --name hw {desk.roster(*ROSTER)} {flags}", ok)


def handout(desk, name="hw"):
    """The files of the only zip that the server has."""
    paths = list((desk.path / "fall" / name / "server").glob("handout-*"))
    if not paths:
        return None
    (path,) = paths
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def everything(folder):
    paths = (it for it in folder.rglob("*") if it.is_file() and "sqlite-" not in it.name)
    return {path: path.read_bytes() for path in paths}


def test_our_own_is_audited_and_is_the_release_but_for_its_ending(desk):
    edit(desk.path / "student_template/hw1.ipynb", "Double it.", "### BEGIN SOLUTION")
    assert "fails its audit" in opened(desk, "hw1", ok=False)
    assert not (desk.path / "fall/hw").exists()

    desk.write_assignment("hw1")
    assert "The handout holds README.md, hw1.html, hw1.ipynb, hwcheck/" in opened(desk, "hw1")
    served = handout(desk)
    assert json.loads(served.pop("hwcheck/server.json"))["assignment"] == "hw"
    desk.run("release hw1 --out release")
    released = {name: (desk.path / "release/student" / name).read_bytes() for name in served}
    differing = {name for name in served if served[name] != released[name]}
    assert differing == {"hw1.ipynb", "hw1.html", "README.md"}
    assert served["README.md"].endswith(released["README.md"])
    assert b"grader.submit()" not in released["hw1.ipynb"] + released["hw1.html"]
    assert not (desk.path / "release/student/hwcheck/server.json").exists()

    for path in ("release", "release/solution", "release/autograder.zip"):
        assert "is a copy of your solution" in opened(desk, "hw1", f"--handout {path}", ok=False)
    opened(desk, "hw1", "--handout release/student.zip")
    assert handout(desk).keys() - released.keys() == {"hwcheck/server.json"}


def test_a_regrade_tells_of_a_changed_handout_and_only_open_replaces_it(desk):
    desk.open()
    first = handout(desk, "hw1")
    desk.write_assignment("hw1", hidden=-99.5)
    assert "handout" not in run("grade", "hw1", "--term", "fall", cwd=desk.path).output
    desk.write_assignment("hw1", text="Double it, if negative too.")
    for _ in range(2):
        assert "The handout has changed" in said(desk, "grade hw1 --term fall")
    assert handout(desk, "hw1") == first
    desk.open()
    assert b"if negative too" in handout(desk, "hw1")["hw1.ipynb"]
    assert "handout" not in said(desk, "grade hw1 --term fall")


def test_a_given_handout_is_kept_until_it_is_given_again_or_forgotten(desk, server):
    files = {"hw1.ipynb": work("x = 1"), "data/a.csv": b"1"}
    write_files(desk.path / "given", files | {".DS_Store": "", ".ipynb_checkpoints/old.ipynb": ""})
    assert "The handout holds data/, hw1.ipynb." in desk.open(flags="--handout given")
    student = server.as_student("101")
    assert student.get("handout/hw1").status_code == 200 and handout(desk, "hw1") == files

    shutil.make_archive(desk.path / "same", "zip", desk.path / "given")
    for flags in ("--handout same.zip", "--handout given"):
        assert "earlier handout" not in desk.open(flags=flags)
    write_files(desk.path, {"given/hw1.ipynb": work("x = 2")})
    again = said(desk, "open hw1 --term fall")
    assert "stays as it was given" in again and "The handout has changed" in again
    assert handout(desk, "hw1") == files and not student.json("work/hw1")["has_old_handout"]

    write_files(desk.path, {"bad.zip": "no zip", "linked/a": "a", "empty/.DS_Store": ""})
    (desk.path / "linked/b").symlink_to(desk.path / "reference")
    refused = {".": "term's folder", "bad.zip": "cannot be read", "empty": "holds no files"}
    refused |= {"linked": "is a link", "reference": "a copy of your", "fall/links.csv": "term's"}
    for path, why in refused.items():
        assert why in said(desk, f"open hw1 --term fall --handout {path}", ok=False)
    assert handout(desk, "hw1") == files

    assert "1 student fetched an earlier handout" in desk.open(flags="--handout given/hw1.ipynb")
    assert handout(desk, "hw1") == {"hw1.ipynb": work("x = 2")}
    desk.open(flags="--forget-handout")
    assert "hwcheck/server.json" in handout(desk, "hw1")


def cells_and_tests(content):
    notebook = nbformat.reads(content.decode(), 4)
    return [(it.cell_type, it.source) for it in notebook.cells], notebook.metadata.get("otter")


@pytest.mark.parametrize("ok_format", [True, False], ids=["ok", "exceptions"])
def test_an_otter_master_gives_what_otter_assign_does(desk, ok_format):
    archive = otter.assign(desk.path / "otter", ok_format)
    theirs = (desk.path / "otter/dist/student/hw.ipynb").read_bytes()
    opened(desk, "otter/hw.ipynb")
    ours = handout(desk)
    assert ours.keys() == {"hw.ipynb", "data/heights.csv"}
    assert cells_and_tests(ours["hw.ipynb"]) == cells_and_tests(theirs)
    assert not any(it in ours["hw.ipynb"] for it in (b"961", b"x * x", b"equal signs"))
    opened(desk, "otter/hw.ipynb")
    assert handout(desk) == ours

    for path in ("otter/hw.ipynb", "otter/dist/autograder"):
        assert "cannot be the handout" in opened(desk, "otter/hw.ipynb", f"--handout {path}", False)
    opened(desk, archive)
    assert handout(desk) == ours | {"hw.ipynb": theirs}
    assert "Students get no handout here" in opened(desk, otter.alone(archive, desk.path / "zip"))
    assert handout(desk) is None


def test_an_otter_masters_other_files_and_old_tests_stay_back(desk):
    config = (
        "files: [data]\nautograder_files: [key, data/test]\ntests: {files: true, ok_format: no}"
    )
    tests = ["def test_a(x):\n    assert x", "# HIDDEN\ndef test_b(x):\n    assert x < 7919"]
    cells = otter.question("name: q1", "Set x.", otter.code("x = 1 # SOLUTION"), tests)
    master = otter.book(
        nbformat.v4.new_raw_cell(f"# ASSIGNMENT CONFIG\n{config}"),
        *cells,
        otter={"tests": {"old": "7919"}},
    )
    write_files(desk.path, {"hw.ipynb": master, "key": "k", "data/train": "a", "data/test": "b"})
    opened(desk, "hw.ipynb")
    files = handout(desk)
    assert files.keys() == {"hw.ipynb", "tests/q1.py", "data/train"}
    assert b"test_a" in files["tests/q1.py"] and b"7919" not in b"".join(files.values())


def test_nbgraders_release_can_be_solved_and_handed_in_and_a_grown_one_is_the_same(desk):
    why = "![](attachment:task.png)\nBEGIN SOLUTION\n![](attachment:key.png)\nEND SOLUTION"
    written = nbgrader.manual("why", why, 2)
    written["attachments"] = {f"{it}.png": {"image/png": "AAAA"} for it in ("task", "key")}
    shown = {"output_type": "stream", "name": "stdout", "text": "62710561"}
    source = [*nbgrader.SQUARES, written, nbgrader.code("print(1)") | {"outputs": [shown]}]
    files = {"hw.ipynb": source, "intro.ipynb": [nbgrader.text("Read me.")], "data/a.csv": "1"}
    nbgrader.write_course(desk.path, files | {"key.txt": "k"}, {})
    write_files(desk.path, {"nbgrader_config.py": "c.CourseDirectory.ignore = ['key.*']"})
    opened(desk, "source/ps1")
    given = handout(desk)
    assert given.keys() == files.keys()
    assert not any(it in given["hw.ipynb"] for it in (b"62710561", b"i**2", b"key.png"))
    notebook = nbformat.reads(given["hw.ipynb"].decode(), 4)
    nbformat.validate(notebook)
    assert [it.source for it in notebook.cells] == [
        it["source"].rstrip() for it in nbgrader.released(source)
    ]
    assert list(notebook.cells[-2].attachments) == ["task.png"]

    with Server(desk.path / "fall", "--jobs", "1") as server:
        student = server.as_student("101")
        solved = nbgrader.book(nbgrader.filled(notebook.cells, **nbgrader.RIGHT))
        assert student.upload(solved, "hw").status_code == 200
        server.wait_for_the_queue()
        ((scores,),) = server.stored("SELECT scores FROM attempts")
        assert json.loads(scores) == nbgrader.FULL

    assert "a copy of your solution" in opened(desk, "source/ps1", "--handout source/ps1", False)
    desk.run("new ps --from source/ps1")
    desk.run("open ps --term fall --name grown")
    assert handout(desk, "grown") == given

    write_files(desk.path, {"source/ps1/helper.py": "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"})
    assert "no handout here: helper.py may hold a solution" in opened(desk, "source/ps1")
    write_files(desk.path, {"nbgrader_config.py": "c.CourseDirectory.ignore = secrets()"})
    assert "only nbgrader can follow CourseDirectory.ignore" in opened(desk, "source/ps1")
    assert handout(desk) is None


def test_unit_tests_give_nothing_unless_staff_do(desk):
    write_files(desk.path / "unit", unit_course.GRADESCOPE)
    gap = f"# BEGIN SOLUTION\n# END SOLUTION\n{unit_course.BLANK}"
    write_files(desk.path, {"solved/stats.py": unit_course.SOLVED, "start/stats.py": gap})
    assert "Students get no handout here" in opened(desk, "unit", "--solution solved")
    assert handout(desk) is None
    assert "a copy of your solution" in opened(desk, "unit", "--handout solved", ok=False)
    opened(desk, "unit", "--handout start/stats.py")
    assert handout(desk) == {"stats.py": gap.encode()}


def test_a_faulty_sheet_of_groups_changes_nothing(desk):
    roster = desk.roster("007,Red", "102,Red", header="student,team")
    assert "add --groups roster.csv" in said(desk, f"open hw1 --term fall {roster}")
    before = everything(desk.path / "fall")
    desk.write_assignment("hw1", hidden=-99.5, text="Double it, if negative too.")
    command = (
        f"open hw1 --term fall {desk.roster('007,A', '102,B', '103,C', header='student,name')}"
    )
    for header, rows, why in [
        ("student,group", ["103,Red", "999,Red"], "the roster has no student 999"),
        ("student,group", ["102,Red", "102,Blue"], "an earlier row puts 102 in Red"),
        ("student,colour", ["102,Red"], "needs a column called group"),
    ]:
        desk.roster(*rows, name="groups.csv", header=header)
        assert why in said(desk, f"{command} --groups groups.csv", ok=False)
        assert everything(desk.path / "fall") == before
    desk.roster("7,Red  team", "103,red team", name="groups.csv", header="student,group")
    assert "1 group of up to 2" in said(desk, f"{command} --groups groups.csv")
    desk.roster(name="groups.csv", header="student,group")
    assert "everybody hands in alone" in said(desk, "open hw1 --term fall --groups groups.csv")
