"""One whole path through a term in Firefox, with the app's real content policy."""

import re

import pytest
from firefox import ENTER, ESCAPE, firefox
from marking_app import App
from records.staff import canvas_sheet
from ta_desk import HALF_RIGHT
from term_desk import WRITTEN, TermDesk

IDS = ("101", "102", "103")


def test_from_the_term_through_marking_and_an_export_to_its_table(tmp_path):
    desk, on_time = (
        TermDesk(tmp_path, WRITTEN.replace("-2", '-2, "No reason": -5')),
        dict.fromkeys(IDS, 0),
    )
    desk.grade("hw1", on_time, code={"102": HALF_RIGHT})
    desk.grade("hw2", on_time)
    canvas_sheet(desk, IDS)
    with App(tmp_path / "fall") as app, firefox() as tab:
        tab.open(app.link)
        tab.click("hw1")
        tab.wait_for("3 answers to mark Mark why")
        tab.click("Students")
        tab.wait_for("3 students")
        tab.click("Search names")
        tab.type(f"102{ENTER}")
        tab.wait_for("1 student")
        assert "102" in tab.text()

        tab.click("why")
        tab.wait_for("Words of 101.")
        tab.type(f"1cSay more.{ESCAPE}n")
        tab.wait_for("Words of 102.")
        tab.type("12")
        tab.wait_for("3 / 10")
        tab.type("u")
        tab.wait_for("8 / 10")
        tab.type("n")
        tab.wait_for("Words of 103.")
        tab.type("fn")
        tab.wait_for("Every answer is marked")

        tab.click("Overview")
        tab.choose_file("grade sheet", desk.path / "sheet.csv")
        tab.click("Options")
        tab.click("Column")
        tab.type("7")
        tab.click("Fill in the sheet")
        sent = {row["ID"]: row["HW (7)"] for row in desk.rows(tab.downloaded("*.csv"))[1:]}

        tab.click("fall")
        tab.wait_for("2 assignments")
        tab.click("Students")
        tab.wait_for("The term's grades")
        for order in (["102", "101", "103"], ["103", "101", "102"]):
            tab.click("hw1")
            assert re.findall(r"\((\d+)\)", tab.text()) == order

    assert {id: float(score) for id, score in sent.items()} == {"101": 18, "102": 13, "103": 20}
    assert desk.table("hw1") == {"101": "18", "102": "13", "103": "20"}
    assert "Say more." in desk.text("fall/hw1/feedback/101.html")


def test_errors_and_what_the_content_policy_blocks_fail_a_test(tmp_path):
    page = tmp_path / "page.html"
    page.write_text(
        """<script>console.error("Logged"); throw Error("Thrown")</script>
        <meta http-equiv="Content-Security-Policy" content="form-action 'none'">
        <form action="page.html"><button>Search</button></form>"""
    )
    with pytest.raises(AssertionError, match="The console has errors"), firefox() as tab:
        tab.open(page.as_uri())
        tab.click("Search")
        tab.wait_until(lambda: tab.text() and "form-action" in tab.errors[-1], "the violation")
    assert tab.errors[:2] == ["Logged", "Error: Thrown"]
