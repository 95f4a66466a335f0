"""A binary classifier's scores, as the search for traces of misuse reads them."""

from dataclasses import dataclass

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.model import Scale
from evalreport.data.ordered import distance
from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import EPSILON
from evalreport.stats.logistic import logit


@dataclass(frozen=True)
class ScoreReader(OutputReader):
    scale: Scale

    @property
    def states_means(self) -> bool:
        return self.scale.is_probability

    def _risks(self, rows: Rows) -> Array:
        return self.scale.probability(rows[self.column])

    def errors(self, rows: Rows) -> Array:
        return distance(self._risks(rows), rows["label"])

    def expectations(self, rows: Rows) -> list[Expectation]:
        return [Expectation(rows["label"], self._risks(rows))]

    def slope_scores(self, rows: Rows) -> Array:
        risks = self._risks(rows)
        return (rows["label"] - risks) * logit(risks, EPSILON)
