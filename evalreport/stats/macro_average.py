"""The interval of a macro average: the plain mean of several classes' figures, each between 0 and 1.

A class of a few rows counts as much as any other, and often scores 0 or 1, where its own variance is zero. Wilson's
interval mends that for one share by adding z²/2 successes and as many failures. Here those made-up rows are shared
among the classes, in proportion to the variance that each could bring. With one class, or with even and well-filled
ones, the result is Wilson's interval.
"""

import math
from dataclasses import dataclass

from evalreport.data.rows import Array
from evalreport.stats.distributions import Z95

_TRIALS_A_RANK = 3.0  # a row's rank has a third of the variance of a coin's toss
_CHANCE_OF_PARTING = 1 / 8  # set by the coverage of simulated differences


@dataclass(frozen=True)
class ClassFigures:
    """The figures that are averaged, by class."""

    values: Array
    variances: Array  # for independent rows, with no correction for few of them
    sizes: Array  # the effective number of rows behind each
    biases: Array | float = 0.0  # how far each tends to lie above the truth; many classes do not average that out
    trials_a_row: float = 1.0  # how many tosses of a coin tell as much as one row does

    @classmethod
    def of_rates(cls, name: str, values: Array, variances: Array, sizes: Array) -> "ClassFigures":
        """Precisions, recalls or F1s. F1 is concave in the hits, so to second order it lies F(1 - F) / 2n too low."""
        if name != "f1":
            return cls(values, variances, sizes)
        mean = values.mean()
        spreads = values * (1 - values) + mean * (1 - mean) / sizes
        return cls(values, variances, sizes, -spreads / (2 * sizes + 2))

    @classmethod
    def of_aucs(cls, values: Array, variances: Array, sizes: Array) -> "ClassFigures":
        """From DeLong's variances, which have Bessel's correction, and the rows of the rarer side."""
        return cls(values, variances * (1 - 1 / sizes), sizes, trials_a_row=_TRIALS_A_RANK)

    @property
    def least_paired_variance(self) -> float:
        """This model's part of the least variance of its difference from another.

        Two models often agree on every row of a rare class, which shows no variance. One more row might part them.
        """
        trials = self.sizes * self.trials_a_row
        return _CHANCE_OF_PARTING * self.trials_a_row * float(((trials + 1) ** -2.0).sum()) / len(trials) ** 2

    def bounds(self, variance: float, design_effect: float, t: float) -> tuple[float, float]:
        """`variance` is that of the mean, which allows for entities and for classes that go together. Its
        critical value is `t`.
        """
        count, trials = len(self.values), self.sizes * self.trials_a_row / design_effect
        added = Z95**2 / 2 / trials / (1 / trials).sum()  # successes, and as many failures
        kept = trials / (trials + 2 * added)  # the weight of a class's own figure
        centre = float((0.5 + kept * (self.values - self.biases - 0.5)).mean())
        seen = self.variances.sum()
        damping = float(kept**2 @ self.variances / seen) if seen > 0 else 1.0
        # A class spends one row on its own figure. The spread of that row is taken from the mean of all classes.
        borrowed = (count > 1) * self.trials_a_row * max(0.0, centre * (1 - centre))
        unseen = float(((borrowed + added / 2) * (kept / trials) ** 2).sum()) / count**2
        margin = math.sqrt(t**2 * damping * variance + Z95**2 * unseen)
        return centre - margin, centre + margin
