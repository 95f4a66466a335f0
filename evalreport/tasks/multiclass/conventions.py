"""How other tools compute a multiclass classifier's figures."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import say, word
from evalreport.core.metrics import Metrics
from evalreport.core.rules import ClaimRule
from evalreport.data.coarse import scores_by_class
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Rows
from evalreport.stats.counts import RATES
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.tasks.classification.conventions import AS_ZERO, ClassifierConventions, average_with_zeros


class MulticlassConventions(ClassifierConventions):
    def __init__(
        self,
        partitions: Mapping[str, Evaluation[Any]],
        specs: Metrics,
        columns: Mapping[int, str],
        names: Sequence[str],
    ) -> None:
        """`columns` holds each class's probabilities, and `names` its name, by its code."""
        super().__init__(partitions, specs)
        self.columns, self.names = columns, names

    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        """A bare `f1` or `auc` is the macro average."""
        return evaluation[name if name in evaluation.figures else f"{name}_macro"].value

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        name, by_class = rule.metric, say("It holds as the average weighted by class.")
        yield from super().definitions(rule, evaluation)
        if f"{name}_weighted" in self.specs:
            yield Variant(evaluation[f"{name}_weighted"].value, (by_class,))
        if name in RATES:
            yield Variant(average_with_zeros(evaluation, name, weighted=False), (AS_ZERO,))
            yield Variant(average_with_zeros(evaluation, name, weighted=True), (by_class, AS_ZERO))
        if name in ("roc_auc", "roc_auc_macro"):
            area = self._one_against_one_auc(evaluation) if evaluation["roc_auc_macro"] else math.nan
            note = say("It is Hand and Till’s AUC, of each class against each other, not against the rest.")
            yield Variant(area, (note,), holds="ovr" not in rule.name.casefold())

    def why_undefined(self, name: str) -> str:
        if name == "kappa_quadratic" and name not in self.evaluation.figures:
            return word("it needs the classes’ order, as --class-order")
        return super().why_undefined(name)

    def own_slips(self, rule: ClaimRule) -> Iterator[Slip]:
        if rule.metric == "kappa_quadratic" and self.evaluation["accuracy"]:
            places = np.argsort(np.argsort(self.names)).astype(float)
            note = say("{claim:typed} is what the classes give in alphabetical order.", claim=rule.written)
            yield Slip(self.evaluation.evidence.counts.kappa_quadratic(places).value, note)

    def rescaled(self, name: str, variant: Variant) -> Iterator[Variant]:
        yield from super().rescaled(name, variant)
        if name == "brier":
            classes = self.evaluation.evidence.counts.confusion.classes
            yield variant.then(variant.value / 2, say("It holds halved, on a scale from 0 to 1."))
            yield variant.then(variant.value / classes, say("It holds as the mean over the classes."))

    def _one_against_one_auc(self, evaluation: Evaluation[Any]) -> float:
        """The mean over pairs of classes (Hand and Till, 2001): the macro AUC once every class has the same weight."""
        support = evaluation.evidence.counts.support
        class_weight = 1 / np.where(support > 0, support, 1)

        def balanced(code: int, column: str, rows: Rows) -> ScoresByClass:
            return ScoresByClass.of(rows["label"] == code, rows[column], rows.weighted(class_weight[rows["label"]]))

        return statistics.fmean(
            RankStatistics(scores_by_class(evaluation.data, partial(balanced, code, column)), Scorer(column))
            .roc_auc()
            .value
            for code, column in self.columns.items()
            if support[code]
        )
