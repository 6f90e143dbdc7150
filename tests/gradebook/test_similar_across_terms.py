"""Similar work in an earlier term, and pairs that staff read in the app. All are synthetic."""

import json
import os
import shutil
from types import SimpleNamespace

import pytest
from marking_app import App, words
from support import read_results
from ta_desk import Desk, work
from test_similar import (
    DISGUISED,
    GIVEN,
    ODDLY_WRONG,
    PLAIN,
    PROMPT,
    PROSE,
    REWRITTEN,
    UNUSUAL,
    USES_GIVEN,
    new_desk,
    pairs,
)

from autograder._errors import UserError
from autograder._model.assignment import Assignment, Question
from autograder._services.opening import open_class
from autograder._services.similar import earlier_terms
from autograder._similar.pairs import open_pairs
from autograder._store.database import ResultsFolder

BACKWARDS = " ".join(reversed(PROSE.split()))
MARKUP = "<script>alert(1)</script> $x$ "
ACROSS = {("101", "spring/102"), ("103", "spring/103")}
WITHIN = ("106", "107")
PEEKS = """
def can_read(path):
    try:
        return bool(open(path, "rb").read())
    except OSError:
        return False

def double(x):
    return 2 * x if can_read({allowed!r}) else 0

def triple(x):
    return 3 * x if can_read({secret!r}) else 0
"""


def hand_in(desk, submissions):
    """A download from Gradescope. Each key has the ids of those who handed in together."""
    files, metadata = {}, {}
    for number, (ids, content) in enumerate(submissions.items(), 1):
        files[f"submission_{number}/hw.ipynb"] = content
        authors = [{":name": f"Synthetic {id}", ":sid": id} for id in ids.split()]
        metadata[f"submission_{number}"] = {":submitters": authors}
    desk.download("d.zip", files | {"submission_metadata.yml": json.dumps(metadata)})


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Spring's handout had a prompt and helpers that the present one lacks."""
    root = tmp_path_factory.mktemp("terms")
    # Students' code may read a folder of libraries, so only hiding keeps it out of this one.
    libraries = root / "site-packages"
    old = new_desk(root / "old")
    from_old_handout = work(GIVEN, *USES_GIVEN, answer=PROMPT)
    hand_in(
        old,
        {
            "102 109": work(*UNUSUAL),
            "103": work(*PLAIN, answer=PROSE),
            "104": from_old_handout,
            "110": work(*PLAIN, answer=BACKWARDS),
            "111": work(*PLAIN, answer=BACKWARDS),
        },
    )
    old.grade(out=libraries / "spring/hw")
    assert list(pairs(old, libraries / "spring/hw")) == [("110", "111")]
    (libraries / "allowed.txt").write_text("For all.")

    desk = Desk(root / "new")
    desk.edit(more=old.settings["more"])
    peeks = PEEKS.format(
        allowed=str(libraries / "allowed.txt"), secret=str(libraries / "spring/hw/class.json")
    )
    desk.submissions = {
        "101 108": work(*DISGUISED),
        "102": work(peeks),
        "103": work(*PLAIN, answer=f"{MARKUP}{PROSE} That is all."),
        "105": from_old_handout,
        "106": work(*ODDLY_WRONG),
        "107": work(*REWRITTEN),
    }
    hand_in(desk, desk.submissions)
    desk.spring = libraries / "spring"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(libraries), prepend=os.pathsep)
        desk.said = desk.grade(f"d.zip --compare-with {desk.spring}")
    return desk


def copy_of(graded, name):
    shutil.copytree(graded.path / "out", graded.path / name)
    return graded.path / name


def card(app, text):
    """The pair on whose card this text stands."""
    return next(it for it in app.page("similar").select(".alike") if text in words(it))


def still_open(folder):
    records = open_class(ResultsFolder(folder)).records
    return {(pair["first"], pair["second"]) for pair in open_pairs(records)}


def test_copies_are_listed_but_not_the_old_handout_or_the_earlier_classs_own_pairs(graded):
    assert set(pairs(graded)) == {*ACROSS, WITHIN}
    assert f"Compared with spring ({graded.spring / 'hw'}): 2 pairs" in graded.said
    row = next(row for row in graded.rows("out/similar.csv") if row["first"] == "101")
    assert (row["second"], row["second_name"]) == ("spring/102", "Synthetic 102")
    assert row["second_term"] == "spring"
    assert "spring/102 handed in this work with spring/109." in row["reasons"]


def test_a_student_who_repeats_the_course_is_said_to_match_their_own_work(graded):
    own = {pair for pair, why in pairs(graded).items() if "own earlier" in why[0]["sentence"]}
    assert own == {("103", "spring/103")}


def test_students_code_cannot_read_the_earlier_term(graded):
    answers = read_results(graded.path / "out")["102"]["questions"]
    assert (answers["double"]["score"], answers["triple"]["score"]) == (10, 0)


