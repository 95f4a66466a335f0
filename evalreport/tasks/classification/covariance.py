"""The variance of an average of the classes' ranking figures.

Each class's own variance is exact. How the classes covary is read from the rows, or in a large table from a sample
of each class's. Rows are sampled by their content, so that their order cannot matter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows, merged
from evalreport.data.sample import sampled
from evalreport.stats.estimate import Estimate, Influence

_SAMPLED_CELLS = 500_000
_LEAST_SAMPLED_ROWS = 20  # of a class
_SAMPLED_SCORES = 300  # the distinct ones of a class, since rows with equal scores are sampled together


@dataclass(frozen=True)
class Average:
    """An estimate, and the classes' figures that it is made of."""

    estimate: Estimate
    parts: Sequence[Estimate] = ()
    slopes: Sequence[float] = ()  # its derivatives in them
    independent: float | None = None  # its variance were they independent, where their own variances do not tell it

    @property
    def variance_apart(self) -> float:
        if self.independent is not None:
            return self.independent
        return float(np.square(self.slopes) @ [part.variance for part in self.parts])

    def squares(self, rows: Rows, scale: Array) -> Array:
        """The sums of the rows' squared and scaled influences: of the classes together, and one at a time."""

        def square_sum(estimate: Estimate) -> float:
            assert estimate.influence
            influences = scale * estimate.influence(rows)
            return float(influences @ influences)

        return np.array([square_sum(self.estimate), np.square(self.slopes) @ list(map(square_sum, self.parts))])


@dataclass(frozen=True)
class RowSample:
    chance_of: Influence  # that each row is sampled
    content: Influence

    def with_variances(self, averages: Mapping[str, Average], data: Dataset) -> dict[str, Estimate]:
        """Each average's estimate. Entities need every row's influence, which is summed later."""
        found = {name: average.estimate for name, average in averages.items()}
        defined = {name: average for name, average in averages.items() if not average.estimate.reason}
        if data.has("unit") or not defined:
            return found

        def of_chunk(chunk: Rows) -> dict[str, Array]:
            scale = chunk.weighted(self.chance_of(chunk) ** -0.5)
            return {name: average.squares(chunk, scale) for name, average in defined.items()}

        def squares(rows: Rows) -> dict[str, Array]:
            sample = sampled(rows, self.content(rows), self.chance_of(rows))
            return merged(map(of_chunk, sample.chunks))

        for name, (together, apart) in data.reduce(squares).items():
            variance = defined[name].variance_apart * together / apart if apart > 0 else together
            found[name] = replace(found[name], variance=float(variance))
        return found


def shares_to_sample(scores: Sequence[ScoresByClass], rows: int) -> Array:
    """Of each class's rows. It is all of a rare class, and all of one whose scores are few and tied."""
    shares, wanted = np.ones(len(scores)), max(_LEAST_SAMPLED_ROWS, _SAMPLED_CELLS / len(scores) ** 2)
    for code, positive in enumerate(one.positive for one in scores):
        if len(positive) and rows * len(scores) > _SAMPLED_CELLS:
            runs = np.diff(positive.before(positive.starts, "rows"))
            distinct = runs.sum() ** 2 / (runs @ runs)  # Kish's effective number
            shares[code] = min(1.0, max(wanted / runs.sum(), min(wanted, _SAMPLED_SCORES) / distinct))
    return shares
