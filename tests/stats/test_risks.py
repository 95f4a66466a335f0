"""The back-test's p-values and the smooth calibration curve, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from evalreport.stats.calibration.spline import fitted_curve
from evalreport.stats.logistic import Points
from evalreport.stats.rate_tests import Rate, jeffreys_p, p_of_excess, p_of_rate


@pytest.mark.parametrize(("events", "rows", "stated"), [(0, 50, 0.02), (12, 400, 0.015), (30, 30, 0.9)])
def test_jeffreys_p_is_the_beta_distribution_function(events, rows, stated):
    expected = stats.beta.cdf(stated, events + 0.5, rows - events + 0.5)
    assert jeffreys_p(Rate(events / rows, rows), stated) == pytest.approx(expected)


def test_the_tests_of_rates_are_g_tests():
    one = stats.power_divergence([30, 170], [20, 180], lambda_=0).pvalue
    two = stats.chi2_contingency([[30, 170], [25, 275]], correction=False, lambda_=0).pvalue
    assert p_of_rate(Rate(0.15, 200), 0.1) == pytest.approx(one)
    assert p_of_excess(Rate(0.15, 200), Rate(25 / 300, 300)) == pytest.approx(two / 2)
    assert p_of_excess(Rate(25 / 300, 300), Rate(0.15, 200)) == pytest.approx(1 - two / 2)


def sample(rng, rows):
    logits = rng.normal(-1, 1.5, rows)
    label = rng.random(rows) < expit(logits + 0.1 * logits**2)
    return Points(logits, label.astype(float), np.ones(rows), np.ones(rows))


def test_the_curve_is_a_logistic_fit_of_a_natural_spline():
    points = sample(np.random.default_rng(0), 4_000)
    curve = fitted_curve(points, 1_000)
    spline = CubicSpline(curve.knots, np.eye(len(curve.knots)), bc_type="natural")

    def basis(logits):
        inside = logits.clip(curve.knots[0], curve.knots[-1])
        return spline(inside) + spline(inside, 1) * (logits - inside)[:, None]

    reference = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-9).fit(basis(points.logit), points.label)
    grid = np.linspace(-5, 3, 9)
    assert curve.risk(grid) == pytest.approx(reference.predict_proba(basis(grid))[:, 1], abs=0.003)


def test_the_band_covers_the_true_risk():
    rng, grid = np.random.default_rng(1), np.linspace(-3, 1, 5)
    truth = expit(grid + 0.1 * grid**2)
    bands = [fitted_curve(sample(rng, 600), 200).band(grid) for _ in range(200)]
    assert 0.93 <= np.mean([(low <= truth) & (truth <= high) for low, high in bands]) <= 0.97
