"""Opens a file or a stream as the format that its first bytes show. A format's module is loaded when it is met."""

import io
import re
from pathlib import Path
from typing import BinaryIO

import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError
from evalreport.ingest.formats.table import Table
from evalreport.ingest.formats.typed import FrameTable, ScannedFile
from evalreport.ingest.sources import compression

SQLITE = re.compile(rb"SQLite format 3")
DUCKDB = re.compile(rb".{8}DUCK..\0\0", re.DOTALL)  # a checksum, the mark, and the format's version
_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
BINARY_TABLES = (_PARQUET, _ARROW_FILE, _ARROW_STREAM)
_END_OF_ARROW_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and the container of old Excel files
_JSON_EXTENSION = re.compile(r"\.(jsonl?|ndjson)(\.\w+)?$", re.IGNORECASE)
_JSON_START = re.compile(rb'[\xef\xbb\xbf\xfe\xff\s]*(\[\s*[{\]]|\{\s*["}])')  # after any byte-order mark


def open_table(name: str, location: str, data: bytes | None, query: str | None, config: Config) -> Table:
    """The table in these bytes, or else in the file at this location. Either may be compressed."""

    def stored() -> BinaryIO:
        return Path(location).open("rb") if data is None else io.BytesIO(data)

    with stored() as file:
        decompress = compression.decompressor(file.read(16))

    def opener() -> BinaryIO:
        if decompress:
            return decompress(location if data is None else io.BytesIO(data))
        return stored()

    def whole() -> bytes:
        with opener() as file:
            return file.read()

    with opener() as file:
        start = file.read(256)
    path = Path(location).resolve() if data is None and not decompress else None  # where Polars can scan it in place
    scanned = ScannedFile if path else FrameTable
    if start.startswith(_PARQUET):
        return scanned(name, pl.scan_parquet(path or whole(), glob=False, hive_partitioning=False))
    if start.startswith(_ARROW_FILE):
        return scanned(name, pl.scan_ipc(path or whole(), glob=False, hive_partitioning=False))
    if start.startswith(_ARROW_STREAM):
        if not (stream := whole()).endswith(_END_OF_ARROW_STREAM):
            raise EOFError("the Arrow stream lacks its end")
        return FrameTable(name, pl.read_ipc_stream(stream).lazy())
    if start.startswith(_WORKBOOKS):
        from evalreport.ingest.formats.workbook import WorkbookTable

        return WorkbookTable(name, whole(), config)
    if DUCKDB.match(start) or SQLITE.match(start):
        from evalreport.ingest.databases.files import read_duckdb, read_sqlite

        if path is None:
            raise InputError(f"{name}: is a database, which is read only as a plain file on the disk. Save it as one.")
        return (read_sqlite if SQLITE.match(start) else read_duckdb)(location, query)
    is_named_json = _JSON_EXTENSION.search(location) and start.strip()
    if is_named_json or _JSON_START.match(start.replace(b"\0", b"")):  # UTF-16 has a zero in each character
        from evalreport.ingest.formats.records import open_records

        return open_records(name, opener, config)
    from evalreport.ingest.formats.delimited import DelimitedTable

    return DelimitedTable(name, opener, config)
