"""Splits the test rows into periods of time: those of the calendar, or even steps of a plain number."""

import datetime as dt
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.groups import Group, split_into
from evalreport.core.messages import Text, say
from evalreport.data.audit_data import AuditData
from evalreport.data.moments import Extent
from evalreport.data.rows import Array
from evalreport.data.search import range_of

_MOST_PERIODS = 26
_ROWS_IN_PERIOD = 100
DAY = 86_400  # seconds
_NEARLY_WHOLE = 0.8  # of a period's days, or of the usual period's rows
_FEW_ROWS = 1 / 3  # of the usual period's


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


def periods_of(table: AuditData) -> Periods:
    """The test rows by day, week, month, quarter or year: the shortest that gives few and full periods."""
    data = table.partitions[table.eval_partition]
    if not table.has("time"):
        return Periods([])
    key = table.binding.period_key
    extent, rows = data.reduce(lambda rows: (Extent.of(rows[key]), len(rows)))
    if not extent:
        return Periods([])
    most = min(_MOST_PERIODS, max(4, rows // _ROWS_IN_PERIOD))
    if table.dated:
        steps = _calendar(extent, most)
    else:
        is_fractional = extent.high - extent.low <= 1 and data.reduce(lambda rows: np.count_nonzero(rows[key] % 1 > 0))
        steps = _even_steps(extent, most, bool(is_fractional))
    starts, names = steps.starts, steps.names

    groups = split_into(data, lambda rows: range_of(rows[key], starts[1:]), names, table.config.min_slice_rows)
    return Periods(groups, steps.length, _stubs(groups, dict(zip(names, steps.covered.tolist(), strict=True))))


def _stubs(groups: list[Group], covered: dict[str, float]) -> frozenset[str]:
    """The periods that are not whole. One with the usual number of rows is whole, even if all are of one date."""
    whole = [group.rows for group in groups if covered[group.name] >= _NEARLY_WHOLE]
    usual = np.median(whole) if whole else max(group.rows for group in groups)
    return frozenset(
        group.name
        for group in groups
        if group.rows < usual * (_FEW_ROWS if covered[group.name] >= _NEARLY_WHOLE else _NEARLY_WHOLE)
    )


def _covered(edges: Array, low: float, high: float) -> Array:
    """The share of each step between the edges that lies from `low` to `high`."""
    return np.diff(np.clip(edges, low, high)) / np.diff(edges)


def _calendar(extent: Extent, most: int) -> _Steps:
    """At most this many calendar periods that cover the extent. A first week is named for the first day with rows."""
    first, last = (np.datetime64(int(time // DAY), "D") for time in (extent.low, extent.high))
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
    end = extent.high if extent.high % DAY else extent.high + DAY  # a date with no hour stands for its whole day
    return _Steps(edges[:-1], names, length, _covered(edges, extent.low, end))


def _even_steps(extent: Extent, most: int, is_fractional: bool) -> _Steps:
    """Equal ranges, for times that are plain numbers. They are whole, unless the times are fractions of one unit."""
    span = extent.high - extent.low
    step = (span / most or 1) if is_fractional else np.ceil((span + 1) / most)
    starts = extent.low + step * np.arange(min(most, int(span / step) + 1))
    covered = _covered(np.append(starts, starts[-1] + step), extent.low, extent.high + (step >= 1))
    return _Steps(starts, [f"{start:.10g}" for start in starts], say("{step}", step=float(step)), covered)


def day_of(time: float, dated: bool) -> str:
    """A time as an ISO date, or as the plain number that it is."""
    if not dated:
        return f"{time:.10g}"
    return str(np.datetime64(int(time // DAY), "D")) if abs(time) < 1e14 else str(dt.date.max)
