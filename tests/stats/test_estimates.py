"""Each figure against scikit-learn or statsmodels, and each influence function against a numerical derivative."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from samples import ROWS, dataset, derivatives, kish, scored, small_sample_factor
from scipy import special, stats
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa

from evalreport.data.confusion import Confusion
from evalreport.data.model import Scale
from evalreport.data.moments import Extent
from evalreport.data.ordered import Ordered
from evalreport.data.rows import Rows
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.counts import Counts
from evalreport.stats.drift import largest_gap, psi
from evalreport.stats.estimate import Estimate, linear
from evalreport.stats.ranks import RankStatistics, Scorer
from evalreport.stats.residuals import Errors

SCORER = Scorer("score")


def assert_matches(estimate, data, reference, factor=1.0):
    """The value is the reference's, the influences are its derivatives, and the variance is their sum of squares."""
    weight = data.rows["weight"]
    expected = factor * derivatives(lambda weight: reference(sample_weight=weight), weight)
    assert estimate.value == approx(reference(sample_weight=weight))
    assert estimate.influence(data.rows) == approx(expected, rel=1e-4, abs=1e-7)
    assert estimate.variance == approx(np.sum((weight * expected) ** 2), rel=1e-4)


def counts_of(label, predicted, weight=None):
    return Counts(Confusion.of(3, label, predicted, weight), lambda rows: rows["predicted"])


@pytest.mark.parametrize(
    ("figure", "reference"),
    [
        (Counts.accuracy, metrics.accuracy_score),
        (Counts.kappa, metrics.cohen_kappa_score),
        (Counts.mcc, metrics.matthews_corrcoef),
        (lambda counts: counts.rate("recall", 1), partial(metrics.recall_score, labels=[1], average="macro")),
        (lambda counts: counts.rate("precision", 2), partial(metrics.precision_score, labels=[2], average="macro")),
        (lambda counts: counts.rate("f1", 0), partial(metrics.f1_score, labels=[0], average="macro")),
        (lambda counts: counts.average("f1", False), partial(metrics.f1_score, average="macro")),
        (lambda counts: counts.average("precision", True), partial(metrics.precision_score, average="weighted")),
    ],
)
def test_figures_of_a_confusion_matrix(figure, reference):
    rng = np.random.default_rng(0)
    label, weight = rng.integers(0, 3, ROWS), rng.uniform(0.5, 2, ROWS)
    predicted = np.where(rng.random(ROWS) < 0.5, label, rng.integers(0, 3, ROWS))
    data = dataset(label=label, predicted=predicted, weight=weight)
    assert_matches(figure(counts_of(label, predicted, weight)), data, partial(reference, label, predicted))


def test_the_variance_of_kappa_is_that_of_fleiss_cohen_and_everitt():
    label, predicted = np.random.default_rng(1).integers(0, 3, (2, 200))
    expected = cohens_kappa(metrics.confusion_matrix(label, predicted)).var_kappa
    assert counts_of(label, predicted).kappa().variance == approx(expected)


def test_a_rate_with_no_rows_is_undefined_and_left_out_of_the_average():
    counts = counts_of(np.array([0, 1, 2, 2]), np.array([0, 1, 1, 1]))
    average = counts.average("precision", weighted=False)
    assert counts.rate("precision", 2).reason == "no row is predicted as this class"
    assert (average.value, average.left_out) == (approx((1 + 1 / 3) / 2), (2,))


def ranks_of(data):
    return RankStatistics(SCORER.scores(data), SCORER)


@pytest.mark.parametrize(("seed", "digits"), [(0, 1), (1, 1), (2, 6)])
def test_ranking_figures(seed, digits):
    label, score, weight = scored(seed, digits)
    data = dataset(label=label, score=score, weight=weight)
    of_positives, of_negatives = kish(weight[label]), kish(weight[~label])

    def ks(sample_weight):
        fpr, tpr, _ = metrics.roc_curve(label, score, sample_weight=sample_weight)
        return np.abs(tpr - fpr).max()

    by_class = small_sample_factor(np.where(label, of_positives, of_negatives))
    assert_matches(ranks_of(data).roc_auc(), data, partial(metrics.roc_auc_score, label, score), by_class)
    precision = partial(metrics.average_precision_score, label, score)
    assert_matches(ranks_of(data).average_precision(), data, precision, small_sample_factor(of_positives / 4))
    assert_matches(ranks_of(data).ks(), data, ks)


def test_the_auc_and_its_variance_are_delongs():
    label, score, _ = scored(3)
    halves = np.sign(score[label, None] - score[~label]).astype(int) + 1  # 2 for a pair in order, 1 for a tie
    variance = sum(np.var(halves.mean(axis) / 2, ddof=1) / halves.shape[1 - axis] for axis in (0, 1))
    found = ranks_of(dataset(label=label, score=score)).roc_auc()
    assert found.value == approx(float(Fraction(int(halves.sum()), 2 * halves.size)), rel=1e-14)
    assert found.variance == approx(variance)


