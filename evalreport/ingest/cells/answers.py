"""Cells that say yes or no, where a number is wanted."""

import polars as pl

from evalreport.ingest.cells.keys import is_text
from evalreport.ingest.cells.names import SPACES, TWO_CLASS_WORDS

_DIGITS = {
    word: digit for pair in TWO_CLASS_WORDS if pair.no.isalpha() for word, digit in ((pair.no, "0"), (pair.yes, "1"))
}


def answers_as_digits(cells: pl.Series) -> pl.Series:
    """The cells with 1 for true or yes, and 0 for false or no. Any other stays as it is."""
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.Int8)
    if not is_text(cells):
        return cells
    cells = cells.cast(pl.String)
    spelled = {cell: cell.strip(SPACES).casefold() for cell in cells.unique().drop_nulls()}
    digits = {cell: _DIGITS[word] for cell, word in spelled.items() if word in _DIGITS}
    return cells.replace(digits) if digits else cells
