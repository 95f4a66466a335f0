"""The interval of a macro average, against Wilson's and in simulation."""

import numpy as np
import pytest
from scipy.stats import binomtest
from support import close

from evalreport import audit
from evalreport.data.confusion import Confusion
from evalreport.data.rows import InMemory, Rows
from evalreport.stats.counts import Counts
from evalreport.stats.distributions import Z95
from evalreport.stats.intervals import with_interval
from evalreport.stats.macro_average import ClassFigures
from evalreport.tasks.multilabel.averages import of_rates


@pytest.mark.parametrize(
    ("classes", "rows", "hits", "tolerance"), [(1, 12, 11, 1e-6), (1, 3, 0, 1e-6), (5, 400, 360, 1e-4)]
)
def test_one_class_or_even_ones_get_wilsons_interval(classes, rows, hits, tolerance):
    share, variance = hits / rows, hits * (rows - hits) / rows**3
    figures = ClassFigures(*(np.full(classes, float(value)) for value in (share, variance, rows)))
    expected = binomtest(classes * hits, classes * rows).proportion_ci(method="wilson")
    assert figures.bounds(variance / classes, 1, Z95) == close(tuple(expected), tolerance)


@pytest.mark.parametrize("name", ["recall", "precision", "f1"])
@pytest.mark.parametrize("class_rows", [[150, 100, 46, 4], [4] * 40], ids=["one rare class", "many small classes"])
def test_it_covers_where_classes_are_nearly_empty(name, class_rows):
    rng, classes, rows = np.random.default_rng(0), len(class_rows), sum(class_rows)
    shares = np.array(class_rows) / rows
    cells = shares[:, None] * (0.75 * np.eye(classes) + 0.25 * shares)  # so that the three rates are the same
    truths, covered = cells.diagonal() / shares, []
    for _ in range(400):
        label, predicted = np.divmod(rng.choice(classes**2, rows, p=cells.ravel()), classes)
        estimate = Counts(Confusion.of(classes, label, predicted), lambda rows: rows["guess"]).average(name, False)
        figure = with_interval(estimate, InMemory(Rows({"label": label, "guess": predicted})))
        covered.append(figure.low <= np.delete(truths, list(estimate.left_out)).mean() <= figure.high)
    assert 0.93 <= np.mean(covered) < 0.995


def test_a_class_of_two_rows_leaves_the_averages_in_doubt_and_the_baseline_not():
    label = np.repeat([0, 1, 2], [500, 500, 2])
    noisy = np.eye(3)[label] + np.random.default_rng(0).random((len(label), 3)) * [1.02, 1.02, 0.1]
    result = audit(label=label, proba=noisy / noisy.sum(axis=1, keepdims=True))
    assert result.figure("balanced_accuracy").low < 0.8
    assert result.figure("roc_auc_macro").low < 0.9
    baseline = result.figure("balanced_accuracy", model="baseline:majority")
    assert (baseline.low, baseline.high) == close((1 / 3, 1 / 3))


def test_entities_widen_a_perfect_score():
    label = np.resize([0, 1, 2], 600)
    arrays = {"label": label, "prediction": label, "task": "multiclass"}
    assert audit(**arrays).figure("f1_macro").low > 0.99
    assert audit(**arrays, entity=np.arange(600) // 60).figure("f1_macro").low < 0.8


def test_the_difference_of_two_models_covers_where_labels_are_nearly_empty():
    rng, covered = np.random.default_rng(0), []
    shares, recalls = np.array([0.3, 0.2, 0.01, 0.01, 0.01, 0.01]), {"a": 0.3, "b": 0.2}
    truth = np.subtract(*(2 * recall / (1 + recall) for recall in recalls.values()))  # neither has a false alarm
    for _ in range(200):
        label, draw = rng.random((len(shares), 200)) < shares[:, None], rng.random((len(shares), 200))
        columns = {f"label{code}": flags for code, flags in enumerate(label)} | {"label": label[0]}
        first, second = (macro_f1(label, label & (draw < recall)) for recall in recalls.values())
        figure = with_interval(first - second, InMemory(Rows(columns)))
        covered.append(figure.low <= truth <= figure.high)
    assert np.mean(covered) >= 0.9


def macro_f1(label, predicted):
    """From a line of flags for each label."""
    counts = [
        Counts(Confusion.of(2, label[code], flags), lambda _, flags=flags: flags, f"label{code}")
        for code, flags in enumerate(predicted)
    ]
    return of_rates(counts)["f1_macro"]
