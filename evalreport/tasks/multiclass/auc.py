"""The macro and the weighted mean of the classes' ROC AUCs, each against the rest."""

from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter

import numpy as np

from evalreport.core.messages import word
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Dataset
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, linear, undefined
from evalreport.stats.macro_average import ClassFigures
from evalreport.tasks.classification.covariance import Average, RowSample, shares_to_sample


def average_aucs(
    aucs: Mapping[int, Estimate], scores: Mapping[int, ScoresByClass], counts: Counts, data: Dataset, content: str
) -> dict[str, Estimate]:
    """Both means, over the classes whose AUC is defined. A large table's rows are sampled by the column `content`."""
    codes = [code for code, auc in aucs.items() if not auc.reason]
    if not codes:
        return dict.fromkeys(("roc_auc_macro", "roc_auc_weighted"), undefined(word("it is undefined for every class")))
    parts = [aucs[code] for code in codes]
    values, variances, sizes = np.array([(part.value, part.variance, part.size) for part in parts]).T
    auc_of_class, chances = np.zeros(len(counts.support)), np.ones(len(counts.support))
    auc_of_class[codes], chances[codes] = values, shares_to_sample([scores[code] for code in codes], len(data))

    even, shares = [1 / len(parts)] * len(parts), (counts.support[codes] / counts.total).tolist()
    macro = linear(float(values.mean()), parts, even)
    macro = replace(macro, size=float(sizes.sum()), classes=ClassFigures.of_aucs(values, variances, sizes))
    class_mix = counts.mean(lambda label, _: auc_of_class[label])  # the weighted mean varies with the classes' shares
    weighted = linear(min(1.0, float(values @ shares)), [*parts, class_mix], [*shares, 1.0])

    averages = {"roc_auc_macro": Average(macro, parts, even), "roc_auc_weighted": Average(weighted, parts, shares)}
    sample = RowSample(lambda rows: chances.take(rows["label"]), itemgetter(content))
    bound = max(part.error_bound or 0 for part in parts) or None
    left_out = tuple(sorted(set(range(len(auc_of_class))).difference(codes)))
    return {
        name: replace(estimate, left_out=left_out, error_bound=bound)
        for name, estimate in sample.with_variances(averages, data).items()
    }
