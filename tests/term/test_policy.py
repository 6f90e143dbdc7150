"""Slip days, weights, dropped scores and accommodations, from term.toml to term.csv."""

import pytest
from records.in_process import AppInProcess
from records.staff import canvas_sheet, otter_work, otter_zip
from ta_desk import HALF_RIGHT, RIGHT, WRONG
from term_desk import marker_of, shown_table, term_page

from autograder._errors import UserError
from autograder._services.term_policy import TEMPLATE, edited, read_policy

SCORES = ("hw1", "hw2", "slip_days_left")


def test_slip_days_go_by_due_time_and_an_extension_gives_one_back(desk):
    desk.policy("slip_days = 3")
    desk.grade("hw2", {"101": 2, "102": 0})
    assert (desk.path / "fall").stat().st_mode & 0o077 == 0
    assert list(desk.table()["101"])[:5] == ["student", "name", "hw2", "slip_days_left", "percent"]
    assert desk.table("hw2", "slip_days_left") == {"101": "10 1", "102": "10 3"}
    canvas_sheet(desk, ["101", "102"])
    export = "export canvas fall/hw2 --sheet sheet.csv --out upload.csv --column 7"
    desk.run(export)

    desk.grade("hw1", {"101": 2, "102": 4})
    assert desk.table(*SCORES) == {"101": "10 9 0", "102": "9 10 0"}
    assert desk.final_scores("hw2")["101"] == "9"
    page = desk.text("fall/hw2/feedback/101.html")
    assert "2 days late: 1 slip day used (0 left), and 10% off for 1 day." in page
    assert "is now 9 (percent off for lateness 0 -> 10, with 1 slip day spent" in desk.run(
        export, ok=False
    )
    assert "the grade has changed" in desk.table()["101"]["notes"]

    (desk.path / "fall/hw1/extensions.csv").write_text("student,days\n101,1\n")
    desk.grade("hw1")
    assert desk.table(*SCORES, "percent", "notes")["101"] == "10 10 0 100 -"
    assert desk.final_scores("hw2")["101"] == "10"
    desk.run(export)


def test_weights_dropped_scores_and_missing_or_excused_work(desk):
    desk.policy("drop_lowest = 1\n[assignments.HW3]\nweight = 3\ndroppable = false")
    desk.grade("hw1", {"101": 0, "102": 0, "103": 0}, code={"101": HALF_RIGHT, "103": HALF_RIGHT})
    assert desk.table("percent")["101"] == "50", "The only score is never dropped."
    desk.grade("hw2", {"101": 0, "103": 0}, code={"103": WRONG})
    desk.grade("hw3", {"101": 0, "102": 0}, code={"101": WRONG, "102": HALF_RIGHT})
    rows = desk.table()
    assert desk.table("percent") == {"101": "30", "102": "62.5", "103": "12.5"}
    assert rows["102"]["hw2"] == "" and rows["102"]["notes"] == "Dropped as the lowest: hw2."
    assert "missing work counts as zero so far (hw3)" in rows["103"]["notes"]

    app = AppInProcess(desk.path / "fall")
    form = marker_of(app, "hw3").matter("handed in nothing").form
    app.submit(form, excuse="", reason="Ill.")
    assert shown_table(app)["Synthetic 103 (103)"] == "5 0 excused 0 50"
    assert "Excused: Ill." in term_page(app, "103").text


def test_no_score_is_dropped_where_that_would_lower_the_percent(desk):
    desk.policy("drop_lowest = 2\n[assignments.hw1]\ndroppable = false")
    desk.grade("hw1", {"101": 0}, code={"101": HALF_RIGHT})
    desk.grade("hw2", {"101": 0})
    assert desk.table("percent", "notes") == {"101": "75 -"}


