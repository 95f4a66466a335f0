"""Parsed columns that are looked up by id: the labels of a feed, or the outputs of another model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalreport.core.roles import ID, LABEL, Role, RoleKind
from evalreport.data.keys import MIX
from evalreport.data.moments import Extent
from evalreport.data.rows import NO_KEY, Array
from evalreport.ingest.cells.names import MISSING_WORDS, class_key
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.cells.words import Words
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile

Column = Array | Words


@dataclass(frozen=True)
class Matches:
    """The answer for each id that was looked up."""

    found: Array
    entries: Array  # the id's place among the distinct ids, where it is found
    rows: Array  # the row that holds for it, likewise
    disputed: Array  # another row has as good a claim, and says something else


class KeyedRows:
    """Of the rows with one id, the latest holds, and of those that tie a filled one. Equal copies do no harm."""

    def __init__(self, ids: Array, columns: Sequence[Column], times: Array | None = None) -> None:
        rows = np.argsort(ids)
        self.ids, self._rows, self._disputed = ids[rows], rows, np.zeros(len(ids), bool)
        if (self.ids[1:] == self.ids[:-1]).any():
            self._settle_repeats([comparable(column) for column in columns], times)

    def _settle_repeats(self, columns: list[Array], times: Array | None) -> None:
        """Keeps one entry for each id. Only the rows whose id repeats are sorted by their claims."""
        is_last = np.append(self.ids[1:] != self.ids[:-1], True)
        repeated = np.flatnonzero(~(is_last & np.roll(is_last, 1)))
        entries, rows = (np.cumsum(is_last) - is_last)[repeated], self._rows[repeated]
        is_filled = ~np.any([np.isnan(column) for column in columns], axis=0)
        claims = [is_filled] if times is None else [is_filled, times]
        self._rows[repeated] = rows = rows[np.lexsort([rows, *(claim[rows] for claim in claims), entries])]

        self.ids, self._rows = self.ids[is_last], self._rows[is_last]
        holding = self._rows[entries]
        ties = np.all([claim[rows] == claim[holding] for claim in claims], axis=0) & is_filled[rows]
        differs = np.any([column[rows] != column[holding] for column in columns], axis=0)
        self._disputed = np.zeros(len(self.ids), bool)
        self._disputed[entries[ties & differs]] = True

    def rows_of(self, entries: Array) -> Array:
        """The row that holds for each of these distinct ids."""
        return self._rows[entries]

    def find(self, ids: Array) -> Matches:
        entries, found = np.zeros(len(ids), np.intp), np.zeros(len(ids), bool)
        if not len(self.ids):
            return Matches(found, entries, entries, found)
        order = np.argsort(ids)  # lookups in order stay in the cache
        entries[order] = np.minimum(self.ids.searchsorted(ids[order]), len(self.ids) - 1)
        found = (self.ids[entries] == ids) & (ids != NO_KEY)
        return Matches(found, entries, self._rows[entries], self._disputed[entries] & found)


def taken(column: Column, rows: Array, found: Array | None = None) -> Column:
    """The cells at these rows, and empty ones where no row is `found`."""
    cells, empty = (column.codes, len(column.values)) if isinstance(column, Words) else (column, np.nan)
    if found is None:
        cells = cells[rows]
    else:
        cells = np.where(found, cells[rows], empty) if len(cells) else np.full(len(found), empty)
    return Words.of(cells, column.values) if isinstance(column, Words) else cells


def joined(columns: Sequence[Column], decimal: str | None) -> Column:
    """One column after another: as words if all hold words, and else as numbers."""
    words = [column for column in columns if isinstance(column, Words)]
    if len(words) == len(columns):
        values = list(dict.fromkeys(value for column in words for value in column.values))
        codes = {value: code for code, value in enumerate(values)}
        parts = [column.mapped([codes[value] for value in column.values], len(codes), np.int32) for column in words]
        return Words.of(np.concatenate(parts), values)
    return np.concatenate([as_numbers(column, decimal) for column in columns])


def as_numbers(column: Column, decimal: str | None) -> Array:
    """The cells as numbers, with NaN for a word that is none."""
    if not isinstance(column, Words):
        return column
    numbers = to_numbers(pl.Series(column.values, dtype=pl.String), decimal, ".").values
    return column.mapped(numbers, np.nan, np.float64)


def comparable(column: Column) -> Array:
    """Numbers that are equal where cells mean the same, as `1` and `1.0` do, and NaN where they are empty."""
    if not isinstance(column, Words):
        return column
    keys = list(map(class_key, column.values))
    numbers = {key: np.nan if key in MISSING_WORDS else float(number) for number, key in enumerate(keys)}
    return column.mapped([numbers[key] for key in keys], np.nan, np.float32)


def profile_of(columns: Mapping[Role, Column]) -> TableProfile:
    """What these columns add to the profile of the block that they are joined to."""
    numbers = {role: column for role, column in columns.items() if not isinstance(column, Words)}
    return TableProfile(
        words={role: column.counter() for role, column in columns.items() if isinstance(column, Words)},
        extents={role: Extent.of(column) for role, column in numbers.items()},
        numeric_labels=int(np.count_nonzero(~np.isnan(numbers.get(Role(LABEL), np.empty(0))))),
    )


def scoped_ids(block: ParsedBlock, within: tuple[RoleKind, ...]) -> Array:
    """Each row's id, hashed with its values in these columns and with its table's partition."""
    ids = scoped = block.array(Role(ID))
    for kind in within:
        words = block.columns.get(Role(kind))
        if isinstance(words, Words):
            by_code = [hash((kind.name, value, block.source.partition)) for value in (*words.values, None)]
            salts = np.array(by_code)[words.codes]
        else:
            salts = np.array([hash((kind.name, block.source.partition))])
        scoped = (scoped ^ (scoped >> 31)) * MIX + salts  # a plain sum would give two folds one salt
    return np.where(ids == NO_KEY, NO_KEY, scoped)
