"""Finds the rows of totals that spreadsheets put below, above and between a table's rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalreport.data.rows import Array
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.names import SPACES

_TOTAL = r"(?i)^\s*((.{1,40} )?(sub-?)?total(s|es)?( .{1,40})?|sums?|suma)\s*:?\s*$"
_AVERAGE = r"(?i)^\s*(average|avg|mean|media|promedio|overall)\s*:?\s*$"
_CLOSING_ROWS = 3
_LEAST_COUNTED = 20
_MOST_SUBTOTALS = 2_000


def is_total_word(cell: str) -> bool:
    return bool(re.match(_TOTAL, cell.strip(SPACES)))


@dataclass(frozen=True)
class Sums:
    """The sum, the count and the largest of each column's finite numbers, over some rows."""

    total: Array
    rows: Array
    largest: Array  # in absolute value

    @classmethod
    def of(cls, values: Array) -> "Sums":
        values = np.asfortranarray(values)  # a sum down a column is ten times quicker where the column is contiguous
        known = np.isfinite(values)
        numbers = values if known.all() else np.where(known, values, 0)
        largest = np.maximum(numbers.max(axis=0, initial=0), -numbers.min(axis=0, initial=0))
        return cls(numbers.sum(axis=0), np.array([np.count_nonzero(column) for column in known.T], int), largest)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.total + other.total, self.rows + other.rows, np.maximum(self.largest, other.largest))

    def exceeded_by(self, row: Array) -> Array:
        """For each of the row's numbers, whether it is larger than any in its column."""
        return (np.abs(row) > self.largest)[np.isfinite(row)]

    def agree_with(self, row: Array) -> bool:
        """Whether the row's numbers equal the columns' sums."""
        return _agrees(row, self.total, 1e-3 * self.largest)

    def are_summed_in(self, row: Array) -> bool:
        """Whether the row holds the columns' sums, and so stands out from the rows."""
        return self.agree_with(row) and bool(self.exceeded_by(row).any())

    def are_averaged_in(self, row: Array) -> bool:
        """Whether the row holds the columns' means, not all of which are whole numbers."""
        return _agrees(row, self.total / np.maximum(self.rows, 1), 1e-5 * self.largest) and bool((row % 1 > 0).any())


def _agrees(row: Array, expected: Array, slack: Array) -> bool:
    """Whether a row's numbers are as expected: to the digits that it shows, or within the rounding of their terms."""
    known = np.isfinite(row)
    decimals = np.array([len(repr(value).removesuffix(".0").partition(".")[2]) for value in row.tolist()])
    allowed = np.maximum(0.51 * 10.0**-decimals, slack + 1e-4 * np.abs(expected))
    return bool(known.any() and (np.abs(row - expected) <= allowed)[known].all())


def total_rows(cells: pl.DataFrame, values: Array, earlier: Callable[[], Sums] | None) -> list[int]:
    """The positions of the rows of totals in a table's last block.

    `values` holds the labels and outputs that are numbers, a column each. `earlier` sums them over the blocks before,
    if there are any. Subtotals and an opening total are looked for only where this block is the whole table.
    """

    def called(pattern: str) -> list[int]:
        can_matter = not earlier or _rows_saying(cells.tail(_CLOSING_ROWS), pattern)
        return _rows_saying(cells, pattern) if can_matter else []

    block = _LastBlock(cells, values, called(_TOTAL), called(_AVERAGE))
    rows = np.arange(cells.height)
    if earlier:
        return block.closing_totals(rows, earlier)
    subtotals = block.subtotals()
    rows = np.delete(rows, subtotals)
    return subtotals + (block.closing_totals(rows, None) or block.opening_total(rows))


def ends_in_counts(words: pl.DataFrame, rows: int) -> bool:
    """Whether the last of a table's `rows` counts the filled cells above it, in columns of labels that are words."""
    if words.width < 2 or words.is_empty() or rows < _LEAST_COUNTED:
        return False
    are_counts = all(re.fullmatch(r"\d{1,12}", str(cell)) and rows / 2 <= int(cell) < rows for cell in words.row(-1))
    # Where other cells are whole numbers too, they are the labels' ids.
    return are_counts and all(to_text(cells).str.contains(r"^\d+$").sum() == 1 for cells in words)


@dataclass(frozen=True)
class _LastBlock:
    """A table's last block. `values` are its labels and outputs as numbers, a column each."""

    cells: pl.DataFrame
    values: Array
    called_total: list[int]  # the rows that start with a word such as Total
    called_average: list[int]

    def subtotals(self) -> list[int]:
        """The rows called a total, if each sums the rows since the one before. The last may be the grand total."""
        if not 1 < len(self.called_total) <= _MOST_SUBTOTALS:
            return []
        is_sum, stands_out, start = [], False, 0
        for row in self.called_total:
            group = Sums.of(self.values[start:row])
            is_sum.append(group.agree_with(self.values[row]))
            stands_out = stands_out or group.are_summed_in(self.values[row])
            start = row + 1
        if not (all(is_sum[:-1]) and stands_out and sum(is_sum) > 1):
            return []
        return self.called_total if is_sum[-1] else self.called_total[:-1]

    def closing_totals(self, rows: Array, earlier: Callable[[], Sums] | None) -> list[int]:
        """The longest run at the end of these rows in which each summarises the rows before the run."""
        most = min(_CLOSING_ROWS, len(rows) if earlier else len(rows) - 2)
        if most < 1:
            return []
        values = self.values if len(rows) == len(self.values) else self.values[rows]
        body = Sums.of(values[:-most])
        for count in range(most, 0, -1):
            closing, others = rows[-count:].tolist(), body + Sums.of(values[-most:-count])
            if earlier and all(self._stands_out(row, others) for row in closing):  # that reads the table again
                others += earlier()
            if all(self._is_summary(row, others) for row in closing):
                return closing
        return []

    def opening_total(self, rows: Array) -> list[int]:
        """The first of these rows, if it summarises the others."""
        if len(rows) > 2 and self._is_summary(int(rows[0]), Sums.of(self.values[rows[1:]])):
            return [int(rows[0])]
        return []

    def _stands_out(self, row: int, others: Sums) -> bool:
        is_called_one = row in self.called_total or row in self.called_average
        return is_called_one or bool(others.exceeded_by(self.values[row]).any())

    def _is_summary(self, row: int, others: Sums) -> bool:
        """Whether a row holds the sums or the means of the others. A name or a gap lets less evidence suffice."""
        numbers = self.values[row]
        known = int(np.isfinite(numbers).sum())
        if known > 1 and others.rows.max() > 2 and others.are_summed_in(numbers):
            return True
        if row in self.called_total and (known or len(self.called_total) <= 2):  # else Total may be a class
            if others.are_summed_in(numbers):
                return True
            exceeds_every_row = bool(others.exceeded_by(numbers).all())  # a total of other rows is still no row
            return exceeds_every_row and (len(numbers) > 0 or _has_gap(self.cells, row))
        return (row in self.called_average or _has_gap(self.cells, row)) and others.are_averaged_in(numbers)


def _rows_saying(cells: pl.DataFrame, pattern: str) -> list[int]:
    """The rows in which one of the first three cells matches."""
    words = [column.str.contains(pattern).fill_null(False) for column in cells[:, :3] if column.dtype == pl.String]
    return np.flatnonzero(np.any([column.to_numpy() for column in words], axis=0)).tolist() if words else []


def _has_gap(cells: pl.DataFrame, row: int) -> bool:
    """Whether the row lacks a cell that nearly all others have, such as its id."""
    return any(column[row] is None and column.null_count() <= _CLOSING_ROWS for column in cells)
