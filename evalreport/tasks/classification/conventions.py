"""How other tools, and hurried authors, compute any classifier's figures."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions, Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.core.rules import ClaimRule
from evalreport.stats.counts import NONE_FLAGGED, RATES, Counts

AS_ZERO = say("It holds with an undefined figure counted as 0, as scikit-learn does.")


def both_ways(pairs: dict[str, str]) -> dict[str, str]:
    return pairs | {second: first for first, second in pairs.items()}


# What each metric becomes when labels and predictions change places.
_SWAPPED = both_ways({"precision": "recall", "specificity": "npv", "precision_macro": "recall_macro"})


def average_with_zeros(evaluation: Evaluation[Any], rate: str, weighted: bool) -> float:
    """The average over the classes that occur or are predicted, as with scikit-learn's `zero_division=0`."""
    if not evaluation["accuracy"]:
        return math.nan
    counts: Counts = evaluation.evidence.counts
    present = np.flatnonzero(counts.support + counts.predicted)
    rates = np.nan_to_num([counts.rate(rate, code).value for code in present.tolist()])
    return float(np.average(rates, weights=counts.support[present] if weighted else None))


def or_zero(evaluation: Evaluation[Any], name: str) -> Variant:
    """A figure of decisions, with 0 where it is undefined."""
    value = evaluation[name].value
    return Variant(0.0 if evaluation["accuracy"] and math.isnan(value) else value, (AS_ZERO,))


def auc_of_decisions(rule: ClaimRule, evaluation: Evaluation[Any]) -> Slip:
    """The ROC AUC of hard predictions is their balanced accuracy."""
    note = say("{claim:typed} is the AUC of hard predictions, not of the scores.", claim=rule.written)
    return Slip(evaluation["balanced_accuracy"].value, note, needs_the_figure=False)


class ClassifierConventions(Conventions):
    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        rate, _, average = rule.metric.partition("_")
        if rule.metric == "mcc":
            yield or_zero(evaluation, rule.metric)
        if rate in RATES and average in ("macro", "weighted"):
            yield Variant(average_with_zeros(evaluation, rate, average == "weighted"), (AS_ZERO,))

    def rescaled(self, name: str, variant: Variant) -> Iterator[Variant]:
        if name == "log_loss":
            yield variant.then(variant.value / math.log(2), say("It holds in bits, with logarithms to base 2."))

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        name, claim = rule.metric, rule.written
        if name in _SWAPPED:
            yield Slip(self.figure(self.evaluation, _SWAPPED[name]), self._swapped(rule))
        yield from super().slips(rule)
        if name.startswith("roc_auc"):
            yield auc_of_decisions(rule, self.evaluation)
        if self.evaluation["answer_rate"]:
            note = say("{claim:typed} is what dropping the refusals gives.", claim=claim)
            yield Slip(self._without_refusals(name), note)
        yield from self.own_slips(rule)
        base = name.removesuffix("_macro").removesuffix("_weighted")
        for other in (f"{base}_macro", f"{base}_weighted", base, *(["accuracy"] if base in RATES else [])):
            if other in self.specs:
                title = self.specs[other].title
                note = say("{claim:typed} is another average: the {other:word}.", claim=claim, other=title)
                yield Slip(self.figure(self.evaluation, other), note)

    def _without_refusals(self, name: str) -> float:
        counts: Counts = self.evaluation.evidence.counts
        confusion, (rate, _, average) = counts.confusion.answered(), name.partition("_")
        if not confusion.weight.any():
            return math.nan
        counts = Counts(confusion, counts.decide)
        if rate in RATES and (average or confusion.classes > 2):
            return counts.average(rate, weighted=average == "weighted").value
        figures = counts.binary() if confusion.classes == 2 else counts.overall()
        return figures[name].value if name in figures else math.nan

    def _swapped(self, rule: ClaimRule) -> Text:
        other = self.specs[_SWAPPED[rule.metric]].title
        return say(
            "{claim:typed} is the {other:word}; the arguments were probably swapped.", claim=rule.written, other=other
        )

    def class_figure(self, evaluation: Evaluation[Any], name: str, code: int) -> float:
        if name == "support" and evaluation.has_figures:
            return float(evaluation.evidence.counts.support[code])
        if name in RATES and evaluation["accuracy"]:
            return evaluation.evidence.counts.rate(name, code).value
        return super().class_figure(evaluation, name, code)

    def class_definitions(self, rule: ClaimRule, evaluation: Evaluation[Any], code: int) -> Iterator[Variant]:
        value = self.class_figure(evaluation, rule.metric, code)
        is_zero = math.isnan(value) and rule.metric in RATES and evaluation["accuracy"]
        yield Variant(0.0, (AS_ZERO,)) if is_zero else Variant(value)

    def class_slips(self, rule: ClaimRule, code: int) -> Iterator[Slip]:
        if rule.metric in _SWAPPED:
            yield Slip(self.class_figure(self.evaluation, _SWAPPED[rule.metric], code), self._swapped(rule))
        yield from super().class_slips(rule, code)

    def own_slips(self, rule: ClaimRule) -> Iterator[Slip]:
        """Those of one kind of classifier, which are likelier than another average."""
        return iter(())

    def is_refuted(self, reason: str) -> bool:
        """A model that flags nothing lacks no input: it has no precision."""
        return reason == NONE_FLAGGED
