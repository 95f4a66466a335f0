"""Signs that held-out rows are copies of train rows, where no id says so.

A copy gets its original's output to the last digit. So do rows of a tree's leaf, or with equal discrete features, but
those differ in their labels as often as rows with nearly the same output do. Copies never differ.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.audit_data import AuditData
from evalreport.data.rows import Array, Rows, merged
from evalreport.data.sample import sampled
from evalreport.stats.coincidence import chance_of_so_few

_SAMPLED_ROWS = 40_000
_REACH = 3  # how many outputs away a control may be
_LEAST_TWINS = 15
_ROOM = 10  # outputs whose usual gap is this many times their least do not coincide through rounding


@dataclass(frozen=True)
class _Pairs:
    """Each distinct output, in order, with its rows' label, or with NaN where they differ in that."""

    outputs: Array
    labels: Array

    @classmethod
    def of(cls, outputs: Array, labels: Array) -> "_Pairs":
        order = np.argsort(outputs)
        outputs, labels = outputs[order], labels[order].astype(float)
        starts = np.flatnonzero(np.diff(outputs, prepend=np.nan) != 0)
        lowest, highest = np.minimum.reduceat(labels, starts), np.maximum.reduceat(labels, starts)
        return cls(outputs[starts], np.where(lowest == highest, lowest, np.nan))

    def __add__(self, other: "_Pairs") -> "_Pairs":
        return _Pairs.of(np.append(self.outputs, other.outputs), np.append(self.labels, other.labels))


@dataclass(frozen=True)
class RepeatedClass:
    """A class whose held-out outputs are mostly those of train rows, while another class's are new."""

    code: int
    share: float
    share_elsewhere: float  # the least among the other classes


@dataclass(frozen=True)
class MemorisedClass:
    """A class whose held-out rows are predicted nearly as well as its train rows, while another class's are not."""

    code: int
    share: float  # of its held-out rows, that are predicted worse than nearly all its train rows
    share_elsewhere: float
    chance: float  # of so large a difference


@dataclass(frozen=True)
class Twins:
    """A twin is a held-out output that train rows of just one label have too. A large table's are a sample."""

    outputs: int  # the distinct held-out outputs
    count: int
    differing: int  # twins with a held-out row of another label
    expected: float  # how many would differ, to judge by the outputs next to them
    repeated_class: RepeatedClass | None

    @property
    def purity(self) -> float:
        """The share of the twins that are copies, and no coincidence."""
        return max(0.0, 1 - self.differing / self.expected) if self.expected else 0.0

    @property
    def copied_share(self) -> float:
        """Of the held-out outputs."""
        return self.purity * self.count / max(1, self.outputs)

    @property
    def chance(self) -> float:
        return chance_of_so_few(self.differing, self.expected)


def _pairs(reader: OutputReader, share: float, rows: Rows) -> _Pairs:
    kept = sampled(rows, rows[reader.column], share)  # by output, so that twins stay together
    return _Pairs.of(kept[reader.column], kept[reader.label_column])


def _controls(places: Array, is_shared: Array, direction: int) -> Array:
    """For each place, the nearest in one direction whose output no train row has; failing that, the very next."""

    def at(distance: int) -> Array:
        wanted = places + direction * distance
        return np.where((wanted >= 0) & (wanted < len(is_shared)), wanted, places)

    controls = at(1)
    for distance in range(_REACH, 0, -1):
        controls = np.where(is_shared[at(distance)], controls, at(distance))
    return controls


def _repeated_class(held_out: _Pairs, is_copy: Array) -> RepeatedClass | None:
    codes, outputs = np.unique(held_out.labels[~np.isnan(held_out.labels)], return_counts=True)
    shares = {code: float(is_copy[held_out.labels == code].mean()) for code in codes[outputs >= _LEAST_TWINS]}
    if len(shares) < 2:
        return None
    code, least = max(shares, key=shares.__getitem__), min(shares.values())
    gaps = np.diff(held_out.outputs[is_copy & (held_out.labels == code)])
    if len(gaps) < _LEAST_TWINS or np.median(gaps) < _ROOM * gaps.min():
        return None
    return RepeatedClass(int(code), shares[code], least)


def find_twins(table: AuditData, reader: OutputReader) -> Twins:
    """Compares the first partition with all later ones, by the outputs in the reader's column."""
    train, *later = table.reduce_partitions(partial(_pairs, reader, _SAMPLED_ROWS / table.rows.used)).values()
    held_out = merged(later)
    if not len(train.outputs):
        return Twins(len(held_out.outputs), 0, 0, 0.0, None)
    nearest = train.outputs.searchsorted(held_out.outputs).clip(max=len(train.outputs) - 1)
    is_shared, train_labels = train.outputs[nearest] == held_out.outputs, train.labels[nearest]
    twins = np.flatnonzero(is_shared & ~np.isnan(train_labels))

    def differing(places: Array) -> int:
        return int(np.count_nonzero(held_out.labels[places] != train_labels[twins]))

    expected = sum(differing(_controls(twins, is_shared, direction)) for direction in (-1, 1)) / 2
    is_copy = is_shared & (train_labels == held_out.labels)
    repeated = _repeated_class(held_out, is_copy) if table.classes and reader.label_column == "label" else None
    return Twins(len(held_out.outputs), len(twins), differing(twins), expected, repeated)
