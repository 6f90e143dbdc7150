"""Rubrics and written marks, through the app's forms and the files that it keeps up to date."""

import json

from marking_app import App, words
from marking_class import (
    ANSWERS,
    answer_page,
    feedback,
    graded_desk,
    grades,
    hand_in,
    mark,
    matters,
)
from ta_desk import RIGHT, Desk, work


def item_form(app, number):
    return answer_page(app, "101").select("#editing form")[number - 1]


def test_a_changed_item_moves_all_who_have_it(app):
    mark(app, "101", "1")
    before = item_form(app, 1)
    mark(app, "102", "1", "2")
    assert "would now apply to 2 students" in app.submit(before, ok=False, points="3")
    assert "2 students" in app.submit(item_form(app, 1), points="3", text="Too vague")
    assert grades(app, "why") == {"101": 7, "102": 2, "103": None}
    assert "Too vague" in feedback(app, "102")
    assert "Too vague" in words(app.student("102").select_one("#history"))
    app.submit(item_form(app, 1), remove="")
    assert grades(app, "why") == {"101": None, "102": 5, "103": None}
    app.submit(app.page().select_one("#undo"))
    assert grades(app, "why") == {"101": 7, "102": 2, "103": None}


def test_extra_credit_needs_allowing_and_no_mark_is_negative(app):
    adding = answer_page(app, "101").select_one("#add-item")
    for _ in range(2):  # As when an answer is lost, and the page sends it again.
        app.submit(adding, text="Elegant", points="+2")
    assert len(answer_page(app, "101").select("[name=item]:not([data-alone])")) == 3
    mark(app, "101", "3")
    mark(app, "102", "1", "2", adjustment="-8")
    assert grades(app, "why") == {"101": 10, "102": 0, "103": None}
    app.submit(answer_page(app, "101").select_one("#rules"), extra="on")
    assert grades(app)["101"] == 22


def test_a_first_item_that_adds_makes_the_rubric_start_from_zero(tmp_path):
    graded_desk(tmp_path, marking="")
    with App(tmp_path / "out") as app:
        form = answer_page(app, "101").select_one("#add-item")
        app.submit(form, text="Names the rule", points="4", way="adds")
        mark(app, "101", "1")
        assert grades(app, "why")["101"] == 4


def test_an_item_that_the_course_rewords_keeps_its_marks(app, desk):
    mark(app, "101", "1")
    mark(app, "102", "2")
    desk.edit(marking=', rubric={"Unclear": -2, "No reason is given": -6}')
    desk.grade()
    assert grades(app, "why") == {"101": 8, "102": 4, "103": None}


def test_an_item_keeps_its_key(app, desk):
    def keys():
        items = answer_page(app, "101").select(".item:not(:has([data-alone]))")
        return {it.input["data-key"]: words(it.span) for it in items}

    app.submit(answer_page(app, "101").select_one("#add-item"), text="Long", points="1")
    desk.edit(marking=', rubric={"Off the point": -1, "No reason is given": -5}')
    desk.grade()
    assert keys() == {"2": "No reason is given", "3": "Long", "4": "Off the point"}
    app.submit(item_form(app, 1), remove="")
    assert keys() == {"3": "Long", "4": "Off the point"}
    app.submit(app.page().select_one("#undo"))
    assert keys()["2"] == "No reason is given"


def test_undo_sent_twice_passes_an_overwritten_change_once(app, desk):
    for student in ANSWERS:
        mark(app, student, "1")
    undo = app.page().select_one("#undo")
    desk.mark("103,why,4,")
    app.import_sheets()
    assert "marks.csv has overwritten your last one" in app.submit(undo)
    assert "cannot be undone" in app.submit(undo, ok=False)
    assert grades(app, "why") == {"101": 8, "102": None, "103": 4}


def test_answers_are_listed_by_item_and_by_their_words(app):
    mark(app, "101", "1", comment="Lovely handwriting")
    mark(app, "103", "1", "2")

    def listed(page):
        return [words(it) for it in page.select("article .prose:not(.callout *)")]

    assert listed(app.follow(app.page("answers/why"), "2 students")) == [
        "It is linear.",
        "A guess.",
    ]
    assert listed(app.page("answers/why?search=TIMES+two")) == ["Two times x."]
    assert listed(app.page("answers/why?search=lovely")) == ["It is linear."]
    assert listed(app.page("answers/why?only=unmarked")) == ["Two times x."]


def test_hidden_names_are_in_no_page(tmp_path):
    desk = graded_desk(tmp_path, {"70707": ANSWERS["102"]})
    (tmp_path / "roster.csv").write_text("name,id\nSynthetic Seven,70707\n")
    desk.grade("d.zip --roster roster.csv")
    with App(tmp_path / "out") as app:
        assert "Synthetic Seven" in words(app.page("next/why"))
        app.submit(app.page().select_one("#names"), hide="")
        own = app.page("students").select_one("tbody a")["href"]
        for path in ("", "next/why", "answers/why", "code", "students", own, own + "/feedback"):
            html = str(app.page(path).body).replace(app.link.split("/")[3], "")
            assert "Seven" not in html and "70707" not in html, path


