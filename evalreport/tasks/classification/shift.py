"""How the classes' shares differ between two partitions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.shift import Shift, inverse_size
from evalreport.core.messages import Text, say
from evalreport.data.rows import Array, Dataset
from evalreport.stats.distributions import p_above_zero
from evalreport.stats.estimate import Influence

_MANY_CLASSES = 10  # with more, their noise adds up to a distance of its own
_BALANCED = 0.97  # the rarest class against the commonest
_ROUND_RATIOS = (0.1, 0.2, 0.25, 0.3, 1 / 3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)


@dataclass(frozen=True)
class Shares:
    """One partition's share of each class or label, among its labels or its predictions."""

    values: Array
    size: float  # the effective number of rows
    data: Dataset
    marker: Callable[[int], Influence]  # gives the function that marks the rows behind one share


@dataclass(frozen=True)
class Move:
    """How one of the shares differs between two partitions."""

    gap: float  # after Yates's correction
    p: float  # two-sided, and for this share alone
    errors: Array  # the standard error of every share's gap
    change: Text


def largest_move(before: Shares, after: Shares, names: Sequence[str], of_labels: bool, code: int | None = None) -> Move:
    """A two-proportion z-test of the share with that code, or else of the one that moved most."""
    pooled = np.average([before.values, after.values], axis=0, weights=[before.size, after.size])
    spread, gaps = np.sqrt(pooled * (1 - pooled)), np.abs(after.values - before.values)
    if code is None:
        code = int((gaps / np.where(spread > 0, spread, 1)).argmax())
    inverse = sum(inverse_size(side.data, side.size, side.marker(code), side.values[code]) for side in (before, after))
    gap, errors = float(gaps[code] - inverse / 2), spread * math.sqrt(inverse)
    values = {"name": names[code], "before": before.values[code], "after": after.values[code]}
    if of_labels:
        change = say("the share of {name:q} goes from {before:pct} to {after:pct}", **values)
    else:
        change = say("the share predicted as {name:q} goes from {before:pct} to {after:pct}", **values)
    return Move(gap, 2 * p_above_zero(gap, float(errors[code])), errors, change)


def shift_of_classes(pair: Sequence[Evaluation[Any]], classes: Sequence[str], of_labels: bool) -> Shift:
    """Of the class that moved most, among the labels or the predicted classes, with Bonferroni's correction."""

    def shares_of(evaluation: Evaluation[Any]) -> Shares:
        counts = evaluation.evidence.counts
        weights, class_of = (counts.support, itemgetter("label")) if of_labels else (counts.predicted, counts.decide)
        size = counts.confusion.size
        return Shares(weights / counts.total, size, evaluation.data, lambda code: lambda rows: class_of(rows) == code)

    first, second = map(shares_of, pair)
    before, after, is_binary = first.values, second.values, len(classes) == 2
    move = largest_move(first, second, classes, of_labels, 1 if is_binary else None)
    p = move.p * (1 if is_binary else len(classes))
    noise = move.errors * math.sqrt(2 / math.pi) if len(classes) > _MANY_CLASSES else 0
    distance = max(float((np.abs(after - before) - noise).sum()) / 2, move.gap)
    if not of_labels:
        return Shift(False, move.change, distance, p)
    odds = after[1] * (1 - before[1]) / (before[1] * (1 - after[1])) if is_binary else 1.0
    odds_ratio = float(max(odds, np.divide(1, odds)))
    may_be_resampled = _may_be_resampled(before, after, first.size, odds_ratio, pair[1]["calibration_intercept"].value)
    return Shift(True, move.change, distance, p, odds_ratio, ("class-absent", "resampled-test"), may_be_resampled)


def _may_be_resampled(before: Array, after: Array, rows: float, odds_ratio: float, intercept: float) -> bool:
    """Whether the classes of the earlier `rows` may have been evened out on purpose. Both arrays are shares.

    Balanced ones may. Two classes that are only nearer to balance may if their ratio is round to the row, or if the
    later rows' calibration intercept is large: resampling puts it off by the log odds ratio, and a population that
    moved does not.
    """
    rarest, commonest = before[before > 0].min(), before.max()
    if rarest >= _BALANCED * commonest:
        return True
    is_round = any(abs(rarest - ratio * commonest) * rows <= 1 for ratio in _ROUND_RATIOS)
    is_followed = abs(intercept) < math.log(odds_ratio) / 2
    return len(before) == 2 and rarest > after.min() and (is_round or not is_followed)
