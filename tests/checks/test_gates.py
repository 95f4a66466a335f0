"""Gates as people write them. None may be read in a way that always holds."""

import polars as pl
import pytest
from specimens import ranking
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


def test_a_gate_and_a_look_up_name_a_k_as_claims_do():
    result = audit(ranking.table(0, 900), top_k=[5, 10], require=["ndcg@10>0.1", "ndcg_at_k[k=10]>0.1", "ndcg@7>0.999"])
    assert [gate.passed for gate in result.gates] == [True, True, False]
    assert result.gates[0].seen == result.gates[1].seen
    assert result.figure("ndcg@10") == result.figure("ndcg_at_k", k=10)


def test_a_gate_on_the_previous_run_asks_for_a_history():
    assert "--history" in audit(table(), require="auc>=previous").gates[0].seen["text"]
