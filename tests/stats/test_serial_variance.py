import numpy as np
import pytest
from support import close

from evalreport.core.metrics import MetricSpec, loss, signed
from evalreport.data.rows import InMemory, Rows
from evalreport.stats.estimate import Estimate
from evalreport.stats.influence_sums import influence_sums
from evalreport.stats.intervals import with_interval
from evalreport.stats.serial_variance import Variance, backtest_variance


def rows_of(values, overlap=0):
    """From a line for each series, and a column for each window."""
    series, windows = (index.ravel() for index in np.indices(values.shape))
    return Rows({"label": values.ravel(), "unit": series, "window": windows, "overlap": np.full(values.size, overlap)})


def variance_of(*batches, overlap=0, between=None):
    estimate = Estimate(0.0, lambda rows: rows["label"])
    first, *others = (influence_sums([estimate], rows_of(batch, overlap))[0] for batch in batches)
    sums = sum(others, first)
    return backtest_variance(sums.windows, sums.row_squares, sums.units, between)


def interval_of_mean(values, spec):
    mean = float(values.mean())
    estimate = Estimate(mean, lambda rows: (rows["label"] - mean) / values.size, size=values.size)
    return with_interval(estimate, InMemory(rows_of(values)), spec)


def test_few_separate_windows_give_the_variance_of_clusters():
    influences = np.random.default_rng(0).normal(size=(7, 3))
    found = variance_of(influences[:3], influences[3:])
    assert (found.value, found.df) == (close(3 * influences.sum(axis=0).var(ddof=1)), 2)


def test_the_variance_of_overlapping_sums_is_unbiased():
    rng = np.random.default_rng(0)
    samples = [np.convolve(rng.normal(size=15), np.ones(4), "valid") for _ in range(2_000)]
    estimated = np.mean([variance_of(sample[None], overlap=3).value for sample in samples])
    exact = np.sum(np.convolve(np.ones(12), np.ones(4)) ** 2)
    assert estimated == pytest.approx(exact, rel=0.08)


def test_copies_of_a_series_count_as_that_one_series():
    series = np.random.default_rng(0).normal(size=5)
    found = variance_of(np.tile(series, (12, 1)), between=Variance(1e-30, 11))
    assert (found.value, found.df) == (close(12**2 * 5 * series.var(ddof=1)), close(4))


def test_lasting_differences_between_series_add_to_the_variance_of_time():
    rng = np.random.default_rng(0)
    shocks, levels = rng.normal(size=5), rng.normal(size=(12, 1))
    found = variance_of(shocks + levels, between=Variance(3.0, 11))
    assert found.value == close(3 + 12**2 * 5 * shocks.var(ddof=1))
    assert 4 < found.df < 11


@pytest.mark.parametrize(("windows", "shared"), [(2, 0), (2, 0.1), (3, 0), (3, 0.1), (6, 0), (6, 0.1), (6, 0.6)])
def test_the_interval_of_a_mean_covers_however_much_the_series_share(windows, shared):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1_500):
        errors = np.sqrt(shared) * rng.normal(size=windows) + np.sqrt(1 - shared) * rng.normal(size=(30, windows))
        found = interval_of_mean(errors, signed("bias", 0, "predictions"))
        covered += found.low <= 0 <= found.high
    assert 0.93 < covered / 1_500 < 0.975


@pytest.mark.parametrize(("series", "shared"), [(1, 0), (30, 0), (30, 0.5)])
def test_the_interval_of_a_skewed_loss_covers(series, shared):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1_500):
        errors = np.sqrt(shared) * rng.normal(size=12) + np.sqrt(1 - shared) * rng.normal(size=(series, 12))
        found = interval_of_mean(errors**2, loss("MSE", "predictions"))
        covered += found.low <= 1 <= found.high
    assert 0.925 < covered / 1_500 < 0.975


def test_a_bands_coverage_allows_for_a_shared_shock_that_the_windows_do_not_show():
    is_held = np.random.default_rng(0).random((30, 6)) < 0.8
    found = interval_of_mean(is_held.astype(float), MetricSpec("coverage", 0, "labels"))
    assert found.value - found.low > 1.5 * (found.high - found.value)


def test_a_long_lower_arm_of_a_loss_stays_above_zero():
    losses = np.array([1.0, 3.0, 2.5]) * np.ones((12, 1))
    losses[0, 0] = -15  # as a ratio's influences may be, they are skewed downwards
    found = interval_of_mean(losses, loss("relative MAE", "predictions"))
    assert 0 < found.low < found.value / 10
