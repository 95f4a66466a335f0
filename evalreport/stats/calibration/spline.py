"""The smooth calibration curve: the true risk at each stated probability.

It is a logistic regression of the label on a restricted cubic spline of the probability's logit (Harrell, 2015).
"""

from dataclasses import dataclass

import numpy as np

from evalreport.data.distinct import distinct
from evalreport.data.rows import Array
from evalreport.stats.distributions import Z95
from evalreport.stats.logistic import Points, expit, ridge_fit

_RIDGE = 0.01  # too slight to bend a curve, but keeps it finite where a cut separates the classes


@dataclass(frozen=True)
class CalibrationCurve:
    knots: Array  # logits
    coefficients: Array
    covariance: Array  # of the coefficients, for independent rows

    def risk(self, logits: Array) -> Array:
        return expit(spline_basis(logits, self.knots) @ self.coefficients)

    def band(self, logits: Array, design_effect: float = 1.0) -> tuple[Array, Array]:
        """The 95% interval of the risk at each logit."""
        basis = spline_basis(logits, self.knots)
        variance = np.maximum(np.sum(basis @ self.covariance * basis, axis=1), 0) * design_effect
        centre, margin = basis @ self.coefficients, Z95 * np.sqrt(variance)
        return expit(centre - margin), expit(centre + margin)


def spline_basis(logits: Array, knots: Array) -> Array:
    """A constant, the logit, and a cubic term for each knot beyond two. Outside the knots every term is a line."""
    columns = [np.ones(len(logits)), logits]
    if len(knots) > 2:
        first, before_last, last = knots[0], knots[-2], knots[-1]

        def cube(knot: float) -> Array:
            beyond = np.maximum(logits - knot, 0)
            return beyond * beyond * beyond

        for knot in knots[:-2]:
            tail = (cube(before_last) * (last - knot) - cube(last) * (before_last - knot)) / (last - before_last)
            columns.append((cube(knot) - tail) / (last - first) ** 2)
    return np.column_stack(columns)


def fitted_curve(points: Points, events: float) -> CalibrationCurve:
    """The most likely curve. `events` is the effective number of rows of the rarer class: more allow more bends."""
    knots = _knots(points, 3 if events < 100 else 4 if events < 500 else 5)
    basis = spline_basis(points.logit, knots)
    # The weights are scaled to count effective rows, so that their unit cannot change what the ridge does.
    unit = np.sum(points.weight) / np.sum(points.square)
    weight, square = points.weight * unit, points.square * unit**2
    penalties = np.full(basis.shape[1], _RIDGE)
    fit = ridge_fit(basis, points.label, weight, penalties)
    risk, inverse = expit(basis @ fit.coefficients), np.linalg.inv(fit.curvature)
    noise = basis.T * (square * risk * (1 - risk)) @ basis + np.diag(penalties)
    return CalibrationCurve(knots, fit.coefficients, inverse @ noise @ inverse)


def _knots(points: Points, count: int) -> Array:
    """Evenly spaced quantiles with both classes weighted alike, so that rare events have knots where they lie."""
    positive = points.weight @ points.label
    shares = points.weight / np.where(points.label, positive, np.sum(points.weight) - positive) / 2
    order = np.argsort(points.logit, kind="stable")
    places = np.cumsum(shares[order]).searchsorted(np.linspace(0.05, 0.95, count) - 1e-9)
    return distinct(points.logit[order][places].round(1))
