"""A regression's summaries of a set of rows, and what its charts and checks read from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalreport.data.coarse import ordered_of
from evalreport.data.distinct import distinct
from evalreport.data.ordered import Ordered, distance
from evalreport.data.rows import Array, Dataset, Rows, chunks, merged
from evalreport.data.search import positions_in
from evalreport.stats.residuals import Errors

_MOST_BINS = 16
_LEAST_IN_BIN = 5  # so that no bin shows a row
_HISTOGRAM_BARS = 25


class SmallLabels(NamedTuple):
    rows: float
    share_of_mape: float


@dataclass(frozen=True)
class RegressionEvidence:
    errors: Errors
    data: Dataset
    column: str  # of the predictions

    @cached_property
    def predictions(self) -> Ordered:
        column = self.column
        return ordered_of(self.data, lambda rows: Ordered.of(rows[column].copy(), rows.weight))

    @property
    def label_mean(self) -> float:
        return self.errors.labels.median() + self.errors.moments.mean("spread")

    @property
    def label_spread(self) -> float:
        """The labels' mean distance from their median, which is the least MAE of any constant."""
        labels = self.errors.labels
        median, parts = labels.median(), chunks(len(labels))
        sums = (labels.sum_between(part.start, part.stop, distance(labels.values[part], median)) for part in parts)
        return sum(sums) / labels.weight

    def small_labels(self, near: float) -> SmallLabels:
        """The rows whose label is under `near` times the mean absolute label, and their part in the MAPE."""
        moments, column = self.errors.moments, self.column
        limit = near * moments.mean("size")

        def sums(rows: Rows) -> tuple[int, float]:
            small = rows.take(np.flatnonzero((np.abs(rows["label"]) < limit) & (rows["label"] != 0)))
            return len(small), float(small.weighted(np.abs(1 - small[column] / small["label"])).sum())

        rows, relative_errors = self.data.reduce(sums)
        total = np.float64(moments.mean("absolute_relative") * moments.weight)
        return SmallLabels(float(rows), float(relative_errors / total))

    def error_histogram(self) -> dict[str, Array]:
        """Even bars that span 99% of the errors. The end bars hold all larger ones."""
        column, bars = self.column, _HISTOGRAM_BARS
        reach = float(f"{float(self.errors.distances.quantiles(np.array(0.99))) or 1:.2g}")

        def weights(rows: Rows) -> Array:
            bar = np.clip(((rows["label"] - rows[column]) / reach + 1) * (bars / 2), 0, bars - 1)
            return np.bincount(bar.astype(np.intp), rows.weight, bars)

        shares = self.data.reduce(lambda rows: merged(map(weights, rows.chunks))) / self.errors.labels.weight
        edges = np.linspace(-reach, reach, bars + 1)
        return {"start": edges[:-1], "end": edges[1:], "share": shares.round(5)}

    def errors_by(self, key: str, values: Ordered) -> dict[str, Array]:
        """In bins of a column with about equal weight: its mean, and the errors' mean, size and standard deviation."""
        bins, column = max(1, min(_MOST_BINS, len(self.data) // (2 * _LEAST_IN_BIN))), self.column
        edges, centre = distinct(values.quantiles(np.arange(1, bins) / bins)), values.median()

        def sums(rows: Rows) -> dict[str, Array]:
            bin_of, error, one = positions_in(edges, rows[key]), rows["label"] - rows[column], np.ones(len(rows))
            terms = {
                "weight": one,
                "offset": rows[key] - centre,
                "error": error,
                "size": np.abs(error),
                "square": error * error,
            }
            terms = {name: rows.weighted(term) for name, term in terms.items()} | {"rows": one}
            return {name: np.bincount(bin_of, term, len(edges) + 1) for name, term in terms.items()}

        total = self.data.reduce(lambda rows: merged(map(sums, rows.chunks)))
        shown = (total["rows"] >= _LEAST_IN_BIN) & (total["weight"] > 0)
        mean = {name: summed[shown] / total["weight"][shown] for name, summed in total.items()}
        spread = np.sqrt(np.maximum(mean["square"] - mean["error"] ** 2, 0))
        return {"mean": centre + mean["offset"], "error": mean["error"], "mae": mean["size"], "spread": spread}
