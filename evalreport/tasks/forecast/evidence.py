"""A forecast's summaries of a set of rows, and what its checks read from them."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter

import numpy as np

from evalreport.data.rows import Array, Rows
from evalreport.stats.forecasts import distance, ratio_of
from evalreport.stats.intervals import IntervalEstimate, with_interval
from evalreport.tasks.forecast.baselines import NO_BASELINE, SeriesSkills, relative_error, rows_with
from evalreport.tasks.regression.evidence import RegressionEvidence


@dataclass(frozen=True)
class ForecastEvidence(RegressionEvidence):
    baseline: str  # the one that skill is measured against
    quantiles: dict[float, str]  # the key of each level's column, in rising order

    @cached_property
    def baseline_rows(self) -> int:
        return rows_with(self.data, self.baseline)

    @cached_property
    def series_skills(self) -> SeriesSkills:
        return self.data.reduce(partial(SeriesSkills.of, self.column, self.baseline))

    @cached_property
    def relative_mse(self) -> IntervalEstimate:
        """The squared error over the baseline's."""
        return with_interval(relative_error(self.data, self.column, self.baseline, 2), self.data)

    @cached_property
    def series(self) -> int:
        return self.data.reduce(lambda rows: rows.unit_count)

    @cached_property
    def has_one_cutoff(self) -> bool:
        """If so, no interval allows for a shock that hits every series."""
        return not self.data.reduce(lambda rows: int(rows["window"].any()))

    def rows_already_seen(self) -> int:
        """The forecasts of dates that are not after their cutoff."""
        return self.data.reduce(lambda rows: int(np.count_nonzero(rows["horizon"] < 1)))

    def rows_before_train_rows(self) -> int:
        """Those of a holdout that train rows of their series follow."""
        if not self.data.has("precedes_train"):
            return 0
        return self.data.reduce(lambda rows: int(np.count_nonzero(rows["precedes_train"])))

    @cached_property
    def zero_labels(self) -> int:
        return self.data.reduce(lambda rows: int(np.count_nonzero(rows["label"] == 0)))

    def history_has_zeros(self) -> bool:
        """Whether a train row of any of these series has a label of zero."""
        return bool(self.data.reduce(lambda rows: int((rows["least_seen"] == 0).any())))

    def share_foreseen(self) -> float:
        """The forecasts' total as a share of the labels'. NaN unless the labels are amounts from zero up."""
        if self.data.reduce(lambda rows: int((rows["label"] < 0).any())):
            return math.nan
        return ratio_of(self.data, itemgetter(self.column), itemgetter("label"), NO_BASELINE).value

    def crossing_rows(self) -> int:
        """The rows in which a quantile lies above one of a higher level."""
        pairs = list(pairwise(self.quantiles.values()))
        return self.data.reduce(lambda rows: int(np.any([rows[low] > rows[high] for low, high in pairs], axis=0).sum()))

    def departure(self, key: str, from_horizon: int = 1) -> float:
        """How far the forecasts lie from a column, as a share of how far the labels do. A copy of it has 0."""
        moved = distance("label", key)

        def of_labels(rows: Rows) -> Array:
            return np.where(rows["horizon"] >= from_horizon, moved(rows), np.nan)

        return ratio_of(self.data, distance(self.column, key), of_labels, NO_BASELINE).value

    def change_over_history(self, season: int) -> float:
        """How far the labels move in a season, as a multiple of how far those of the same series' history do."""
        key = "seasonal" if season > 1 else "naive"
        if not self.data.has("scale"):
            return math.nan
        moved = distance("label", key)

        def within_a_season(rows: Rows) -> Array:
            return np.where(rows["horizon"] <= season, moved(rows), np.nan)

        return ratio_of(self.data, within_a_season, itemgetter("scale"), NO_BASELINE).value

    def mean_over_series(self, name: str) -> float:
        """The plain mean of each series' own `rmse` or `wape`."""
        error = distance("label", self.column)

        def sums(rows: Rows) -> tuple[float, int]:
            def by_series(term: Array) -> Array:
                return np.bincount(rows.units, rows.weighted(term))

            if name == "rmse":
                figures = np.sqrt(by_series(error(rows) ** 2) / by_series(np.ones(len(rows))))
            else:
                figures = 100 * by_series(error(rows)) / by_series(np.abs(rows["label"]))
            return float(figures[np.isfinite(figures)].sum()), int(np.isfinite(figures).sum())

        total, count = self.data.reduce(sums)
        return total / count if count else math.nan
