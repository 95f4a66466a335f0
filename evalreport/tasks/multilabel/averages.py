"""Means of the labels' own figures: macro averages, and those weighted by support.

A row's influence is summed over its labels before it is squared, which allows for labels that go together.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.core.messages import word
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.counts import RATES, Counts
from evalreport.stats.estimate import Estimate, linear, undefined
from evalreport.stats.macro_average import ClassFigures
from evalreport.tasks.classification.covariance import Average
from evalreport.tasks.multilabel.ranks import precision_bias

_ONE_SIDED = word("no row, or every row, has this class")


def prevalence(counts: Counts) -> Estimate:
    return counts.mean(lambda label, _: label * 1.0)


def balanced_accuracy(counts: Counts) -> Estimate:
    """Of one label."""
    return counts.average("recall", weighted=False) if counts.support.all() else undefined(_ONE_SIDED)


def of_rates(counts: Sequence[Counts]) -> dict[str, Estimate]:
    """The macro and the weighted precision, recall and F1."""
    found: dict[str, Estimate] = {}
    for name in RATES:
        rates = [one.rate(name, 1) for one in counts]
        found[f"{name}_macro"] = _macro(rates, counts, partial(ClassFigures.of_rates, name)).estimate
        found[f"{name}_weighted"] = mean(rates, counts, weighted=True).estimate
    return found


def of_decisions(counts: Sequence[Counts]) -> dict[str, Estimate]:
    """Those and the balanced accuracy, which is the mean of two recalls a label: of its rows, and of the rest."""
    balanced = mean(list(map(balanced_accuracy, counts)), counts).estimate
    if recalls := [one.rate("recall", side) for one in counts if one.support.all() for side in (0, 1)]:
        balanced = replace(balanced, classes=ClassFigures(*_columns(recalls)))
    return of_rates(counts) | {"balanced_accuracy": balanced}


def of_ranks(
    aucs: Sequence[Estimate], precisions: Sequence[Estimate], counts: Sequence[Counts], scores: Sequence[ScoresByClass]
) -> dict[str, Average]:
    """From each label's ROC AUC and average precision."""

    def of_precisions(values: Array, variances: Array, sizes: Array) -> ClassFigures:
        biases = np.array([precision_bias(one) for one in scores if len(one.positive)])
        return ClassFigures(values, variances * (1 - 1 / sizes), sizes, biases)

    return {
        "roc_auc_macro": _macro(aucs, counts, ClassFigures.of_aucs),
        "roc_auc_weighted": mean(aucs, counts, weighted=True),
        "average_precision_macro": _macro(precisions, counts, of_precisions),
    }


def _macro(
    parts: Sequence[Estimate], counts: Sequence[Counts], figures_of: Callable[[Array, Array, Array], ClassFigures]
) -> Average:
    """`figures_of` takes the values, variances and sizes of the labels whose figure is defined."""
    average = mean(parts, counts)
    if not average.parts:
        return average
    return replace(average, estimate=replace(average.estimate, classes=figures_of(*_columns(average.parts))))


def _columns(parts: Sequence[Estimate]) -> Array:
    return np.array([(part.value, part.variance, part.size) for part in parts]).T


def mean(parts: Sequence[Estimate], counts: Sequence[Counts], weighted: bool = False) -> Average:
    """The mean of a figure over the labels where it is defined: alike, or weighted by their support."""
    codes = [code for code, part in enumerate(parts) if not part.reason]
    weights = np.array([counts[code].support[1] / counts[code].total if weighted else 1.0 for code in codes])
    if not (total := weights.sum()):
        return Average(undefined(word("it is undefined for every class")))
    defined, shares = [parts[code] for code in codes], (weights / total).tolist()
    values = np.array([part.value for part in defined])
    value = float(np.clip(values @ shares, values.min(), values.max()))
    terms, slopes = defined, shares
    if weighted:  # a row also adds to its labels' part in the average
        terms = terms + [prevalence(counts[code]) for code in codes]
        slopes = slopes + ((values - value) / total).tolist()
    estimate = replace(
        linear(value, terms, slopes),
        size=min(counts[0].confusion.size, sum(part.size for part in defined)),
        left_out=tuple(sorted(set(range(len(parts))).difference(codes))),
        error_bound=max(part.error_bound or 0 for part in defined) or None,
    )
    return Average(estimate, defined, shares)
