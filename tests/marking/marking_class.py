"""A small synthetic class for the app's tests."""

import csv
import io

from bs4 import BeautifulSoup
from marking_app import words
from ta_desk import HALF_RIGHT, RIGHT, Desk, work

from autograder._sheets import to_number

RUBRIC = ', rubric={"Vague": -2, "No reason is given": -5}'
ANSWERS = {
    "101": work(RIGHT, answer="It is linear."),
    "102": work(HALF_RIGHT, answer="Two times x."),
    "103": work(HALF_RIGHT, answer="A guess."),
}


def graded_desk(path, answers=ANSWERS, **settings):
    desk = Desk(path)
    desk.edit(**{"marking": RUBRIC} | settings)
    hand_in(desk, answers)
    return desk


def hand_in(desk, answers, name="d.zip", upload=1):
    desk.canvas(name, {id: (upload, content) for id, content in answers.items()})
    return desk.grade(name)


def grades(app, column="final_score"):
    """One column of the app's grades.csv."""
    body = app.grades_csv()
    rows = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
    return {row["student"]: to_number(row[column]) for row in rows}


def feedback(app, student):
    """The text of the page that the student will be sent."""
    grades(app)
    page = (app.folder / "feedback" / f"{student}.html").read_text()
    return words(BeautifulSoup(page, "html.parser").body)


def answer_page(app, student):
    return app.follow(app.student(student).select_one("#overrides td[colspan='2']"), "ark")


def mark(app, student, *items, ok=True, **typed):
    """Mark one student alone. `items` are the keys that a marker would press."""
    form = answer_page(app, student).select_one("#mark")
    chosen = [form.select_one(f"[data-key='{key}']")["value"] for key in items]
    return app.submit(form, ok, item=chosen, **typed)


def matters(app):
    return words(app.page().select_one("#matters"))
