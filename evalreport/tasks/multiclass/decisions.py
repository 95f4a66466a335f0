"""The classes that follow from a model's probabilities."""

import numpy as np

from evalreport.data.model import Model
from evalreport.data.rows import Array, Rows
from evalreport.stats.estimate import Influence


def least_costly_class(model: Model, cost_matrix: Array, rows: Rows) -> Array:
    """Each row's class of least expected cost. The matrix has a row for each true class."""
    costs, columns = cost_matrix[list(model.probabilities)].T, model.probabilities.values()
    expected = (costs @ np.array([chunk[column] for column in columns]) for chunk in rows.chunks)
    return np.concatenate([part.argmin(axis=0) for part in expected])


def count_strays(model: Model, least_costly: Influence | None, rounding: float, rows: Rows) -> int:
    """How many stored classes are not the likeliest, one that ties with it, or the one of least expected cost."""
    assert model.prediction
    odd = rows.take(np.flatnonzero(rows[model.prediction] != rows[model.derived("likeliest")]))
    stored, top = odd[model.prediction], odd[model.derived("top")]
    fair = [(stored == code) & (odd[column] >= top - rounding) for code, column in model.probabilities.items()]
    if least_costly:
        fair.append(least_costly(odd) == stored)
    return int(np.count_nonzero(~np.any(fair, axis=0)))
