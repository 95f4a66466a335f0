"""Pools, over labels, the evidence that a partition's rows chose their thresholds.

Testing each label alone would accuse an honest model more often the more labels it has. Each label gives a likelihood
ratio instead, whose mean is near 1 or less where its cut is innocent. So is the mean of their product, which grows
where most labels were tuned, and of their average, which one blatant label lifts (Vovk and Wang, 2021).
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.core.messages import Text
from evalreport.tasks.binary.tuning.evidence import Tuning
from evalreport.tasks.classification.checks.labels_as_scores import are_hard
from evalreport.tasks.multilabel.thresholds import LabelThresholds

_UNTRACED = 0.2  # the share of tuned labels whose search is none of those that are repeated
_UNSEEN_ROWS = 3.0  # the prior odds that validation rows were merely left out of a table that has none
_LARGEST_LOG = 100.0


@dataclass(frozen=True)
class PooledMatch:
    doubt: float  # the odds of an innocent explanation
    matching: list[str]  # the labels whose thresholds point to the rows, the most telling first
    tried: int  # the labels with a threshold of the author's that is not simply 0.5
    recipe: Text | None  # the search that gives most of them


def pooled_match(labels: Sequence[LabelThresholds], partition: str) -> PooledMatch | None:
    """None where no label's threshold could tell."""
    if partition == labels[0].chooser == "train":  # out-of-fold rows may choose them
        return None
    tunings = {one.name: Tuning(one) for one in labels if _could_tell(one, partition)}
    tunings = {name: tuning for name, tuning in tunings.items() if not tuning.cut.is_conventional(None)}
    if not tunings:
        return None
    ratios = {name: tuning.likelihood_ratio(partition) for name, tuning in tunings.items()}
    log_product = sum(math.log(_UNTRACED + (1 - _UNTRACED) * ratio) for ratio in ratios.values())
    evidence = (math.exp(min(log_product, _LARGEST_LOG)) + statistics.fmean(ratios.values())) / 2
    prior = _UNSEEN_ROWS if labels[0].chooser in (None, partition) else 1.0
    matching = sorted((name for name in ratios if ratios[name] > 1), key=lambda name: -ratios[name])
    recipes = [hit.recipe.name for name in matching for hit in tunings[name].searches(partition).hits[:1]]
    commonest = max(recipes, key=recipes.count, default=None)
    return PooledMatch(prior / evidence if evidence else math.inf, matching, len(tunings), commonest)


def _could_tell(label: LabelThresholds, partition: str) -> bool:
    if not (label.is_deployed and label.used and label.partition_scores[partition].has_both):
        return False
    if label.used.source == "stored" and not (label.stored and label.stored.is_cut and label.stored.has_both):
        return False
    return not all(map(are_hard, label.partition_scores.values()))
