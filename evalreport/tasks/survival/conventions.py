"""How other tools, and hurried authors, compute a survival model's figures."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions, Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import say
from evalreport.core.metrics import Metrics
from evalreport.core.rules import ClaimRule
from evalreport.data.model import Scale
from evalreport.data.rows import Array
from evalreport.stats.censoring import FollowUp, Horizon
from evalreport.stats.concordance import pairs_of
from evalreport.tasks.survival import figures
from evalreport.tasks.survival.cohort import Cohort


class SurvivalConventions(Conventions):
    def __init__(self, partitions: Mapping[str, Evaluation[Any]], specs: Metrics, scale: Scale) -> None:
        super().__init__(partitions, specs)
        self.scale = scale

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        cohort: Cohort = evaluation.evidence
        if rule.metric in ("roc_auc", "brier"):
            note = say("It holds where censoring comes before an event of the same time, as in scikit-survival.")
            yield Variant(self._censoring_first(rule.metric, cohort) if evaluation[rule.metric] else math.nan, (note,))
        if rule.metric != "c_index":
            return

        def value(is_weighted: bool, until_horizon: bool) -> float:
            if not evaluation["c_index"] or (until_horizon and cohort.at is None):
                return math.nan
            return _concordance(cohort, is_weighted, cohort.at if until_horizon else None)

        note = say("It is Harrell’s concordance over the events up to the horizon.")
        yield Variant(value(is_weighted=False, until_horizon=True), (note,))
        note = say("It is Uno’s concordance, which weights pairs for censoring.")
        yield Variant(value(is_weighted=True, until_horizon=False), (note,))
        note = say("It is Uno’s concordance up to the horizon, which weights pairs for censoring.")
        yield Variant(value(is_weighted=True, until_horizon=True), (note,))

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        yield from super().slips(rule)
        cohort: Cohort = self.evaluation.evidence
        name, claim, horizon = rule.metric, rule.written, cohort.horizon
        if name in ("c_index", "roc_auc"):
            note = say("{claim:typed} is what the scores give when read the other way round.", claim=claim)
            yield Slip(1 - self.evaluation[name].value, note)
        if not (horizon and self.evaluation[name] and name in ("roc_auc", "brier", "observed_risk")):
            return
        weight = cohort.follow_up.weight
        note = say("{claim:typed} is what dropping the rows censored before the horizon gives.", claim=claim)
        yield Slip(self._of_two_classes(name, cohort, weight * ~horizon.is_lost), note)
        note = say("{claim:typed} is what taking censored rows as free of the event gives.", claim=claim)
        yield Slip(self._of_two_classes(name, cohort, weight), note)

    def _censoring_first(self, name: str, cohort: Cohort) -> float:
        """A case's chance of staying uncensored takes in the censorings of its own time."""
        rows, horizon = cohort.follow_up, cohort.horizon
        assert horizon
        chance = FollowUp(rows.duration, ~rows.event, rows.weight).survival(np.minimum(rows.duration, horizon.at))
        is_known = (horizon.is_case | (rows.duration > horizon.at)) & (chance > 0)
        weight = rows.weight * is_known / np.where(is_known, chance, 1)
        value = self._of_two_classes(name, cohort, weight)
        return value * weight.sum() / rows.weight.sum() if name == "brier" else value

    def _of_two_classes(self, name: str, cohort: Cohort, weight: Array) -> float:
        """The figure with these weights and no censoring: the cases against all other rows."""
        horizon = cohort.horizon
        assert horizon
        plain = Horizon(FollowUp(np.full(len(weight), horizon.at), horizon.is_case, weight), horizon.at)
        if name == "brier":
            return figures.brier(plain, self.scale.probability(cohort.score)).value
        return (figures.dynamic_auc(plain, cohort.rank) if name == "roc_auc" else figures.observed_risk(plain)).value


def _concordance(cohort: Cohort, is_weighted: bool, until: float | None) -> float:
    """Over the events up to a time. Uno and others (2011) weight each by its squared inverse chance of being seen."""
    rows = cohort.follow_up
    event = rows.event & (rows.duration <= (until or math.inf))
    as_earlier = rows.weight * event * (rows.inverse_chances(~rows.event) ** 2 if is_weighted else 1)
    pairs = pairs_of(rows.duration, event, cohort.rank, rows.weight, from_both_sides=False)
    return float(as_earlier @ pairs.concordant / (as_earlier @ pairs.comparable))
