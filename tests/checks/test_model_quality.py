"""The checks of a model's quality warn where a reviewer would, and stay quiet elsewhere."""

import datetime as dt

import faults
import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit, softmax
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from support import TASKS, outcome

from evalreport import audit
from evalreport.analysis.targets import Target
from evalreport.analysis.within_entities import within_entities
from evalreport.data.model import Scale
from evalreport.data.moments import Extent
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import InMemory, Rows
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.calibration.platt import recalibrated
from evalreport.stats.ranks import Scorer


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def severity(id, frame, **options):
    found = outcome(audit(frame, **options), id)
    return found.severity if found.status == "flagged" else None


def test_recalibration_agrees_with_scikit_learn(rng):
    score = expit(rng.normal(size=900))
    label = rng.random(900) < expit(0.5 * logit(score) - 0.4)
    fit = recalibrated(Calibration(ScoresByClass.of(label, score, None), Scale(Extent(0, 1)), Scorer("score")))
    logits = logit(score)[:, None]
    fitted = LogisticRegression(C=1e9, tol=1e-9).fit(logits, label).predict_proba(logits)[:, 1]
    expected = [brier_score_loss(label, score), brier_score_loss(label, fitted)]
    assert [fit.before["brier"], fit.after["brier"]] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "info"),
        ({"require": "roc_auc>0.5"}, "info"),
        ({"require": "brier<0.3"}, "warning"),
        ({"claim": "log_loss"}, "warning"),
        (faults.COSTS, "warning"),
    ],
)
def test_slight_miscalibration_warns_only_where_probabilities_are_used(rng, options, expected):
    frame = faults.rescored(faults.binary(rng, 20_000, -1, 1.5), lambda score: expit(logit(score) + 0.33))
    assert severity("miscalibrated", frame.filter(faults.TEST), **options) == expected


def test_a_saving_that_a_few_rows_make_is_no_warning():
    score, label = np.repeat([1e-4, 0.3, 0.7, 1 - 1e-4], [150, 4, 4, 16]), np.repeat([0, 1], [154, 20])
    label[:2], label[-1] = 1, 0
    assert severity("miscalibrated", pl.DataFrame({"y_true": label, "y_score": score})) == "info"


def test_a_shift_does_not_silence_miscalibration(rng):
    frame = faults.binary(rng, 2_000, -1, 1.5, offsets=1.0 * (np.arange(6_000) >= 4_000))
    frame = faults.rescored(frame, lambda score: expit(logit(score) - 1), faults.TEST)
    assert [severity(id, frame) for id in ("partition-shift", "miscalibrated")] == ["warning", "warning"]


def forest_on(rng, task, moved=0.0, misread=0.0):
    """A forest's outputs on its own train rows and on test rows, whose population moved or whose input is misread."""
    is_test = np.arange(2_000) >= 1_000
    features = rng.normal(size=(2_000, 3)) + np.outer(is_test, [moved, 0, 0])
    signal, read = 1.5 * features[:, 0] + features[:, 1], features + np.outer(is_test, [misread, 0, 0])
    columns = {"partition": np.where(is_test, "test", "train")}
    if task == "regression":
        label = signal + rng.normal(0, 2, 2_000)
        model = RandomForestRegressor(20, random_state=0).fit(features[~is_test], label[~is_test])
        return pl.DataFrame(columns | {"y_true": label, "y_pred": model.predict(read)})
    label = np.digitize(signal + rng.logistic(size=2_000), [2] if task == "binary" else [1, 3])
    shares = RandomForestClassifier(20, random_state=0).fit(features[~is_test], label[~is_test]).predict_proba(read)
    outputs = {"y_score": shares[:, 1]} if task == "binary" else {f"p_{code}": shares[:, code] for code in range(3)}
    return pl.DataFrame(columns | {"y_true": label} | outputs)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("change", "expected"), [({}, None), ({"moved": 0.8}, "warning"), ({"misread": 0.8}, "warning")]
)
def test_a_move_since_the_train_rows_is_told_from_a_close_fit(rng, task, change, expected):
    assert severity("partition-shift", forest_on(rng, task, **change), task=task) == expected


def test_resampled_train_rows_are_no_moved_population(rng):
    frame = faults.binary(rng, 4_000, -2, 1.5).filter(faults.TRAIN | faults.TEST)
    frame = frame.filter(faults.TEST | pl.col("y_true") | (pl.col("id") % 3 == 0))
    assert severity("partition-shift", faults.rescored(frame, lambda score: expit(logit(score) + np.log(3)))) == "info"


def test_train_rows_sampled_to_a_round_ratio_are_resampled_though_the_scores_hold(rng):
    frame = faults.binary(rng, 4_000, -2.5, 1.5)
    positives = frame.filter(faults.TRAIN & pl.col("y_true"))
    negatives = frame.filter(faults.TRAIN & ~pl.col("y_true")).head(2 * positives.height)
    assert severity("partition-shift", pl.concat([positives, negatives, frame.filter(faults.TEST)])) == "info"


def daily(rng, first, days, noisy):
    """144 rows a day, with four times the error on the `noisy` days."""
    day = np.arange(144 * days) // 144
    predicted = rng.normal(100, 15, len(day))
    label = predicted + rng.normal(0, 4, len(day)) * np.where(np.isin(day, noisy), 4, 1)
    return pl.DataFrame({"y_true": label, "y_pred": predicted, "day": np.datetime64(first) + day})


