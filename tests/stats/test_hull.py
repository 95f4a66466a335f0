"""The upper hull against a search of every point."""

import numpy as np
import pytest

from evalreport.stats.thresholds.hull import upper_hull


@pytest.mark.parametrize("size", [1, 2, 500])
def test_the_best_point_at_any_price_is_a_corner(size):
    x, y = np.random.default_rng(0).integers(0, 3, (2, size)).cumsum(axis=1)
    corners = upper_hull(x, y)
    assert len(corners) < 30
    for price in np.geomspace(0.01, 100, 200):
        assert (y - price * x)[corners].max() == pytest.approx((y - price * x).max())
