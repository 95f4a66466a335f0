"""What ingest hands to the analysis: the rows by partition, and what their codes mean."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from evalreport.core.config import Config
from evalreport.core.result import Input, Note, RowCounts, Tally
from evalreport.core.task import Task
from evalreport.data.binding import Binding
from evalreport.data.distinct import distinct
from evalreport.data.histogram import Histogram
from evalreport.data.model import Model
from evalreport.data.parallel import each
from evalreport.data.pending import PendingRows
from evalreport.data.rows import Dataset, InMemory, Rows

T = TypeVar("T")


@dataclass(frozen=True)
class SliceColumn:
    """A column that the figures are broken down by."""

    name: str  # in the user's table
    role: str  # its key in `Rows`
    values: list[str] | None  # by code; None where it holds numbers, which the analysis cuts into ranges


@dataclass(frozen=True)
class FeatureColumn(SliceColumn):
    """A column that is searched for weak spots and shifts."""

    dated: bool = False  # its numbers are seconds since 1970


@dataclass(frozen=True)
class AuditData:
    """The validated rows of an audit, with all that was learned while they were read."""

    config: Config
    task: Task
    binding: Binding  # of the task's own subclass, where it has one
    classes: list[str]  # by code; empty where outcomes are amounts
    models: list[Model]  # the first is the one under review
    partitions: dict[str, Dataset]  # those that have rows, in the order train, validation, test; none if all wait
    marked: bool  # the user said which rows are which; else all are taken as test
    folds: list[str]  # by code
    repeats: list[str]  # for each fold, the repeat of the cross-validation that it is in
    slices: list[SliceColumn]
    dated: bool  # times are seconds since 1970, not plain numbers
    rows: RowCounts
    exclusions: list[Tally]  # the excluded rows, by the first required column that they lack
    missing: list[Tally]  # the empty cells, by column
    roles: list[tuple[str, str]]  # each role's name and column, as a result stores them
    column_names: dict[str, str]  # the user's name for the column behind each key of `Rows`
    notes: list[Note]
    inputs: list[Input]
    newest: float | None  # the latest test row's time, or else the latest file's
    # By the key of a score or a prediction: its values on the test rows that were left out for want of a label.
    unlabelled: dict[str, Histogram] = field(default_factory=dict)
    features: list[FeatureColumn] = field(default_factory=list)
    pending: PendingRows | None = None  # None where no row can be waiting for its label

    @property
    def class_names(self) -> list[str]:
        """What a sentence calls each class."""
        return self.task.class_names(self.classes, vars(self.config))

    @property
    def eval_partition(self) -> str:
        """The partition that the verdict rests on: the most held-out one that there is."""
        return list(self.partitions)[-1]

    @property
    def rows_in_memory(self) -> int:
        """The size of a job that may run passes side by side: 0 for streamed rows, whose passes each take room."""
        return sum(len(data) for data in self.partitions.values() if isinstance(data, InMemory))

    @cached_property
    def fold_codes(self) -> dict[str, set[int]]:
        """The folds that each partition's rows are in, with -1 for none."""
        if not self.folds:
            return {name: {-1} for name in self.partitions}
        found = self.reduce_partitions(lambda rows: distinct(rows["fold"]).tolist())
        return {name: set(codes) for name, codes in found.items()}

    def reduce_partitions(self, summarise: Callable[[Rows], T], names: Iterable[str] | None = None) -> dict[str, T]:
        """The summary of each partition, or of each of those named. Large ones are summarised side by side."""
        chosen = list(self.partitions if names is None else names)
        found = each(lambda name: self.partitions[name].reduce(summarise), chosen, self.rows.used)
        return dict(zip(chosen, found, strict=True))

    def has(self, role: str) -> bool:
        """Whether the rows have a column with this key."""
        return self.partitions[self.eval_partition].has(role)
