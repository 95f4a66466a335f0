"""How far two samples of one quantity lie apart: the population stability index, and Kolmogorov-Smirnov distances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.data.coarse import DECILES
from evalreport.data.distinct import distinct
from evalreport.data.histogram import Histogram
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.data.search import positions_in

_LEAST_SHARE = 1e-4  # stands in for an empty bin of the PSI


def psi(expected: Array, actual: Array) -> float:
    """The population stability index of two sets of bin weights: Jeffreys' divergence between their shares."""
    return float(psi_terms(expected, actual).sum())


def psi_terms(expected: Array, actual: Array) -> Array:
    """What each bin adds to the PSI."""
    before, after = (np.maximum(weights / weights.sum(), _LEAST_SHARE) for weights in (expected, actual))
    return (after - before) * np.log(after / before)


def decile_psi(
    reference: Ordered | ScoresByClass, edges: Array, other: Ordered | ScoresByClass, data: Dataset, column: str
) -> float:
    """The PSI of `other` against `reference`, in the bins that `edges`, the reference's deciles, make."""
    return psi(*band_weights(reference, edges, other, data, column))


def band_weights(
    reference: Ordered | ScoresByClass, edges: Array, other: Ordered | ScoresByClass, data: Dataset, column: str
) -> tuple[Array, Array]:
    """The weight of `reference`, and of `other`, up to each edge and beyond the last.

    `other` summarises `column` of `data`. A coarse summary is exact only at its own deciles, so then the rows are
    counted.
    """

    def at_most(rows: Rows) -> Array:
        by_band = (np.bincount(positions_in(edges, part[column]), part.weight, len(edges) + 1) for part in rows.chunks)
        return np.cumsum(merged(by_band))[:-1]

    under = data.reading(2).reduce(at_most) if data.is_coarse and other is not reference else other.at_most(edges)
    return np.diff([0, *reference.at_most(edges), reference.weight]), np.diff([0, *under, other.weight])


def deciles(values: Ordered | ScoresByClass) -> Array:
    """The distinct values among the nine deciles."""
    return distinct(values.quantiles(DECILES))


def largest_gap(first: Ordered | ScoresByClass, second: Ordered | ScoresByClass) -> tuple[float, float]:
    """The two-sample Kolmogorov-Smirnov distance, to within a 400th, and the value at which it lies."""
    shares = np.arange(1, 200) / 200
    points = np.concatenate([first.quantiles(shares), second.quantiles(shares)])
    gaps = np.abs(first.at_most(points) / first.weight - second.at_most(points) / second.weight)
    return float(gaps.max()), float(points[gaps.argmax()])


@dataclass(frozen=True)
class Separation:
    distance: float  # the largest gap between the two cumulative shares
    p: float


def kolmogorov_smirnov(first: Histogram, second: Histogram) -> Separation:
    """The two-sample KS statistic, and the first term of Smirnov's limit as its p-value, which ties only raise."""
    bins = np.union1d(first.bins, second.bins)
    shares = [
        np.append(0, np.cumsum(sample.counts))[sample.bins.searchsorted(bins, "right")] / sample.rows
        for sample in (first, second)
    ]
    distance = float(abs(shares[0] - shares[1]).max())
    size = first.rows * second.rows / (first.rows + second.rows)
    return Separation(distance, min(1.0, 2 * math.exp(-2 * size * distance**2)))


def quantile_distance(first: Sequence[float], second: Sequence[float]) -> float:
    """The Kolmogorov-Smirnov distance of two distributions, each given by its quantiles at the same even steps."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(quantiles, points, "right") for quantiles in (first, second)]
    return float(np.abs(below[0] - below[1]).max()) / (len(first) + 1)


def distance_by_chance(first_rows: int, second_rows: int, alpha: float) -> float:
    """The distance that two samples of one distribution exceed with the chance `alpha`."""
    return math.sqrt(math.log(2 / alpha) / 2 * (1 / first_rows + 1 / second_rows))
