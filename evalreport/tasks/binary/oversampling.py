"""The mark of oversampling before the split that is left where scores are too tied to show twins.

A flexible model does worse on new rows than on its train rows. A class that was copied across the split
has few new rows, so it lacks the gap that the other class has.
"""

import math
from collections.abc import Sequence

import numpy as np

from evalreport.analysis.misuse.copied_rows import MemorisedClass
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.stats.distributions import p_above_zero

_TAIL = 0.05  # of a class's train rows, the worst scored
_LEAST_ROWS = 50


def memorised_class(train: ScoresByClass, held_out: Sequence[ScoresByClass]) -> MemorisedClass | None:
    """The class with the smaller share of held-out rows that score worse than nearly all its train rows."""
    if any(side.size < _LEAST_ROWS for scores in (train, *held_out) for side in scores.sides):
        return None
    highest_negative = float(train.negative.quantiles(np.array(1 - _TAIL)))
    lowest_positive = float(train.positive.quantiles(np.array(_TAIL)))
    if highest_negative >= lowest_positive:  # the model has not learned its train rows by heart
        return None

    def share(sides: list[Ordered], worse: list[float]) -> tuple[float, float]:
        """With its variance, of which the train rows' quantile has a part."""
        value, size = sum(worse) / sum(side.weight for side in sides), sum(side.size for side in sides)
        return value, value * (1 - value) * (1 / size + 2 / train.size)

    negatives, positives = [one.negative for one in held_out], [one.positive for one in held_out]
    shares, variances = zip(
        share(negatives, [side.weight - float(side.at_most(highest_negative)) for side in negatives]),
        share(positives, [side.weight - float(side.at_least(lowest_positive)) for side in positives]),
        strict=True,
    )
    chance = p_above_zero(max(shares) - min(shares), math.sqrt(max(0.0, sum(variances))))
    return MemorisedClass(int(np.argmin(shares)), min(shares), max(shares), chance)
