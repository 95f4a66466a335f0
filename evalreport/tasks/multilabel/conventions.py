"""What else a figure that is claimed for a multilabel classifier may mean."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from evalreport.analysis.claims.conventions import Conventions, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import say
from evalreport.core.rules import ClaimRule
from evalreport.stats.counts import RATES
from evalreport.tasks.classification.conventions import AS_ZERO


class MultilabelConventions(Conventions):
    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        """A bare `f1` or `auc` is the macro average."""
        return evaluation[name if name in evaluation.figures else f"{name}_macro"].value

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        name = rule.metric
        yield from super().definitions(rule, evaluation)
        for other in (f"{name}_micro", f"{name}_weighted", f"{name}_samples"):
            if other in self.specs:
                yield Variant(
                    evaluation[other].value, (say("It holds as the {name:word}.", name=self.specs[other].title),)
                )
        rate, _, average = name.partition("_")
        if rate in RATES and average in ("", "macro", "weighted"):
            yield Variant(_with_zeros(evaluation, rate, float if average == "weighted" else lambda _: 1), (AS_ZERO,))
        if rate in RATES and average in ("", "macro") and 0 in evaluation.evidence.label_rows:
            note = say("It holds over just the labels that some row has, with an undefined figure as zero.")
            yield Variant(_with_zeros(evaluation, rate, lambda support: support > 0), (note,))
        if name == "f1_samples":
            yield from _over_all_rows(evaluation)
        if name == "accuracy":
            is_vague = not any(term in rule.name.casefold() for term in ("subset", "exact"))
            note = say("It is the Hamming accuracy, of single labels, not the share of rows with every label right.")
            yield Variant(evaluation["hamming_accuracy"].value, (note,), holds=is_vague)


def _with_zeros(evaluation: Evaluation[Any], name: str, weight_of: Callable[[float], float]) -> float:
    """The average as scikit-learn has it, where a label whose figure is undefined counts as zero.

    `weight_of` gives a label's weight from its support.
    """
    counts = evaluation.evidence.counts
    if not evaluation["hamming_loss"]:
        return math.nan
    weights = [weight_of(float(one.support[1])) for one in counts]
    rates = (one.rate(name, 1) for one in counts)
    total = sum(weight * rate.value for weight, rate in zip(weights, rates, strict=True) if not rate.reason)
    return total / sum(weights) if any(weights) else math.nan


def _over_all_rows(evaluation: Evaluation[Any]) -> Iterator[Variant]:
    """F1 by row, where a row that has no label and is predicted none counts as 0 or as 1."""
    f1, share = evaluation["f1_samples"].value, 1 - evaluation.evidence.empty_share(evaluation.data)
    for value in (0, 1):
        note = say("It holds if a row with no label and no prediction counts as {value:int}.", value=value)
        yield Variant(f1 * share + value * (1 - share), (note,))
