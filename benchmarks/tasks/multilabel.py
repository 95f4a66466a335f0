"""How often a multilabel audit's checks find their faults, and accuse honest models.

Run it as `python benchmarks/tasks/multilabel.py checks|real [RUNS]`. `benchmarks/intervals.py` measures its intervals.
"""

import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from evalreport import audit

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests"))

from multilabel_faults import FAULTS, best_cut, best_on_grid, thresholds  # noqa: E402

# A model that is judged honestly may still be poor, or have too few rows. Any other alarm is an accusation.
OF_QUALITY = {"miscalibrated", "labels-never-predicted", "no-skill", "overfit", "too-few-events", "too-good"}


def checks(runs):
    """Eight labels on 1,000 rows in each of three partitions."""
    for (id, fault), make in FAULTS.items():
        named, accused = (
            sum(id in {found.id for found in audit(**make(seed, is_planted)).findings} for seed in range(1, runs + 1))
            for is_planted in (True, False)
        )
        print(f"{id}, {fault}: named {named} of {runs} times, and on its honest twin {accused}")


def flights():
    """What goes wrong with New York's flights: six labels."""
    example = runpy.run_path(str(ROOT / "examples/disruptions/make_predictions.py"))
    return example["matrices"](example["flights"]())


def digits():
    """Which of the twelve inner pixels of a digit's last two rows are dark, from its upper half."""
    pixels = load_digits().data
    return pixels[:, :32], pixels[:, [*range(49, 55), *range(57, 63)]] > 4


def real(runs):
    """Models with thresholds from validation rows. Some tables lack those rows, and some have the train rows too."""
    models = [
        LogisticRegression(max_iter=300),
        DecisionTreeClassifier(min_samples_leaf=30, random_state=0),
        RandomForestClassifier(20, min_samples_leaf=5, random_state=0),
    ]
    for load in (flights, digits):
        features, labels = load()
        features = np.nan_to_num((features - np.nanmean(features, 0)) / (np.nanstd(features, 0) + 1e-9))
        accused, counts = 0, Counter()
        for run in range(runs):
            rng = np.random.default_rng([run, 1])
            chosen = rng.choice(len(labels), min(len(labels), 4500), replace=False)
            rows, truths = features[chosen], labels[chosen].astype(int)
            partition = np.resize(["train", "validation", "test"], len(chosen))
            train, validation, test = (partition == name for name in ("train", "validation", "test"))
            fits = (models[run % 3].fit(rows[train], one[train]) for one in truths.T)
            scores = np.column_stack([fit.predict_proba(rows)[:, 1] for fit in fits])
            cuts = thresholds((best_cut, best_on_grid)[run // 3 % 2], truths[validation], scores[validation])
            f1 = f1_score(truths[test], scores[test] >= list(cuts.values()), average="macro")
            shown = (test, ~train, slice(None))[run // 6 % 3]
            arrays = {"label": truths[shown], "proba": scores[shown], "partition": partition[shown]}
            result = audit(**arrays, threshold=cuts, claim={"f1_macro": f"{f1:.3f}", "hamming_loss": None})
            alarms = {alarm.id for alarm in result.alarms}
            accused += bool(alarms - OF_QUALITY)
            counts.update(alarms)
        print(f"{load.__name__}: {accused} of {runs} accused. All alarms: {dict(counts)}")


if __name__ == "__main__":
    {"checks": checks, "real": real}[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 100)
