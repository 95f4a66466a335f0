"""Precision and recall among the k highest scores, as in a work queue. Rows that tie at its end share their place."""

import numpy as np

from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array, Rows
from evalreport.stats.counts import NO_POSITIVES
from evalreport.stats.estimate import Estimate, undefined


def queue_figures(scores: ScoresByClass, column: str, rows: int, k: int) -> dict[str, Estimate]:
    """Precision and recall at k, by metric name.

    With weights, the queue holds the share of the weight that k is of the rows. The cut moves from one sample to the
    next, so a row that enters the queue pushes out one at the cut: its influence is its label less the share of
    positives there.
    """
    total, positives = scores.weight, scores.positive.weight
    share = min(k / rows, 1.0)
    reach = min(share / 2, max((share / rows) ** 0.5, share / 5))  # of the band of rows that count as at the cut
    upper, cut, lower = scores.quantiles(1 - np.clip([share - reach, share, share + reach], 0, 1))

    def weights(low: float, high: float) -> Array:
        """Of the negatives and the positives with scores from one number to another."""
        return np.array([side.at_least(low) - side.at_least(np.nextafter(high, np.inf)) for side in scores.sides])

    tied, band = weights(cut, cut), weights(lower, upper)
    above = np.array([side.at_least(np.nextafter(cut, np.inf)) for side in scores.sides])
    tied_part = float(np.clip((share * total - above.sum()) / tied.sum(), 0, 1))
    hits, rate_at_cut = float(above[1] + tied_part * tied[1]), band[1] / band.sum()

    def on_hits(rows: Rows) -> Array:
        in_queue = (rows[column] > cut) + tied_part * (rows[column] == cut)
        return in_queue * (rows["label"] - rate_at_cut) + share * rate_at_cut

    precision = min(hits / (share * total), 1.0)
    size = share * scores.size
    estimates = {
        "precision_at_k": Estimate(precision, lambda rows: (on_hits(rows) / share - precision) / total, size=size),
        "recall_at_k": undefined(NO_POSITIVES),
    }
    if positives:
        recall = min(hits / positives, 1.0)
        estimates["recall_at_k"] = Estimate(
            recall, lambda rows: (on_hits(rows) - recall * rows["label"]) / positives, size=scores.positive.size
        )
    return estimates
