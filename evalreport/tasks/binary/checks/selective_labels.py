import math

import numpy as np

from evalreport.checks.check import ALPHA, CheckReturn, Flag, Passed, Skipped, Topic, check
from evalreport.core.messages import Text, say, word
from evalreport.data.moments import Extent
from evalreport.stats.distributions import p_above_zero
from evalreport.stats.thresholds.truncation import stops_at
from evalreport.tasks.binary.checks import BinaryContext

_ROUND_CUTS = 20  # in a unit of probability


def _flag(seen: Text, flagged_side: bool) -> Flag:
    return Flag(
        seen,
        say(
            "Misses go unseen, so recall, specificity, accuracy, F1, costs and the AUC mean nothing for all rows. "
            "Precision still holds."
        )
        if flagged_side
        else say(
            "Flagged rows go unseen, so recall, precision, specificity, accuracy, F1, costs and the AUC mean nothing "
            "for all rows. The negative predictive value still holds."
        ),
        say("Label a random sample on the other side too, and give each row’s inverse sampling rate as --weight."),
    )


def _uneven_labels(case: BinaryContext, ratio: float, alpha: float) -> Flag | None:
    """Compares the share of rows that have a label, between those that are flagged and the others."""
    used = case.evaluator.thresholds.used if case.evaluator.thresholds else None
    column, cut = (case.model.score, used.cut) if used and used.source != "stored" else (case.model.prediction, 1.0)
    unlabelled = case.evaluator.table.unlabelled.get(column or "")
    if not unlabelled or case.partition != "test":
        return None
    counts = case.evidence.counts
    _, _, labelled = counts.confusion.margins(counts.confusion.rows)  # unflagged, then flagged
    refused = unlabelled.at_least(len(case.classes)) if case.evaluator.abstain else 0
    totals = labelled + np.array([unlabelled.rows - unlabelled.at_least(cut), unlabelled.at_least(cut) - refused])
    if not totals.all():
        return None
    shares, overall = labelled / totals, labelled.sum() / totals.sum()
    more, less = int(shares.argmax()), int(shares.argmin())
    weighted = counts.predicted / totals  # sampling weights make up for rows that were not labelled
    error = math.sqrt(overall * (1 - overall) * (1 / totals).sum())
    if any(found[more] < ratio * found[less] for found in (shares, weighted)):
        return None
    if p_above_zero(shares[more] - shares[less], error) >= alpha / 2:
        return None
    seen = say(
        "Of the test rows that the model flags, {flagged:pct} have a label, against {others:pct} of the others.",
        flagged=shares[1],
        others=shares[0],
    )
    return _flag(seen, flagged_side=bool(more))


def _abrupt_stop(case: BinaryContext, alpha: float) -> Flag | None:
    thresholds, scale = case.evaluator.thresholds, case.model.scale
    if not (thresholds and thresholds.used and case.evidence.class_scores):
        return None
    scores = case.evidence.class_scores[1]
    if thresholds.is_deployed:
        cut = thresholds.used.cut
    elif scale.is_probability:  # no cut of this audit's choosing decided who got a label, but the usual one may have
        cut = scale.cut_at(0.5)
    else:
        return None
    if thresholds.used.source == "stored" and (stored := thresholds.stored) and not stored.has_both:
        # Predictions that are all alike show no cut: the next round probability is tried.
        if not scale.is_probability:
            return None
        edge, outwards = (scores.lowest, math.floor) if stored.flagged else (scores.highest + 1e-9, math.ceil)
        cut = outwards(edge * _ROUND_CUTS) / _ROUND_CUTS
    possible = Extent(-scale.offset, 1 - scale.offset) if scale.is_probability else Extent(-math.inf, math.inf)
    flagged = round(float(scores.at_least(cut, "rows")))
    others = round(float(scores.at_least(-math.inf, "rows"))) - flagged
    for above in (True, False):
        if stops_at(scores, cut, possible, above, alpha / 2):
            seen = say(
                "The labelled rows stop abruptly at the threshold, {threshold:cut}: it flags {flagged:int} of them, "
                "and leaves {others:int}.", threshold=scale.threshold(cut), flagged=flagged, others=others,
            )  # fmt: skip
            return _flag(seen, flagged_side=above)
    return None


@check(
    "selective-labels",
    "error",
    word("The threshold decided which rows have a label"),
    topic=Topic.SAMPLE,
    yields_to=["score-is-confidence"],
)
def selective_labels(case: BinaryContext, *, ratio: float = 2, alpha: float = ALPHA) -> CheckReturn:
    """The labelled test rows stop abruptly at the threshold, or labels are `ratio` times commoner on one side of it.

    That happens where only alerts are reviewed, or only approved loans can default. Recall is then near 1 or 0 by
    construction. Scores that merely thin out before the threshold are not flagged, nor is a sample whose weights make
    up for it. With no given or stored threshold, an abrupt stop is looked for at 0.5. Pending rows do not count.
    """
    if not case.figure("selection_rate"):
        return Skipped(say("Pass --threshold, with the cut that is in use."), word("the threshold in use"))
    return _uneven_labels(case, ratio, alpha) or _abrupt_stop(case, alpha) or Passed()
