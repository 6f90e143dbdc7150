"""A result survives its JSON form, and its report says each thing once."""

import json

import pytest
from bs4 import BeautifulSoup
from markupsafe import Markup
from support import (
    DOUBLE,
    DOUBLE_CHECKS,
    grade,
    handout,
    homework,
    make_course,
    notebook,
    write_files,
)

from autograder._judge import grading
from autograder._judge.process import Process
from autograder._model.assignment import Scale
from autograder._model.result_json import from_json, to_json
from autograder._model.results import deductions, holds, tips
from autograder._report.html import answer_html, notes_html
from autograder._report.text import answer_text
from autograder._runners.graders import open_engine
from autograder._sources.course.source import CourseSource
from autograder._submissions.files import files_under

HOSTILE = "<script>alert(1)</script>{place}"
# All are synthetic.
ANSWERS = {
    "right": DOUBLE,
    "negated": "def double(x):\n    return -2 * x",
    "raises": f"def double(x):\n    raise ValueError('{HOSTILE}')",
    "exits": "def double(x):\n    raise SystemExit",
    "held": "def double(x):\n    import no_such_module\n    return 2 * x",
    "global": "n = 5\ndef double(x):\n    return x * x + n",
    "stub": "def double(x):\n    raise NotImplementedError",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = make_course(tmp_path_factory.mktemp("course"), DOUBLE, DOUBLE_CHECKS, "slip_cost=0.25")
    submissions = {name: notebook(code) for name, code in ANSWERS.items()}
    return grade(folder, "hw", submissions | {"empty": b""}, cwd=folder)


def answer(stored, student):
    return from_json(stored[student])["questions"]["double"]


def words(html):
    return BeautifulSoup(html, "html.parser").get_text()


def test_a_stored_result_is_written_back_as_it_was(stored):
    assert len(stored) == len(ANSWERS) + 1
    for student, record in stored.items():
        assert to_json(from_json(record), student, None) == record | {"format": 2}


def test_notes_keep_their_order_around_a_hold(stored):
    record = stored["held"] | {"format": 2, "notes": ["First.", *stored["held"]["notes"], "Last."]}
    result = from_json(record)
    assert [finding.effect for finding in result["findings"]] == ["inform", "hold", "inform"]
    assert to_json(result, "held", None) == record


def test_a_scale_sets_the_total_alone(stored):
    record = to_json(from_json(stored["right"]), "right", Scale(50, None))
    assert (record["score"], record["max_score"]) == (50, 50)
    assert record["questions"] == stored["right"]["questions"]


def test_findings_are_read_back_as_data(stored):
    cause = answer(stored, "raises")["cause"]
    assert (cause.name, cause.id) == ("raises", "raises(ValueError)")
    assert list(cause.parameters.values()) == ["ValueError"]
    assert cause.place.line == 2
    assert HOSTILE in cause.sentence() and HOSTILE not in cause.sentence(with_place=False)

    (hold,) = holds(from_json(stored["held"]))
    assert (hold.id, hold.questions) == ("missing_module(no_such_module)", ("double",))
    assert hold.advice.startswith("If students may use it, install it and grade again. Otherwise")
    assert hold.detail.startswith("The checks give 0 of 2 for `double`.")

    negated = answer(stored, "negated")
    (lost,) = deductions(negated)
    assert (lost.id, lost.points) == (negated["cause"].id, pytest.approx(2 - negated["score"]))
    (tip,) = tips(answer(stored, "global"))
    assert "variable `n`" in tip.sentence()


def test_the_message_is_the_report_as_text(stored):
    for student in ANSWERS:
        assert answer_text(answer(stored, student)) == answer(stored, student)["message"]
    assert answer(stored, "right")["message"] == "All checks passed."
    assert answer(stored, "stub")["message"] == "Not answered."


def test_a_crash_is_told_once_on_the_page_and_stays_in_the_notes(stored):
    assert stored["exits"]["notes"] == ["`double` exited or crashed its process."]
    page = notes_html(from_json(stored["exits"]), is_held=False)
    page += answer_html(answer(stored, "exits"))
    assert page.count("exited or crashed") == 1


@pytest.mark.parametrize("student", ["held", "empty"])
def test_a_hold_says_when_it_is_settled(stored, student):
    result, (said,) = from_json(stored[student]), stored[student]["notes"]
    said = said.replace("`", "")
    assert words(notes_html(result, is_held=True)) == f"{said}\n"
    assert words(notes_html(result, is_held=False)) == f"{said} Staff have since settled this.\n"


def test_a_price_and_its_comment_stand_above_the_checks(stored):
    negated = answer(stored, "negated")
    priced = negated | {"score": 1.5, "findings": [deductions(negated)[0].but(points=0.5)]}
    page = answer_html(priced, comments=[Markup("<p>Close.</p>")])
    assert words(page).splitlines()[:2] == [
        f"1.5 of 2.\N{MINUS SIGN}0.5: {negated['cause'].sentence()}",
        "Staff comment: Close.",
    ]
    assert words(page).splitlines()[2:].count("Failed 2 of 2 checks") == 1


def test_every_text_stays_text(stored):
    check = {"name": HOSTILE, "public": True, "points": 1, "passed": False, "message": HOSTILE}
    record = json.loads(json.dumps(stored["raises"])) | {"notes": [HOSTILE, f"`{HOSTILE}`"]}
    record["questions"]["double"] |= {
        "checks": [check, check | {"passed": True}, check | {"message": f"a\n{HOSTILE}"}],
        "pattern": HOSTILE,
        "remarks": [HOSTILE],
        "follow_through": [HOSTILE],
    }
    result = from_json(record)
    page = notes_html(result, is_held=False) + answer_html(result["questions"]["double"])
    assert "<script" not in page
    # Two notes, the cause, three checks' names and messages, three other fields, and the code.
    assert words(page).count(HOSTILE) == 13


def test_reading_a_graded_answer_calls_no_students_code(tmp_path, monkeypatch):
    # Nothing explains this answer, so the search for its cause makes calls of its own.
    wrong = "def predict_proba(beta, X):\n    return np.cos(X).max(axis=1) ** len(beta)"
    write_files(tmp_path, {"hw2.ipynb": handout(predict_proba=wrong)})
    sent, while_reading = [], []
    write, question_result = Process.write, grading.question_result

    def read_everything(answer, earlier):
        before = len(sent)
        for name in dir(answer):
            getattr(answer, name)
        result = question_result(answer, earlier)
        while_reading.append(len(sent) - before)
        return result

    monkeypatch.setattr(Process, "write", lambda self, data: sent.append(data) or write(self, data))
    monkeypatch.setattr(grading, "question_result", read_everything)
    with open_engine(CourseSource(homework("hw2")), False, "") as engine:
        result = engine.grade(files_under(tmp_path)).result
    assert result["questions"]["predict_proba"]["score"] == 0
    # The wrong answer is read again after the search.
    assert while_reading == [0] * (len(result["questions"]) + 1)
