"""Scans binned columns for the one or two conditions under which a loss most exceeds what is expected."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalreport.data.rows import Array

LEAST_RATIO = 1.15  # of the loss to what is expected, so that a wide and mild region does not hide a grave one
_LARGEST_SHARE = 0.5  # of the rows
# What a longer description must gain, in standard errors.
_SECOND_CONDITION, _SECOND_EDGE = 0.7, 0.3


@dataclass(frozen=True)
class BinnedColumn:
    codes: Array  # each row's bin
    members: Array  # for each condition, whether each bin meets it
    two_sided: Array  # for each condition, whether it takes two edges to state


@dataclass(frozen=True)
class Candidate:
    conditions: dict[int, int]  # by the column's position
    merit: float


class Scan:
    """`observed` and `expected` are each row's weighted loss. Each pair of columns takes one count of the rows."""

    def __init__(self, observed: Array, expected: Array, least_rows: int) -> None:
        self.observed, self.least_rows = observed, least_rows
        self.total = float(observed.sum())
        self.expected = expected * (self.total / expected.sum())
        self.dispersion = float(((observed - self.expected) ** 2).sum()) / self.total

    def excess(self, observed: Array, expected: Array) -> Array:
        """About how many standard errors a sum lies over what is expected. Roots tame a few large losses."""
        variance = self.dispersion * np.maximum(1 - expected / self.total, 1e-9)
        return 2 * (np.sqrt(observed) - np.sqrt(expected)) / np.sqrt(variance)

    def candidates(self, columns: Sequence[BinnedColumn]) -> list[Candidate]:
        """The best condition of each column, and the best two of each pair of columns. The best of all come first."""
        positions = range(len(columns))
        choices = [*combinations(positions, 1), *combinations(positions, 2)]
        found = (self._best({position: columns[position] for position in choice}) for choice in choices)
        return sorted(filter(None, found), key=lambda candidate: -candidate.merit)

    def _best(self, columns: dict[int, BinnedColumn]) -> Candidate | None:
        first, *others = columns.values()
        cells, price = first.codes.astype(np.intp), _SECOND_EDGE * first.two_sided
        for second in others:
            cells = cells * second.members.shape[1] + second.codes
            price = np.add.outer(price, _SECOND_EDGE * second.two_sided + _SECOND_CONDITION)
        shape = [column.members.shape[1] for column in columns.values()]

        def by_condition(values: Array | None) -> Array:
            sums = first.members @ np.bincount(cells, values, int(np.prod(shape))).astype(float).reshape(shape)
            return sums @ others[0].members.T if others else sums

        rows, observed, expected = map(by_condition, (None, self.observed, self.expected))
        is_fit = (rows >= self.least_rows) & (rows <= _LARGEST_SHARE * len(cells)) & (observed > LEAST_RATIO * expected)
        if not is_fit.any():
            return None
        # Single precision makes ties of what differs only by the order of summing.
        merits = np.where(is_fit, self.excess(observed, expected) - price, -np.inf).astype(np.float32)
        best = np.unravel_index(merits.argmax(), merits.shape)
        return Candidate(dict(zip(columns, map(int, best), strict=True)), float(merits[best]))
