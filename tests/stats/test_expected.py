"""The figures of cells, against scikit-learn on the rows."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from evalreport.stats.calibration.expected_figures import Cells, RiskCurve, figures_of_class
from evalreport.stats.distributions import at_least, at_most
from evalreport.stats.drift import quantile_distance


def test_figures_of_known_labels_are_the_usual_ones():
    rng = np.random.default_rng(0)
    score, weight = rng.integers(10, size=500).astype(float), rng.uniform(1, 3, 500)
    label, decided = rng.random(500) < score / 10, score > 5
    cells = Cells.of(np.arange(1.0, 10), score, decided, label, weight)
    found = figures_of_class(cells.weight, cells.events)
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(label, score, sample_weight=weight))
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        assert found[name] == pytest.approx(getattr(metrics, f"{name}_score")(label, decided, sample_weight=weight))


def test_the_curve_finds_a_bent_risk():
    rng, edges = np.random.default_rng(0), np.linspace(-3, 3, 25)
    score = rng.uniform(-3, 3, 100_000)
    risk = 0.1 + 0.8 * (score.clip(0, 2) / 2)
    cells, true = (Cells.of(edges, score, score > 1, events, None) for events in (rng.random(len(risk)) < risk, risk))
    assert np.abs(RiskCurve(cells).expected_events(cells) - true.events).max() < 0.04 * cells.weight.max()


def test_tails_and_distances():
    assert at_most(3, 40, 0.2) == pytest.approx(stats.binom.cdf(3, 40, 0.2))
    assert at_least(12, 40, 0.2) == pytest.approx(stats.binom.sf(11, 40, 0.2))
    quantiles = stats.norm.ppf(np.arange(1, 20) / 20)
    assert quantile_distance(quantiles, quantiles + 1) == pytest.approx(2 * stats.norm.cdf(0.5) - 1, abs=0.05)
