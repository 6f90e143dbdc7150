"""Every button of the app is pressed in Chromium, every form is sent, and each has its effect.

The tests share one term and one app, and run in order. The last fails if a button, a form or a
view was left out, so a new one needs a step here. Each step also reads the page for jargon.
"""

import csv
import io
import os
import sys
import zipfile

import marking_app
import pytest
import tagged_app
from axe_playwright_python.sync_playwright import Axe
from busy_term import IDS, ROSTER, SECTIONS, SIGN, busy_term, two_answers
from lms.moodle_stand_in import Moodle
from lms.stand_in import Person
from pressing import Tally, User, buttons_made_by_code
from records.in_process import AppInProcess
from records.staff import canvas_sheet, gradescope_export
from serving_desk import Server, ServingDesk
from synthetic_records import amend
from ta_desk import HALF_RIGHT, RIGHT, WRONG
from term_desk import marker_of, shown_table

from autograder._services.opening import load_class
from autograder._store.database import ResultsFolder


@pytest.fixture(scope="module")
def moodle():
    people = [Person(int(id), f"Synthetic {id}", sections=(SECTIONS[id],)) for id in IDS]
    with Moodle(people) as moodle:
        yield moodle


@pytest.fixture(scope="module")
def desk(tmp_path_factory, moodle):
    return busy_term(tmp_path_factory.mktemp("busy"), moodle)


