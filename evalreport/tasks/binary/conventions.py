"""How other tools, and hurried authors, compute a binary classifier's figures."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from evalreport.analysis.claims.conventions import Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.core.rules import ClaimRule
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array
from evalreport.stats.counts import RATES
from evalreport.stats.thresholds.sweep import Sweep
from evalreport.tasks.binary.work_queue import queue_figures
from evalreport.tasks.classification.conventions import ClassifierConventions, auc_of_decisions, both_ways, or_zero

if TYPE_CHECKING:
    from evalreport.tasks.binary.evaluator import BinaryEvaluator

# What each metric becomes when the other class is taken as positive.
_MIRRORED = both_ways({"recall": "specificity", "precision": "npv", "fpr": "fnr"})
_AT_HALF = say("It holds at a threshold of {half}.", half=0.5)
_ROWS_FOR_EVERY_CUT = 200_000  # with more, only the cuts that could be best are tried


class BinaryConventions(ClassifierConventions):
    def __init__(self, evaluator: "BinaryEvaluator") -> None:
        super().__init__(evaluator.partitions, evaluator.specs)
        self.evaluator = evaluator

    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        """Averages over the two classes are not among the audit's figures, and are worked out here."""
        if self.k and (scores := evaluation.evidence.class_scores.get(1)):
            return queue_figures(scores, "", evaluation.rows, self.k)[name].value
        rate, _, average = name.rpartition("_")
        if average not in ("macro", "weighted"):
            return evaluation[name].value
        if rate in RATES and evaluation["accuracy"]:
            return evaluation.evidence.counts.average(rate, average == "weighted").value
        return evaluation[rate].value

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        name = rule.metric
        yield from self._of_decisions(rule, evaluation)
        if at_half := self._at_half_if_unstated(name, evaluation):
            yield from (variant.then(variant.value, _AT_HALF) for variant in self._of_decisions(rule, at_half))
        if name == "average_precision":
            area = _trapezoidal_pr_area(evaluation.evidence.class_scores[1]) if evaluation[name] else math.nan
            note = say("It is the area under the precision–recall curve by the trapezoidal rule, not the step sum.")
            yield Variant(area, (note,), holds=bool(re.search("(?i)au", rule.name)))  # it was called an area

    def _at_half_if_unstated(self, name: str, evaluation: Evaluation[Any]) -> Evaluation[Any] | None:
        """Where the threshold is of our choosing, the author's figures of decisions are probably at 0.5."""
        thresholds = self.evaluator.thresholds
        cut_is_ours = thresholds and not thresholds.is_deployed and self.specs[name].needs in ("predictions", "costs")
        return self.evaluator.at_half(evaluation) if cut_is_ours else None

    def class_figure(self, evaluation: Evaluation[Any], name: str, code: int) -> float:
        """The audit's own figures are the positive class's, and the ROC AUC is the same for both."""
        if name == "roc_auc" or (code == 1 and name in evaluation.figures):
            return evaluation[name].value
        return super().class_figure(evaluation, name, code)

    def class_definitions(self, rule: ClaimRule, evaluation: Evaluation[Any], code: int) -> Iterator[Variant]:
        yield from super().class_definitions(rule, evaluation, code)
        if at_half := self._at_half_if_unstated(rule.metric, evaluation):
            yield from (one.then(one.value, _AT_HALF) for one in super().class_definitions(rule, at_half, code))

    def class_slips(self, rule: ClaimRule, code: int) -> Iterator[Slip]:
        yield from super().class_slips(rule, code)
        if at_half := self.evaluator.at_half(self.evaluation):
            yield Slip(self.class_figure(at_half, rule.metric, code), _at_threshold(rule, 0.5))

    def _of_decisions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        if rule.metric in RATES:
            yield or_zero(evaluation, rule.metric)

    def rescaled(self, name: str, variant: Variant) -> Iterator[Variant]:
        yield from super().rescaled(name, variant)
        if name == "brier":
            yield variant.then(2 * variant.value, say("It holds as the sum over both classes, from 0 to 2."))

    def own_slips(self, rule: ClaimRule) -> Iterator[Slip]:
        name, evaluation = rule.metric, self.evaluation
        if name.startswith("roc_auc") and (at_half := self.evaluator.at_half(evaluation)):
            yield auc_of_decisions(rule, at_half)
        mirrored = {"roc_auc": 1 - evaluation["roc_auc"].value, "f1": evaluation.evidence.counts.rate("f1", 0).value}
        note = say(
            "{claim:typed} is the figure with the other class, {other:q}, as positive.",
            claim=rule.written,
            other=self.evaluator.table.class_names[0],
        )
        yield Slip(mirrored.get(name, evaluation[_MIRRORED.get(name, "")].value), note)

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        yield from super().slips(rule)
        if at_half := self.evaluator.at_half(self.evaluation):
            yield Slip(self.figure(at_half, rule.metric), _at_threshold(rule, 0.5))

    def long_shots(self, rule: ClaimRule) -> Iterator[Slip]:
        """The figure at its best threshold, or at any."""
        evaluator = self.evaluator
        if evaluator.thresholds and self.specs[rule.metric].needs == "predictions":
            scores, prices = self.evaluation.evidence.class_scores[1], evaluator.costs.prices
            few = self.evaluation.rows < _ROWS_FOR_EVERY_CUT
            cuts = scores.distinct() if few else Sweep.candidates(scores, prices, False)
            values = _at_each_cut(Sweep.at(cuts, scores, prices), rule.metric)
            if np.isfinite(values).any():
                for index in (np.nanargmax(values), np.nanargmin(np.abs(values - float(rule.value or 0)))):
                    threshold = evaluator.model.scale.threshold(float(cuts[index]))
                    yield Slip(float(values[index]), _at_threshold(rule, threshold))
        yield from super().long_shots(rule)


def _at_each_cut(sweep: Sweep, name: str) -> Array:
    curves = {
        "recall": sweep.recall,
        "precision": sweep.precision,
        "fpr": sweep.fpr,
        "specificity": 1 - sweep.fpr,
        "fnr": 1 - sweep.recall,
        "f1": sweep.objective_value("f1"),
        "accuracy": sweep.objective_value("accuracy"),
        "balanced_accuracy": (1 + sweep.objective_value("youden")) / 2,
    }
    return curves.get(name, np.array([]))


def _at_threshold(rule: ClaimRule, threshold: float | None) -> Text:
    return say(
        "{claim:typed} is the figure at another threshold, {threshold:cut}.", claim=rule.written, threshold=threshold
    )


def _trapezoidal_pr_area(scores: ScoresByClass) -> float:
    """As scikit-learn's `auc(recall, precision)`, whose curve starts at a precision of 1."""
    cuts = scores.distinct()[::-1]
    hits = scores.positive.at_least(cuts)
    recall, precision = np.append(0, hits / scores.positive.weight), np.append(1, hits / scores.at_least(cuts))
    return float(np.diff(recall) @ (precision[1:] + precision[:-1]) / 2)
