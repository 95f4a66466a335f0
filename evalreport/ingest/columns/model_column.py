"""Picks one model's rows from tables in which --model-column says whose each row is."""

from collections.abc import Iterator

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, suggestion
from evalreport.core.roles import MODEL, Role
from evalreport.data.rows import Array
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.names import SPACES
from evalreport.ingest.columns.inference import known_roles
from evalreport.ingest.columns.lookup import ColumnLookup
from evalreport.ingest.formats.filtered import FilteredTable
from evalreport.ingest.formats.table import Block, Repairs
from evalreport.ingest.sources.tables import OpenTable, Tables


class _OneModel:
    """A `RowFilter` for the rows of one model."""

    def __init__(self, opened: OpenTable, column: str, model: str) -> None:
        self._lookup, self._model = ColumnLookup.find(opened.table, opened.source, Role(MODEL), column), model
        self.positions = self._lookup.positions

    def keeps(self, block: Block) -> Array:
        return (_names(self._lookup.cells(block.frame, {})) == self._model).fill_null(False).to_numpy()

    def counted(self, rows: int) -> Repairs:
        return Repairs(other_models=rows)


def are_shared_histories(tables: Tables, column: str, config: Config) -> list[bool]:
    """Marks the files of train rows that name no model and hold no outputs, as a series' history: every model's."""
    unnamed = [one.source.partition == "train" and not one.has_any([column]) for one in tables]
    roles = known_roles(tables.heads, config).columns if any(unnamed) else {}
    outputs = [name for role, name in roles.items() if role.kind.per_model]
    return [bool(lacks and outputs) and not one.has_any(outputs) for one, lacks in zip(tables, unnamed, strict=True)]


def rows_of_model(tables: Tables, column: str, model: str) -> Tables:
    return Tables(
        [OpenTable(each.source, FilteredTable(each.table, _OneModel(each, column, model))) for each in tables]
    )


def model_under_review(tables: Tables, column: str, config: Config) -> str:
    """The one that --model names, or else the first in the table. Rows are read until it is found."""
    seen: dict[str, None] = {}
    for name in _models_in(tables, column):
        if config.model in (None, name):
            return name
        seen[name] = None
    among = " among the rows that meet --where" if config.where else ""
    if not seen:
        raise InputError(f"{tables.name}: column {column!r} names no model{among}. Check --model-column.")
    hint = suggestion(config.model or "", seen)
    raise InputError(f"{tables.name}: column {column!r} has no model {config.model!r}{among}. {hint}")


def _models_in(tables: Tables, column: str) -> Iterator[str]:
    for opened in tables:
        lookup = ColumnLookup.find(opened.table, opened.source, Role(MODEL), column)
        for [cells] in opened.text_blocks([lookup.name]):
            yield from _names(cells).drop_nulls().unique(maintain_order=True)


def _names(cells: pl.Series) -> pl.Series:
    return to_text(cells).str.strip_chars(SPACES).replace("", None)
