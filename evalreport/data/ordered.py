"""Numbers in order, with their weights: the summary behind every ranking figure, threshold and quantile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.rows import Array, selected

_COUNTS = ("rows", "weight", "square")
_ROUNDING = 1e-12  # cumulative weights that should be equal may differ by rounding
_MERGED_ROWS = 30_000  # fewer scores than this are quicker to merge than to search
_PROBES = 8  # of each class, in each round of the search for a quantile


def distance(first: Array, second: Array | float) -> Array:
    """The absolute difference, as a new array."""
    gap = first - second
    return np.abs(gap, out=gap)  # fresh memory costs more than the arithmetic


@dataclass(frozen=True)
class Ties:
    """For each of some cuts, the run of sorted values that equal it. Where none does, the run is empty."""

    start: Array  # how many values are under the cut
    stop: Array  # how many are at or under it


@dataclass(frozen=True)
class Stretches:
    """The places in a coarse summary where rows of unknown order stand together, with each class's weight there."""

    places: Array
    negatives: Array
    positives: Array


@dataclass(frozen=True)
class Ordered:
    """Ascending values, each with sums over the rows that it stands for.

    `sums` may hold, for each value:

    rows    how many rows it stands for
    weight  their weight
    square  the sum of their squared weights
    cost    what flagging them adds to the bill, weighted
    gain    in a coarse summary, the cost of just those rows that are cheaper to flag than to pass
    slack   in a coarse summary, the weight times the farthest that a row may truly lie from the value

    An absent sum is 1 for each value if it is among the first three, and else 0. So plain rows cost just one sort.
    """

    values: Array
    sums: dict[str, Array] = field(default_factory=dict)
    _running: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, values: Array, weight: Array | None = None, cost: Array | None = None) -> "Ordered":
        """Takes ownership of `values`. Rows of weight zero are no rows."""
        if weight is None and cost is None:
            values.sort()
            return cls(values)
        order = np.argsort(values)
        if weight is None:
            assert cost is not None
            return cls(values[order], {"cost": cost[order]})
        if not weight.all():
            order = order[weight[order] > 0]
        weight = weight[order]
        sums = {"weight": weight, "square": weight * weight}
        return cls(values[order], sums if cost is None else sums | {"cost": cost[order] * weight})

    def __add__(self, other: "Ordered") -> "Ordered":
        return Ordered.join([self, other])

    @staticmethod
    def join(parts: Sequence["Ordered"]) -> "Ordered":
        """All the parts' values, in one order."""
        values = np.concatenate([part.values for part in parts])
        names = {name for part in parts for name in part.sums}
        if not names:
            return Ordered.of(values)
        order = np.argsort(values, kind="stable")
        return Ordered(values[order], {name: np.concatenate([p.each(name) for p in parts])[order] for name in names})

    def __len__(self) -> int:
        return len(self.values)

    def each(self, name: str) -> Array:
        """One of the sums, for each value."""
        return self.sums[name] if name in self.sums else np.full(len(self), float(name in _COUNTS))

    def before(self, index: Array, name: str = "weight") -> Array:
        """The sum over the values before each position."""
        if name not in self.sums:
            return np.asarray(index, dtype=float) if name in _COUNTS else np.zeros(np.shape(index))
        return self._running_sum(name)[index]

    def _running_sum(self, name: str) -> Array:
        """Of one of `sums`, from 0 to its total."""
        if name not in self._running:
            running = np.zeros(len(self) + 1)
            np.cumsum(self.sums[name], out=running[1:])
            self._running[name] = running
        return self._running[name]

    def total(self, name: str = "weight") -> float:
        """One of the sums, over all the values."""
        if name in self.sums:
            return float(self._running_sum(name)[-1])
        return float(len(self)) if name in _COUNTS else 0.0

    @cached_property
    def weight(self) -> float:
        return self.total()

    @property
    def size(self) -> float:
        """Kish's effective number of rows."""
        return self.weight**2 / self.total("square") if len(self) else 0.0

    def at_least(self, cuts: Array | float, name: str = "weight") -> Array:
        """The sum over the values at or above each cut."""
        return self.total(name) - self.before(np.asarray(self.values.searchsorted(cuts)), name)

    def at_most(self, cuts: Array | float, name: str = "weight") -> Array:
        """The sum over the values at or under each cut."""
        return self.before(np.asarray(self.values.searchsorted(cuts, "right")), name)

    def ties(self, cuts: Array) -> Ties:
        """Where each of some ascending cuts lies. Only those that equal a value are searched for twice."""
        low, high = self.values.searchsorted(cuts[0]), self.values.searchsorted(cuts[-1], "right")
        near = self.values[low:high]
        start = near.searchsorted(cuts)
        tied = np.flatnonzero(near.take(start, mode="clip") == cuts if len(near) else [])
        start += low
        if not len(tied):
            return Ties(start, start)
        stop = start.copy()
        stop[tied] = low + near.searchsorted(cuts[tied], "right")
        return Ties(start, stop)

    def sum_between(self, start: int, stop: int, values: Array) -> float:
        """The weighted sum of numbers that stand for the values in a range of positions."""
        return float(values @ self.sums["weight"][start:stop] if "weight" in self.sums else values.sum())

    @cached_property
    def starts(self) -> Array:
        """Where each run of equal values begins, and the end."""
        changes = np.ones(len(self) + 1, dtype=bool)
        np.not_equal(self.values[1:], self.values[:-1], out=changes[1:-1])
        return np.flatnonzero(changes)

    def quantiles(self, shares: Array, beyond: bool = False) -> Array:
        """The lowest values at or under which each share of the weight lies; with `beyond`, more than that share."""
        wanted = shares * self.weight * (1 + _ROUNDING if beyond else 1 - _ROUNDING)
        if "weight" in self.sums:
            index = self._running_sum("weight")[1:].searchsorted(wanted, "right" if beyond else "left")
        else:
            index = (np.floor(wanted) if beyond else np.ceil(wanted) - 1).astype(int)
        return self.values[np.clip(index, 0, len(self) - 1)]

    def part(self, positions: Array | slice) -> "Ordered":
        """The values at some ascending positions, with their sums."""
        return Ordered(self.values[positions], {name: sums[positions] for name, sums in self.sums.items()})

    def distances(self, centre: float) -> "Ordered":
        """How far each value lies from a centre."""
        away = distance(self.values, centre)
        if not self.sums:
            return Ordered.of(away)
        order = np.argsort(away, kind="stable")  # two sorted runs, so a merge
        return Ordered(away[order], {name: sums[order] for name, sums in self.sums.items()})

    def median(self) -> float:
        """The weighted median: midway between two values, where exactly half the weight is on each side."""
        half = np.array(0.5)
        return float(self.quantiles(half) + self.quantiles(half, beyond=True)) / 2


