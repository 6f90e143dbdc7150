"""The decoder, fuzzed with tables, sparse matrices, tensors, dates, sets and slices."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from test_wire import framed, receive
from value_samples import KINDS

from autograder._checks.findings import Mismatch
from autograder._checks.values import (
    Tolerance,
    alike,
    compare,
    conform,
    copied,
    digest,
    identical,
    is_table,
    literal,
    numbers_in,
    show,
)
from autograder._protocol.messages import Returned
from autograder._protocol.wire import PREFIX, BadMessage, encode_message

pytestmark = [pytest.mark.filterwarnings("ignore")]
each_kind = pytest.mark.parametrize("kind", KINDS)
fuzz = settings(derandomize=True, max_examples=120, database=None, deadline=None)

HOSTILE = st.sampled_from(
    [
        *(None, True, -1, 0, 7, 2**25, 2**62, 10**400, 1e300, float("nan"), "", "x" * 99, [], [[]]),
        *(
            "cells",
            "times",
            "categories",
            "object",
            "str",
            "Int8",
            "period[M]",
            "<f2",
            "<c16",
            ">i8",
        ),
        *(
            "datetime64[ns, dateutil//etc/passwd]",
            "datetime64[s, No/Where]",
            "lil_matrix",
            "os.system",
        ),
        *({"object": [True, 0]}, {"dict": []}, {"tuple": [1]}, {"set": [False]}, {"slice": [1]}),
    ]
)
EXPECTED = [
    *(1.0, np.ones((2, 2)), ["a"], {"a": 1.0}, {1, "a"}, pd.Timestamp(0), sparse.csr_array(np.eye(2))),
    *(pd.Series([1.0, 2, 3]), pd.Series(["a", "b", None], list("xyz")), pd.DataFrame({"a": [1, 2, 3], "b": "x"})),
]  # fmt: skip


def assert_harmless(data, original):
    try:
        value = receive(data)[0]
    except (BadMessage, EOFError):
        return
    # All that the judge goes on to do with it must end too.
    assert isinstance(show(value), str) and digest(value) and numbers_in(copied(value)).ndim == 1
    for expected in (original, *EXPECTED):
        try:
            alike(value, expected, Tolerance())
            compare(conform(value, expected), expected, Tolerance())
        except Mismatch as wrong:
            assert wrong.finding.sentence()


def assert_same(got, value):
    if is_table(value):
        equal = pd.testing.assert_frame_equal if value.ndim == 2 else pd.testing.assert_series_equal
        equal(got, value, check_freq=False, check_index_type=bool(len(value)))
    else:
        assert identical(got, value)
    assert digest(got) == digest(value) and alike(got, value, Tolerance(ordered=True))


@each_kind
@fuzz
@given(st.data())
def test_it_crosses_unchanged_and_is_written_as_source(kind, data):
    value = data.draw(KINDS[kind])
    (got,) = receive(encode_message(Returned(copied({"nested": [value]})), None)).value["nested"]
    assert_same(got, value)
    source, namespace = literal(value, imports := set()), {}
    exec("\n".join(imports), namespace)
    assert alike(eval(source, namespace), value, Tolerance(0, 0, ordered=True))


@each_kind
@fuzz
@given(st.data(), st.integers(0), st.integers(0, 255))
def test_one_byte_changed(kind, data, position, byte):
    value = copied(data.draw(KINDS[kind]))
    message = bytearray(encode_message(Returned(value), None))
    message[-1 - position % len(message)] = byte
    assert_harmless(bytes(message), value)


def slots(content):
    for key in range(len(content)) if isinstance(content, list) else content:
        yield content, key
        if isinstance(content[key], list | dict):
            yield from slots(content[key])


@each_kind
@fuzz
@given(st.data(), HOSTILE)
def test_one_part_replaced(kind, data, hostile):
    value = copied(data.draw(KINDS[kind]))
    message = encode_message(Returned(value), None)
    end = PREFIX.size + PREFIX.unpack_from(message)[0]
    parts = json.loads(message[PREFIX.size : end])
    holder, key = data.draw(st.sampled_from(list(slots(parts[1]))))
    holder[key] = hostile
    assert_harmless(framed(json.dumps(parts).encode(), message[end:]), value)


def reply(value, *arrays):
    header = json.dumps(["Returned", value, False, False]).encode()
    return framed(header, b"".join(np.array(each, "<i8").tobytes() for each in arrays))


def ints(count):
    return {"array": ["<i8", count]}


NO_LABELS = [[None], [["cells", [], "object"]], None]
BOMBS = {
    "many columns": reply({"table": [2, NO_LABELS, NO_LABELS, [["cells", [], "str"]] * 30_000]}),
    "many cells": reply({"table": [1, NO_LABELS, [None], [["cells", ["a"] * 1_200_000, "str"]]]}),
    "deep cell": reply({"table": [1, [[None], [["cells", [0], "object"]], None], [None], [["cells", json.loads("[" * 40 + "]" * 40), "object"]]]}),
    "a zone that is a file": reply({"table": [1, NO_LABELS, [None], [["times", ints(0), "datetime64[s, dateutil//dev/zero]"]]]}),
    "rows past the data": reply({"sparse": ["csr_array", 2, 2, ints(0), ints(0), ints(3)]}, [0, 9**9, 0]),
    "a column past the edge": reply({"sparse": ["csr_array", 1, 2, ints(1), ints(1), ints(2)]}, [1], [9**9], [0, 1]),
    "a vast side": reply({"sparse": ["coo_array", 2**40, 1, ints(0), ints(0), ints(0)]}),
    "a list for each row": reply({"sparse": ["lil_array", 2**25, 1, ints(0), ints(0), ints(0)]}),
    "a pickle": framed(json.dumps(["Pickled", {"array": ["|u1", 4]}]).encode(), b"\x80\x04N."),
    "another function": reply({"date": ["pd.read_pickle", "file"]}),
    "a vast tensor": reply({"tensor": [{"array": ["<f4", 10**9, 0]}, None, False, False]}),
    "a large set": reply({"set": [False, *range(1_200_000)]}),
}  # fmt: skip


@pytest.mark.parametrize("name", BOMBS)
def test_bombs_are_refused(name):
    with pytest.raises(BadMessage):
        receive(BOMBS[name])


def test_a_vast_empty_matrix_is_never_filled_in():
    tracemalloc.start()
    vast = {"sparse": ["coo_array", 2**25, 2**25, ints(0), ints(0), ints(0)]}
    assert_harmless(reply([vast] * 20), [1.0])
    assert_harmless(reply(vast), 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23
