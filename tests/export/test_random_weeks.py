"""Random sequences of a TA's steps: each export refuses, or equals that of a fresh run.

The TA gives full written marks, and overrides and totals that repeat what the pages show. So any
mark that outlives what it was given on makes a difference. All students are synthetic.
"""

import random
import shutil

import pytest
from ta_desk import HALF_RIGHT, RIGHT, STUDENTS, WRONG, Desk, work

STEPS = ["grade", "kill", "resubmit", "edit", "mark"]


class Week:
    def __init__(self, path, seed):
        self.desk, self.rng, self.count = Desk(path), random.Random(seed), 0
        self.attempts = {id: (0, work(HALF_RIGHT)) for id in STUDENTS[:2]}
        self.desk.canvas("0.zip", self.attempts)
        self.downloads, self.given, self.marks = ["0.zip"], {"0.zip"}, {}
        self.desk.grade("0.zip")

    def choose_download(self):
        self.given.add(name := self.rng.choice([*self.downloads, self.downloads[-1]]))
        return name

    def grade(self):
        self.desk.grade(self.choose_download(), ok=None)

    def kill(self):
        name, delay = self.choose_download(), self.rng.uniform(0, 2)
        self.desk.kill_grade(name, lambda: name in self.desk.text("out/sources.json"), delay)

    def resubmit(self):
        code = self.rng.choice([RIGHT, HALF_RIGHT, WRONG])
        self.attempts[self.rng.choice(STUDENTS)] = self.count, work(code)
        if self.rng.random() < 0.6:
            self.downloads.append(f"{self.count}.zip")
        self.desk.canvas(self.downloads[-1], self.attempts)

    def edit(self):
        name = self.rng.choice(["points", "written", "second"])
        self.desk.edit(**{name: self.desk.settings[name] * (-1 if name == "second" else 2)})

    def mark(self):
        row = self.rng.choice(self.desk.rows("out/grades.csv"))
        self.set_mark(row, self.rng.choice(["why", "why", "double", "(total)"]))

    def set_mark(self, row, question):
        id, written = row["student"], float(row["max_final_score"]) - float(row["max_score"])
        if row["score"]:
            total = float(row["score"]) + written * ((id, "why") in self.marks)
            points = {"why": written, "double": row["score"], "(total)": total}[question]
            self.marks[id, question] = f"{id},{question},{points},Step {self.count}."
            self.desk.mark(*self.marks.values())

    def export(self):
        if (scores := self.desk.export("--allow-unmarked", ok=None)[1]) is not None:
            desk, most = self.desk, self.desk.settings["written"]
            shutil.rmtree(desk.path / "fresh", ignore_errors=True)
            desk.grade(" ".join(self.given), out="fresh")
            desk.mark(*(f"{id},why,{most}," for id, q in self.marks if q == "why"), out="fresh")
            assert scores == desk.export("--allow-unmarked", out="fresh")[1]
        return scores

    def settle(self):
        self.desk.grade(" ".join(self.given), ok=None)
        marked, self.marks = [id for id, question in self.marks if question == "why"], {}
        self.desk.mark()
        self.desk.grade(" ".join(self.given))
        for row in self.desk.rows("out/grades.csv"):
            if row["student"] in marked:
                self.set_mark(row, "why")


@pytest.mark.parametrize("seed", range(3))
def test_an_export_refuses_or_equals_a_fresh_run(tmp_path, seed):
    week = Week(tmp_path, seed)
    for _ in range(2):
        for step in [*week.rng.sample(STEPS, 5), *week.rng.choices(STEPS, k=3)]:
            week.count += 1
            getattr(week, step)()
            if week.rng.random() < 0.6:
                week.export()
        week.count += 1
        week.settle()
        # Refusing every time would pass otherwise.
        assert week.export()
