"""Random weeks of grading and marking. Each export is refused, or equals the model's.

To search further, give another seed and more weeks: WEEKS_SEED=7 WEEKS=40 pytest THIS_FILE
"""

import itertools
import os
import shutil
import sys
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from marking_app import words
from records.in_process import KILLED, AppInProcess, forked, kill_before_write
from records.model import BODIES, LOSE_THE_SIGN, TEAM_OF, TEAMS, TOTAL, Files, Mark, Model, Work
from records.staff import Marker, canvas_sheet, gradescope_export, otter_work, otter_zip
from support import write_files
from ta_desk import Desk, work

APP, ELSEWHERE = "the marker", "a sheet or a command"
ASSIGNMENT = """
from autograder import Assignment, LatePolicy
from reference import solutions
late = LatePolicy(due="2031-02-03 23:59", zone="UTC", percent_per_day={it.percent_per_day})
hw = Assignment("Test", late=late)
double = hw.question(solutions.double, points={it.double})
double.matches([(1.0,), (2.5,)], name="positive")
double.matches([({it.second_case}.0,)], name="other")
hw.question(solutions.triple, points={it.triple}).matches([(1.0,), (2.5,)])
hw.written("why", points={it.why}, model_answer="Because.", rubric={it.rubric})
"""
FIRST_WORK = {
    TEAMS[0]: Work(LOSE_THE_SIGN[0], "First words of 101."),
    TEAMS[1]: Work("x", "First words of 102.", days_late=2),
    TEAMS[2]: Work("2 * x", "First words of 103."),
}
ROUNDING = 0.011
students = st.sampled_from(list(TEAM_OF))
# No maximum here falls below 4, so these points are always in range.
points = st.sampled_from([3, 0, 1.5, 4])


class Course:
    first = Files(FIRST_WORK, rubric={"Vague": -2}, percent_per_day=10, is_repaired=True)
    edits = (
        {"rubric": {"Vague": -3, "Off topic": -5}},
        {"percent_per_day": 25},
        {"second_case": 3},
        {"double": 16},
        {"why": 6},
        {"triple": 0},
    )
    notebook = staticmethod(work)

    @staticmethod
    def write(desk, files):
        write_files(desk.path, {"assignments/hw/assignment.py": ASSIGNMENT.format(it=files)})

    @staticmethod
    def command(files):
        return "grade hw d.zip --out out --jobs 1"


class Otter:
    first = Files(FIRST_WORK, scale=7)
    edits = ({"triple": 10}, {"scale": 21}, {"second_case": 3}, {"double": 16})
    notebook = staticmethod(otter_work)

    @staticmethod
    def write(desk, files):
        second = f"double({files.second_case}) == {2 * files.second_case}"
        tests = {
            "double": (files.double, "double(2) == 4", second),
            "triple": (files.triple, "triple(2) == 6"),
        }
        otter_zip(desk, tests, points_possible=files.scale)

    @staticmethod
    def command(files):
        return "grade hw.zip d.zip --notebook master.ipynb --out out --jobs 1"


def write_download(desk, kind, files, first=1):
    notebooks = {}
    for team, it in files.work.items():
        code = [f"def double(x):\n    return {it.body}", "def triple(x):\n    return 3 * x"]
        notebooks[team] = kind.notebook(*code, answer=it.answer)
    late = [team for team, it in files.work.items() if it.days_late]
    gradescope_export(desk, "d.zip", notebooks, late, first)


