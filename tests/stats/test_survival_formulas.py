"""Concordance and censoring weights, against their definitions and against numerical derivatives."""

from dataclasses import replace

import numpy as np
import pytest

from evalreport.stats.censoring import FollowUp, Horizon
from evalreport.stats.concordance import pairs_of


def follow_up(rng, rows, times):
    duration, event = rng.integers(times, size=rows) * 1.0, rng.random(rows) < 0.6
    order = np.lexsort((~event, duration))
    return FollowUp(duration[order], event[order], rng.uniform(0.2, 2, rows))


@pytest.mark.parametrize(("rows", "times", "risks"), [(1, 1, 1), (2, 2, 2), (40, 1, 5), (90, 6, 4), (300, 900, 900)])
def test_pairs_are_those_of_the_definition(rows, times, risks):
    rng = np.random.default_rng(rows)
    one, risk = follow_up(rng, rows, times), rng.integers(risks, size=rows) * 1.0
    time, event = one.duration[:, None], one.event[:, None]
    is_first = event & ((time < time.T) | ((time == time.T) & ~event.T))
    credit = is_first * (np.sign(risk[:, None] - risk) + 1) / 2
    pairs = pairs_of(one.duration, one.event, np.unique(risk, return_inverse=True)[1], one.weight)
    assert pairs.comparable == pytest.approx((is_first | is_first.T) @ one.weight, abs=1e-9)
    assert pairs.concordant == pytest.approx((credit + credit.T) @ one.weight, abs=1e-9)


def test_the_weighted_share_of_cases_is_the_kaplan_meier_risk():
    one = follow_up(np.random.default_rng(0), 200, 10)
    hazards = [one.weight @ (one.event & (one.duration == t)) / (one.weight @ (one.duration >= t)) for t in range(7)]
    survival, horizon = np.prod(1 - np.array(hazards)), Horizon(one, 6)
    assert one.survival(np.array([6]))[0] == pytest.approx(survival)
    assert horizon.mean(horizon.is_case) == pytest.approx(1 - survival)


def test_an_influence_is_the_derivative_in_a_rows_weight():
    rng = np.random.default_rng(1)
    one, terms = follow_up(rng, 60, 8), rng.random(60)

    def mean(weight):
        return Horizon(FollowUp(one.duration, one.event, weight), 5).mean(terms)

    slopes = [(mean(one.weight + step) - mean(one.weight - step)) / 2e-6 for step in 1e-6 * np.eye(60)]
    assert Horizon(one, 5).influence_on_mean(terms) == pytest.approx(slopes, abs=1e-8)


@pytest.mark.parametrize(("times", "at"), [(8, 5), (8, 4.5), (1_000, 600), (8, 20), (8, -1)])
def test_pooled_rows_give_the_same_survival_to_any_part_of_the_rows(times, at):
    rng = np.random.default_rng(times)
    one = follow_up(rng, 200, times)
    pooled, joined = one.pooled(at)
    weight = one.weight * (rng.random(200) < 0.4)
    part, of_pooled = replace(one, weight=weight), replace(pooled, weight=np.bincount(joined, weight))
    assert len(pooled.weight) < 100
    assert of_pooled.survival(np.array(at)) == pytest.approx(part.survival(np.array(at)))
    assert Horizon(of_pooled, at).is_reached == Horizon(part, at).is_reached
