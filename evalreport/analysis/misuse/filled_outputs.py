"""The sign of rows that the model failed on, and that were given a constant in place of an output."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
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


def _label_sums(labels: Array) -> Array:
    return np.array([len(labels), labels.sum(), labels @ labels.astype(float)])


def _sums(reader: OutputReader, rows: Rows) -> dict[float | str, Array]:
    """The labels' count, sum and sum of squares at each fill, the first two over `all`, and a few outputs' ties."""
    stated = reader.expectations(rows)[0]
    found: dict[float | str, Array] = {
        value: _label_sums(stated.observed[stated.expected == value]) for value in _USUAL_FILLS
    }
    few = stated.expected[:: max(1, len(rows) // _ROWS_FOR_TIES)]
    few = few[~np.isin(few, _USUAL_FILLS)]
    return found | {
        "all": np.array([len(rows), stated.observed.sum(), np.nan]),
        "distinct": np.array([len(np.unique(few)), len(few)]),
    }


def commonest_fill(data: Dataset, reader: OutputReader) -> Fill | None:
    """None where no usual fill is common, or where outputs tie anyway, as a tree's or a forest's do."""
    sums = data.reduce(partial(_sums, reader))
    value = max(_USUAL_FILLS, key=lambda value: sums[value][0])
    (rows, total, squares), (distinct, tried) = sums[value], sums["distinct"]
    others, other_total, _ = sums["all"] - sums[value]
    if min(rows, others) < _LEAST_ROWS or distinct < 0.7 * tried:
        return None
    mean = total / rows
    error = math.sqrt(max(0.0, squares / rows - mean**2) / (rows - 1))
    return Fill(value, int(rows), mean, other_total / others, p_above_zero(abs(mean - value), error, rows - 1))
