"""Checks of how the rows were drawn: entities across folds, copies of rows, and labels on one side of the cut."""

import numpy as np
import polars as pl
import pytest
from support import outcome, table

from evalreport import audit

ROW, SCORE = pl.int_range(pl.len()), pl.col("y_score")


def ending(result, id):
    found = outcome(result, id)
    return found.severity if found.status == "flagged" else found.status


def visits(task="binary"):
    """Six consecutive rows to a patient."""
    return table(task, partitions=["test"]).drop("partition").with_columns(row=ROW, patient=ROW // 6)


def repeated(first, second):
    return pl.concat([visits().with_columns(fold=fold, repeat=index) for index, fold in enumerate((first, second))])


def listed_by_fold(fold):
    """Each fold's own train and test rows."""
    side = [pl.when(fold == k).then(pl.lit("test")).otherwise(pl.lit("train")) for k in range(3)]
    return pl.concat([visits().with_columns(fold=k, partition=side[k]) for k in range(3)])


BY_PATIENT, OTHERWISE_BY_PATIENT = ROW // 6 % 3, ROW // 12 % 3
WITH_HOLDOUT = pl.when(ROW < 240).then(pl.lit("train")).otherwise(pl.lit("test"))


@pytest.mark.parametrize(
    ("frame", "options", "expected"),
    [
        (visits().with_columns(fold=ROW % 3), {}, "error"),
        (visits("regression").with_columns(fold=ROW % 3), {"id": "row"}, "error"),
        (visits().with_columns(fold=BY_PATIENT), {}, "passed"),
        (
            visits()
            .with_columns(fold=ROW % 3, partition=WITH_HOLDOUT)
            .with_columns(fold=pl.when(ROW < 240).then("fold")),
            {},
            "error",
        ),
        (visits().with_columns(fold=ROW % 3, day=ROW % 6), {"time": "day"}, "error"),
        (visits().with_columns(fold=ROW % 6 // 2, day=ROW % 6), {"time": "day"}, "warning"),
        (repeated(BY_PATIENT, OTHERWISE_BY_PATIENT), {"repeat": "repeat"}, "passed"),
        (repeated(BY_PATIENT, ROW % 3), {"repeat": "repeat"}, "error"),
        (repeated(BY_PATIENT, OTHERWISE_BY_PATIENT + 3), {"id": "row"}, "passed"),
        (repeated(BY_PATIENT, ROW % 3 + 3), {"id": "row"}, "error"),
        (listed_by_fold(BY_PATIENT), {}, "passed"),
        (listed_by_fold(BY_PATIENT), {"id": "row"}, "passed"),
        (listed_by_fold(ROW % 3), {}, "error"),
    ],
)
def test_entities_across_folds(frame, options, expected):
    assert ending(audit(frame, fold="fold", entity="patient", **options), "shared-entities") == expected


def with_copies(copies):
    frame = visits().with_columns(row=pl.format("secret-{}", "row"), site=pl.lit("north"))
    return pl.concat([frame, copies(frame)])


@pytest.mark.parametrize(
    ("copies", "severity", "words"),
    [
        (lambda rows: rows.head(2), "warning", "on 2 of 302 rows"),
        (lambda rows: rows.head(20), "error", "the same label and predictions"),
        (lambda rows: rows.with_columns(site=pl.lit("south")), "error", "“site” tells the copies apart"),
        (lambda rows: rows.with_columns(SCORE / 2), "error", "“y_score” tells the copies apart"),
        (lambda rows: rows.filter(y_true=1), "error", "all of one class, “1”"),
    ],
)
def test_duplicate_rows(copies, severity, words):
    result = audit(with_copies(copies), id="row", slice="site")
    assert ending(result, "duplicate-rows") == severity
    assert words in outcome(result, "duplicate-rows").seen["text"]
    assert "secret" not in result.to_json()


def test_ids_may_recur_across_folds():
    result = audit(repeated(ROW % 3, ROW % 3 + 3), id="row", fold="fold")
    assert ending(result, "duplicate-rows") == "passed"


def scored(digits=5, rows=2_000):
    return table(rows=rows, digits=digits, partitions=["test"])


def labelled_where(kept):
    return scored().with_columns(y_true=pl.when(kept).then("y_true"))


def drawn(scores):
    return pl.DataFrame({"y_true": np.random.default_rng(1).random(len(scores)) < scores, "y_score": scores})


ALERT, CUT = SCORE >= 0.3, {"threshold": 0.3}


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (scored().filter(ALERT), CUT, "Precision still holds"),
        (scored(rows=300).filter(ALERT), CUT, "Precision still holds"),
        (scored(digits=2).filter(ALERT), CUT, "Precision still holds"),
        (scored(digits=2).filter(~ALERT), CUT, "negative predictive value"),
        (scored().filter(ALERT | (ROW % 50 == 0)), CUT, "Precision still holds"),
        (scored().filter(~ALERT).with_columns(y_pred=0), {}, "negative predictive value"),
        (
            scored().filter(ALERT).with_columns(y_score=850 - 500 * SCORE),
            {"threshold": 700, "score_direction": "lower"},
            "Precision",
        ),
        (labelled_where(ALERT), CUT, "Precision still holds"),
        (labelled_where(~ALERT | (ROW % 3 == 0)), CUT, "negative predictive value"),
        (labelled_where(ALERT | (ROW % 5 == 0)).select("y_true", y_pred=ALERT * 1), {}, "Precision still holds"),
    ],
)
def test_labels_on_one_side_of_the_cut(frame, options, words):
    result = audit(frame, **options)
    assert ending(result, "selective-labels") == "error"
    assert words in outcome(result, "selective-labels").why["text"]


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (labelled_where(ROW % 3 == 0), CUT),
        (
            labelled_where(ALERT | (ROW % 10 == 0)).with_columns(w=pl.when(ALERT).then(1).otherwise(10)),
            CUT | {"weight": "w"},
        ),
        (drawn(np.random.default_rng(0).beta(2, 14, 3_000)), {"threshold": 0.55}),
        (drawn(0.3 + 0.7 * np.random.default_rng(0).beta(2, 2, 3_000)), CUT),
        (drawn(np.random.default_rng(0).uniform(0.4, 1, 3_000)), CUT),
        (drawn(np.random.default_rng(0).uniform(0, 1, 3_000)), {"threshold": 0}),
        (drawn(np.repeat([0.1, 0.2, 0.29], 300)), CUT),
    ],
)
def test_scores_that_thin_out_and_fair_samples_pass(frame, options):
    assert ending(audit(frame, **options), "selective-labels") == "passed"


def test_a_table_too_large_for_memory_gives_the_same_findings(streamed):
    frame = labelled_where(ALERT).with_columns(row=ROW % 1_500, patient=ROW // 6, fold=ROW % 3)
    folder = streamed(frame, rows_a_file=300, cells_a_batch=3_000)
    for options, id in (({"id": "row"}, "duplicate-rows"), ({"entity": "patient", "fold": "fold"}, "shared-entities")):
        whole = audit(frame, **CUT, **options)
        batched = audit(folder, **CUT, **options)
        for check in (id, "selective-labels"):
            assert ending(whole, check) == "error"
            assert outcome(batched, check) == outcome(whole, check)


def test_a_valley_between_clusters_of_scores_is_no_selection():
    rng = np.random.default_rng(0)
    score = np.r_[rng.beta(1, 30, 900), rng.uniform(0.75, 0.87, 110), rng.uniform(0.87, 1, 4), np.ones(200)]
    result = audit(label=rng.random(len(score)) < 0.05 + 0.6 * score, score=score, threshold=0.87)
    assert outcome(result, "selective-labels").status == "passed"
