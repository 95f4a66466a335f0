"""How well a binary classifier does on a group of rows, on measures that the group's base rate does not move."""

import math
from dataclasses import replace

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.skill import LEAST_EVENTS, Skill, skill_of
from evalreport.core.metrics import Metrics
from evalreport.stats.distributions import NORMAL
from evalreport.tasks.classification.evaluator import ClassificationEvidence

_PER_RECALL = 0.05 / 0.3  # 0.3 of recall counts as much as 0.05 of AUC


def skills(evaluation: Evaluation[ClassificationEvidence], specs: Metrics) -> dict[str, Skill]:
    """The skill of the ranking (`overall`), and the recall: scores that shrink keep their AUC, and miss the cut."""
    negatives, positives = evaluation.evidence.counts.confusion.class_rows.tolist()
    events, found = min(negatives, positives), {}
    if events >= LEAST_EVENTS:
        has_scores = bool(evaluation["roc_auc"])
        found["overall"] = (
            skill_of(evaluation, ["roc_auc"], specs, events) if has_scores else _implied(evaluation, events)
        )
    if evaluation["recall"] and (recall := skill_of(evaluation, ["recall"], specs, positives)):
        values, variances = recall.values * _PER_RECALL, recall.variances * _PER_RECALL**2
        found["recall"] = replace(recall, values=values, variances=variances, base_rate=evaluation["prevalence"].value)
    return {measure: skill for measure, skill in found.items() if skill}


def _implied(evaluation: Evaluation[ClassificationEvidence], events: int) -> Skill | None:
    """The AUC that two normal score distributions would need, to give this recall and specificity at any cut.

    That is signal detection theory's Φ(d′ / √2), with the log-linear correction for rates of 0 and 1.
    """
    rates = evaluation["recall"], evaluation["specificity"]
    if not all(rate.error >= 0 for rate in rates):
        return None
    d_prime = variance = 0.0
    for rate in rates:
        size = rate.estimate.size / rate.design_effect
        share = (rate.value * size + 0.5) / (size + 1)
        d_prime += (z := NORMAL.inv_cdf(share))
        variance += share * (1 - share) / size / NORMAL.pdf(z) ** 2
    slope = NORMAL.pdf(d_prime / math.sqrt(2)) / math.sqrt(2)
    values, variances = np.array([NORMAL.cdf(d_prime / math.sqrt(2))]), np.array([variance * slope**2])
    return Skill("balanced_accuracy", evaluation["balanced_accuracy"].value, values, variances, events, rates[0].df)
