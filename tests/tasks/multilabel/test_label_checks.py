"""Each check of a multilabel audit, on a planted fault and on its honest twin."""

from functools import partial

import numpy as np
import pytest
from multilabel_faults import FAULTS, best_cut, best_on_grid, thresholds
from specimens.multilabel import matrices
from support import flagged, outcome

from evalreport import audit

ROWS = 2000
PARTITION = np.resize(["validation", "test"], ROWS)


@pytest.mark.parametrize("key", FAULTS, ids=" / ".join)
def test_a_planted_fault_is_named_alone_and_its_twin_passes(key):
    result = audit(**FAULTS[key](0, True))
    assert outcome(result, key[0]).status == "flagged"
    assert {alarm.id for alarm in result.alarms} <= {key[0], "too-few-events"}
    assert outcome(audit(**FAULTS[key](0, False)), key[0]).status == "passed"


def test_miscalibration_names_the_labels_and_shows_their_errors(tmp_path):
    truths, scores = matrices(0, ROWS)
    result = audit(label=truths, proba=scores ** [1, 0.4, 0.4, 1], classes=list("abcd"))
    seen = outcome(result, "miscalibrated").seen["text"]
    assert seen.startswith("The probabilities of “b” are too")
    assert "Also affected: “c”." in seen
    result.write(tmp_path / "report.html")
    assert "Calibration error of “b”" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("chosen_on", ["test", "validation"])
def test_thresholds_that_only_stored_predictions_show(chosen_on):
    truths, scores = matrices(0, ROWS, 10)
    rows = chosen_on == PARTITION
    cuts = [best_cut(*pair) for pair in zip(truths[rows].T, scores[rows].T, strict=True)]
    result = audit(label=truths, proba=scores, partition=PARTITION, prediction=scores >= cuts)
    assert flagged(result) == ({"threshold-on-test"} if chosen_on == "test" else set())


@pytest.mark.parametrize("chosen_on", ["test", "validation"])
def test_one_threshold_for_all_labels(chosen_on):
    truths, scores = matrices(1, ROWS)
    rows = chosen_on == PARTITION
    cut = best_cut(truths[rows].ravel(), scores[rows].ravel())
    result = audit(label=truths, proba=scores, partition=PARTITION, threshold=cut)
    assert ("threshold-on-test" in flagged(result)) == (chosen_on == "test")


def test_one_label_of_many_at_its_best_by_chance_is_no_finding():
    truths, scores = matrices(2, ROWS, 20)
    cuts = dict.fromkeys(range(20), 0.41) | {0: best_on_grid(truths[1::2, 0], scores[1::2, 0])}
    assert "threshold-on-test" not in flagged(audit(label=truths, proba=scores, partition=PARTITION, threshold=cuts))


@pytest.mark.parametrize("chosen_on", ["test", "validation"])
def test_round_thresholds_from_a_grid_of_twentieths(chosen_on):
    truths, scores = matrices(3, ROWS, 20)
    rows = chosen_on == PARTITION
    cuts = thresholds(partial(best_on_grid, grid=np.arange(1, 20) / 20), truths[rows], scores[rows])
    result = audit(label=truths, proba=scores, partition=PARTITION, threshold=cuts)
    assert ("threshold-on-test" in flagged(result)) == (chosen_on == "test")


def test_hamming_accuracy_alone_on_sparse_labels():
    truths, scores = matrices(0, ROWS, 8, rarest=0.01)
    predicted = scores >= 0.7
    arrays, accuracy = {"label": truths, "prediction": predicted}, f"{(truths == predicted).mean():.3f}"
    for name in ("hamming_accuracy", "accuracy"):
        result = audit(**arrays, claim={name: accuracy})
        assert (outcome(result, "hamming-alone").status, result.verdict) == ("flagged", "fail")
        assert "claim-mismatch" not in flagged(result)


def test_shuffled_scores_give_one_finding():
    truths, scores = matrices(0, ROWS)
    assert flagged(audit(label=truths, proba=scores[::-1])) == {"no-skill"}


def test_a_weak_slice_is_found_and_one_that_lacks_the_easy_label_is_not():
    truths, scores = matrices(0, 4000)
    region = np.resize(["north", "south"], 4000)
    truths[::2, 0] = 0
    scores[:, 0] = 0.2 + 0.6 * truths[:, 0]
    assert "weak-slice" not in flagged(audit(label=truths, proba=scores, slice=region))
    scores[::2] = scores[::2][::-1]
    assert "weak-slice" in flagged(audit(label=truths, proba=scores, slice=region))


def test_scores_that_nearly_give_the_labels_away_are_too_good():
    truths, _ = matrices(0, ROWS)
    scores = 1 / (1 + np.exp(2 - 4 * truths + np.random.default_rng(0).normal(size=truths.shape)))
    assert flagged(audit(label=truths, proba=scores)) == {"too-good"}
