from evalreport.checks.check import CheckReturn, Flag, Passed
from evalreport.core.messages import say
from evalreport.tasks.survival.checks import SurvivalContext


def scores_not_probabilities(case: SurvivalContext) -> CheckReturn:
    """Scores leave [0, 1], as a Cox model's linear predictor or a predicted time does."""
    scale = case.model.scale
    if scale.is_probability:
        return Passed()
    low, high = sorted(scale.sign * end for end in (scale.extent.low, scale.extent.high))
    return Flag(
        say("The scores run from {low} to {high}.", low=low, high=high),
        say("Concordance, ROC AUC and the risk groups stand, but not the Brier score, calibration or net benefit."),
        say("For the Brier score and calibration, give each row’s chance of the event by the time in --at."),
    )
