"""Looks up the label that a series had at a step, in any row of a batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.distinct import numbered
from evalreport.data.rows import Array, Rows, chunks
from evalreport.data.search import positions_in

_TABLE_ENTRIES_A_CELL = 8  # a sparser table of series by steps is searched, and not laid out


@dataclass(frozen=True)
class KnownLabels:
    """The filled cells of a table with a line for each series and a column for each step, in the table's order.

    The columns go by season and then by time, so the cell before an empty one is the latest of its season.
    """

    season: int
    steps: Array  # of the columns
    cells: Array  # each is its series times the number of columns, plus its column
    labels: Array
    times: Array
    is_train: Array

    @classmethod
    def of(cls, rows: Rows, steps: Array, of_row: Array, season: int) -> "KnownLabels":
        """A row's step is `steps[of_row]`. Where rows disagree on a label, the greatest is taken."""
        _, examples, columns = np.unique(_in_season_order(steps, season), return_index=True, return_inverse=True)
        cell = columns.take(of_row)
        cell += rows.units * len(examples)
        number = numbered(cell)
        count = int(number.max(initial=-1)) + 1

        def greatest(values: Array) -> Array:
            found = np.full(count, -np.inf)
            np.maximum.at(found, number, values)
            return found

        cells, is_train = np.empty(count, np.int64), np.zeros(count, bool)
        cells[number] = cell
        is_train[number[rows["is_train"]]] = True
        return cls(season, steps[examples], cells, greatest(rows["label"]), greatest(rows["time"]), is_train)

    def at(
        self, series: Array, steps: Array, of_row: Array, until: Array | None = None, or_earlier: bool = False
    ) -> Array:
        """For each row, its series' label at `steps[of_row]`. NaN for none, and for one dated after the row's `until`.

        With `or_earlier`, an unknown label gives way to the latest known one of the same season.
        """
        order, wanted = _in_season_order(self.steps, self.season), _in_season_order(steps, self.season)
        first, last = order.searchsorted(wanted), order.searchsorted(wanted, "right") - 1  # the columns that will do
        if or_earlier:
            first = (self.steps % self.season).searchsorted(steps % self.season)
        labels = np.empty(len(series))
        for part in chunks(len(series)):
            line = series[part] * len(self.steps)
            found = self._last_up_to(line + last.take(of_row[part]))
            is_known = (found >= 0) & (self.cells.take(found) >= line + first.take(of_row[part]))
            if until is not None:
                is_known &= self.times.take(found) <= until[part]
            labels[part] = np.where(is_known, self.labels.take(found), np.nan)
        return labels

    def scales(self) -> Array:
        """By series, the mean absolute change over a season in the train rows. NaN where that is 0 or unknown."""
        series, column = np.divmod(self.cells, len(self.steps))
        is_a_season_on = (np.diff(self.steps.take(column)) == self.season) & (np.diff(series) == 0)
        counted = is_a_season_on & self.is_train[1:] & self.is_train[:-1]
        sums, counts = (
            np.bincount(series[1:], np.where(counted, term, 0.0), series[-1] + 1)
            for term in (np.abs(np.diff(self.labels)), 1.0)
        )
        return np.where(sums > 0, sums / counts, np.nan)

    def least_train_labels(self) -> Array:
        """By series, the least absolute label of the train rows. NaN where it has none."""
        series = self.cells // len(self.steps)
        least = np.full(series[-1] + 1, np.inf)
        np.minimum.at(least, series[self.is_train], np.abs(self.labels[self.is_train]))
        return np.where(np.isinf(least), np.nan, least)

    def _last_up_to(self, cells: Array) -> Array:
        """The position of the last filled cell at or before each of these, or -1."""
        if self._filled_before is None:
            return positions_in(self.cells, cells + 1) - 1
        return self._filled_before.take(cells + 1, mode="clip") - 1

    @cached_property
    def _filled_before(self) -> Array | None:
        """How many filled cells come before each cell of the table. None where it is too sparse to lay out."""
        if self.cells[-1] > _TABLE_ENTRIES_A_CELL * len(self.cells):
            return None
        marks = np.zeros(self.cells[-1] + 2, np.int8)
        marks[self.cells + 1] = 1
        return marks.cumsum(dtype=np.int32)


def _in_season_order(steps: Array, season: int) -> Array:
    """Keys that sort steps by their place in the season, and then by time."""
    cycles, phases = np.divmod(steps, season)
    return (phases << 43) + cycles  # a season has under 2²⁰ steps
