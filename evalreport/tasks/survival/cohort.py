"""Some rows in one process and in order of time, since every survival figure sets each row against the others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, InMemory, Rows, positions
from evalreport.stats.censoring import FollowUp, Horizon
from evalreport.stats.estimate import Estimate

_POSITION = "position"


def _whole(data: Dataset, key: str) -> Array:
    """One column of all the batches."""
    parts = data.reduce(lambda rows: [rows[key]])
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _order_of_time(data: Dataset) -> Array:
    """By duration, with events first among equals. The bits of floats from zero up sort as their values do."""
    keys = _whole(data, "duration").astype(np.float64).view(np.uint64) << 1
    return np.argsort(keys | ~_whole(data, "label"))


class _Chosen(Mapping[str, Array]):
    """Some of a dataset's rows in a given order, with each one's position. A column is fetched only once it is read."""

    def __init__(self, data: Dataset, order: Array) -> None:
        self._data, self._order = data, order

    def __getitem__(self, key: str) -> Array:
        return np.arange(len(self._order)) if key == _POSITION else _whole(self._data, key).take(self._order)

    def __contains__(self, key: object) -> bool:
        return key == _POSITION or self._data.has(str(key))

    def __iter__(self) -> Iterator[str]:
        """The columns that all rows have."""
        return iter(("label", "duration", _POSITION))

    def __len__(self) -> int:
        return len(list(iter(self)))


@dataclass(frozen=True)
class Cohort:
    """One model's scores beside the follow-up. The order does not depend on the model, so models can be paired."""

    data: InMemory
    column: str  # of the scores
    at: float | None

    @classmethod
    def of(cls, data: Dataset, column: str, at: float | None) -> "Cohort":
        return cls(InMemory(Rows(_Chosen(data, _order_of_time(data)))), column, at)

    @property
    def score(self) -> Array:
        """Higher means an earlier event."""
        return self.data.rows[self.column]

    @cached_property
    def rank(self) -> Array:
        """Each row's place among the distinct scores, from 0."""
        return np.unique(self.score, return_inverse=True)[1]

    @cached_property
    def ordered_scores(self) -> Ordered:
        return Ordered.of(self.score.copy(), self.data.rows.weight)

    @cached_property
    def follow_up(self) -> FollowUp:
        rows = self.data.rows
        return FollowUp(rows["duration"], rows["label"], rows.weighted(np.ones(len(rows))))

    @property
    def events(self) -> int:
        """The rows with any weight that had the event, at any time."""
        return int(np.count_nonzero(self.follow_up.weight[self.follow_up.event]))

    @cached_property
    def horizon(self) -> Horizon | None:
        return None if self.at is None else Horizon(self.follow_up, self.at)

    def by_score(self, groups: int) -> list["Cohort"]:
        """Up to so many groups of about equal weight, from the lowest scores up. Equal scores stay together."""
        cuts = np.unique(self.ordered_scores.quantiles(np.arange(1, groups) / groups))
        if groups > 1 and cuts[-1] == self.score.max():  # else the highest score would join those under it
            cuts = np.append(cuts[:-1], np.nextafter(cuts[-1], -np.inf))
        parts = positions(cuts.searchsorted(self.score)).values()
        cohorts = (replace(self, data=InMemory(Rows(_Chosen(self.data, part)))) for part in parts)
        return [cohort for cohort in cohorts if cohort.follow_up.weight.any()]


def estimate_of(value: float, influence: Array, size: float) -> Estimate:
    """An estimate on a cohort's rows, from the influence of each."""
    return Estimate(value, lambda rows: influence[rows[_POSITION]], size=size)
