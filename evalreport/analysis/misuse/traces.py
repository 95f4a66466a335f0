"""What a careless workflow leaves in one model's stored outputs. Each sign has a module of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evalreport.analysis.misuse.agreement import Agreement, agreement_of
from evalreport.analysis.misuse.copied_rows import Twins, find_twins
from evalreport.analysis.misuse.filled_outputs import Fill, commonest_fill
from evalreport.analysis.misuse.fitted_on_test import Fit, likeliest_fit
from evalreport.analysis.misuse.missing_tail import MissingTail, missing_tail
from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.audit_data import AuditData


@dataclass(frozen=True)
class Traces:
    """A sign is None where the table lacks what it takes: probabilities or predictions, or a second partition."""

    table: AuditData
    reader: OutputReader | None
    class_rows: Sequence[int]  # of the test rows

    @property
    def has_errors(self) -> bool:
        return bool(self.reader and self.reader.states_means)

    @cached_property
    def fit(self) -> Fit | None:
        return likeliest_fit(self.table, self.reader, self.class_rows) if self.reader and self.has_errors else None

    @cached_property
    def twins(self) -> Twins | None:
        return find_twins(self.table, self.reader) if self.reader and len(self.table.partitions) > 1 else None

    @cached_property
    def missing_tail(self) -> MissingTail | None:
        if not (self.reader and self.has_errors and len(self.table.partitions) > 1):
            return None
        return missing_tail(self.table, self.reader)

    @cached_property
    def fill(self) -> Fill | None:
        test = self.table.partitions[self.table.eval_partition]
        return commonest_fill(test, self.reader) if self.reader and self.has_errors else None

    def agreement(self, partition: str) -> Agreement:
        """For a model that `has_errors`."""
        assert self.reader
        return agreement_of(self.table.partitions[partition], self.reader)
