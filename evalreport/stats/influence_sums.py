"""The one pass over the rows that an interval may need: sums of the powers of an estimate's influences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.data.parallel import each
from evalreport.data.rows import Array, Rows, merged
from evalreport.stats.estimate import ByCell, Estimate, Influence
from evalreport.stats.serial_variance import Grid, WindowSums

_CELLS_A_ROW = 4  # a tally with more entries than this for each row costs more than it saves


@dataclass(frozen=True)
class InfluenceSums:
    """A unit is what is independent: an entity, or else a row. Its influence is the sum of its rows'."""

    row_squares: float  # of the rows' influences
    squares: float  # this and the next two are of the units' influences
    cubes: float
    fourth_powers: float
    rows: int
    units: int
    windows: WindowSums | None = None  # where the rows are those of a backtest

    @classmethod
    def of_rows(cls, by_row: Array) -> "InfluenceSums":
        """From the weighted influences of rows that are each a unit."""
        return cls.of_units(by_row, float(by_row @ by_row), len(by_row))

    @classmethod
    def of_units(cls, by_unit: Array, row_squares: float, rows: int) -> "InfluenceSums":
        squares = by_unit * by_unit
        return cls(
            row_squares=row_squares,
            squares=float(squares.sum()),
            cubes=float(squares @ by_unit),
            fourth_powers=float(squares @ squares),
            rows=rows,
            units=len(by_unit),
        )

    def __add__(self, other: "InfluenceSums") -> "InfluenceSums":
        return InfluenceSums(
            self.row_squares + other.row_squares,
            self.squares + other.squares,
            self.cubes + other.cubes,
            self.fourth_powers + other.fourth_powers,
            self.rows + other.rows,
            self.units + other.units,
            self.windows + other.windows if self.windows and other.windows else None,
        )

    def scaled(self, factor: float) -> "InfluenceSums":
        """The sums of an estimate that is `factor` times this one."""
        if factor == 1:
            return self
        square = float(factor) * float(factor)  # products overflow to infinity, where powers would raise
        return InfluenceSums(
            self.row_squares * square,
            self.squares * square,
            self.cubes * square * factor,
            self.fourth_powers * square * square,
            self.rows,
            self.units,
            self.windows and self.windows.scaled(factor),
        )


@dataclass(frozen=True)
class _Tally:
    """The rows of each unit in each cell, from which any influence that goes by those cells is summed."""

    weights: Array  # a row for each cell, and a column for each unit
    is_present: Array  # in the same shape: whether there is any row, even of weight zero
    rows: Array  # by cell
    squares: Array  # of the weights, by cell

    @classmethod
    def of(cls, rows: Rows, cell_of: Influence, cells: int, units: int) -> "_Tally":
        cell = cell_of(rows)
        entry = np.multiply(cell, units, dtype=np.intp)
        entry += rows.units
        counts = np.bincount(entry, minlength=cells * units).reshape(cells, units)
        by_cell = counts.sum(axis=1)
        if rows.weight is None:
            return cls(counts.astype(float), counts > 0, by_cell, by_cell)
        weights = np.bincount(entry, rows.weight, cells * units).reshape(cells, units)
        return cls(weights, counts > 0, by_cell, np.bincount(cell, rows.weight**2, cells))

    def sums(self, influence: Array, among: Array | bool) -> InfluenceSums:
        """From each cell's influence, and whether its rows are among those that the estimate rests on."""
        chosen = (self.rows > 0) & among
        by_cell = np.where(chosen, influence, 0.0)
        row_squares, rows = float(self.squares @ by_cell**2), int(self.rows @ chosen)
        found = InfluenceSums.of_units(by_cell @ self.weights, row_squares, rows)
        return replace(found, units=int(np.count_nonzero(self.is_present[chosen].any(axis=0))))


def _tallies(estimates: Sequence[Estimate], rows: Rows) -> dict[Influence, _Tally]:
    """A tally for each way in which these estimates put rows in cells, where the cells are few enough."""
    units = int(rows.units.max(initial=0)) + 1
    influences = {one.influence.cell_of: one.influence for one in estimates if isinstance(one.influence, ByCell)}
    sizes = {cell_of: len(influence.table()) for cell_of, influence in influences.items()}
    return {
        cell_of: _Tally.of(rows, cell_of, cells, units)
        for cell_of, cells in sizes.items()
        if cells * units <= _CELLS_A_ROW * len(rows)
    }


def _within_units(influences: Iterable[Array], units: Array) -> InfluenceSums:
    """From the influences of consecutive runs of rows, and every row's unit."""
    by_unit, row_squares, rows = np.zeros(units.max(initial=-1) + 1), 0.0, 0
    for by_row in influences:
        np.add.at(by_unit, units[rows : rows + len(by_row)], by_row)
        row_squares += float(by_row @ by_row)
        rows += len(by_row)
    return InfluenceSums.of_units(by_unit, row_squares, rows)


def _within_windows(influences: Iterable[Array], grid: Grid) -> InfluenceSums:
    """From the influences of consecutive runs of a backtest's rows."""
    cells, row_squares, row_cubes, rows = np.zeros(len(grid.windows) * grid.series), 0.0, 0.0, 0
    for by_row in influences:
        np.add.at(cells, grid.cell[rows : rows + len(by_row)], by_row)
        row_squares += float(by_row @ by_row)
        row_cubes += float((by_row * by_row) @ by_row)
        rows += len(by_row)
    table = cells.reshape(-1, grid.series)
    return replace(InfluenceSums.of_units(table.sum(axis=0), row_squares, rows), windows=grid.sums(table, row_cubes))


def influence_sums(estimates: Sequence[Estimate], rows: Rows) -> tuple[InfluenceSums, ...]:
    """The sums of each estimate, over one batch of whole units."""
    has_units = "unit" in rows
    _ = rows.chunks, has_units and rows.units  # cached now, so that the threads do not each compute them
    _ = "window" in rows and rows.derived(Grid.of)
    tallies = _tallies(estimates, rows) if has_units and "window" not in rows else {}

    def sums(estimate: Estimate) -> InfluenceSums:
        influence, among = estimate.influence, estimate.among
        assert influence
        if isinstance(influence, ByCell) and (tally := tallies.get(influence.cell_of)):
            if among is None:
                return tally.sums(influence.table(), True)
            if isinstance(among, ByCell) and among.cell_of is influence.cell_of:
                return tally.sums(influence.table(), among.table())
        chosen = rows.take(np.flatnonzero(among(rows))) if among else rows
        influences = (chunk.weighted(influence(chunk)) for chunk in chosen.chunks)
        if not has_units:
            return merged(map(InfluenceSums.of_rows, influences))
        if "window" in rows:
            return _within_windows(influences, chosen.derived(Grid.of))
        return _within_units(influences, chosen.units)

    return tuple(each(sums, estimates, len(rows) * len(estimates)))
