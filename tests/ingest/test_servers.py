"""Queries on SQLite, and on a real PostgreSQL and a real MariaDB started here on loopback."""

import gzip
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pymysql
import pytest
from servers import once_up
from support import close, every_figure, free_port, program, table

from evalreport import InputError, audit

TABLE, SECRET = table(), "s3cr3t-Pa55w0rd"
EXPECTED = every_figure(audit(TABLE))


@pytest.fixture(scope="module")
def postgresql():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb, server, port = program("initdb", *folders), program("postgres", *folders), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        Path(folder, "password").write_text(SECRET)
        run = {"cwd": folder, "stdout": subprocess.DEVNULL, "user": "postgres" if os.geteuid() == 0 else None}
        subprocess.run(
            [initdb, "-D", "data", "-U", "auditor", "--pwfile=password", "-A", "scram-sha-256", "-N"], check=True, **run
        )
        with subprocess.Popen(
            [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder], **run
        ) as process:
            try:
                address = f"127.0.0.1:{port}/postgres"
                with once_up(
                    lambda: psycopg.connect(f"postgresql://auditor:{SECRET}@{address}"), psycopg.OperationalError
                ) as connection:
                    connection.execute(
                        "CREATE TABLE scores (partition text, y_true int, y_score numeric, id uuid DEFAULT "
                        "gen_random_uuid())"
                    )
                    connection.cursor().executemany("INSERT INTO scores VALUES (%s, %s, %s)", TABLE.rows())
                yield address
            finally:
                process.terminate()


def test_postgresql_with_credentials_from_the_environment(postgresql, monkeypatch):
    monkeypatch.setenv("PGUSER", "auditor")
    monkeypatch.setenv("PGPASSWORD", SECRET)
    url = f"postgresql://{postgresql}"
    assert every_figure(audit(url, query="SELECT * FROM scores WHERE partition LIKE '%'", id="id")) == close(EXPECTED)
    joined = audit(
        url,
        query="SELECT id, partition, y_score FROM scores",
        labels=url,
        labels_query="SELECT id, y_true FROM scores",
        id="id",
    )
    assert every_figure(joined) == close(EXPECTED)


def test_postgresql_is_fetched_in_pieces_and_may_fail_in_any(postgresql, streamed):
    url = f"postgresql://auditor:{SECRET}@{postgresql}"
    whole = audit(url, query="SELECT * FROM scores", id="id")
    streamed(TABLE.clear(), rows_a_file=1, cells_a_batch=100)
    pieced = audit(url, query="SELECT * FROM scores", id="id")
    assert every_figure(pieced) == close(every_figure(whole)) and pieced.rows == whole.rows
    with pytest.raises(InputError, match="division by zero"):
        audit(url, query="SELECT n % 2 AS y_true, 1.0 / (500 - n) AS y_score FROM generate_series(1, 600) AS n")


@pytest.mark.parametrize("url", ["postgresql://auditor:{}@{}", "postgres://{1}?user=auditor&password={0}"])
def test_a_password_in_the_address_appears_nowhere(url, postgresql, command, tmp_path):
    outputs = [part for kind in ("json", "html", "md", "xml") for part in ("-o", f"report.{kind}")]
    good = command(
        "audit", url.format(SECRET, postgresql), "--query", "SELECT * FROM scores", "--history", "h.db", *outputs
    )
    stored = command("history", "h.db", "--run", 1)
    wrong = command("audit", url.format(SECRET + "x", postgresql), "--query", "SELECT 1")
    broken = command("audit", url.format(SECRET, postgresql), "--query", "SELECT nothing")
    assert [done.status for done in (good, stored, wrong, broken)] == [0, 0, 2, 2]
    assert SECRET not in repr((good, stored, wrong, broken))
    assert not any(SECRET.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "query",
    [
        "commit; delete from victims; commit; select * from scores",
        "select * from scores; commit; begin read write; delete from victims; commit",
        "set transaction read write; delete from victims; commit; select * from scores",
        "rollback; set default_transaction_read_only = off; delete from victims",
        "do $$ begin commit; delete from victims; end $$",
        "with gone as (delete from victims returning *) select * from gone",
        "explain analyze delete from victims",
        "select empty_victims()",
        "select * into made from scores",
        "copy scores to '{folder}/copy.csv'",
        "commit",
    ],
)
def test_postgresql_refuses_all_but_one_reading_query(query, postgresql):
    url = f"postgresql://auditor:{SECRET}@{postgresql}"
    with psycopg.connect(url, autocommit=True) as owner, tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        owner.execute("DROP TABLE IF EXISTS victims; CREATE TABLE victims AS SELECT 1 AS x")
        owner.execute("CREATE OR REPLACE FUNCTION empty_victims() RETURNS void AS 'DELETE FROM victims' LANGUAGE sql")
        with pytest.raises(InputError, match="one SELECT"):
            audit(url, query=query.format(folder=folder))
        assert owner.execute("SELECT count(*), to_regclass('made') FROM victims").fetchone() == (1, None)
        assert not list(Path(folder).iterdir())


