"""Which edits of a course grade everyone again. All students are synthetic."""

import json

import pytest
from support import write_files
from ta_desk import RIGHT, Desk, work

from autograder._sources import SourceOptions, open_source

FILE = "assignments/hw/assignment.py"
SHARED = "assignments/policy.py"
LATE = 'LatePolicy(due="2031-02-03 23:59", zone="UTC")'
POLICY = f'"""For the whole term."""\nfrom autograder import LatePolicy\nLATE = {LATE}\n'


def course(top="", late="", marking="", model='"Because."', points=10, end="", shared=None):
    text = (
        f"from autograder import Assignment\nfrom reference import solutions\n{top}\n"
        f'hw = Assignment("Test", {late})\n'
        "double = hw.question(solutions.double, points=10)\n"
        "double.matches([(1.0,), (2.5,)])\n"
        f'hw.written("why", points={points}, model_answer={model}, {marking})\n{end}\n'
    )
    return {FILE: text} | ({SHARED: shared} if shared else {})


def regrades(folder, before, after):
    Desk(folder)
    versions = []
    for files in (before, after):
        write_files(folder, files)
        with open_source("hw", SourceOptions(course=folder), [], folder / "out", None) as source:
            versions.append(source.assignment.versions)
    return versions[0] != versions[1]


def test_a_new_rubric_and_late_policy_arrive_without_a_regrade(tmp_path):
    desk = Desk(tmp_path)
    write_files(tmp_path, course() | {"in/ida.ipynb": work(RIGHT)})
    assert "Graded 1 of 1" in desk.grade("in")
    edited = course(
        top="from assignments.policy import LATE",
        late="late=LATE",
        marking='rubric={"Names the cause": 4}, extra_credit=True',
        model='"The slope doubles."',
        shared=POLICY,
    )
    write_files(tmp_path, edited)
    assert "Graded 0 of 1" in desk.grade("in")
    assert "The slope doubles." in (tmp_path / "out/written/why.html").read_text()
    write_files(tmp_path, {SHARED: POLICY.replace("02-03", "02-10")})
    assert "Graded 0 of 1" in desk.grade("in")
    write_files(tmp_path, {FILE: edited[FILE].replace("2.5", "3.5")})
    assert "Graded 1 of 1" in desk.grade("in")


IMPORT = "from autograder import LatePolicy"
NO_REGRADE = {
    "a policy": course(IMPORT, f"late={LATE}"),
    "a constant": course(f"{IMPORT}\nLATE = {LATE}", "late=LATE"),
    "a due time": course(
        f'{IMPORT}\nDUE: str = "2031-02-03 23:59"', 'late=LatePolicy(due=DUE, zone="UTC")'
    ),
    "a shared constant": course("from assignments.policy import LATE", "late=LATE", shared=POLICY),
    "a shared module": course("from assignments import policy", "late=policy.LATE", shared=POLICY),
    "a relative import": course("from ..policy import LATE", "late=LATE", shared=POLICY),
    "a rubric": course('UNITS = {"No units": -1}', marking='rubric={**UNITS, "Vague": -2}'),
    "extra credit": course(marking="extra_credit=True"),
    "a model answer": course(model='"Otherwise."'),
}


@pytest.mark.parametrize("name", NO_REGRADE)
def test_adding_or_removing_a_marking_setting_regrades_nobody(tmp_path, name):
    assert not regrades(tmp_path / "added", course(), NO_REGRADE[name])
    assert not regrades(tmp_path / "removed", NO_REGRADE[name], course())


def test_a_rubric_that_a_loop_hands_out_regrades_nobody(tmp_path):
    loop = course('R = {"Right": 1}', marking="rubric=R", end="check = lambda model: model.eval()")
    text = loop[FILE].replace('hw.written("why"', 'for name in ["why"]:\n    hw.written(name')
    assert not regrades(tmp_path, {FILE: text}, {FILE: text.replace("Right", "Clear")})


def test_a_plots_rubric_regrades_nobody(tmp_path):
    plot = course(marking='code="print(1)", rubric={"Axes": 1}')[FILE].replace("written", "plot")
    handout = json.loads(work(RIGHT, "# Your answer (why)"))
    del handout["cells"][-1]
    before = {FILE: plot, "student_template/hw.ipynb": json.dumps(handout)}
    assert not regrades(tmp_path, before, {FILE: plot.replace("Axes", "Labels")})


CASE = "double.matches([({},)], name='more')"
RUBRIC = 'rubric={"Right": N}'
# In each of these, the 7 reaches a check.
REGRADE = {
    "a constant that a check shares": course("N = 7", marking=RUBRIC, end=CASE.format("N")),
    "through another": course("N = 7\nM = N + 1", marking=RUBRIC, end=CASE.format("M")),
    "under another name": course(
        "from ..policy import N as M", end=CASE.format("M"), shared="N = 7"
    ),
    "through a star": course("from ..policy import *", end=CASE.format("N"), shared="N = 7"),
    "as an attribute": course("from .. import policy", end=CASE.format("policy.N"), shared="N = 7"),
    "by globals": course("N1 = 7", end=CASE.format("globals()['N' + '1']")),
    "by getattr": course(
        "from .. import policy", end=CASE.format("getattr(policy, 'N' + '1')"), shared="N1 = 7"
    ),
    "a docstring": course(
        "from .. import policy", end=CASE.format("len(policy.__doc__)"), shared='"7"'
    ),
    "a side effect": course("xs = [1, 2]", model="str(xs.append(7))", end=CASE.format("xs[-1]")),
    "a walrus": course(marking='rubric={"Right": (N := 7)}', end=CASE.format("N")),
    "another call's keyword": course(end=CASE.format("dict(late=7)['late']")),
    "the course's own LatePolicy": course(
        "xs = []\ndef LatePolicy(x):\n    xs.append(x)\n    return ''",
        model="LatePolicy(7)",
        end=CASE.format("xs[0]"),
    ),
    "a decorator": course(
        end="@double.check(points=7)\ndef more(double):\n    assert double(1) == 2"
    ),
    "the reference": course("N = 1", shared="N = 7")
    | {
        "reference/solutions.py": "from assignments.policy import N\ndef double(x):\n    return N * x"
    },
    "a module that a check imports": course(shared="N = 7")
    | {"assignments/hw/_later.py": "from ..policy import N\nprint(N)"},
    "data": course() | {"assignments/hw/data/table.py": "N = 7"},
}


@pytest.mark.parametrize("name", REGRADE)
def test_whatever_reaches_a_check_regrades(tmp_path, name):
    after = {path: text.replace("7", "8") for path, text in REGRADE[name].items()}
    assert regrades(tmp_path, REGRADE[name], after)


def test_an_import_that_adds_a_check_regrades(tmp_path):
    shared = f"from assignments.hw.assignment import double\n{CASE.format(7)}"
    importing = course(end="from assignments import policy", shared=shared)
    assert regrades(tmp_path, course(shared=shared), importing)


def test_a_dropped_question_that_becomes_a_bonus_regrades(tmp_path):
    assert regrades(tmp_path, course(points=0), course(points=0, marking="extra_credit=True"))


def test_an_unfinished_file_that_nothing_imports_stops_nothing(tmp_path):
    before = course(shared="def unfinished(")
    assert regrades(tmp_path, before, course(end=CASE.format(7)))
