import numpy as np

from evalreport.checks.check import ABOUT_SKILL, CheckReturn, Flag, Passed, Topic, check
from evalreport.core.messages import say, word
from evalreport.stats.calibration.figures import Bins
from evalreport.stats.intervals import wilson
from evalreport.tasks.binary.checks import BinaryContext
from evalreport.tasks.classification.checks import NEEDS_SCORES


def _looks_folded(bins: Bins, floor: float) -> bool:
    """Whether the surest rows are positive far less often than they say, and the least sure are not seldom so."""
    upper, lower = bins.predicted > np.median(bins.predicted), bins.predicted < 0.7
    if not upper.any():
        return False
    observed, said = (
        np.average(shares[upper], weights=bins.weight[upper]) for shares in (bins.observed, bins.predicted)
    )
    least_sure = np.average(bins.observed[lower], weights=bins.weight[lower]) if lower.any() else 0.5
    at_most = wilson(observed, max(1, bins.size[upper].sum()), 2.6)[1]
    return bool(observed < said - floor and at_most < said - floor / 4 and least_sure > 0.15)


@check(
    "score-is-confidence",
    "error",
    word("The score is the predicted class’s probability"),
    topic=Topic.OUTPUTS,
    explains=(*ABOUT_SKILL, "no-skill"),
)
def score_is_confidence(case: BinaryContext, *, floor: float = 0.1) -> CheckReturn:
    """The score is never under 0.5: it is the probability of whichever class was predicted, not of the positive class.

    Sure negatives then rank beside sure positives. With stored predictions, it is flagged when they are no cut of the
    score and taking the complement on predicted negatives ranks better. Without them, when the surest rows are
    positive less often than they say by `floor`, while the least sure are positive about half the time.
    """
    thresholds, calibration, auc = case.evaluator.thresholds, case.evidence.calibration, case.figure("roc_auc")
    if not thresholds:
        return NEEDS_SCORES
    extent = case.model.scale.extent
    if not (calibration and extent.low >= 0.5 and auc):
        return Passed()
    if (stored := thresholds.stored) and stored.unflagged:
        is_confidence = stored.unflagged.high > stored.flagged.low and case.evaluator.auc_as_confidence() > auc.value
    else:
        is_confidence = extent.high > 0.75 and auc.value < 0.8 and _looks_folded(calibration.bins, floor)
    if not is_confidence:
        return Passed()
    return Flag(
        say(
            "No score is under {half}, even on the rows that are surely negative. ROC AUC is {auc}.",
            half=0.5,
            auc=auc.value,
        ),
        say("Sure negatives rank beside sure positives, so every figure from the scores is wrong."),
        say("Store the positive class’s probability: on rows predicted negative, it is 1 minus this score."),
        chart="scores",
    )
