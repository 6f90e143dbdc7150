"""Where Canvas does what one would not expect. All students are synthetic."""

import json

import pytest
from lms.canvas_stand_in import Canvas
from lms.course import BOTH, EARLY, course_in, graded_in
from lms.stand_in import Person
from rich.console import Console
from ta_desk import HALF_RIGHT, RIGHT, work

from autograder._errors import UserError
from autograder._lms.connection import connected, link_to
from autograder._lms.system import Page, page_name
from autograder._runners.pull import pull

QUIET = Console(quiet=True)


def pulled(lms, folder):
    pull(link_to(lms.url), lms.token, folder, QUIET)
    return json.loads((folder / "autograder-pull.json").read_text())["students"]


def test_those_whom_canvas_does_not_list_are_named(tmp_path):
    people = [
        Person(1, "Synthetic 1", "Red"),
        Person(2, "Synthetic 2", "Red", sections=("Lab B",)),
        Person(3, "Synthetic 3", "Red", state="inactive"),
        Person(4, "Synthetic 4", "Red", state="completed"),
    ]
    with course_in(
        Canvas, tmp_path, people=people, is_team=True, own_sections=("Lab A",)
    ) as course:
        course.hand_in(1)
        said = course.pull_and_grade()
        assert "as inactive: Synthetic 3." in said and "as concluded: Synthetic 4." in said
        assert list(course.grades()) == [1]
        assert "grade, with no page (2): 2 (Synthetic 2); 3 (Synthetic 3)" in course.push()
        assert course.in_the_lms() == {1: 50, 2: 50, 3: 50, 4: None}
        assert [id for id in range(1, 5) if course.lms.pages_of(id)] == [1]


@pytest.mark.parametrize("kind", BOTH)
def test_a_pull_stores_each_students_sections(kind, tmp_path):
    people = [Person(1, "Synthetic 1"), Person(2, "Synthetic 2", sections=("Lab C", "Lab B, late"))]
    with kind(people) as lms:
        sections = [it["sections"] for it in pulled(lms, tmp_path)]
    assert sections == [["Lab A"], ["Lab B, late", "Lab C"]]


def test_lists_are_paged_however_the_links_spell_the_site(tmp_path):
    with Canvas([Person(id, f"Synthetic {id}") for id in range(1, 121)]) as lms:
        lms.site_in_links = lms.origins["storage"]
        assert len(pulled(lms, tmp_path)) == 120
        assert {call.server for call in lms.calls} == {"lms"}


def test_a_file_that_leads_to_the_sign_in_page_is_fetched_with_the_token(tmp_path):
    with Canvas([Person(1, "Synthetic 1")], honours_verifiers=False) as lms:
        lms.hand_in(1, {"hw.py": b"x = 1"}, EARLY)
        (student,) = pulled(lms, tmp_path / "one")
        assert (tmp_path / "one" / student["folder"] / "hw.py").read_bytes() == b"x = 1"
        assert not any(call.has_token for call in lms.calls if call.server == "storage")

        lms.takes_tokens_for_files = False
        with pytest.raises(UserError, match="asks for a sign-in"):
            pulled(lms, tmp_path / "two")


@pytest.mark.parametrize("kind", BOTH)
@pytest.mark.parametrize("status", [200, 400, 401, 403])
def test_html_in_place_of_any_reply_gets_a_plain_sentence(kind, status):
    page, answer = Page(page_name("0" * 12), b"<p>"), ("<html>Sign in</html>", status)

    def whole_round(lms):
        with connected(link_to(lms.url), lms.token, QUIET) as service:
            (member,) = service.members()
            service.download(member.files[0])
            service.posted(member, page, is_fresh=True)
            service.send(member, 5, page)

    with kind([Person(1, "Synthetic 1")]) as lms:
        lms.hand_in(1, {"hw.py": b"x = 1"}, EARLY)
        whole_round(lms)
        count, messages = len(lms.calls), []
        lms.action = lambda server: "any"
        for skip in range(count):
            lms.forget_faults()
            lms.fail("any", lambda: answer, skip=skip, times=count)
            try:
                whole_round(lms)
            except UserError as error:
                messages.append(str(error))
    assert len(messages) > count / 2
    assert not [it for it in messages if any(word in it for word in ("Expecting", "char ", "<"))]


def test_a_sheet_leaves_out_what_canvas_would_drop(tmp_path):
    with graded_in(Canvas, tmp_path, title="HW") as course:
        lms = course.lms
        lms.people[1].is_assigned = False
        (tmp_path / "sheet.csv").write_text(lms.export_gradebook())
        said = course.run("export canvas out --sheet sheet.csv --out up.csv --allow-unmarked")
        assert "would drop the score; left as they were (1): 2" in said and "for 2 of 3" in said
        lms.import_gradebook(course.text("up.csv"))
        assert course.in_the_lms() == {1: 50, 2: None, 3: 0}

        # Nothing in the sheet tells of this setting, so staff are told to look.
        lms.grading_type = "pass_fail"
        lms.import_gradebook(course.text("up.csv"))
        assert lms.grade_of(1) == 100 and "not Complete/Incomplete" in said


def test_two_downloads_that_list_a_group_under_different_members(tmp_path):
    with course_in(Canvas, tmp_path) as desk:
        desk.canvas("d.zip", {101: (1, work(RIGHT)), 103: (2, work(RIGHT))})
        desk.canvas("same.zip", {102: (1, work(RIGHT)), 103: (2, work(RIGHT))})
        desk.grade("d.zip same.zip")
        desk.mark("101,why,4,")
        said, scores = desk.export("--allow-unmarked")
        assert "would get different scores; left as they were (2)" in said and scores == {"103": 10}

        desk.canvas("same.zip", {102: (3, work(HALF_RIGHT)), 103: (2, work(RIGHT))})
        desk.grade("same.zip")
        assert "under another member (1)" in desk.export("--allow-unmarked --group-work")[0]
        assert "another member" not in desk.export("--allow-unmarked --no-group-work")[0]
