"""Rows that do not fit in one process: kept in parts by a store, and summarised a batch at a time."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol, TypeVar

import numpy as np

from evalreport.data import progress
from evalreport.data.rows import Array, Columns, Dataset, Extract, Rows, positions

T = TypeVar("T")
BATCH_CELLS = 3_000_000
LEAST_BATCH_ROWS = 20_000
EXACT_ROWS = 400_000  # fewer than this keep all their scores, even in a table too large for memory
_MIX = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, for Fibonacci hashing


@dataclass(frozen=True)
class Part:
    """Some rows that a store keeps."""

    handle: Any  # as an item of `Store.reduce` or `Store.spread`, it reaches the function as the rows' columns
    rows: int


# Gives an item's columns by the key to keep them under, and a summary of the item.
Divide = Callable[[Any], tuple[Mapping[Any, Columns], Any]]


class Store(Protocol):
    """Keeps columns outside this process's memory, and runs functions on them."""

    reads_by_column: bool  # whether the columns that a function does not read take no memory

    def spread(self, divide: Divide, items: Iterable[Any]) -> tuple[dict[Any, list[Part]], Any]:
        """Keeps the columns that `divide` makes of each item. Gives the parts by key, and the merged summaries."""

    def reduce(self, summarise: Callable[[Any], T], items: Sequence[Any]) -> T:
        """The merged summaries of the items."""


class Stacked(Mapping[str, Array]):
    """The columns of several parts, end to end. Each is read and joined only when it is asked for."""

    def __init__(self, parts: Sequence[Mapping[str, Array]]) -> None:
        self._parts = parts

    def __getitem__(self, role: str) -> Array:
        return self._parts[0][role] if len(self._parts) == 1 else np.concatenate([part[role] for part in self._parts])

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts[0])

    def __len__(self) -> int:
        return len(self._parts[0])

    def __contains__(self, role: object) -> bool:
        return role in self._parts[0]


def _on_rows(function: Callable[[Rows], T], parts: Sequence[Mapping[str, Array]]) -> T:
    """Runs a function on one batch."""
    return function(Rows(Stacked(parts)))


def divided(columns: Mapping[str, Array] | Rows, roles: Iterable[str], groups: Array) -> dict[int, Columns]:
    """These columns, for the rows of each group that has any. `groups` numbers each row's group from 0."""
    return {group: {role: columns[role][index] for role in roles} for group, index in positions(groups).items()}


def bucket_of(keys: Array, buckets: int) -> Array:
    """Spreads 64-bit keys evenly over numbered buckets, alike in every process."""
    mixed = keys.view(np.uint64) * _MIX
    mixed >>= np.uint64(33)  # the high bits are the best mixed
    hashes = mixed.astype(np.int32)
    hashes -= hashes // buckets * buckets  # NumPy divides many times faster than it takes a remainder
    return hashes


@dataclass(frozen=True)
class Batches:
    """A `Dataset` whose rows are in a store. Each `reduce` reads them again."""

    store: Store
    groups: list[list[Part]]  # a group's parts stay in one batch, so that units stay whole
    roles: tuple[str, ...]  # the keys of the columns
    too_large: bool  # whether the whole table is too large for sorted summaries that keep every value
    passes: Iterator[int]  # numbers the passes, for the progress line
    columns_read: int  # how many columns a batch must have room for

    @classmethod
    def of(cls, store: Store, groups: list[list[Part]], roles: Iterable[str], too_large: bool) -> "Batches":
        keys = tuple(roles)
        return cls(store, groups, keys, too_large, count(1), len(keys))

    def __len__(self) -> int:
        return sum(part.rows for group in self.groups for part in group)

    @property
    def is_coarse(self) -> bool:
        return self.too_large and len(self) > EXACT_ROWS

    def has(self, role: str) -> bool:
        return role in self.roles

    def _batches(self) -> list[list[Any]]:
        """Begins a pass: packs whole groups into batches of about `BATCH_CELLS`, and gives each one's handles."""
        batches: list[list[Any]] = []
        room = 0
        for group in self.groups:
            rows = sum(part.rows for part in group)
            if rows > room:
                batches.append([])
                room = max(BATCH_CELLS // self.columns_read, LEAST_BATCH_ROWS)
            batches[-1] += [part.handle for part in group]
            room -= rows
        progress.report(f"pass {next(self.passes)} over {len(self):,} rows")
        return batches

    def reduce(self, summarise: Callable[[Rows], T]) -> T:
        return self.store.reduce(partial(_on_rows, summarise), self._batches())

    def reading(self, columns: int) -> Dataset:
        return replace(self, columns_read=min(columns, len(self.roles))) if self.store.reads_by_column else self

    def release(self) -> None:
        """Nothing is kept between passes."""

    def split(self, group_of: Callable[[Rows], Array]) -> Mapping[int, Dataset]:
        roles = self.roles
        divide = partial(_on_rows, lambda rows: (divided(rows, roles, group_of(rows)), 0))
        parts, _ = self.store.spread(divide, self._batches())
        return {group: self._with([[part] for part in parts[group]], roles) for group in sorted(parts)}

    def pooled(self, extracts: Sequence[tuple[Dataset, Extract]]) -> Dataset:
        """Shuffles the rows by `unit`, so that a unit's rows from all the datasets meet in one batch."""
        buckets = math.ceil(2 * sum(len(data) for data, _ in extracts) / BATCH_CELLS)  # a label and a unit a row
        groups: dict[Hashable, list[Part]] = {}
        roles: dict[str, int] = {}
        for data, extract in extracts:
            assert isinstance(data, Batches)
            parts, roles = self.store.spread(partial(_on_rows, partial(_by_unit, extract, buckets)), data._batches())
            for bucket, found in parts.items():
                groups.setdefault(bucket, []).extend(found)
        return self._with(list(groups.values()), tuple(roles))

    def _with(self, groups: list[list[Part]], roles: tuple[str, ...]) -> "Batches":
        return replace(self, groups=groups, roles=roles, columns_read=len(roles))


def _by_unit(extract: Extract, buckets: int, rows: Rows) -> tuple[dict[int, Columns], dict[str, int]]:
    """A batch's extracted columns by bucket. The summary just names the columns, in a form that merges."""
    columns = extract(rows)
    return divided(columns, columns, bucket_of(columns["unit"], buckets)), dict.fromkeys(columns, 0)
