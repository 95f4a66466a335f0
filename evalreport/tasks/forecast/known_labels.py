"""Looks up the label that a series had at a step, in any row of a batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.data.distinct import numbered
from evalreport.data.rows import Array, Rows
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
        cell = rows.units * len(examples) + columns.take(of_row)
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

    def find(self, series: Array, steps: Array, of_row: Array, or_earlier: bool = False) -> Array:
        """For each row, the position of its series' label at `steps[of_row]`, or -1 where there is none.

        With `or_earlier`, an unknown label gives way to the latest known one of the same season.
        """
        order, wanted = _in_season_order(self.steps, self.season), _in_season_order(steps, self.season)
        last = order.searchsorted(wanted, "right") - 1
        first = (
            (self.steps % self.season).searchsorted(steps % self.season) if or_earlier else order.searchsorted(wanted)
        )
        line = series * len(self.steps)
        found = self._last_up_to(line + last.take(of_row))
        line += first.take(of_row)
        found[self.cells.take(found) < line] = -1
        return found

    def labels_at(self, found: Array, until: Array | None = None) -> Array:
        """The labels at the positions that `find` gave. NaN for none, and for those dated after `until`."""
        labels = np.append(self.labels, np.nan).take(found)
        if until is not None:
            labels[self.times.take(found) > until] = np.nan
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
        return marks.cumsum()


def _in_season_order(steps: Array, season: int) -> Array:
    """Keys that sort steps by their place in the season, and then by time."""
    cycles, phases = np.divmod(steps, season)
    return (phases << 43) + cycles  # a season has under 2²⁰ steps
