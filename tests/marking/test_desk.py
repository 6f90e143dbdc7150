"""The page on which an answer is marked, and the lists that lead to it, in Chromium."""

import base64
import io
import json
import shutil

import pytest
from marking_app import App, words
from marking_class import graded_desk, grades, hand_in, mark
from PIL import Image
from playwright.sync_api import expect
from records.in_process import AppInProcess
from ta_desk import RIGHT, work

from autograder._services.opening import open_class
from autograder._store.database import ResultsFolder

expect.set_options(timeout=30_000)

LAPTOP = {"width": 1366, "height": 680}
ITEMS = {f"Item {number}, whose text takes more than one line": -0.5 for number in range(1, 16)}
PEOPLE = {
    "101": ("Synthetic Zoë Łódź", "A", {"login": "zl17"}),
    "102": ("Synthetic Bo", "B", {"email": "bo@example.org"}),
    "103": ("Synthetic Al", "A", {}),
    "104": ("Synthetic Cy", "B", {}),
}
IN_AN_ADDRESS = "<a href='https://example.org/<pre><code>x</code></pre>'>a link</a>"


def with_plot():
    """Its figure comes after the code and a long log."""
    plot = io.BytesIO()
    Image.effect_mandelbrot((480, 320), (-2, -1, 1, 1), 20).save(plot, "png")
    data = {"image/png": base64.b64encode(plot.getvalue()).decode()}
    log = "".join(f"step {number}\n" for number in range(200))
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": log},
        {"output_type": "display_data", "metadata": {}, "data": data},
    ]
    notebook = json.loads(work(RIGHT, answer=f"The loss falls. {IN_AN_ADDRESS}"))
    code = "for step in range(200):\n    print('step', step)  # <b>"
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1}
    notebook["cells"].append(cell | {"source": code, "outputs": outputs})
    return json.dumps(notebook).encode()


def name_students(folder):
    graded = open_class(ResultsFolder(folder))
    with graded.changing() as change:
        roll = graded.records.roll
        for id, (name, section, aliases) in PEOPLE.items():
            roll.students[id].update(name=name, sections=[section])
            roll.students[id]["aliases"].update(aliases)
        change.writer.put_class(graded.records.assignment, roll)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    texts = {"102": "A naïve guess.", "103": "Twice x.", "104": "It is linear."}
    answers = {"101": with_plot()} | {id: work(RIGHT, answer=it) for id, it in texts.items()}
    desk = graded_desk(tmp_path_factory.mktemp("desk"), answers, marking=f", rubric={ITEMS}")
    name_students(desk.path / "out")
    return desk.path / "out"


@pytest.fixture
def app(graded, tmp_path):
    with App(shutil.copytree(graded, tmp_path / "out")) as app:
        yield app


def shows(page, text):
    expect(page.locator("#answer")).to_contain_text(text)


def is_saved(page):
    expect(page.locator("#status")).to_contain_text("Saved")


def test_the_answer_gets_the_window_and_its_figure_comes_first(app, open_tab):
    page = open_tab(app.link + "next/why", viewport=LAPTOP)
    prose, figure = page.locator("#answer > .prose"), page.locator("#answer img")
    assert prose.bounding_box()["width"] > 920
    expect(page.locator("[data-key=n]")).to_be_in_viewport(ratio=1)
    expect(figure).to_be_in_viewport(ratio=1)
    expect(figure).to_have_js_property("width", 480)
    assert figure.bounding_box()["y"] < prose.locator(".listing").bounding_box()["y"]
    figure.click()
    assert figure.bounding_box()["width"] > 920 and len(page.context.pages) == 1
    page.keyboard.type("z")
    assert figure.bounding_box()["width"] == 480

    assert prose.locator(".keyword").first.inner_text() == "for"
    assert "# <b>" in prose.inner_text()
    assert prose.get_by_text("a link").get_attribute("href").endswith("<code>x</code></pre>")
    assert "step 199" in prose.inner_text() and "step 7" not in prose.inner_text()
    page.click("text=The first 197 lines")
    assert "step 7" in prose.inner_text()

    page.keyboard.type("qmn")  # The fifteenth item has a key too.
    shows(page, "A naïve guess.")
    expect(page.locator("#asked h2").last).to_be_hidden()
    page.reload()
    expect(page.locator("#asked h2").last).to_be_hidden()
    page.keyboard.type("q")
    expect(page.locator("#asked h2").last).to_be_visible()
    assert grades(app, "why")["101"] == 9.5

    page.goto(app.link + "students")
    page.click("text=Zoë")
    expect(page.locator("#work .numbered .keyword").first).to_have_text("def")
    page.click("#work img")
    assert page.locator("#work img").bounding_box()["width"] > 480


