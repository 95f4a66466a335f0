"""What recalibrating a set of probabilities would gain."""

from dataclasses import dataclass

import numpy as np

from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import LOSSES, Calibration
from evalreport.stats.estimate import Estimate
from evalreport.stats.logistic import expit, fitted_line

SUREST = 1e-3  # probabilities are kept this far from 0 and 1, lest one sure and wrong row make the whole log loss


@dataclass(frozen=True)
class Recalibration:
    """The mean losses, by name, before and after a logistic line on the probabilities' logit."""

    slope: float
    intercept: float
    before: dict[str, float]
    after: dict[str, float]
    brier_saved: Estimate


def recalibrated(calibration: Calibration) -> Recalibration | None:
    """Platt's scaling, fitted and judged on the same rows. None where the classes are apart, so that no line fits."""
    points, logit, scorer = calibration.points, calibration.logit, calibration.scorer
    line = fitted_line(points, 2)
    line = fitted_line(points, 1) if line is None else line  # equal scores have a level and no slope
    if line is None:
        return None
    intercept, slope = line.tolist()
    weight = float(points.weight.sum())

    def loss(name: str, logits: Array, label: Array | float) -> Array:
        return LOSSES[name](np.abs(expit(np.clip(logits, -40, 40)) - 1 + label))

    def mean_losses(logits: Array) -> dict[str, float]:
        return {name: float(points.weight @ loss(name, logits, points.label)) / weight for name in LOSSES}

    before, after = mean_losses(points.logit), mean_losses(intercept + slope * points.logit)
    saved = before["brier"] - after["brier"]

    def influence_at(logits: Array, label: Array | float) -> Array:
        return (loss("brier", logits, label) - loss("brier", intercept + slope * logits, label) - saved) / weight

    def influence(rows: Rows) -> Array:
        return influence_at(logit(rows[scorer.column]), scorer.is_positive(rows))

    variance = float((points.square * influence_at(points.logit, points.label) ** 2).sum())
    return Recalibration(slope, intercept, before, after, Estimate(saved, influence, variance, calibration.scores.size))


def share_saved(fits: list[Recalibration], name: str) -> float:
    """The share of a loss, summed over several events such as each class, that their lines would save."""
    before = sum(fit.before[name] for fit in fits)
    return 1 - sum(fit.after[name] for fit in fits) / before if before else 0.0
