"""What a task computes for one model. A task implements `evaluate` and `baselines`; the rest has defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, Generic

import numpy as np
from numpy.typing import ArrayLike

from evalreport.analysis.claims.conventions import Conventions
from evalreport.analysis.evaluation import NOT_GIVEN, Evaluation, Evidence
from evalreport.analysis.features.loss import RowLoss, loss_of
from evalreport.analysis.leaks import Leaks
from evalreport.analysis.misuse.copied_rows import MemorisedClass
from evalreport.analysis.misuse.reader import OutputReader
from evalreport.analysis.own_metrics import Readers, RowMetric
from evalreport.analysis.pending.outputs import Outputs
from evalreport.analysis.shift import Shift
from evalreport.analysis.skill import Gain, Skill, paired_gain, skill_of
from evalreport.analysis.targets import Target
from evalreport.core.messages import Text
from evalreport.core.metrics import Metrics
from evalreport.core.result import Alternative, Disagreement, Figure, Note, Protected, Series, Threshold
from evalreport.core.task import known_metrics
from evalreport.data.audit_data import AuditData
from evalreport.data.model import Model
from evalreport.data.parallel import cached_per_object, each
from evalreport.data.rows import Dataset
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import with_intervals


@dataclass(frozen=True)
class AuditContext:
    """What the evaluators of all of an audit's models share."""

    table: AuditData
    own_metrics: Sequence[RowMetric] = ()

    @cached_property
    def leaks(self) -> Leaks:
        return Leaks(self.table)

    @cached_property
    def specs(self) -> Metrics:
        return known_metrics(self.table.task, {own.name: own.spec for own in self.own_metrics})


