"""What became of every row that was read."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from evalreport.core.partitions import PARTITIONS
from evalreport.core.result import Tally
from evalreport.data.histogram import Histogram
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, merge

NO_PARTITION = len(PARTITIONS)  # the partition's code of a row whose cell is empty
# The datasets that the second pass fills, by code: the partitions, those of `PendingRows`, and the history.
DATASETS = (*PARTITIONS, "pending", "excluded", "history")


class Fate(Enum):
    USED = "used"
    EXCLUDED = "excluded"  # it lacks a required cell
    PENDING = "pending"  # its label is yet to come, or it is too young for that to count
    OUTSIDE = "outside"  # the window of days
    MISSING = "missing"  # it has an empty cell; counted for each such column, beside one of the fates above


class Entry(NamedTuple):
    fate: Fate
    column: str  # the one that is empty, where that is the cause
    partition: int


@dataclass
class RowAccounting:
    """Counts of rows by their fate, and what else the second pass measures. Those of blocks add up."""

    rows: Counter[Entry] = field(default_factory=Counter)
    extents: dict[str, Extent] = field(default_factory=dict)  # of the used rows' scores and probabilities, by key
    pending_extents: dict[str, Extent] = field(default_factory=dict)  # the same of the pending rows
    times: Extent = field(default_factory=Extent)  # of the rows that say how fresh the table is
    past_times: Extent = field(default_factory=Extent)  # of those up to the audit's day
    unlabelled: dict[str, Histogram] = field(default_factory=dict)  # see `AuditData.unlabelled`

    def __add__(self, other: "RowAccounting") -> "RowAccounting":
        return RowAccounting(
            rows=self.rows + other.rows,
            extents=merge(self.extents, other.extents),
            pending_extents=merge(self.pending_extents, other.pending_extents),
            times=self.times + other.times,
            past_times=self.past_times + other.past_times,
            unlabelled=merge(self.unlabelled, other.unlabelled),
        )

    def count(self, fate: Fate, column: str, partitions: Array) -> None:
        """Counts some rows, given the partition's code of each."""
        for partition, rows in enumerate(np.bincount(partitions).tolist()):
            self.rows[Entry(fate, column, partition)] += rows

    def total(self, fate: Fate) -> int:
        return sum(rows for entry, rows in self.rows.items() if entry.fate is fate)

    def tallies(self, fate: Fate) -> list[Tally]:
        """The rows with this fate, by column and partition."""
        entries = [entry for entry, rows in self.rows.items() if entry.fate is fate and rows]
        return [
            Tally(what=entry.column, partition=(*PARTITIONS, None)[entry.partition], rows=self.rows[entry])
            for entry in sorted(entries, key=lambda entry: (entry.column, entry.partition))
        ]

    @property
    def newest(self) -> float | None:
        """The latest time up to the audit's day. A later one says nothing of freshness, unless all are later."""
        if self.past_times:
            return self.past_times.high
        return self.times.low if self.times else None
