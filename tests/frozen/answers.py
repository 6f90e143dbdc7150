"""Compares each result that a test reads with the one that is frozen in `answers/`.

Nothing is graded for this: `support.read_results` hands over what the tests grade anyway. Results
belong to the test that read them, or to the module's fixture that did. That is their *reader*.
"""

import json
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
ANSWERS = Path(__file__).parent / "answers"
LEFT_OUT = [
    line.split()
    for line in (ANSWERS / "left_out.txt").read_text().splitlines()
    if line and not line.startswith("#")
]
ADVICE = "If that is meant, freeze the answers anew: see tests/frozen/README.md."

_open_readings = []
"""For the running test, and then the fixture that it is setting up: the results read so far."""


def note(results):
    if _open_readings:
        _open_readings[-1].append(results)


def summary(result):
    """One line with the total, each hold, and each question that lost points or has a cause.

    For example: "87 of 90; nll: 9 of 12, result(over_n)".
    """
    parts = [f"{result['score']:g} of {result['max_score']:g}"]
    for name, answer in result["questions"].items():
        points = f"{name}: {answer['score']:g} of {answer['max_score']:g}"
        if answer["cause"]:
            parts.append(f"{points}, {answer['cause']['id']}")
        elif answer["score"] != answer["max_score"]:
            parts.append(points)
    for doubt in sorted(result["doubts"], key=lambda doubt: doubt["id"]):
        if doubt["questions"]:
            parts.append(f"{doubt['id']} holds {', '.join(sorted(doubt['questions']))}")
    return "; ".join(parts)


def describe_move(was, result):
    """Both summaries, and the code that moved, since a name such as s17 says little."""
    now = summary(result) if result else "not graded"
    lines = [f"  was: {was}", f"  is:  {now}"]
    moved = {part.partition(":")[0] for part in set(was.split("; ")) ^ set(now.split("; "))}
    for name, answer in result["questions"].items() if result else []:
        if name in moved:
            lines += [f"    {line}" for line in answer["code"].splitlines()]
    return "\n".join(lines)


class FrozenFile:
    """The frozen answers of one test file: for each reader, each reading's summaries by student."""

    def __init__(self, test_file):
        self.name = test_file.relative_to(TESTS).as_posix()
        self.path = (ANSWERS / self.name).with_suffix(".json")
        self.readers = json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def kept(self, reader, results):
        """The results, without those that depend on the machine."""
        return {
            student: results[student]
            for student in sorted(results)
            if not any(all(map(fnmatchcase, (self.name, reader, student), it)) for it in LEFT_OUT)
        }

    def moves(self, reader, readings):
        """A message for each result that is not as frozen. A new reader has none."""
        if reader not in self.readers:
            return
        pairs = zip_longest(self.readers[reader], readings, fillvalue={})
        for number, (frozen, results) in enumerate(pairs, 1):
            results = self.kept(reader, results)
            for student in sorted(frozen.keys() | results.keys()):
                was, result = frozen.get(student, "not frozen"), results.get(student)
                if result is None or summary(result) != was:
                    place = f"{self.name}::{reader}, reading {number}"
                    yield f"{student} in {place}\n{describe_move(was, result)}"

    def freeze(self, reader, readings):
        self.readers[reader] = [
            {student: summary(result) for student, result in self.kept(reader, results).items()}
            for results in readings
        ]
        if not any(self.readers[reader]):
            del self.readers[reader]

    def save(self):
        if self.readers:
            self.path.parent.mkdir(exist_ok=True)
            self.path.write_text(json.dumps(self.readers, indent=1, sort_keys=True) + "\n")
        else:
            self.path.unlink(missing_ok=True)


def fixture_reader(name, parameters):
    return f"{name}[{parameters[name]}]" if name in parameters else name


class Comparison:
    """A pytest plugin. It reports after a test, so that the test's own assertions run first."""

    def __init__(self, config):
        self.freezes = config.getoption("freeze")
        self.reruns_failures = config.getoption("lf", False)
        self.collected = {}
        """For each test file that was collected whole, all that could be a reader."""
        self.finished = {}
        """The readings of the readers that have run, and are yet to be compared."""

    def pytest_collectreport(self, report):
        # Only a file's own report lists all its tests, and `--lf` shortens even that.
        if self.reruns_failures or not report.nodeid.endswith(".py"):
            return
        for item in report.result:
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            names = getattr(item, "fixturenames", [])
            fixtures = [fixture_reader(name, parameters) for name in names]
            self.collected.setdefault(item.path, set()).update([item.name, *fixtures])

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef, request):
        if fixturedef.scope != "module":
            return (yield)
        name = fixturedef.argname
        parameters = {name: request.param} if hasattr(request, "param") else {}
        return (yield from self._read_as(fixture_reader(name, parameters)))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        return (yield from self._read_as(item.name))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item):
        finished, self.finished = self.finished, {}
        yield
        if not item.path.is_relative_to(TESTS):  # Such as a course's own tests.
            return
        frozen = FrozenFile(item.path)
        gone = sorted(frozen.readers.keys() - self.collected.pop(item.path, frozen.readers))
        if self.freezes:
            for reader, readings in (dict.fromkeys(gone, ()) | finished).items():
                frozen.freeze(reader, readings)
            frozen.save()
            return
        faults = [f"{frozen.name}::{reader} is frozen, but no longer exists." for reader in gone]
        for reader, readings in finished.items():
            faults += frozen.moves(reader, readings)
        if faults:
            pytest.fail("\n".join(["Frozen answers have moved.", *faults, ADVICE]), pytrace=False)

    def _read_as(self, reader):
        """A reader that fails or is skipped may have stopped early, so it is not compared."""
        _open_readings.append(readings := [])
        try:
            outcome = yield
        finally:
            _open_readings.pop()
        self.finished[reader] = readings
        return outcome
