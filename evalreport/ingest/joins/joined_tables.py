"""The tables of predictions, with whatever the options join to them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.core.messages import Text, say
from evalreport.core.roles import FOLD, ID, LABEL, MODEL, PARTITION, REPEAT, TIME, Role
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.joins.feed import feed_roles
from evalreport.ingest.joins.labels import LabelJoin
from evalreport.ingest.joins.pairing import Pairing
from evalreport.ingest.profiling.faults import CellLocator
from evalreport.ingest.profiling.parsing import parse_blocks
from evalreport.ingest.profiling.profile import ParsedBlock, TableProfile
from evalreport.ingest.schema.detection import stated_outcomes
from evalreport.ingest.sources.tables import OpenTable, Tables


class JoinedTables:
    """Reads the other models' rows and the labels, where there are any. `blocks` then reads the predictions."""

    def __init__(self, tables: Tables, all_models: Tables, feed: Tables, roles: Roles, config: Config) -> None:
        """`tables` are `all_models`, less the rows of any model that is not under review. `feed` may be empty."""
        self._tables, self._feed, self._roles, self._config = tables, feed, roles, config
        self._own_roles = roles.only(role for role in roles.columns if role.kind != LABEL or not feed)
        self._pairing = self._paired(all_models, roles)
        self.labels = self._read_feed() if feed else None
        self.roles = self._pairing.roles if self._pairing else roles  # with the outputs of paired models

    def blocks(self) -> Iterator[ParsedBlock]:
        """The predictions, each block with the other models' outputs and its labels. It can be run once."""
        blocks = self._pairing.paired(self.own_blocks()) if self._pairing else self.own_blocks()
        return self.labels.labelled(blocks, self.roles) if self.labels else blocks

    def own_blocks(self) -> Iterator[ParsedBlock]:
        """The predictions, with nothing joined to them."""
        for opened in map(self._as_feed_lists, self._tables):
            yield from self._parse([opened], self._roles if self._keeps_its_labels(opened) else self._own_roles)

    def _as_feed_lists(self, opened: OpenTable) -> OpenTable:
        """Where the feed is a bare list of relevant items, so is a file of train rows that has no outputs."""
        label = self._roles.columns[Role(LABEL)]
        relevant = self._feed.opened[0].source.constants.get(label) if self._feed else None
        keys = {column_key(name) for name, _ in opened.heads()}
        has_outputs = opened.has_any(name for role, name in self._roles.columns.items() if role.kind.per_model)
        is_list = self._roles.label_is_grade and opened.source.partition == "train" and not has_outputs
        return opened.with_constants({label: relevant}) if relevant and is_list and label not in keys else opened

    def _keeps_its_labels(self, opened: OpenTable) -> bool:
        """A file of train or validation rows that comes with its labels needs none from the feed."""
        if opened.source.partition in (None, "test"):
            return False
        label = column_key(self._roles.columns[Role(LABEL)])
        return any(column_key(name) == label and cells.count() for name, cells in opened.heads())

    def feed_blocks(self) -> Iterator[ParsedBlock]:
        yield from self.labels.locator.blocks() if self.labels else ()

    def _parse(self, tables: Iterable[OpenTable], roles: Roles) -> Iterator[ParsedBlock]:
        for opened in tables:
            yield from parse_blocks(opened.source, opened.table, roles, self._config, stated_outcomes(self._config))

    def _paired(self, all_models: Tables, roles: Roles) -> Pairing | None:
        if not (self._config.model_column and roles.has(ID)):
            return None
        own = self._own_roles
        kinds = (LABEL, ID, TIME, PARTITION, FOLD, REPEAT, own.id_scope)
        read = own.only(role for role in own.columns if role.kind in kinds or role.kind.per_model)
        read = read.with_guess(Role(MODEL), self._config.model_column)
        return Pairing(self._parse(all_models, read), roles.model_names[0], roles, self._config)

    def _read_feed(self) -> LabelJoin:
        config = self._config
        roles = feed_roles(self._feed, self._tables, config)
        labels = LabelJoin(CellLocator(partial(self._parse, self._feed, roles), self._feed, roles, config))
        if not labels.rows and config.default_label is None and config.label_delay is None:
            raise InputError(f"{self._feed.first.name}: has a header but no rows, so no outcome has arrived yet.")
        return labels

    def notes(self, profile: TableProfile) -> Iterator[Text]:
        """What was joined to the rows, and what was not."""
        if profile.repairs.other_models:
            if not self._config.model:
                reviewed = self.roles.model_names[0]
                yield say("The model under review is the first, {name:q}; --model picks another.", name=reviewed)
            if not self._pairing:
                yield say("The other models are not audited. Pass --id to compare them on the same rows.")
        yield from self._pairing.notes() if self._pairing else ()
        yield from self.labels.notes() if self.labels else ()

    @contextmanager
    def naming_a_failed_join(self, profile: TableProfile) -> Iterator[None]:
        """Adds to a refusal that no id found its label. That alone is no error, since the labels may be yet to come."""
        try:
            yield
        except InputError as error:
            if not (self.labels and self.labels.rows) or profile.matched:
                raise
            raise InputError(
                f"{error}\nNo id in column {self.roles.columns[Role(ID)]!r} has a label in {self._feed.name}. "
                "Check that both tables spell the ids alike."
            ) from error
