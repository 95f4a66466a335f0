"""Runs of equal neighbours in sorted columns, and the sums and positions that go with them."""

import numpy as np

from evalreport.data.rows import Array

_INDEX_BITS = 32


def run_starts(*columns: Array) -> Array:
    """Where each run of rows that are equal in all the columns begins."""
    first, *others = columns
    is_new = np.ones(len(first), bool)
    np.not_equal(first[1:], first[:-1], out=is_new[1:])
    for column in others:
        is_new[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_new)


def run_sizes(starts: Array, rows: int) -> Array:
    """The length of each run, given where they begin among so many rows."""
    return np.diff(starts, append=rows)


def spans(starts: Array, sizes: Array) -> Array:
    """All the positions in some runs, one run after another."""
    before = running(sizes)
    return np.arange(before[-1]) + np.repeat(starts - before[:-1], sizes)


def running(values: Array) -> Array:
    """The sum of the values before each position, and then of them all."""
    sums = np.zeros(len(values) + 1, np.result_type(values, np.int64))
    np.cumsum(values, out=sums[1:])
    return sums


def sorted_by(codes: Array, indices: Array) -> Array:
    """The indices by their codes, and then by themselves. One sort of packed integers is the fastest way."""
    packed = np.left_shift(codes, _INDEX_BITS, dtype=np.int64)
    packed |= indices
    packed.sort()
    packed &= (1 << _INDEX_BITS) - 1
    return packed