class Evaluator(ABC, Generic[Evidence]):
    """A function that is passed to `Dataset.reduce` may travel to a worker, so it must not capture the evaluator."""

    def __init__(self, context: AuditContext, model: Model) -> None:
        self.context, self.model = context, model
        self.table, self.task, self.config, self.specs = (
            context.table,
            context.table.task,
            context.table.config,
            context.specs,
        )

    # The figures

    @abstractmethod
    def evaluate(self, data: Dataset, partition: str) -> Evaluation[Evidence]:
        """The model's figures on some or all of a partition's rows. Build the answer with `evaluation_of`."""

    @abstractmethod
    def baselines(self, partition: str) -> dict[str, Evaluation[Any]]:
        """By name, rules that ignore the inputs, on a whole partition. Build each with `baseline_of`."""

    def evaluate_partition(self, partition: str) -> Evaluation[Evidence]:
        return self.evaluate(self.table.partitions[partition], partition)

    def evaluate_fold(self, data: Dataset, partition: str) -> Evaluation[Evidence]:
        return self.evaluate(data, partition)

    def compare_slices(self, column: str, slices: dict[str, Evaluation[Any]]) -> dict[str, Evaluation[Any]]:
        """A column's slices, with any figures that set one against another."""
        return slices

    @cached_per_object
    def partitions(self) -> dict[str, Evaluation[Evidence]]:
        """The evaluation of each whole partition."""
        names = list(self.table.partitions)
        return dict(zip(names, each(self.evaluate_partition, names, self.table.rows.used), strict=True))

    @property
    def evaluation(self) -> Evaluation[Evidence]:
        """The evaluation that the verdict rests on: of the test rows, or else the most held-out ones."""
        return self.partitions[self.table.eval_partition]

    def training_evaluation(self, partition: str) -> Evaluation[Evidence]:
        """The rows that a partition's baselines are fitted on: the train rows, or else its own."""
        return self.partitions.get("train", self.partitions[partition])

    @property
    def chosen_baseline(self) -> str | None:
        """The baseline to set every figure beside, by its name among the models, where the rows decide which."""
        return None

    @property
    def has_flattered_baselines(self) -> bool:
        """Whether the baselines are learned from the rows that they are judged on."""
        return "train" not in self.table.partitions

    # Building evaluations

    @property
    def readers(self) -> Readers:
        """How the user's own metrics read this model's rows."""
        columns = {"label": "label", "prediction": self.model.prediction, "score": self.model.score}
        return {name: itemgetter(key) for name, key in columns.items() if key}

    def evaluation_of(
        self, data: Dataset, evidence: Any, estimates: Mapping[str, Estimate], readers: Readers | None = None
    ) -> Evaluation[Evidence]:
        """Adds the intervals, the number of rows, the user's metrics, and a reason for each missing figure."""
        given = {"n": Estimate(float(len(data))), **estimates}
        lacking = {name: undefined(NOT_GIVEN[self.specs[name].needs]) for name in self.task.reported}
        return self._with_intervals(data, evidence, lacking | given, readers or self.readers)

    def weightless_evaluation(self, data: Dataset, evidence: Any) -> Evaluation[Evidence]:
        """The evaluation of rows whose weights are all zero."""
        names = [name for name in self.task.reported if name != "n"]
        return self.evaluation_of(data, evidence, dict.fromkeys(names, undefined(NOT_GIVEN["labels"])))

    def baseline_of(
        self, data: Dataset, estimates: Mapping[str, Estimate], readers: Readers | None = None
    ) -> Evaluation[None]:
        """A baseline's evaluation, with just the given figures. With `readers` it gets the user's metrics too."""
        ordered = {name: estimates[name] for name in self.task.reported if name in estimates}
        return self._with_intervals(data, None, ordered | dict(estimates), readers)

    def _with_intervals(
        self, data: Dataset, evidence: Any, estimates: dict[str, Estimate], readers: Readers | None
    ) -> Evaluation[Any]:
        if readers:
            estimates |= {own.name: own.estimate(data, readers) for own in self.context.own_metrics}
        return Evaluation(data, evidence, with_intervals(estimates, data, self.specs))

    def series_of(
        self, kind: str, partition: str, columns: Mapping[str, ArrayLike], class_: str | None = None
    ) -> Series:
        """The numbers behind a chart or a small table. What is not finite is stored as null."""
        lists = {name: np.asarray(values, float).tolist() for name, values in columns.items()}
        stored = {name: [value if abs(value) < np.inf else None for value in values] for name, values in lists.items()}
        return Series(kind=kind, model=self.model.name, partition=partition, class_=class_, columns=stored)

    def note_of(self, topic: str, text: Text) -> Note:
        return Note(topic=topic, model=self.model.name, text=text)

    # What else the result stores

    def threshold_entries(self) -> list[Threshold]:
        return []

    def protected_entries(self, slices: Mapping[str, Mapping[str, Evaluation[Any]]]) -> list[Protected]:
        """The columns that are judged for fairness, given the model's slices by column."""
        return []

    def alternatives(self) -> list[Alternative]:
        """Other policies for acting on the model's outputs, each priced on the test rows."""
        return []

    def series(self) -> Iterator[Series]:
        return iter(())

    def notes(self) -> Iterator[Note]:
        """Sentences for the report, such as what the figures say (topic `reading`)."""
        return iter(())

    @property
    def positive_class(self) -> str | None:
        return None

    def class_rows(self, partition: str) -> list[int]:
        """How many of a partition's rows each class has. Empty where there are no classes."""
        return []

    def drift(self, reference: Evaluation[Any], later: Evaluation[Any]) -> float | None:
        """The population stability index of the model's outputs, from the first rows to the second."""
        return None

    # Before the labels come. There may then be no partition at all.

    @property
    def outputs(self) -> Outputs:
        """How to watch the model's outputs: by default its score, or else its predictions."""
        model = self.model
        if self.table.classes:
            score, prediction = (itemgetter(key) if key else None for key in (model.score, model.prediction))
            return Outputs(model.lacking, score, prediction)
        key = model.score or model.prediction
        return Outputs(model.lacking, itemgetter(key) if key else None)

    def estimate(self, labelled: Dataset, unlabelled: Dataset) -> dict[str, Figure]:
        """The figures to expect on rows whose labels are not known, by what the `labelled` rows teach."""
        return {}

    # What the shared checks, claims and comparisons ask

    def skills(self, evaluation: Evaluation[Any]) -> dict[str, Skill]:
        """How well some rows are predicted, by each measure that they are enough for. `overall` is the main one."""
        defined = (names for names in self.task.uses.skill if all(evaluation[name] for name in names))
        names = next(defined, None)
        skill = skill_of(evaluation, names, self.specs, evaluation.rows) if names else None
        return {"overall": skill} if skill else {}

    def gains(self, baselines: Mapping[str, Evaluation[Any]], margin: float) -> list[Gain]:
        """The ways in which the model may beat its baselines on the test rows. One is enough.

        `margin` is the share of the baseline's figure that a gain must exceed to count.
        """
        name = next((name for name in self.task.uses.main if self.evaluation[name]), "")
        baseline = baselines.get(self.task.baseline_for(name))
        return [paired_gain(self.evaluation, baseline, name, self.specs, margin)] if baseline and baseline[name] else []

    def shifts(self, first: Evaluation[Any], second: Evaluation[Any], with_outputs: bool) -> list[Shift]:
        """How two partitions differ: in their labels, and then if asked in the model's outputs."""
        return []

    def targets(self) -> list[Target]:
        """The model's outputs as numbers, each beside the number that it aims at."""
        return []

    def row_loss(self) -> RowLoss:
        """How badly each test row is predicted, for the search for weak spots."""
        return loss_of(self.targets(), self.evaluation.data, has_scores=self.confidence_column is not None)

    @property
    def confidence_column(self) -> str | None:
        """The column that says how sure the model is. Slices that are bands of it differ in skill by design."""
        return None

    @property
    def output_reader(self) -> OutputReader | None:
        """How to read the model's outputs in the search for traces of misuse. Without one, there is no search."""
        return None

    def memorised_class(self) -> MemorisedClass | None:
        """The class, if any can be told, that does least worse on held-out rows than on the train rows."""
        return None

    @property
    def criteria(self) -> Sequence[str]:
        """The metrics that choose between models. The first that all of them have is used."""
        return self.task.uses.criterion

    @property
    def runs_backwards(self) -> bool:
        """Whether the scores clearly rank the test rows the wrong way round, so that no comparison is fair to them."""
        return False

    def disagreements(self, other: "Evaluator[Any]") -> list[Disagreement]:
        """The test rows that this model and another decide differently. Empty where either makes no decisions."""
        return []

    def exact_p(self, first: Evaluation[Any], second: Evaluation[Any], name: str) -> float | None:
        """The p-value of two models' difference in a metric, where a test better than the normal one is known."""
        return None

    @property
    def conventions(self) -> Conventions:
        """What else a claimed figure may mean."""
        return Conventions(self.partitions, self.specs)
