"""A release holds no secret and lacks no picture."""

import base64
import json
import zipfile
from textwrap import dedent

import pytest
from support import grade, make_course, run, write_files

from autograder._authoring.masters import marker_in

SOLVED = "def double(x):\n    return 2 * x\n\nprint(double(1.5))"
RAN = "open('ran', 'w').close()"


def png(words):
    return b"\x89PNG\r\n\x1a\n synthetic " + words.encode()


def saved(words):
    return base64.b64encode(png(words)).decode()


def cell(kind, source, **more):
    code = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "source": source, "metadata": {}} | code | more


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}).encode()


def course_with(folder, *cells):
    assignment = """
        q = hw.question(solutions.double, points=1)
        q.matches([(1.0,)], public=True)
        q.matches([(2.5,), (-3.0,)])"""
    make_course(folder, "def double(x):\n    return 2 * x", assignment)
    stub = cell("code", "def double(x):\n    raise NotImplementedError")
    return write_files(folder, {"student_template/hw.ipynb": notebook(*cells, stub)})


def released(course, name="hw"):
    run("release", name, "--out", "release", cwd=course)
    with zipfile.ZipFile(course / "release/student.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def said(done):
    return " ".join(done.output.split())


NBGRADER = {"nbgrader": {"solution": True, "grade": True, "grade_id": "why"}}
MASTERS = {
    "otter": [
        cell("raw", "# BEGIN QUESTION\nname: q1"),
        cell("code", "slope = 2 # SOLUTION"),
        cell("raw", "# BEGIN TESTS"),
        cell("code", "# HIDDEN\ndouble(4) == 8"),
    ],
    "older otter": [cell("markdown", "Double it.\n```\nBEGIN QUESTION\nname: q1\n```")],
    "nbgrader": [cell("code", "### BEGIN HIDDEN TESTS\nassert 1\n### END HIDDEN TESTS")],
    "nbgrader's metadata": [cell("markdown", "Because it is linear.", metadata=NBGRADER)],
}


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ("otter", "has no `# END QUESTION`"),
        ("older otter", "but none of their tests: cell 3"),
        ("nbgrader", "but none of their tests: cell 3"),
    ],
)
def test_new_refuses_part_of_a_master_before_running_it(tmp_path, tool, cause):
    course = course_with(tmp_path / "course")
    master = notebook(cell("code", RAN), cell("code", SOLVED), *MASTERS[tool])
    write_files(tmp_path, {"master.ipynb": master})
    before = sorted(tmp_path.rglob("*"))
    message = said(run("new", "hw9", "--from", tmp_path / "master.ipynb", cwd=course, ok=False))
    assert cause in message
    assert sorted(tmp_path.rglob("*")) == before


def test_the_audit_knows_their_markers_wherever_students_would_get_them(tmp_path):
    course = course_with(tmp_path, *MASTERS["otter"][:2], *MASTERS["nbgrader's metadata"])
    files = {
        "student_template/README.md": "=== BEGIN MARK SCHEME ===",
        "assignments/hw/data/helpers.py": "rate = 0.1  # SOLUTION",
        "assignments/hw/data/old.ipynb": notebook(MASTERS["otter"][3]),
    }
    message = said(run("release", "hw", "--out", "out", cwd=write_files(course, files), ok=False))
    for name in ("hw.ipynb", "README.md", "data/helpers.py", "data/old.ipynb"):
        assert f"FAIL {name} has the markers" in message
    assert "cell 2 has `# SOLUTION`; cell 3 is marked as a solution" in message
    assert not (course / "out").exists()


@pytest.mark.parametrize(
    "line",
    [
        "x = 1 #SOLUTION",
        "    return x # SOLUTION NO PROMPT",
        "    # BEGIN SOLUTION NO PROMPT",
        "### BEGIN SOLUTION",
        "# begin solution",
        '""" # BEGIN PROMPT',
        '""" # BEGIN TEST CONFIG',
        "# ASSIGNMENT CONFIG",
        "## Hidden Test ##",
        "# HIDDEN TEST",
        "key = 3 # IGNORE",
        "### HASHED AUTOTEST f(1)",
        "```otter",
        "**SOLUTION:** It is convex.",
    ],
)
def test_markers(line):
    assert marker_in(line, is_code=True)


@pytest.mark.parametrize("is_code", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        "# Solution of the normal equations",
        "# SOLUTION OF THE NORMAL EQUATIONS",
        "## Solution",
        "beta = solve(A, b)  # solution",
        "# HIDDEN LAYER",
        "# Hidden tests decide the points.",
        "# Begin question 2 here",
        "x = f(y)  # type: ignore",
        "# TEST",
    ],
)
def test_ordinary_comments_and_headings_are_no_markers(line, is_code):
    assert marker_in(line, is_code) is None


def pictured():
    text = "# Solution of the normal equations\n![](attachment:shown.png) <!-- ![](attachment:old.png) -->"
    text += "\n![a](images/my%20plot.png) <img src='b.png' width=200> ![c][1]\n\n[1]: c.png"
    attachments = {f"{it}.png": {"image/png": saved(it)} for it in ("shown", "old", "deleted")}
    return cell("markdown", text, attachments=attachments)


LINKED = {name: png(name) for name in ("images/my plot.png", "b.png", "c.png")}


