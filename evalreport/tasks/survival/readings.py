"""What a survival model's figures say, in words that the report and the checks share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.messages import Text, say

if TYPE_CHECKING:  # an audit of any task loads the checks
    from evalreport.tasks.survival.cohort import Cohort


def readings(evaluation: Evaluation[Any]) -> Iterator[Text]:
    if evaluation["c_index"]:
        yield say(
            "Of two rows, the one that has the event first has the higher risk {share:pct} of the time.",
            share=evaluation["c_index"].value,
        )
    if evaluation["observed_expected"]:
        yield expected_and_observed(evaluation)


def expected_and_observed(evaluation: Evaluation[Any]) -> Text:
    return say(
        "The model expects the event in {expected:pct} of rows by the horizon, and {observed:pct} have it, allowing "
        "for censoring.",
        expected=evaluation["mean_score"].value,
        observed=evaluation["observed_risk"].value,
    )


def follow_up_readings(cohort: "Cohort") -> Iterator[Text]:
    """How long the rows were followed, and what had become of them by the horizon."""
    if median := cohort.follow_up.median():
        yield say("The median follow-up is about {median:cut}, by reverse Kaplan-Meier.", median=rounded(median))
    if horizon := cohort.horizon:
        yield say(
            "By the horizon of {at:cut}, {cases:int} had the event, {controls:int} were still free of it, and "
            "{lost:int} had been censored.",
            at=horizon.at,
            cases=horizon.rows(horizon.is_case),
            controls=horizon.rows(horizon.is_control),
            lost=horizon.rows(horizon.is_lost),
        )


def rounded(duration: float) -> float:
    """To two digits, so that no row's own duration is shown."""
    return float(f"{duration:.2g}")
