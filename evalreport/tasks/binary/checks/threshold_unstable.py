import statistics

import numpy as np

from evalreport.checks.check import CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.core.messages import say, word
from evalreport.stats.thresholds.resampling import resampled_optima
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.classification.checks import BROKEN_SCORES


@check(
    "threshold-unstable",
    "info",
    word("The recommended threshold is unstable"),
    topic=Topic.THRESHOLD,
    yields_to=(*BROKEN_SCORES, "no-skill"),
)
def threshold_unstable(case: BinaryContext, *, loss: float = 0.1) -> CheckReturn:
    """Resampling the validation rows moves the optimum enough to matter.

    It is flagged when one resample in ten picks a threshold that is worse, on the rows as they are, by the share
    `loss` of the cost or other objective. More validation rows steady it.
    """
    thresholds = case.evaluator.thresholds
    if not (thresholds and thresholds.chooser and thresholds.recommended and thresholds.choosing_scores.has_both):
        return Skipped(
            say("It needs scores, and validation rows to choose a threshold on."), word("scores on validation rows")
        )
    cuts, regrets = resampled_optima(
        thresholds.choosing_scores, thresholds.costs.prices, thresholds.objective, thresholds.constraints
    )
    sweep, objective = thresholds.choosing_sweep, thresholds.objective
    best = float(sweep.objective_value(objective)[sweep.cuts.searchsorted(thresholds.recommended.cut)])
    scale = abs(thresholds.unflagged_cost / thresholds.choosing_scores.weight - best if objective == "cost" else best)
    if len(cuts) < 2 or not scale:
        return Passed()
    share = statistics.quantiles(regrets.tolist(), n=10, method="inclusive")[-1] / scale  # np.quantile is slow to load
    if not share >= loss:
        return Passed()
    ends = np.quantile(np.minimum(cuts, thresholds.choosing_scores.highest), [0.05, 0.95])
    low, high = sorted(thresholds.scale.sign * ends)
    return Flag(
        say(
            "On resamples of the rows that choose it, the best threshold runs from {low} to {high}. One in ten does "
            "worse by {share:pct} or more.",
            low=low,
            high=high,
            share=share,
        ),
        say("Other rows would have recommended another threshold."),
        say("Choose it on more validation rows, or by cross-validation."),
    )
