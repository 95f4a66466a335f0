"""Signs that probabilities went through a second sigmoid or softmax, or that scores were stretched from 0 to 1."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.data.model import Model
from evalreport.data.moments import Moments
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.distributions import p_above_zero

_ROUNDING = 0.001
_NEAR = 0.2  # of the range that a second pass allows; probabilities come at least this near to one of its ends
_LEAST_GAP = 0.0005  # probabilities that reach 0 or 1 by rounding have neighbours nearer than this


@dataclass(frozen=True)
class SecondPass:
    """The probabilities lie just where a second sigmoid or softmax would put them."""

    function: str
    low: float
    high: float
    brier_saved: float  # the share of the Brier score that undoing it saves
    chance: float  # of such a saving, if there is none


def _before_softmax(stored: Array) -> Array:
    """The logarithms give the inputs up to a constant, which their sum of 1 fixes."""
    logs = np.log(stored)
    return logs - logs.mean(axis=0) + 1 / len(stored)


def _before_sigmoid(stored: Array) -> Array:
    risk = np.log(stored[1] / stored[0])
    return np.array([1 - risk, risk])


def second_pass(data: Dataset, model: Model) -> SecondPass | None:
    """None where the model's probabilities are not confined to such a range."""
    scale, column, columns = model.scale, model.score or "", model.probabilities
    codes = np.array(list(columns) or [0, 1])
    lowest, highest = scale.extent.low + scale.offset, scale.extent.high + scale.offset
    low, high = 1 / (math.e + len(codes) - 1), math.e / (math.e + len(codes) - 1)
    function = "softmax"
    undo: Callable[[Array], Array] = _before_softmax
    if not columns and lowest >= 0.5 - _ROUNDING:
        function, undo, low = "sigmoid", _before_sigmoid, 0.5
    if not -_ROUNDING <= min(lowest - low, high - highest) <= _NEAR * (high - low) or lowest <= 0:
        return None

    def terms(rows: Rows) -> Mapping[str, Array]:
        if columns:
            stored = np.array([rows[key] for key in columns.values()])
        else:
            stored = np.array([1 - scale.probability(rows[column]), scale.probability(rows[column])])
        truth = rows["label"] == codes[:, None]
        brier = ((stored - truth) ** 2).sum(axis=0)
        return {"brier": brier, "saved": brier - ((undo(stored) - truth) ** 2).sum(axis=0)}

    moments = data.reduce(lambda rows: Moments.of(rows, terms))
    chance = p_above_zero(float(moments.sums[-1]), math.sqrt(moments.products[-1, -1]))
    return SecondPass(function, low, high, moments.mean("saved") / moments.mean("brier"), chance)


def are_stretched(scores: ScoresByClass) -> bool:
    """Whether just one row has a score of 0 and just one a score of 1, well apart from others that seldom tie."""
    if min(map(len, scores.sides)) < 4:
        return False
    ends = np.sort(np.concatenate([side.values[[0, 1, -2, -1]] for side in scores.sides]))
    if abs(ends[0]) > 1e-9 or abs(ends[-1] - 1) > 1e-7:
        return False
    seldom_tied = sum(len(side.starts) for side in scores.sides) >= 0.9 * sum(map(len, scores.sides))
    return bool(ends[1] >= _LEAST_GAP and ends[-2] <= 1 - _LEAST_GAP and seldom_tied)
