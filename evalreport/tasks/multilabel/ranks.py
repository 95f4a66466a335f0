"""ROC AUC and average precision: of each label, and of all pairs of a row and a label.

Their values and each label's own variance come from every score. A row's influence, which tells how the labels go
together, is looked up among a few thousand cuts: a table of all would take longer to make than the figures.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.data.coarse import scores_by_class
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.estimate import Estimate, linear
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.tasks.classification.covariance import Average, RowSample, shares_to_sample
from evalreport.tasks.multilabel.thresholds import pooled_scores

_CUTS = 2_000  # evenly spread over the positives; half as many again crowd toward each end
_TOP_POSITIVES = 2_000  # those further down add next to nothing to the bias of average precision


def of_label(scores: ScoresByClass, scorer: Scorer) -> dict[str, Estimate]:
    """One label's two figures, by metric name."""
    exact = _figures(scores, scorer)
    if (thinned := _thinned(scores)) is scores:
        return exact
    return {name: replace(exact[name], influence=near.influence) for name, near in _figures(thinned, scorer).items()}


def of_pairs(data: Dataset, scores: Sequence[ScoresByClass], scorers: Sequence[Scorer]) -> dict[str, Average]:
    """The two micro averages, from each label's sorted scores. A row's influence is that of its pairs."""
    if data.is_coarse:  # such a summary is exact only at its own edges, so those of several labels cannot be joined
        pooled = scores_by_class(data, pooled_scores(scorers), exact_at_deciles=False, scores_a_row=len(scorers))
    else:
        pooled = ScoresByClass.join(scores)
    thinned = _thinned(pooled)
    by_label = [_figures(thinned, scorer) for scorer in scorers]
    found = {}
    for name, exact in _figures(pooled, scorers[0]).items():
        parts, slopes = [label[name] for label in by_label], [1.0] * len(scorers)
        by_row = replace(exact, influence=linear(exact.value, parts, slopes).influence, variance=None)
        found[f"{name}_micro"] = Average(by_row, parts, slopes, independent=exact.variance)
    return found


def sample_of(scores: Sequence[ScoresByClass], scorers: Sequence[Scorer], rows: int) -> RowSample:
    """A row is as likely to be sampled as the rarest of its labels needs, and at least as the commonest does."""
    shares = shares_to_sample(scores, rows)

    def chance_of(rows: Rows) -> Array:
        rarest = np.zeros(len(rows), np.int16)  # its place among the shares, in rising order
        for place, code in enumerate(shares.argsort()):
            np.maximum(rarest, scorers[code].is_positive(rows) * np.int16(place), out=rarest)
        return np.sort(shares).take(rarest)

    def content(rows: Rows) -> Array:
        return np.concatenate([sum(chunk[scorer.column] for scorer in scorers) for chunk in rows.chunks])

    return RowSample(chance_of, content)


def precision_bias(scores: ScoresByClass) -> float:
    """How far average precision tends to lie above the truth, since each positive counts toward its own precision."""
    positive = scores.positive
    cuts = np.unique(positive.values[-_TOP_POSITIVES:])
    hits, flagged = positive.at_least(cuts), scores.at_least(cuts)
    weight, square = (-np.diff(positive.at_least(cuts, name), append=0) for name in ("weight", "square"))
    own = square / np.where(weight > 0, weight, 1)  # the weight of one of the positives at the cut
    has_others = scores.at_least(cuts, "rows") > 1
    among_others = np.divide(hits - own, flagged - own, out=hits / flagged, where=has_others & (flagged > own))
    return float(weight @ (hits / flagged - among_others)) / positive.weight


def _figures(scores: ScoresByClass, scorer: Scorer) -> dict[str, Estimate]:
    ranks = RankStatistics(scores, scorer)
    return {"roc_auc": ranks.roc_auc(), "average_precision": ranks.average_precision()}


def _thinned(scores: ScoresByClass) -> ScoresByClass:
    """The positives' scores, each raised to the next cut. Those at the ends, which sway the figures most, stay."""
    positive, last = scores.positive, len(scores.positive) - 1
    if last < 2 * _CUTS:
        return scores
    from_end = np.geomspace(1, last / 2, _CUTS // 2) - 1
    places = np.concatenate([from_end, np.linspace(0, last, _CUTS), last - from_end]).round().astype(int)
    cuts = np.unique(positive.values[places])
    sums = {name: np.diff(positive.at_most(cuts, name), prepend=0) for name in ("rows", "weight", "square")}
    return ScoresByClass(scores.negative, Ordered(cuts, sums))
