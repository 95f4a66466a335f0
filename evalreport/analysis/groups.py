"""Splits rows into slices and folds. No group is small enough to expose a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import numpy as np

from evalreport.core import limits
from evalreport.core.errors import InputError
from evalreport.core.messages import MISSING, POOLED
from evalreport.data.audit_data import AuditData, SliceColumn
from evalreport.data.coarse import ordered_of
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, Rows, counts_of_codes, selected
from evalreport.data.search import range_of

_NUMBER_BINS = 5
GroupOf = Callable[[Rows], Array]


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    data: Dataset | None  # None where it is too small to show more than its size


def split_into(data: Dataset, group_of: GroupOf, names: list[str], least: int) -> list[Group]:
    """The named groups that have rows. Those of under `least` rows keep only their size, and others are dropped."""
    return [
        Group(names[code], len(part), part if len(part) >= least else None)
        for code, part in data.split(group_of).items()
        if code < len(names)
    ]


def folds(table: AuditData, partition: str) -> list[Group]:
    """A partition's rows by fold. Those in no fold are left out."""
    count = len(table.folds)
    if not count:
        return []
    return split_into(
        table.partitions[partition], lambda rows: np.where(rows["fold"] < 0, count, rows["fold"]), table.folds, 1
    )


def slices(table: AuditData, column: SliceColumn) -> list[Group]:
    """The test rows by a column's values or ranges. Rare values are pooled, and missing ones are a slice."""
    data, least, role = table.partitions[table.eval_partition], table.config.min_slice_rows, column.role
    if column.values is None:
        names, value_of = _number_bins(data, role)
    else:
        names, value_of = column.values, itemgetter(role)
    names = [*(f"“{name}”" if name in (MISSING, POOLED) else name for name in names), MISSING]
    sizes = data.reduce(lambda rows: counts_of_codes(value_of(rows), len(names)))
    kept = np.flatnonzero(sizes >= least)
    keeps_names = any(named.column == column.name and not named.is_pooled for named in table.config.task_slices)
    if keeps_names and np.count_nonzero(sizes) <= 2 * len(kept):  # values that are mostly rare may be rows' ids
        kept = np.flatnonzero(sizes)
    if len(kept) > limits.SLICES:
        raise InputError(
            f"Column {column.name!r} gives {len(kept):,} slices; the limit is {limits.SLICES:,}. "
            "Slice by a coarser column, or raise --min-slice-rows."
        )
    codes = np.full(len(names), len(kept), np.int16)
    codes[kept] = np.arange(len(kept))
    return split_into(data, lambda rows: codes[value_of(rows)], [*(names[code] for code in kept), POOLED], least)


def _number_bins(data: Dataset, role: str) -> tuple[list[str], GroupOf]:
    """Ranges between round numbers with about equal shares of the rows: their names, and each row's range."""
    values = ordered_of(data, lambda rows: Ordered.of(selected(rows[role], ~np.isnan(rows[role]))))
    edges = np.array([])
    if len(values):
        exact = np.unique(values.quantiles(np.arange(1, _NUMBER_BINS) / _NUMBER_BINS, beyond=True))
        step = np.diff([values.values[0], *exact, values.values[-1]])
        digits = 1 - int(np.floor(np.log10(step[step > 0].min()))) if step.any() else 0
        edges = np.unique([round(edge, digits) for edge in exact.tolist() if edge > values.values[0]])
    shown = [f"{edge:z.15g}" for edge in edges]
    names = [f"[{low}, {high})" for low, high in pairwise(shown)]
    names = [f"< {shown[0]}", *names, f"≥ {shown[-1]}"] if shown else ["(−∞, ∞)"]
    return names, lambda rows: range_of(rows[role], edges)


def are_bands(parts: Sequence[Dataset], column: str) -> bool:
    """Whether the groups take separate ranges of a column, but for a tenth of their rows at either end."""
    ranges = sorted(
        ordered_of(part, lambda rows: Ordered.of(rows[column].copy())).quantiles(np.array([0.1, 0.9])).tolist()
        for part in parts
    )
    return len(ranges) > 1 and all(end <= start and first < last for (first, end), (start, last) in pairwise(ranges))
