"""The history's file. Every write is one transaction, so a killed run leaves it whole."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalreport.batch.history import schema
from evalreport.core.errors import InputError, SetupError
from evalreport.core.result import Result


class Database:
    """A connection to a history, which is migrated as it is opened. SQLite's errors become ours."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._errors():
            self._connection = sqlite3.connect(path, timeout=120, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._errors():
            return self._connection.execute(query, values).fetchall()

    def result(self, run: int) -> Result:
        """The stored result of a run."""
        rows = self.rows("SELECT json_zlib FROM runs JOIN results ON result = digest WHERE id = ?", run)
        if not rows:
            raise InputError(f"{self.path}: has no result for run {run}. List the runs with `evalreport history`.")
        return Result.from_json(zlib.decompress(rows[0][0]), f"{self.path}, run {run}")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
                raise InputError(f"{self.path}: is not an evalreport history. Name another file.") from error
            raise SetupError(f"{self.path}: the history cannot be used ({error}). No recorded run is lost.") from error

    def _version(self) -> int:
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        version, application, tables = self.rows(query)[0]
        if tables and application != schema.APPLICATION_ID:
            raise InputError(f"{self.path}: is not an evalreport history. Name another file.")
        if version > len(schema.MIGRATIONS):
            raise InputError(
                f"{self.path}: has history format {version}, newer than this version's ({len(schema.MIGRATIONS)}). "
                "Upgrade evalreport to open it."
            )
        return int(version)

    def _migrate(self) -> None:
        if self._version() == len(schema.MIGRATIONS):
            return
        for name, function in schema.FUNCTIONS.items():
            self._connection.create_function(name, 1, function)
        with self.transaction() as connection:
            for step in schema.MIGRATIONS[self._version() :]:  # read again: another run may have just done it
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
