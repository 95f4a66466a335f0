"""A multiclass classifier's probabilities, row by row."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.moments import Extent
from evalreport.data.rows import Array, Rows, merged
from evalreport.stats.calibration.figures import EPSILON, LOSSES

_TOP_K = (2, 3, 5)
_MOST_CLASSES = 6  # a fit balances every class, and this many in balance are far beyond chance


@dataclass(frozen=True)
class ProbabilityReader(OutputReader):
    """Its `column` holds the sum of each row's squared probabilities."""

    columns: Mapping[int, str]  # by class
    is_probability: bool

    @property
    def states_means(self) -> bool:
        return self.is_probability

    def _of_true_class(self, rows: Rows) -> Array:
        own, label = np.zeros(len(rows)), rows["label"]
        for code, column in self.columns.items():
            of_class = np.flatnonzero(label == code)
            own[of_class] = rows[column].take(of_class)
        return own

    def terms(self, rows: Rows) -> Mapping[str, Array]:
        """Each row's top-k accuracy, in which tied classes share the credit; and its log loss and Brier score."""
        own, found = rows.derived(self._of_true_class), dict[str, Array]()
        if ks := [k for k in _TOP_K if k < len(self.columns)]:
            likelier, as_likely = np.zeros((2, len(rows)), np.int16)
            for column in self.columns.values():
                likelier += rows[column] > own
                as_likely += rows[column] == own
            found = {f"top_{k}_accuracy": np.clip((k - likelier) / as_likely, 0, 1) for k in ks}
        if self.is_probability:
            own = np.clip(own, 0, 1)
            found |= {"log_loss": LOSSES["log_loss"](own), "brier": np.maximum(1 - 2 * own + rows[self.column], 0)}
        return found

    def errors(self, rows: Rows) -> Array:
        return 1 - rows.derived(self._of_true_class)

    def expectations(self, rows: Rows) -> list[Expectation]:
        codes = sorted(self.columns)[:-1][:_MOST_CLASSES]
        return [Expectation(rows["label"] == code, rows[self.columns[code]]) for code in codes]

    def slope_scores(self, rows: Rows) -> Array:
        scores = np.log(np.maximum(rows.derived(self._of_true_class), EPSILON))
        for column in self.columns.values():
            scores -= rows[column] * np.log(np.maximum(rows[column], EPSILON))
        return scores


def row_sums(columns: Mapping[int, str], rows: Rows) -> Extent:
    """The least and the greatest sum of a row's probabilities."""
    return merged(Extent.of(np.asarray(sum(chunk[column] for column in columns.values()))) for chunk in rows.chunks)
