"""The numbers behind the smooth calibration curve, and behind the histogram of scores that crowd near zero."""

import math

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.model import Scale
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.logistic import expit, logit
from evalreport.tasks.binary.risks.groups import Recalibrated
from evalreport.tasks.classification.curves import Columns

RARE = 0.1  # the prevalence under which events count as rare
_CROWDED = 0.6  # of the rows, in the first of the even steps
_BINS = 25
_MOST_DECADES = 6
_CURVE_POINTS = 40
_LEAST_SCORES = 10  # a model with fewer distinct ones says nothing of the risks between them


def log_histogram(scores: ScoresByClass, scale: Scale, even: Columns) -> Columns | None:
    """Each class's share of its rows in steps of equal ratio, where the `even` ones put most rows in the first.

    The steps are of the positive class's probability, or of a score that is never negative. The first step takes in
    all that lies below it.
    """
    offset = scale.offset if scale.is_probability else 0.0
    highest = scores.highest + offset
    if scores.positive.weight >= RARE * scores.weight or not (scale.is_probability or scores.lowest >= 0):
        return None
    step = even["end"][0] - even["start"][0]
    zeros, crowd = scores.at_most(np.array([0, step]) - offset) / scores.weight
    if crowd < _CROWDED or crowd == zeros or highest <= step:
        return None
    lowest = float(scores.quantiles(np.array([zeros + 0.005 * (1 - zeros)]))[0]) + offset
    if zeros:
        lowest /= 2  # so that zeros have the first step to themselves
    first = math.floor(math.log10(max(lowest, highest / 10**_MOST_DECADES)))
    decades = math.log10(highest) - first
    in_decade = round(_BINS / decades)
    steps = np.arange(math.ceil(decades * in_decade) + 1)
    edges = np.array([float(f"{edge:.3g}") for edge in 10.0 ** (first + steps / in_decade)])
    negative, positive = (
        -np.diff([side.weight, *side.at_least(edges[1:-1] - offset), 0]) / side.weight for side in scores.sides
    )
    return {"start": edges[:-1], "end": edges[1:], "negative": negative.round(5), "positive": positive.round(5)}


def smooth_calibration(recalibrated: Recalibrated, design_effect: float) -> Columns | None:
    """The true risk with its 95% band, from the lowest stated probability to the highest."""
    calibration = recalibrated.calibration
    logits = calibration.points.logit
    if len(distinct(logits)) < _LEAST_SCORES:
        return None
    lowest, highest = calibration.logit(np.array([calibration.scores.lowest, calibration.scores.highest]))
    # Rounded outwards, so that an end is no row's score.
    ends = np.array([math.floor(lowest * 10), math.ceil(highest * 10)]) / 10
    even = np.linspace(expit(ends)[0], expit(ends)[1], _CURVE_POINTS // 2)[1:-1]
    grid = np.sort(np.concatenate([np.linspace(ends[0], ends[1], _CURVE_POINTS), logit(even)]))
    low, high = recalibrated.curve.band(grid, design_effect)
    columns = {"predicted": expit(grid), "observed": recalibrated.curve.risk(grid), "low": low, "high": high}
    return {name: _significant(values) for name, values in columns.items()}


def _significant(values: Array) -> list[float]:
    return [float(f"{value:.4g}") for value in values]
