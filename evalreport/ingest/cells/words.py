"""A column of few distinct values, as codes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalreport.data.rows import Array
from evalreport.ingest.cells.keys import is_text

_FEW = 8  # up to this many values, comparing the cells with each is quicker than hashing them
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Words:
    """Each cell as its position among the `values`. The code one past the last value is a missing cell."""

    codes: Array
    values: list[str]
    counts: list[int]  # of each value

    @classmethod
    def of(cls, codes: Array, values: list[str]) -> "Words":
        return cls(codes, values, np.bincount(codes, minlength=len(values))[: len(values)].tolist())

    def counter(self) -> Counter[str]:
        return Counter(dict(zip(self.values, self.counts, strict=True)))

    def mapped(self, table: list[float] | list[int] | Array, missing: float, dtype: type) -> Array:
        """For each cell, the entry of `table` for its value, or else `missing`."""
        lookup: Array = np.append(table, missing).astype(dtype)
        if lookup.itemsize == self.codes.itemsize == 1:  # five times as quick as `take`, which widens its indices
            return np.frombuffer(self.codes.tobytes().translate(lookup.tobytes().ljust(256)), dtype)
        return lookup.take(self.codes)


def to_words(cells: pl.Series, most: int) -> Words | None:
    """The cells as codes, or None if they have more than `most` distinct values."""
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    sampled = cells.head(_SAMPLE_ROWS).unique().drop_nulls()
    if len(sampled) <= _FEW and not cells.has_nulls() and (words := _by_comparison(cells, sampled)):
        return words
    if len(sampled) > _SAMPLE_ROWS / 2 and cells.head(2 * most).n_unique() > most + 1:
        return None  # without a search of the whole column
    distinct = cells.unique().drop_nulls()
    if len(distinct) > most:
        return None
    names = distinct.cast(pl.String)
    if is_text(cells):
        codes = cells.cast(pl.Enum(names)).to_physical()
    else:
        codes = cells.replace_strict(distinct, pl.arange(len(distinct), eager=True), default=None)
    codes = codes.cast(pl.UInt8 if len(names) < 255 else pl.UInt32).fill_null(len(names))
    return Words.of(codes.to_numpy(), names.to_list())


def _by_comparison(cells: pl.Series, values: pl.Series) -> Words | None:
    """The cells as codes, or None if some cell holds none of these values."""
    matches = [cells == value for value in values]
    counts = [int(found.sum()) for found in matches]
    if sum(counts) != len(cells):
        return None
    codes = np.zeros(len(cells), np.uint8)
    for code, found in enumerate(matches[1:], 1):
        codes += found.to_numpy().view(np.uint8) * np.uint8(code)
    return Words(codes, values.cast(pl.String).to_list(), counts)
