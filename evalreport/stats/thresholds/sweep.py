"""The counts and costs at each threshold, and the choice of the best. A row is flagged if its score reaches the cut."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array

OBJECTIVES = ("cost", "f1", "youden", "accuracy")
_TIE = 1e-12  # figures this close differ only by rounding


@dataclass(frozen=True)
class Constraints:
    """The limits within which a cut may be chosen. It is false where there is none."""

    min_recall: float | None = None
    min_precision: float | None = None
    max_flagged: float | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Constraints":
        """From an audit's options by name, which may lack those that are not given."""
        return cls(*(options.get(limit.name) for limit in fields(cls)))

    def __bool__(self) -> bool:
        return self != NO_CONSTRAINTS


NO_CONSTRAINTS = Constraints()


@dataclass(frozen=True)
class Prices:
    """What flagging one row of each class adds to the cost. None where rows have their own, which the scores carry."""

    negative: float | None
    positive: float | None


@dataclass(frozen=True)
class Sweep:
    """The weights and costs of the flagged rows at each of some cuts.

    The cuts ascend, and infinity is flagging nobody. The arrays may hold several samples, one a row.
    """

    cuts: Array
    tp: Array
    fp: Array
    positives: Array | float
    negatives: Array | float
    tp_cost: Array  # what flagging adds, on the positives
    fp_cost: Array

    @classmethod
    def at(cls, cuts: Array, scores: ScoresByClass, prices: Prices) -> "Sweep":
        """The sweep of some scores at these cuts."""

        def flagged(side: Ordered, price: float | None) -> tuple[Array, Array]:
            """The weight of one class's flagged rows, and what flagging them costs."""
            index = side.values.searchsorted(cuts)
            weight = side.weight - side.before(index)
            if price is None and len(side):
                return weight, side.total("cost") - side.before(index, "cost")
            return weight, weight * (price or 0.0)

        fp, fp_cost = flagged(scores.negative, prices.negative)
        tp, tp_cost = flagged(scores.positive, prices.positive)
        return cls(cuts, tp, fp, scores.positive.weight, scores.negative.weight, tp_cost, fp_cost)

    @staticmethod
    def candidates(scores: ScoresByClass, prices: Prices, priced: bool) -> Array:
        """Every distinct score that could be best.

        Where a false alarm always costs something, lowering a cut past negatives alone only does harm.
        """
        negative, positive = scores.sides
        harmful = True
        if priced:
            cheapest_false_alarm = negative.each("cost").min(initial=1) if prices.negative is None else prices.negative
            harmful = cheapest_false_alarm > 0
        if not (harmful and scores.has_both):
            return np.append(scores.distinct(), np.inf)
        above = negative.values[negative.values.searchsorted(positive.values[-1], "right") :]
        return np.concatenate([positive.values[positive.starts[:-1]], distinct(above), [np.inf]])

    @property
    def recall(self) -> Array:
        return self.tp / self.positives

    @property
    def precision(self) -> Array:
        return self.tp / (self.tp + self.fp)

    @property
    def fpr(self) -> Array:
        return self.fp / self.negatives

    @property
    def flagged(self) -> Array:
        return (self.tp + self.fp) / (self.positives + self.negatives)

    def objective_value(self, objective: str, miss_factor: float = 1.0) -> Array:
        """How good each cut is by one of `OBJECTIVES`: higher is better.

        For cost it is the saving per row against flagging nobody, with what a hit saves multiplied by `miss_factor`.
        Youden's J is the recall less the false positive rate.
        """
        rows = self.positives + self.negatives
        match objective:
            case "cost":
                return -(miss_factor * self.tp_cost + self.fp_cost) / rows
            case "f1":
                return 2 * self.tp / (self.tp + self.fp + self.positives)
            case "youden":
                return self.recall - self.fpr
        return (self.tp + self.negatives - self.fp) / rows

    def meets(self, limits: Constraints) -> Array:
        """Marks the cuts that meet every constraint that is given."""
        allowed = np.ones(self.tp.shape, dtype=bool)
        if limits.min_recall:
            allowed &= self.recall >= limits.min_recall - _TIE
        if limits.min_precision:
            allowed &= self.precision >= limits.min_precision - _TIE
        if limits.max_flagged is not None:
            allowed &= self.flagged <= limits.max_flagged + _TIE
        return allowed


def optimal(objective_value: Array, allowed: Array | None = None) -> Array:
    """Marks the cuts that tie for the best, along the last axis."""
    usable = np.isfinite(objective_value) if allowed is None else np.isfinite(objective_value) & allowed
    objective_value = np.where(usable, objective_value, -np.inf)
    scale = np.abs(objective_value).max(axis=-1, keepdims=True, where=usable, initial=0)
    return usable & (objective_value >= objective_value.max(axis=-1, keepdims=True) - _TIE * scale)


def best_cut(sweep: Sweep, objective_value: Array, allowed: Array | None = None) -> float | None:
    """The best of the allowed cuts, and among ties the lowest. None if no cut is allowed."""
    best = optimal(objective_value, allowed)
    return float(sweep.cuts[best.argmax()]) if best.any() else None


def contested(scores: ScoresByClass, prices: Prices, searches: Iterable[tuple[str, Constraints]]) -> Array:
    """The stretches of a coarse ranking inside which a cut might win one of these searches.

    At best, a cut inside a stretch takes in just those of its rows that help.
    """
    assert scores.stretches
    places = scores.stretches.places
    known = Sweep.at(np.append(scores.distinct(), np.inf), scores, prices)
    whole = Sweep.at(places, scores, prices)  # each stretch flagged
    without = Sweep.at(np.nextafter(places, np.inf), scores, prices)  # only the rows above it
    if prices.positive is None:
        gain = scores.at_least(places, "gain") - scores.at_least(without.cuts, "gain")
    else:
        gain = np.minimum(whole.tp_cost - without.tp_cost, 0) + np.minimum(whole.fp_cost - without.fp_cost, 0)
    hopeful = replace(without, tp=whole.tp, tp_cost=without.tp_cost + gain)
    found = np.zeros(len(places), dtype=bool)
    for objective, limits in searches:
        objective_value = known.objective_value(objective)
        best = optimal(objective_value, known.meets(limits))
        cut = known.cuts[best.argmax()] if best.any() else np.inf
        level = objective_value[best.argmax()] if best.any() else -np.inf
        lead = hopeful.objective_value(objective) - level
        tie = _TIE * np.nanmax(np.abs(objective_value), initial=0)
        possible = hopeful.meets(replace(limits, max_flagged=None))
        possible &= without.meets(Constraints(max_flagged=limits.max_flagged))
        found |= possible & ((lead > tie) | ((lead >= -tie) & (places <= cut)))  # a tie matters only lower down
    return places[found]
