"""Each check fires on its fault, and stays quiet on the nearest honest table."""

import datetime as dt

import faults
import multilabel_faults
import numpy as np
import polars as pl
import pytest
import ranking_faults
from support import COSTS, ROOT, flagged, outcome, table, values

import evalreport
from evalreport import InputError, audit
from evalreport.checks.suite import built_in, from_entry_points

ROWS = 1_500


def rng():
    return np.random.default_rng(5)


@pytest.mark.parametrize("key", faults.FAULTS, ids=" / ".join)
def test_fires_and_names_one_cause(key):
    make, _, strengths, _ = faults.FAULTS[key]
    frame, options = make(rng(), ROWS, strengths[-1])
    result = audit(frame, **options)
    found = outcome(result, key[0])
    assert found.status == "flagged"
    assert found.seen["text"] and found.why["text"] and found.fix["text"]
    if key[0] != "crossing-roc":  # whose scores are not made to be calibrated
        # A gap to the train rows is no harm by itself, and a change over time hides no wrong probabilities.
        harm = {"miscalibrated"} if key[0] in ("overfit", "performance-drift") else set()
        assert {f.id for f in result.findings if f.severity != "info"} <= {key[0], "too-few-events", *harm}


def planted(id, strength):
    """The fault's own table, at a strength that is no fault."""
    return lambda: next(fault[0] for key, fault in faults.FAULTS.items() if key[0] == id)(rng(), ROWS, strength)


def honest(name, **options):
    def make():
        frame, usual = faults.HONEST[name](rng(), ROWS)
        return frame, usual | options

    return make


NEAREST_HONEST = {
    "flat-scores": planted("flat-scores", 0.05),
    "flattering-ties": lambda: ranking_faults.tied(rng(), ROWS, 2, relevant_first=False),
    "pooled-auc": planted("pooled-auc", 0),
    "few-judged": planted("few-judged", 0.6),
    "absent-groups": planted("absent-groups", 0),
    "popularity-suffices": planted("popularity-suffices", 0.3),
    "output-drift": planted("output-drift", 1),
    "accuracy-alone": honest("reported in full"),
    "roc-alone": lambda: (faults.binary(rng(), ROWS, -6, 1.5), {"claim": ["auc", "average_precision"]}),
    "claim-mismatch": honest("reported in full"),
    "threshold-on-test": honest("tuned on validation"),
    "threshold-on-train": honest("tuned on validation"),
    "threshold-costly": planted("threshold-costly", 1),
    "threshold-unstable": planted("threshold-unstable", 600),
    "prediction-score-mismatch": planted("prediction-score-mismatch", 0),
    "no-skill": planted("no-skill", 0.5),
    "no-skill-within-entities": planted("no-skill-within-entities", 1),
    "labels-as-scores": lambda: (faults.rescored(faults.binary(rng(), ROWS), lambda score: score.round(1)), {}),
    "inverted-scores": planted("no-skill", 1),
    "score-is-confidence": lambda: (faults.binary(rng(), ROWS, 2, 1.5).filter(pl.col("y_score") >= 0.5), {}),
    "scores-not-probabilities": lambda: (
        faults.rescored(faults.binary(rng(), ROWS), lambda score: score.round(1) - 5e-5),
        {},
    ),
    "miscalibrated": planted("miscalibrated", 0.05),
    "too-good": lambda: (faults.binary(rng(), ROWS, 0, 5), {}),
    "no-holdout": lambda: (faults.binary(rng(), ROWS).filter(faults.TRAIN), {"fold": "region"}),
    "overfit": lambda: faults.HONEST_FITTED["logistic regression"](rng(), ROWS),
    "shared-rows": honest("base rates differ by slice"),
    "fitted-on-test": lambda: faults.calibrated(rng(), ROWS, "isotonic", "validation"),
    "resampled-test": lambda: (faults.binary(rng(), ROWS, centre=0.1), {}),
    "trimmed-test": planted("trimmed-test", 0),
    "classes-swapped": planted("weak-class", 0.7),
    "misaligned-rows": planted("no-skill", 1),
    "rescaled-scores": lambda: (faults.rescored(faults.binary(rng(), ROWS, 0, 0.3), lambda s: s.clip(0.28, 0.72)), {}),
    "filled-outputs": lambda: (faults.rescored(faults.binary(rng(), ROWS), lambda score: score * (score > 0.02)), {}),
    "wrong-scale": planted("systematic-bias", 5),
    "shared-entities": honest("entities and weights"),
    "duplicate-rows": planted("duplicate-rows", 0),
    "selective-labels": planted("selective-labels", 1),
    "time-leak": planted("time-leak", 0),
    "partition-shift": planted("partition-shift", 0.05),
    "too-few-events": planted("too-few-events", 70),
    "horizon-past-follow-up": planted("horizon-past-follow-up", 1.15),
    "class-imbalance": planted("class-imbalance", -0.5),
    "class-absent": honest("multiclass"),
    "rows-excluded": planted("rows-excluded", 0),
    "mape-undefined": honest("regression"),
    "mpe-sign": honest("regression"),
    "systematic-bias": planted("systematic-bias", 0.05),
    "large-errors-dominate": planted("large-errors-dominate", 3),
    "weak-class": planted("weak-class", 0.05),
    "difference-within-noise": lambda: (
        faults.binary(rng(), ROWS).with_columns(b=pl.col("y_score").shuffle(1)),
        {"score": ["y_score", "b"]},
    ),
    "crossing-roc": planted("crossing-roc", 1),
    "weak-spot": lambda: faults.doubtful_spot(rng(), ROWS),
    "miscalibrated-slice": honest("entities and weights"),
    "interval-coverage": planted("interval-coverage", 0),
    "copied-label": planted("copied-label", 0),
    "history-mismatch": planted("history-mismatch", 0),
    "many-refusals": planted("many-refusals", 0.4),
    "adverse-impact": planted("adverse-impact", 0),
    "grade-backtest": honest("rating grades"),
    "weak-slice": honest("base rates differ by slice"),
    "performance-drift": lambda: (
        faults.binary(rng(), ROWS, -1, offsets=np.linspace(2, -2, 3 * ROWS)),
        {"time": "day"},
    ),
}