def test_drift_never_rests_on_a_stub_period(rng):
    result = audit(daily(rng, dt.date(2013, 9, 1), 30, noisy=[29]), time="day")  # from a Sunday to a Monday
    assert outcome(result, "performance-drift").status == "passed"
    assert [period.label for period in result.periods[:2]] == ["2013-09-01", "2013-09-02"]


def test_drift_names_the_worst_period_and_the_periods_length(rng):
    result = audit(daily(rng, dt.date(2013, 9, 1), 30, noisy=range(20, 29)), time="day")
    assert "spans a week, and the worst is 2013-09-23" in outcome(result, "performance-drift").seen["text"]


def test_monthly_snapshots_are_whole_periods(rng):
    frame = daily(rng, dt.date(2013, 1, 1), 12, noisy=[11]).with_columns(day=pl.date(2013, pl.col("day").dt.day(), 1))
    assert severity("performance-drift", frame, time="day") == "warning"


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("known", "expected"), [(0, "warning"), (0.7, None)])
def test_skill_that_lies_only_between_entities(rng, task, known, expected):
    frame, options = faults.by_entity(rng, 1_500, known, task)
    assert severity("no-skill-within-entities", frame, **options) == expected


def test_noise_within_entities_is_no_skill(rng):
    frame, options = faults.by_entity(rng, 3_000, 0)
    frame = faults.rescored(frame, lambda score: expit(logit(score) + rng.normal(0, 0.3, len(score))))
    assert severity("no-skill-within-entities", frame, **options) == "warning"


def test_one_diagnosis_for_each_patient_needs_no_skill_within(rng):
    frame, options = faults.by_entity(rng, 1_500, 0)
    frame = frame.with_columns(pl.col("y_true").first().over("user") ^ (pl.col("id") % 50 == 0))
    assert severity("no-skill-within-entities", frame, **options) is None


def test_the_correlation_within_entities_is_that_of_the_residuals_from_their_means(rng):
    entity, weight = rng.integers(20, size=300), rng.integers(1, 4, 300)
    output = entity + rng.normal(size=300)
    label = output + rng.normal(size=300)
    rows = Rows({"label": label, "output": output, "unit": entity, "weight": weight * 1.0})
    found = within_entities(InMemory(rows), [Target(lambda rows: rows["label"], lambda rows: rows["output"], False)])
    both, dummies = np.c_[label, output].repeat(weight, axis=0), np.eye(20)[entity.repeat(weight)]
    residuals = both - dummies @ np.linalg.lstsq(dummies, both)[0]
    assert [found.overall, found.within] == pytest.approx([np.corrcoef(one.T)[0, 1] for one in (both, residuals)])


def test_a_slice_whose_labels_merely_spread_more_is_not_weak(rng):
    is_wide = rng.random(3_000) < 0.3
    predicted, error = rng.normal(size=(2, 3_000)) * np.where(is_wide, 10, 4)
    frame = pl.DataFrame({"y_true": 100 + predicted + error, "y_pred": 100 + predicted, "wide": is_wide})
    assert severity("weak-slice", frame, slice="wide") is None


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_bands_of_the_score_are_not_weak_slices(rng, task):
    if task == "binary":
        frame, score = faults.binary(rng, 20_000, -1, 2), pl.col("y_score")
    else:
        logits = rng.normal(0, 2, (6_000, 3))
        label = (logits + rng.gumbel(size=logits.shape)).argmax(1)
        frame = pl.DataFrame(softmax(logits, axis=1), ["p_0", "p_1", "p_2"]).with_columns(y_true=label)
        score = pl.max_horizontal("p_0", "p_1", "p_2")
    frame = frame.with_columns(grade=sum((score > edge).cast(int) for edge in (0.2, 0.5, 0.6, 0.7)))
    assert severity("weak-slice", frame, slice="grade", task=task) is None


def test_days_that_go_up_and_down_are_no_decline_but_a_lasting_fall_is():
    def drifts(seed, fall):
        random, day = np.random.default_rng(seed), np.repeat(np.arange(24), 1000)
        noise = random.lognormal(0, 0.25, 24) * np.where(np.arange(24) >= 16, fall, 1)
        predicted = random.normal(50, 10, len(day))
        frame = pl.DataFrame({"y_pred": predicted, "y_true": predicted + random.normal(size=len(day)) * noise[day]})
        dated = frame.with_columns(day=np.datetime64("2024-03-01") + day.astype("timedelta64[D]"))
        return outcome(audit(dated, time="day"), "performance-drift").status == "flagged"

    assert sum(drifts(seed, 1) for seed in range(12)) <= 1
    assert all(drifts(seed, 2.5) for seed in range(4))


@pytest.mark.parametrize(("risk", "status"), [(0.1, "not-applicable"), (0.8, "flagged")])
def test_no_skill_explains_probabilities_that_are_too_sure_but_not_ones_far_too_high(risk, status):
    random = np.random.default_rng(0)
    result = audit(label=random.random(4000) < 0.1, score=random.beta(3 * risk, 3 * (1 - risk), 4000))
    assert (outcome(result, "no-skill").status, outcome(result, "miscalibrated").status) == ("flagged", status)
