"""Logistic regression: on one variable by maximum likelihood, and on several under a ridge penalty.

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


def logit(probability: Array, floor: float = 0.0) -> Array:
    """The log odds of probabilities, which are first kept `floor` away from 0 and 1."""
    kept = probability.clip(floor, 1 - floor)
    return np.log(kept / (1 - kept))


def _softplus(values: Array) -> Array:
    """`np.logaddexp(0, values)`, in a third of the time."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


@dataclass(frozen=True)
class Points:
    """Rows, or blocks of like rows, for a logistic fit."""

    logit: Array
    label: Array | float
    weight: Any  # None is 1 for each
    square: Array | float = 1.0  # the sum of the rows' squared weights


def log_odds(line: Array, logits: Array) -> Array:
    """The line's log odds of a positive label."""
    intercept, slope = line
    return intercept + slope * logits


def residuals(line: Array, logits: Array, label: Array | float) -> Array:
    """Each label less the line's probability for it. It runs over every row, so it works in place."""
    intercept, slope = line
    values = logits * -slope
    values -= intercept
    np.exp(values, out=values)
    values += 1
    np.reciprocal(values, out=values)
    return np.subtract(label, values, out=values)


def gradient(points: Points, line: Array, free: int) -> Array:
    """The derivatives of the log likelihood in the free coefficients."""
    residual = residuals(line, points.logit, points.label)
    if points.weight is not None:
        residual *= points.weight
    return np.array([residual.sum(), residual @ points.logit] if free == 2 else [residual.sum()])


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
        return float(np.sum(points.weight * _softplus(sign * log_odds(line, points.logit))))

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


@dataclass(frozen=True)
class RidgeFit:
    coefficients: Array
    curvature: Array  # of the loss there, which is the precision of the coefficients' posterior
    loss: float  # the negative log likelihood, plus the penalty


def ridge_fit(design: Array, shares: Array | float, weight: Array, penalties: Array) -> RidgeFit:
    """Regresses each point's share of events on the columns of `design`, by Newton's method with step halving.

    The answer is the posterior mode under independent normal priors whose precisions are the `penalties`.
    """

    def loss(coefficients: Array) -> float:
        logits = design @ coefficients
        return float(weight @ (_softplus(logits) - shares * logits) + penalties @ coefficients**2 / 2)

    coefficients = np.zeros(len(penalties))
    current = loss(coefficients)
    for _ in range(_MOST_STEPS):
        risk = expit(design @ coefficients)
        curvature = design.T * (weight * risk * (1 - risk)) @ design + np.diag(penalties)
        step = np.linalg.solve(curvature, (weight * (shares - risk)) @ design - penalties * coefficients)
        if np.abs(step).max() < 1e-7:
            break
        for _ in range(_MOST_HALVINGS):
            if (tried := loss(coefficients + step)) <= current * (1 + 1e-12):
                break
            step /= 2
        coefficients, current = coefficients + step, tried
    return RidgeFit(coefficients, curvature, current)
