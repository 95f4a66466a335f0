"""Which rows a window of days leaves out. The first pass asks too, so that an old row's flaw stops nothing."""

import datetime as dt
import math

import numpy as np

from evalreport.core.config import Config
from evalreport.core.roles import PARTITION, TIME, Role
from evalreport.data.moments import Extent
from evalreport.data.rows import Array
from evalreport.ingest.cells.dates import DAY, Clock, spell_dates
from evalreport.ingest.cells.names import class_key, partition_word
from evalreport.ingest.cells.words import Words
from evalreport.ingest.profiling.profile import ParsedBlock


def start_of(day: dt.date) -> float:
    """In seconds since 1970, in UTC."""
    return (day - dt.date(1970, 1, 1)).days * DAY


def window_of(config: Config) -> Extent:
    """The window's first moment, and the first one after it."""
    end = start_of(config.day) + DAY
    return Extent(end - (config.last_days or math.inf) * DAY, end)


def is_outside(seconds: Array, config: Config) -> Array:
    window = window_of(config)
    return (seconds < window.low) | (seconds >= window.high)


def as_seconds(times: Array, are_dates: bool) -> Array | None:
    """Some of a column's times as seconds since 1970, or None if they are numbers that only order the rows."""
    extent = Extent.of(times)
    if are_dates or not extent:
        return times
    clock = Clock.of(extent, spell_dates(times))
    return clock.seconds(times) if clock else None


def seconds_in(block: ParsedBlock) -> Array | None:
    role = Role(TIME)
    return as_seconds(block.array(role), role in block.profile.dates) if role in block.columns else None


def are_test_rows(block: ParsedBlock, config: Config) -> Array:
    """Which rows are plainly test rows, before the whole partition column has been seen."""
    words = block.columns.get(Role(PARTITION))
    if block.source.partition or not isinstance(words, Words):
        return np.full(block.length, block.source.partition in (None, "test"))
    return words.mapped(np.array([means_test(value, config) for value in words.values]), False, bool)


def means_test(value: str, config: Config) -> bool:
    """Whether this value of a partition column marks the test rows."""
    stated = {class_key(raw): partition for raw, partition in config.partition_value.items()}
    known = partition_word(value)
    return stated.get(class_key(value), known.partition if known else None) == "test"


def are_audited(block: ParsedBlock, config: Config) -> Array:
    """All rows but the test rows outside the window."""
    seconds = seconds_in(block) if config.has_window else None
    if seconds is None:
        return np.ones(block.length, bool)
    return ~(is_outside(seconds, config) & are_test_rows(block, config))
