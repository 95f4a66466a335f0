"""MySQL, MariaDB and any other database that SQLAlchemy reaches."""

import os
from typing import Any

import polars as pl
import sqlglot

from evalreport.core.errors import InputError, SetupError, lacking_extra
from evalreport.core.redaction import redacted
from evalreport.ingest.databases.query import failed, refused, table_of_rows
from evalreport.ingest.formats.table import Table

_MYSQL = ("mysql", "mariadb")
_SQLGLOT_NAMES = {"mariadb": "mysql", "mssql": "tsql", "awsathena": "athena"}
_CONNECT_SECONDS = 20
_WRITING_WORDS = {
    "INTO", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "COMMIT",
    "EXEC", "EXECUTE", "CALL",
}  # fmt: skip
_FUNCTIONS_TOO = {"INSERT", "TRUNCATE"}
# The numbers of MySQL's errors, whose own words name the user.
_MYSQL_CAUSES = {1044: "access denied", 1045: "access denied", 1049: "unknown database", 2003: "no answer"}


def read_server(url: str, query: str | None) -> Table:
    """The rows of one SELECT, in a transaction that is never committed. MySQL is also told that it is read-only."""
    name, backend = redacted(url), url.partition("://")[0].partition("+")[0]
    engine = _engine(url, backend)
    from sqlalchemy.exc import SQLAlchemyError  # `_engine` has seen that it is installed

    if query is None:
        raise InputError(f"{name}: say which rows to read with --query.")
    if not _is_one_select(query, backend):
        raise refused(name)
    try:
        connection = engine.connect()
    except Exception as error:  # a driver may raise anything at a parameter that it does not know, and quote it
        raised = _of_driver(error)
        cause = _MYSQL_CAUSES.get(raised.args[0]) if backend in _MYSQL and raised.args else None
        login = "MYSQL_USER and MYSQL_PWD" if backend in _MYSQL else "the user and password"
        raise InputError(
            f"{name}: cannot connect ({cause or type(raised).__name__}). Check the address, and {login}."
        ) from None
    try:
        with connection:
            if backend in _MYSQL:
                connection.exec_driver_sql("SET time_zone = '+00:00'")  # a TIMESTAMP is given in the session's zone
                connection.exec_driver_sql("START TRANSACTION READ ONLY")
            # The rows stay on the server until they are fetched, and a % in the query marks no parameter.
            options = {"stream_results": True, "no_parameters": True}
            with connection.exec_driver_sql(query, execution_options=options) as rows:
                return table_of_rows(name, list(rows.keys()), rows.fetchmany)
    except (SQLAlchemyError, pl.exceptions.PolarsError) as error:
        raised = _of_driver(error)
        raise failed(name, raised.args[-1] if raised.args else type(raised).__name__) from None


def _of_driver(error: Exception) -> Exception:
    """The driver's own error, where SQLAlchemy has wrapped one. The wrapper would quote the whole query."""
    return getattr(error, "orig", None) or error


def _engine(url: str, backend: str) -> Any:
    """An engine that has not connected yet. Its connections are rolled back when they close."""
    name = redacted(url)
    try:
        import sqlalchemy
    except ImportError as error:
        raise lacking_extra(f"Reading {backend}://", "sql") from error
    try:
        address, arguments = sqlalchemy.make_url(url), {}
        if address.drivername in _MYSQL:
            address = address.set(drivername="mysql+pymysql")
            arguments = {} if "connect_timeout" in address.query else {"connect_timeout": _CONNECT_SECONDS}
        if backend in _MYSQL:
            user, password = os.environ.get("MYSQL_USER"), os.environ.get("MYSQL_PWD")
            address = address.set(username=address.username or user, password=address.password or password)
        return sqlalchemy.create_engine(address, connect_args=arguments, poolclass=sqlalchemy.NullPool)
    except sqlalchemy.exc.NoSuchModuleError:
        raise InputError(
            f"{name}: only files, s3:// and databases can be read. If it is a database, install SQLAlchemy's dialect "
            f"for {backend}."
        ) from None
    except ImportError as error:
        raise SetupError(f"Reading {backend}:// needs its driver, {error.name}. Install that.") from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(f"{name}: is not a database's address, such as {backend}://host:port/name.") from None


def _is_one_select(query: str, backend: str) -> bool:
    """Judges by the words outside quotes and comments, so that syntax which only the server knows may pass."""
    dialect = sqlglot.Dialect.get(_SQLGLOT_NAMES.get(backend, backend))
    try:
        tokens = sqlglot.tokenize(query, dialect=dialect)
    except sqlglot.errors.TokenError:
        return False
    while tokens and query[tokens[-1].start] == ";":
        tokens.pop()
    words = [query[token.start : token.end + 1].upper() for token in tokens]
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_name = before == "." or (word in _FUNCTIONS_TOO and after == "(")
        if word == ";" or (word in _WRITING_WORDS and not is_name):
            return False
    runs_a_comment = "/*!" in query or "/*M!" in query  # MySQL and MariaDB execute these
    return words[:1] in (["SELECT"], ["WITH"], ["("]) and not runs_a_comment
