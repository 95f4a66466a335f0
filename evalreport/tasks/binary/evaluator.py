"""A binary classifier's figures, at the threshold in use and over all thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import NOT_GIVEN, Evaluation, cost_figures
from evalreport.analysis.evaluator import AuditContext
from evalreport.analysis.misuse.copied_rows import MemorisedClass
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.pending.outputs import Outputs
from evalreport.analysis.shift import Shift, shift_of_numbers
from evalreport.analysis.skill import Skill
from evalreport.core.messages import say, word
from evalreport.core.result import Alternative, Figure, Note, Point, Series, Threshold
from evalreport.data.model import Model
from evalreport.data.ordered import ScoresByClass
from evalreport.data.parallel import cached_per_object
from evalreport.data.rows import Array, Dataset
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.counts import Counts
from evalreport.stats.drift import decile_psi, deciles, psi
from evalreport.stats.estimate import Estimate, Influence, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.tasks.binary import curves, readings, skill, stored_predictions
from evalreport.tasks.binary.conventions import BinaryConventions
from evalreport.tasks.binary.options import BinaryOptions
from evalreport.tasks.binary.outputs import ScoreReader, own_metric_readers
from evalreport.tasks.binary.oversampling import memorised_class
from evalreport.tasks.binary.risks.groups import Recalibrated, with_backtest
from evalreport.tasks.binary.risks.stability import NO_TRAIN_ROWS, with_gini_change
from evalreport.tasks.binary.thresholds.advice import Recommendation
from evalreport.tasks.binary.thresholds.choice import Choice, Thresholds
from evalreport.tasks.binary.thresholds.costs import BinaryCosts
from evalreport.tasks.binary.thresholds.cutoffs import cutoff_table
from evalreport.tasks.binary.thresholds.policies import Policy, deployed_figures, net_benefit, priced_policies
from evalreport.tasks.binary.work_queue import queue_figures
from evalreport.tasks.classification.chance import always, chance
from evalreport.tasks.classification.estimator import ClassifierEstimator
from evalreport.tasks.classification.evaluator import (
    NOT_PROBABILITIES,
    Advice,
    ClassificationEvidence,
    ClassifierEvaluator,
)
from evalreport.tasks.classification.probabilities import Probabilities
from evalreport.tasks.top_k import TopOptions


class BinaryEvaluator(ClassifierEvaluator):
    """Class 1 is the positive one. A model with predictions and no scores has no `thresholds`."""

    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        self.options = self.config.of(BinaryOptions)
        self.costs = BinaryCosts(self.options)
        self.thresholds = thresholds = Thresholds(self.table, model, context.leaks) if model.score else None
        self.used, self.recommended = (thresholds.used, thresholds.recommended) if thresholds else (None, None)
        train = thresholds.partition_scores.get("train") if thresholds else None
        self._train_deciles = deciles(train) if train else None
        self._rules_in_use = {partition: self.rule(partition) for partition in self.table.partitions}

    # Deciding

    def at_cut(self, cut: float) -> Influence:
        column = self.model.score or ""
        return lambda rows: rows[column] >= cut

    def rule(self, partition: str, choice: Choice | None = None, by_fold: bool = False) -> Influence | None:
        """How rows are decided: by default, as they are in use."""
        if self.thresholds:
            return self.thresholds.rule(partition, choice, by_fold)
        return itemgetter(self.model.prediction) if self.model.prediction else None

    def at_half(self, evaluation: Evaluation[Any]) -> Evaluation[ClassificationEvidence] | None:
        """The same rows' decisions at a probability of 0.5, without intervals. None where there is no such cut."""
        if not (self.thresholds and self.model.scale.is_probability):
            return None
        counts = self.count(evaluation.data, self.at_cut(self.model.scale.cut(0.5)))
        estimates = self.figures_of_counts(counts, evaluation.data) if counts.total else {}
        figures = {name: IntervalEstimate(estimate) for name, estimate in estimates.items()}
        return Evaluation(evaluation.data, ClassificationEvidence(counts, {}), figures)

    # The figures

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[ClassificationEvidence]:
        return self._evaluated(data, self._rules_in_use[partition])

    def evaluate_fold(self, data: Dataset, partition: str) -> Evaluation[ClassificationEvidence]:
        return self._evaluated(data, self.rule(partition, by_fold=True))

    def evaluate_partition(self, partition: str) -> Evaluation[ClassificationEvidence]:
        scores = self.thresholds.partition_scores[partition] if self.thresholds else None
        evaluation = self._evaluated(self.table.partitions[partition], self._rules_in_use[partition], scores)
        evaluation = self._with_queues(evaluation, scores) if scores else evaluation
        source = self.used.source if self.used else None
        chosen_on = self.options.threshold_chosen_on if source in ("given", "stored") else source
        return replace(evaluation, optimistic=partition == chosen_on)

    def _with_queues(
        self, evaluation: Evaluation[ClassificationEvidence], scores: ScoresByClass
    ) -> Evaluation[ClassificationEvidence]:
        """Adds the figures at each --top-k. Those at the first are also the ones that name no k."""
        column, lengths = self.model.score or "", self.config.of(TopOptions).top_k
        estimates = {
            (name, Point("k", k)): estimate
            for k in lengths
            for name, estimate in queue_figures(scores, column, evaluation.rows, k).items()
        }
        by_point = with_intervals(estimates, evaluation.data, self.specs)
        main = {name: figure for (name, point), figure in by_point.items() if point.value == lengths[0]}
        return replace(evaluation, figures={**evaluation.figures, **main}, by_point=by_point)

    def _evaluated(
        self, data: Dataset, rule: Influence | None, scores: ScoresByClass | None = None
    ) -> Evaluation[ClassificationEvidence]:
        counts = self.count(data, rule or always(0))
        evidence = ClassificationEvidence(counts, {})
        if not counts.total:
            return self.weightless_evaluation(data, evidence)
        estimates = {"positives": Estimate(float(counts.support[1])), "prevalence": _prevalence(counts)}
        if rule:
            estimates |= self.figures_of_counts(counts, data)
        elif self.options.has_decision_costs:
            estimates |= cost_figures(undefined(NOT_GIVEN["predictions"]), 1)
        if self.thresholds:
            scores, scorer = scores or self.thresholds.scores(data), Scorer(self.thresholds.column)
            calibration = Calibration(scores, self.model.scale, scorer) if self.model.scale.is_probability else None
            evidence = ClassificationEvidence(counts, {1: scores}, calibration)
            estimates |= self._figures_of_ranks(scores, self.thresholds, data)
            estimates |= calibration.estimates(data) if calibration else self._lacking_probabilities()
        evaluation = self.evaluation_of(data, evidence, estimates, self.readers_of(rule))
        return with_backtest(evaluation) if self.options.grade else evaluation

    @cached_per_object
    def partitions(self) -> dict[str, Evaluation[ClassificationEvidence]]:
        return with_gini_change(super().partitions)

    @cached_property
    def recalibrated(self) -> Recalibrated | None:
        """The smooth calibration curve of the test rows."""
        return Recalibrated.of(self.evaluation)

    def figures_of_counts(self, counts: Counts, data: Dataset) -> dict[str, Estimate]:
        estimates = counts.binary() | {"net_benefit": net_benefit(counts, self.used, self.model.scale)}
        if self.abstain:
            estimates |= counts.answers()
        if self.options.has_decision_costs:
            estimates |= cost_figures(self.costs.per_row(counts, data), counts.total)
        if self.options.prevalence:
            estimates |= deployed_figures(estimates, counts, data, self.costs, self.options.prevalence)
        return estimates

    def _figures_of_ranks(self, scores: ScoresByClass, thresholds: Thresholds, data: Dataset) -> dict[str, Estimate]:
        ranks = RankStatistics(scores, Scorer(thresholds.column))
        auc, stability = ranks.roc_auc(), undefined(NO_TRAIN_ROWS)
        if self._train_deciles is not None:
            train = thresholds.partition_scores["train"]
            stability = Estimate(decile_psi(train, self._train_deciles, scores, data, thresholds.column))
        estimates = {"roc_auc": auc, "gini": auc.scaled(2, -1), "average_precision": ranks.average_precision()}
        return estimates | {"ks": ranks.ks(), "psi": stability}

    def _lacking_probabilities(self) -> dict[str, Estimate]:
        names = (name for name in self.task.reported if self.specs[name].needs == "probabilities")
        return dict.fromkeys(names, undefined(NOT_PROBABILITIES))

    def figures_of_constant(self, counts: Counts, prior: Array) -> dict[str, Estimate]:
        estimates = {"brier": counts.mean(lambda label, _: (1 - prior[label]) ** 2)}
        if counts.support.all():
            estimates |= {"roc_auc": chance(0.5), "gini": chance(0.0), "ks": chance(0.0)}
            estimates["average_precision"] = _prevalence(counts)
        return estimates

    def readers_of(self, decide: Influence | None, prior: Array | None = None) -> Readers:
        return own_metric_readers(self.model, decide, prior)

    # What else the result stores

    @property
    def positive_class(self) -> str:
        return self.table.classes[1]

    def threshold_entries(self) -> list[Threshold]:
        return self.thresholds.entries() if self.thresholds else []

    @cached_property
    def policies(self) -> dict[str, Policy]:
        """Each way of deciding, priced on the test rows: the recommended threshold first, or else the rule in use."""
        return priced_policies(self)

    def alternatives(self) -> list[Alternative]:
        if self.abstain or not (self.used or self.model.prediction):
            return []
        return [policy.as_alternative(self.model.name, name) for name, policy in self.policies.items()]

    def series(self) -> Iterator[Series]:
        yield from super().series()
        if self.thresholds:
            for chart in curves.charts(self.thresholds, self.evaluation, self.recalibrated):
                yield self.series_of(chart.kind, chart.partition, chart.columns)
            yield self._cutoffs(self.thresholds)

    def _cutoffs(self, thresholds: Thresholds) -> Series:
        """The cut-off table, on the rows that choose the threshold, or else on the test rows."""
        if thresholds.chooser:
            partition, scores, cost = thresholds.chooser, thresholds.choosing_scores, thresholds.unflagged_cost
        else:
            partition = self.table.eval_partition
            scores = thresholds.partition_scores[partition]
            cost = self.policies["none"].figures["cost"].value if self.has_costs else np.nan
        return self.series_of("cutoffs", partition, cutoff_table(thresholds, scores, cost))

    def notes(self) -> Iterator[Note]:
        if self.thresholds and (note := self.thresholds.note):
            yield self.note_of("threshold", note)
        yield from (self.note_of("reading", text) for text in readings.readings(self.partitions, self.thresholds))

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float:
        if not self.thresholds:
            return psi(reference.evidence.counts.predicted, later.evidence.counts.predicted)
        before, after = reference.evidence.class_scores[1], later.evidence.class_scores[1]
        return decile_psi(before, deciles(before), after, later.data, self.thresholds.column)

    # Before the labels come

    @property
    def outputs(self) -> Outputs:
        """Pending rows are in no fold, so they are decided at the one threshold in use."""
        model, used = self.model, self.used
        is_cut = used and used.source != "stored"
        decide = self.at_cut(used.cut) if used and is_cut else super().outputs.decide
        score = (lambda rows: model.scale.sign * rows[model.score or ""]) if model.score else None
        return Outputs(model.lacking, score, decide, flagged=1)

    def estimate(self, labelled: Dataset, unlabelled: Dataset) -> dict[str, Figure]:
        column, scale = self.model.score, self.model.scale
        if not column:
            return {}
        offset = scale.offset if scale.is_probability else 0
        scores = {1: lambda rows: rows[column] + offset}
        design_effect = self.evaluation["prevalence"].design_effect
        estimator = ClassifierEstimator(scores, self.outputs.decide, scale.is_probability, design_effect)
        return estimator.figures(labelled, unlabelled, self.specs)

    # What checks, claims and comparisons ask

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        return skill.skills(evaluation, self.specs)

    def shift_of_outputs(self, first: Evaluation[Any], second: Evaluation[Any]) -> Shift:
        if not self.thresholds:
            return super().shift_of_outputs(first, second)
        scores = [evaluation.evidence.class_scores[1] for evaluation in (first, second)]
        return shift_of_numbers((first.data, second.data), scores, self.thresholds.column, word("scores"))

    @property
    def criteria(self) -> Sequence[str]:
        """What the threshold serves chooses the model too. F1 would not see a refusal of a negative row."""
        if self.abstain:
            return ("balanced_accuracy", "accuracy")
        by_objective = {"f1": ("f1", "roc_auc"), "youden": ("balanced_accuracy", "roc_auc")}
        return by_objective.get(self.options.objective or "", super().criteria)

    @property
    def runs_backwards(self) -> bool:
        return self.evaluation["roc_auc"].high < 0.5

    @property
    def conventions(self) -> Conventions:
        return BinaryConventions(self)

    @property
    def output_reader(self) -> ScoreReader | None:
        return ScoreReader(self.model.score, self.model.scale) if self.model.score else None

    def memorised_class(self) -> MemorisedClass | None:
        scores = self.all_class_scores()
        return memorised_class(scores[0], scores[1:]) if len(scores) > 1 and "train" in self.partitions else None

    @property
    def states_real_mix(self) -> bool:
        return bool(self.options.prevalence)

    @property
    def has_costs(self) -> bool:
        return self.options.has_decision_costs

    @property
    def decides_by_probability(self) -> bool:
        """The cut in use, or the recommended one, is the probability at which the costs break even."""
        break_even = self.costs.break_even()
        cuts = [choice.cut + self.model.scale.offset for choice in (self.used, self.recommended) if choice]
        return bool(break_even and any(abs(cut - break_even) <= 0.01 * break_even for cut in cuts))

    def advice(self) -> Advice | None:
        if not (self.recommended and self.used):
            return None
        if self.used == self.recommended:
            return Advice(say("The recommended threshold is the one in use."), None)
        recommendation = Recommendation(self.alternatives(), dict(self.config))
        return Advice(recommendation.what_to_do(), self.policies["used"].saving)

    def class_aucs(self) -> dict[int, IntervalEstimate]:
        return {1: self.evaluation["roc_auc"]} if self.thresholds else {}

    def all_class_scores(self) -> list[ScoresByClass]:
        return list(self.thresholds.partition_scores.values()) if self.thresholds else []

    def probabilities(self) -> Iterator[Probabilities]:
        if calibration := self.evaluation.evidence.calibration:
            yield Probabilities(self, say("The probabilities"), calibration.scores, calibration.scorer)

    def stray_predictions(self, rounding: float) -> int:
        assert self.thresholds
        return stored_predictions.stray_predictions(self.thresholds, rounding)

    def auc_as_confidence(self) -> float:
        """The test rows' ROC AUC, were the score the probability of whichever class is stored as predicted."""
        assert self.thresholds
        return stored_predictions.auc_as_confidence(self.thresholds)


def _prevalence(counts: Counts) -> Estimate:
    return counts.mean(lambda label, _: label * 1.0)
