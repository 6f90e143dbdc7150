"""One roster, and one identity for each student, whatever each download calls them."""

import os

from marking_app import words
from records.in_process import AppInProcess
from ta_desk import HALF_RIGHT, RIGHT, work
from term_desk import marker_of, shown_table, term_page

from autograder._marking.state import handle

WORKSHEET = "Identifier,Full name,Email address,Status,Grade,Maximum grade,Feedback comments"
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section"
IDA = '"Synthetic, Ida",4217,S1,ida,Lecture and Lab A'
JO = '"Synthetic, Jo",4218,S2,jo,Lecture and Lab B'


def from_moodle(desk, name, numbers, flags=""):
    files = {
        f"{who}_{n}_assignsubmission_file/{name}.ipynb": work(RIGHT) for who, n in numbers.items()
    }
    desk.download(f"{name}.zip", files)
    return desk.grade(name, flags=flags)


def test_three_systems_name_one_student(desk):
    desk.canvas("hw1.zip", {"4217": (1, work(HALF_RIGHT))})
    desk.grade("hw1", flags=desk.roster(IDA, JO, header=CANVAS))
    desk.grade("hw2", {"S1": 0})
    assert desk.final_scores("hw2") == {"4218": "", "S1": "10"}
    from_moodle(desk, "hw3", {"Jo Synthetic": 4217})
    assert desk.table("hw1", "hw2", "hw3", "section") == {
        "4217": "5 10 - Lecture; Lab A",
        "4218": "- - 10 Lecture; Lab B",
    }
    # The roster's ids reach each assignment, so a grade from Gradescope finds its row in Canvas.
    (desk.path / "sheet.csv").write_text(
        "Student,ID,HW2 (7)\nPoints Possible,,\nIda,4217,\nJo,4218,\n"
    )
    desk.run("export canvas fall/hw2 --sheet sheet.csv --out upload.csv")
    assert {row["ID"]: row["HW2 (7)"] for row in desk.rows("upload.csv")}["4217"] == "10.00"


def test_a_roster_that_comes_later_joins_two_ids(desk):
    desk.policy("slip_days = 1")
    desk.canvas("hw1.zip", {"4217": (1, work(HALF_RIGHT))})
    desk.grade("hw1")
    desk.grade("hw2", {"S1": 0})
    assert desk.table("hw1", "hw2") == {"4217": "5 -", "S1": "- 10"}
    desk.grade("hw2", flags=desk.roster(IDA, header=CANVAS))
    assert desk.table("name", "hw1", "hw2") == {"4217": "Synthetic, Ida 5 10"}
    assert list(desk.final_scores("hw1")) == ["4217"]


def test_an_extension_waits_for_work_that_comes_under_another_id(desk):
    desk.grade("hw1", {"S2": 0}, desk.roster(IDA, JO, header=CANVAS))
    app = AppInProcess(desk.path / "fall")
    marker_of(app, "hw1").extend("4217", 2)
    desk.grade("hw1", {"S1": 2, "S2": 0})
    assert desk.table("hw1") == {"4217": "10", "4218": "10"}


def test_late_joiners_and_withdrawals(desk):
    first = desk.roster("101,Synthetic A,Lab A", "102,Synthetic B,Lab A", name="first.csv")
    os.utime(desk.path / "first.csv", (1e9, 1e9))
    desk.grade("hw1", {"101": 0, "102": 0}, first)
    said = desk.grade(
        "hw2", {"101": 0, "103": 0}, desk.roster("101,Synthetic A,Lab B", "103,Synthetic C,")
    )
    assert "New on the roster: 103." in said and "no longer lists them: 102." in said
    assert "handed in nothing" not in said
    columns = "hw1", "hw2", "percent", "section", "notes"
    expected = {
        "101": "10 10 100 Lab B -",
        "102": "10 - - Lab A Withdrawn.",
        "103": "excused 10 100 - -",
    }
    assert desk.table(*columns) == expected
    assert "older than the term's roster" in desk.grade("hw1", flags=first)
    assert desk.table(*columns) == expected
    # Work that a late joiner makes up counts.
    desk.grade("hw1", {"103": 0}, code={"103": HALF_RIGHT})
    assert desk.table("hw1", "percent")["103"] == "5 75"

    app = AppInProcess(desk.path / "fall")
    app.submit(term_page(app, "102").select_one("#enrolment"))
    assert shown_table(app)["Synthetic B (102)"] == "10 missing 0 50*"


