"""Cells that hold a code for no value, such as -999."""

import polars as pl

from evalreport.ingest.cells.names import SPACES, class_key


def without_codes(cells: pl.Series, codes: list[str]) -> pl.Series:
    """Empties the cells that hold one of the user's codes, however it is spelled."""
    keys = {class_key(code) for code in codes}
    numbers = pl.Series(list(keys)).cast(pl.Float64, strict=False).drop_nulls()
    if cells.dtype.is_numeric():
        return cells.set(cells.cast(pl.Float64).is_in(numbers.implode()).fill_null(False), None)
    cells = cells.cast(pl.String)
    text = cells.str.strip_chars(SPACES).str.to_lowercase()
    is_code = text.is_in(list(keys)) | text.cast(pl.Float64, strict=False).is_in(numbers.implode())
    return cells.set(is_code.fill_null(False), None)
