"""A term's server, as an instructor starts it, and its students. All students are synthetic."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone

import requests
from bs4 import BeautifulSoup
from marking_app import App
from support import write_files
from ta_desk import RIGHT, work
from term_desk import TermDesk

ROSTER = ("101,Synthetic A,Lab A", "102,Synthetic B,Lab B", "103,Synthetic C,Lab B")
ASSIGNMENT = """
from autograder import Assignment, LatePolicy
from reference import solutions
hw = Assignment("Doubling", late=LatePolicy(due="{due}", zone="UTC"))
double = hw.question(solutions.double, points=10)
double.matches([(1.0,), (2.5,)], name="positive", public=True)
double.matches([({hidden},), (-7.0,)], name="other")
hw.written("why", points=10, model_answer="The model answer.", rubric={{"Vague": -2}})
"""
STUB = "def double(x):\n    raise NotImplementedError"


class ServingDesk(TermDesk):
    """hw1 to hw3, each with a public check, a hidden one and a written question."""

    def __init__(self, path):
        super().__init__(path)
        for name in ("hw1", "hw2", "hw3"):
            self.write_assignment(name)

    def write_assignment(self, name, due="2031-02-03 23:59", hidden=-4321.5, text="Double it."):
        document = json.loads(work(STUB, answer=""))
        prompt = {"cell_type": "markdown", "metadata": {}, "source": f"## double\n\n{text}"}
        document["cells"].insert(0, prompt)
        files = {
            f"assignments/{name}/assignment.py": ASSIGNMENT.format(due=due, hidden=hidden),
            f"student_template/{name}.ipynb": json.dumps(document),
        }
        write_files(self.path, files)

    def open(self, name="hw1", flags="", ok=True):
        roster = "" if (self.path / "fall/links.csv").exists() else self.roster(*ROSTER)
        return self.run(f"open {name} --term fall {roster} {flags}", ok)


class Server(App):
    """`autograder serve`. What it inherits acts as the first instructor."""

    command = ("serve",)

    def student_link(self, id):
        rows = ServingDesk.at(self.folder).rows("links.csv")
        return next(row["link"] for row in rows if row["student"] == id)

    def as_student(self, id):
        return Student(self.student_link(id))

    def stored(self, query, *values):
        database = sqlite3.connect(self.folder / "term.sqlite", timeout=60)
        with closing(database), database:
            return database.execute(query, values).fetchall()

    def publish(self, name):
        """Whether or not it is marked, or due."""
        form = self.page(f"in/{name}/").select_one("#publish")
        return self.submit(form, allow_unmarked="on", overwrite="yes")

    def wait_for_the_queue(self):
        until(lambda: not self.stored("SELECT id FROM attempts WHERE is_waiting"))


class Student:
    def __init__(self, link):
        self.link, self.session = link, requests.Session()
        self.session.trust_env = False

    def get(self, path="", **options):
        return self.session.get(f"{self.link}/{path}", timeout=120, **options)

    def post(self, path, **options):
        return self.session.post(f"{self.link}/{path}", timeout=120, **options)

    def json(self, path=""):
        response = self.get(path, headers={"Accept": "application/json"})
        assert response.status_code == 200, response.text
        return response.json()

    def page(self, path=""):
        response = self.get(path, headers={"Accept": "text/html"})
        assert response.status_code == 200, response.text
        return BeautifulSoup(response.content, "html.parser")

    def upload(self, content, name="hw1", file="", **fields):
        """The response, whatever its status."""
        return self.post(
            f"submit/{name}", files={"file": (file or f"{name}.ipynb", content)}, data=fields
        )

    def hand_in(self, code=RIGHT, name="hw1", answer="Because."):
        """The attempt's JSON, once it has its result."""
        response = self.upload(work(code, answer=answer), name)
        assert response.status_code == 200, response.text
        return self.checked(response.json())

    def checked(self, attempt):
        path = f"attempt/{attempt['assignment']}/{attempt['attempt']}?wait=10"
        return until(lambda: (it := self.json(path))["result"] and it)


def hours_ago(hours):
    """As a due time in UTC."""
    return f"{datetime.now(timezone.utc) - timedelta(hours=hours):%Y-%m-%d %H:%M}"


def until(condition, seconds=120):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "It never came true."
        time.sleep(0.05)
    return value
