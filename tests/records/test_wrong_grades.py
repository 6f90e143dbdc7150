"""Sequences that could give a wrong grade, each by every route that staff have."""

import pytest
from lms.course import BOTH, LATE, course_in, graded_in
from marking_app import App, words
from records.staff import Marker, canvas_sheet, gradescope_export, otter_work, otter_zip
from ta_desk import RIGHT, WRONG, work

WITH_WHOM = "student,question,points,comment,for"


def test_a_new_item_in_the_course_does_not_turn_the_rubric_round(desk):
    desk.edit(marking=', rubric={"Method": 4, "Example": 6}')
    desk.grade()
    with App(desk.path / "out") as app:
        marker = Marker(app)
        marker.mark("101", "Method", "Example")
        marker.mark("102", "Method")
        marker.mark("103", "Method")
        desk.edit(marking=', rubric={"Method": 4, "Example": 6, "Copied": -10}')
        assert "Graded 0 of 3" in desk.grade()
        assert [row["why"] for row in marker.grades().values()] == ["10", "4", "4"]
    assert desk.export()[1] == {"101": 20, "102": 9, "103": 4}


def test_a_new_item_in_the_app_does_not_turn_the_rubric_round(desk, marker):
    marker.add_item("Method", 4)
    marker.add_item("Example", 6)
    marker.mark("101", "Method", "Example")
    marker.mark("102", "Method")
    marker.mark("103", "Method")
    marker.add_item("Copied", -10)
    desk.grade()
    assert desk.export()[1] == {"101": 20, "102": 9, "103": 4}


def test_a_price_reaches_other_code_only_once_staff_have_seen_it(new_desk):
    desk, rounding = new_desk, otter_work("def third(x):\n    return round(x / 3, 2)")
    otter_zip(desk, {"third": (10, "third(1) == 1 / 3")})
    desk.canvas("d.zip", {"101": (1, rounding)})
    desk.run("grade hw.zip d.zip --out out")
    with App(desk.path / "out") as app:
        marker = Marker(app)
        marker.price("101", 0, "third")
        page_from_before = marker.fault("101", "third")
        empty = otter_work("def third(x):\n    return 0")
        desk.canvas("later.zip", {"102": (1, empty), "103": (1, rounding)})
        desk.run("grade hw.zip later.zip --out out")

        app.submit(page_from_before.select_one("form[id^=price]"), cost=0, comment="Again.")
        rows = marker.grades()
        assert [row["third"] for row in rows.values()] == ["10", "0", "10"]
        assert [id for id, row in rows.items() if "Not final" in row["notes"]] == ["102"]
        assert "102: third" in desk.export("--allow-unmarked", ok=False)[0]
        desk.run("accept out --yes")
        assert "staff have not seen" in desk.export("--allow-unmarked", ok=False)[0]

        page = app.follow(marker.matter("with a mistake that has a cost"), "Read the code")
        (section,) = [it for it in page.select("section") if "return 0" in it.text]
        app.submit(section.form, **{"except": ""})
        assert desk.scores() == {"101": 10, "102": 0, "103": 10}


@pytest.fixture
def group(new_desk):
    """101 and 102 have handed in together. 103 was alone, and two days late."""
    submissions = {("101", "102"): work(RIGHT), ("103",): work(RIGHT, answer="Mine.")}
    gradescope_export(new_desk, "d.zip", submissions, late=[("103",)])
    new_desk.grade()
    return new_desk


def readers_of(desk, text):
    pages = sorted((desk.path / "out/feedback").glob("*.html"))
    return [page.stem for page in pages if text in page.read_text()]


def test_the_form_asks_which_members_a_total_is_for(group):
    with App(group.path / "out") as app:
        marker = Marker(app)
        assert "Say whom this is for" in marker.override("101", "(total)", 0, "PRIVATE", ok=False)
        marker.override("101", "(total)", 0, "PRIVATE", whom="student")
        assert group.scores() == {"101": 0, "102": 10, "103": 8}
        assert readers_of(group, "PRIVATE") == ["101"]
        marker.override("102", "(total)", 3, "FOR BOTH", whom="group")
        assert group.scores() == {"101": 3, "102": 3, "103": 8}
        assert readers_of(group, "FOR BOTH") == ["101", "102"]


