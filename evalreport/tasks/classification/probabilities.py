"""A model's probabilities of one event on the test rows, as the test of their calibration reads them."""

from dataclasses import dataclass
from typing import Any

from evalreport.analysis.evaluator import Evaluator
from evalreport.core.messages import Text
from evalreport.data.ordered import ScoresByClass
from evalreport.stats.calibration.figures import EPSILON, Calibration
from evalreport.stats.calibration.platt import SUREST, Recalibration, recalibrated
from evalreport.stats.intervals import IntervalEstimate, with_interval, with_intervals
from evalreport.stats.ranks import Scorer


@dataclass(frozen=True)
class Probabilities:
    evaluator: Evaluator[Any]  # of the model that gives them
    subject: Text  # their name in a sentence
    scores: ScoresByClass
    scorer: Scorer

    @property
    def events(self) -> float:
        """The effective number of rows of the rarer outcome."""
        return min(side.size for side in self.scores.sides)

    def line(self) -> dict[str, IntervalEstimate]:
        """The calibration slope and intercept, with a stored 0 or 1 taken as rounded and not as certain."""
        evaluator, scale = self.evaluator, self.evaluator.model.scale
        floor = _finest_step(self.scores, scale.offset) / 2
        fits = Calibration(self.scores, scale, self.scorer, max(EPSILON, floor)).fits()
        return with_intervals(fits, evaluator.evaluation.data, evaluator.specs)

    def recalibration(self) -> Recalibration | None:
        """What a logistic line would make of them. None where no line fits."""
        if not self.scores.has_both:
            return None
        return recalibrated(Calibration(self.scores, self.evaluator.model.scale, self.scorer, SUREST))

    def p_of_saving(self, fit: Recalibration) -> float:
        """The one-sided p-value of that line's saving in the Brier score."""
        return with_interval(fit.brier_saved, self.evaluator.evaluation.data).p_above()


def _finest_step(scores: ScoresByClass, offset: float) -> float:
    """How near the probabilities come to 0 or 1 without reaching it; at most 0.01."""
    steps = [0.01]
    for side in filter(len, scores.sides):
        first, last = side.values.searchsorted(-offset, "right"), side.values.searchsorted(1 - offset) - 1
        if first <= last:
            steps += [side.values[first] + offset, 1 - offset - side.values[last]]
    return min(steps)
