"""How the classes' AUCs covary in a table so large that a sample of its rows tells."""

import numpy as np
import pytest
from scipy.special import softmax

from evalreport import audit


@pytest.mark.parametrize("kind", ["a tree's few scores", "a rare class"])
def test_the_sample_gives_the_interval_of_all_the_rows(kind):
    """Entities of one row each change nothing, but have every row's influence summed."""
    rng, rows = np.random.default_rng(1), 400_000
    if kind == "a rare class":
        logits = rng.normal(size=(rows, 3)) + np.array([0, 0, -8])
    else:
        logits = rng.normal(size=(3, 3))[rng.integers(3, size=rows)]
    arrays = {"label": (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), "proba": softmax(logits, axis=1)}
    sampled, whole = (audit(**arrays, entity=entity).figure("roc_auc_macro") for entity in (None, np.arange(rows)))
    assert sampled.high - sampled.low == pytest.approx(whole.high - whole.low, rel=0.02)
