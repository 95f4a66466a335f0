"""Finds where one table keeps the cells of a role."""

from dataclasses import dataclass

import polars as pl

from evalreport.core.errors import InputError, suggestion
from evalreport.core.roles import FOLD, LABEL, PARTITION, REPEAT, Reading, Role
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.lists import as_lists, item, list_length, split_item_name
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.cells.sets import are_lists_of_names, lists_as_text
from evalreport.ingest.formats.table import Table
from evalreport.ingest.sources.source import Source

_MAY_BE_ABSENT = (FOLD, REPEAT, PARTITION, LABEL)  # from one of several stacked files


@dataclass(frozen=True)
class ColumnLookup:
    """A role's cells are in a column (or several of one name), in an item of a list, or in a folder's name."""

    table: str
    role: Role
    name: str
    positions: list[int]  # empty for a constant
    item: int | None = None
    list_length: int = 0
    constant: str | None = None

    @classmethod
    def find(cls, table: Table, source: Source, role: Role, name: str, is_optional: bool = False) -> "ColumnLookup":
        if alike := table.positions.get(column_key(name)):
            # Where two spellings of the name are both filled, they are two columns, and the exact one is meant.
            exact = [position for position in alike if table.columns[position] == name]
            has_namesake = 0 < len(exact) < len(alike) and table.head[:, alike].null_count().sum_horizontal()[0] == 0
            return cls(table.name, role, name, exact if has_namesake else alike)
        if (listed := split_item_name(name)) and (whole := table.positions.get(column_key(listed.column))):
            return cls(table.name, role, name, whole[:1], listed.position, list_length(table.head[:, whole[0]]))
        constants = source.constants_by_key
        if not (is_optional or role.kind in _MAY_BE_ABSENT) and column_key(name) not in constants:
            raise InputError(f"{table.name}: has no column {name!r}. {suggestion(name, table.columns)}")
        return cls(table.name, role, name, [], constant=constants.get(column_key(name)))

    @property
    def is_absent(self) -> bool:
        return not self.positions and self.constant is None

    def cells(self, frame: pl.DataFrame, lists: dict[int, pl.Series]) -> pl.Series:
        """One plain value for each row of a block. `lists` caches the block's parsed lists, which many roles read."""
        if not self.positions:
            return pl.repeat(self.constant, frame.height, dtype=pl.String, eager=True)
        if self.item is None:
            return self._plain(self._agreed([frame[str(position)] for position in self.positions]))
        position = self.positions[0]
        if position not in lists:
            lists[position] = as_lists(frame[str(position)])
        return item(lists[position], self.item, self.list_length)

    def _plain(self, cells: pl.Series) -> pl.Series:
        if self.role.kind.reading is Reading.OUTCOME and are_lists_of_names(cells):
            return lists_as_text(cells)
        if cells.dtype.is_nested():
            raise InputError(f"{self.table}: column {self.name!r} holds {cells.dtype}. Give one plain value a row.")
        return to_text(cells) if cells.dtype in (pl.Object, pl.Binary) else cells

    def _agreed(self, copies: list[pl.Series]) -> pl.Series:
        """Columns of one name as one, where each fills the gaps of the others."""
        cells = copies[0]
        for copy in copies[1:]:
            if cells.dtype != copy.dtype or copy.dtype == pl.Categorical:
                cells, copy = cells.cast(pl.String), copy.cast(pl.String)
            if (cells != copy).any():
                raise InputError(
                    f"{self.table}: has the column {self.name!r} twice, with different contents. Rename or drop one."
                )
            cells = cells.fill_null(copy)
        return cells
