"""Figures that take scores as probabilities."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from evalreport.core.messages import word
from evalreport.data.coarse import DECILES
from evalreport.data.distinct import distinct
from evalreport.data.model import Scale
from evalreport.data.moments import Moments, Terms
from evalreport.data.ordered import Ordered, ScoresByClass, distance
from evalreport.data.parallel import cached_per_object
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.data.search import positions_in
from evalreport.stats.distributions import Z95
from evalreport.stats.estimate import Estimate, bessel, mean_of, of_means, undefined
from evalreport.stats.intervals import wilson
from evalreport.stats.logistic import Points, expit, fitted_line, gradient, information, logit, residuals
from evalreport.stats.ranks import Scorer

EPSILON = 2.0**-52
_BLOCKS = 2_000  # a class with over twice as many rows is first fitted in about this many blocks
_FREE = {"calibration_slope": 2, "calibration_intercept": 1}  # how many coefficients each figure's fit has
_ONE_CLASS = word("the rows hold only one class")
Loss = Callable[[Array], Array]

# Each takes the probability that a row's true class was given.
LOSSES: dict[str, Loss] = {
    "log_loss": lambda own: -np.log(np.clip(own, EPSILON, 1 - EPSILON)),
    "brier": lambda own: (1 - own) ** 2,
}


@dataclass(frozen=True)
class Bins:
    """Bins of about equal weight. Equal scores share a bin, so that the order of rows cannot matter."""

    edges: Array  # each bin's highest score
    weight: Array
    size: Array  # the effective number of rows
    predicted: Array  # the mean probability
    observed: Array  # the share of positives


@dataclass(frozen=True)
class _BinSums:
    """Sums over one class's rows in each bin."""

    weight: Array
    square: Array  # of the weights
    probability: Array  # weighted


def _observed_expected(moments: Moments, terms: Terms) -> Estimate:
    """Events over the sum of the probabilities. Its interval is Wilson's for the rate, which holds for few events."""
    observed, expected = moments.mean("event"), moments.mean("mean_score")
    if expected < EPSILON:
        return undefined(word("every probability is zero"))
    ratio, spread = observed / expected, observed * (1 - observed)

    def bounds(margin: float) -> tuple[float, float]:
        error = margin * expected / Z95  # of the rate
        low, high = wilson(observed, spread / error**2 if min(spread, error) > 1e-12 else moments.size)
        return low / expected, high / expected

    return replace(of_means(moments, terms, ratio, event=1 / expected, mean_score=-ratio / expected), bounds=bounds)


