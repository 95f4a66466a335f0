"""Passes over the files whose paths date them outside the window.

A date in a path is only a hint: it may be the day of an export, or of a model. So files are read outwards from the
window until those of one date lie wholly outside it and agree with their name. Only the files beyond are passed over.
A Delta table needs no such care, since its log has the times in each file.
"""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from evalreport.core.config import Config
from evalreport.data.moments import Extent
from evalreport.ingest.cells.dates import DAY, to_moments
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.layouts import LONE_NAMES
from evalreport.ingest.columns.partitions import may_hold_partitions, partition_columns
from evalreport.ingest.sources import delta
from evalreport.ingest.sources.source import Source
from evalreport.ingest.sources.tables import Tables
from evalreport.ingest.window import as_seconds, means_test, start_of, window_of

_MONTH, _DAY = r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_DATES = (
    re.compile(r"year=(\d{4})/month=(\d\d?)(?:/day=(\d\d?))?(?!\d)", re.IGNORECASE),
    re.compile(rf"(?<!\d)((?:19|20)\d\d)[-_/.]{_MONTH}(?:[-_/.]{_DAY})?(?!\d)"),
    re.compile(rf"(?<!\d)((?:19|20)\d\d){_MONTH}{_DAY}(?!\d)"),
)
_SERIAL = re.compile(r"[\da-f]*\d[\da-f]*(?:-[\da-f]{4,})*", re.IGNORECASE)  # an hour, a part's number or a UUID
_SLACK = 7 * DAY  # how far a file's rows may lie from the date in its path


@dataclass(frozen=True, order=True)
class _Period:
    """The day or month that a path names, in seconds since 1970."""

    start: float
    end: float


def within_window(sources: Sequence[Source], config: Config) -> list[Source]:
    """The sources that may hold a row to audit. The first counts the others."""
    if not (config.time and config.has_window):
        return list(sources)
    sources = [_narrowed(source, config) for source in sources]
    series: dict[tuple[str, str | None], dict[_Period, list[Source]]] = {}
    for source in sources:
        is_stored = source.content is None and not source.is_server
        if is_stored and source.partition in (None, "test") and (dated := _dated(source.location)):
            pattern, period = dated
            series.setdefault((pattern, source.partition), {}).setdefault(period, []).append(source)
    unneeded = {id(source) for files in series.values() for source in _beyond_window(files, config)}
    first, *others = (source for source in sources if id(source) not in unneeded)
    left_out = tuple(file for source in sources if id(source) in unneeded for file in source.left_out)
    return [replace(first, passed_over=first.passed_over + len(unneeded), left_out=first.left_out + left_out), *others]


def _narrowed(source: Source, config: Config) -> Source:
    """A Delta table, cut to the times of the files that reach into the window. Any other source is left as it is."""
    if source.delta_version is None or source.partition not in (None, "test"):
        return source
    column = _time_among(delta.scan(source.location, source.delta_version).collect_schema(), config)
    if not (column and (times := delta.file_times(source.location, source.delta_version, column))):
        return source
    (first, last), window = times, window_of(config)
    needed = (last >= window.low) & (first < window.high)
    if not needed.any():  # all is read, so that the message can say how stale the table is
        return source
    span = delta.Span(column, float(first[needed].min()), float(last[needed].max()))
    passed_over = int(((last < span.low) | (first > span.high)).sum())
    narrowed = replace(source, delta_span=span, passed_over=passed_over)
    is_safe = passed_over and _holds_only_test_rows(Tables.open([replace(narrowed, where=None)], config), config)
    return narrowed if is_safe else source


def _dated(location: str) -> tuple[str, _Period] | None:
    """What a path shares with those of the same series, and its last date."""
    path = PurePath(location).as_posix()
    found = max((match for date in _DATES for match in date.finditer(path)), key=re.Match.end, default=None)
    if found is None:
        return None
    year, month, day = found.groups()
    try:
        first = dt.date(int(year), int(month), int(day or 1))
        after = first + dt.timedelta(1) if day else (first + dt.timedelta(31)).replace(day=1)
    except (ValueError, OverflowError):
        return None
    return path[: found.start()] + _SERIAL.sub("", path[found.end() :]), _Period(start_of(first), start_of(after))


def _beyond_window(files: dict[_Period, list[Source]], config: Config) -> Iterator[Source]:
    window = window_of(config)
    earlier = sorted((period for period in files if period.end <= window.low), reverse=True)
    later = sorted(period for period in files if period.start >= window.high)
    for periods in (earlier, later):
        for index, period in enumerate(periods[:-1]):
            times = _times_of_test_rows(files[period], config)
            if times is None or (times and not times.within(period.start - _SLACK, period.end + _SLACK)):
                break
            if times and (times.high < window.low if periods is earlier else times.low >= window.high):
                yield from (source for beyond in periods[index + 1 :] for source in files[beyond])
                break


def _times_of_test_rows(sources: Sequence[Source], config: Config) -> Extent | None:
    """None where the times are no dates, or not all rows are surely test rows."""
    tables = Tables.open((replace(source, where=None) for source in sources), config)
    column = _time_among(tables.heads, config)
    if column is None or not _holds_only_test_rows(tables, config):
        return None
    times = Extent()
    for [cells] in tables.text_blocks([column]):
        moments = to_moments(cells, config.date_order)
        seconds = as_seconds(moments.values, moments.are_dates)
        if seconds is None or moments.faults:
            return None
        times += Extent.of(seconds)
    return times


def _time_among(columns: Iterable[str], config: Config) -> str | None:
    return next((name for name in columns if column_key(name) == column_key(config.time or "")), None)


def _holds_only_test_rows(tables: Tables, config: Config) -> bool:
    """No window applies to train rows. There may be some if any column could be the partition, but a folder `test`."""
    source, heads = tables.opened[0].source, tables.heads
    likely = {*partition_columns(heads)}
    for name, head in heads.items():
        is_named = re.fullmatch(LONE_NAMES.partition, column_key(name)) or may_hold_partitions(name, head.clear())
        if is_named or (config.partition and column_key(name) == column_key(config.partition)):
            likely.add(name)
    return source.partition == "test" or all(means_test(source.constants.get(name) or "", config) for name in likely)
