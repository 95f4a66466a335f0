"""SQLite and DuckDB files."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from evalreport.core.errors import InputError, lacking_extra, quoted
from evalreport.ingest.databases.query import failed, refused, require_columns, table_of_cursor, table_of_frames
from evalreport.ingest.formats.table import Table

_PRAGMAS_OF_VIRTUAL_TABLES = ("data_version", "page_size")  # full-text and R-tree tables read these themselves


def read_sqlite(path: str, query: str | None) -> Table:
    """The rows of a query, or else of the database's only table."""
    try:
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)) as connection:
            if query is None:
                query = _query_of_only_table(path, _sqlite_tables(connection))
            connection.execute("PRAGMA query_only = ON")
            connection.set_authorizer(_authorize)
            return table_of_cursor(path, connection.execute(query))
    except (sqlite3.Error, pl.exceptions.PolarsError) as error:
        raise failed(path, error) from error


def _sqlite_tables(connection: sqlite3.Connection) -> dict[tuple[str, ...], str]:
    """Whether each of the user's relations is a `table` or a `view`."""
    shadows = {name for _, name, kind, *_ in connection.execute("PRAGMA table_list") if kind == "shadow"}
    entries = connection.execute("SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')")
    return {(name,): kind for name, kind in entries if not name.startswith("sqlite_") and name not in shadows}


def _query_of_only_table(path: str, kinds: dict[tuple[str, ...], str]) -> str:
    """Selects the one table or, where there is no table, the one view. Names come in their parts."""
    candidates = [name for name, kind in kinds.items() if kind == "table"] or list(kinds)
    if not candidates:
        raise InputError(f"{path}: the database has no table. Check the path.")
    if len(candidates) > 1:
        names = [".".join(parts).removeprefix("main.") for parts in kinds]
        raise InputError(f"{path}: has the tables {quoted(names)}. Say which rows to read with --query.")
    return "SELECT * FROM " + ".".join(map(_identifier, candidates[0]))


def _identifier(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _authorize(action: int, name: str | None, argument: str | None, *_: str | None) -> int:
    """Denies what a read-only connection still allows: pragmas, and other files (ATTACH, and so VACUUM INTO)."""
    if action == sqlite3.SQLITE_PRAGMA:
        allowed = name in _PRAGMAS_OF_VIRTUAL_TABLES and argument is None
    else:
        allowed = action != sqlite3.SQLITE_ATTACH
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def read_duckdb(path: str, query: str | None) -> Table:
    """The rows of a query, or else of the only table. The query can reach no other file, and no network."""
    try:
        import duckdb
    except ImportError as error:
        raise lacking_extra("Reading DuckDB", "duckdb") from error
    closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    try:
        connection = duckdb.connect(os.path.abspath(path), read_only=True, config=dict.fromkeys(closed, False))
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: cannot be opened ({cause}). Close any other connection to it.") from None
    try:
        with closing(connection):
            if query is None:
                listed = connection.sql("SELECT table_schema, table_name, table_type FROM information_schema.tables")
                kinds: dict[tuple[str, ...], str] = {
                    (schema, name): "view" if kind == "VIEW" else "table" for schema, name, kind in listed.fetchall()
                }
                query = _query_of_only_table(path, kinds)
            if [statement.type for statement in connection.extract_statements(query)] != [duckdb.StatementType.SELECT]:
                raise refused(path)
            rows = connection.sql(query)
            require_columns(path, rows.columns)
            scan = pl.scan_arrow_c_stream(_with_intervals_in_seconds(rows))
            return table_of_frames(path, scan.collect_schema(), scan.collect_batches())
    except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise failed(path, error) from None


def _with_intervals_in_seconds(rows: Any) -> Any:
    """A DuckDB relation without the INTERVAL type, which Polars cannot take."""
    names = [_identifier(name) for name, kind in zip(rows.columns, rows.types, strict=True) if kind.id == "interval"]
    replaced = ", ".join(f"epoch({name}) AS {name}" for name in names)
    return rows.project(f"* REPLACE ({replaced})") if names else rows
