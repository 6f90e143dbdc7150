"""Random terms, graded in any order. The table, the files and each export equal a simple model.

To search further, give another seed and more terms: WEEKS_SEED=7 WEEKS=40 pytest THIS_FILE
"""

import os
import shutil
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from records.in_process import AppInProcess
from records.staff import canvas_sheet
from ta_desk import HALF_RIGHT, RIGHT
from term_desk import DUE, TermDesk, marker_of, shown_table

STUDENTS = ("101", "102", "103")
LATE = {"hw1": (2, 0, 3), "hw2": (2, 1, 0), "hw3": (1, 3, 2)}
RAW = {"101": 10, "102": 5, "103": 10}
students, names = st.sampled_from(STUDENTS), st.sampled_from(list(DUE))
graded = st.runner().flatmap(lambda term: st.sampled_from(sorted(term.model.graded)))


class Model:
    def __init__(self):
        self.graded, self.excused, self.extensions, self.sent = {}, set(), {}, {}
        self.slip_days, self.extra_days, self.drops, self.is_hw1_last = 3, {}, 0, False

    def order(self):
        return sorted(self.graded, key=lambda name: (self.is_hw1_last and name == "hw1", name))

    def term_of(self, id):
        """Each assignment's score and the slip days spent on it, and those that are left."""
        left, scores, spent = self.slip_days, {}, {}
        for name in self.order():
            if (name, id) in self.excused:
                continue
            days = self.graded[name][id] - 30 * (self.is_hw1_last and name == "hw1")
            days = max(days - self.extensions.get((name, id), 0) - self.extra_days.get(id, 0), 0)
            spent[name] = min(days, left)
            left -= spent[name]
            scores[name] = round(RAW[id] * max(1 - (days - spent[name]) / 10, 0), 2)
        return scores, spent, left

    def row(self, id):
        scores, _, left = self.term_of(id)
        kept = sorted(scores.values())[min(self.drops, len(scores) - 1) :] if scores else []
        cells = [f"{scores[name]:g}" if name in scores else "excused" for name in self.order()]
        percent = f"{round(10 * sum(kept) / len(kept), 2):g}" if kept else "-"
        return " ".join([*cells, str(left), percent])

    def scores(self, name):
        return {id: it for id in STUDENTS if (it := self.term_of(id)[0].get(name)) is not None}

    def policy(self):
        lines = [f"slip_days = {self.slip_days}", f"drop_lowest = {self.drops}", 'zone = "UTC"']
        lines += ['[assignments.hw1]\ndue = "2031-03-05 23:59"'] * self.is_hw1_last
        lines += [f"[accommodations.{id}]\ndays = {days}" for id, days in self.extra_days.items()]
        return "\n".join(lines)


