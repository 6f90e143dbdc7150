"""Marking in Chromium, with no mouse."""

import signal

from marking_app import App
from marking_class import ANSWERS, feedback, graded_desk, grades
from playwright.sync_api import expect
from ta_desk import RIGHT, work

expect.set_options(timeout=30_000)


def shows(page, answer, score):
    expect(page.locator("#answer")).to_contain_text(answer)
    expect(page.locator("#score")).to_have_text(f"{score} / 10")


def is_saved(page):
    expect(page.locator("#status")).to_contain_text("Saved")


def tab_to(page, text):
    for _ in range(60):
        page.keyboard.press("Tab")
        if text in page.evaluate("document.activeElement.textContent"):
            return page.keyboard.press("Enter")
    raise AssertionError(f"Tab never reaches {text}.")


def test_a_mark_takes_two_keys(app, open_tab):
    page = open_tab(app.link)
    tab_to(page, "Mark why")
    shows(page, "It is linear.", "\N{EN DASH}")
    page.keyboard.type("fn1n12n")  # Faster than the pages come.
    expect(page.locator("main")).to_contain_text("Every answer is marked")
    assert grades(app, "why") == {"101": 10, "102": 8, "103": 3}
    assert "\N{MINUS SIGN}5 No reason is given" in feedback(app, "103")


def test_a_comment_an_adjustment_and_undo(app, open_tab):
    page = open_tab(app.link + "next/why")
    page.keyboard.type("1cNot **quite** $x^2$, 1 n")
    page.keyboard.press("Escape")
    page.keyboard.type("a-0,5")
    page.keyboard.press("Control+Enter")
    shows(page, "Two times x.", "\N{EN DASH}")
    assert grades(app, "why")["101"] == 7.5
    assert "Not quite x2, 1 n" in feedback(app, "101")
    page.keyboard.type("12u")
    shows(page, "Two times x.", "8")
    expect(page.locator("[data-key='2']")).not_to_be_checked()
    page.keyboard.type("uu")
    shows(page, "It is linear.", "8")
    assert grades(app, "why") == {"101": 8, "102": None, "103": None}


def test_an_item_is_added_and_changed_while_marking(app, open_tab):
    page = open_tab(app.link + "next/why")
    page.keyboard.type("iToo long")
    page.keyboard.press("Tab")
    page.keyboard.type("1\n")
    expect(page.locator(".items")).to_contain_text("Too long")
    page.keyboard.type("3n3")
    shows(page, "Two times x.", "9")
    page.keyboard.type("e")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    form = page.locator("#editing form").nth(2)
    expect(form).to_contain_text("A change applies to 2 students.")
    page.keyboard.press("Tab")
    page.keyboard.type("4\n")
    shows(page, "Two times x.", "6")
    assert grades(app, "why") == {"101": 6, "102": 6, "103": None}


def test_reload_and_back_show_what_is_stored(app, open_tab):
    page = open_tab(app.link + "next/why")
    page.keyboard.type("1n2")
    shows(page, "Two times x.", "5")
    page.reload()
    expect(page.locator("[data-key='2']")).to_be_checked()
    page.go_back()
    shows(page, "It is linear.", "8")
    page.keyboard.type("2")
    shows(page, "It is linear.", "3")
    page.go_forward()
    shows(page, "Two times x.", "5")
    page.keyboard.press("ArrowRight")
    shows(page, "A guess.", "\N{EN DASH}")
    assert grades(app, "why") == {"101": 3, "102": 5, "103": None}


def test_a_mark_that_was_refused_holds_the_page(app, open_tab):
    page = open_tab(app.link + "next/why", refusals=[400])
    page.keyboard.type("alots")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_contain_text("Not saved. The adjustment must be a number")
    shows(page, "It is linear.", "\N{EN DASH}")
    tab_to(page, "Show what is stored")
    expect(page.locator("#adjustment")).to_have_value("")


