"""A TA's folder whose class is in a stand-in of an LMS. All students are synthetic."""

import os
import subprocess
from contextlib import contextmanager
from datetime import timedelta

from fork_server import run_command
from lms.canvas_stand_in import Canvas
from lms.moodle_stand_in import Moodle
from lms.stand_in import DUE, Person
from support import COMMAND
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

EARLY, LATE = DUE - timedelta(hours=3), DUE + timedelta(hours=26)
CODE = {10: RIGHT, 5: HALF_RIGHT, 0: WRONG}
BOTH = [Canvas, Moodle]


class Course(Desk):
    """The assignment has 20 points, of which 10 are written, and the LMS's has 100."""

    def __init__(self, path, lms):
        super().__init__(path)
        self.lms = lms
        self.variable = f"{type(lms).__name__.upper()}_TOKEN"
        self.environment = os.environ | {self.variable: lms.token}

    def hand_in(self, id, points=10, at=EARLY, **more):
        files = {"hw.ipynb": work(CODE[points], answer=f"WORK-OF-{id}-{points}.")}
        self.lms.hand_in(id, files, at, **more)

    def start(self, command):
        return subprocess.Popen(
            [*COMMAND, *command.split()],
            cwd=self.path,
            env=self.environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, command, ok=True, typed=""):
        done = run_command([*COMMAND, *command.split()], typed, cwd=self.path, env=self.environment)
        said = done.stdout + done.stderr
        assert "Traceback" not in said and self.lms.token not in said, said
        assert ok in (None, done.returncode == 0), said
        return said

    def pull(self, ok=True):
        return self.run(f"pull {self.lms.url} --out download", ok)

    def pull_and_grade(self):
        return self.pull() + self.grade("download")

    def push(self, flags="", ok=True):
        return self.run(f"push out --yes --allow-unmarked {flags}", ok)

    def in_the_lms(self):
        return {person.id: self.lms.grade_of(person.id) for person in self.lms.people}

    def page_of(self, id):
        (page,) = [data for name, data in self.lms.pages_of(id) if name.endswith(".html")]
        return page.decode()

    def grades(self):
        return {int(row["student"]): row for row in self.rows("out/grades.csv")}


@contextmanager
def course_in(kind, path, count=3, people=None, **settings):
    people = people or [Person(id, f"Synthetic {id}") for id in range(1, count + 1)]
    with kind(people, **settings) as lms:
        yield Course(path, lms)


@contextmanager
def graded_in(kind, path, **settings):
    """Students 1, 2 and 3, whose scores in the LMS should be 50, 25 and 0."""
    with course_in(kind, path, **settings) as course:
        for id, points in enumerate(CODE, 1):
            course.hand_in(id, points)
        course.pull_and_grade()
        yield course
