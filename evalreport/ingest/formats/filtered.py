"""A table of which only some rows are read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from evalreport.data.rows import Array
from evalreport.ingest.formats.table import Block, Repairs, Selection, Table


class RowFilter(Protocol):
    """A test of the rows of one table."""

    positions: list[int]  # the columns that it reads

    def keeps(self, block: Block) -> Array:
        """Which rows of the block's frame pass."""

    def counted(self, rows: int) -> Repairs:
        """How rows that did not pass are accounted for."""


class FilteredTable(Table):
    """Rows keep their places, so a message names the line in the whole table. The `head` is the whole table's too."""

    def __init__(self, whole: Table, row_filter: RowFilter) -> None:
        super().__init__(whole.name, whole.columns, whole.head)
        self._whole, self._filter = whole, row_filter
        self.options, self.usual_decimal, self.has_header = whole.options, whole.usual_decimal, whole.has_header

    @property
    def divisible_rows(self) -> int:
        return self._whole.divisible_rows

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        return map(self._filtered, self._whole.blocks(self._with_own(columns), self._without_own(numbers)))

    def blocks_without_totals(self, selection: Selection) -> Iterator[Block]:
        """A total sums the whole table, so it is looked for before the filter."""
        columns, numbers = self._with_own(selection.columns), self._without_own(selection.numbers)
        return map(
            self._filtered, self._whole.blocks_without_totals(replace(selection, columns=columns, numbers=numbers))
        )

    def places(self, rows: Sequence[int]) -> list[str]:
        return self._whole.places(rows)

    def _with_own(self, columns: Sequence[int]) -> list[int]:
        return list(dict.fromkeys([*columns, *self._filter.positions]))

    def _without_own(self, numbers: Sequence[int]) -> list[int]:
        """The filter sees text as it is written: 1.10 is not 1.1."""
        return [position for position in numbers if position not in self._filter.positions]

    def _filtered(self, block: Block) -> Block:
        is_kept = self._filter.keeps(block)
        return block.only(is_kept, self._filter.counted(len(is_kept) - int(np.count_nonzero(is_kept))))
