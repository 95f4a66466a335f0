"""The few thresholds among which the cheapest lies, whatever a miss and a false alarm cost."""

import numpy as np

from evalreport.stats.thresholds.hull import upper_hull
from evalreport.stats.thresholds.sweep import best_cut
from evalreport.tasks.binary.thresholds.choice import Thresholds


def corner_thresholds(thresholds: Thresholds) -> list[float]:
    """The corners of the ROC hull of the cuts that meet the constraints, on the rows that choose the threshold.

    Where each row has its own cost, the cheapest cut need not be a corner, so it is added.
    """
    sweep = thresholds.choosing_sweep
    allowed = sweep.meets(thresholds.constraints)
    rising = np.flatnonzero(allowed)[::-1]
    cuts = sweep.cuts[rising[upper_hull(sweep.fp[rising], sweep.tp[rising])]].tolist()
    if thresholds.options.has_decision_costs:
        cuts.append(best_cut(sweep, sweep.objective_value("cost"), allowed))
    return sorted({_shortest(thresholds, cut) for cut in cuts if cut is not None and np.isfinite(cut)})


def _shortest(thresholds: Thresholds, cut: float) -> float:
    """A threshold of few digits that flags the same rows as the cut, which is one row's score."""
    scale = thresholds.scale
    lower = (side.values[: side.values.searchsorted(cut)] for side in thresholds.choosing_scores.sides)
    below = max((float(values[-1]) for values in lower if len(values)), default=cut - abs(cut) / 2)
    for digits in range(1, 17):
        for near in (cut, (below + cut) / 2):
            value = float(f"{scale.sign * near:.{digits}g}")
            if below < scale.cut(value) <= cut:
                return value
    return scale.sign * cut
