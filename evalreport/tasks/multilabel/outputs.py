"""A multilabel classifier's outputs, as the searches for weak spots and for traces of misuse read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.analysis.targets import Target
from evalreport.core.messages import say
from evalreport.data.model import Model, Scale
from evalreport.data.rows import Array, Rows
from evalreport.stats.calibration.figures import EPSILON
from evalreport.stats.estimate import Influence
from evalreport.stats.logistic import logit
from evalreport.tasks.multilabel.binding import prediction_key, truth_key
from evalreport.tasks.multilabel.thresholds import LabelThresholds

_MOST_LABELS = 4  # a fit balances every label, and this many in balance are far beyond chance


def targets_of(model: Model, labels: Sequence[str]) -> list[Target]:
    """Each label beside its score, or else beside whether it is predicted."""
    found = []
    for code, name in enumerate(labels):
        score = model.probabilities.get(code)
        output = itemgetter(score) if score else _as_numbers(prediction_key(model, code))
        mean_name = say("the mean probability of {name:q}", name=name) if score and model.scale.is_probability else None
        found.append(Target(_as_numbers(truth_key(code)), output, is_class=True, mean_name=mean_name))
    return found


def _as_numbers(key: str) -> Influence:
    return lambda rows: rows[key].astype(float)


@dataclass(frozen=True)
class LabelReader(OutputReader):
    """Reads a few of the labels. Copied rows are sought by the first alone."""

    scores: dict[str, str]  # by the column of a label's truth, that of its score
    scale: Scale

    @classmethod
    def of(cls, labels: Sequence[LabelThresholds], scale: Scale) -> "LabelReader":
        """`labels` has the most telling first."""
        return cls(labels[0].column, {one.label: one.column for one in labels[:_MOST_LABELS]}, scale)

    @property
    def label_column(self) -> str:
        return next(iter(self.scores))

    @property
    def states_means(self) -> bool:
        return self.scale.is_probability

    def errors(self, rows: Rows) -> Array:
        return np.mean([np.abs(one.observed - one.expected) for one in self.expectations(rows)], axis=0)

    def expectations(self, rows: Rows) -> list[Expectation]:
        return [Expectation(rows[truth], self.scale.probability(rows[score])) for truth, score in self.scores.items()]

    def slope_scores(self, rows: Rows) -> Array:
        by_label = [(one.observed - one.expected) * logit(one.expected, EPSILON) for one in self.expectations(rows)]
        return np.sum(by_label, axis=0)
