"""What a model's outputs show without any label: how many there are, how they spread, and what they decide."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evalreport.analysis.periods import DAY
from evalreport.core.result import Traffic
from evalreport.data.additive import Additive
from evalreport.data.histogram import Histogram
from evalreport.data.rows import Rows, positions
from evalreport.stats.drift import psi
from evalreport.stats.estimate import Influence

EPOCH = dt.date(1970, 1, 1)
_LEVELS = np.arange(1, 20) / 20
_LEAST_ROWS_FOR_QUANTILES = 20  # with fewer, they would be the rows' own values
_MOST_CLASSES = 10  # the commonest decisions are stored


def _no_values() -> Histogram:
    return Histogram.of(np.array([]))


@dataclass(frozen=True)
class OutputCounts(Additive):
    """A summary of some rows' outputs. It counts rows, whatever their weights. Those of batches add up."""

    rows: int = 0
    missing: int = 0  # the rows that lack an output
    values: Histogram = field(default_factory=_no_values)  # of the scores, or of predicted amounts
    decided: Counter[int] = field(default_factory=Counter)  # by class code
    minutes: Histogram = field(default_factory=_no_values)  # since midnight, where the rows are of one day

    def psi(self, reference: "OutputCounts") -> float | None:
        """The population stability index: in the reference's deciles, or else over the decided classes."""
        if self.values.rows and reference.values.rows:
            edges = np.unique(reference.values.quantiles(_LEVELS[1::2]))
            return psi(reference.values.between(edges), self.values.between(edges))
        if not (self.decided and reference.decided):
            return None
        codes = sorted(self.decided | reference.decided)
        return psi(*(np.array([found.decided[code] for code in codes]) for found in (reference, self)))

    def traffic(self, classes: Sequence[str]) -> Traffic:
        """The summary as a result stores it."""
        values = self.values
        quantiles = values.quantiles(_LEVELS) if values.rows >= _LEAST_ROWS_FOR_QUANTILES else np.array([])
        commonest = sorted(self.decided, key=lambda code: (-self.decided[code], code))[:_MOST_CLASSES]
        return Traffic(
            rows=self.rows,
            missing=self.missing,
            alike=int(values.counts.max()) if values.rows else None,
            quantiles=[float(f"{value:.4g}") for value in quantiles],
            decided={classes[code]: self.decided[code] for code in commonest if code < len(classes)},
        )


@dataclass(frozen=True)
class Outputs:
    """How to read one model's outputs from rows. It travels to a cluster's workers."""

    lacking: str  # the key of the column that marks the rows without them
    value: Influence | None  # one number a row, such as a score
    decide: Influence | None = None  # the class of each row
    flagged: int | None = None  # the class that counts as flagged, where one does

    def counts(self, rows: Rows) -> OutputCounts:
        lacking = rows[self.lacking]
        scored = rows.take(np.flatnonzero(~lacking)) if lacking.any() else rows
        decided = np.bincount(self.decide(scored)).tolist() if self.decide else []
        return OutputCounts(
            rows=len(rows),
            missing=len(rows) - len(scored),
            values=Histogram.of(self.value(scored)) if self.value else _no_values(),
            decided=+Counter(dict(enumerate(decided))),
        )

    def counts_by_day(self, rows: Rows, first_day: int) -> dict[int, OutputCounts]:
        """By the day since 1970, from `first_day` on."""
        recent = rows.take(np.flatnonzero(rows["time"] >= first_day * DAY))
        found = {}
        for offset, index in positions((recent["time"] // DAY - first_day).astype(np.int64)).items():
            of_day = recent.take(index)
            clock = OutputCounts(minutes=Histogram.of(of_day["time"] % DAY // 60))
            found[first_day + offset] = self.counts(of_day) + clock
        return found
