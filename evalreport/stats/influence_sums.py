"""The one pass over the rows that an interval may need: sums of the powers of an estimate's influences."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.data.parallel import each
from evalreport.data.rows import CHUNK, Array, Rows, chunks, merged
from evalreport.stats.estimate import ByCell, Estimate, Influence
from evalreport.stats.serial_variance import Grid, WindowSums

_ENTRIES_A_ROW = 4  # a tally with more entries than this for each row costs more than it saves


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
    def of(cls, influences: Array) -> "InfluenceSums":
        """From the weighted influences of rows that are each a unit."""
        squares = influences * influences
        total, count = float(squares.sum()), len(influences)
        return cls(total, total, float(squares @ influences), float(squares @ squares), count, count)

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


class _RowTally:
    """The independent rows in each cell, from which any influence that goes by those cells is summed."""

    def __init__(self, rows: Rows, cell_of: Influence, cells: int) -> None:
        def powers_of_weights(chunk: Rows) -> Array:
            cell, weight = cell_of(chunk), chunk.weight
            counts = np.bincount(cell, minlength=cells)
            if weight is None:
                return np.array([counts] * 4)
            square = weight * weight
            powers = (square, square * weight, square * square)
            return np.array([counts, *(np.bincount(cell, power, cells) for power in powers)])

        self._rows, self._squares, self._cubes, self._fourth_powers = merged(map(powers_of_weights, rows.chunks))

    def sums(self, influence: Array, among: Array | bool) -> InfluenceSums:
        """From each cell's influence, and whether its rows are among those that the estimate rests on."""
        chosen = (self._rows > 0) & among
        by_cell = np.where(chosen, influence, 0.0)
        squares, rows = float(self._squares @ by_cell**2), int(self._rows @ chosen)
        cubes, fourth_powers = float(self._cubes @ by_cell**3), float(self._fourth_powers @ by_cell**4)
        return InfluenceSums(squares, squares, cubes, fourth_powers, rows, rows)


class _UnitTally:
    """The same where rows share units: it holds the weight of each unit's rows in each cell."""

    def __init__(self, rows: Rows, cell_of: Influence, cells: int, units: int) -> None:
        counts, squares = np.zeros((cells, units), np.int32), np.zeros(cells)
        weights: Array = counts if rows.weight is None else np.zeros((cells, units))
        for part, chunk in zip(chunks(len(rows)), rows.chunks, strict=True):
            cell = cell_of(chunk)
            entry = np.multiply(cell, units, dtype=np.intp)
            entry += rows.units[part]
            np.add.at(counts.ravel(), entry, np.int32(1))
            if chunk.weight is not None:
                np.add.at(weights.ravel(), entry, chunk.weight)
                squares += np.bincount(cell, chunk.weight**2, cells)
        self._weights, self._is_present, self._rows = weights, counts > 0, counts.sum(axis=1)
        self._squares = self._rows if rows.weight is None else squares

    def sums(self, influence: Array, among: Array | bool) -> InfluenceSums:
        chosen = (self._rows > 0) & among
        by_cell = np.where(chosen, influence, 0.0)
        by_unit = (by_cell @ self._weights[:, part] for part in chunks(self._weights.shape[1]))
        return replace(
            merged(map(InfluenceSums.of, by_unit)),
            row_squares=float(self._squares @ by_cell**2),
            rows=int(self._rows @ chosen),
            units=int(np.count_nonzero(self._is_present[chosen].any(axis=0))),
        )


def _tallies(estimates: Sequence[Estimate], rows: Rows) -> Mapping[Influence, _RowTally | _UnitTally]:
    """A tally for each way in which these estimates put rows in cells, where that is less work than the rows are."""
    influences = [one.influence for one in estimates if isinstance(one.influence, ByCell)]
    tables = {one.cell_of: one.table for one in influences}
    sizes = {cell_of: len(table()) for cell_of, table in tables.items()}
    if "unit" not in rows:
        return {cell_of: _RowTally(rows, cell_of, cells) for cell_of, cells in sizes.items()}
    units, uses = rows.unit_count, Counter(one.cell_of for one in influences)
    return {
        cell_of: _UnitTally(rows, cell_of, cells, units)
        for cell_of, cells in sizes.items()
        if cells * units <= min(uses[cell_of], _ENTRIES_A_ROW) * len(rows)
    }


def _within_units(influence: Influence, rows: Rows) -> InfluenceSums:
    """From rows that share units.

    `np.add.at` would keep other threads waiting. `np.bincount` does not, but pays for every unit at each call, so it
    is given runs of over twice as many rows.
    """
    units, chunks_in_run = rows.unit_count, 2 * rows.unit_count // CHUNK + 1
    by_unit, row_squares, run = np.zeros(units), 0.0, np.empty(min(len(rows), chunks_in_run * CHUNK))
    for first in range(0, len(rows.chunks), chunks_in_run):
        filled = 0
        for chunk in rows.chunks[first : first + chunks_in_run]:
            run[filled : filled + len(chunk)] = by_row = chunk.weighted(influence(chunk))
            row_squares += float(by_row @ by_row)
            filled += len(chunk)
        by_unit += np.bincount(rows.units[first * CHUNK :][:filled], run[:filled], units)
    of_units = merged(InfluenceSums.of(by_unit[part]) for part in chunks(units))
    return replace(of_units, row_squares=row_squares, rows=len(rows))


def _within_windows(estimate: Estimate, rows: Rows) -> InfluenceSums:
    """From the rows of a backtest. Series and windows count only if they have rows that the estimate rests on."""
    assert estimate.influence
    grid = rows.derived(Grid.of)
    table, row_squares, row_cubes = np.zeros(grid.shape), 0.0, 0.0
    for part, chunk in zip(chunks(len(rows)), rows.chunks, strict=True):
        by_row = chunk.weighted(estimate.influence(chunk))
        np.add.at(table.reshape(-1), grid.cell[part], by_row)
        row_squares += float(by_row @ by_row)
        row_cubes += float((by_row * by_row) @ by_row)
    if estimate.among:
        grid = grid.only(np.concatenate([estimate.among(chunk) for chunk in rows.chunks]))
    return replace(
        InfluenceSums.of(table.sum(axis=0)),
        row_squares=row_squares,
        rows=int(grid.rows_by_window.sum()),
        units=grid.series,
        windows=grid.sums(table, row_cubes),
    )


def influence_sums(estimates: Sequence[Estimate], rows: Rows) -> tuple[InfluenceSums, ...]:
    """The sums of each estimate, over one batch of whole units."""
    has_units = "unit" in rows
    _ = rows.chunks, has_units and rows.unit_count  # cached now, so that the threads do not each compute them
    tallies = _tallies(estimates, rows) if "window" not in rows else {}

    def sums(estimate: Estimate) -> InfluenceSums:
        influence, among = estimate.influence, estimate.among
        assert influence
        if "window" in rows:
            return _within_windows(estimate, rows)
        if isinstance(influence, ByCell) and (tally := tallies.get(influence.cell_of)):
            if among is None:
                return tally.sums(influence.table(), True)
            if isinstance(among, ByCell) and among.cell_of == influence.cell_of:
                return tally.sums(influence.table(), among.table())
        chosen = rows.take(np.flatnonzero(among(rows))) if among else rows
        if has_units:
            return _within_units(influence, chosen)
        return merged(InfluenceSums.of(chunk.weighted(influence(chunk))) for chunk in chosen.chunks)

    return tuple(each(sums, estimates, len(rows) * len(estimates)))
