from itertools import product

import numpy as np
import pytest
from scipy.stats import sem

from evalreport.stats.subgroup_scan import BinnedColumn, Scan
from evalreport.stats.unit_sums import UnitSums


def test_the_scan_finds_what_trying_each_cell_finds():
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(2, 2_000))
    loss = rng.exponential(size=2_000) * np.where((codes[0] == 1) & (codes[1] == 3), 3, 1)
    columns = [BinnedColumn(one, np.eye(4, dtype=bool), np.zeros(4, bool)) for one in codes]
    worst = max(product(range(4), repeat=2), key=lambda cell: loss[(cell == codes.T).all(axis=1)].mean())
    assert Scan(loss, np.ones(2_000), 10).candidates(columns)[0].conditions == dict(enumerate(worst))


def test_a_mean_over_equal_units_has_the_error_of_their_means():
    values = np.random.default_rng(0).normal(size=(50, 4))
    units = np.repeat(np.arange(25), 4)
    first, second = (UnitSums.of({"x": half.ravel(), "n": np.ones(100)}, units) for half in np.split(values, 2))
    mean = (first + second).ratio("x", "n")
    assert (mean.value, mean.error) == pytest.approx((values.mean(), sem(values.mean(axis=1), ddof=0)))
