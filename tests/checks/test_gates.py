"""Gates that could be read in a way that always holds."""

import polars as pl
import pytest
from support import table

from evalreport import InputError, audit


def test_a_models_name_may_end_like_a_margin():
    frame = table().rename({"y_score": "xgb-2"}).with_columns(xgb=pl.col("xgb-2").shuffle(0))
    gates = ["roc_auc>=model:xgb-2", "roc_auc>=model:xgb-2-0.9"]
    assert [gate.passed for gate in audit(frame, score=["xgb", "xgb-2"], require=gates).gates] == [False, True]


def test_a_ceiling_over_a_shares_range_is_refused():
    with pytest.raises(InputError, match=r"could never fail.*5% or 0\.05"):
        audit(table(), require="selection_rate<=5")
    assert [gate.passed for gate in audit(table(), require=["selection_rate<=5%", "log_loss<5"]).gates] == [False, True]
