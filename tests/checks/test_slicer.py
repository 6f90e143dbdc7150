"""Each program's slice for `y` is its lines that end in `#`, and gives `y` the same value."""

import pytest

from autograder._checks.source.slicer import slice_of
from autograder._checks.source.statements import split

PROGRAMS = [
    "a = 1\nb = 2 #\ny = [b] #\nc = 4\ny.append(3) #",
    "def f(): return k #\nk = 1 #\ny = f() #\nk = 2",
    "import xml.dom.minidom #\nimport xml.sax #\ny = xml.dom.minidom.__name__ #",
    "from copy import __all__ as names #\nnames.sort() #\ny = list(names) #",
    "import math #\nmath.sqrt(4)\ny = math.pi #",
    "import random #\nrandom.seed(1) #\ny = random.random() #",
    "x = [1] #\nfor x in x: y = x #",
    "i = 5\ny = 0 #\nfor i in range(3): y += i #",
    "y = 1 #\nif False: y = 2 #",
]


def value_of(lines):
    names = {}
    exec("\n".join(lines), names)
    return names["y"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_slice_has_what_is_needed_and_no_more(program):
    lines = program.split("\n")
    found = slice_of(split("cell 1", program, str), ["y"]).statements
    kept = [lines[statement.first - 1] for statement in reversed(found)]
    assert kept == [line for line in lines if line.endswith("#")]
    assert value_of(kept) == value_of(lines)
