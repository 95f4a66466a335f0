"""Where the two passes over the tables run: here, in memory or through temporary files, or on a cluster."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np

from evalreport.core.config import Config
from evalreport.core.partitions import PARTITIONS
from evalreport.data import progress
from evalreport.data.batches import BATCH_CELLS, Batches, Part, Store, bucket_of, divided
from evalreport.data.disk import DiskStore
from evalreport.data.parallel import streamed
from evalreport.data.rows import Columns, Dataset, InMemory, Rows, merged, stacked
from evalreport.ingest.coding.accounting import DATASETS, RowAccounting
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.outcomes import Outcomes
from evalreport.ingest.profiling.parsing import parse_blocks
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile
from evalreport.ingest.profiling.profiled import Blocks
from evalreport.ingest.sources.source import Source

T = TypeVar("T")
Code = Callable[[ParsedBlock], tuple[dict[int, Columns], RowAccounting]]
MEMORY_CELLS = 72_000_000  # about 1.3 GB at the peak of an audit
_LEAST_STREAMED_ROWS = 1_000_000


def is_too_large(rows: int, roles: Roles) -> bool:
    """Whether a table should be kept out of memory."""
    return rows * max(3, len(roles.columns)) > MEMORY_CELLS and rows > _LEAST_STREAMED_ROWS


@dataclass(frozen=True)
class CodedRows:
    """What the second pass yields."""

    datasets: dict[str, Dataset]  # those of `DATASETS` that have rows
    accounting: RowAccounting

    @property
    def partitions(self) -> dict[str, Dataset]:
        """The rows that are used."""
        return {name: data for name, data in self.datasets.items() if name in PARTITIONS}


class Reader(Blocks, Protocol):
    """Runs the passes over the tables."""

    kept: list[ParsedBlock] | None  # all the blocks, while they are in memory

    def profile(self) -> TableProfile:
        """Runs the first pass."""

    def coded(self, code: Code, profile: TableProfile) -> CodedRows:
        """Runs the second pass, which uses up the blocks that were kept."""


class LocalReader:
    """Keeps the blocks of the first pass, unless they outgrow memory. Then the second pass reads them again."""

    def __init__(self, read: Callable[[], Iterator[ParsedBlock]], roles: Roles, may_stream: bool) -> None:
        self._read, self._roles, self._may_stream = read, roles, may_stream
        self.kept: list[ParsedBlock] | None = []

    def blocks(self) -> Iterator[ParsedBlock]:
        return self._read() if self.kept is None else iter(self.kept)

    def profile(self) -> TableProfile:
        profile = TableProfile()
        for block in self._read():
            profile += block.profile
            progress.report(f"{profile.rows:,} rows read")
            if self.kept is None or (self._may_stream and is_too_large(profile.rows, self._roles)):
                self.kept = None
            else:
                self.kept.append(block)
        return profile

    def reduce(self, summarise: Callable[[ParsedBlock], T]) -> T:
        return merged(map(summarise, self.blocks()))

    def coded(self, code: Code, profile: TableProfile) -> CodedRows:
        if self.kept is not None:
            return _in_memory(code, self.kept, profile.rows)
        divide = partial(_bucketed, code, _bucket_count(profile, self._roles))
        return _in_batches(DiskStore(), divide, self._with_progress(profile), too_large=True)

    def _with_progress(self, profile: TableProfile) -> Iterator[ParsedBlock]:
        rows = 0
        for block in self._read():
            rows += block.length
            progress.report(f"{rows:,} of {profile.rows:,} rows sorted into partitions")
            yield block


def _in_memory(code: Code, blocks: list[ParsedBlock], rows: int) -> CodedRows:
    """Empties the list as it goes. Each partition has room for all rows, but only the pages it fills take memory."""
    whole, filled, accounting = dict[int, Columns](), Counter[int](), RowAccounting()
    for parts, counted in streamed(code, (blocks.pop(0) for _ in range(len(blocks)))):
        accounting += counted
        for partition, columns in parts.items():
            if partition not in whole:
                whole[partition] = {key: np.empty(rows, values.dtype) for key, values in columns.items()}
            start = filled[partition]
            filled[partition] += len(columns["label"])
            for key, values in columns.items():
                whole[partition][key][start : filled[partition]] = values
    partitions: dict[str, Dataset] = {
        DATASETS[partition]: InMemory(Rows(whole[partition], slice(filled[partition]))) for partition in sorted(whole)
    }
    return CodedRows(partitions, accounting)


@dataclass(frozen=True, order=True)  # Dask would turn a named tuple into a plain one
class _Bucket:
    """Rows of one partition that must stay in one batch, since they share units."""

    partition: int
    number: int | None  # None where each row stands alone


@dataclass(frozen=True)
class _Spread:
    """What a store reports beside the rows that it keeps. Those of blocks add up."""

    accounting: RowAccounting = field(default_factory=RowAccounting)
    keys: tuple[str, ...] = ()  # of the columns; empty until some row is used

    def __add__(self, other: "_Spread") -> "_Spread":
        return _Spread(self.accounting + other.accounting, self.keys or other.keys)


class ClusterReader:
    """Each file is read by a worker, where it lies."""

    kept: list[ParsedBlock] | None = None

    def __init__(
        self, store: Store, sources: Sequence[Source], roles: Roles, config: Config, outcomes: Outcomes | None
    ) -> None:
        self._store, self._roles = store, roles
        self._sources = [
            replace(source, location=os.path.abspath(source.location)) if "://" not in source.location else source
            for source in sources
        ]
        self._read = partial(_blocks_of, roles, config, outcomes)

    def blocks(self) -> Iterator[ParsedBlock]:
        return (block for source in self._sources for block in self._read(source))

    def profile(self) -> TableProfile:
        read = self._read  # a function that travels must not capture the reader, which holds the client
        return self._store.reduce(
            lambda source: sum((block.profile for block in read(source)), TableProfile()), self._sources
        )

    def hashes(self) -> list[str | None]:
        """Each file's SHA-256."""
        return self._store.reduce(lambda source: [source.sha256()], self._sources)

    def reduce(self, summarise: Callable[[ParsedBlock], T]) -> T:
        read = self._read
        return merged(self._store.reduce(lambda source: [summarise(block) for block in read(source)], self._sources))

    def coded(self, code: Code, profile: TableProfile) -> CodedRows:
        read, buckets = self._read, _bucket_count(profile, self._roles)

        def whole_file(source: Source) -> tuple[dict[_Bucket, Columns], _Spread]:
            gathered, total = dict[_Bucket, list[Columns]](), _Spread()
            for block in read(source):
                parts, spread = _bucketed(code, buckets, block)
                total += spread
                for bucket, columns in parts.items():
                    gathered.setdefault(bucket, []).append(columns)
            return {bucket: stacked(parts) for bucket, parts in gathered.items()}, total

        return _in_batches(self._store, whole_file, self._sources, is_too_large(profile.rows, self._roles))


