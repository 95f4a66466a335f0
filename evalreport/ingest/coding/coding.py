"""The second pass: a parsed block becomes validated rows by partition, and every row left out is accounted for."""

import math
import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.partitions import PARTITIONS
from evalreport.core.roles import FOLD, LABEL, PARTITION, PREDICTION, PROBA, SCORE, TIME, Reading, Role, RoleKind
from evalreport.data.histogram import Histogram
from evalreport.data.moments import Extent
from evalreport.data.rows import NO_KEY, Array, Columns, merge
from evalreport.ingest.cells.dates import DAY
from evalreport.ingest.coding.accounting import DATASETS, NO_PARTITION, Entry, Fate, RowAccounting
from evalreport.ingest.profiling.profile import ParsedBlock
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.schema.decoders import MISSING_CODE
from evalreport.ingest.schema.schema import Schema
from evalreport.ingest.window import is_outside, start_of, window_of

_TRAIN, _TEST = PARTITIONS.index("train"), PARTITIONS.index("test")
_LEFT_OUT = NO_PARTITION + 1
_KEPT_AS = {Fate.PENDING: DATASETS.index("pending"), Fate.EXCLUDED: DATASETS.index("excluded")}


def labels_due(table: ProfiledTable, schema: Schema, prefixed: bool) -> float | None:
    """The time before which a test row should have its label. None where no row can be waiting for one.

    --label-delay says it. Otherwise labels are due up to the last day that has any, and for no row if none has one.
    """
    profile, label = table.profile, Role(LABEL)
    if table.config.label_delay is not None:
        return math.inf
    if schema.binding.classes:
        labelled = sum(rows for raw, rows in table.words(label).items() if raw in schema.binding.codes)
    else:
        counts = np.array(list(table.words(label).values()))
        labelled = profile.numeric_labels + int(counts[np.isfinite(table.word_values(label).values)].sum())
    if labelled >= profile.rows:
        return None
    found = table.rows.reduce(partial(_TestLabels.of, schema, prefixed))
    due = -math.inf
    if found.labelled:
        due = (found.labelled.high // DAY + 1) * DAY if schema.dated else math.inf
    is_waiting = found.unlabelled and found.unlabelled.high >= due
    return due if is_waiting or profile.without_label_column else None


@dataclass(frozen=True)
class _TestLabels:
    """The times of the test rows with a label and without. Where there are no dates, each time is 0."""

    labelled: Extent
    unlabelled: Extent

    @classmethod
    def of(cls, schema: Schema, prefixed: bool, block: ParsedBlock) -> "_TestLabels":
        wanted = (role for role in schema.decoders if role.kind in (LABEL, PARTITION, TIME))
        columns = {role.key: schema.decoders[role].read(block) for role in wanted}
        is_test = _partitions(block, columns.get("partition"), schema, prefixed) == _TEST
        times = np.nan_to_num(columns["time"]) if schema.dated else np.zeros(block.length)
        missing = _is_missing(Role(LABEL), columns["label"])
        return cls(Extent.of(times[is_test & ~missing]), Extent.of(times[is_test & missing]))

    def __add__(self, other: "_TestLabels") -> "_TestLabels":
        return _TestLabels(self.labelled + other.labelled, self.unlabelled + other.unlabelled)


def code_block(
    block: ParsedBlock, schema: Schema, config: Config, prefixed: bool, due: float | None = None
) -> tuple[dict[int, Columns], RowAccounting]:
    """The block's rows by their code among `DATASETS`.

    `prefixed` says that some table was given as PARTITION=FILE, and `due` is what `labels_due` gives.
    """
    columns = {role.key: decoder.read(block) for role, decoder in schema.decoders.items()}
    sorter = _RowSorter(_partitions(block, columns.pop("partition", None), schema, prefixed))

    windowed = schema.dated and config.has_window
    if schema.dated:
        sorter.apply_window(columns["time"], config, windowed)
    if Role(PARTITION) in schema.decoders:
        sorter.leave_out(Fate.EXCLUDED, sorter.partition == NO_PARTITION, schema.column_names[Role(PARTITION)])
    if due is not None:
        sorter.await_labels(columns, -math.inf if block.profile.without_label_column else due, schema, windowed)
        columns |= _lacking_outputs(columns, schema)
    given, columns = columns, schema.binding.filled(columns)
    history = schema.binding.history_rows(columns)
    if history is not None:
        sorter.keep_as_history(history)
        is_gap = (sorter.partition == _TRAIN) & _is_missing(Role(LABEL), columns["label"])
        sorter.leave_out(Fate.EXCLUDED, is_gap, schema.column_names[Role(LABEL)])  # and not for lacking a forecast
        columns["is_train"] = sorter.partition == _TRAIN
    unlabelled = sorter.exclude_incomplete(given, columns, schema, windowed)

    columns = _with_units(_with_repeats_in_folds(schema.binding.derived(columns), schema), block)
    if unlabelled.any():
        outputs = _keys(schema, columns, (SCORE, PREDICTION)) or _keys(schema, columns, (PROBA,))
        sorter.accounting.unlabelled = {key: Histogram.of(columns[key][unlabelled]) for key in outputs}
    parts = sorter.used_rows(columns, _keys(schema, columns, (SCORE, PROBA)))
    if due is not None:
        parts |= sorter.watched_rows(columns, _keys(schema, columns, (SCORE, PROBA)))
    if history is not None:
        parts |= sorter.history_rows(columns)
    return parts, sorter.accounting


def _lacking_outputs(columns: Columns, schema: Schema) -> Columns:
    """For each model, the column that marks the rows without all of its outputs."""
    outputs = [role for role in schema.decoders if role.kind.per_model]
    return {
        model.lacking: np.any(
            [_is_missing(role, columns[role.key]) for role in outputs if role.model == model.index], 0
        )
        for model in schema.binding.models
    }


def _keys(schema: Schema, columns: Columns, kinds: tuple[RoleKind, ...]) -> list[str]:
    """The keys of the columns of these kinds that the task has kept."""
    return [role.key for role in schema.decoders if role.kind in kinds and role.key in columns]


class _RowSorter:
    """Decides where each row of a block goes. A row is left out once, for the first cause that is found."""

    def __init__(self, partition: Array) -> None:
        self.partition = partition
        self.destination = partition.copy()
        self.accounting = RowAccounting()
        self.watched: dict[Fate, list[Array]] = {fate: [] for fate in _KEPT_AS}  # the positions of test rows left out
        self.is_history = np.zeros(len(partition), bool)

    def keep_as_history(self, where: Array) -> None:
        """These train rows count as used, and their empty cells are no gaps."""
        self.is_history = where & (self.partition == _TRAIN)
        self.leave_out(Fate.USED, self.is_history)

    def history_rows(self, columns: Columns) -> dict[int, Columns]:
        """The labelled rows that are in no partition."""
        rows = np.flatnonzero((self.destination == _LEFT_OUT) & ~_is_missing(Role(LABEL), columns["label"]))
        kept = {key: values[rows] for key, values in columns.items()}
        return {DATASETS.index("history"): kept} if len(rows) else {}

    def leave_out(self, fate: Fate, where: Array, column: str = "") -> None:
        if where.any():
            rows = np.flatnonzero(where & (self.destination != _LEFT_OUT))
            self.accounting.count(fate, column, self.partition[rows])
            self.destination[rows] = _LEFT_OUT
            if fate in self.watched:
                self.watched[fate].append(rows[self.partition[rows] == _TEST])

    def apply_window(self, times: Array, config: Config, windowed: bool) -> None:
        """Measures how fresh the rows are. With a window, leaves out test rows beyond it, and rows too young."""
        tomorrow = window_of(config).high
        measured = times[self.partition == _TEST] if windowed else times
        self.accounting.times = self.accounting.past_times = Extent.of(measured)
        if self.accounting.times.high >= tomorrow:
            self.accounting.past_times = Extent.of(measured[measured < tomorrow])
        if windowed:
            age = start_of(config.day) // DAY - np.floor(times / DAY)
            self.leave_out(Fate.OUTSIDE, is_outside(times, config) & (self.partition == _TEST))
            self.leave_out(Fate.PENDING, (age >= 0) & (age < (config.label_delay or 0)))

    def await_labels(self, columns: Columns, due: float, schema: Schema, windowed: bool) -> None:
        """Leaves out as pending the test rows that have no label, unless their time is before it is `due`."""
        waiting = (self.partition == _TEST) & _is_missing(Role(LABEL), columns["label"])
        if due > -math.inf:
            waiting &= columns["time"] >= due if schema.dated else False
        elif windowed:
            waiting &= ~np.isnan(columns["time"])
        self.leave_out(Fate.PENDING, waiting)

    def exclude_incomplete(self, given: Columns, columns: Columns, schema: Schema, windowed: bool) -> Array:
        """Counts the empty cells as `given`, and excludes the rows that lack a required one in the filled `columns`.

        Returns which rows are test rows that have every output but no label.
        """
        unlabelled = (self.destination == _TEST) & _is_missing(Role(LABEL), columns["label"])
        for role, name in schema.column_names.items():
            if role.kind == PARTITION or not (missing := _is_missing(role, given[role.key])).any():
                continue
            self.accounting.count(Fate.MISSING, name, self.partition[missing & ~self.is_history])
            missing = _is_missing(role, columns[role.key])
            if role.kind.required or role.kind in schema.binding.required or (role.kind == TIME and windowed):
                self.leave_out(Fate.EXCLUDED, missing, name)
            if role.kind.per_model:
                unlabelled &= ~missing
        return unlabelled

    def used_rows(self, columns: Columns, measured: list[str]) -> dict[int, Columns]:
        """The rows that are left, by partition. Also takes the extents of the columns `measured`."""
        parts = {}
        for code in range(NO_PARTITION):
            chosen = np.flatnonzero(self.destination == code)
            if not len(chosen):
                continue
            is_whole = len(chosen) == len(self.destination)
            parts[code] = columns if is_whole else {key: values.take(chosen) for key, values in columns.items()}
            self.accounting.rows[Entry(Fate.USED, "", code)] += len(chosen)
            extents = {key: Extent.of(parts[code][key]) for key in measured}
            self.accounting.extents = merge(self.accounting.extents, extents)
        return parts

    def watched_rows(self, columns: Columns, measured: list[str]) -> dict[int, Columns]:
        """The test rows that are pending or excluded. Also takes the pending ones' extents of `measured`."""
        chosen = {fate: np.sort(np.concatenate(found)) for fate, found in self.watched.items() if any(map(len, found))}
        if Fate.PENDING in chosen:
            self.accounting.pending_extents = {key: Extent.of(columns[key][chosen[Fate.PENDING]]) for key in measured}
        return {_KEPT_AS[fate]: {key: values[rows] for key, values in columns.items()} for fate, rows in chosen.items()}


def _is_missing(role: Role, values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.isnan(values)
    return values == (NO_KEY if role.kind.reading is Reading.KEY else MISSING_CODE)


def _partitions(block: ParsedBlock, codes: Array | None, schema: Schema, prefixed: bool) -> Array:
    """Each row's partition: from its column, else from its table's prefix, else test."""
    source = block.source
    if source.partition is None and codes is not None and (not prefixed or (codes >= 0).any()):
        return np.where(codes < 0, np.int8(NO_PARTITION), codes) if codes.min(initial=0) < 0 else codes
    if source.partition is None and prefixed:
        raise InputError(f"{source.name}: other tables have a partition, and this has none. Give it as test=FILE.")
    given = PARTITIONS.index(source.partition or "test")
    if codes is not None and len(others := codes[(codes >= 0) & (codes != given)]):
        raise InputError(
            f"{source.name}: is given as {source.partition}, but its column {schema.column_names[Role(PARTITION)]!r} "
            f"says {PARTITIONS[others[0]]}. Give the file without the prefix, or correct the column."
        )
    return np.full(block.length, given, np.int8)


def _with_repeats_in_folds(columns: Columns, schema: Schema) -> Columns:
    """Numbers the folds of all repeats in one column."""
    if "repeat" not in columns:
        return columns
    repeat, fold = columns["repeat"].astype(np.int32), columns["fold"]
    folds = len(schema.names(Role(FOLD)) or [])
    others = {key: values for key, values in columns.items() if key != "repeat"}
    return others | {"fold": np.where((repeat < 0) | (fold < 0), MISSING_CODE, repeat * folds + fold)}


def _with_units(columns: Columns, block: ParsedBlock) -> Columns:
    """Adds `unit`, which rows that are not independent share: their entity, or their id across folds."""
    unit = columns.get("entity", columns.get("id") if "fold" in columns else None)
    if unit is None or "unit" in columns:  # the task may have its own
        return columns
    if (unit == NO_KEY).any():  # such a row stands alone, under a key made of its file and its position
        first = NO_KEY + 1 + (zlib.crc32(block.source.location.encode()) << 30) + block.start
        unit = np.where(unit == NO_KEY, first + np.arange(block.length), unit)
    return columns | {"unit": unit}
