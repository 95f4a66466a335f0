"""How outputs go with labels, whatever their scale: the signs of rows out of line and of outputs in other units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.misuse.reader import OutputReader
from evalreport.data.moments import Moments
from evalreport.data.rows import Array, Dataset, Rows


@dataclass(frozen=True)
class Agreement:
    """With many classes, the variances and the covariance are summed over them, and the means are the first's."""

    label_mean: float
    output_mean: float
    label_variance: float
    output_variance: float
    covariance: float
    size: float  # the effective number of rows

    @property
    def correlation(self) -> float:
        variances = self.label_variance * self.output_variance
        return self.covariance / math.sqrt(variances) if variances > 0 else 0.0

    @property
    def error(self) -> float:
        """The correlation's standard error, if labels and outputs are independent."""
        return 1 / math.sqrt(self.size)


def agreement_of(data: Dataset, reader: OutputReader) -> Agreement:
    """The moments of some rows' labels and outputs. It takes two passes, lest values far from zero lose digits."""

    def values(rows: Rows) -> Mapping[str, Array]:
        found: dict[str, Array] = {}
        for place, one in enumerate(reader.expectations(rows)):
            found |= {f"label {place}": one.observed, f"output {place}": one.expected}
        return found

    mean = data.reduce(lambda rows: Moments.of(rows, values)).mean

    def products(rows: Rows) -> Mapping[str, Array]:
        centred = np.array([column - mean(name) for name, column in values(rows).items()])
        labels, outputs = centred[::2], centred[1::2]
        terms = {"label": labels * labels, "output": outputs * outputs, "both": labels * outputs}
        return {name: term.sum(axis=0) for name, term in terms.items()}

    second = data.reduce(lambda rows: Moments.of(rows, products))
    variances = second.mean("label"), second.mean("output")
    return Agreement(mean("label 0"), mean("output 0"), *variances, second.mean("both"), second.size)
