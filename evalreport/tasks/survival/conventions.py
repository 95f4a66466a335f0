"""How other tools, and hurried authors, compute a survival model's figures."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from evalreport.analysis.claims.conventions import Conventions, Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say, word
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

    def why_undefined(self, name: str) -> str:
        reason = super().why_undefined(name)
        return word("it needs the time that the risk is for, as --at") if reason == figures.NO_HORIZON else reason

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        name, cohort = rule.metric, evaluation.evidence
        if name == "c_index":
            spans = {None: say("It is Uno’s concordance, which weights pairs for censoring.")}
            if cohort.at is not None:
                note = say("It is Harrell’s concordance over the events up to the horizon.")
                yield Variant(_concordance(cohort, 1.0, cohort.at) if evaluation[name] else math.nan, (note,))
                spans |= {
                    cohort.at: say("It is Uno’s concordance up to the horizon, which weights pairs for censoring.")
                }
            factor = cohort.follow_up.inverse_chances(~cohort.follow_up.event) ** 2
            for until, note in spans.items():
                yield Variant(_concordance(cohort, factor, until) if evaluation[name] else math.nan, (note,))
                yield from self._as_scikit_survival(name, evaluation, until, note)
        elif name in ("roc_auc", "brier"):
            note = say("It holds where censoring comes before an event of the same time, as in scikit-survival.")
            yield from self._as_scikit_survival(name, evaluation, cohort.at, note)

    def _as_scikit_survival(
        self, name: str, evaluation: Evaluation[Any], until: float | None, note: Text
    ) -> Iterator[Variant]:
        """It learns the weights for censoring from whichever rows it is given: these, or usually the train rows."""
        cohort = evaluation.evidence
        sources: list[tuple[Evaluation[Any], tuple[Text, ...]]] = [(evaluation, (note,))]
        if "train" in self.partitions:
            of_train = say("The weights for censoring are those of the train rows.")
            sources.append((self.partitions["train"], (note, of_train)))
        for source, notes in sources:
            value = math.nan
            if evaluation[name]:
                factor = _inverse_chances(source.evidence.follow_up, cohort.follow_up, until)
                is_concordance = name == "c_index"
                value = (
                    _concordance(cohort, factor**2, until) if is_concordance else self._at_horizon(name, cohort, factor)
                )
            yield Variant(value, notes)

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

    def _at_horizon(self, name: str, cohort: Cohort, factor: Array) -> float:
        """A figure at the horizon, where each row whose outcome is known by then counts by its `factor`."""
        rows, horizon = cohort.follow_up, cohort.horizon
        assert horizon
        weight = rows.weight * (horizon.is_case | (rows.duration > horizon.at)) * factor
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


def _inverse_chances(learned_from: FollowUp, rows: FollowUp, until: float | None) -> Array:
    """One over each row's chance of staying uncensored to its end or `until`, with the censorings of that very time."""
    censorings = FollowUp(learned_from.duration, ~learned_from.event, learned_from.weight)
    chances = censorings.survival(np.minimum(rows.duration, until or math.inf))
    return np.divide(1, chances, out=np.zeros(len(chances)), where=chances > 0)


def _concordance(cohort: Cohort, factor: Array | float, until: float | None) -> float:
    """Over the events up to a time. Uno and others (2011) weight each by its squared inverse chance of being seen."""
    rows = cohort.follow_up
    event = rows.event & (rows.duration <= (until or math.inf))
    as_earlier = rows.weight * event * factor
    pairs = pairs_of(rows.duration, event, cohort.rank, rows.weight, from_both_sides=False)
    return float(as_earlier @ pairs.concordant / (as_earlier @ pairs.comparable))
