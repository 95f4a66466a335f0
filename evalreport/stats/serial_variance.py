"""The variance of a figure of a backtest, whose rows are alike within a series and near each other in time.

A window is one cutoff, or a run of them. The variance has two parts, as in Thompson (2011): that between series, and
the covariance of different series at like times. Time is handled by the equal-weighted cosine estimator (Lazarus,
Lewis, Stock and Watson, 2018): the windows' sums are projected on slow waves, each worth one degree of freedom.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from evalreport.data.rows import Array, Rows

MOST_WINDOWS = 64
_LEAST_SAMPLED_SERIES = 10  # fewer are taken as all that there are, and not as a sample of such series
_MOST_WAVES = 16
# A sample of series has a variance of its own to lean on, but needs more waves to show whether they move together.
_LEAST_WAVES, _LEAST_WAVES_OF_A_SAMPLE = 2, 4
# The rest were set by the coverage of simulated backtests.
_SHORTFALL_KEPT = 0.25
_STRETCH_OF_FIXED_SERIES = 0.5  # what a sample of series shares is more skewed than its rows are
_LEAST_STRETCH_OF_A_SHARE = 0.5
_SKEW_OF_NOISE, _MOST_SKEW = 0.5, 2  # of the rows' influences; a short stretch of symmetric errors shows the first


@dataclass(frozen=True)
class WindowSums:
    """An estimate's influences, summed by series and window. Those of batches of whole series add up."""

    totals: Array  # by window
    products: Array  # of each pair of windows' sums within one series, added over the series
    rows: Array  # by window
    overlap: int  # the most later windows that open before a row's date
    row_cubes: float

    def __add__(self, other: "WindowSums") -> "WindowSums":
        return WindowSums(
            self.totals + other.totals,
            self.products + other.products,
            self.rows + other.rows,
            max(self.overlap, other.overlap),
            self.row_cubes + other.row_cubes,
        )

    def scaled(self, factor: float) -> "WindowSums":
        square = factor * factor
        return replace(
            self,
            totals=self.totals * factor,
            products=self.products * square,
            row_cubes=self.row_cubes * square * factor,
        )


@dataclass(frozen=True)
class Grid:
    """Where a batch's rows fall in a table that has a line for each of their windows, and a column for each series."""

    cell: Array  # of each row, in the flattened table
    shape: tuple[int, int]
    windows: Array  # the number of each line's window
    rows_by_window: Array  # of all the windows that there may be
    series: int  # that have rows
    overlap: int

    @classmethod
    def of(cls, rows: Rows) -> "Grid":
        counts, series = np.bincount(rows["window"], minlength=MOST_WINDOWS), rows.unit_count
        windows, line_starts = np.flatnonzero(counts), (np.cumsum(counts > 0) - 1) * series
        cell = line_starts.take(rows["window"])
        cell += rows.units
        return cls(cell, (len(windows), series), windows, counts, series, int(rows["overlap"].max(initial=0)))

    def only(self, is_counted: Array) -> "Grid":
        """The same table, with just these rows counted."""
        counts = np.bincount(self.cell[is_counted], minlength=math.prod(self.shape)).reshape(self.shape)
        by_window = np.zeros(MOST_WINDOWS, int)
        by_window[self.windows] = counts.sum(axis=1)
        return replace(self, rows_by_window=by_window, series=int(np.count_nonzero(counts.any(axis=0))))

    def sums(self, table: Array, row_cubes: float) -> WindowSums:
        """From the table of an estimate's summed influences."""
        totals, products = np.zeros(MOST_WINDOWS), np.zeros((MOST_WINDOWS, MOST_WINDOWS))
        totals[self.windows], products[np.ix_(self.windows, self.windows)] = table.sum(axis=1), table @ table.T
        return WindowSums(totals, products, self.rows_by_window, self.overlap, row_cubes)


@dataclass(frozen=True)
class Variance:
    value: float
    df: float
    skew: float = 0.0  # of the series' sums, where they are a sample
    stretch: float = 0.0  # the share by which an interval's upper arm is lengthened, or if negative its lower one


def backtest_variance(
    sums: WindowSums, row_squares: float, series: int, between: Variance | None, is_share: bool = False
) -> Variance | None:
    """The variance of a figure, or None where there is only one window. `between` is that between several series."""
    present = np.flatnonzero(sums.rows)
    if len(present) < 2:
        return None
    if series < _LEAST_SAMPLED_SERIES and len(present) > _LEAST_WAVES:
        between = None
    waves = _waves(len(present), sums.overlap + 1, _LEAST_WAVES_OF_A_SAMPLE if between else _LEAST_WAVES)
    of_time = float(np.mean((waves @ sums.totals[present]) ** 2))

    # A calm spell makes both a loss and its variance look small. So, as in the Cornish-Fisher expansion, the interval
    # reaches further to the side of the skew, by less the more waves there are.
    stretch = _clear_skew(sums, row_squares) / math.sqrt(len(waves))
    if between is None:
        return Variance(of_time, len(waves), stretch=_STRETCH_OF_FIXED_SERIES * stretch)

    # What the waves show of each series alone is already in the variance between them.
    within = float(np.sum((waves @ sums.products[np.ix_(present, present)]) * waves)) / len(waves)
    shared = of_time - within
    # A shock to all series takes labels out of their bands, never in. A calm backtest shows no sign of that.
    least_stretch = _LEAST_STRETCH_OF_A_SHARE * stretch if is_share else 0.0
    if not shared > 0:
        # To keep chance excesses and drop every chance shortfall would widen the intervals of independent series.
        shortfall = min(between.value, within) * -shared / within if within else 0.0
        return replace(between, value=between.value - _SHORTFALL_KEPT * shortfall, stretch=least_stretch)
    # The parts' degrees of freedom count by the root of the shared one's part in the variance. Satterthwaite's rule
    # counts by its square, and so trusts a few waves most just when they happen to show too little.
    share = shared / (between.value + shared)
    df = 1 / ((1 - math.sqrt(share)) / between.df + math.sqrt(share) / len(waves))
    return Variance(between.value + shared, df, between.skew, stretch * share + least_stretch * (1 - share))


@cache
def _waves(windows: int, span: int, least: int) -> Array:
    """The slowest cosines, a line each, scaled so that the square of a projection estimates the total's variance.

    A wave should be slow beside the `span` of windows that share dates. Even so it misses some variance. The scale
    makes that up, taking the correlation of two windows to be the share of their dates that they have in common.
    """
    count = min(windows - 1, max(least, round(windows / (2 * span))), _MOST_WAVES)
    places = np.arange(windows)
    waves = np.cos(np.pi * np.outer(np.arange(1, count + 1), places + 0.5) / windows)
    correlations = np.maximum(0, 1 - np.abs(places[:, None] - places) / span)
    seen = ((waves @ correlations) * waves).sum(axis=1, keepdims=True)
    return waves * np.sqrt(correlations.sum() / seen)


def _clear_skew(sums: WindowSums, row_squares: float) -> float:
    """The skewness of the rows' influences, less what chance would give."""
    if not 1e-150 < row_squares < 1e150:
        return 0.0
    skew = sums.row_cubes * math.sqrt(sums.rows.sum()) / row_squares**1.5
    return math.copysign(min(max(abs(skew) - _SKEW_OF_NOISE, 0), _MOST_SKEW), skew)
