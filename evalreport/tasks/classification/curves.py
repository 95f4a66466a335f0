"""The numbers behind any classifier's charts, thinned to what the eye can see. Each point still counts every row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.data.distinct import distinct
from evalreport.data.ordered import ScoresByClass
from evalreport.stats.calibration.figures import Calibration
from evalreport.stats.intervals import IntervalEstimate, wilson
from evalreport.stats.thresholds.sweep import Prices, Sweep

Columns = dict[str, Any]
_MOST_CURVES = 6
FREE = Prices(0, 0)  # for a sweep that needs only counts
# The quantiles of each class's scores at which a curve has a point: evenly, and ever finer towards the top.
CURVE_SHARES = np.concatenate([np.arange(0, 0.96, 0.025), 1 - 0.04 / 1.6 ** np.arange(12), [1]])


def roc_and_precision(scores: ScoresByClass) -> Columns:
    """The ROC, precision-recall and gains curves, from the highest threshold down."""
    cuts = distinct(np.concatenate([*(side.quantiles(CURVE_SHARES) for side in scores.sides), [np.inf]]))
    sweep = Sweep.at(cuts[::-1], scores, FREE)
    return {name: getattr(sweep, name).round(5) for name in ("fpr", "recall", "precision", "flagged")}


def reliability(calibration: Calibration, evaluation: Evaluation[Any]) -> Columns:
    """The share of events against the mean probability, by decile. A bin of under five rows is not shown."""
    bins = calibration.bins
    low, high = wilson(bins.observed, bins.size / evaluation["calibration_intercept"].design_effect)
    columns = {"predicted": bins.predicted, "observed": bins.observed, "low": low, "high": high}
    return {name: values[bins.size >= 5].round(5) for name, values in columns.items()}


def hardest(aucs: Mapping[int, IntervalEstimate]) -> list[int]:
    """The codes, in order, of the classes whose curves are shown: those of lowest ROC AUC."""
    defined = [code for code, auc in aucs.items() if auc]
    return sorted(sorted(defined, key=lambda code: aucs[code].value)[:_MOST_CURVES])
