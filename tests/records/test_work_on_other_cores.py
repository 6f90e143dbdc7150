"""The comparison of a class, and the compression of a backup, use more than one core."""

import gzip
import io
import os
import random
from contextlib import closing

import pytest

from autograder._services.aside import calculated_aside
from autograder._services.gzipping import ParallelGzip


def test_a_value_comes_from_another_process():
    with calculated_aside(os.getpid) as value:
        assert value() != os.getpid()


def test_an_error_is_raised_where_the_value_is_asked_for():
    with calculated_aside(lambda: 1 / 0) as value, pytest.raises(ZeroDivisionError):
        value()


def test_text_and_noise_come_back_in_order():
    parts = [random.Random(0).randbytes(3_000_000), b"text " * 1_000_000, b"", b"end"]
    with closing(ParallelGzip(file := io.BytesIO())) as stream:
        for part in parts:
            stream.write(part)
    assert gzip.decompress(file.getvalue()) == b"".join(parts)
    assert len(file.getvalue()) < 3_200_000
