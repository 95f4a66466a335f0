"""Validated rows, and the datasets that hand them to a summarising function."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalreport.data.parallel import cached_per_object

Array = NDArray[Any]
Columns = dict[str, Array]
T = TypeVar("T")
NO_KEY = np.iinfo(np.int64).min  # a missing id or entity
CHUNK = 1 << 15  # rows whose temporaries stay in the processor's cache


class Rows:
    """Columns of equal length, each under the key of its role (see `Role.key`).

    There is always `label`. Where they are given there are `weight`, `id`, `entity`, `fold`, `time`, the task's own
    roles, and `unit`, which rows that are not independent share. A `Model` and a `SliceColumn` hold their own keys.
    Rows of a backtest have `window` and `overlap` too: see `stats.serial_variance`.
    Classes are codes. Scores are turned so that higher means positive.
    """

    def __init__(self, columns: "Mapping[str, Array] | Rows", selection: Array | slice | None = None) -> None:
        self._source = columns
        self._selection = selection
        self._taken: dict[object, Any] = {}
        self._deriving = threading.RLock()

    def __getitem__(self, role: str) -> Array:
        if role not in self._taken:
            column = self._source[role]
            self._taken[role] = column if self._selection is None else column[self._selection]
        return self._taken[role]

    def __contains__(self, role: str) -> bool:
        return role in self._source

    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    def __len__(self) -> int:
        selection = self._selection
        if isinstance(selection, np.ndarray) and selection.dtype != bool:
            return len(selection)
        return len(self["label"])

    @property
    def weight(self) -> Array | None:
        return self["weight"] if "weight" in self else None

    def weighted(self, values: Array) -> Array:
        return values if self.weight is None else values * self.weight

    def take(self, selection: Array | slice) -> "Rows":
        """Some of the rows. A column is copied only once it is read."""
        return Rows(self, selection)

    def afresh(self) -> "Rows":
        """The same rows, with no column copied or derived yet."""
        return Rows(self._source, self._selection)

    @cached_property
    def chunks(self) -> list["Rows"]:
        """They hold these rows weakly: a cycle would keep a batch in memory until the next collection."""
        return [Rows(weakref.proxy(self), part) for part in chunks(len(self))]

    def derived(self, derive: Callable[["Rows"], T]) -> T:
        """A column or an index that several figures need, computed once, even if threads ask at the same time."""
        with self._deriving:
            if derive not in self._taken:
                self._taken[derive] = derive(self)
        return self._taken[derive]

    @cached_per_object
    def units(self) -> Array:
        """Each row's independent unit, numbered from 0."""
        from evalreport.data.distinct import numbered  # which imports this module

        if isinstance(self._source, Rows) and len(self) > len(self._source) / 50:
            return numbered(self._source.units[self._selection])  # close numbers need no sort
        return numbered(self["unit"])

    @cached_per_object
    def unit_count(self) -> int:
        return int(self.units.max(initial=-1)) + 1


Extract = Callable[[Rows], Columns]


class Dataset(Protocol):
    """Rows that may not fit in memory. Each batch holds whole units."""

    def __len__(self) -> int: ...

    @property
    def is_coarse(self) -> bool:
        """Whether there are too many rows for a sorted summary to keep every value."""

    def has(self, role: str) -> bool: ...

    def reduce(self, summarise: Callable[[Rows], T]) -> T:
        """The merged summaries of all batches."""

    def reading(self, columns: int) -> "Dataset":
        """The same rows, for passes that read only about so many of the columns. Their batches may hold more rows."""

    def split(self, group_of: Callable[[Rows], Array]) -> Mapping[int, "Dataset"]:
        """The rows of each group that has any. Groups are numbered from 0."""

    def pooled(self, extracts: Sequence[tuple["Dataset", Extract]]) -> "Dataset":
        """The columns extracted from several datasets of this kind, as one. They include `label` and `unit`."""

    def release(self) -> None:
        """Frees the columns that were copied or derived for earlier passes. A later pass makes them again."""


class InMemory:
    is_coarse = False

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, role: str) -> bool:
        return role in self.rows

    def reduce(self, summarise: Callable[[Rows], T]) -> T:
        return summarise(self.rows)

    def reading(self, columns: int) -> Dataset:
        return self

    def release(self) -> None:
        self.rows = self.rows.afresh()

    def split(self, group_of: Callable[[Rows], Array]) -> Mapping[int, Dataset]:
        return {group: InMemory(self.rows.take(index)) for group, index in positions(group_of(self.rows)).items()}

    def pooled(self, extracts: Sequence[tuple[Dataset, Extract]]) -> Dataset:
        return InMemory(Rows(stacked([data.reduce(extract) for data, extract in extracts])))


def stacked(parts: list[Columns]) -> Columns:
    """Empties the parts as it goes, to spare memory."""
    roles = list(parts[0])
    return parts[0] if len(parts) == 1 else {role: np.concatenate([part.pop(role) for part in parts]) for role in roles}


def chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, max(length, 1), CHUNK))


def selected(values: Array, is_chosen: Array) -> Array:
    """`values[is_chosen]`, several times quicker, and with no temporary as long as the values."""
    found, start = np.empty(np.count_nonzero(is_chosen), values.dtype), 0
    for part in chunks(len(values)):
        index = np.flatnonzero(is_chosen[part])
        values[part].take(index, out=found[start : start + len(index)], mode="clip")  # other modes copy first
        start += len(index)
    return found


def counts_of_codes(codes: Array, size: int) -> Array:
    """How many rows have each code under `size`. Those with -1, for a missing value, count with the last."""
    counts = merged(np.bincount(codes[part].astype(np.intp) + 1, minlength=size + 1) for part in chunks(len(codes)))
    counts[-1] += counts[0]
    return counts[1:]


def positions(groups: Array) -> dict[int, Array]:
    """Where each group's rows are."""
    top = int(groups.max(initial=0))
    if top < 8:
        found = (np.flatnonzero(groups == group) for group in range(top + 1))
    else:
        order = np.argsort(groups.astype(np.min_scalar_type(top)), kind="stable")  # a radix sort
        found = (index for index in np.split(order, np.cumsum(counts_of_codes(groups, top + 1))[:-1]))
    return {group: index for group, index in enumerate(found) if len(index)}


def merge(first: Any, second: Any) -> Any:
    """Summaries add; mappings and tuples of them merge item by item."""
    if type(first) is dict:  # a Counter adds
        return first | {key: merge(first[key], item) if key in first else item for key, item in second.items()}
    if isinstance(first, tuple):
        return tuple(merge(*pair) for pair in zip(first, second, strict=True))
    return first + second


def merged(summaries: Iterable[T]) -> T:
    return reduce(merge, summaries)
