"""A notebook that cannot be read gets a plain sentence, which says what to do."""

import pytest
from support import notebook

from autograder._settings import Limits
from autograder._submissions.reading import read_file

WHOLE = notebook("x = 1")
CONFLICT = b'{\n<<<<<<< HEAD\n "cells": []\n=======\n "cells": [1]\n>>>>>>> main\n}'


@pytest.mark.parametrize(
    ("content", "what", "advice"),
    [
        (b"", "is empty", "Use a saved copy"),
        (WHOLE[:40], "is truncated or damaged", "Use a saved copy"),
        (WHOLE[:40] + b"\xff" + WHOLE[40:], "is truncated or damaged", "Use a saved copy"),
        (b"\n<!DOCTYPE html>\n<html>", "is a web page", "Download the notebook itself"),
        (CONFLICT, "holds an unresolved merge conflict", "Resolve it"),
        (b"<<<<<<< HEAD\n" + WHOLE, "holds an unresolved merge conflict", "Resolve it"),
    ],
)
def test_the_problem_is_named(tmp_path, content, what, advice):
    (path := tmp_path / "hw.ipynb").write_bytes(content)
    problem = read_file(path, Limits()).problem
    assert problem.startswith(f"hw.ipynb {what}") and advice in problem
    assert "JSON" not in problem and "column" not in problem