def test_ranking_figures_over_several_blocks():
    rng = np.random.default_rng(0)
    score = rng.random(150_000).round(5)
    label = rng.random(len(score)) < score
    data = dataset(label=label, score=score)
    expected = {
        RankStatistics.roc_auc: metrics.roc_auc_score(label, score),
        RankStatistics.average_precision: metrics.average_precision_score(label, score),
        RankStatistics.ks: stats.ks_2samp(score[label], score[~label], method="asymp").statistic,
    }
    for figure, value in expected.items():
        found = figure(ranks_of(data))
        assert (found.value, found.variance) == approx((value, np.sum(found.influence(data.rows) ** 2)))


def test_distances_between_distributions():
    rng = np.random.default_rng(0)
    first, second = rng.normal(0, 1, 5_000), rng.normal(0.3, 1, 4_000)
    gap, _ = largest_gap(Ordered.of(first), Ordered.of(second))
    assert gap == approx(stats.ks_2samp(first, second).statistic, abs=1 / 400)
    before, after = np.array([1.0, 2, 7]), np.array([30.0, 30, 40])
    assert psi(before, after) == approx(stats.entropy(before, after) + stats.entropy(after, before))


def calibration_of(data):
    return Calibration(SCORER.scores(data), Scale(Extent(0, 1)), SCORER).estimates(data)


def test_proper_scores():
    label, score, weight = scored(0)
    data = dataset(label=label, score=score, weight=weight)
    found, factor = calibration_of(data), small_sample_factor(kish(weight))
    assert_matches(found["log_loss"], data, partial(metrics.log_loss, label, score), factor)
    assert_matches(found["brier"], data, partial(metrics.brier_score_loss, label, score), factor)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_the_calibration_line_and_its_sandwich_variance(rows):
    rng = np.random.default_rng(0)
    logit = rng.normal(0, 1.5, rows)
    label = rng.random(rows) < special.expit(0.3 + 0.7 * logit)
    found = calibration_of(dataset(label=label, score=special.expit(logit)))
    binomial, factor = sm.families.Binomial(), small_sample_factor(min(label.sum(), (~label).sum()))
    models = {
        "calibration_slope": sm.GLM(label, sm.add_constant(logit), binomial),
        "calibration_intercept": sm.GLM(label, np.ones(rows), binomial, offset=logit),
    }
    for name, model in models.items():
        fit = model.fit(cov_type="HC0")
        assert found[name].value == approx(fit.params[-1], rel=1e-6)
        assert found[name].variance ** 0.5 == approx(factor * fit.bse[-1], rel=1e-3)


def test_separated_classes_have_no_calibration_slope():
    found = calibration_of(dataset(label=np.arange(6) > 2, score=np.arange(1, 7) / 7))
    assert "do not overlap" in found["calibration_slope"].reason


def test_the_ece_is_the_mean_gap_over_deciles():
    label, score, _ = scored(0, digits=9)
    gaps = (label - score)[np.argsort(score)].reshape(10, -1).mean(axis=1)
    assert calibration_of(dataset(label=label, score=score))["ece"].value == approx(np.abs(gaps).mean())


def errors_of(data):
    labels = Ordered.of(data.rows["label"].copy(), data.rows.weight)
    return Errors(data, lambda rows: rows["predicted"], labels).estimates()


def wape(label, predicted, sample_weight):
    return 100 * (sample_weight @ np.abs(label - predicted)) / (sample_weight @ np.abs(label))


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("mae", metrics.mean_absolute_error),
        ("mse", metrics.mean_squared_error),
        ("rmse", metrics.root_mean_squared_error),
        ("r2", metrics.r2_score),
        ("mape", lambda *columns, **weight: 100 * metrics.mean_absolute_percentage_error(*columns, **weight)),
        ("bias", lambda label, predicted, sample_weight: np.average(label - predicted, weights=sample_weight)),
        ("wape", wape),
    ],
)
def test_figures_of_errors(name, reference):
    rng = np.random.default_rng(0)
    predicted, weight = rng.normal(50, 10, ROWS), rng.uniform(0.5, 2, ROWS)
    label = predicted + rng.normal(1, 4, ROWS)
    data = dataset(label=label, predicted=predicted, weight=weight)
    assert_matches(errors_of(data)[name], data, partial(reference, label, predicted), small_sample_factor(kish(weight)))


def test_the_median_error_is_bounded_by_order_statistics():
    found = errors_of(dataset(label=np.arange(1.0, 101), predicted=np.zeros(100)))["median_ae"]
    assert (found.value, found.bounds(1.96 * found.variance**0.5)) == (50.5, (41, 60))


def test_a_function_may_have_thousands_of_parts():
    part = Estimate(1.0, lambda rows: rows["label"] * 1.0)
    total = linear(3000.0, [part] * 3000, [1.0] * 3000)
    assert total.influence(Rows({"label": np.array([0, 1])})).tolist() == [0, 3000]