def test_every_check_is_tried_both_ways():
    in_the_history_tests = {"test-reuse"}
    in_the_multilabel_tests = {key[0] for key in multilabel_faults.FAULTS} - NEAREST_HONEST.keys()
    here = set(built_in()) - in_the_history_tests - in_the_multilabel_tests
    assert {key[0] for key in faults.FAULTS} == NEAREST_HONEST.keys() == here


@pytest.mark.parametrize("id", NEAREST_HONEST)
def test_stays_quiet(id):
    frame, options = NEAREST_HONEST[id]()
    assert outcome(audit(frame, **options), id).status == "passed"


def test_a_check_that_could_not_run_says_what_it_lacks():
    result = audit(table())
    for id, option in {
        "shared-rows": "--id",
        "shared-entities": "--entity",
        "time-leak": "--time",
        "claim-mismatch": "--claim",
    }.items():
        assert outcome(result, id).status == "not-applicable"
        assert option in outcome(result, id).needs["text"]


@pytest.mark.parametrize("stored", [False, True])
def test_tuning_on_test_is_caught_at_200_rows_and_tuning_on_validation_never_accused(stored):
    accused = {"test": 0, "validation": 0}
    for seed in range(40):
        frame = faults.binary(np.random.default_rng(seed), 200, centre=-1)
        for partition in accused:
            cut = faults.best_f1(frame, partition)
            accused[partition] += "threshold-on-test" in flagged(
                audit(faults.stored(frame, cut)) if stored else audit(frame, threshold=cut)
            )
    assert accused["test"] >= 36
    assert accused["validation"] == 0


@pytest.mark.parametrize(
    ("id", "make", "severity"),
    [
        ("accuracy-alone", planted("accuracy-alone", -1.3), "warning"),
        ("rows-excluded", planted("rows-excluded", 0.01), "warning"),
        ("rows-excluded", planted("rows-excluded", 0.2), "error"),
        ("shared-entities", lambda: (faults.binary(rng(), ROWS), {"entity": "region", "time": "day"}), "warning"),
        (
            "mape-undefined",
            lambda: (pl.DataFrame({"y_true": [0.0, 1.5, 3], "y_pred": [1, 2, 3]}), {"claim": "mape"}),
            "error",
        ),
        (
            "partition-shift",
            lambda: (faults.binary(rng(), ROWS).filter(~faults.TRAIN | pl.col("y_true") | (pl.col("id") % 5 == 0)), {}),
            "info",
        ),
    ],
)
def test_severity_follows_the_case(id, make, severity):
    frame, options = make()
    found = outcome(audit(frame, **options), id)
    assert (found.status, found.severity) == ("flagged", severity)


def test_one_table_as_two_partitions_shares_its_rows():
    frame = table().drop("partition")
    assert "shared-rows" in flagged(audit({"train": frame, "test": frame}))


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("recall", lambda r: values(r)["precision"], "is the precision; the arguments were probably swapped"),
        ("sensitivity", lambda r: values(r)["specificity"], "other class"),
        ("AUC", lambda r: values(r)["balanced_accuracy"], "hard predictions"),
        ("f1", lambda r: values(r, "train")["f1"], "train rows"),
        ("accuracy", lambda r: values(audit(table(), threshold=0.5))["accuracy"], "another threshold, 0.5"),
        ("roc_auc", lambda r: 0.1234, "No usual slip"),
    ],
)
def test_a_wrong_claim_is_traced(name, source, words):
    claimed = f"{source(audit(table(), threshold=0.3)):.4f}"
    assert words in outcome(audit(table(), threshold=0.3, claim={name: claimed}), "claim-mismatch").seen["text"]


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("0.67", "holds"),
        ("67%", "holds"),
        ("66,7 %", "holds"),
        (0.7, "holds"),
        ("0.70", "mismatch"),
        ("0.66", "mismatch"),
    ],
)
def test_claims_hold_to_the_digits_claimed(written, status):
    assert (
        audit(pl.DataFrame({"y_true": [1, 1, 1, 0], "y_pred": [1, 1, 0, 0]}), claim={"recall": written})
        .claims[0]
        .status
        == status
    )


