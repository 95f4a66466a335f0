"""The sign of rows that the model failed on, and that were given a constant in place of an output."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.additive import Additive
from evalreport.data.distinct import distinct
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.distributions import p_above_zero

_USUAL_FILLS = (0.0, 0.5, -1.0, -999.0, -9999.0)
_LEAST_ROWS = 10
_ROWS_FOR_TIES = 500


@dataclass(frozen=True)
class Fill:
    """Rows whose output is one round number, among outputs that seldom tie."""

    value: float
    rows: int
    label_mean: float  # of these rows
    usual_mean: float  # of the other rows' labels
    chance: float  # that labels whose mean is `value` lie so far from it


@dataclass(frozen=True)
class _Sums(Additive):
    at_fills: Array  # for each usual fill: its rows, and the sum of their labels and of their squares
    rows: int
    labels: float  # their sum
    tried: int  # outputs that are no fill, which were looked at for ties
    distinct: int  # among those


def _sums(reader: OutputReader, rows: Rows) -> _Sums:
    stated = reader.expectations(rows)[0]
    labels_at_fills = (stated.observed[stated.expected == value].astype(float) for value in _USUAL_FILLS)
    at_fills = np.array([[len(labels), labels.sum(), labels @ labels] for labels in labels_at_fills])
    few = stated.expected[:: max(1, len(rows) // _ROWS_FOR_TIES)]
    few = few[(few[:, None] != _USUAL_FILLS).all(axis=1)]
    return _Sums(at_fills, len(rows), float(stated.observed.sum()), len(few), len(distinct(few)))


def commonest_fill(data: Dataset, reader: OutputReader) -> Fill | None:
    """None where no usual fill is common, or where outputs tie anyway, as a tree's or a forest's do."""
    sums = data.reduce(partial(_sums, reader))
    commonest = int(sums.at_fills[:, 0].argmax())
    value, (rows, total, squares) = _USUAL_FILLS[commonest], sums.at_fills[commonest]
    others, other_total = sums.rows - rows, sums.labels - total
    if min(rows, others) < _LEAST_ROWS or sums.distinct < 0.7 * sums.tried:
        return None
    mean = total / rows
    error = math.sqrt(max(0.0, squares / rows - mean**2) / (rows - 1))
    return Fill(value, int(rows), mean, other_total / others, p_above_zero(abs(mean - value), error, rows - 1))