def test_a_total_in_the_sheet_is_for_one_member_unless_it_says_otherwise(group):
    group.mark("101,(total),0,PRIVATE")
    assert group.scores() == {"101": 0, "102": 10, "103": 8}
    assert readers_of(group, "PRIVATE") == ["101"]
    group.mark("101,(total),3,FOR BOTH,group", header=WITH_WHOM)
    assert group.scores() == {"101": 3, "102": 3, "103": 8}
    assert readers_of(group, "FOR BOTH") == ["101", "102"]


@pytest.fixture
def with_a_hidden_member(desk):
    """Canvas lists a group's work under one member, so 104 seems to have handed in nothing."""
    canvas_sheet(desk, ["101", "102", "103", "104"])
    desk.grade("d.zip --roster sheet.csv")
    return desk


@pytest.mark.parametrize(("answer", "score"), [("yes", None), ("no", 0)])
def test_the_zero_form_asks_once_whether_it_is_group_work(with_a_hidden_member, answer, score):
    desk = with_a_hidden_member
    with App(desk.path / "out") as app:
        form = Marker(app).matter("handed in nothing").form
        assert "Say whether this is group work" in app.submit(form, ok=False)
        app.submit(form, group_work=answer)
        assert not app.page().select("#matters [name=group_work]")
    assert desk.scores().get("104") == score


@pytest.mark.parametrize(("flag", "score"), [("--group-work", None), ("--no-group-work", 0)])
def test_export_asks_once_whether_it_is_group_work(with_a_hidden_member, flag, score):
    desk = with_a_hidden_member
    desk.mark("104,(total),0,Nothing was handed in.")
    assert "Is this group work?" in desk.export("--allow-unmarked", ok=False)[0]
    assert desk.export(f"--allow-unmarked {flag}")[1].get("104") == score
    assert desk.scores().get("104") == score


@pytest.mark.parametrize("route", ["app", "sheet"])
def test_a_total_leaves_lateness_open(desk, route):
    desk.download("later.zip", {"s_LATE_102_9005_hw.ipynb": work(RIGHT)})
    desk.grade("later.zip")
    with App(desk.path / "out") as app:
        marker = Marker(app)
        if route == "app":
            marker.override("102", "(total)", 15)
        else:
            desk.mark("102,(total),15,Agreed.")
        assert "1 submission flagged late" in desk.export("--allow-unmarked")[0]
        app.submit(marker.matter("flagged late").form, days=2)
    assert desk.scores()["102"] == 12


@pytest.mark.parametrize("kind", BOTH)
def test_a_late_students_total_is_pushed_less_the_penalty(kind, tmp_path):
    with course_in(kind, tmp_path, count=1) as course:
        course.hand_in(1, at=LATE)
        course.pull_and_grade()
        course.mark("1,(total),15,Agreed.")
        course.push()
        assert course.in_the_lms() == {1: 60}


@pytest.mark.parametrize("route", ["app", "course"])
def test_a_dropped_question_leaves_every_maximum(desk, marker, route):
    marker.override("103", "(total)", 20)
    if route == "app":
        marker.rule("double", "drop")
    else:
        desk.edit(points=0)
        desk.grade()
    row = marker.grades()["101"]
    assert (row["score"], row["max_score"], row["max_final_score"]) == ("0", "0", "10")
    assert "the maximum is now 10" in desk.export("--allow-unmarked", ok=False)[0]
    form = marker.matter("to confirm").form
    assert "above the maximum" in marker.app.submit(form, ok=False, mark=form.input["value"])
    assert "from 0 to 10" in marker.override("103", "(total)", 12, ok=False)
    marker.override("103", "(total)", 9)

    desk.mark("101,(total),12,Agreed.")
    assert "maximum of 10, not 12" in desk.export("--allow-unmarked", ok=False)[0]
    desk.mark("101,(total),10,Agreed.")
    assert desk.scores() == {"101": 10, "102": 0, "103": 9}


def test_an_override_of_a_dropped_question_says_that_it_does_not_count(desk, marker):
    marker.rule("double", "drop")
    assert "counts only if it is restored" in marker.override("101", "double", 7)
    assert marker.grades()["101"]["double"] == "0"


def test_a_total_above_the_maximum_is_not_pushed(tmp_path):
    with graded_in(BOTH[0], tmp_path) as course:
        course.mark("1,(total),20,Agreed.")
        course.grade("download")
        with App(course.path / "out") as app:
            Marker(app).rule("double", "drop")
        assert "the maximum is now 10" in course.push(ok=False)
        assert set(course.in_the_lms().values()) == {None}


