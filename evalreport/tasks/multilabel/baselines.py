"""Rules that predict the same labels for every row, each the hardest of its kind to beat in some figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.data.rows import Array, Dataset
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, Influence
from evalreport.tasks.classification.chance import chance
from evalreport.tasks.multilabel import averages
from evalreport.tasks.multilabel.metrics import BASELINES
from evalreport.tasks.multilabel.sets import figures_of_sets


def constant_figures(data: Dataset, counts: Sequence[Counts], shares: Array) -> dict[str, dict[str, Estimate]]:
    """By baseline, its figures on these rows. `shares` are the labels' prevalences on the rows that it learns from."""
    every = [Counts(one.confusion.always(1), constant(True), one.label) for one in counts]
    common, majority = (
        figures_of_sets(data, list(map(constant, one))) for one in (best_for_micro_f1(shares), shares > 0.5)
    )
    # Predicting every label is known to find them all, so its averages need no allowance for rare labels.
    of_every = {name: replace(estimate, classes=None) for name, estimate in averages.of_rates(every).items()}
    named = {
        baseline: {name: estimate for name, estimate in estimates.items() if BASELINES.get(name) == baseline}
        for baseline, estimates in {"common-labels": common, "every-label": of_every}.items()
    }
    named["majority"] = {name: majority[name] for name in ("accuracy", "hamming_loss", "hamming_accuracy")}
    if any(one.support.all() for one in counts):
        coin = ("balanced_accuracy", "roc_auc_macro", "roc_auc_weighted")
        named["majority"] |= dict.fromkeys(coin, chance(0.5))
        present = [averages.prevalence(one) for one in counts if one.support[1]]
        named["majority"]["average_precision_macro"] = averages.mean(present, counts).estimate
    return named


def best_for_micro_f1(shares: Array) -> Array:
    """Marks the commonest labels, as many as give the best micro F1 when every row is predicted them."""
    ordered = np.sort(shares)[::-1]
    f1 = 2 * np.cumsum(ordered) / (np.arange(1, len(shares) + 1) + shares.sum())
    return shares >= ordered[f1.argmax()]


def constant(is_predicted: bool) -> Influence:
    return lambda rows: np.full(len(rows), is_predicted)
