"""Figures of forecasts: errors against a baseline's or a series' own scale, and the quality of quantiles."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from evalreport.data import ordered
from evalreport.data.moments import Moments
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.estimate import Estimate, linear, mean_of, of_means, undefined

Term = Callable[[Rows], Array]
_LEAST_SPREAD_OF_A_LOSS = 0.5  # over its mean, from row to row; true quantiles of normal errors have 0.7 or more


def ratio_of(data: Dataset, top: Term, bottom: Term, reason: str) -> Estimate:
    """The ratio of two terms' sums, over the rows where neither is NaN. `reason` is why it may be undefined."""

    def is_known(rows: Rows) -> Array:
        return ~np.isnan(top(rows) + bottom(rows))

    def terms(rows: Rows) -> Mapping[str, Array]:
        above, below = top(rows), bottom(rows)
        unknown = np.isnan(above + below)
        if unknown.any():
            above, below = np.where(unknown, 0.0, above), np.where(unknown, 0.0, below)
        return {"top": above, "bottom": below, "unknown": unknown}

    moments = data.reduce(lambda rows: Moments.of(rows, terms))
    divisor = moments.mean("bottom")
    if not divisor > 1e-150:
        return undefined(reason)
    ratio = moments.mean("top") / divisor
    estimate = of_means(moments, terms, ratio, top=1 / divisor, bottom=-ratio / divisor)
    if unknown_share := moments.mean("unknown"):
        return replace(estimate, among=is_known, size=estimate.size * (1 - unknown_share))
    return estimate


def distance(first: str, second: str, power: int = 1) -> Term:
    """The absolute difference of two columns, to a power."""

    def term(rows: Rows) -> Array:
        gap = ordered.distance(rows[first], rows[second])
        return gap if power == 1 else gap**power

    return term


def mase(data: Dataset, column: str, reason: str) -> Estimate:
    """The mean of each absolute error over its series' `scale` (Hyndman and Koehler, 2006), where that is known."""
    if not data.has("scale"):
        return undefined(reason)
    error = distance("label", column)
    return ratio_of(data, lambda rows: error(rows) / rows["scale"], lambda rows: np.ones(len(rows)), reason)


def _mean(data: Dataset, term: Term) -> Estimate:
    def terms(rows: Rows) -> Mapping[str, Array]:
        return {"term": term(rows)}

    return mean_of(data.reduce(lambda rows: Moments.of(rows, terms)), terms, "term")


def pinball(data: Dataset, column: str, level: float) -> Estimate:
    """The mean loss of a quantile: `level` for each unit that it is too low, and the rest for each unit too high."""

    def loss(rows: Rows) -> Array:
        error = rows["label"] - rows[column]
        return np.maximum(level * error, (level - 1) * error)

    return _mean(data, loss)


def mean_pinball(losses: list[Estimate]) -> Estimate:
    """The mean of several quantiles' losses.

    That of a band's two ends is constant until a label falls outside it, which in a short backtest may never happen.
    """
    count = len(losses)
    mean = linear(sum(loss.value for loss in losses) / count, losses, [1 / count] * count)
    return replace(mean, least_variance=(_LEAST_SPREAD_OF_A_LOSS * mean.value) ** 2 / mean.size)


def coverage(data: Dataset, low: str, high: str) -> Estimate:
    """The share of labels within a band, ends included."""
    return _mean(data, lambda rows: ((rows[low] <= rows["label"]) & (rows["label"] <= rows[high])).astype(float))


def bands(quantiles: Mapping[float, str]) -> dict[float, tuple[str, str]]:
    """The central bands that pairs of these quantiles make: by the share that each should hold, its ends' columns."""
    return {
        round(1 - 2 * level, 9): (column, quantiles[round(1 - level, 9)])
        for level, column in sorted(quantiles.items(), reverse=True)
        if level < 0.5 and round(1 - level, 9) in quantiles
    }
