"""Periods of times that are plain numbers."""

import numpy as np
import polars as pl
import pytest

import evalreport


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        (np.linspace(0, 1, 1_000), 10),
        (np.linspace(0, 0.9, 1_000), 10),
        (np.linspace(0.1, 0.9, 1_000), 10),
        (np.repeat([0, 1], 500), 2),
        (np.full(1_000, 0.5), 1),
    ],
)
def test_times_within_one_unit_are_cut_finer_unless_they_are_whole(times, periods):
    label, error = np.random.default_rng(0).normal(size=(2, 1_000))
    result = evalreport.audit(pl.DataFrame({"y_true": label, "y_pred": label + error, "t": times}), time="t")
    assert len(result.periods) == periods
