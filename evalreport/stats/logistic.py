"""Logistic regression on one variable, by maximum likelihood.

A line is the array [intercept, slope]. `free` is how many of those are fitted: with 1, the slope is held at 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.data.rows import Array

_MOST_STEPS = 200
_MOST_HALVINGS = 80


def expit(logits: Array) -> Array:
    """The logistic function."""
    return 1 / (1 + np.exp(-logits))


@dataclass(frozen=True)
class Points:
    """Rows, or blocks of like rows, for a logistic fit."""

    logit: Array
    label: Array | float
    weight: Any  # None is 1 for each
    square: Array | float = 1.0  # the sum of the rows' squared weights


def log_odds(line: Array, logit: Array) -> Array:
    """The line's log odds of a positive label."""
    intercept, slope = line
    return intercept + slope * logit


def gradient(points: Points, line: Array, free: int) -> Array:
    """The derivatives of the log likelihood in the free coefficients."""
    residual = points.label - expit(log_odds(line, points.logit))
    residual = residual if points.weight is None else residual * points.weight
    return np.array([residual.sum(), residual @ points.logit])[:free]


def information(points: Points, line: Array, free: int) -> Array:
    """Fisher's information matrix of the free coefficients."""
    fitted = expit(log_odds(line, points.logit))
    spread = points.weight * fitted * (1 - fitted)
    mixed = spread @ points.logit
    return np.array([[spread.sum(), mixed], [mixed, spread @ points.logit**2]])[:free, :free]


def fitted_line(points: Points, free: int) -> Array | None:
    """The most likely line, by Newton's method with step halving. None if it does not settle."""
    sign = 1 - 2 * points.label

    def loss(line: Array) -> float:
        """The negative log likelihood."""
        against = sign * log_odds(line, points.logit)
        # This is np.logaddexp(0, against), which takes three times as long.
        return float(np.sum(points.weight * (np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))))

    identity, flat = np.array([0.0, 1.0]), np.array([0.0, 0.0])
    starts = [(loss(line), line) for line in (identity, flat)[:free]]
    current, line = min(starts, key=lambda start: start[0])
    for _ in range(_MOST_STEPS):
        curvature = information(points, line, free)
        if not np.linalg.det(curvature) > 0:
            return None
        step = np.zeros(2)
        step[:free] = np.linalg.solve(curvature, gradient(points, line, free))
        if np.abs(step).max() < 1e-6 * (1 + np.abs(line).max()):
            return line + step
        for _ in range(_MOST_HALVINGS):
            if (tried := loss(line + step)) <= current * (1 + 1e-13):
                break
            step /= 2
        line, current = line + step, tried
    return None
