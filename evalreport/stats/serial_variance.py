"""The variance of a figure of a backtest, whose rows are alike within a series and near each other in time.

A window is one cutoff, or a run of them. The variance has two parts, as in Thompson (2011): that between series, and
that of their sum over time. Time is handled by the equal-weighted cosine estimator (Lazarus,
Lewis, Stock and Watson, 2018): the windows' sums are projected on slow waves, each worth one degree of freedom.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from evalreport.data.rows import Array, Rows
from evalreport.stats.distributions import t95

MOST_WINDOWS = 64
LEAST_SAMPLED_SERIES = 10  # fewer are taken as all that there are, and not as a sample of such series
# The rest were set by the coverage of simulated backtests.
_LEAST_WAVES, _LEAST_WAVES_OF_A_SAMPLE = 2, 4
_WAVES_A_SPAN = 0.6  # times the two-thirds power of the separate windows; more would miss errors that persist
_LEAST_MARGIN = 1.25  # in standard errors of the series' own noise
_STRETCH_OF_FIXED_SERIES = 0.5  # what a sample of series shares is more skewed than its rows are
_SLACK_OF_SHARED = 0.05
_MOST_SKEW = 2


@dataclass(frozen=True)
class WindowSums:
    """An estimate's influences, summed by series and window. Those of batches of whole series add up."""

    totals: Array  # by window
    products: Array  # of each pair of windows' sums within one series, added over the series
    rows: Array  # by window, of those that the estimate rests on
    all_rows: Array
    overlap: int  # the most later windows that open before a row's date
    row_cubes: float

    def __add__(self, other: "WindowSums") -> "WindowSums":
        return WindowSums(
            self.totals + other.totals,
            self.products + other.products,
            self.rows + other.rows,
            self.all_rows + other.all_rows,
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
    all_rows_by_window: Array  # the same, counted or not
    series: int  # that have rows
    overlap: int

    @classmethod
    def of(cls, rows: Rows) -> "Grid":
        counts, series = np.bincount(rows["window"], minlength=MOST_WINDOWS), rows.unit_count
        windows, line_starts = np.flatnonzero(counts), (np.cumsum(counts > 0) - 1) * series
        cell = line_starts.take(rows["window"])
        cell += rows.units
        return cls(cell, (len(windows), series), windows, counts, counts, series, int(rows["overlap"].max(initial=0)))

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
        return WindowSums(totals, products, self.rows_by_window, self.all_rows_by_window, self.overlap, row_cubes)


@dataclass(frozen=True)
class Variance:
    value: float
    df: float
    skew: float = 0.0  # of the series' sums, where they are a sample
    stretch: float = 0.0  # the share by which an interval's upper arm is lengthened, or if negative its lower one


def backtest_variance(sums: WindowSums, row_squares: float, series: int, between: Variance | None) -> Variance | None:
    """The variance of a figure, or None where there is only one window. `between` is that between several series."""
    present = np.flatnonzero(sums.rows)
    if len(present) < 2:
        return None
    if series < LEAST_SAMPLED_SERIES and len(present) > _LEAST_WAVES:
        between = None
    waves = _waves(len(present), sums.overlap + 1, _LEAST_WAVES_OF_A_SAMPLE if between else _LEAST_WAVES)
    of_time = float(np.mean((waves @ sums.totals[present]) ** 2))

    # A calm spell makes both a loss and its variance look small. So, as in the Cornish-Fisher expansion, the interval
    # leans to the side of the skew, by less the more waves there are.
    stretch = _row_skew(sums, row_squares) / math.sqrt(max(len(waves), _LEAST_WAVES_OF_A_SAMPLE))
    if between is None:
        return Variance(of_time, len(waves), stretch=_STRETCH_OF_FIXED_SERIES * stretch)

    within = float(np.sum((waves @ sums.products[np.ix_(present, present)]) * waves)) / len(waves)
    noise = max(0.0, series * within - of_time) / (series - 1)
    if noise > between.value:
        # The series' totals vary less than the waves foretell, so overlapping windows are less alike than was assumed.
        # That tells the less about what all series share, the larger that part is.
        slack, if_unrelated = _SLACK_OF_SHARED * of_time, len(present) * len(waves) / float(np.sum(waves**2))
        of_time *= max(if_unrelated, (between.value + slack) / (noise + slack))
    return _of_a_sample(between, Variance(of_time, len(waves), stretch=stretch), min(noise, between.value))


def _of_a_sample(between: Variance, time: Variance, noise: float) -> Variance:
    """Adds the variance of the series' lasting differences to that of time.

    `noise` is what the waves show of each series about the mean of all. It is part of both variances, and counts once.
    """
    # A few waves may show next to nothing by chance.
    of_time = max(time.value, noise * (_LEAST_MARGIN / t95(time.df)) ** 2)
    total = between.value - noise + of_time
    if not total > 0:
        return between
    # Satterthwaite's rule would square the shares, and so trust a few waves most just when they show too little.
    share = of_time / total
    df = 1 / ((1 - share) / between.df + share / time.df)
    skew = between.skew * min(1.0, between.value / total)
    return Variance(total, df, skew, time.stretch * math.sqrt(share))


@cache
def _waves(windows: int, span: int, least: int) -> Array:
    """The slowest cosines, a line each, scaled so that the square of a projection estimates the total's variance.

    A wave should be slow beside the `span` of windows that share dates. Even so it misses some variance. The scale
    makes that up, taking the correlation of two windows to be the share of their dates that they have in common.
    """
    count = min(windows - 1, max(least, round(_WAVES_A_SPAN * (windows / span) ** (2 / 3))))
    places = np.arange(windows)
    waves = np.cos(np.pi * np.outer(np.arange(1, count + 1), places + 0.5) / windows)
    correlations = np.maximum(0, 1 - np.abs(places[:, None] - places) / span)
    seen = ((waves @ correlations) * waves).sum(axis=1, keepdims=True)
    return waves * np.sqrt(correlations.sum() / seen)


def _row_skew(sums: WindowSums, row_squares: float) -> float:
    """The skewness of the rows' influences, within bounds that one wild row cannot move."""
    if not 1e-150 < row_squares < 1e150:
        return 0.0
    skew = sums.row_cubes * math.sqrt(sums.rows.sum()) / row_squares**1.5
    return min(max(skew, -_MOST_SKEW), _MOST_SKEW)
