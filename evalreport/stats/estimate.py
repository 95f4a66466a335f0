"""A figure together with its influence function: how much each row moves it.

The sum of the rows' squared influences estimates the figure's variance (the infinitesimal jackknife). Every interval,
whether for weighted rows, entities or paired models, comes from that one description.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.data.moments import Moments, Terms
from evalreport.data.rows import Array, Rows
from evalreport.stats.macro_average import ClassFigures

Influence = Callable[[Rows], Array]
_MOST_PAIRED_CELLS = 4_096
# A term that the rows lack, such as a label outside two bands, moves a difference relatively more than either figure.
_GAP_OF_FLOORS = 4  # times the gap between their least standard errors; set by the coverage of simulated backtests


@dataclass(frozen=True)
class ByCell:
    """A number for each row that depends only on which of a few cells the row is in, as those of a confusion matrix.

    Influences with an equal `cell_of` are all summed from one tally of the rows.
    """

    cell_of: Influence
    table: Callable[[], Array]  # the number for each cell; most are never asked for

    def __call__(self, rows: Rows) -> Array:
        return self.table().take(rows.derived(self.cell_of))


@dataclass(frozen=True)
class _PairedCells:
    """Numbers each pair of a cell of one kind and a cell of another."""

    first: Influence
    second: Influence
    second_cells: int

    def __call__(self, rows: Rows) -> Array:
        return self.first(rows).astype(np.int16) * self.second_cells + self.second(rows)


def _times(factor: float, influence: Influence) -> Influence:
    if factor == 1:
        return influence
    if isinstance(influence, ByCell):
        return ByCell(influence.cell_of, lambda: factor * influence.table())
    return lambda rows: factor * influence(rows)


def _sum_of(terms: Sequence[Influence]) -> Influence:
    """Terms that go by cells are joined into as few tables as fit the cache. If all join, the sum goes by cells too."""
    tables: dict[Influence, Array] = {}
    for term in terms:
        if isinstance(term, ByCell):
            tables[term.cell_of] = tables.get(term.cell_of, 0) + term.table()
    joined: list[ByCell] = []
    for cell_of, table in tables.items():
        if joined and len(joined[-1].table()) * len(table) <= _MOST_PAIRED_CELLS:
            last = joined.pop()
            cell_of, table = _PairedCells(last.cell_of, cell_of, len(table)), np.add.outer(last.table(), table).ravel()
        joined.append(ByCell(cell_of, table.view))
    parts: list[Influence] = [*joined, *(term for term in terms if not isinstance(term, ByCell))]
    if len(parts) == 1:
        return parts[0]

    def influence(rows: Rows) -> Array:
        total = np.zeros(len(rows))
        for part in parts:
            total += part(rows)
        return total

    return influence


@dataclass(frozen=True)
class Estimate:
    """A figure's value, with what its interval needs. An undefined one is NaN, and has a reason."""

    value: float
    influence: Influence | None = None  # the change in the value per unit of each row's weight
    variance: float | None = None  # for independent rows, where the summary tells it without a pass over them
    size: float = math.inf  # the effective number of rows behind it
    among: Influence | None = None  # marks the only rows with any influence
    bias: float = 0.0  # how far the value tends to lie above the truth
    bounds: Callable[[float], tuple[float, float]] | None = None  # its own interval, given the margin of error
    origin: "tuple[Estimate, float] | None" = None  # the estimate that this one is a multiple of, and the factor
    reason: str | None = None  # why the value is undefined
    classes: ClassFigures | None = None  # where it is their macro average
    left_out: tuple[int, ...] = ()  # the classes that an average leaves out
    error_bound: float | None = None  # how far a coarse summary may have moved the value
    least_variance: float = 0.0  # allows for rare, large terms that the rows may happen to lack

    def scaled(self, factor: float, offset: float = 0.0) -> "Estimate":
        """The estimate of `offset + factor * value`."""
        return replace(
            self,
            value=offset + factor * self.value,
            influence=self.influence and _times(factor, self.influence),
            variance=self.variance and factor**2 * self.variance,
            least_variance=factor**2 * self.least_variance,
            classes=None,
            origin=(self.origin[0], self.origin[1] * factor) if self.origin else (self, factor),
            error_bound=self.error_bound and abs(factor) * self.error_bound,
        )

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference on the same rows."""
        least = sum(one.classes.least_paired_variance for one in (self, other) if one.classes)
        least += (_GAP_OF_FLOORS * (math.sqrt(self.least_variance) - math.sqrt(other.least_variance))) ** 2
        return replace(linear(self.value - other.value, [self, other], [1, -1]), least_variance=least)


def undefined(reason: str) -> Estimate:
    """An estimate with no value, and the reason why."""
    return Estimate(math.nan, reason=reason)


def linear(value: float, parts: Sequence[Estimate], slopes: Sequence[float]) -> Estimate:
    """A smooth function of other estimates, by the delta method. `slopes` are its derivatives in them."""
    for part in parts:
        if part.reason:
            return undefined(part.reason)
    terms = [_times(slope, part.influence) for slope, part in zip(slopes, parts, strict=True) if part.influence]
    return Estimate(value, _sum_of(terms), size=min(part.size for part in parts))


def bessel(size: float) -> float:
    """The root of Bessel's correction n / (n - 1). Influences scaled by it give an unbiased variance."""
    return math.sqrt(size / (size - 1)) if size > 1.000001 else 1.0


def of_means(moments: Moments, terms: Terms, value: float, **slopes: float) -> Estimate:
    """A smooth function of the means of per-row terms, by the delta method. `slopes` are its derivatives in them."""
    gradient = np.array([slopes.get(name, 0.0) for name in moments.names])
    gradient[0] = -gradient @ moments.sums / moments.weight  # the constant term centres each of the others
    gradient *= bessel(moments.size) / moments.weight

    def influence(rows: Rows) -> Array:
        found = terms(rows)
        return sum((gradient[moments.names.index(name)] * found[name] for name in slopes), gradient[0])

    variance = max(0.0, float(gradient @ moments.products @ gradient))
    return Estimate(value, influence, variance, moments.size)


def mean_of(moments: Moments, terms: Terms, name: str) -> Estimate:
    """The weighted mean of one per-row term."""
    return of_means(moments, terms, moments.mean(name), **{name: 1.0})
