"""The rows of a query. It is run once, and they are set aside as they arrive, so they need not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from evalreport.core.errors import InputError, quoted
from evalreport.data import progress
from evalreport.data.disk import Spool
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.formats.table import Table
from evalreport.ingest.formats.typed import TypedTable, common_schema

FETCHED_CELLS = 200_000
_ADVICE = "Check --query: it must be one SELECT, and is run read-only."


def refused(name: str, why: str = "is not run") -> InputError:
    return InputError(f"{name}: the query {why}. {_ADVICE}")


def failed(name: str, cause: object) -> InputError:
    first_line = str(cause).partition("\n")[0]
    return refused(name, f"failed ({first_line})")


def require_columns(name: str, columns: Sequence[str]) -> None:
    """Refuses a query that gives no columns, or two of one name."""
    if not columns:
        raise refused(name, "gives no columns")
    if repeated := sorted({column for column in columns if columns.count(column) > 1}):
        raise InputError(f"{name}: the query gives {quoted(repeated)} more than once. Rename columns with AS.")


def table_of_cursor(name: str, cursor: Any) -> Table:
    """The rows of a DB-API cursor whose query has been run."""
    return table_of_rows(name, [column[0] for column in cursor.description or ()], cursor.fetchmany)


def table_of_rows(name: str, columns: Sequence[str], fetch: Callable[[int], Sequence[Sequence[Any]]]) -> Table:
    """`fetch` gives up to so many more rows, and none at the end."""
    require_columns(name, columns)

    def frames() -> Iterator[pl.DataFrame]:
        while rows := fetch(max(1, FETCHED_CELLS // len(columns))):
            frame = pl.DataFrame(list(map(tuple, rows)), schema=columns, orient="row", infer_schema_length=None)
            yield frame.with_columns(to_text(column) for column in frame if column.dtype == pl.Object)

    return table_of_frames(name, pl.Schema(dict.fromkeys(columns, pl.Null)), frames())


def table_of_frames(name: str, schema: pl.Schema, frames: Iterable[pl.DataFrame]) -> Table:
    """A column's type may differ between the frames, as in SQLite or after a run of NULLs. It gets one for all."""
    spool, pieces, rows = Spool(), [], 0
    for frame in chain([pl.DataFrame(schema=schema)], frames):
        schema = common_schema([schema, frame.schema])
        pieces.append(spool.put(frame))
        rows += frame.height
        progress.report(f"{rows:,} rows fetched")
    typed = [pl.nth(position).cast(dtype) for position, dtype in enumerate(schema.dtypes())]
    return TypedTable(name, lambda: (piece().lazy().select(typed) for piece in pieces))
