"""Opens the tables of outcomes, and says which of their columns are read."""

from evalreport.core.config import Config, config_model
from evalreport.core.errors import InputError, refuse, suggestion
from evalreport.core.roles import ID, LABEL, NO_COLUMN, TIME, Role
from evalreport.ingest.cells.names import TWO_CLASS_WORDS, class_key, column_key
from evalreport.ingest.columns.inference import assign_roles, known_roles
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.sources.source import Source
from evalreport.ingest.sources.tables import Tables


def open_feed(sources: list[Source], predictions: Tables, config: Config) -> Tables:
    """A table of nothing but ids lists the positives, and gets their label.

    That takes a usual negative as --default-label, or a task whose labels are grades, where unlisted means irrelevant.
    """
    tables = Tables.open(sources, config)
    if not tables or config.label:
        return tables
    known, default = known_roles(predictions.heads | tables.heads, config), class_key(config.default_label or "")
    positive = next((pair.yes for pair in TWO_CLASS_WORDS if pair.no == default), "1" if known.label_is_grade else None)
    keys = [config.label_time, "", *(known.columns.get(Role(kind)) for kind in (ID, known.id_scope) if kind)]
    if not positive or not set(map(column_key, tables.heads)) <= {column_key(name or "") for name in keys}:
        return tables
    return Tables([opened.with_constants({"label": positive}) for opened in tables])


def feed_roles(tables: Tables, predictions: Tables, config: Config) -> Roles:
    """The id with any column that scopes it, the label, and the time at which it became known."""
    known = known_roles(predictions.heads | tables.heads, config)
    if not known.has(ID):
        raise InputError(
            "--labels joins on a key, which must have one name in both tables. Pass it as --id, or for a ranking pass "
            "--group and --item."
        )
    key, named, table = known.columns[Role(ID)], known.columns.get(Role(LABEL)), tables.first.name
    columns = {Role(kind): known.columns[Role(kind)] for kind in (ID, known.id_scope) if kind}
    flags = {name: role.kind.flag for role, name in columns.items()}
    if config.label_time:
        columns[Role(TIME)], flags[config.label_time] = config.label_time, "--label-time"
    refuse(
        f"{table}: has no column {name!r}, given as {flag}. {suggestion(name, tables.heads)}"
        for name, flag in flags.items()
        if column_key(name) not in map(column_key, tables.heads)
    )
    stated = config_model()(label=named, id=key, prediction=[key], score=[key])  # the id stands in for outputs
    label = assign_roles(tables.heads, table, stated).columns[Role(LABEL)]
    if label == NO_COLUMN:
        raise InputError(f"{table}: no column is known to hold the true outcome. Name it with --label.")
    return Roles(columns | {Role(LABEL): label}, id_scope=known.id_scope, label_is_grade=known.label_is_grade)
