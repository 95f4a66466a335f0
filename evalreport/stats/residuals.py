"""Figures of a regression's errors, where the error is the label minus the prediction."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from evalreport.core.messages import word
from evalreport.data.coarse import ordered_of
from evalreport.data.moments import Moments
from evalreport.data.ordered import Ordered, distance
from evalreport.data.rows import Array, Columns, Dataset, Rows
from evalreport.stats.estimate import Estimate, of_means, undefined

Predict = Callable[[Rows], Array | float]
_TERMS = ("error", "absolute", "square", "spread", "spread_square", "size")
_RELATIVE_TERMS = ("relative", "absolute_relative")  # where no label is zero


class Errors:
    """The errors of one model or baseline on some rows. `labels` are those rows' labels, in order."""

    def __init__(self, data: Dataset, predict: Predict, labels: Ordered, distances: Ordered | None = None) -> None:
        """`distances` are the absolute errors, for a caller that has a quicker way to them."""
        self.data, self.labels, self.predict = data, labels, predict
        self.distances = distances or ordered_of(
            data, lambda rows: Ordered.of(distance(rows["label"], predict(rows)), rows.weight), np.array([0.5, 0.99])
        )
        centre = labels.median()  # labels are centred, lest their squares lose digits
        has_zero = self.has_zero_label

        def terms(rows: Rows, names: Iterable[str] = _TERMS if has_zero else _TERMS + _RELATIVE_TERMS) -> Columns:
            label = rows["label"]
            error = label - predict(rows)

            def relative() -> Array:  # a row of weight zero may still have a zero label
                return error / (label if rows.weight is None else np.where(label == 0, 1, label))

            formulas: dict[str, Callable[[], Array]] = {
                "error": lambda: error,
                "absolute": lambda: np.abs(error),
                "square": lambda: error * error,
                "spread": lambda: label - centre,
                "spread_square": lambda: np.square(label - centre),
                "size": lambda: np.abs(label),
                "relative": relative,
                "absolute_relative": lambda: np.abs(relative()),
            }
            return {name: formulas[name]() for name in names}

        self._terms = terms
        self.moments = data.reduce(lambda rows: Moments.of(rows, terms))

    def _of_means(self, value: float, **slopes: float) -> Estimate:
        """A function of the terms' means, whose influence computes only the terms that it has a slope in."""
        return of_means(self.moments, partial(self._terms, names=tuple(slopes)), value, **slopes)

    def _mean_of(self, name: str) -> Estimate:
        return self._of_means(self.moments.mean(name), **{name: 1.0})

    @cached_property
    def has_zero_label(self) -> bool:
        index = self.labels.values.searchsorted(0.0)
        return bool(index < len(self.labels) and self.labels.values[index] == 0)

    def estimates(self) -> dict[str, Estimate]:
        """Every figure of the errors, by metric name. MAPE, MPE and WAPE are in percent."""
        mean = self.moments.mean
        rmse, size = math.sqrt(mean("square")), mean("size")
        mse = self._mean_of("square")
        found = {
            "mae": self._mean_of("absolute"),
            "mse": mse,
            "rmse": replace(mse.scaled(0.5 / rmse if rmse else 0.0), value=rmse),
            "r2": self._r2(),
            "bias": self._mean_of("error"),
            "median_ae": self._median(),
            "max_error": Estimate(float(self.distances.values[-1])),
            "mape": undefined(word("a label is zero")),
            "mpe": undefined(word("a label is zero")),
            "wape": undefined(word("every label is zero")),
        }
        if not self.has_zero_label:
            found["mape"] = self._mean_of("absolute_relative").scaled(100)
            found["mpe"] = self._mean_of("relative").scaled(100)
        if size > 1e-150:
            wape = mean("absolute") / size
            found["wape"] = self._of_means(wape, absolute=1 / size, size=-wape / size).scaled(100)
        return found

    def _r2(self) -> Estimate:
        """The coefficient of determination: one minus the mean squared error over the labels' variance."""
        mean = self.moments.mean
        variance = mean("spread_square") - mean("spread") ** 2
        if not (self.labels.values[0] < self.labels.values[-1] and variance > 1e-150):
            return undefined(word("every label is the same"))
        by_variance = mean("square") / variance / variance
        slopes = {"square": -1 / variance, "spread_square": by_variance, "spread": -2 * mean("spread") * by_variance}
        return self._of_means(1 - mean("square") / variance, **slopes)

    def _median(self) -> Estimate:
        """The median absolute error, with Woodruff's (1952) interval: that of the median's rank, turned into errors."""
        distances, predict, weight = self.distances, self.predict, self.distances.weight
        value = distances.median()
        under = float(distances.at_most(value)) / weight

        def influence(rows: Rows) -> Array:
            return ((np.abs(rows["label"] - predict(rows)) <= value) - under) / weight

        def bounds(margin: float) -> tuple[float, float]:
            low, high = (distances.quantiles(np.array(0.5 + side * margin), beyond=side > 0) for side in (-1, 1))
            return float(low), float(high)

        return Estimate(value, influence, 0.25 / distances.size, distances.size, bounds=bounds)

    @cached_property
    def worst_share(self) -> float:
        """The share of the squared error that lies in the worst 1% of rows, or in the worst row."""
        distances, predict, total = self.distances, self.predict, self.moments.mean("square") * self.moments.weight
        edge = float(distances.quantiles(np.array(0.99), beyond=True))

        def beyond_edge(rows: Rows) -> float:
            return float(rows.weighted(np.maximum((rows["label"] - predict(rows)) ** 2 - edge**2, 0)).sum())

        # Each of the worst rows has the squared error at the edge, and whatever it has beyond that.
        worst = max(0.01, 1 / len(self.data)) * distances.weight * edge**2 + self.data.reduce(beyond_edge)
        return min(1.0, worst / total) if total else 0.0
