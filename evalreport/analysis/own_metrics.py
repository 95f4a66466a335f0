"""Metrics of the user's own: each is the mean of a number that a function gives every row."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evalreport.analysis.evaluation import NOT_GIVEN
from evalreport.core.errors import InputError
from evalreport.core.messages import word
from evalreport.core.metrics import Direction, MetricSpec
from evalreport.data.moments import Moments
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.estimate import Estimate, mean_of, undefined

Readers = Mapping[str, Callable[[Rows], Array]]
"""How to read `label`, and those of `prediction`, `score` and `probabilities` that a model or a baseline has."""

_DIRECTIONS: dict[str | None, Direction] = {"higher": 1, "lower": -1, None: 0}


class _NotGiven(Exception):
    """A metric asked for an output that the model lacks. The argument is the reason to report."""


class RowValues:
    """Some rows as a metric's function sees them: NumPy arrays of one length."""

    def __init__(self, rows: Rows, readers: Readers) -> None:
        self._rows, self._readers = rows, readers

    def _read(self, name: str, needs: str) -> Array:
        if name not in self._readers:
            raise _NotGiven(NOT_GIVEN[needs])
        values = self._readers[name](self._rows).view()
        values.flags.writeable = False  # every other figure reads the same array
        return values

    @property
    def label(self) -> Array:
        """The true outcome: an amount, a class's name, or with two classes 1 for the positive one and else 0."""
        return self._read("label", "labels")

    @property
    def prediction(self) -> Array:
        """The model's answer, in the label's form. With a threshold, it is the decision at the threshold in use."""
        return self._read("prediction", "predictions")

    @property
    def score(self) -> Array:
        """The score as it was given."""
        return self._read("score", "scores")

    @property
    def probabilities(self) -> Array:
        """One column for each class, in the order of the result's `data.classes`."""
        return self._read("probabilities", "probabilities")


@dataclass(frozen=True)
class RowMetric:
    name: str
    spec: MetricSpec
    function: Callable[[RowValues], ArrayLike]
    tasks: tuple[str, ...] | None  # None is every task

    def numbers(self, readers: Readers, rows: Rows) -> Array:
        """The function's number for each row."""
        values = np.asarray(self.function(RowValues(rows, readers)), dtype=float)
        if values.shape != (len(rows),):
            raise InputError(f"The metric {self.name!r} must return one number for each row, not their mean.")
        if ((values < self.spec.low) | (values > self.spec.high)).any():
            raise InputError(f"The metric {self.name!r} gives a row a number outside its `low` and `high`.")
        return values

    def estimate(self, data: Dataset, readers: Readers) -> Estimate:
        def terms(rows: Rows) -> Mapping[str, Array]:
            return {"term": self.numbers(readers, rows)}

        try:
            moments = data.reduce(lambda rows: Moments.of(rows, terms))
        except _NotGiven as missing:
            return undefined(missing.args[0])
        if not math.isfinite(moments.mean("term")):
            return undefined(word("its function gives no number for some rows"))
        return mean_of(moments, terms, "term")


def metric(
    name: str,
    title: str | None = None,
    *,
    better: Literal["higher", "lower"] | None = None,
    low: float = -math.inf,
    high: float = math.inf,
    tasks: Sequence[str] | None = None,
) -> Callable[[Callable[[RowValues], ArrayLike]], RowMetric]:
    """Makes a metric of a function that takes `RowValues`, and returns one number for each row.

    The figure is the weighted mean of those numbers. It gets an interval, a baseline, and figures for each partition,
    slice, fold and period; it is compared between models, and claims and gates may name it. `low` and `high` bound
    each row's number: a share, from 0 to 1, gets Wilson's interval.
    """
    if not re.fullmatch(r"[^\W\d]\w*", name) or better not in _DIRECTIONS:
        raise InputError(f"The metric {name!r} needs a name of letters, digits and _, and better higher or lower.")
    interval: Literal["wilson", "skewed"] = "wilson" if math.isfinite(high - low) else "skewed"
    spec = MetricSpec(title or name, _DIRECTIONS[better], "labels", interval, low, high)
    return lambda function: RowMetric(name, spec, function, None if tasks is None else tuple(tasks))
