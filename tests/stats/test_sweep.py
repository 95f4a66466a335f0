"""The threshold sweep against a search of every cut, and the test for scores that stop at one."""

import numpy as np
import pytest
from pytest import approx
from samples import scored
from sklearn import metrics

from evalreport.data.moments import Extent
from evalreport.data.ordered import ScoresByClass
from evalreport.stats.thresholds.sweep import OBJECTIVES, Constraints, Prices, Sweep, best_cut
from evalreport.stats.thresholds.truncation import stops_at


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("min_recall", [None, 0.9])
@pytest.mark.parametrize("seed", range(2))
def test_the_best_cut_is_the_best_of_all(objective, min_recall, seed):
    label, score, weight = scored(seed)
    references = {
        "cost": lambda flagged: np.average(flagged * np.where(label, 3, -2), weights=weight),
        "f1": lambda flagged: metrics.f1_score(label, flagged, sample_weight=weight),
        "youden": lambda flagged: metrics.balanced_accuracy_score(label, flagged, sample_weight=weight, adjusted=True),
        "accuracy": lambda flagged: metrics.accuracy_score(label, flagged, sample_weight=weight),
    }
    expected = {
        cut: references[objective](score >= cut)
        for cut in [*np.unique(score), np.inf]
        if np.average(score[label] >= cut, weights=weight[label]) >= (min_recall or 0)
    }
    scores, prices = ScoresByClass.of(label, score, weight), Prices(negative=2, positive=-3)
    sweep = Sweep.at(Sweep.candidates(scores, prices, priced=True), scores, prices)
    values, allowed = sweep.objective_value(objective), sweep.meets(Constraints(min_recall))
    assert best_cut(sweep, values, allowed) == max(expected, key=expected.get)
    assert values[allowed].max() == approx(max(expected.values()))


def test_each_row_may_have_its_own_cost():
    label, score, cost = scored(0)
    cuts = np.unique(score)
    sweep = Sweep.at(cuts, ScoresByClass.of(label, score, cost=cost), Prices(None, None))
    assert sweep.tp_cost + sweep.fp_cost == approx([cost[score >= cut].sum() for cut in cuts])


@pytest.mark.parametrize(("shape", "stops"), [("cut off", True), ("thinning", False), ("continuing", False)])
@pytest.mark.parametrize("above", [True, False])
def test_scores_stop_at_a_cut_only_where_they_are_cut_off(shape, stops, above):
    rng = np.random.default_rng(0)
    score = {
        "cut off": rng.uniform(0.5, 1, 2_000),
        "thinning": rng.triangular(0.5, 1, 1, 2_000),
        "continuing": rng.uniform(0, 1, 2_000),
    }[shape]
    scores = ScoresByClass.of(rng.random(2_000) < 0.5, score if above else 1 - score)
    assert stops_at(scores, 0.5, Extent(0, 1), above, alpha=0.001) == stops
