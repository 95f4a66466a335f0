"""A table with one row for each group, whose means are a ranking's figures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evalreport.core.messages import word
from evalreport.core.metrics import Metrics
from evalreport.data.moments import Moments, Terms
from evalreport.data.rows import Array, Dataset, Extract, Rows
from evalreport.stats.estimate import Estimate, of_means, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals

K = TypeVar("K")
_NO_RELEVANT_ITEM = word("no group has a relevant item")
_NOTHING_TO_ORDER = word("no group has both relevant and irrelevant items")


@dataclass(frozen=True)
class Groups:
    """Groups are what is drawn at random, so every interval rests on these rows and not on the items."""

    items: Dataset
    every: Dataset  # one row for each group
    counted: Dataset | None  # those that have a relevant item, if any has

    @classmethod
    def of(cls, items: Dataset, by_group: Extract) -> "Groups":
        every = items.pooled([(items, by_group)])
        return cls(items, every, every.split(lambda rows: (rows["label"] > 0).astype(np.int8)).get(1))

    def __len__(self) -> int:
        return len(self.counted) if self.counted else 0

    @property
    def left_out(self) -> int:
        """How many groups have no relevant item."""
        return len(self.every) - len(self)

    def means(self, keys: list[str]) -> dict[str, Estimate]:
        """The mean of each column, over the counted groups in which it is defined. It takes one pass."""
        if not self.counted:
            return dict.fromkeys(keys, undefined(_NO_RELEVANT_ITEM))
        columns = [_Column(key) for key in keys]
        moments = self.counted.reduce(lambda rows: tuple(Moments.of(rows, column.terms) for column in columns))
        return {column.key: column.mean(summed) for column, summed in zip(columns, moments, strict=True)}

    def with_intervals(self, means: Mapping[K, Estimate], specs: Metrics) -> dict[K, IntervalEstimate]:
        """Some of `means`, each with its interval."""
        return with_intervals(means, self.counted or self.every, specs)

    def mean_over_items(self, key: str) -> Estimate:
        """The mean over all items of the numbers whose sums by group are in this column."""

        def terms(rows: Rows) -> Mapping[str, Array]:
            return {"sum": rows[key], "count": rows["items"]}

        return _ratio(self.every.reduce(lambda rows: Moments.of(rows, terms)), terms)


@dataclass(frozen=True)
class _Column:
    """A figure of each group, from 0 to 1. It is NaN where it is undefined."""

    key: str

    def terms(self, rows: Rows) -> Mapping[str, Array]:
        is_defined = ~np.isnan(rows[self.key]) & (rows["label"] > 0)
        return {"sum": np.where(is_defined, rows[self.key], 0), "count": is_defined}

    def mean(self, moments: Moments) -> Estimate:
        if not moments.weight:
            return undefined(_NO_RELEVANT_ITEM)
        return _ratio(moments, self.terms, most=1.0) if moments.mean("count") else undefined(_NOTHING_TO_ORDER)


def _ratio(moments: Moments, terms: Terms, most: float = math.inf) -> Estimate:
    """The term `sum` over the term `count`, which rounding must not take past `most`."""
    count = moments.mean("count")
    value = min(moments.mean("sum") / count, most)
    return of_means(moments, terms, value, sum=1 / count, count=-value / count)
