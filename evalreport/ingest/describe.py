"""Gathers what the two passes over the tables found into the AuditData that the analysis reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from evalreport.core import limits
from evalreport.core.config import Config
from evalreport.core.errors import InputError, refuse
from evalreport.core.messages import Text, say, some
from evalreport.core.result import Input, Note, RowCounts
from evalreport.core.roles import FEATURE, FOLD, NO_COLUMN, PARTITION, PROBA, REPEAT, SLICE, Role
from evalreport.core.task import task_named
from evalreport.data.audit_data import AuditData, FeatureColumn, SliceColumn
from evalreport.data.model import Model
from evalreport.data.moments import Extent
from evalreport.data.pending import PendingRows
from evalreport.ingest.coding.accounting import Fate, RowAccounting
from evalreport.ingest.formats.table import Repairs
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.readers import CodedRows
from evalreport.ingest.schema.schema import Schema
from evalreport.ingest.sources.source import Source


def describe(
    table: ProfiledTable,
    schema: Schema,
    coded: CodedRows,
    sources: Sequence[Source],
    inputs: list[Input],
    unmatched_labels: int,
) -> AuditData:
    """The AuditData, or an InputError where no row is left to judge."""
    _require_rows(table, schema, coded)
    accounting = coded.accounting
    names = {role: name for role, name in schema.column_names.items() if name != NO_COLUMN}
    folds = _folds(schema)
    marked = table.roles.has(PARTITION) or any(source.partition for source in sources)
    notes = (
        [] if marked or not coded.partitions else [say("No partition is given, so every row is taken as a test row.")]
    )
    notes += [*_skipped(sources, table.profile.repairs), *schema.notes]
    repairs = table.profile.repairs
    modified = [source.modified for source in sources if source.modified]
    return AuditData(
        config=table.config,
        task=task_named(schema.task),
        binding=schema.binding,
        classes=schema.binding.classes,
        models=[_with_extent(model, accounting) for model in schema.binding.models],
        partitions=schema.binding.joined(coded.partitions, coded.datasets.get("history")),
        marked=marked,
        folds=[fold.name for fold in folds],
        repeats=[fold.repeat for fold in folds],
        slices=[SliceColumn(names[role], role.key, schema.names(role)) for role in table.roles.of(SLICE)],
        features=[
            FeatureColumn(names[role], role.key, schema.names(role), dated=bool(table.profile.dates.get(role)))
            for role in table.roles.of(FEATURE)
        ],
        dated=schema.dated,
        rows=RowCounts(
            read=table.profile.rows + repairs.filtered + repairs.other_models,
            used=accounting.total(Fate.USED),
            excluded=accounting.total(Fate.EXCLUDED),
            pending=accounting.total(Fate.PENDING),
            outside_window=accounting.total(Fate.OUTSIDE),
            filtered=repairs.filtered,
            other_models=repairs.other_models,
            unmatched_predictions=table.profile.unmatched,
            unmatched_labels=unmatched_labels,
        ),
        exclusions=accounting.tallies(Fate.EXCLUDED),
        missing=[tally for tally in accounting.tallies(Fate.MISSING) if tally.what != NO_COLUMN],
        roles=[(_stored_name(role, schema), name) for role, name in names.items()],
        column_names={role.key: name for role, name in names.items()},
        notes=[Note(topic="data", text=text) for text in notes],
        inputs=inputs,
        newest=accounting.newest if schema.dated else max(modified, default=None),
        unlabelled=accounting.unlabelled,
        pending=_pending(coded, table.config),
    )


def _pending(coded: CodedRows, config: Config) -> PendingRows | None:
    """With a delay there may be no pending row because the traffic has stopped, which must be seen too."""
    if "pending" not in coded.datasets and config.label_delay is None:
        return None
    return PendingRows(coded.datasets.get("pending"), coded.datasets.get("excluded"))


def _require_rows(table: ProfiledTable, schema: Schema, coded: CodedRows) -> None:
    config, accounting = table.config, coded.accounting
    if (config.last_days or config.label_delay) and not schema.dated:
        raise InputError(f"{table.name}: column {config.time!r} holds no dates, so days cannot be counted in it.")
    outside, pending = accounting.total(Fate.OUTSIDE), accounting.total(Fate.PENDING)
    if "pending" not in coded.datasets and (
        not coded.partitions or ((outside or pending) and "test" not in coded.partitions)
    ):
        causes = [f"{tally.rows:,} lack {tally.what!r}" for tally in accounting.tallies(Fate.EXCLUDED)]
        if outside:
            causes.append(f"{outside:,} are outside the window that ends {config.day}")
        if pending:
            causes.append(f"{pending:,} are pending")
        if not coded.partitions and (history := accounting.total(Fate.USED)):
            causes.append(f"{history:,} are train rows with no prediction")
        raise InputError(
            f"{table.name}: no row is left to judge: of {table.profile.rows:,}, {', '.join(causes)}. "
            "Check that the table is complete and not stale."
        )
    lacking = schema.binding.models[0].lacking
    if not coded.partitions and not coded.datasets["pending"].reduce(lambda rows: int((~rows[lacking]).sum())):
        raise InputError(f"{table.name}: the label and the model's output are empty on every row. Fill the output.")
    if config.claim and not coded.partitions:
        raise InputError(f"{table.name}: no row has a label yet, so no claim can be checked. Drop --claim.")
    if config.weight:
        refuse(
            f"{table.name}: column {config.weight!r} is zero on every {partition} row. Give some of them weight."
            for partition, data in coded.partitions.items()
            if not data.reduce(lambda rows: float(rows["weight"].sum()))
        )


def _skipped(sources: Sequence[Source], repairs: Repairs) -> Iterator[Text]:
    """Notes on the files, rows and quotes that were not read as they stand."""
    if files := [PurePath(file).name for source in sources for file in source.left_out]:
        yield say("Files left out as hidden, empty or no tables: {names}.", names=some(files, 3))
    if passed_over := sum(source.passed_over for source in sources):
        yield say("Files not read, as they are dated outside the window: {files:int}.", files=passed_over)
    if repairs.totals:
        yield say("Skipped as totals: {rows:row|rows}.", rows=repairs.totals)
    if repairs.headers:
        yield say("Skipped as repeats of the header: {rows:row|rows}.", rows=repairs.headers)
    if repairs.stray_quotes:
        yield say("Quotation marks that would join several rows into one cell are read as text.")


def _with_extent(model: Model, accounting: RowAccounting) -> Model:
    """The model with the extent of its score, or else of its probabilities, on the used rows or else the pending."""
    keys = [model.score] if model.score else model.probabilities.values()
    extents = accounting.extents or accounting.pending_extents
    extent = sum((extents[key] for key in keys), Extent())
    return replace(model, scale=replace(model.scale, extent=extent))


@dataclass(frozen=True)
class _Fold:
    name: str
    repeat: str  # empty where the cross-validation ran once


def _folds(schema: Schema) -> list[_Fold]:
    """The folds in the order of their codes, each named `repeat/fold` where both vary."""
    folds, repeats = schema.names(Role(FOLD)) or [], schema.names(Role(REPEAT)) or []
    if len(folds) * len(repeats) > limits.FOLDS:
        raise InputError(f"There are {len(folds) * len(repeats):,} folds; the limit is {limits.FOLDS:,}. Check --fold.")
    if len(repeats) > 1:
        return [_Fold(f"{repeat}/{fold}" if len(folds) > 1 else repeat, repeat) for repeat in repeats for fold in folds]
    return [_Fold(fold, _repeat_in(fold)) for fold in folds]


def _repeat_in(fold: str) -> str:
    """The repeat that a fold's name gives, as caret's `Fold1.Rep2` does."""
    found = re.search(r"rep(?:eat)?[\W_]*\d+", fold, re.IGNORECASE)
    return found[0] if found else ""


def _stored_name(role: Role, schema: Schema) -> str:
    """A role as a result names it: by its kind, and a probability by its class too."""
    return f"{PROBA.name}:{schema.binding.classes[role.index]}" if role.kind == PROBA else role.kind.name
