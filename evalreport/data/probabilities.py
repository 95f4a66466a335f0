"""Turns each row's class scores into probabilities, and those into the few numbers that the figures need."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.data.rows import Array, Columns, chunks


def condensed(probabilities: Mapping[int, Array]) -> Columns:
    """What many passes read of each row's probabilities, which are given by the class's code.

    top        the highest probability
    likeliest  the class that has it; of several, the first
    squares    the sum of their squares, for the Brier score
    """
    rows = len(next(iter(probabilities.values())))
    found = {"top": np.full(rows, -np.inf), "likeliest": np.zeros(rows, np.int16), "squares": np.zeros(rows)}
    for part in chunks(rows):
        top, likeliest, squares = (values[part] for values in found.values())  # views, which are filled in place
        for code in sorted(probabilities):
            column = probabilities[code][part]
            np.maximum(likeliest, (column > top) * np.int16(code), out=likeliest)  # the codes ascend
            np.maximum(top, column, out=top)
            squares += np.clip(column, 0, 1) ** 2
    return found


def shares(columns: Sequence[Array] | Array) -> Array:
    """Each class's share of its row's sum, a class to a row of the result. A row of zeros is shared equally."""
    values = np.asarray(columns)
    total = values.sum(axis=0)
    return np.where(total == 0, 1 / len(values), values / total)


def softmax(logits: Sequence[Array]) -> Array:
    """Each class's probability from the logits of all classes. The largest is subtracted so that none overflows."""
    values = np.array(logits)
    return shares(np.exp(values - values.max(axis=0)))
