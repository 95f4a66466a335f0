"""A binary classifier's scores, as the search for traces of misuse reads them."""

from dataclasses import dataclass

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.model import Scale
from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import EPSILON


@dataclass(frozen=True)
class ScoreReader(OutputReader):
    scale: Scale

    @property
    def states_means(self) -> bool:
        return self.scale.is_probability

    def _risks(self, rows: Rows) -> Array:
        return self.scale.probability(rows[self.column])

    def errors(self, rows: Rows) -> Array:
        return np.abs(rows["label"] - self._risks(rows))

    def expectations(self, rows: Rows) -> list[Expectation]:
        return [Expectation(rows["label"], self._risks(rows))]

    def slope_scores(self, rows: Rows) -> Array:
        risks = np.clip(self._risks(rows), EPSILON, 1 - EPSILON)
        return (rows["label"] - risks) * np.log(risks / (1 - risks))
