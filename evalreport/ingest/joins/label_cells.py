"""Gives the labels of all blocks of a feed one form, so that rows from any of them can be put together."""

import numpy as np
import polars as pl

from evalreport.core.errors import InputError, refuse
from evalreport.core.roles import LABEL, Role
from evalreport.data.rows import Array
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.cells.words import Words
from evalreport.ingest.joins.keyed import Column
from evalreport.ingest.profiling.faults import CellLocator
from evalreport.ingest.profiling.profile import TableProfile

_LABEL = Role(LABEL)


class LabelCells:
    """A cell is a number if any block's labels were read as numbers, and else a code into one list of words."""

    def __init__(self, profile: TableProfile, locator: CellLocator) -> None:
        """`profile` is the whole feed's."""
        default = locator.config.default_label
        self._words = list(dict.fromkeys([*profile.words.get(_LABEL, ()), *([] if default is None else [default])]))
        self._are_numbers = _LABEL in profile.extents
        if self._are_numbers:
            self._table = np.append(self._numbers(profile, locator), np.nan)
        else:
            self._table = np.arange(len(self._words) + 1, dtype=np.min_scalar_type(len(self._words)))
        self._places = {word: place for place, word in enumerate(self._words)}
        self.empty = self._table[-1]
        self.default = self.empty if default is None else self._table[self._places[default]]

    def _numbers(self, profile: TableProfile, locator: CellLocator) -> Array:
        """The words as numbers. Beside labels that are numbers, one that is none is refused."""
        parsed = to_numbers(pl.Series(self._words, dtype=pl.String), locator.config.decimal, ".")
        wrong = {self._words[place]: what for what, places in parsed.faults.items() for place in places[:3]}
        if wrong and profile.numeric_labels:
            if (default := locator.config.default_label) in wrong:
                raise InputError(
                    f"--default-label {default!r} is not a number, and the labels are. Give one such as 0."
                )
            refuse(locator.messages(locator.first(_LABEL, word, what) for word, what in wrong.items()))
        return parsed.values

    def of(self, labels: Column) -> Array:
        """The cells for one block's labels."""
        if not isinstance(labels, Words):
            return labels
        cells = self._table[[self._places[word] for word in labels.values]]
        return labels.mapped(cells, self.empty, self._table.dtype.type)

    def column(self, cells: Array) -> Column:
        """Cells as a parsed block holds them."""
        return cells if self._are_numbers else Words.of(cells, self._words)
