"""Stated risks against observed events: over the range of risks, in rating grades, and in other groups."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.calibration.spline import CalibrationCurve, fitted_curve
from evalreport.stats.distributions import Z95
from evalreport.stats.estimate import Estimate
from evalreport.stats.intervals import IntervalEstimate
from evalreport.stats.rate_tests import Rate, jeffreys_p
from evalreport.tasks.classification.evaluator import ClassificationEvidence

Evaluated = Evaluation[ClassificationEvidence]
_LEAST_EVENTS = 10  # of each class, to fit a curve
_SUREST = 0.02  # of a class's share: a smaller probability of it is fitted as this one, so that 0 has a logit


@dataclass(frozen=True)
class GroupRisk:
    """What was stated for some rows, and what came about."""

    stated: float  # the mean probability
    observed: Rate
    events: int  # rows, whatever their weights

    @classmethod
    def of(cls, evaluation: Evaluated) -> "GroupRisk":
        prevalence = evaluation["prevalence"]
        size = prevalence.estimate.size / evaluation["observed_expected"].design_effect
        events = int(evaluation.evidence.counts.confusion.class_rows[1])
        return cls(evaluation["mean_score"].value, Rate(prevalence.value, size), events)

    @property
    def jeffreys_p(self) -> float:
        return jeffreys_p(self.observed, self.stated)


def group_risks(groups: Mapping[str, Evaluated]) -> dict[str, GroupRisk]:
    """Of the groups that are large enough to have figures, from the lowest stated risk up."""
    risks = {name: GroupRisk.of(group) for name, group in groups.items() if group["mean_score"]}
    return dict(sorted(risks.items(), key=lambda item: item[1].stated))


def are_calibrated(groups: Sequence[Evaluated], tolerance: float) -> bool:
    """Whether the groups' mean calibration intercept and slope may be within `tolerance` of 0 and 1."""
    for name, ideal in (("calibration_intercept", 0), ("calibration_slope", 1)):
        figures = [group[name] for group in groups if group[name].error > 0]
        if not figures:
            return False
        precisions = [figure.error**-2 for figure in figures]
        mean = np.average([figure.value for figure in figures], weights=precisions)
        if abs(mean - ideal) > max(tolerance, Z95 / math.sqrt(sum(precisions))):
            return False
    return True


def with_backtest(evaluation: Evaluated) -> Evaluated:
    """The evaluation with `jeffreys_p`, which is undefined wherever the mean probability is."""
    figure = evaluation["mean_score"]
    if figure:
        figure = IntervalEstimate(Estimate(GroupRisk.of(evaluation).jeffreys_p))
    return replace(evaluation, figures={**evaluation.figures, "jeffreys_p": figure})


class Recalibrated:
    """One smooth calibration curve for all of an evaluation's rows, and what it expects of a part of them."""

    def __init__(self, calibration: Calibration) -> None:
        scores = calibration.scores
        self.events = min(side.size for side in scores.sides)
        self.floor = _SUREST * min(side.weight for side in scores.sides) / scores.weight
        self.calibration = self._floored(calibration)

    @classmethod
    def of(cls, evaluation: Evaluated) -> "Recalibrated | None":
        """None without probabilities, or with too few events."""
        calibration = evaluation.evidence.calibration
        is_enough = calibration and min(side.size for side in calibration.scores.sides) >= _LEAST_EVENTS
        return cls(calibration) if calibration and is_enough else None

    def _floored(self, calibration: Calibration) -> Calibration:
        return Calibration(calibration.scores, calibration.scale, calibration.scorer, self.floor)

    @cached_property
    def curve(self) -> CalibrationCurve:
        return fitted_curve(self.calibration.points, self.events)

    def expected(self, part: Evaluated) -> float:
        """The part's rate of events, were a probability to mean the same there as in all the rows."""
        assert part.evidence.calibration
        points = self._floored(part.evidence.calibration).points
        return float(np.average(self.curve.risk(points.logit), weights=points.weight))
