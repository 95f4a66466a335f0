"""Open tables that are stacked by column name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.lists import as_lists, item, item_name, list_length
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.formats.table import Table
from evalreport.ingest.sources.source import Source, reading

_LIST_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class OpenTable:
    source: Source
    table: Table

    def heads(self) -> Iterator[tuple[str, pl.Series]]:
        """The name and first cells of each column, then of each item of a list, then of each folder's constant."""
        columns = list(zip(self.table.columns, self.table.head, strict=True))
        yield from columns
        for name, cells in columns:
            if length := list_length(cells):
                lists = as_lists(cells.head(_LIST_SAMPLE_ROWS))
                yield from ((item_name(name, index), item(lists, index, length)) for index in range(length))
        for name, value in self.source.constants.items():
            yield name, pl.Series([value], dtype=pl.String)

    def has_any(self, columns: Iterable[str]) -> bool:
        """Whether it has one of these columns, however the name is spelled."""
        return not set(map(column_key, columns)).isdisjoint(column_key(name) for name, _ in self.heads())

    def with_constants(self, constants: dict[str, str]) -> "OpenTable":
        """The same table, as if it had more columns that each hold one value."""
        return OpenTable(replace(self.source, constants=self.source.constants | constants), self.table)

    def text_blocks(self, names: Sequence[str]) -> Iterator[list[pl.Series]]:
        """All rows of these columns as text, a block at a time. A column that the table lacks is empty."""
        keys, constants = list(map(column_key, names)), self.source.constants_by_key
        places = {key: self.table.positions[key][0] for key in keys if key in self.table.positions}

        def cells(frame: pl.DataFrame, key: str) -> pl.Series:
            if key in places:
                return to_text(frame[str(places[key])])
            return pl.repeat(constants.get(key), frame.height, dtype=pl.String, eager=True)

        with reading(self.source):
            for block in self.table.blocks(list(places.values()) or [0]):
                yield [cells(block.frame, key) for key in keys]


@dataclass(frozen=True)
class Tables:
    """The tables of predictions, or those of labels, before any column has a role."""

    opened: list[OpenTable]

    @classmethod
    def open(cls, sources: Iterable[Source], config: Config) -> "Tables":
        return cls([OpenTable(source, source.open(config)) for source in sources])

    def __iter__(self) -> Iterator[OpenTable]:
        return iter(self.opened)

    def __len__(self) -> int:
        return len(self.opened)

    @property
    def first(self) -> Table:
        return self.opened[0].table

    @property
    def name(self) -> str:
        """What messages call them."""
        return self.first.name + (f" and {len(self) - 1} more" if len(self) > 1 else "")

    def of(self, source: Source) -> Table:
        """The open table of a source, or of a cluster's copy of it. Opening it again would run its query again."""

        def identity(source: Source) -> tuple[str, str | None]:
            return source.absolute().location, source.query

        return next(opened.table for opened in self if identity(opened.source) == identity(source))

    @cached_property
    def heads(self) -> dict[str, pl.Series]:
        """The first cells of each column, from the first table that has it."""
        heads: dict[str, pl.Series] = {}
        for opened in self:
            known = {column_key(name) for name in heads}
            for name, cells in opened.heads():
                if column_key(name) not in known and len(name) <= limits.NAME_LENGTH:
                    heads.setdefault(name, cells)
        return heads

    def text_blocks(self, names: Sequence[str]) -> Iterator[list[pl.Series]]:
        """The `OpenTable.text_blocks` of one table after another."""
        for opened in self:
            yield from opened.text_blocks(names)
