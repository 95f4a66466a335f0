"""Delta tables, on a disk or in object storage. Their log says which files, and which rows of those, are live."""

import datetime as dt
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from evalreport.core.errors import InputError, lacking_extra
from evalreport.data.rows import Array
from evalreport.ingest.sources import s3

LOG = "_delta_log"


@dataclass(frozen=True)
class Snapshot:
    """One version of a table."""

    version: int
    stamp: str  # tells it from any other version, and from a table that is made anew in the same place
    committed: float | None  # in seconds since 1970


@dataclass(frozen=True)
class Span:
    """The rows whose time lies within bounds, in seconds since 1970, or is missing."""

    column: str
    low: float
    high: float

    def applied(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """The bounds get the column's own type, so that Polars can pass over files by the log's statistics."""
        dtype, time = rows.collect_schema()[self.column], pl.col(self.column)
        low, high = (pl.lit(dt.datetime.fromtimestamp(bound, dt.UTC)) for bound in (self.low, self.high))
        low_value, high_value = (pl.select(bound.cast(dtype)).item() for bound in (low, high))
        return rows.filter(time.is_null() | time.is_between(pl.lit(low_value, dtype), pl.lit(high_value, dtype)))


def file_times(location: str, version: int, column: str) -> tuple[Array, Array] | None:
    """Each live file's first and last moment in a column of dates, as the log has them. None unless it has all."""
    with _opened(location, version, _storage_options(location)) as table:
        files = pl.DataFrame(table.get_add_actions(flatten=True))
    for names in ([f"partition.{column}"] * 2, [f"min.{column}", f"max.{column}"]):
        bounds = [files[name] for name in names if name in files.columns]
        if len(bounds) == 2 and all(
            bound.dtype in (pl.Date, pl.Datetime) and not bound.has_nulls() for bound in bounds
        ):
            first, last = (bound.dt.epoch("s").to_numpy() for bound in bounds)
            return first, last + 1  # the log cuts its times short
    return None


def latest(location: str) -> Snapshot:
    with _opened(location, None, _storage_options(location)) as table:
        committed = next((commit.get("timestamp") for commit in table.history(1)), None)
        stamp = f"{table.metadata().id}:{table.version()}:{committed}"
        return Snapshot(table.version(), stamp, committed and committed / 1000)


def scan(location: str, version: int) -> pl.LazyFrame:
    """The rows of one version, whatever is committed while they are read."""
    options = _storage_options(location)
    with _opened(location, version, options) as table:
        rows = pl.scan_delta(table, storage_options=options or None, credential_provider=None)
        rows.collect_schema()  # refuses a table with a feature that Polars cannot honour
        return rows


def _storage_options(location: str) -> dict[str, Any]:
    return s3.folder_options(f"{location}/{LOG}/") if location.startswith("s3://") else {}


@contextmanager
def _opened(location: str, version: int | None, options: dict[str, Any]) -> Iterator[Any]:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError as error:
        raise lacking_extra(f"{location}: is a Delta table, which", "delta") from error
    is_remote, as_text = location.startswith("s3://"), {name: str(value) for name, value in options.items()}
    try:
        yield DeltaTable(location if is_remote else os.path.abspath(location), version, storage_options=as_text)
    except (DeltaError, OSError, pl.exceptions.PolarsError) as error:
        may_quote_credentials = is_remote and "requires reader" not in str(error)
        cause = type(error).__name__ if may_quote_credentials else str(error).partition("\n")[0][:200]
        raise InputError(
            f"{location}: cannot be read as a Delta table ({cause}). Check that its log is whole, or export its "
            "current rows to Parquet."
        ) from None