ORDINARY = [
    "select * from scores;",
    "-- commit;\n/* delete; */ SELECT * FROM scores WHERE partition <> ';%s' -- the end",
    "WITH RECURSIVE one(n) AS (VALUES (1)) SELECT scores.* FROM scores, one;\n",
]


@pytest.mark.parametrize("query", [*ORDINARY, "TABLE scores", "(SELECT * FROM scores)"])
def test_postgresql_takes_ordinary_queries(query, postgresql):
    assert every_figure(audit(f"postgresql://auditor:{SECRET}@{postgresql}", query=query)) == close(EXPECTED)


@pytest.fixture(scope="module")
def mariadb():
    """Yields the address, and a connection with every right. The auditor has those too, so only we hold it back."""
    install, server, port = program("mariadb-install-db"), program("mariadbd", "/usr/sbin"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        settings += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run([install, *settings, "--force", "--skip-test-db"], check=True, stdout=subprocess.DEVNULL)
        Path(folder, "init.sql").write_text(
            f"CREATE DATABASE logs;\nGRANT ALL ON *.* TO auditor@'127.0.0.1' IDENTIFIED BY '{SECRET}';\n"
        )
        settings += [f"--init-file={folder}/init.sql", f"--socket={folder}/socket", "--skip-name-resolve"]
        with subprocess.Popen([server, *settings, "--bind-address=127.0.0.1", f"--port={port}"]) as process:
            try:
                login = {"host": "127.0.0.1", "port": port, "user": "auditor", "password": SECRET, "database": "logs"}
                with once_up(lambda: pymysql.connect(**login, autocommit=True), pymysql.OperationalError) as connection:
                    owner = connection.cursor()
                    owner.execute("CREATE TABLE scores (`partition` text, y_true bool, y_score decimal(5, 2))")
                    owner.executemany("INSERT INTO scores VALUES (%s, %s, %s)", TABLE.rows())
                    owner.execute("CREATE TABLE victims ENGINE = MyISAM AS SELECT 1 AS x")  # it knows no rollback
                    owner.execute(
                        "CREATE FUNCTION empty_victims() RETURNS int BEGIN DELETE FROM victims; RETURN 1; END"
                    )
                    yield f"127.0.0.1:{port}/logs", owner
            finally:
                process.kill()


@pytest.mark.parametrize("scheme", ["mysql", "mariadb", "mysql+pymysql"])
def test_mariadb_with_credentials_from_the_environment(scheme, mariadb, monkeypatch):
    monkeypatch.setenv("MYSQL_USER", "auditor")
    monkeypatch.setenv("MYSQL_PWD", SECRET)
    query = r"SELECT * FROM scores WHERE `partition` NOT IN ('%s; delete', 'it\'s hidden') # hidden too"
    result = audit(f"{scheme}://{mariadb[0]}", query=query)
    assert every_figure(result) == close(EXPECTED)
    assert "hidden" not in result.provenance.model_dump_json()


def test_mariadb_keeps_the_rows_until_they_are_fetched(mariadb, streamed, monkeypatch):
    fetch, sizes = pymysql.cursors.SSCursor.fetchmany, []
    monkeypatch.setattr(pymysql.cursors.SSCursor, "fetchmany", lambda *given: sizes.append(given[1]) or fetch(*given))
    streamed(TABLE.clear(), rows_a_file=1, cells_a_batch=150)
    url = f"mysql://auditor:{SECRET}@{mariadb[0]}"
    assert every_figure(audit(url, query="SELECT * FROM scores")) == close(EXPECTED)
    assert len(sizes) > 5 and max(sizes) == 50
    with pytest.raises(InputError, match="out of range"):
        audit(url, query="SELECT seq % 2 AS y_true, 500 - seq AS y_score FROM seq_1_to_600")


def test_a_mariadb_password_appears_nowhere(mariadb, command):
    url = f"mysql://auditor:{{}}@{mariadb[0]}"
    good = command("audit", url.format(SECRET), "--query", "SELECT * FROM scores", "-o", "-")
    wrong = command("audit", url.format(SECRET + "x"), "--query", "SELECT 1")
    broken = command("audit", url.format(SECRET), "--query", "SELECT nothing")
    assert [done.status for done in (good, wrong, broken)] == [0, 2, 2]
    assert "access denied" in wrong.err and "nothing" in broken.err
    assert SECRET not in repr((good, wrong, broken))


@pytest.mark.parametrize(
    "query",
    [
        "delete from victims returning *",
        "select * from scores; commit; delete from victims",
        "drop table victims",
        "select empty_victims()",
        "select * from scores into outfile '{folder}/copy.csv'",
        "select * from scores /*! into outfile '{folder}/copy.csv' */",
    ],
)
def test_mariadb_refuses_all_but_one_reading_query(query, mariadb, tmp_path):
    address, owner = mariadb
    with pytest.raises(InputError, match="one SELECT"):
        audit(f"mysql://auditor:{SECRET}@{address}", query=query.format(folder=tmp_path))
    assert owner.execute("SELECT * FROM victims") == 1
    assert not list(tmp_path.iterdir())


def sqlite_file(folder, script=""):
    """A table of scores, with the internal tables that AUTOINCREMENT and ANALYZE make."""
    with closing(sqlite3.connect(folder / "scores.db")) as connection:
        connection.execute("CREATE TABLE scores (n INTEGER PRIMARY KEY AUTOINCREMENT, partition, y_true, y_score)")
        connection.executemany("INSERT INTO scores VALUES (NULL, ?, ?, ?)", TABLE.rows())
        connection.executescript(f"ANALYZE; {script}")
    return folder / "scores.db"


@pytest.mark.parametrize(
    "query",
    [
        "/**/ DELETE FROM scores RETURNING *",
        "SELECT * FROM scores; DELETE FROM scores",
        "/**/ VACUUM INTO '{folder}/copy.db'",
        "ATTACH '{folder}/other.db' AS other",
        "PRAGMA journal_mode = WAL",
        "PRAGMA query_only = OFF",
        "PRAGMA wal_checkpoint",
        "/**/ CREATE TEMP TABLE made AS SELECT * FROM scores",
        "BEGIN",
        "-- nothing",
    ],
)
def test_sqlite_refuses_all_but_one_reading_query(query, tmp_path):
    path = sqlite_file(tmp_path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="one SELECT"):
        audit(path, query=query.format(folder=tmp_path))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("query", [*ORDINARY, "SELECT scores.* FROM scores, json_each('[1]')"])
def test_sqlite_takes_ordinary_queries(query, tmp_path):
    assert every_figure(audit(sqlite_file(tmp_path), query=query)) == close(EXPECTED)


@pytest.mark.parametrize(
    "script",
    [
        "",
        "ALTER TABLE scores RENAME TO sqlitescores",
        "CREATE VIEW some AS SELECT * FROM scores LIMIT 5",
        "CREATE VIRTUAL TABLE t USING fts5(partition, y_true, y_score); "
        "INSERT INTO t SELECT partition, y_true, y_score FROM scores; DROP TABLE scores",
        "DROP TABLE scores; CREATE VIEW v(partition, y_true, y_score) AS VALUES " + str(TABLE.rows())[1:-1],
    ],
    ids=["internal tables", "a name like theirs", "beside a view", "full-text", "a lone view"],
)
def test_sqlite_needs_no_query_for_its_only_table(script, tmp_path):
    assert every_figure(audit(sqlite_file(tmp_path, script))) == close(EXPECTED)


@pytest.mark.parametrize(
    ("script", "query", "words"),
    [
        ("CREATE TABLE more (x)", None, r"scores.{1,8}more.\. Say which"),
        ("DROP TABLE scores", None, "has no table"),
        ("", "SELECT *, y_true FROM scores", "y_true. more than once"),
    ],
)
def test_sqlite_says_what_is_unclear(script, query, words, tmp_path):
    with pytest.raises(InputError, match=words):
        audit(sqlite_file(tmp_path, script), query=query)


def test_a_compressed_database_is_refused_with_the_fix(tmp_path):
    (tmp_path / "scores.db.gz").write_bytes(gzip.compress(sqlite_file(tmp_path).read_bytes()))
    with pytest.raises(InputError, match="plain file on the disk"):
        audit(tmp_path / "scores.db.gz")
