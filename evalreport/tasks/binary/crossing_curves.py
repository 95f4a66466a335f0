"""Two models' recall when each flags equally many rows."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evalreport.data.rows import Array, Rows
from evalreport.tasks.binary.curves import recall_at

if TYPE_CHECKING:  # an audit of any task loads the check that calls this
    from evalreport.tasks.binary.evaluator import BinaryEvaluator

_RECALLS = np.array([0.15, 0.3, 0.45, 0.6, 0.75, 0.85, 0.93])  # about where the models are compared


class Lead(NamedTuple):
    flagged: float  # the share of the test rows
    gap: float  # the first model's recall minus the second's
    error: float  # its standard error, from the positives that just one of them finds, as in McNemar's test


def recall_leads(first: "BinaryEvaluator", second: "BinaryEvaluator") -> list[Lead]:
    both = [evaluator.evaluation.evidence.class_scores[1] for evaluator in (first, second)]
    one_column, other_column = first.model.score or "", second.model.score or ""
    shares = np.mean([one.at_least(one.positive.quantiles(1 - _RECALLS)) / one.weight for one in both], axis=0)
    (one_recall, one_cuts), (other_recall, other_cuts) = (recall_at(scores, shares) for scores in both)

    def discordant(rows: Rows) -> Array:
        positives = rows.take(np.flatnonzero(rows["label"]))
        differ = (positives[one_column] >= one_cuts[:, None]) != (positives[other_column] >= other_cuts[:, None])
        return (positives.weighted(differ) ** 2).sum(axis=1)

    variances = first.evaluation.data.reduce(discordant) * first.evaluation["roc_auc"].design_effect
    errors = np.sqrt(variances) / both[0].positive.weight
    return [Lead(*lead) for lead in zip(shares, one_recall - other_recall, errors, strict=True)]
