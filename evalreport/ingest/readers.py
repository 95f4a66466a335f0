"""Where the two passes over the tables run: here, in memory or through temporary files, or on a cluster."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Protocol, TypeVar

import numpy as np

from evalreport.core.config import Config
from evalreport.core.partitions import PARTITIONS
from evalreport.data import progress
from evalreport.data.batches import BATCH_CELLS, Batches, Part, Store, bucket_of, divided
from evalreport.data.disk import DiskStore, Spool
from evalreport.data.parallel import streamed
from evalreport.data.rows import Columns, Dataset, InMemory, Rows, merged, stacked
from evalreport.ingest.coding.accounting import DATASETS, RowAccounting
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.formats.typed import Share
from evalreport.ingest.outcomes import Outcomes
from evalreport.ingest.profiling.parsing import parse_blocks
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile
from evalreport.ingest.profiling.profiled import Blocks
from evalreport.ingest.sources.source import Source
from evalreport.ingest.sources.tables import OpenTable, Tables

T = TypeVar("T")
Code = Callable[[ParsedBlock], tuple[dict[int, Columns], RowAccounting]]
MEMORY_CELLS = 72_000_000  # about 1.3 GB at the peak of an audit
_LEAST_STREAMED_ROWS = 1_000_000
_BATCHES_A_TASK = 4  # of a cluster; many small tasks would swamp its scheduler


def is_too_large(rows: int, roles: Roles) -> bool:
    """Whether a table should be kept out of memory."""
    return rows * max(3, len(roles.columns)) > MEMORY_CELLS and rows > _LEAST_STREAMED_ROWS


def bucket_count(rows: int, columns: int) -> int:
    """Enough buckets for each to fit in a batch."""
    return max(1, math.ceil(rows * columns / BATCH_CELLS))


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
    """Has run the first pass over the tables, and runs the second."""

    profile: TableProfile

    def coded(self, code: Code) -> CodedRows:
        """Runs the second pass, after which the blocks are gone."""


class LocalReader:
    """Reads the tables once and keeps their blocks: in memory, or in temporary files once they outgrow it."""

    def __init__(self, blocks: Iterable[ParsedBlock], roles: Roles) -> None:
        self.profile, self._roles = TableProfile(), roles
        self._held: deque[ParsedBlock] = deque()
        self._spooled: deque[Callable[[], ParsedBlock]] = deque()
        spool, may_stream = Spool(), True
        for block in blocks:
            self.profile += block.profile
            progress.report(f"{self.profile.rows:,} rows read")
            self._held.append(block)
            may_stream = may_stream and block.source.content is None  # a frame or a stream is in memory already
            if may_stream and is_too_large(self.profile.rows, roles):
                self._spooled.extend(map(spool.put, _emptied(self._held)))

    def blocks(self) -> Iterator[ParsedBlock]:
        return chain((read() for read in self._spooled), self._held)

    def last_pass(self) -> Iterator[ParsedBlock]:
        """The blocks, each of which gives back its room once it has been used."""
        return chain((read() for read in _emptied(self._spooled)), _emptied(self._held))

    def reduce(self, summarise: Callable[[ParsedBlock], T]) -> T:
        return merged(map(summarise, self.blocks()))

    def coded(self, code: Code) -> CodedRows:
        if not self._spooled:
            return _in_memory(code, self.last_pass(), self.profile.rows)
        divide = partial(_bucketed, code, bucket_count(self.profile.rows, len(self._roles.columns)))
        return _in_batches(DiskStore(), divide, self._with_progress(), too_large=True)

    def _with_progress(self) -> Iterator[ParsedBlock]:
        rows = 0
        for block in self.last_pass():
            rows += block.length
            progress.report(f"{rows:,} of {self.profile.rows:,} rows sorted into partitions")
            yield block


def _emptied(queue: deque[T]) -> Iterator[T]:
    while queue:
        yield queue.popleft()


def _in_memory(code: Code, blocks: Iterable[ParsedBlock], rows: int) -> CodedRows:
    """Each partition has room for all rows, but only the pages it fills take memory."""
    whole, filled, accounting = dict[int, Columns](), Counter[int](), RowAccounting()
    for parts, counted in streamed(code, blocks):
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
    """Workers read the files where they lie, anew in each pass. A task is a file, or a share of a large one."""

    def __init__(self, store: Store, tables: Tables, roles: Roles, config: Config, outcomes: Outcomes | None) -> None:
        self._store, self._roles = store, roles
        self._tasks = [task for opened in tables for task in _tasks_of(opened, roles)]
        # A function that travels must not capture the reader, which holds the client.
        self._read = read = partial(_blocks_of, roles, config, outcomes)
        self.profile = store.reduce(
            lambda source: sum((block.profile for block in read(source)), TableProfile()), self._tasks
        )

    def blocks(self) -> Iterator[ParsedBlock]:
        return (block for source in self._tasks for block in self._read(source))

    def reduce(self, summarise: Callable[[ParsedBlock], T]) -> T:
        read = self._read
        return merged(self._store.reduce(lambda source: [summarise(block) for block in read(source)], self._tasks))

    def coded(self, code: Code) -> CodedRows:
        read, rows = self._read, self.profile.rows
        buckets = bucket_count(rows, len(self._roles.columns))

        def one_task(source: Source) -> tuple[dict[_Bucket, Columns], _Spread]:
            gathered, total = dict[_Bucket, list[Columns]](), _Spread()
            for block in read(source):
                parts, spread = _bucketed(code, buckets, block)
                total += spread
                for bucket, columns in parts.items():
                    gathered.setdefault(bucket, []).append(columns)
            return {bucket: stacked(parts) for bucket, parts in gathered.items()}, total

        return _in_batches(self._store, one_task, self._tasks, is_too_large(rows, self._roles))


def _tasks_of(opened: OpenTable, roles: Roles) -> list[Source]:
    source = opened.source.absolute()
    shares = math.ceil(bucket_count(opened.table.divisible_rows, len(roles.columns)) / _BATCHES_A_TASK)
    return [replace(source, share=Share(index, shares)) for index in range(shares)] if shares > 1 else [source]


def _blocks_of(roles: Roles, config: Config, outcomes: Outcomes | None, source: Source) -> Iterator[ParsedBlock]:
    return parse_blocks(source, source.open(config), roles, config, outcomes)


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
