"""For each check of a multilabel audit, a table with its fault planted, or else its honest twin.

A maker takes a seed and whether to plant the fault, and gives the keywords of `audit`.
"""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve
from specimens.multilabel import matrices

ROWS, LABELS = 3000, 8
PARTITION = np.resize(["train", "validation", "test"], ROWS)
TEST = PARTITION == "test"
GRID = np.arange(1, 100) / 100


def best_cut(truths, scores):
    precision, recall, cuts = precision_recall_curve(truths, scores)
    return cuts[(precision * recall / np.maximum(precision + recall, 1e-12))[:-1].argmax()]


def best_on_grid(truths, scores, grid=GRID):
    flags = scores >= grid[:, None]
    return grid[((flags * truths).sum(axis=1) / (flags.sum(axis=1) + truths.sum())).argmax()]


def thresholds(search, truths, scores):
    return dict(enumerate(search(*pair) for pair in zip(truths.T, scores.T, strict=True)))


def _table(seed, rarest=0.05):
    truths, scores = matrices(seed, ROWS, LABELS, rarest)
    return {"label": truths, "proba": scores, "partition": PARTITION}


def _tuned(partition, search):
    def make(seed, is_planted):
        table, chooser = _table(seed), partition if is_planted else "validation"
        rows = chooser == PARTITION
        return table | {"threshold": thresholds(search, table["label"][rows], table["proba"][rows])}

    return make


def _rescored(faulty, honest=lambda scores: scores, **options):
    def make(seed, is_planted):
        table = _table(seed)
        return table | {"proba": (faulty if is_planted else honest)(table["proba"])} | options

    return make


def _last_label(change):
    return lambda scores: np.column_stack([scores[:, :-1], change(scores[:, -1])])


def _test_rows_reversed(scores):
    scores[TEST] = scores[TEST][::-1]
    return scores


def _hamming_claimed(seed, is_planted):
    table = _table(seed, rarest=0.01)
    truths, predicted = table["label"], table.pop("proba") >= 0.5
    claim = {"hamming_accuracy": f"{(truths == predicted)[TEST].mean():.3f}"}
    if not is_planted:
        claim["f1_macro"] = f"{f1_score(truths[TEST], predicted[TEST], average='macro'):.3f}"
    return table | {"prediction": predicted, "claim": claim}


def _last_label_kept_from_test(seed, is_planted):
    table = _table(seed, rarest=0.01)
    kept = ~(TEST & (table["label"][:, -1] == 1) & is_planted)
    return {name: values[kept] for name, values in table.items()}


def _recalibrated(seed, is_planted):
    table, rows = _table(seed), TEST if is_planted else PARTITION == "validation"
    pairs = zip(logit(table["proba"]).T[:, :, None], table["label"].T, strict=True)
    risks = [
        LogisticRegression().fit(logits[rows], truths[rows]).predict_proba(logits)[:, 1] for logits, truths in pairs
    ]
    return table | {"proba": np.column_stack(risks)}


def _copied(seed, is_planted):
    """The twin's scores are tied, so that they recur across the partitions too."""
    table = _table(seed) | {"id": np.arange(ROWS)}
    if not is_planted:
        return table | {"proba": table["proba"].round(3)}
    for values in (table["label"], table["proba"]):
        values[2:900:3] = values[0:900:3]
    return table


FAULTS = {
    ("threshold-on-test", "a search over the scores"): _tuned("test", best_cut),
    ("threshold-on-test", "a grid of hundredths"): _tuned("test", best_on_grid),
    ("threshold-on-train", "a search over the scores"): _tuned("train", best_cut),
    ("hamming-alone", "no other claim"): _hamming_claimed,
    ("labels-never-predicted", "scores under the cut"): _rescored(
        _last_label(lambda one: one.clip(0, 0.29)), threshold=0.3
    ),
    ("label-inverted", "one label"): _rescored(_last_label(lambda one: 1 - one), _last_label(lambda one: one[::-1])),
    ("misaligned-rows", "test rows reversed"): _rescored(_test_rows_reversed),
    ("miscalibrated", "positives weighted"): _rescored(lambda scores: expit(logit(scores) + 1)),
    ("miscalibrated", "too extreme"): _rescored(lambda scores: expit(2 * logit(scores))),
    ("labels-as-scores", "rounded to 0 and 1"): _rescored(np.round, lambda scores: scores.round(1)),
    ("scores-not-probabilities", "margins"): _rescored(logit),
    ("class-absent", "no test row has a label"): _last_label_kept_from_test,
    ("fitted-on-test", "Platt scaling"): _recalibrated,
    ("shared-rows", "copies with new ids"): _copied,
}
