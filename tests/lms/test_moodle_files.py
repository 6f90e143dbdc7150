"""Downloads and worksheets in the forms that Moodle 4.5 serves. All students are synthetic."""

import csv
import io
import zipfile

import pytest
from lms.course import graded_in
from lms.moodle_stand_in import Moodle
from openpyxl import Workbook
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

DUE, LATER = "Monday, 3 February 2031, 11:59 PM", "Friday, 7 February 2031, 11:59 PM"
EARLY, LATE = "Sunday, 2 February 2031, 10:00 AM", "Wednesday, 5 February 2031, 2:00 AM"
ON_TIME, TARDY = "Submitted for grading -  - ", "Submitted for grading - 1 day 2 hours late -  - "
EXTENDED = f"Submitted for grading - Extension granted until: {LATER} -  - "
PEOPLE = {
    1: (ON_TIME, DUE, EARLY),
    2: (TARDY, DUE, LATE),
    3: (EXTENDED, DUE, LATE),
    4: (ON_TIME, LATER, LATE),
    5: ("Draft (not submitted) -  - ", DUE, EARLY),
    6: ("No submission - Assignment is overdue by: 5 days 21 hours -  - ", DUE, "-"),
}
# The groups' ids, 40 and 41, are also the numbers of participants in the other group.
TEAMS = {
    41: (ON_TIME, "R&D_Red", EARLY),
    42: (ON_TIME, "R&D_Red", EARLY),
    40: (TARDY, "Lab Blue", LATE),
    43: (EXTENDED, "Lab Blue", LATE),
    44: (ON_TIME, "Default group", EARLY),
}
FOLDERS = {"Ramp;D Red_40": RIGHT, "Lab Blue_41": HALF_RIGHT, "Default group": WRONG}
TEAM_SCORES = {41: 50, 42: 50, 40: 20, 43: 25, 44: 0}


def worksheet(people, column):
    rows = [["Identifier", "Full name", "Email address", "Status", column, "Grade"]]
    rows[0] += ["Maximum grade", "Grade can be changed", "Last modified (submission)"]
    rows[0] += ["Last modified (grade)", "Feedback comments"]
    for id, (status, cell, time) in people.items():
        who = [f"Participant {id}", f"Synthetic {id}", f"synthetic.{id}@example.invalid"]
        rows.append([*who, status, cell, "", "100.00", "Yes", time, "-", "Typed in Moodle"])
    return rows


def save(desk, rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    (desk.path / "w.csv").write_text(text.getvalue(), encoding="utf-8-sig")


def export(desk, flags="", ok=True):
    command = f"export moodle out --sheet w.csv --out up.csv --allow-unmarked {flags}"
    said = desk.run(command, ok)
    rows = [list(row.values()) for row in desk.rows("up.csv")] if ok else []
    return said, {int(row[0].split()[-1]): float(row[5]) for row in rows if row[5]}


@pytest.fixture
def alone(tmp_path):
    desk = Desk(tmp_path)
    names = (f"Synthetic {id}_{id}_assignsubmission_file/hw.ipynb" for id in range(1, 6))
    desk.download("d.zip", dict.fromkeys(names, work(RIGHT)))
    save(desk, worksheet(PEOPLE, "Due date"))
    return desk


@pytest.fixture
def teams(tmp_path):
    desk = Desk(tmp_path)
    desk.download("d.zip", {f"{n}_assignsubmission_file_hw.ipynb": work(c) for n, c in FOLDERS.items()})  # fmt: skip
    save(desk, worksheet(TEAMS, "Group"))
    return desk


def test_times_extensions_overrides_and_drafts_come_from_the_worksheet(alone):
    said = alone.grade("d.zip --roster w.csv")
    assert "Late (1): 2" in said and "1 student left a draft" in said
    alone.grade()  # The worksheet is given once.
    said, scores = export(alone)
    assert scores == {1: 50, 2: 40, 3: 50, 4: 50}
    assert said.index("Upload grading worksheet") < said.index("Upload feedback files in a zip")
    assert "Typed in Moodle" not in alone.text("up.csv")
    with zipfile.ZipFile(alone.path / "out/feedback.zip") as archive:
        assert [name for name in archive.namelist() if "5" in name] == ["5.html"]
    alone.mark("5,(total),7,The draft counts in part.")
    assert export(alone)[1][5] == 35


def test_what_grading_did_not_know_is_held_back(alone):
    assert "No time is known for the work of 1, 2" in alone.grade()
    said, scores = export(alone)
    assert scores == {1: 50, 3: 50, 4: 50} and "--roster" in said
    assert "2.html" in zipfile.ZipFile(alone.path / "out/feedback.zip").namelist()
    assert export(alone, "--as-graded")[1].keys() == {1, 2, 3, 4}
    names = zipfile.ZipFile(alone.path / "out/feedback.zip").namelist()
    assert any("_2_assignsubmission_" in name for name in names)

    alone.grade("d.zip --roster w.csv")
    assert "2: It was 10, and is now 8" in alone.run("accept out --yes")
    save(alone, worksheet(PEOPLE | {1: (TARDY, DUE, LATE), 6: (TARDY, DUE, LATE)}, "Due date"))
    assert export(alone)[1] == {2: 40, 3: 50, 4: 50}
    assert "6: The LMS lists work of theirs" in alone.grade("d.zip --roster w.csv")
    save(alone, worksheet(PEOPLE, "Due date"))
    assert "Late (2): 1, 2" in alone.grade("d.zip --roster w.csv")


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2031-02-05 02:00:00", "Late (1): 2"),
        ("Wednesday, February 5, 2031, 2:00 AM", "Late (1): 2"),
        ("5/2/2031 2:00", "row 3: '5/2/2031 2:00' could start with the day or with the month"),
    ],
)
def test_a_time_that_was_saved_in_another_spelling(alone, time, words):
    save(alone, worksheet(PEOPLE | {2: (TARDY, DUE, time)}, "Due date"))
    assert words in alone.grade("d.zip --roster w.csv", ok=None)


