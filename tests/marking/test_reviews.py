"""All who are held for one cause are read on one page, and settled in one action."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from marking_app import App, words
from marking_class import feedback, graded_desk, grades, matters
from playwright.sync_api import expect
from synthetic_records import add_hold, amend
from ta_desk import RIGHT, work

from autograder._checks.findings import quoted

OTHER = "def double(x):\n    return x + x  # <script>alert(1)</script>"
CODE = {"101": RIGHT, "102": RIGHT, "103": OTHER, "104": RIGHT, "105": RIGHT}
TRIPLE = 'hw.question(solutions.triple, points=4).matches([(1.0,)], name="one")'
DIFFERS = "The tests of `double` pass, but its results are not the solution's."


def differing(outputs):
    hold = quoted("results_differ", DIFFERS, outputs)
    return hold.but(effect="hold", questions=("double",), detail="It differs for negative `x`.")


@pytest.fixture
def desk(tmp_path):
    desk = graded_desk(tmp_path, {id: work(code) for id, code in CODE.items()}, written=0)
    add_hold(tmp_path / "out", ["101", "102", "103"], differing("aaaa"))
    add_hold(tmp_path / "out", ["104"], differing("bbbb"))
    return desk


def group_page(app):
    return app.follow(app.page(), "Read and settle all")


def settle(app, ok=True, **typed):
    return app.submit(group_page(app).select_one("#settle"), ok, **{"reason": "Read."} | typed)


def scores(app):
    return list(grades(app).values())


def test_holds_are_grouped_by_id_with_their_code(desk, app):
    said = desk.grade()
    assert "3 submissions to review" in said and "1 submission to review" in said
    page = group_page(app)
    common, other = page.select(".held")
    assert "2 students with this same code" in words(common) and "(104)" not in page.main.text
    assert "<script>alert(1)</script>" in other.text and not other.script
    own = app.student("104")
    assert "return 2 * x" in own.select_one("#code-double").text
    assert "1 student held" in app.follow(own, "Everyone who is held for this").h1.text


def test_a_group_keeps_the_checks_points_in_one_action(desk, app):
    address = group_page(app).select_one("#settle")["action"]
    assert "Give a reason" in settle(app, ok=False, keep="", reason="")
    assert "3 students" in settle(app, keep="", reason="The handout *allows* it.")
    assert scores(app) == [10, 10, 10, None, 10]
    assert "The handout allows it." in feedback(app, "102")
    assert "kept the checks' points" in words(app.student("103").select_one("#history"))
    assert app.page(address).select_one("#matters")
    app.submit(app.page().select_one("#undo"))
    assert scores(app) == [None, None, None, None, 10]


def test_typed_points_spare_a_students_own_points_and_comment(desk, app):
    app.submit(app.student("101").select_one("#overrides"), **{"reason:double": "See me."})
    own = {"points:double": "9", "reason:double": "Nearly."}
    app.submit(app.student("103").select_one("#overrides"), **own)
    assert "Type the points" in settle(app, ok=False)
    assert "Points are typed" in settle(app, ok=False, keep="", **{"points:double": "3"})
    assert "from 0 to 10" in settle(app, ok=False, **{"points:double": "11"})
    assert "2 students" in settle(app, **{"points:double": "0"})
    assert desk.export()[1] == {"101": 0, "102": 0, "103": 9}
    assert "See me. Read." in feedback(app, "101")


def test_only_the_group_that_was_shown_is_settled(desk, app):
    changes = [
        lambda: add_hold(desk.path / "out", ["105"], differing("aaaa")),
        lambda: amend(desk.path / "out", "double", {"101": {"score": 5.0}}),
        lambda: add_hold(desk.path / "out", ["102"], differing("cccc")),
    ]
    for change in changes:
        form = group_page(app).select_one("#settle")
        change()
        assert "list has changed" in app.submit(form, ok=False, keep="", reason="Read.")
    assert "also settle another hold, on 1 answer" in words(group_page(app).main)
    settle(app, keep="")
    assert scores(app) == [5, 10, 10, None, 10]


def test_a_missing_module_is_settled_question_by_question(tmp_path):
    double, triple = RIGHT + " + not_installed.zero", "def triple(x):\n    return 3 * x"
    answers = {
        "101": work("import not_installed", double, triple),
        "102": work("import not_installed", double, triple + " + not_installed.zero"),
    }
    graded_desk(tmp_path, answers, written=0, more=TRIPLE)
    with App(tmp_path / "out") as app:
        assert "Still held: 1 answer." in settle(app, **{"points:double": "8"})
        assert scores(app) == [12, None]
        app.submit(app.page().select_one("#undo"))
        settle(app, **{"points:double": "8", "points:triple": "3"})
        assert scores(app) == [12, 11] and "to review" not in matters(app)


def test_work_in_which_nothing_ran_has_no_points_to_keep(tmp_path):
    graded_desk(tmp_path, {"101": b"No notebook.", "102": b"Nor this."})
    with App(tmp_path / "out") as app:
        assert not group_page(app).select("[name=keep]")
        assert "none of these answers a score" in settle(app, ok=False, keep="")
        settle(app, **{"points:double": "0", "points:why": "0"})
        assert scores(app) == [0, 0]


def test_a_group_is_settled_in_a_browser(app, open_tab):
    page = open_tab(app.link)
    page.get_by_role("link", name="Read and settle all 3").click()
    page.get_by_label("Reason, which they will read").fill("Read.")
    found = Axe().run(page).response["violations"]
    assert not [it["id"] for it in found if it["impact"] in ("serious", "critical")]
    page.get_by_role("button", name="Keep the checks' points").click()
    expect(page.locator("#matters")).to_contain_text("1 submission to review")
    assert scores(app) == [10, 10, 10, None, 10]
