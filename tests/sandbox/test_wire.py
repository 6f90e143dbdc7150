"""The decoder, fuzzed: whatever the bytes, it gives plain values or raises BadMessage."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder._checks.findings import Mismatch
from autograder._checks.values import Tolerance, compare, conform, digest, identical, show
from autograder._protocol.messages import FOR_THE_JUDGE, Returned
from autograder._protocol.wire import PREFIX, BadMessage, Channel, encode_message, objects_in

fuzz = settings(derandomize=True, max_examples=300, database=None, deadline=None)

DTYPES = ["?", "i1", "<i8", ">u2", "f2", "f4", "f8", "c16"]
plain_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | arrays.arrays(st.sampled_from(DTYPES), arrays.array_shapes(min_dims=0, min_side=0)),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
hostile_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 4)
    | st.sampled_from([2**62, 10**400, "|O", "<f8", "|b1", "<U9", "V8", "<M8", "f8,f8", "<f16"])
    | st.floats(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["array", "tuple", "dict", "object", "x"]), inner)
        | st.builds(
            lambda kind, shape: {"array": [kind, *shape]}, inner, st.lists(inner, max_size=2)
        )
    ),
    max_leaves=10,
)


class Handle:
    pass


def receive(data):
    chunks = iter([data, b""])
    return Channel(lambda: next(chunks, b""), print, Handle, FOR_THE_JUDGE).receive()


def framed(header, body=b""):
    return PREFIX.pack(len(header), len(body)) + header + body


def is_plain(value):
    if type(value) in (list, tuple):
        return all(map(is_plain, value))
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) is np.ndarray:
        return value.dtype.kind in "biufc"
    return type(value) in (type(None), bool, int, float, str, Handle)


def assert_harmless(data):
    try:
        message = receive(data)
    except (BadMessage, EOFError):
        return
    assert is_plain(tuple(message))
    # The judge goes on to compare it, which must end in a verdict too.
    for expected in (
        1.0,
        np.ones((2, 2)),
        (np.ones(2), 1.0),
        {"a": 1.0},
        "text",
        2**60,
        [2**60, 1],
        [1, 0.5],
        ["a"],
    ):
        try:
            show(message[0])
            digest(message[0])
            compare(conform(message[0], expected), expected, Tolerance())
        except Mismatch as wrong:
            assert wrong.finding.sentence()


@fuzz
@given(plain_values)
def test_plain_values_cross_unchanged(value):
    assert identical(receive(encode_message(Returned(value), None)).value, value)


@fuzz
@given(st.binary(max_size=60), st.binary(max_size=16))
def test_random_bytes(header, body):
    assert_harmless(header + body)
    assert_harmless(framed(header, body))


@fuzz
@given(hostile_json, st.sampled_from([0, 1, 8, 16, 32]))
def test_well_formed_json_with_hostile_tags(value, size):
    assert_harmless(framed(json.dumps(["Returned", value, False, False]).encode(), b"\xff" * size))


@fuzz
@given(plain_values, st.integers(0), st.integers(0, 255))
def test_a_good_message_with_one_byte_changed(value, position, byte):
    data = bytearray(encode_message(Returned(value), None))
    assert_harmless(bytes(data))
    data[position % len(data)] = byte
    assert_harmless(bytes(data))


@pytest.mark.parametrize(
    "data",
    [
        PREFIX.pack(2**31, 0),
        framed(b'["Returned",[' + b"[]," * 600_000 + b"0],false,false]"),
        framed(b'["Returned",' + b"[" * 100 + b"]" * 100 + b",false,false]"),
        framed(b"[" * 100_000),
        framed(b'["Returned",{"array":["|O",1]},false,false]', bytes(8)),
        framed(b'["Returned",{"array":["<f8",1000000000,0]},false,false]'),
        framed(b'["Returned",{"object":[false,0]},false,false]'),
    ],
    ids=["long", "heavy", "deep", "deeper", "objects", "empty but vast", "an object never sent"],
)
def test_bombs_are_refused(data):
    with pytest.raises(BadMessage):
        receive(data)


@pytest.mark.parametrize(
    "message",
    [
        ["Unknown"],
        ["Batch", 1],
        ["Returned", 1],
        ["Returned", 1, 0, False],
        ["Reached", "cell 1", "2"],
        ["CellsRan", [{"tuple": ["cell 1", 0, {"dict": [["f", "unknown role"]]}]}], [], []],
        ["CellsRan", [], [{"tuple": ["cell 1", 0, {"tuple": ["NameError"]}]}], []],
    ],
)
def test_a_message_of_the_wrong_name_or_types_is_refused(message):
    with pytest.raises(BadMessage):
        receive(framed(json.dumps(message).encode()))


@pytest.mark.parametrize("tag", [b'"object"', b' "object" ', b'"\\u006fbject"'])
def test_an_object_is_counted_however_it_is_spelled(tag):
    data = framed(b'["Returned",{%s:[true,0]},false,false]' % tag)
    assert type(receive(data).value) is Handle
    assert objects_in(data) == 1
    assert objects_in(encode_message(Returned([np.ones(2), "text"]), print)) == 0
