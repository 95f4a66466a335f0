"""Sorted summaries of bounded size, for more rows than memory holds.

One pass picks edges at quantiles, and a second sums the rows at and between the edges. The rows between two edges
stand at their midpoint, with the `slack` of that noted, from which each figure's error bound follows. A third pass
brings back, exactly, the rows of the few stretches where a threshold or a quantile may lie.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows

Sides = tuple[Ordered, ...]  # one for plain numbers; for scores, the negatives' and then the positives'
ExtractSides = Callable[[Rows], Sides]
DECILES = np.arange(1, 10) / 10
# Evenly filled stretches of the positives bound the error of AUC by half of one over their number: 5e-6.
POSITIVE_EDGES = 100_000
EDGES = 16_000  # of the negatives, or of plain numbers
_SKETCH_POINTS = 1_500_000  # of all batches together
_LEAST_SKETCH_POINTS = 500  # of one batch
_END_EDGES = 20  # so many of a sketch's lowest and highest values are edges too
_COLUMNS_READ = 3  # a number, its label and its weight


@dataclass(frozen=True)
class _Grid:
    """Ascending edges, which cut the line into cells. Cell 2i is edge i itself, and cell 2i + 1 the stretch after it.

    No value lies outside the edges.
    """

    edges: Array

    @property
    def cell_count(self) -> int:
        return 2 * len(self.edges) - 1

    def stretches_holding(self, values: Array) -> Array:
        """The cells, ascending, of those values that lie between two edges."""
        cells = self.edges.searchsorted(values, "left") + self.edges.searchsorted(values, "right") - 1
        cells = np.unique(cells.clip(0, self.cell_count - 1))
        return cells[cells % 2 == 1]

    def sums(self, side: Ordered) -> dict[str, Array]:
        """Each of the sums of `Ordered`, by cell. Those of batches add up."""
        ties = side.ties(self.edges)
        starts = np.empty(self.cell_count + 1, np.intp)
        starts[::2], starts[1::2] = ties.start, ties.stop
        found = {name: np.diff(side.before(starts, name)) for name in ("rows", *side.sums)}
        if "cost" in side.sums:
            found["gain"] = np.diff(np.append(0, np.cumsum(np.minimum(side.sums["cost"], 0)))[starts])
        return found

    def rows_in(self, stretches: Array, side: Ordered) -> Ordered:
        """The part of a side that lies in some stretches."""
        starts = side.values.searchsorted(self.edges[stretches // 2], "right")
        lengths = side.values.searchsorted(self.edges[stretches // 2 + 1], "left") - starts
        kept = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return side.part(kept)

    def at_midpoints(self, sums: dict[str, Array], without: Array | None = None) -> Ordered:
        """The summary in which each cell's rows stand at its midpoint. The cells `without` are left out."""
        kept = sums["rows"] > 0
        if without is not None:
            kept[without] = False
        halves = np.repeat(self.edges / 2, 2)  # halved first, so that no sum overflows
        half_low, half_high = halves[:-1][kept], halves[1:][kept]
        sums = {name: values[kept] for name, values in sums.items()}
        sums = dict.fromkeys(("weight", "square"), sums["rows"]) | sums
        return Ordered(half_high + half_low, sums | {"slack": (half_high - half_low) * sums["weight"]})


def _sketch(extract: ExtractSides, share: float, rows: Rows) -> tuple[list[Ordered], ...]:
    """For each side of a batch, evenly spaced quantiles and its two ends, which share its weight equally.

    The quantiles number `share` of the rows. Each sketch is in a list, so that those of batches are merely collected.
    """
    points = max(_LEAST_SKETCH_POINTS, int(share * len(rows)))
    sketches = []
    for side in extract(rows):
        values = side.values
        if len(side) > points:
            # The median's late digits shift the levels, lest all batches pick the same ones.
            shift = side.values[len(side) // 2] * 1e6 % 1
            values = side.quantiles((np.arange(points) + shift) / points)
        values = np.concatenate([side.values[:1], values, side.values[-1:]])
        sketches.append([Ordered(values, {"weight": np.full(len(values), side.weight / max(1, len(values)))})])
    return tuple(sketches)


def _edges(sketch: Ordered, count: int) -> Array:
    """So many evenly spaced quantiles of a sketch, and the values at its ends."""
    if not len(sketch):
        return sketch.values
    ends = sketch.values[:_END_EDGES], sketch.values[-_END_EDGES:]
    return np.concatenate([sketch.quantiles(np.arange(count) / count), *ends])


def _summary(
    data: Dataset,
    extract: ExtractSides,
    marks: Sequence[float] | Array,
    wanted: Callable[[Sides], Array],
    numbers: int = 1,
) -> Sides:
    """What `extract` would give for all the rows at once: exactly, or coarsely where they are too many.

    A coarse summary is exact at the `marks`, and in the stretches that hold the values which `wanted` picks from it.
    `extract` takes so many `numbers` from each row.
    """
    if not data.is_coarse:
        return data.reduce(extract)
    data = data.reading(_COLUMNS_READ * numbers)  # each batch costs a search for every edge, so fewer batches pay

    sketches = [Ordered.join(parts) for parts in data.reduce(partial(_sketch, extract, _SKETCH_POINTS / len(data)))]
    if not any(map(len, sketches)):
        return tuple(sketches)
    grid = _Grid(np.unique(np.concatenate([marks, *map(_edges, sketches, (EDGES, POSITIVE_EDGES))])))
    del sketches

    sums = data.reduce(lambda rows: tuple(map(grid.sums, extract(rows))))
    coarse = tuple(map(grid.at_midpoints, sums))
    values = wanted(coarse)
    stretches = grid.stretches_holding(values[np.isfinite(values)])
    if not len(stretches):
        return coarse

    exact = data.reduce(lambda rows: tuple([grid.rows_in(stretches, side)] for side in extract(rows)))
    return tuple(
        Ordered.join([grid.at_midpoints(side, without=stretches), *parts])
        for side, parts in zip(sums, exact, strict=True)
    )


def ordered_of(data: Dataset, extract: Callable[[Rows], Ordered], shares: Array = DECILES) -> Ordered:
    """Some numbers of all rows, in order. Always exact at its ends, at zero, and at the quantiles for `shares`."""

    def wanted(sides: Sides) -> Array:
        return np.concatenate([sides[0].quantiles(shares, beyond) for beyond in (False, True)])

    return _summary(data, lambda rows: (extract(rows),), [0.0], wanted)[0]


def scores_by_class(
    data: Dataset,
    extract: Callable[[Rows], ScoresByClass],
    marks: Callable[[], Array] = lambda: np.array([]),
    contested: Callable[[ScoresByClass], Array] = lambda _: np.array([]),
    exact_at_deciles: bool = True,
    scores_a_row: int = 1,
) -> ScoresByClass:
    """All rows' scores, in order. Exact at the `marks`, where `contested` picks, and if asked at the deciles."""

    def wanted(sides: Sides) -> Array:
        scores = ScoresByClass(*sides)
        return np.concatenate([scores.quantiles(DECILES) if exact_at_deciles else [], contested(scores)])

    exact_at = marks() if data.is_coarse else np.array([])
    return ScoresByClass(*_summary(data, lambda rows: extract(rows).sides, exact_at, wanted, scores_a_row))
