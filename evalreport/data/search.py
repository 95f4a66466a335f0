"""Where each of many values, in any order, lies among ascending edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.data.rows import Array, chunks

_FEW_EDGES = 64
_MANY = 10_000  # edges, or values
_STEPS = 6  # from a bucket's first edge. They settle nearly all values, since most buckets hold under two edges.


def positions_in(ascending: Array, values: Array) -> Array:
    """How many edges are under each value, as `searchsorted` says. A few are each compared with all the values."""
    if len(ascending) <= _FEW_EDGES and len(values) >= _MANY:
        edges_under = np.full(len(values), len(ascending), np.uint8)
        for edge in ascending:
            edges_under -= (values <= edge).view(np.uint8)
        return edges_under.astype(np.intp)
    if len(ascending) < _MANY:
        return ascending.searchsorted(values)
    order = values.argsort()
    found = np.empty(len(values), np.intp)
    found[order] = ascending.searchsorted(values[order])
    return found


def range_of(values: Array, starts: Sequence[float] | Array) -> Array:
    """How many of a few ascending `starts` each value reaches. A missing value gets the number after the last."""
    found = np.zeros(len(values), np.uint8)
    for part in chunks(len(values)):
        for start in starts:
            found[part] += (values[part] >= start).view(np.uint8)
    found[np.isnan(values)] = len(starts) + 1
    return found


@dataclass(frozen=True)
class _Buckets:
    """Buckets of equal width. The first and the last take in all that lies beyond them."""

    low: float
    width: float
    count: int

    def of(self, values: Array) -> Array:
        numbers = values - self.low
        numbers /= self.width
        return numbers.clip(0, self.count - 1, out=numbers).astype(np.intp)


class EdgeIndex:
    """`positions_in` for edges that are searched again and again. Neither they nor the values may be NaN.

    Once enough values were searched for to repay it, it notes how many edges lie before each of many even buckets.
    A value's bucket then leads straight to its position, or to just before it.
    """

    def __init__(self, edges: Array) -> None:
        self.edges = edges
        self._searched = 0
        self._edges_before: Array | None = None  # by bucket
        self._buckets: _Buckets | None = None
        if len(edges) > _FEW_EDGES:
            outliers, count = len(edges) // 1_000, 2 * len(edges)
            low, high = float(edges[outliers]), float(edges[-1 - outliers])
            if 0 < (width := (high - low) / count) < np.inf:
                self._buckets = _Buckets(low, width, count)

    def positions(self, values: Array) -> Array:
        edges, buckets = self.edges, self._buckets
        self._searched += len(values)
        if buckets is None or self._searched < max(len(edges) / 2, _MANY):
            return positions_in(edges, values)
        if self._edges_before is None:
            self._edges_before = self._counted(buckets)
        found = self._edges_before.take(buckets.of(values)).astype(np.intp)
        found += edges.take(found, mode="clip") < values
        unsettled = np.flatnonzero(edges.take(found, mode="clip") < values)
        for _ in range(_STEPS):
            found[unsettled] = places = found[unsettled] + 1
            unsettled = unsettled.compress(edges.take(places, mode="clip") < values[unsettled])
        found[unsettled] = positions_in(edges, values[unsettled])
        return found

    def _counted(self, buckets: _Buckets) -> Array:
        """How many edges lie before each bucket."""
        counts = np.zeros(buckets.count + 1, np.int32)
        for part in chunks(len(self.edges)):
            numbers = buckets.of(self.edges[part])
            counts[numbers[0] + 1 : numbers[-1] + 2] += np.bincount(numbers - numbers[0])
        return np.cumsum(counts, out=counts)
