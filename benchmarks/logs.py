"""Times the audits of production logs that do not fit in memory. Their files and the audit's need 9 GB of disk."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl
import tables
from timing import WORK, ours, show, watched

JOINED_ROWS, JSON_ROWS, QUERIED_ROWS = 100_000_000, 10_000_000, 10_000_000
STRIDE = 48_271_003  # shares no factor with a power of ten, so its multiples visit every id once


def uniform(seed):
    """A number within [0, 1] that depends on the id alone."""
    return pl.col("id").hash(seed) / 2.0**64


SCORE = (uniform(1) ** 4).alias("y_score")
LABEL = (uniform(2) < SCORE).cast(pl.Int8).alias("y_true")


def requests(rows):
    return pl.LazyFrame().select(id=pl.int_range(rows))


def joined(folder, rows):
    """Predictions in the order of their ids, and their labels in a scattered one."""
    requests(rows).with_columns(SCORE).sink_parquet(folder / "log.parquet")
    requests(rows).select(pl.col("id") * STRIDE % rows).with_columns(LABEL).sink_parquet(folder / "labels.parquet")
    return folder / "log.parquet", {"labels": folder / "labels.parquet", "id": "id"}


def json_lines(folder, rows):
    """A log with two keys that the audit does not read."""
    unread = {"request": pl.format("request-{}", "id"), "latency": (900 * uniform(3)).round(1)}
    requests(rows).select(SCORE, LABEL, **unread).sink_ndjson(folder / "log.jsonl")
    return folder / "log.jsonl", {}


def queried(folder, rows):
    """SQLite, whose rows come through Python one by one, as those of a server do."""
    with closing(sqlite3.connect(folder / "log.db")) as connection, connection:
        connection.execute("CREATE TABLE scores (id INTEGER PRIMARY KEY, y_score REAL, y_true INTEGER)")
        for part in requests(rows).with_columns(SCORE, LABEL).collect_batches():
            connection.executemany("INSERT INTO scores VALUES (?, ?, ?)", part.iter_rows())
    return folder / "log.db", {"query": "SELECT y_true, y_score FROM scores"}


def logs():
    cases = {
        "Parquet, joined to its labels by id": (joined, JOINED_ROWS),
        "JSON Lines": (json_lines, JSON_ROWS),
        "A query on SQLite": (queried, QUERIED_ROWS),
    }

    def rows():
        for name, (make, count) in cases.items():
            with tempfile.TemporaryDirectory(dir=WORK) as folder:
                path, options = make(Path(folder), count)
                taken, peaks = watched(ours(path, options | tables.COSTS, "json"))
            yield name, f"{count:,}", f"{taken:.0f} s", f"{max(peaks):,.0f} MB"

    show(["Log", "Rows", "Time", "Peak memory"], rows())
