"""A synthetic class of the pandas course, for us and for `otter run`."""

import pickle
import random
import shutil
from pathlib import Path

from bikes_answers import OTHER_STYLES, RIGHT, WRONG
from released_course import Released
from support import write_files

from autograder._authoring.homework import load_homework

from . import ours, peers
from .figures import Figures

_OTTER_TEST = """\
import pickle
import pandas as pd
from otter.test_files import test_case
from autograder import assert_close

OK_FORMAT = False
name = "{name}"


@test_case(points=1)
def test(env):
    answer = env[name]
    {body}
"""
_ON_CASES = """for arguments, expected, options in pickle.load(open("cases.pickle", "rb"))[name]:
        assert_close(answer(*arguments) if arguments else answer, expected, **options)"""
_OWN_TESTS = {
    "leaks": 'assert {c.lower() for c in "".join(answer) if c.isalpha()} == {"a", "c"}',
    "split": """table = pd.DataFrame({"km": range(100)})
    assert_close(pd.concat(answer(table, 1)), table)
    assert set(answer(table, 50)[1].km) != set(answer(table, 50)[1].km)""",
    "model": """later = pd.read_csv("later_trips.csv")
    assert (answer.predict(later[["minutes", "km"]]) == later.rider).mean() >= 0.85""",
    "accuracy": """model, clean = env["model"], env["clean"]
    assert abs(answer - (model.predict(clean[["minutes", "km"]]) == clean.rider).mean()) < 0.005""",
}


def race(work: Path, students: int, sample: int, cores: int, figures: Figures) -> None:
    released = Released("tables", "bikes", work / "release")
    homework = load_homework(released.course, released.name)
    files = _class(released, students)
    write_files(work / "class", files)
    cold = ours.grade_cold(homework, work / "class", work / "graded", cores)
    figures.time("pandas", "`autograder grade`", students, cores, cold.seconds)
    if sample:
        some = dict(list(files.items())[:sample])
        seconds, verdicts = _time_otter(homework, some, cores, work / "otter")
        figures.time("pandas", "`otter run`", sample, cores, seconds)
        agreement = ours.agreement(ours.read_results(work / "graded"), verdicts)
        figures.say(f"pandas, `otter run`, answer by answer: {agreement}.")
        figures.faults += agreement.disputes


def _class(released, size):
    """No two have the same code, and every second one has a mistake. Otter forbids no loops."""
    rng, files = random.Random(0), {}
    mistakes = [it[:2] for name, it in WRONG.items() if name != "with-a-loop"]
    while len(files) < size:
        styles = {question: rng.choice([RIGHT, OTHER_STYLES]) for question in RIGHT}
        styles["accuracy"] = styles["model"]
        answers = {question: style[question] for question, style in styles.items()}
        if len(files) % 2:
            question, code = rng.choice(mistakes)
            answers |= {"accuracy": RIGHT["accuracy"]} if question == "model" else {}
            answers[question] = code
        files.setdefault(released.work(answers)["bikes.ipynb"], f"synthetic{len(files):04}.ipynb")
    return {name: content for content, name in files.items()}


def _time_otter(homework, sample, cores, folder):
    """Ordinary tests in the student's kernel, on the same inputs, and none of our cells."""
    cases = {
        name: [
            (
                tuple(c.arguments.values()),
                c.expected,
                {"atol": c.tolerance.atol, "ordered": c.tolerance.ordered},
            )
            for c in question.cases
        ]
        for name, question in homework.autograded.items()
    }
    tests = {
        name: _OTTER_TEST.format(name=name, body=_OWN_TESTS.get(name, _ON_CASES)) for name in cases
    }
    write_files(folder, {"cases.pickle": pickle.dumps(cases)})
    assignment = homework.course / "assignments" / homework.name
    shutil.copytree(assignment / "data", folder / "data")
    shutil.copy(assignment / "later_trips.csv", folder)
    support = ["cases.pickle", "later_trips.csv", "data"]
    batch = peers.time_otter_tests(tests, support, sample, cores, folder)
    return batch.seconds, batch.verdicts