def test_a_late_joiner_whom_two_lists_know_by_different_ids(desk):
    desk.grade("hw1", {"S2": 0}, desk.roster(JO, header=CANVAS))
    worksheet = desk.roster(
        "Participant 7,Ida S,ida@example.edu,,,10,", name="w.csv", header=WORKSHEET
    )
    desk.download("hw2.zip", {"Ida S_7_assignsubmission_file/hw2.ipynb": work(HALF_RIGHT)})
    assert "Withdrawn" not in desk.grade("hw2", flags=worksheet), "It may list only one group."
    desk.grade("hw3", {"S1": 0, "S2": 0})
    whole = IDA + ",ida@example.edu", JO + ","
    said = desk.grade("hw3", flags=desk.roster(*whole, header=CANVAS + ",Email"))
    assert "Withdrawn" not in said and "New on" not in said
    expected = {"4218": "10 - 10 66.67", "S1": "excused 5 10 75"}
    app = AppInProcess(desk.path / "fall")
    excusal = app.page(term_page(app, "S1").select_one("#assignments a")["href"]).select_one(
        "#excusal"
    )
    app.submit(excusal, reason="Joined late.")
    desk.grade("hw3")
    assert desk.table("hw1", "hw2", "hw3", "percent") == expected

    # A wrong roster withdraws her, and the right one brings back all that she had.
    assert "Withdrawn" in desk.grade("hw3", flags=desk.roster(JO, header=CANVAS))
    assert "Back on the roster: S1." in desk.grade("hw1", flags=desk.roster(IDA, JO, header=CANVAS))
    assert desk.table("hw1", "hw2", "hw3", "percent") == expected


def test_moodles_numbers_pass_and_namesakes_are_not_guessed(desk):
    from_moodle(desk, "hw1", {"Ida Synthetic": 11, "Jo Synthetic": 12})
    from_moodle(desk, "hw2", {"Ida Synthetic": 12, "Jo Synthetic": 23})
    assert desk.table("name", "hw1", "hw2") == {
        "11": "Ida Synthetic 10 10",
        "12": "Jo Synthetic 10 10",
    }
    files = {f"Ida Synthetic_{n}_assignsubmission_file/hw3.ipynb": work(RIGHT) for n in (31, 32)}
    desk.download("hw3.zip", files)
    desk.grade("hw3")
    assert desk.table("hw3") == {"11": "-", "12": "-", "31": "10", "32": "10"}


def test_staff_say_whose_work_it_is_and_can_take_that_back(desk):
    desk.grade("hw1", {"101": 0, "102": 0}, desk.roster("101,Synthetic A,", "102,Synthetic B,"))
    assert "not on the roster: 1O1" in desk.grade("hw2", {"1O1": 0, "102": 0})
    app = AppInProcess(desk.path / "fall")
    form = term_page(app, "1O1").select_one("#merge")
    assert "Both have handed in hw2" in app.submit(form, ok=False, same="102")
    app.submit(form, same="101")
    desk.grade("hw2")
    assert desk.table("hw1", "hw2") == {"101": "10 10", "102": "10 10"}
    app.submit(term_page(app, "101").select_one("form[id^=separate]"), assignment="hw2")
    desk.grade("hw2")
    assert desk.table("hw1", "hw2") == {"101": "10 -", "102": "10 10", "1O1": "- 10"}
    assert "Synthetic 1O1 (1O1)" in words(app.page("term/roster").main)


