"""The sentences that say what a forecast's figures mean, and what they leave out."""

from collections.abc import Iterator

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say
from evalreport.tasks.forecast.baselines import TITLES, rows_with
from evalreport.tasks.forecast.conventions import along
from evalreport.tasks.forecast.evidence import ForecastEvidence
from evalreport.tasks.forecast.metrics import METRICS


def readings(evaluation: Evaluation[ForecastEvidence]) -> Iterator[Text]:
    """What the figures say, in words."""
    if skill := evaluation["skill"]:
        values = {"share": abs(skill.value), "baseline": TITLES[evaluation.evidence.baseline]}
        if skill.value > 0:
            yield say("The errors are {share:pct} smaller than those of {baseline:word}.", **values)
        else:
            yield say("The errors are {share:pct} larger than those of {baseline:word}.", **values)
        if (spread := evaluation.evidence.series_skills).series > 1:
            yield say(
                "It does better in {better:int} of {count:int} series.", better=spread.better, count=spread.series
            )
    if len(errors := along(evaluation, "horizon", "mae")) > 1:
        yield say(
            "MAE is {first} at {near:step|steps} ahead, and {last} at {far:step|steps}.",
            near=min(errors),
            first=errors[min(errors)],
            far=max(errors),
            last=errors[max(errors)],
        )


def limits(evaluation: Evaluation[ForecastEvidence]) -> Iterator[Text]:
    """Which rows some figures leave out, and what the intervals cannot allow for."""
    data = evaluation.data
    for key, title in (TITLES | {"scale": METRICS["mase"].title}).items():
        if 0 < (rows := rows_with(data, key)) < len(data):
            yield say(
                "For want of history, {what:word} covers only {rows:int} of {total:row|rows}.",
                what=title,
                rows=rows,
                total=len(data),
            )
    if evaluation.evidence.has_one_cutoff:
        yield say("With one cutoff, no interval can allow for a shock that hits every series, or the only one.")
