"""Keeping a mark, undo and redo, with the buttons that a marker presses."""

import pytest
from playwright.sync_api import expect
from records.staff import Marker
from ta_desk import RIGHT, work

expect.set_options(timeout=30_000)


@pytest.fixture
def tab(browser):
    """Its clock can be put forward, to the page's next refresh."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.clock.install()
        yield page
    assert faults == []


def open_answer(tab, marker, id):
    tab.goto(marker.app.link + marker.answer_link(id).split("/", 2)[2])


def rewrite(desk, answer, upload):
    desk.canvas("later.zip", {"101": (upload, work(RIGHT, answer=answer))})
    desk.grade("later.zip")


def test_the_refresh_offers_no_keeping_beside_the_old_answer(desk, marker, tab):
    marker.mark("101", "Full marks")
    open_answer(tab, marker, "101")
    rewrite(desk, "Second words.", 2)
    tab.clock.fast_forward(21_000)
    expect(tab.locator("#status")).to_contain_text("This work has been graded anew.")
    expect(tab.locator("#answer")).to_contain_text("Words of 101.")
    expect(tab.get_by_role("button", name="Keep the mark")).to_have_count(0)

    tab.get_by_role("button", name="Show the new answer").click()
    expect(tab.locator("#answer")).to_contain_text("Second words.")
    tab.get_by_role("button", name="Keep the mark").click()
    expect(tab.locator("#status")).to_contain_text("Kept 1 mark.")
    assert desk.scores()["101"] == 20


def test_keeping_a_mark_after_a_regrade_shows_the_new_answer_first(desk, marker, tab):
    marker.mark("101", "Full marks")
    rewrite(desk, "Second words.", 2)
    open_answer(tab, marker, "101")
    rewrite(desk, "Third words.", 3)
    tab.get_by_role("button", name="Keep the mark").click()
    expect(tab.locator("#answer")).to_contain_text("Third words.")
    expect(tab.locator("#status")).to_contain_text("Not saved.")
    assert "1 mark to confirm" in desk.export("--allow-unmarked", ok=False)[0]

    tab.clock.fast_forward(1000)  # Sooner, it would be taken for a double click.
    tab.get_by_role("button", name="Keep the mark").click()
    expect(tab.locator("#status")).to_contain_text("Kept 1 mark.")
    assert desk.scores()["101"] == 20


def test_undo_shows_whom_it_moves_and_redo_brings_them_back(desk, marker, tab):
    other = Marker(marker.app, marker.app.add_marker("Synthetic Second"))
    open_answer(tab, marker, "101")
    tab.locator("#adding summary").click()
    tab.locator("#add-item [name=text]").fill("Vague")
    tab.locator("#add-item [name=points]").fill("2")
    tab.get_by_role("button", name="Add", exact=True).click()
    expect(tab.locator(".items")).to_contain_text("Vague")
    other.mark("102", "Vague")
    other.mark("103", "Vague")
    tab.clock.fast_forward(21_000)
    expect(tab.locator("#left")).to_have_text("1 left to mark")

    tab.locator("#undo button").click()
    expect(tab.locator("#status")).to_contain_text("That would change the points of 2 students")
    expect(tab.locator("#status")).to_contain_text("(103): why 8 -> none")
    assert [row["why"] for row in marker.grades().values()] == ["unmarked", "8", "8"]
    tab.clock.fast_forward(21_000)
    tab.get_by_role("button", name="Undo anyway").click()
    expect(tab.locator("#left")).to_have_text("3 left to mark")

    tab.locator("#redo button").click()
    expect(tab.locator("#status")).to_contain_text("Redone.")
    assert desk.scores() == {"101": 10, "102": 13, "103": 8}
