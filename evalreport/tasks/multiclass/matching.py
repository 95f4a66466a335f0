"""The matching of a model's outputs to the classes that agrees best with the labels."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.data.model import Model
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.stats.distributions import upper_tail

MOST_CLASSES = 300


@dataclass(frozen=True)
class Cycle:
    """Outputs that belong to one another's classes."""

    classes: dict[int, int]  # by the class that an output is given as, the class that it fits
    given: float  # the outputs' mean correlation with the classes that they are given as
    matched: float  # and with those that they fit
    chance: float  # of so large a gain, allowing for the number of such cycles


def _sums(output: Callable[[Rows, int], Array], codes: list[int], classes: int, rows: Rows) -> dict[str, Array]:
    def of_chunk(chunk: Rows) -> dict[str, Array]:
        label, weight = chunk["label"].astype(np.intp), chunk.weighted(np.ones(len(chunk)))
        by_class, squares = np.zeros((len(codes), classes)), np.zeros(len(codes))
        for place, code in enumerate(codes):
            values = output(chunk, code)
            weighted = chunk.weighted(values)
            by_class[place], squares[place] = np.bincount(label, weighted, classes), weighted @ values
        support = np.bincount(label, weight, classes)
        return {"by_class": by_class, "squares": squares, "support": support, "weight_squares": weight @ weight}

    units = int(rows.units.max(initial=-1)) + 1 if "unit" in rows else len(rows)
    return merged(map(of_chunk, rows.chunks)) | {"units": np.array(units)}


def _correlations(sums: Mapping[str, Array]) -> Array:
    """Of each output, by row, with being of each class, by column. It is zero where either is constant."""
    total = sums["support"].sum()
    shares, means = sums["support"] / total, sums["by_class"].sum(axis=1) / total
    variances = np.outer(sums["squares"] / total - means**2, shares * (1 - shares))
    covariances = sums["by_class"] / total - np.outer(means, shares)
    return covariances / np.sqrt(np.where(variances > 1e-18, variances, np.inf))


def _cycles(matching: list[int]) -> Iterator[list[int]]:
    left = {place for place, other in enumerate(matching) if place != other}
    while left:
        cycle = [min(left)]
        while matching[cycle[-1]] != cycle[0]:
            cycle.append(matching[cycle[-1]])
        left -= set(cycle)
        yield cycle


def better_matching(datasets: Sequence[Dataset], model: Model, classes: int) -> list[Cycle]:
    """Empty where the given matching is the best. Without probabilities, the outputs are the predicted classes."""
    columns, prediction = model.probabilities, model.prediction or ""
    codes = sorted(columns) or list(range(classes))

    def output(rows: Rows, code: int) -> Array:
        return rows[columns[code]] if columns else (rows[prediction] == code).astype(float)

    sums = merged(data.reduce(partial(_sums, output, codes, classes)) for data in datasets)
    correlations = _correlations(sums)[:, codes]
    if (correlations.diagonal() >= correlations.max(axis=1)).all():
        return []
    from scipy.optimize import linear_sum_assignment  # slow to import

    matching = linear_sum_assignment(correlations, maximize=True)[1]
    size = min(float(sums["support"].sum() ** 2 / sums["weight_squares"]), int(sums["units"]))
    found = []
    for cycle in _cycles(matching.tolist()):
        given, matched = (float(correlations[cycle, others].mean()) for others in (cycle, matching[cycle]))
        # A correlation's variance is at most 1 / size. Those in a gain are opposed, which may double its variance.
        p = upper_tail((matched - given) * math.sqrt(size * len(cycle) / 4))
        rivals = math.lgamma(len(codes) + 1) - math.lgamma(len(codes) - len(cycle) + 1) - math.log(len(cycle))
        chance = math.exp(min(0.0, math.log(p) + rivals)) if p else 0.0
        found.append(Cycle({codes[place]: codes[matching[place]] for place in cycle}, given, matched, chance))
    return found
