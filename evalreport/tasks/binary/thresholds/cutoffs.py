"""The numbers of the cut-off table: what a range of thresholds would flag, let through and cost."""

import math

import numpy as np

from evalreport.data.model import Scale
from evalreport.data.ordered import ScoresByClass
from evalreport.stats.thresholds.sweep import Sweep
from evalreport.tasks.binary.thresholds.choice import Thresholds
from evalreport.tasks.classification.curves import Columns

_SHARES_FLAGGED = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])


def cutoff_table(thresholds: Thresholds, scores: ScoresByClass, unflagged_cost: float) -> Columns:
    """At round thresholds and those in play, from the fewest rows flagged to the most.

    `unflagged_cost` is what flagging none of these rows costs, or NaN where no costs are given.
    """
    scale, prices = thresholds.scale, thresholds.costs.prices
    choices = (thresholds.used, thresholds.recommended)
    in_play = {choice.value: choice.cut for choice in choices if choice and choice.value is not None}
    round_cuts = {value: scale.cut(value) for value in _round_thresholds(scores, scale)}
    cuts = round_cuts | in_play
    values = sorted(cuts, key=cuts.__getitem__, reverse=True)
    found = Sweep.at(np.array([cuts[value] for value in values]), scores, prices)
    missed, rightly_passed = found.positives - found.tp, found.negatives - found.fp
    return {
        "threshold": values,
        "flagged": found.flagged,
        "precision": found.precision,
        "rate_of_rest": missed / (missed + rightly_passed),
        "recall": found.recall,
        "cost": unflagged_cost + found.tp_cost + found.fp_cost,
    }


def _round_thresholds(scores: ScoresByClass, scale: Scale) -> list[float]:
    """Thresholds of about two digits, on the user's scale, that flag about each of the usual shares."""
    exact = (scale.sign * scores.quantiles(1 - _SHARES_FLAGGED)).tolist()
    if scale.is_probability:
        risks = np.clip(exact, 0, 1).tolist()
        return [float(f"{risk:.2g}") if risk < 0.9 else round(1 - float(f"{1 - risk:.1g}"), 12) for risk in risks]
    span = max(exact) - min(exact)
    return [round(value, 1 - math.floor(math.log10(span))) + 0.0 for value in exact] if span else []
