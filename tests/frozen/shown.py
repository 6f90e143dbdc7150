"""What the app shows of a results folder, in a form that can be stored and compared."""

import csv
import io

from marking_app import words


def grade_rows(app):
    status, body, _ = app.request("export/grades.csv")
    assert status == 200, body
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))


def staff_words(app, page):
    """Staff's comments and rubric items in the feedback behind a student's page, by question."""
    frame = page.select_one("#feedback iframe")
    if frame is None:
        return {}
    found = {}
    selector = ".callout.info .prose, .callout.info .lines, .rubric li.applied"
    for element in app.page(frame["src"]).select(selector):
        section = element.find_parent("section")
        question = section["id"].removeprefix("q-") if section else "(total)"
        if text := words(element):
            found.setdefault(question, []).append(text)
    return found


def history(page):
    """The entries on a student's page, the latest first. Their times are local, so left out."""
    return [
        {
            "marker": words(entry.b),
            "summary": words(entry).partition(" · ")[2],
            "is_undone": entry.s is not None,
        }
        for entry in page.select("#history li")
    ]


def shown(app):
    rows = grade_rows(app)
    pages = {row["student"]: app.student(row["student"]) for row in rows}
    return {
        "grades": rows,
        "comments": {student: staff_words(app, page) for student, page in pages.items()},
        "history": {student: history(page) for student, page in pages.items()},
        "matters": [words(title) for title in app.page().select("#matters .concern h3")],
    }
