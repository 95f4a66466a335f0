"""A binary classifier's outputs, as the search for traces of misuse and the user's own metrics read them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.analysis.own_metrics import Readers
from evalreport.data.model import Model, Scale
from evalreport.data.ordered import distance
from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import EPSILON
from evalreport.stats.estimate import Influence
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


def own_metric_readers(model: Model, decide: Influence | None, prior: Array | None) -> Readers:
    """The labels, the decisions, and the model's scores or else a baseline's constant probabilities, the `prior`."""
    column, scale = model.score, model.scale
    readers: dict[str, Callable[[Rows], Array]] = {"label": lambda rows: rows["label"].astype(int)}
    if decide:
        readers["prediction"] = lambda rows: decide(rows).astype(int)
    if prior is not None and scale.is_probability:
        readers["score"] = lambda rows: np.full(len(rows), prior[int(scale.sign > 0)])
        readers["probabilities"] = lambda rows: np.tile(prior, (len(rows), 1))
    elif prior is None and column:
        readers["score"] = lambda rows: scale.sign * rows[column]
        if scale.is_probability:
            readers["probabilities"] = lambda rows: _of_both_classes(scale.probability(rows[column]))
    return readers


def _of_both_classes(positive: Array) -> Array:
    return np.column_stack([1 - positive, positive])
