"""The largest errors of one partition against another's: whether some are missing that should be there."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.additive import Additive
from evalreport.data.audit_data import AuditData
from evalreport.data.distinct import distinct
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, Rows, chunks, merged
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
class _Counts(Additive):
    """By class, or in one stratum where there are none. Units are entities where the rows have them, or else rows."""

    rows: Array
    rows_above: Array
    units: Array
    units_above: Array
    sum_below: float  # of the other rows' errors
    errors: Extent

    @property
    def usual_error(self) -> float:
        return self.sum_below / max(1, (self.rows - self.rows_above).sum())


def _counts(reader: OutputReader, classes: int, limit: float, rows: Rows) -> _Counts:
    """Counts the rows, and those whose error is above the limit."""
    above, sum_below, largest = [np.array([], np.intp)], 0.0, -math.inf
    for part, chunk in zip(chunks(len(rows)), rows.chunks, strict=True):
        errors = reader.errors(chunk)
        largest = max(largest, worst := float(errors.max(initial=-math.inf)))
        sum_below += float(errors.sum())
        if worst > limit:
            found = np.flatnonzero(errors > limit)
            above.append(part.start + found)
            sum_below -= float(errors[found].sum())
    rows_above = rows.take(np.concatenate(above))
    count_independent = _units_by_class if "unit" in rows else _rows_by_class
    return _Counts(
        rows=_rows_by_class(rows, classes),
        rows_above=_rows_by_class(rows_above, classes),
        units=count_independent(rows, classes),
        units_above=count_independent(rows_above, classes),
        sum_below=sum_below,
        errors=Extent(0, largest),
    )


def _rows_by_class(rows: Rows, classes: int) -> Array:
    if not classes:
        return np.array([len(rows)])
    if classes == 2:  # counting bits is ten times quicker
        positives = np.count_nonzero(rows["label"])
        return np.array([len(rows) - positives, positives])
    return merged(np.bincount(chunk["label"], minlength=classes) for chunk in rows.chunks)


def _units_by_class(rows: Rows, classes: int) -> Array:
    """A unit counts once in each class that it has rows of."""
    if not classes:
        return np.array([rows.unit_count])
    pairs = np.multiply(rows["label"], rows.unit_count, dtype=np.intp)
    pairs += rows.units
    return np.diff(distinct(pairs, overwrite=True).searchsorted(rows.unit_count * np.arange(classes + 1)))


def missing_tail(table: AuditData, reader: OutputReader) -> MissingTail | None:
    """Judged by the partition before the test rows, or by all before them if that says more. None on too few rows.

    Train rows are fitted, so their errors are the smaller: they can hide a missing tail, but not feign one.
    """
    *earlier, name = table.partitions
    if len(table.partitions[name]) < _LEAST_ROWS:
        return None
    count_above = partial(_counts, reader, len(table.classes))
    own = table.partitions[name].reduce(partial(count_above, math.inf))
    references = table.reduce_partitions(partial(count_above, own.errors.high), earlier)
    calmer = references[earlier[-1]].usual_error / own.usual_error if own.usual_error else math.inf
    if calmer > _CALMER and not table.classes:  # all test errors are smaller, so their largest is too
        references = table.reduce_partitions(partial(count_above, own.errors.high * calmer), earlier)

    def against(partitions: tuple[str, ...]) -> MissingTail:
        theirs = merged(references[other] for other in partitions)
        strata = zip(theirs.units_above.tolist(), theirs.units.tolist(), own.units.tolist(), strict=True)
        chance = math.prod(chance_all_from_first(*stratum) for stratum in strata)
        expected = float(own.rows @ (theirs.rows_above / np.maximum(theirs.rows, 1)))
        return MissingTail(partitions, int(theirs.rows_above.sum()), expected, chance)

    return min(against((earlier[-1],)), against(tuple(earlier)), key=lambda tail: tail.chance)
