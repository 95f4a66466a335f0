"""A multiclass classifier's figures, and its decisions of least expected cost."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import NOT_GIVEN, Evaluation, cost_figures
from evalreport.analysis.evaluator import AuditContext
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.pending.outputs import Outputs
from evalreport.analysis.skill import Skill
from evalreport.core.messages import say, word
from evalreport.core.result import Alternative, Figure, Note, Series
from evalreport.data.model import Model
from evalreport.data.moments import Extent, Moments
from evalreport.data.ordered import ScoresByClass
from evalreport.data.parallel import each
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.counts import RATES, Counts
from evalreport.stats.drift import psi
from evalreport.stats.estimate import Estimate, Influence, mean_of, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.tasks.classification import curves
from evalreport.tasks.classification.chance import chance
from evalreport.tasks.classification.estimator import MOST_CLASSES, ClassifierEstimator
from evalreport.tasks.classification.evaluator import (
    NOT_PROBABILITIES,
    Advice,
    ClassificationEvidence,
    ClassifierEvaluator,
)
from evalreport.tasks.classification.probabilities import Probabilities
from evalreport.tasks.multiclass.auc import average_aucs
from evalreport.tasks.multiclass.conventions import MulticlassConventions
from evalreport.tasks.multiclass.decisions import count_strays, least_costly_class
from evalreport.tasks.multiclass.inputs import MulticlassBinding
from evalreport.tasks.multiclass.matching import Cycle, better_matching
from evalreport.tasks.multiclass.options import MulticlassOptions
from evalreport.tasks.multiclass.outputs import ProbabilityReader, row_sums

_PRICED = ("accuracy", "balanced_accuracy", "cost")
_MOST_CONFUSIONS = 2_500
_MOST_CALIBRATED_CLASSES = 30  # with more, only the predicted class's probability is tested
_FEW_CLASSES = 10  # with more, a slice or fold has figures for each class only if it has enough rows
_ROWS_A_CLASS = 3
_MOST_CLASSES_IN_GROUPS = 50  # with more, it never has


def _one_against_rest(code: int, column: str) -> Scorer:
    return Scorer(column, lambda rows: rows["label"] == code)


class MulticlassEvaluator(ClassifierEvaluator):
    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        likeliest = model.derived("likeliest")
        self.decide: Influence = itemgetter(model.prediction or likeliest)
        self.top_label = Scorer(model.derived("top"), lambda rows: rows[likeliest] == rows["label"])
        assert isinstance(self.table.binding, MulticlassBinding)
        self.cost_matrix: Array | None = self.table.binding.cost_matrix
        self.positions: Array | None = self.table.binding.positions
        partitions = self.table.partitions.values() if model.probabilities else ()
        self.row_sums = merged(
            [Extent(), *(data.reduce(partial(row_sums, model.probabilities)) for data in partitions)]
        )
        rounding = min(0.08, 0.0051 * len(model.probabilities))  # each may be rounded to two decimals
        sums_to_one = bool(self.row_sums) and self.row_sums.within(1 - rounding, 1 + rounding)
        self.is_probability = model.scale.is_probability and sums_to_one
        self.reader = ProbabilityReader(model.derived("squares"), model.probabilities, self.is_probability)

    @property
    def stray_row_sums(self) -> Extent | None:
        return None if self.is_probability else self.row_sums

    def evaluate_partition(self, partition: str) -> Evaluation[ClassificationEvidence]:
        return self._evaluated(self.table.partitions[partition], per_class=True)

    def evaluate(self, data: Dataset, partition: str) -> Evaluation[ClassificationEvidence]:
        """A group keeps only its figures and counts: every class's scores in every group would fill the memory."""
        classes = len(self.table.classes)
        has_enough_rows = classes <= _MOST_CLASSES_IN_GROUPS and len(data) >= _ROWS_A_CLASS * classes
        found = self._evaluated(data, per_class=classes <= _FEW_CLASSES or has_enough_rows)
        data.release()
        return Evaluation(
            data,
            ClassificationEvidence(found.evidence.counts, {}),
            {name: figure.detached() for name, figure in found.figures.items()},
            {key: figure.detached() for key, figure in found.by_class.items()},
        )

    def _evaluated(self, data: Dataset, per_class: bool) -> Evaluation[ClassificationEvidence]:
        counts = self.count(data, self.decide)
        if not counts.total:
            return self.weightless_evaluation(data, ClassificationEvidence(counts, {}))
        class_scores, aucs = self._ranked(data)
        estimates, calibration = self.figures_of_counts(counts, data), None
        if aucs:
            estimates |= average_aucs(aucs, class_scores, counts, data, self.reader.column)
            estimates |= self._means_of_probabilities(data)
        if self.is_probability:
            calibration = Calibration(self.top_label.scores(data), self.model.scale, self.top_label)
            estimates["ece"] = calibration.ece()
        evaluation = self.evaluation_of(data, ClassificationEvidence(counts, class_scores, calibration), estimates)
        by_class: dict[tuple[str, int], Estimate] = {}
        for code in range(len(self.table.classes) if per_class else 0):
            by_class |= {(name, code): counts.rate(name, code) for name in RATES}
            by_class["support", code] = Estimate(float(counts.support[code]))
            by_class["roc_auc", code] = aucs.get(code) or undefined(NOT_GIVEN["scores"])
        return replace(evaluation, by_class=with_intervals(by_class, data, self.specs))

    def figures_of_counts(self, counts: Counts, data: Dataset) -> dict[str, Estimate]:
        estimates, matrix = counts.overall(), self.cost_matrix
        for name in RATES:
            estimates |= {f"{name}_macro": counts.average(name, False), f"{name}_weighted": counts.average(name, True)}
        if self.positions is not None:
            estimates["kappa_quadratic"] = counts.kappa_quadratic(self.positions)
        if self.abstain:
            estimates |= counts.answers()
        if matrix is not None:
            estimates |= cost_figures(counts.mean(lambda label, predicted: matrix[label, predicted]), counts.total)
        return estimates

    def figures_of_constant(self, counts: Counts, prior: Array) -> dict[str, Estimate]:
        estimates = {"brier": counts.mean(lambda label, _: 1 - 2 * prior[label] + prior @ prior)}
        if np.count_nonzero(counts.support) > 1:
            estimates |= dict.fromkeys(("roc_auc_macro", "roc_auc_weighted"), chance(0.5))
        return estimates

    def _ranked(self, data: Dataset) -> tuple[dict[int, ScoresByClass], dict[int, Estimate]]:
        """Each class's sorted probabilities against the rest, and their ROC AUC."""
        scorers = {code: _one_against_rest(code, column) for code, column in self.model.probabilities.items()}
        cells = len(data) * len(scorers)
        in_memory = 0 if data.is_coarse else cells  # batches are on threads already
        sorted_scores = each(lambda scorer: scorer.scores(data, exact_at_deciles=False), scorers.values(), in_memory)
        scores = dict(zip(scorers, sorted_scores, strict=True))
        aucs = each(lambda code: RankStatistics(scores[code], scorers[code]).roc_auc(), scorers, cells)
        no_class = undefined(word("no row, or every row, has this class"))
        return scores, {code: no_class if auc.reason else auc for code, auc in zip(scorers, aucs, strict=True)}

    def _means_of_probabilities(self, data: Dataset) -> dict[str, Estimate]:
        """Top-k accuracy, log loss and the Brier score."""
        terms = self.reader.terms
        moments = data.reduce(lambda rows: Moments.of(rows, terms))
        lacking = dict.fromkeys(("log_loss", "brier", "ece"), undefined(NOT_PROBABILITIES))
        return lacking | {name: mean_of(moments, terms, name) for name in moments.names[1:]}

    @property
    def readers(self) -> Readers:
        return self.readers_of(self.decide)

    def readers_of(self, decide: Influence | None, prior: Array | None = None) -> Readers:
        names, columns, rule = np.array(self.table.classes), self.model.probabilities, decide or self.decide
        readers: dict[str, Callable[[Rows], Array]] = {
            "label": lambda rows: names[rows["label"]],
            "prediction": lambda rows: np.append(names, "")[rule(rows)],
        }
        if prior is not None:
            readers["probabilities"] = lambda rows: np.tile(prior, (len(rows), 1))
        elif columns:
            readers["probabilities"] = lambda rows: np.column_stack(
                [rows[columns[code]] if code in columns else np.zeros(len(rows)) for code in range(len(names))]
            )
        return readers

    @cached_property
    def least_costly(self) -> Influence | None:
        """The rule that predicts the class of least expected cost."""
        if self.cost_matrix is None or not self.is_probability:
            return None
        return partial(least_costly_class, self.model, self.cost_matrix)

    @cached_property
    def cheapest(self) -> dict[str, IntervalEstimate]:
        """That rule's figures on the test rows, and its `saving` against the decisions in use."""
        if not self.least_costly:
            return {}
        data = self.evaluation.data
        estimates = self.figures_of_counts(self.count(data, self.least_costly), data)
        saving = self.evaluation["cost"].estimate - estimates["cost"]
        return with_intervals({name: estimates[name] for name in _PRICED} | {"saving": saving}, data, self.specs)

    def alternatives(self) -> list[Alternative]:
        if not (cheapest := self.cheapest):
            return []
        model, in_use = self.model.name, "stored" if self.model.prediction else "likeliest"
        figures = {name: self.evaluation[name].figure() for name in _PRICED}
        return [
            Alternative(model=model, name="cheapest", figures={name: cheapest[name].figure() for name in _PRICED}),
            Alternative(model=model, name=in_use, figures=figures, saving=cheapest["saving"].figure()),
        ]

    def series(self) -> Iterator[Series]:
        yield from super().series()
        partition, evidence = self.table.eval_partition, self.evaluation.evidence
        confusion = evidence.counts.confusion
        largest = np.argsort(-confusion.weight, kind="stable")
        largest = largest[confusion.predicted[largest] < confusion.classes]  # refusals have their own series
        wrong = largest[confusion.label[largest] != confusion.predicted[largest]][:_MOST_CONFUSIONS]
        kept = np.append(np.flatnonzero(confusion.label == confusion.predicted), wrong)
        cells = {name: getattr(confusion, name)[kept] for name in ("label", "predicted", "weight")}
        yield self.series_of("confusion", partition, cells)
        for code in curves.hardest(self.class_aucs()):
            curve = curves.roc_and_precision(evidence.class_scores[code])
            yield self.series_of("curve", partition, curve, self.table.classes[code])
        if evidence.calibration:
            yield self.series_of("reliability", partition, curves.reliability(evidence.calibration, self.evaluation))

    def notes(self) -> Iterator[Note]:
        accuracy, balanced = self.evaluation["accuracy"].value, self.evaluation["balanced_accuracy"].value
        if accuracy - balanced > 0.1:
            text = say(
                "The common classes carry the accuracy of {accuracy:pct}: with every class counted alike it is "
                "{balanced:pct}.",
                accuracy=accuracy,
                balanced=balanced,
            )
            yield self.note_of("reading", text)

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float:
        return psi(reference.evidence.counts.predicted, later.evidence.counts.predicted)

    @property
    def outputs(self) -> Outputs:
        confidence = self.confidence_column
        return Outputs(self.model.lacking, itemgetter(confidence) if confidence else None, self.decide)

    def estimate(self, labelled: Dataset, unlabelled: Dataset) -> dict[str, Figure]:
        scores = {code: itemgetter(column) for code, column in self.model.probabilities.items()}
        if not 1 < len(scores) <= MOST_CLASSES:
            return {}
        design_effect = self.evaluation["accuracy"].design_effect
        estimator = ClassifierEstimator(scores, self.decide, self.is_probability, design_effect)
        return estimator.figures(labelled, unlabelled, self.specs)

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """Accuracy falls as the classes mix. Their spread is the error rate of the commonest class, plus one row."""
        counts = evaluation.evidence.counts
        spread = 1 - counts.support.max() / counts.total + 1 / evaluation.rows
        return {measure: skill.with_spread(spread) for measure, skill in super().skills(evaluation).items()}

    @property
    def criteria(self) -> Sequence[str]:
        """With a stated order, near misses count for less. Not so with refusals, which that kappa leaves out."""
        if self.config.of(MulticlassOptions).class_order and not self.abstain:
            return ("cost_per_row", "kappa_quadratic", "accuracy")
        return super().criteria

    @property
    def conventions(self) -> Conventions:
        return MulticlassConventions(self.partitions, self.specs, self.model.probabilities, self.table.classes)

    @property
    def output_reader(self) -> ProbabilityReader | None:
        return self.reader if self.model.probabilities else None

    def better_matching(self, partitions: Iterable[str]) -> list[Cycle]:
        datasets = [self.table.partitions[name] for name in partitions]
        return better_matching(datasets, self.model, len(self.table.classes))

    @property
    def has_costs(self) -> bool:
        return self.cost_matrix is not None

    def advice(self) -> Advice | None:
        text = say("Predict the class of least expected cost, not the likeliest.")
        return Advice(text, self.cheapest["saving"]) if self.cheapest else None

    def class_aucs(self) -> dict[int, IntervalEstimate]:
        return {code: self.evaluation.by_class["roc_auc", code] for code in self.evaluation.evidence.class_scores}

    def probabilities(self) -> Iterator[Probabilities]:
        evidence, classes = self.evaluation.evidence, self.table.classes
        if not evidence.calibration:
            return
        yield Probabilities(
            self, say("The predicted classes’ probabilities"), evidence.calibration.scores, self.top_label
        )
        for code, column in self.model.probabilities.items() if len(classes) <= _MOST_CALIBRATED_CLASSES else ():
            subject = say("The probabilities of {name:q}", name=classes[code])
            yield Probabilities(self, subject, evidence.class_scores[code], _one_against_rest(code, column))

    def stray_predictions(self, rounding: float) -> int:
        strays = partial(count_strays, self.model, self.least_costly, rounding)
        return sum(data.reduce(strays) for data in self.table.partitions.values())
