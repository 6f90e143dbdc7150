"""Compares values up to sign, order or relabelling, where a check's `up_to` says so.

`aligned` rearranges an answer in the ways that are free, so that the usual comparison can judge it.
The parts of a result are rearranged together: the columns of U change sign with the rows of Vt, and
labels are renamed as their centroids move. So a wrong answer stays wrong.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

import numpy as np

from ..findings import Mismatch
from . import table
from .free_parts import (
    ORDER,
    RELABELLING,
    SIGN,
    BadUpTo,
    Part,
    as_rows,
    free_parts,
    part_at,
    read_up_to,
    with_part,
)
from .kinds.numeric import LARGEST_EXACT_FLOAT
from .pairing import ItemNumbers, pairing
from .table import Array, Ordered, Tolerance, as_numbers, conform, digest, kind_of, plain

_Arrays = dict[Part, Array]
"""An answer's array for each free part."""
_Layout = dict[Part, int | None]
"""The parts that share one order, each with the axis of its items, or None if it holds labels."""

_MOST_READINGS = 16
"""A square matrix can be read by rows or by columns, so several of them have many readings."""
_MOST_NUMBERS_OF_AN_ITEM = 64
_REARRANGED = "What came is shown with its signs, order or labels matched, as far as they are free."


def compare(got: Any, expected: Any, tolerance: Tolerance) -> float:
    """A conformed value's error as a multiple of the tolerance. Raises a Mismatch above 1."""
    if not tolerance.up_to:
        return table.compare(got, expected, tolerance)
    try:
        got = conform(aligned(got, expected, tolerance), expected)
        return table.compare(got, expected, tolerance)
    except Mismatch as wrong:
        wrong.detail = f"{wrong.detail}\n{_REARRANGED}".strip()
        raise


def alike(first: Any, second: Any, tolerance: Tolerance) -> bool:
    """Whether two outputs, right or wrong, match within the tolerance."""
    return table.alike(aligned(first, second, tolerance), second, tolerance)


def assert_close(
    got: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    ordered: Ordered = False,
    up_to: Any = None,
) -> None:
    """Raise AssertionError unless each entry is within `atol + rtol * abs(expected)`.

    The defaults are 1e-5 and 1e-8, or wider for a float32 tensor, and an expected integer must be
    met to within 0.001. Lists count as arrays, and axes of length 1 are ignored. Tables are
    compared by label, and in their order only if `ordered`. NaN passes only as a table's missing
    value, and a shape that matches only by broadcasting never does. `up_to` is "sign", "order" or
    "relabelling", a list of them, or a tuple or a dict with a setting for each part.
    """
    __tracebackhide__ = True
    got, expected = (plain(value, lambda _: object()) for value in (got, expected))
    tolerance = Tolerance(rtol, atol, ordered=ordered, up_to=read_up_to(up_to))
    free_parts(expected, tolerance)  # It refuses a setting that does not fit the value.
    compare(conform(aligned(got, expected, tolerance), expected), expected, tolerance)


def aligned(got: Any, expected: Any, tolerance: Tolerance) -> Any:
    """`got`, rearranged to match `expected` as far as `tolerance.up_to` allows. Neither changes."""
    if not tolerance.up_to or table.alike(got, expected, tolerance):
        return got
    try:
        parts = free_parts(expected, tolerance)
    except BadUpTo:  # It is a wrong answer's output, which may have any form.
        return got
    arrays: _Arrays = {}
    for part in parts:
        if (array := part.array_of(part_at(got, part.path))) is not None:
            arrays[part] = array
    with np.errstate(all="ignore"):
        best = _best(_arrangements(arrays))
    for part, array in best.items():
        got = with_part(got, part.path, part.value_of(array, part_at(got, part.path)))
    return got


def _best(arrangements: Iterator[_Arrays]) -> _Arrays:
    """The first that is right, or else the one with the fewest wrong entries."""
    best: _Arrays = {}
    fewest = np.inf
    for arrays in arrangements:
        if (wrong := _count_all_wrong(arrays)) < fewest:
            best, fewest = arrays, wrong
        if not wrong:
            break
    return best


def _count_all_wrong(arrays: _Arrays) -> int:
    return sum(_count_wrong(part, array) for part, array in arrays.items())


def _count_wrong(part: Part, array: Array) -> int:
    if not part.is_numeric:
        return int(not table.alike(array.tolist(), part.expected.tolist(), part.tolerance))
    is_same = (array == part.expected) | (np.isnan(array) & np.isnan(part.expected))
    return int(np.count_nonzero(~(is_same | (np.abs(array - part.expected) <= part.allowed))))


