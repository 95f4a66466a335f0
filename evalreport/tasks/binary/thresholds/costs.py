"""The costs that the user states, as numbers or as columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.data.moments import Moments
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, mean_of, of_means
from evalreport.stats.thresholds.sweep import Prices
from evalreport.tasks.binary.options import COSTS, BinaryOptions


def _amount(options: BinaryOptions, rows: Rows, name: str) -> Array | float:
    """A cost for these rows: their column, the stated number, or else zero."""
    stated = getattr(options, name)
    return rows[name] if isinstance(stated, str) else stated or 0.0


@dataclass(frozen=True)
class BinaryCosts:
    """The cost of each of the four outcomes of a decision."""

    options: BinaryOptions

    @property
    def matrix(self) -> Array | None:
        """By true and predicted class; None where any cost is a column."""
        fp, fn, tp, tn = (getattr(self.options, name) or 0.0 for name in COSTS)
        return None if any(isinstance(cost, str) for cost in (fp, fn, tp, tn)) else np.array([[tn, fp], [fn, tp]])

    @property
    def prices(self) -> Prices:
        matrix = self.matrix
        return Prices(None, None) if matrix is None else Prices(*(matrix[:, 1] - matrix[:, 0]).tolist())

    def break_even(self, miss_factor: float = 1.0) -> float | None:
        """The probability at which flagging a row costs the same as passing it."""
        alarm, miss = self.prices.negative or 0.0, -(self.prices.positive or 0.0) * miss_factor
        return alarm / (alarm + miss) if alarm > 0 and miss > 0 else None

    def of_rows(self, rows: Rows, flagged: Array | bool) -> Array:
        """What each row costs under these decisions."""
        fp, fn, tp, tn = (_amount(self.options, rows, name) for name in COSTS)
        return np.where(rows["label"], np.where(flagged, tp, fn), np.where(flagged, fp, tn))

    def of_flagging(self, rows: Rows) -> Array | None:
        """What flagging each row adds to the bill, where that differs from row to row."""
        return self.of_rows(rows, True) - self.of_rows(rows, False) if self.matrix is None else None

    def per_row(self, counts: Counts, data: Dataset) -> Estimate:
        """The mean cost of the counted decisions."""
        matrix, decide = self.matrix, counts.decide
        if matrix is not None:
            return counts.mean(lambda label, predicted: matrix[label, predicted])

        def terms(rows: Rows) -> Mapping[str, Array]:
            return {"cost": self.of_rows(rows, decide(rows))}

        return mean_of(data.reduce(lambda rows: Moments.of(rows, terms)), terms, "cost")

    def restated(self, counts: Counts, data: Dataset, prevalence: float) -> Estimate:
        """The cost per row with each class's mean cost kept, and the classes mixed anew."""
        decide = counts.decide

        def terms(rows: Rows) -> Mapping[str, Array]:
            cost, label = self.of_rows(rows, decide(rows)), rows["label"]
            return {"share": label, "positive": cost * label, "negative": cost * ~label}

        moments = data.reduce(lambda rows: Moments.of(rows, terms))
        share, positive, negative = map(moments.mean, ("share", "positive", "negative"))
        up, down = prevalence / share, (1 - prevalence) / (1 - share)
        by_share = down * negative / (1 - share) - up * positive / share
        return of_means(moments, terms, up * positive + down * negative, positive=up, negative=down, share=by_share)
