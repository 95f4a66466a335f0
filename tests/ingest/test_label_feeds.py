"""Feeds with corrections, with positives only, and with labels that never come."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from support import close, outcome, table, values

from evalreport import InputError, audit

START = dt.datetime(2024, 1, 1)
TRUTH = table(rows=300, partitions=["test"]).drop("partition").with_row_index("id")
TRUTH = TRUTH.with_columns(at=pl.Series([START + dt.timedelta(row // 10) for row in range(300)]))
LOG, LABELS = TRUTH.drop("y_true"), TRUTH["id", "y_true"]
EXPECTED = values(audit(TRUTH))
FLIPPED = pl.col("y_true").eq(0).cast(pl.Int64)


def corrected():
    """A third of the labels are wrong at first, and are corrected in the last second of 10 February."""
    wrong = LABELS.with_columns(pl.when(pl.col("id") < 100).then(FLIPPED).otherwise("y_true"))
    late = LABELS.head(100).with_columns(known=dt.datetime(2024, 2, 10, 23, 59, 59))
    return wrong, pl.concat([late, wrong.with_columns(known=dt.datetime(2024, 2, 1))])


@pytest.mark.parametrize("written", [pl.col("known"), pl.col("known").dt.epoch("ms")])
def test_the_latest_label_known_on_the_day_wins(written, tmp_path):
    wrong, feed = corrected()
    feed.with_columns(written).write_csv(tmp_path / "feed.csv")
    options = {"labels": tmp_path / "feed.csv", "id": "id", "label_time": "known"}
    assert values(audit(LOG, **options)) == values(audit(LOG, **options, as_of="2024-02-10")) == close(EXPECTED)
    assert values(audit(LOG, **options, as_of="2024-02-09")) == close(values(audit(LOG, labels=wrong, id="id")))


def test_a_job_sees_a_correction_on_its_day_though_no_file_changed(command, tmp_path):
    LOG.write_csv(tmp_path / "log.csv")
    corrected()[1].write_csv(tmp_path / "feed.csv")
    job = 'formats = ["json"]\n[[job]]\nname = "a"\ntables = "log.csv"\nlabels = "feed.csv"\nid = "id"\n'
    for day in ("2024-02-09", "2024-02-10"):
        (tmp_path / "jobs.toml").write_text(f'{job}label_time = "known"\nas_of = {day}')
        done = command("batch", "jobs.toml")
        assert done.status == 0 and "unchanged" not in done.out + done.err


def test_labels_that_differ_need_an_order_and_equal_ones_do_not():
    feed = corrected()[1]
    assert values(audit(LOG, labels=pl.concat([LABELS, LABELS]), id="id")) == close(EXPECTED)
    with pytest.raises(InputError, match=r"two labels.*label_time"):
        audit(LOG, labels=feed, id="id")
    with pytest.raises(InputError, match="at the same time"):
        audit(LOG, labels=feed.with_columns(known=START), id="id", label_time="known")
    revised = {"labels": feed.with_columns(pl.col("known").rank("dense")), "id": "id", "label_time": "known"}
    assert values(audit(LOG, **revised)) == close(EXPECTED)
    with pytest.raises(InputError, match="holds no dates"):
        audit(LOG, **revised, as_of="2024-02-09")


@pytest.mark.parametrize("columns", [["id", "y_true"], ["id"]])
def test_a_row_that_is_not_listed_has_the_default_once_the_delay_has_passed(columns):
    options = {"id": "id", "time": "at", "as_of": "2024-01-30", "label_delay": 5}
    result = audit(LOG, labels=LABELS.filter(y_true=1)[columns], default_label=0, **options)
    assert (result.rows.used, result.rows.pending, result.rows.excluded) == (250, 50, 0)
    assert values(result) == close(values(audit(TRUTH.head(250))))


def test_the_default_suits_amounts_and_an_empty_feed_but_no_row_without_an_id():
    log = pl.DataFrame({"id": [*range(39), None], "y_pred": np.arange(40) / 7})
    losses = pl.DataFrame({"id": [1, 2], "y_true": [30.5, 8.5]})
    options = {"id": "id", "default_label": "0", "task": "regression"}
    result = audit(log, labels=losses, **options)
    assert (result.rows.excluded, values(result)["bias"]) == (1, close(1 - 19 / 7))
    assert values(audit(log, labels=losses.clear(), **options))["bias"] == close(-19 / 7)
    with pytest.raises(InputError, match="not a number"):
        audit(log, labels=losses, **options | {"default_label": "nothing"})


def test_a_repeat_stops_the_audit_only_inside_the_window():
    window = {"id": "id", "time": "at", "as_of": "2024-01-30"}
    retried, disputed = pl.concat([LOG, LOG.head(1)]), pl.concat([LABELS, LABELS.head(1).with_columns(FLIPPED)])
    assert audit(retried, labels=disputed, **window, last_days=29).rows.used == 290
    with pytest.raises(InputError, match=r"row 301.*duplicate"):
        audit(retried, labels=LABELS, **window, last_days=30)
    with pytest.raises(InputError, match="two labels"):
        audit(LOG, labels=disputed, **window, last_days=30)


@pytest.mark.parametrize(
    ("share", "of_high_scores", "severity"),
    [
        (0.03, False, "info"),
        (0.03, True, "warning"),
        (0.1, False, "warning"),
        (0.1, True, "error"),
        (0.3, False, "error"),
    ],
)
def test_labels_that_never_come_warn_when_they_are_many_or_differ(share, of_high_scores, severity):
    rows = table(rows=2_000, partitions=["test"])
    rows = rows.sort("y_score", descending=True) if of_high_scores else rows
    rows = rows.with_columns(pl.when(pl.int_range(2_000) >= share * 2_000).then("y_true"))
    assert outcome(audit(rows), "rows-excluded").severity == severity


def test_folders_may_date_a_bare_list_of_ids(tmp_path):
    positives = LABELS.filter(y_true=1).select("id")
    for day, ids in (("2024-02-01", positives), ("2024-03-01", LABELS.select("id"))):
        (tmp_path / f"known={day}").mkdir()
        ids.write_parquet(tmp_path / f"known={day}" / "ids.parquet")
    options = {"id": "id", "label_time": "known", "default_label": 0, "as_of": "2024-02-15"}
    assert values(audit(LOG, labels=tmp_path, **options)) == close(EXPECTED)


def test_ids_match_however_their_accents_are_stored():
    log, labels = (rows.with_columns(id=pl.format(id, "id")) for rows, id in ((LOG, "\xf1{}"), (LABELS, "n\u0303{}")))
    assert values(audit(log, labels=labels, id="id")) == close(EXPECTED)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (LABELS.rename({"id": "key"}), "^[^\n]*no column 'id', given as id="),
        (LABELS.with_columns(pl.format("00{}", "id")), "No id in column 'id' has a label"),
    ],
)
def test_a_feed_that_cannot_be_joined_says_why(labels, words):
    with pytest.raises(InputError, match=words):
        audit(LOG, labels=labels, id="id")


@pytest.mark.parametrize("options", [{}, {"default_label": 0}])
def test_a_file_of_train_rows_keeps_its_own_labels(options):
    train = table(seed=1, rows=300, partitions=["train"]).drop("partition").with_row_index("id", 1_000)
    whole = audit({"train": train, "test": TRUTH.drop("at")}, id="id")
    joined = audit({"train": train, "test": LOG.drop("at")}, labels=LABELS, id="id", **options)
    assert values(joined, partition="train") == close(values(whole, partition="train"))
    assert values(joined) == close(values(whole))
    assert joined.rows.unmatched_predictions == 0
