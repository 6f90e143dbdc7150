"""Feedback shows the student's code with the fault marked, on the page and in plain text."""

import json

import pytest
from bs4 import BeautifulSoup
from support import DOUBLE, DOUBLE_CHECKS, grade, make_course, notebook
from synthetic_records import answer, result, span, suggestion

from autograder._checks.findings import Finding, Place
from autograder._judge.suites import CheckFailed
from autograder._report.gradescope import Preview, results_json
from autograder._report.html import answer_html
from autograder._report.text import answer_text
from autograder.otter_plugin import _Graded

CODE = "def half(n):\n    return n / 2\n\ndef f(z):\n    return half(z +\n        1)"
BLOCKS = [
    {"where": "helpers.py", "line": 7, "end_line": 8},
    {"where": "cell 5", "line": 2, "end_line": 4},
]
DIVIDES = span("helpers.py", 8, 11, 16, "This needs `//`.")


def wrong(**fields):
    return answer(**{"score": 0.0, "code": CODE, "blocks": BLOCKS, "outputs": "a"} | fields)


def page(answer):
    return BeautifulSoup(answer_html(answer), "html.parser")


def marks(page):
    return [(mark.parent.get("data-line"), mark.text) for mark in page.select("mark")]


def test_numbers_are_those_of_the_cell_or_the_file(tmp_path):
    make_course(tmp_path, DOUBLE, DOUBLE_CHECKS)
    files = {
        "ida/hw.ipynb": notebook(
            "from tools import times", "print(1)\n\n\ndef double(x):\n    return times(x, 2)"
        ),
        "ida/tools.py": "# Mine\n\ndef times(a, b):\n\n    return a[0] * b",
    }
    stored = grade(tmp_path, "hw", files, cwd=tmp_path)["ida"]["questions"]["double"]
    assert "in tools.py, line 5" in stored["diagnosis"]
    shown = BeautifulSoup((tmp_path / "out/feedback/ida.html").read_text(), "html.parser")
    assert marks(shown) == [("5", "a[0]")]
    lines = {line.text.strip(): line["data-line"] for line in shown.select("[data-line]")}
    assert (lines["def double(x):"], lines["def times(a, b):"]) == ("4", "3")
    assert {it["data-where"] for it in shown.select(".from")} >= {"cell 2", "tools.py"}
    assert shown.select_one(".listing .keyword")
    assert "return 2 * x" not in shown.text


def test_each_span_is_marked_with_its_note_beneath():
    spans = [DIVIDES, span("cell 5", 3, 16, 9, "One too many.", end_line=4)]
    shown = page(wrong(spans=spans))
    assert marks(shown) == [("8", "n / 2"), ("3", "z +"), ("4", "1")]
    notes = [
        (it.find_previous_sibling()["data-line"], it.text.strip()) for it in shown.select(".said")
    ]
    assert notes == [("8", "This needs //."), ("4", "One too many.")]
    assert answer_text(wrong(spans=spans)).splitlines()[:10] == [
        "In helpers.py, line 8:",
        "        return n / 2",
        "               ^^^^^",
        "    This needs `//`.",
        "In cell 5, line 3:",
        "        return half(z +",
        "                    ^^^",
        "            1)",
        "            ^",
        "    One too many.",
    ]


def test_carets_stand_under_tabs_and_wide_letters():
    code, blocks = "\t長さ = n / 2", [{"where": "cell 1", "line": 1, "end_line": 1}]
    text = answer_text(wrong(code=code, blocks=blocks, spans=[span("cell 1", 1, 6, 11)]))
    assert text.splitlines()[1:3] == ["        長さ = n / 2", "               ^^^^^"]


def test_spans_may_overlap_be_empty_or_lie_outside_the_code():
    spans = [DIVIDES, span("helpers.py", 8, 13, 99), span("cell 5", 2, 4, 4)]
    odd = wrong(spans=[*spans, span("cell 9", 1, 0, 3, "Set it first.")])
    assert marks(page(odd)) == [("8", "n / 2"), ("2", "f")]
    for text in (page(odd).text, answer_text(odd)):
        assert "In cell 9, line 1: Set it first." in text


def test_a_result_without_blocks_still_shows_and_marks_its_cause():
    cause = Finding("raises", "It raises{place}.").at(Place("helpers.py", 8, "return n / 2"))
    shown = page(answer(0.0, code=CODE, cause=cause))
    assert marks(shown) == [(None, "return n / 2")]
    assert shown.select_one(".listing").text == CODE + "\n"


@pytest.mark.parametrize(
    "code", ["x = '</pre><script>a</script>' # <b>", '"""open\n\n<i>\x0c\n', "%time f(?$\n\\", "\n"]
)
def test_any_code_stays_as_it_is(code):
    hostile = '"><script>'
    blocks = [{"where": hostile, "line": 1, "end_line": 9}]
    shown = page(wrong(code=code, blocks=blocks, spans=[span(hostile, 1, 2, 12, hostile)]))
    assert "".join(line.text for line in shown.select("[data-line]")) == code + "\n"
    assert not shown.select("script, i, .listing b")


def test_right_code_is_left_plain():
    assert not page(answer(code=CODE, blocks=BLOCKS)).select(".listing")


def test_gradescope_and_otter_quote_the_span_and_nothing_of_staffs():
    secrets = {"repair": "+SECRET", "doubtful": span("cell 5", 3, 4, 10, "SECRET")}
    suggested = wrong(**suggestion(4.0, spans=[DIVIDES], **secrets))
    suggested["message"] = answer_text(suggested)
    on_gradescope = results_json(result({"f": suggested}), Preview())
    assert on_gradescope["score"] == 4
    with pytest.raises(CheckFailed) as failure:
        _Graded(suggested).run_check(0)
    for text in (json.dumps(on_gradescope), str(failure.value)):
        assert text.count("^") == len("n / 2")
        assert not [word for word in ("SECRET", "half(z", "provisional", "marker") if word in text]
