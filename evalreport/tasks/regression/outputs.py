"""A regression's predictions, as the search for traces of misuse reads them."""

import numpy as np

from evalreport.analysis.misuse.reader import Expectation, OutputReader
from evalreport.data.rows import Array, Rows


class PredictionReader(OutputReader):
    def errors(self, rows: Rows) -> Array:
        return np.abs(rows["label"] - rows[self.column])

    def expectations(self, rows: Rows) -> list[Expectation]:
        return [Expectation(rows["label"], rows[self.column])]
