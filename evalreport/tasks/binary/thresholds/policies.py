"""What decisions are worth: their net benefit, their figures at another prevalence, and the price of each policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evalreport.core.messages import word
from evalreport.core.result import Alternative
from evalreport.data.model import Scale
from evalreport.data.rows import Dataset
from evalreport.stats.counts import NONE_FLAGGED, Counts
from evalreport.stats.estimate import Estimate, Influence, linear, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.tasks.binary.thresholds.choice import Choice
from evalreport.tasks.binary.thresholds.costs import BinaryCosts
from evalreport.tasks.classification.chance import always

if TYPE_CHECKING:
    from evalreport.tasks.binary.evaluator import BinaryEvaluator

_PRICED = ("tp", "fp", "fn", "tn", "recall", "precision", "selection_rate", "f1", "cost")


def net_benefit(counts: Counts, used: Choice | None, scale: Scale) -> Estimate:
    """Hits per row, less false alarms weighted by the odds of the threshold (Vickers and Elkin, 2006)."""
    if not (used and scale.is_probability):
        return undefined(word("there is no threshold on probabilities"))
    risk = 0.0 if used.value is None else used.value if scale.sign > 0 else 1 - used.value
    if not 0 <= risk < 1:
        return undefined(word("the threshold is not a probability under 1"))
    return counts.mean(lambda label, flagged: flagged * np.where(label, 1, -risk / (1 - risk)))


def deployed_figures(
    estimates: Mapping[str, Estimate], counts: Counts, data: Dataset, costs: BinaryCosts, prevalence: float
) -> dict[str, Estimate]:
    """Precision (by Bayes' rule) and cost at the user's prevalence, if each class behaves there as it does here."""
    recall, fpr = estimates["recall"], estimates["fpr"]
    reason = recall.reason or fpr.reason
    hits, alarms = prevalence * recall.value, (1 - prevalence) * fpr.value
    found = {"precision_deployed": undefined(reason or NONE_FLAGGED)}
    if hits + alarms > 0:
        slopes = np.array([prevalence * alarms, -(1 - prevalence) * hits]) / (hits + alarms) ** 2
        found["precision_deployed"] = linear(hits / (hits + alarms), [recall, fpr], slopes.tolist())
    if costs.options.has_decision_costs:
        found["cost_per_row_deployed"] = undefined(reason) if reason else costs.restated(counts, data, prevalence)
    return found


@dataclass(frozen=True)
class Policy:
    """A way of deciding, with its figures on the test rows."""

    threshold: float | None
    figures: Mapping[str, IntervalEstimate]
    saving: IntervalEstimate | None  # what the first policy saves against this one

    def as_alternative(self, model: str, name: str) -> Alternative:
        figures = {key: figure.figure() for key, figure in self.figures.items()}
        saving = None if self.saving is None else self.saving.figure()
        return Alternative(model=model, name=name, setting=self.threshold, figures=figures, saving=saving)


def priced_policies(evaluator: "BinaryEvaluator") -> dict[str, Policy]:
    """The recommended threshold, the rule in use, a threshold of 0.5, and flagging everybody and nobody."""
    partition, data, scale = evaluator.table.eval_partition, evaluator.evaluation.data, evaluator.model.scale
    used, recommended = evaluator.used, evaluator.recommended
    policies: dict[str, Policy] = {}

    def price(name: str, threshold: float | None, rule: Influence | None) -> None:
        if not rule:
            return
        every = evaluator.figures_of_counts(evaluator.count(data, rule), data)
        estimates = {key: estimate for key, estimate in every.items() if key in _PRICED}
        if policies and "cost" in estimates:
            estimates["saving"] = estimates["cost"] - next(iter(policies.values())).figures["cost"].estimate
        figures = with_intervals(estimates, data, evaluator.specs)
        policies[name] = Policy(threshold, figures, figures.pop("saving", None))

    if recommended:
        price("recommended", recommended.value, evaluator.rule(partition, recommended))
    if used != recommended or not used:
        price("used", used.value if used else None, evaluator.rule(partition))
    if evaluator.thresholds and scale.is_probability and all(one.threshold != 0.5 for one in policies.values()):
        price("half", 0.5, evaluator.at_cut(scale.cut(0.5)))
    price("all", None, always(1))
    price("none", None, always(0))
    return policies
