"""How the classes' AUCs covary in a table so large that a sample of its rows tells."""

import numpy as np
import pytest
from scipy.special import expit, softmax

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


@pytest.mark.parametrize("kind", ["a tree's few scores", "rare labels that go together"])
def test_so_it_does_for_label_sets(kind):
    rng, rows = np.random.default_rng(1), 150_000
    if kind == "a tree's few scores":
        logits = rng.normal(size=(4, 5))[rng.integers(4, size=rows)]
    else:
        logits = rng.normal(size=(rows, 3))[:, [0, 1, 2, 2, 2]] + np.array([0, 0, -7, -7, -7])
    arrays = {"label": rng.random((rows, 2))[:, [0, 0, 1, 1, 1]] < expit(logits), "proba": expit(logits)}
    sampled, whole = (audit(**arrays, entity=entity).overall() for entity in (None, np.arange(rows)))
    for name in ("roc_auc_macro", "roc_auc_weighted", "roc_auc_micro", "average_precision_macro"):
        assert sampled[name].high - sampled[name].low == pytest.approx(whole[name].high - whole[name].low, rel=0.04)
