"""Cuts a feature into a few bins, and says in words which rows some of the bins hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.analysis.periods import day_of
from evalreport.core.messages import Text, say
from evalreport.data.audit_data import FeatureColumn
from evalreport.data.coarse import ordered_of
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, Rows, counts_of_codes, merged, selected
from evalreport.data.search import range_of

SHARES = np.array([0.03, *np.arange(1, 10) / 10, 0.97])  # of the rows, under each edge
_LEEWAY = 0.02  # the share of the rows by which an edge may move, to be round
_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Bins:
    """A feature's ranges between `edges`, or else its `categories` and a bin for the rare ones. Missing comes last."""

    feature: FeatureColumn
    edges: Sequence[float] = ()
    categories: Sequence[int] = ()  # their codes in the rows

    @property
    def count(self) -> int:
        return len(self.edges) + len(self.categories) + 2

    def codes(self, rows: Rows) -> Array:
        """Each row's bin."""
        values, missing = rows[self.feature.role], self.count - 1
        if self.feature.values is not None:
            lookup = np.full(len(self.feature.values) + 1, len(self.categories), np.uint8)
            lookup[[*self.categories, -1]] = [*range(len(self.categories)), missing]
            return lookup[values]
        return range_of(values, self.edges)

    @cached_property
    def conditions(self) -> list[range]:
        """The runs of bins that make a condition: a category, any range of numbers, or the missing values."""
        missing = self.count - 1
        if self.feature.values is not None:
            return [range(code, code + 1) for code in range(self.count)]
        runs = [range(start, stop) for start in range(missing) for stop in range(start + 1, missing + 1)]
        return [*sorted(runs, key=self._is_two_sided), range(missing, self.count)]

    @cached_property
    def members(self) -> Array:
        """For each condition, whether each bin meets it."""
        return np.array([[code in run for code in range(self.count)] for run in self.conditions])

    @property
    def two_sided(self) -> Array:
        """For each condition, whether it takes two edges to state."""
        return np.array([self._is_two_sided(run) for run in self.conditions])

    def _is_two_sided(self, run: range) -> bool:
        return run.start > 0 and run.stop <= len(self.edges)

    def words(self, condition: int) -> Text:
        """A clause that follows "where"."""
        run, column, values = self.conditions[condition], self.feature.name, self.feature.values
        if run.start == self.count - 1:
            return say("{column:q} is missing", column=column)
        if values is not None and run.start == len(self.categories):
            return say("{column:q} has a rare value", column=column)
        if values is not None:
            return say("{column:q} is {value:q}", column=column, value=values[self.categories[run.start]])
        low = self._shown(self.edges[run.start - 1]) if run.start else None
        high = self._shown(self.edges[run.stop - 1]) if run.stop <= len(self.edges) else None
        if low and high and self.feature.dated:
            return say("{column:q} is from {low} to before {high}", column=column, low=low, high=high)
        if low and high:
            return say("{column:q} is from {low:typed} to under {high:typed}", column=column, low=low, high=high)
        if low and self.feature.dated:
            return say("{column:q} is {low} or later", column=column, low=low)
        if low:
            return say("{column:q} is {low:typed} or more", column=column, low=low)
        if high and self.feature.dated:
            return say("{column:q} is before {high}", column=column, high=high)
        if high:
            return say("{column:q} is under {high:typed}", column=column, high=high)
        return say("{column:q} is not missing", column=column)

    def _shown(self, edge: float) -> str:
        return day_of(edge, dated=True) if self.feature.dated else f"{edge:z.15g}"


def bins_of(feature: FeatureColumn, parts: Sequence[Dataset], least_rows: int) -> Bins:
    """Bins that suit each of the parts. A category of under `least_rows` rows is never named."""
    role, names = feature.role, feature.values
    if names is None:
        return Bins(feature, edges=sorted({edge for data in parts for edge in _round_edges(feature, data)}))
    size = len(names) + 1
    rows_with = merged(data.reduce(lambda rows: counts_of_codes(rows[role], size)) for data in parts)[:-1]
    common = sorted(np.flatnonzero(rows_with >= least_rows).tolist(), key=lambda code: (-rows_with[code], names[code]))
    return Bins(feature, categories=common[:_MOST_CATEGORIES])


def _round_edges(feature: FeatureColumn, data: Dataset) -> list[float]:
    """A round number or date near each quantile, and on either side of a value that many rows share."""
    role, shares = feature.role, np.concatenate([SHARES - _LEEWAY, SHARES + _LEEWAY])
    ordered = ordered_of(data, lambda rows: Ordered.of(selected(rows[role], np.isfinite(rows[role]))), shares)
    if not len(ordered):
        return []
    values, gaps = ordered.values, set()
    for low, high in ordered.quantiles(shares).reshape(2, -1).T.tolist():
        if low < high:
            gaps.add((low, high))
            continue
        before, after = np.searchsorted(values, low) - 1, np.searchsorted(values, low, "right")
        if before >= 0:
            gaps.add((float(values[before]), low))
        if after < len(values):
            gaps.add((low, float(values[after])))
    edges = ((_roundest_date if feature.dated else _roundest_number)(low, high) for low, high in gaps)
    return [edge for edge in edges if edge is not None]


def _roundest_number(low: float, high: float) -> float | None:
    """The number with the fewest digits that is over `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 15):
        for near in ((low + high) / 2, high):
            if low < (edge := round(near, digits)) <= high:
                return edge
    return None


def _roundest_date(low: float, high: float) -> float | None:
    """The start of a year, or else of a month or a day, that is over `low` and at most `high`. All are in seconds."""
    for unit in "YMD":
        start = np.datetime64(math.floor(high), "s").astype(f"datetime64[{unit}]")
        if (edge := float(start.astype("datetime64[s]").astype(np.int64))) > low:
            return edge
    return None