def _blocks_of(roles: Roles, config: Config, outcomes: Outcomes | None, source: Source) -> Iterator[ParsedBlock]:
    return parse_blocks(source, source.open(config), roles, config, outcomes)


def _bucket_count(profile: TableProfile, roles: Roles) -> int:
    """Enough buckets for each to fit in a batch."""
    return math.ceil(profile.rows * len(roles.columns) / BATCH_CELLS)


def _bucketed(code: Code, buckets: int, block: ParsedBlock) -> tuple[dict[_Bucket, Columns], _Spread]:
    """Codes a block, and divides its rows so that all those of a unit land in one bucket."""
    partitions, accounting = code(block)
    parts: dict[_Bucket, Columns] = {}
    for partition, columns in partitions.items():
        if "unit" in columns:
            by_number = divided(columns, columns, bucket_of(columns["unit"], buckets))
            parts |= {_Bucket(partition, number): part for number, part in by_number.items()}
        else:
            parts[_Bucket(partition, None)] = columns
    return parts, _Spread(accounting, tuple(next(iter(partitions.values()), ())))


def _in_batches(
    store: Store, divide: Callable[[T], tuple[Mapping[_Bucket, Columns], _Spread]], items: Iterable[T], too_large: bool
) -> CodedRows:
    parts, spread = store.spread(divide, items)
    groups: dict[str, list[list[Part]]] = {}
    for bucket in sorted(parts):
        together = [[part] for part in parts[bucket]] if bucket.number is None else [parts[bucket]]
        groups.setdefault(DATASETS[bucket.partition], []).extend(together)
    partitions: dict[str, Dataset] = {
        name: Batches.of(store, found, spread.keys, too_large) for name, found in groups.items()
    }
    return CodedRows(partitions, spread.accounting)