class Calibration:
    """How well one model's probabilities match the outcomes."""

    def __init__(self, scores: ScoresByClass, scale: Scale, scorer: Scorer, floor: float = EPSILON) -> None:
        """Probabilities are kept `floor` away from 0 and 1 in the fits."""
        self.scores, self.scale, self.scorer, self.floor = scores, scale, scorer, floor

    def estimates(self, data: Dataset) -> dict[str, Estimate]:
        """Every figure that takes the scores as probabilities, by metric name."""
        scale, scorer = self.scale, self.scorer

        def rates(rows: Rows) -> dict[str, Array]:
            return {"mean_score": scale.probability(rows[scorer.column]), "event": scorer.is_positive(rows)}

        def losses(names: Iterable[str], rows: Rows) -> dict[str, Array]:
            own = distance(scale.probability(rows[scorer.column]), ~scorer.is_positive(rows))  # of the true class
            return {name: LOSSES[name](own) for name in names}

        moments = data.reduce(lambda rows: Moments.of(rows, lambda chunk: losses(LOSSES, chunk) | rates(chunk)))
        means = {name: mean_of(moments, partial(losses, [name]), name) for name in LOSSES}
        means["mean_score"] = mean_of(moments, rates, "mean_score")
        return means | self.fits(data) | {"ece": self.ece(), "observed_expected": _observed_expected(moments, rates)}

    @property
    def logit(self) -> Callable[[Array], Array]:
        """The function from scores to log odds. It holds no summary, so that it may travel to a worker."""
        scale, floor = self.scale, self.floor
        return lambda scores: logit(scale.probability(scores), floor)

    @cached_per_object
    def points(self) -> Points:
        """The rows themselves, or blocks narrow in logit, each standing at its middle row."""
        logits, labels, weights, squares = [], [], [], []
        for label, side in enumerate(self.scores.sides):
            if len(side) <= 2 * _BLOCKS:
                starts = np.arange(len(side) + 1)
            else:
                low, high = self.logit(side.values[[0, -1]])
                edges = expit(np.linspace(low, high, _BLOCKS)) - self.scale.offset
                even = np.linspace(0, len(side), _BLOCKS // 2).astype(int)
                starts = distinct(np.concatenate([side.values.searchsorted(edges), even]))
            middle = self.logit(side.values[(starts[:-1] + starts[1:]) // 2])
            logits.append(middle)
            labels.append(np.full(len(middle), float(label)))
            weights.append(np.diff(side.before(starts)))
            squares.append(np.diff(side.before(starts, "square")))
        return Points(*map(np.concatenate, (logits, labels, weights, squares)))

    def _polish(self, lines: dict[int, Array], inverses: dict[int, Array], data: Dataset) -> None:
        """Refines, in place, lines that were fitted to blocks, by Newton steps over all rows: nearly always one."""
        logit_of, scorer = self.logit, self.scorer

        def gradients(chunk: Rows) -> dict[int, Array]:
            points = Points(logit_of(chunk[scorer.column]), scorer.is_positive(chunk), chunk.weight)
            return {free: gradient(points, line, free) for free, line in lines.items()}

        for _ in range(20):
            slopes = data.reduce(lambda rows: merged(map(gradients, rows.chunks)))
            steps = {free: inverses[free] @ slopes[free] for free in lines}
            for free, step in steps.items():
                lines[free][:free] += step
            if all(np.abs(step).max() < 2e-5 for step in steps.values()):
                break

    def fits(self, data: Dataset | None = None) -> dict[str, Estimate]:
        """Cox's (1958) calibration slope and intercept, from logistic regressions of the label on the score's logit.

        The intercept is fitted with the slope held at 1. Without `data`, a large table's are good to about four
        digits.
        """
        if not self.scores.has_both:
            return dict.fromkeys(sorted(_FREE), undefined(_ONE_CLASS))
        (lowest_negative, highest_negative), (lowest_positive, highest_positive) = (
            self.logit(side.values[[0, -1]]) for side in self.scores.sides
        )
        # Where a cut separates the classes, the most likely slope is infinite.
        overlap = highest_negative > lowest_positive and highest_positive > lowest_negative
        points = self.points
        tried = {free: fitted_line(points, free) for free in ((1, 2) if overlap else (1,))}
        lines = {free: line for free, line in tried.items() if line is not None}
        inverses = {free: np.linalg.pinv(information(points, line, free)) for free, line in lines.items()}
        if data and lines and (data.is_coarse or max(map(len, self.scores.sides)) > 2 * _BLOCKS):
            self._polish(lines, inverses, data)
        no_fit = undefined(word("the classes’ scores do not overlap enough to fit a line"))
        return {
            name: self._coefficient(lines[free], inverses[free], free) if free in lines else no_fit
            for name, free in _FREE.items()
        }

    def _coefficient(self, line: Array, inverse: Array, free: int) -> Estimate:
        """The line's last free coefficient, with Huber and White's sandwich variance, which holds for a wrong model
        too. `inverse` is that of the information matrix.
        """
        size = min(side.size for side in self.scores.sides)
        by_one, by_logit = np.append(inverse[-1], 0)[:2] * bessel(size)
        logit_of, scorer = self.logit, self.scorer

        def influence_at(logits: Array, label: Array | float) -> Array:
            return residuals(line, logits, label) * (by_one + by_logit * logits if by_logit else by_one)

        def influence(rows: Rows) -> Array:
            return influence_at(logit_of(rows[scorer.column]), scorer.is_positive(rows))

        points = self.points
        variance = float((points.square * influence_at(points.logit, points.label) ** 2).sum())
        return Estimate(float(line[free - 1]), influence, variance, self.scores.size)

    @cached_per_object
    def bins(self) -> Bins:
        """The reliability table, with a bin for each decile of the scores."""
        edges = distinct(np.append(self.scores.quantiles(DECILES), self.scores.highest))
        negative, positive = (self._binned(side, edges) for side in self.scores.sides)
        weight = negative.weight + positive.weight
        return Bins(
            edges=edges,
            weight=weight,
            size=weight**2 / (negative.square + positive.square),
            predicted=(negative.probability + positive.probability) / weight,
            observed=positive.weight / weight,
        )

    def _binned(self, side: Ordered, edges: Array) -> _BinSums:
        stops = np.append(0, side.values.searchsorted(edges, "right"))
        probability = [
            side.sum_between(start, stop, self.scale.probability(side.values[start:stop]))
            for start, stop in pairwise(stops)
        ]
        return _BinSums(np.diff(side.before(stops)), np.diff(side.before(stops, "square")), np.array(probability))

    def ece(self) -> Estimate:
        """The expected calibration error: the weighted mean of the bins' gaps between observed and predicted shares."""
        bins, scale, scorer, weight = self.bins, self.scale, self.scorer, self.scores.weight
        gaps, shares, edges = bins.observed - bins.predicted, bins.weight / weight, bins.edges
        value = float(shares @ np.abs(gaps))
        middle = (bins.observed + bins.predicted) / 2
        noise = np.sqrt(middle * (1 - middle) / bins.size)  # the binomial standard error of each gap

        def influence(rows: Rows) -> Array:
            score = rows[scorer.column]
            slope = (np.sign(gaps) / weight).take(positions_in(edges[:-1], score))
            return slope * (scorer.is_positive(rows) - scale.probability(score)) - value / weight

        floor = float(shares @ noise) * math.sqrt(2 / math.pi)  # a calibrated model's ECE: a half-normal mean

        def bounds(margin: float) -> tuple[float, float]:
            """Takes the noise out of the interval's ends, since true gaps and noise add up about in quadrature."""
            low, high = max(value - 0.8 * margin, floor), max(value + 0.8 * margin, floor)
            return math.sqrt(low**2 - floor**2), math.sqrt(high**2 - floor**2)

        slack = sum(side.total("slack") for side in self.scores.sides) / weight or None
        variance = float(np.sum((shares * noise) ** 2))
        return Estimate(value, influence, variance, self.scores.size, bounds=bounds, error_bound=slack)
