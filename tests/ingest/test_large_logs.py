"""Labels, JSON Lines and queries that are read in pieces give what they give when they are read whole."""

import datetime as dt
import json
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import polars as pl
import pytest
from support import close, every_figure, table

from evalreport import InputError, audit

ROWS = 1_200
ROW = pl.int_range(pl.len())
START = dt.datetime(2024, 1, 1)
TRUTH = table(rows=ROWS, partitions=["test"]).drop("partition")
TRUTH = TRUTH.with_columns(id=ROW * 7, at=START + pl.duration(days=ROW // 40))
LOG, LABELS = TRUTH.drop("y_true"), TRUTH["id", "y_true"].sample(fraction=1, shuffle=True, seed=0)
FLIPPED = (1 - pl.col("y_true")).alias("y_true")


@pytest.fixture
def both_ways(streamed):
    """The result of an audit, or its error's message, once it is seen to be the same in memory and streamed."""

    def outcome(tables, options):
        try:
            return audit(tables, **options)
        except InputError as error:
            return str(error)

    def run(tables, **options):
        whole = outcome(tables, options)
        streamed(LOG.clear(), rows_a_file=1, cells_a_batch=60 if "query" in options else 300)
        pieced = outcome(tables, options)
        if isinstance(whole, str):
            assert pieced == whole
        else:
            assert every_figure(pieced) == close(every_figure(whole))
            assert (pieced.rows, pieced.notes, pieced.data) == (whole.rows, whole.notes, whole.data)
        return pieced

    return run


@pytest.fixture
def saved(tmp_path):
    def save(name, frame):
        frame.write_csv(tmp_path / name)
        return tmp_path / name

    return save


def said(result):
    return " ".join(note["text"]["text"] for note in json.loads(result.to_json())["notes"])


@pytest.mark.parametrize("key", [pl.col("id"), pl.format("request-{}", "id")], ids=["whole numbers", "text"])
def test_labels_in_any_order_are_joined_and_counted(key, both_ways, saved):
    strangers = pl.DataFrame({"id": [-1, -2, -2, None, None], "y_true": 1})
    feed = pl.concat(
        [LABELS.filter(pl.col("id") >= 70), strangers, LABELS.filter(pl.col("id") > 8_000)], how="vertical_relaxed"
    )
    log = LOG.with_columns(pl.when(ROW != 500).then("id"))
    result = both_ways(
        saved("log.csv", log.with_columns(id=key)), labels=saved("feed.csv", feed.with_columns(id=key)), id="id"
    )
    assert (result.rows.unmatched_predictions, result.rows.unmatched_labels) == (11, 5)
    assert every_figure(result) == close(every_figure(audit(TRUTH.filter(ROW >= 10, ROW != 500))))


def test_late_undated_withdrawn_and_default_labels(both_ways, saved):
    positives = LABELS.filter(y_true=1)
    feed = pl.concat([
        positives.slice(10).with_columns(known=START + dt.timedelta(31)),
        positives.head(10).with_columns(known=None),
        positives.head(30).with_columns(FLIPPED, known=START + dt.timedelta(50)),
        positives.tail(5).with_columns(y_true=None, known=START + dt.timedelta(32)),
        positives.tail(40).with_columns(FLIPPED, known=START),
    ], how="vertical_relaxed").sample(fraction=1, shuffle=True, seed=1)  # fmt: skip
    options = {"id": "id", "time": "at", "label_time": "known", "default_label": 0, "as_of": "2024-02-10"}
    result = both_ways(saved("log.csv", LOG), labels=saved("feed.csv", feed), **options)
    assert "not used: 30" in said(result) and "from the start: 10" in said(result)
    kept = TRUTH.join(positives.tail(5), "id", how="anti")
    assert result.rows.excluded == 5 and result.overall()["roc_auc"].value == close(
        audit(kept).overall()["roc_auc"].value
    )


def test_amounts_are_joined_though_some_blocks_hold_only_whole_ones(both_ways, tmp_path):
    amounts = TRUTH.select(
        "id", y_pred=pl.col("y_score") * 9, y_true=pl.when(ROW < 600).then(ROW / 130).otherwise(ROW % 9)
    )
    amounts.drop("y_true").write_parquet(tmp_path / "log.pq")
    amounts.drop("y_pred").write_parquet(tmp_path / "feed.pq")
    result = both_ways(tmp_path / "log.pq", labels=tmp_path / "feed.pq", id="id")
    assert every_figure(result) == close(every_figure(audit(amounts)))


def test_a_word_among_amounts_in_another_file_of_labels_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("id,y_true\n1,0.5\n2,1.5\n")
    (tmp_path / "b.csv").write_text("id,y_true\n3,2\n4,lots\n")
    with pytest.raises(InputError, match=r"b.csv, line 3.*'lots' is not a number"):
        audit(pl.DataFrame({"id": [1, 2, 3, 4], "y_pred": [0.1, 0.7, 2.5, 3.5]}), labels=tmp_path, id="id")


def test_judgements_that_no_list_retrieved_count_however_they_are_read(both_ways, saved):
    rng = np.random.default_rng(0)
    pairs = pl.DataFrame({"query": np.repeat(np.arange(60), 20), "item": np.tile(np.arange(20), 60)})
    run = pairs.filter(pl.col("item") < 12, pl.col("query") < 58).with_columns(score=rng.random(58 * 12))
    judged = pairs.with_columns(relevance=rng.integers(3, size=1_200)).sample(fraction=0.7, shuffle=True, seed=0)
    result = both_ways(saved("run.csv", run), labels=saved("judged.csv", judged), group="query", item="item")
    assert result.rows.unmatched_labels == judged.join(run, ["query", "item"], how="anti").height


@pytest.mark.parametrize(
    ("log", "feed", "lines"),
    [
        (pl.concat([LOG, LOG[[900, 3, 4, 5]]]), LABELS, ["log.csv, line 1202", "line 1203", "line 1204", "duplicate"]),
        (LOG, pl.concat([LABELS, LABELS[[700, 2, 9, 1]].with_columns(FLIPPED)]), ["feed.csv, line 1202", "line 1204"]),
        (LOG, LABELS.with_columns(pl.when(ROW != 1_000).then("y_true").otherwise(7)), ["feed.csv, line 1002"]),
    ],
    ids=["a prediction twice", "labels that differ", "a third class"],
)
def test_a_refusal_names_the_same_lines(log, feed, lines, both_ways, saved):
    message = both_ways(saved("log.csv", log), labels=saved("feed.csv", feed), id="id")
    assert all(words in message for words in lines), message


def json_lines(tmp_path, changes):
    """The rows, a line each, after a blank line and an empty record. `changes` replaces some, by their line."""
    lines = ["", "{}", *map(json.dumps, TRUTH["y_score", "y_true"].to_dicts())]
    (tmp_path / "log.jsonl").write_text("\n".join(changes.get(number, line) for number, line in enumerate(lines, 1)))
    return tmp_path / "log.jsonl"


def test_json_lines_may_bring_a_key_or_change_a_type_on_any_line(both_ways, tmp_path):
    changes = {
        700: '{"y_score": NaN, "y_true": 1, "note": "\\" NaN"}',
        800: '{"y_score": null}',
        900: '{"y_true": "1", "y_score": 1, "shop": "north"}',
    }
    result = both_ways(json_lines(tmp_path, changes), slice="shop")
    assert (result.rows.read, result.rows.excluded) == (ROWS - 1, 1)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"y_score": 0.5, "y_true": 1', "line 1000: is not JSON"),
        ("[0.5, 1]", "line 1000: is not an object"),
        ('{"y_score": "high", "y_true": 1}', "line 1000, column 'y_score'"),
        ('{"y_score": Infinity, "y_true": 1}', "line 1000, column 'y_score'"),
    ],
)
def test_a_bad_json_line_is_named(line, words, both_ways, tmp_path):
    assert words in both_ways(json_lines(tmp_path, {300: " ", 301: '{"y_true": null}', 1_000: line}))


