"""The naive and the seasonal forecast: which rows have them, and a model's errors against theirs."""

import math
from dataclasses import dataclass

import numpy as np

from evalreport.core.messages import say, word
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.distributions import mcnemar
from evalreport.stats.estimate import Estimate
from evalreport.stats.forecasts import distance, ratio_of

# Each is also the key of the column with its forecasts.
TITLES = {"naive": word("the naive forecast"), "seasonal": word("the seasonal forecast")}
DESCRIPTIONS = {
    "naive": say("The baseline is the naive forecast: the label at the cutoff."),
    "seasonal": say(
        "The baseline is the seasonal forecast: the latest label of the same season. It errs less than the naive one."
    ),
}
NO_BASELINE = word("no row gives a label at the cutoff, or the baseline never errs")
_SKILL_EDGES = np.linspace(-1, 1, 21)


def rows_with(data: Dataset, key: str) -> int:
    """How many rows have a value in this column, if there is one."""
    return data.reduce(lambda rows: int(np.count_nonzero(~np.isnan(rows[key])))) if data.has(key) else 0


def where_known(data: Dataset, key: str) -> Dataset | None:
    """The rows that have a value in this column, if any do."""
    count = rows_with(data, key)
    if count in (0, len(data)):
        return data if count else None
    return data.split(lambda rows: np.isnan(rows[key]).astype(np.int8))[0]


def relative_error(data: Dataset, column: str, baseline: str, power: int = 1) -> Estimate:
    """A forecast's absolute or squared error over a baseline's, on the rows that have both."""
    return ratio_of(data, distance("label", column, power), distance("label", baseline, power), NO_BASELINE)


def toughest(data: Dataset) -> str:
    """The baseline with the smaller MAE on the rows that have both. Where none has, the one that more rows have."""
    if not data.has("seasonal"):
        return "naive"
    ratio = relative_error(data, "seasonal", "naive").value
    if math.isnan(ratio):  # the naive forecast never errs, or no row has both
        return max(TITLES, key=lambda name: rows_with(data, name))
    return "seasonal" if ratio < 1 else "naive"


@dataclass(frozen=True)
class SeriesSkills:
    """How the series' own skills spread. Those of batches of whole series add up."""

    counts: Array  # of series, in even bars from -1 to 1; the first holds all lower ones
    better: int  # the series that beat the baseline

    @classmethod
    def of(cls, column: str, baseline: str, rows: Rows) -> "SeriesSkills":
        def by_series(key: str) -> Array:
            errors = rows.weighted(distance("label", key)(rows))
            errors[np.isnan(rows[baseline])] = 0
            return np.bincount(rows.units, errors)

        own, theirs = by_series(column), by_series(baseline)
        skills = (1 - own / theirs)[own + theirs > 0]
        return cls(np.histogram(skills.clip(-1, 1), _SKILL_EDGES)[0], int(np.count_nonzero(skills > 0)))

    def __add__(self, other: "SeriesSkills") -> "SeriesSkills":
        return SeriesSkills(self.counts + other.counts, self.better + other.better)

    @property
    def series(self) -> int:
        return int(self.counts.sum())

    @property
    def p(self) -> float:
        """The sign test's one-sided p-value for whichever wins in most series, were the series independent."""
        return mcnemar(self.better, self.series - self.better) / 2

    def bars(self) -> dict[str, Array]:
        return {"start": _SKILL_EDGES[:-1].round(2), "end": _SKILL_EDGES[1:].round(2), "series": self.counts}
