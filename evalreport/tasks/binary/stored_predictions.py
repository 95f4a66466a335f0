"""How the stored predictions go with the scores, for a model that has both."""

from operator import itemgetter

import numpy as np

from evalreport.data.coarse import scores_by_class
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Rows
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.stats.thresholds.sweep import Prices, Sweep
from evalreport.tasks.binary.thresholds.choice import Thresholds


def stray_predictions(thresholds: Thresholds, rounding: float) -> int:
    """How many do not follow from the given threshold, or else from the one that fits them best.

    A score within `rounding` of the threshold may be decided either way.
    """
    score, prediction, used = thresholds.column, thresholds.model.prediction or "", thresholds.used
    cut = used.cut if used and used.source == "given" else _nearest_cut(thresholds)

    def strays(rows: Rows) -> int:
        is_clear = np.abs(rows[score] - cut) > rounding * min(1, abs(cut))
        return int(np.count_nonzero(((rows[score] >= cut) != rows[prediction]) & is_clear))

    return sum(thresholds.table.reduce_partitions(strays).values())


def _nearest_cut(thresholds: Thresholds) -> float:
    """The cut that agrees with the most stored predictions."""
    stored = thresholds.stored
    if stored and stored.unflagged.high <= stored.flagged.low:
        return stored.flagged.low
    by_prediction, free = Scorer(thresholds.column, itemgetter(thresholds.model.prediction)), Prices(0, 0)
    scores = ScoresByClass.join([by_prediction.scores(data) for data in thresholds.table.partitions.values()])
    sweep = Sweep.at(Sweep.candidates(scores, free, priced=False), scores, free)
    return float(sweep.cuts[sweep.objective_value("accuracy").argmax()])


def auc_as_confidence(thresholds: Thresholds) -> float:
    """The test rows' ROC AUC, were the score the probability of whichever class is stored as predicted."""
    table, score, prediction = thresholds.table, thresholds.column, thresholds.model.prediction or ""

    def turned(rows: Rows) -> ScoresByClass:
        return ScoresByClass.of(rows["label"], np.where(rows[prediction], rows[score], 1 - rows[score]), rows.weight)

    scores = scores_by_class(table.partitions[table.eval_partition], turned)
    return RankStatistics(scores, Scorer(score)).roc_auc().value
