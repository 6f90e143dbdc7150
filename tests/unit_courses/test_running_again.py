"""The search for a repair asks one process for the same test again and again."""

import pytest
from support import write_files
from unit_course import SOLVED, Course

from autograder._judge.adopted.session import AdoptedPlanner, AdoptedSession
from autograder._protocol.messages import CaseRan
from autograder._sources.source import Command, SourceOptions
from autograder._sources.unittest.source import UnitSource
from autograder._submissions.files import files_under

FOR_UNITTEST = """
import unittest
import stats

RUNS = []

def setUpModule():
    RUNS.append("module")

class TestStats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        RUNS.append("class")

    def check(self):
        self.assertEqual(stats.mean([2]), 2)

    def test_a(self):
        print(*RUNS, hasattr(self, "left"))
        self.left = RUNS.clear()
        self.check()

    def test_b(self):
        print(*RUNS, stats.spread([1]))
"""
FOR_PYTEST = (
    FOR_UNITTEST.replace("(unittest.TestCase)", "")
    .replace("setUpModule", "setup_module")
    .replace("setUpClass", "setup_class")
    .replace("self.assertEqual(stats.mean([2]), 2)", "assert stats.mean([2]) == 2")
)


@pytest.mark.parametrize("tests", [FOR_UNITTEST, FOR_PYTEST], ids=["unittest", "pytest"])
def test_a_test_that_is_repeated_gets_fresh_fixtures(tmp_path, tests):
    course = Course(tmp_path, {"tests/test_stats.py": tests})
    work = files_under(write_files(tmp_path / "ida", {"stats.py": SOLVED.replace("/", "+")}))
    options = SourceOptions(solution=course.solution)
    with (
        UnitSource.open(Command(str(course.source), options, [], course.out, None)) as source,
        source.start_server(True, []) as server,
    ):
        planner = AdoptedPlanner(source.homework)
        session = AdoptedSession(planner, server, work, source.limits, lambda suite: None)
        session.choose()
        session.run()
        first, second = source.homework.suites

        def printed(suite):
            session._process.channel.send(suite.request([0], False))
            return session._process.reply(10, CaseRan).examples[0].text.split("\n")[1]

        said = [printed(suite) for suite in (first, first, first, second)]
        session.close()
    assert said == ["False", "module class False", "module class False", "0"]
    assert list(session.plan.modules) == ["stats.py"]
    assert {"mean", "RUNS"} <= first.reads and "spread" not in first.reads