def test_an_item_is_edited_in_place_and_a_double_click_marks_nothing(app, open_tab):
    page = open_tab(app.link + "next/why", viewport=LAPTOP)
    row, form = page.locator(".items li").nth(1), page.locator("#editing form").nth(1)
    page.locator(".in-place summary").nth(1).dblclick()
    assert abs(form.bounding_box()["y"] - row.bounding_box()["y"]) < 20
    form.locator("[name=text]").fill("Dropped words")
    form.get_by_role("button", name="Cancel").click()
    expect(page.locator("form[data-edits]")).to_have_count(0)

    page.locator(".in-place summary").nth(1).click()
    form.locator("[name=text]").fill("Vague")
    box = form.get_by_role("button", name="Change").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 10)
    expect(row).to_contain_text("Vague")
    page.mouse.down(click_count=2)  # By now an item lies under the pointer.
    page.mouse.up(click_count=2)
    expect(page.locator("[name=item]:checked")).to_have_count(0)

    page.locator(".in-place summary").first.click()
    page.get_by_role("button", name="Remove").click()
    expect(row).to_contain_text("Item 3,")
    expect(row.locator("kbd")).to_have_text("3")
    assert set(grades(app, "why").values()) == {None}


def test_a_comment_is_reused_and_undone_whole(app, open_tab):
    mark(app, "102", "1", comment="Say why.")
    mark(app, "103", "1", comment="Say why.")
    mark(app, "104", "1", comment="Déjà vu.")
    page = open_tab(app.link + "next/why")
    comment = page.locator("#comment")
    page.keyboard.type("1c")
    for part in ("Too", " short", "!"):
        page.keyboard.type(part)
        expect(page.locator("#preview")).to_contain_text(part)
    page.keyboard.press("Escape")
    page.keyboard.type("u")
    expect(comment).to_have_value("")
    expect(page.locator("#score")).to_have_text("9.5 / 10")
    page.keyboard.type("r")
    expect(comment).to_have_value("Too short!")
    assert len(app.student("101").select("#history li:-soup-contains('Too')")) == 3
    page.keyboard.type("us")
    expect(page.locator("#comments button")).to_have_text(["Say why.", "Déjà vu."])
    page.keyboard.type("deja\n")
    expect(page.locator("#preview")).to_have_text("Déjà vu.")
    page.keyboard.type("s")
    for key in ("Backspace", "ArrowDown", "w", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#preview p")).to_have_text(["Déjà vu.", "Say why."])


def test_students_are_searched_filtered_and_sorted(app, open_tab):
    mark(app, "102", "f")
    mark(app, "103", "1", "2", "3", adjustment="-8")
    page = open_tab(app.link + "students")
    rows = page.locator("tbody tr:visible")
    for typed, found in (("ZOE lodz", "101"), ("zl17", "101"), ("bo@example", "102")):
        page.goto(app.link + "students")
        page.fill("#search", typed)
        expect(rows).to_contain_text([found])
        expect(page.locator("output")).to_have_text("1 of 4 students")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("output")).to_have_text("1 student")
    page.click("text=Show all")
    page.get_by_role("button", name="Score").press("Enter")
    expect(rows.locator("td b")).to_have_text(["10", "10", "10.5", "20"])
    page.get_by_role("button", name="Score").click()
    page.get_by_role("button", name="Undo").click()  # It replaces the page.
    expect(page.locator("#status")).to_contain_text("Undone")
    page.go_back()
    expect(page.locator("th[aria-sort=descending]")).to_contain_text("Score")
    expect(rows.locator("td b")).to_have_text(["20", "10", "10", "10"])
    page.select_option("[name=section]", "B")
    expect(rows).to_have_count(2)
    page.select_option("[name=status]", "to_mark")
    expect(rows).to_have_text([rows.filter(has_text="104").inner_text()], use_inner_text=True)

    app.submit(app.page().select_one("#names"), hide="")
    assert "zl17" not in str(app.page("students"))
    for path in ("students", "answers/why"):
        assert app.page(f"{path}?search=zl17").output.text == "0 students"