def rewrite(desk, answer, upload):
    desk.canvas("later.zip", {"101": (upload, work(RIGHT, answer=answer))})
    desk.grade("later.zip")


def test_a_mark_is_kept_only_for_the_answer_that_the_page_showed(desk, marker):
    marker.mark("101", "Full marks")
    rewrite(desk, "Second words.", 2)
    forms = [marker.answer("101").select_one("#keep"), marker.matter("to confirm").form]
    assert "Second words." in words(forms[1])
    rewrite(desk, "Third words.", 3)
    for form in forms:
        assert "graded anew" in marker.app.submit(form, ok=False)
    assert "1 mark to confirm" in desk.export("--allow-unmarked", ok=False)[0]

    page = marker.answer("101")
    assert "Third words." in words(page.select_one("#answer"))
    marker.app.submit(page.select_one("#keep"))
    assert desk.scores()["101"] == 20


def test_undo_shows_whom_it_moves_and_redo_brings_them_back(desk, marker):
    other = Marker(marker.app, marker.app.add_marker("Synthetic Second"))
    marker.add_item("Vague", -2)
    marker.add_item("No reason", -5)
    other.mark("102", "Vague", "No reason")
    other.mark("103", "No reason")

    status, said, token = marker.take_back()
    assert status == 409 and "102" in said and "why 3 -> 8" in said and "why 5 -> none" in said
    assert [row["why"] for row in marker.grades().values()] == ["unmarked", "3", "5"]
    other.mark("101", "No reason")
    status, said, token = marker.take_back(token=token)
    assert status == 409 and "3 students" in said

    assert marker.take_back(token=token)[0] == 200
    assert [row["why"] for row in marker.grades().values()] == ["unmarked", "8", "unmarked"]
    assert marker.take_back("redo")[0] == 200
    assert desk.export()[1] == {"101": 15, "102": 8, "103": 5}


def test_the_apps_grades_say_which_rows_are_not_graded_yet(desk, marker):
    def not_final():
        rows = marker.grades().values()
        waiting = [row["student"] for row in rows if row["notes"].startswith("Not final")]
        assert waiting == [row["student"] for row in rows if row["status"] == "needs_review"]
        return waiting

    assert not_final() == []
    with_new_work = {"101": (2, work(WRONG))}
    desk.canvas("d.zip", with_new_work)
    assert not_final() == ["101"]
    desk.edit(second=3.0)
    assert not_final() == ["101", "102", "103"]
    desk.grade()
    assert not_final() == []
    assert [row["double"] for row in marker.grades().values()] == ["0", "10", "0"]


@pytest.mark.parametrize(("days", "score"), [(0, 10), (2, 8)])
def test_days_late_are_asked_for_again_for_a_newer_attempt(desk, days, score):
    desk.download("later.zip", {"s_LATE_102_9005_hw.ipynb": work(WRONG)})
    desk.grade("later.zip")
    with App(desk.path / "out") as app:
        marker = Marker(app)
        app.submit(marker.matter("flagged late").form, days=days)
        (desk.path / "102.ipynb").write_bytes(work(WRONG, answer="Mended by staff."))
        assert "flagged late" not in desk.grade("102.ipynb")

        desk.download("last.zip", {"s_LATE_102_9006_hw.ipynb": work(RIGHT)})
        assert f"an earlier attempt still counts: {days} days" in desk.grade("last.zip")
        assert float(marker.grades()["102"]["final_score"]) == score
        app.submit(marker.matter("flagged late").form, days=3)
        assert not marker.matter("flagged late")
    assert desk.scores()["102"] == 7


@pytest.mark.parametrize("paths", ["later.zip", "d.zip later.zip"])
@pytest.mark.parametrize("members", [("101",), ("101", "104")])
def test_a_member_who_has_left_a_group_shares_no_later_mark(group, paths, members):
    gradescope_export(group, "later.zip", {members: work(RIGHT)})
    assert "102 is no longer listed on submission_1" in group.grade(paths)
    group.mark("101,why,6,Fair")
    group.grade(paths)
    rows = group.rows("out/grades.csv")
    assert [row["student"] for row in rows if row["why"] == "6"] == list(members)
    assert [row["student"] for row in rows if "No longer listed" in row["notes"]] == ["102"]
    assert not any("attempts" in row["notes"] for row in rows)
