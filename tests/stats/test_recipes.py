"""The merits that threshold searches maximise, against scikit-learn's figures."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from evalreport.data.ordered import ScoresByClass
from evalreport.stats.thresholds import recipes
from evalreport.stats.thresholds.sweep import Prices, Sweep


def g_mean(label, flagged, sample_weight):
    return np.sqrt(metrics.recall_score(label, flagged, average=None, sample_weight=sample_weight).prod())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (partial(recipes.f_beta, 0.5), partial(metrics.fbeta_score, beta=0.5)),
        (partial(recipes.f_beta, 2), partial(metrics.fbeta_score, beta=2)),
        (recipes.mcc, metrics.matthews_corrcoef),
        (recipes.kappa, metrics.cohen_kappa_score),
        (recipes.g_mean, g_mean),
    ],
)
def test_a_merit_is_the_figure_that_it_names(ours, theirs):
    rng = np.random.default_rng(0)
    score, weight, cuts = rng.random(300), rng.lognormal(size=300), np.array([0, 0.2, 0.5, 0.9, np.inf])
    label = rng.random(300) < score**2
    sweep = Sweep.at(cuts, ScoresByClass.of(label, score, weight), Prices(0, 0))
    assert ours(sweep) == pytest.approx([theirs(label, score >= cut, sample_weight=weight) for cut in cuts], abs=1e-9)
