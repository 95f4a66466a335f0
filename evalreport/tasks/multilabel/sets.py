"""Counts a multilabel classifier's decisions: label by label, and by each row's whole set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.messages import word
from evalreport.data.confusion import Confusion
from evalreport.data.moments import Moments
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.counts import RATES, Counts
from evalreport.stats.estimate import Estimate, Influence, mean_of, of_means, undefined
from evalreport.tasks.multilabel.binding import truth_key

_NO_LABELS = word("no row has a label, or is predicted one")


def count_labels(data: Dataset, rules: Sequence[Influence]) -> list[Counts]:
    """Each label's two-by-two table, in one pass. A rule marks the rows that are predicted its label."""

    def confusions(rows: Rows) -> tuple[Confusion, ...]:
        return tuple(Confusion.of(2, rows[truth_key(code)], rule(rows), rows.weight) for code, rule in enumerate(rules))

    return [Counts(found, rules[code], truth_key(code)) for code, found in enumerate(data.reduce(confusions))]


def figures_of_sets(data: Dataset, rules: Sequence[Influence]) -> dict[str, Estimate]:
    """The figures that follow from how many labels each row has, is predicted, and both."""
    labels = len(rules)

    def sizes(rows: Rows) -> Array:
        found = np.zeros((3, len(rows)), np.int16)
        for code, rule in enumerate(rules):
            has, gets = rows[truth_key(code)], rule(rows)
            found[0] += has
            found[1] += gets
            found[2] += has & gets
        return found

    def terms(rows: Rows) -> Mapping[str, Array]:
        true, predicted, hits = rows.derived(sizes).astype(float)
        either, wrong = true + predicted, true + predicted - 2 * hits
        by_row = {"f1": 2 * hits / np.maximum(either, 1), "any": either > 0, "exact": wrong == 0}
        return {"true": true, "predicted": predicted, "hits": hits, "wrong": wrong / labels} | by_row

    moments = data.reduce(lambda rows: Moments.of(rows, terms))

    def ratio(numerator: str, **factors: float) -> Estimate:
        base = sum(factor * moments.mean(name) for name, factor in factors.items())
        if not base:
            return undefined(word("no row is predicted any label") if moments.mean("true") else _NO_LABELS)
        value = min(1.0, moments.mean(numerator) / base)
        slopes = {name: -value * factor / base for name, factor in factors.items()} | {numerator: 1 / base}
        return replace(of_means(moments, terms, value, **slopes), size=moments.size * min(1, base))

    means = {"accuracy": "exact", "hamming_loss": "wrong", "cardinality": "true", "predicted_cardinality": "predicted"}
    estimates = {name: mean_of(moments, terms, term) for name, term in means.items()}
    for name, (of_true, of_predicted) in RATES.items():
        estimates[f"{name}_micro"] = ratio("hits", true=of_true, predicted=of_predicted)
    return estimates | {"f1_samples": ratio("f1", any=1), "hamming_accuracy": estimates["hamming_loss"].scaled(-1, 1)}
