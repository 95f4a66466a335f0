"""Runs the steps of ingest: open the tables, give columns their roles, profile, detect and bind, and code the rows."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, refuse
from evalreport.core.messages import Text, say, some
from evalreport.core.result import Input
from evalreport.core.roles import FOLD, LABEL, NO_COLUMN, PARTITION, PROBA, REPEAT, SCORE, TIME, Role, flag_of
from evalreport.core.task import task_named
from evalreport.data.audit_data import AuditData
from evalreport.data.batches import Store
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.coding.coding import code_block, labels_due
from evalreport.ingest.coding.unique_ids import UniqueIds
from evalreport.ingest.columns.absent_label import refuse_lost_label_column
from evalreport.ingest.columns.features import with_features
from evalreport.ingest.columns.inference import assign_roles
from evalreport.ingest.columns.model_column import are_shared_histories, model_under_review, rows_of_model
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.columns.stacked import refuse_stacked_models
from evalreport.ingest.columns.unused import late_partition, likely_outputs, refuse_other_truth
from evalreport.ingest.describe import describe
from evalreport.ingest.formats.table import digest_of
from evalreport.ingest.joins.feed import feed_roles, open_feed
from evalreport.ingest.joins.joined_tables import JoinedTables
from evalreport.ingest.profiling.faults import CellLocator
from evalreport.ingest.profiling.parsing import decimal_of, used_positions
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.readers import ClusterReader, CodedRows, LocalReader, Reader
from evalreport.ingest.schema.detection import inputs_of, stated_outcomes
from evalreport.ingest.schema.schema import Schema, make_schema
from evalreport.ingest.sources.search import expand
from evalreport.ingest.sources.source import Source, reading
from evalreport.ingest.sources.tables import Tables

_FORMAT_OPTIONS = {
    "sheet": "a workbook",
    "encoding": "a text file",
    "header": "a text file or a workbook",
    "multiline": "a text file with separators",
}


def label_sources(config: Config) -> list[Source]:
    """The tables that --labels names."""
    return expand(config.labels, config, config.labels_query) if config.labels else []


class Loader:
    """Opens an audit's tables, which reads only their first rows. `load` reads the rest."""

    def __init__(self, sources: list[Source], config: Config, labels: list[Source] | None = None) -> None:
        """`labels` are the tables of outcomes: by default, those that the config names."""
        self.config, self.sources = config, sources
        self.tables = self._all_models = Tables.open(sources, config)
        self._reviewed: str | None = None  # the model whose rows `tables` are, where a column names the models
        if column := config.model_column:
            marked = list(zip(self.tables, are_shared_histories(self.tables, column, config), strict=True))
            stacked = Tables([one for one, shared in marked if not shared])
            self._reviewed = name = model_under_review(stacked, column, config)
            self._all_models = Tables([one.with_constants({column: name}) if shared else one for one, shared in marked])
            self.tables = rows_of_model(self._all_models, column, name)
        self.label_tables = open_feed(label_sources(config) if labels is None else labels, self.tables, config)
        self._opened = Tables([*self._all_models, *self.label_tables])
        refuse(self._idle_options())

    def load(self, cluster: Store | None = None) -> AuditData:
        """The validated rows, or an InputError that names what is wrong with the tables."""
        if cluster:
            self._require_files()
        with ThreadPoolExecutor(1) as background:
            inputs = background.submit(_inputs, self._opened, self.roles, cluster)
            joined = JoinedTables(self.tables, self._all_models, self.label_tables, self.roles, self.config)
            reader = self._first_pass(joined, cluster)
            table = self._profiled(joined, reader)
            with joined.naming_a_failed_join(table.profile):
                schema = make_schema(table)
                notes = [*schema.notes, *joined.notes(table.profile), *self._unused_outputs(schema)]
                schema = replace(schema, notes=notes)
                coded = self._second_pass(joined, reader, table, schema)
                unmatched_labels = joined.labels.unmatched if joined.labels else 0
                return describe(table, schema, coded, self.sources, inputs.result(), unmatched_labels)

    @cached_property
    def roles(self) -> Roles:
        """The role of each column that is read, from the options and the tables' first rows."""
        config, heads = self.config, dict(self.tables.heads)
        if self.label_tables:
            label = feed_roles(self.label_tables, self.tables, config).columns[Role(LABEL)]
            config = config.model_copy(update={"label": label})
            heads[label] = pl.Series([], dtype=pl.String)
        columns = {column_key(name) for opened in self.tables for name in opened.table.columns}
        from_folders = {name for name in heads if column_key(name) not in columns}
        roles = assign_roles(heads, self.tables.name, config, from_folders)
        if roles.has(REPEAT) and not roles.has(FOLD):
            raise InputError("--repeat numbers the repeats of folds: pass --fold too.")
        is_marked = roles.has(PARTITION) or any(source.partition for source in self.sources)
        if not is_marked and (partition := late_partition(self.tables, roles)):
            roles = roles.with_guess(Role(PARTITION), partition)
        roles = with_features(roles, heads, self.tables.name, config)
        label = roles.columns[Role(LABEL)]
        refuse_lost_label_column(self.label_tables or self.tables, label, may_wait=not self.label_tables)
        if not self.label_tables and label != NO_COLUMN:
            refuse_other_truth(self.tables, roles)
            refuse_stacked_models(self.tables, roles)
        return replace(roles, model_names=(self._reviewed,)) if self._reviewed else roles

    def _idle_options(self) -> Iterator[str]:
        """A message for each option that none of these tables can use."""
        config = self.config
        for option, tables in (("query", self.tables), ("labels_query", self.label_tables)):
            if getattr(config, option) and not any(opened.source.is_database for opened in tables):
                yield (
                    f"{flag_of(option)} runs on a database, and {tables.first.name} is none. Drop it, and give just "
                    "the rows to audit."
                )
        usable = {option for opened in (*self.tables, *self.label_tables) for option in opened.table.options}
        for option, formats in _FORMAT_OPTIONS.items():
            if getattr(config, option) and option not in usable:
                yield f"--{option} is for {formats}, and {self.tables.name} is none. Drop the option."
        has_groups = config.slice_columns or config.feature
        if "min_slice_rows" in config.model_fields_set and not (has_groups or self.roles.has(TIME)):
            yield "--min-slice-rows pools small slices and periods: pass --slice or --time."

    def _require_files(self) -> None:
        are_files = all(source.content is None and not source.query for source in self.sources)
        if not are_files or self.label_tables or self._reviewed:
            raise InputError(
                "--scheduler has workers read files. It cannot be used with --labels, --model-column, a query or a "
                "frame."
            )

    def _first_pass(self, joined: JoinedTables, cluster: Store | None) -> Reader:
        if cluster:
            return ClusterReader(cluster, self.tables, self.roles, self.config, stated_outcomes(self.config))
        return LocalReader(joined.blocks(), joined.roles)

    def _profiled(self, joined: JoinedTables, reader: Reader) -> ProfiledTable:
        profile = reader.profile
        if not profile.rows and profile.repairs.filtered:
            raise InputError(
                f"{self.tables.name}: none of its {profile.repairs.filtered:,} rows meets --where. Check the "
                "condition: text must match in its letter case too."
            )
        if not profile.rows:
            raise InputError(f"{self.tables.name}: has a header but no rows. Give a table with predictions in it.")
        # A label is looked for in the feed first, where its line is.
        locator = CellLocator(
            lambda: chain(joined.feed_blocks(), reader.blocks()), self._opened, joined.roles, self.config
        )
        return ProfiledTable(
            name=self.tables.name,
            columns=list(self.tables.heads),
            config=self.config,
            roles=joined.roles,
            profile=profile,
            decimal=decimal_of(self.tables.first, self.roles, self.config),
            rows=reader,
            locator=locator,
            unasked_labels=joined.labels.unasked if joined.labels else None,
        )

    def _unused_outputs(self, schema: Schema) -> list[Text]:
        """A note on the likely scores that were passed over, unless the user has picked the scores."""
        outputs = inputs_of(task_named(schema.task)).outputs
        if self.config.score or self.config.proba or {SCORE, PROBA}.isdisjoint(outputs):
            return []
        used = {decoder.source for decoder in schema.decoders.values()} | schema.binding.implied
        names = likely_outputs(self.tables, self.roles.only(used))
        text = say(
            "Not used, though named like a score: {names}. Pass --score or --proba to use one.", names=some(names)
        )
        return [text] if names else []

    def _second_pass(self, joined: JoinedTables, reader: Reader, table: ProfiledTable, schema: Schema) -> CodedRows:
        """Codes the rows, and refuses ids that must not repeat and do."""
        prefixed = any(source.partition for source in self.sources)
        due = labels_due(table, schema, prefixed)
        coded = reader.coded(partial(code_block, schema=schema, config=self.config, prefixed=prefixed, due=due))
        rule = UniqueIds.needed_for(self.roles, self.tables.first.columns, joins_labels=bool(self.label_tables))
        if rule and coded.partitions:
            rule.check(coded.partitions, table, None if isinstance(reader, ClusterReader) else joined.own_blocks)
        return coded


def _inputs(tables: Tables, roles: Roles, cluster: Store | None) -> list[Input]:
    """Each table's entry in the provenance, with the hash of its bytes or else of its used columns."""
    sources = [opened.source for opened in tables]
    if cluster:
        of_bytes = cluster.reduce(lambda source: [source.sha256()], [source.absolute() for source in sources])
    else:
        of_bytes = [source.sha256() for source in sources]
    inputs = []
    for opened, digest in zip(tables, of_bytes, strict=True):
        source, table = opened.source, opened.table
        with reading(source):
            sha256 = digest or digest_of(table, used_positions(table, roles))
        inputs.append(Input(name=source.name, sha256=sha256, partition=source.partition))
    return inputs
