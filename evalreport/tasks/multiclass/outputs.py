"""A multiclass classifier's probabilities, as the search for traces of misuse reads them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import EPSILON

_MOST_CLASSES = 6  # a fit balances every class, and this many in balance are far beyond chance


@dataclass(frozen=True)
class ProbabilityReader(OutputReader):
    columns: Mapping[int, str]  # by class
    own: str  # the column of the true class's probability
    is_probability: bool

    @property
    def states_means(self) -> bool:
        return self.is_probability

    def errors(self, rows: Rows) -> Array:
        return 1 - rows[self.own]

    def expectations(self, rows: Rows) -> list[Expectation]:
        codes = sorted(self.columns)[:-1][:_MOST_CLASSES]
        return [Expectation(rows["label"] == code, rows[self.columns[code]]) for code in codes]

    def slope_scores(self, rows: Rows) -> Array:
        scores = np.log(np.maximum(rows[self.own], EPSILON))
        for column in self.columns.values():
            scores -= rows[column] * np.log(np.maximum(rows[column], EPSILON))
        return scores
