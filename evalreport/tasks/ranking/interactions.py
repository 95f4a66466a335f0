"""What the train rows' relevant pairs of a group and an item tell: which items are popular, and which pairs leak."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.data.keys import joint_keys, key_counts, keys_of
from evalreport.data.rows import NO_KEY, Array, Columns, Dataset, Rows


def relevant_rows(rows: Rows) -> Rows:
    return rows.take(np.flatnonzero((rows["label"] > 0) & (rows["item"] != NO_KEY)))


@dataclass(frozen=True)
class Popularity:
    """Scores an item by the weight of the train rows in which it is relevant. Those of batches add up."""

    items: Array  # ascending
    counts: Array

    @classmethod
    def of(cls, rows: Rows) -> "Popularity":
        relevant = relevant_rows(rows)
        return cls._summed(relevant["item"], relevant.weighted(np.ones(len(relevant))))

    @classmethod
    def _summed(cls, items: Array, counts: Array) -> "Popularity":
        distinct, codes = np.unique(items, return_inverse=True)
        return cls(distinct, np.bincount(codes, counts))

    def __add__(self, other: "Popularity") -> "Popularity":
        return self._summed(np.concatenate([self.items, other.items]), np.concatenate([self.counts, other.counts]))

    def knows_any(self, rows: Rows) -> int:
        """1 if any of these rows' items is among its own, and else 0."""
        return int(any(self(chunk).any() for chunk in rows.chunks))

    def __call__(self, rows: Rows) -> Array:
        nearest = np.minimum(self.items.searchsorted(rows["item"]), len(self.items) - 1)
        counts = self.counts.astype(np.float32)  # so that the order of summing weights breaks no tie
        return np.where(self.items[nearest] == rows["item"], counts[nearest], 0.0)


@dataclass(frozen=True)
class SeenPairs:
    seen: int  # the relevant held-out pairs that are relevant in the train rows too
    relevant: int  # all the relevant held-out pairs


def _pairs(by_fold: bool, rows: Rows) -> Columns:
    relevant = relevant_rows(rows)
    pairs = joint_keys(keys_of(relevant, "group", by_fold), relevant["item"])
    return {"label": relevant["label"], "unit": pairs}


def seen_pairs(train: Dataset, held_out: Dataset, by_fold: bool) -> SeenPairs:
    """With `by_fold`, each fold has its own train rows."""
    sides = {"train": train, "held out": held_out}
    pairs = {name: data.pooled([(data, partial(_pairs, by_fold))]) for name, data in sides.items()}
    if not all(map(len, pairs.values())):
        return SeenPairs(0, len(pairs["held out"]))
    counts = key_counts(pairs, "unit", by_fold=False)
    return SeenPairs(counts["train", "held out"], counts["distinct", "held out"])