def test_one_markers_work_is_found_and_the_arrows_follow_it(app, open_tab):
    second = open_tab(app.add_marker("Second") + "next/why")
    second.keyboard.type("fnn0n1")
    shows(second, "It is linear.")
    expect(second.locator("#sum")).to_contain_text("Marked by Second")
    page = open_tab(app.link + "answers/why")
    expect(page.locator("#markers tbody tr > *")).to_have_text(["Second", "3", "6.5"])
    page.fill("#search", "NAIVE")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("article")).to_contain_text(["A naïve guess."])
    page.click("#markers a")
    expect(page.locator("article .by")).to_have_text(["Marked by Second"] * 3)
    page.select_option("[name=section]", "A")
    expect(page.locator("article")).to_have_count(2)
    page.select_option("[name=order]", "lowest")
    expect(page.locator("article").first).to_contain_text("Twice x.")
    page.locator("article a.button").first.click()
    expect(page.locator("#following")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.type("1")
    is_saved(page)
    page.keyboard.press("ArrowRight")
    shows(page, "The loss falls.")
    expect(page.locator("[data-key^=Arrow]")).to_have_count(0)  # The other is no longer Second's.
    page.click("text=Clear the filter")
    expect(page.locator("#following")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    shows(page, "A naïve guess.")


def test_a_marker_is_led_only_to_their_own_students(tmp_path):
    texts = {"101": "Shared.", "102": "Shared.", "103": "Only in A.", "104": "Only in B."}
    graded_desk(tmp_path, {id: work(RIGHT, answer=it) for id, it in texts.items()})
    name_students(tmp_path / "out")
    app = AppInProcess(tmp_path / "out")
    link = app.add_marker("Synthetic Marker")
    app.submit(app.member_page("Synthetic Marker").select_one("#member"), section="B")
    page = app.page(link + "next/why")
    assert "(102)" in words(page.select_one("#answer h2"))
    assert words(page.select_one("#left")) == "2 left to mark"
    assert not page.select("[data-key=ArrowLeft]")
    assert "Only in B." in words(app.page(page.select_one("[data-key=ArrowRight]")["href"]))
    app.submit(page.select_one("#mark"), item="full")
    assert grades(app, "why") == {"101": None, "102": 10, "103": None, "104": None}

    listed = app.page(link + "answers/why")
    assert [it.text for it in listed.select("article a.button")] == ["Read", "Mark"] * 2
    others = app.follow(listed, "Read")
    assert "in none of your sections" in words(others) and not others.select("main form")


def test_a_changed_answer_rejoins_the_queue(tmp_path, open_tab):
    desk = graded_desk(tmp_path, {"101": work(RIGHT)})
    with App(tmp_path / "out") as app:
        mark(app, "101", "1")
        assert "Every answer is marked" in app.page("next/why").text
        hand_in(desk, {"101": work(RIGHT, answer="A second thought.")}, "again.zip", upload=2)
        assert "changed since" in app.page("answers/why?only=changed").article.text
        page = open_tab(app.link + "next/why")
        expect(page.locator("#left")).to_have_text("1 left to mark")
        page.keyboard.type("kn")
        expect(page.locator("main")).to_contain_text("Every answer is marked")
