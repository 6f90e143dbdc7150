"""What a marker does in the app's forms, and the work that they do it on. All are synthetic."""

import csv
import io
import json
import zipfile

from marking_app import words
from otter_courses import book, code, ok_file, question, text

ON_TIME, TWO_DAYS_LATE = "2031-02-03 20:00:00 Z", "2031-02-05 20:00:00 Z"
SOLUTION = "double, triple, third = lambda x: 2 * x, lambda x: 3 * x, lambda x: x / 3"


def holding(elements, text):
    return next(element for element in elements if text in words(element))


class Marker:
    """Under the host's link, or another marker's."""

    def __init__(self, app, link=""):
        self.app, self.link = app, link

    def page(self, path=""):
        return self.app.page(self.link + path)

    def student(self, id):
        return self.app.follow(self.page(f"students?search={id}").table, id)

    def answer_link(self, id, question="why"):
        return self.student(id).select_one(f"#overrides a[href*='written/{question}']")["href"]

    def answer(self, id, question="why", alone=False):
        return self.app.page(self.answer_link(id, question) + ("&alone=1" if alone else ""))

    def mark(self, id, *items, alone=False, **typed):
        form = self.answer(id, alone=alone).select_one("#mark")
        chosen = [holding(form.select(".item"), text).input["value"] for text in items]
        return self.app.submit(form, item=chosen, **typed)

    def add_item(self, text, points, on="101"):
        form = self.answer(on).select_one("#add-item")
        return self.app.submit(form, text=text, points=f"{points:+g}")

    def change_item(self, old, on="101", **typed):
        field = self.answer(on).select_one(f"#editing [name=text][value='{old}']")
        return self.app.submit(field.find_parent("form"), **typed)

    def override(self, id, question, points, reason="Agreed.", **more):
        typed = {f"points:{question}": points, f"reason:{question}": reason}
        return self.app.submit(self.student(id).select_one("#overrides"), **typed, **more)

    def extend(self, id, days):
        return self.app.submit(self.student(id).select_one("#extension"), days=days)

    def fault(self, id, question="double"):
        """The page that shows all code with this student's fault."""
        rows = self.page("code").select(f"#question-{question} .cause")
        pages = (self.app.follow(row, "All their code") for row in rows)
        return next(it for it in pages if any(id in words(h2) for h2 in it.select("section h2")))

    def price(self, id, cost, question="double", **typed):
        form = self.fault(id, question).select_one("form[id^=price]")
        return self.app.submit(form, cost=cost, **typed)

    def rule(self, question, ruling, reason="The handout was unclear."):
        form = self.page("code").select_one(f"#rule-{question}")
        return self.app.submit(form, ruling=ruling, reason=reason)

    def matter(self, title):
        """The open matter whose heading holds this, or None."""
        concerns = self.page().select("#matters .concern")
        return next((it for it in concerns if title in words(it.h3)), None)

    def import_sheets(self, ok=True):
        return self.app.submit(self.page().select_one("#import"), ok)

    def take_back(self, button="undo", token=None):
        """Press Undo or Redo. Returns the status, the text, and the token of a list of moves."""
        form = self.page().select_one(f"#{button}")
        fields = {"change": form.input["value"]} | ({"overwrite": token} if token else {})
        status, body, headers = self.app.request(form["action"], fields)
        return status, body.decode(), headers.get("Conflict-Token")

    def grades(self):
        """The rows of the grades.csv that the app hands out, by student."""
        body = self.app.grades_csv()
        return {it["student"]: it for it in csv.DictReader(io.StringIO(body.decode("utf-8-sig")))}


def gradescope_export(desk, name, submissions, late=(), first=1):
    """`submissions` maps the ids of those who hand in together, as a tuple, to their notebook."""
    files, metadata = {}, ""
    for number, (ids, content) in enumerate(submissions.items(), first):
        time = TWO_DAYS_LATE if ids in late else ON_TIME
        metadata += f"submission_{number}:\n  :created_at: {time}\n  :submitters:\n"
        for id in ids:
            metadata += f"  - :name: Synthetic {id}\n    :sid: '{id}'\n"
        files[f"submission_{number}/hw.ipynb"] = content
    desk.download(name, files | {"submission_metadata.yml": metadata})


def canvas_sheet(desk, ids):
    rows = "".join(f"Synthetic,{id},\n" for id in ids)
    (desk.path / "sheet.csv").write_text(f"Student,ID,HW (7)\nPoints Possible,,\n{rows}")


def otter_zip(desk, tests, **config):
    """Writes hw.zip, and master.ipynb with a manual question. A test is its points and claims."""
    with zipfile.ZipFile(desk.path / "hw.zip", "w") as archive:
        archive.writestr("otter_config.json", json.dumps({"assignment_name": "hw", **config}))
        archive.writestr("run_autograder", "")
        for name, (points, *claims) in tests.items():
            cases = [f">>> {claim}\nTrue" for claim in claims]
            archive.writestr(f"tests/{name}.py", ok_file(name, *cases, points=points))
    if not (master := desk.path / "master.ipynb").exists():
        manual = question("name: why\nmanual: true\npoints: 10", "**Why?**", text("Because."))
        master.write_bytes(book(SOLUTION, *manual))


def otter_work(*definitions, answer="Because."):
    manual = ["<!-- BEGIN QUESTION -->\n\n**Why?**", answer, "<!-- END QUESTION -->"]
    cells = [*map(code, definitions), *map(text, manual)]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # Otherwise it is random, and equal work would differ.
    return book(*cells)
