"""Where one table is, and how to open it."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.redaction import redacted
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.formats.filtered import FilteredTable
from evalreport.ingest.formats.table import Table
from evalreport.ingest.formats.typed import FilteredScan, FrameTable, Share, SharedOutTable
from evalreport.ingest.sources import compression, delta, s3
from evalreport.ingest.sources.offsets import offsets_allowed
from evalreport.ingest.sources.opening import DUCKDB, SQLITE, open_table

POSTGRESQL = re.compile(r"postgres(ql)?(\+\w+)?://")


@dataclass(frozen=True)
class Source:
    """One table, not yet opened."""

    location: str
    partition: str | None = None
    query: str | None = None
    content: Any = None  # a frame, or the bytes of a stream
    constants: dict[str, str | None] = field(default_factory=dict)  # from folders named COLUMN=VALUE
    stamp: str | None = None  # an object's ETag, or what tells a Delta table's version
    modified: float | None = None
    left_out: tuple[str, ...] = ()  # files found with it that are not read
    passed_over: int = 0  # how many more are dated outside the window
    where: str | None = None  # the condition on its rows
    delta_version: int | None = None
    delta_span: delta.Span | None = None  # the part of a Delta table that a window needs
    share: Share | None = None  # the part of a large file that one task of a cluster reads

    @property
    def name(self) -> str:
        """The location without credentials, for messages and reports."""
        return redacted(self.location)

    @property
    def is_file(self) -> bool:
        return self.content is None and "://" not in self.location and self.delta_version is None

    @property
    def is_server(self) -> bool:
        return "://" in self.location and not self.location.startswith("s3://")

    @property
    def constants_by_key(self) -> dict[str, str | None]:
        """The columns that its folders give, by their `column_key`."""
        return {column_key(name): value for name, value in self.constants.items()}

    def absolute(self) -> "Source":
        """The same table, for a process in another folder."""
        return self if "://" in self.location else replace(self, location=os.path.abspath(self.location))

    def sha256(self) -> str | None:
        """The hash of the table's bytes. None for a frame, an address, or a database, which may have rows in a log."""
        if isinstance(self.content, bytes):
            return hashlib.sha256(self.content).hexdigest()
        if not self.is_file or self.is_database:
            return None
        with reading(self), Path(self.location).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def is_database(self) -> bool:
        if not self.is_file:
            return self.is_server
        start = self.start()
        return bool(SQLITE.match(start) or DUCKDB.match(start))

    def start(self) -> bytes:
        """The first bytes of a file on the disk, as stored."""
        with reading(self), Path(self.location).open("rb") as file:
            return file.read(16)

    def open(self, config: Config) -> Table:
        table = self._whole(config)
        if self.share:
            assert isinstance(table, FrameTable)
            table = SharedOutTable(table, self.share)
        if not self.where:
            return table
        from evalreport.ingest.formats.where import Where

        return FilteredTable(table, Where(self.where, table, self.constants_by_key, config))

    def _whole(self, config: Config) -> Table:
        with reading(self):
            if self.delta_version is not None:
                rows, span = delta.scan(self.location, self.delta_version), self.delta_span
                return FilteredScan(self.name, span.applied(rows)) if span else FrameTable(self.name, rows)
            if POSTGRESQL.match(self.location):
                from evalreport.ingest.databases.postgresql import read_postgresql

                return read_postgresql(self.location, self.query)
            if self.is_server:
                from evalreport.ingest.databases.servers import read_server

                return read_server(self.location, self.query)
            if self.location.startswith("s3://") and self.location.lower().endswith((".parquet", ".pq")):
                return s3.open_parquet(self.location)
            if self.location.startswith("s3://"):
                return open_table(self.name, self.location, s3.download(self.location), self.query, config)
            if isinstance(self.content, pl.LazyFrame):
                return FrameTable(self.name, self.content)
            return open_table(self.name, self.location, self.content, self.query, config)


def dialect_of(place: str) -> str | None:
    """`postgresql` or `sqlite`, where an address or a path is surely one of those."""
    source = Source(os.path.expanduser(place.removeprefix("sqlite:///")))
    if source.is_server:
        return "postgresql" if POSTGRESQL.match(place) else None
    if os.path.isfile(source.location):
        return "sqlite" if SQLITE.match(source.start()) else None
    names_several = os.path.isdir(source.location) or re.search(r"[*?\[{]", place)
    return None if names_several else "sqlite"


@contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turns a reader's failure into a message about the table."""
    try:
        with offsets_allowed:
            yield
    except (OSError, *compression.ERRORS, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        cause = type(error).__name__ if "://" in source.location else cause  # it might quote a credential
        raise InputError(f"{source.name}: cannot be read ({cause}). Check that the file is whole.") from None
