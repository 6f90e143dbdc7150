"""The tests that otter and nbgrader run in the student's kernel. It imports nothing of ours."""

import copy
import pickle
import warnings
from pathlib import Path

import numpy as np

CHECKS = pickle.loads(Path(__file__).with_suffix(".pickle").read_bytes())
"""By question, each check's points and its cases: arguments, expected value, rtol and atol."""


def check(function, question, index):
    for arguments, expected, rtol, atol in CHECKS[question][index][1]:
        # nbgrader fails a cell that warns.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            got = _numbers(function(*copy.deepcopy(arguments)))
        expected = np.squeeze(expected)
        assert got.dtype.kind in "biuf", "The result is not made of real numbers."
        assert got.shape == expected.shape, "The result has the wrong shape."
        assert np.allclose(got, expected, rtol=rtol, atol=atol), "The values are wrong."


def points(function, question):
    """For nbgrader, which takes a cell's value as partial credit."""
    earned = 0.0
    for index, (worth, _) in enumerate(CHECKS[question]):
        try:
            check(function, question, index)
            earned += worth
        except Exception:
            pass
    return round(earned, 6)


def _numbers(value):
    """Lists count as arrays, and axes of length 1 are ignored."""
    if isinstance(value, list | tuple):
        value = [_numbers(item) for item in value]
    return np.asarray(value).squeeze()
