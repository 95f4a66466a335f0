"""Whether a calibration line is clearly off.

A figure must be off by `floor`, and beyond chance by the share `margin` of that: no fitted model is calibrated exactly.
"""

import math

from evalreport.stats.distributions import p_above_zero
from evalreport.stats.intervals import IntervalEstimate


def is_shifted(intercept: IntervalEstimate, floor: float, level: float, margin: float = 1 / 4) -> bool:
    distance = abs(intercept.value)
    return distance >= floor and p_above_zero(distance - margin * floor, intercept.error, intercept.df) < level


def is_tilted(slope: IntervalEstimate, floor: float, level: float, margin: float = 1 / 4) -> bool:
    """The slope is tested on its logarithm, since the error of a slope that is too low shrinks with it."""
    distance, error = abs(math.log(max(slope.value, 1e-9))), slope.error / max(slope.value, 0.5)
    return distance >= floor and p_above_zero(distance - margin * floor, error, slope.df) < level
