"""The largest errors of one partition against another's: whether some are missing that should be there."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.audit_data import AuditData
from evalreport.data.keys import distinct
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, Dataset, Rows, chunks, merged
from evalreport.stats.coincidence import chance_all_from_first

_CALMER = 1.25  # trimming a twentieth lowers the usual error by less than this factor, so more is a change of scale
_LEAST_ROWS = 50


@dataclass(frozen=True)
class MissingTail:
    """The rows of earlier partitions whose error is above every test row's."""

    partitions: tuple[str, ...]
    rows: int
    expected: float  # how many test rows would be as wrong, at the same rate
    chance: float  # of none, if all rows were drawn alike


@dataclass(frozen=True)
class _Counts:
    """By class, or in one stratum where there are none. Units are entities where the rows have them, or else rows."""

    rows: Array
    rows_above: Array
    units: Array
    units_above: Array
    sum_below: float  # of the other rows' errors

    def __add__(self, other: "_Counts") -> "_Counts":
        return _Counts(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def usual_error(self) -> float:
        return self.sum_below / max(1, (self.rows - self.rows_above).sum())


def _counts(reader: OutputReader, classes: int, limit: float, rows: Rows) -> _Counts:
    strata, is_above, sum_below = max(classes, 1), [], 0.0
    for chunk in rows.chunks:
        errors = reader.errors(chunk)
        is_above.append(errors > limit)
        sum_below += float(errors.sum() - errors[is_above[-1]].sum())
    above = np.flatnonzero(np.concatenate(is_above))

    def count_rows(chosen: Array | slice) -> Array:
        labels = rows["label"][chosen]
        if classes == 2:
            return np.array([len(labels) - np.count_nonzero(labels), np.count_nonzero(labels)])
        if not classes:
            return np.array([len(labels)])
        return merged(np.bincount(labels[part], minlength=classes) for part in chunks(len(labels)))

    def count_units(chosen: Array | slice) -> Array:
        """A unit counts once in each class that it has rows of."""
        pairs = rows.units[chosen] * strata
        pairs += rows["label"][chosen] if classes else 0
        return np.bincount(distinct(pairs) % strata, minlength=strata)

    count_independent = count_units if "unit" in rows else count_rows
    return _Counts(
        rows=count_rows(slice(None)),
        rows_above=count_rows(above),
        units=count_independent(slice(None)),
        units_above=count_independent(above),
        sum_below=sum_below,
    )


def missing_tail(table: AuditData, reader: OutputReader) -> MissingTail | None:
    """Judged by the partition before the test rows, or by all before them if that says more. None on too few rows.

    Train rows are fitted, so their errors are the smaller: they can hide a missing tail, but not feign one.
    """
    *earlier, name = table.partitions
    test = table.partitions[name]
    if len(test) < _LEAST_ROWS:
        return None
    largest = test.reduce(lambda rows: merged(Extent.of(reader.errors(chunk)) for chunk in rows.chunks)).high

    def counted(data: Dataset, limit: float) -> _Counts:
        return data.reduce(partial(_counts, reader, len(table.classes), limit))

    own, references = counted(test, largest), {other: counted(table.partitions[other], largest) for other in earlier}
    calmer = references[earlier[-1]].usual_error / own.usual_error if own.usual_error else math.inf
    if calmer > _CALMER and not table.classes:  # all test errors are smaller, so their largest is too
        references = {other: counted(table.partitions[other], largest * calmer) for other in earlier}

    def against(partitions: tuple[str, ...]) -> MissingTail:
        theirs = merged(references[other] for other in partitions)
        strata = zip(theirs.units_above.tolist(), theirs.units.tolist(), own.units.tolist(), strict=True)
        chance = math.prod(chance_all_from_first(*stratum) for stratum in strata)
        expected = float(own.rows @ (theirs.rows_above / np.maximum(theirs.rows, 1)))
        return MissingTail(partitions, int(theirs.rows_above.sum()), expected, chance)

    return min(against((earlier[-1],)), against(tuple(earlier)), key=lambda tail: tail.chance)