def test_with_no_deployed_threshold_a_claim_may_hold_at_half():
    claimed = values(audit(table(), threshold=0.5))["recall"]
    assert "0.5" in audit(table(), claim={"recall": claimed}, **COSTS).claims[0].note["text"]


@pytest.mark.parametrize(
    ("until", "status", "verdict"), [(dt.date(2999, 1, 1), "waived", "pass"), (dt.date(2001, 1, 1), "flagged", "fail")]
)
def test_waivers_last_until_they_expire(until, status, verdict, tmp_path):
    waiver = {"check": "threshold-on-test", "reason": "Signed off <twice>.", "until": until}
    result = audit(table(rows=900), threshold=0.5, threshold_chosen_on="test", waive=[waiver])
    assert (outcome(result, "threshold-on-test").status, result.verdict) == (status, verdict)
    result.write(tmp_path / "report.html")
    assert "Signed off &lt;twice&gt;." in (tmp_path / "report.html").read_text()


def test_an_overridden_cut_off_counts_and_is_shown(tmp_path):
    result = audit(table(rows=900), limits={"too-few-events": {"events": 500}}, output=tmp_path / "report.html")
    assert "too-few-events" in flagged(result)
    assert "The cut-off events was overridden: 500, not 30." in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"limits": {"miscalibration": {"slope": 1}}}, "Did you mean 'miscalibrated'"),
        ({"limits": {"miscalibrated": {"slop": 1}}}, "Did you mean 'slope'"),
        ({"waive": [{"check": "over-fit", "reason": "x", "until": "2030-01-01"}]}, "Did you mean 'overfit'"),
        ({"waive": [{"check": "overfit", "reason": "x"}]}, "until is required"),
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
        ({"claim": "recal=0.5"}, "Did you mean 'recall'"),
    ],
)
def test_unknown_names_suggest_the_nearest(options, words):
    with pytest.raises(InputError, match=words):
        audit(table(), **options)


def test_own_checks_by_function_and_by_file():
    @evalreport.check("low-auc", "error", "The AUC is low")
    def low_auc(case, *, least=0.99):
        return (
            evalreport.Flag("Too low.", "It matters.", "Retrain.")
            if case.figure("auc").value < least
            else evalreport.Passed()
        )

    assert audit(table(), checks=[low_auc]).verdict == "fail"
    assert outcome(audit(table(), checks=[low_auc], limits={"low-auc": {"least": 0.5}}), "low-auc").status == "passed"
    assert "low-recall" in flagged(audit(table(), threshold=0.9, plugin=ROOT / "examples" / "own_check.py"))


def test_own_checks_by_entry_point(tmp_path, monkeypatch):

    (tmp_path / "house-1.dist-info").mkdir()
    (tmp_path / "house-1.dist-info" / "METADATA").write_text("Name: house\nVersion: 1\n")
    (tmp_path / "house-1.dist-info" / "entry_points.txt").write_text(
        "[evalreport.checks]\nlow = own_check:low_recall\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    from_entry_points.cache_clear()
    try:
        assert "low-recall" in flagged(audit(table(), threshold=0.9))
    finally:
        from_entry_points.cache_clear()


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (table(), {"threshold": 0.75}, "The model is strict"),
        (table(), {"threshold": 0.05}, "The model is lenient"),
        (faults.binary(rng(), 9_000, -4.8, 1.9), {"threshold": 0.7}, "The threshold is the cause"),
        (faults.binary(rng(), 9_000, -4.8, 1.9), {}, "the positives are just rare"),
        (faults.binary(rng(), 9_000, -4.8, 1.9), {"threshold": 0.7}, "The majority class carries"),
        (table("regression"), {}, "the errors cancel out"),
        (planted("large-errors-dominate", 30)()[0], {}, "of the squared error"),
    ],
)
def test_readings_in_words(frame, options, words):
    assert any(words in note.text["text"] for note in audit(frame, **options).notes)


def test_scores_that_shrink_under_the_cut_are_seen_though_their_auc_holds():
    frame = table(rows=4_000, digits=6, partitions=["test"]).with_row_index("row")
    late = pl.col("row") >= 3_000
    frame = frame.with_columns(late=late, day=pl.date(2020, 1, 1) + pl.duration(days=pl.col("row") // 20))
    shrunk = frame.with_columns(pl.col("y_score") / pl.when(late).then(4).otherwise(1))
    for check, options, factor in (
        ("miscalibrated-slice", {"slice": "late"}, 1),
        ("weak-slice", {"slice": "late"}, 100),  # scores that are no probabilities
        ("performance-drift", {"time": "day"}, 1),
    ):
        for rows, status in ((shrunk, "flagged"), (frame, "passed")):
            result = audit(rows.with_columns(pl.col("y_score") * factor), threshold=0.3 * factor, **options)
            assert outcome(result, check).status == status


def test_a_model_that_flags_nobody_refutes_a_claimed_precision():
    assert "claim-mismatch" in flagged(audit(table().with_columns(y_pred=0), claim={"precision": 0.95}))