def test_two_markers_at_once(app, open_tab):
    first = open_tab(app.link + "next/why", refusals=[409])
    second = open_tab(app.add_marker("Second") + "next/why", refusals=[400])
    shows(first, "It is linear.", "\N{EN DASH}")
    shows(second, "Two times x.", "\N{EN DASH}")
    first.keyboard.type("1n")
    shows(first, "A guess.", "\N{EN DASH}")
    second.keyboard.type("2n")
    expect(second.locator("main")).to_contain_text("has one open")

    second.locator("article a.button").last.click()
    expect(second.locator("#answer")).to_contain_text("has this answer open")
    second.keyboard.type("0")
    is_saved(second)
    first.keyboard.type("fn")
    expect(first.locator("#status")).to_contain_text("Second changed this meanwhile. why: gave 0")
    assert grades(app, "why")["103"] == 0
    tab_to(first, "Save mine anyway")
    is_saved(first)
    assert grades(app, "why") == {"101": 8, "102": 5, "103": 10}
    second.keyboard.type("u")
    expect(second.locator("#status")).to_contain_text("has overwritten your last one")
    shows(second, "Two times x.", "\N{EN DASH}")
    assert grades(app, "why") == {"101": 8, "102": None, "103": 10}
    second.keyboard.type("u")
    expect(second.locator("#status")).to_contain_text("Your last change cannot be undone")
    history = app.student("103").select("#history li b")
    assert [it.text for it in history][1] == "Second" and len(history) == 2


def test_every_mark_shown_as_saved_outlives_a_kill(tmp_path, open_tab):
    answers = {str(id): work(RIGHT, answer=f"Answer {id}.") for id in range(101, 109)}
    desk = graded_desk(tmp_path, answers)
    with App(tmp_path / "out") as app:
        page = open_tab(app.link + "next/why", refusals=["ERR_CONNECTION", "ERR_EMPTY_RESPONSE"])
        page.keyboard.type("1n" * 5 + "2")
        shows(page, "Answer 106.", "5")
        is_saved(page)
        app.stop(signal.SIGKILL)
        page.keyboard.type("1n")
        expect(page.locator("#status")).to_contain_text("Not saved")
        desk.grade()
        stored = [row["why"] for row in desk.rows("out/grades.csv")]
        assert stored == ["8"] * 5 + ["5", "unmarked", "unmarked"]
        app.start()
        shows(page, "Answer 106.", "3")  # The page has tried again by itself.
        page.keyboard.type("nf")
        shows(page, "Answer 107.", "10")


def test_alike_answers_are_marked_together_or_alone(tmp_path, open_tab):
    blank = work(RIGHT, answer="")
    graded_desk(tmp_path, ANSWERS | {"102": ANSWERS["101"], "104": blank, "105": blank})
    with App(tmp_path / "out") as app:
        page = open_tab(app.link + "next/why")
        page.keyboard.type("1nfn0")
        shows(page, "No answer was found.", "0")
        tab_to(page, "Mark one of them alone")
        tab_to(page, "104")
        expect(page.locator("#answer")).to_contain_text("for this student alone")
        page.keyboard.type("2")
        shows(page, "No answer was found.", "5")
        assert grades(app, "why") == {"101": 8, "102": 8, "103": 10, "104": 5, "105": 0}


def test_the_sheet_is_filled_in_from_the_front_page(app, desk, open_tab):
    page = open_tab(app.link, refusals=[400])
    page.set_input_files("[name=sheet]", desk.path / "sheet.csv")
    page.click("text=Fill in the sheet")
    expect(page.locator("#status")).to_contain_text("Nothing was exported.")
    expect(page.locator("#status")).to_contain_text("tick “Go on with unmarked answers”")
    page.click("#status >> text=Close")
    expect(page.locator("#status")).to_be_empty()
    page.goto(app.link + "next/why")
    page.keyboard.type("fn1n2n")
    page.click("text=Go to the overview")
    page.set_input_files("[name=sheet]", desk.path / "sheet.csv")
    with page.expect_download() as download:
        page.click("text=Fill in the sheet")
    expect(page.locator("#report")).to_contain_text("for 3 of 3 students: filled-sheet.csv")
    assert desk.export()[1] == grades(app)
    assert download.value.path().read_bytes() == (desk.path / "upload.csv").read_bytes()


def test_full_marks_drop_an_adjustment(app, open_tab):
    page = open_tab(app.link + "next/why")
    page.keyboard.type("a-2\n")
    shows(page, "It is linear.", "8")
    page.keyboard.type("f")
    shows(page, "It is linear.", "10")


def test_a_double_click_acts_once_and_unsent_text_is_pointed_out(app, open_tab):
    page = open_tab(app.link + "code")
    page.click("text=All their code")
    page.fill("[name=cost]", "1")
    page.locator("button[name=except]").first.dblclick(delay=80)
    expect(page.locator("#status")).to_contain_text("another form is not saved yet")
    expect(page.locator("[name=cost]")).to_have_value("1")
    page.click("text=Set for")
    expect(page.locator("#status")).to_have_text("Saved. It applies to 1 student.")
    assert grades(app, "double") == {"101": 10, "102": 5, "103": 9}