@pytest.fixture(scope="module")
def app(desk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(marking_app, "COMMAND", [sys.executable, tagged_app.__file__])
        patch.delenv("MOODLE_TOKEN", raising=False)
        app = marking_app.App(desk.path / "fall")
    with app:
        yield app


@pytest.fixture(scope="module")
def other(app):
    """A second marker's link."""
    return app.add_marker("Synthetic Marker")


@pytest.fixture(scope="module")
def tally():
    return Tally()


@pytest.fixture
def visit(app, open_tab, tally):
    """Gives a user at the overview of an assignment, or else of the term."""

    def visit(name="", refusals=(), link=""):
        root = (link or app.link) + (f"in/{name}/" if name else "")
        page = open_tab(root, refusals, viewport={"width": 1366, "height": 680})
        tally.watch(page.context)
        user = User(page, root)
        user.go()
        return user

    return visit


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.fixture
def scores(desk):
    """Gives these students' final scores, or their points for a question, as they are stored."""

    def scores(name, *ids, question=None):
        book = load_class(ResultsFolder(desk.path / "fall" / name)).book
        grades = [book.grades[str(id)] for id in ids]
        return [it.points[question] if question else it.final_score for it in grades]

    return scores


def open_answer(user, id, question="why"):
    user.student(id)
    user.page.locator(f"#overrides a[href*='written/{question}']").click()
    user.read()


def tick(user, item):
    user.page.locator("#mark .item", has_text=item).click()
    user.read()


def test_the_terms_pages_are_accessible_and_fit_a_narrow_window(visit, other):
    user, faults = visit(), []
    user.page.set_viewport_size({"width": 960, "height": 680})

    def check():
        user.page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        for scheme in ("light", "dark"):
            user.page.emulate_media(color_scheme=scheme)
            where = user.page.title(), scheme
            for found in Axe().run(user.page).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    faults.append((*where, found["id"], found["nodes"][0]["html"][:200]))
            if user.page.evaluate("document.documentElement.scrollWidth") > 960:
                faults.append((*where, "too wide"))

    assert SIGN in user.text("#recurring")
    check()
    for label in ("Students", "(102)", "Roster", "(1O7)", "Policy", "Team", "Edit Synthetic"):
        user.follow(label)
        check()
    assert not faults, "\n".join(map(str, faults))


def test_marking_an_answer(visit, scores):
    user = visit("hw1")
    user.press("Mark why")
    assert "It is linear." in user.text("#answer")
    figure = user.page.locator("#answer img")
    figure.click()
    assert figure.bounding_box()["width"] > 200
    figure.click()
    assert figure.bounding_box()["width"] < 130
    user.unfold("Question and model answer")
    assert not user.page.get_by_text("Because.").is_visible()

    tick(user, "Vague")
    user.field("Comment").fill("Say more.")
    user.field("One-off adjustment").fill("0.5")
    user.page.keyboard.press("Enter")
    user.wait_for("8.5 / 10", "#score")
    user.press("Next to mark")
    assert "Two times x." in user.text("#answer")
    assert not user.page.get_by_text("Because.").is_visible()
    tick(user, "Vague")
    user.unfold("Use an earlier comment")
    user.press("Say more.")
    user.wait_for("Say more.", "#preview")
    user.press("The answer before")
    assert "It is linear." in user.text("#answer")
    user.press("The answer after")
    assert user.page.locator("#comment").input_value() == "Say more."
    assert scores("hw1", 101, 102, 103, question="why") == [8.5, 8, None]


def test_changing_a_rubric_and_taking_that_back(visit, scores, app, other):
    user = visit("hw1", refusals=[409])
    open_answer(user, 102)

    def why():
        return scores("hw1", 101, 102, question="why")

    def edit(item, points):
        user.field(f"Edit the item {item}").click()
        user.field("Points", "#editing [open]").fill(points)

    edit("Vague", "9")
    user.press("Cancel")
    assert user.page.locator("#editing [name=points]").input_value() == "2"
    assert not user.button("Cancel").is_visible() and why() == [8.5, 8]
    edit("Vague", "3")
    user.press("Change", "#editing [open]")
    assert why() == [7.5, 7]
    user.press("Undo")
    assert why() == [8.5, 8]
    user.press("Redo")
    assert why() == [7.5, 7]

    # Once somebody else has acted, each first shows whose points it would change.
    for button, id, before, after in [("Undo", "103", 7, 8), ("Redo", "104", 8, 7)]:
        marker_of(app, "hw1", other).mark(id, "Full marks")
        assert "would change the points of 2 students" in user.press(button, ok=False)
        assert why()[1] == before
        user.press(f"{button} anyway")
        assert why()[1] == after

    user.unfold("Add an item")
    user.field("Text", "#add-item").fill("No example")
    user.field("Points", "#add-item").fill("1")
    user.press("Add")
    tick(user, "No example")
    assert why() == [7.5, 6]
    edit("No example", "1")
    user.press("Remove")
    assert why() == [7.5, 7] and "No example" not in user.text("#mark")

    user.unfold("How the rubric counts")
    user.field("Start from").select_option("zero")
    user.press("Change", "#rules")
    assert why() == [0, 0]
    user.press("Undo")
    assert why() == [7.5, 7]


def test_two_markers_on_one_answer(visit, scores, app, other):
    user, second = visit("hw1", refusals=[409]), marker_of(app, "hw1", other)
    open_answer(user, 103)
    second.mark("103", "No points")
    tick(user, "Vague")
    user.press("Show what is stored")
    assert user.texts("#mark .item:has(:checked) span") == ["No points"]
    assert scores("hw1", 103, question="why") == [0]
    second.mark("103", "Full marks")
    tick(user, "Vague")
    assert scores("hw1", 103, question="why") == [10]
    user.press("Save mine anyway")
    assert scores("hw1", 103, question="why") == [7]


def test_the_list_of_answers(visit):
    user = visit("hw1")
    user.go("answers/why")
    user.field("Search answers").fill("guess")
    user.press("Search")
    assert user.texts("article h2 bdi")[0] == "Synthetic 103 (103)"
    assert user.text("output") == "1 student"
    user.press("Mark", "article")
    assert "A guess." in user.text("#answer") and "filtered list" in user.text("#following")
    user.go("answers/why")
    user.field("Which answers").select_option("Unmarked")
    user.wait_for("3 students", "output")
    user.press("Next to mark")
    for _ in ("the group", "1O7"):
        tick(user, "Full marks")
        user.press("Next to mark")
    assert "Every answer is marked" in user.text()
    user.press("Go on to how")
    assert "By adding." in user.text("#answer")
    tick(user, "Full marks")
    user.press("Next to mark")
    user.press("Go to the overview")
    assert user.text("#progress").count("7 of 7") == 2


def test_a_cost_an_exception_and_a_question_that_is_given(visit, scores, desk):
    user = visit("hw1")

    def double():
        return scores("hw1", 102, 103, question="double")

    user.follow("Code")
    user.field("Cost").fill("1")
    user.press("Set for 2 students")
    assert double() == [9, 9]
    amend(desk.path / "fall/hw1", "double", {"103": {"code": HALF_RIGHT + " + 0"}})
    user.go()
    user.press("Read the code")
    assert "the cost does not reach this code yet" in user.text() and double() == [9, 5]
    user.press("Set for 2 students")
    assert double() == [9, 9]
    user.press("Make an exception")
    assert double() == [5, 9]
    user.press("Include again")
    assert double() == [9, 9]

    user.follow("Code")
    user.unfold("Drop it", "#question-double")
    user.field("This question", "#rule-double").select_option("give")
    user.field("Reason", "#rule-double").fill("It was unclear.")
    user.press("Save", "#rule-double")
    assert double() == [10, 10]
    user.student(102)
    assert "gave everyone full marks" in user.text("#points")
    user.press("Undo")
    assert double() == [9, 9]


def test_a_students_page(visit, scores, app):
    user = visit("hw1", refusals=[400, "ERR_INTERNET_DISCONNECTED"])
    user.student(101)
    user.page.locator("#work button.figure").click()
    assert user.page.locator("#work img").bounding_box()["width"] > 200

    user.student(105)
    user.field("Override of double").fill("11")
    user.field("Reason for double").fill("Agreed.")
    user.field("Whom is it for").select_option("group")
    assert "from 0 to 10" in user.press("Save overrides", ok=False)
    assert user.press("Close") == ""
    user.field("Override of double").fill("6")
    user.page.context.set_offline(True)
    assert "cannot be reached" in user.press("Save overrides", ok=False)
    user.page.context.set_offline(False)
    assert scores("hw1", 105, 106) == [30, 30]
    user.press("Try again")
    assert scores("hw1", 105, 106) == [26, 26]

    user.student(104)
    assert scores("hw1", 104) == [24]
    user.field("Days after their due time").fill("1")
    user.press("Give an extension")
    assert scores("hw1", 104) == [27]
    user.press("Withdraw it")
    assert scores("hw1", 104) == [24]
    user.field("Reason", "#excusal").fill("Ill.")
    user.press("Excuse them")
    assert shown_table(app)["Synthetic 104 (104)"].startswith("excused")
    user.press("Have this work count again")
    assert shown_table(app)["Synthetic 104 (104)"].startswith("24")


def test_searching_sorting_and_hiding_names(visit):
    user = visit("hw1")
    user.follow("Students")
    user.press("Score of 30")
    assert user.texts("#class-list td.n")[:7] == ["24", "26", "26", "26", "26", "27.5", "30"]
    user.press("Score of 30")
    assert user.texts("#class-list tbody th")[0] == "Synthetic 1O7 (1O7)"
    user.field("Search names").fill("104")
    user.press("Search")
    assert user.texts("#class-list tbody th") == ["Synthetic 104 (104)"]
    user.follow("Report")
    user.follow("Students")
    user.press("Hide names")
    assert "Synthetic 10" not in user.text()
    user.press("Show names")
    assert "Synthetic 104" in user.text()


def test_a_mark_on_work_that_was_handed_in_again(visit, scores, desk):
    user = visit("hw1")
    user.page.clock.install()
    open_answer(user, 101)
    again = {("101",): two_answers(RIGHT, "It is additive.")}
    gradescope_export(desk, "again.zip", again, late=again, first=20)
    desk.run("grade hw1 hw1.zip again.zip --term fall --jobs 1")
    user.page.clock.fast_forward(20_000)  # An open answer is fetched this often.
    user.wait_for("graded anew", "#status")
    assert "It is linear." in user.text("#answer")
    user.press("Show the new answer")
    assert "It is additive." in user.text("#answer")

    def to_confirm():
        user.go()
        return "1 mark to confirm" in user.text("#matters")

    user.press("Keep the mark")
    assert not to_confirm() and scores("hw1", 101, question="why") == [7.5]
    for button, points in [("Withdraw the ticked marks", None), ("Keep the ticked marks", 7.5)]:
        user.press("Undo")
        assert to_confirm()
        user.press(button)
        assert not to_confirm() and scores("hw1", 101, question="why") == [points]


def test_held_answers(visit, scores):
    user = visit("hw2")
    assert scores("hw2", 108, 109) == [None, None]
    user.press("Read and settle all 2")
    user.field("Points to give").fill("7")
    user.field("Reason").fill("Read.")
    user.press("Give these points")
    assert scores("hw2", 108, 109) == [7, 7]
    user.press("Undo")
    user.go()
    user.press("Review")
    user.press("Accept the checks' scores")
    assert scores("hw2", 108, 109) == [10, None]
    user.student(109)
    user.follow("Everyone who is held for this")
    user.field("Reason").fill("Read.")
    user.press("Keep the checks' points")
    assert scores("hw2", 108, 109) == [10, 10]


def test_suggested_scores(visit, scores):
    user = visit("hw2")
    user.press("Mark double")
    assert "(105)" in user.text("#answer")
    user.press("Skip")
    assert "(106)" in user.text("#answer")
    user.field("Other points").fill("6")
    user.press("Save")
    user.press("Accept 2 and go on")
    user.go()
    assert "1 answer with a suggested score" in user.text("#matters")
    user.press("Accept this suggestion")
    assert scores("hw2", 105, 106, 107) == [4, 6, 2]
    assert "suggested" not in user.text("#matters")


def test_late_work_and_the_sheets(visit, scores, desk):
    user = visit("hw2")
    user.field("Days past the due time").fill("2")
    user.press("Save days")
    assert scores("hw2", 101) == [8] and "flagged late" not in user.text("#matters")

    desk.mark("101,(total),5,Agreed.", out="fall/hw2")
    assert "1 new or edited row" in user.press("Import the sheets")
    assert scores("hw2", 101) == [4]
    desk.mark(out="fall/hw2")
    user.press("Import the sheets")
    user.press("Withdraw what they gave")
    assert scores("hw2", 101) == [8]
    user.press("Undo")
    user.press("Keep what the ticked rows gave")
    assert scores("hw2", 101) == [4] and "gone" not in user.text("#matters")


def test_similar_pairs(visit, app):
    user = visit("hw2")

    def notes():
        rows = rows_of(app.request("in/hw2/export/similar.csv")[1])
        return [row["note"] for row in rows if row["note"]]

    user.follow("Similar work")
    user.field("Note").fill("They had one tutor.")
    user.press("Dismiss")
    assert notes() == ["They had one tutor."]
    user.press("Next page")
    assert len(user.texts(".alike")) == 1
    user.unfold("They had one tutor.")
    user.press("Restore this pair")
    assert notes() == []
    user.press("Page before")
    assert len(user.texts(".alike")) == 20


def test_exports_offers_and_the_grades_that_they_change(visit, scores, desk):
    user = visit("hw2", refusals=[400])

    def fill_in():
        user.field("The grade sheet").set_input_files(desk.path / "sheet.csv")
        user.field("Is this group work").select_option("no")
        user.unfold("Options", "#export")
        user.field("Column").fill("7")

    canvas_sheet(desk, IDS)
    fill_in()
    sheet = rows_of(user.download("Fill in the sheet").read_bytes())
    assert [float(row["HW (7)"]) for row in sheet[1:]] == [4, 0, 0, 0, 4, 6, 2, 10, 10]
    assert rows_of(user.download("grades.csv").read_bytes())[0]["final_score"] == "4"
    with zipfile.ZipFile(user.download("feedback.zip")) as archive:
        assert len([name for name in archive.namelist() if name.endswith(".html")]) == len(IDS)

    user.press("See the offers")
    assert "3 mistakes with an offer" in user.text("#offers")
    user.go()
    user.press("Put this notice away", ".concern:has-text('an offer')")
    assert "an offer" not in user.text("#matters")
    user.follow("Code")
    user.press("Accept: costs 2 of 10")
    assert scores("hw2", 102, 103, 104) == [8, 0, 0]
    user.press("Accept all 2 offers")
    assert scores("hw2", 102, 103, 104) == [8, 7, 6]

    user.go()
    fill_in()
    assert "3 grades changed" in user.press("Fill in the sheet", ok=False)
    user.press("Close")
    user.press("Accept these changes")
    sheet = rows_of(user.download("Fill in the sheet").read_bytes())
    assert [float(row["HW (7)"]) for row in sheet[2:5]] == [8, 7, 6]


def test_drafts_missing_work_and_a_push(visit, scores, moodle):
    user = visit("hw3")
    user.student(103)
    assert "hw3.ipynb" in user.text("main > .callout")
    user.go()
    user.field("The draft of Synthetic 103").uncheck()
    user.press("Count the ticked drafts")
    user.press("Give the ticked students a zero", "form[action$=drafts]")
    assert scores("hw3", 101, 102, 103) == [10, 10, 0]
    user.field("Give Synthetic 104").uncheck()
    user.press("Give the ticked students a zero")
    user.press("Excuse them")
    assert scores("hw3", 104, 105) == [None, 0] and "nothing" not in user.text("#matters")

    user.field("Your token").fill(moodle.token)
    user.press("Show what will change")
    assert "8 to send" in user.text("#push .counts") and moodle.count("save") == 0
    user.press("It will get")
    assert user.texts("#push-plan tbody td:nth-of-type(2)")[:8] == ["0"] * 6 + ["100"] * 2
    user.press("Send this to Moodle")
    assert [moodle.grade_of(id) for id in range(101, 106)] == [100, 100, 0, None, 0]
    assert "8 current grades" in user.text("#sent-counts")


def test_the_policy_and_the_terms_table(visit, desk):
    user = visit()

    def row_of(id):
        user.follow("Students")
        rows = rows_of(user.download("term.csv").read_bytes())
        return next(row for row in rows if row["student"] == id)

    assert row_of("104")["hw1"] == "24"
    user.follow("Policy")
    user.field("Slip days for the term").fill("1")
    user.press("Save the policy")
    assert "slip_days = 1" in desk.text("fall/term.toml") and row_of("104")["hw1"] == "27"
    user.follow("(104)")
    user.field("Days added").fill("1")
    user.press("Save the accommodation")
    user.field("Sections").fill("Lab C")
    user.press("Save the sections")
    assert [row_of("104")[it] for it in ("hw1", "section")] == ["30", "Lab C"]

    user.press("hw2")
    assert user.texts("#term tbody td:nth-of-type(3)")[:4] == ["missing", "2", "4", "4"]
    user.field("Filter by name").fill("synthetic 104")
    assert user.texts("#term tbody tr:visible th") == ["Synthetic 104 (104)"]


def test_the_roster(visit, app, desk):
    user = visit()

    def cells(id):
        return next(row for who, row in shown_table(app).items() if f"({id})" in who).split()

    user.follow("Roster")
    user.follow("(1O7)")
    user.field("that student's id").fill("107")
    user.press("They are one person")
    assert user.text("h1") == "Synthetic 107 (107)" and cells("107")[0] == "30"
    user.press("It is somebody else's", "tr:has-text('hw1')")
    assert (cells("107")[0], cells("1O7")[0]) == ("missing", "30")
    user.press("Withdraw from the class")
    assert "No percent" in user.text("#score")
    user.press("Put back in the class")
    assert "%" in user.text("#score")

    desk.roster(*ROSTER[:-1], "110,Synthetic 110,Lab A", name="new.csv")
    user.follow("Roster")
    user.field("The LMS's grade sheet").set_input_files(desk.path / "new.csv")
    user.press("Use this roster")
    assert "(109)" in user.text("section:has(h2:has-text('Withdrawn'))")
    assert cells("110")[:3] == ["excused"] * 3


def test_the_team(visit, app):
    user = visit()
    user.follow("Team")
    user.field("Name of another person").fill("Synthetic Helper")
    user.press("Make their link")
    link = user.text("tr:has-text('Synthetic Helper') code")
    user.press("Edit Synthetic Helper")
    user.field("Lab B").check()
    user.field("why").check()
    user.press("Save")
    helper = visit("hw1", link=link)
    assert helper.text("#assigned") == "You mark why, for the students of Lab B."
    for path in ("code", "answers/how", "team", "../../", "../../term/policy"):
        helper.go(path)
    open_answer(helper, 102)
    assert "not mark it" in helper.text("#not-own")
    helper.page.close()

    user.press("Edit Synthetic Helper")
    user.press("Replace this link")
    new = app.link_of("Synthetic Helper")
    assert (app.request(link)[0], app.request(new)[0]) == (403, 200)
    user.press("Remove from the team")
    assert "Synthetic Helper" not in user.text() and app.request(new)[0] == 403


def test_what_is_wrong_with_the_files_is_told_in_plain_words(visit, desk):
    user = visit("hw2", refusals=[400, 404])
    desk.mark("101,double,many,", out="fall/hw2")
    assert "many" in user.press("Import the sheets", ok=False)
    desk.policy("slip_days = ")
    course = desk.path / "assignments/hw1/assignment.py"
    course.write_text(course.read_text().replace("points=10", "points=12"))
    user.go("../hw1/")
    assert "term.toml was not taken in" in user.text() and "since grading" in user.text()
    for path in ("../../", "../../term/policy", "", "report", "../hw3/report", "nowhere"):
        user.go(path)
    assert "There is no such page" in user.text()
    desk.policy("slip_days = 1")
    user.go()
    assert "term.toml was not taken in" not in user.text()


def test_an_assignment_on_the_server(tmp_path, open_tab, tally, monkeypatch):
    desk = ServingDesk(tmp_path)
    desk.open()
    monkeypatch.setattr(marking_app, "COMMAND", [sys.executable, tagged_app.__file__])
    with Server(desk.path / "fall") as server:
        student = server.as_student("101")
        student.hand_in(HALF_RIGHT), server.as_student("102").hand_in(WRONG)
        server.wait_for_the_queue()
        page = open_tab(server.link, (400, 409), viewport={"width": 1366, "height": 680})
        tally.watch(page.context)
        user = User(page, f"{server.link}in/hw1/")

        def check(name):
            found = Axe().run(page).response["violations"]
            assert not [it["id"] for it in found if it["impact"] in ("serious", "critical")], name
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/staff-{name}.png", full_page=True)

        user.go()
        user.follow("Handed in")
        assert user.text("#counts").startswith("2 of 3 students")
        assert "the absolute value of the right one" in user.text("#mistakes")
        check("handed-in")
        student.hand_in(WRONG)
        user.follow("(101)", "#who")
        check("student")
        user.press("Let it count")
        assert student.json("attempt/hw1/1")["counts"] and "receipt 1 count" in user.text(
            "#history"
        )
        server.wait_for_the_queue()
        user.follow("Handed in")
        user.press("End the handing in")
        user.press("Take late work again")

        user.follow("Overview")
        assert "Answers are unmarked" in user.press("Publish the grades", ok=False)
        user.unfold("Options", "#publishing")
        user.field("Go on with unmarked answers", "#publishing").check()
        assert "is not due until" in user.press("Publish the grades", ok=False)
        assert user.press("Publish anyway") == "Published 2 grades."
        assert "(103)" in user.text("#publishing .report")
        assert student.post("regrade/hw1", data={"question": "double", "text": "Look."}).ok
        user.go()
        check("published")
        user.press("Answer 1 request")
        check("regrades")
        user.field("Reply").fill("You are right.")
        user.field("New points").fill("9")
        assert "their grade of 9" in user.press("Send the reply")

        user.go("../../term/students")
        user.follow("(101)")
        user.press("Replace their link")
        assert student.get().status_code == 403
        assert user.text("#link code") == server.student_link("101")
        check("link")
        user.follow("Roster")
        before = server.student_link("102")
        user.press("Replace all links", ok=False)
        assert server.student_link("102") == before
        user.press("Replace them anyway")
        links = [row["link"] for row in rows_of(user.download("links.csv").read_bytes())]
        assert links[1] == server.student_link("102") != before
        check("roster")
        user.follow("Policy")
        user.field("Attempts a day").fill("2")
        user.press("Save the policy")
        assert server.as_student("103").json("work/hw1")["scored_attempts_left"] == 2


def test_nothing_was_left_out(tally, desk):
    url_map = AppInProcess(desk.path / "fall").routes.url_map
    left_out = [*tally.unused(), *(f"POST {view}" for view in tally.unreached(url_map))]
    assert not left_out, "No test above has used these:\n" + "\n".join(left_out)
    # The choices beside a message, a sorting heading and a figure. Press any new kind above.
    assert buttons_made_by_code() == {"saving.js": 1, "tables.js": 1, "notebook.py": 1}
