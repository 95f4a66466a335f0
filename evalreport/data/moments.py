"""Weighted sums of per-row terms, with what their variances need."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.data.rows import CHUNK, Array, Rows, merged

Terms = Callable[[Rows], Mapping[str, Array]]
_FEW_TERMS = 10


def _products(matrix: Array) -> Array:
    """`matrix @ matrix.T`. For a few long rows, BLAS is up to twice as quick when it is given them one at a time."""
    terms, length = matrix.shape
    if terms > _FEW_TERMS or length < CHUNK:
        return matrix @ matrix.T
    products = np.empty((terms, terms))
    for term, values in enumerate(matrix):
        products[term, term:] = products[term:, term] = matrix[term:] @ values
    return products


@dataclass(frozen=True)
class Moments:
    """The weighted sums of named terms, and of their products. First is the constant 1, whose sum is the weight."""

    names: tuple[str, ...]
    sums: Array
    products: Array  # of each pair of weighted terms

    @classmethod
    def of(cls, rows: Rows, terms: Terms, weighted: bool = True) -> "Moments":
        """Unless `weighted`, any weights that the rows have are ignored."""

        def summed(chunk: Rows) -> Moments:
            found = terms(chunk)
            matrix = np.empty((1 + len(found), len(chunk)))
            matrix[0] = 1
            for place, values in enumerate(found.values(), 1):
                matrix[place] = values
            if chunk.weight is None or not weighted:
                products = _products(matrix)
                return cls(("", *found), products[0], products)
            matrix *= chunk.weight
            return cls(("", *found), matrix.sum(axis=1), _products(matrix))

        return merged(map(summed, rows.chunks))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.names, self.sums + other.sums, self.products + other.products)

    @property
    def weight(self) -> float:
        return float(self.sums[0])

    @property
    def size(self) -> float:
        """Kish's effective number of rows."""
        return self.weight**2 / float(self.products[0, 0]) if self.weight else 0.0

    def mean(self, name: str) -> float:
        return float(self.sums[self.names.index(name)]) / self.weight if self.weight else math.nan


@dataclass(frozen=True)
class Extent:
    """The least and the greatest value."""

    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, values: Array) -> "Extent":
        """NaN is skipped."""
        return cls(*(float(way.reduce(values, initial=end)) for way, end in ((np.fmin, np.inf), (np.fmax, -np.inf))))

    def __add__(self, other: "Extent") -> "Extent":
        return Extent(min(self.low, other.low), max(self.high, other.high))

    def __bool__(self) -> bool:
        return self.low <= self.high

    def within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high
