"""How two partitions differ, in their labels or in a model's outputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.targets import Target
from evalreport.core.messages import Text, say
from evalreport.core.metrics import MetricSpec
from evalreport.data.moments import Moments
from evalreport.data.ordered import Ordered, ScoresByClass
from evalreport.data.rows import Array, Dataset, Rows
from evalreport.stats.distributions import NORMAL, p_above_zero
from evalreport.stats.drift import largest_gap
from evalreport.stats.estimate import Estimate, Influence, mean_of
from evalreport.stats.intervals import IntervalEstimate, with_interval

_SHARE = MetricSpec("", 0, "labels")
_CLOSE_FIT = 0.9  # the train rows' loss against the test rows'


@dataclass(frozen=True)
class Shift:
    of_labels: bool  # else of the model's outputs
    change: Text  # a clause that says what changed
    distance: float  # Kolmogorov and Smirnov's for numbers, and total variation for classes
    p: float
    odds_ratio: float = 1.0  # of the prevalence, where there is one
    explained_by: tuple[str, ...] = ()  # the checks that would name its cause
    may_be_resampled: bool = False  # the earlier rows' classes may have been evened out on purpose


def inverse_size(data: Dataset, size: float, marked: Influence, share: float) -> float:
    """One over the effective number of rows behind the share that is `marked`, allowing for entities."""
    spread = Estimate(share, lambda rows: marked(rows) - share, 1.0)
    return with_interval(spread, data, _SHARE).design_effect / size


def shift_of_numbers(pair: Sequence[Dataset], values: Sequence[Ordered | ScoresByClass], key: str, what: str) -> Shift:
    """The two-sample Kolmogorov-Smirnov test of a column, whose sorted `values` are given. `what` names it."""
    distance, point = largest_gap(*values)
    inverse = sum(
        inverse_size(data, part.size, lambda rows: rows[key] <= point, float(part.at_most(point)) / part.weight)
        for data, part in zip(pair, values, strict=True)
    )
    change = say("the {what:word} differ by a KS distance of {distance}", what=what, distance=round(distance, 2))
    return Shift(key == "label", change, distance, 2 * math.exp(-2 * distance**2 / inverse))


def shifts_since_fit(
    train: Evaluation[Any], test: Evaluation[Any], targets: Sequence[Target], whole: Sequence[Shift]
) -> list[Shift]:
    """The shifts in a model's outputs that fitting its train rows closely cannot explain.

    A close fit pulls the train rows' outputs toward their labels. That spreads them out and leaves their mean, so the
    means can always be compared. The shifts of the `whole` distribution count only where the fit is not close.
    """
    found = [_shift_of_means(train.data, test.data, target) for target in targets if target.mean_name]
    return found if _fits_closely(train, test) else [*found, *whole]


def _fits_closely(train: Evaluation[Any], test: Evaluation[Any]) -> bool:
    for name in ("brier", "mae"):
        if train[name] and test[name]:
            return train[name].value < _CLOSE_FIT * test[name].value
    for name in ("roc_auc", "accuracy"):
        if train[name] and test[name]:
            return 1 - train[name].value < _CLOSE_FIT * (1 - test[name].value) or train[name].value == 1
    return True


@dataclass(frozen=True)
class _Level:
    mean: IntervalEstimate
    deviation: float  # the standard deviation


def _level(data: Dataset, output: Influence) -> _Level:
    def terms(rows: Rows) -> dict[str, Array]:
        values = output(rows)
        return {"output": values, "square": values * values}

    moments = data.reduce(lambda rows: Moments.of(rows, terms))
    variance = max(0.0, moments.mean("square") - moments.mean("output") ** 2)
    return _Level(with_interval(mean_of(moments, terms, "output"), data), math.sqrt(variance))


def _shift_of_means(first: Dataset, second: Dataset, target: Target) -> Shift:
    """Welch's test. The distance is the KS distance of two normal distributions that lie as far apart."""
    before, after = _level(first, target.output), _level(second, target.output)
    gap, deviation = abs(after.mean.value - before.mean.value), max(before.deviation, after.deviation)
    error, df = math.hypot(before.mean.error, after.mean.error), min(before.mean.df, after.mean.df)
    change = say(
        "{what} goes from {before} to {after}", what=target.mean_name, before=before.mean.value, after=after.mean.value
    )
    if not (deviation > 0 and error > 0):
        return Shift(False, change, 0.0, 1.0)
    return Shift(False, change, 2 * NORMAL.cdf(gap / deviation / 2) - 1, 2 * p_above_zero(gap, error, df))
