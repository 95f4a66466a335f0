"""How badly each row is predicted, and how badly rows with such an output usually are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.analysis.targets import Target
from evalreport.core.messages import word
from evalreport.data.coarse import ordered_of
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.data.search import range_of
from evalreport.stats.estimate import Influence

_ROWS_IN_BAND = 100
_FEWEST_BANDS, _MOST_BANDS = 5, 40


@dataclass(frozen=True)
class RowLoss:
    title: str  # of its mean, in a sentence
    loss: Influence  # zero or more
    level: Influence  # rows that are alike in this are expected to have a like loss
    grows_with_spread: bool  # the outputs say nothing of their doubt, so labels that spread more excuse a loss


def loss_of(targets: Sequence[Target], data: Dataset, has_scores: bool) -> RowLoss:
    """The absolute error of amounts, the squared error of risks, or else whether the class is wrong."""
    first = targets[0]
    if not first.is_class:

        def absolute_error(rows: Rows) -> Array:
            return np.mean([abs(one.label(rows) - one.output(rows)) for one in targets], axis=0)

        return RowLoss(word("the mean absolute error"), absolute_error, first.output, grows_with_spread=True)
    if not has_scores:

        def is_wrong(rows: Rows) -> Array:
            return np.any([one.label(rows) != one.output(rows) for one in targets], axis=0).astype(float)

        def predicted(rows: Rows) -> Array:
            return np.asarray(sum(number * one.output(rows) for number, one in enumerate(targets, 1)))

        return RowLoss(word("the error rate"), is_wrong, predicted, grows_with_spread=True)

    # A score that is no probability stands for the rate of events among the rows with a like score.
    risks = [one if one.mean_name else replace(one, output=usual(data, one.label, one.output)) for one in targets]

    def squared_error(rows: Rows) -> Array:
        return np.asarray(sum((one.label(rows) - one.output(rows)) ** 2 for one in risks))

    def doubt(rows: Rows) -> Array:
        return np.asarray(sum(one.output(rows) * (1 - one.output(rows)) for one in risks))

    level = first.output if len(risks) == 1 else doubt
    return RowLoss(word("the Brier score"), squared_error, level, grows_with_spread=False)


def bands(data: Dataset, level: Influence, shares: Array) -> Influence:
    """Each row's band between these quantiles of `level`. A value that many rows share is a band of its own."""

    def rounded(rows: Rows) -> Array:  # so that a file in single precision gives the same bands
        return level(rows).astype(np.float32).astype(float)

    cuts = ordered_of(data, lambda rows: Ordered.of(rounded(rows)), shares).quantiles(shares)
    edges = np.union1d(cuts, np.nextafter(cuts[1:][cuts[1:] == cuts[:-1]], np.inf))
    return lambda rows: range_of(rounded(rows), edges)


def usual(data: Dataset, value: Influence, level: Influence) -> Influence:
    """For each row, the mean value among the rows in its band of `level`."""
    count = min(max(len(data) // _ROWS_IN_BAND, _FEWEST_BANDS), _MOST_BANDS)
    band_of = bands(data, level, np.arange(1, count) / count)

    def sums(rows: Rows) -> tuple[Array, Array]:
        band = band_of(rows)
        return np.bincount(band, rows.weighted(value(rows)), 2 * count), np.bincount(band, rows.weight, 2 * count)

    totals, weights = data.reduce(sums)
    means = totals / np.where(weights > 0, weights, 1)
    return lambda rows: means[band_of(rows)]