def _arrangements(arrays: _Arrays) -> Iterator[_Arrays]:
    """The rearrangements of an answer's arrays that are worth comparing."""
    starts = [arrays]
    # A vector's sign must be settled before its entries can be paired.
    if vectors := [it for it in arrays if it.ways >= {SIGN, ORDER} and _is_vector(it)]:
        starts.append(arrays | {part: -arrays[part] for part in vectors})
    for start in starts:
        for moved in _reorderings(start):
            yield from _sign_changes(moved)


# Order and labels


def _reorderings(arrays: _Arrays) -> Iterator[_Arrays]:
    parts = [part for part in arrays if part.ways & {ORDER, RELABELLING} and part.expected.ndim]
    layouts = list(_layouts_with_labels(parts)) or list(_layouts_of_one_length(parts))
    for layout in layouts[:_MOST_READINGS]:
        yield arrays | _reordered(arrays, layout)
    if layouts:
        return
    # Nothing links the parts, so each goes its own way.
    labels = [part for part in parts if RELABELLING in part.ways and part.holds_labels]
    arrays = arrays | _renamed({part: arrays[part] for part in labels})
    for part in parts:
        if ORDER in part.ways and part.axes:
            tries = [_reordered(arrays, {part: axis}) for axis in part.axes]
            arrays = arrays | min(tries, key=lambda it: _count_all_wrong(_best(_sign_changes(it))))
    yield arrays


def _layouts_with_labels(parts: Sequence[Part]) -> Iterator[_Layout]:
    """The layouts in which some parts hold positions in the others, as labels do in centroids."""
    if len({len(it.expected) for it in parts}) == 1:
        if not any(RELABELLING in it.ways for it in parts):
            return  # They are rows that belong together, such as examples and their classes.
    numbered = [it for it in parts if it.is_numeric and it.holds_labels and _is_vector(it)]
    for count in _lengths(parts):
        labels = [it for it in numbered if it.expected.max() < count < it.expected.size]
        others = [it for it in parts if it not in labels]
        if labels and not all(it in numbered and it.expected.max() < count for it in others):
            for layout in _layouts(others, count):
                yield layout | dict.fromkeys(labels)


def _layouts_of_one_length(parts: Sequence[Part]) -> Iterator[_Layout]:
    """The layouts in which parts share one order, as eigenvalues and eigenvectors do."""
    ordered = [part for part in parts if ORDER in part.ways]
    lengths = _lengths(ordered)
    for count, sharers in lengths.items():
        if sharers == max(lengths.values()) > 1:
            yield from _layouts(ordered, count)


def _lengths(parts: Sequence[Part]) -> Counter[int]:
    """How many of the parts have an axis of each length."""
    lengths: Counter[int] = Counter()
    for part in parts:
        lengths.update({part.expected.shape[axis]: 1 for axis in part.axes})
    return lengths


def _layouts(parts: Sequence[Part], count: int) -> Iterator[_Layout]:
    choices = {it: [axis for axis in it.axes if it.expected.shape[axis] == count] for it in parts}
    if choices := {part: axes for part, axes in choices.items() if axes}:
        for axes in islice(product(*choices.values()), _MOST_READINGS):
            yield dict(zip(choices, axes, strict=True))


def _reordered(arrays: _Arrays, layout: _Layout) -> _Arrays:
    count = next(part.expected.shape[axis] for part, axis in layout.items() if axis is not None)
    order = pairing([_block(part, arrays[part], axis, count) for part, axis in layout.items()])
    moved = {}
    for part, axis in layout.items():
        if axis is None:
            moved[part] = arrays[part].copy()
            is_position = np.isin(arrays[part], order)
            moved[part][is_position] = np.argsort(order)[arrays[part][is_position].astype(int)]
        else:
            moved[part] = np.take(arrays[part], order, axis)
    return moved


def _block(part: Part, got: Array, axis: int | None, count: int) -> ItemNumbers:
    if axis is None:
        return ItemNumbers(
            _first_uses(got, count), _first_uses(part.expected, count), np.zeros((count, 1))
        )
    if not part.is_numeric:
        return _block_of_objects(part, got)
    rows = (as_rows(array, axis) for array in (got, part.expected, part.allowed))
    return ItemNumbers._make([*rows, SIGN in part.ways and not _is_vector(part)])


def _first_uses(labels: Array, count: int) -> Array:
    """Where each label first stands, which no renaming changes."""
    names, positions = np.unique(labels, return_index=True)
    is_known = np.isin(names, np.arange(count))
    first = np.full((count, 1), -1.0)
    first[names[is_known].astype(int), 0] = positions[is_known]
    return first


