"""How a model has moved since its development, for which the train rows stand."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalreport.core.messages import word
from evalreport.data.rows import Array
from evalreport.stats.drift import band_weights, deciles, psi_terms
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import IntervalEstimate, gap_between
from evalreport.tasks.binary.risks.groups import Evaluated
from evalreport.tasks.binary.thresholds.choice import Thresholds
from evalreport.tasks.classification.curves import Columns

NO_TRAIN_ROWS = word("there are no train rows to compare with")
_LEAST_TRAIN_ROWS = 100  # the deciles of fewer come near to listing their scores


def with_gini_change(partitions: Mapping[str, Evaluated]) -> dict[str, Evaluated]:
    """Gives each partition `gini_change`: its Gini minus that of the train rows."""
    train = partitions.get("train")
    return {
        name: replace(evaluation, figures={**evaluation.figures, "gini_change": _gini_change(train, evaluation)})
        for name, evaluation in partitions.items()
    }


def _gini_change(train: Evaluated | None, later: Evaluated) -> IntervalEstimate:
    if train is None:
        return IntervalEstimate(undefined(NO_TRAIN_ROWS))
    if later is train:
        return IntervalEstimate(undefined(word("these are the train rows")))
    before, after = train["gini"], later["gini"]
    if not (before and after):
        return before if after else after
    bound = (before.estimate.error_bound or 0) + (after.estimate.error_bound or 0)
    return IntervalEstimate(
        Estimate(after.value - before.value, error_bound=bound or None), *gap_between(after, before)
    )


def psi_by_band(thresholds: Thresholds) -> Columns | None:
    """The train and test rows' shares in each decile of the train scores, from the lowest risk up, and its PSI.

    `edge` is the score at a band's risky end. The last band has none.
    """
    table, scores = thresholds.table, thresholds.partition_scores
    test = table.eval_partition
    if test == "train" or len(table.partitions.get("train", ())) < _LEAST_TRAIN_ROWS:
        return None
    edges = deciles(scores["train"])
    before, after = band_weights(scores["train"], edges, scores[test], table.partitions[test], thresholds.column)
    columns = {
        "edge": np.append(_shortened(thresholds.scale.sign * edges), np.nan),
        "train": (before / before.sum()).round(6),
        "test": (after / after.sum()).round(6),
        "psi": psi_terms(before, after).round(8),
    }
    return {name: values[before + after > 0] for name, values in columns.items()}


def _shortened(edges: Array) -> list[float]:
    """To the fewest significant digits, from three, that tell them apart."""
    for digits in range(3, 18):
        rounded = [float(f"{edge:.{digits}g}") for edge in edges]
        if len(set(rounded)) == len(edges):
            break
    return rounded