def test_a_moodle_number_is_never_taken_for_another_students_id(desk):
    roster = desk.roster("101,Ida Synthetic,", "102,Jo Synthetic,", "103,Al Synthetic,")
    from_moodle(desk, "hw1", {"Jo Synthetic": 101}, roster)
    from_moodle(desk, "hw2", {"Al Synthetic": 7}, roster)
    app = AppInProcess(desk.path / "fall")
    app.submit(app.page(f"in/hw2/student/{handle('101')}").select_one("#excusal"), reason="Ill.")
    from_moodle(desk, "hw2", {"Al Synthetic": 7, "Jo Synthetic": 101})
    from_moodle(desk, "hw3", {"Al Synthetic": 8})
    from_moodle(desk, "hw3", {"Al Synthetic": 8, "Jo Synthetic": 101})
    expected = {"101": "- excused -", "102": "10 10 10", "103": "- 10 10"}
    assert desk.table("hw1", "hw2", "hw3") == expected


def test_a_missing_students_number_does_not_split_them_when_a_worksheet_comes(desk):
    from_moodle(desk, "hw1", {"Ida S": 11, "Jo S": 12})
    from_moodle(desk, "hw2", {"Jo S": 22})
    desk.grade("hw2")
    rows = "Participant 31,Ida S,ida@example.edu,,,10,", "Participant 32,Jo S,jo@example.edu,,,10,"
    from_moodle(desk, "hw3", {"Ida S": 31, "Jo S": 32}, desk.roster(*rows, header=WORKSHEET))
    assert desk.table("hw1", "hw2", "hw3") == {"11": "10 - 10", "12": "10 10 10"}


def test_rows_of_the_sheets_follow_a_student_and_are_not_imported_anew(desk):
    desk.grade("hw1", {"1O1": 3}, desk.roster("101,Synthetic A,"))
    desk.mark("101,total,0,Nothing was handed in.", out="fall/hw1")
    (desk.path / "fall/hw1/extensions.csv").write_text("student,days\n101,1\n")
    desk.grade("hw1")
    app = AppInProcess(desk.path / "fall")
    marker_of(app, "hw1").extend("101", 3)
    app.submit(term_page(app, "1O1").select_one("#merge"), same="101")
    assert "It was given for missing work" in desk.grade("hw1")
    app.submit(marker_of(app, "hw1").matter("to confirm").form, withdraw="", mark=confirmable(app))
    desk.grade("hw1")
    assert desk.table("hw1", "notes") == {"101": "10 -"}


def confirmable(app):
    return [box["value"] for box in app.page("in/hw1/").select("#matters [name=mark]")]


def test_work_that_is_taken_from_a_student_leaves_their_excusal_with_them(desk):
    desk.grade("hw1", {"1O1": 0}, desk.roster("101,Synthetic A,", "103,Synthetic C,"))
    app = AppInProcess(desk.path / "fall")
    app.submit(marker_of(app, "hw1").student("101").select_one("#excusal"), reason="Ill.")
    app.submit(term_page(app, "1O1").select_one("#merge"), same="101")
    app.submit(term_page(app, "101").select_one("form[id^=separate]"), assignment="hw1")
    app.submit(term_page(app, "1O1").select_one("#merge"), same="103")
    desk.grade("hw1")
    assert desk.table("hw1") == {"101": "excused", "103": "10"}


def test_two_ids_that_differ_by_a_leading_zero_share_no_extension(desk):
    roster = desk.roster("0101,Ida Synthetic,", "101,Jo Synthetic,")
    desk.grade("hw1", {"0101": 2}, roster)
    app = AppInProcess(desk.path / "fall")
    app.submit(app.page(f"in/hw1/student/{handle('101')}").select_one("#extension"), days=2)
    for flags in ("", roster):
        desk.grade("hw1", flags=flags)
        assert desk.table("hw1") == {"0101": "8", "101": "-"}