@dataclass(frozen=True)
class ScoresByClass:
    """A model's scores on the negative and on the positive rows."""

    negative: Ordered
    positive: Ordered

    @classmethod
    def of(
        cls, positive: Array, score: Array, weight: Array | None = None, cost: Array | None = None
    ) -> "ScoresByClass":
        """`cost` is what flagging each row adds to the bill."""

        def side(chosen: Array) -> Ordered:
            weights, costs = (None if column is None else selected(column, chosen) for column in (weight, cost))
            return Ordered.of(selected(score, chosen), weights, costs)

        return cls(negative=side(~positive), positive=side(positive))

    def __add__(self, other: "ScoresByClass") -> "ScoresByClass":
        return ScoresByClass.join([self, other])

    @staticmethod
    def join(parts: Sequence["ScoresByClass"]) -> "ScoresByClass":
        return ScoresByClass(Ordered.join([p.negative for p in parts]), Ordered.join([p.positive for p in parts]))

    @property
    def sides(self) -> tuple[Ordered, Ordered]:
        return self.negative, self.positive

    @property
    def weight(self) -> float:
        return self.negative.weight + self.positive.weight

    @property
    def size(self) -> float:
        """Kish's effective number of rows."""
        return self.weight**2 / sum(side.total("square") for side in self.sides) if self.weight else 0.0

    @property
    def has_both(self) -> bool:
        return bool(len(self.negative) and len(self.positive))

    @property
    def lowest(self) -> float:
        return min((float(side.values[0]) for side in self.sides if len(side)), default=math.nan)

    @property
    def highest(self) -> float:
        return max((float(side.values[-1]) for side in self.sides if len(side)), default=math.nan)

    def at_least(self, cuts: Array | float, name: str = "weight") -> Array:
        return self.negative.at_least(cuts, name) + self.positive.at_least(cuts, name)

    def at_most(self, cuts: Array | float, name: str = "weight") -> Array:
        return self.negative.at_most(cuts, name) + self.positive.at_most(cuts, name)

    @cached_property
    def stretches(self) -> Stretches | None:
        """None where the summary is exact."""
        if not any("slack" in side.sums for side in self.sides):
            return None
        places = np.union1d(*(side.values[side.each("slack") > 0] for side in self.sides))
        negative, positive = (side.at_least(places) + side.at_most(places) - side.weight for side in self.sides)
        return Stretches(places, np.maximum(negative, 0), np.maximum(positive, 0))

    def distinct(self) -> Array:
        """The different scores of both classes, ascending."""
        return distinct(np.concatenate([self.negative.values, self.positive.values]), overwrite=True)

    def quantiles(self, shares: Array) -> Array:
        """Quantiles of all the scores. Many are searched, in ever shorter strides down from the highest."""
        rows = len(self.negative) + len(self.positive)
        if rows < _MERGED_ROWS:
            return (self.negative + self.positive).quantiles(shares)
        wanted, found = shares[:, None] * self.weight * (1 - _ROUNDING), np.full(len(shares), self.highest)
        sides, stride = [side.values for side in self.sides if len(side)], rows
        while stride > 1:  # at most `stride` scores of each class are under `found` and still high enough
            stride = math.ceil(stride / _PROBES)
            steps = stride * np.arange(1, _PROBES + 1)
            probes = np.hstack([side.take(side.searchsorted(found)[:, None] - steps, mode="clip") for side in sides])
            found = np.minimum(found, probes.min(axis=1, where=self.at_most(probes) >= wanted, initial=np.inf))
        return found
