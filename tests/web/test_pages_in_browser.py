import io

import pytest
from matplotlib.figure import Figure
from support import run
from synthetic_class import MEAN, MODEL_ANSWER, Given, gradebook, missing, unreadable, work
from synthetic_records import answer

from autograder._checks.findings import quoted
from autograder._folders import write_whole
from autograder._markup import MATH_CSS, render_markdown
from autograder._model.decisions import TOTAL
from autograder._model.results import note
from autograder._web.pages import write_feedback_pages, write_staff_pages

HOSTILE = "\"'></pre></title><img src=//a.test/x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


@pytest.fixture
def page(browser):
    """A tab that fails the test if it logs anything, opens a dialog or asks for a network URL."""
    page = browser.new_page(offline=True)
    faults = []
    for event in ("console", "pageerror", "requestfailed"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda it: it.url.startswith("file:") or faults.append(it.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    def show(path, *works, **record):
        book = gradebook(*works, **record)
        write_feedback_pages(book, tmp_path)
        write_staff_pages(book, tmp_path, [])
        page.goto((tmp_path / path).as_uri())
        return " ".join(page.inner_text("body").split())

    return show


def listed(page, selector):
    return page.locator(f"#list > :not([hidden]) {selector}").all_text_contents()


def test_feedback_explains_the_score(show, page):
    nll = answer(0, MEAN, "def nll(beta): ...", "got 1\nexpected 2", follow_through=["sigmoid"])
    nll["findings"] = [quoted("tip", "It changes `beta` in place.")]
    marks = {"nll": Given(2.5, "Right idea."), "why": Given(4, "Say why.")}
    text = show("feedback/a.html", work("a", nll=nll, marks=marks, days_late=1))
    for expected in [
        "14.85 / 25 16.5 earned \N{MINUS SIGN} 1.65 late penalty 1 day late: 10% off.",
        MEAN,
        "a correct sigmoid",
        "It changes beta in place.",
        "def nll(beta): ...",
        "Staff set this score to 2.5; the checks gave 0. Right idea.",
        "It diverges",
        "Say why.",
    ]:
        assert expected in text
    assert not page.is_visible(".checks pre")
    page.click("details:has(.checks pre) > summary")
    assert page.inner_text(".checks pre") == "got 1\nexpected 2"
    assert MODEL_ANSWER[:20] not in page.content()


def test_unmarked_and_unreviewed_work_is_not_a_zero(show):
    text = show("feedback/a.html", work("a"))
    assert "20 / 25 so far" in text
    assert "why unmarked / 5" in text
    text = show("feedback/b.html", unreadable("b"))
    assert "No score yet" in text
    assert "hw.ipynb is empty." in text
    assert "0 /" not in text


def test_a_total_from_staff_stands_for_work_that_never_ran(show):
    marks = {TOTAL: Given(18, "Marked from the PDF.")}
    student = unreadable("b", marks)
    text = show("feedback/b.html", student)
    assert "18 / 25 Staff set the total to 18" in text
    assert "Marked from the PDF." in text
    assert "Median 20 Mean 20" in show("report.html", student, work("a"))


@pytest.mark.parametrize("path", ["feedback/a.html", "written/why.html", "report.html"])
def test_pages_fit_a_phone(show, page, path):
    page.set_viewport_size({"width": 360, "height": 700})
    wide = "x" * 300
    show(path, work("a", name=wide, nll=answer(0, wide, wide), text=f"${'x+' * 99}x$ {wide}"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("path", ["feedback/a #?%&'é.html", "written/why.html", "report.html"])
def test_hostile_text_stays_text(show, page, path):
    tips = [quoted("tip", HOSTILE)]
    nll = answer(0, f"`{HOSTILE}` {HOSTILE}", HOSTILE, f"{HOSTILE}\n\ud800", findings=tips)
    marks = {"why": Given(1, HOSTILE, is_on_another_answer=True)}
    student = work("a #?%&'é", name=HOSTILE, nll=nll, text=HOSTILE, marks=marks)
    student.result["findings"].append(note(HOSTILE))
    other = work("b", nll=answer(0, code=HOSTILE, outputs="x"))
    assert HOSTILE in show(path, student, other, notes=[HOSTILE])
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == (0 if path.startswith("feedback") else 1)
    if not path.startswith("feedback"):
        page.locator("#list a").first.click()
        assert page.title().startswith(f"Feedback for {HOSTILE}")


def test_the_table_sorts_and_searches(show, page):
    show(
        "report.html",
        work("s1", name="Zoë Synthetic"),
        missing("s2"),
        work("s9", marks={TOTAL: Given(9.5)}),
        work("s10", nll=answer(0)),
    )
    for heading, order in [
        ("Final", "s9 s10 s1 s2"),
        ("Final", "s1 s10 s9 s2"),
        ("Student", "s1 s2 s9 s10"),
    ]:
        page.get_by_role("button", name=heading).click()
        assert listed(page, "td:first-child") == order.split()
    for query, found in [("synth ZOE", ["s1"]), ("missing", ["s2"]), ("nll", ["s10"]), ("?", [])]:
        page.fill("#search", query)
        assert listed(page, "td:first-child") == found
        assert page.inner_text("#shown") == f"{len(found)} of 4"


def test_a_written_page_shows_answers_beside_the_model(show, page, tmp_path):
    image = io.BytesIO()
    Figure(figsize=(2, 1), dpi=50).savefig(image, format="png")
    write_whole(tmp_path / "figures/a.png", image.getvalue())
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7" onload="alert(1)"/>'
    write_whole(tmp_path / "figures/b.svg", svg)
    text = show(
        "written/why.html",
        work("007", figures=["a.png", "b.svg"]),
        work("changed", marks={"why": Given(3, is_on_another_answer=True)}),
        *(work(f"s{n}", marks={"why": Given(5)}) for n in range(30)),
    )
    widths = "Promise.all([...document.images].map(it => it.decode().then(() => it.naturalWidth)))"
    assert page.evaluate(widths) == [100, 7]
    assert MODEL_ANSWER[:20] in text
    assert "the mark must be confirmed" in page.locator("article").nth(1).text_content()
    page.locator("article").last.scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 0
    assert page.locator("aside").bounding_box()["y"] >= 0
    page.check("#pending")
    assert listed(page, ".id") == ["007", "changed"]


def test_a_class_of_nobody(show):
    assert "Nobody has a score yet." in show("report.html")


def test_aligned_equations_line_up(page):
    latex = r"$$\begin{aligned} a + b + c &= d \\ e &= f + g + h \end{aligned}$$"
    page.set_content(f"<!doctype html><style>{MATH_CSS}</style>{render_markdown(latex)}")
    first, second = (it.bounding_box() for it in page.locator("mo", has_text="=").all())
    assert first["x"] == pytest.approx(second["x"], abs=1)
    assert first["y"] < second["y"]


def test_the_demos_pages(page, tmp_path):
    run("demo", "--students", 8, "--out", tmp_path / "demo", cwd=tmp_path)
    graded = tmp_path / "demo/term/hw2"
    for path in [*graded.glob("written/*.html"), *sorted(graded.glob("feedback/*.html"))[:5]]:
        page.goto(path.as_uri())
        assert page.locator(".card").count() > 1
    page.goto((graded / "report.html").as_uri())
    assert page.locator("#mistakes .group").count() > 0
    page.locator("#questions a").first.click()
    assert page.locator("article .prose").count() > 0
    page.go_back()
    page.locator("#list a").first.click()
    assert page.title().startswith("Feedback for")
