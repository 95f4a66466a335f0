"""The table that is put together from a user's frame, if there is one, and the arrays given beside it."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import polars as pl

from evalreport.api.tables import frame_of, holds_columns
from evalreport.api.values import Alignment, columns_of, is_frame
from evalreport.core.errors import InputError
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.sources.frames import to_lazy_frame
from evalreport.ingest.sources.offsets import offsets_allowed


class Assembly:
    """Gathers columns under names that do not clash, and checks that their rows line up."""

    def __init__(self, table: Any) -> None:
        self.alignment = Alignment()
        self.added: dict[str, pl.Series] = {}
        self.is_elsewhere = table is not None and not (is_frame(table) or holds_columns(table))  # files, or partitions
        self.frame: pl.DataFrame | None = None
        if holds_columns(table):
            self.frame = frame_of(table, self.alignment)
        elif is_frame(table):
            with offsets_allowed:
                self.frame = to_lazy_frame(table).collect()
            self.alignment.check("the table", table, self.frame.height)
        self._own = {column_key(column.name): column for column in ([] if self.frame is None else self.frame)}
        self._by_key = dict(self._own)  # and the added ones

    @property
    def rows(self) -> int | None:
        """How many rows the table has, once anything tells."""
        return self.frame.height if self.frame is not None else next(map(len, self.added.values()), None)

    def column(self, name: object) -> pl.Series | None:
        """The column that the audit would find under this name."""
        return self._by_key.get(column_key(str(name)))

    def read(self, what: str, value: Any) -> list[pl.Series]:
        """The columns of a vector or a matrix, whose rows must be the table's."""
        if self.is_elsewhere:
            raise InputError(
                f"{what} holds values, which can be set beside one frame only, not beside files or partitions. "
                "Read the table into a frame, or make the values one of its columns."
            )
        columns = columns_of(value, what)
        if not columns or not len(columns[0]):
            raise InputError(f"{what} holds no values. Give one for each row.")
        self.alignment.check(what, value, len(columns[0]))
        return columns

    def add(self, column: pl.Series, name: str, option: str, is_chosen: bool = False) -> str:
        """Adds a column for an option, and returns its name: `name`, unless another column has that.

        A name that `is_chosen` by the user may not be that of a different column of their table.
        """
        own = self._own.get(column_key(name))
        if own is not None and own.equals(column):
            return own.name
        if own is not None and is_chosen:
            raise InputError(f"{option}= names its values {name!r}, and so is a column of the table. Rename one.")
        free = next(candidate for candidate in _names(name, option) if self.column(candidate) is None)
        self.added[free] = self._by_key[column_key(free)] = column
        return free

    def table(self) -> pl.DataFrame:
        added = pl.DataFrame(self.added)
        return added if self.frame is None else self.frame.hstack(added)


def _names(name: str, option: str) -> Iterator[str]:
    yield name
    if name != option:
        yield f"{name}_{option}"
    yield from (f"{name}_{number}" for number in count(2))
