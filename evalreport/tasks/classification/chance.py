"""Rules that ignore the inputs, and the figures that they get on any rows."""

import numpy as np

from evalreport.analysis.skill import Gain
from evalreport.stats.estimate import ByCell, Estimate, Influence
from evalreport.stats.intervals import IntervalEstimate


def always(code: int) -> Influence:
    """The rule that predicts one class for every row."""
    return lambda rows: np.full(len(rows), code, np.int16)


_ONE_CELL = always(0)


def chance(value: float) -> Estimate:
    """A figure that is the same on any rows."""
    return Estimate(value, ByCell(_ONE_CELL, lambda: np.zeros(1)), 0.0)


def gain_over_chance(name: str, figure: IntervalEstimate, level: float, least: float) -> Gain:
    """`level` is what chance gets. It is known, so the gain needs no pairing row by row."""
    return Gain(name, level, figure.value - level, figure.high - level, figure.p_above(level), least)
