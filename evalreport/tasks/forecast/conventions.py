"""What a claimed figure of a forecast may mean."""

import math
from collections.abc import Iterator
from typing import Any

from evalreport.analysis.claims.conventions import Slip, Variant
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import say
from evalreport.core.result import Axis
from evalreport.core.rules import ClaimRule
from evalreport.tasks.regression.conventions import RegressionConventions

_NEAR_HORIZONS = 3  # a claim would match one of many more by chance


def along(evaluation: Evaluation[Any], axis: Axis, name: str) -> dict[float, float]:
    """A metric's values by horizon or by level."""
    figures = evaluation.by_point.items()
    return {point.value: one.value for (metric, point), one in figures if (metric, point.axis) == (name, axis)}


class ForecastConventions(RegressionConventions):
    def figure(self, evaluation: Evaluation[Any], name: str) -> float:
        """Coverage has no pooled figure, so it is the first band's."""
        if name == "coverage":
            return next(iter(along(evaluation, "level", name).values()), math.nan)
        return super().figure(evaluation, name)

    def definitions(self, rule: ClaimRule, evaluation: Evaluation[Any]) -> Iterator[Variant]:
        yield from super().definitions(rule, evaluation)
        for level, value in along(evaluation, "level", rule.metric).items():
            yield Variant(value, (say("It is the figure at the level {level:pct}.", level=level),))
        if rule.metric in ("rmse", "wape"):
            note = say("It is the mean of the series’ own figures, as utilsforecast gives it.")
            yield Variant(evaluation.evidence.mean_over_series(rule.metric), (note,))

    def slips(self, rule: ClaimRule) -> Iterator[Slip]:
        by_horizon = along(self.evaluation, "horizon", rule.metric)
        for horizon, value in list(by_horizon.items())[:_NEAR_HORIZONS]:
            note = say(
                "{claim:typed} holds only {steps:step|steps} ahead. At {last:step|steps} it is {value}.",
                claim=rule.written,
                steps=horizon,
                last=max(by_horizon),
                value=by_horizon[max(by_horizon)],
            )
            yield Slip(value, note)
        yield from super().slips(rule)