def test_a_pulled_class_is_held_against_the_worksheet(tmp_path):
    with graded_in(Moodle, tmp_path) as course:
        people = {1: PEOPLE[1], 2: PEOPLE[2], 3: PEOPLE[5]}
        save(course, worksheet(people, "Due date"))
        said, scores = export(course)
        assert scores == {1: 50} and "not what was graded; left as they were (2)" in said


def test_a_roster_may_be_a_workbook(alone):
    book = Workbook()
    for row in [["ML 101"], [], ["Student ID", "Name"], [1, "1, Synthetic"], [9, "Synthetic Bo"]]:
        book.active.append(row)
    book.save(alone.path / "r.xlsx")
    alone.grade("d.zip --roster r.xlsx")
    rows = {row["student"]: (row["name"], row["status"]) for row in alone.rows("out/grades.csv")}
    assert (rows["1"], rows["9"]) == (("1, Synthetic", "graded"), ("Synthetic Bo", "missing"))
    (alone.path / "r.xlsx").write_text("id\n1\n")
    assert "no Excel workbook" in alone.grade("d.zip --roster r.xlsx", ok=False)


def test_a_team_is_matched_by_its_name(teams):
    assert "Graded 3 of 3" in teams.grade("d.zip --roster w.csv")
    assert "Graded 0 of 3" in teams.grade()
    assert export(teams)[1] == TEAM_SCORES
    teams.mark("42,why,4,For the team.")
    assert export(teams)[1] == TEAM_SCORES | {41: 70, 42: 70}
    # Moodle goes by the group's id. Blue's members differ in lateness, so no page is theirs.
    with zipfile.ZipFile(teams.path / "out/feedback.zip") as archive:
        red = "R&D Red_40_assignsubmission_file_feedback.html"
        assert sorted(archive.namelist()) == ["40.html", "43.html", "44.html", red]
        page = archive.read(red).decode()
    assert "For the team." in page and "Synthetic 4" not in page


def test_a_team_that_was_graded_without_the_worksheet(teams):
    teams.grade()
    assert export(teams)[1] == {41: 50, 42: 50, 43: 25, 44: 0}
    teams.grade("d.zip --roster w.csv")
    assert export(teams)[1] == TEAM_SCORES
    assert {row["name"][:9] for row in teams.rows("out/marks.csv")} == {"Synthetic"}


def test_a_teams_mark_never_passes_to_the_participant_with_its_number(teams):
    teams.grade()
    teams.mark("40,why,10,For Red.")
    assert "staff have marked its teams" in teams.grade("d.zip --roster w.csv", ok=False)
    assert export(teams, "--as-graded")[1] == {41: 100, 42: 100, 40: 25, 43: 25, 44: 0}


def test_a_worksheet_without_the_groups_is_not_guessed_from(teams):
    save(teams, [row[:4] + row[5:] for row in worksheet(TEAMS, "Group")])
    assert "none of the download's names" in teams.grade("d.zip --roster w.csv", ok=False)
    teams.grade()
    assert "none of the download's names" in export(teams, ok=False)[0]


def test_a_team_that_the_worksheet_lacks_gets_no_members(teams):
    save(teams, worksheet({id: TEAMS[id] for id in (41, 42)}, "Group"))
    assert "not found in w.csv: Default group, Lab Blue_41" in teams.grade("d.zip --roster w.csv")
    assert export(teams)[1] == {41: 50, 42: 50}


def test_a_translated_worksheet_gives_teams_and_says_what_it_lacks(teams):
    rows = worksheet(TEAMS, "Gruppe")
    rows[0] = "ID Name E-Mail Status Gruppe Bewertung Bestwertung Änderbar Abgabe Zuletzt Kommentar".split()  # fmt: skip # noqa: SIM905
    save(teams, rows)
    assert "in English" in teams.grade("d.zip --roster w.csv")
    assert export(teams)[1] == TEAM_SCORES | {40: 25}


@pytest.mark.parametrize("roster", ["", "--roster w.csv"])
def test_two_downloads_of_the_same_teams_are_one_class(teams, roster):
    teams.grade("d.zip --roster w.csv")
    again = FOLDERS | {"Default group": RIGHT}
    files = {f"{name}_assignsubmission_file_hw.ipynb": work(code) for name, code in again.items()}
    teams.download("e.zip", files)
    teams.grade(f"d.zip e.zip {roster}")
    assert {int(row["student"]) for row in teams.rows("out/grades.csv")} == TEAMS.keys()
    teams.grade("d.zip e.zip --roster w.csv")
    assert export(teams)[1] == TEAM_SCORES | {44: 50}


def test_a_new_attempt_does_not_keep_the_time_of_the_one_before(alone):
    alone.grade("d.zip --roster w.csv")
    alone.download("e.zip", {"Synthetic 1_1_assignsubmission_file/hw.ipynb": work(HALF_RIGHT)})
    said = alone.grade("e.zip")
    assert "No time is known for the work of 1." in said and "Late (1): 2" in said
    assert 1 not in export(alone)[1]
    save(alone, worksheet(PEOPLE | {1: (TARDY, DUE, LATE)}, "Due date"))
    assert "Late (2): 1, 2" in alone.grade("e.zip --roster w.csv")
    assert export(alone)[1][1] == 20
