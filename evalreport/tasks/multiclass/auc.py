"""The macro and the weighted mean of the classes' ROC AUCs, each against the rest."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalreport.core.messages import word
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.data.sample import sampled
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, linear, undefined
from evalreport.stats.macro_average import ClassFigures

_SAMPLED_CELLS = 500_000
_LEAST_SAMPLED_ROWS = 20  # of a class
_SAMPLED_SCORES = 300  # the distinct ones of a class, since rows with equal scores are sampled together


def average_aucs(
    aucs: Mapping[int, Estimate], scores: Mapping[int, ScoresByClass], counts: Counts, data: Dataset, content: str
) -> dict[str, Estimate]:
    """Both means, over the classes whose AUC is defined.

    Each class's variance is exact. How the classes covary is read from the rows, or in a large table from a sample of
    each class's. The sample is picked by the column `content`, so that the order of the rows cannot matter.
    """
    codes = [code for code, auc in aucs.items() if not auc.reason]
    if not codes:
        return dict.fromkeys(("roc_auc_macro", "roc_auc_weighted"), undefined(word("it is undefined for every class")))
    parts = [aucs[code] for code in codes]
    values, variances, sizes = np.array([(part.value, part.variance, part.size) for part in parts]).T
    auc_of_class, chances = np.zeros(len(counts.support)), np.ones(len(counts.support))
    auc_of_class[codes] = values
    if len(data) * len(codes) > _SAMPLED_CELLS:
        chances[codes] = [_share_to_sample(scores[code], len(codes)) for code in codes]
    shares = np.array([np.full(len(parts), 1 / len(parts)), counts.support[codes] / counts.total])  # a row a mean
    class_mix = counts.mean(lambda label, _: auc_of_class[label])  # the weighted mean varies with the classes' shares
    influences = [part.influence for part in (*parts, class_mix) if part.influence]

    def squares(rows: Rows) -> tuple[Array, Array]:
        """Each mean's squared influence: of the classes together, and as if they were independent."""
        sample = sampled(rows, rows[content], chances.take(rows["label"]))
        scale = sample.weighted(chances[sample["label"]] ** -0.5)
        *by_class, of_mix = (scale * influence(sample) for influence in influences)
        together = shares @ np.array(by_class) + np.outer([0, 1], of_mix)
        return (together**2).sum(axis=1), shares**2 @ [one @ one for one in by_class]

    together, apart = data.reduce(squares)
    of_macro, of_weighted = (shares**2 @ variances * np.where(apart > 0, together / apart, 1)).tolist()
    macro_value, weighted_value = (shares @ values).clip(0, 1).tolist()
    macro = linear(macro_value, parts, shares[0].tolist())
    weighted = linear(weighted_value, [*parts, class_mix], [*shares[1], 1.0])
    bound = max(part.error_bound or 0 for part in parts) or None
    left_out = tuple(sorted(set(range(len(auc_of_class))).difference(codes)))
    classes = ClassFigures.of_aucs(values, variances, sizes)
    return {
        "roc_auc_macro": replace(
            macro, variance=of_macro, size=float(sizes.sum()), classes=classes, left_out=left_out, error_bound=bound
        ),
        "roc_auc_weighted": replace(weighted, variance=of_weighted, left_out=left_out, error_bound=bound),
    }


def _share_to_sample(scores: ScoresByClass, classes: int) -> float:
    """Of one class's rows. It is all of a rare class, and all of one whose scores are few and tied."""
    positive = scores.positive
    rows, wanted = positive.total("rows"), max(_LEAST_SAMPLED_ROWS, _SAMPLED_CELLS / classes**2)
    runs = np.diff(positive.before(positive.starts, "rows"))
    distinct = rows**2 / float(runs @ runs)  # Kish's effective number
    return min(1.0, max(wanted / rows, min(wanted, _SAMPLED_SCORES) / distinct))
