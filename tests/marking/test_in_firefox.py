"""One whole path through the app in Firefox, with the app's real content policy."""

import pytest
from firefox import ENTER, ESCAPE, firefox
from marking_class import feedback, grades


def test_search_mark_undo_and_export(desk, app):
    with firefox() as tab:
        tab.open(app.link)
        tab.click("Students")
        tab.wait_for("3 students")
        tab.click("Search names")
        tab.type(f"102{ENTER}")
        tab.wait_for("1 student")
        assert "102" in tab.text()

        tab.click("why")
        tab.wait_for("It is linear.")
        tab.type(f"1cSay more.{ESCAPE}n")
        tab.wait_for("Two times x.")
        tab.type("12")
        tab.wait_for("3 / 10")
        tab.type("u")
        tab.wait_for("8 / 10")
        tab.type("n")
        tab.wait_for("A guess.")
        tab.type("fn")
        tab.wait_for("Every answer is marked")

        tab.click("Overview")
        tab.choose_file("grade sheet", desk.path / "sheet.csv")
        tab.click("Fill in the sheet")
        sent = {row["ID"]: row["HW (7)"] for row in desk.rows(tab.downloaded("*.csv"))[1:]}

    assert grades(app, "why") == {"101": 8, "102": 8, "103": 10}
    assert {id: float(score) for id, score in sent.items()} == grades(app)
    assert "Say more." in feedback(app, "101")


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