def test_the_page_highlights_matches_and_hides_names(graded):
    with App(copy_of(graded, "read")) as app:
        code = card(app, "spring/102")
        present, earlier = code.select("h2")
        assert present.a and not earlier.a
        assert words(earlier) == "Synthetic 102 (spring/102) Earlier term: spring"
        marked = [mark.text for mark in code.select("mark")]
        assert {"acc = acc + bits.pop()", "total = total + parts.pop()"} <= set(marked)
        assert "Twice n." in code.text and "Twice n." not in "".join(marked)
        assert code.select_one("mark .keyword")

        ours, theirs = card(app, "spring/103").select("pre")
        assert ours.text.strip() == f"{MARKUP}{PROSE} That is all." and not ours.script
        assert [ours.mark.text, theirs.mark.text] == [PROSE.rstrip(".")] * 2

        app.submit(app.page("similar").select_one("#names"), hide="")
        app.submit(card(app, "parts.pop()").form, note="Read.")
        shown = words(app.page("similar").main)
        assert shown.count("handed in this work with Student") == 2
        assert "Synthetic" not in shown and "spring/" not in shown
        assert not {"101", "102", "108", "109"} & set(shown.replace(".", " ").split())


def test_a_dismissed_pair_stays_so_until_there_is_new_evidence(graded):
    out, note = copy_of(graded, "dismissed"), "=Both followed <b>the lecture</b>."
    with App(out) as app:
        form = card(app, "Synthetic 106").form
        assert "Give a note" in app.submit(form, ok=False, note=" ")
        assert "Reload" in app.submit(form, ok=False, note=note, evidence="stale")
        app.submit(form, note=note)
        folded = app.page("similar").select(".alike")[-1]
        assert folded.name == "details" and note in folded.summary.text
        assert still_open(out) == ACROSS
        app.submit(folded.form)
        assert WITHIN in still_open(out)
        app.submit(app.page("similar").select_one("#undo"))
        assert still_open(out) == ACROSS
        app.submit(card(app, "spring/102").form, note="Asked them.")

        # The class grows, and the first of these pairs now shares prose too.
        more = {
            "106": work(*ODDLY_WRONG, answer=BACKWARDS),
            "107": work(*REWRITTEN, answer=BACKWARDS),
        }
        hand_in(graded, graded.submissions | more | {"112": work(*PLAIN)})
        graded.grade(out=out)
        assert WITHIN in still_open(out) and ("101", "spring/102") not in still_open(out)
        back = card(app, "This pair is back")
        assert note in back.text
        assert ["Their text" in tag.parent.text for tag in back.select(".tag.warn")] == [True]

    rows = {row["first"] + row["second"]: row for row in graded.rows(out / "similar.csv")}
    assert rows["101spring/102"]["note"] == "Asked them."
    assert rows["101spring/102"]["dismissed_by"] and rows["101spring/102"]["dismissed_at"]
    assert rows["106107"]["note"] == ""


def test_a_folder_that_has_gone_loses_no_pair_until_staff_stop_comparing(graded):
    out, before = copy_of(graded, "moved"), pairs(graded)
    hand_in(graded, graded.submissions)
    archive = graded.spring.rename(graded.spring.with_name("archive"))
    try:
        said = graded.grade(f"d.zip --compare-with {graded.spring}", out)
        assert "Could not compare with spring" in said
        assert pairs(graded, out) == before
        with App(out) as app:
            assert "could not compare with spring" in words(app.page("similar").main)
        assert "Compared with spring" in graded.grade(f"d.zip --compare-with {archive}", out)
        assert pairs(graded, out) == before
    finally:
        archive.rename(graded.spring)
    assert "compare" not in graded.grade("d.zip --stop-comparing", out).lower()
    assert list(pairs(graded, out)) == [WITHIN]


def test_a_term_without_the_assignment_is_refused_before_any_grading(graded, tmp_path):
    (tmp_path / "essay").mkdir()
    held = {"assignment": "essay", "questions": [{"id": "why"}]}
    (tmp_path / "essay/class.json").write_text(json.dumps(held))
    said = graded.grade(f"d.zip --compare-with {tmp_path}", "refused", ok=False)
    assert "is called hw or has most of its questions. It holds essay." in said
    assert not (graded.path / "refused").exists()


def test_which_folder_of_a_term_is_taken(graded, tmp_path):
    def found(name, questions, *folders, out=tmp_path / "out"):
        assignment = Assignment(name, "", tuple(Question(id, 1) for id in questions.split()))
        terms = earlier_terms(SimpleNamespace(assignment=assignment), None, out, folders, False)
        return {term.stored["term"]: term.work.folder.path for term in terms}

    spring, hw = graded.spring, graded.spring / "hw"
    assert found("hw", "other", spring) == {"spring": hw}
    assert found("renamed", "double triple why more", spring, hw) == {"spring": hw}
    namesake = shutil.copytree(graded.path / "out", tmp_path / "2030/spring/hw")
    assert found("hw", "why", spring, namesake) == {"spring": hw, "2030/spring": namesake}

    shutil.copytree(hw, namesake.with_name("again"))
    (tmp_path / "empty").mkdir()
    for folder, why in (
        (namesake.parent, "equally well"),
        (tmp_path / "empty", "holds no results"),
        (tmp_path / "nowhere", "There is no folder"),
    ):
        with pytest.raises(UserError, match=why):
            found("renamed", "double triple why", folder)
    with pytest.raises(UserError, match="this class itself"):
        found("hw", "why", spring, out=hw)
