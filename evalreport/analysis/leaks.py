"""What the partitions hold, and what leaks from one to another: ids, entities and later dates."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from evalreport.analysis.fold_leaks import entities_across_folds, folds_follow_in_time
from evalreport.analysis.periods import day_of
from evalreport.core.result import PartitionFacts
from evalreport.data.audit_data import AuditData
from evalreport.data.copies import Copies, copies_in
from evalreport.data.keys import key_counts
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, Rows


class Leaks:
    """Counts what the partitions share. Each count takes a pass over the rows, made when it is first asked for."""

    def __init__(self, table: AuditData) -> None:
        self.table = table
        self._counts: dict[tuple[str, bool], Counter[tuple[str, str]]] = {}

    def split_by_fold(self, first: str, second: str) -> bool:
        """Whether each fold has its own rows of both. A holdout has no fold, or one of its own."""
        one, other = (self.table.fold_codes.get(name, {-1}) for name in (first, second))
        return -1 not in one | other and bool(one & other)

    def ids_recur(self, first: str, second: str) -> bool:
        """Whether an id of one partition is in a later one, in any fold."""
        return self._count("id", (first, second), False) > 0

    def duplicate_ids(self, name: str) -> int:
        """How many of a partition's rows have the id of an earlier row of their fold."""
        return self._count("id", ("repeated", name), bool(self.table.folds))

    def _count(self, role: str, what: tuple[str, str], by_fold: bool) -> int:
        if (role, by_fold) not in self._counts:
            self._counts[role, by_fold] = key_counts(self.table.partitions, role, by_fold)
        return self._counts[role, by_fold][what]

    def shared(self, role: str) -> dict[tuple[str, str], int]:
        """How many ids or entities each pair of partitions has in common, where it has any."""
        found = {
            pair: self._count(role, pair, self.split_by_fold(*pair)) for pair in combinations(self.table.partitions, 2)
        }
        return {pair: count for pair, count in found.items() if count}

    def copies(self, partition: str, keys: Sequence[str]) -> Copies:
        """How the rows that share an id compare in these columns."""
        return copies_in(self.table.partitions[partition], keys)

    @cached_property
    def out_of_fold(self) -> list[str]:
        """The partitions in which each fold was predicted by a model fitted on the other folds."""
        table, found = self.table, []
        for name, codes in table.fold_codes.items():
            if len(codes - {-1}) < 2:
                continue
            paired = [other for other in table.partitions if other != name and self.split_by_fold(name, other)]
            if name == "train":  # beside each fold's held-out rows, only ids can show that these are not fitted rows
                held_out = not paired or (table.has("id") and not any(self.ids_recur(name, p) for p in paired))
            elif name == "validation":
                held_out = "train" not in paired
            else:  # beside other partitions, these may be one holdout that every fold's model scored
                held_out = "train" not in table.partitions and (not paired or table.has("id"))
            if held_out:
                found.append(name)
        return found

    def split_entities(self) -> dict[str, int]:
        """How many entities each out-of-fold partition splits between folds, where it splits any."""
        return {name: count for name in self.out_of_fold if (count := entities_across_folds(self.table, name))}

    def folds_follow_in_time(self, partition: str) -> bool:
        return folds_follow_in_time(self.table, partition)

    @cached_property
    def times(self) -> dict[str, Extent]:
        """The first and the last time of each partition that has any."""
        if not self.table.has("time"):
            return {}
        extents = self.table.reduce_partitions(lambda rows: Extent.of(rows["time"]))
        return {name: extent for name, extent in extents.items() if extent}

    def dated_after_test(self, partition: str) -> int:
        """How many of its rows are later than the first test row: of their own fold, if each has its own split."""
        data, test = self.table.partitions[partition], self.table.partitions["test"]
        if not self.split_by_fold(partition, "test"):
            start = self.times["test"].low
            return data.reduce(lambda rows: int(np.count_nonzero(rows["time"] > start)))
        size = len(self.table.folds)

        def earliest(rows: Rows) -> list[Array]:
            found = np.full(size, np.inf)
            np.fmin.at(found, rows["fold"], rows["time"])
            return [found]

        starts = np.min(test.reduce(earliest), axis=0)
        return data.reduce(lambda rows: int(np.count_nonzero(rows["time"] > starts[rows["fold"]])))

    def facts(self, name: str, classes: list[int]) -> PartitionFacts:
        table, times = self.table, self.times.get(name)
        return PartitionFacts(
            name=name,
            rows=len(table.partitions[name]),
            classes=classes,
            duplicate_ids=self.duplicate_ids(name) if table.has("id") else None,
            entities=self._count("entity", ("distinct", name), False) if table.has("entity") else None,
            first=day_of(times.low, table.dated) if times else None,
            last=day_of(times.high, table.dated) if times else None,
        )
