"""Delta tables, DuckDB files, and a database that only SQLAlchemy reaches."""

import json
import sqlite3
import struct
import uuid
import zlib
from contextlib import closing

import duckdb
import polars as pl
import pytest
from deltalake import DeltaTable
from support import close, every_figure, table

from evalreport import InputError, audit

TABLE = table()
EXPECTED = every_figure(audit(TABLE))


def test_a_delta_table_is_read_without_what_its_log_has_removed(tmp_path):
    options = {"delta_write_options": {"partition_by": "partition"}}
    table(seed=1).write_delta(tmp_path, **options)
    TABLE.write_delta(tmp_path, mode="overwrite", **options)
    DeltaTable(tmp_path).delete("y_score > 0.9")
    assert every_figure(audit(tmp_path)) == close(every_figure(audit(TABLE.filter(pl.col("y_score") <= 0.9))))
    with pytest.raises(InputError, match="table's own folder"):
        audit(tmp_path / "partition=test")


def test_rows_in_a_deletion_vector_are_not_read(tmp_path):
    TABLE.write_delta(tmp_path)
    deleted = [0, 7, 299]
    # The Delta protocol's file: a version, then a sized and checksummed 64-bit Roaring bitmap with one container.
    bitmap = struct.pack("<IQIIIHHI3H", 1681511377, 1, 0, 12346, 1, 0, len(deleted) - 1, 16, *deleted)
    file = tmp_path / f"deletion_vector_{uuid.uuid4()}.bin"
    file.write_bytes(struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1, "sizeInBytes": len(bitmap)}
    first = map(json.loads, (tmp_path / "_delta_log" / f"{0:020}.json").read_text().splitlines())
    [added] = [action["add"] for action in first if "add" in action]
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    actions = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | features},
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector | {"cardinality": len(deleted)}}},
    ]
    (tmp_path / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    live = TABLE.filter(~pl.int_range(300).is_in(deleted))
    assert every_figure(audit(tmp_path)) == close(every_figure(audit(live)))


def test_a_job_runs_again_for_a_new_version_only(command, tmp_path):
    TABLE.write_delta(tmp_path / "lake")
    (tmp_path / "jobs.toml").write_text('formats = ["json"]\n[[job]]\nname = "lake"\ntables = "lake"')
    runs = [command("batch", "jobs.toml") for _ in range(2)]
    DeltaTable(tmp_path / "lake").delete("y_score > 0.9")
    runs.append(command("batch", "jobs.toml"))
    assert ["unchanged" in done.out + done.err for done in runs] == [False, True, False], runs


def duckdb_file(folder, script=""):
    with closing(duckdb.connect(folder / "scores.db")) as connection:
        connection.register("given", TABLE)
        others = "now() AS at, uuid() AS id, INTERVAL 1 DAY AS waited"
        connection.execute(f"CREATE SCHEMA ml; CREATE TABLE ml.scores AS SELECT *, {others} FROM given")
        connection.execute(script)
    return folder / "scores.db"


@pytest.mark.parametrize("query", [None, "FROM ml.scores WHERE partition <> $$secret$$;"])
def test_a_duckdb_file_is_known_by_its_content(query, tmp_path):
    result = audit(duckdb_file(tmp_path), query=query, id="id")
    assert every_figure(result) == close(EXPECTED)
    assert "secret" not in result.to_json()


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM ml.scores RETURNING *",
        "FROM ml.scores; DELETE FROM ml.scores",
        "COPY ml.scores TO '{folder}/copy.csv'",
        "ATTACH '{folder}/other.db'",
        "FROM read_csv('{folder}/other.csv')",
    ],
)
def test_duckdb_refuses_all_but_one_query_of_its_own_tables(query, tmp_path):
    path = duckdb_file(tmp_path)
    TABLE.write_csv(tmp_path / "other.csv")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match="one SELECT"):
        audit(path, query=query.format(folder=tmp_path))
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_duckdb_asks_which_table(tmp_path):
    with pytest.raises(InputError, match="Say which rows"):
        audit(duckdb_file(tmp_path, "CREATE TABLE more (x int)"))


def test_any_database_that_sqlalchemy_reaches_is_read_and_not_written(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("CREATE TABLE scores (partition, y_true, y_score)")
        connection.executemany("INSERT INTO scores VALUES (?, ?, ?)", TABLE.rows())
    url = f"sqlite+pysqlite:///{tmp_path}/a.db"
    for query in ("DROP TABLE scores", "WITH one AS (SELECT 1) DELETE FROM scores RETURNING *"):
        with pytest.raises(InputError, match="one SELECT"):
            audit(url, query=query)
    assert every_figure(audit(url, query="SELECT * FROM scores WHERE partition <> 'delete; %s :x';")) == close(EXPECTED)
    with pytest.raises(InputError, match="dialect for nosuchbase"):
        audit("nosuchbase:///scores", query="SELECT 1")
