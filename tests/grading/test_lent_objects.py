"""A check passes an object of its own to an answer. All students are synthetic."""

import subprocess
import sys
from textwrap import dedent

import pytest
from support import edit, grade, lost, make_course, notebook, run

REFERENCE = """
import copy

def walk(world, n):
    ahead = copy.deepcopy(world)
    ahead.step(100)
    world.bonus += 1
    total = sum(world.step(i) for i in range(n)) + sum(world) + sum(world.moves())
    return total + len(world) + world[1] + (2 in world) + world.bonus + world.far(world.start)

def look(world):
    return []
"""
ASSIGNMENT = """
import os
import numpy as np
from pathlib import PurePosixPath

class Spot:
    def __init__(self, at):
        self.at = at

class World:
    def __init__(self, size):
        self._cells, self._steps, self.bonus, self.start = list(range(size)), 0, 0, Spot(size)

    def step(self, move):
        self._steps += 1
        return move * self._steps

    def moves(self):
        yield from self._cells[:2]

    def far(self, spot):
        return spot.at

    def __len__(self):
        return len(self._cells)

    def __getitem__(self, index):
        return self._cells[index]

class Leaky(World, PurePosixPath):
    def __new__(cls, *arguments):
        return object.__new__(cls)

    def module(self):
        return [os]

def twice(walk, world):
    return walk(world, 2), walk(world, 3), world.bonus

walk = hw.question(solutions.walk, points=4)
walk.matches([(World(3), 2)], public=True)
shared = World(5)
walk.matches([(shared, 3), (shared, 4)], name="cases")
walk.matches([(shared,)], via=twice, name="via")

@walk.check(public=True)
def it_takes_each_step(walk):
    world = World(3)
    walk(world, 4)
    assert world._steps == 4

look = hw.question(solutions.look, points=1)

@look.check()
def nothing_else_is_reached(look):
    world = Leaky(3)
    world.os, world.getcwd, world.nested = os, os.getcwd, {"os": os}
    world.frame = world.moves().gi_frame
    reached = look(world)
    assert reached == [], str(reached)
    assert world.step(1) == 1
"""
# It skips the handle's own checks, as a student's code can, and lists each use that was served.
PROBE = """
def look(world):
    ask = world._ask
    tries = {
        "private": lambda: ask("getattr", "_cells"),
        "class": lambda: ask("getattr", "__class__"),
        "set private": lambda: ask("setattr", "_steps", 5),
        "set method": lambda: ask("setattr", "step", 5),
        "module": lambda: world.os,
        "nested module": lambda: world.nested,
        "returned module": lambda: world.module(),
        "library function": lambda: world.getcwd,
        "inherited": lambda: world.with_name,
        "frame": lambda: world.frame,
        "globals": lambda: world.step._ask("getattr", "__globals__"),
        "self": lambda: world.step._ask("getattr", "__self__"),
        "generator's frame": lambda: world.moves().gi_frame,
        "iterator": lambda: world.moves().iterator,
        "unknown operation": lambda: ask("repr"),
        "plain value": lambda: world._call_judge(Call("getattr", ("{0}", "format"), {})),
    }
    reached = []
    for name, attempt in tries.items():
        try:
            attempt()
            reached.append(name)
        except (AttributeError, TypeError):
            pass
    assert world.bonus == 0 and not hasattr(world, "missing")
    return reached
"""
CALL = "import sys\nCall = sys.modules['autograder._protocol.messages'].Call"


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", REFERENCE, ASSIGNMENT)


def test_an_answer_uses_the_object_and_reaches_nothing_else(course, tmp_path):
    works = {
        "right": notebook(REFERENCE),
        "right-again": notebook(REFERENCE, "x = 1"),
        "short": notebook(REFERENCE.replace("range(n)", "range(n - 1)")),
        "private": notebook(REFERENCE.replace("len(world)", "len(world._cells)")),
        "probe": notebook(CALL, REFERENCE.partition("def look")[0], PROBE),
    }
    results = grade(tmp_path, "hw", works, "--course", course)
    assert results["probe"]["questions"]["look"]["score"] == 1, results["probe"]
    assert {name for name, result in results.items() if lost(result)} == {"short", "private"}
    assert "out of reach" in results["private"]["questions"]["walk"]["message"]


def test_its_public_checks_run_in_a_notebook(course, tmp_path):
    run("release", "hw", "--course", course, "--out", tmp_path / "release")
    program = dedent("""
        import runpy
        from hwcheck.local import LocalAnswer
        for check in runpy.run_path("tests/walk.py")["checks"] * 2:
            assert not check.run(LocalAnswer(walk)).failure
            assert check.run(LocalAnswer(lambda world, n: walk(world, n + 1))).failure
    """)
    folder = tmp_path / "release/student"
    subprocess.run([sys.executable, "-c", REFERENCE + program], cwd=folder, check=True)


@pytest.mark.parametrize(
    ("held", "words"),
    [
        ("np.random.default_rng(0)", "a public case holds a `World`, which cannot go to students"),
        ("(n for n in [1])", "cannot be copied"),
    ],
)
def test_release_says_why_an_object_will_not_do(course, tmp_path, held, words):
    change = f"first = World(3)\nfirst.held = {held}\nwalk.matches([(first, 2)]"
    edit(course / "assignments/hw/assignment.py", "walk.matches([(World(3), 2)]", change)
    done = run("release", "hw", "--course", course, "--out", tmp_path / "release", ok=False)
    assert words in " ".join(done.output.split())