def test_the_later_of_the_sheet_and_the_app_counts(app, desk):
    desk.mark("101,why,4,From the sheet.")
    assert "1 new or edited row" in app.import_sheets()
    assert "Marked by marks.csv" in words(answer_page(app, "101"))
    mark(app, "101", comment="Only a comment.")
    assert grades(app, "why")["101"] == 4
    mark(app, "101", "1")
    stale_page = answer_page(app, "101").select_one("#mark")
    desk.grade()
    assert grades(app, "why")["101"] == 8
    desk.mark("101,why,6,")
    app.import_sheets()
    assert "marks.csv changed this meanwhile" in app.submit(stale_page, ok=False, item="full")
    assert grades(app, "why")["101"] == 6
    assert "marks.csv wrote over 1 mark from the app" in matters(app)


def test_marking_goes_on_while_the_sheet_is_broken(app, desk):
    desk.mark("101,why,many,")
    app.import_sheets(ok=False)
    assert "'many' are not a number" in words(app.page())
    mark(app, "102", "1")
    assert app.request("export/grades.csv")[0] == 400
    desk.mark("101,why,3,")
    assert grades(app, "why") == {"101": 3, "102": 8, "103": None}


def test_a_new_answer_is_never_marked_unseen(app, desk):
    mark(app, "101", "1")
    open_form = answer_page(app, "102").select_one("#mark")
    new = work(RIGHT, answer="A second thought.")
    hand_in(desk, {"101": new, "102": new}, "again.zip", upload=2)
    assert "graded anew" in app.submit(open_form, ok=False, item="full")
    assert "1 mark to confirm" in matters(app) and "A second thought." in matters(app)
    app.submit(app.page().select_one("#matters form"))
    assert "has changed" not in matters(app)
    assert grades(app, "why") == {"101": 8, "102": None, "103": None}

    hand_in(desk, {"102": work(RIGHT, answer="")}, "wrong.zip", upload=3)
    mark(app, "102", "0")
    hand_in(desk, {"102": work(RIGHT, answer="The right file.")}, "right.zip", upload=4)
    assert "1 mark to confirm" in matters(app) and "The right file." in matters(app)
    app.submit(app.page().select_one("#matters form"))
    assert "to confirm" not in matters(app)


def test_answers_with_other_work_behind_them_stay_apart(tmp_path):
    def with_text(text):
        notebook = json.loads(work(RIGHT, answer="See above."))
        notebook["cells"].insert(0, {"cell_type": "markdown", "metadata": {}, "source": text})
        return json.dumps(notebook).encode()

    long = "The function is linear, so doubling commutes with sums. " * 5
    texts = {"101": "Name: Synthetic 1", "102": "Name: Synthetic 2", "103": long}
    desk = graded_desk(tmp_path, {id: with_text(text) for id, text in texts.items()})
    same = with_text("Name: Synthetic 1")
    desk.download("more.zip", {"s_104_9001_hw.ipynb": same, "s_104_9002_why.pdf": b"%PDF-1.4"})
    desk.grade("more.zip")
    with App(tmp_path / "out") as app:
        page = app.page("next/why")
        assert "Name: Synthetic 2" in words(page)
        app.submit(page.select_one("#mark"), item="none")
        assert grades(app, "why") == {"101": 0, "102": 0, "103": None, "104": None}


def test_a_course_declares_extra_credit_and_hears_of_a_faulty_rubric(tmp_path):
    desk = graded_desk(tmp_path, marking=', rubric={"Right": 10, "Elegant": 1}, extra_credit=True')
    with App(tmp_path / "out") as app:
        mark(app, "101", "1", "2")
        mark(app, "102", "2")
        assert grades(app, "why") == {"101": 11, "102": 1, "103": None}
    for rubric, said in (('["Vague"]', "is not a dict"), ('{-1: "Vague"}', "the rubric holds -1")):
        desk.edit(marking=f", rubric={rubric}")
        assert said in desk.grade(ok=False)


def test_a_group_shares_its_mark_and_its_extension(tmp_path):
    members = "".join(f"  - :name: Synthetic {id}\n    :sid: '{id}'\n" for id in (101, 102))
    metadata = f"submission_1:\n  :submitters:\n{members}  :created_at: 2031-02-04 10:00:00 Z\n"
    desk = Desk(tmp_path)
    files = {"submission_metadata.yml": metadata, "submission_1/hw.ipynb": work(RIGHT)}
    desk.download("d.zip", files)
    desk.grade()
    with App(tmp_path / "out") as app:
        mark(app, "101", "f")
        assert grades(app) == {"101": 18, "102": 18}
        app.submit(app.student("102").select_one("#extension"), days="1")
        assert grades(app) == {"101": 20, "102": 20}
