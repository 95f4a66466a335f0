"""PostgreSQL, through a cursor that keeps the rows on the server until they are fetched."""

import os
import re
from contextlib import closing

import polars as pl

from evalreport.core.errors import InputError, lacking_extra
from evalreport.core.redaction import redacted
from evalreport.ingest.databases.query import failed, table_of_cursor
from evalreport.ingest.formats.table import Table


def read_postgresql(url: str, query: str | None) -> Table:
    """The rows of one query, run in a read-only transaction that is never committed."""
    name = redacted(url)
    if query is None:
        raise InputError(f"{name}: say which rows to read with --query.")
    try:
        import psycopg
    except ImportError as error:
        raise lacking_extra("Reading PostgreSQL", "sql") from error
    try:
        timeout = os.environ.get("PGCONNECT_TIMEOUT", "20")
        connection = psycopg.connect(re.sub(r"^\w+(\+\w+)?:", "postgresql:", url), connect_timeout=timeout)
    except psycopg.Error as error:
        # Only the server's own verdict is repeated: the driver quotes the parts of a URL that it cannot parse.
        cause = re.search(r"FATAL: +(.*)|(Connection refused|timeout expired|no password supplied)", str(error))
        raise InputError(
            f"{name}: cannot connect{f' ({cause[1] or cause[2]})' if cause else ''}. Check the address, and set "
            "PGUSER and PGPASSWORD."
        ) from None
    try:
        with closing(connection):
            connection.read_only = True
            # The server prepares a named cursor's statement, and takes one query alone: no COMMIT, COPY, DO or CALL.
            with connection.cursor(name="evalreport") as cursor:
                return table_of_cursor(name, cursor.execute(query))
    except (psycopg.Error, pl.exceptions.PolarsError) as error:
        raise failed(name, error) from None
