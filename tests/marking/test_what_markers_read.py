"""Markers read the reference's code, and none of a release's bookkeeping."""

from marking_app import App, words
from support import grade, make_course, run

REFERENCE = (
    "import numpy as np\npast = np.arange(12.0).reshape(4, 3) ** 2\nusual = past.mean(axis=0)"
)
QUESTION = "hw.variable('usual', solutions.usual, points=2)"


def test_a_variable_s_reference_is_code_and_the_stamp_is_hidden(tmp_path):
    cells = [REFERENCE.split("\n")[1], "usual = ..."]
    course = make_course(tmp_path / "course", REFERENCE, QUESTION, "slip_cost=0.25", cells=cells)
    run("release", "hw", "--out", "release", cwd=course)
    handout = (course / "release/student/hw.ipynb").read_text()
    assert "<!-- Release" in handout
    work = handout.replace("usual = ...", "usual = np.load('mine.npy')")
    grade(tmp_path, "hw", {"101": work}, "--course", course)
    with App(tmp_path / "out") as app:
        page = words(app.student("101"))
        assert "Marked by" in page and "<!-- Release" not in page
        review = app.follow(app.student("101"), "Everyone who is held for this")
        assert "usual = past.mean(axis=0)" in review.select_one("#reference-usual").text