def assert_has_just_the_pictures_in_use(files, name):
    for content in (files[f"{name}.ipynb"].decode(), files[f"{name}.html"].decode()):
        assert saved("shown") in content
        assert saved("old") not in content
        assert saved("deleted") not in content
    for linked, content in LINKED.items():
        assert content in files.values()
        assert f"data:image/png;base64,{saved(linked)}" in files[f"{name}.html"].decode()


def test_linked_images_are_released_and_unused_attachments_are_not(tmp_path):
    output = {"output_type": "display_data", "data": {"text/html": "<img src='answer.png'>"}}
    course = course_with(tmp_path, pictured(), cell("code", "pass", outputs=[output]))
    write_files(course / "student_template", LINKED | {"answer.png": png("answer")})
    files = released(course)
    assert_has_just_the_pictures_in_use(files, "hw")
    assert {name for name in files if name.endswith(".png")} == set(LINKED)
    assert (course / "release/student/b.png").read_bytes() == LINKED["b.png"]

    with zipfile.ZipFile(course / "release/autograder.zip") as archive:
        archive.extractall(tmp_path / "zip")
    solution = {"ida": (course / "release/solution/hw.ipynb").read_bytes()}
    assert grade(tmp_path, "hw", solution, "--course", tmp_path / "zip/course")["ida"]["score"] == 1

    released(course_with(tmp_path))
    assert not list((course / "release").rglob("*.png"))


def test_new_carries_pictures_over_and_keeps_another_handouts(tmp_path):
    course = write_files(course_with(tmp_path / "course"), {"student_template/b.png": png("other")})
    write_files(tmp_path, LINKED | {"solved.ipynb": notebook(pictured(), cell("code", SOLVED))})
    done = run("new", "hw9", "--from", tmp_path / "solved.ipynb", cwd=course)
    assert "Students will get these pictures" in done.output
    assert (course / "student_template/b.png").read_bytes() == png("other")
    assert saved("deleted") not in (course / "student_template/hw9.ipynb").read_text()
    assert_has_just_the_pictures_in_use(released(course, "hw9"), "hw9")


def test_a_link_that_cannot_be_released_fails_the_audit_but_not_grading(tmp_path):
    links = {
        "absent.png": "is not in",
        "attachment:gone.png": "is not attached",
        "../assignments/hw/key.png": "lies outside",
        "shortcut.png": "lies outside",
        "hw.ipynb": "is not named as a picture",
    }
    text = " ".join(f"![]({link})" for link in [*links, "copy.png", "data/public.png"])
    course = course_with(tmp_path, cell("markdown", text))
    secret = {"assignments/hw/key.png": png("key"), "student_template/copy.png": png("key")}
    write_files(course, secret | {"assignments/hw/data/public.png": png("public")})
    (course / "student_template/shortcut.png").symlink_to(course / "assignments/hw/key.png")
    message = said(run("audit", "hw", cwd=course, ok=False))
    for link, problem in links.items():
        assert f"cell 1 shows {link}, which {problem}" in message
    assert "copy.png is a copy of the hidden file" in message
    assert "public.png" not in message
    files = {"ida": notebook(cell("code", SOLVED))}
    assert grade(tmp_path, "hw", files, "--course", course)["ida"]["score"] == 1


GAPS = """
    def squared_gaps(values, target, power=2):
        return abs(values - target) ** power

    def total(values, target):
        gaps = squared_gaps(values, target)
        return gaps.sum()

    def largest(values, target):
        gaps = squared_gaps(values, target, power=2)
        return gaps.max()
"""
GAPS_CHECKS = """
    import numpy as np
    for function in solutions.squared_gaps, solutions.total, solutions.largest:
        q = hw.question(function, points=1)
        q.matches([(np.arange(3.0), 0.5), (np.arange(120.0), 2.5)])
"""


def test_a_signature_is_no_leak(tmp_path):
    cells = [
        "# Write `squared_gaps(values, target)`, or `squared_gaps(values, target, power=2)`.",
        "# Experiment\nvalues, target = np.ones(2), 3\ngaps = squared_gaps(values, target)",
    ]
    assert "hw.ipynb" in released(make_course(tmp_path, GAPS, GAPS_CHECKS, cells=cells))


@pytest.mark.parametrize("place", ["hw.ipynb", "helpers.py", "assignment.py, line 7)"])
def test_a_leak_is_named_where_the_instructor_wrote_it(tmp_path, place):
    leak = "\n# abs(values - target) ** power\n# gaps = squared_gaps(values, target)"
    check = "@q.check(public=True)\ndef runs(f):" + leak * ("line" in place) + "\n    pass"
    cells = ["pass" + leak * (place == "hw.ipynb")]
    make_course(tmp_path, GAPS, GAPS_CHECKS, "files=['helpers.py']", check, cells)
    write_files(tmp_path, {"student_template/helpers.py": "x = 1" + leak * (place == "helpers.py")})
    message = said(run("audit", "hw", cwd=tmp_path, ok=False))
    for code in ("abs(values - target) ** power", "gaps = squared_gaps(values, target)"):
        assert f"{place} gives away the reference's `{code}`" in message
    assert message.count("gives away") == 2


def test_new_takes_no_signature_for_an_answer(tmp_path):
    code = ["import numpy as np", dedent(GAPS), "total(np.arange(9.0), 2.0)"]
    write_files(course_with(tmp_path), {"solved.ipynb": notebook(*(cell("code", c) for c in code))})
    assert "see answers" not in run("new", "hw9", "--from", "solved.ipynb", cwd=tmp_path).output
