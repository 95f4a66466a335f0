"""Drops the lines of a text file or a sheet that are no rows: blank ones, and repeats of the header."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from evalreport.data.rows import Array
from evalreport.ingest.cells.names import SPACES
from evalreport.ingest.formats.table import Block, Repairs


def without_non_rows(block: Block, header: Sequence[str] | None, probe: int, spared: Sequence[int] = ()) -> Block:
    """The block, whose frame has all columns, without its blank lines and the repeats of the header.

    `probe` is the column that is searched first. `spared` are rows that count although all their cells are empty.
    """
    cells = block.frame
    if any(column.dtype.is_float() and not column.has_nulls() for column in cells):
        return block
    blank = _rows_of(cells, [""] * cells.width, probe)
    headers = np.setdiff1d(_rows_of(cells, header, probe), blank) if header else blank[:0]
    return block.without(np.concatenate([np.setdiff1d(blank, spared), headers]), Repairs(headers=len(headers)))


def _rows_of(cells: pl.DataFrame, words: Sequence[str], probe: int) -> Array:
    """The rows in which each cell is empty or its column's word. Only those that are so in one column are read."""

    def matches(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String).fill_null("").str.strip_chars(SPACES).is_in(["", words[int(name)]])

    column = cells[str(probe)]
    marks = column.is_null()
    if column.dtype == pl.String:
        odd = column.unique().to_frame().filter(matches(column.name)).to_series().drop_nulls()
        marks = marks | column.is_in(odd.implode()).fill_null(False) if len(odd) else marks
    if not marks.any():
        return np.array([], int)
    confirmed = cells.filter(marks).select(pl.all_horizontal(map(matches, cells.columns))).to_series()
    return marks.arg_true().filter(confirmed).to_numpy()
