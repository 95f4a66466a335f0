"""Joins outcomes that arrived later to their predictions, as they were known on the audit's day.

It is a partitioned join (a Grace join), so neither table need fit in memory. The labels and the predictions' ids are
spread over buckets by id, each bucket is joined alone, and the labels found go back to the blocks that asked. Small
tables make one bucket.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.core.errors import InputError, refuse
from evalreport.core.messages import Text, say
from evalreport.core.roles import ID, LABEL, TIME, Role
from evalreport.data import progress
from evalreport.data.batches import Part, divided
from evalreport.data.disk import DiskStore
from evalreport.data.rows import NO_KEY, Array, Columns
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.joins.buckets import by_id, columns_in, counted, id_buckets
from evalreport.ingest.joins.keyed import KeyedRows, as_numbers, comparable, profile_of
from evalreport.ingest.joins.label_cells import LabelCells
from evalreport.ingest.profiling.faults import SHOWN, CellLocator, id_faults
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile
from evalreport.ingest.readers import LocalReader
from evalreport.ingest.window import are_audited, seconds_in, window_of

_ID, _LABEL, _TIME = Role(ID), Role(LABEL), Role(TIME)
_UNASKED = "unasked"  # the key under which the labels that no prediction has are kept


@dataclass(frozen=True)
class _Tally:
    """What the join finds among the labels. Those of blocks and of buckets add up."""

    unmatched: int = 0  # the ids that no prediction has, and the labels with no id
    only_labelled: int = 0  # the ids that only rows with labels of their own have
    unlisted: int = 0  # such rows whose id is not listed
    later: int = 0  # the labels that became known after the audit's day
    undated: int = 0
    disputed: tuple[int, ...] = ()  # the feed's first few rows that an audited prediction needs and another contradicts

    def __add__(self, other: "_Tally") -> "_Tally":
        disputed = tuple(sorted(self.disputed + other.disputed)[:SHOWN])
        counts = {name: count + getattr(other, name) for name, count in vars(self).items() if name != "disputed"}
        return _Tally(**counts, disputed=disputed)


class LabelJoin:
    """The table that --labels names. Its counts and notes are known once `labelled` has been run."""

    def __init__(self, locator: CellLocator) -> None:
        """Reads the feed, which is the locator's blocks. With --label-time, their time is when each became known."""
        self.locator, self._config = locator, locator.config
        self._feed = LocalReader((block for block in locator.blocks() if block.length), locator.roles)
        self.rows = self._feed.profile.rows
        refuse(locator.messages(self._feed.profile.faults))
        self._cells = LabelCells(self._feed.profile, locator)
        self._is_dated = bool(self._config.label_time) and self._holds_dates()
        self._tally = _Tally()
        self._unasked: list[Part] = []

    def _holds_dates(self) -> bool:
        """Whether --label-time says when each label became known. Plain numbers, such as revisions, only order them."""
        has_numbers = _TIME in self._feed.profile.extents
        undated = (
            next((block for block in self._feed.blocks() if seconds_in(block) is None), None) if has_numbers else None
        )
        if undated and self._config.as_of:
            raise InputError(
                f"{undated.source.name}: column {self._config.label_time!r} holds no dates, so it cannot say "
                f"which labels were known on {self._config.as_of}. Give --label-time a column of dates."
            )
        return undated is None

    def labelled(self, blocks: Iterable[ParsedBlock], roles: Roles) -> Iterator[ParsedBlock]:
        """The blocks of predictions, with their labels. Those that have their own keep them."""
        predictions = LocalReader(blocks, roles)
        found = self._found(predictions)
        faults = TableProfile(faults=tuple(id_faults(self.locator.blocks(), self._tally.disputed, self._dispute)))
        for number, own in enumerate(predictions.last_pass()):
            parts = found.pop(number, [])
            block = own if _LABEL in own.columns else self._with_labels(own, parts)
            yield block if number else replace(block, profile=block.profile + faults)

    def _with_labels(self, block: ParsedBlock, found: Sequence[Part]) -> ParsedBlock:
        """A row whose id is not listed has the default, or else none."""
        cells = np.where(block.array(_ID) == NO_KEY, self._cells.empty, self._cells.default)
        for part in found:
            cells[part.handle["place"]] = part.handle["label"]
        labels = {_LABEL: self._cells.column(cells)}
        matched = sum(part.rows for part in found)
        added = profile_of(labels) + TableProfile(matched=matched, unmatched=block.length - matched)
        return replace(block, columns=block.columns | labels, profile=block.profile + added)

    def _found(self, predictions: LocalReader) -> dict[int, list[Part]]:
        """For each block of predictions by its number: the `place` of each row that has a label, and the `label`."""
        store, buckets = DiskStore(), id_buckets(max(self.rows, predictions.profile.rows))
        progress.report(f"{self.rows:,} labels and {predictions.profile.rows:,} predictions are being sorted by id")
        listed, of_blocks = store.spread(partial(self._listed, buckets), counted(self._feed.last_pass()))
        asking, _ = store.spread(partial(self._asking, buckets), enumerate(predictions.blocks()))

        def pairs() -> Iterator[tuple[list[Part], list[Part]]]:
            for done, bucket in enumerate(sorted(listed)):
                progress.report(f"{done / buckets:.0%} of the labels joined")
                yield listed[bucket], asking.get(bucket, [])

        found, of_buckets = store.spread(lambda pair: self._joined(*pair), pairs())
        self._tally = (of_blocks or _Tally()) + (of_buckets or _Tally())
        self._unasked = found.pop(_UNASKED, [])
        return found

    def _listed(self, buckets: int, item: tuple[Array, ParsedBlock]) -> tuple[dict[int, Columns], _Tally]:
        """By bucket, the labels of a block that have an id and were known on the audit's day."""
        rows, block = item
        ids, labels = block.array(_ID), self._cells.of(block.columns[_LABEL])
        columns, tally = {"id": ids, "label": labels, "row": rows}, _Tally(int(np.count_nonzero(ids == NO_KEY)))
        if scope := self.locator.roles.id_scope:
            columns["scope"] = block.array(Role(scope))
        if self._config.label_time:
            times = seconds_in(block) if self._is_dated else block.array(_TIME)
            assert times is not None
            is_later = (times >= window_of(self._config).high) & self._is_dated
            is_undated = np.isnan(times) & ~np.isnan(comparable(self._cells.column(labels)))
            tally += _Tally(later=int(np.count_nonzero(is_later)), undated=int(np.count_nonzero(is_undated)))
            columns |= {"id": np.where(is_later, NO_KEY, ids), "time": np.where(np.isnan(times), -np.inf, times)}
        return by_id(columns, buckets), tally

    def _asking(self, buckets: int, item: tuple[int, ParsedBlock]) -> tuple[dict[int, Columns], int]:
        """By bucket, the ids of a block of predictions, each with the block's number and its place there."""
        number, block = item
        columns = {
            "id": block.array(_ID),
            "block": np.full(block.length, number, np.min_scalar_type(number)),
            "place": np.arange(block.length, dtype=np.int32),
            "labelled": np.full(block.length, _LABEL in block.columns),
            "audited": are_audited(block, self._config),
        }
        return by_id(columns, buckets), 0

    def _joined(self, listed: Sequence[Part], asking: Sequence[Part]) -> tuple[dict[object, Columns], _Tally]:
        """Joins one bucket. Gives the labels found, by the number of the block that asked."""
        feed = columns_in(listed)
        keyed = KeyedRows(feed["id"], [self._cells.column(feed["label"])], feed.get("time"))
        (is_asked, is_labelled), disputed, unlisted = np.zeros((2, len(keyed.ids)), bool), np.empty(0, int), 0
        found: dict[object, Columns] = {}
        if asking:
            asks = columns_in(asking)
            matches = keyed.find(asks["id"])
            is_asked[matches.entries[matches.found & ~asks["labelled"]]] = True
            is_labelled[matches.entries[matches.found & asks["labelled"]]] = True
            unlisted = int(np.count_nonzero(asks["labelled"] & ~matches.found))
            disputed = np.unique(feed["row"][matches.rows[matches.disputed & asks["audited"] & ~asks["labelled"]]])
            hits = np.flatnonzero(matches.found)
            answers = {"place": asks["place"][hits], "label": feed["label"][matches.rows[hits]]}
            found.update(divided(answers, answers, asks["block"][hits]).items())
        unasked, is_labelled = keyed.rows_of(np.flatnonzero(~is_asked)), is_labelled[~is_asked]
        if "scope" in feed:
            found[_UNASKED] = {key: feed[key][unasked] for key in ("scope", "id", "label")} | {"labelled": is_labelled}
        only_labelled = int(np.count_nonzero(is_labelled))
        return found, _Tally(len(unasked), only_labelled, unlisted, disputed=tuple(disputed[:SHOWN].tolist()))

    @property
    def _lists_labelled_rows(self) -> bool:
        """Whether the feed also has every row that came with its label. If not, such an id is a held-out one too."""
        return not self._tally.unlisted

    @property
    def _dispute(self) -> str:
        if self._config.label_time:
            return "has two labels that differ, and became known at the same time. Keep the right one"
        return "has two labels that differ. If one corrects the other, pass --label-time with when each became known"

    @property
    def unmatched(self) -> int:
        """For how many listed ids no prediction has asked."""
        return self._tally.unmatched - self._tally.only_labelled * self._lists_labelled_rows

    def unasked(self, scope: Role) -> tuple[Array, Array, Array]:
        """The ids that no prediction has asked for, with their keys in the column that scopes ids, and their labels."""
        assert scope.kind == self.locator.roles.id_scope
        if not self._unasked:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        columns = columns_in(self._unasked)
        kept = ~(columns["labelled"] & self._lists_labelled_rows)
        labels = as_numbers(self._cells.column(columns["label"][kept]), self._config.decimal)
        return columns["id"][kept], columns["scope"][kept], labels

    def notes(self) -> Iterator[Text]:
        """What the feed's options did."""
        if self._config.default_label is not None:
            yield say("A row that the labels do not list is taken as {label:q}.", label=self._config.default_label)
        if self._tally.later:
            yield say("Labels not yet known on the audit’s day, and so not used: {rows:int}.", rows=self._tally.later)
        if self._tally.undated:
            yield say("Labels with no time, taken as known from the start: {rows:int}.", rows=self._tally.undated)