class Week(RuleBasedStateMachine):
    """It starts from a class that has been graded and exported once."""

    def __init__(self, kind, desk, start):
        super().__init__()
        shutil.rmtree(desk.path)
        shutil.copytree(start, desk.path)
        self.kind, self.desk, self.model = kind, desk, Model(kind.first)
        self.model.export()
        app = AppInProcess(desk.path / "out")
        self.marker = Marker(app, app.add_marker("Synthetic Marker", "instructor"))
        self.numbers = itertools.count(1)
        self.rows, self.undone = {}, []
        self.was_killed = self.has_new_rows = False

    # What happens outside the app

    @rule()
    def grade(self):
        self.desk.run(self.kind.command(self.model.files))
        self.model.graded = self.model.files
        self.was_killed = self.has_new_rows = False

    @rule(commit=st.integers(0, 14))
    def kill_grade(self, commit):
        kill = kill_before_write(self.desk.path / "out", commit, "COMMIT")
        status, said = forked(self.desk.path, self.kind.command(self.model.files), kill)
        assert status in (0, KILLED), said
        self.was_killed |= self.model.graded != self.model.files

    @rule(team=st.sampled_from(TEAMS), body=st.sampled_from(BODIES), rewrites=st.booleans())
    def resubmit(self, team, body, rewrites):
        """A new attempt is two days late, and so never earlier than the one before."""
        old, number = self.model.files.work[team], next(self.numbers)
        new = Work(body, f"Words number {number}." if rewrites else old.answer, days_late=2)
        self.model.change_files(work=self.model.files.work | {team: new})
        write_download(self.desk, self.kind, self.model.files, first=10 * number)

    @rule(data=st.data())
    def edit_the_course(self, data):
        """To make an edit again is to take it back."""
        ((name, value),) = data.draw(st.sampled_from(self.kind.edits)).items()
        if getattr(self.model.files, name) == value:
            if name == "rubric":  # An item that marks hold would stay, so none is deleted.
                value = {"Vague": -1, "Off topic": -4}
            else:
                value = getattr(self.kind.first, name)
        self.model.change_files(**{name: value})
        self.kind.write(self.desk, self.model.files)

    @rule(
        id=students,
        question=st.sampled_from(["why", "double", TOTAL]),
        given=points,
        whom=st.sampled_from(["", "student", "group"]),
    )
    def mark_in_the_sheet(self, id, question, given, whom):
        self.catch_up()
        model, covered = self.model, [id]
        for other in set(TEAM_OF[id]) - {id}:
            mark = model.mark(other, question)
            is_free = model.marked(other, question, model.graded) is None or mark.row == id
            is_shared = whom == "group" or (whom == "" and question != TOTAL and is_free)
            if is_shared and (other, question) not in self.rows:
                covered.append(other)
        self.rows[id, question] = f"{id},{question},{given},{self.new_words()},{whom}"
        self.write_rows()
        mark = Mark(given, answer=self.answer_of(id), row=id)
        model.decide(ELSEWHERE, {("mark", it, question): mark for it in covered})

    @precondition(lambda self: self.rows)
    @rule(data=st.data())
    def lose_a_row(self, data):
        self.catch_up()
        del self.rows[data.draw(st.sampled_from(sorted(self.rows)))]
        self.write_rows()

    @rule()
    def accept(self):
        if self.was_killed:
            self.grade()
        said = self.desk.run("accept out --yes")
        self.has_new_rows = False
        self.model.accept(id for id in TEAM_OF if f"  {id}: It " in said)
        for key in self.marks_with_no_row():
            self.model.decide(ELSEWHERE, {("mark", *key): self.model.beneath_row(*key)})

    # What a marker does in the app

    @rule(id=students, alone=st.booleans(), data=st.data())
    def mark(self, id, alone, data):
        self.catch_up()
        texts = sorted(self.model.graded.rubric | self.model.added_items())
        choices = [*((it,) for it in texts), *itertools.combinations(texts, 2), ("Full marks",)]
        items = data.draw(st.sampled_from(choices))
        alone = alone or len({self.model.mark(it, "why") for it in TEAM_OF[id]}) > 1
        page = self.marker.answer(id, alone=alone)
        covered = TEAM_OF[id] if "2 students" in page.select_one("#answer h2").text else [id]
        self.marker.mark(id, *items, alone=alone, comment=self.new_words())
        mark = Mark(items=items, answer=self.answer_of(id))
        self.model.decide(APP, {("mark", it, "why"): mark for it in covered})

    @rule(
        id=students,
        question=st.sampled_from(["double", TOTAL]),
        given=points | st.none(),
        whom=st.sampled_from(["student", "group"]),
    )
    def override(self, id, question, given, whom):
        """With no points, only a comment is left."""
        self.catch_up()
        typed = "" if given is None else given
        self.marker.override(id, question, typed, self.new_words(), whom=whom)
        covered = TEAM_OF[id] if whom == "group" else [id]
        self.model.decide(APP, {("mark", it, question): Mark(given) for it in covered})

    @precondition(lambda self: self.kind is Course)
    @rule(id=students, days=st.sampled_from([1, 2]))
    def extend(self, id, days):
        self.catch_up()
        if self.model.decisions("extension").get((id, "")) != days:
            self.marker.extend(id, days)
            self.model.decide(APP, {("extension", it, ""): days for it in TEAM_OF[id]})

    @rule(share=st.sampled_from([0.25, 0, 1]))
    def price(self, share):
        self.catch_up()
        graded = self.model.graded
        if having := [id for id in TEAM_OF if self.model.has_priced_fault(id, graded)]:
            self.marker.price(having[0], share * graded.double, comment=self.new_words())
            bodies = {graded.work[TEAM_OF[id]].body for id in having}
            self.model.decide(APP, {("price", "", "double"): (share, bodies)})

    @rule(given=st.sampled_from([-1, 2, -4]), changes=st.booleans())
    def change_the_rubric(self, given, changes):
        self.catch_up()
        model, added = self.model, self.model.added_items()
        if changes and added:
            text = min(added)
            if added[text] != given:
                self.marker.change_item(text, points=f"{given:+}")
                model.decide(APP, {("item", "", text): given})
            return
        text = f"Item {next(self.numbers)}."
        self.marker.add_item(text, given)
        values = {("item", "", text): given}
        if not (added or model.graded.rubric or model.decisions("start")):
            values["start", "", "why"] = "zero" if given > 0 else "full"
        model.decide(APP, values)

    @rule(choice=st.sampled_from([("double", "drop"), ("double", "give"), ("why", "give")]))
    def drop_or_give(self, choice):
        """To rule the same again is to withdraw the ruling."""
        self.catch_up()
        question, ruling = choice
        ruling = None if self.model.ruling(question) == ruling else ruling
        self.marker.rule(question, ruling or "", self.new_words())
        self.model.decide(APP, {("ruling", "", question): ruling})

    @precondition(lambda self: self.standing_actions())
    @rule()
    def undo(self):
        self.catch_up()
        free = (it for it in reversed(self.standing_actions()) if not self.model.is_overtaken(it))
        if (action := next(free, None)) is None:
            assert "cannot be undone" in self.marker.take_back()[1]
        else:
            self.take_back("undo", action)
            self.undone.append(action)

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.catch_up()
        if free := [it for it in self.undone if not self.model.is_overtaken(it)]:
            self.take_back("redo", free[-1])
            self.undone = [it for it in self.undone if it is not free[-1]]

    # What leaves

    @rule()
    def export(self):
        self.try_to_export()

    @rule()
    def grade_and_export(self):
        self.grade()
        self.try_to_export()

    @rule()
    def settle_and_export(self):
        """Once staff have done all that the product asks for, it must let the grades go."""
        if self.was_killed or self.model.graded != self.model.files:
            self.grade()
        self.try_to_export()
        self.accept()
        if self.marker.matter("with a mistake that has a cost"):
            self.price(0.25)
        if to_confirm := self.marker.matter("to confirm"):
            self.keep_marks(to_confirm.form)
        if moved := self.marker.matter("changed after"):
            self.marker.app.submit(moved.form)
            listed = [words(it) for it in moved.select("li")]
            self.model.accept(id for id in TEAM_OF if any(f"({id}): It " in x for x in listed))
        self.try_to_export(must_pass=True)

    def teardown(self):
        if sys.exc_info()[0] is None:  # Otherwise a step has failed.
            self.settle_and_export()

    # Helpers

    def try_to_export(self, must_pass=False):
        said, scores = self.desk.export("--allow-unmarked", ok=must_pass or None)
        self.has_new_rows = False
        if scores is None:
            assert "Nothing was exported." in said
            return
        assert scores == pytest.approx(self.model.scores(), abs=ROUNDING)
        assert not self.model.changed_answers()
        assert not self.marks_with_no_row()
        for id, score in scores.items():
            known, seen = self.model.known_scores[id], self.model.seen[id]
            why = f"{id} has moved unseen, from {seen} to {self.model.parts(id, self.model.files)}."
            assert any(abs(score - it) <= ROUNDING for it in known), why
        self.model.export()

    def catch_up(self):
        """The model must know which work staff have before them, and in which order they decide."""
        if self.was_killed:
            self.grade()
        if self.has_new_rows:
            self.marker.import_sheets()
            self.has_new_rows = False

    def take_back(self, button, action):
        status, said, token = self.marker.take_back(button)
        if token:
            status, said, _ = self.marker.take_back(button, token)
        assert status == 200, said
        self.model.toggle(action, is_list_shown=bool(token))

    def keep_marks(self, form):
        boxes = form.select("[name=mark]")
        self.marker.app.submit(form, mark=[box["value"] for box in boxes])
        values = {}
        for box in boxes:
            *_, id, _, question = box["aria-label"].split()
            id, question = id.strip("()"), TOTAL if question == "Total" else question
            old = self.model.mark(id, question)
            values["mark", id, question] = replace(old, answer=self.answer_of(id), row="")
        self.model.decide(APP, values)

    def write_rows(self):
        self.desk.mark(*self.rows.values(), header="student,question,points,comment,for")
        self.has_new_rows = True

    def marks_with_no_row(self):
        marks = self.model.decisions("mark").items()
        return [key for key, it in marks if it.row and (it.row, key[1]) not in self.rows]

    def standing_actions(self):
        return [it for it in self.model.actions if it.by == APP and not it.is_undone]

    def answer_of(self, id):
        return self.model.graded.work[TEAM_OF[id]].answer

    def new_words(self):
        """A comment that makes each decision differ from all before it."""
        return f"Comment {next(self.numbers)}."


@pytest.mark.parametrize("kind", [Course, Otter])
def test_each_export_is_refused_or_equals_the_models(kind, tmp_path):
    desk = Desk(tmp_path / "desk")
    canvas_sheet(desk, TEAM_OF)
    kind.write(desk, kind.first)
    write_download(desk, kind, kind.first)
    desk.run(kind.command(kind.first))
    assert desk.scores() == pytest.approx(Model(kind.first).scores(), abs=ROUNDING)
    shutil.copytree(desk.path, start := tmp_path / "start")

    @seed(int(os.environ.get("WEEKS_SEED", 1)))
    def new_week():
        return Week(kind, desk, start)

    # Each try at a shorter week would run students' code again, so a failure is not shrunk.
    how = settings(
        max_examples=int(os.environ.get("WEEKS", 4)),
        stateful_step_count=40,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(new_week, settings=how)
