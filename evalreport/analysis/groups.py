"""Splits rows into slices, periods and folds. No group is small enough to expose a row."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import numpy as np

from evalreport.core import limits
from evalreport.core.errors import InputError
from evalreport.core.messages import MISSING, POOLED, Text, say
from evalreport.data.audit_data import AuditData, SliceColumn
from evalreport.data.coarse import ordered_of
from evalreport.data.moments import Extent
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Array, Dataset, Rows, counts_of_codes, selected
from evalreport.data.search import range_of

_NUMBER_BINS = 5
_MOST_PERIODS = 26
_ROWS_IN_PERIOD = 100
_DAY = 86_400
_NEARLY_WHOLE = 0.8  # of a period's days, or of the usual period's rows
_FEW_ROWS = 1 / 3  # of the usual period's
GroupOf = Callable[[Rows], Array]


@dataclass(frozen=True)
class Group:
    name: str
    rows: int
    data: Dataset | None  # None where it is too small to show more than its size


@dataclass(frozen=True)
class Periods:
    groups: list[Group]  # in order of time
    length: Text | None = None  # of each, such as "1 week"
    stubs: frozenset[str] = frozenset()  # those that the rows only partly cover, or that have few of them


@dataclass(frozen=True)
class _Steps:
    starts: Array  # in the rows' units of time
    names: list[str]
    length: Text
    covered: Array  # the share of each that lies between the first row and the last


def _split(data: Dataset, group_of: GroupOf, names: list[str], least: int) -> list[Group]:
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
    return _split(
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
    return _split(data, lambda rows: codes[value_of(rows)], [*(names[code] for code in kept), POOLED], least)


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


def periods(table: AuditData) -> Periods:
    """The test rows by day, week, month, quarter or year: the shortest that gives few and full periods."""
    data = table.partitions[table.eval_partition]
    if not table.has("time"):
        return Periods([])
    key = table.binding.period_key
    extent, rows = data.reduce(lambda rows: (Extent.of(rows[key]), len(rows)))
    if not extent:
        return Periods([])
    most = min(_MOST_PERIODS, max(4, rows // _ROWS_IN_PERIOD))
    steps = _calendar(extent, most) if table.dated else _even_steps(extent, most)
    starts, names = steps.starts, steps.names

    groups = _split(data, lambda rows: range_of(rows[key], starts[1:]), names, table.config.min_slice_rows)
    return Periods(groups, steps.length, _stubs(groups, dict(zip(names, steps.covered.tolist(), strict=True))))


def _stubs(groups: list[Group], covered: dict[str, float]) -> frozenset[str]:
    """A period with the usual number of rows is whole even on one date, as a monthly snapshot is."""
    whole = [group.rows for group in groups if covered[group.name] >= _NEARLY_WHOLE]
    usual = np.median(whole) if whole else max(group.rows for group in groups)
    return frozenset(
        group.name
        for group in groups
        if group.rows < usual * (_FEW_ROWS if covered[group.name] >= _NEARLY_WHOLE else _NEARLY_WHOLE)
    )


def _covered(edges: Array, low: float, high: float) -> Array:
    return np.diff(np.clip(edges, low, high)) / np.diff(edges)


def _calendar(extent: Extent, most: int) -> _Steps:
    """At most this many calendar periods that cover the extent. A first week is named for the first day with rows."""
    first, last = (np.datetime64(int(time // _DAY), "D") for time in (extent.low, extent.high))
    monday = first - (first.astype(int) + 3) % 7
    month, year = first.astype("datetime64[M]"), first.astype("datetime64[Y]")
    years = max(1, -(-int((last.astype("datetime64[Y]") - year).astype(int) + 1) // most))
    choices = (
        (first, 1, say("a day")),
        (monday, 7, say("a week")),
        (month, 1, say("a month")),
        (month - month.astype(int) % 3, 3, say("a quarter")),
        (year, years, say("{years:year|years}", years=years)),
    )
    for start, step, length in choices:  # noqa: B007
        starts = np.arange(start, last.astype(start.dtype) + 1, step)
        if len(starts) <= most:
            break
    names = [str(max(day, first) if start is monday else day) for day in starts]
    if start.dtype == month.dtype and step == 3:
        names = [f"{name[:-3]}-Q{int(name[-2:]) // 3 + 1}" for name in names]
    edges = np.append(starts, starts[-1] + step).astype("datetime64[s]").astype(float)
    end = extent.high if extent.high % _DAY else extent.high + _DAY  # a date with no hour stands for its whole day
    return _Steps(edges[:-1], names, length, _covered(edges, extent.low, end))


def _even_steps(extent: Extent, most: int) -> _Steps:
    """Equal ranges, for times that are plain numbers."""
    span = extent.high - extent.low
    step = np.ceil((span + 1) / most) if span > 1 or extent.low % 1 == extent.high % 1 == 0 else span / most or 1
    starts = extent.low + step * np.arange(min(most, int(span / step) + 1))
    covered = _covered(np.append(starts, starts[-1] + step), extent.low, extent.high + (step >= 1))
    return _Steps(starts, [f"{start:.10g}" for start in starts], say("{step}", step=float(step)), covered)


def day_of(time: float, dated: bool) -> str:
    """A time as an ISO date, or as the plain number that it is."""
    if not dated:
        return f"{time:.10g}"
    return str(np.datetime64(int(time // _DAY), "D")) if abs(time) < 1e14 else str(dt.date.max)
