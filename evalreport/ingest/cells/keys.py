"""Any cells as text, and ids as 64-bit numbers."""

import polars as pl

from evalreport.data.rows import NO_KEY, Array
from evalreport.ingest.cells.names import MISSING_WORDS, SPACES

_MISSING = [form for word in MISSING_WORDS for form in (word, word.upper(), word.title())] + ["NaN"]
_UUID = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"


def is_text(cells: pl.Series) -> bool:
    """Whether the cells are words, however they are stored."""
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def to_text(cells: pl.Series) -> pl.Series:
    """Any column as text. Bytes that are no text are written in hexadecimal, and 16 of them as a UUID."""
    if cells.dtype == pl.Object or cells.dtype.is_nested():
        return pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("iso")
    try:
        return cells.cast(pl.String)
    except pl.exceptions.ComputeError:
        return cells.bin.encode("hex").str.replace(_UUID, "${1}-${2}-${3}-${4}-${5}")


def text_hashes(text: pl.Series) -> pl.Series:
    """XXH3, which is the same in every release. The history depends on that, and Polars' own hash is not."""
    import polars_hash

    return text.to_frame("text").select(polars_hash.col("text").nchash.xxh3_64()).to_series().reinterpret(signed=True)


def to_keys(cells: pl.Series) -> Array:
    """Keys that agree across files, whether one holds 7, 7.0 or "7". `007` stays apart."""
    if cells.dtype.is_integer() and cells.dtype not in (pl.UInt64, pl.Int128):
        return cells.cast(pl.Int64).fill_null(NO_KEY).to_numpy()
    text = to_text(cells).str.strip_chars(SPACES)
    if text.str.len_bytes().sum() != text.str.len_chars().sum():  # it is not ASCII, so its accents may be apart
        text = text.str.normalize("NFC")
    keys = text_hashes(text)
    whole = text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    if whole.null_count() < len(whole):
        padded = text.str.contains(r"^(\+|-?0\d)")
        keys = whole.zip_with((whole.is_not_null() & ~padded).fill_null(False), keys)
    return keys.set(text.is_null() | text.is_in(_MISSING), NO_KEY).to_numpy()
