"""What binary and multiclass evaluators share: counting decisions, the majority baseline, and tests of calibration."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import AuditContext, Evaluator
from evalreport.analysis.own_metrics import Readers
from evalreport.analysis.shift import Shift
from evalreport.analysis.skill import Gain
from evalreport.analysis.targets import Target
from evalreport.core.messages import Text, word
from evalreport.core.result import Disagreement, Protected, Series
from evalreport.data.confusion import Confusion
from evalreport.data.model import Model
from evalreport.data.moments import Extent
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.calibration.figures import LOSSES, Calibration
from evalreport.stats.counts import Counts
from evalreport.stats.distributions import mcnemar
from evalreport.stats.estimate import Estimate, Influence
from evalreport.stats.intervals import IntervalEstimate, with_interval
from evalreport.tasks.classification.chance import always, gain_over_chance
from evalreport.tasks.classification.fairness import Fairness
from evalreport.tasks.classification.options import AnswerOptions
from evalreport.tasks.classification.probabilities import Probabilities
from evalreport.tasks.classification.rescaling import SecondPass, second_pass
from evalreport.tasks.classification.shift import shift_of_classes
from evalreport.tasks.classification.targets import targets

NOT_PROBABILITIES = word("the scores are not probabilities")
# The metrics that McNemar's exact test compares, with the class whose rows count; None is every class.
_MCNEMAR = {"accuracy": None, "recall": 1, "specificity": 0}


@dataclass(frozen=True)
class ClassificationEvidence:
    counts: Counts  # of the decisions in use
    class_scores: Mapping[int, ScoresByClass]  # by class code, each against the rest; empty without scores
    calibration: Calibration | None = None  # None where the scores are not probabilities


@dataclass(frozen=True)
class Advice:
    """How to decide at less cost."""

    text: Text
    saving: IntervalEstimate | None  # on the test rows; None where the advice is followed already


class ClassifierEvaluator(Evaluator[ClassificationEvidence]):
    def __init__(self, context: AuditContext, model: Model) -> None:
        super().__init__(context, model)
        self.fairness = Fairness(self.table, self.specs)
        self.abstain = self.config.of(AnswerOptions).abstain

    @abstractmethod
    def figures_of_counts(self, counts: Counts, data: Dataset) -> dict[str, Estimate]:
        """The figures that depend on decisions alone."""

    @abstractmethod
    def figures_of_constant(self, counts: Counts, prior: Array) -> dict[str, Estimate]:
        """The ranking figures and the Brier score of giving every row the same probabilities."""

    @abstractmethod
    def readers_of(self, decide: Influence | None, prior: Array | None = None) -> Readers:
        """How the user's metrics read the decisions, and the model's scores or else those constant probabilities."""

    @abstractmethod
    def class_aucs(self) -> dict[int, IntervalEstimate]:
        """The test rows' ROC AUC for each class that has scores."""

    @abstractmethod
    def probabilities(self) -> Iterator[Probabilities]:
        """The test rows' probabilities to test for calibration, the most telling first."""

    @abstractmethod
    def stray_predictions(self, rounding: float) -> int:
        """How many stored predictions, in all partitions, do not follow from the scores, allowing for rounding."""

    @property
    @abstractmethod
    def has_costs(self) -> bool: ...

    @abstractmethod
    def advice(self) -> Advice | None:
        """The recommended decisions, given costs. None where nothing can be recommended."""

    @property
    def states_real_mix(self) -> bool:
        """Whether the user gave the classes' shares in real use."""
        return False

    @property
    def stray_row_sums(self) -> Extent | None:
        """What a row's class probabilities sum to, where that is not always 1."""
        return None

    def count(self, data: Dataset, decide: Influence) -> Counts:
        classes = len(self.table.classes)
        return Counts(data.reduce(lambda rows: Confusion.of(classes, rows["label"], decide(rows), rows.weight)), decide)

    def series(self) -> Iterator[Series]:
        if self.abstain:
            refused = self.evaluation.evidence.counts.confusion.refused
            yield self.series_of("refusals", self.table.eval_partition, {"weight": refused})

    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        """Always the commonest class, with each class's share as its probability."""
        fitted = self.training_evaluation(partition).evidence.counts
        prior, data = fitted.support / fitted.total, self.table.partitions[partition]
        majority = int(prior.argmax())
        counts = Counts(self.partitions[partition].evidence.counts.confusion.always(majority), always(majority))
        losses = LOSSES["log_loss"](prior)
        estimates = self.figures_of_counts(counts, data) | self.figures_of_constant(counts, prior)
        # The rule is known to score just 0 or 1 on each class, so its averages need no allowance for small classes.
        estimates = {name: replace(estimate, classes=None) for name, estimate in estimates.items()}
        estimates["log_loss"] = counts.mean(lambda label, _: losses[label])
        return {"majority": self.baseline_of(data, estimates, self.readers_of(always(majority), prior))}

    def compare_slices(self, column: str, slices: dict[str, Evaluation[Any]]) -> dict[str, Evaluation[Any]]:
        return self.fairness.compared(column, slices) if column in self.fairness.columns else slices

    def protected_entries(self, slices: Mapping[str, Mapping[str, Evaluation[Any]]]) -> list[Protected]:
        if (code := self.fairness.favourable) is None:
            return []
        return [
            Protected(
                model=self.model.name,
                column=column,
                favourable=self.table.classes[code],
                reference=self.fairness.reference(column, slices[column]),
                is_stated=stated is not None,
            )
            for column, stated in self.fairness.columns.items()
        ]

    def class_rows(self, partition: str) -> list[int]:
        return self.partitions[partition].evidence.counts.confusion.class_rows.tolist()

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        """With scores the ranking is judged, and else balanced accuracy."""
        evaluation = self.evaluation
        classes = np.count_nonzero(evaluation.evidence.counts.support)
        name = next((name for name in ("roc_auc", "roc_auc_macro", "balanced_accuracy") if evaluation[name]), None)
        if classes < 2 or not name:
            return []
        if self.abstain and (kappa := evaluation["kappa"]):  # refusals lower balanced accuracy, whatever the skill
            least = 2 * margin * evaluation["answer_rate"].value / (classes - 1)
            return [gain_over_chance("kappa", kappa, 0.0, least)]
        level = 1 / classes if name == "balanced_accuracy" else 0.5
        return [gain_over_chance(name, evaluation[name], level, 2 * margin * level)]

    def shifts(self, first: Evaluation[Any], second: Evaluation[Any], with_outputs: bool) -> list[Shift]:
        pair = (first, second)
        found = [shift_of_classes(pair, self.table.class_names, of_labels=True)]
        return [*found, self.shift_of_outputs(first, second)] if with_outputs else found

    def shift_of_outputs(self, first: Evaluation[Any], second: Evaluation[Any]) -> Shift:
        return shift_of_classes((first, second), self.table.class_names, of_labels=False)

    def targets(self) -> list[Target]:
        evidence = self.evaluation.evidence
        return targets(self.model, self.table.class_names, evidence.counts.support, bool(evidence.calibration))

    @property
    def confidence_column(self) -> str | None:
        return self.model.derived("top") if self.model.probabilities else self.model.score

    @property
    def decides_by_probability(self) -> bool:
        """Whether decisions come from weighing the probabilities against the costs."""
        return self.has_costs

    def disagreements(self, other: Evaluator[Any]) -> list[Disagreement]:
        """With two classes, the rows that only this model flags and those that only the other does are apart."""
        if not (self.evaluation["accuracy"] and other.evaluation["accuracy"]):
            return []
        decide, decide_other = self.evaluation.evidence.counts.decide, other.evaluation.evidence.counts.decide
        model, against = self.model.name, other.model.name
        kinds: dict[str | None, np.ufunc] = {None: np.not_equal}
        if self.positive_class is not None and not self.abstain:
            kinds = {model: np.greater, against: np.less}

        def counted(rows: Rows) -> Array:
            ours, theirs, label = decide(rows), decide_other(rows), rows["label"]
            differing = (differs(ours, theirs) for differs in kinds.values())
            return np.array(
                [[*map(np.count_nonzero, (on, on & (ours == label), on & (theirs == label)))] for on in differing]
            )

        counts = self.evaluation.data.reduce(counted).tolist()
        return [
            Disagreement(model=model, against=against, flagged_by=by, rows=rows, model_right=ours, against_right=theirs)
            for by, (rows, ours, theirs) in zip(kinds, counts, strict=True)
        ]

    def exact_p(self, first: Evaluation[Any], second: Evaluation[Any], name: str) -> float | None:
        """McNemar's exact test, which holds for unweighted and independent rows."""
        if name not in _MCNEMAR or first.data.has("weight") or first.data.has("unit"):
            return None
        code, rules = _MCNEMAR[name], (first.evidence.counts.decide, second.evidence.counts.decide)

        def discordant(rows: Rows) -> Array:
            counted = True if code is None else rows["label"] == code
            one, other = (decide(rows) == rows["label"] for decide in rules)
            return np.array([np.count_nonzero(one & ~other & counted), np.count_nonzero(other & ~one & counted)])

        return mcnemar(*first.data.reduce(discordant).tolist())

    def macro_f1(self) -> IntervalEstimate:
        """On the test rows, for two classes as for many."""
        estimate = self.evaluation.evidence.counts.average("f1", weighted=False)
        return with_interval(estimate, self.evaluation.data, self.specs["f1_macro"])

    def second_pass(self) -> SecondPass | None:
        return second_pass(self.evaluation.data, self.model) if self.evaluation.evidence.calibration else None

    def all_class_scores(self) -> list[ScoresByClass]:
        """The sorted scores that show what kind of numbers the model gives."""
        return list(self.evaluation.evidence.class_scores.values())
