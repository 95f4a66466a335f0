"""Joins outcomes that arrived later to their predictions, as they were known on the audit's day."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from evalreport.core.errors import InputError, refuse
from evalreport.core.messages import Text, say
from evalreport.core.roles import ID, LABEL, TIME, Role
from evalreport.data.rows import NO_KEY, Array, merged
from evalreport.ingest.cells.numbers import to_numbers
from evalreport.ingest.cells.words import Words
from evalreport.ingest.coding.unique_ids import id_faults
from evalreport.ingest.joins.keyed import Column, KeyedRows, comparable, joined, profile_of, taken
from evalreport.ingest.profiling.faults import CellLocator
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile
from evalreport.ingest.window import are_audited, seconds_in, window_of

_ID, _LABEL = Role(ID), Role(LABEL)


class LabelTable:
    """The table that --labels names, held in memory and sorted by id. It remembers which labels have been asked for."""

    def __init__(self, blocks: list[ParsedBlock], locator: CellLocator) -> None:
        """The blocks have the time at which each label became known, where --label-time is given."""
        self.blocks, self._config = blocks, locator.config
        refuse(locator.messages(merged(block.profile for block in blocks).faults if blocks else ()))
        ids = np.concatenate([np.empty(0, np.int64), *(block.array(_ID) for block in blocks)])
        self._without_id = int(np.count_nonzero(ids == NO_KEY))
        self._default_row = len(ids)
        self._labels = self._with_default([block.columns[_LABEL] for block in blocks])
        self._later = self._undated = 0
        times = self._times() if self._config.label_time and blocks else None
        if times is not None:
            is_later = times >= window_of(self._config).high if self._is_dated else np.zeros(len(ids), bool)
            self._later, ids[is_later] = int(np.count_nonzero(is_later)), NO_KEY
            has_label = ~np.isnan(comparable(self._labels)[: len(ids)])
            self._undated = int(np.count_nonzero(np.isnan(times) & has_label))
            times[np.isnan(times)] = -np.inf
        self._keyed = KeyedRows(ids, [taken(self._labels, slice(len(ids)))], times)
        self._matched = self._keyed.ids == NO_KEY

    def _with_default(self, columns: list[Column]) -> Column:
        """All labels, and after them a row for the default."""
        default, decimal = self._config.default_label, self._config.decimal
        values = [] if default is None else [default]
        are_amounts = any(not isinstance(column, Words) and not np.isnan(column).all() for column in columns)
        if are_amounts and to_numbers(pl.Series(values, dtype=pl.String), decimal, ".").faults:
            raise InputError(f"--default-label {default!r} is not a number, and the labels are. Give one such as 0.")
        return joined([*columns, Words.of(np.zeros(1, np.uint8), values)], decimal)

    @property
    def _is_dated(self) -> bool:
        return all(seconds_in(block) is not None for block in self.blocks)

    def _times(self) -> Array:
        """When each label became known. Plain numbers, such as revisions, only order them."""
        if self._is_dated:
            return np.concatenate([seconds for block in self.blocks if (seconds := seconds_in(block)) is not None])
        if self._config.as_of:
            raise InputError(
                f"{self.blocks[0].source.name}: column {self._config.label_time!r} holds no dates, so it cannot say "
                f"which labels were known on {self._config.as_of}. Give --label-time a column of dates."
            )
        return np.concatenate([block.array(Role(TIME)) for block in self.blocks])

    def label(self, block: ParsedBlock) -> ParsedBlock:
        """A block of predictions with its labels. One whose id is not listed has the default, or else none."""
        ids = block.array(_ID)
        matches = self._keyed.find(ids)
        self._matched[matches.entries[matches.found]] = True
        column = taken(self._labels, np.where(matches.found, matches.rows, self._default_row), ids != NO_KEY)
        faults = []
        if matches.disputed.any():
            rows = np.unique(matches.rows[matches.disputed & are_audited(block, self._config)])
            faults = id_faults(self.blocks, rows, self._dispute)
        counted = TableProfile(unmatched=int(np.count_nonzero(~matches.found)), faults=tuple(faults))
        profile = block.profile + profile_of({_LABEL: column}) + counted
        return replace(block, columns=block.columns | {_LABEL: column}, profile=profile)

    @property
    def _dispute(self) -> str:
        if self._config.label_time:
            return "has two labels that differ, and became known at the same time. Keep the right one"
        return "has two labels that differ. If one corrects the other, pass --label-time with when each became known"

    @property
    def unmatched(self) -> int:
        """For how many listed ids no prediction has asked."""
        return int(np.count_nonzero(~self._matched)) + self._without_id

    def unasked(self, key: Role) -> tuple[Array, Array]:
        """A column of keys, and the labels as numbers, for the ids that no prediction has asked for."""
        rows = self._keyed.rows_of(np.flatnonzero(~self._matched))
        keys = np.concatenate([np.empty(0, np.int64), *(block.array(key) for block in self.blocks)])
        labels = joined([taken(self._labels, rows), np.empty(0)], self._config.decimal)
        assert not isinstance(labels, Words)
        return keys[rows], labels

    def notes(self) -> Iterator[Text]:
        """What the feed's options did."""
        if self._config.default_label is not None:
            yield say("A row that the labels do not list is taken as {label:q}.", label=self._config.default_label)
        if self._later:
            yield say("Labels not yet known on the audit’s day, and so not used: {rows:int}.", rows=self._later)
        if self._undated:
            yield say("Labels with no time, taken as known from the start: {rows:int}.", rows=self._undated)
