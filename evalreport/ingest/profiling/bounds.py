"""How large a role's numbers may be, and how many distinct values it may have."""

import numpy as np

from evalreport.core import limits
from evalreport.core.errors import quoted
from evalreport.core.roles import FEATURE, FOLD, PARTITION, REPEAT, SCORE, SLICE, WEIGHT, RoleKind
from evalreport.data.moments import Extent
from evalreport.data.rows import Array

_MOST_VALUES = {
    SLICE: limits.SLICE_VALUES,
    FEATURE: limits.SLICE_VALUES,
    PARTITION: 100,
    FOLD: limits.FOLDS,
    REPEAT: limits.FOLDS,
}
_LARGEST_SCORE = 1e300  # scores are only compared, so they cannot overflow a sum


def most_values(kind: RoleKind) -> int:
    """How many distinct words a column of this kind may hold."""
    return _MOST_VALUES.get(kind, limits.CLASSES)


def too_many(table: str, kind: RoleKind, column: str) -> str:
    """The message for a column with more distinct words than that."""
    return (
        f"{table}: column {quoted([column])} has over {most_values(kind):,} distinct values, the limit of {kind.flag}. "
        "Is it an id?"
    )


def out_of_range(kind: RoleKind, values: Array, extent: Extent) -> dict[str, Array]:
    """The positions of the numbers that a column of this kind cannot hold, by what is wrong with them."""
    faults: dict[str, Array] = {}
    if kind == FEATURE:  # it is only cut into ranges, and a ratio may well be infinite
        return faults
    largest = _LARGEST_SCORE if kind == SCORE else limits.MAGNITUDE
    if not extent.within(-largest, largest):
        too_large = np.flatnonzero(abs(values) > largest)
        fix = "Write a number beyond all the others in its place" if kind == SCORE else "Correct it, or empty the cell"
        faults[f"is infinite, or beyond ±{largest:g}. {fix}"] = too_large
    if kind == WEIGHT and extent.low < 1 / largest:
        faults["is a negative weight. Weights are zero or more"] = np.flatnonzero(values < 0)
        too_small = np.flatnonzero((values > 0) & (values < 1 / largest))
        faults[f"is a weight under {1 / largest:g}. Make it zero, or scale the weights"] = too_small
    return {what: rows for what, rows in faults.items() if len(rows)}
