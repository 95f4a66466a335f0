"""A multilabel classifier's figures: the binary ones for each label, and those of all labels together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.features.loss import RowLoss, loss_of
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.pending.outputs import Outputs
from evalreport.analysis.shift import Shift
from evalreport.analysis.skill import Gain, Skill
from evalreport.analysis.targets import Target
from evalreport.core.messages import say, some
from evalreport.core.result import Note, Series, Threshold
from evalreport.data.model import Model
from evalreport.data.ordered import ScoresByClass
from evalreport.data.parallel import each
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.counts import RATES, Counts
from evalreport.stats.drift import psi
from evalreport.stats.estimate import Estimate, Influence
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.tasks.binary.options import BinaryOptions
from evalreport.tasks.classification import curves
from evalreport.tasks.classification.chance import gain_over_chance
from evalreport.tasks.classification.probabilities import Probabilities
from evalreport.tasks.multilabel import averages, ranks
from evalreport.tasks.multilabel.baselines import constant, constant_figures
from evalreport.tasks.multilabel.binding import prediction_key, truth_key
from evalreport.tasks.multilabel.conventions import MultilabelConventions
from evalreport.tasks.multilabel.evidence import MultilabelEvidence
from evalreport.tasks.multilabel.outputs import LabelReader, targets_of
from evalreport.tasks.multilabel.sets import count_labels, figures_of_sets
from evalreport.tasks.multilabel.shift import shift_of_labels
from evalreport.tasks.multilabel.skill import OF_DECISIONS, OF_SCORES, SkillMetrics, skill_like_all_labels, steady_skill
from evalreport.tasks.multilabel.thresholds import LabelThresholds, SharedThreshold

_MOST_LABELS_IN_GROUPS = 50  # with more, a slice or a fold has no figures for each label
_IN_GROUPS = (*RATES, "support", "roc_auc")


class MultilabelEvaluator(Evaluator[MultilabelEvidence]):
    """A model with stored sets and no scores has no `thresholds`."""

    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        self.options, self.codes = self.config.of(BinaryOptions), range(len(self.table.classes))
        is_streamed = any(data.is_coarse for data in self.table.partitions.values())
        cells = 0 if is_streamed else self.table.rows.used * len(self.codes)  # batches are on threads already
        self.thresholds = each(partial(LabelThresholds, self.table, model, context.leaks), model.probabilities, cells)

    @cached_property
    def shared_threshold(self) -> SharedThreshold:
        return SharedThreshold(self.thresholds)

    def rules(self, partition: str, by_fold: bool = False) -> list[Influence] | None:
        """How each label is decided. None where some label has neither a threshold nor stored predictions."""
        if not self.thresholds:
            return [itemgetter(prediction_key(self.model, code)) for code in self.codes]
        rules = [rule for one in self.thresholds if (rule := one.rule(partition, by_fold=by_fold))]
        return rules if len(rules) == len(self.codes) else None

    # The figures

    def evaluate_partition(self, partition: str) -> Evaluation[MultilabelEvidence]:
        scores = [one.partition_scores[partition] for one in self.thresholds]
        evaluation = self._evaluated(self.table.partitions[partition], self.rules(partition), scores, partition)
        sources = {one.used.source for one in self.thresholds if one.used}
        return replace(evaluation, optimistic=partition in (*sources, self.options.threshold_chosen_on))

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[MultilabelEvidence]:
        return self._of_group(data, self.rules(partition))

    def evaluate_fold(self, data: Dataset, partition: str) -> Evaluation[MultilabelEvidence]:
        return self._of_group(data, self.rules(partition, by_fold=True))

    def _of_group(self, data: Dataset, rules: list[Influence] | None) -> Evaluation[MultilabelEvidence]:
        """A group keeps only its figures and counts: every label's scores in every group would fill the memory."""
        found = self._evaluated(data, rules, [one.scores(data) for one in self.thresholds])
        data.release()
        overall = {name: figure.detached() for name, figure in found.figures.items()}
        return replace(found, figures=overall, by_class={key: one.detached() for key, one in found.by_class.items()})

    def _evaluated(
        self, data: Dataset, rules: list[Influence] | None, scores: Sequence[ScoresByClass], whole: str | None = None
    ) -> Evaluation[MultilabelEvidence]:
        """`whole` names the partition where the rows are all of one. Its labels then get more figures."""
        counts = count_labels(data, rules or [constant(False)] * len(self.codes))
        if not counts[0].total:
            return self.weightless_evaluation(data, MultilabelEvidence(counts))
        scorers = [one.scorer for one in self.thresholds]
        has_micro = bool(scores) and whole == self.table.eval_partition
        jobs: list[Callable[[], dict[str, Any]]] = [
            partial(ranks.of_pairs, data, scores, scorers) if has_micro else dict
        ]
        jobs += [partial(self._of_label, data, counts[code], code, bool(rules), scores, whole) for code in self.codes]
        micro, *labels = each(lambda job: job(), jobs, 0 if data.is_coarse else len(data) * len(jobs))
        by_label = {name: [label[name] for label in labels] for name in labels[0]}
        of_sets = figures_of_sets(data, [one.decide for one in counts])
        estimates = of_sets | averages.of_decisions(counts) if rules else {"cardinality": of_sets["cardinality"]}
        sample = ranks.sample_of(scores, scorers, len(data)) if scores else None
        if sample:
            means = averages.of_ranks(by_label["roc_auc"], by_label["average_precision"], counts, scores)
            estimates |= sample.with_variances(means | micro, data)
        evaluation = self.evaluation_of(data, None, estimates, self._readers(rules))
        shown = by_label if whole else _IN_GROUPS if len(counts) <= _MOST_LABELS_IN_GROUPS else ()
        by_class = {(name, code): by_label[name][code] for code in self.codes for name in shown if name in by_label}
        steady = steady_skill(evaluation, counts, by_label, self.skill_metrics, self.specs, sample)
        evidence = MultilabelEvidence(counts, steady)
        return replace(evaluation, evidence=evidence, by_class=with_intervals(by_class, data, self.specs))

    def _of_label(
        self,
        data: Dataset,
        counts: Counts,
        code: int,
        decides: bool,
        scores: Sequence[ScoresByClass],
        whole: str | None,
    ) -> dict[str, Estimate]:
        found = {"support": Estimate(float(counts.support[1])), "prevalence": averages.prevalence(counts)}
        if decides and whole:
            found |= counts.binary()
        elif decides:
            found |= {name: counts.rate(name, 1) for name in RATES}
            found["balanced_accuracy"] = averages.balanced_accuracy(counts)
        if scores:
            scorer = self.thresholds[code].scorer
            found |= ranks.of_label(scores[code], scorer)
            if whole == self.table.eval_partition and self.model.scale.is_probability:
                found |= Calibration(scores[code], self.model.scale, scorer).estimates(data)
        return found

    @property
    def skill_metrics(self) -> SkillMetrics:
        return OF_SCORES if self.thresholds else OF_DECISIONS

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        evaluation, shares = self.partitions[partition], self.training_evaluation(partition).evidence.shares
        found = constant_figures(evaluation.data, evaluation.evidence.counts, shares)
        return {name: self.baseline_of(evaluation.data, estimates) for name, estimates in found.items()}

    def _readers(self, rules: list[Influence] | None) -> Readers:
        """The user's own metrics get matrices, with a column for each label."""
        columns = {
            "label": [itemgetter(truth_key(code)) for code in self.codes],
            "prediction": rules,
            "probabilities": [itemgetter(key) for key in self.model.probabilities.values()],
        }
        return {name: _as_matrix(readers) for name, readers in columns.items() if readers}

    # What else the result stores

    def threshold_entries(self) -> list[Threshold]:
        return [entry.model_copy(update={"class_": one.name}) for one in self.thresholds for entry in one.entries()]

    def series(self) -> Iterator[Series]:
        partition = self.table.eval_partition
        for code in curves.hardest(self.class_aucs()):
            curve = curves.roc_and_precision(self.thresholds[code].partition_scores[partition])
            yield self.series_of("curve", partition, curve, self.table.classes[code])

    def notes(self) -> Iterator[Note]:
        by_label = zip(self.table.classes, self.evaluation.evidence.counts, strict=True)
        if invented := [name for name, counts in by_label if counts.predicted[1] and not counts.support[1]]:
            text = say(
                "Labels that are predicted, but that no test row has: {count:int} of {labels:int} ({names}). Each "
                "counts in the macro F1 as 0, and in the Hamming loss as one more label.",
                count=len(invented),
                labels=len(self.table.classes),
                names=some(invented, 3),
            )
            yield self.note_of("data", text)
        micro, macro = self.evaluation["f1_micro"].value, self.evaluation["f1_macro"].value
        if micro - macro > 0.1:
            text = say(
                "The common labels carry the micro F1 of {micro}: with every label counted alike it is {macro}.",
                micro=round(micro, 2),
                macro=round(macro, 2),
            )
            yield self.note_of("reading", text)
        shares, hamming = self.evaluation.evidence.shares, self.evaluation["hamming_loss"]
        if hamming and hamming.low > (least := float(np.minimum(shares, 1 - shares).mean())):
            text = say(
                "These decisions get more single labels wrong than a rule that ignores the inputs: a Hamming loss of "
                "{loss} against {baseline}. Thresholds that find rare labels often have that price.",
                loss=round(hamming.value, 3),
                baseline=round(least, 3),
            )
            yield self.note_of("reading", text)

    def class_rows(self, partition: str) -> list[int]:
        return self.partitions[partition].evidence.label_rows

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float:
        """The mean over labels of the PSI of their decisions."""
        pairs = zip(reference.evidence.counts, later.evidence.counts, strict=True)
        return float(np.mean([psi(before.predicted, after.predicted) for before, after in pairs]))

    @property
    def outputs(self) -> Outputs:
        """The mean of a row's scores. Stored sets alone have no number to watch."""
        keys = list(self.model.probabilities.values())
        return Outputs(self.model.lacking, (lambda rows: np.mean([rows[key] for key in keys], 0)) if keys else None)

    # What checks, claims and comparisons ask

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        skill = skill_like_all_labels(evaluation, self.evaluation, self.skill_metrics, self.specs)
        return {"overall": skill} if skill else {}

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        """In the macro ROC AUC or balanced accuracy. F1 would credit a model for knowing which labels are common."""
        name = self.skill_metrics.overall
        return [gain_over_chance(name, self.evaluation[name], 0.5, margin / 2)] if self.evaluation[name] else []

    def shifts(self, first: Evaluation[Any], second: Evaluation[Any], with_outputs: bool) -> list[Shift]:
        sides = [True, False] if with_outputs and first["hamming_loss"] else [True]
        return [shift_of_labels((first, second), self.table.classes, of_labels) for of_labels in sides]

    def targets(self) -> list[Target]:
        return targets_of(self.model, self.table.classes)

    def row_loss(self) -> RowLoss:
        return loss_of(self.targets(), self.evaluation.data, has_scores=bool(self.thresholds))

    @property
    def conventions(self) -> Conventions:
        return MultilabelConventions(self.partitions, self.specs)

    @property
    def output_reader(self) -> LabelReader | None:
        """It reads the labels that are commonest on the test rows."""
        rows = self.evaluation.evidence.label_rows
        codes = sorted(self.model.probabilities, key=lambda code: -min(rows[code], self.evaluation.rows - rows[code]))
        return LabelReader.of([self.thresholds[code] for code in codes], self.model.scale) if codes else None

    # What the checks that it shares with other classifiers ask

    stray_row_sums = None  # a row's probabilities need not sum to 1

    def class_aucs(self) -> dict[int, IntervalEstimate]:
        return {code: self.evaluation.by_class["roc_auc", code] for code in self.model.probabilities}

    def all_class_scores(self) -> list[ScoresByClass]:
        return [one.partition_scores[self.table.eval_partition] for one in self.thresholds]

    def probabilities(self) -> dict[str, Probabilities]:
        """By label. Empty where the scores are not probabilities."""
        return {
            one.name: Probabilities(self, say("The probabilities of {name:q}", name=one.name), scores, one.scorer)
            for one, scores in zip(self.thresholds, self.all_class_scores(), strict=True)
            if self.model.scale.is_probability
        }


def _as_matrix(readers: Sequence[Influence]) -> Influence:
    def matrix(rows: Rows) -> Array:
        return np.column_stack([read(rows) for read in readers]) * 1

    return matrix
