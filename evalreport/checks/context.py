"""All that a check may look at. Ours and the user's get the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

from typing_extensions import TypeVar

from evalreport.analysis.analysis import Analysis, ModelAnalysis
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.evaluator import Evaluator
from evalreport.analysis.groups import are_bands
from evalreport.analysis.missing_labels import unlabelled_separation
from evalreport.analysis.misuse.traces import Traces
from evalreport.analysis.shift import Shift, shifts_since_fit
from evalreport.analysis.skill import Gain, Skill
from evalreport.analysis.within_entities import WithinEntities, within_entities
from evalreport.core.messages import MISSING, POOLED
from evalreport.core.result import Input, Pending, RowCounts, Tally
from evalreport.core.rules import GateRule
from evalreport.data.audit_data import AuditData
from evalreport.stats.drift import Separation
from evalreport.stats.intervals import IntervalEstimate

TaskEvaluator = TypeVar("TaskEvaluator", bound=Evaluator[Any], default=Evaluator[Any], covariant=True)
TaskEvidence = TypeVar("TaskEvidence", default=object, covariant=True)


@dataclass(frozen=True)
class TableFacts:
    """What is known of the table, without its rows."""

    rows: RowCounts
    partitions: Mapping[str, int]  # each one's rows, from train to test
    marked: bool  # the user said which rows are which; else all are taken as test
    has_folds: bool
    dated: bool  # times are dates, not plain numbers
    columns: Mapping[str, str]  # the user's name for each column, by its key such as `id` or `entity`
    slice_columns: tuple[str, ...]  # their keys
    exclusions: list[Tally]
    inputs: list[Input]

    @classmethod
    def of(cls, table: AuditData) -> "TableFacts":
        return cls(
            rows=table.rows,
            partitions={name: len(data) for name, data in table.partitions.items()},
            marked=table.marked,
            has_folds=any(codes - {-1} for codes in table.fold_codes.values()),
            dated=table.dated,
            columns=table.column_names,
            slice_columns=tuple(column.role for column in table.slices),
            exclusions=table.exclusions,
            inputs=table.inputs,
        )


class CheckContext(Generic[TaskEvaluator, TaskEvidence]):
    """One model's analysis. "The test rows" are the most held-out partition that the table has.

    A task's own checks name its evaluator and evidence as the type parameters, and may then read those two as well.
    """

    def __init__(self, analysis: Analysis, model: ModelAnalysis) -> None:
        self._analysis, table = analysis, analysis.table
        self.task, self.classes, self.config = table.task.name, table.classes, table.config
        self.classes_overlap = table.task.classes_overlap
        self.class_names = table.class_names  # by code, what a sentence calls each of `classes`
        self.uses, self.model = table.task.uses, model.evaluator.model
        self.is_reviewed = model is analysis.reviewed  # else it is audited beside the model under review
        self.partition = table.eval_partition  # the test rows' name
        self.partitions: Mapping[str, Evaluation[TaskEvidence]] = model.evaluator.partitions
        self.slices, self.folds, self.periods = model.slices, model.folds, model.periods
        self.period_length, self.stub_periods = analysis.periods.length, analysis.periods.stubs
        self.leaks, self.claims, self.comparison = analysis.context.leaks, analysis.claims, analysis.comparison
        self.features = analysis.features
        self.pending = model.pending.summary if model.pending else None  # the outputs day by day
        self.authors_files = analysis.authors_files
        self.evaluator: TaskEvaluator = model.evaluator  # type: ignore[assignment]

    def figure(self, name: str, partition: str | None = None) -> IntervalEstimate:
        """Has `value`, `low` and `high`, and is false where undefined. By default it is on the test rows."""
        return self.partitions[partition or self.partition][self._analysis.specs.named(name)]

    def baseline(self, name: str, partition: str | None = None) -> IntervalEstimate:
        """The same figure for a rule that ignores the inputs."""
        metric, baselines = self._analysis.specs.named(name), self._analysis.baselines[partition or self.partition]
        name = self._analysis.reviewed.evaluator.chosen_baseline or self._analysis.table.task.baseline_for(metric)
        return baselines[name][metric]

    def title(self, name: str) -> str:
        """A metric's name in a sentence."""
        return self._analysis.specs[name].title

    @property
    def rows(self) -> int:
        """The number of test rows."""
        return self.partitions[self.partition].rows

    def class_rows(self, partition: str | None = None) -> list[int]:
        """How many rows each class has, by default among the test rows. Empty where there are no classes."""
        return self.evaluator.class_rows(partition or self.partition)

    @cached_property
    def table(self) -> TableFacts:
        return TableFacts.of(self._analysis.table)

    @cached_property
    def traces(self) -> Traces:
        """What a careless workflow may have left in the model's outputs."""
        return Traces(self._analysis.table, self.evaluator.output_reader, self.class_rows())

    @property
    def claimed(self) -> set[str]:
        """The metrics that the model's author reports: of all classes, and on held-out rows if any are."""
        claims = [claim for claim in self.claims if claim.partition != "train"] or self.claims
        positive = self.evaluator.positive_class
        return {claim.name for claim in claims if claim.class_ in (None, positive)}

    @property
    def gated(self) -> set[str]:
        """The metrics that the gates are on."""
        return {GateRule.parse(expression, self._analysis.specs).metric for expression in self.config.require}

    @property
    def others(self) -> list["CheckContext[TaskEvaluator, TaskEvidence]"]:
        """The contexts of the other audited models."""
        models = (model for model in self._analysis.models if model.evaluator is not self.evaluator)
        return [CheckContext(self._analysis, model) for model in models]

    @property
    def evidence(self) -> TaskEvidence:
        """The task's own summaries of the test rows."""
        return self.partitions[self.partition].evidence

    def skills(self, groups: Mapping[str, Evaluation[Any]]) -> dict[str, dict[str, Skill]]:
        """How well slices, periods or partitions are predicted: by measure, and then by group.

        A group is left out of a measure that its rows are too few for. The main measure is `overall`.
        """
        found: dict[str, dict[str, Skill]] = {"overall": {}}
        for name, evaluation in groups.items():
            for measure, skill in self.evaluator.skills(evaluation).items() if evaluation.has_figures else ():
                found.setdefault(measure, {})[name] = skill
        return found

    def gains(self, margin: float) -> list[Gain]:
        """The ways in which the model may beat its baselines on the test rows, by a share `margin` or more."""
        return self.evaluator.gains(self._analysis.baselines[self.partition], margin)

    def shifts(self, partition: str, with_outputs: bool) -> list[Shift]:
        """How the test rows differ from a partition's: in their labels, and then if asked in the model's outputs."""
        return self.evaluator.shifts(self.partitions[partition], self.partitions[self.partition], with_outputs)

    def output_shifts_since_fit(self) -> list[Shift]:
        """How the outputs on the test rows differ from those on the train rows, beyond what a close fit explains."""
        train, test = self.partitions["train"], self.partitions[self.partition]
        whole = [shift for shift in self.shifts("train", with_outputs=True) if not shift.of_labels]
        return shifts_since_fit(train, test, self.evaluator.targets(), whole)

    def within_entities(self) -> WithinEntities | None:
        """The skill among each entity's test rows. None where there is nothing to compare."""
        data, targets = self.partitions[self.partition].data, self.evaluator.targets()
        return within_entities(data, targets) if targets and data.has("entity") else None

    def unlabelled_separation(self) -> Separation | None:
        """How far the outputs of the test rows that were excluded for want of a label lie from the others'."""
        return unlabelled_separation(self._analysis.table, self.model)

    def is_banded(self, column: str) -> bool:
        """Whether a column's slices are bands of the model's score, as rating grades are."""
        if any(named.column == column and named.is_banded for named in self.config.task_slices):
            return True
        slices, key = self.slices[column].items(), self.evaluator.confidence_column
        parts = [part.data for value, part in slices if part.has_figures and value not in (MISSING, POOLED)]
        return key is not None and are_bands(parts, key)


@dataclass(frozen=True)
class UnlabelledContext:
    """All that a check gets where no row has a label. Only one that declares `needs_labels=False` runs then."""

    table: TableFacts
    pending: Pending
    rows: int  # the pending ones, which stand for the test rows
    partition: str = "test"


Case = CheckContext  # the name that the first release's docs gave it
