"""A multilabel audit's figures, against scikit-learn."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn import metrics
from specimens.multilabel import matrices, table
from support import close

import evalreport
from evalreport import audit
from evalreport.data.ordered import ScoresByClass
from evalreport.tasks.multilabel.ranks import precision_bias


def of_label(result, name, label):
    found = (one for one in result.metrics if (one.name, one.class_, one.partition) == (name, label, "test"))
    return next(one for one in found if one.slice is None and one.fold is None).value


@pytest.mark.parametrize(("seed", "is_weighted"), [(0, False), (1, True)])
def test_figures_agree_with_scikit_learn_on_tied_scores(seed, is_weighted):
    truths, scores = matrices(seed, 600, 5)
    scores = scores.round(1).clip(0.05, 0.95)
    weights = np.random.default_rng(seed).integers(0, 4, 600) / 2 if is_weighted else None
    result = audit(label=truths, proba=scores, threshold=0.3, weight=weights)
    predicted, options = scores >= 0.3, {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(truths, predicted, **options),
        "hamming_loss": metrics.hamming_loss(truths, predicted, **options),
        "f1_samples": metrics.f1_score(truths, predicted, average="samples", zero_division=np.nan, **options),
    }
    for average in ("micro", "macro", "weighted"):
        rates = metrics.precision_recall_fscore_support(truths, predicted, average=average, **options)
        expected |= {f"{name}_{average}": rates[index] for index, name in enumerate(("precision", "recall", "f1"))}
        expected[f"roc_auc_{average}"] = metrics.roc_auc_score(truths, scores, average=average, **options)
    for average in ("micro", "macro"):
        area = metrics.average_precision_score(truths, scores, average=average, **options)
        expected[f"average_precision_{average}"] = area
    assert {name: result.figure(name).value for name in expected} == close(expected)
    assert of_label(result, "mcc", "2") == close(metrics.matthews_corrcoef(truths[:, 2], predicted[:, 2], **options))
    assert of_label(result, "brier", "3") == close(metrics.brier_score_loss(truths[:, 3], scores[:, 3], **options))


def test_a_label_and_its_copy_have_the_interval_of_one_label():
    truths, scores = (matrix[:, 0] for matrix in matrices(0, 3000))
    both = audit(label=np.column_stack([truths] * 2), proba=np.column_stack([scores] * 2))
    one = audit(label=truths, score=scores)
    for name in ("recall", "roc_auc"):
        for average in ("micro", "macro"):
            assert both.figure(f"{name}_{average}").low == pytest.approx(one.figure(name).low, abs=5e-4)


def test_each_threshold_is_the_binary_audits_choice_on_validation():
    frame = table(0, 1500)
    result = audit(frame)
    alone = audit(frame, label="label_wine", score="prob_wine")
    assert [(one.role, one.value, one.source) for one in result.thresholds if one.class_ == "wine"] == [
        (one.role, one.value, "validation") for one in alone.thresholds
    ]
    assert of_label(result, "f1", "wine") == close(alone.figure("f1").value)
    assert result.figure("f1_micro", partition="validation").optimistic


def test_a_labels_own_threshold_outranks_the_general_one():
    result = audit(table(0, 600), threshold=["0.4", "wine=0.1"])
    used = {one.class_: one.value for one in result.thresholds if one.role == "used"}
    assert used == {"news": 0.4, "sport": 0.4, "travel": 0.4, "wine": 0.1}


def test_scores_with_no_threshold_give_only_ranking_figures(tmp_path):
    truths, scores = matrices(0, 400)
    result = audit(label=truths, score=10 * scores - 3)
    assert result.figure("roc_auc_macro").value == close(metrics.roc_auc_score(truths, scores))
    assert result.figure("f1_micro").value is None
    result.write(tmp_path / "report.html")


def test_scikit_learns_report_holds_as_claims(tmp_path):
    truths, scores = matrices(0, 500)
    predicted = (scores >= 0.5) & [True, True, True, False]
    (path := tmp_path / "report.txt").write_text(
        metrics.classification_report(truths, predicted, zero_division=0, digits=3)
    )
    result = audit(label=truths, prediction=predicted, claims=str(path))
    assert {"f1_micro", "precision_macro", "f1_weighted", "recall"} <= {claim.name for claim in result.claims}
    assert [claim for claim in result.claims if claim.status == "mismatch"] == []


def test_folds_entities_time_and_features_work(tmp_path):
    rng = np.random.default_rng(0)
    frame = table(0, 900).drop("partition")
    frame = frame.with_columns(
        fold=np.arange(900) % 3,
        user=np.arange(900) // 3 * 3 + np.arange(900) % 3,
        x=rng.normal(size=900),
        day=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(900) // 10),
    )
    result = audit(frame, fold="fold", entity="user", time="day", feature="x")
    assert {one.source for one in result.thresholds} == {"cross-validation"}
    assert result.periods
    assert result.verdict == "pass"
    result.write(tmp_path / "report.json")
    assert evalreport.load(tmp_path / "report.json").thresholds == result.thresholds


def test_many_rows_of_a_label_and_its_copy_have_its_standard_error():
    """Their influences are then looked up among fewer cuts. A few rows carry the variance of so strong a model."""
    rng = np.random.default_rng(0)
    truths = rng.random(40_000) < 0.4
    scores = expit(rng.normal(5 * truths - 2.5))
    both = audit(label=np.column_stack([truths] * 2), proba=np.column_stack([scores] * 2))
    one = audit(label=truths, score=scores)
    for name in ("roc_auc", "average_precision"):
        pooled, alone = both.figure(f"{name}_micro"), one.figure(name)
        assert pooled.value == close(alone.value)
        assert pooled.high - pooled.low == pytest.approx(alone.high - alone.low, rel=0.01)


def test_the_macro_average_precision_of_many_rare_labels_allows_for_its_bias():
    """Each label's figure lies above the truth, which for random scores is its prevalence."""
    rng = np.random.default_rng(0)
    figure = audit(label=rng.random((400, 60)) < 0.03, proba=rng.random((400, 60))).figure("average_precision_macro")
    assert figure.low <= 0.03 < figure.value - 0.01


def test_the_bias_of_average_precision_is_that_of_each_positive_counting_itself():
    scores = ScoresByClass.of(np.array([1, 0, 1, 0, 1], bool), np.array([0.9, 0.8, 0.7, 0.7, 0.1]))
    assert precision_bias(scores) == close((0 + (2 / 4 - 1 / 3) + (3 / 5 - 2 / 4)) / 3)


def test_a_hamming_loss_above_the_baselines_is_pointed_out():
    truths, scores = matrices(0, 1000)
    for threshold, is_noted in ((0.05, True), (0.5, False)):
        notes = audit(label=truths, proba=scores, threshold=threshold).notes
        assert any("more single labels wrong" in note.text["text"] for note in notes) == is_noted
