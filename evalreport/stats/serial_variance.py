"""The variance of a figure of a backtest, whose rows are alike within a series and near each other in time.

A window is one cutoff, or a run of them. The variance has two parts, as in Thompson (2011): that between series, and
the covariance of different series at like times. Time is handled by the equal-weighted cosine estimator (Lazarus,
Lewis, Stock and Watson, 2018): the windows' sums are projected on slow waves, each worth one degree of freedom.
"""

from dataclasses import dataclass

import numpy as np

from evalreport.data.rows import Array

MOST_WINDOWS = 64
LEAST_SAMPLED_SERIES = 10  # fewer are taken as all that there are, and not as a sample of such series
_MOST_WAVES = 16
_FAINT = 0.1  # of the strongest wave; a fainter one is not amplified further
_WAVES_FOR_INFLATION = 11


@dataclass(frozen=True)
class WindowSums:
    """An estimate's influences, summed by series and window. Those of batches of whole series add up."""

    totals: Array  # by window
    products: Array  # of each pair of windows' sums within one series, added over the series
    rows: Array  # by window
    overlap: int  # the most later windows that open before a row's date

    @classmethod
    def of(cls, influences: Array, series: Array, windows: Array, overlaps: Array) -> "WindowSums":
        """`series` and `windows` are numbered from 0."""
        count, width = int(series.max(initial=0)) + 1, int(windows.max(initial=0)) + 1
        cells = np.bincount(series * width + windows, influences, count * width).reshape(count, width)
        totals, products = np.zeros(MOST_WINDOWS), np.zeros((MOST_WINDOWS, MOST_WINDOWS))
        totals[:width], products[:width, :width] = cells.sum(axis=0), cells.T @ cells
        return cls(totals, products, np.bincount(windows, minlength=MOST_WINDOWS), int(overlaps.max(initial=0)))

    def __add__(self, other: "WindowSums") -> "WindowSums":
        overlap = max(self.overlap, other.overlap)
        return WindowSums(self.totals + other.totals, self.products + other.products, self.rows + other.rows, overlap)

    def scaled(self, factor: float) -> "WindowSums":
        return WindowSums(self.totals * factor, self.products * factor * factor, self.rows, self.overlap)


@dataclass(frozen=True)
class TimeVariance:
    whole: float  # with the series taken as fixed
    df: int
    within_series: float  # what it would be if the series did not move together
    inflation: float  # the factor by which their moving together raises that
    inflation_df: int


def time_variance(sums: WindowSums) -> TimeVariance | None:
    """The variance that the windows show, or None where there is only one."""
    present = np.flatnonzero(sums.rows)
    count, span = len(present), sums.overlap + 1
    if count < 2:
        return None
    # A wave must be slow beside the span of windows that share dates. Faster ones still show how the series move
    # together, which few windows would not tell otherwise.
    slow = max(1, min(count - 1, round(count / (2 * span - 1)), 4 + count // 5, _MOST_WAVES))
    used = max(slow, min(count - 1, _WAVES_FOR_INFLATION))
    places = np.arange(count)
    waves = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, used + 1), places + 0.5) / count)

    def on_waves(products: Array) -> Array:
        return ((waves @ products) * waves).sum(axis=1)

    whole, within = (waves @ sums.totals[present]) ** 2, on_waves(sums.products[np.ix_(present, present)])
    # Even slow waves miss some variance. This is how much, where two windows' correlation is the share of their
    # dates that they have in common.
    common = np.maximum(0, 1 - np.abs(places[:, None] - places) / span)
    expected = on_waves(common)
    missed = common.sum() / expected[:slow].mean()
    weights = 1 / np.maximum(expected, _FAINT * expected.max())  # so that the waves count about alike
    inflation = weights @ whole / (weights @ within) if within.any() else 1.0
    return TimeVariance(
        float(missed * whole[:slow].mean()), slow, float(missed * within[:slow].mean()), float(inflation), used
    )