def test_a_setting_that_fits_nothing_is_named_when_grades_leave(desk):
    desk.policy("[assignments.hw01]\nweight = 2\n[accommodations.1O1]\ndays = 2")
    assert "fit no one student: 1O1" in desk.grade("hw1", {"101": 2})
    canvas_sheet(desk, ["101"])
    said, _ = desk.export("--column 7", "fall/hw1")
    assert "An accommodation in term.toml fits no one student" in said
    assert "no table for hw1, but has: hw01" in said


def test_a_change_that_is_not_graded_yet_shows_in_the_table(desk):
    desk.grade("hw1", {"101": 0, "102": 0})
    desk.hand_in("hw1", {"101": 0, "102": 1}, code={"102": WRONG})
    desk.run("accept fall/hw1")
    assert desk.table("notes") == {
        "101": "-",
        "102": "Not final: in hw1, the work must be graded again.",
    }


def test_a_held_score_leaves_no_percent(desk):
    desk.grade("hw1", {"101": 0, "102": 0}, code={"102": "import not_installed_here\n" + WRONG})
    desk.download("hw2.zip", {"101.ipynb": b"{", "102.ipynb": b"{"})
    desk.grade("hw2")
    assert desk.table("hw1", "hw2", "percent")["101"] == "10 - -"
    assert "in hw2, the work needs review" in desk.table()["101"]["notes"]


def test_an_accommodation_and_a_group(desk):
    desk.policy("slip_days = 1\nmax_slip_days = 2\n[accommodations.101]\ndays = 1\nslip_days = 5")
    desk.grade("hw1", {"101": 4, "102": 1, "103": 0})
    assert desk.table("hw1", "slip_days_left") == {"101": "9 4", "102": "10 0", "103": "10 1"}
    # The group has its longest accommodation, and each member spends their own slip days.
    desk.grade("hw2", {"101 102 103": 2})
    assert desk.table("hw2", "slip_days_left") == {"101": "10 3", "102": "9 0", "103": "10 0"}
    app = AppInProcess(desk.path / "fall")
    assert "2031-02-05 23:59" in marker_of(app, "hw1").extend("101", 1) + term_page(app, "101").text
    assert shown_table(app)["Synthetic 101 (101)"] == "10 10 3 100"

    app.submit(term_page(app, "102").select_one("#accommodation"), slip_days="1")
    assert shown_table(app)["Synthetic 102 (102)"] == "10 10 0 100"
    assert "[accommodations.102]\nslip_days = 1" in desk.text("fall/term.toml")


def test_a_due_time_for_another_tools_assignment(desk):
    otter_zip(desk, {"double": (10, "double(2) == 4")})
    metadata = (
        "submission_1:\n  :created_at: 2031-03-02 22:30:00 Z\n  :submitters:\n  - :sid: '101'\n"
    )
    desk.download(
        "d.zip", {"submission_1/hw.ipynb": otter_work(RIGHT), "submission_metadata.yml": metadata}
    )
    desk.policy(
        'slip_days = 1\nzone = "europe/berlin"\npercent_per_day = 25\n[assignments.hw]\ndue = 2031-03-01'
    )
    desk.run("grade hw.zip d.zip --term fall --jobs 1")
    assert desk.table("hw", "slip_days_left") == {"101": "10 0"}
    desk.policy(desk.text("fall/term.toml").replace("europe/berlin", "Asia/Tokyo"))
    desk.run("grade hw.zip d.zip --term fall --jobs 1")
    assert desk.table("hw") == {"101": "7.5"}

    # Next week's zip may call itself the same, and must not be graded over this one.
    (desk.path / "next").mkdir()
    (desk.path / "hw.zip").rename(desk.path / "next/hw.zip")
    assert "--name hw" in desk.run("grade next/hw.zip d.zip --term fall", ok=False)
    assert "no due time" in desk.run("grade next/hw.zip d.zip --term fall --name lab2 --jobs 1")
    assert desk.table("hw", "lab2") == {"101": "7.5 10"}


