"""The quick ways that large tables take give what the plain ways do."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from evalreport.data.confusion import Confusion
from evalreport.data.distinct import distinct, numbered
from evalreport.data.moments import Moments
from evalreport.data.ordered import ScoresByClass
from evalreport.data.rows import Rows
from evalreport.data.search import EdgeIndex, positions_in
from evalreport.stats.counts import Counts
from evalreport.stats.distributions import at_most
from evalreport.stats.estimate import Estimate
from evalreport.stats.influence_sums import influence_sums


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("units", [0, 20, 150])
def test_a_tally_of_cells_sums_influences_as_the_rows_do(classes, weighted, units):
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(classes, size=600) for name in ("label", "predicted")}
    columns |= {"unit": rng.integers(units, size=600)} if units else {}
    rows = Rows(columns | ({"weight": rng.integers(3, size=600) / 2} if weighted else {}))
    confusion = Confusion.of(classes, rows["label"], rows["predicted"], rows.weight)
    counts = Counts(confusion, lambda rows: rows["predicted"])
    estimates = [*counts.overall().values(), counts.rate("f1", 1), counts.rate("recall", 0), counts.false_rate(1, "")]
    constant = Counts(confusion.always(1), lambda rows: np.ones(len(rows), int))
    estimates += [constant.accuracy(), constant.rate("precision", 1), counts.accuracy() - counts.kappa()]
    estimates += [counts.accuracy().scaled(3) - constant.accuracy()]
    row_by_row = [replace(one, influence=lambda rows, one=one: one.influence(rows)) for one in estimates]

    for found, expected in zip(influence_sums(estimates, rows), influence_sums(row_by_row, rows), strict=True):
        for name in ("row_squares", "squares", "cubes", "fourth_powers", "rows", "units"):
            assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=1e-9, abs=1e-18), name


@pytest.mark.parametrize("edges", [0, 9, 500, 50_000])
def test_positions_are_those_of_a_binary_search(edges):
    rng = np.random.default_rng(edges)
    ascending = np.sort(rng.normal(size=edges).round(4))
    values = np.concatenate([rng.normal(size=30_000), ascending, [np.inf, -np.inf, np.nan, 0.0, -0.0]])
    assert np.array_equal(positions_in(ascending, values), ascending.searchsorted(values))


@pytest.mark.parametrize("power", [0, 1, 15])
def test_an_index_finds_the_same_positions_however_the_edges_crowd(power):
    rng = np.random.default_rng(power)
    index = EdgeIndex(np.sort(rng.normal(size=70_000) ** power))
    for size in (1_000, 50_000, 50_000):
        values = np.concatenate([rng.normal(size=size) ** power, index.edges[::99], [np.inf, -np.inf, 1e9, -1e9]])
        assert np.array_equal(index.positions(values), index.edges.searchsorted(values))


def test_moments_of_many_rows_hold_every_product():
    label, weight = np.random.default_rng(0).random((2, 100_000))
    found = Moments.of(Rows({"label": label, "weight": weight}), lambda rows: {"square": rows["label"] ** 2})
    terms = np.array([weight, weight * label**2])
    assert found.products == pytest.approx(terms @ terms.T)


def test_the_influence_of_a_difference_is_the_difference_of_the_influences():
    label, first, second = np.random.default_rng(0).integers(3, size=(3, 500))
    rows = Rows({"label": label, "first": first, "second": second})
    one, other = (
        Counts(Confusion.of(3, label, rows[key]), lambda rows, key=key: rows[key]).mcc() for key in ("first", "second")
    )
    assert (one.scaled(2) - other).influence(rows) == pytest.approx(2 * one.influence(rows) - other.influence(rows))


@pytest.mark.parametrize(("low", "high"), [(-100, 100), (5, 60_000), (-(2**63), 2**63 - 1), (2**62, 2**62 + 10**7)])
@pytest.mark.parametrize("rows", [0, 1, 70_000])
def test_distinct_keys_and_their_numbers_are_those_of_numpy(low, high, rows):
    rng = np.random.default_rng(rows)
    keys = rng.choice(rng.integers(low, high, 20_000, np.int8 if high == 100 else np.int64), rows)
    given, (values, numbers) = keys.copy(), np.unique(keys, return_inverse=True)
    assert np.array_equal(distinct(keys), values)
    assert np.array_equal(numbered(keys), numbers)
    assert np.array_equal(keys, given)


@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize("prevalence", [0, 0.001, 0.5])
def test_quantiles_of_many_scores_are_those_of_both_classes_merged(decimals, prevalence):
    rng = np.random.default_rng(0)
    score, shares = rng.normal(size=50_001).round(decimals), np.linspace(0, 1, 201)
    for weight in (None, rng.integers(4, size=len(score)) / 2):
        scores = ScoresByClass.of(rng.random(len(score)) < prevalence, score, weight)
        assert np.array_equal(scores.quantiles(shares), (scores.negative + scores.positive).quantiles(shares))


@pytest.mark.parametrize("units", [50, 20_000, 150_000])
def test_influences_of_many_rows_are_summed_within_their_units(units):
    rng = np.random.default_rng(units)
    label, unit = rng.normal(size=150_000), rng.integers(units, size=150_000)
    [found] = influence_sums([Estimate(0.0, lambda rows: rows["label"])], Rows({"label": label, "unit": unit}))
    by_unit = np.bincount(unit, label)
    assert (found.squares, found.row_squares) == pytest.approx((by_unit @ by_unit, label @ label))
    assert found.units == len(np.unique(unit))


@pytest.mark.parametrize("trials", [0, 10, 100, 100_000])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_a_binomial_tail_is_scipys_however_far_out_it_lies(trials, share):
    for events in np.linspace(0, trials, 201).astype(int).tolist():
        assert at_most(events, trials, share) == pytest.approx(binom.cdf(events, trials, share), abs=1e-9)
