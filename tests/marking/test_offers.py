"""Where the course gives no partial credit, fair scores are offered to staff as prices."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from marking_app import words
from marking_class import feedback, graded_desk, grades, matters
from playwright.sync_api import expect
from synthetic_records import amend
from ta_desk import RIGHT, WRONG, work

from autograder._checks.findings import quoted

TRIPLE = 'hw.question(solutions.triple, points=10).matches([(1.0,)], name="one")'
STUDENTS = ("101", "102", "103")
OFFERS = "3 mistakes with an offer of partial credit"


def slip(text, fair_score, score=0.0):
    fields = {"score": score, "cause": quoted("slip", text), "is_explained": True, "findings": []}
    return fields | {"fair_score": fair_score}


@pytest.fixture
def desk(tmp_path):
    answers = dict.fromkeys(STUDENTS, work(WRONG, "def triple(x):\n    return x"))
    answers["103"] = work(WRONG + " + 0", "def triple(x):\n    return 3 * x")
    desk = graded_desk(tmp_path, answers | {"104": work(RIGHT)}, written=0, more=TRIPLE)
    doubles = {
        "101": slip("A factor is missing.", 7.5),
        "102": slip("A factor is missing.", 8.25),
        "103": slip("It adds <b>0</b>.", 5.0),
    }
    amend(tmp_path / "out", "double", doubles)
    follows = slip("It fails only because `double` does.", 10.0)
    amend(tmp_path / "out", "triple", {"101": follows, "102": follows})
    return desk


def buttons(app):
    return [words(button) for button in app.page("code").select(".cause .offer button")]


def points(app, question="double"):
    return [grades(app, question)[id] for id in STUDENTS]


def test_an_offer_is_told_in_one_line_and_changes_nothing(desk, app):
    said = desk.grade()
    assert f"{OFFERS}. No score changes until you accept, on the app's Code page" in said
    assert "would cost" not in said
    assert desk.export()[1] == {"101": 0, "102": 0, "103": 10}
    assert (
        json.loads(desk.text("out/results/102.json"))["questions"]["double"]["fair_score"] == 8.25
    )
    assert not [word for word in ("8.25", "offer") if word in feedback(app, "102")]
    assert OFFERS in matters(app) and OFFERS in desk.text("out/report.html")

    app.submit(app.page().select_one("#matters form[action$=dismiss]"))
    assert "offer" not in matters(app) and len(buttons(app)) == 3


def test_a_row_offers_its_dearest_cost_as_an_ordinary_price(app):
    page = app.follow(app.page(), "See the offers")
    assert buttons(app) == [f"Accept: costs {cost} of 10" for cost in (2.5, 5, 0)]
    assert "It adds <b>0</b>." in page.text
    form = page.select_one(".cause .offer")
    assert "It raises 2 grades" in app.submit(form)
    assert points(app) == [7.5, 7.5, 0]
    assert len(buttons(app)) == 2 and "2 mistakes with an offer" in matters(app)
    assert "accepted a cost of 2.5" in words(app.student("102").select_one("#history"))
    assert "offers have changed" in app.submit(form, ok=False)

    page = app.follow(app.page("code"), "All their code")
    app.submit(page.select("form[id^=except]")[1], **{"except": ""})
    assert points(app) == [7.5, 0, 0]


@pytest.mark.parametrize("form, triple", [("#accept-offers-double", 0), ("#accept-offers", 10)])
def test_many_offers_are_one_action(app, form, triple):
    assert "It raises 3 grades" in app.submit(app.page("code").select_one(form))
    assert (points(app), points(app, "triple")) == ([7.5, 7.5, 5], [triple, triple, 10])
    app.submit(app.page().select_one("#undo"))
    assert (points(app), points(app, "triple")) == ([0, 0, 0], [0, 0, 10])
    assert OFFERS in matters(app)


def test_grades_that_were_sent_do_not_move_unseen(desk, app):
    desk.export()
    app.submit(app.page("code").select_one("#accept-offers"))
    assert "3 grades changed" in desk.export(ok=False)[0]
    desk.accept()
    assert desk.export()[1] == {"101": 17.5, "102": 17.5, "103": 15}


def test_an_offer_that_changed_is_refused_with_all_the_others(desk, app):
    form = app.page("code").select_one("#accept-offers")
    amend(desk.path / "out", "double", {"103": {"fair_score": 9.0}})
    assert "offers have changed" in app.submit(form, ok=False)
    assert points(app) == [0, 0, 0]


def test_nothing_is_offered_that_staff_have_decided(app):
    app.submit(app.page("code").select_one("form[id^=price]"), comment="The tests decide.")
    app.submit(app.page("code").select_one("#rule-triple"), ruling="give", reason="Unclear.")
    assert buttons(app) == ["Accept: costs 5 of 10"]
    override = {"points:double": "1", "reason:double": "Read."}
    app.submit(app.student("103").select_one("#overrides"), **override)
    assert buttons(app) == [] and "offer" not in matters(app)


def test_nothing_is_offered_that_lowers_a_score_or_raises_none(desk, app):
    changes = {"102": {"score": 8.0}, "103": {"score": 5.0}}
    amend(desk.path / "out", "double", changes)
    assert buttons(app) == ["Accept: costs 0 of 10"]


def test_offers_are_accepted_in_a_browser(app, open_tab):
    page = open_tab(app.link + "code")
    found = Axe().run(page).response["violations"]
    assert not [it["id"] for it in found if it["impact"] in ("serious", "critical")]
    page.get_by_role("button", name="Accept: costs 5 of 10").click()
    page.get_by_role("button", name="Accept all 2 offers").click()
    expect(page.locator(".offer")).to_have_count(0)
    assert points(app) == [7.5, 7.5, 5]