def test_bigquery_lists_may_bring_a_class_on_any_line(both_ways, tmp_path):
    def record(row):
        classes = ["a", "b", "c"][: 2 + (row > 200)]
        probabilities = [{"label": name, "prob": 1 / len(classes)} for name in classes]
        return {"y": classes[row % len(classes)], "predicted_y": "a", "predicted_y_probs": probabilities}

    (tmp_path / "log.jsonl").write_text("\n".join(json.dumps(record(row)) for row in range(400)))
    assert "predicted_y_probs[c]" in dict(both_ways(tmp_path / "log.jsonl").data.roles).values()


@pytest.fixture
def database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "log.db")) as connection, connection:
        connection.execute("CREATE TABLE scores (id, y_score, y_true)")
        connection.executemany("INSERT INTO scores VALUES (?, ?, ?)", TRUTH["id", "y_score", "y_true"].rows())
    return tmp_path / "log.db"


def test_a_column_of_a_query_may_change_its_type(both_ways, database):
    score = "CASE WHEN rowid < 100 THEN NULL WHEN rowid < 200 THEN 1 WHEN rowid < 1100 THEN y_score ELSE '0.25' END"
    result = both_ways(database, query=f"SELECT y_true, {score} AS y_score FROM scores")
    assert (result.rows.read, result.rows.excluded) == (ROWS, 99)


def test_a_query_is_run_once_though_a_refusal_names_its_row(database, monkeypatch):
    connect, connections = sqlite3.connect, []
    monkeypatch.setattr(
        sqlite3, "connect", lambda *given, **named: connections.append(given) or connect(*given, **named)
    )
    with pytest.raises(InputError, match="row 1100"):
        audit(database, query="SELECT y_true, iif(rowid = 1100, 'high', y_score) AS y_score FROM scores")
    assert len(connections) == 1


def test_a_duckdb_query_that_fails_midway_is_not_cut_short(tmp_path):
    duckdb.connect(tmp_path / "log.duckdb").close()
    query = "SELECT n % 2 AS y_true, if(n < 2500000, 0.5, error('broken')) AS y_score FROM range(3000000) AS t(n)"
    with pytest.raises(InputError, match=r"query failed.*broken"):
        audit(tmp_path / "log.duckdb", query=query)