class WholeTerm(RuleBasedStateMachine):
    """It starts with only the last assignment graded, and the app stays open throughout."""

    def __init__(self, desk, start):
        super().__init__()
        shutil.rmtree(desk.path)
        shutil.copytree(start, desk.path)
        self.desk, self.model = desk, Model()
        self.model.graded["hw3"] = dict(zip(STUDENTS, LATE["hw3"], strict=True))
        self.seen = Counter()
        self.app = AppInProcess(desk.path / "fall")

    @rule(name=names, again=st.none() | students)
    def grade(self, name, again):
        """A student who hands in `again` is one day later."""
        model = self.model
        is_new = name not in model.graded
        late = model.graded.get(name) or dict(zip(STUDENTS, LATE[name], strict=True))
        late = late | ({again: late[again] + 1} if again else {})
        before = self.spent_on_others(name)
        self.desk.grade(name, late, code={"102": HALF_RIGHT, "101": RIGHT})
        model.graded[name] = late
        self.seen["graded out of order"] += is_new and self.spent_on_others(name) < before
        self.check_files()

    @rule(name=graded, id=students, days=st.sampled_from([1, 2, 0]))
    def extend(self, name, id, days):
        before, marker = self.model.term_of(id), marker_of(self.app, name)
        if days:
            marker.extend(id, days)
        elif self.model.extensions.get((name, id)):
            self.app.submit(marker.student(id).select_one("#extension"), withdraw="")
        self.model.extensions[name, id] = days
        after = self.model.term_of(id)
        self.seen["gave one back"] += any(
            after[1][it] > before[1][it] for it in after[1] if it != name
        )
        self.decided(name, id, before)

    @rule(name=graded, id=students)
    def excuse_or_count_again(self, name, id):
        before, form = (
            self.model.term_of(id),
            marker_of(self.app, name).student(id).select_one("#excusal"),
        )
        is_excused = (name, id) in self.model.excused
        self.app.submit(form, **({"withdraw": ""} if is_excused else {"reason": "Ill."}))
        self.model.excused ^= {(name, id)}
        self.decided(name, id, before)

    @rule(
        change=st.sampled_from(
            [
                ("slip_days", 1),
                ("slip_days", 4),
                ("drops", 1),
                ("is_hw1_last", True),
                ("extra_days", {"103": 1}),
            ]
        )
    )
    def edit_the_policy(self, change):
        """To make an edit again is to take it back."""
        name, value = change
        is_made = getattr(self.model, name) == value
        setattr(self.model, name, getattr(Model(), name) if is_made else value)
        self.desk.policy(self.model.policy())
        self.check_app()

    @rule(name=graded)
    def export(self, name):
        """A grade that was sent, and has changed without a decision on it, must be seen first."""
        model = self.model
        if not (expected := model.scores(name)):
            return
        unseen = {id for id, it in expected.items() if it not in model.sent.get((name, id), [it])}
        said, scores = self.desk.export("--column 7", f"fall/{name}", ok=False if unseen else None)
        if scores is None:
            assert "changed after staff" in said and all(f"  {id}: " in said for id in unseen)
            self.seen["stopped"] += 1
            self.desk.accept(f"fall/{name}")
            _, scores = self.desk.export("--column 7", f"fall/{name}")
        assert scores == pytest.approx(expected)
        model.sent |= {(name, id): [score] for id, score in scores.items()}
        self.check_files()

    def decided(self, name, id, before):
        """Staff have seen what their decision does to a grade that they knew."""
        known = self.model.sent.get((name, id))
        if known and (name not in before[0] or before[0][name] in known):
            known.append(self.model.term_of(id)[0].get(name))
        self.check_app()

    def spent_on_others(self, name):
        spent = (self.model.term_of(id)[1] for id in STUDENTS)
        return sum(days for own in spent for other, days in own.items() if other != name)

    def check_app(self):
        shown = {who[-4:-1]: row for who, row in shown_table(self.app).items()}
        shown = {id: row.replace("*", "").replace("\N{EN DASH}", "-") for id, row in shown.items()}
        assert shown == {id: self.model.row(id) for id in STUDENTS}

    def check_files(self):
        model = self.model
        table = self.desk.table(*model.order(), "slip_days_left", "percent")
        assert table == {id: model.row(id) for id in STUDENTS}
        for name in model.graded:
            written = self.desk.final_scores(name)
            assert {id: float(written[id]) for id in model.scores(name)} == model.scores(name)
        self.check_app()


def test_the_term_always_equals_the_model(tmp_path):
    desk = TermDesk(tmp_path / "desk")
    canvas_sheet(desk, STUDENTS)
    desk.policy(Model().policy())
    desk.grade("hw3", dict(zip(STUDENTS, LATE["hw3"], strict=True)), code={"102": HALF_RIGHT})
    shutil.copytree(desk.path, start := tmp_path / "start")

    # One term by hand, so that no seed can pass these cases by.
    term = WholeTerm(desk, start)
    term.export("hw3")
    term.grade("hw1", None)
    term.export("hw3")
    term.extend("hw1", "103", 2)
    term.export("hw3")
    assert term.seen == {"graded out of order": 1, "gave one back": 1, "stopped": 2}

    @seed(int(os.environ.get("WEEKS_SEED", 1)))
    def new_term():
        return WholeTerm(desk, start)

    how = settings(
        max_examples=int(os.environ.get("WEEKS", 3)),
        stateful_step_count=40,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(new_term, settings=how)
