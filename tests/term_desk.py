"""A tiny course of three assignments, for tests of a term. All students are synthetic."""

from datetime import datetime, timedelta

from marking_app import words
from records.staff import Marker
from support import write_files
from ta_desk import RIGHT, Desk, work

DUE = {"hw1": "2031-02-03 23:59", "hw2": "2031-02-10 23:59", "hw3": "2031-02-17 23:59"}
ASSIGNMENT = """
from autograder import Assignment, LatePolicy
from reference import solutions
hw = Assignment("Test", late=LatePolicy(due="{due}", zone="UTC"))
double = hw.question(solutions.double, points=10)
double.matches([(1.0,), (2.5,)], name="positive")
double.matches([(-1.0,)], name="other")
{more}
"""
WRITTEN = 'hw.written("why", points=10, model_answer="Because.", rubric={"Vague": -2})'


class TermDesk(Desk):
    """Each assignment has 10 points, or 20 with its written question. A late day costs 10%."""

    def __init__(self, path, more=""):
        self.path, self.uploads = path, 0
        files = {"reference/solutions.py": RIGHT}
        for name, due in DUE.items():
            files[f"assignments/{name}/assignment.py"] = ASSIGNMENT.format(due=due, more=more)
            stub = "def double(x):\n    raise NotImplementedError"
            files[f"student_template/{name}.ipynb"] = work(stub, answer="")
        write_files(path, files)

    def hand_in(self, name, late, code=None, due=None):
        """Writes a Gradescope export. `late` gives the days for each id, or a group's ids."""
        files, metadata = {}, ""
        for ids, days in late.items():
            self.uploads += 1
            time = datetime.fromisoformat(due or DUE[name]) + timedelta(days=days, hours=-1)
            metadata += f"submission_{self.uploads}:\n  :created_at: {time} Z\n  :submitters:\n"
            for id in ids.split():
                metadata += f"  - :name: Synthetic {id}\n    :sid: '{id}'\n"
            notebook = work((code or {}).get(ids, RIGHT), answer=f"Words of {ids}.")
            files[f"submission_{self.uploads}/{name}.ipynb"] = notebook
        self.download(f"{name}.zip", files | {"submission_metadata.yml": metadata})

    def grade(self, name, late=None, flags="", ok=True, **more):
        if late:
            self.hand_in(name, late, **more)
        return self.run(f"grade {name} {name}.zip --term fall --jobs 1 {flags}", ok)

    def policy(self, text):
        write_files(self.path, {"fall/term.toml": text})

    def roster(self, *rows, name="roster.csv", header="student,name,section"):
        (self.path / name).write_text("\n".join([header, *rows, ""]), encoding="utf-8")
        return f"--roster {name}"

    def table(self, *columns):
        """term.csv by student: whole rows, or else these columns joined by spaces."""
        rows = {row["student"]: row for row in self.rows("fall/term.csv")}
        if not columns:
            return rows
        return {id: " ".join(row[it] or "-" for it in columns) for id, row in rows.items()}

    def final_scores(self, name):
        return {row["student"]: row["final_score"] for row in self.rows(f"fall/{name}/grades.csv")}


def marker_of(app, name, link=""):
    return Marker(app, f"{link or app.link}in/{name}/")


def term_page(app, id):
    return app.follow(app.page("term/students").select_one("#term"), f"({id})")


def shown_table(app):
    """The app's table: each student's cells, joined by spaces."""
    rows = app.page("term/students").select("#term tbody tr")
    return {words(row.a): " ".join(map(words, row.select("td.n"))) for row in rows}