def test_a_faulty_policy_stops_grades_and_a_lost_one_comes_back(desk):
    desk.grade("hw1", {"101": 1})
    assert desk.text("fall/term.toml") == TEMPLATE and desk.table("hw1") == {"101": "9"}
    desk.policy(TEMPLATE + "slip_days = 2\n[assignments.hw01]\nweight = 2")
    assert "not graded yet: hw01" in desk.grade("hw1")
    (desk.path / "fall/term.toml").unlink()
    app = AppInProcess(desk.path / "fall")
    assert "slip_days = 2\n[" in desk.text("fall/term.toml")

    desk.policy("slip_day = 0")
    assert "Did you mean slip_days?" in desk.grade("hw1", ok=False)
    assert "term.toml was not taken in" in app.page().text
    assert shown_table(app) == {"Synthetic 101 (101)": "10 1 100"}
    assert app.request("term/term.csv")[0] == 400


def test_the_form_edits_the_file_and_keeps_its_comments(desk):
    desk.policy("# Agreed in week 1.\nslip_days = 1  # Not more.\n[assignments.HW1]\nweight = 2\n")
    desk.grade("hw1", {"101": 2})
    app = AppInProcess(desk.path / "fall")
    form = app.page("term/policy").select_one("#policy")
    assert "needs a zone" in app.submit(form, ok=False, **{"due:hw1": "2031-02-04 23:59"})
    app.submit(form, zone="UTC", **{"due:hw1": "4 Feb 2031", "weight:hw1": "0,5"})
    text = desk.text("fall/term.toml")
    assert "# Agreed in week 1.\nslip_days = 1  # Not more." in text
    assert read_policy(text).of("hw1").weight == 0.5
    assert shown_table(app) == {"Synthetic 101 (101)": "10 0 100"}
    assert "has changed since" in app.submit(form, ok=False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("slip_days = -1", "from 0"),
        ("slip_days = 1.5", "whole number"),
        ("slip_days = true", "must be a number"),
        ("slip_days: 3", "line 1 (slip_days: 3)"),
        ("slip_days = 1\nslip_days = 2", "each setting once"),
        ("zone = “UTC”", "straight quotes"),
        ('zone = "CEST"', "zone 'CEST' is unknown"),
        ("[assignments.hw1]\nslip_days = 3", "above the first [heading]"),
        ('due = "2031-02-03"', "[assignments.hw1]"),
        ('[hw1]\ndue = "2031-02-03"', "[assignments.hw1]"),
        ('zone = "UTC"\n[assignments.hw1]\ndue = "02/03/2031"', "with the day or with the month"),
        ("assignments = 3", "must be a table"),
        ("[accommodations]\nida = 2", "must be a table"),
        ("[assignments.a]\n[assignments.A]", "other letter case"),
    ],
)
def test_a_faulty_setting_is_named(text, said):
    with pytest.raises(UserError) as error:
        read_policy(text)
    assert said in str(error.value)


@pytest.mark.parametrize(
    "text",
    ["accommodations.101.days = 1\nslip_days = 3\n", "accommodations = {101 = {days = 1}}\n"],
)
def test_an_edit_changes_nothing_else_or_is_refused(text):
    try:
        policy = read_policy(edited(text, {("accommodations", "102", "days"): 2}))
    except UserError as error:
        assert "cannot change safely" in str(error)
    else:
        assert policy.slip_days == read_policy(text).slip_days
        assert {id: (it.days, it.slip_days) for id, it in policy.accommodations.items()} == {
            "101": (1, 0),
            "102": (2, 0),
        }


def test_the_templates_examples_work_and_an_emptied_table_goes():
    examples = "\n".join(line[2:] for line in TEMPLATE.split("\n")[3:])
    policy = read_policy(examples)
    assert (policy.slip_days, policy.of("hw1").weight, policy.accommodations["4217"].days) == (
        3,
        2,
        2,
    )
    changes = {("accommodations", "4217", key): None for key in ("days", "slip_days")}
    changes["accommodations", "ida@example.edu", "days"] = 1
    assert list(read_policy(edited(examples, changes)).accommodations) == ["ida@example.edu"]