def _block_of_objects(part: Part, got: Array) -> ItemNumbers:
    """Describe items as numbers for pairing: a code for all that must be equal, then the rest."""
    codes: dict[Any, int] = {}
    rows = []
    for item in [*got, *part.expected]:
        numbers: list[float] = []
        code = codes.setdefault(_outline(item, numbers), len(codes))
        rows.append([code, *numbers[:_MOST_NUMBERS_OF_AN_ITEM]])
    width = max(map(len, rows))
    own, expected = np.split(np.array([row + [0] * (width - len(row)) for row in rows], float), 2)
    allowed = part.tolerance.around(expected)
    allowed[:, 0] = 0
    return ItemNumbers(own, expected, allowed)


def _outline(item: Any, numbers: list[float]) -> Any:
    """An item without its numbers, which go into `numbers`."""
    if isinstance(item, str) or (type(item) is int and abs(item) >= LARGEST_EXACT_FLOAT):
        return item
    if isinstance(item, dict):
        return tuple(
            (digest(key), _outline(item[key], numbers)) for key in sorted(item, key=digest)
        )
    if (array := as_numbers(item)) is not None:
        numbers += array.ravel().tolist()
        return array.squeeze().shape
    if isinstance(item, tuple | list):
        return tuple(_outline(each, numbers) for each in item)
    return kind_of(item).digest(item)


def _renamed(arrays: _Arrays) -> _Arrays:
    """Rename labels to match the expected ones, with one renaming for all the parts.

    Labels that most often stand together are paired first.
    """
    together: Counter[tuple[Any, Any]] = Counter()
    for part, array in arrays.items():
        if not all(map(_is_label, array.flat if array.dtype == object else np.unique(array))):
            return {}
        together.update(zip(array.ravel().tolist(), part.expected.ravel().tolist(), strict=True))
    names: dict[Any, Any] = {}
    taken = set()
    for (own, wanted), _ in together.most_common():
        if own not in names and wanted not in taken:
            names[own] = wanted
            taken.add(wanted)
    # A label that is left over must not pass for an expected one.
    known = {wanted for _, wanted in together}
    spare = (number for number in range(len(together) + len(known)) if number not in known)
    for own, _ in together:
        if own not in names:
            names[own] = next(spare)
    return {
        part: np.array([names[it] for it in array.ravel().tolist()], array.dtype).reshape(
            array.shape
        )
        for part, array in arrays.items()
    }


def _is_label(item: Any) -> bool:
    return isinstance(item, str | int) or (isinstance(item, float) and item.is_integer())


# Signs


def _is_vector(part: Part) -> bool:
    """Whether a part changes sign only as a whole. A single row or column does too."""
    return part.expected.squeeze().ndim < 2


def _sign_changes(arrays: _Arrays) -> Iterator[_Arrays]:
    parts = [part for part in arrays if SIGN in part.ways]
    readings = _sign_readings(parts)
    if shared := [it for it in readings if len({_count(*each) for each in it.items()}) == 1]:
        readings = shared
    elif units := [part for part in parts if part.unit_axes]:
        # As in a full SVD, whose U and Vt have only their first vectors in common.
        readings = _sign_readings(units)
    for reading in readings:
        yield arrays | _with_signs(arrays, reading)


def _sign_readings(parts: Sequence[Part]) -> list[dict[Part, int | None]]:
    """For each part, the axis whose items change sign, or None where it does so as a whole."""
    choices: list[Sequence[int | None]] = []
    for part in parts:
        choices.append([None] if _is_vector(part) else [0, 1])
    every = islice(product(*choices), _MOST_READINGS)
    return [dict(zip(parts, axes, strict=True)) for axes in every]


def _count(part: Part, axis: int | None) -> int:
    return 1 if axis is None else part.expected.shape[axis]


def _with_signs(arrays: _Arrays, reading: dict[Part, int | None]) -> _Arrays:
    """Flip signs to match the expected values. The nth item of every part gets the same sign."""
    most = max((_count(*each) for each in reading.items()), default=0)
    fits, fits_negated = np.ones((2, most), bool)
    agreement = np.zeros(most)
    for part, axis in reading.items():
        got, expected, allowed = (
            np.reshape(it, (1, -1)) if axis is None else as_rows(it, axis)
            for it in (arrays[part], part.expected, part.allowed)
        )
        fits[: len(got)] &= (np.abs(got - expected) <= allowed).all(axis=1)
        fits_negated[: len(got)] &= (np.abs(got + expected) <= allowed).all(axis=1)
        agreement[: len(got)] += np.nansum(got * expected, axis=1)
    signs = np.where(~fits & (fits_negated | (agreement < 0)), -1.0, 1.0)
    changed = {}
    for part, axis in reading.items():
        shape = [-1 if each == axis else 1 for each in range(part.expected.ndim)]
        changed[part] = np.asarray(arrays[part] * signs[: _count(part, axis)].reshape(shape))
    return changed
