"""The recipes by which people search for a threshold, each as a merit that is highest at the cut it picks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.core.messages import Text, say
from evalreport.data.rows import Array
from evalreport.stats.thresholds.sweep import NO_CONSTRAINTS, Constraints, Sweep


@dataclass(frozen=True)
class Recipe:
    """`share` is a judgement of how much of all tuning uses it. A match with a rare recipe is weaker evidence."""

    name: Text
    share: float
    merit: Callable[[Sweep], Array]  # not finite where a cut is not allowed
    is_figure: bool = True  # the merit is a figure that people report, so tuning flatters it


def f_beta(beta: float, sweep: Sweep) -> Array:
    return (1 + beta**2) * sweep.tp / (beta**2 * sweep.positives + sweep.tp + sweep.fp)


def g_mean(sweep: Sweep) -> Array:
    return np.sqrt(np.abs(sweep.recall * (1 - sweep.fpr)))


def mcc(sweep: Sweep) -> Array:
    prevalence, flagged = sweep.positives / (sweep.positives + sweep.negatives), sweep.flagged
    spread = flagged * (1 - flagged)
    ratio = prevalence * (1 - prevalence) / np.where(spread > 0, spread, np.inf)
    return (sweep.recall - sweep.fpr) * np.sqrt(ratio)


def kappa(sweep: Sweep) -> Array:
    prevalence, flagged = sweep.positives / (sweep.positives + sweep.negatives), sweep.flagged
    disagreement = prevalence * (1 - flagged) + flagged * (1 - prevalence)
    return 1 - (1 - sweep.objective_value("accuracy")) / disagreement


def _saving(miss: float, alarm: float, sweep: Sweep) -> Array:
    return (miss * sweep.tp - alarm * sweep.fp) / (sweep.positives + sweep.negatives)


def _fewest_flagged(recall: float, sweep: Sweep) -> Array:
    return np.where(sweep.meets(Constraints(min_recall=recall)), -sweep.flagged, np.nan)


def _most_found_at_precision(precision: float, sweep: Sweep) -> Array:
    return np.where(sweep.meets(Constraints(min_precision=precision)), sweep.recall, np.nan)


def _most_found_at_specificity(specificity: float, sweep: Sweep) -> Array:
    return np.where(sweep.fpr <= 1 - specificity + 1e-12, sweep.recall, np.nan)


def declared(name: Text, objective: str, constraints: Constraints = NO_CONSTRAINTS) -> Recipe:
    """A search that the audit's own options describe, which makes it as likely as any."""
    return Recipe(
        name, 0.25, lambda sweep: np.where(sweep.meets(constraints), sweep.objective_value(objective), np.nan)
    )


_MISS_TO_ALARM = {(5, 1): 0.03, (10, 1): 0.03, (2, 1): 0.01, (3, 1): 0.01} | dict.fromkeys(
    [(4, 1), (20, 1), (50, 1), (100, 1), (1, 2), (1, 5), (1, 10)], 0.003
)
_RECALLS = dict.fromkeys([0.8, 0.9, 0.95], 0.03) | dict.fromkeys([0.7, 0.75, 0.85, 0.99], 0.003)
_PRECISIONS = dict.fromkeys([0.8, 0.9], 0.01) | dict.fromkeys([0.5, 0.6, 0.7, 0.75, 0.95], 0.003)
_SPECIFICITIES = dict.fromkeys([0.9, 0.95], 0.01) | dict.fromkeys([0.8, 0.99], 0.003)

RECIPES = (
    Recipe(say("F1"), 0.25, partial(f_beta, 1)),
    Recipe(say("Youden’s index (or balanced accuracy)"), 0.15, lambda sweep: sweep.objective_value("youden")),
    Recipe(say("accuracy"), 0.04, lambda sweep: sweep.objective_value("accuracy")),
    Recipe(say("the G-mean"), 0.04, g_mean),
    Recipe(say("F2"), 0.04, partial(f_beta, 2)),
    Recipe(say("MCC"), 0.04, mcc),
    Recipe(say("F0.5"), 0.015, partial(f_beta, 0.5)),
    Recipe(say("kappa"), 0.015, kappa),
    Recipe(say("nearness to the ROC curve’s corner"), 0.04, lambda s: -((1 - s.recall) ** 2) - s.fpr**2, False),
    Recipe(say("equal precision and recall"), 0.015, lambda s: -np.abs(s.precision - s.recall) / (s.tp > 0), False),
    Recipe(say("equal recall and specificity"), 0.015, lambda s: -np.abs(s.recall + s.fpr - 1), False),
    *(
        Recipe(
            say("the cost per row (a miss at {miss:int}, a false alarm at {alarm:int})", miss=miss, alarm=alarm),
            share,
            partial(_saving, miss, alarm),
        )
        for (miss, alarm), share in _MISS_TO_ALARM.items()
    ),
    *(
        Recipe(say("a recall of {target:pct}", target=target), share, partial(_fewest_flagged, target), False)
        for target, share in _RECALLS.items()
    ),
    *(
        Recipe(
            say("a precision of {target:pct}", target=target), share, partial(_most_found_at_precision, target), False
        )
        for target, share in _PRECISIONS.items()
    ),
    *(
        Recipe(
            say("a specificity of {target:pct}", target=target),
            share,
            partial(_most_found_at_specificity, target),
            False,
        )
        for target, share in _SPECIFICITIES.items()
    ),
)
