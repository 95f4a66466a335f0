"""A backtest has many rows but few dates and cutoffs, so what follows from those is worked out once for each."""

from dataclasses import dataclass

import numpy as np

from evalreport.data.distinct import numbered
from evalreport.data.rows import Array, Columns, Rows


@dataclass(frozen=True)
class Timings:
    """The distinct combinations of `time`, `cutoff`, `horizon` and `part` in a batch, in order of time."""

    columns: Columns  # with an entry for each
    of_row: Array  # the number of each row's

    @classmethod
    def of(cls, rows: Rows) -> "Timings":
        keys = [key for key in ("time", "cutoff", "horizon", "part") if key in rows]
        combined = np.zeros(len(rows), np.int64)
        for key in keys:
            if len(values := np.unique(rows[key])) > 1:
                combined *= len(values)
                combined += values.searchsorted(rows[key])
        of_row = numbered(combined)
        examples = np.empty(of_row.max(initial=-1) + 1, np.intp)
        examples[of_row] = np.arange(len(rows))
        return cls({key: rows[key][examples] for key in keys}, of_row)

    def __len__(self) -> int:
        return len(self["time"])

    def __getitem__(self, key: str) -> Array:
        return self.columns[key]
