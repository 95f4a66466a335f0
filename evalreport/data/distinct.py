"""The different values of a column, and each row's number among them: `np.unique`, several times quicker."""

import numpy as np

from evalreport.data.rows import CHUNK, Array, chunks, selected
from evalreport.data.search import EdgeIndex


def distinct(values: Array, overwrite: bool = False) -> Array:
    """The different values, ascending. None may be NaN. With `overwrite`, the argument may be sorted in place."""
    if span := _narrow_span(values):
        return (np.flatnonzero(_is_present(values, span)) + span.start).astype(values.dtype, copy=False)
    values = values if overwrite else values.copy()
    values.sort()
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return values if is_first.all() else selected(values, is_first)


def numbered(keys: Array) -> Array:
    """Each key's place among the different keys, from 0."""
    numbers = np.empty(len(keys), np.intp)
    if span := _narrow_span(keys):
        number_of = np.cumsum(_is_present(keys, span), dtype=np.int32) - 1  # a small table stays in the cache
        for part in chunks(len(keys)):
            numbers[part] = number_of.take(_offsets(keys[part], span))
    else:
        index = EdgeIndex(distinct(keys))
        for part in chunks(len(keys)):
            numbers[part] = index.positions(keys[part])
    return numbers


def _narrow_span(values: Array) -> range | None:
    """From the least value to the greatest, if they are whole numbers and so close that a table can replace a sort."""
    if values.dtype.kind != "i" or not len(values):
        return None
    low, high = int(values.min()), int(values.max())
    return range(low, high + 1) if high - low < 2 * len(values) + min(CHUNK, 8 * len(values)) else None


def _offsets(values: Array, span: range) -> Array:
    return np.subtract(values, span.start, dtype=np.intp)


def _is_present(values: Array, span: range) -> Array:
    is_present = np.zeros(len(span), bool)
    for part in chunks(len(values)):
        is_present[_offsets(values[part], span)] = True
    return is_present
